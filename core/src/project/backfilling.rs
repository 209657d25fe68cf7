//! `backfill`: recomputes a range of time.

use jiff::Timestamp;

use super::Project;
use super::flags::Intent;
use super::option_sets::selecting_options;
use super::running::Asked;
use crate::context::{TimeSpan, Verb};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::run::{Backfill, PlannedNode, Purpose, Run, RunResult};

selecting_options! {
    /// The options of `backfill` and `plan_backfill`.
    BackfillOptions {
        /// The first instant of the range. It is required.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        #[serde(deserialize_with = "super::options::time")]
        pub start: Option<Timestamp>,
        /// The first instant after the range. It is required.
        #[schemars(with = "Option<String>", extend("format" = "date-time"))]
        #[serde(deserialize_with = "super::options::time")]
        pub end: Option<Timestamp>,
        /// Also redoes what an interrupted backfill of the same range and models had finished.
        pub restart: bool,
        /// Lets stored rows go even where the inputs may no longer reach back to them.
        pub allow_row_loss: bool,
        /// How many models may run at once. By default the profile's `threads`.
        pub threads: Option<usize>,
    }
}

impl Project {
    /// Recomputes a range of event time in the selected models, in the order of the graph. Tables
    /// and views among them are built as usual. If it is interrupted, the same call carries on.
    pub fn backfill(&self, options: BackfillOptions) -> Result<RunResult> {
        self.with_backfill(&options, |run, call, loaded| {
            let result = self.reported(
                call,
                loaded,
                &run.compiler.runtime.pool,
                "backfill",
                run.execute(),
            )?;
            // After a node's own failure, its cause is put right, and that may concern its parents.
            let mut errors = result.results.iter().filter_map(|it| it.error.as_ref());
            if !result.cancelled && !errors.any(|it| it.code == Code::Connection) {
                Backfill::finish(run)?;
            }
            Ok(result)
        })
    }

    /// Says what [`backfill`](Self::backfill) would do with each selected model, and changes nothing.
    pub fn plan_backfill(&self, options: BackfillOptions) -> Result<Vec<PlannedNode>> {
        self.with_backfill(&options, |run, _, _| run.predict(false))
    }

    fn with_backfill<T: Send>(
        &self,
        options: &BackfillOptions,
        work: impl FnOnce(&Run<'_>, &super::call::Call, &crate::parse::Loaded) -> Result<T> + Send,
    ) -> Result<T> {
        let span = range(options)?;
        let asked = Asked {
            verb: Verb::Run,
            intent: Intent::of(Verb::Run, options),
            shared: options.shared(),
            state: options.state(),
            selection: options.selection(),
            threads: options.threads,
            empty: false,
            retry: None,
            tasks: None,
        };
        self.with_run(asked, |mut run, call, loaded| {
            run.maintenance.allow_row_loss = options.allow_row_loss;
            let backfill = Backfill::new(&run.compiler.runtime, run.dag, span, !options.restart);
            run.maintenance.purpose = Purpose::Backfill(backfill);
            work(&run, call, loaded)
        })
    }
}

fn range(options: &BackfillOptions) -> Result<TimeSpan> {
    let message = match (options.start, options.end) {
        (Some(start), Some(end)) if start < end => {
            return Ok(TimeSpan {
                start: Some(start),
                end: Some(end),
            });
        }
        (Some(_), Some(_)) => "a backfill's range must start before it ends",
        _ => "a backfill needs both the start and the end of its range",
    };
    let hint = "the end is not part of it: --from 2025-03-01 --to 2025-03-02 is one day";
    Err(Diagnostic::new(Code::InvalidOption, message)
        .with_hint(hint)
        .into())
}
