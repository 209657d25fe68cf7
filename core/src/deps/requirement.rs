//! One entry of a list of packages.

use std::fmt;
use std::path::{Component, Path};

use serde_json::{Value as Json, json};

use super::address::Address;
use super::problem;
use super::version::Bound;
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::manifest::Settings;
use crate::yaml::text_of;

#[derive(Clone)]
pub(super) enum Source {
    Hub {
        package: String,
        bounds: Vec<Bound>,
        prereleases: bool,
    },
    Git {
        address: Address,
        revision: Option<String>,
        subdirectory: Option<String>,
        warn_unpinned: bool,
    },
    Tarball {
        address: Address,
        name: String,
    },
    Local(String),
}

/// The keys of each kind of entry, beside `name`. The first says which kind it is.
const KINDS: [&[&str]; 4] = [
    &[
        "package",
        "version",
        "install_prerelease",
        "install-prerelease",
    ],
    &["git", "revision", "subdirectory", "warn-unpinned"],
    &["tarball"],
    &["local"],
];

#[derive(Clone)]
pub(super) struct Requirement {
    pub(super) source: Source,
    /// The package that asks, or else the project's own file.
    pub(super) asker: String,
    /// Has no message: only the place of the entry in the project's files, or of the one that led to it.
    pub(super) place: Diagnostic,
    /// The entry as dbt hashes it.
    pub(super) hashed: Json,
}

impl Requirement {
    pub(super) fn read(
        (rendered, written): (&Json, &Json),
        asker: &str,
        place: Diagnostic,
        secrets: &Secrets,
    ) -> Result<Self> {
        let entry = Entry {
            rendered,
            written,
            secrets,
        };
        let source = entry
            .source()
            .map_err(|error| error.map(|it| placed(it, &place)))?;
        Ok(Self {
            hashed: entry.hashed(&source),
            source,
            asker: asker.to_owned(),
            place,
        })
    }

    /// Points at this entry, unless the error has a place already.
    pub(super) fn blame(&self, error: impl Into<Error>) -> Error {
        error.into().map(|it| self.placed(it))
    }

    pub(super) fn placed(&self, diagnostic: Diagnostic) -> Diagnostic {
        placed(diagnostic, &self.place)
    }
}

fn placed(diagnostic: Diagnostic, place: &Diagnostic) -> Diagnostic {
    if diagnostic.path.is_some() || diagnostic.code == Code::Cancelled {
        return diagnostic;
    }
    Diagnostic {
        code: diagnostic.code,
        message: diagnostic.message,
        hint: diagnostic.hint,
        ..place.clone()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hub { package: text, .. } | Self::Local(text) => f.write_str(text),
            Self::Git { address, .. } | Self::Tarball { address, .. } => address.fmt(f),
        }
    }
}

impl Source {
    pub(super) fn address(&mut self) -> Option<&mut Address> {
        match self {
            Self::Git { address, .. } | Self::Tarball { address, .. } => Some(address),
            Self::Hub { .. } | Self::Local(_) => None,
        }
    }
}

/// Whether it can be one part of a path or a URL, and nothing more.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_plain = |it: char| it.is_alphanumeric() || "_-.".contains(it);
    !name.is_empty() && !name.starts_with('.') && name.chars().all(is_plain)
}

/// Whether it stays below the folder that it starts from.
pub(super) fn leads_down(path: &Path) -> bool {
    let is_down = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    path.components().all(is_down)
}

struct Entry<'a> {
    rendered: &'a Json,
    written: &'a Json,
    secrets: &'a Secrets,
}

