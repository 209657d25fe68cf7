//! The environment and the settings files, as one load saw them.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use foldhash::HashMap;

use super::Replaced;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
use crate::manifest::Origin;
use crate::yaml::{self, Yaml};

/// Remembers what it reads, so that calls between two reloads all see one project.
#[derive(Clone)]
pub(super) struct Disk {
    pub(super) host: Arc<Host>,
    texts: HashMap<PathBuf, Option<Arc<str>>>,
    folders: HashMap<PathBuf, Vec<String>>,
}

/// Unsaved files, by path from the project's folder.
pub(super) type Overlay = Vec<(String, Arc<str>)>;

impl Disk {
    pub(super) fn new(env: &BTreeMap<String, String>) -> Self {
        Self {
            host: Arc::new(Host::capture(env)),
            texts: HashMap::default(),
            folders: HashMap::default(),
        }
    }

    /// `None` if there is no such file.
    pub(super) fn text(&mut self, path: &Path, shown: &str) -> Result<Option<Arc<str>>> {
        if let Some(known) = self.texts.get(path) {
            return Ok(known.clone());
        }
        let text = match fs::read(path) {
            Ok(bytes) => Some(decode(&bytes, shown)?),
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                None
            }
            Err(cause) => return Err(Error::io("read", path, &cause)),
        };
        self.texts.insert(path.to_owned(), text.clone());
        Ok(text)
    }

    /// The YAML file `name` in the folder of a dbt_project.yml.
    pub(super) fn beside(
        &mut self,
        project: &Origin,
        name: &str,
    ) -> Result<Option<(Origin, Yaml)>> {
        let path = [&project.package.prefix, name].concat();
        let Some(text) = self.text(&project.package.folder.join(name), &path)? else {
            return Ok(None);
        };
        let document = yaml::parse(&path, &text)?;
        let origin = Origin {
            package: Arc::clone(&project.package),
            path: path.into(),
            text,
            line: 1,
        };
        Ok(Some((origin, document)))
    }

    /// The names in a folder, sorted. None if there is no such folder.
    pub(super) fn names(&mut self, folder: &Path) -> Vec<String> {
        let list = || {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            names.sort();
            names
        };
        self.folders
            .entry(folder.to_owned())
            .or_insert_with(list)
            .clone()
    }

    /// Makes it seem that the disk holds these files, in folders that may be gone.
    pub(super) fn replace(&mut self, root: &Path, files: &Replaced) {
        for (shown, bytes) in files {
            let path = root.join(shown);
            let steps = path.ancestors().take_while(|it| *it != root);
            let steps = steps.filter_map(|it| it.parent().zip(it.file_name()?.to_str()));
            for (folder, name) in steps.filter(|_| bytes.is_some()) {
                let mut names = self.names(folder);
                if let Err(position) = names.binary_search_by(|it| it.as_str().cmp(name)) {
                    names.insert(position, name.to_owned());
                    self.folders.insert(folder.to_owned(), names);
                }
            }
            let text = bytes.as_ref().and_then(|it| decode(it, shown).ok());
            self.texts.insert(path, text);
        }
    }

    /// Takes in the settings files among `files`, and gives back the others.
    pub(super) fn lay_over(
        &mut self,
        root: &Path,
        files: &BTreeMap<String, String>,
    ) -> Result<Overlay> {
        let mut others = Overlay::new();
        for (given, text) in files {
            let path = slashed(
                Path::new(given)
                    .strip_prefix(root)
                    .unwrap_or(Path::new(given)),
            );
            let text = decode(text.as_bytes(), &path)?;
            match path.rsplit('/').next() {
                Some("dbt_project.yml" | "profiles.yml" | "selectors.yml") => {
                    drop(self.texts.insert(root.join(path), Some(text)))
                }
                _ => others.push((path, text)),
            }
        }
        Ok(others)
    }
}

/// UTF-8, or UTF-16 with a byte-order mark, as Windows tools save it.
pub(super) fn decode(bytes: &[u8], shown: &str) -> Result<Arc<str>> {
    let (text, _, had_errors) = encoding_rs::UTF_8.decode(bytes);
    match text
        .find(char::REPLACEMENT_CHARACTER)
        .filter(|_| had_errors)
    {
        None => Ok(text.into()),
        Some(offset) => {
            let problem = Diagnostic::new(Code::Io, "the file is not UTF-8 text")
                .with_hint("save it as UTF-8");
            Err(problem.in_file(shown).at_offset(&text, offset).into())
        }
    }
}

/// With `/` between its parts, and without `.` parts.
pub(super) fn slashed(path: &Path) -> String {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let joined: PathBuf = parts.collect();
    joined
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}
