//! Reads expressions other than operators and calls.

use std::borrow::Cow;

use recursive::recursive;
use sqlparser::ast::{self, AccessExpr, CastKind, Expr, JsonPathElem, Subscript, Value};

use super::{Binder, Result};
use crate::sql::Flavour;
use crate::sql::functions::Nature;
use crate::sql::tree::{ExprId, Kind, Test, holes};

/// The text and the arguments of an expression, as they are gathered.
#[derive(Default)]
pub(super) struct Form {
    pub text: String,
    pub args: Vec<ExprId>,
}

impl Form {
    pub fn push(&mut self, before: &str, arg: ExprId) {
        self.text.extend([before, "\0"]);
        self.args.push(arg);
    }
}

impl<'a> Binder<'a> {
    pub(super) fn exprs(
        &mut self,
        items: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<ExprId>> {
        items.into_iter().map(|item| self.expr(item)).collect()
    }

    pub(super) fn node(
        &mut self,
        kind: Kind,
        form: impl Into<Cow<'static, str>>,
        args: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<ExprId> {
        let args = self.exprs(args)?;
        Ok(self.add(kind, form, args))
    }

    /// Special syntax: each part that is present follows its words, and `end` closes the whole.
    fn phrase(&mut self, parts: &[(&str, Option<&'a Expr>)], end: &str) -> Result<ExprId> {
        let mut form = Form::default();
        for &(words, part) in parts {
            if let Some(part) = part {
                form.push(words, self.expr(part)?);
            }
        }
        Ok(self.add(Kind::Operator, form.text + end, form.args))
    }

    #[recursive]
    pub(super) fn expr(&mut self, ast: &'a Expr) -> Result<ExprId> {
        match ast {
            Expr::Identifier(ident) => Ok(self.identifier(std::slice::from_ref(ident))),
            Expr::CompoundIdentifier(path) => Ok(self.identifier(path)),
            Expr::Nested(inner) => self.expr(inner),
            Expr::Value(value) => Ok(self.literal(value)),
            Expr::Function(call) => self.call(call),
            Expr::Cast {
                kind,
                expr,
                data_type,
                format: None,
            } => self.cast(kind, expr, data_type),
            Expr::TypedString(typed) => {
                let value = self.literal(&typed.value);
                Ok(self.converted("cast", value, &typed.data_type))
            }
            Expr::Case {
                operand,
                conditions,
                else_result,
                ..
            } => self.case(operand.as_deref(), conditions, else_result.as_deref()),
            Expr::Subquery(query) => self.subquery(query, Test::Value, "(select)", Vec::new()),
            Expr::Exists { subquery, negated } => {
                let form = if *negated { "not exists" } else { "exists" };
                self.subquery(subquery, Test::Exists, form, Vec::new())
            }
            Expr::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            Expr::JsonAccess { value, path } => self.json_access(value, path),
            Expr::Lambda(lambda) => self.lambda(lambda),
            Expr::Interval(interval) => self.interval(interval),
            _ => self.constructor(ast),
        }
    }

    fn constructor(&mut self, ast: &'a Expr) -> Result<ExprId> {
        match ast {
            Expr::Tuple(items) => {
                let values = self.exprs(items)?;
                Ok(self.structure(vec![None; items.len()], values))
            }
            Expr::Array(array) => {
                let form = format!("array[{}]", holes(array.elem.len()));
                self.node(Kind::Opaque, form, &array.elem)
            }
            Expr::Map(map) => {
                let parts = map
                    .entries
                    .iter()
                    .flat_map(|entry| [&*entry.key, &*entry.value]);
                let form = format!("map({})", holes(2 * map.entries.len()));
                self.node(Kind::Opaque, form, parts)
            }
            Expr::Dictionary(fields) => {
                let names = fields
                    .iter()
                    .map(|field| Some(self.name(&field.key)))
                    .collect();
                let values = self.exprs(fields.iter().map(|field| &*field.value))?;
                Ok(self.structure(names, values))
            }
            Expr::Struct { values, fields } => self.struct_literal(values, fields),
            _ => self.special_call(ast),
        }
    }

    fn special_call(&mut self, ast: &'a Expr) -> Result<ExprId> {
        match ast {
            Expr::Extract { field, expr, .. } => {
                let start = format!("extract({} from ", field.to_string().to_lowercase());
                self.phrase(&[(&start, Some(expr))], ")")
            }
            Expr::Ceil { expr, field } => self.rounding("ceil(", expr, field),
            Expr::Floor { expr, field } => self.rounding("floor(", expr, field),
            Expr::Position { expr, r#in } => {
                let args = [&**expr, &**r#in];
                self.node(Kind::Operator, "position((\0) in (\0))", args)
            }
            Expr::Substring {
                expr,
                substring_from: from,
                substring_for: length,
                special,
                shorthand,
            } => {
                let start = if *shorthand { "substr(" } else { "substring(" };
                let words = if *special {
                    [", ", ", "]
                } else {
                    [" from ", " for "]
                };
                let (from, length) = ((words[0], from.as_deref()), (words[1], length.as_deref()));
                self.phrase(&[(start, Some(expr)), from, length], ")")
            }
            Expr::Trim {
                trim_where,
                trim_what,
                expr,
                trim_characters,
            } => {
                let side = trim_where.map_or(String::new(), |side| format!("{side} "));
                let start = format!("trim({}", side.to_lowercase());
                let before = if trim_what.is_some() {
                    " from "
                } else {
                    &start
                };
                let mut parts = vec![(&*start, trim_what.as_deref()), (before, Some(expr))];
                parts.extend(
                    trim_characters
                        .iter()
                        .flatten()
                        .map(|set| (", ", Some(set))),
                );
                self.phrase(&parts, ")")
            }
            Expr::Overlay {
                expr,
                overlay_what,
                overlay_from,
                overlay_for,
            } => {
                let parts = [
                    ("overlay(", Some(&**expr)),
                    (" placing ", Some(overlay_what)),
                    (" from ", Some(overlay_from)),
                    (" for ", overlay_for.as_deref()),
                ];
                self.phrase(&parts, ")")
            }
            Expr::Collate { expr, collation } => {
                self.node(Kind::Opaque, format!("\0 collate {collation}"), [&**expr])
            }
            Expr::Cast {
                expr,
                data_type,
                format: Some(format),
                ..
            } => {
                let form = format!("cast(\0 as {data_type} format {format})");
                self.node(Kind::Opaque, form, [&**expr])
            }
            _ => self.operator(ast, Test::Value),
        }
    }

    fn literal(&mut self, value: &ast::ValueWithSpan) -> ExprId {
        self.at(value.span);
        let (kind, text) = match &value.value {
            Value::Null => (Kind::Literal, "null".to_owned()),
            Value::Placeholder(name) => (Kind::Unknown, name.clone()),
            Value::Number(..) | Value::Boolean(_) => (Kind::Literal, value.to_string()),
            Value::SingleQuotedString(text) | Value::DoubleQuotedString(text) => {
                let quoted = format!("'{}'", text.replace('\'', "''").replace('\0', "\\0"));
                (self.string_kind(text), quoted)
            }
            other => {
                let kind = match other
                    .clone()
                    .into_string()
                    .map(|text| self.string_kind(&text))
                {
                    Some(kind @ Kind::Function(_)) => kind,
                    _ => Kind::Opaque,
                };
                (kind, other.to_string().replace('\0', "\\0"))
            }
        };
        self.add(kind, text, Vec::new())
    }

    fn string_kind(&self, text: &str) -> Kind {
        // PostgreSQL reads these as the time now wherever it expects a date.
        let is_clock = |word: &str| {
            let words = ["now", "today", "tomorrow", "yesterday"];
            words.iter().any(|clock| clock.eq_ignore_ascii_case(word))
        };
        let words = || text.split_whitespace();
        let is_date = words().any(is_clock)
            && words().filter(|w| w.contains(char::is_alphabetic)).count() <= 2;
        // Escapes differ by warehouse, so such a string is not written out again.
        let has_escapes = matches!(self.flavour, Flavour::BigQuery | Flavour::Snowflake)
            && text.contains(|c: char| c == '\\' || c == '\'' || c.is_control());
        match self.flavour {
            Flavour::Postgres | Flavour::Generic if is_date => Kind::Function(Nature::Volatile),
            _ if has_escapes => Kind::Opaque,
            _ => Kind::Literal,
        }
    }

    fn cast(&mut self, kind: &CastKind, value: &'a Expr, to: &ast::DataType) -> Result<ExprId> {
        let function = match kind {
            CastKind::Cast | CastKind::DoubleColon => "cast",
            CastKind::TryCast => "try_cast",
            CastKind::SafeCast => "safe_cast",
        };
        let value = self.expr(value)?;
        Ok(self.converted(function, value, to))
    }

    fn converted(&mut self, function: &str, value: ExprId, to: &ast::DataType) -> ExprId {
        let mut data_type = to.to_string().replace('\0', "\\0");
        if !data_type.contains(['"', '\'', '`']) {
            data_type.make_ascii_lowercase();
        }
        let form = format!("{function}(\0 as {data_type})");
        // The parser loses the shape of Trino's row types.
        let kind = if data_type.contains("row(") {
            Kind::Opaque
        } else {
            Kind::Cast(data_type)
        };
        self.add(kind, form, vec![value])
    }

    fn case(
        &mut self,
        operand: Option<&'a Expr>,
        arms: &'a [ast::CaseWhen],
        otherwise: Option<&'a Expr>,
    ) -> Result<ExprId> {
        let mut parts = vec![("case ", operand)];
        for (index, arm) in arms.iter().enumerate() {
            let opens = index == 0 && operand.is_none();
            parts.push((
                if opens { "case when " } else { " when " },
                Some(&arm.condition),
            ));
            parts.push((" then ", Some(&arm.result)));
        }
        parts.push((" else ", otherwise));
        self.phrase(&parts, " end")
    }

    fn rounding(
        &mut self,
        start: &str,
        value: &'a Expr,
        to: &ast::CeilFloorKind,
    ) -> Result<ExprId> {
        let end = match to {
            ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime) => ")".to_owned(),
            ast::CeilFloorKind::DateTimeField(unit) => format!(" to {unit})"),
            ast::CeilFloorKind::Scale(scale) => format!(", {scale})"),
        };
        self.phrase(&[(start, Some(value))], &end)
    }

    fn interval(&mut self, interval: &'a ast::Interval) -> Result<ExprId> {
        let mut units = String::new();
        units.extend(interval.leading_field.iter().map(|unit| format!(" {unit}")));
        units.extend(
            interval
                .leading_precision
                .map(|digits| format!("({digits})")),
        );
        units.extend(interval.last_field.iter().map(|unit| format!(" to {unit}")));
        units.extend(
            interval
                .fractional_seconds_precision
                .map(|digits| format!("({digits})")),
        );
        units.make_ascii_lowercase();
        match &*interval.value {
            value @ Expr::Value(_) => self.phrase(&[("interval ", Some(value))], &units),
            value @ Expr::Nested(_) => {
                self.phrase(&[("interval (", Some(value))], &format!("){units}"))
            }
            value => self.node(Kind::Opaque, format!("interval \0{units}"), [value]),
        }
    }

    pub(super) fn subquery(
        &mut self,
        query: &'a ast::Query,
        test: Test,
        form: impl Into<Cow<'static, str>>,
        args: Vec<ExprId>,
    ) -> Result<ExprId> {
        let relation = self.query(query)?;
        self.line = self.tree[relation].line;
        let expr = self.add(Kind::Subquery { relation, test }, form, args);
        self.found.subqueries.push(expr);
        Ok(expr)
    }

    /// Fields, subscripts and DuckDB's chained calls, as in `t.a[1].b.lower()`.
    fn access(&mut self, root: &'a Expr, mut chain: &'a [AccessExpr]) -> Result<ExprId> {
        let mut value = match root {
            Expr::Identifier(first) => {
                let mut path = vec![first.clone()];
                while let [AccessExpr::Dot(Expr::Identifier(next)), rest @ ..] = chain {
                    path.push(next.clone());
                    chain = rest;
                }
                self.identifier(&path)
            }
            _ => self.expr(root)?,
        };
        for step in chain {
            value = match step {
                AccessExpr::Dot(Expr::Identifier(field)) => {
                    let name = self.name(field);
                    self.field(value, name)
                }
                AccessExpr::Dot(Expr::Function(call)) => self.chained_call(value, call)?,
                AccessExpr::Dot(_) => return self.unsupported("this kind of field"),
                AccessExpr::Subscript(subscript) => self.subscript(value, subscript)?,
            };
        }
        Ok(value)
    }

    fn subscript(&mut self, value: ExprId, subscript: &'a Subscript) -> Result<ExprId> {
        let bounds = match subscript {
            Subscript::Index { index } => vec![Some(index)],
            Subscript::Slice {
                lower_bound,
                upper_bound,
                stride,
            } => {
                let bounds = [lower_bound.as_ref(), upper_bound.as_ref()];
                bounds
                    .into_iter()
                    .chain(stride.as_ref().map(Some))
                    .collect()
            }
        };
        let slots: Vec<&str> = bounds.iter().map(|b| b.map_or("", |_| "\0")).collect();
        let mut args = vec![value];
        args.extend(self.exprs(bounds.into_iter().flatten())?);
        Ok(self.add(Kind::Operator, format!("(\0)[{}]", slots.join(":")), args))
    }

    fn json_access(&mut self, value: &'a Expr, path: &'a ast::JsonPath) -> Result<ExprId> {
        let mut form = Form::default();
        form.push("(", self.expr(value)?);
        // The parser takes DuckDB's `alias: value` for this.
        if !matches!(self.flavour, Flavour::Snowflake | Flavour::Generic) {
            return self.unsupported("`name: value`");
        }
        form.text.push(')');
        for (index, step) in path.path.iter().enumerate() {
            match step {
                JsonPathElem::Dot { key, .. } => {
                    form.text.push(if index == 0 { ':' } else { '.' });
                    form.text.push_str(&self.flavour.quote(key));
                }
                JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => {
                    form.push("[", self.expr(key)?);
                    form.text.push(']');
                }
            }
        }
        Ok(self.add(Kind::Operator, form.text, form.args))
    }

    fn lambda(&mut self, lambda: &'a ast::LambdaFunction) -> Result<ExprId> {
        let outer = self.parameters.len();
        for parameter in lambda.params.iter() {
            let name = self.name(&parameter.name);
            self.parameters.push(name);
        }
        let body = self.node(Kind::Opaque, "lambda: \0", [&*lambda.body]);
        self.parameters.truncate(outer);
        body
    }

    fn struct_literal(&mut self, items: &'a [Expr], types: &[ast::StructField]) -> Result<ExprId> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (index, item) in items.iter().enumerate() {
            let (value, name) = match item {
                Expr::Named { expr, name } => (&**expr, Some(name)),
                Expr::Identifier(name) => (item, Some(name)),
                Expr::CompoundIdentifier(path) => (item, path.last()),
                _ => (item, None),
            };
            let declared = types.get(index);
            let name = declared.map_or(name, |field| field.field_name.as_ref());
            names.push(name.map(|name| self.name(name)));
            let value = self.expr(value)?;
            values.push(declared.map_or(value, |f| self.converted("cast", value, &f.field_type)));
        }
        Ok(self.structure(names, values))
    }
}
