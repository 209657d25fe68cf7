//! Gets each kind of package, once, into a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use itertools::Itertools;

use super::address::Address;
use super::files::ProjectFiles;
use super::folder::InstallFolder;
use super::hub::Hub;
use super::requirement::{Requirement, Source};
use super::resolve::Pinned;
use super::web::Web;
use super::{Deps, git, problem};
use crate::diagnostic::Result;

/// Where a package's files are.
#[derive(Clone)]
pub(super) enum Contents {
    /// On a server still: `--lock` needs no more than the hub says.
    Archive(Address),
    Fetched(PathBuf),
    /// The user's own folder.
    Linked(PathBuf),
}

pub(super) struct Fetcher<'a> {
    deps: &'a Deps<'a>,
    folder: &'a InstallFolder,
    web: Web<'a>,
    hub: Hub<'a>,
    /// By key and revision.
    fetched: HashMap<(String, Option<String>), Pinned>,
}

impl<'a> Fetcher<'a> {
    pub(super) fn new(deps: &'a Deps<'a>, folder: &'a InstallFolder) -> Self {
        Self {
            deps,
            folder,
            web: Web::new(&deps.base),
            hub: Hub::new(&deps.base),
            fetched: HashMap::default(),
        }
    }

    /// Equal for entries that mean one package.
    pub(super) fn key(&self, source: &Source) -> String {
        match source {
            Source::Hub { package, .. } => format!("hub {package}"),
            Source::Git { subdirectory, .. } => {
                let url = source.to_string();
                format!("git {} {subdirectory:?}", url.trim_end_matches(".git"))
            }
            Source::Tarball { name, .. } => format!("tarball {name}"),
            Source::Local(path) => format!("local {}", self.local(path).display()),
        }
    }

    /// As in dbt, a path starts from the root project, even when a package lists it.
    fn local(&self, path: &str) -> PathBuf {
        let path = self.deps.base.foundation.host.resolve(self.deps.root, path);
        fs::canonicalize(&path).unwrap_or(path)
    }

    /// The version that all of `asked`, which have one key, accept.
    pub(super) fn pin(&mut self, asked: &[Requirement]) -> Result<Pinned> {
        self.deps.base.invocation.stop.check()?;
        let pinned = match &asked[0].source {
            Source::Hub { package, .. } => self.hub.pin(&self.web, package, asked),
            _ => agreed_revision(asked).and_then(|it| self.fetch_once(&asked[0], it)),
        };
        pinned.map_err(|error| asked[0].blame(error))
    }

    fn fetch_once(&mut self, first: &Requirement, revision: Option<&str>) -> Result<Pinned> {
        let key = (self.key(&first.source), revision.map(str::to_owned));
        if !self.fetched.contains_key(&key) {
            self.fetched
                .insert(key.clone(), self.fetch(first, revision)?);
        }
        Ok(self.fetched[&key].clone())
    }

    fn fetch(&self, first: &Requirement, revision: Option<&str>) -> Result<Pinned> {
        let (folder, version) = match &first.source {
            Source::Git {
                address,
                subdirectory,
                warn_unpinned,
                ..
            } => {
                let checkout =
                    git::checkout(self.deps, address, revision, &self.folder.scratch()?)?;
                if *warn_unpinned && matches!(revision, None | Some("HEAD" | "main" | "master")) {
                    let message =
                        format!("{address} is not pinned, so an upgrade may bring anything");
                    let hint =
                        "give a tag or a commit as its `revision`, or set `warn-unpinned: false`";
                    let warning = first.placed(problem(message, hint));
                    self.deps
                        .base
                        .invocation
                        .warn_or_fail("DepsUnpinned", warning)?;
                }
                (
                    checkout.folder(subdirectory.as_deref())?,
                    Some(checkout.commit),
                )
            }
            Source::Tarball { address, .. } => (self.unpack(address)?, None),
            other => (self.local(&other.to_string()), None),
        };
        self.read(first, &folder, version)
    }

    fn read(&self, first: &Requirement, folder: &Path, version: Option<String>) -> Result<Pinned> {
        let prefix = format!("{}/", first.source.to_string().trim_end_matches('/'));
        let files = ProjectFiles::read(&self.deps.base, folder, &prefix)?;
        Ok(Pinned {
            requirement: first.clone(),
            name: match &first.source {
                Source::Tarball { name, .. } => name.clone(),
                _ => files.name()?,
            },
            version,
            newer_version: None,
            contents: match first.source {
                Source::Local(_) => Contents::Linked(folder.to_owned()),
                _ => Contents::Fetched(folder.to_owned()),
            },
            needs: files.requirements(Some(first))?,
        })
    }

    fn unpack(&self, address: &Address) -> Result<PathBuf> {
        self.web.unpack(address, &self.folder.scratch()?)
    }

    /// Puts a package among those that will replace the installed ones.
    pub(super) fn stage(&self, package: &Pinned) -> Result<()> {
        let (folder, name) = (self.folder, &package.name);
        let staged = match &package.contents {
            Contents::Archive(address) => self.unpack(address).and_then(|it| folder.add(name, &it)),
            Contents::Fetched(path) => folder.add(name, path),
            Contents::Linked(path) => folder.link(name, path),
        };
        staged.map_err(|error| package.requirement.blame(error))
    }
}

fn agreed_revision(asked: &[Requirement]) -> Result<Option<&str>> {
    let revisions = asked.iter().filter_map(|it| match &it.source {
        Source::Git { revision, .. } => Some((revision.as_deref()?, &it.asker)),
        _ => None,
    });
    let revisions: Vec<_> = revisions.unique_by(|(revision, _)| *revision).collect();
    if revisions.len() < 2 {
        return Ok(revisions.first().map(|(revision, _)| *revision));
    }
    let wish = |(revision, asker): &(_, _)| format!("{asker} asks for {revision}");
    let wishes = revisions.iter().map(wish).join("; ");
    let message = format!(
        "{} is wanted at several revisions: {wishes}",
        asked[0].source
    );
    Err(problem(message, "ask for the same revision everywhere").into())
}
