//! Reads WITH, set operations and VALUES.

use recursive::recursive;
use sqlparser::ast::{self, SetExpr, SetQuantifier};

use super::scope::Scope;
use super::{Binder, Outputs, Result};
use crate::sql::Flavour;
use crate::sql::tree::{
    Body, Column, ExprId, Generator, Joined, Kind, Name, RelationId, Rest, Select, SetOperation,
    SetOperator, holes,
};

impl<'a> Binder<'a> {
    #[recursive]
    pub(super) fn query(&mut self, query: &'a ast::Query) -> Result<RelationId> {
        if !query.pipe_operators.is_empty() {
            return self.unsupported("pipe syntax");
        }
        if query.for_clause.is_some() || query.settings.is_some() || query.format_clause.is_some() {
            return self.unsupported("FOR, SETTINGS or FORMAT");
        }
        let outer_ctes = self.ctes.len();
        if let Some(with) = &query.with {
            for cte in &with.cte_tables {
                self.cte(cte, with.recursive)?;
            }
        }
        let relation = match &*query.body {
            SetExpr::Select(select) => self.relation(|b| b.select(select, Some(query)))?,
            body if has_tail(query) => {
                let inner = self.set_expr(body)?;
                self.wrap(inner, |b, select, outputs| b.tail(query, select, outputs))?
            }
            body => self.set_expr(body)?,
        };
        self.ctes.truncate(outer_ctes);
        Ok(relation)
    }

    fn cte(&mut self, cte: &'a ast::Cte, recursive: bool) -> Result<()> {
        let name = self.name(&cte.alias.name);
        let is_set = matches!(*cte.query.body, SetExpr::SetOperation { .. });
        // Snowflake lets a CTE read itself without RECURSIVE.
        let relation = match recursive || (is_set && self.flavour == Flavour::Snowflake) {
            true => self.recursive_cte(cte, &name)?,
            false => self.query(&cte.query)?,
        };
        let relation = self.rename(relation, &cte.alias)?;
        self.ctes.push((name, relation));
        Ok(())
    }

    /// The CTE's name comes into sight once its first branch has given it columns.
    fn recursive_cte(&mut self, cte: &'a ast::Cte, name: &Name) -> Result<RelationId> {
        let query = &*cte.query;
        let is_set = matches!(*query.body, SetExpr::SetOperation { .. });
        if !is_set || query.with.is_some() || has_tail(query) {
            let mut outputs = Outputs::default();
            outputs.open(Rest::Unknown);
            let recursion = self.add_relation(self.line, Body::Recursion(None), outputs);
            self.ctes.push((name.clone(), recursion));
            return self.query(query);
        }
        let mut recursion = None;
        let whole = self.set_operation(&query.body, &mut |b, first| {
            let id = b.recursion(first);
            recursion = Some(id);
            let renamed = b.rename(id, &cte.alias)?;
            b.ctes.push((name.clone(), renamed));
            Ok(())
        })?;
        if let Some(recursion) = recursion {
            self.tree.relations[recursion.0].body = Body::Recursion(Some(whole));
        }
        Ok(whole)
    }

    fn recursion(&mut self, first: RelationId) -> RelationId {
        let recursion = RelationId(self.tree.relations.len());
        let mut outputs = Outputs::default();
        for index in 0..self.tree[first].placed {
            let expr = self.add(Kind::Previous { recursion, index }, "previous", Vec::new());
            outputs.push(self.tree[first].columns[index].name.clone(), expr);
        }
        if !self.tree[first].rest.is_empty() {
            outputs.open(Rest::Unknown);
        }
        self.add_relation(self.line, Body::Recursion(None), outputs)
    }

