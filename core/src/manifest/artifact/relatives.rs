//! The fields of a node that name other nodes.

use serde::Serialize;
use serde::ser::SerializeMap;
use serde_json::Value as Json;

use super::node::NodeView;
use super::{List, entries};
use crate::manifest::{Kind, Node, Target};

#[derive(Serialize)]
struct RefView<'a> {
    name: &'a str,
    package: Option<&'a str>,
    version: Option<&'a Json>,
}

#[derive(Serialize)]
struct DependsOn<M, N> {
    macros: M,
    nodes: N,
}

impl<'a> NodeView<'a> {
    pub(super) fn parents(&self) -> impl Iterator<Item = &'a Node> + Clone + use<'a> {
        let nodes = self.manifest.map_or(&[][..], |manifest| &manifest.nodes);
        self.parents.iter().map(move |&parent| &*nodes[parent])
    }

    pub(super) fn depends_on(&self) -> impl Serialize {
        DependsOn {
            macros: List(listed_macros(self.node)),
            nodes: List(self.parents().map(|parent| &parent.id)),
        }
    }

    pub(super) fn refs(&self) -> impl Serialize {
        List(
            self.node
                .references
                .iter()
                .filter_map(|it| as_ref(&it.target)),
        )
    }

    /// The calls of `ref`, `source` and `metric`, and what they resolve to.
    pub(super) fn calls<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        let targets = self.node.references.iter().map(|it| &it.target);
        entries! { map;
            "refs" => self.refs(),
            "sources" => List(targets.clone().filter_map(as_source)),
            "metrics" => List(targets.filter_map(as_metric)),
            "depends_on" => self.depends_on(),
        }
        Ok(())
    }

    pub(super) fn group(&self) -> Option<&'a str> {
        match self.manifest.filter(|it| !it.groups.is_empty()) {
            Some(manifest) => manifest.group_of(self.node),
            None => self.node.config.explicit("group")?.as_str(),
        }
    }
}

/// Of a generic test, dbt lists its own macro, which is the first, and the one that wraps its model.
/// It renders neither for its two plainest tests, and so misses the second.
fn listed_macros(node: &Node) -> impl Iterator<Item = &str> + Clone {
    let ids = node.macros.iter().map(|id| &**id);
    let own = ids.clone().next();
    let is_plain = matches!(
        own,
        Some("macro.dbt.test_unique" | "macro.dbt.test_not_null")
    );
    ids.filter(move |&id| match node.kind {
        Kind::GenericTest(_) => Some(id) == own || !is_plain && id.ends_with(".get_where_subquery"),
        _ => true,
    })
}

fn as_ref(target: &Target) -> Option<RefView<'_>> {
    match target {
        Target::Ref {
            package,
            name,
            version,
        } => Some(RefView {
            name,
            package: package.as_deref(),
            version: version.as_deref(),
        }),
        _ => None,
    }
}

fn as_source(target: &Target) -> Option<[&str; 2]> {
    match target {
        Target::Source { source, table } => Some([source, table]),
        _ => None,
    }
}

fn as_metric(target: &Target) -> Option<[&str; 1]> {
    match target {
        Target::Metric { name } => Some([name]),
        _ => None,
    }
}
