//! A call's options under dbt's names: `invocation_args_dict`, `flags` and run_results.json's `args`.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::context::{Verb, WarningPolicy};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::Settings;

/// Options that dbt does not have.
const NOT_FLAGS: [&str; 4] = ["files", "incremental", "now", "timeout"];

/// What the caller asked for, without what it left open.
#[derive(Clone)]
pub(super) struct Intent(Settings);

impl Intent {
    pub(super) fn new(verb: Verb) -> Self {
        Self(Settings::new()).with("which", json!(verb))
    }

    pub(super) fn of(verb: Verb, options: &impl Serialize) -> Self {
        let given = match serde_json::to_value(options) {
            Ok(Json::Object(given)) => given,
            _ => Settings::new(),
        };
        let add = |intent: Self, (name, value): (String, Json)| match (name.as_str(), value) {
            (name, _) if NOT_FLAGS.contains(&name) => intent,
            ("write_artifacts", value) => intent.with("write_json", value),
            ("select" | "exclude", Json::String(text)) => intent.with(&name, [text]),
            (name, value) => intent.with(name, value),
        };
        given.into_iter().fold(Self::new(verb), add)
    }

    pub(super) fn verb(&self) -> &str {
        self.0["which"].as_str().unwrap_or_default()
    }

    pub(super) fn with(mut self, name: &str, value: impl Into<Json>) -> Self {
        let value = value.into();
        if !value.is_null() {
            self.0.insert(name.to_owned(), value);
        }
        self
    }

    /// What was asked for, over the `flags` of dbt_project.yml, over dbt's defaults.
    pub(super) fn over(&self, project_flags: &Settings) -> Flags {
        let mut flags = defaults();
        let is_set = |(_, value): &(String, Json)| !value.is_null();
        flags.extend(project_flags.clone().into_iter().filter(is_set));
        flags.extend(self.0.clone());
        Flags(flags)
    }
}

pub(super) struct Flags(pub(super) Settings);

impl Flags {
    pub(super) fn warnings(&self) -> Result<WarningPolicy> {
        let policy: WarningPolicy = read(&self.0, "warn_error_options")?;
        Ok(match read(&self.0, "warn_error")? {
            true => policy.strict(),
            false => policy,
        })
    }
}

/// The value of a flag, or its type's default.
pub(super) fn read<T: DeserializeOwned + Default>(flags: &Settings, name: &str) -> Result<T> {
    let Some(value) = flags.get(name).filter(|value| !value.is_null()) else {
        return Ok(T::default());
    };
    T::deserialize(value).map_err(|cause| {
        let message = format!("the flag '{name}' cannot be {value}: {cause}");
        Error::new(Code::InvalidOption, message)
    })
}

/// dbt's name for a warning of the load, by which `warn_error_options` can name it.
pub(super) fn warning_name(warning: &Diagnostic) -> &'static str {
    match warning.code {
        Code::UnknownReference if warning.message.ends_with("will not run") => {
            "NodeNotFoundOrDisabled"
        }
        Code::UnknownReference => "NoNodeForYamlKey",
        _ => "Deprecations",
    }
}

fn defaults() -> Settings {
    const OFF: [&str; 12] = [
        "cache_selected_only",
        "debug",
        "defer",
        "empty",
        "fail_fast",
        "favor_state",
        "full_refresh",
        "quiet",
        "send_anonymous_usage_stats",
        "skip_nodes_if_on_run_start_fails",
        "store_failures",
        "warn_error",
    ];
    const ON: [&str; 6] = [
        "introspect",
        "populate_cache",
        "print",
        "source_freshness_run_project_hooks",
        "use_colors",
        "write_json",
    ];
    const LISTS: [&str; 4] = [
        "select",
        "exclude",
        "resource_types",
        "exclude_resource_types",
    ];
    let others = [
        ("indirect_selection", json!("eager")),
        ("warn_error_options", json!(WarningPolicy::default())),
        ("log_format", json!("default")),
        ("log_level", json!("info")),
        ("printer_width", json!(80)),
    ];
    let all = others
        .into_iter()
        .chain(OFF.map(|name| (name, json!(false))))
        .chain(ON.map(|name| (name, json!(true))))
        .chain(LISTS.map(|name| (name, json!([]))));
    all.map(|(name, value)| (name.to_owned(), value)).collect()
}
