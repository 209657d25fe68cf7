//! One revision of a repository, through the `git` program.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::address::Address;
use super::{Deps, problem};
use crate::diagnostic::{Error, Result};

const POLL: Duration = Duration::from_millis(10);

/// `ext::` URLs are commands. A server that has gone silent is given up after a minute.
const SETTINGS: [&str; 4] = [
    "protocol.ext.allow=never",
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
    "maintenance.auto=false",
];

pub(super) struct Checkout {
    pub(super) commit: String,
    tree: PathBuf,
}

impl Checkout {
    pub(super) fn folder(&self, subdirectory: Option<&str>) -> Result<PathBuf> {
        let path = subdirectory.unwrap_or_default();
        // It may be a link, and lead anywhere.
        let real = fs::canonicalize(self.tree.join(path)).ok();
        real.filter(|it| it.starts_with(&self.tree)).ok_or_else(|| {
            let message = format!("the repository has no folder '{path}' at that revision");
            problem(message, "check its `subdirectory`").into()
        })
    }
}

/// The files come without the repository, so no URL stays on disk. A tag wins over a branch.
pub(super) fn checkout(
    deps: &Deps<'_>,
    address: &Address,
    revision: Option<&str>,
    scratch: &Path,
) -> Result<Checkout> {
    let revision = revision.unwrap_or("HEAD");
    let is_refspec = revision.starts_with(['-', '+', '^']) || revision.contains([':', '*']);
    if is_refspec || revision.is_empty() {
        let message = format!("'{revision}' is not a git revision");
        return Err(problem(message, "give a tag, a branch or a whole commit hash").into());
    }
    if address.url.starts_with('-') {
        let message = format!("'{address}' is not the URL of a repository");
        return Err(problem(message, "for example: https://example.com/team/package.git").into());
    }
    let git = Git {
        deps,
        scratch,
        purpose: format!("fetch {revision} of {address}"),
    };
    let tree = scratch.join("tree");
    fs::create_dir(&tree).map_err(|cause| Error::io("create", &tree, &cause))?;
    git.run(&["init", "--quiet", "--template="])?;
    git.run(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "--",
        &address.url,
        revision,
    ])?;
    let commit = git.run(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?;
    git.run(&["reset", "--quiet", "--hard", &commit])?;
    Ok(Checkout { commit, tree })
}

struct Git<'a> {
    deps: &'a Deps<'a>,
    scratch: &'a Path,
    purpose: String,
}

impl Git<'_> {
    fn command(&self) -> Command {
        let mut command = self.deps.base.foundation.host.git(self.deps.root);
        command
            .env("GIT_DIR", self.scratch.join("repository"))
            .env("GIT_WORK_TREE", self.scratch.join("tree"))
            .args(SETTINGS.iter().flat_map(|it| ["-c", it]).map(OsStr::new))
            .stdin(Stdio::null());
        command
    }

    /// Output goes to files: a pipe would need a reader, and outlives `git` in its helpers.
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let [output, errors] = ["output", "errors"].map(|name| self.scratch.join(name));
        let create = |path| File::create(path).map_err(|cause| Error::io("create", path, &cause));
        let failed = |cause: &dyn std::fmt::Display, hint| {
            Error::from(problem(
                format!("git cannot {}: {cause}", self.purpose),
                hint,
            ))
        };
        let not_run = |cause| failed(&cause, "git packages need the `git` program on the PATH");
        let mut command = self.command();
        command
            .args(arguments)
            .stdout(create(&output)?)
            .stderr(create(&errors)?);
        let mut child = command.spawn().map_err(not_run)?;
        let stop = &self.deps.base.invocation.stop;
        let status = loop {
            match child.try_wait().map_err(not_run)? {
                Some(status) => break status,
                None if stop.is_requested() => drop(child.kill()),
                None => {}
            }
            std::thread::sleep(POLL);
        };
        stop.check()?;
        let text = |path| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default())
                .trim()
                .to_owned()
        };
        let hint = "check the URL, your access to it, and that the revision is a tag, a branch or a whole commit hash";
        match status.success() {
            true => Ok(text(&output)),
            false => Err(failed(&text(&errors), hint)),
        }
    }
}
