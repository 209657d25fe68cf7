//! The keys of a dbt-duckdb profile.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::paths;
use super::setup::unquoted;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::warehouse::Site;
use crate::warehouse::credentials::without_secrets;
use crate::warehouse::keys::{Object, check_spelling, invalid, key};
use crate::warehouse::reach::{Address, Database};

/// Keys that would silently change where and how models are built if they were misspelt.
const KEYS: [&str; 8] = [
    "path",
    "database",
    "schema",
    "settings",
    "config_options",
    "attach",
    "extensions",
    "secrets",
];
const UNSUPPORTED_KEYS: [&str; 4] = ["plugins", "filesystems", "remote", "extension_repositories"];

pub(super) struct Profile<'a> {
    output: &'a Object,
    pub(super) path: String,
    pub(super) schema: String,
    pub(super) external_root: Option<String>,
    pub(super) settings: Object,
    pub(super) config_options: Object,
    pub(super) attach: Vec<Attachment>,
    pub(super) extensions: Vec<Extension>,
    pub(super) secrets: Vec<Object>,
    pub(super) lock_timeout: Duration,
}

#[derive(Deserialize)]
pub(super) struct Attachment {
    pub(super) path: String,
    pub(super) alias: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    secret: Option<String>,
    read_only: Option<bool>,
    options: Option<Object>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a name, or a name and a repo")]
pub(super) enum Extension {
    Named(String),
    FromRepository { name: String, repo: String },
}

impl<'a> Profile<'a> {
    pub(super) fn read(output: &'a Object) -> Result<Self> {
        check_spelling(output, &KEYS, &[])?;
        let mut secrets: Vec<Object> = key(output, "secrets")?.unwrap_or_default();
        secrets.extend(credential_provider(output)?);
        let seconds = key(output, "lock_timeout")?.unwrap_or(10.0);
        Ok(Self {
            output,
            path: key(output, "path")?.unwrap_or_else(|| ":memory:".to_owned()),
            schema: key(output, "schema")?.unwrap_or_else(|| "main".to_owned()),
            external_root: key(output, "external_root")?,
            settings: key(output, "settings")?.unwrap_or_default(),
            config_options: key(output, "config_options")?.unwrap_or_default(),
            attach: key(output, "attach")?.unwrap_or_default(),
            extensions: key(output, "extensions")?.unwrap_or_default(),
            secrets,
            lock_timeout: Duration::try_from_secs_f64(seconds)
                .map_err(|_| invalid("lock_timeout", "expected a number of seconds"))?,
        })
    }

    /// The catalog that models go to: the file's own, or an attached one.
    pub(super) fn database(&self, site: &Site) -> Result<String> {
        if self.path.is_empty() {
            return Err(invalid("path", "it is empty").into());
        }
        let own = catalog_name(&self.path, site);
        let Some(wanted) = key::<String>(self.output, "database")? else {
            return Ok(own);
        };
        if wanted == own || wanted == stem(&self.path) {
            return Ok(own);
        }
        let is_attached = self.attach.iter().any(|attached| match &attached.alias {
            Some(alias) => *alias == wanted,
            None => catalog_name(&attached.path, site) == wanted,
        });
        if is_attached || self.unsupported().is_some() {
            return Ok(wanted);
        }
        let problem = format!("{wanted} is neither the file's name nor an attached database");
        let hint = format!("remove the key, or set it to {own}");
        Err(invalid("database", &problem).with_hint(hint).into())
    }

    /// Its own, which `memory` tells from others if it is no file, and the attached ones.
    pub(super) fn databases(&self, memory: Option<Uuid>, site: &Site) -> Vec<Database> {
        let database = |path: &str, alias: Option<&str>, is_native: bool| Database {
            name: alias.map_or_else(|| catalog_name(path, site), |it| unquoted(it).to_owned()),
            address: match paths::local(path, site).filter(|_| is_native) {
                Some(file) => Address::File(paths::canonical(&file)),
                None if paths::is_memory(path) => {
                    Address::Other(memory.unwrap_or_else(Uuid::new_v4).to_string())
                }
                None => Address::Other(path.to_owned()),
            },
        };
        let attached = self.attach.iter().map(|it| {
            let kind = it.options().ok().and_then(|mut it| it.remove("type"));
            let is_native = kind.is_none_or(|kind| kind == "duckdb");
            database(&it.path, it.alias.as_deref(), is_native)
        });
        let own = database(&self.path, None, true);
        std::iter::once(own).chain(attached).collect()
    }

