//! `monitor`, `monitor mark` and `profile`.

use itertools::Itertools;
use jiff::Timestamp;

use super::Project;
use super::call::Call;
use super::flags::Intent;
use super::option_sets::{call_options, selecting_options};
use super::reporting::Report;
use super::running::threads;
use crate::alert::Observation;
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::Node;
use crate::monitor::{self, MonitorPoint, MonitorResult, PointMark, TableProfile};
use crate::parse::Loaded;
use crate::run::{Independent, RunResult, Status};
use crate::state::Logbook;

const MOST_POINTS: usize = 100_000;

selecting_options! {
    /// The options of `monitor`.
    MonitorOptions {
        /// Measures the buckets from this time on again, as after a backfill.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        #[serde(deserialize_with = "super::options::time")]
        pub since: Option<Timestamp>,
        /// How many tables may be scanned at once. By default the profile's `threads`.
        pub threads: Option<usize>,
    }
}

call_options! {
    /// The options of `monitor_mark`.
    MarkOptions {
        /// The ids of the points.
        pub ids: Vec<String>,
        /// What they are.
        pub mark: Option<PointMark>,
        /// Who says so.
        pub user: Option<String>,
    }
}

selecting_options! {
    /// The options of `profile`, which needs a selection.
    ProfileOptions {}
}

fn is_table(node: &Node) -> bool {
    node.has_relation() && !node.is_test()
}

impl Project {
    /// Measures the new, complete buckets of the selected tables that have `monitors`, and judges
    /// them. An anomaly is a result, not an error.
    pub fn monitor(&self, options: MonitorOptions) -> Result<MonitorResult> {
        self.call(Intent::of(Verb::Test, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let is_watched =
                |node: &Node| is_table(node) && node.monitors().is_ok_and(|it| it.is_some());
            let selected = options.selection().resolve(
                call,
                loaded,
                &self.past(options.state(), loaded),
                is_watched,
            )?;
            let work = Independent {
                compiler: &self.compiler(call, loaded, selected.nodes),
                target: &loaded.setup.profile.target,
                threads: threads(options.threads, loaded)?,
                emit: &|event| call.emit(event),
            };
            let (occasion, runtime) = (call.occasion("monitor"), &work.compiler.runtime);
            let (mut results, mut seen) = (Vec::new(), Vec::new());
            let (mut anomalies, mut points) = (Vec::new(), Vec::new());
            for ((result, watched), &index) in monitor::watch(&work, options.since)?
                .into_iter()
                .zip(&runtime.selected)
            {
                let node = &loaded.manifest.nodes[index];
                if let Some(watched) = watched {
                    seen.push(Observation::of_series(
                        node,
                        &watched.series,
                        &watched.passed,
                    ));
                    anomalies.extend(
                        watched
                            .series
                            .values()
                            .flat_map(|it| monitor::open_anomalies(it)),
                    );
                    points.extend(watched.added.into_iter().take(MOST_POINTS - points.len()));
                }
                seen.extend(
                    (result.status == Status::Error)
                        .then(|| Observation::of_unwatched(node, &result)),
                );
                results.push(result);
            }
            let seconds = occasion
                .clock()
                .duration_since(occasion.started_at)
                .as_secs_f64();
            let run = Ok(RunResult::of(call.invocation.id.clone(), results, seconds));
            if !runtime.selected.is_empty() {
                self.report(
                    call,
                    loaded,
                    &runtime.pool,
                    Report {
                        seen,
                        ..Report::of(occasion, &run)
                    },
                );
            }
            runtime.pool.close();
            Ok(MonitorResult {
                run: run?,
                anomalies,
                points,
            })
        })
    }

    /// Says that points are normal or anomalies, which changes the intervals of later ones.
    pub fn monitor_mark(&self, options: MarkOptions) -> Result<Vec<MonitorPoint>> {
        let mark = options.mark.filter(|_| !options.ids.is_empty());
        let mark = mark.ok_or_else(|| {
            Error::new(
                Code::InvalidOption,
                "give the ids of points, and a mark: normal or anomaly",
            )
        })?;
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            call.with_logbook(loaded, |it| {
                self.mark(
                    call,
                    loaded,
                    it,
                    &options.ids,
                    (mark, options.user.as_deref()),
                )
            })
        })
    }

    pub(super) fn mark(
        &self,
        call: &Call,
        loaded: &Loaded,
        logbook: &Logbook<'_>,
        ids: &[String],
        (mark, user): (PointMark, Option<&str>),
    ) -> Result<Vec<MonitorPoint>> {
        let points = monitor::mark(logbook, ids, mark, user)?;
        let tables = monitor::read_current(
            logbook,
            &logbook.among("node_id", points.iter().map(|it| &it.node_id).unique()),
        )?;
        let seen = tables.iter().filter_map(|(id, series)| {
            Some(Observation::of_series(
                &loaded.manifest.nodes[loaded.manifest.find(id)?],
                series,
                &[],
            ))
        });
        self.handle(
            call,
            loaded,
            logbook,
            seen.collect(),
            call.invocation.clock(),
        )?;
        Ok(points)
    }

    /// Gives the statistics of each column of the selected tables, from one scan of each. It changes nothing.
    pub fn profile(&self, options: ProfileOptions) -> Result<Vec<TableProfile>> {
        self.call(Intent::of(Verb::Show, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let request = options.selection();
            let selected = request
                .resolve(call, loaded, &self.past(options.state(), loaded), is_table)?
                .nodes;
            if request.is_open() || selected.is_empty() {
                let problem = Diagnostic::new(Code::InvalidSelector, "no table is selected");
                return Err(problem
                    .with_hint("name a model, a seed or a source, as in -s orders")
                    .into());
            }
            let profile = |node: &Node, session: &crate::warehouse::Session| {
                let (rows, columns) =
                    monitor::profile(session, &monitor::table_of(session.dialect(), node)?)?;
                Ok(TableProfile {
                    id: node.id.to_string(),
                    name: node.short_name(),
                    rows,
                    columns,
                })
            };
            call.pool(loaded).session("", |session| {
                selected
                    .iter()
                    .map(|&it| profile(&loaded.manifest.nodes[it], session))
                    .collect()
            })
        })
    }
}
