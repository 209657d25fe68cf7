//! `check` in weirline.yml: the severity and options of each rule, by folder.

use std::collections::BTreeMap;

use itertools::Itertools;
use regex::Regex;

use super::CheckSeverity;
use super::rules::{Look, RULES, Rule};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{Manifest, Origin, Policy};
use crate::yaml::{Entry, Yaml, YamlValue};

/// What `may_read` takes beside folders.
pub(super) const SOURCES: &str = "sources";
pub(super) const PACKAGES: &str = "packages";

const SEVERITIES: [(&str, Option<CheckSeverity>); 4] = [
    ("off", None),
    ("info", Some(CheckSeverity::Info)),
    ("warn", Some(CheckSeverity::Warn)),
    ("error", Some(CheckSeverity::Error)),
];

/// What an option takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Takes {
    Flag,
    Percent,
    Pattern,
    Names,
    Folders,
}

#[derive(Clone)]
pub(super) enum Value {
    Flag(bool),
    Percent(f64),
    Pattern(Regex),
    Texts(Vec<String>),
}

/// One rule in one folder.
#[derive(Clone, Default)]
pub(super) struct Setting {
    /// `None` where it is off.
    pub(super) severity: Option<CheckSeverity>,
    pub(super) options: BTreeMap<&'static str, Value>,
    /// The nearest folder that sets it, with a `/` at its end unless it is the whole project.
    pub(super) folder: String,
    /// In weirline.yml.
    pub(super) line: usize,
}

impl Setting {
    pub(super) fn is_set(&self, flag: &str) -> bool {
        matches!(self.options.get(flag), Some(Value::Flag(true)))
    }

    pub(super) fn texts(&self, option: &str) -> &[String] {
        match self.options.get(option) {
            Some(Value::Texts(texts)) => texts,
            _ => &[],
        }
    }
}

/// A setting for each of `RULES`, for each folder. The project's own comes first, as "".
pub(crate) struct Standards(BTreeMap<String, Vec<Setting>>);

impl Standards {
    /// It is read here and not with the project, so that a mistake in it stops no build.
    pub(crate) fn read(policy: &Policy, manifest: &Manifest) -> Result<Self> {
        let default = |rule: &&Rule| Setting {
            severity: rule.default,
            ..Setting::default()
        };
        let defaults = RULES.iter().map(default).collect();
        let mut standards = Self(BTreeMap::from([(String::new(), defaults)]));
        let Some((origin, section)) = &policy.check else {
            return Ok(standards);
        };
        let mut reader = Reader {
            origin,
            manifest,
            errors: Vec::new(),
        };
        let mut folders = vec![(String::new(), section)];
        for entry in section
            .get("folders")
            .map_or(&[][..], |it| reader.entries(it))
        {
            folders.extend(
                reader
                    .folder(&entry.key, entry.line)
                    .zip(Some(&entry.value)),
            );
        }
        folders.sort_by_key(|(folder, _)| folder.len());
        for (folder, rules) in folders {
            let mut settings = standards.nearest(&folder).to_vec();
            for entry in reader.entries(rules) {
                if entry.key != "folders" || !std::ptr::eq(rules, section) {
                    reader.rule(entry, &folder, &mut settings);
                }
            }
            standards.0.insert(folder, settings);
        }
        Error::check(reader.errors).map(|()| standards)
    }

    fn nearest(&self, path: &str) -> &[Setting] {
        let mut folders = path.rmatch_indices('/').map(|(end, _)| &path[..=end]);
        let nearest = folders.find_map(|folder| self.0.get(folder));
        nearest.unwrap_or_else(|| &self.0[""])
    }

    /// The setting of the rule at `position` for a file.
    pub(super) fn of(&self, path: &str, position: usize) -> &Setting {
        &self.nearest(path)[position]
    }

    /// Whether some rule needs every model, whichever are selected.
    pub(super) fn compares_models(&self) -> bool {
        let mut all = self.0.values().flat_map(|it| it.iter().zip(RULES));
        all.any(|(it, rule)| it.severity.is_some() && matches!(rule.look, Look::Together(_)))
    }
}

