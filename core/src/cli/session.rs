//! Turns flags and variables into an open project and the options of its calls.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::arguments::{Common, Select};
use super::console::Console;
use super::interrupt::Interrupts;
use super::progress::Progress;
use super::variables::Variables;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::ResourceType;
use crate::project::{Cancel, ListOptions, Listener, OpenOptions, Project, Vars};
use crate::{host, yaml};

/// dbt's kinds of node that no loaded project has.
const ABSENT_TYPES: [&str; 8] = [
    "analysis",
    "exposure",
    "function",
    "metric",
    "saved_query",
    "semantic_model",
    "snapshot",
    "unit_test",
];
const TYPES: [ResourceType; 4] = [
    ResourceType::Model,
    ResourceType::Seed,
    ResourceType::Test,
    ResourceType::Source,
];

/// Fills the fields that the options of every call have, after those given.
macro_rules! call_options {
    ($call:ident, $name:ident { $($fields:tt)* }) => {
        $name {
            $($fields)*
            vars: Default::default(),
            now: None,
            timeout: $call.timeout,
            debug: $call.debug,
            cancel: $call.cancel.clone(),
            on_event: Some($call.listener.clone()),
        }
    };
    ($call:ident, $selection:ident, $name:ident { $($fields:tt)* }) => {
        call_options!($call, $name {
            $($fields)*
            select: $selection.select.clone(),
            exclude: $selection.exclude.clone(),
            resource_types: $selection.resource_types.clone(),
            exclude_resource_types: $selection.exclude_resource_types.clone(),
        })
    };
}
pub(super) use call_options;

/// One use of the command.
pub(super) struct Session {
    pub(super) flags: Common,
    pub(super) variables: Variables,
    pub(super) console: Console,
    pub(super) warn_error: bool,
    pub(super) write_artifacts: bool,
    duckdb_library: Option<PathBuf>,
}

/// A project, and what each call to it is given.
pub(super) struct Call {
    /// Never dropped: freeing a large manifest takes longer than the process takes to end.
    pub(super) project: std::mem::ManuallyDrop<Project>,
    pub(super) timeout: Option<f64>,
    pub(super) debug: bool,
    pub(super) cancel: Cancel,
    pub(super) listener: Listener,
    pub(super) progress: Arc<Progress>,
    _interrupts: Interrupts,
}

impl Call {
    /// Gives what a call returned, unless it raised warnings that count as errors.
    pub(super) fn end<T>(&self, outcome: Result<T>) -> Result<T> {
        let warnings = self.progress.end();
        let value = outcome?;
        Error::check(warnings).map(|()| value)
    }
}

impl Session {
    pub(super) fn new(
        flags: Common,
        variables: Variables,
        duckdb_library: Option<PathBuf>,
        console: Console,
    ) -> Result<Self> {
        let write_json = variables.either("write-json", flags.write_json, flags.no_write_json)?;
        Ok(Self {
            warn_error: variables.is_on("warn-error", flags.warn_error, flags.no_warn_error)?,
            write_artifacts: write_json.unwrap_or(true),
            flags,
            variables,
            console,
            duckdb_library,
        })
    }

    pub(super) fn call(&self, reports_nodes: bool) -> Result<Call> {
        let progress = Arc::new(Progress::new(
            self.console.clone(),
            reports_nodes,
            self.warn_error,
        ));
        let hearer = Arc::clone(&progress);
        let listener = Listener::new(move |event| hearer.hear(event));
        let options = OpenOptions {
            on_event: Some(listener.clone()),
            ..self.open_options()?
        };
        Ok(Call {
            project: std::mem::ManuallyDrop::new(Project::unloaded(self.folder()?, options)?),
            timeout: self.flags.timeout,
            debug: self
                .variables
                .is_on("debug", self.flags.debug, self.flags.no_debug)?,
            cancel: Interrupts::cancel(),
            listener,
            progress,
            _interrupts: Interrupts::catch(),
        })
    }

    pub(super) fn named_folder(&self) -> Option<PathBuf> {
        self.path(&self.flags.project_dir, "project-dir")
    }

    /// The folder that was named, else the nearest above with a project, else this one.
    pub(super) fn folder(&self) -> Result<PathBuf> {
        if let Some(folder) = self.named_folder() {
            return Ok(folder);
        }
        let here = host::absolute(Path::new("."))?;
        let nearest = here
            .ancestors()
            .find(|folder| folder.join("dbt_project.yml").is_file());
        Ok(nearest.unwrap_or(&here).to_owned())
    }

    pub(super) fn open_options(&self) -> Result<OpenOptions> {
        let flags = &self.flags;
        let text = |given: &Option<String>, flag| {
            given
                .clone()
                .or_else(|| self.variables.text(flag).map(String::from))
        };
        // dbt looks in the working directory, also when the project is elsewhere.
        let here = || {
            Path::new("profiles.yml")
                .is_file()
                .then(|| PathBuf::from("."))
        };
        let profiles_dir = self.path(&flags.profiles_dir, "profiles-dir").or_else(here);
        Ok(OpenOptions {
            target: text(&flags.target, "target"),
            profile: text(&flags.profile, "profile"),
            profiles_dir: profiles_dir.as_deref().map(host::absolute).transpose()?,
            target_path: self.path(&flags.target_path, "target-path"),
            vars: flags
                .vars
                .as_deref()
                .map(vars)
                .transpose()?
                .unwrap_or_default(),
            now: flags.now,
            duckdb_library: self.duckdb_library.clone(),
            ..OpenOptions::default()
        })
    }

    pub(super) fn full_refresh(&self, flag: bool) -> Result<bool> {
        self.variables.is_on("full-refresh", flag, false)
    }

    /// The four fields of a selection. The others are left at their defaults.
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
        Ok(ListOptions {
            select: [&flags.select[..], &flags.models].concat().into(),
            exclude: flags.exclude.clone().into(),
            resource_types,
            exclude_resource_types: self::resource_types(&left_out)?,
            ..ListOptions::default()
        })
    }

    fn path(&self, given: &Option<PathBuf>, flag: &str) -> Option<PathBuf> {
        given
            .clone()
            .or_else(|| self.variables.text(flag).map(PathBuf::from))
    }

    fn words(&self, given: &[String], flag: &str) -> Vec<String> {
        let text = match given {
            [] => self.variables.text(flag).unwrap_or_default().to_owned(),
            _ => given.join(" "),
        };
        text.split_whitespace().map(str::to_lowercase).collect()
    }
}

fn resource_types(names: &[String]) -> Result<Vec<ResourceType>> {
    let mut types = Vec::new();
    for name in names.iter().map(String::as_str) {
        match TYPES.into_iter().find(|known| known.name() == name) {
            Some(known) => types.push(known),
            None if matches!(name, "all" | "default") => types.extend(TYPES),
            None if ABSENT_TYPES.contains(&name) => {}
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

fn vars(text: &str) -> Result<Vars> {
    match yaml::parse("--vars", text)?.into_json() {
        serde_json::Value::Object(vars) => Ok(vars),
        serde_json::Value::Null => Ok(Vars::new()),
        _ => {
            let problem = Diagnostic::new(Code::InvalidOption, "--vars must be a YAML mapping");
            Err(problem
                .with_hint("write it as in --vars '{days: 3}', with a space after each colon")
                .into())
        }
    }
}
