//! `clean`: removes what dbt_project.yml lists as `clean-targets`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{ChangedPaths, OpenOptions, Project};
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::parse::Setup;

impl Project {
    /// Removes the project's `clean-targets`, by default the target folder. It removes nothing if one
    /// of them lies outside the project or holds the project's own files.
    pub fn clean(folder: impl AsRef<Path>, options: OpenOptions) -> Result<ChangedPaths> {
        let project = Self::unloaded(folder, options)?;
        let loader = &project.inner.loader;
        project.own_call(Verb::Clean, |call| {
            let setup = loader.setup_only(&call.invocation, &call.vars)?;
            let mut paths = setup
                .clean_targets()
                .map_or_else(|| vec![project.target_path(&setup)], <[String]>::to_vec);
            paths.retain(|path| loader.folder.join(path).exists());
            paths
                .iter()
                .try_for_each(|path| check_removable(&loader.folder, &setup, path))?;
            for path in &paths {
                remove(&loader.folder.join(path).components().collect::<PathBuf>())?;
            }
            Ok(ChangedPaths {
                folder: loader.folder.clone(),
                paths,
            })
        })
    }
}

fn check_removable(root: &Path, setup: &Setup, path: &str) -> Result<()> {
    let real =
        |path: &Path| fs::canonicalize(path).map_err(|cause| Error::io("find", path, &cause));
    let (root, target) = (real(root)?, real(&root.join(path))?);
    let mut own = setup
        .own_folders()
        .filter_map(|folder| real(&folder).ok())
        .filter(|folder| *folder != root);
    let reason = if !target.starts_with(&root) {
        "lies outside the project"
    } else if root.join("dbt_project.yml").starts_with(&target)
        || own.any(|folder| folder.starts_with(&target) || target.starts_with(&folder))
    {
        "holds the project's own files"
    } else {
        return Ok(());
    };
    let problem = Diagnostic::new(
        Code::InvalidProject,
        format!("'{path}' {reason}, so nothing was removed"),
    );
    Err(problem
        .in_file("dbt_project.yml")
        .with_hint("take it out of clean-targets")
        .into())
}

fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        // One target may lie inside another.
        Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
            Err(Error::io("remove", path, &cause))
        }
        _ => Ok(()),
    }
}
