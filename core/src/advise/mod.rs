//! Ranks what could be saved or mended, from the history.

mod incremental;
mod lateness;
mod spending;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::Result;
use crate::lineage::Analysis;
use crate::manifest::{Kind, Materialization, NodeIndex, Owners};
use crate::parse::Loaded;
use crate::state::Logbook;
use incremental::proof;
use lateness::lateness;
use spending::{Spent, spending};

pub(crate) const PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// A model is costly if it has this share of the project's cost, or is among this many costliest.
const COSTLY_SHARE: f64 = 0.01;
const COSTLIEST: usize = 100;

/// What could be done with a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum AdviceKind {
    /// A costly table is rebuilt whole on every run.
    MakeIncremental,
    /// A costly model has no reader in the project.
    Unread,
    /// Rows have arrived later than the model's window allows for.
    WidenWindow,
}

/// One thing worth doing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Advice {
    /// What could be done.
    pub kind: AdviceKind,
    /// The model's `unique_id`.
    pub id: String,
    /// The model's name.
    pub name: String,
    /// Who answers for it.
    pub owner: Option<String>,
    /// What to do, and why.
    pub message: String,
    /// For `make_incremental`: whether `incremental_strategy='auto'` can prove a key.
    pub provable: Option<bool>,
    /// How often it was built in the period.
    pub runs: u64,
    /// How long that took in all.
    pub seconds: f64,
    /// What it was charged for in all, where the warehouse says.
    pub bytes_billed: u64,
    /// Its share of the project's bytes billed, or else of its time, from 0 to 1.
    pub share: f64,
}

/// By owner, the owner with most to save first. `nodes` are in order.
pub(crate) fn advise(
    loaded: &Loaded,
    logbook: &Logbook<'_>,
    mut analysis: Analysis,
    nodes: &[NodeIndex],
    since: Timestamp,
) -> Result<Vec<Advice>> {
    let (manifest, spent) = (&loaded.manifest, spending(logbook, since)?);
    let of = |index: NodeIndex| {
        spent
            .get(manifest.nodes[index].id.as_str())
            .copied()
            .unwrap_or_default()
    };
    let models = nodes
        .iter()
        .copied()
        .filter(|&it| matches!(manifest.nodes[it].kind, Kind::Model) && of(it).runs > 0);
    let ranked = models
        .sorted_by(|&a, &b| of(b).share.total_cmp(&of(a).share))
        .collect_vec();
    let costly = ranked
        .iter()
        .enumerate()
        .filter(|&(rank, &it)| rank < COSTLIEST || of(it).share >= COSTLY_SHARE);
    let costly = costly
        .map(|it| *it.1)
        .filter(|&it| manifest.nodes[it].config.materialized() != Materialization::View)
        .collect_vec();
    let windowed = ranked
        .iter()
        .copied()
        .filter(|&it| manifest.nodes[it].may_look_back())
        .collect_vec();
    analysis.read(&[&costly[..], &windowed].concat())?;

    let mut found = Vec::new();
    for &index in &costly {
        let node = &manifest.nodes[index];
        if is_unread(loaded, index) {
            found.push((index, AdviceKind::Unread, "no model, exposure or dashboard of the project reads it: remove it, or declare its reader".to_owned(), None));
        }
        if node.config.materialized() == Materialization::Table {
            let (provable, how) = proof(&analysis, index);
            found.push((
                index,
                AdviceKind::MakeIncremental,
                format!("it is rebuilt whole on every run; {how}"),
                Some(provable),
            ));
        }
    }
    for index in windowed {
        found.extend(
            lateness(logbook, &analysis, index, since)?
                .map(|it| (index, AdviceKind::WidenWindow, it, None)),
        );
    }
    let owners = Owners::new(manifest);
    let advice = found.into_iter().map(|(index, kind, message, provable)| {
        let (
            node,
            Spent {
                runs,
                seconds,
                bytes_billed,
                share,
            },
        ) = (&manifest.nodes[index], of(index));
        Advice {
            kind,
            id: node.id.to_string(),
            name: node.short_name(),
            owner: owners.of(node),
            message,
            provable,
            runs,
            seconds,
            bytes_billed,
            share,
        }
    });
    Ok(by_owner(advice.collect()))
}

fn by_owner(mut advice: Vec<Advice>) -> Vec<Advice> {
    let each_model = advice.iter().unique_by(|it| &it.id);
    let totals = each_model
        .map(|it| (it.owner.clone(), it.share))
        .into_grouping_map()
        .sum();
    advice.sort_by(|a, b| {
        totals[&b.owner]
            .total_cmp(&totals[&a.owner])
            .then(a.owner.cmp(&b.owner))
            .then(b.share.total_cmp(&a.share))
    });
    advice
}

/// A model that is public, or served online, has its readers elsewhere.
fn is_unread(loaded: &Loaded, index: NodeIndex) -> bool {
    let (nodes, config) = (&loaded.manifest.nodes, &loaded.manifest.nodes[index].config);
    let mut children = loaded.dag.children(index);
    children.all(|it| nodes[it].is_any_test())
        && !config.is_public()
        && config.explicit("online").is_none()
}
