//! Reads one SELECT, with its ORDER BY and LIMIT.

use sqlparser::ast::{self, GroupByExpr, LimitClause, OrderByKind, SelectItem};

use super::scope::Scope;
use super::{Binder, Outputs, Result};
use crate::sql::Flavour;
use crate::sql::flavour::Clause;
use crate::sql::tree::{
    Body, Direction, Distinct, ExprId, Grouping, Kind, Name, RelationId, Rest, Select, holes,
};

impl<'a> Binder<'a> {
    pub(super) fn select(
        &mut self,
        ast: &'a ast::Select,
        query: Option<&'a ast::Query>,
    ) -> Result<RelationId> {
        self.at(ast.select_token.0.span);
        let line = self.line;
        if let Some(what) = unsupported_clause(ast) {
            return self.unsupported(what);
        }
        self.scopes.push(Scope::new());
        self.scope().windows = &ast.named_window;
        let mut select = Select {
            from: self.joined_tables(&ast.from)?,
            ..Select::default()
        };
        self.line = line;
        let mut outputs = self.select_list(ast)?;
        select.filter = self.clause(Clause::Where, &ast.selection)?;
        select.grouping = self.group_by(&ast.group_by, &outputs)?;
        select.having = self.clause(Clause::Having, &ast.having)?;
        select.qualify = self.clause(Clause::Qualify, &ast.qualify)?;
        select.distinct = self.distinct(ast.distinct.as_ref(), &outputs)?;
        if let Some(top) = &ast.top {
            self.line = line;
            select.limit = Some(self.add(Kind::Opaque, top.to_string(), Vec::new()));
        }
        if let Some(query) = query {
            self.tail(query, &mut select, &mut outputs)?;
        }
        self.scopes.pop();

        select.found = std::mem::take(&mut self.found);
        let total = select.found.aggregates.first().or(select.having.as_ref());
        if let (None, Some(&total)) = (&select.grouping, total) {
            select.grouping = Some(Grouping {
                line: self.tree[total].line,
                keys: Vec::new(),
                subtotals: Vec::new(),
            });
        }
        self.number_duplicates(&mut outputs);
        Ok(self.add_relation(line, Body::Select(Box::new(select)), outputs))
    }

    fn clause(&mut self, clause: Clause, ast: &'a Option<ast::Expr>) -> Result<Option<ExprId>> {
        self.scope().clause = clause;
        ast.as_ref().map(|ast| self.condition(ast)).transpose()
    }

    fn select_list(&mut self, ast: &'a ast::Select) -> Result<Outputs> {
        self.scope().clause = Clause::Select;
        if ast.flavor == ast::SelectFlavor::FromFirstNoSelect {
            return Ok(self.all_columns());
        }
        let mut outputs = Outputs::default();
        for item in &ast.projection {
            match item {
                SelectItem::UnnamedExpr(expr) => self.select_item(expr, None, &mut outputs)?,
                SelectItem::ExprWithAlias { expr, alias } => {
                    self.select_item(expr, Some(alias), &mut outputs)?;
                }
                SelectItem::Wildcard(options) => self.star(None, options, &mut outputs)?,
                SelectItem::QualifiedWildcard(of, options) => {
                    self.star(Some(of), options, &mut outputs)?;
                }
                SelectItem::ExprWithAliases { .. } => return self.unsupported("a list of aliases"),
            }
            self.check_size(outputs.columns.len())?;
        }
        if let Some(ast::ValueTableMode::AsStruct) = ast.value_table_mode
            && self.scopes.len() > 1
            && !self.scopes[self.scopes.len() - 2].hidden
        {
            let row = self.row(std::mem::take(&mut outputs));
            outputs.push(None, row);
        }
        Ok(outputs)
    }

    fn select_item(
        &mut self,
        ast: &'a ast::Expr,
        alias: Option<&ast::Ident>,
        outputs: &mut Outputs,
    ) -> Result<()> {
        let expr = self.expr(ast)?;
        if self.may_spread(expr, alias.is_some()) {
            outputs.open(Rest::Unknown);
            return Ok(());
        }
        let Some(alias) = alias else {
            outputs.push(self.implied_name(ast), expr);
            return Ok(());
        };
        let name = self.name(alias);
        self.scope().aliases.push((name.clone(), expr));
        outputs.push(Some(name), expr);
        Ok(())
    }

    /// DuckDB's `unnest` turns a struct into a column for each field.
    fn may_spread(&self, expr: ExprId, has_alias: bool) -> bool {
        let call = &self.tree[expr];
        if self.flavour != Flavour::DuckDb || !call.form.starts_with("unnest(") {
            return false;
        }
        let [argument] = call.args[..] else {
            return true;
        };
        match &self.tree[self.tree.definition(argument)].kind {
            Kind::Struct(_) => true,
            Kind::Stored {
                data_type: Some(data_type),
                ..
            } => data_type.ends_with(')'),
            _ => !has_alias,
        }
    }