    #[recursive]
    fn set_expr(&mut self, body: &'a SetExpr) -> Result<RelationId> {
        match body {
            SetExpr::Select(select) => self.relation(|b| b.select(select, None)),
            SetExpr::Query(query) => self.query(query),
            SetExpr::SetOperation { .. } => self.set_operation(body, &mut |_, _| Ok(())),
            SetExpr::Values(values) => self.relation(|b| b.values(values)),
            _ => self.unsupported("a statement other than SELECT"),
        }
    }

    /// Reads a run of the same operator as one operation, and calls `after_first` on its first
    /// branch before it reads the others.
    fn set_operation(
        &mut self,
        body: &'a SetExpr,
        after_first: &mut dyn FnMut(&mut Self, RelationId) -> Result<()>,
    ) -> Result<RelationId> {
        let mut first = body;
        let mut others = Vec::new();
        let mut how = None;
        while let SetExpr::SetOperation {
            left,
            op,
            set_quantifier,
            right,
        } = first
            && *how.get_or_insert((*op, *set_quantifier)) == (*op, *set_quantifier)
        {
            others.push(&**right);
            first = left;
        }
        let Some((operator, quantifier)) = how else {
            return self.set_expr(body);
        };
        self.relation(|b| {
            let mut branches = vec![b.set_expr(first)?];
            after_first(b, branches[0])?;
            for branch in others.into_iter().rev() {
                branches.push(b.set_expr(branch)?);
            }
            b.combine(operator, quantifier, branches)
        })
    }

    fn combine(
        &mut self,
        operator: ast::SetOperator,
        quantifier: SetQuantifier,
        branches: Vec<RelationId>,
    ) -> Result<RelationId> {
        use SetQuantifier::{All, AllByName, ByName, DistinctByName};
        let mut outputs = match quantifier {
            ByName | AllByName | DistinctByName => self.match_by_name(&branches)?,
            _ => self.match_by_position(&branches)?,
        };
        if branches.iter().any(|&b| !self.tree[b].rest.is_empty()) {
            outputs.gap = branches.iter().map(|&b| self.tree[b].placed).min();
            outputs.open(Rest::Unknown);
        }
        let operator = match operator {
            ast::SetOperator::Union => SetOperator::Union,
            ast::SetOperator::Intersect => SetOperator::Intersect,
            ast::SetOperator::Except | ast::SetOperator::Minus => SetOperator::Except,
        };
        for column in &outputs.columns {
            self.tree.exprs[column.expr.0].kind = Kind::Branches(operator);
        }
        let line = self.tree[branches[1]].line;
        let set = SetOperation {
            operator,
            distinct: !matches!(quantifier, All | AllByName),
            branches,
        };
        Ok(self.add_relation(line, Body::Set(set), outputs))
    }

    fn branches(&mut self, values: Vec<ExprId>) -> ExprId {
        let form = format!("either({})", holes(values.len()));
        self.add(Kind::Branches(SetOperator::Union), form, values)
    }

    fn match_by_position(&mut self, branches: &[RelationId]) -> Result<Outputs> {
        let closed = branches
            .iter()
            .map(|&b| &self.tree[b])
            .filter(|b| b.rest.is_empty());
        let widths: Vec<usize> = closed.map(|branch| branch.declared).collect();
        if widths.iter().any(|&width| width != widths[0]) {
            let reason = "the branches of a set operation differ in their number of columns";
            return Err(crate::sql::Unreadable {
                is_invalid: true,
                ..crate::sql::Unreadable::new(self.line, reason)
            });
        }
        let mut outputs = Outputs::default();
        let placed = self.tree[branches[0]].placed;
        for index in 0..self.tree[branches[0]].declared {
            let values = branches.iter().enumerate().map(|(number, &branch)| {
                let branch = &self.tree[branch];
                match number == 0 || index < branch.placed.min(placed) {
                    true => branch.columns[index].expr,
                    false => self.unknown("*"),
                }
            });
            let values = values.collect();
            let expr = self.branches(values);
            outputs.push(self.tree[branches[0]].columns[index].name.clone(), expr);
        }
        Ok(outputs)
    }

