//! Where a project lies in its git repository.

use std::fs;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Repository {
    pub(super) root: PathBuf,
    /// Leads from the root to the project's folder.
    project: Vec<String>,
}

impl Repository {
    /// Outside a repository, the project's folder stands for the root.
    pub(crate) fn around(project: &Path) -> Self {
        let project = fs::canonicalize(project).unwrap_or_else(|_| project.to_owned());
        let root = project.ancestors().find(|it| it.join(".git").exists());
        let root = root.unwrap_or(&project);
        let below = project.strip_prefix(root).into_iter().flatten();
        Self {
            project: below.map(|it| it.to_string_lossy().into()).collect(),
            root: root.to_owned(),
        }
    }

    /// A path from the project's folder, as one from the root.
    pub(crate) fn path(&self, path: &str) -> String {
        let mut parts = Vec::from_iter(self.project.iter().map(String::as_str));
        for part in path.split('/') {
            match part {
                ".." => drop(parts.pop()),
                _ => parts.push(part),
            }
        }
        parts.join("/")
    }
}
