//! Turns sqlparser's tree into a resolved [`Query`].

mod call;
mod expr;
mod from;
mod names;
mod operator;
mod query;
mod scope;
mod select;
mod star;
mod table;

use std::borrow::Cow;

use sqlparser::ast;
use sqlparser::tokenizer::{Location, Span};

use super::tree::{
    Body, Column, Expr, ExprId, Found, Kind, Name, Query, Relation, RelationId, Rest,
};
use super::{Catalog, Flavour, Unreadable};
use scope::Scope;

type Result<T> = std::result::Result<T, Unreadable>;

/// The most expressions in a query once each `*` is expanded, which can double them at each step.
const MAX_EXPRESSIONS: usize = 1_000_000;
const MAX_COLUMNS: usize = 10_000;

pub(super) fn bind<'a>(
    query: &'a ast::Query,
    text: &'a str,
    flavour: Flavour,
    catalog: Catalog<'a>,
) -> Result<Query> {
    let line_starts = text.match_indices('\n').map(|(at, _)| at + 1);
    let mut binder = Binder {
        flavour,
        catalog,
        text,
        line_starts: std::iter::once(0).chain(line_starts).collect(),
        tree: Query {
            flavour,
            root: RelationId(0),
            relations: Vec::new(),
            sources: Vec::new(),
            exprs: Vec::new(),
            inputs: Vec::new(),
            mentions: Vec::new(),
            missing: Vec::new(),
        },
        tables: Vec::new(),
        ctes: Vec::new(),
        scopes: Vec::new(),
        parameters: Vec::new(),
        found: Found::default(),
        reach: None,
        line: 1,
    };
    binder.tree.root = binder.query(query)?;
    Ok(binder.tree)
}

struct Binder<'a> {
    flavour: Flavour,
    catalog: Catalog<'a>,
    text: &'a str,
    line_starts: Vec<usize>,
    tree: Query,
    /// The relation of each input.
    tables: Vec<RelationId>,
    /// The CTEs in sight, innermost last.
    ctes: Vec<(Name, RelationId)>,
    /// The SELECTs being read, innermost last.
    scopes: Vec<Scope<'a>>,
    /// The parameters of the lambdas being read.
    parameters: Vec<Name>,
    found: Found,
    /// The outermost scope that the relation being read has used.
    reach: Option<usize>,
    /// The line of the last name or value: many of the parser's nodes have no position.
    line: u32,
}

impl Binder<'_> {
    fn at(&mut self, span: Span) {
        if span.start.line > 0 {
            self.line = span.start.line as u32;
        }
    }

    /// The byte at a line and a column, which the parser counts in characters from 1.
    fn offset(&self, location: Location) -> Option<usize> {
        let start = *self
            .line_starts
            .get((location.line as usize).checked_sub(1)?)?;
        let before = self.text[start..]
            .chars()
            .take((location.column as usize).checked_sub(1)?);
        Some(start + before.map(char::len_utf8).sum::<usize>())
    }

    fn name(&mut self, ident: &ast::Ident) -> Name {
        self.at(ident.span);
        match (ident.quote_style, self.flavour) {
            (None, Flavour::Postgres | Flavour::Snowflake) => {
                self.flavour.fold(&ident.value).into()
            }
            _ => ident.value.as_str().into(),
        }
    }

    fn names(&mut self, name: &ast::ObjectName) -> Result<Vec<Name>> {
        let parts = name.0.iter().map(|part| match part.as_ident() {
            Some(ident) => Ok(self.name(ident)),
            None => self.unsupported("a computed name"),
        });
        parts.collect()
    }

    fn is_named(&self, name: Option<&Name>, wanted: &str) -> bool {
        name.is_some_and(|name| self.flavour.same_name(name, wanted))
    }

    fn unsupported<T>(&self, what: &str) -> Result<T> {
        Err(Unreadable::unsupported(self.line, what))
    }

    fn invalid<T>(&self, reason: impl Into<String>) -> Result<T> {
        Err(Unreadable::new(self.line, reason))
    }

    fn add(&mut self, kind: Kind, form: impl Into<Cow<'static, str>>, args: Vec<ExprId>) -> ExprId {
        self.tree.exprs.push(Expr {
            kind,
            form: form.into(),
            args,
            line: self.line,
        });
        ExprId(self.tree.exprs.len() - 1)
    }

    fn unknown(&mut self, name: &str) -> ExprId {
        self.add(Kind::Unknown, self.flavour.canonical_name(name), Vec::new())
    }

    fn check_size(&self, columns: usize) -> Result<()> {
        if columns > MAX_COLUMNS {
            return self.invalid(format!("it has more than {MAX_COLUMNS} columns"));
        }
        if self.tree.exprs.len() > MAX_EXPRESSIONS {
            return self.invalid(format!("it has more than {MAX_EXPRESSIONS} expressions"));
        }
        Ok(())
    }

    fn add_relation(&mut self, line: u32, body: Body, outputs: Outputs) -> RelationId {
        self.tree.relations.push(Relation {
            line,
            body,
            declared: outputs.columns.len(),
            placed: outputs.placed(),
            columns: outputs.columns,
            rest: outputs.rest,
            reach: None,
        });
        RelationId(self.tree.relations.len() - 1)
    }

    fn reach_to(&mut self, scope: Option<usize>) {
        self.reach = self.reach.into_iter().chain(scope).min();
    }

    /// Reads a new relation, and notes whether it uses the columns of a SELECT around it.
    fn relation(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<RelationId>,
    ) -> Result<RelationId> {
        let outer_reach = self.reach.take();
        let outer_found = std::mem::take(&mut self.found);
        let id = read(self)?;
        self.reach = self.reach.filter(|&scope| scope < self.scopes.len());
        self.tree.relations[id.0].reach = self.reach;
        self.reach_to(outer_reach);
        self.found = outer_found;
        self.check_size(self.tree[id].declared)?;
        Ok(id)
    }
}

/// The columns of a relation, as they are gathered.
#[derive(Default)]
struct Outputs {
    columns: Vec<Column>,
    rest: Vec<Rest>,
    /// The first position at which columns that cannot be listed may stand.
    gap: Option<usize>,
}

impl Outputs {
    fn push(&mut self, name: Option<Name>, expr: ExprId) {
        self.columns.push(Column { name, expr });
    }

    fn open(&mut self, rest: Rest) {
        self.gap.get_or_insert(self.columns.len());
        self.rest.push(rest);
    }

    fn placed(&self) -> usize {
        self.gap.unwrap_or(self.columns.len())
    }
}
