//! The data of one node's page.

use foldhash::HashMap;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::columns::{Column, Links, key};
use super::stored::Table;
use super::{Catalog, Health, Site, has_page};
use crate::compile::Compiler;
use crate::diagnostic::Result;
use crate::manifest::{Kind, Materialization, Node, NodeIndex};

pub(super) struct Pages<'a> {
    catalog: &'a Catalog<'a>,
    links: &'a Links<'a>,
    health: &'a Health,
    /// A name and a date, by file.
    editors: HashMap<String, (String, String)>,
}

impl<'a> Pages<'a> {
    pub(super) fn new(
        catalog: &'a Catalog<'a>,
        links: &'a Links<'a>,
        health: &'a Health,
        editors: HashMap<String, (String, String)>,
    ) -> Self {
        Self {
            catalog,
            links,
            health,
            editors,
        }
    }

    pub(super) fn write(&self, site: &Site, index: NodeIndex) -> Result<()> {
        let node = self.catalog.node(index);
        site.write("nodes", node.id.as_str(), &self.page(index))?;
        if !self.links.0[index].is_empty() {
            site.write(
                "links",
                node.id.as_str(),
                &self.links.of(self.catalog, index),
            )?;
        }
        self.health
            .series(node)
            .iter()
            .try_for_each(|it| site.write("monitors", node.id.as_str(), it))
    }

    fn page(&self, index: NodeIndex) -> Json {
        let (catalog, node) = (self.catalog, self.catalog.node(index));
        let tests = catalog.tests(index).collect_vec();
        let statistics = self.health.statistics(node);
        let columns = self.links.0[index]
            .iter()
            .map(|(key, it)| self.column(it, &tests, statistics.get(key)));
        let parents = catalog.loaded.manifest.parents[index]
            .iter()
            .copied()
            .filter(|&it| has_page(catalog.node(it)));
        // Dashboards and the busiest readers are those that a crowded graph shows.
        let children = catalog.children(index).sorted_by_cached_key(|&it| {
            (
                catalog.node(it).has_body(),
                std::cmp::Reverse(catalog.children(it).count()),
            )
        });
        let mut page = json!({
            "description": node.description(),
            "owner": catalog.owners[index],
            "tags": node.tags,
            "facts": self.facts(node),
            "url": node.detail("url").and_then(Json::as_str),
            "columns": columns.collect_vec(),
            "tests": tests.iter().map(|it| json!({"name": it.name, "status": self.health.status(it)})).collect_vec(),
            "parents": parents.map(|it| self.neighbour(it)).collect_vec(),
            "children": children.map(|it| self.neighbour(it)).collect_vec(),
            "node": self.neighbour(index),
            "health": self.health.of_node(catalog, node, &tests),
        });
        if Compiler::applies_to(node) {
            page["sql"] = self.sql(index);
        }
        page
    }

    fn neighbour(&self, index: NodeIndex) -> Json {
        let (catalog, mut reference) = (self.catalog, self.catalog.reference(index));
        reference["parents"] = catalog.loaded.manifest.parents[index]
            .iter()
            .filter(|&&it| has_page(catalog.node(it)))
            .count()
            .into();
        reference["children"] = catalog.children(index).count().into();
        reference["troubled"] = self.health.is_troubled(index).into();
        reference
    }

    fn column(&self, column: &Column<'_>, tests: &[&Node], statistics: Option<&Json>) -> Json {
        let own = tests.iter().filter_map(|test| match &test.kind {
            Kind::GenericTest(it)
                if it
                    .column
                    .as_deref()
                    .is_some_and(|it| key(it) == key(column.name)) =>
            {
                Some(json!({"name": it.name, "status": self.health.status(test)}))
            }
            _ => None,
        });
        json!({
            "name": column.name,
            "type": column.data_type,
            "description": column.description,
            "inherited": column.described_by.map(|it| self.catalog.reference(it)),
            "tests": own.collect_vec(),
            "statistics": statistics,
        })
    }

    /// What a template has read from the warehouse may be the values of rows.
    fn sql(&self, index: NodeIndex) -> Json {
        let (compiled, absence) = match self.catalog.analysis.standalone(index) {
            _ if self.reads_rows(index) => (
                None,
                Some(
                    "Its template reads from the warehouse, so its compiled SQL may hold the values of rows.",
                ),
            ),
            Some(sql) => (Some(sql), None),
            None => (
                None,
                Some("It cannot be compiled without running it. `weirline compile` says why."),
            ),
        };
        json!({"source": self.catalog.node(index).code.trim(), "compiled": compiled.as_deref().map(str::trim), "absence": absence})
    }