struct Reader<'a> {
    origin: &'a Origin,
    manifest: &'a Manifest,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn error<T>(&mut self, line: usize, message: String, hint: &str) -> Option<T> {
        let problem = Diagnostic::new(Code::InvalidProject, message).with_hint(hint);
        self.errors.push(self.origin.place(problem, line));
        None
    }

    /// The position of `name` among `known`.
    fn choose(&mut self, what: &str, name: &str, line: usize, known: &[&str]) -> Option<usize> {
        let position = known.iter().position(|it| *it == name);
        if position.is_none() {
            let listed = format!("it can be: {}", known.join(", "));
            let problem =
                Diagnostic::new(Code::InvalidProject, format!("there is no {what} '{name}'"))
                    .with_near_match(name, known.iter().copied(), &listed);
            self.errors.push(self.origin.place(problem, line));
        }
        position
    }

    fn entries<'y>(&mut self, yaml: &'y Yaml) -> &'y [Entry] {
        if !matches!(yaml.value, YamlValue::Map(_) | YamlValue::Null) {
            let message = format!("this must be a mapping, and is {}", yaml.kind());
            self.error::<()>(yaml.line, message, "write `name: value`, with no dash");
        }
        yaml.entries()
    }

    /// One that is misspelt would leave its models unchecked.
    fn folder(&mut self, written: &str, line: usize) -> Option<String> {
        let parts = written.split(['/', '\\']);
        let parts = parts.filter(|part| !["", "."].contains(part));
        let folder = String::from_iter(parts.flat_map(|part| [part, "/"]));
        if self.manifest.root.folder.join(&folder).is_dir() {
            return Some(folder);
        }
        let paths = self.manifest.nodes.iter().map(|it| &*it.origin.path);
        let known = paths.flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end]));
        let hint = "give a folder from the one that holds weirline.yml, such as models/marts";
        let problem = Diagnostic::new(
            Code::InvalidProject,
            format!("there is no folder '{written}'"),
        )
        .with_near_match(written, known.unique(), hint);
        self.errors.push(self.origin.place(problem, line));
        None
    }

    /// `name: severity`, or `name: {severity: …, option: …}`.
    fn rule(&mut self, entry: &Entry, folder: &str, settings: &mut [Setting]) -> Option<()> {
        let names = RULES.iter().map(|it| it.name);
        let names = Vec::from_iter(names.chain(folder.is_empty().then_some("folders")));
        let position = self.choose("rule", &entry.key, entry.line, &names)?;
        let (rule, setting) = (RULES.get(position)?, &mut settings[position]);
        (setting.folder, setting.line) = (folder.to_owned(), entry.line);
        let errors = self.errors.len();
        setting.severity = match &entry.value.value {
            YamlValue::Map(_) => setting.severity.or(Some(CheckSeverity::Error)),
            _ => self.severity(&entry.value)?,
        };
        for option in entry.value.entries() {
            self.option(rule, option, setting);
        }
        let mut needed = rule.options.iter().filter(|it| it.1 != Takes::Flag);
        let (name, takes) = needed.next()?;
        if setting.severity.is_some() && setting.options.is_empty() && errors == self.errors.len() {
            let message = format!("the rule '{}' needs '{name}'", rule.name);
            let hint = format!(
                "for example: {}: {{{name}: {}}}",
                rule.name,
                takes.example()
            );
            return self.error(entry.line, message, &hint);
        }
        Some(())
    }

    fn severity(&mut self, yaml: &Yaml) -> Option<Option<CheckSeverity>> {
        let name = match &yaml.value {
            // YAML reads a bare `off` as false.
            YamlValue::Bool(false) => return Some(None),
            YamlValue::Text(name) => name.to_lowercase(),
            _ => {
                let message = format!("this must be a severity, and is {}", yaml.kind());
                return self.error(yaml.line, message, "it can be: off, info, warn, error");
            }
        };
        let name = if name == "warning" { "warn" } else { &name };
        let position = self.choose("severity", name, yaml.line, &SEVERITIES.map(|it| it.0))?;
        Some(SEVERITIES[position].1)
    }

    fn option(&mut self, rule: &Rule, entry: &Entry, setting: &mut Setting) -> Option<()> {
        let names = Vec::from_iter(rule.options.iter().map(|it| it.0).chain(["severity"]));
        let position = self.choose("option", &entry.key, entry.line, &names)?;
        match rule.options.get(position) {
            Some(&(name, takes)) => drop(setting.options.insert(name, self.value(entry, takes)?)),
            None => setting.severity = self.severity(&entry.value)?,
        }
        Some(())
    }

    fn value(&mut self, entry: &Entry, takes: Takes) -> Option<Value> {
        let (yaml, key) = (&entry.value, &entry.key);
        let hint = format!("for example: {key}: {}", takes.example());
        let value = match (takes, &yaml.value) {
            (Takes::Flag, YamlValue::Bool(flag)) => Some(Value::Flag(*flag)),
            (Takes::Percent, _) => percent(yaml).map(Value::Percent),
            (Takes::Pattern, YamlValue::Text(text)) => match Regex::new(text) {
                Ok(pattern) => Some(Value::Pattern(pattern)),
                Err(cause) => {
                    let cause = cause.to_string();
                    let cause = cause.rsplit("error: ").next().unwrap_or_default();
                    let message = format!("'{key}' is not a regular expression: {cause}");
                    return self.error(yaml.line, message, &hint);
                }
            },
            (Takes::Names | Takes::Folders, _) => self.texts(yaml, takes).map(Value::Texts),
            _ => None,
        };
        let message = || format!("'{key}' must be {}", takes.name());
        value.or_else(|| self.error(entry.line, message(), &hint))
    }

    fn texts(&mut self, yaml: &Yaml, takes: Takes) -> Option<Vec<String>> {
        let items = match &yaml.value {
            YamlValue::List(items) => items,
            _ => std::slice::from_ref(yaml),
        };
        let mut text = |item: &Yaml| {
            let text = item.as_str()?;
            let is_folder = takes == Takes::Folders && ![SOURCES, PACKAGES].contains(&text);
            let folder = is_folder.then(|| self.folder(text, item.line));
            Some(folder.flatten().unwrap_or_else(|| text.to_owned()))
        };
        items.iter().map(&mut text).collect()
    }
}

/// A fraction such as 0.8 is refused: as a percentage it would ask for next to nothing.
fn percent(yaml: &Yaml) -> Option<f64> {
    let number = match &yaml.value {
        YamlValue::Text(text) => text.trim_end_matches(['%', ' ']).parse().ok(),
        _ => yaml.to_json().as_f64(),
    };
    number.filter(|it| *it == 0.0 || (1.0..=100.0).contains(it))
}

impl Takes {
    fn name(self) -> &'static str {
        match self {
            Self::Flag => "true or false",
            Self::Percent => "a percentage, from 1 to 100",
            Self::Pattern => "a regular expression",
            Self::Names => "a list of names",
            Self::Folders => "a list of folders",
        }
    }

    fn example(self) -> &'static str {
        match self {
            Self::Flag => "true",
            Self::Percent => "80",
            Self::Pattern => "'^(dim|fct)_'",
            Self::Names => "[domain, contains_pii]",
            Self::Folders => "[models/staging, sources]",
        }
    }
}
