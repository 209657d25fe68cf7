//! A repository's CODEOWNERS file, as GitHub and GitLab read it.

use std::fs;
use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};
use itertools::Itertools;
use regex::{Regex, regex};

use super::Repository;

/// In the order in which each host looks.
const PLACES: [&str; 4] = [
    ".github/CODEOWNERS",
    "CODEOWNERS",
    "docs/CODEOWNERS",
    ".gitlab/CODEOWNERS",
];

/// `^[Name][2] @default-owner`
fn section_pattern() -> &'static Regex {
    regex!(r"^\^?\[([^\]]+)\](?:\[[\s\d]*\])?(\s.*)?$")
}

/// A path, in which a backslash escapes a space, and the rest of its line.
fn entry_pattern() -> &'static Regex {
    regex!(r"^(!?)((?:\\.|\S)+)(.*)$")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Forge {
    GitHub,
    GitLab,
}

#[derive(Default)]
pub(super) struct CodeOwners {
    repository: Repository,
    patterns: GlobSet,
    /// One for each of `patterns`.
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    section: usize,
    /// `None` for an exclusion, which no other entry of its section undoes.
    owners: Option<Vec<String>>,
}

impl CodeOwners {
    pub(super) fn find(project: &Path) -> Self {
        let repository = Repository::around(project);
        let root = &repository.root;
        let read = |place| Some((place, fs::read(root.join(place)).ok()?));
        let Some((place, bytes)) = PLACES.into_iter().find_map(read) else {
            return Self::default();
        };
        let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
        let is_gitlab = place.starts_with(".gitlab")
            || !place.starts_with(".github")
                && (root.join(".gitlab-ci.yml").exists() || text.lines().any(is_gitlab_syntax));
        let forge = if is_gitlab {
            Forge::GitLab
        } else {
            Forge::GitHub
        };
        Self {
            repository,
            ..Self::read(&text, forge)
        }
    }

    /// As on both hosts, a line that cannot be read is skipped.
    fn read(text: &str, forge: Forge) -> Self {
        let (mut globs, mut entries) = (Vec::new(), Vec::new());
        let mut sections = indexmap::IndexSet::from([String::new()]);
        let (mut section, mut defaults) = (0, Vec::new());
        for line in text.lines().map(str::trim) {
            if let Some(heading) = section_pattern()
                .captures(line)
                .filter(|_| forge == Forge::GitLab)
            {
                (section, _) = sections.insert_full(heading[1].to_lowercase());
                defaults = forge.owners(heading.get(2).map_or("", |it| it.as_str()));
                continue;
            }
            let Some(entry) = entry_pattern()
                .captures(line)
                .filter(|_| !line.starts_with('#'))
            else {
                continue;
            };
            let owners = match (&entry[1], forge.owners(&entry[3])) {
                ("", named) if named.is_empty() => Some(defaults.clone()),
                ("", named) => Some(named),
                _ if forge == Forge::GitHub => continue,
                _ => None,
            };
            globs.extend(forge.globs(&entry[2]));
            entries.resize(globs.len(), Entry { section, owners });
        }
        Self {
            repository: Repository::default(),
            patterns: GlobSet::new(&globs).unwrap_or_default(),
            entries,
        }
    }

    /// Those of the last matching entry of each section. `path` is from the project's folder.
    pub(super) fn of(&self, path: &str) -> Vec<&str> {
        let path = self.repository.path(path);
        let matches = self.patterns.matches(path).into_iter();
        let matches = matches.map(|it| &self.entries[it]);
        let matches = Vec::from_iter(matches.sorted_by_key(|it| it.section));
        matches
            .chunk_by(|a, b| a.section == b.section)
            .filter(|section| section.iter().all(|it| it.owners.is_some()))
            .filter_map(|section| section.last()?.owners.as_ref())
            .flatten()
            .map(String::as_str)
            .unique()
            .collect()
    }
}

fn is_gitlab_syntax(line: &str) -> bool {
    line.starts_with('!') || section_pattern().is_match(line.trim())
}

impl Forge {
    /// GitLab has no comments at the end of a line: it takes the owners that one names.
    fn owners(self, text: &str) -> Vec<String> {
        let words = text.split([' ', '\t', ',']);
        words
            .take_while(|word| self == Self::GitLab || !word.starts_with('#'))
            .filter(|word| word.contains('@'))
            .map(str::to_owned)
            .collect()
    }

    fn globs(self, pattern: &str) -> Vec<Glob> {
        let path = pattern.trim_matches('/');
        let is_anchored = pattern.starts_with('/') || self == Self::GitHub && path.contains('/');
        let start = if is_anchored { "" } else { "**/" };
        let itself = format!("{start}{}", path.replace('{', "\\{").replace('}', "\\}"));
        let inside = format!("{itself}/**");
        let globs = match self {
            _ if path.is_empty() => vec!["**".to_owned()],
            _ if pattern.ends_with('/') => vec![inside],
            Self::GitHub if !pattern.ends_with("/*") => vec![itself, inside],
            _ => vec![itself],
        };
        let build = |glob: &String| {
            let mut builder = GlobBuilder::new(glob);
            builder.literal_separator(true).backslash_escape(true);
            builder.build().ok()
        };
        globs.iter().filter_map(build).collect()
    }
}
