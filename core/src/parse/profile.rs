//! Finds the target that a project builds in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Problems;
use super::disk::Disk;
use super::reader::Reader;
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::manifest::{Origin, Settings};
use crate::yaml::{self, Entry, Yaml};

/// The keys whose values an excerpt may show. A mistake can put a password anywhere else.
const HARMLESS_KEYS: [&str; 9] = [
    "type", "target", "threads", "schema", "database", "dbname", "host", "port", "user",
];

/// The keys that say where a target's tables are.
const NAMING_KEYS: [&str; 9] = [
    "type",
    "database",
    "dbname",
    "catalog",
    "project",
    "schema",
    "dataset",
    "path",
    "external_root",
];

const BAD_THREADS: &str = "'threads' must be a whole number above 0";

/// What the caller has said about the profile.
#[derive(Debug, Clone, Default)]
pub(crate) struct ProfileChoice {
    pub(crate) folder: Option<PathBuf>,
    pub(crate) profile: Option<String>,
    pub(crate) target: Option<String>,
    /// Only the target's names are wanted, and this output stands in for how it connects.
    pub(crate) connects_as: Option<Settings>,
    /// Stands for profiles.yml.
    pub(crate) output: Option<Settings>,
}

/// One output of a profile, rendered.
#[derive(Clone, PartialEq)]
pub(crate) struct Profile {
    pub(crate) name: String,
    pub(crate) target: String,
    pub(crate) threads: usize,
    /// The file and the line of each key. `None` where there is no file.
    pub(super) place: Option<(Origin, Vec<(String, usize)>)>,
    /// The project has no profile at all.
    is_fallback: bool,
    pub(super) output: Settings,
    /// The file's `config`, where projects older than `flags` keep theirs.
    pub(super) flags: Settings,
}

impl Profile {
    /// The file that it was read from.
    pub(crate) fn path(&self) -> Option<&str> {
        self.place.as_ref().map(|(origin, _)| &*origin.path)
    }

    /// What to tell a user whose project has no profile.
    pub(crate) fn notice(&self) -> Option<String> {
        let path = self
            .output
            .get("path")
            .and_then(Json::as_str)
            .filter(|_| self.is_fallback)?;
        Some(format!(
            "No profile was found, so this project uses the DuckDB file {path} in its folder"
        ))
    }

    /// Points an error about the output at the key that it quotes.
    pub(super) fn place(&self, error: Error) -> Error {
        let Some((origin, keys)) = &self.place else {
            return error;
        };
        error.map(|diagnostic| {
            let quoted = keys
                .iter()
                .find(|(key, _)| diagnostic.message.contains(&format!("'{key}'")));
            discreet(origin.place(diagnostic, quoted.map_or(origin.line, |(_, line)| *line)))
        })
    }
}

pub(super) struct Search<'a> {
    pub(super) choice: &'a ProfileChoice,
    pub(super) base: &'a Arc<Base>,
    /// dbt_project.yml, at the line that names the profile.
    pub(super) project: Origin,
    pub(super) project_name: String,
    pub(super) named_by_project: Option<String>,
}

