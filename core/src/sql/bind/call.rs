//! Reads calls of functions, aggregates and windows.

use std::ops::Range;

use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    NamedWindowExpr, WindowFrameBound, WindowType,
};

use super::expr::Form;
use super::{Binder, Result};
use crate::sql::Flavour;
use crate::sql::functions::{self, Nature};
use crate::sql::tree::{Aggregate, ExprId, Kind, Name, Test, Window};

/// A window with what it inherits from named ones.
#[derive(Default)]
struct WindowParts<'a> {
    partition: &'a [Expr],
    order: &'a [ast::OrderByExpr],
    frame: Option<&'a ast::WindowFrame>,
}

impl<'a> Binder<'a> {
    pub(super) fn call(&mut self, call: &'a ast::Function) -> Result<ExprId> {
        let path = self.names(&call.name)?;
        // In DuckDB, `a.lower()` is `lower(a)` unless `a` is a schema.
        if let (Flavour::DuckDb, [owner @ .., name]) = (self.flavour, &path[..])
            && !owner.is_empty()
        {
            let is_builtin = functions::nature(&name.to_ascii_lowercase(), 2) != Nature::Unknown;
            let value = match is_builtin && !["main", "pg_catalog"].contains(&&*owner[0]) {
                true => self.path(owner),
                false => self.declared_value(owner),
            };
            if let Some(value) = value {
                return self.apply(name.to_ascii_lowercase(), Some(value), call);
            }
        }
        self.apply(path.join(".").to_ascii_lowercase(), None, call)
    }

    /// The value before a function that may be the project's own, in a schema of that name.
    fn declared_value(&mut self, path: &[Name]) -> Option<ExprId> {
        let tables = self.scopes.iter().flat_map(|scope| &scope.tables);
        if tables
            .map(|table| table.source)
            .any(|source| self.is_open(source))
        {
            return Some(self.unknown(&path.join(".")));
        }
        self.path(path)
    }

    pub(super) fn chained_call(
        &mut self,
        value: ExprId,
        call: &'a ast::Function,
    ) -> Result<ExprId> {
        let mut path = self.names(&call.name)?;
        let name = path.pop().unwrap_or_default().to_ascii_lowercase();
        let value = path
            .into_iter()
            .fold(value, |value, field| self.field(value, field));
        self.apply(name, Some(value), call)
    }

    fn apply(
        &mut self,
        name: String,
        first: Option<ExprId>,
        call: &'a ast::Function,
    ) -> Result<ExprId> {
        let line = self.line;
        if name == "columns" || !matches!(call.parameters, FunctionArguments::None) {
            return self.unsupported(&format!("`{name}(…)`"));
        }
        let list = match &call.args {
            FunctionArguments::List(list) => Some(list),
            FunctionArguments::None => None,
            FunctionArguments::Subquery(query) if name == "array" => {
                return self.subquery(query, Test::List, "array(select)", Vec::new());
            }
            FunctionArguments::Subquery(query) => {
                let value = self.subquery(query, Test::Value, "(select)", Vec::new())?;
                let nature = functions::nature(&name, 1);
                let nature = if nature.aggregates() {
                    Nature::Unknown
                } else {
                    nature
                };
                return Ok(self.add(Kind::Function(nature), format!("{name}(\0)"), vec![value]));
            }
        };
        let written = list.map_or(&[][..], |list| &list.args);
        let nature = functions::nature(&name, written.len() + first.iter().len());
        let is_aggregate = nature.aggregates() || has_aggregate_syntax(call, list);
        let was_in_aggregate = self.scope().in_aggregate;
        self.scope().in_aggregate |= is_aggregate && call.over.is_none();

        let (mut text, mut args) = self.arguments(&name, written)?;
        if let Some(first) = first {
            text.insert_str(0, if written.is_empty() { "\0" } else { "\0, " });
            args.insert(0, first);
        }
        let expr = match is_aggregate {
            true => self.aggregate(name, nature, Form { text, args }, call, list)?,
            false => self.scalar(&name, nature, Form { text, args }, list),
        };
        self.scope().in_aggregate = was_in_aggregate;
        self.tree.exprs[expr.0].line = line;
        Ok(expr)
    }

    fn scalar(
        &mut self,
        name: &str,
        nature: Nature,
        form: Form,
        list: Option<&ast::FunctionArgumentList>,
    ) -> ExprId {
        let Some(list) = list else {
            return self.add(Kind::Function(nature), name.to_owned(), form.args);
        };
        let kind = match name {
            "coalesce" | "ifnull" | "nvl" => Kind::Coalesce,
            "struct_pack" if form.args.len() == list.args.len() => {
                let names = list.args.iter().map(|arg| match arg {
                    FunctionArg::Named { name, .. } => Some(self.name(name)),
                    _ => None,
                });
                Kind::Struct(names.collect())
            }
            _ => Kind::Function(nature),
        };
        let expr = self.add(kind, format!("{name}({})", form.text), form.args);
        // Outside PostgreSQL, `generate_series` in an expression makes a list.
        if nature == Nature::Expanding && (self.flavour != Flavour::DuckDb || name == "unnest") {
            self.found.expansions.push(expr);
        }
        expr
    }

