//! Turns flags and variables into an open project and the options of its calls.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;

use super::arguments::{Common, Empty, Select};
use super::console::Console;
use super::interrupt::Interrupts;
use super::progress::Progress;
use super::variables::Variables;
use crate::context::WarningNames;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{ResourceType, instant};
use crate::project::{Cancel, ListOptions, Listener, OpenOptions, Project, Vars};
use crate::{host, yaml};

/// The last is listed only when it is asked for.
const TYPES: [ResourceType; 11] = [
    ResourceType::Model,
    ResourceType::Seed,
    ResourceType::Snapshot,
    ResourceType::Test,
    ResourceType::UnitTest,
    ResourceType::Source,
    ResourceType::Exposure,
    ResourceType::Metric,
    ResourceType::SemanticModel,
    ResourceType::SavedQuery,
    ResourceType::Analysis,
];

/// Fills the fields that the options of every call have, after those given.
macro_rules! call_options {
    ($call:ident, $name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        $name {
            $($field $(: $value)?,)*
            timeout: $call.timeout,
            debug: $call.debug,
            warn_error: $call.warn_error,
            warn_error_options: $call.warn_error_options.clone(),
            cancel: $call.cancel.clone(),
            on_event: Some($call.listener.clone()),
            ..Default::default()
        }
    };
    ($call:ident, $selection:ident, $name:ident { $($field:ident $(: $value:expr)?),* $(,)? }) => {
        call_options!($call, $name {
            $($field $(: $value)?,)*
            select: $selection.select.clone(),
            exclude: $selection.exclude.clone(),
            selector: $selection.selector.clone(),
            indirect_selection: $selection.indirect_selection,
            resource_types: $selection.resource_types.clone(),
            exclude_resource_types: $selection.exclude_resource_types.clone(),
            state: $selection.state.clone(),
            defer: $selection.defer,
            defer_state: $selection.defer_state.clone(),
            favor_state: $selection.favor_state,
        })
    };
}
pub(super) use call_options;

/// One use of the command.
pub(super) struct Session {
    pub(super) flags: Common,
    pub(super) variables: Variables,
    pub(super) console: Console,
    pub(super) verb: String,
    /// The command as it was typed.
    pub(super) command: String,
    pub(super) write_artifacts: bool,
    base: OpenOptions,
}

/// A project, and what each call to it is given.
pub(super) struct Call {
    /// Never dropped: freeing a large manifest takes longer than the process takes to end.
    pub(super) project: std::mem::ManuallyDrop<Project>,
    pub(super) timeout: Option<f64>,
    pub(super) debug: bool,
    pub(super) warn_error: Option<bool>,
    pub(super) warn_error_options: Option<BTreeMap<String, WarningNames>>,
    pub(super) cancel: Cancel,
    pub(super) listener: Listener,
    pub(super) progress: Arc<Progress>,
    _interrupts: Interrupts,
}

impl Call {
    /// Gives what a call returned, once the progress bar is gone.
    pub(super) fn end<T>(&self, outcome: Result<T>) -> Result<T> {
        self.progress.end();
        outcome
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.progress.end();
    }
}

impl Session {
    pub(super) fn new(
        (verb, command): (&str, String),
        flags: Common,
        variables: Variables,
        base: OpenOptions,
        console: Console,
    ) -> Result<Self> {
        let write_json = variables.either("write-json", flags.write_json, flags.no_write_json)?;
        Ok(Self {
            verb: verb.to_owned(),
            command,
            write_artifacts: write_json.unwrap_or(true),
            flags,
            variables,
            console,
            base,
        })
    }

    pub(super) fn call(&self, reports_nodes: bool) -> Result<Call> {
        self.call_with(self.open_options()?, reports_nodes)
    }

    pub(super) fn call_with(&self, options: OpenOptions, reports_nodes: bool) -> Result<Call> {
        let (flags, variables) = (&self.flags, &self.variables);
        let progress = Arc::new(Progress::new(self.console.clone(), reports_nodes));
        let (hearer, waiter) = (Arc::clone(&progress), Arc::clone(&progress));
        let listener = Listener::new(move |event| hearer.hear(event));
        let options = OpenOptions {
            on_event: Some(listener.clone()),
            ..options
        };
        Ok(Call {
            project: std::mem::ManuallyDrop::new(Project::unloaded(self.folder()?, options)?),
            timeout: self.flags.timeout,
            debug: self.console.debug,
            warn_error: variables.either("warn-error", flags.warn_error, flags.no_warn_error)?,
            warn_error_options: self.parsed(&flags.warn_error_options, "warn-error-options")?,
            cancel: Cancel::when(move || {
                // A call asks this at short intervals, for as long as it runs.
                waiter.keep_company();
                Interrupts::has_come()
            }),
            listener,
            progress,
            _interrupts: Interrupts::catch(),
        })
    }

    pub(super) fn named_folder(&self) -> Option<PathBuf> {
        self.variables.path(&self.flags.project_dir, "project-dir")
    }

    pub(super) fn folder(&self) -> Result<PathBuf> {
        folder(&self.flags, &self.variables)
    }

    pub(super) fn open_options(&self) -> Result<OpenOptions> {
        let flags = &self.flags;
        // dbt looks in the working directory, also when the project is elsewhere.
        let here = || {
            Path::new("profiles.yml")
                .is_file()
                .then(|| PathBuf::from("."))
        };
        let profiles_dir = self
            .variables
            .path(&flags.profiles_dir, "profiles-dir")
            .or_else(here);
        Ok(OpenOptions {
            target: self.text(&flags.target, "target"),
            profile: self.text(&flags.profile, "profile"),
            profiles_dir: profiles_dir.as_deref().map(host::absolute).transpose()?,
            target_path: self.variables.path(&flags.target_path, "target-path"),
            vars: mapping("--vars", flags.vars.as_deref())?,
            invocation_command: Some(self.command.clone()),
            now: flags.now,
            ..self.base.clone()
        })
    }