impl Search<'_> {
    pub(super) fn find(&self, disk: &mut Disk) -> Result<Profile> {
        let name = self
            .chosen(&self.choice.profile, "DBT_PROFILE")
            .or(self.named_by_project.clone());
        let target = self.chosen(&self.choice.target, "DBT_TARGET");
        if let Some(output) = &self.choice.output {
            return self.given(output, name, target);
        }
        let Some((name, origin)) = name.zip(self.file(disk)?) else {
            return self.without_profile(target);
        };
        let mut problems = Problems::default();
        let document = problems.keep(yaml::parse(&origin.path, &origin.text));
        let mut reader = Reader {
            origin: &origin,
            base: Arc::clone(self.base),
            code: Code::InvalidProfile,
            problems: &mut problems,
        };
        let stand_in = self.choice.connects_as.as_ref();
        let profile = document.and_then(|it| read(&mut reader, &it, (name, target), stand_in));
        Error::check(problems.errors).map_err(|error| error.map(discreet))?;
        profile.ok_or_else(|| Error::new(Code::InvalidProfile, "the profile cannot be read"))
    }

    fn given(
        &self,
        output: &Settings,
        name: Option<String>,
        target: Option<String>,
    ) -> Result<Profile> {
        register_secrets(&self.base.foundation.secrets, output);
        let threads =
            thread_count(output).ok_or_else(|| Error::new(Code::InvalidProfile, BAD_THREADS))?;
        Ok(Profile {
            name: name.unwrap_or_else(|| "default".to_owned()),
            target: target.unwrap_or_else(|| "default".to_owned()),
            threads,
            place: None,
            is_fallback: false,
            output: output.clone(),
            flags: Settings::new(),
        })
    }

    fn chosen(&self, given: &Option<String>, variable: &str) -> Option<String> {
        let set = || {
            self.base
                .foundation
                .host
                .var(variable)
                .filter(|value| !value.is_empty())
        };
        given.clone().or_else(|| set().map(str::to_owned))
    }

    fn file(&self, disk: &mut Disk) -> Result<Option<Origin>> {
        let root = &self.project.package.folder;
        let given = self
            .choice
            .folder
            .clone()
            .or(self.chosen(&None, "DBT_PROFILES_DIR").map(PathBuf::from));
        let home = self
            .base
            .foundation
            .host
            .home()
            .map(|home| home.join(".dbt"));
        let folders = match &given {
            Some(folder) => vec![crate::host::absolute(folder)?],
            None => [Some(root.clone()), home].into_iter().flatten().collect(),
        };
        for path in folders.iter().map(|folder| folder.join("profiles.yml")) {
            let shown = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
            if let Some(text) = disk
                .text(&path, &shown)
                .map_err(|error| error.map(discreet))?
            {
                return Ok(Some(Origin {
                    path: shown.into(),
                    text,
                    line: 1,
                    ..self.project.clone()
                }));
            }
        }
        given
            .as_deref()
            .map_or(Ok(None), |folder| Err(no_file_in(folder)))
    }

    /// A caller who names a target or a profile expects a real one, and must not get a scratch file.
    fn without_profile(&self, target: Option<String>) -> Result<Profile> {
        if let Some(wanted) = target.or(self.chosen(&self.choice.profile, "DBT_PROFILE")) {
            let problem = Diagnostic::new(
                Code::InvalidProfile,
                format!("'{wanted}' was asked for, and no profile was found"),
            );
            let hint =
                "name a `profile` in dbt_project.yml, and put profiles.yml beside it or in ~/.dbt";
            return Err(self
                .project
                .place(problem.with_hint(hint), self.project.line)
                .into());
        }
        let output = [
            ("type", json!("duckdb")),
            ("path", json!(format!("{}.duckdb", self.project_name))),
        ];
        Ok(Profile {
            name: "default".to_owned(),
            target: "dev".to_owned(),
            threads: 4,
            place: None,
            is_fallback: true,
            flags: Settings::new(),
            output: output
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        })
    }
}

fn no_file_in(folder: &Path) -> Error {
    let problem = Diagnostic::new(
        Code::InvalidProfile,
        format!("there is no profiles.yml in {}", folder.display()),
    );
    problem
        .with_hint("check --profiles-dir and DBT_PROFILES_DIR")
        .into()
}

fn read(
    reader: &mut Reader<'_>,
    document: &Yaml,
    (name, target): (String, Option<String>),
    stand_in: Option<&Settings>,
) -> Option<Profile> {
    let profile = &entry(reader, document, &name, "profile")?.value;
    let target = target
        .or_else(|| reader.text(profile, "target"))
        .unwrap_or_else(|| "default".to_owned());
    let outputs = &entry(reader, profile, "outputs", "key")?.value;
    let chosen = entry(reader, outputs, &target, "target")?;
    let entries = chosen.value.entries();
    let output: Settings = entries
        .iter()
        .filter_map(|entry| match stand_in {
            Some(own) => Some((entry.key.clone(), without_credentials(reader, entry, own)?)),
            None => Some((entry.key.clone(), value(reader, entry))),
        })
        .collect();
    register_secrets(&reader.base.foundation.secrets, &output);
    let keys = entries
        .iter()
        .map(|entry| (entry.key.clone(), entry.line))
        .collect();
    let threads = threads(reader, &chosen.value, &output)?;
    Some(Profile {
        name,
        target,
        threads,
        place: Some((reader.origin.at_line(chosen.line), keys)),
        is_fallback: false,
        output,
        flags: reader.mapping(document, "config"),
    })
}

