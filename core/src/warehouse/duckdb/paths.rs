//! Relative paths, which mean the project's folder and never the host's working directory.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::warehouse::Site;
use crate::warehouse::script::{self, Statement};

pub(super) fn is_memory(path: &str) -> bool {
    path.starts_with(":memory:")
}

/// The `s3` of `s3://bucket`. A single letter is a Windows drive.
pub(super) fn scheme(path: &str) -> Option<&str> {
    let (scheme, _) = path.split_once(':')?;
    let is_word = scheme
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_word && scheme.len() > 1).then_some(scheme)
}

/// Where a profile's path points on this machine, if it does.
pub(super) fn local(path: &str, site: &Site) -> Option<PathBuf> {
    if path.is_empty() || is_memory(path) || scheme(path).is_some() {
        return None;
    }
    Some(site.host.resolve(&site.root, path))
}

pub(super) fn anchored(path: &str, site: &Site) -> String {
    local(path, site).map_or_else(|| path.to_owned(), |path| path.display().to_string())
}

/// The one name of a file, which need not exist yet, even at the end of a link.
pub(super) fn canonical(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let real = path.canonicalize().ok().or_else(in_real_folder);
    real.unwrap_or(path)
}

/// Makes absolute the paths that `file_search_path` does not settle. DuckDB ignores it when it
/// writes or attaches, and prefers a file of the same name in the working directory when it reads.
pub(super) fn anchor_literals<'a>(statement: &Statement<'a>, root: &Path) -> Cow<'a, str> {
    let mut text = Cow::Borrowed(statement.text);
    if !statement.text.contains('\'') {
        return text;
    }
    let is_copy = statement.is_one_of(&["copy"]);
    let mut word = "";
    let mut starts = Vec::new();
    for (start, token) in script::tokens(statement.text) {
        let Some(path) = token.strip_prefix('\'').and_then(|t| t.strip_suffix('\'')) else {
            let continues_call = matches!(token, "(" | "[") || (token == "," && is_reader(word));
            word = if continues_call { word } else { token };
            continue;
        };
        let after = |expected: &str| word.eq_ignore_ascii_case(expected);
        let opens = statement.is_one_of(&["attach", "export", "import"])
            && (after("attach") || after("database") || after("exists"));
        let writes = is_copy && after("to");
        let reads = after("from") || after("join") || is_reader(word);
        let looks_like_file = Path::new(path).extension().is_some() && !path.contains('=');
        let needs_root = writes
            || (opens && looks_like_file)
            || (reads && looks_like_file && is_shadowed(path, root));
        if needs_root && is_relative(path) {
            starts.push(start + 1);
        }
    }
    for start in starts.into_iter().rev() {
        let folder = root.join("").display().to_string().replace('\'', "''");
        text.to_mut().insert_str(start, &folder);
    }
    text
}

fn is_reader(function: &str) -> bool {
    let is = |part: Option<&str>, expected| part.is_some_and(|p| p.eq_ignore_ascii_case(expected));
    function.contains('_')
        && (is(function.split('_').next(), "read") || is(function.rsplit('_').next(), "scan"))
}

fn is_relative(path: &str) -> bool {
    Path::new(path).is_relative() && !path.starts_with(['~', ':']) && scheme(path).is_none()
}

fn is_shadowed(path: &str, root: &Path) -> bool {
    let in_working_directory = Path::new(path).canonicalize();
    in_working_directory.is_ok_and(|found| found != canonical(&root.join(path)))
}
