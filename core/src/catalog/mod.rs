//! A static site about the project, whose data is split so that a page needs only its own.
//!
//! The browser's code is in `core/catalog`, whose `src/data.ts` has the shapes of the files.

mod columns;
mod health;
mod lists;
mod page;
mod search;
mod serve;
mod site;
mod stored;

use rayon::prelude::*;
use serde_json::{Value as Json, json};

pub(crate) use health::Health;
pub(crate) use search::Index;
pub use search::{SearchHit, SearchKind};
pub(crate) use serve::Server;
pub(crate) use site::Site;
pub(crate) use stored::Stored;

use crate::diagnostic::Result;
use crate::lineage::Analysis;
use crate::manifest::{Kind, Node, NodeIndex, Owners};
use crate::parse::Loaded;
use columns::Links;

/// All that the site is made from.
pub(crate) struct Catalog<'a> {
    loaded: &'a Loaded,
    analysis: &'a Analysis,
    stored: &'a Stored,
    /// The nodes that have a page, each after its parents.
    shown: Vec<NodeIndex>,
    /// For each node of the manifest.
    owners: Vec<Option<String>>,
}

/// Tests are shown with what they test.
pub(crate) fn has_page(node: &Node) -> bool {
    !node.is_any_test() && !matches!(node.kind, Kind::Operation | Kind::RunHook { .. })
}

/// A node with `docs: {show: false}` is in no list or search. It stays in the graph, which it would cut.
fn is_listed(node: &Node) -> bool {
    node.config
        .explicit("docs")
        .is_none_or(|it| it["show"] != false)
}

impl<'a> Catalog<'a> {
    /// The analysis must have read every node that `has_page`.
    pub(crate) fn new(loaded: &'a Loaded, analysis: &'a Analysis, stored: &'a Stored) -> Self {
        let (nodes, owners) = (&loaded.manifest.nodes, Owners::new(&loaded.manifest));
        Self {
            loaded,
            analysis,
            stored,
            shown: loaded
                .dag
                .order()
                .into_iter()
                .filter(|&it| has_page(&nodes[it]))
                .collect(),
            owners: nodes
                .par_iter()
                .map(|it| has_page(it).then(|| owners.of(it))?)
                .collect(),
        }
    }

    /// Gives the number of pages.
    pub(crate) fn write(&self, site: &Site, health: &Health) -> Result<usize> {
        let (links, editors) = rayon::join(
            || Links::new(self),
            || crate::impact::Authorship::new(self.loaded).last_editors(),
        );
        let pages = page::Pages::new(self, &links, health, editors);
        self.shown
            .par_iter()
            .try_for_each(|&index| pages.write(site, index))?;
        for table in &self.stored.undeclared {
            site.write("nodes", &table.id, &pages.of_undeclared(table))?;
        }
        site.write("", "search", &self.index())?;
        site.write("", "health", &health.overview(self))?;
        site.write("", "project", &self.write_lists(site, health)?)?;
        Ok(self.shown.len() + self.stored.undeclared.len())
    }

    fn node(&self, index: NodeIndex) -> &'a Node {
        &self.loaded.manifest.nodes[index]
    }

    fn children(&self, index: NodeIndex) -> impl Iterator<Item = NodeIndex> {
        self.loaded
            .dag
            .children(index)
            .filter(|&it| has_page(self.node(it)))
    }

    fn tests(&self, index: NodeIndex) -> impl Iterator<Item = &'a Node> {
        let (manifest, all) = (
            &self.loaded.manifest,
            self.loaded.dag.children(index).map(|it| self.node(it)),
        );
        all.filter(move |test| match &test.kind {
            Kind::GenericTest(generic) => {
                manifest.resolve(&generic.subject, test.package()) == Some(index)
            }
            Kind::UnitTest(unit) => manifest.resolve(&unit.model, test.package()) == Some(index),
            _ => test.is_test(),
        })
    }

    /// The start of a node's description.
    fn about(&self, index: NodeIndex) -> String {
        let first = self
            .node(index)
            .description()
            .trim()
            .split("\n\n")
            .next()
            .unwrap_or_default();
        first.replace('\n', " ").chars().take(160).collect()
    }

    /// How another page names a node.
    fn reference(&self, index: NodeIndex) -> Json {
        let node = self.node(index);
        json!({"id": node.id, "name": name_of(node), "kind": node.resource_type()})
    }
}

fn name_of(node: &Node) -> String {
    crate::lineage::label(node)
}
