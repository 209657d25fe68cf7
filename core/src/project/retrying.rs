//! `retry`: the last command again, for the nodes that did not succeed.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::earlier::{Batches, Outcome, Record, read_json};
use super::{
    CloneOptions, CompileOptions, OperationOptions, Project, RetryOptions, RunOptions, flags,
};
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::manifest::{Manifest, Node, NodeIndex, Settings, instant};
use crate::plan::batches::{Batch, BatchResults};
use crate::run::RunResult;

const UNFINISHED: [&str; 5] = [
    "error",
    "fail",
    "skipped",
    "runtime error",
    "partial success",
];

/// What is left to do of an earlier command.
pub(super) struct Retry {
    ids: Vec<String>,
    /// By id, for the microbatch models that got part of the way.
    pub(super) batches: HashMap<String, BatchResults>,
    /// When the first attempt started.
    pub(super) clock: Timestamp,
}

impl Retry {
    pub(super) fn nodes(
        &self,
        manifest: &Manifest,
        applies: impl Fn(&Node) -> bool,
    ) -> Vec<NodeIndex> {
        let mut nodes: Vec<_> = self.ids.iter().filter_map(|id| manifest.find(id)).collect();
        nodes.retain(|&index| applies(&manifest.nodes[index]));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    fn of(record: &Record, retries_warnings: bool) -> Result<Self> {
        let is_left = |it: &&Outcome| {
            UNFINISHED.contains(&it.status.as_str()) || (retries_warnings && it.status == "warn")
        };
        let left = record.results.iter().filter(is_left);
        let mut batches = HashMap::default();
        for outcome in left.clone() {
            let is_partial = |it: &&Batches| !it.successful.is_empty() && !it.failed.is_empty();
            if let Some(written) = outcome.batch_results.as_ref().filter(is_partial) {
                let results = BatchResults {
                    successful: spans(&written.successful)?,
                    failed: spans(&written.failed)?,
                };
                batches.insert(outcome.unique_id.clone(), results);
            }
        }
        let (header, logical) = (&record.metadata, record.args.get("batches_as_of"));
        let started = logical.and_then(Json::as_str);
        let started = started.or(header.invocation_started_at.as_deref());
        Ok(Self {
            ids: left.map(|it| it.unique_id.clone()).collect(),
            batches,
            clock: time(started.unwrap_or(&header.generated_at))?,
        })
    }
}

fn spans(written: &[[String; 2]]) -> Result<Vec<Batch>> {
    let batch = |[start, end]: &[String; 2]| {
        let (start, end) = (time(start)?, time(end)?);
        Ok(Batch { start, end })
    };
    written.iter().map(batch).collect()
}

fn time(text: &str) -> Result<Timestamp> {
    instant(text).ok_or_else(|| cannot_retry(&format!("'{text}' is not a time"), "run it again"))
}

fn cannot_retry(why: &str, hint: &str) -> Error {
    let problem = Diagnostic::new(Code::InvalidOption, format!("cannot retry: {why}"));
    problem.with_hint(hint).into()
}

impl Project {
    /// Repeats the command that wrote run_results.json, be it dbt's or weirline's, with the same
    /// options. It runs the nodes that failed or were skipped, and of a microbatch model only the
    /// batches that failed.
    pub fn retry(&self, options: RetryOptions) -> Result<RunResult> {
        let record = self.last_run(options.state.as_deref())?;
        if options.state.is_none() {
            self.check_is_last(&record)?;
        }
        self.check_same_target(&record.args)?;
        let retry = Retry::of(&record, options.warn_error == Some(true))?;
        let args = arguments(record.args, &options)?;
        let controls = options.shared();
        macro_rules! again {
            ($name:ident) => {
                $name {
                    cancel: controls.cancel.clone(),
                    on_event: controls.on_event.cloned(),
                    ..known_options(&args)?
                }
            };
        }
        let which = args.get("which").unwrap_or(&Json::Null);
        match serde_json::from_value(which.clone()) {
            Ok(verb @ (Verb::Build | Verb::Run | Verb::Seed | Verb::Snapshot | Verb::Test)) => {
                self.execute(verb, &again!(RunOptions), Some(&retry))
            }
            Ok(Verb::Clone) => self.clone_nodes(&again!(CloneOptions), Some(&retry)),
            Ok(Verb::Compile) => Ok(self.compile_nodes(&again!(CompileOptions), Some(&retry))?.0),
            Ok(Verb::RunOperation) if retry.ids.is_empty() => {
                Ok(RunResult::of(String::new(), Vec::new(), 0.0))
            }
            Ok(Verb::RunOperation) => Ok(self.operate(&again!(OperationOptions))?.0),
            _ => Err(cannot_retry(
                &format!("the last command was {which}"),
                "run it again",
            )),
        }
    }

