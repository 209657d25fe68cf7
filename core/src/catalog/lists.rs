//! The first page, and a list of nodes for each folder, owner, tag and kind.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{Catalog, Health, Site, is_listed};
use crate::diagnostic::Result;
use crate::manifest::NodeIndex;

/// The first page names only the largest lists of each sort. Search finds the others.
const MOST_NAMED: usize = 60;
const MOST_READ: usize = 8;

impl Catalog<'_> {
    /// Gives the data of the first page.
    pub(super) fn write_lists(&self, site: &Site, health: &Health) -> Result<Json> {
        let mut lists: BTreeMap<(&str, String), Vec<Json>> = BTreeMap::new();
        for &index in self
            .shown
            .iter()
            .filter(|&&it| is_listed(self.node(it)))
            .sorted_by_key(|&&it| &self.node(it).name)
        {
            let (node, row) = (self.node(index), self.row(index, health));
            let folder = node
                .origin
                .path
                .split('/')
                .rev()
                .skip(1)
                .collect_vec()
                .into_iter()
                .rev()
                .take(2)
                .join("/");
            let own = [
                ("kind", node.resource_type().name().to_owned()),
                ("folder", folder),
            ];
            let labels = node
                .tags
                .iter()
                .map(|it| ("tag", it.clone()))
                .chain(self.owners[index].clone().map(|it| ("owner", it)));
            own.into_iter()
                .chain(labels)
                .unique()
                .for_each(|key| lists.entry(key).or_default().push(row.clone()));
        }
        for table in &self.stored.undeclared {
            let row = json!({"id": table.id, "name": table.name(), "kind": "table", "about": "", "owner": null, "children": 0, "troubled": false});
            lists
                .entry(("kind", "table".to_owned()))
                .or_default()
                .push(row);
        }
        lists.iter().try_for_each(|((sort, name), rows)| {
            site.write("lists", &format!("{sort}/{name}"), rows)
        })?;

        let largest = |sort: &str| {
            let sizes = lists
                .iter()
                .filter(|it| it.0.0 == sort)
                .map(|((_, name), rows)| (name, rows.len()));
            sizes
                .sorted_by_key(|it| std::cmp::Reverse(it.1))
                .take(MOST_NAMED)
                .collect_vec()
        };
        let most_read = self
            .shown
            .iter()
            .filter(|&&it| self.node(it).has_body() && is_listed(self.node(it)))
            .k_largest_by_key(MOST_READ, |&&it| self.children(it).count());
        Ok(json!({
            "name": self.loaded.setup.name(),
            "target": self.loaded.setup.profile.target,
            "generatedAt": crate::host::wall_clock(),
            "lists": {"kind": largest("kind"), "folder": largest("folder"), "owner": largest("owner"), "tag": largest("tag")},
            "mostRead": most_read.map(|&it| self.row(it, health)).collect_vec(),
            "incidents": health.incident_count(),
        }))
    }

    fn row(&self, index: NodeIndex, health: &Health) -> Json {
        let mut row = self.reference(index);
        row["about"] = self.about(index).into();
        row["owner"] = json!(self.owners[index]);
        row["children"] = self.children(index).count().into();
        row["troubled"] = health.is_troubled(index).into();
        row
    }
}
