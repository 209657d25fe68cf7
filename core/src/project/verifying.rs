//! `verify`: compares incremental models with their full rebuilds.

use jiff::Span;

use super::Project;
use super::flags::Intent;
use super::option_sets::selecting_options;
use super::reporting::Report;
use super::running::Asked;
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::verify::{self, Request, VerifyResult};

/// All the runs of a replay share one transaction, which holds a lock for each table that they make.
const MOST_SLICES: usize = 100;
const SAMPLES: usize = 5;

selecting_options! {
    /// The options of `verify`.
    VerifyOptions {
        /// Tests the logic and not the table: feeds the inputs in this many slices of time, 2 to 100.
        pub replay: Option<usize>,
        /// Replaces a table that has drifted by its full build, unless that would lose history.
        pub repair: bool,
        /// Lets a repair lose history.
        pub allow_row_loss: bool,
        /// The columns that say when the inputs' rows arrived, each as `column` or `input=column`.
        pub time_columns: Vec<String>,
        /// How late a replay's late rows may be, as `3 days`. By default what the model allows for.
        pub late: Option<String>,
        /// How many differing rows of each kind to give. By default 5.
        pub samples: Option<usize>,
    }
}

impl Project {
    /// Builds each selected incremental model in full, in scratch space, and compares that with its
    /// table or, with `replay`, with what its incremental runs make of the same inputs. Only
    /// `repair` changes anything. Drift is a result, not an error.
    pub fn verify(&self, options: VerifyOptions) -> Result<VerifyResult> {
        let request = request(&options)?;
        let asked = Asked {
            verb: Verb::Run,
            intent: Intent::of(Verb::Run, &options),
            shared: options.shared(),
            state: options.state(),
            selection: options.selection(),
            threads: None,
            empty: false,
            retry: None,
            tasks: None,
        };
        self.with_run(asked, |mut run, call, loaded| {
            let names: Vec<_> = loaded
                .manifest
                .nodes
                .iter()
                .map(|it| it.short_name())
                .collect();
            check_inputs(&options.time_columns, &names)?;
            run.maintenance.allow_row_loss = options.allow_row_loss;
            let result = verify::verify(&run, &request)?;
            if result.models.is_empty() {
                let problem =
                    Diagnostic::new(Code::InvalidSelector, "no incremental model is selected");
                return Err(problem
                    .with_hint("only those can drift from their full build")
                    .into());
            }
            if options.replay.is_none() {
                self.report(
                    call,
                    loaded,
                    &run.compiler.runtime.pool,
                    Report::of_verdicts(call.occasion("verify"), &result),
                );
            }
            Ok(result)
        })
    }
}

fn request(options: &VerifyOptions) -> Result<Request<'_>> {
    let invalid = |message: String| Err(Error::new(Code::InvalidOption, message));
    let late = options
        .late
        .as_ref()
        .map(|it| it.trim().to_lowercase().parse::<Span>());
    let late = late.and_then(Result::ok).filter(|it| !it.is_negative());
    match (options.replay, &options.late) {
        (Some(slices), _) if !(2..=MOST_SLICES).contains(&slices) => invalid(format!(
            "replay takes 2 to {MOST_SLICES} slices, and not {slices}"
        )),
        (Some(_), _) if options.repair => {
            invalid("repair cannot go with replay, which does not look at the table".to_owned())
        }
        (None, Some(_)) => invalid("late needs replay".to_owned()),
        (_, Some(text)) if late.is_none() => invalid(format!(
            "late must be a length of time, such as '3 days', and is '{text}'"
        )),
        _ => Ok(Request {
            replay: options.replay,
            repair: options.repair,
            time_columns: &options.time_columns,
            samples: options.samples.unwrap_or(SAMPLES),
            late,
        }),
    }
}

fn check_inputs(time_columns: &[String], names: &[String]) -> Result<()> {
    let is_known = |input: &str| {
        names
            .iter()
            .any(|it| it == input || it.ends_with(&format!(".{input}")))
    };
    let mut inputs = time_columns.iter().filter_map(|it| it.split_once('='));
    let Some((input, _)) = inputs.find(|(input, _)| !is_known(input)) else {
        return Ok(());
    };
    let message = format!("a time column is named for '{input}', which is no model or source");
    let problem = Diagnostic::new(Code::InvalidOption, message);
    let hint = "write it as payments=loaded_at, or events.payments=loaded_at for a source";
    Err(problem
        .with_near_match(input, names.iter().map(String::as_str), hint)
        .into())
}
