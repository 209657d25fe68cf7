//! What the names in one SELECT can refer to, and the columns of relations that list only some.

use recursive::recursive;
use sqlparser::ast;

use super::Binder;
use crate::sql::flavour::Clause;
use crate::sql::tree::{Column, ExprId, Kind, Name, RelationId, Rest, Source, SourceId};

pub(super) struct Scope<'a> {
    pub clause: Clause,
    pub tables: Vec<ScopeTable>,
    /// The columns that need no table's name, in the order of `*`.
    pub fields: Vec<Column>,
    /// Where the fields of the join being read begin.
    pub join_start: usize,
    /// The aliases of the select list, so far.
    pub aliases: Vec<(Name, ExprId)>,
    pub group_keys: Vec<ExprId>,
    pub windows: &'a [ast::NamedWindowDefinition],
    pub in_aggregate: bool,
    /// Set while a subquery in FROM is read that may not see its neighbours.
    pub hidden: bool,
}

pub(super) struct ScopeTable {
    pub source: SourceId,
    /// The alias, or else the parts of the table's name.
    pub path: Vec<Name>,
    /// One for each declared column of the relation.
    pub columns: Vec<Column>,
    /// Columns that USING has merged with another table's.
    pub merged: Vec<Name>,
}

/// Whether a relation has a column.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Certain,
    Possible,
    Absent,
}

impl Scope<'_> {
    pub fn new() -> Self {
        Self {
            clause: Clause::From,
            tables: Vec::new(),
            fields: Vec::new(),
            join_start: 0,
            aliases: Vec::new(),
            group_keys: Vec::new(),
            windows: &[],
            in_aggregate: false,
            hidden: false,
        }
    }
}

impl<'a> Binder<'a> {
    pub(super) fn scope(&mut self) -> &mut Scope<'a> {
        let innermost = self.scopes.len() - 1;
        &mut self.scopes[innermost]
    }

    /// Brings a relation into the current FROM clause.
    pub(super) fn enter(&mut self, relation: RelationId, path: Vec<Name>) -> SourceId {
        let source = SourceId(self.tree.sources.len());
        let ordinal = self.scope().tables.len();
        let line = self.line;
        self.tree.sources.push(Source {
            relation,
            ordinal,
            line,
        });
        self.reach_to(self.tree[relation].reach);
        let columns: Vec<Column> = (0..self.tree[relation].declared)
            .map(|index| Column {
                name: self.tree[relation].columns[index].name.clone(),
                expr: self.column(source, index),
            })
            .collect();
        let scope = self.scope();
        scope.fields.extend_from_slice(&columns);
        scope.tables.push(ScopeTable {
            source,
            path,
            columns,
            merged: Vec::new(),
        });
        source
    }

    fn column(&mut self, source: SourceId, index: usize) -> ExprId {
        let kind = Kind::Column {
            source,
            index,
            up: 0,
        };
        self.add(kind, "", Vec::new())
    }

    pub(super) fn position(&self, columns: &[Column], name: &str) -> Option<usize> {
        let mut names = columns.iter().map(|column| column.name.as_ref());
        names.position(|candidate| self.is_named(candidate, name))
    }

    /// The places that an unlisted column of this name could come from.
    fn rests_with(&self, relation: RelationId, name: &str) -> Vec<&Rest> {
        let excludes = |names: &[Name]| names.iter().any(|n| self.flavour.same_name(n, name));
        let rests = self.tree[relation].rest.iter();
        rests
            .filter(|rest| !matches!(rest, Rest::Star { except, .. } if excludes(except)))
            .collect()
    }

    pub(super) fn presence(&self, source: SourceId, name: &str) -> Presence {
        let mut relation = self.tree[source].relation;
        loop {
            if self.position(&self.tree[relation].columns, name).is_some() {
                return Presence::Certain;
            }
            match self.rests_with(relation, name)[..] {
                [] => return Presence::Absent,
                [Rest::Star { source, .. }] => relation = self.tree[*source].relation,
                _ => return Presence::Possible,
            }
        }
    }

    /// A source's column that must exist for the query to be valid. If its relation does not list
    /// it, it is added there, and to each relation that it passes through.
    #[recursive]
    pub(super) fn demand(&mut self, source: SourceId, name: &Name) -> ExprId {
        let relation = self.tree[source].relation;
        if let Some(index) = self.position(&self.tree[relation].columns, name) {
            return self.column(source, index);
        }
        let only = match self.rests_with(relation, name)[..] {
            [rest] => rest.clone(),
            _ => Rest::Unknown,
        };
        let expr = match only {
            Rest::Stored(input) => self.stored(input, name.clone(), None),
            Rest::Star { source, .. } => self.demand(source, name),
            Rest::Fields(value) => self.field(value, name.clone()),
            Rest::Unknown => self.unknown(name),
        };
        let columns = &mut self.tree.relations[relation.0].columns;
        let index = columns.len();
        let name = Some(name.clone());
        columns.push(Column { name, expr });
        self.column(source, index)
    }

    pub(super) fn stored(&mut self, input: usize, name: Name, data_type: Option<String>) -> ExprId {
        let kind = Kind::Stored {
            input,
            name,
            data_type,
        };
        self.add(kind, "", Vec::new())
    }

    pub(super) fn is_open(&self, source: SourceId) -> bool {
        !self.tree[self.tree[source].relation].rest.is_empty()
    }

    /// Whether two expressions are certainly the same column.
    pub(super) fn same_column(&self, a: ExprId, b: ExprId) -> bool {
        let place = |id: ExprId| match self.tree[id].kind {
            Kind::Column { source, index, .. } => Some((source, index)),
            _ => None,
        };
        a == b || place(a).is_some_and(|place_a| Some(place_a) == place(b))
    }
}
