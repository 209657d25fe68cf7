//! Who last changed a project's files, and where they can be read on the web.

use foldhash::HashMap;

use super::git::Git;
use crate::parse::Loaded;

/// Outside a repository, or without git, it knows nothing.
pub(crate) struct Authorship<'a>(Git<'a>);

impl<'a> Authorship<'a> {
    pub(crate) fn new(loaded: &'a Loaded) -> Self {
        Self(Git::new(loaded, loaded.folder()))
    }

    /// A name and an e-mail address. `path` is from the project's folder.
    pub(crate) fn last_editor(&self, path: &str) -> Option<(String, String)> {
        let line = self.0.answer(&[
            "--literal-pathspecs",
            "log",
            "-1",
            "--no-show-signature",
            "--format=%aN%x00%aE",
            "--",
            path,
        ])?;
        line.split_once('\0')
            .map(|(name, address)| (name.to_owned(), address.to_owned()))
    }

    /// The name and the date for each file, by its path from the project's folder, from one walk.
    pub(crate) fn last_editors(&self) -> HashMap<String, (String, String)> {
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--no-renames",
            "--name-only",
            "--relative",
            "--format=%x01%aN%x02%as",
            "--",
            ".",
        ];
        let (log, mut editors) = (self.0.answer(&log).unwrap_or_default(), HashMap::default());
        for commit in log.split('\u{1}') {
            let mut parts = commit.split('\0');
            let Some((name, date)) = parts.next().and_then(|it| it.split_once('\u{2}')) else {
                continue;
            };
            for path in parts.map(|it| it.trim_start_matches('\n')) {
                editors
                    .entry(path.to_owned())
                    .or_insert_with(|| (name.to_owned(), date.to_owned()));
            }
        }
        editors
    }

    /// A link with `{path}` in it, in the form that GitHub and GitLab share. It has no credentials.
    pub(crate) fn web_address(&self) -> Option<String> {
        let remote = self.0.answer(&["config", "--get", "remote.origin.url"])?;
        let (scheme, rest) = remote.split_once("://").unwrap_or(("", &remote));
        let rest = rest.rsplit('@').next()?;
        let (host, repository) = rest
            .split_once(if scheme.is_empty() { ':' } else { '/' })
            .filter(|(host, _)| !host.is_empty())?;
        let host = if scheme.starts_with("http") {
            host
        } else {
            host.split(':').next()?
        };
        let (commit, folder) = (
            self.0.answer(&["rev-parse", "HEAD"])?,
            self.0.answer(&["rev-parse", "--show-prefix"])?,
        );
        Some(format!(
            "https://{host}/{}/blob/{commit}/{folder}{{path}}",
            repository.trim_end_matches('/').trim_end_matches(".git")
        ))
    }
}
