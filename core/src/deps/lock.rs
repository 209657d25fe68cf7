//! package-lock.yml, in a form that dbt and weirline both accept from the other.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value as Json;
use sha1::{Digest, Sha1};
use tempfile::TempPath;

use super::files::Document;
use super::requirement::{Requirement, Source};
use super::resolve::Pinned;
use crate::context::Base;
use crate::diagnostic::{Error, Result};
use crate::yaml::{self, Yaml};

const FILE: &str = "package-lock.yml";

pub(super) struct Lock(PathBuf);

/// A new lock beside the old one. It is removed unless it is saved.
pub(super) struct Prepared(TempPath, PathBuf);

impl Lock {
    pub(super) fn at(root: &Path) -> Self {
        Self(root.join(FILE))
    }

    pub(super) fn exists(&self) -> bool {
        self.0.exists()
    }

    /// `None` unless the lock was made from the packages that have this hash.
    pub(super) fn entries_for(
        &self,
        base: &Arc<Base>,
        hash: &str,
    ) -> Result<Option<Vec<Requirement>>> {
        let document = Document::read(&self.0, FILE, &base.foundation.secrets)?;
        document
            .filter(|it| it.yaml.get("sha1_hash").and_then(Yaml::as_str) == Some(hash))
            .map(|it| it.requirements(base, None))
            .transpose()
    }

    pub(super) fn prepare(&self, pinned: &[Pinned], hash: &str, base: &Base) -> Result<Prepared> {
        let entries: String = pinned.iter().map(entry).collect();
        let list = if pinned.is_empty() { " []" } else { &entries };
        let path = self
            .0
            .with_file_name(format!(".{FILE}.{}", base.invocation.id));
        let failed = |cause| Error::io("write", &self.0, &cause);
        let prepared = TempPath::try_from_path(path).map_err(failed)?;
        let text = format!("packages:{list}\nsha1_hash: {}\n", scalar(hash));
        fs::write(&prepared, text).map_err(failed)?;
        Ok(Prepared(prepared, self.0.clone()))
    }
}

impl Prepared {
    pub(super) fn save(self) -> Result<()> {
        let Self(prepared, path) = self;
        let saved = prepared.persist(&path);
        saved.map_err(|cause| Error::io("write", &path, &cause.error))
    }
}

fn entry(package: &Pinned) -> String {
    let version = package.version.as_deref();
    let mut fields = match &package.requirement.source {
        Source::Hub { package, .. } => vec![("package", Some(&**package)), ("version", version)],
        Source::Git {
            address,
            subdirectory,
            ..
        } => vec![
            ("git", Some(&*address.locked)),
            ("revision", version),
            ("subdirectory", subdirectory.as_deref()),
        ],
        Source::Tarball { address, .. } => vec![("tarball", Some(&*address.locked))],
        Source::Local(path) => vec![("local", Some(&**path))],
    };
    fields.push(("name", Some(&package.name)));
    fields.sort();
    let line = |(key, value): (&str, Option<&str>)| Some(format!("{key}: {}", scalar(value?)));
    format!(
        "\n  - {}",
        fields.into_iter().filter_map(line).join("\n    ")
    )
}

/// Quoted only where PyYAML would, so that the two tools do not rewrite each other's lines.
fn scalar(text: &str) -> String {
    let reads_back = yaml::parse(FILE, text).is_ok_and(|read| read.as_str() == Some(text));
    match text {
        _ if text.contains(char::is_control) => Json::from(text).to_string(),
        _ if reads_back && yaml::reads_as_text(text) => text.to_owned(),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

/// dbt's `sha1_hash`: of the entries as Python's `json.dumps` writes them, sorted.
pub(super) fn hash(requirements: &[Requirement]) -> String {
    let entries = requirements.iter().map(|it| python_json(&it.hashed));
    hex::encode(Sha1::digest(entries.sorted().join("\n")))
}

fn python_json(value: &Json) -> String {
    let member = |(key, value): (&String, _)| {
        format!(
            "{}: {}",
            python_json(&key.as_str().into()),
            python_json(value)
        )
    };
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte < 0x7f => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    match value {
        Json::Array(items) => format!("[{}]", items.iter().map(python_json).join(", ")),
        Json::Object(entries) => format!("{{{}}}", entries.iter().map(member).join(", ")),
        scalar => scalar.to_string().encode_utf16().map(escaped).collect(),
    }
}
