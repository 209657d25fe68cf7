//! The files that a commit has otherwise than the working tree. Only commands that read are run.

use std::io::Write;
use std::path::Path;
use std::process::{Output, Stdio};

use itertools::Itertools;

use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host::Host;
use crate::parse::{Loaded, Replaced};

/// How the names of the files end that a load may read.
const ENDINGS: [&str; 8] = ["sql", "py", "yml", "yaml", "md", "csv", "lkml", "dbtignore"];

/// A commit of the repository that holds a project.
pub(crate) struct Commit<'a> {
    pub(crate) id: String,
    loaded: &'a Loaded,
}

pub(super) struct Git<'a> {
    folder: &'a Path,
    host: &'a Host,
}

impl<'a> Commit<'a> {
    pub(crate) fn find(loaded: &'a Loaded, reference: &str) -> Result<Self> {
        let git = Git::new(loaded, loaded.folder());
        let inside = git.output(&["rev-parse", "--show-toplevel"], b"")?;
        if !inside.status.success() {
            let message = format!(
                "cannot compare with '{reference}', since git finds no repository for the project: {}",
                complaint(&inside)
            );
            return Err(problem(message, "run it in a clone of the repository"));
        }
        let commit = format!("{reference}^{{commit}}");
        let verify = ["rev-parse", "--verify", "--end-of-options", &commit];
        let Some(id) = git.answer(&verify) else {
            return Err(git.unknown(reference));
        };
        let project = format!("{id}:./dbt_project.yml");
        if git.answer(&["cat-file", "-e", &project]).is_none() {
            let message = format!("'{reference}' has no dbt_project.yml in the project's folder");
            return Err(problem(message, "give a commit that has the project"));
        }
        Ok(Self { id, loaded })
    }

    /// Whether it holds commits that the working tree's branch does not.
    pub(crate) fn has_moved_on(&self) -> bool {
        let git = Git::new(self.loaded, self.loaded.folder());
        let shared = git.answer(&["merge-base", &self.id, "HEAD"]);
        shared.is_some_and(|it| it != self.id)
    }

    /// Installed packages stay as they are, unless the repository holds them.
    pub(crate) fn files(&self) -> Result<Replaced> {
        let git = Git::new(self.loaded, self.loaded.folder());
        let packages = self.loaded.environment.project_files.iter().skip(1);
        let packages = Vec::from_iter(packages.map(|it| &it.package));
        let is_installed = |path: &str| packages.iter().any(|it| path.starts_with(&it.prefix));
        let mut files = git.differences(&self.id, &is_installed)?;

        let linked = packages.iter().filter(|it| it.folder.is_symlink());
        let mut beside = Vec::from_iter(linked.map(|it| (it.folder.clone(), it.prefix.clone())));
        let lookml = self.loaded.setup.policy.lookml.as_deref();
        if let Some(folder) = lookml.filter(|it| it.starts_with("../")) {
            beside.push((
                self.loaded.folder().join(folder),
                format!("{}/", folder.trim_end_matches('/')),
            ));
        }
        let top = git.answer(&["rev-parse", "--show-toplevel"]);
        for (folder, prefix) in beside {
            let git = Git::new(self.loaded, &folder);
            if git.answer(&["rev-parse", "--show-toplevel"]) == top {
                let own = git.differences(&self.id, &|_| false)?.into_iter();
                files.extend(own.map(|(path, old)| (prefix.clone() + &path, old)));
            }
        }
        // Both sides are compared on today's target.
        files.remove("profiles.yml");
        Ok(files)
    }
}

impl<'a> Git<'a> {
    pub(super) fn new(loaded: &'a Loaded, folder: &'a Path) -> Self {
        let host = &loaded.setup.host;
        Self { folder, host }
    }

