//! The folder of installed packages, which changes as a whole or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::files::ProjectFiles;
use super::problem;
use crate::diagnostic::{Error, Result};
use crate::warehouse::Stop;

/// Where work is done. It lies inside, since a rename cannot leave a mounted volume.
const WORKSHOP: &str = ".weirline";
const POLL: Duration = Duration::from_millis(20);

pub(super) struct InstallFolder {
    path: PathBuf,
    workshop: PathBuf,
    existed: bool,
    /// Keeps another `deps` waiting.
    _turn: Option<File>,
}

impl InstallFolder {
    pub(super) fn enter(project: &ProjectFiles<'_>, stop: &Stop) -> Result<Self> {
        let turn = wait_for_turn(project.folder, stop)?;
        let given = project.install_path()?;
        let existed = given.exists();
        let created = fs::create_dir_all(&given).and_then(|()| fs::canonicalize(&given));
        let path = created.map_err(|cause| Error::io("create", &given, &cause))?;
        let folder = Self {
            workshop: path.join(WORKSHOP),
            path,
            existed,
            _turn: turn,
        };
        folder.check_is_apart(project)?;
        // A call that was killed has left its own.
        let _ = fs::remove_dir_all(&folder.workshop);
        for part in ["new", "old"].map(|part| folder.workshop.join(part)) {
            fs::create_dir_all(&part).map_err(|cause| Error::io("create", &part, &cause))?;
        }
        Ok(folder)
    }

    fn check_is_apart(&self, project: &ProjectFiles<'_>) -> Result<()> {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let root = real(project.folder);
        let overlaps = |own: PathBuf| {
            own != root && (own.starts_with(&self.path) || self.path.starts_with(own))
        };
        let own = project.own_folders()?;
        if !root.starts_with(&self.path) && !own.iter().map(|it| real(it)).any(overlaps) {
            return Ok(());
        }
        let problem = problem(
            "packages-install-path holds the project's own files, so nothing was installed",
            "give packages a folder of their own, such as dbt_packages",
        );
        Err(project.blame("packages-install-path", problem))
    }

    /// A new, empty folder, which lasts as long as this does.
    pub(super) fn scratch(&self) -> Result<PathBuf> {
        let path = self
            .workshop
            .join(uuid::Uuid::new_v4().simple().to_string());
        fs::create_dir(&path).map_err(|cause| Error::io("create", &path, &cause))?;
        Ok(path)
    }

    pub(super) fn add(&self, name: &str, fetched: &Path) -> Result<()> {
        let moved = fs::rename(fetched, self.workshop.join("new").join(name));
        moved.map_err(|cause| Error::io("create", &self.path.join(name), &cause))
    }

    pub(super) fn link(&self, name: &str, target: &Path) -> Result<()> {
        if target.starts_with(&self.path) {
            let message =
                format!("the local package '{name}' lies in the folder that deps replaces");
            return Err(problem(message, "move it out of packages-install-path").into());
        }
        let linked = symlink(target, &self.workshop.join("new").join(name));
        linked.map_err(|cause| Error::io("create", &self.path.join(name), &cause))
    }

    /// Takes out the packages that are there, and nothing else, and puts in those that were added.
    pub(super) fn replace_packages(&self) -> Result<()> {
        let (new, old) = (self.workshop.join("new"), self.workshop.join("old"));
        let is_package = |(path, _): &(PathBuf, _)| {
            path.join("dbt_project.yml").exists() || path.is_symlink() && !path.exists()
        };
        let mut moves = moves_between(&self.path, &old)?;
        moves.retain(is_package);
        moves.extend(moves_between(&new, &self.path)?);
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(cause) = fs::rename(from, to) {
                for (from, to) in moves[..done].iter().rev() {
                    let _ = fs::rename(to, from);
                }
                let installed = if from.starts_with(&new) { to } else { from };
                return Err(Error::io("replace", installed, &cause));
            }
        }
        Ok(())
    }
}

impl Drop for InstallFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.workshop);
        if !self.existed {
            // This fails once a package is in it.
            let _ = fs::remove_dir(&self.path);
        }
    }
}

/// Each entry of `from`, with the path that it would have in `to`.
fn moves_between(from: &Path, to: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    let paths = |entry: fs::DirEntry| (entry.path(), to.join(entry.file_name()));
    fs::read_dir(from)
        .and_then(|entries| entries.map(|entry| entry.map(paths)).collect())
        .map_err(|cause| Error::io("list", from, &cause))
}

/// `None` on a system that cannot lock a folder.
fn wait_for_turn(project: &Path, stop: &Stop) -> Result<Option<File>> {
    let Ok(folder) = File::open(project) else {
        return Ok(None);
    };
    while let Err(TryLockError::WouldBlock) = folder.try_lock() {
        stop.check()?;
        std::thread::sleep(POLL);
    }
    Ok(Some(folder))
}

pub(super) fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
