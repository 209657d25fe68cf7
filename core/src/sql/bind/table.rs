//! Reads one item of a FROM clause: a table, a subquery or a function.

use std::ops::Range;

use sqlparser::ast::{self, TableFactor, TableSampleKind};

use super::{Binder, Outputs, Result};
use crate::sql::functions::{self, Nature};
use crate::sql::tree::{Body, ExprId, Generator, Joined, Kind, Name, RelationId, Rest, holes};
use crate::sql::{Flavour, Input, Read};

/// A function in FROM, as written.
struct Call {
    name: String,
    args: Vec<ExprId>,
    /// The column of WITH ORDINALITY or WITH OFFSET.
    counter: Option<Name>,
}

impl<'a> Binder<'a> {
    pub(super) fn table_factor(&mut self, factor: &'a TableFactor) -> Result<Joined> {
        let (relation, path, alias) = match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                version,
                sample,
                partitions,
                json_path: None,
                inheritance: None,
                ..
            } if partitions.is_empty() => {
                let path = self.names(name)?;
                let relation = self.named(name, &path, alias.as_ref())?;
                let relation = self.sampled(relation, version.as_ref().map(ToString::to_string))?;
                (self.sampled(relation, sample_text(sample))?, path, alias)
            }
            TableFactor::Derived {
                lateral,
                subquery,
                alias,
                sample,
            } => {
                // DuckDB needs no LATERAL.
                self.scope().hidden = !lateral && self.flavour != Flavour::DuckDb;
                let relation = self.query(subquery)?;
                self.scope().hidden = false;
                (
                    self.sampled(relation, sample_text(sample))?,
                    Vec::new(),
                    alias,
                )
            }
            TableFactor::NestedJoin {
                table_with_joins,
                alias: None,
            } => return self.joined(table_with_joins),
            TableFactor::Table {
                alias,
                args: Some(_),
                sample: None,
                ..
            }
            | TableFactor::Function { alias, .. }
            | TableFactor::TableFunction { alias, .. }
            | TableFactor::UNNEST { alias, .. } => {
                let relation = self.relation(|b| {
                    let call = b.table_call(factor)?;
                    Ok(b.generator(call, alias.as_ref()))
                })?;
                let name = match &self.tree[relation].body {
                    Body::Generated(generator) => self.flavour.fold(&generator.name),
                    _ => String::new(),
                };
                (relation, vec![name.into()], alias)
            }
            TableFactor::Pivot { .. } => return self.unsupported("PIVOT"),
            TableFactor::Unpivot { .. } => return self.unsupported("UNPIVOT"),
            _ => return self.unsupported("this kind of table"),
        };
        let source = match alias {
            None => self.enter(relation, path),
            Some(alias) => {
                let path = vec![self.name(&alias.name)];
                let relation = self.rename(relation, alias)?;
                self.enter(relation, path)
            }
        };
        Ok(Joined::Source(source))
    }

    fn sampled(&mut self, relation: RelationId, how: Option<String>) -> Result<RelationId> {
        if how.is_none() {
            return Ok(relation);
        }
        self.wrap(relation, |_, select, _| {
            select.sample = how;
            Ok(())
        })
    }

    fn named(
        &mut self,
        written: &ast::ObjectName,
        path: &[Name],
        alias: Option<&ast::TableAlias>,
    ) -> Result<RelationId> {
        let mut ctes = self.ctes.iter().rev();
        if let [name] = path
            && let Some((_, cte)) = ctes.find(|(cte, _)| self.flavour.same_name(cte, name))
        {
            return Ok(*cte);
        }
        // In BigQuery, `from orders o, o.items` unnests.
        let is_array = self.flavour == Flavour::BigQuery
            && path.len() > 1
            && self.table_named(&path[..1]).is_some();
        if !is_array {
            let Some(name) = self.bytes_of(written) else {
                return self.unsupported("this kind of name");
            };
            let (line, has_alias) = (self.line, alias.is_some());
            return Ok(self.input(
                path,
                Read {
                    line,
                    name,
                    has_alias,
                },
            ));
        }
        self.relation(|b| {
            let call = Call {
                name: "unnest".to_owned(),
                args: vec![b.path(path).unwrap_or_else(|| b.missing(path))],
                counter: None,
            };
            Ok(b.generator(call, alias))
        })
    }

    fn bytes_of(&self, name: &ast::ObjectName) -> Option<Range<usize>> {
        let (first, last) = (name.0.first()?.as_ident()?, name.0.last()?.as_ident()?);
        Some(self.offset(first.span.start)?..self.offset(last.span.end)?)
    }

    fn input(&mut self, path: &[Name], read: Read) -> RelationId {
        let name: Vec<String> = path.iter().map(|part| part.to_string()).collect();
        let known = self.tree.inputs.iter().position(|input| input.name == name);
        if let Some(index) = known {
            self.tree.inputs[index].reads.push(read);
            return self.tables[index];
        }
        let index = self.tree.inputs.len();
        let table = (self.catalog)(&name);
        self.tree.inputs.push(Input {
            name,
            table: table.as_ref().map(|table| table.id),
            reads: vec![read],
        });
        let mut outputs = Outputs::default();
        if (table.as_ref()).is_none_or(|table| table.has_more || table.columns.is_none()) {
            outputs.open(Rest::Stored(index));
        }
        for column in table.and_then(|table| table.columns).unwrap_or_default() {
            let name = Name::from(column.name);
            let expr = self.stored(index, name.clone(), column.data_type);
            outputs.push(Some(name), expr);
        }
        let relation = self.add_relation(self.line, Body::Table(index), outputs);
        self.tables.push(relation);
        relation
    }

    fn table_call(&mut self, factor: &'a TableFactor) -> Result<Call> {
        let (name, args, with_ordinality) = match factor {
            TableFactor::Table {
                name,
                args: Some(args),
                with_ordinality,
                ..
            } => (name, &args.args, *with_ordinality),
            TableFactor::Function {
                name,
                args,
                with_ordinality,
                ..
            } => (name, args, *with_ordinality),
            TableFactor::TableFunction {
                expr:
                    ast::Expr::Function(ast::Function {
                        name,
                        args: ast::FunctionArguments::List(list),
                        ..
                    }),
                ..
            } => (name, &list.args, false),
            TableFactor::UNNEST {
                array_exprs,
                with_offset,
                with_offset_alias,
                with_ordinality,
                ..
            } => {
                let args = self.exprs(array_exprs)?;
                let offset = with_offset.then(|| "offset".into());
                let offset = with_offset_alias.as_ref().map(|a| self.name(a)).or(offset);
                return Ok(Call {
                    name: "unnest".to_owned(),
                    args,
                    counter: offset.or(with_ordinality.then(|| "ordinality".into())),
                });
            }
            _ => return self.unsupported("this kind of table function"),
        };
        let name = self.names(name)?.join(".").to_ascii_lowercase();
        // The arguments of an unknown function may name anything, such as a table or an option.
        let missing = self.tree.missing.len();
        let (form, args) = self.arguments(&name, args)?;
        self.tree.missing.truncate(missing);
        Ok(Call {
            name,
            args: vec![self.add(Kind::Opaque, form, args)],
            counter: with_ordinality.then(|| "ordinality".into()),
        })
    }

    fn generator(&mut self, call: Call, alias: Option<&ast::TableAlias>) -> RelationId {
        let mut outputs = Outputs::default();
        let listed = alias.map_or(0, |alias| alias.columns.len());
        let width = listed.saturating_sub(call.counter.iter().len());
        let alias = alias.map(|alias| self.name(&alias.name));
        let expands = functions::nature(&call.name, 1) == Nature::Expanding || call.name == "range";
        match fixed_columns(self.flavour, &call.name) {
            Some(names) => {
                for name in names.split(' ') {
                    let expr = self.element(name, &call.args);
                    outputs.push(Some(self.flavour.fold(name).into()), expr);
                }
            }
            None if expands => self.elements(&call, alias, width, &mut outputs),
            None => outputs.open(Rest::Unknown),
        }
        if let Some(counter) = call.counter {
            outputs.push(Some(counter), self.element("position", &call.args));
        }
        let generator = Generator {
            pure: call.name == "unnest"
                || (call.name.starts_with("json") && outputs.rest.is_empty()),
            name: call.name,
            args: call.args,
            subqueries: std::mem::take(&mut self.found.subqueries),
        };
        self.add_relation(self.line, Body::Generated(generator), outputs)
    }

    fn element(&mut self, part: &str, args: &[ExprId]) -> ExprId {
        let form = format!("{part} of ({})", holes(args.len()));
        self.add(Kind::Opaque, form, args.to_vec())
    }

    /// A column for each array; or in Trino, for each field of its rows or side of its map.
    fn elements(&mut self, call: &Call, alias: Option<Name>, width: usize, outputs: &mut Outputs) {
        let name = alias.filter(|_| call.args.len() == 1);
        let name = name.unwrap_or_else(|| self.flavour.fold(&call.name).into());
        if width > call.args.len() {
            for index in 0..width {
                outputs.push(None, self.element(&format!("part {index}"), &call.args));
            }
            return;
        }
        for &array in &call.args {
            let element = self.element("element", &[array]);
            if self.flavour == Flavour::BigQuery && self.may_hold_structs(array) {
                outputs.open(Rest::Fields(element));
            }
            outputs.push(Some(name.clone()), element);
        }
    }

    fn may_hold_structs(&self, array: ExprId) -> bool {
        let array = &self.tree[self.tree.definition(array)];
        match &array.kind {
            Kind::Stored {
                data_type: Some(data_type),
                ..
            } => ["struct", "record"]
                .iter()
                .any(|t| data_type.to_lowercase().contains(t)),
            Kind::Function(_) => !["generate_", "split(", "json_"]
                .iter()
                .any(|n| array.form.starts_with(n)),
            _ => true,
        }
    }
}

fn sample_text(sample: &Option<TableSampleKind>) -> Option<String> {
    let (TableSampleKind::BeforeTableAlias(sample) | TableSampleKind::AfterTableAlias(sample)) =
        sample.as_ref()?;
    Some(sample.to_string())
}

fn fixed_columns(flavour: Flavour, function: &str) -> Option<&'static str> {
    let function = function.replacen("jsonb", "json", 1);
    Some(match (flavour, function.as_str()) {
        (Flavour::Snowflake, "flatten") => "seq key path index value this",
        (Flavour::Snowflake, "split_to_table") => "seq index value",
        (Flavour::DuckDb, "json_each" | "json_tree") => {
            "key value type atom id parent fullkey path"
        }
        (Flavour::Postgres, "json_each" | "json_each_text") => "key value",
        (Flavour::Postgres, "json_array_elements" | "json_array_elements_text") => "value",
        _ => return None,
    })
}