    pub(super) fn full_refresh(&self, flag: bool) -> Result<bool> {
        self.variables.is_on("full-refresh", flag, false)
    }

    pub(super) fn empty(&self, flags: &Empty) -> Result<bool> {
        self.variables.is_on("empty", flags.empty, flags.no_empty)
    }

    pub(super) fn threads(&self) -> Option<usize> {
        self.flags.threads.map(usize::from)
    }

    /// A date, or a time that is in UTC unless it says otherwise.
    pub(super) fn time(&self, given: &Option<String>, flag: &str) -> Result<Option<Timestamp>> {
        let read = |text: String| {
            instant(&text).ok_or_else(|| {
                Diagnostic::new(Code::InvalidOption, format!("--{flag} is '{text}'"))
                    .with_hint("write it as in 2025-03-01 or '2025-03-01 06:00:00'")
                    .into()
            })
        };
        self.text(given, flag).map(read).transpose()
    }

    /// The fields that concern the state. The others are left at their defaults.
    pub(super) fn state(&self) -> Result<ListOptions> {
        let (flags, variables) = (&self.flags.state, &self.variables);
        Ok(ListOptions {
            state: self.variables.path(&flags.state, "state"),
            defer: variables.is_on("defer", flags.defer, flags.no_defer)?,
            defer_state: self.variables.path(&flags.defer_state, "defer-state"),
            favor_state: variables.is_on("favor-state", flags.favor_state, flags.no_favor_state)?,
            ..ListOptions::default()
        })
    }

    /// The fields of a selection, with those of the state.
    pub(super) fn selection(&self, flags: &Select) -> Result<ListOptions> {
        let kept = self.words(&flags.resource_type, "resource-types");
        let resource_types = resource_types(&kept)?;
        if let (Some(absent), []) = (kept.first(), &resource_types[..]) {
            return Err(Error::new(
                Code::Unsupported,
                format!("the resource type '{absent}' is not supported"),
            ));
        }
        let left_out = self.words(&flags.exclude_resource_type, "exclude-resource-types");
        let mode = self.text(&self.flags.state.indirect_selection, "indirect-selection");
        let mode = mode.map(|mode| mode.to_lowercase());
        Ok(ListOptions {
            select: match [&flags.select[..], &flags.models].concat() {
                none if none.is_empty() => crate::Selectors::Unset,
                given => given.into(),
            },
            exclude: flags.exclude.clone().into(),
            resource_types,
            exclude_resource_types: self::resource_types(&left_out)?,
            selector: flags.selector.clone(),
            indirect_selection: self.parsed(&mode, "indirect-selection")?,
            ..self.state()?
        })
    }

    fn text(&self, given: &Option<String>, flag: &str) -> Option<String> {
        let variable = || self.variables.text(flag).map(String::from);
        given.clone().or_else(variable)
    }

    fn parsed<T: DeserializeOwned>(&self, given: &Option<String>, flag: &str) -> Result<Option<T>> {
        let Some(text) = self.text(given, flag) else {
            return Ok(None);
        };
        let flag = format!("--{flag}");
        serde_json::from_value(yaml::parse(&flag, &text)?.into_json())
            .map_err(|cause| Error::new(Code::InvalidOption, format!("{flag}: {cause}")))
    }

    fn words(&self, given: &[String], flag: &str) -> Vec<String> {
        let text = match given {
            [] => self.variables.text(flag).unwrap_or_default().to_owned(),
            _ => given.join(" "),
        };
        text.split_whitespace().map(str::to_lowercase).collect()
    }
}

/// The folder that was named, else the nearest above with a project, else this one.
pub(super) fn folder(flags: &Common, variables: &Variables) -> Result<PathBuf> {
    if let Some(folder) = variables.path(&flags.project_dir, "project-dir") {
        return Ok(folder);
    }
    let here = host::absolute(Path::new("."))?;
    let nearest = here
        .ancestors()
        .find(|folder| folder.join("dbt_project.yml").is_file());
    Ok(nearest.unwrap_or(&here).to_owned())
}

fn resource_types(names: &[String]) -> Result<Vec<ResourceType>> {
    let mut types = Vec::new();
    for name in names.iter().map(String::as_str) {
        match TYPES.into_iter().find(|known| known.name() == name) {
            Some(known) => types.push(known),
            None if name == "all" => types.extend(TYPES),
            None if name == "default" => types.extend(&TYPES[..TYPES.len() - 1]),
            // No loaded project has one.
            None if name == "function" => {}
            None => {
                let known = TYPES.map(ResourceType::name);
                let problem = Diagnostic::new(
                    Code::InvalidOption,
                    format!("there is no resource type '{name}'"),
                );
                return Err(problem
                    .with_near_match(name, known, &format!("use one of {}", known.join(", ")))
                    .into());
            }
        }
    }
    Ok(types)
}

pub(super) fn mapping(flag: &str, text: Option<&str>) -> Result<Vars> {
    let Some(text) = text else {
        return Ok(Vars::new());
    };
    match yaml::parse(flag, text)?.into_json() {
        serde_json::Value::Object(vars) => Ok(vars),
        serde_json::Value::Null => Ok(Vars::new()),
        _ => {
            let message = format!("{flag} must be a YAML mapping");
            let hint =
                format!("write it as in {flag} '{{days: 3}}', with a space after each colon");
            Err(Diagnostic::new(Code::InvalidOption, message)
                .with_hint(hint)
                .into())
        }
    }
}
