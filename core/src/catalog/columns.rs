//! Each node's columns: their types, their descriptions, and their links to those of other nodes.

use foldhash::HashMap;
use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Value as Json, json};

use super::{Catalog, has_page};
use crate::lineage::Usage;
use crate::manifest::{Kind, NodeIndex};

/// A node, and a position among its columns.
type Place = (NodeIndex, usize);

#[derive(Default)]
pub(super) struct Column<'a> {
    pub(super) name: &'a str,
    pub(super) data_type: Option<&'a str>,
    pub(super) description: &'a str,
    /// The node that describes it, if that is another.
    pub(super) described_by: Option<NodeIndex>,
    from: Vec<Place>,
    to: Vec<Place>,
    reaches_an_exposure: bool,
}

/// For each node of the manifest: its columns, by their names in lower case.
pub(super) struct Links<'a>(pub(super) Vec<IndexMap<String, Column<'a>>>);

pub(super) fn key(name: &str) -> String {
    name.trim_matches(['"', '`']).to_lowercase()
}

impl<'a> Catalog<'a> {
    /// Those of its SQL; and where that does not list all, those of its table and its properties.
    pub(super) fn columns(&self, index: NodeIndex) -> IndexMap<String, Column<'a>> {
        let reading = self.analysis.get(index);
        let named = |name: &'a str, data_type| {
            (
                key(name),
                Column {
                    name,
                    data_type,
                    ..Column::default()
                },
            )
        };
        let listed = reading.iter().flat_map(|it| &it.columns);
        let mut columns =
            IndexMap::from_iter(listed.map(|it| named(&it.name, it.data_type.as_deref())));
        let is_complete = reading.is_some_and(|it| it.is_complete());
        let stored = self
            .stored
            .tables
            .get(&index)
            .into_iter()
            .flat_map(|it| &it.columns);
        let documented = self
            .node(index)
            .properties
            .iter()
            .flat_map(|it| &it.columns);
        let stored = stored.map(|it| (&*it.name, Some(&*it.data_type), ""));
        for (name, data_type, description) in stored
            .chain(documented.map(|it| (&*it.name, it.data_type.as_deref(), &*it.description)))
        {
            let (key, blank) = named(name, None);
            if !is_complete || columns.contains_key(&key) {
                let column = columns.entry(key).or_insert(blank);
                (column.data_type, column.description) =
                    (column.data_type.or(data_type), description);
            }
        }
        columns
    }
}

impl<'a> Links<'a> {
    pub(super) fn new(catalog: &Catalog<'a>) -> Self {
        let all = (0..catalog.owners.len()).into_par_iter();
        let mut links = Self(
            all.map(|it| {
                if has_page(catalog.node(it)) {
                    catalog.columns(it)
                } else {
                    IndexMap::new()
                }
            })
            .collect(),
        );
        for &index in &catalog.shown {
            (0..links.0[index].len()).for_each(|position| links.join(catalog, (index, position)));
        }
        for &index in catalog.shown.iter().rev() {
            let is_exposure = |it| matches!(catalog.node(it).kind, Kind::Exposure);
            let is_shown =
                is_exposure(index) || links.whole_readers(catalog, index).next().is_some();
            for position in 0..links.0[index].len() {
                let reaches = is_shown
                    || links.0[index][position]
                        .to
                        .iter()
                        .any(|&(node, at)| links.0[node][at].reaches_an_exposure);
                links.0[index][position].reaches_an_exposure = reaches;
            }
        }
        links
    }

    /// A column that is a plain copy inherits a description and a type.
    fn join(&mut self, catalog: &Catalog<'a>, own @ (index, position): Place) {
        let Some(traced) = catalog.analysis.column(index, self.0[index][position].name) else {
            return;
        };
        let place = |(origin, _): &(crate::lineage::ColumnRef, Usage)| {
            Some((
                origin.node,
                self.0[origin.node].get_index_of(&key(&origin.name))?,
            ))
        };
        let from = Vec::from_iter(traced.origins.iter().filter_map(place));
        let is_copy = traced.origins.iter().all(|it| it.1 == Usage::Copy) && !traced.is_unknown;
        if let (&[(node, at)], true) = (&from[..], is_copy) {
            let Column {
                description,
                described_by,
                data_type,
                ..
            } = self.0[node][at];
            let column = &mut self.0[index][position];
            column.data_type = column.data_type.or(data_type);
            if column.description.is_empty() && !description.is_empty() {
                (column.description, column.described_by) =
                    (description, described_by.or(Some(node)));
            }
        }
        from.iter()
            .for_each(|&(node, at)| self.0[node][at].to.push(own));
        self.0[index][position].from = from;
    }

    /// The exposures that name no fields, and so may show any column.
    fn whole_readers(
        &self,
        catalog: &Catalog<'_>,
        index: NodeIndex,
    ) -> impl Iterator<Item = NodeIndex> {
        catalog
            .children(index)
            .filter(|&it| matches!(catalog.node(it).kind, Kind::Exposure) && self.0[it].is_empty())
    }

    /// The file from which the browser follows a node's columns.
    pub(super) fn of(&self, catalog: &Catalog<'_>, index: NodeIndex) -> Json {
        let mut nodes: HashMap<NodeIndex, usize> = HashMap::default();
        let mut references = Vec::new();
        let mut number = |node: NodeIndex| {
            *nodes.entry(node).or_insert_with(|| {
                references.push(catalog.reference(node));
                references.len() - 1
            })
        };
        let wholes = Vec::from_iter(
            self.whole_readers(catalog, index)
                .map(|it| json!([number(it), "", true])),
        );
        let mut columns = serde_json::Map::new();
        for column in self.0[index].values() {
            let mut link = |&(node, at): &Place| {
                json!([
                    number(node),
                    self.0[node][at].name,
                    self.0[node][at].reaches_an_exposure
                ])
            };
            let from = Vec::from_iter(column.from.iter().map(&mut link));
            let to = Vec::from_iter(wholes.iter().cloned().chain(column.to.iter().map(link)));
            columns.insert(column.name.to_owned(), json!({"from": from, "to": to}));
        }
        json!({"nodes": references, "columns": columns})
    }
}

impl<'a> Column<'a> {
    pub(super) fn of_table(column: &'a crate::warehouse::Column) -> Self {
        Self {
            name: &column.name,
            data_type: Some(&column.data_type),
            ..Self::default()
        }
    }
}