fn entry<'y>(
    reader: &mut Reader<'_>,
    parent: &'y Yaml,
    key: &str,
    what: &str,
) -> Option<&'y Entry> {
    let found = parent.entries().iter().find(|entry| entry.key == key);
    if found.is_none() {
        let names: Vec<&str> = parent
            .entries()
            .iter()
            .map(|entry| entry.key.as_str())
            .collect();
        let problem = Diagnostic::new(
            Code::InvalidProfile,
            format!("profiles.yml has no {what} '{key}'"),
        );
        let hint = match names.is_empty() {
            true => format!("it has none: add `{key}:`, with its settings below it"),
            false => format!("it has: {}", names.join(", ")),
        };
        let problem = problem.with_near_match(key, names.iter().copied(), &hint);
        reader
            .problems
            .errors
            .push(reader.origin.place(problem, parent.line));
    }
    found
}

/// A password may hold what looks like broken Jinja, and is then taken as it stands.
fn value(reader: &mut Reader<'_>, entry: &Entry) -> Json {
    let errors_before = reader.problems.errors.len();
    let rendered = reader.json(&entry.value);
    let is_broken = reader
        .problems
        .errors
        .get(errors_before)
        .is_some_and(|it| it.code == Code::TemplateSyntax);
    if is_broken && Secrets::is_secret_name(&entry.key) {
        reader.problems.errors.truncate(errors_before);
        return entry.value.to_json();
    }
    rendered
}

/// A credential is never read. Any other setting that is no name may be unset too, and is then `own`'s.
fn without_credentials(reader: &mut Reader<'_>, entry: &Entry, own: &Settings) -> Option<Json> {
    let key = entry.key.as_str();
    if Secrets::is_secret_name(key) || key.starts_with("ssl") {
        return own.get(key).cloned();
    }
    let errors_before = reader.problems.errors.len();
    let rendered = value(reader, entry);
    if reader.problems.errors.len() == errors_before || NAMING_KEYS.contains(&key) {
        return Some(rendered);
    }
    reader.problems.errors.truncate(errors_before);
    let ("attach", Json::Array(mut databases)) = (key, rendered) else {
        return own.get(key).cloned();
    };
    // An attached database's path may hold a password. It is then out of everyone's reach.
    for path in databases.iter_mut().filter_map(|it| it.get_mut("path")) {
        if path.is_null() {
            *path = json!("unknown://");
        }
    }
    Some(databases.into())
}

fn register_secrets(secrets: &Secrets, output: &Settings) {
    let (secret, public): (Vec<_>, Vec<_>) = output
        .iter()
        .partition(|(key, _)| Secrets::is_secret_name(key));
    // Masking a password that is also the user's or the schema's name would only garble messages.
    for (_, value) in secret
        .into_iter()
        .filter(|(_, value)| public.iter().all(|(_, other)| other != value))
    {
        match value {
            Json::String(text) => secrets.add(text),
            Json::Number(number) => secrets.add(&number.to_string()),
            _ => {}
        }
    }
}

fn thread_count(output: &Settings) -> Option<usize> {
    let count = match output.get("threads") {
        None | Some(Json::Null) => Some(1),
        Some(Json::String(text)) => text.trim().parse().ok(),
        Some(other) => other.as_u64().map(|count| count as usize),
    };
    count.filter(|count| *count > 0)
}

fn threads(reader: &mut Reader<'_>, written: &Yaml, output: &Settings) -> Option<usize> {
    let count = thread_count(output);
    if count.is_none() {
        let line = written
            .get("threads")
            .map_or(written.line, |threads| threads.line);
        reader.error(line, BAD_THREADS, "for example: threads: 4");
    }
    count
}

/// Hides the value on an excerpt's line.
fn discreet(mut diagnostic: Diagnostic) -> Diagnostic {
    let Some(line) = diagnostic.excerpt.take() else {
        return diagnostic;
    };
    let content = line.trim_start_matches([' ', '\t', '-']);
    let is_key = |key: &str| {
        key.chars()
            .all(|character| character.is_alphanumeric() || "_-".contains(character))
    };
    let kept = match content.split_once(':').filter(|(key, _)| is_key(key)) {
        Some((_, value)) if value.trim().is_empty() => line.len(),
        Some((key, value)) if HARMLESS_KEYS.contains(&key) && !value.contains([':', '=']) => {
            line.len()
        }
        Some((_, value)) => line.len() - value.trim_start().len(),
        None => line.len() - content.len(),
    };
    let mask = if kept < line.len() { "*****" } else { "" };
    Diagnostic {
        excerpt: Some([&line[..kept], mask].concat()),
        column: None,
        ..diagnostic
    }
}
