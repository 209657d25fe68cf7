//! The record of every invocation and of each node's result, in tables that a BI tool can query.

mod deadlines;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use deadlines::{Landing, Punctuality};
pub(crate) use deadlines::{landings, overdue};

use crate::diagnostic::Result;
use crate::host;
use crate::manifest::{Manifest, Node, Owners, ResourceType};
use crate::plan::Action;
use crate::run::{NodeResult, Status};
use crate::state::{Entry, Logbook};
use crate::warehouse::SeedType::{self, BigInteger, Number, Text, Timestamp as Time};
use crate::warehouse::{Dialect, Identifier};

/// The results after which a node's table is up to date.
pub(crate) const BUILT: &str =
    "status = 'success' and command in ('build', 'run', 'seed', 'snapshot')";
const LONGEST_MESSAGE: usize = 4_000;

/// One invocation. It is a row of the table `invocations`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PastRun {
    /// The id that templates and artifacts saw.
    pub invocation_id: String,
    /// The verb, such as `build`.
    pub command: String,
    /// How it ended.
    pub status: RunStatus,
    /// The call's `now`.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub logical_time: Timestamp,
    /// When it started.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub started_at: Timestamp,
    /// How long it took.
    pub seconds: f64,
    /// How many results it had.
    pub nodes: u64,
    /// How many of them are failures or errors.
    pub failed: u64,
    /// What stopped it, if it could not run.
    pub message: Option<String>,
    /// When the row was written, by the wall clock.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub recorded_at: Timestamp,
}

/// How an invocation ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// A host has begun it, and not finished it.
    Running,
    /// Every node ran, and none failed.
    Success,
    /// A node failed or did not run.
    Failure,
    /// It was cancelled.
    Cancelled,
}

/// What became of one node, test, source or outside job. It is a row of the table `node_results`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PastResult {
    /// Its invocation.
    pub invocation_id: String,
    /// The verb of that.
    pub command: String,
    /// The node's `unique_id`, or `job.` and an outside job's name.
    pub node_id: String,
    /// The node's name.
    pub name: String,
    /// What the node is. An outside job is an operation.
    pub resource_type: ResourceType,
    /// Who answered for it then.
    pub owner: Option<String>,
    /// How it ended.
    pub status: Status,
    /// What was done, or the error.
    pub message: String,
    /// What the plan was.
    pub plan_action: Option<Action>,
    /// Why.
    pub plan_reason: Option<String>,
    /// The call's `now`.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub logical_time: Timestamp,
    /// When it ended.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub finished_at: Timestamp,
    /// How long it took.
    pub seconds: f64,
    /// The rows written, where the warehouse says.
    pub rows_affected: Option<u64>,
    /// What a test counted.
    pub failures: Option<i64>,
    /// The bytes read, where the warehouse says.
    pub bytes_processed: Option<u64>,
    /// The bytes charged for.
    pub bytes_billed: Option<u64>,
    /// The time of all the warehouse's workers together.
    pub slot_milliseconds: Option<u64>,
    /// The database of the relation that it wrote.
    pub relation_database: Option<String>,
    /// The schema of that.
    pub relation_schema: Option<String>,
    /// The name of that.
    pub relation_name: Option<String>,
    /// When the row was written, by the wall clock.
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub recorded_at: Timestamp,
}

impl Entry for PastRun {
    const TABLE: &'static str = "invocations";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("invocation_id", Text),
        ("command", Text),
        ("status", Text),
        ("logical_time", Time),
        ("started_at", Time),
        ("seconds", Number),
        ("nodes", BigInteger),
        ("failed", BigInteger),
        ("message", Text),
        ("recorded_at", Time),
    ];
}

impl Entry for PastResult {
    const TABLE: &'static str = "node_results";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("invocation_id", Text),
        ("command", Text),
        ("node_id", Text),
        ("name", Text),
        ("resource_type", Text),
        ("owner", Text),
        ("status", Text),
        ("message", Text),
        ("plan_action", Text),
        ("plan_reason", Text),
        ("logical_time", Time),
        ("finished_at", Time),
        ("seconds", Number),
        ("rows_affected", BigInteger),
        ("failures", BigInteger),
        ("bytes_processed", BigInteger),
        ("bytes_billed", BigInteger),
        ("slot_milliseconds", BigInteger),
        ("relation_database", Text),
        ("relation_schema", Text),
        ("relation_name", Text),
        ("recorded_at", Time),
    ];
}

/// An invocation that is being recorded.
#[derive(Debug, Clone)]
pub(crate) struct Occasion {
    pub(crate) id: String,
    pub(crate) command: String,
    pub(crate) logical_time: Timestamp,
    pub(crate) started_at: Timestamp,
    /// How far its clock is ahead of the wall clock.
    pub(crate) offset: SignedDuration,
}

impl Occasion {
    pub(crate) fn clock(&self) -> Timestamp {
        self.on_its_clock(host::wall_clock())
    }

    fn on_its_clock(&self, wall: Timestamp) -> Timestamp {
        wall.checked_add(self.offset).unwrap_or(wall)
    }

    pub(crate) fn run(&self, status: RunStatus, results: &[NodeResult]) -> PastRun {
        PastRun {
            invocation_id: self.id.clone(),
            command: self.command.clone(),
            status,
            logical_time: self.logical_time,
            started_at: self.started_at,
            seconds: self.clock().duration_since(self.started_at).as_secs_f64(),
            nodes: results.len() as u64,
            failed: results.iter().filter(|it| it.status.is_failure()).count() as u64,
            message: None,
            recorded_at: host::wall_clock(),
        }
    }