    /// The run_results.json in `state`, or else in the target folder.
    pub(crate) fn last_run(&self, state: Option<&Path>) -> Result<Record> {
        let folder = match state.or(self.inner.options.target_path.as_deref()) {
            Some(folder) => folder.to_owned(),
            None => self.with_setup(|setup| setup.target_path().into())?,
        };
        read_json(
            &self
                .inner
                .loader
                .folder
                .join(folder)
                .join("run_results.json"),
        )
    }

    /// Retrying an older run would look like a retry of the last one that went well.
    fn check_is_last(&self, record: &Record) -> Result<()> {
        match *self.inner.unrecorded.lock() {
            Some(later) if later > time(&record.metadata.generated_at)? => Err(cannot_retry(
                "the last run failed and wrote no run_results.json",
                "give the run write_artifacts, or give `state` to retry an older one",
            )),
            _ => Ok(()),
        }
    }

    /// The rest of a run must not land in another warehouse.
    fn check_same_target(&self, args: &Settings) -> Result<()> {
        let own = self.with_setup(|it| [it.profile.name.clone(), it.profile.target.clone()])?;
        for (key, own) in ["profile", "target"].into_iter().zip(own) {
            let recorded = args.get(key).and_then(Json::as_str);
            if let Some(recorded) = recorded.filter(|it| *it != own) {
                let why =
                    format!("the last command had the {key} '{recorded}', and this has '{own}'");
                return Err(cannot_retry(&why, &format!("give the same {key}")));
            }
        }
        Ok(())
    }
}

/// The recorded options, with those of the retry itself in place of theirs.
fn arguments(mut args: Settings, options: &RetryOptions) -> Result<Settings> {
    let mut vars: Settings = flags::read(&args, "vars")?;
    vars.extend(options.vars.clone());
    let macro_arguments: Settings = flags::read(&args, "args")?;
    let mut given = vars.iter().chain(&macro_arguments);
    if let Some((name, _)) = given.find(|(_, it)| Secrets::has_masked(&it.to_string())) {
        let why = format!("'{name}' holds a secret, which run_results.json does not keep");
        return Err(cannot_retry(
            &why,
            "give it again, with --vars if it is a var",
        ));
    }
    for name in ["event_time_start", "event_time_end"] {
        if let Some(text) = args.get(name).and_then(Json::as_str) {
            args[name] = json!(time(text)?);
        }
    }
    if args.get("sample").is_some_and(|sample| !sample.is_null()) {
        return Err(cannot_retry(
            "--sample is not supported",
            "retry it with dbt",
        ));
    }
    // The nodes are known, so what chose them no longer matters, and may name kinds of dbt's own.
    args.retain(|name, _| !name.ends_with("resource_types") && name != "warn_error");
    let Json::Object(own) = json!(options) else {
        return Ok(args);
    };
    let is_given = |(name, value): &(String, Json)| match name.as_str() {
        "state" => false,
        "full_refresh" => *value == true,
        _ => !value.is_null(),
    };
    args.extend(own.into_iter().filter(is_given));
    args.insert("vars".to_owned(), vars.into());
    Ok(args)
}

/// dbt records many options that are none of ours.
fn known_options<T: Default + serde::Serialize + DeserializeOwned>(args: &Settings) -> Result<T> {
    let mut known = json!(T::default());
    for (name, value) in args.iter().filter(|(_, value)| !value.is_null()) {
        if let Some(field) = known.get_mut(name) {
            field.clone_from(value);
        }
    }
    serde_path_to_error::deserialize(known)
        .map_err(|cause| cannot_retry(&format!("the option {cause}"), "run it again"))
}
