//! The machine. This is the only reader of the environment, the working directory and the wall clock.
#![allow(clippy::disallowed_methods)]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::diagnostic::{Error, Result};

/// How often a pause looks for a reason to end.
const POLL: Duration = Duration::from_millis(10);

/// Set when a git hook is the caller. They would turn our commands on the user's own repository.
const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_SHALLOW_FILE",
    "GIT_NAMESPACE",
];

/// The process's environment at one moment, with a project's own variables laid over it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Host {
    variables: BTreeMap<String, String>,
}

impl Host {
    pub(crate) fn capture(overlay: &BTreeMap<String, String>) -> Self {
        let mut variables: BTreeMap<String, String> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        variables.extend(overlay.clone());
        Self { variables }
    }

    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str)
    }

    pub(crate) fn vars(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.var("HOME").or(self.var("USERPROFILE")).map(Path::new)
    }

    /// `path` from `root`, or from the home folder if it starts with `~/`.
    pub(crate) fn resolve(&self, root: &Path, path: &str) -> PathBuf {
        match self.home().zip(path.strip_prefix("~/")) {
            Some((home, rest)) => home.join(rest),
            None => root.join(path),
        }
    }

    /// `git` in `folder`, with these variables. It does not prompt, unless they tell it to.
    pub(crate) fn git(&self, folder: &Path) -> Command {
        let variables = self.vars();
        let mut command = Command::new("git");
        command
            .current_dir(folder)
            .env_clear()
            .env("GIT_TERMINAL_PROMPT", "0")
            .envs(variables.filter(|(name, _)| !REPOSITORY_VARIABLES.contains(name)));
        command
    }
}

/// `path` from the working directory of this moment.
pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause))
}

/// Writes beside the file and renames, so that no reader ever sees half of it. Makes its folder.
pub(crate) fn replace_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> Result<()> {
    let name = path.file_name().unwrap_or_default().display();
    let beside = path.with_file_name(format!(".{name}.{}", uuid::Uuid::new_v4()));
    let attempt = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        let mut out = BufWriter::with_capacity(256 << 10, File::create(&beside)?);
        write(&mut out)?;
        out.flush()?;
        fs::rename(&beside, path)
    };
    attempt().map_err(|cause| {
        let _ = fs::remove_file(&beside);
        Error::io("write", path, &cause)
    })
}

/// The wall clock. A call's logical `now` may differ from it.
pub(crate) fn wall_clock() -> Timestamp {
    Timestamp::now()
}

/// The time zone of this machine.
pub(crate) fn local_time_zone() -> jiff::tz::TimeZone {
    jiff::tz::TimeZone::system()
}

/// Sleeps, and says whether `is_stopped` cut that short.
pub(crate) fn pause(length: Duration, is_stopped: impl Fn() -> bool) -> bool {
    let started = Instant::now();
    while started.elapsed() < length {
        if is_stopped() {
            return true;
        }
        std::thread::sleep(POLL);
    }
    false
}