    fn reads_rows(&self, index: NodeIndex) -> bool {
        let (catalog, mut pending, mut seen) =
            (self.catalog, vec![index], foldhash::HashSet::default());
        while let Some(next) = pending.pop() {
            if catalog
                .analysis
                .rendered(next)
                .is_ok_and(|it| it.asked_warehouse)
            {
                return true;
            }
            pending.extend(
                catalog.loaded.manifest.parents[next]
                    .iter()
                    .filter(|&&it| catalog.node(it).is_ephemeral() && seen.insert(it)),
            );
        }
        false
    }

    /// Pairs of a label and a text.
    fn facts(&self, node: &Node) -> Vec<(&'static str, String)> {
        let (config, text) = (&node.config, |key| node.config.text(key).map(str::to_owned));
        let detail = |key| node.detail(key).and_then(Json::as_str).map(str::to_owned);
        let facts = [
            (
                "Last changed",
                self.editors
                    .get(&*node.origin.path)
                    .map(|(name, date)| format!("{name}, {date}")),
            ),
            ("Label", detail("label")),
            ("Schedule", text("run_schedule")),
            ("Deadline", text("deadline")),
            ("Maintained", maintenance(node)),
            (
                "Table",
                node.has_relation()
                    .then(|| node.relation.to_string().replace(['"', '`'], "")),
            ),
            ("Group", text("group")),
            ("Access", config.explicit("access").and(text("access"))),
            ("Type", detail("type")),
            ("Maturity", detail("maturity")),
            ("Deprecated from", detail("deprecation_date")),
            ("File", Some(node.origin.path.to_string())),
        ];
        facts
            .into_iter()
            .filter_map(|(label, text)| Some((label, text?)))
            .collect()
    }

    pub(super) fn of_undeclared(&self, table: &Table) -> Json {
        let column = |it: &crate::warehouse::Column| self.column(&Column::of_table(it), &[], None);
        json!({
            "node": {"id": table.id, "name": table.name(), "kind": "table", "parents": 0, "children": 0, "troubled": false},
            "description": "No source declares this table yet. `weirline new base-event` writes a first model for a table of events.",
            "owner": null, "tags": [], "url": null, "tests": [], "parents": [], "children": [], "health": null,
            "facts": [["Table", table.relation.to_string().replace(['"', '`'], "")]],
            "columns": table.columns.iter().map(column).collect_vec(),
        })
    }
}

/// How its rows are kept up to date, in words.
fn maintenance(node: &Node) -> Option<String> {
    let config = &node.config;
    let keys = |name| config.texts(name).join(", ");
    let how = match (&node.kind, config.materialized()) {
        (Kind::Seed, _) => "Loaded from its file on every run".to_owned(),
        (Kind::Snapshot, _) => format!(
            "A snapshot: it keeps every version of each {}",
            keys("unique_key")
        ),
        (Kind::Model, Materialization::View) => "A view: always as fresh as its parents".to_owned(),
        (Kind::Model, Materialization::Table) => "A table, rebuilt whole on every run".to_owned(),
        (Kind::Model, Materialization::Ephemeral) => {
            "Ephemeral: written into the models that read it".to_owned()
        }
        (Kind::Model, _) if node.is_episodes() => format!(
            "Episodes, recomputed for each {} that has changed",
            keys("entity_key")
        ),
        (Kind::Model, _) if node.is_auto() => {
            "Incremental, by keys that are proven from its SQL".to_owned()
        }
        (Kind::Model, _) if node.follows_keys() => format!(
            "Incremental: recomputed for each {} that has changed",
            keys("unique_key")
        ),
        (Kind::Model, _) if node.may_look_back() => format!(
            "Incremental: the last {} are replaced",
            keys("lookback_window")
        ),
        (Kind::Model, _) if node.batches().is_some() => {
            format!("Incremental, in batches of one {}", keys("batch_size"))
        }
        (Kind::Model, Materialization::Incremental) => format!(
            "Incremental, by its own filter and {}",
            config
                .text("incremental_strategy")
                .unwrap_or("the default strategy")
        ),
        (Kind::Model, _) => format!("By the materialization {}", keys("materialized")),
        _ => return None,
    };
    let extras = [
        config
            .text("full_refresh_schedule")
            .map(|it| format!("rebuilt at {it}")),
        node.is_blue_green()
            .then(|| "checked against a full build".to_owned()),
        (config.flag("test_before_publish") == Some(true))
            .then(|| "tested before it is published".to_owned()),
    ];
    Some(
        [how]
            .into_iter()
            .chain(extras.into_iter().flatten())
            .join("; "),
    )
}