    pub(super) fn unsupported(&self) -> Option<Error> {
        let is_set = |key: &&str| match self.output.get(*key) {
            None | Some(Value::Null) => false,
            Some(value) => value.as_array().is_none_or(|items| !items.is_empty()),
        };
        let is_motherduck = |path: &str| matches!(paths::scheme(path), Some("md" | "motherduck"));
        let what = if let Some(key) = UNSUPPORTED_KEYS.into_iter().find(is_set) {
            format!("'{key}'")
        } else if is_motherduck(&self.path) {
            "MotherDuck (md:) as the 'path'".to_owned()
        } else if paths::scheme(&self.path) == Some("ducklake") {
            "DuckLake as the 'path'".to_owned()
        } else if self.attach.iter().any(|one| is_motherduck(&one.path)) {
            "MotherDuck (md:) in 'attach'".to_owned()
        } else {
            return None;
        };
        let message = format!("{what} is not supported in a DuckDB profile");
        let problem = Diagnostic::new(Code::Unsupported, message);
        Some(problem.with_hint("use a target without it").into())
    }

    pub(super) fn target_fields(&self, site: &Site) -> Result<Object> {
        let defaults = [
            ("database", json!(self.database(site)?)),
            ("schema", json!(self.schema)),
            ("path", json!(self.path)),
            ("config_options", Value::Null),
            ("extensions", Value::Null),
            ("extension_repositories", Value::Null),
            ("settings", json!({})),
            ("external_root", json!(".")),
            ("use_credential_provider", Value::Null),
            ("attach", Value::Null),
            ("filesystems", Value::Null),
            ("plugins", Value::Null),
            ("disable_transactions", json!(false)),
        ];
        let fields = defaults.into_iter().map(|(name, default)| {
            let given = self.output.get(name).filter(|value| !value.is_null());
            let value = match (name, given) {
                ("database" | "schema", _) | (_, None) => default,
                (_, Some(value)) => without_secrets(value),
            };
            (name.to_owned(), value)
        });
        Ok(fields.collect())
    }
}

impl Attachment {
    /// The options of `attach`, with lowercase names, wherever the profile puts them.
    pub(super) fn options(&self) -> Result<Object> {
        let given = self.options.iter().flatten();
        let mut options: Object = given
            .filter(|(_, value)| !value.is_null())
            .map(|(name, value)| (name.to_lowercase(), value.clone()))
            .collect();
        let direct = [
            ("type", json!(self.kind)),
            ("secret", json!(self.secret)),
            ("read_only", json!(self.read_only.filter(|on| *on))),
        ];
        for (name, value) in direct.into_iter().filter(|(_, value)| !value.is_null()) {
            if options.insert(name.to_owned(), value).is_some() {
                let problem = format!("{name} is given both beside the path and under options");
                return Err(invalid("attach", &problem).into());
            }
        }
        Ok(options)
    }
}

fn credential_provider(output: &Object) -> Result<Option<Object>> {
    match key::<String>(output, "use_credential_provider")?.as_deref() {
        None => Ok(None),
        Some("aws") => Ok(Some(Object::from_iter([
            ("type".to_owned(), json!("s3")),
            ("provider".to_owned(), json!("credential_chain")),
        ]))),
        Some(_) => Err(invalid("use_credential_provider", "expected aws").into()),
    }
}

fn stem(path: &str) -> &str {
    let file = path.rsplit(['/', '\\', ':']).next().unwrap_or(path);
    file.split('.')
        .find(|part| !part.is_empty())
        .unwrap_or(file)
}

/// DuckDB names a catalog after the file that links lead to, and avoids its reserved names.
fn catalog_name(path: &str, site: &Site) -> String {
    if paths::is_memory(path) {
        return "memory".to_owned();
    }
    let file = paths::local(path, site).map(|file| paths::canonical(&file));
    let file = file.as_ref().and_then(|file| file.to_str());
    match stem(file.unwrap_or(path)) {
        reserved @ ("main" | "temp" | "system") => format!("{reserved}_db"),
        name => name.to_owned(),
    }
}