    /// A result that has just ended, and of which nothing more is known.
    pub(crate) fn result(
        &self,
        node_id: String,
        name: String,
        resource_type: ResourceType,
        status: Status,
    ) -> PastResult {
        PastResult {
            invocation_id: self.id.clone(),
            command: self.command.clone(),
            node_id,
            name,
            resource_type,
            owner: None,
            status,
            message: String::new(),
            plan_action: None,
            plan_reason: None,
            logical_time: self.logical_time,
            finished_at: self.clock(),
            seconds: 0.0,
            rows_affected: None,
            failures: None,
            bytes_processed: None,
            bytes_billed: None,
            slot_milliseconds: None,
            relation_database: None,
            relation_schema: None,
            relation_name: None,
            recorded_at: host::wall_clock(),
        }
    }

    pub(crate) fn results(
        &self,
        manifest: &Manifest,
        dialect: &dyn Dialect,
        results: &[NodeResult],
    ) -> Vec<PastResult> {
        let (owners, recorded_at) = (Owners::new(manifest), host::wall_clock());
        let entry = |it: &NodeResult| {
            let node = manifest.find(&it.id).map(|index| &*manifest.nodes[index]);
            let written = node
                .filter(|node| has_written(node, it))
                .map(|node| &node.relation);
            let schema = written.and_then(|it| it.schema.as_ref());
            let folded = |name: Option<&Identifier>| name.map(|it| dialect.fold(it));
            let ended = it.started_at.and_then(|at| {
                at.checked_add(SignedDuration::from_secs_f64(it.seconds))
                    .ok()
            });
            let name = node.map_or_else(|| it.name.clone(), Node::short_name);
            PastResult {
                owner: node.and_then(|it| owners.of(it)),
                message: it.message.chars().take(LONGEST_MESSAGE).collect(),
                plan_action: it.decision.as_ref().map(|it| it.action),
                plan_reason: it.decision.as_ref().map(|it| it.reason.clone()),
                finished_at: self.on_its_clock(ended.unwrap_or(recorded_at)),
                seconds: it.seconds,
                rows_affected: it.rows_affected,
                failures: it.failures,
                bytes_processed: it.cost.map(|it| it.bytes_processed),
                bytes_billed: it.cost.map(|it| it.bytes_billed),
                slot_milliseconds: it.cost.map(|it| it.slot_milliseconds),
                relation_database: folded(schema.and_then(|it| it.database.as_ref())),
                relation_schema: folded(schema.map(|it| &it.name)),
                relation_name: folded(written.map(|it| &it.name)),
                recorded_at,
                ..self.result(it.id.clone(), name, it.resource_type, it.status)
            }
        };
        results.iter().map(entry).collect()
    }
}

fn has_written(node: &Node, result: &NodeResult) -> bool {
    let is_done = match node.is_test() {
        true => matches!(result.status, Status::Pass | Status::Warn | Status::Fail),
        false => {
            node.is_refable() && matches!(result.status, Status::Success | Status::PartialSuccess)
        }
    };
    is_done && node.has_relation()
}

impl PastResult {
    /// As much of the result as was kept.
    pub(crate) fn restored(&self, node: &Node) -> NodeResult {
        NodeResult {
            failures: self.failures,
            rows_affected: self.rows_affected,
            seconds: self.seconds,
            ..NodeResult::new(node, self.status, self.message.clone())
        }
    }
}

/// The greatest time in a column for each node, among the results that meet a condition.
pub(crate) fn last_times(
    logbook: &Logbook<'_>,
    column: &str,
    condition: &str,
) -> Result<HashMap<String, Timestamp>> {
    if !logbook.has::<PastResult>()? {
        return Ok(HashMap::default());
    }
    let rows = logbook.rows::<PastResult>();
    let rows = logbook.session.rows(&format!(
        "select node_id, max({column}) from {rows} and {condition} group by node_id"
    ))?;
    Ok(rows
        .iter()
        .filter_map(|it| Some((it.text(0)?, it.instant(1)?)))
        .collect())
}

/// The time before which rows go, once a day's worth of them have gathered. A clock that is set
/// ahead removes nothing early.
pub(crate) fn expiry(
    logbook: &Logbook<'_>,
    now: Timestamp,
    keep: SignedDuration,
) -> Result<Option<Timestamp>> {
    let Ok(cutoff) = now.min(host::wall_clock()).checked_sub(keep) else {
        return Ok(None);
    };
    let oldest = logbook.session.row(&format!(
        "select min(started_at) from {}",
        logbook.rows::<PastRun>()
    ))?;
    let is_due = |oldest| cutoff.duration_since(oldest) > keep.min(SignedDuration::from_hours(24));
    Ok(oldest.instant(0).is_some_and(is_due).then_some(cutoff))
}

/// The last write of each relation stays, by which `prune` and `--due` know it.
pub(crate) fn expire(logbook: &Logbook<'_>, cutoff: Timestamp) -> Result<()> {
    let text = logbook.session.dialect().seed_type(Text);
    let relation = "coalesce(relation_database, '') || '.' || coalesce(relation_schema, '') || '.' || relation_name";
    let (old, rows) = (
        logbook.compare("finished_at", "<", cutoff),
        logbook.rows::<PastResult>(),
    );
    logbook.delete::<PastResult>(&format!(
        "{old} and (relation_name is null or {relation} || cast(recorded_at as {text}) not in (
    select written || cast(max(recorded_at) as {text})
    from (select {relation} as written, recorded_at from {rows} and relation_name is not null) as writes
    group by written
))"
    ))?;
    logbook.delete::<PastRun>(&logbook.compare("started_at", "<", cutoff))
}
