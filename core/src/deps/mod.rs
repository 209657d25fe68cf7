//! Packages onto disk: what packages.yml asks for, agreed on, locked and installed.

mod address;
mod fetch;
mod files;
mod folder;
mod git;
mod hub;
mod lock;
mod requirement;
mod resolve;
mod version;
#[cfg_attr(feature = "deps", path = "web/mod.rs")]
#[cfg_attr(not(feature = "deps"), path = "web/absent.rs")]
mod web;

use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::context::{Base, LogLevel};
use crate::diagnostic::{Code, Diagnostic, Result};

pub(crate) use files::check_installed;

use fetch::Fetcher;
use files::ProjectFiles;
use folder::InstallFolder;
use lock::Lock;
use resolve::Pinned;

/// One package that a project uses, by itself or through another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InstalledPackage {
    /// The name of its folder.
    pub name: String,
    /// Its name on the hub, its URL without credentials, or its path.
    pub source: String,
    /// Its version on the hub, or its git commit.
    pub version: Option<String>,
    /// The hub's latest version, if that is a later one.
    pub newer_version: Option<String>,
}

/// One call of `deps`.
pub(crate) struct Deps<'a> {
    pub(crate) root: &'a Path,
    /// Renders the files. It also leads to the environment, the secrets and the invocation.
    pub(crate) base: Arc<Base>,
    pub(crate) upgrade: bool,
    pub(crate) only_lock: bool,
}

pub(crate) struct Outcome {
    pub(crate) packages: Vec<InstalledPackage>,
    pub(crate) wrote_lock: bool,
}

impl Deps<'_> {
    /// Changes nothing until every package has been fetched.
    pub(crate) fn run(&self) -> Result<Outcome> {
        let project = ProjectFiles::read(&self.base, self.root, "")?;
        let wanted = project.requirements(None)?;
        let hash = lock::hash(&wanted);
        let folder = InstallFolder::enter(&project, &self.base.invocation.stop)?;
        let lock = Lock::at(self.root);
        let locked = match self.upgrade {
            true => None,
            false => lock.entries_for(&self.base, &hash)?,
        };
        let wrote_lock = locked.is_none() && (!wanted.is_empty() || lock.exists());

        let mut fetcher = Fetcher::new(self, &folder);
        let pinned = match locked {
            Some(locked) => resolve::as_locked(&mut fetcher, locked, wanted)?,
            None => resolve::afresh(&mut fetcher, wanted)?,
        };
        resolve::check_names(&project.name()?, &pinned)?;
        let new_lock = wrote_lock.then(|| lock.prepare(&pinned, &hash, &self.base));
        let new_lock = new_lock.transpose()?;
        if !self.only_lock {
            self.install(&fetcher, &folder, &pinned)?;
        }
        new_lock.map(lock::Prepared::save).transpose()?;
        Ok(Outcome {
            packages: pinned.iter().map(|it| self.describe(it)).collect(),
            wrote_lock,
        })
    }

    fn install(&self, fetcher: &Fetcher, folder: &InstallFolder, pinned: &[Pinned]) -> Result<()> {
        for package in pinned {
            fetcher.stage(package)?;
        }
        self.base.invocation.stop.check()?;
        folder.replace_packages()?;
        for package in pinned {
            let newer = package.newer_version.as_ref();
            let notice = newer.map_or_else(String::new, |it| format!("; the latest is {it}"));
            let message = format!("installed {package}{notice}");
            self.base.invocation.log(LogLevel::Info, message, None);
        }
        Ok(())
    }

    fn describe(&self, package: &Pinned) -> InstalledPackage {
        let source = package.requirement.source.to_string();
        InstalledPackage {
            name: package.name.clone(),
            source: self.base.foundation.secrets.mask(&source),
            version: package.version.clone(),
            newer_version: package.newer_version.clone(),
        }
    }
}

fn problem(message: impl Into<String>, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Package, message).with_hint(hint)
}
