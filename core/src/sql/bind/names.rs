//! Decides what a name in an expression refers to. Where it could be two things, it is unknown.

use std::ops::Range;

use sqlparser::ast;

use super::scope::Presence;
use super::{Binder, Outputs};
use crate::sql::flavour::{AliasRule, Clause};
use crate::sql::functions::{self, Nature};
use crate::sql::tree::{Body, ExprId, Kind, Name, SourceId, holes};
use crate::sql::{Flavour, MissingColumn};

/// One thing that a name could mean.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Known(ExprId),
    /// A column that the source has, though it does not declare it.
    Certain(SourceId),
    /// A column that the source may have.
    Possible(SourceId),
    Ambiguous,
}

impl Binder<'_> {
    /// Resolves `a`, `a.b`, `a.b.c`…: maybe a table, then a column, then maybe fields.
    pub(super) fn identifier(&mut self, idents: &[ast::Ident]) -> ExprId {
        let path: Vec<Name> = idents.iter().map(|ident| self.name(ident)).collect();
        let is_bare = matches!(idents, [ident] if ident.quote_style.is_none());
        if is_bare && self.is_session_value(&path[0]) {
            let form = path[0].to_ascii_lowercase();
            return self.add(Kind::Function(Nature::Volatile), form, Vec::new());
        }
        match self.path(&path) {
            Some(expr) => expr,
            None => self.missing(&path),
        }
    }

    fn is_session_value(&self, word: &str) -> bool {
        let is_column = |depth: usize| {
            let readings = self.column_readings(depth, word);
            matches!(readings[..], [Reading::Known(_)])
        };
        let is_reserved_here = self.flavour == Flavour::DuckDb || word.contains('_');
        is_reserved_here
            && functions::is_session_value(word)
            && !self.visible_scopes().any(is_column)
    }

    /// None if nothing in sight can have the name.
    pub(super) fn path(&mut self, path: &[Name]) -> Option<ExprId> {
        let (expr, used) = self
            .parameter(&path[0])
            .map(|parameter| (parameter, 1))
            .or_else(|| self.qualified(path))
            .or_else(|| Some((self.unqualified(&path[0])?, 1)))
            .or_else(|| Some((self.whole_row(path)?, path.len())))?;
        self.tree.mentions.push((expr, self.line));
        let fields = path[used..].iter().cloned();
        Some(fields.fold(expr, |value, field| self.field(value, field)))
    }

    fn parameter(&mut self, name: &str) -> Option<ExprId> {
        let mut parameters = self.parameters.iter();
        let index = parameters.rposition(|p| self.flavour.same_name(p, name))?;
        Some(self.add(Kind::Opaque, format!("${index}"), Vec::new()))
    }

    fn visible_scopes(&self) -> impl Iterator<Item = usize> {
        (0..self.scopes.len())
            .rev()
            .filter(|&depth| !self.scopes[depth].hidden)
    }

    /// The scope and position of the nearest table that is called `path`.
    pub(super) fn table_named(&self, path: &[Name]) -> Option<(usize, usize)> {
        let is_called = |full: &[Name]| {
            let mut pairs = full.iter().rev().zip(path.iter().rev());
            // A table may be written with more of its name here than in FROM.
            (full.len() >= path.len() || full.len() > 1)
                && pairs.all(|(a, b)| self.flavour.same_name(a, b))
        };
        self.visible_scopes().find_map(|depth| {
            let mut tables = self.scopes[depth].tables.iter();
            Some((depth, tables.position(|table| is_called(&table.path))?))
        })
    }

    /// A column after its table's name, and how many parts of the path the two take.
    fn qualified(&mut self, path: &[Name]) -> Option<(ExprId, usize)> {
        (1..path.len().min(4)).rev().find_map(|length| {
            let (depth, table) = self.table_named(&path[..length])?;
            let (table, name) = (&self.scopes[depth].tables[table], &path[length]);
            let reading = match self.position(&table.columns, name) {
                Some(index) => Reading::Known(table.columns[index].expr),
                None if self.presence(table.source, name) == Presence::Absent => {
                    return self.field_of_element(depth, table.source, name);
                }
                None => Reading::Certain(table.source),
            };
            Some((self.settle(depth, reading, name), length + 1))
        })
    }

    /// PostgreSQL spreads the fields of an unnested composite value into columns.
    fn field_of_element(
        &mut self,
        depth: usize,
        source: SourceId,
        name: &Name,
    ) -> Option<(ExprId, usize)> {
        let relation = &self.tree[self.tree[source].relation];
        let is_element = matches!(relation.body, Body::Generated(_)) && relation.declared == 1;
        if !is_element || self.flavour != Flavour::Postgres {
            return None;
        }
        let table = self.scopes[depth]
            .tables
            .iter()
            .find(|t| t.source == source)?;
        let element = self.settle(depth, Reading::Known(table.columns[0].expr), name);
        Some((self.field(element, name.clone()), 2))
    }

    fn unqualified(&mut self, name: &Name) -> Option<ExprId> {
        let mut readings = Vec::new();
        for depth in self.visible_scopes() {
            let here = self.readings(depth, name);
            let is_final = here.iter().any(|r| !matches!(r, Reading::Possible(_)));
            readings.extend(here.into_iter().map(|reading| (depth, reading)));
            if is_final {
                break;
            }
        }
        let could_be_row = || self.table_named(std::slice::from_ref(name)).is_some();
        let (depth, reading) = match readings[..] {
            [] => return None,
            [(depth, Reading::Possible(_))] if could_be_row() => (depth, Reading::Ambiguous),
            [only] => only,
            [.., (outermost, _)] => (outermost, Reading::Ambiguous),
        };
        Some(self.settle(depth, reading, name))
    }

    /// What a name could mean in one scope, as a column or an alias.
    fn readings(&self, depth: usize, name: &str) -> Vec<Reading> {
        let scope = &self.scopes[depth];
        let mut columns = self.column_readings(depth, name);
        let rule = self.flavour.alias_rule(scope.clause);
        let Some(alias) = self
            .alias(depth, name)
            .filter(|_| rule != AliasRule::Hidden)
        else {
            return columns;
        };
        let column = match columns[..] {
            [] => return vec![alias],
            [Reading::Known(column)] => Some(column),
            _ => None,
        };
        let is_possible = matches!(columns[0], Reading::Possible(_));
        let is_grouped = |column| {
            scope
                .group_keys
                .iter()
                .any(|&k| self.same_column(k, column))
        };
        let after_grouping = scope.clause == Clause::Having && !scope.in_aggregate;
        match (rule, alias) {
            (_, Reading::Known(alias)) if self.is_reading(alias, columns[0], name) => {}
            (AliasRule::AliasFirst, _) if !scope.in_aggregate => columns = vec![alias],
            (AliasRule::ColumnFirst, _) if after_grouping && !column.is_some_and(is_grouped) => {
                let is_sure = column.is_some() || scope.group_keys.is_empty();
                columns = vec![if is_sure { alias } else { Reading::Ambiguous }];
            }
            (AliasRule::ColumnFirst, _) if !is_possible => {}
            _ => columns.push(alias),
        }
        columns
    }

    /// Whether an alias just stands for the column of the same name.
    fn is_reading(&self, alias: ExprId, reading: Reading, name: &str) -> bool {
        match (reading, &self.tree[alias].kind) {
            (Reading::Known(column), _) => self.same_column(alias, column),
            (Reading::Certain(wanted), &Kind::Column { source, index, .. }) => {
                let column = &self.tree[self.tree[source].relation].columns[index];
                source == wanted && self.is_named(column.name.as_ref(), name)
            }
            _ => false,
        }
    }

    fn alias(&self, depth: usize, name: &str) -> Option<Reading> {
        let aliases = self.scopes[depth].aliases.iter();
        let mut matching = aliases.filter(|(alias, _)| self.flavour.same_name(alias, name));
        let first = Reading::Known(matching.next()?.1);
        Some(matching.next().map_or(first, |_| Reading::Ambiguous))
    }

    fn column_readings(&self, depth: usize, name: &str) -> Vec<Reading> {
        let scope = &self.scopes[depth];
        let tables = 0..scope.tables.len();
        let readings = self.readings_among(depth, 0..scope.fields.len(), tables.clone(), name);
        if matches!(readings[..], [Reading::Ambiguous]) && scope.clause == Clause::From {
            // ON looks at the tables of its own join before those listed ahead of it.
            let fields = scope.join_start..scope.fields.len();
            if let own @ [Reading::Known(_)] = &self.readings_among(depth, fields, 0..0, name)[..] {
                return own.to_vec();
            }
        }
        readings
    }

    pub(super) fn readings_among(
        &self,
        depth: usize,
        fields: Range<usize>,
        tables: Range<usize>,
        name: &str,
    ) -> Vec<Reading> {
        let scope = &self.scopes[depth];
        let fields = scope.fields[fields].iter();
        let mut matching = fields.filter(|field| self.is_named(field.name.as_ref(), name));
        if let Some(first) = matching.next() {
            let known = Reading::Known(first.expr);
            return vec![matching.next().map_or(known, |_| Reading::Ambiguous)];
        }
        let sources = scope.tables[tables].iter().map(|table| table.source);
        let open = sources.filter(|&source| self.is_open(source));
        let with = |presence| {
            open.clone()
                .filter(move |&s| self.presence(s, name) == presence)
        };
        let certain: Vec<Reading> = with(Presence::Certain).map(Reading::Certain).collect();
        if certain.is_empty() {
            return with(Presence::Possible).map(Reading::Possible).collect();
        }
        certain
    }

    /// The expression for a reading in the scope at `depth`, as the innermost scope sees it.
    pub(super) fn settle(&mut self, depth: usize, reading: Reading, name: &Name) -> ExprId {
        let expr = match reading {
            Reading::Known(expr) => expr,
            Reading::Certain(source) | Reading::Possible(source) => self.demand(source, name),
            Reading::Ambiguous => self.unknown(name),
        };
        self.reach_to(Some(depth));
        let up = self.scopes.len() - 1 - depth;
        match self.tree[expr].kind {
            Kind::Column { source, index, .. } if up > 0 => {
                self.add(Kind::Column { source, index, up }, "", Vec::new())
            }
            _ => expr,
        }
    }

    /// A table's name used as a value.
    pub(super) fn whole_row(&mut self, path: &[Name]) -> Option<ExprId> {
        let (depth, table) = self.table_named(path)?;
        self.reach_to(Some(depth));
        let table = &self.scopes[depth].tables[table];
        let mut row = Outputs {
            columns: table.columns.clone(),
            ..Outputs::default()
        };
        if self.is_open(table.source) {
            row.push(None, self.unknown("*"));
        }
        Some(self.row(row))
    }

    pub(super) fn row(&mut self, row: Outputs) -> ExprId {
        let members = row.columns.into_iter().map(|c| (c.name, c.expr));
        let (names, values) = members.unzip();
        self.structure(names, values)
    }

    pub(super) fn structure(&mut self, names: Vec<Option<Name>>, values: Vec<ExprId>) -> ExprId {
        let labels = names.iter().map(|name| name.as_deref().unwrap_or_default());
        let labels = self
            .flavour
            .canonical_name(&labels.collect::<Vec<_>>().join(", "));
        let form = format!("struct<{labels}>({})", holes(values.len()));
        self.add(Kind::Struct(names), form, values)
    }

    pub(super) fn field(&mut self, value: ExprId, name: Name) -> ExprId {
        let form = format!(
            "(\0).{}",
            self.flavour.quote(&self.flavour.canonical_name(&name))
        );
        self.add(Kind::Field(name), form, vec![value])
    }

    /// Reports a name that nothing has, unless some relation in sight has names that are unsure.
    pub(super) fn missing(&mut self, path: &[Name]) -> ExprId {
        let qualifier = (1..path.len()).rev().find_map(|length| {
            let (depth, table) = self.table_named(&path[..length])?;
            Some((length, self.scopes[depth].tables[table].source))
        });
        let sources: Vec<SourceId> = match qualifier {
            Some((_, source)) => vec![source],
            None => {
                let tables = self
                    .visible_scopes()
                    .flat_map(|depth| &self.scopes[depth].tables);
                tables.map(|table| table.source).collect()
            }
        };
        let name = &path[qualifier.map_or(0, |(length, _)| length)];
        let is_hidden = functions::is_hidden_column(name) || functions::is_session_value(name);
        // DuckDB can name an alias of the select list as `alias.name`.
        let is_alias = self.flavour == Flavour::DuckDb && path.len() > 1 && &**name == "alias";
        if !is_hidden && !is_alias && sources.iter().all(|&source| self.has_sure_names(source)) {
            self.tree.missing.push(MissingColumn {
                name: name.to_string(),
                written: path.join("."),
                line: self.line,
            });
        }
        self.unknown(name)
    }

    fn has_sure_names(&self, source: SourceId) -> bool {
        let relation = &self.tree[self.tree[source].relation];
        !matches!(relation.body, Body::Generated(_))
            && relation.columns.iter().all(|column| column.name.is_some())
    }
}