    /// The form of a list of arguments, and the expressions in it.
    pub(super) fn arguments(
        &mut self,
        function: &str,
        written: &'a [FunctionArg],
    ) -> Result<(String, Vec<ExprId>)> {
        let mut form = Form::default();
        for (position, argument) in written.iter().enumerate() {
            form.text.push_str(if position == 0 { "" } else { ", " });
            let value = match argument {
                FunctionArg::Unnamed(value) => value,
                FunctionArg::Named {
                    name,
                    arg,
                    operator,
                }
                | FunctionArg::ExprNamed {
                    name: Expr::Identifier(name),
                    arg,
                    operator,
                } => {
                    let name = name.to_string().to_lowercase();
                    form.text.push_str(&format!("{name} {operator} "));
                    arg
                }
                FunctionArg::ExprNamed {
                    name,
                    arg,
                    operator,
                } => {
                    form.push("", self.expr(name)?);
                    form.text.push_str(&format!(" {operator} "));
                    arg
                }
            };
            match value {
                FunctionArgExpr::Expr(unit @ (Expr::Identifier(_) | Expr::Function(_)))
                    if functions::takes_unit(self.flavour, function, position) && is_unit(unit) =>
                {
                    form.text.push_str(&unit.to_string().to_lowercase());
                }
                FunctionArgExpr::Wildcard if function == "count" => form.text.push('*'),
                FunctionArgExpr::Expr(word @ Expr::Identifier(_))
                    if functions::may_take_keywords(self.flavour, function) =>
                {
                    let missing = self.tree.missing.len();
                    form.push("", self.expr(word)?);
                    self.tree.missing.truncate(missing);
                }
                _ => form.push("", self.argument(value)?),
            }
        }
        Ok((form.text, form.args))
    }

    fn argument(&mut self, value: &'a FunctionArgExpr) -> Result<ExprId> {
        let mut row = match value {
            FunctionArgExpr::Expr(expr) => return self.expr(expr),
            FunctionArgExpr::Wildcard => self.all_columns(),
            FunctionArgExpr::QualifiedWildcard(table) => self.columns_of(table)?,
            FunctionArgExpr::WildcardWithOptions(options) => {
                let mut row = Default::default();
                self.star(None, options, &mut row)?;
                row
            }
        };
        if !row.rest.is_empty() {
            row.push(None, self.unknown("*"));
        }
        Ok(self.row(row))
    }

    fn aggregate(
        &mut self,
        name: String,
        nature: Nature,
        mut form: Form,
        call: &'a ast::Function,
        list: Option<&'a ast::FunctionArgumentList>,
    ) -> Result<ExprId> {
        let treatment = list.and_then(|list| list.duplicate_treatment);
        let mut aggregate = Aggregate {
            nature,
            distinct: treatment == Some(ast::DuplicateTreatment::Distinct),
            arity: form.args.len(),
            filter: None,
            order: 0..0,
            window: None,
            name,
        };
        let distinct = if aggregate.distinct { "distinct " } else { "" };
        form.text
            .insert_str(0, &format!("{}({distinct}", aggregate.name));
        let mut filter = call.filter.as_deref();
        for clause in list.iter().flat_map(|list| &list.clauses) {
            match clause {
                FunctionArgumentClause::OrderBy(order) => {
                    aggregate.order = self.ordering(order, &mut form)?;
                }
                FunctionArgumentClause::Where(condition) => filter = Some(condition),
                FunctionArgumentClause::Limit(count) => form.push(" limit ", self.expr(count)?),
                FunctionArgumentClause::Having(ast::HavingBound(kind, value)) => {
                    form.push(&format!(" having {kind} "), self.expr(value)?);
                }
                other => form.text.push_str(&format!(" {other}")),
            }
        }
        if !call.within_group.is_empty() {
            aggregate.order = self.ordering(&call.within_group, &mut form)?;
        }
        form.text
            .extend(call.null_treatment.map(|nulls| format!(" {nulls}")));
        form.text.push(')');
        if let Some(filter) = filter {
            let filter = self.expr(filter)?;
            aggregate.filter = Some(filter);
            form.push(" filter ", filter);
        }
        if let Some(over) = &call.over {
            aggregate.window = Some(self.window(over, &mut form)?);
        }
        let expr = self.add(Kind::Aggregate(Box::new(aggregate)), form.text, form.args);
        match call.over {
            Some(_) => self.found.windows.push(expr),
            None => self.found.aggregates.push(expr),
        }
        Ok(expr)
    }

