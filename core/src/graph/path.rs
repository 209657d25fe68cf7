//! The `path:` method, answered from the manifest so that unsaved files count too.

use std::path::{Component, Path, PathBuf};

use foldhash::HashSet;
use glob::{MatchOptions, Pattern};

use super::pattern::single_stars;
use crate::manifest::{Manifest, Node, Origin};

const WITHIN_FOLDERS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

pub(super) struct PathMatcher<'a> {
    /// `None` for a path outside the project.
    pattern: Option<Pattern>,
    /// The root project's files and folders that match. As in dbt, these also select what a package
    /// has at the same path in its own folder.
    in_root: HashSet<&'a str>,
}

impl<'a> PathMatcher<'a> {
    pub(super) fn new(text: &str, manifest: &'a Manifest) -> Self {
        let pattern = pattern_from(Path::new(text), &manifest.root.folder);
        let mut matcher = Self {
            pattern,
            in_root: HashSet::default(),
        };
        let in_root = |node: &&std::sync::Arc<Node>| node.origin.package.prefix.is_empty();
        if !manifest.nodes.iter().all(|node| in_root(&node)) {
            let nodes = manifest
                .nodes
                .iter()
                .chain(&manifest.disabled)
                .filter(in_root);
            let paths = nodes.flat_map(|node| paths_of(node, |origin| &origin.path));
            matcher.in_root = paths.filter(|path| matcher.fits(path)).collect();
        }
        matcher
    }

    pub(super) fn matches(&self, node: &Node) -> bool {
        paths_of(node, |origin| &origin.path).any(|path| self.fits(path))
            || (!self.in_root.is_empty()
                && paths_of(node, Origin::file).any(|path| self.in_root.contains(path)))
    }

    fn fits(&self, path: &str) -> bool {
        let fits = |pattern: &Pattern| pattern.matches_with(path, WITHIN_FOLDERS);
        self.pattern.as_ref().is_some_and(fits)
    }
}

/// A node's file, the folders above that, and its properties file.
pub(super) fn paths_of(node: &Node, path: fn(&Origin) -> &str) -> impl Iterator<Item = &str> {
    let file = path(&node.origin);
    let folders = file.match_indices('/').map(|(end, _)| &file[..end]);
    let properties = node
        .properties
        .iter()
        .map(move |properties| path(&properties.origin));
    folders.chain([file]).chain(properties)
}

fn pattern_from(path: &Path, root: &Path) -> Option<Pattern> {
    let path = without_dots(path);
    let relative = match path.is_absolute() {
        true => path.strip_prefix(without_dots(root)).ok()?,
        false => &path,
    };
    let parts: Vec<String> = relative
        .iter()
        .map(|part| match &*part.to_string_lossy() {
            "**" => "**".to_owned(),
            part => single_stars(part),
        })
        .collect();
    let text = if parts.is_empty() {
        "*".to_owned()
    } else {
        parts.join("/")
    };
    Pattern::new(&text)
        .or_else(|_| Pattern::new(&Pattern::escape(&text)))
        .ok()
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            other => plain.push(other),
        }
    }
    plain
}