    fn match_by_name(&mut self, branches: &[RelationId]) -> Result<Outputs> {
        let mut outputs = Outputs::default();
        let columns = branches
            .iter()
            .flat_map(|&b| self.tree[b].declared_columns());
        for Column { name, .. } in columns.cloned().collect::<Vec<_>>() {
            let Some(name) = name else {
                return self.unsupported("BY NAME with a column that has no name");
            };
            if self.position(&outputs.columns, &name).is_some() {
                continue;
            }
            let values = branches.iter().map(|&branch| {
                let branch = &self.tree[branch];
                match self.position(&branch.columns, &name) {
                    Some(index) => branch.columns[index].expr,
                    None if branch.rest.is_empty() => self.add(Kind::Literal, "null", Vec::new()),
                    None => self.unknown(&name),
                }
            });
            let values = values.collect();
            let expr = self.branches(values);
            outputs.push(Some(name), expr);
            self.check_size(outputs.columns.len())?;
        }
        Ok(outputs)
    }

    fn values(&mut self, values: &'a ast::Values) -> Result<RelationId> {
        self.scopes.push(Scope::new());
        let mut rows = Vec::new();
        for row in &values.rows {
            rows.push(self.exprs(&row.content)?);
        }
        self.scopes.pop();
        let width = rows.first().map_or(0, Vec::len);
        if rows.iter().any(|row| row.len() != width) {
            return self.invalid("the rows of VALUES differ in length");
        }
        let mut outputs = Outputs::default();
        for index in 0..width {
            let expr = self.branches(rows.iter().map(|row| row[index]).collect());
            outputs.push(self.flavour.values_column(index).map(Name::from), expr);
        }
        let generator = Generator {
            name: format!("values of {} rows", rows.len()),
            pure: true,
            args: Vec::new(),
            subqueries: std::mem::take(&mut self.found.subqueries),
        };
        Ok(self.add_relation(self.line, Body::Generated(generator), outputs))
    }

    /// `select * from inner`, as `adjust` changes it.
    pub(super) fn wrap(
        &mut self,
        inner: RelationId,
        adjust: impl FnOnce(&mut Self, &mut Select, &mut Outputs) -> Result<()>,
    ) -> Result<RelationId> {
        self.relation(|b| {
            let line = b.line;
            b.scopes.push(Scope::new());
            let source = b.enter(inner, Vec::new());
            let mut select = Select {
                from: Some(Joined::Source(source)),
                ..Select::default()
            };
            let mut outputs = b.all_columns();
            outputs.gap = outputs.gap.map(|_| b.tree[inner].placed);
            adjust(b, &mut select, &mut outputs)?;
            b.scopes.pop();
            select.found = std::mem::take(&mut b.found);
            Ok(b.add_relation(line, Body::Select(Box::new(select)), outputs))
        })
    }

    /// Applies the column names of `t(a, b)`.
    pub(super) fn rename(
        &mut self,
        relation: RelationId,
        alias: &ast::TableAlias,
    ) -> Result<RelationId> {
        if alias.columns.is_empty() {
            return Ok(relation);
        }
        self.wrap(relation, |b, _, outputs| {
            let placed = outputs.placed();
            if alias.columns.len() > placed && !outputs.rest.is_empty() {
                outputs.columns.truncate(placed);
                outputs.rest = vec![Rest::Unknown];
                outputs.gap = Some(alias.columns.len());
            }
            for (index, column) in alias.columns.iter().enumerate() {
                let name = b.name(&column.name);
                match outputs.columns.get_mut(index) {
                    Some(column) => column.name = Some(name),
                    None => outputs.push(Some(name.clone()), b.unknown(&name)),
                }
            }
            Ok(())
        })
    }
}

fn has_tail(query: &ast::Query) -> bool {
    query.order_by.is_some() || query.limit_clause.is_some() || query.fetch.is_some()
}