    /// The name of a column that has no alias.
    fn implied_name(&mut self, mut ast: &ast::Expr) -> Option<Name> {
        let is_postgres = self.flavour == Flavour::Postgres;
        loop {
            ast = match ast {
                ast::Expr::Identifier(ident) => return Some(self.name(ident)),
                ast::Expr::CompoundIdentifier(path) => return Some(self.name(path.last()?)),
                ast::Expr::Function(call) if is_postgres => {
                    return Some(self.name(call.name.0.last()?.as_ident()?));
                }
                ast::Expr::CompoundFieldAccess { access_chain, .. }
                    if is_postgres || self.flavour == Flavour::BigQuery =>
                {
                    match access_chain.last()? {
                        ast::AccessExpr::Dot(field) => field,
                        ast::AccessExpr::Subscript(_) => return None,
                    }
                }
                ast::Expr::Cast { expr, .. } if is_postgres => expr,
                ast::Expr::Nested(inner) => inner,
                _ => return None,
            };
        }
    }

    /// DuckDB names the second `id` of a table or subquery `id_1`.
    fn number_duplicates(&self, outputs: &mut Outputs) {
        if self.flavour != Flavour::DuckDb {
            return;
        }
        let mut repeats = foldhash::HashMap::<String, usize>::default();
        for name in outputs.columns.iter_mut().filter_map(|c| c.name.as_mut()) {
            let original = name.clone();
            while repeats.contains_key(&name.to_ascii_lowercase()) {
                let count = repeats.entry(original.to_ascii_lowercase()).or_default();
                *count += 1;
                *name = format!("{original}_{count}").into();
            }
            repeats.insert(name.to_ascii_lowercase(), 0);
        }
    }

    fn group_by(&mut self, ast: &'a GroupByExpr, outputs: &Outputs) -> Result<Option<Grouping>> {
        self.scope().clause = Clause::GroupBy;
        let (mut keys, mut subtotals) = (Vec::new(), Vec::new());
        match ast {
            GroupByExpr::All(modifiers) | GroupByExpr::Expressions(_, modifiers)
                if !modifiers.is_empty() =>
            {
                return self.unsupported("GROUP BY … WITH");
            }
            GroupByExpr::Expressions(items, _) if items.is_empty() => return Ok(None),
            GroupByExpr::Expressions(items, _) => {
                for item in items {
                    match self.subtotal(item, outputs)? {
                        Some(subtotal) => subtotals.push(subtotal),
                        None => keys.extend(self.group_keys(item, outputs)?),
                    }
                }
            }
            GroupByExpr::All(_) => {
                let exprs = outputs.columns.iter().map(|column| column.expr);
                keys.extend(exprs.filter(|&expr| self.is_group_key(expr)));
                if !outputs.rest.is_empty() {
                    keys.push(self.unknown("*"));
                }
            }
        }
        let members = subtotals.iter().flat_map(|&id| &self.tree[id].args);
        self.scope().group_keys = keys.iter().chain(members).copied().collect();
        Ok(Some(Grouping {
            line: self.line,
            keys,
            subtotals,
        }))
    }

    /// Whether GROUP BY ALL takes an item of the select list.
    fn is_group_key(&self, expr: ExprId) -> bool {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![expr];
        while let Some(id) = pending.pop() {
            if self.tree[id].aggregate().is_some() {
                return false;
            }
            pending.extend(self.tree[id].args.iter().filter(|&&arg| seen.insert(arg)));
        }
        true
    }

    fn group_keys(&mut self, item: &'a ast::Expr, outputs: &Outputs) -> Result<Vec<ExprId>> {
        match item {
            ast::Expr::Tuple(items) => items.iter().map(|i| self.numbered(i, outputs)).collect(),
            _ => Ok(vec![self.numbered(item, outputs)?]),
        }
    }

    fn subtotal(&mut self, item: &'a ast::Expr, outputs: &Outputs) -> Result<Option<ExprId>> {
        let (name, sets) = match item {
            ast::Expr::Rollup(sets) => ("rollup", sets),
            ast::Expr::Cube(sets) => ("cube", sets),
            ast::Expr::GroupingSets(sets) => ("grouping sets", sets),
            _ => return Ok(None),
        };
        let members = sets.iter().flatten().map(|i| self.numbered(i, outputs));
        let members = members.collect::<Result<_>>()?;
        let sets: Vec<String> = sets.iter().map(|set| holes(set.len())).collect();
        let form = format!("{name}(({}))", sets.join("), ("));
        Ok(Some(self.add(Kind::Opaque, form, members)))
    }

    /// An expression, or the position of one in the select list.
    fn numbered(&mut self, ast: &'a ast::Expr, outputs: &Outputs) -> Result<ExprId> {
        let expr = self.expr(ast)?;
        let is_written_number = matches!(ast, ast::Expr::Value(_) | ast::Expr::Nested(_))
            && matches!(self.tree[expr].kind, Kind::Literal);
        match self.tree[expr].form.parse::<usize>() {
            Ok(position) if is_written_number => self.nth_output(position, outputs),
            _ => Ok(expr),
        }
    }

