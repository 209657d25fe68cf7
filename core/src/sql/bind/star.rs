//! Expands `*`, with EXCLUDE, EXCEPT, REPLACE and RENAME.

use sqlparser::ast::{self, ExcludeSelectItem, RenameSelectItem, SelectItemQualifiedWildcardKind};

use super::scope::{Presence, ScopeTable};
use super::{Binder, Outputs, Result};
use crate::sql::tree::{Column, ExprId, Kind, Name, Rest, SourceId};

impl<'a> Binder<'a> {
    pub(super) fn all_columns(&mut self) -> Outputs {
        let scope = &self.scopes[self.scopes.len() - 1];
        let mut outputs = Outputs::default();
        for table in &scope.tables {
            self.pass_on_rest(table, table.merged.clone(), &mut outputs);
        }
        outputs.columns = scope.fields.clone();
        outputs
    }

    fn pass_on_rest(&self, table: &ScopeTable, except: Vec<Name>, outputs: &mut Outputs) {
        if self.is_open(table.source) {
            let source = table.source;
            outputs.open(Rest::Star { source, except });
        }
    }

    pub(super) fn star(
        &mut self,
        of: Option<&'a SelectItemQualifiedWildcardKind>,
        options: &'a ast::WildcardAdditionalOptions,
        outputs: &mut Outputs,
    ) -> Result<()> {
        self.at(options.wildcard_token.0.span);
        if options.opt_ilike.is_some() || options.opt_alias.is_some() {
            return self.unsupported("`*` with a pattern or an alias");
        }
        let mut star = match of {
            None => self.all_columns(),
            Some(SelectItemQualifiedWildcardKind::ObjectName(name)) => self.columns_of(name)?,
            Some(SelectItemQualifiedWildcardKind::Expr(value)) => {
                let value = self.expr(value)?;
                self.fields_of(value)
            }
        };
        self.exclude(options, &mut star)?;
        self.replace(options, &mut star)?;
        self.rename_columns(options, &mut star);
        star.rest.into_iter().for_each(|rest| outputs.open(rest));
        outputs.columns.append(&mut star.columns);
        Ok(())
    }

    pub(super) fn columns_of(&mut self, name: &ast::ObjectName) -> Result<Outputs> {
        let path = self.names(name)?;
        let Some((depth, table)) = self.table_named(&path) else {
            let value = self.path(&path).unwrap_or_else(|| self.missing(&path));
            return Ok(self.fields_of(value));
        };
        self.reach_to(Some(depth));
        let table = &self.scopes[depth].tables[table];
        let mut outputs = Outputs::default();
        self.pass_on_rest(table, Vec::new(), &mut outputs);
        outputs.columns = table.columns.clone();
        Ok(outputs)
    }

    fn fields_of(&mut self, value: ExprId) -> Outputs {
        let mut outputs = Outputs::default();
        let names = match &self.tree[self.tree.definition(value)].kind {
            Kind::Struct(names) => names.iter().cloned().collect::<Option<Vec<Name>>>(),
            _ => None,
        };
        match names {
            None => outputs.open(Rest::Fields(value)),
            Some(names) => {
                for name in names {
                    outputs.push(Some(name.clone()), self.field(value, name));
                }
            }
        }
        outputs
    }

    fn exclude(
        &mut self,
        options: &ast::WildcardAdditionalOptions,
        star: &mut Outputs,
    ) -> Result<()> {
        let mut paths = match &options.opt_exclude {
            None => Vec::new(),
            Some(ExcludeSelectItem::Single(name)) => vec![self.names(name)?],
            Some(ExcludeSelectItem::Multiple(names)) => names
                .iter()
                .map(|name| self.names(name))
                .collect::<Result<_>>()?,
        };
        if let Some(except) = &options.opt_except {
            let idents = std::iter::once(&except.first_element).chain(&except.additional_elements);
            paths.extend(idents.map(|ident| vec![self.name(ident)]));
        }
        for path in paths {
            if let [name] = &path[..] {
                self.list(name, star);
                star.columns
                    .retain(|column| !self.is_named(column.name.as_ref(), name));
                continue;
            }
            let column = self.path(&path).unwrap_or_else(|| self.missing(&path));
            let before = star.columns.len();
            star.columns
                .retain(|other| !self.same_column(other.expr, column));
            if star.columns.len() == before {
                return self.unsupported("EXCLUDE of a qualified column that is not listed");
            }
        }
        Ok(())
    }

    fn replace(
        &mut self,
        options: &'a ast::WildcardAdditionalOptions,
        star: &mut Outputs,
    ) -> Result<()> {
        for item in options
            .opt_replace
            .iter()
            .flat_map(|replace| &replace.items)
        {
            let expr = self.expr(&item.expr)?;
            let name = self.name(&item.column_name);
            let index = self.list(&name, star);
            // Of several columns with the name, only the first is kept.
            let mut later = star.columns.split_off(index + 1);
            later.retain(|column| !self.is_named(column.name.as_ref(), &name));
            star.columns.append(&mut later);
            star.columns[index] = Column {
                name: Some(name),
                expr,
            };
        }
        Ok(())
    }

    fn rename_columns(&mut self, options: &ast::WildcardAdditionalOptions, star: &mut Outputs) {
        let items = match &options.opt_rename {
            None => return,
            Some(RenameSelectItem::Single(item)) => std::slice::from_ref(item),
            Some(RenameSelectItem::Multiple(items)) => items,
        };
        let mut renames = Vec::new();
        for item in items {
            let old = self.name(&item.ident);
            self.list(&old, star);
            renames.push((old, self.name(&item.alias)));
        }
        for column in &mut star.columns {
            let mut renames = renames.iter();
            if let Some((_, new)) =
                renames.find(|(old, _)| self.is_named(column.name.as_ref(), old))
            {
                column.name = Some(new.clone());
            }
        }
    }

    /// The position of a column that the query says `*` has. It is listed if it was not.
    fn list(&mut self, name: &Name, star: &mut Outputs) -> usize {
        let index = self.position(&star.columns, name).unwrap_or_else(|| {
            let expr = self.unlisted(name, &star.rest);
            star.push(Some(name.clone()), expr);
            star.columns.len() - 1
        });
        for rest in &mut star.rest {
            if let Rest::Star { except, .. } = rest {
                except.push(name.clone());
            }
        }
        self.tree
            .mentions
            .push((star.columns[index].expr, self.line));
        index
    }

    fn unlisted(&mut self, name: &Name, rests: &[Rest]) -> ExprId {
        let lacks = |source: SourceId| self.presence(source, name) == Presence::Absent;
        let rests = rests.iter();
        let possible =
            rests.filter(|rest| !matches!(rest, Rest::Star { source, .. } if lacks(*source)));
        match possible.collect::<Vec<_>>()[..] {
            [] => self.missing(std::slice::from_ref(name)),
            [&Rest::Star { source, .. }] => self.demand(source, name),
            [&Rest::Fields(value)] => self.field(value, name.clone()),
            _ => self.unknown(name),
        }
    }
}
