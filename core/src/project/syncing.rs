//! `sync` and `build --sync`.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use itertools::Itertools;
use jiff::Timestamp;

use super::Project;
use super::call::Call;
use super::flags::Intent;
use super::metric_store::addresses;
use super::option_sets::selecting_options;
use super::reporting::Report;
use crate::alert::Observation;
use crate::context::{LogLevel, Verb};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::history::{self, PastResult};
use crate::host;
use crate::manifest::{Node, NodeIndex, ResourceType};
use crate::online::{MetricStore, Syncer};
use crate::parse::Loaded;
use crate::run::{Independent, NodeResult, RunResult, Status};
use crate::schedule;
use crate::warehouse::Pool;

selecting_options! {
    /// The options of `sync`.
    SyncOptions {
        /// Goes on until it is cancelled, and syncs each model again when the history has a new build of it.
        pub watch: bool,
        /// The seconds between two looks at the history. By default 30.
        pub interval: Option<f64>,
    }
}

fn is_online(node: &Node) -> bool {
    node.online().is_ok_and(|it| it.is_some())
}

impl Project {
    /// Sends to the metric store the rows of the selected online models that have changed since their
    /// last sync. A model whose tests failed last time is not sent. A failed model is a result, not an error.
    pub fn sync(&self, options: SyncOptions) -> Result<RunResult> {
        let interval = Duration::try_from_secs_f64(options.interval.unwrap_or(30.0))
            .ok()
            .filter(|it| !it.is_zero());
        let interval = interval.ok_or_else(|| {
            Error::new(Code::InvalidOption, "interval must be more than 0 seconds")
        })?;
        self.call(
            Intent::of(Verb::RunOperation, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let request = options.selection();
                let selected = request
                    .resolve(call, loaded, &self.past(options.state(), loaded), is_online)?
                    .nodes;
                match options.watch {
                    true => self.watch(call, loaded, &selected, interval),
                    false => {
                        self.send(call, loaded, call.pool(loaded), selected, request.is_open())
                    }
                }
            },
        )
    }

    /// Adds to a build the syncs of the online models that it has built, and whose tests it has not left undone.
    pub(super) fn sync_built(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: &Arc<Pool>,
        mut built: RunResult,
    ) -> Result<RunResult> {
        let statuses = HashMap::from_iter(
            built
                .results
                .iter()
                .filter_map(|it| Some((loaded.manifest.find(&it.id)?, it.status))),
        );
        let has_passed = |test: NodeIndex| {
            !loaded.manifest.nodes[test].is_test()
                || statuses
                    .get(&test)
                    .is_none_or(|it| it.is_ok() && *it != Status::Skipped)
        };
        let is_ready = |&index: &NodeIndex| {
            statuses[&index] == Status::Success
                && is_online(&loaded.manifest.nodes[index])
                && loaded.dag.children(index).all(has_passed)
        };
        let ready = statuses
            .keys()
            .copied()
            .filter(is_ready)
            .sorted()
            .collect_vec();
        if !ready.is_empty() && !built.cancelled {
            let synced = self.send(call, loaded, Arc::clone(pool), ready, false)?;
            (built.success, built.cancelled) = (built.success && synced.success, synced.cancelled);
            built.seconds += synced.seconds;
            let renamed = |it: NodeResult| NodeResult {
                id: format!("sync.{}", it.id),
                resource_type: ResourceType::Operation,
                ..it
            };
            built
                .results
                .extend(synced.results.into_iter().map(renamed));
        }
        Ok(built)
    }

    fn store(&self, call: &Call, loaded: &Loaded) -> Result<MetricStore> {
        let configured = || {
            MetricStore::at(
                addresses(&loaded.setup.policy.online, |it| {
                    loaded.setting(it, &call.invocation)
                })?,
                loaded.folder(),
                &loaded.setup.host,
            )
        };
        self.inner
            .options
            .metric_store
            .clone()
            .map_or_else(configured, Ok)
    }