    fn ordering(&mut self, items: &'a [ast::OrderByExpr], form: &mut Form) -> Result<Range<usize>> {
        let start = form.args.len();
        for (index, item) in items.iter().enumerate() {
            form.push(
                if index == 0 { " order by " } else { ", " },
                self.expr(&item.expr)?,
            );
            form.text.push_str(self.direction(&item.options)?);
        }
        Ok(start..form.args.len())
    }

    fn window(&mut self, over: &'a WindowType, form: &mut Form) -> Result<Window> {
        let parts = self.window_parts(over)?;
        // A named window is read again at each use, so windows inside it could multiply for ever.
        let named_windows = std::mem::take(&mut self.scope().windows);
        form.text.push_str(" over (");
        let start = form.args.len();
        for (index, key) in parts.partition.iter().enumerate() {
            form.push(
                if index == 0 { "partition by " } else { ", " },
                self.expr(key)?,
            );
        }
        let window = Window {
            partition: start..form.args.len(),
            order: self.ordering(parts.order, form)?,
            counts_rows: parts.frame.is_some_and(counts_rows),
        };
        if let Some(frame) = parts.frame {
            form.text
                .push_str(&format!(" {}", frame.units).to_lowercase());
            let end = frame
                .end_bound
                .as_ref()
                .unwrap_or(&WindowFrameBound::CurrentRow);
            self.bound(" between ", &frame.start_bound, form)?;
            self.bound(" and ", end, form)?;
        }
        form.text.push(')');
        self.scope().windows = named_windows;
        self.check_size(0)?;
        Ok(window)
    }

    fn bound(&mut self, before: &str, bound: &'a WindowFrameBound, form: &mut Form) -> Result<()> {
        let (distance, side) = match bound {
            WindowFrameBound::Preceding(Some(distance)) => (distance, " preceding"),
            WindowFrameBound::Following(Some(distance)) => (distance, " following"),
            _ => {
                form.text
                    .push_str(&format!("{before}{bound}").to_lowercase());
                return Ok(());
            }
        };
        form.push(before, self.expr(distance)?);
        form.text.push_str(side);
        Ok(())
    }

    fn window_parts(&mut self, over: &'a WindowType) -> Result<WindowParts<'a>> {
        let definitions = self.scope().windows;
        let mut parts = WindowParts::default();
        let mut next = match over {
            WindowType::WindowSpec(spec) => parts.inherit(spec),
            WindowType::NamedWindow(name) => Some(name),
        };
        for _ in 0..=definitions.len() {
            let Some(name) = next else {
                return Ok(parts);
            };
            let (name, line) = (self.name(name), self.line);
            let found = definitions.iter().find(|definition| {
                let defined = self.name(&definition.0);
                self.flavour.same_name(&defined, &name)
            });
            self.line = line;
            next = match found.map(|definition| &definition.1) {
                Some(NamedWindowExpr::WindowSpec(spec)) => parts.inherit(spec),
                Some(NamedWindowExpr::NamedWindow(name)) => Some(name),
                None => return self.invalid(format!("there is no window `{name}`")),
            };
        }
        self.invalid("a window is defined by itself")
    }
}

impl<'a> WindowParts<'a> {
    /// Takes what is still missing from `spec`, and returns the window that it builds on.
    fn inherit(&mut self, spec: &'a ast::WindowSpec) -> Option<&'a ast::Ident> {
        if self.partition.is_empty() {
            self.partition = &spec.partition_by;
        }
        if self.order.is_empty() {
            self.order = &spec.order_by;
        }
        self.frame = self.frame.or(spec.window_frame.as_ref());
        spec.window_name.as_ref()
    }
}

fn has_aggregate_syntax(call: &ast::Function, list: Option<&ast::FunctionArgumentList>) -> bool {
    call.over.is_some()
        || call.filter.is_some()
        || !call.within_group.is_empty()
        || list.is_some_and(|list| list.duplicate_treatment.is_some() || !list.clauses.is_empty())
}

fn counts_rows(frame: &ast::WindowFrame) -> bool {
    let is_whole = frame.start_bound == WindowFrameBound::Preceding(None)
        && frame.end_bound == Some(WindowFrameBound::Following(None));
    frame.units == ast::WindowFrameUnits::Rows && !is_whole
}

/// A bare word, or BigQuery's `week(monday)`.
fn is_unit(expr: &Expr) -> bool {
    match expr {
        Expr::Function(call) => call.name.to_string().eq_ignore_ascii_case("week"),
        _ => true,
    }
}