impl Entry<'_> {
    fn source(&self) -> Result<Source> {
        Ok(match self.kind()? {
            "package" => self.hub()?,
            "git" => self.git()?,
            "tarball" => Source::Tarball {
                address: self.address("tarball")?,
                name: self.required("name")?,
            },
            _ => Source::Local(self.required("local")?),
        })
    }

    fn kind(&self) -> Result<&'static str> {
        if let Some(name) = self.text("private")? {
            let message = format!("'{name}' is a `private` package, which is not supported");
            let hint = "list it as a `git` package, with a token from env_var() in its URL";
            return Err(Diagnostic::new(Code::Unsupported, message)
                .with_hint(hint)
                .into());
        }
        let is_kind = |keys: &&[&str]| self.rendered.get(keys[0]).is_some();
        let keys = KINDS.into_iter().find(is_kind).ok_or_else(|| {
            let message = "an entry of 'packages' needs one of package, git, tarball and local";
            problem(message, "for example: - package: dbt-labs/dbt_utils")
        })?;
        let mut given = self
            .rendered
            .as_object()
            .into_iter()
            .flat_map(Settings::keys);
        let Some(unknown) = given.find(|key| *key != "name" && !keys.contains(&key.as_str()))
        else {
            return Ok(keys[0]);
        };
        let message = format!("a `{}` entry has no key '{unknown}'", keys[0]);
        let problem = Diagnostic::new(Code::Package, message);
        Err(problem
            .with_near_match(unknown, keys.iter().copied(), "remove it")
            .into())
    }

    fn hub(&self) -> Result<Source> {
        let package = self.required("package")?;
        let parts = package.split_once('/');
        if !parts.is_some_and(|(owner, name)| is_plain_name(owner) && is_plain_name(name)) {
            let message = format!("'{package}' is not an owner and a name on the hub");
            return Err(problem(message, "for example: package: dbt-labs/dbt_utils").into());
        }
        let versions = match &self.rendered["version"] {
            Json::Array(items) if !items.is_empty() => items.iter().map(text_of).collect(),
            _ => vec![self.required("version")?],
        };
        let bound = |text: &String| {
            let hint = "give three numbers, as in 1.3.0, or a range, as in ['>=1.3.0', '<2.0.0']";
            Bound::parse(text)
                .ok_or_else(|| problem(format!("'{text}' is no version"), hint).into())
        };
        let prereleases = self.flag("install_prerelease")?;
        Ok(Source::Hub {
            package,
            bounds: versions.iter().map(bound).collect::<Result<_>>()?,
            prereleases: prereleases.or(self.flag("install-prerelease")?) == Some(true),
        })
    }

    fn git(&self) -> Result<Source> {
        let subdirectory = self.text("subdirectory")?;
        if let Some(path) = subdirectory.as_ref().filter(|it| !leads_down(it.as_ref())) {
            let message = format!("the subdirectory '{path}' lies outside its repository");
            return Err(problem(message, "give a path from the top of the repository").into());
        }
        Ok(Source::Git {
            address: self.address("git")?,
            revision: self.text("revision")?,
            subdirectory,
            warn_unpinned: self.flag("warn-unpinned")? != Some(false),
        })
    }

    fn address(&self, key: &str) -> Result<Address> {
        let url = self.required(key)?;
        Ok(Address::new(
            &url,
            &text_of(&self.written[key]),
            self.secrets,
        ))
    }

    fn text(&self, key: &str) -> Result<Option<String>> {
        match &self.rendered[key] {
            Json::Null => Ok(None),
            value @ (Json::String(_) | Json::Number(_)) => Ok(Some(text_of(value))),
            _ => Err(problem(format!("'{key}' must be text"), "put quotes around it").into()),
        }
    }

    fn required(&self, key: &str) -> Result<String> {
        let text = self.text(key)?.filter(|text| !text.is_empty());
        let hint = format!("write `{key}: …` in this entry");
        text.ok_or_else(|| problem(format!("the package has no '{key}'"), hint).into())
    }

    fn flag(&self, key: &str) -> Result<Option<bool>> {
        match &self.rendered[key] {
            value @ (Json::Null | Json::Bool(_)) => Ok(value.as_bool()),
            _ => {
                let message = format!("'{key}' must be true or false");
                Err(problem(message, "take away any quotes, or add `| as_bool`").into())
            }
        }
    }

    /// With the defaults of its kind, and a copy of itself as it was written.
    fn hashed(&self, source: &Source) -> Json {
        let mut fields = match source {
            Source::Hub { .. } => json!({ "install_prerelease": false }),
            Source::Git { .. } => {
                json!({ "revision": null, "subdirectory": null, "warn-unpinned": null })
            }
            Source::Tarball { .. } | Source::Local(_) => json!({}),
        };
        for (key, value) in self.rendered.as_object().into_iter().flatten() {
            if key != "name" || !value.is_null() {
                fields[key] = value.clone();
            }
        }
        fields["unrendered"] = self.written.clone();
        fields.sort_all_objects();
        fields
    }
}
