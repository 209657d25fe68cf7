//! A profile as the options and statements that prepare a database.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use uuid::Uuid;

use super::dialect::DUCKDB;
use super::paths;
use super::profile::{Attachment, Extension, Profile};
use crate::diagnostic::Result;
use crate::warehouse::keys::invalid;
use crate::warehouse::{Dialect, Site};
use crate::yaml::text_of;

const AUTOINSTALL: &str = "autoinstall_known_extensions";

/// Everything that all connections to one instance share. Equal setups may share an instance.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Setup {
    pub(super) library: Option<PathBuf>,
    /// Tells one in-memory database from another.
    pub(super) memory: Option<Uuid>,
    /// The driver's options, `path` among them.
    pub(super) options: Vec<(String, String)>,
    /// The database's own file and the attached ones.
    pub(super) files: Vec<DatabaseFile>,
    pub(super) extensions: Vec<Install>,
    pub(super) secrets: Vec<String>,
    pub(super) attach: Vec<String>,
    /// Whether the profile decides if queries may download extensions.
    pub(super) sets_autoinstall: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct DatabaseFile {
    pub(super) path: PathBuf,
    pub(super) read_only: bool,
}

/// The two statements that make an extension available.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Install {
    pub(super) install: String,
    pub(super) load: String,
}

/// `name = value`, as it follows `set`.
pub(super) type Setting = String;

impl Setup {
    pub(super) fn new(profile: &Profile, site: &Site) -> Result<(Self, Vec<Setting>)> {
        let from_environment = site.host.var("WEIRLINE_DUCKDB_LIB");
        let library = from_environment.filter(|path| !path.is_empty());
        let library = library.map(PathBuf::from);
        let mut named = profile.settings.keys().chain(profile.config_options.keys());
        let secrets = profile.secrets.iter().enumerate().map(create_secret);
        let mut setup = Self {
            library: library.or(site.drivers.duckdb.clone()),
            memory: paths::is_memory(&profile.path).then(Uuid::new_v4),
            options: values(&profile.config_options, site).collect(),
            files: Vec::new(),
            extensions: profile.extensions.iter().map(install).collect(),
            secrets: secrets.collect::<Result<_>>()?,
            attach: Vec::new(),
            sets_autoinstall: named.any(|name| name.eq_ignore_ascii_case(AUTOINSTALL)),
        };
        let read_only = setup
            .options
            .iter()
            .any(|(name, value)| name == "access_mode" && value.eq_ignore_ascii_case("read_only"));
        let path = setup.add_file(&profile.path, read_only, site);
        setup.options.push(("path".to_owned(), path));
        setup.options.sort();
        for attachment in &profile.attach {
            setup.add_attachment(attachment, read_only, site)?;
        }
        Ok((setup, settings(profile, site)))
    }

    /// `file` is canonical, and not yet among the setup's.
    pub(super) fn also_reading(&self, file: &Path, name: &str) -> Self {
        let (mut setup, path) = (self.clone(), file.to_owned());
        let (text, name) = (
            DUCKDB.string_literal(&path.to_string_lossy()),
            DUCKDB.quote(name),
        );
        setup
            .attach
            .push(format!("attach {text} as {name} (read_only)"));
        setup.files.push(DatabaseFile {
            path,
            read_only: true,
        });
        setup
    }

    /// Notes a DuckDB file if it is local, and gives the path to open it by.
    fn add_file(&mut self, path: &str, read_only: bool, site: &Site) -> String {
        let Some(path) = paths::local(path, site) else {
            return path.to_owned();
        };
        let path = paths::canonical(&path);
        let text = path.display().to_string();
        if self.files.iter().all(|file| file.path != path) {
            self.files.push(DatabaseFile { path, read_only });
        }
        text
    }

