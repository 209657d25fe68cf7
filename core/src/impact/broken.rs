//! What still reads a column or a table that is gone.

use itertools::Itertools;

use super::{BrokenRead, Comparison};
use crate::diagnostic::Result;
use crate::lineage;
use crate::manifest::{Dashboard, Kind, NodeIndex, Origin, Owners};

/// One place that names something which is gone.
struct Gone<'a> {
    table: String,
    column: Option<String>,
    origin: &'a Origin,
    line: usize,
    problem: Option<String>,
}

impl Comparison<'_> {
    pub(super) fn broken_reads(&mut self, owners: &Owners) -> Result<Vec<BrokenRead>> {
        let loaded = self.head.loaded;
        let may_lose = |&it: &NodeIndex| self.deltas[it].is_breaking() && self.may_lose_columns(it);
        let losers = (0..self.deltas.len()).filter(may_lose);
        let readers = losers
            .flat_map(|it| loaded.dag.children(it))
            .sorted()
            .dedup();
        let readers = Vec::from_iter(readers.filter(|&it| self.node(it).has_body()));
        self.head.analysis.read(&readers)?;

        let in_sql = readers.iter().map(|&it| (it, self.gone_in_sql(it)));
        let dashboards = loaded.manifest.dashboards.views.iter();
        let in_fields = dashboards.map(|it| (it.node, self.gone_in_dashboard(it)));
        let own = (0..self.deltas.len()).filter(|&it| !self.deltas[it].is_empty());
        let own = own.map(|it| (it, self.gone_in_config(it).chain(self.misfit(it)).collect()));
        let reads = in_sql
            .chain(own)
            .chain(in_fields)
            .flat_map(|(index, found)| {
                let node = self.node(index);
                found.into_iter().map(move |gone| BrokenRead {
                    id: node.id.to_string(),
                    name: lineage::label(node),
                    resource_type: node.resource_type(),
                    owner: owners.of(node),
                    path: gone.origin.path.to_string(),
                    line: gone.line,
                    table: gone.table,
                    column: gone.column,
                    problem: gone.problem,
                })
            });
        Ok(reads.collect())
    }

    fn may_lose_columns(&self, index: NodeIndex) -> bool {
        let before = self
            .earlier(index)
            .and_then(|it| self.base.analysis.get(it));
        !self.deltas[index].removed.is_empty() || before.is_some_and(|it| !it.is_complete())
    }

    fn has_lost(&self, parent: NodeIndex, name: &str) -> bool {
        let had_it = || {
            let earlier = self.earlier(parent);
            earlier.is_some_and(|it| self.base.analysis.column(it, name).is_some())
        };
        let delta = &self.deltas[parent];
        self.is_among(name, &delta.removed)
            || (delta.is_breaking()
                && self.head.analysis.column(parent, name).is_none()
                && had_it())
    }

    fn gone<'a>(&self, parent: NodeIndex, name: &str, place: (&'a Origin, usize)) -> Gone<'a> {
        Gone {
            table: lineage::label(self.node(parent)),
            column: Some(name.to_owned()),
            origin: place.0,
            line: place.1,
            problem: None,
        }
    }

    /// The node's own columns that its contract or its keys still name.
    fn gone_in_config(&self, index: NodeIndex) -> impl Iterator<Item = Gone<'_>> {
        let node = self.node(index);
        let contract = node
            .properties
            .iter()
            .filter(|_| node.config.enforces_contract());
        let promised =
            contract.flat_map(|it| it.columns.iter().map(|column| (&*column.name, &it.origin)));
        let is_keyed = node.is_maintained() || matches!(node.kind, Kind::Snapshot);
        let keys = [node.config.unique_key(), node.config.texts("event_time")].concat();
        let keys = keys
            .into_iter()
            .filter(move |_| is_keyed)
            .map(|it| (it, &node.origin));
        promised.chain(keys).filter_map(move |(written, origin)| {
            let name = self.head.analysis.stored_name(written, false);
            let is_gone = self.is_among(&name, &self.deltas[index].removed);
            is_gone.then(|| self.gone(index, &name, (origin, origin.line)))
        })
    }

    /// A query that ran, and that the columns of a parent no longer fit.
    fn misfit(&self, index: NodeIndex) -> Option<Gone<'_>> {
        let (node, reading) = (self.node(index), self.head.analysis.get(index)?);
        let why = reading.not_analysed.as_ref().filter(|it| it.is_invalid)?;
        let before = self.base.analysis.get(self.earlier(index)?)?;
        let mut parents = reading.inputs.iter();
        let parent = parents.find(|&&it| !self.deltas[it].is_empty())?;
        before.not_analysed.is_none().then(|| Gone {
            table: lineage::label(self.node(*parent)),
            column: None,
            origin: &node.origin,
            line: why.line.unwrap_or(node.origin.line),
            problem: Some(why.reason.clone()),
        })
    }

    fn gone_in_sql(&self, index: NodeIndex) -> Vec<Gone<'_>> {
        let (node, analysis) = (self.node(index), &self.head.analysis);
        let Some(reading) = analysis.get(index) else {
            return Vec::new();
        };
        // A name that the template took from the warehouse goes away with the next build.
        let is_written = |name: &str| {
            !reading.follows_warehouse || node.code.to_lowercase().contains(&name.to_lowercase())
        };
        let parents = &analysis.manifest.parents[index];
        let mentions = reading.named.iter().filter_map(|mention| {
            let mut tables = parents
                .iter()
                .copied()
                .filter(|&it| mention.parent.is_none_or(|own| own == it));
            let parent =
                tables.find(|&it| self.has_lost(it, &mention.name) && is_written(&mention.name))?;
            let line = analysis.line_of(index, mention);
            Some(self.gone(parent, &mention.name, (&node.origin, line)))
        });
        let all = mentions.chain(self.gone_in_test(index));
        all.unique_by(|it| {
            (
                it.table.clone(),
                it.column.as_ref().map(|it| it.to_lowercase()),
            )
        })
        .collect()
    }

    /// The column under which a generic test stands, even if the test's SQL cannot be read.
    fn gone_in_test(&self, index: NodeIndex) -> Option<Gone<'_>> {
        let node = self.node(index);
        let Kind::GenericTest(test) = &node.kind else {
            return None;
        };
        let subject = self
            .head
            .loaded
            .manifest
            .resolve(&test.subject, node.package())?;
        let name = self.head.analysis.stored_name(test.column.as_ref()?, false);
        let is_gone = self.is_among(&name, &self.deltas[subject].removed);
        is_gone.then(|| self.gone(subject, &name, (&node.origin, node.origin.line)))
    }

    fn gone_in_dashboard<'a>(&'a self, dashboard: &'a Dashboard) -> Vec<Gone<'a>> {
        let columns = dashboard.fields.iter().flat_map(|field| {
            let reads = field.reads.iter();
            let lost = reads.filter(|it| it.is_direct && self.has_lost(it.node, &it.column));
            lost.map(|it| self.gone(it.node, &it.column, (&field.origin, field.origin.line)))
        });
        let earlier = self.earlier(dashboard.node);
        let before = earlier.and_then(|it| self.base.loaded.manifest.dashboards.of(it));
        let was_known = |table: &&String| {
            before.is_some_and(|it| !it.unknown_tables.contains(table) && self.has_lost_table(it))
        };
        let origin = &self.node(dashboard.node).origin;
        let tables = dashboard
            .unknown_tables
            .iter()
            .filter(was_known)
            .map(|it| Gone {
                table: it.clone(),
                column: None,
                origin,
                line: origin.line,
                problem: None,
            });
        columns.chain(tables).collect()
    }

    /// Whether a node that a dashboard of `base` read has been deleted or moved.
    fn has_lost_table(&self, dashboard: &Dashboard) -> bool {
        let (base, head) = (&self.base.loaded.manifest, &self.head.loaded.manifest);
        base.parents[dashboard.node].iter().any(|&parent| {
            let now = head.find(base.nodes[parent].id.as_str());
            now.is_none_or(|it| self.deltas[it].is_moved)
        })
    }
}
