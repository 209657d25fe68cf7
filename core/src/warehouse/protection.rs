//! Refuses statements that would change tables which a call may only read.

use std::sync::LazyLock;

use foldhash::HashSet;
use regex::Regex;

use super::Relation;
use crate::diagnostic::{Code, Diagnostic, Result};

/// What stands before the name of a table that is changed.
const WRITING: [&[&str]; 9] = [
    &["into"],
    &["update"],
    &["truncate"],
    &["copy"],
    &["delete", "from"],
    &["table"],
    &["view"],
    &["column"],
    &["references"],
];
/// May stand between those words and the name.
const FILLERS: [&str; 5] = ["if", "not", "exists", "only", "concurrently"];
/// In a statement with one of these, `on` comes before the table that is changed.
const CHANGING_ON: [&str; 5] = ["grant", "revoke", "index", "trigger", "policy"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let part = r#"(?:"(?:[^"]|"")*"|`[^`]*`|[\w$]+)"#;
    let skipped = r"--[^\n]*|/\*.*?\*/|'[^']*'";
    Regex::new(&format!(r"(?s){skipped}|({part}(?:\s*\.\s*{part})*|\S)"))
        .expect("the pattern is a valid constant")
});

static LOOKUP: LazyLock<Regex> = LazyLock::new(|| {
    let setting = r"set\s+(?:session\s+|local\s+)?(?:search_path|schema)\s*(?:=|to\b)?";
    let pattern = format!(r"(?im)(?:^|;)\s*(?:use\s+(?:schema\b)?|{setting})([^;\n]*)");
    Regex::new(&pattern).expect("the pattern is a valid constant")
});

/// Production's tables. `ref` gives their names, and a hook or a macro may write to any `ref`.
pub(crate) struct Protection {
    /// With their databases, as `plain` spells them.
    names: HashSet<String>,
    /// The database of a name that has none.
    database: String,
}

impl Protection {
    pub(crate) fn new(database: Option<&str>, relations: impl Iterator<Item = Relation>) -> Self {
        Self {
            names: relations.map(|it| plain(&it.to_string())).collect(),
            database: plain(database.unwrap_or_default()),
        }
    }

    pub(crate) fn covers(&self, name: &str) -> bool {
        let name = plain(name);
        self.names.contains(&name) || self.names.contains(&format!("{}.{name}", self.database))
    }

    fn covers_schema(&self, name: &str) -> bool {
        let name = plain(name);
        let spellings = [format!("{}.{name}", self.database), name];
        let mut schemas = self.names.iter().filter_map(|it| it.rsplit_once('.'));
        schemas.any(|(schema, _)| spellings.iter().any(|it| it == schema))
    }

    pub(super) fn check(&self, sql: &str) -> Result<()> {
        let tokens = TOKEN.captures_iter(sql).filter_map(|it| it.get(1));
        let tokens: Vec<String> = tokens.map(|it| it.as_str().to_lowercase()).collect();
        let mut statements = tokens.split(|token| token == ";");
        let changed = statements.find_map(|it| self.changed_by(it));
        let Some(name) = changed.or_else(|| self.made_current_by(sql)) else {
            return Ok(());
        };
        let message = format!("this would change {name}, which belongs to production");
        let hint = "select the model that is written to, so that it is built in this target";
        let problem = Diagnostic::new(Code::InvalidOption, message);
        Err(problem.with_hint(hint).into())
    }

    /// A schema of production's in which later statements would look up bare names.
    fn made_current_by<'a>(&self, sql: &'a str) -> Option<&'a str> {
        let lists = LOOKUP.captures_iter(sql).filter_map(|it| it.get(1));
        let mut names = lists.flat_map(|it| it.as_str().split([',', '\'']));
        names.find(|it| self.covers_schema(it)).map(str::trim)
    }

    fn changed_by<'a>(&self, statement: &'a [String]) -> Option<&'a str> {
        let words = statement.iter().map(String::as_str);
        let words: Vec<&str> = words.filter(|it| !FILLERS.contains(it)).collect();
        let is_changed = |&position: &usize| {
            let (before, name) = (&words[..position], words[position]);
            let table = match before.last() {
                Some(&"column") => name.rsplit_once('.').map_or(name, |(table, _)| table),
                _ => name,
            };
            match before {
                ["drop" | "alter", "schema"] => self.covers_schema(name),
                _ => is_written(before, &words[position + 1..]) && self.covers(table),
            }
        };
        (0..words.len()).find(is_changed).map(|it| words[it])
    }
}

fn is_written(before: &[&str], after: &[&str]) -> bool {
    match before {
        [.., "copy"] => !after.contains(&"to"),
        ["table"] | [.., "as" | "(" | "union" | "all" | "describe", "table"] => false,
        ["drop" | "truncate", .., ","] => true,
        [start @ .., "on"] => start.iter().take(4).any(|it| CHANGING_ON.contains(it)),
        _ => WRITING.iter().any(|words| before.ends_with(words)),
    }
}

fn plain(name: &str) -> String {
    let is_mark = |it: char| matches!(it, '"' | '`') || it.is_whitespace();
    name.to_lowercase().replace(is_mark, "")
}
