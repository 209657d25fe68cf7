//! A run whose nodes any worker can execute: `begin_run`, `run_nodes` and `finish_run`.

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::call::{Call, with_logbook};
use super::control::Shared;
use super::option_sets::{call_options, selecting_options};
use super::reporting::Report;
use super::running::Asked;
use super::{Project, RunOptions, Selectors, Vars};
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::history::{Occasion, PastResult, PastRun, RunStatus};
use crate::manifest::{HookTime, NodeIndex};
use crate::parse::Loaded;
use crate::run::{NodeResult, Run, RunResult};
use crate::schedule::{RunTask, Tasks};

selecting_options! {
    /// The options of `begin_run`.
    BeginOptions {
        /// Keeps only these tasks of the selection, by id.
        pub tasks: Option<Vec<String>>,
        /// Rebuilds incremental models and seeds from nothing.
        pub full_refresh: bool,
    }
}

/// A run that has begun.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BegunRun {
    /// What `run_nodes` and `finish_run` take, in any process. It holds no vars and no secret.
    pub ticket: String,
    /// The id that every node's templates see.
    pub invocation_id: String,
    /// The hooks of `on-run-start` have succeeded.
    pub success: bool,
    /// Their results.
    pub hooks: Vec<NodeResult>,
    /// What is to be done, each after its parents.
    pub tasks: Vec<RunTask>,
}

call_options! {
    /// The options of `run_nodes`. Its `now` is that of the run.
    NodesOptions {
        /// From `begin_run`.
        pub ticket: String,
        /// The ids of tasks. Each node runs with its tests.
        pub nodes: Vec<String>,
    }
}

call_options! {
    /// The options of `finish_run`. Its `now` is that of the run.
    FinishOptions {
        /// From `begin_run`.
        pub ticket: String,
    }
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    invocation_id: String,
    now: Timestamp,
    started_at: Timestamp,
    target: String,
    /// How many results make the run whole.
    nodes: u64,
    options: Vars,
}

fn run_options(kept: &Vars) -> Result<RunOptions> {
    RunOptions::deserialize(kept).map_err(|cause| {
        Error::new(
            Code::InvalidOption,
            format!("the ticket cannot be read: {cause}"),
        )
    })
}

impl Ticket {
    fn read(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|_| {
            Error::new(
                Code::InvalidOption,
                "the ticket is not one that begin_run gave",
            )
        })
    }

    /// A scheduler's logical time is in the past, and its tables land by the wall clock.
    fn occasion(&self) -> Occasion {
        Occasion {
            id: self.invocation_id.clone(),
            command: "build".to_owned(),
            logical_time: self.now,
            started_at: self.now.max(self.started_at),
            offset: self
                .now
                .duration_since(self.started_at)
                .max(SignedDuration::ZERO),
        }
    }
}

/// The nodes of the named tasks.
pub(super) fn members(
    loaded: &Loaded,
    selected: &[NodeIndex],
    ids: &[String],
) -> Result<Vec<NodeIndex>> {
    let tasks = Tasks::new(&loaded.manifest, &loaded.dag, selected);
    let of = |id: &String| -> Result<Vec<NodeIndex>> {
        let index = loaded.manifest.find(id);
        let alone = index.filter(|it| selected.contains(it)).map(|it| vec![it]);
        index
            .and_then(|it| tasks.members.get(&it).cloned())
            .or(alone)
            .ok_or_else(|| {
                let known = tasks
                    .order
                    .iter()
                    .map(|&it| loaded.manifest.nodes[it].id.as_str());
                Diagnostic::new(Code::InvalidOption, format!("this run has no node '{id}'"))
                    .with_near_match(
                        id,
                        known,
                        "if the project has changed since `airflow export`, export it again",
                    )
                    .into()
            })
    };
    let members: Vec<_> = ids.iter().map(of).try_collect()?;
    Ok(members.into_iter().flatten().sorted().dedup().collect())
}

impl Project {
    /// Begins a `build` whose tasks the caller schedules: creates its schemas, and fires `on-run-start`.
    pub fn begin_run(&self, options: BeginOptions) -> Result<BegunRun> {
        let mut kept = serde_json::json!(options)
            .as_object()
            .cloned()
            .unwrap_or_default();
        let is_own = |key: &str| ["tasks", "vars", "now", "timeout", "debug"].contains(&key);
        kept.retain(|key, _| {
            !is_own(key) && (key != "select" || options.select != Selectors::Unset)
        });
        let run_options = run_options(&kept)?;
        let asked = Asked {
            tasks: options.tasks.as_deref(),
            selection: options.selection(),
            state: options.state(),
            ..Asked::of(Verb::Build, &run_options, options.shared())
        };
        self.with_run(asked, |run, call, loaded| {
            loaded
                .setup
                .needs_history("for a run that several calls share")?;
            let runtime = &run.compiler.runtime;
            let tasks = Tasks::new(&loaded.manifest, &loaded.dag, &runtime.selected);
            let ticket = Ticket {
                invocation_id: call.invocation.id.clone(),
                now: call.invocation.now,
                started_at: call.invocation.started_at,
                target: run.target.to_owned(),
                nodes: tasks.members.values().map(|it| it.len() as u64).sum(),
                options: kept.clone(),
            };
            let hooks = run
                .begin()
                .map(|it| RunResult::of(ticket.invocation_id.clone(), it, 0.0));
            let mut report = Report::of(ticket.occasion(), &hooks).seeing(loaded, &hooks);
            report
                .run
                .iter_mut()
                .filter(|it| it.status == RunStatus::Success)
                .for_each(|it| it.status = RunStatus::Running);
            self.report(call, loaded, &runtime.pool, report);
            let RunResult {
                success,
                results,
                invocation_id,
                ..
            } = hooks?;
            Ok(BegunRun {
                ticket: serde_json::json!(ticket).to_string(),
                invocation_id,
                success,
                hooks: results,
                tasks: tasks.listed(&loaded.manifest),
            })
        })
    }

