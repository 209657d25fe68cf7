//! The few things that `deps` reads of a project or a package, with no profile and no parse.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use itertools::Itertools;
use serde_json::Value as Json;

use super::requirement::Requirement;
use super::{address, problem};
use crate::context::Base;
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::template::{self, Source};
use crate::yaml::{self, Yaml, YamlValue};

const OWN_FOLDERS: [(&str, &str); 6] = [
    ("model-paths", "models"),
    ("seed-paths", "seeds"),
    ("test-paths", "tests"),
    ("macro-paths", "macros"),
    ("snapshot-paths", "snapshots"),
    ("analysis-paths", "analyses"),
];

/// A YAML file.
pub(super) struct Document {
    shown: String,
    text: String,
    pub(super) yaml: Yaml,
}

impl Document {
    /// `None` if there is no such file.
    pub(super) fn read(path: &Path, shown: &str, secrets: &Secrets) -> Result<Option<Self>> {
        let bytes = match fs::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|cause| Error::io("read", path, &cause))?,
        };
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        address::hide_credentials(&text, secrets);
        Ok(Some(Self {
            yaml: yaml::parse(shown, &text)?,
            shown: shown.to_owned(),
            text,
        }))
    }

    fn place(&self, diagnostic: Diagnostic, line: usize) -> Diagnostic {
        diagnostic.in_file(&self.shown).at_line(&self.text, line)
    }

    fn render(&self, base: &Arc<Base>, yaml: &Yaml) -> Result<Json> {
        match &yaml.value {
            YamlValue::Text(text) if template::has_jinja(text) => {
                let source = Source {
                    path: &self.shown,
                    text,
                    first_line: yaml.line,
                };
                let whole_line = |it| self.place(Diagnostic { column: None, ..it }, yaml.line);
                base.render_native(source).map_err(|it| it.map(whole_line))
            }
            YamlValue::List(items) => items.iter().map(|it| self.render(base, it)).collect(),
            YamlValue::Map(entries) => entries
                .iter()
                .map(|entry| Ok((&entry.key, self.render(base, &entry.value)?)))
                .collect(),
            _ => Ok(yaml.to_json()),
        }
    }

    /// The entries under `packages`. `parent` is what asked for the package that this file is in.
    pub(super) fn requirements(
        &self,
        base: &Arc<Base>,
        parent: Option<&Requirement>,
    ) -> Result<Vec<Requirement>> {
        let list = self.yaml.get("packages");
        if let Some(list) = list.filter(|it| !matches!(it.value, YamlValue::List(_))) {
            let message = format!("'packages' must be a list, and is {}", list.kind());
            let problem = problem(message, "start each entry with `- `");
            return Err(self.place(problem, list.line).into());
        }
        let read = |entry: &Yaml| {
            let values = (&self.render(base, entry)?, &entry.to_json());
            let (asker, place) = match parent {
                Some(parent) => (parent.source.to_string(), parent.place.clone()),
                None => (self.shown.clone(), self.place(problem("", ""), entry.line)),
            };
            Requirement::read(values, &asker, place, &base.foundation.secrets)
        };
        list.map_or(&[][..], Yaml::items).iter().map(read).collect()
    }
}

pub(super) struct ProjectFiles<'a> {
    base: &'a Arc<Base>,
    pub(super) folder: &'a Path,
    /// What stands before the names of its files in messages.
    prefix: &'a str,
    project: Document,
}

impl<'a> ProjectFiles<'a> {
    pub(super) fn read(base: &'a Arc<Base>, folder: &'a Path, prefix: &'a str) -> Result<Self> {
        let (path, shown) = (
            folder.join("dbt_project.yml"),
            format!("{prefix}dbt_project.yml"),
        );
        let project =
            Document::read(&path, &shown, &base.foundation.secrets)?.ok_or_else(|| {
                let place = prefix.strip_suffix('/').map(Path::new).unwrap_or(folder);
                let message = format!("there is no dbt_project.yml in {}", place.display());
                Diagnostic::new(Code::InvalidProject, message)
                    .with_hint("give the folder that holds it")
            })?;
        Ok(Self {
            base,
            folder,
            prefix,
            project,
        })
    }