    fn add_attachment(
        &mut self,
        attached: &Attachment,
        read_only: bool,
        site: &Site,
    ) -> Result<()> {
        let options = attached.options()?;
        let read_only = read_only || options.get("read_only") == Some(&Value::Bool(true));
        let kind = options.get("type").map(|kind| text_of(kind).to_lowercase());
        let path = match (kind.as_deref(), paths::scheme(&attached.path)) {
            (_, Some(scheme @ ("sqlite" | "ducklake"))) => {
                let file = &attached.path[scheme.len() + 1..];
                format!("{scheme}:{}", paths::anchored(file, site))
            }
            (None | Some("duckdb"), _) => self.add_file(&attached.path, read_only, site),
            (Some("sqlite" | "ducklake"), _) => paths::anchored(&attached.path, site),
            _ => attached.path.clone(),
        };
        let mut sql = format!("attach if not exists {}", DUCKDB.string_literal(&path));
        if let Some(alias) = &attached.alias {
            sql += &format!(" as {}", DUCKDB.quote(unquoted(alias)));
        }
        let options = options.iter().map(|(name, value)| {
            let value = match value {
                Value::String(text) => DUCKDB.string_literal(unquoted(text)),
                Value::Bool(_) | Value::Number(_) => value.to_string(),
                other => literal(other),
            };
            format!("{} {value}", DUCKDB.quote(name))
        });
        let options: Vec<String> = options.collect();
        if !options.is_empty() {
            sql += &format!(" ({})", options.join(", "));
        }
        self.attach.push(sql);
        Ok(())
    }
}

fn settings(profile: &Profile, site: &Site) -> Vec<Setting> {
    let name = "file_search_path";
    let given = profile.settings.get(name);
    let given = given.or(profile.config_options.get(name)).map(text_of);
    let mut folders = vec![site.root.display().to_string()];
    let given = given.iter().flat_map(|list| list.split(','));
    folders.extend(given.map(|folder| paths::anchored(folder, site)));

    let own = [
        ("errors_as_json".to_owned(), "true".to_owned()),
        (name.to_owned(), folders.join(",")),
    ];
    let others = values(&profile.settings, site).filter(|(other, _)| other != name);
    let assign = |(name, value): (String, String)| {
        let value = DUCKDB.string_literal(&value);
        format!("{} = {value}", DUCKDB.quote(&name))
    };
    own.into_iter().chain(others).map(assign).collect()
}

/// Settings as text, with the folders among them anchored at the project.
fn values(settings: &Map<String, Value>, site: &Site) -> impl Iterator<Item = (String, String)> {
    let given = settings.iter().filter(|(_, value)| !value.is_null());
    given.map(|(name, value)| match value {
        Value::String(folder) if name.ends_with("_directory") && !folder.is_empty() => {
            (name.to_lowercase(), paths::anchored(folder, site))
        }
        _ => (name.to_lowercase(), text_of(value)),
    })
}

fn install(extension: &Extension) -> Install {
    let (name, source) = match extension {
        Extension::Named(name) => (name, String::new()),
        Extension::FromRepository { name, repo } if repo.contains(['/', '\\']) => {
            let address = DUCKDB.string_literal(unquoted(repo));
            (name, format!(" from {address}"))
        }
        Extension::FromRepository { name, repo } => (name, format!(" from {}", DUCKDB.quote(repo))),
    };
    let name = DUCKDB.string_literal(name);
    Install {
        install: format!("install {name}{source}"),
        load: format!("load {name}"),
    }
}

fn create_secret((index, secret): (usize, &Map<String, Value>)) -> Result<String> {
    if !secret.get("type").is_some_and(Value::is_string) {
        let problem = format!("secret {} has no type", index + 1);
        return Err(invalid("secrets", &problem).into());
    }
    let name = match secret.get("name") {
        Some(Value::String(name)) => DUCKDB.quote(name),
        _ => format!("_dbt_secret_{}", index + 1),
    };
    let lifetime = match secret.get("persistent") {
        Some(Value::Bool(true)) => "persistent",
        _ => "temporary",
    };
    let options: Vec<String> = secret
        .iter()
        .filter(|(name, value)| !value.is_null() && *name != "name" && *name != "persistent")
        .map(|(name, value)| format!("{} {}", DUCKDB.quote(name), literal(value)))
        .collect();
    let options = options.join(", ");
    Ok(format!(
        "create or replace {lifetime} secret {name} ({options})"
    ))
}

pub(super) fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(literal).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(entries) => {
            let entries: Vec<String> = entries
                .iter()
                .map(|(name, value)| format!("{}: {}", DUCKDB.string_literal(name), literal(value)))
                .collect();
            format!("map {{{}}}", entries.join(", "))
        }
        scalar => DUCKDB.string_literal(&text_of(scalar)),
    }
}

/// dbt pastes these values into SQL, so some profiles quote them by hand.
pub(super) fn unquoted(text: &str) -> &str {
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or(inside('"')).unwrap_or(text)
}
