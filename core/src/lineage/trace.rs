//! Follows columns through the project, towards their sources or towards what is made of them.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Analysis, ColumnRef, Reading, Unlisted, Usage};
use crate::graph::Dag;
use crate::manifest::{Kind, NodeIndex, ResourceType};

const UNRESOLVED: &str = "a name in its SQL could not be resolved";

/// Where columns come from, or where they go. It is a graph, since paths meet again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LineageResult {
    /// How many of the leading `entries` were asked for. The others are reached from them.
    pub asked: usize,
    /// Each column once, and each table whose rows matter.
    pub entries: Vec<LineageEntry>,
}

/// A column, a dashboard's field, or the rows of a table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LineageEntry {
    /// The id of its node.
    pub node: String,
    /// The node's name, as in `orders` or `shop.payments`.
    pub name: String,
    /// What the node is.
    pub resource_type: ResourceType,
    /// None for the node's rows as a whole, and `*` for its columns that cannot be listed.
    pub column: Option<String>,
    /// What it comes from; or downstream, what comes from it.
    pub links: Vec<LineageLink>,
    /// The columns that it comes from in tables that are named without `ref` or `source`.
    pub outside: Vec<String>,
    /// Why it may come from more than is known.
    pub unknown: Option<String>,
}

/// A step from one entry to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LineageLink {
    /// A position in `entries`.
    pub entry: usize,
    /// How the later of the two uses the earlier.
    pub usage: Usage,
}

/// A column of a node, or with none its rows.
pub(crate) type Point = (NodeIndex, Option<String>);

type Links = Vec<(Point, Usage)>;

impl Analysis {
    pub(crate) fn upstream(&self, asked: Vec<Point>) -> LineageResult {
        self.trace(asked, |point| self.sources_of(point))
    }

    /// It reaches the nodes that have been read.
    pub(crate) fn downstream(&self, asked: Vec<Point>, dag: &Dag) -> LineageResult {
        self.trace(asked, |point| {
            let mut children = Vec::from_iter(dag.children(point.0));
            children.sort_unstable();
            let read = children.iter().filter_map(|&it| Some((it, self.get(it)?)));
            read.flat_map(|child| self.uses_of(point, child)).collect()
        })
    }

    /// Each of a node's columns.
    pub(crate) fn points_of(&self, index: NodeIndex) -> Vec<Point> {
        let names = self.get(index).into_iter().flat_map(|reading| {
            let rest = (!reading.is_complete()).then_some("*");
            reading.columns.iter().map(|it| &*it.name).chain(rest)
        });
        names.map(|name| (index, Some(name.to_owned()))).collect()
    }

    fn trace(&self, asked: Vec<Point>, step: impl Fn(&Point) -> Links) -> LineageResult {
        let mut points = IndexSet::<_, foldhash::fast::RandomState>::from_iter(asked);
        let (asked, mut entries) = (points.len(), Vec::new());
        while let Some(point) = points.get_index(entries.len()).cloned() {
            let links = step(&point).into_iter().map(|(other, usage)| LineageLink {
                entry: points.insert_full(other).0,
                usage,
            });
            entries.push(self.entry(point, links.collect()));
        }
        LineageResult { asked, entries }
    }

    fn entry(&self, (index, name): Point, links: Vec<LineageLink>) -> LineageEntry {
        let (node, reading) = (&self.manifest.nodes[index], self.get(index));
        let column = name.as_ref().and_then(|it| self.column(index, it));
        let is_unknown = match &name {
            Some(_) => column.as_ref().is_none_or(|it| it.is_unknown),
            None => node.has_body() && reading.is_some_and(|it| it.has_unknown_uses),
        };
        let reason = || match reading.and_then(|it| it.not_analysed.as_ref()) {
            Some(why) => why.describe(node),
            None if name.as_deref() == Some("*") => "its columns cannot all be listed".to_owned(),
            None => UNRESOLVED.to_owned(),
        };
        LineageEntry {
            node: node.id.to_string(),
            name: super::label(node),
            resource_type: node.resource_type(),
            unknown: is_unknown.then(reason),
            outside: column.map(|it| it.outside).unwrap_or_default(),
            column: name,
            links,
        }
    }

    fn sources_of(&self, (index, name): &Point) -> Links {
        let link = |(column, usage): &(ColumnRef, Usage)| {
            ((column.node, Some(column.name.clone())), *usage)
        };
        match (name, self.get(*index)) {
            (Some(name), _) => {
                let column = self.column(*index, name);
                column.iter().flat_map(|it| &it.origins).map(link).collect()
            }
            (None, Some(reading)) => {
                let rows = reading.inputs.iter().map(|&it| ((it, None), Usage::Rows));
                reading.uses.iter().map(link).chain(rows).collect()
            }
            (None, None) => Vec::new(),
        }
    }

    fn uses_of(&self, (index, name): &Point, (child, reading): (NodeIndex, &Reading)) -> Links {
        let whole = |usage| ((child, None), usage);
        let is_exposure = matches!(self.manifest.nodes[child].kind, Kind::Exposure);
        let Some(name) = name else {
            let usage = match is_exposure {
                true => Usage::Exposure,
                false => Usage::Rows,
            };
            let is_read = reading.inputs.contains(index);
            return Vec::from_iter(is_read.then(|| whole(usage)));
        };
        let is_this = |it: &&(ColumnRef, Usage)| {
            it.0.node == *index && self.flavour.same_name(&it.0.name, name)
        };
        let mut links = Links::new();
        for column in &reading.columns {
            let usage = column.origins.iter().find(is_this).map(|it| it.1);
            let usage = usage.or(column.is_unknown.then_some(Usage::Unknown));
            links.extend(usage.map(|it| ((child, Some(column.name.clone())), it)));
        }
        let is_passed_on = matches!(reading.unlisted, Unlisted::Copies { node, .. } if node == *index)
            && self.listed(child, name).is_none()
            && self.column(child, name).is_some();
        links.extend(is_passed_on.then(|| ((child, Some(name.clone())), Usage::Copy)));
        links.extend(reading.uses.iter().filter(is_this).map(|it| whole(it.1)));
        if reading.has_unknown_uses || reading.unlisted == Unlisted::Unknown {
            links.push(whole(match is_exposure {
                true => Usage::Exposure,
                false => Usage::Unknown,
            }));
        }
        links
    }
}
