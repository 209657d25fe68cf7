//! From what the project and its packages ask for, to one version of each package.

use std::fmt;

use foldhash::HashSet;
use indexmap::IndexMap;
use itertools::Itertools;

use super::fetch::{Contents, Fetcher};
use super::problem;
use super::requirement::{Requirement, Source, is_plain_name};
use crate::diagnostic::{Code, Diagnostic, Result};

const MAX_PACKAGES: usize = 1000;

/// A package at the version that everyone accepts.
#[derive(Clone)]
pub(super) struct Pinned {
    /// The first that asked for it.
    pub(super) requirement: Requirement,
    pub(super) name: String,
    pub(super) version: Option<String>,
    pub(super) newer_version: Option<String>,
    pub(super) contents: Contents,
    pub(super) needs: Vec<Requirement>,
}

impl fmt::Display for Pinned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = &self.requirement.source;
        match (source, &self.version) {
            (Source::Hub { .. }, Some(version)) => write!(f, "{source} {version}"),
            (_, Some(commit)) => write!(f, "{} from {source} at {commit:.12}", self.name),
            (_, None) => write!(f, "{} from {source}", self.name),
        }
    }
}

/// Breadth first, and with no going back, as dbt does it: a lock must come out the same from both.
pub(super) fn afresh(fetcher: &mut Fetcher<'_>, wanted: Vec<Requirement>) -> Result<Vec<Pinned>> {
    let mut asked: IndexMap<String, Vec<Requirement>> = IndexMap::new();
    let mut pinned: IndexMap<String, Pinned> = IndexMap::new();
    let mut followed = HashSet::default();
    let mut pending = wanted;
    while !pending.is_empty() {
        let keys: Vec<String> = pending.iter().map(|it| fetcher.key(&it.source)).collect();
        for (key, requirement) in keys.iter().zip(pending.drain(..)) {
            asked.entry(key.clone()).or_default().push(requirement);
        }
        for key in keys.into_iter().unique() {
            let package = fetcher.pin(&asked[&key])?;
            if followed.insert((key.clone(), package.version.clone())) {
                pending.extend(package.needs.iter().cloned());
            }
            if followed.len() > MAX_PACKAGES {
                let message = format!("the project needs more than {MAX_PACKAGES} packages");
                return Err(package
                    .requirement
                    .blame(Diagnostic::new(Code::LimitExceeded, message)));
            }
            pinned.insert(key, package);
        }
    }
    Ok(pinned.into_values().collect())
}

/// A lock holds no credentials, so each URL is completed from the list that it came from. That
/// list has been read by then, since a package stands after the one that asked for it.
pub(super) fn as_locked(
    fetcher: &mut Fetcher<'_>,
    locked: Vec<Requirement>,
    mut listed: Vec<Requirement>,
) -> Result<Vec<Pinned>> {
    let mut pinned = Vec::new();
    for mut requirement in locked {
        if let Some(address) = requirement.source.address() {
            let mut known = listed.iter_mut().filter_map(|it| it.source.address());
            if let Some(whole) = known.find(|it| it.locked == address.locked) {
                address.clone_from(whole);
            }
        }
        let package = fetcher.pin(&[requirement])?;
        listed.extend(package.needs.iter().cloned());
        pinned.push(package);
    }
    Ok(pinned)
}

/// Each name becomes a folder, and a namespace for macros.
pub(super) fn check_names(project: &str, pinned: &[Pinned]) -> Result<()> {
    for (position, package) in pinned.iter().enumerate() {
        let (name, source) = (&package.name, &package.requirement.source);
        let namesake = pinned[..position].iter().find(|other| other.name == *name);
        let problem = if !is_plain_name(name) {
            let message = format!("{source} is named '{name}', which cannot be a folder's name");
            problem(message, "a name has letters, digits and underscores")
        } else if name == project {
            let message = format!("{source} is named '{name}', as the project itself is");
            problem(message, "rename the project, or remove the package")
        } else if let Some(other) = namesake {
            let both = [other, package].map(|it| &it.requirement);
            let [first, second] = both.map(|it| format!("{} (for {})", it.source, it.asker));
            let message = format!("two packages are named '{name}': {first} and {second}");
            problem(message, "take both from one source")
        } else {
            continue;
        };
        return Err(package.requirement.blame(problem));
    }
    Ok(())
}