    /// Builds some tasks of a run that has begun, in this process or any other. No run hook fires.
    pub fn run_nodes(&self, options: NodesOptions) -> Result<RunResult> {
        let ticket = Ticket::read(&options.ticket)?;
        self.resume(
            &ticket,
            options.shared(),
            Some(&options.nodes),
            |run, call, loaded| {
                let outcome = run.execute_nodes();
                let report = Report {
                    run: None,
                    starts: false,
                    ..Report::of(ticket.occasion(), &outcome)
                };
                self.report(
                    call,
                    loaded,
                    &run.compiler.runtime.pool,
                    report.seeing(loaded, &outcome),
                );
                outcome
            },
        )
    }

    /// Fires `on-run-end`, unless an earlier call has, and gives each node's last result. The run has
    /// succeeded if every node has.
    pub fn finish_run(&self, options: FinishOptions) -> Result<RunResult> {
        let ticket = Ticket::read(&options.ticket)?;
        self.resume(&ticket, options.shared(), None, |run, call, loaded| {
            let (manifest, pool) = (&loaded.manifest, &run.compiler.runtime.pool);
            let (rows, recorded): (Vec<PastRun>, Vec<PastResult>) =
                with_logbook(pool, loaded, |logbook| {
                    let own = logbook.among("invocation_id", [&ticket.invocation_id]);
                    Ok((
                        logbook.read(&own)?,
                        logbook.latest(1, ["node_id", "recorded_at"], &own)?,
                    ))
                })?;
            let mut results = recorded
                .iter()
                .filter_map(|it| Some(it.restored(&manifest.nodes[manifest.find(&it.node_id)?])))
                .collect_vec();
            let is_whole = results
                .iter()
                .filter(|it| it.resource_type != crate::ResourceType::Operation)
                .count() as u64
                >= ticket.nodes;
            let has_fired = results.iter().any(|it| {
                manifest.find(&it.id).is_some_and(|it| {
                    matches!(
                        manifest.nodes[it].kind,
                        crate::manifest::Kind::RunHook {
                            time: HookTime::After,
                            ..
                        }
                    )
                })
            });
            let hooks = if has_fired {
                Vec::new()
            } else {
                run.end(&results)
            };
            results.extend(hooks.iter().cloned());
            let occasion = ticket.occasion();
            let mut whole = RunResult::of(
                ticket.invocation_id.clone(),
                results,
                occasion
                    .clock()
                    .duration_since(occasion.started_at)
                    .as_secs_f64(),
            );
            whole.success &= is_whole;
            let (outcome, own) = (
                Ok(whole),
                Ok(RunResult::of(String::new(), hooks.clone(), 0.0)),
            );
            let mut report = Report {
                results: &hooks,
                starts: false,
                ..Report::of(occasion, &outcome)
            }
            .seeing(loaded, &own);
            report.run.take_if(|it| {
                rows.iter()
                    .any(|row| (row.status, row.nodes) == (it.status, it.nodes))
            });
            self.report(call, loaded, pool, report);
            outcome
        })
    }

    fn resume<T: Send>(
        &self,
        ticket: &Ticket,
        shared: Shared<'_>,
        tasks: Option<&[String]>,
        work: impl FnOnce(Run<'_>, &Call, &Loaded) -> Result<T> + Send,
    ) -> Result<T> {
        let options = run_options(&ticket.options)?;
        let shared = Shared {
            now: Some(ticket.now),
            invocation_id: Some(&ticket.invocation_id),
            ..shared
        };
        self.with_run(
            Asked {
                tasks,
                ..Asked::of(Verb::Build, &options, shared)
            },
            |run, call, loaded| {
                if run.target != ticket.target {
                    return Err(Error::new(
                        Code::InvalidOption,
                        format!(
                            "the run began on the target '{}', and this is '{}'",
                            ticket.target, run.target
                        ),
                    ));
                }
                work(run, call, loaded)
            },
        )
    }
}
