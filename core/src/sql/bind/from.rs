//! Reads the joins of a FROM clause.

use recursive::recursive;
use sqlparser::ast::{self, JoinConstraint, JoinOperator};

use super::names::Reading;
use super::{Binder, Result};
use crate::sql::Flavour;
use crate::sql::tree::{Column, ExprId, Join, JoinKind, Joined, Kind, Name};

/// The most tables in one FROM clause, whose joins are dropped by recursion.
const MAX_TABLES: usize = 500;

/// Where one side of a join begins, among the scope's fields and tables.
#[derive(Clone, Copy)]
struct Start {
    field: usize,
    table: usize,
}

impl<'a> Binder<'a> {
    pub(super) fn joined_tables(
        &mut self,
        items: &'a [ast::TableWithJoins],
    ) -> Result<Option<Joined>> {
        let mut from = None;
        for item in items {
            let right = self.joined(item)?;
            from = Some(match from {
                None => right,
                Some(left) => Joined::Join(Box::new(Join {
                    kind: JoinKind::Inner,
                    left,
                    right,
                    on: Vec::new(),
                    subqueries: Vec::new(),
                    line: self.line,
                })),
            });
        }
        Ok(from)
    }

    fn start(&mut self) -> Result<Start> {
        let scope = self.scope();
        let (field, table) = (scope.fields.len(), scope.tables.len());
        self.check_size(field / 10)?;
        if table >= MAX_TABLES {
            return self.invalid(format!("it joins more than {MAX_TABLES} tables"));
        }
        Ok(Start { field, table })
    }

    #[recursive]
    pub(super) fn joined(&mut self, item: &'a ast::TableWithJoins) -> Result<Joined> {
        let left_start = self.start()?;
        let mut left = self.table_factor(&item.relation)?;
        for join in &item.joins {
            let right_start = self.start()?;
            let right = self.table_factor(&join.relation)?;
            let line = self.line;
            let (kind, constraint) = self.join_kind(&join.join_operator)?;
            self.scope().join_start = left_start.field;
            let outer_subqueries = std::mem::take(&mut self.found.subqueries);
            let on = self.constraint(kind, constraint, [left_start, right_start])?;
            let subqueries = std::mem::replace(&mut self.found.subqueries, outer_subqueries);
            if matches!(kind, JoinKind::Semi | JoinKind::Anti) {
                self.scope().fields.truncate(right_start.field);
                self.scope().tables.truncate(right_start.table);
            }
            left = Joined::Join(Box::new(Join {
                kind,
                left,
                right,
                on,
                subqueries,
                line,
            }));
        }
        Ok(left)
    }

    fn join_kind(&self, operator: &'a JoinOperator) -> Result<(JoinKind, &'a JoinConstraint)> {
        use JoinOperator as Op;
        Ok(match operator {
            Op::Join(on) | Op::Inner(on) | Op::CrossJoin(on) => (JoinKind::Inner, on),
            Op::Left(on) | Op::LeftOuter(on) => (JoinKind::Left, on),
            Op::Right(on) | Op::RightOuter(on) => (JoinKind::Right, on),
            Op::FullOuter(on) => (JoinKind::Full, on),
            Op::Semi(on) | Op::LeftSemi(on) => (JoinKind::Semi, on),
            Op::Anti(on) | Op::LeftAnti(on) => (JoinKind::Anti, on),
            _ => return self.unsupported("this kind of join"),
        })
    }

    fn constraint(
        &mut self,
        kind: JoinKind,
        constraint: &'a JoinConstraint,
        sides: [Start; 2],
    ) -> Result<Vec<ExprId>> {
        let names = match constraint {
            JoinConstraint::None => return Ok(Vec::new()),
            JoinConstraint::On(condition) => return Ok(vec![self.condition(condition)?]),
            JoinConstraint::Natural => self.common_names(sides)?,
            JoinConstraint::Using(names) => {
                let paths = names.iter().map(|name| self.names(name));
                let paths = paths.collect::<Result<Vec<_>>>()?;
                paths
                    .into_iter()
                    .filter_map(|mut path| path.pop())
                    .collect()
            }
            JoinConstraint::UsingAlias(..) => return self.unsupported("USING with an alias"),
        };
        Ok(self.using(kind, &names, sides))
    }

    fn common_names(&self, [left, right]: [Start; 2]) -> Result<Vec<Name>> {
        let scope = &self.scopes[self.scopes.len() - 1];
        let has_unnamed = scope.fields[left.field..].iter().any(|f| f.name.is_none());
        if has_unnamed
            || scope.tables[left.table..]
                .iter()
                .any(|t| self.is_open(t.source))
        {
            return self.unsupported("NATURAL JOIN of tables whose columns are not known");
        }
        let (left, right) = scope.fields[left.field..].split_at(right.field - left.field);
        let on_right = |name: &Name| right.iter().any(|f| self.is_named(f.name.as_ref(), name));
        let names = left.iter().filter_map(|field| field.name.clone());
        Ok(names.filter(on_right).collect())
    }

    /// Makes the conditions of USING, and merges each pair of columns into one.
    fn using(&mut self, kind: JoinKind, names: &[Name], [left, right]: [Start; 2]) -> Vec<ExprId> {
        let scope = self.scope();
        let end = Start {
            field: scope.fields.len(),
            table: scope.tables.len(),
        };
        let mut conditions = Vec::new();
        let mut merged = Vec::new();
        for name in names {
            let a = self.side_column(name, left, right);
            let b = self.side_column(name, right, end);
            conditions.push(self.add(Kind::Equal, "\0 = \0", vec![a, b]));
            let expr = match kind {
                JoinKind::Semi | JoinKind::Anti => continue,
                JoinKind::Full => self.add(Kind::Coalesce, "coalesce(\0, \0)", vec![a, b]),
                JoinKind::Right => self.add(Kind::Shared, "\0", vec![b, a]),
                JoinKind::Inner | JoinKind::Left => self.add(Kind::Shared, "\0", vec![a, b]),
            };
            merged.push((name, expr));
        }
        for (number, (name, expr)) in merged.into_iter().enumerate() {
            self.merge_fields(name, expr, left, number);
        }
        conditions
    }

    fn side_column(&mut self, name: &Name, from: Start, to: Start) -> ExprId {
        let depth = self.scopes.len() - 1;
        let readings = self.readings_among(depth, from.field..to.field, from.table..to.table, name);
        let column = match readings[..] {
            [] => self.missing(std::slice::from_ref(name)),
            [only] => self.settle(depth, only, name),
            _ => self.settle(depth, Reading::Ambiguous, name),
        };
        self.tree.mentions.push((column, self.line));
        column
    }

    /// The merged column comes first in `*`, except in DuckDB, where it stays in the left's place.
    fn merge_fields(&mut self, name: &Name, expr: ExprId, start: Start, number: usize) {
        let flavour = self.flavour;
        let scope = self.scope();
        let is_merged = |field: &Column| {
            let own = field.name.as_ref();
            own.is_some_and(|own| flavour.same_name(own, name))
        };
        let mut fields = scope.fields.split_off(start.field);
        let first = fields.iter().position(is_merged);
        let stored_name = first.and_then(|index| fields[index].name.clone());
        fields.retain(|field| !is_merged(field));
        let place = first
            .filter(|_| flavour == Flavour::DuckDb)
            .unwrap_or(number);
        let column = Column {
            name: stored_name.or_else(|| Some(name.clone())),
            expr,
        };
        fields.insert(place.min(fields.len()), column);
        scope.fields.append(&mut fields);
        for table in &mut scope.tables[start.table..] {
            table.merged.push(name.clone());
        }
    }
}
