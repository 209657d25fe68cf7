//! What stands in for a flag: a `DBT_*` variable, or else `flags` in dbt_project.yml.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::host::Host;
use crate::yaml::{self, Yaml};

/// The older names that dbt still reads.
const FORMER_NAMES: [(&str, &str); 3] = [
    ("defer", "DBT_DEFER_TO_STATE"),
    ("favor-state", "DBT_FAVOR_STATE_MODE"),
    ("state", "DBT_ARTIFACT_STATE_PATH"),
];

/// The variables that dbt reads for some verbs only. `DBT_EMPTY` must not make tests pass.
const FOR_SOME_VERBS: [(&str, &[&str]); 6] = [
    ("clean-project-files-only", &["clean"]),
    ("empty", &["build", "compile", "run", "snapshot"]),
    ("exclude-resource-types", &["build", "clone", "ls", "test"]),
    ("introspect", &["compile", "show"]),
    ("resource-types", &["build", "clone", "ls", "test"]),
    ("sample", &["build", "run"]),
];

/// The project's flags that concern the command. The library reads the others.
const PROJECT_FLAGS: [&str; 5] = [
    "debug",
    "log-level",
    "use-colors",
    "version-check",
    "write-json",
];

pub(super) struct Variables {
    host: Host,
    verb: String,
    project_flags: BTreeMap<&'static str, String>,
}

impl Variables {
    pub(super) fn capture(verb: &str) -> Self {
        Self {
            host: Host::capture(&BTreeMap::new()),
            verb: verb.to_owned(),
            project_flags: BTreeMap::new(),
        }
    }

    /// What is wrong with the file is for the load to say.
    pub(super) fn add_project_flags(&mut self, folder: &Path) {
        let text = std::fs::read_to_string(folder.join("dbt_project.yml")).unwrap_or_default();
        let project = yaml::parse("", text.trim_start_matches('\u{feff}')).ok();
        let flags = project.as_ref().and_then(|it| it.get("flags"));
        let given = |flag: &'static str| {
            let value = flags?.get(&flag.replace('-', "_")).map(Yaml::to_json)?;
            let switch = || value.as_bool().map(|it| it.to_string());
            let level = value.as_str().filter(|_| flag == "log-level");
            Some((flag, level.map(String::from).or_else(switch)?))
        };
        self.project_flags = PROJECT_FLAGS.into_iter().filter_map(given).collect();
    }

    /// An empty variable counts as unset.
    pub(super) fn named(&self, name: &str) -> Option<&str> {
        self.host.var(name).filter(|value| !value.is_empty())
    }

    /// The name and value of the variable for `flag`, as in `DBT_ENGINE_FAIL_FAST` or `DBT_FAIL_FAST`.
    pub(super) fn find(&self, flag: &str) -> Option<(String, &str)> {
        let is_for_others =
            |(own, verbs): &(&str, &[&str])| *own == flag && !verbs.contains(&&*self.verb);
        if FOR_SOME_VERBS.iter().any(is_for_others) {
            return None;
        }
        let stem = flag.to_uppercase().replace('-', "_");
        let names = ["DBT_ENGINE_", "DBT_"].map(|prefix| format!("{prefix}{stem}"));
        let former = FORMER_NAMES.iter().filter(|(own, _)| *own == flag);
        names
            .into_iter()
            .chain(former.map(|(_, name)| (*name).to_owned()))
            .find_map(|name| self.named(&name).map(|value| (name, value)))
            .or_else(|| Some((flag.to_owned(), self.project_flags.get(flag)?)))
    }

    pub(super) fn text(&self, flag: &str) -> Option<&str> {
        self.find(flag).map(|(_, value)| value)
    }

    pub(super) fn path(&self, given: &Option<PathBuf>, flag: &str) -> Option<PathBuf> {
        given.clone().or_else(|| self.text(flag).map(PathBuf::from))
    }

    pub(super) fn switch(&self, flag: &str) -> Result<Option<bool>> {
        let Some((name, value)) = self.find(flag) else {
            return Ok(None);
        };
        match value.trim().to_lowercase().as_str() {
            "1" | "true" | "t" | "yes" | "y" | "on" => Ok(Some(true)),
            "0" | "false" | "f" | "no" | "n" | "off" => Ok(Some(false)),
            _ => {
                let problem = Diagnostic::new(Code::InvalidOption, format!("{name} is '{value}'"));
                Err(problem.with_hint("set it to true or false").into())
            }
        }
    }

    /// What `--flag` or `--no-flag` says, else what the variable does.
    pub(super) fn either(&self, flag: &str, on: bool, off: bool) -> Result<Option<bool>> {
        if on || off {
            return Ok(Some(on));
        }
        self.switch(flag)
    }

    /// For a switch that is off by default.
    pub(super) fn is_on(&self, flag: &str, on: bool, off: bool) -> Result<bool> {
        Ok(self.either(flag, on, off)? == Some(true))
    }
}
