//! `advise`.

use jiff::Timestamp;

use super::Project;
use super::flags::Intent;
use super::option_sets::selecting_options;
use super::options::length_of;
use crate::advise::{self, Advice};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::lineage::Analysis;

selecting_options! {
    /// The options of `advise`.
    AdviseOptions {
        /// How much of the history counts. By default `30 days`.
        pub period: Option<String>,
    }
}

impl Project {
    /// Ranks savings from the history, by owner. It changes nothing.
    pub fn advise(&self, options: AdviseOptions) -> Result<Vec<Advice>> {
        let period = length_of("period", options.period.as_ref())?.unwrap_or(advise::PERIOD);
        self.call(
            Intent::of(Verb::Compile, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &self.prepare(call)?;
                let selected = options.selection().resolve(
                    call,
                    loaded,
                    &self.past(options.state(), loaded),
                    |_| true,
                )?;
                let since = call
                    .invocation
                    .now
                    .checked_sub(period)
                    .unwrap_or(Timestamp::UNIX_EPOCH);
                let analysis = Analysis::new(loaded, &call.invocation).keeping_statements();
                call.with_logbook(loaded, |it| {
                    advise::advise(loaded, it, analysis, &selected.nodes, since)
                })
            },
        )
    }
}