    fn nth_output(&mut self, position: usize, outputs: &Outputs) -> Result<ExprId> {
        match position {
            _ if (1..=outputs.placed()).contains(&position) => {
                Ok(outputs.columns[position - 1].expr)
            }
            _ if !outputs.rest.is_empty() => Ok(self.unknown(&position.to_string())),
            _ => self.invalid(format!("the select list has no column {position}")),
        }
    }

    /// An item of ORDER BY or DISTINCT ON, where a bare name means the output's column first.
    fn sort_key(&mut self, ast: &'a ast::Expr, outputs: &Outputs) -> Result<ExprId> {
        if let ast::Expr::Identifier(ident) = ast {
            let name = self.name(ident);
            let columns = outputs.columns.iter();
            let mut named = columns.filter(|column| self.is_named(column.name.as_ref(), &name));
            if let Some(first) = named.next() {
                if !named.all(|other| self.same_column(other.expr, first.expr)) {
                    return Ok(self.unknown(&name));
                }
                self.tree.mentions.push((first.expr, self.line));
                return Ok(first.expr);
            }
        }
        self.numbered(ast, outputs)
    }

    fn distinct(
        &mut self,
        ast: Option<&'a ast::Distinct>,
        outputs: &Outputs,
    ) -> Result<Option<Distinct>> {
        self.scope().clause = Clause::OrderBy;
        Ok(match ast {
            None | Some(ast::Distinct::All) => None,
            Some(ast::Distinct::Distinct) => Some(Distinct::Rows),
            Some(ast::Distinct::On(items)) => {
                let keys = items.iter().map(|item| self.sort_key(item, outputs));
                Some(Distinct::On(keys.collect::<Result<_>>()?))
            }
        })
    }

    /// Reads ORDER BY, LIMIT and FETCH.
    pub(super) fn tail(
        &mut self,
        query: &'a ast::Query,
        select: &mut Select,
        outputs: &mut Outputs,
    ) -> Result<()> {
        self.scope().clause = Clause::OrderBy;
        match query.order_by.as_ref().map(|order| &order.kind) {
            None => {}
            Some(OrderByKind::All(options)) => {
                let direction = self.direction(options)?;
                select.order = outputs
                    .columns
                    .iter()
                    .map(|c| (c.expr, direction))
                    .collect();
            }
            Some(OrderByKind::Expressions(items)) => {
                for item in items {
                    let key = self.sort_key(&item.expr, outputs)?;
                    select.order.push((key, self.direction(&item.options)?));
                }
            }
        }
        select.limit = self.limit(query)?.or(select.limit);
        Ok(())
    }

    pub(super) fn direction(&self, options: &ast::OrderByOptions) -> Result<Direction> {
        let descending = match options.sort {
            Some(ast::OrderBySort::Using(_)) => return self.unsupported("ORDER BY … USING"),
            Some(ast::OrderBySort::Desc) => true,
            Some(ast::OrderBySort::Asc) | None => false,
        };
        Ok(match (descending, options.nulls_first) {
            (false, None) => "",
            (false, Some(true)) => " nulls first",
            (false, Some(false)) => " nulls last",
            (true, None) => " desc",
            (true, Some(true)) => " desc nulls first",
            (true, Some(false)) => " desc nulls last",
        })
    }

    fn limit(&mut self, query: &'a ast::Query) -> Result<Option<ExprId>> {
        let (limit, offset) = match &query.limit_clause {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset {
                limit,
                offset,
                limit_by,
            }) if limit_by.is_empty() => (limit.as_ref(), offset.as_ref().map(|o| &o.value)),
            Some(_) => return self.unsupported("LIMIT BY"),
        };
        let fetch = query.fetch.as_ref();
        let mut form = fetch.map_or(String::new(), |fetch| {
            format!("fetch({}, {})", fetch.percent, fetch.with_ties)
        });
        let mut numbers = Vec::new();
        let fetched = fetch.and_then(|fetch| fetch.quantity.as_ref());
        for (word, number) in [(" first", fetched), (" limit", limit), (" offset", offset)] {
            if let Some(number) = number {
                form.extend([word, " \0"]);
                numbers.push(self.expr(number)?);
            }
        }
        Ok((!form.is_empty()).then(|| self.add(Kind::Opaque, form, numbers)))
    }
}

fn unsupported_clause(select: &ast::Select) -> Option<&'static str> {
    let is_value_table = !matches!(
        select.value_table_mode,
        None | Some(ast::ValueTableMode::AsStruct)
    );
    let clauses = [
        (select.into.is_some(), "SELECT INTO"),
        (select.exclude.is_some(), "EXCLUDE after the select list"),
        (select.prewhere.is_some(), "PREWHERE"),
        (is_value_table, "SELECT AS VALUE or DISTINCT AS STRUCT"),
        (!select.lateral_views.is_empty(), "LATERAL VIEW"),
        (!select.connect_by.is_empty(), "CONNECT BY"),
        (!select.cluster_by.is_empty(), "CLUSTER BY"),
        (!select.distribute_by.is_empty(), "DISTRIBUTE BY"),
        (!select.sort_by.is_empty(), "SORT BY"),
    ];
    clauses
        .into_iter()
        .find_map(|(is_used, what)| is_used.then_some(what))
}
