//! A node's config: what its project, properties and template set, read as typed values.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::{Macros, ResourceType, config_rules};

/// Named values, as YAML and templates give them.
pub(crate) type Settings = serde_json::Map<String, Json>;

/// Configs are open-ended, since packages and adapters bring their own. `set` checks those that
/// the engine knows, so the typed readers below cannot fail.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Config {
    resource_type: ResourceType,
    /// Only what was set. The defaults are in `config_rules`.
    values: Settings,
    /// The project defines a materialization or a strategy by a name that is also one of weirline's.
    means_its_own: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Materialization<'a> {
    View,
    Table,
    Incremental,
    Episodes,
    Ephemeral,
    Seed,
    Test,
    Snapshot,
    MaterializedView,
    External,
    Unit,
    Custom(&'a str),
}

/// How new rows enter an incremental table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strategy<'a> {
    Append,
    DeleteInsert,
    Merge,
    Microbatch,
    ChangedKeys,
    Auto,
    Custom(&'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnSchemaChange {
    Ignore,
    Fail,
    AppendNewColumns,
    SyncAllColumns,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Severity {
    Warn,
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HookTime {
    Before,
    After,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Hook<'a> {
    pub(crate) sql: &'a str,
    pub(crate) in_transaction: bool,
}

impl Config {
    pub(crate) fn new(resource_type: ResourceType) -> Self {
        Self {
            resource_type,
            values: Settings::new(),
            means_its_own: false,
        }
    }

    /// Lays one value over what is there, in the way that dbt merges that key.
    /// The error says what the value should have been.
    pub(crate) fn set(&mut self, key: &str, value: Json) -> Result<(), String> {
        let value = match (key, self.resource_type) {
            ("freshness", ResourceType::Source) => config_rules::freshness(value)?,
            _ => value,
        };
        config_rules::merge(&mut self.values, key, value)
    }

    /// Fills in what follows from the other configs, once every layer is set.
    pub(crate) fn settle(&mut self) {
        let stores = self.store_failures();
        if let Some(stores) = stores.filter(|_| self.resource_type == ResourceType::Test) {
            let kind = if stores { "table" } else { "ephemeral" };
            let kind = self.text("store_failures_as").unwrap_or(kind).into();
            self.values.insert("store_failures_as".to_owned(), kind);
            self.values
                .insert("store_failures".to_owned(), stores.into());
        }
        let begin = self.explicit("begin").and_then(Json::as_str);
        let is_date = |text: &&str| text.len() == "2024-01-01".len();
        if let Some(date) = begin.filter(is_date).filter(|_| self.microbatch().is_ok()) {
            self.values
                .insert("begin".to_owned(), format!("{date}T00:00:00").into());
        }
    }

    /// Lets the macros of a project win over what weirline adds to dbt under the same names.
    pub(crate) fn yield_to(&mut self, macros: &Macros, package: &str) {
        self.means_its_own = match (self.materialized(), self.strategy()) {
            (Materialization::Episodes, _) => {
                macros.materialization("episodes_incremental").is_some()
            }
            (_, Some(Strategy::Auto)) => macros.find(package, "get_incremental_auto_sql").is_some(),
            (_, Some(Strategy::ChangedKeys)) => macros
                .find(package, "get_incremental_changed_keys_sql")
                .is_some(),
            _ => false,
        };
    }

    /// The value that was set, else dbt's default.
    pub(crate) fn get(&self, key: &str) -> Option<&Json> {
        self.values.get(key).or_else(|| self.defaults().get(key))
    }

    /// The value that was set, unless it is null.
    pub(crate) fn explicit(&self, key: &str) -> Option<&Json> {
        self.values.get(key).filter(|value| !value.is_null())
    }

    /// All that was set.
    pub(crate) fn explicit_values(&self) -> &Settings {
        &self.values
    }

    /// Every key, in dbt's order: those with a default, then the others.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&String, &Json)> {
        let defaults = self.defaults();
        let known = defaults
            .iter()
            .map(|(key, default)| (key, self.values.get(key).unwrap_or(default)));
        known.chain(
            self.values
                .iter()
                .filter(|(key, _)| !defaults.contains_key(*key)),
        )
    }

    fn defaults(&self) -> &'static Settings {
        config_rules::defaults(self.resource_type)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.values.get(key)?.as_bool()
    }

    /// A config that takes one text or a list of them.
    pub(crate) fn texts(&self, key: &str) -> Vec<&str> {
        match self.values.get(key) {
            Some(Json::String(text)) if !text.is_empty() => vec![text],
            Some(Json::Array(items)) => items.iter().filter_map(Json::as_str).collect(),
            _ => Vec::new(),
        }
    }

    pub(crate) fn enabled(&self) -> bool {
        self.flag("enabled").unwrap_or(true)
    }

    pub(crate) fn disable(&mut self) {
        self.values.insert("enabled".to_owned(), false.into());
    }

    pub(crate) fn materialized(&self) -> Materialization<'_> {
        if self.resource_type == ResourceType::UnitTest {
            return Materialization::Unit;
        }
        match self.text("materialized").unwrap_or("view") {
            "view" => Materialization::View,
            "table" => Materialization::Table,
            "incremental" => Materialization::Incremental,
            "episodes_incremental" if !self.means_its_own => Materialization::Episodes,
            "ephemeral" => Materialization::Ephemeral,
            "seed" => Materialization::Seed,
            "test" => Materialization::Test,
            "snapshot" => Materialization::Snapshot,
            "materialized_view" => Materialization::MaterializedView,
            "external" => Materialization::External,
            other => Materialization::Custom(other),
        }
    }

    /// `None` leaves the choice to the warehouse.
    pub(crate) fn strategy(&self) -> Option<Strategy<'_>> {
        Some(match self.text("incremental_strategy")? {
            "default" => return None,
            "append" => Strategy::Append,
            "delete+insert" => Strategy::DeleteInsert,
            "merge" => Strategy::Merge,
            "microbatch" => Strategy::Microbatch,
            "changed_keys" if !self.means_its_own => Strategy::ChangedKeys,
            "auto" if !self.means_its_own => Strategy::Auto,
            other => Strategy::Custom(other),
        })
    }

    pub(crate) fn unique_key(&self) -> Vec<&str> {
        self.texts("unique_key")
            .into_iter()
            .flat_map(key_parts)
            .collect()
    }

    /// `None` is distinct from `ignore`: only a model that says so may lose a column in silence.
    pub(crate) fn on_schema_change(&self) -> Option<OnSchemaChange> {
        Some(match self.explicit("on_schema_change")?.as_str()? {
            "fail" => OnSchemaChange::Fail,
            "append_new_columns" => OnSchemaChange::AppendNewColumns,
            "sync_all_columns" => OnSchemaChange::SyncAllColumns,
            _ => OnSchemaChange::Ignore,
        })
    }

    /// Whether this node is rebuilt, given what the call asks for.
    pub(crate) fn full_refresh(&self, requested: bool) -> bool {
        self.flag("full_refresh").unwrap_or(requested)
    }

    pub(crate) fn is_private(&self) -> bool {
        self.text("access") == Some("private")
    }

    pub(crate) fn is_public(&self) -> bool {
        self.text("access") == Some("public")
    }

    pub(crate) fn severity(&self) -> Severity {
        match self.text("severity") {
            Some(severity) if severity.eq_ignore_ascii_case("warn") => Severity::Warn,
            _ => Severity::Error,
        }
    }

    pub(crate) fn store_failures(&self) -> Option<bool> {
        match self.text("store_failures_as") {
            Some(kind) => Some(kind != "ephemeral"),
            None => self.flag("store_failures"),
        }
    }

    pub(crate) fn enforces_contract(&self) -> bool {
        self.explicit("contract")
            .is_some_and(|contract| contract["enforced"] == true)
    }

    pub(crate) fn column_types(&self) -> IndexMap<String, String> {
        let declared = self.explicit("column_types").and_then(Json::as_object);
        let entry =
            |(name, kind): (&String, &Json)| Some((name.clone(), kind.as_str()?.to_owned()));
        declared.into_iter().flatten().filter_map(entry).collect()
    }

    pub(crate) fn hooks(&self, time: HookTime) -> impl Iterator<Item = Hook<'_>> {
        let key = match time {
            HookTime::Before => "pre-hook",
            HookTime::After => "post-hook",
        };
        let hooks = self.explicit(key).and_then(Json::as_array);
        hooks.into_iter().flatten().filter_map(|hook| {
            let in_transaction = hook["transaction"].as_bool()?;
            Some(Hook {
                sql: hook["sql"].as_str()?,
                in_transaction,
            })
        })
    }
}

impl serde::Serialize for Config {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.entries())
    }
}

/// The columns or expressions of one `unique_key` text, which may be written `a, b`.
pub(crate) fn key_parts(key: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0_i32, None);
    let separates = move |character: char| {
        match (quote, character) {
            (None, '\'' | '"' | '`') => quote = Some(character),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
        character == ',' && depth == 0 && quote.is_none()
    };
    key.split(separates)
        .map(str::trim)
        .filter(|part| !part.is_empty())
}