    /// With `is_all`, it also removes the values of every model that is gone.
    fn send(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: Arc<Pool>,
        selected: Vec<NodeIndex>,
        is_all: bool,
    ) -> Result<RunResult> {
        let (started, store) = (Instant::now(), self.store(call, loaded)?);
        let (syncer, manifest) = (
            Syncer {
                loaded,
                store: store.backend()?,
            },
            &loaded.manifest,
        );
        syncer.protect_production()?;
        let mut compiler = self.compiler(call, loaded, selected);
        compiler.runtime = compiler.runtime.on(pool);
        // A store takes one writer at a time, or as good as.
        let work = Independent {
            compiler: &compiler,
            target: &loaded.setup.profile.target,
            threads: 1,
            emit: &|event| call.emit(event),
        };
        let runtime = &work.compiler.runtime;
        work.announce(0);
        let outcomes = work.each(|node, session| {
            let logbook = crate::state::Logbook::new(&loaded.environment, work.target, session);
            let own = format!(
                "{} and relation_name is not null",
                logbook.among("node_id", [node.id.as_str()])
            );
            let last: Vec<PastResult> = logbook.latest(1, ["node_id", "recorded_at"], &own)?;
            let is_failing = schedule::failing(&logbook, manifest)?
                .iter()
                .any(|it| manifest.nodes[*it].id == node.id);
            if is_failing || last.iter().any(|it| it.command.ends_with("--empty")) {
                let why = if is_failing {
                    "a test of it failed last time"
                } else {
                    "it was last built with --empty"
                };
                return Err(Diagnostic::new(
                    Code::TestFailed,
                    format!("it is not synced, because {why}"),
                )
                .with_hint("build it again")
                .into());
            }
            let sent = syncer.sync(node, session)?;
            let whole = if sent.is_whole {
                ", starting afresh"
            } else {
                ""
            };
            Ok((
                Status::Success,
                format!(
                    "synced {} and deleted {}{whole}",
                    sent.written, sent.deleted
                ),
                sent.written + sent.deleted,
            ))
        })?;
        let results = outcomes
            .into_iter()
            .map(|(result, rows_affected)| NodeResult {
                rows_affected,
                ..result
            })
            .collect_vec();
        let nodes = runtime
            .selected
            .iter()
            .map(|&it| &*manifest.nodes[it])
            .collect_vec();
        if results.iter().all(|it| it.status.is_ok()) {
            for model in syncer.retire((!is_all).then_some(&nodes))? {
                call.invocation.log(
                    LogLevel::Info,
                    format!("Removed what {model} had put in the metric store"),
                    None,
                );
            }
        }
        let seen = nodes
            .iter()
            .zip(&results)
            .filter_map(|(node, result)| Observation::of_sync(node, result))
            .collect_vec();
        if !seen.is_empty() {
            self.report(
                call,
                loaded,
                &runtime.pool,
                Report {
                    seen,
                    ..Report::new(call.occasion("sync"))
                },
            );
        }
        runtime.pool.close();
        Ok(RunResult::of(
            call.invocation.id.clone(),
            results,
            started.elapsed().as_secs_f64(),
        ))
    }

    /// Gives the last result of each model. What fails is tried again at the next look.
    fn watch(
        &self,
        call: &Call,
        loaded: &Loaded,
        selected: &[NodeIndex],
        interval: Duration,
    ) -> Result<RunResult> {
        loaded
            .setup
            .needs_history("to know when a build has ended")?;
        Syncer {
            loaded,
            store: self.store(call, loaded)?.backend()?,
        }
        .protect_production()?;
        let (started, stop) = (Instant::now(), &call.invocation.stop);
        let (mut synced, mut last) = (
            HashMap::<NodeIndex, Option<Timestamp>>::default(),
            BTreeMap::new(),
        );
        let mut look = || {
            let ends = call.with_logbook(loaded, |it| {
                history::last_times(
                    it,
                    "recorded_at",
                    "status = 'success' and relation_name is not null",
                )
            })?;
            let end =
                |index: NodeIndex| ends.get(loaded.manifest.nodes[index].id.as_str()).copied();
            let (store, mut due) = (self.store(call, loaded)?, Vec::new());
            for &index in selected {
                if synced.get(&index) != Some(&end(index))
                    || !(Syncer {
                        loaded,
                        store: store.backend()?,
                    })
                    .knows(&loaded.manifest.nodes[index])?
                {
                    due.push(index);
                }
            }
            let results = (!due.is_empty())
                .then(|| self.send(call, loaded, call.pool(loaded), due.clone(), false))
                .transpose()?;
            for (index, result) in due
                .into_iter()
                .zip(results.into_iter().flat_map(|it| it.results))
            {
                synced.extend(result.status.is_ok().then(|| (index, end(index))));
                last.extend((result.status != Status::Cancelled).then_some((index, result)));
            }
            Ok::<_, Error>(())
        };
        while !stop.is_requested() {
            let problems = look()
                .err()
                .into_iter()
                .flatten()
                .filter(|it| it.code != Code::Cancelled);
            problems.for_each(|it| call.invocation.warn(it));
            host::pause(interval, || stop.is_requested());
        }
        Ok(RunResult::of(
            call.invocation.id.clone(),
            last.into_values().collect(),
            started.elapsed().as_secs_f64(),
        ))
    }
}