    fn unknown(&self, reference: &str) -> Error {
        let is_shallow = self.answer(&["rev-parse", "--is-shallow-repository"]);
        match is_shallow.as_deref() {
            Some("true") => problem(
                format!("this clone is shallow, and has no commit '{reference}'"),
                "fetch it, or clone with the whole history: `fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab",
            ),
            _ => problem(
                format!("the repository has no branch, tag or commit '{reference}'"),
                "a branch that is only on the server needs `git fetch`, and is then origin/<name>",
            ),
        }
    }

    /// By path from this folder. Files that git ignores count as unchanged.
    fn differences(&self, commit: &str, is_kept: &dyn Fn(&str) -> bool) -> Result<Replaced> {
        let untracked = self.text(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked = untracked
            .split('\0')
            .filter(|it| is_read(it) && !is_kept(it));
        let mut files: Replaced = untracked.map(|path| (path.to_owned(), None)).collect();

        // Unlike `git diff`, this never refreshes the index.
        let options = ["diff-index", "-z", "--no-renames", "--relative"];
        let listing = self.text(&[&options[..], &[commit, "--", "."]].concat())?;
        let mut blobs = Vec::new();
        for (change, path) in listing.split('\0').tuples().filter(|(_, it)| is_read(it)) {
            match change.split(' ').next_tuple() {
                Some((":000000", _, _)) => drop(files.insert(path.to_owned(), None)),
                Some((":100644" | ":100755", _, blob)) => blobs.push((path.to_owned(), blob)),
                // A link is followed as it is today.
                _ => {}
            }
        }
        let contents = self.contents(blobs.iter().map(|(_, blob)| *blob))?;
        let paths = blobs.into_iter().map(|(path, _)| path);
        files.extend(paths.zip(contents.into_iter().map(Some)));
        Ok(files)
    }

    fn contents<'b>(&self, blobs: impl Iterator<Item = &'b str>) -> Result<Vec<Vec<u8>>> {
        let request = String::from_iter(blobs.map(|it| format!("{it}\n")));
        let answer = self.run(&["cat-file", "--batch=%(objectsize)"], request.as_bytes())?;
        let mut rest = &answer[..];
        let next = |blob: &str| {
            let mut take = || {
                let (size, after) = rest.split_at(rest.iter().position(|&it| it == b'\n')?);
                let size: usize = str::from_utf8(size).ok()?.parse().ok()?;
                rest = after.get(size + 2..)?;
                Some(after[1..=size].to_vec())
            };
            let message = || format!("the repository lacks the object {blob}");
            take().ok_or_else(|| problem(message(), "fetch the commit with its files"))
        };
        request.lines().map(next).collect()
    }

    /// What a command prints, unless it fails.
    pub(super) fn answer(&self, arguments: &[&str]) -> Option<String> {
        Some(self.text(arguments).ok()?.trim_end().to_owned())
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(arguments, b"")?).into_owned())
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if !output.status.success() {
            let message = format!("`git {}` failed: {}", arguments[0], complaint(&output));
            return Err(Error::new(Code::Io, message));
        }
        Ok(output.stdout)
    }

    fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let not_run = |cause| {
            let hint = "comparing with a commit needs the `git` program on the PATH";
            problem(format!("cannot run git: {cause}"), hint)
        };
        let mut child = self
            .host
            .git(self.folder)
            .envs([("GIT_OPTIONAL_LOCKS", "0"), ("GIT_TERMINAL_PROMPT", "0")])
            .args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(not_run)?;
        let stdin = child.stdin.take();
        // git answers while it reads, and would stall on a full pipe.
        std::thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(input)));
            child.wait_with_output().map_err(not_run)
        })
    }
}

fn is_read(path: &str) -> bool {
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    ENDINGS.iter().any(|it| it.eq_ignore_ascii_case(ending))
}

fn complaint(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let line = text.lines().next().unwrap_or_default();
    line.trim_start_matches("fatal: ").to_owned()
}

fn problem(message: String, hint: &str) -> Error {
    let problem = Diagnostic::new(Code::InvalidOption, message);
    problem.with_hint(hint).into()
}
