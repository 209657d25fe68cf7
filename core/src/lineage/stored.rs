//! The columns of what has no query: sources and seeds.

use super::render::first_message;
use super::{Analysis, Column, NotAnalysed, Reading, Unlisted};
use crate::context::{read_seed, source_expression};
use crate::manifest::{Kind, Node};
use crate::warehouse;

impl Analysis {
    pub(super) fn read_source(&self, node: &Node) -> Reading {
        let Some(columns) = self.columns_in_warehouse(node) else {
            return self.read_documented(node);
        };
        let columns = columns.into_iter().map(|it| Column {
            data_type: Some(it.data_type),
            ..Column::own(&it.name)
        });
        Reading {
            columns: columns.collect(),
            ..Reading::default()
        }
    }

    fn columns_in_warehouse(&self, source: &Node) -> Option<Vec<warehouse::Column>> {
        let runtime = &self.compiler.runtime;
        let file = source_expression(&**runtime.environment.dialect(), source).ok()?;
        let table = file.unwrap_or_else(|| source.relation.to_string());
        runtime.pool.session(source.id.as_str(), |session| {
            session
                .try_columns(&format!("select * from {table}"))
                .ok()?
        })
    }

    /// YAML often lists only some of a table's columns.
    fn read_documented(&self, node: &Node) -> Reading {
        let quotes_all = matches!(&node.kind, Kind::Source(source)
            if source.quoting.get("column").is_some_and(|it| *it == true));
        let documented = node.properties.iter().flat_map(|it| &it.columns);
        let columns = documented.map(|it| Column {
            data_type: it.data_type.clone(),
            ..Column::own(&self.stored_name(&it.name, it.quote.unwrap_or(quotes_all)))
        });
        Reading {
            columns: columns.collect(),
            unlisted: Unlisted::Own,
            ..Reading::default()
        }
    }

    pub(super) fn read_seed(&self, node: &Node) -> Reading {
        let seed = match read_seed(node) {
            Ok(seed) => seed,
            Err(error) => return Reading::failed(NotAnalysed::because(first_message(&error))),
        };
        let quotes_all = node.config.flag("quote_columns").unwrap_or(true);
        let columns = seed
            .columns
            .iter()
            .map(|it| Column::own(&self.stored_name(&it.name, quotes_all || !it.has_plain_name())));
        Reading {
            columns: columns.collect(),
            ..Reading::default()
        }
    }
}