    /// One text or a list of them.
    fn texts(&self, key: &str) -> Result<Option<Vec<String>>> {
        let Some(yaml) = self.project.yaml.get(key) else {
            return Ok(None);
        };
        let items = match self.project.render(self.base, yaml)? {
            Json::Array(items) => items,
            one => vec![one],
        };
        let text = |item: &Json| item.as_str().map(str::to_owned);
        Ok(Some(items.iter().filter_map(text).collect()))
    }

    fn text(&self, key: &str) -> Result<Option<String>> {
        Ok(self.texts(key)?.and_then(|mut texts| texts.pop()))
    }

    /// Points at a key of dbt_project.yml.
    pub(super) fn blame(&self, key: &str, diagnostic: Diagnostic) -> Error {
        let line = self.project.yaml.get(key).map_or(1, |value| value.line);
        self.project.place(diagnostic, line).into()
    }

    pub(super) fn name(&self) -> Result<String> {
        let unnamed = || problem("the project has no name", "for example: name: analytics");
        self.text("name")?
            .ok_or_else(|| self.blame("name", unnamed()))
    }

    pub(super) fn install_path(&self) -> Result<PathBuf> {
        let path = self.text("packages-install-path")?;
        Ok(self.folder.join(path.as_deref().unwrap_or("dbt_packages")))
    }

    pub(super) fn own_folders(&self) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for (key, default) in OWN_FOLDERS {
            folders.extend(self.texts(key)?.unwrap_or_else(|| vec![default.to_owned()]));
        }
        Ok(folders.iter().map(|it| self.folder.join(it)).collect())
    }

    pub(super) fn requirements(&self, parent: Option<&Requirement>) -> Result<Vec<Requirement>> {
        match listing(self.folder, self.prefix, &self.base.foundation.secrets)? {
            Some(listing) => listing.requirements(self.base, parent),
            None => Ok(Vec::new()),
        }
    }
}

/// Whichever of packages.yml and dependencies.yml lists the packages.
fn listing(folder: &Path, prefix: &str, secrets: &Secrets) -> Result<Option<Document>> {
    let read = |name| Document::read(&folder.join(name), &format!("{prefix}{name}"), secrets);
    let packages = read("packages.yml")?;
    let dependencies = read("dependencies.yml")?.filter(|it| it.yaml.get("packages").is_some());
    let Some(packages) = packages.filter(|it| it.yaml.value != YamlValue::Null) else {
        return Ok(dependencies);
    };
    let keys = packages.yaml.entries();
    let problem = match dependencies {
        None if keys.iter().any(|entry| entry.key == "packages") => return Ok(Some(packages)),
        None => problem(
            "the file has no key 'packages'",
            "list the packages under `packages:`",
        ),
        Some(_) if packages.yaml.get("packages").is_none() => return Ok(dependencies),
        Some(_) => problem(
            "both packages.yml and dependencies.yml list packages",
            "move them into one of the two",
        ),
    };
    Err(packages.place(problem, packages.yaml.line).into())
}

/// Refuses a project that lists more packages than it has installed.
pub(crate) fn check_installed(root: &Path, installed: usize) -> Result<()> {
    // What is wrong with the file itself is for `deps` to say.
    let Ok(Some(listing)) = listing(root, "", &Secrets::default()) else {
        return Ok(());
    };
    let identity = |entry: &Yaml| {
        let keys = [
            "package",
            "git",
            "subdirectory",
            "tarball",
            "local",
            "private",
        ];
        keys.map(|key| entry.get(key).and_then(Yaml::as_str).map(str::to_owned))
    };
    let entries = listing.yaml.get("packages").map_or(&[][..], Yaml::items);
    let listed = entries.iter().unique_by(|entry| identity(entry)).count();
    if installed >= listed {
        return Ok(());
    }
    let message = format!("listed packages are not installed: {installed} of {listed} are there");
    let problem = problem(message, "run `weirline deps`");
    Err(problem.in_file(&listing.shown).into())
}
