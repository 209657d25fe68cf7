//! Ranks what could be saved or mended, from the history.

use foldhash::HashMap;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diagnostic::{Code, Result};
use crate::history::{BUILT, PastResult};
use crate::lineage::{Analysis, ColumnRef};
use crate::manifest::{Kind, Materialization, Node, NodeIndex, Owners, length};
use crate::monitor::table_of;
use crate::parse::Loaded;
use crate::state::Logbook;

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

#[derive(Clone, Copy, Default)]
struct Spent {
    runs: u64,
    seconds: f64,
    bytes_billed: u64,
    share: f64,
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

fn spending(logbook: &Logbook<'_>, since: Timestamp) -> Result<HashMap<String, Spent>> {
    if !logbook.has::<PastResult>()? {
        return Ok(HashMap::default());
    }
    let rows = logbook.session.rows(&format!(
        "select node_id, count(*), sum(seconds), sum(bytes_billed) from {} and {BUILT} and resource_type = 'model' and {} group by node_id",
        logbook.rows::<PastResult>(),
        logbook.compare("finished_at", ">=", since),
    ))?;
    let measure = if rows.iter().any(|it| it.number(3) > 0.0) {
        3
    } else {
        2
    };
    let total = rows
        .iter()
        .map(|it| it.number(measure))
        .sum::<f64>()
        .max(f64::MIN_POSITIVE);
    let spent = |it: &crate::warehouse::Row| Spent {
        runs: it.number(1) as u64,
        seconds: it.number(2),
        bytes_billed: it.number(3) as u64,
        share: it.number(measure) / total,
    };
    Ok(rows
        .iter()
        .filter_map(|it| Some((it.text(0)?, spent(it))))
        .collect())
}

/// A model that is public, or served online, has its readers elsewhere.
fn is_unread(loaded: &Loaded, index: NodeIndex) -> bool {
    let (nodes, config) = (&loaded.manifest.nodes, &loaded.manifest.nodes[index].config);
    let mut children = loaded.dag.children(index);
    children.all(|it| nodes[it].is_any_test())
        && !config.is_public()
        && config.explicit("online").is_none()
}

/// Whether `auto` finds a key if all the model's inputs but seeds can say what has changed.
fn proof(analysis: &Analysis, index: NodeIndex) -> (bool, String) {
    let nodes = &analysis.manifest.nodes;
    let Some(statement) = analysis.get(index).and_then(|it| it.statement.as_ref()) else {
        return (
            false,
            "its SQL cannot be analysed, so it needs a window or changed_keys".to_owned(),
        );
    };
    let inputs = statement
        .query
        .inputs()
        .iter()
        .enumerate()
        .filter_map(|(position, it)| Some((it.table?, &nodes[statement.input(position)?])));
    let inputs = inputs
        .filter(|(_, node)| !matches!(node.kind, Kind::Seed))
        .collect_vec();
    match statement
        .query
        .infer(&inputs.iter().map(|it| it.0).unique().collect_vec())
    {
        Err(obstacle) => (
            false,
            format!(
                "`auto` cannot prove it (line {}: {}), so it needs a window or changed_keys",
                statement.line(&nodes[index], obstacle.line),
                obstacle.reason
            ),
        ),
        Ok(_) => {
            let is_silent = |it: &&std::sync::Arc<Node>| match it.kind {
                Kind::Source(_) => it.config.flag("append_only") != Some(true),
                _ => it.config.materialized() == Materialization::Table,
            };
            let silent = inputs
                .iter()
                .map(|it| it.1)
                .filter(is_silent)
                .map(|it| it.short_name())
                .unique()
                .join(", ");
            let condition = if silent.is_empty() {
                String::new()
            } else {
                format!(", once these are append_only or incremental: {silent}")
            };
            (
                true,
                format!("incremental_strategy='auto' can prove it{condition}"),
            )
        }
    }
}

/// Follows the model's `event_time` to the source that says when its rows arrived, and measures there.
/// The rows of the first load are not late.
fn lateness(
    logbook: &Logbook<'_>,
    analysis: &Analysis,
    index: NodeIndex,
    since: Timestamp,
) -> Result<Option<String>> {
    let (session, dialect, model) = (
        logbook.session,
        logbook.session.dialect(),
        &analysis.manifest.nodes[index],
    );
    let written = model.config.text("lookback_window").unwrap_or_default();
    let (Some(window), Some((source, happened, arrived))) =
        (length(written), origin(analysis, index))
    else {
        return Ok(None);
    };
    let (table, times) = (
        table_of(dialect, source)?,
        [dialect.quote(&happened), format!("({arrived})")],
    );
    let columns = session
        .try_columns(&format!(
            "select {} as a, {} as b from {table}",
            times[0], times[1]
        ))?
        .unwrap_or_default();
    if columns.is_empty() || !columns.iter().all(|it| dialect.family(it).is_time()) {
        return Ok(None);
    }
    let [happened, arrived] = [0, 1]
        .map(|it| dialect.microseconds(&dialect.in_utc(&times[it], dialect.family(&columns[it]))));
    let measured = session.row(&format!(
        "select count(*), max({arrived} - {happened}) from {table}
where {} and {arrived} - {happened} > {} and {2} > (select min({2}) from {table})",
        dialect.compare_time(&times[1], ">=", since),
        window.as_micros(),
        times[1],
    ));
    let row = match measured {
        Err(error) if error.code() == Code::Warehouse => return Ok(None),
        row => row?,
    };
    let worst = SignedDuration::from_micros(row.count(1) as i64);
    Ok((row.count(0) > 0).then(|| {
        format!(
            "{} rows of {} arrived later than its lookback_window of {written}, the latest by {:#}: widen it to {} days, or use changed_keys",
            row.count(0), source.short_name(), SignedDuration::from_hours(worst.as_hours()), worst.as_hours() / 24 + 1
        )
    }))
}

fn origin(analysis: &Analysis, index: NodeIndex) -> Option<(&Node, String, &str)> {
    let nodes = &analysis.manifest.nodes;
    let mut column = ColumnRef::new(
        index,
        &analysis.stored_name(nodes[index].event_time().ok()?, false),
    );
    while !matches!(nodes[column.node].kind, Kind::Source(_)) {
        column = analysis
            .column(column.node, &column.name)?
            .origins
            .into_iter()
            .next()?
            .0;
    }
    let source = &*nodes[column.node];
    Some((source, column.name, source.config.text("loaded_at_field")?))
}
