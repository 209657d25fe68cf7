//! Cuts SQL text into statements. With no flavour, by the rules that DuckDB and PostgreSQL share.

use crate::diagnostic::{Code, Error, Result};
use crate::sql::Flavour;

pub(super) const COMMITTING: [&str; 2] = ["commit", "end"];
/// The statements that count the rows which they change.
pub(super) const CHANGING: [&str; 7] = [
    "insert", "update", "delete", "merge", "create", "copy", "truncate",
];

/// Going back to a savepoint does not count.
pub(super) fn ends_transaction(sql: &str) -> bool {
    statements(sql).iter().any(|it| {
        let is_partial = || has_word(it.text, &["to"]);
        it.is_one_of(&COMMITTING) || (it.is_one_of(&["rollback", "abort"]) && !is_partial())
    })
}

pub(super) fn aborted() -> Error {
    let message = "cannot commit: an earlier statement failed, so the transaction was rolled back";
    Error::new(Code::Warehouse, message)
}

/// Lends `work` the query without its final semicolon. `work` puts one line before it, which is
/// taken off the lines of errors.
pub(super) fn enclosed<T>(sql: &str, work: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    let last = statements(sql).pop().unwrap_or_default();
    work(&sql[..last.start + last.text.len()]).map_err(|error| {
        error.map(|problem| match problem.line {
            Some(line) => problem.at_line(sql, line.saturating_sub(1).max(1)),
            None => problem,
        })
    })
}

/// One statement, without its semicolon or the comments around it.
#[derive(Debug, Default, Clone, Copy)]
pub(super) struct Statement<'a> {
    /// Where `text` begins in the script.
    pub(super) start: usize,
    pub(super) text: &'a str,
    /// The word that says what it does. After `with`, that is the word of the main statement.
    verb: &'a str,
}

impl Statement<'_> {
    pub(super) fn is_one_of(&self, verbs: &[&str]) -> bool {
        is_one_of(self.verb, verbs)
    }

    /// The words up to the name of what it changes, unless it changes nothing that lasts.
    pub(super) fn subject(&self, flavour: Flavour) -> Option<Vec<&str>> {
        const PASSING: [&str; 14] = [
            "select", "from", "values", "table", "(", "show", "describe", "explain", "set", "use",
            "declare", "begin", "commit", "rollback",
        ];
        const AFTER_NAME: [&str; 8] = [
            "(", "as", "where", "set", "using", "select", "values", "clone",
        ];
        let words = tokens_as(self.text, flavour).map(|(_, word)| word);
        let words = Vec::from_iter(words.take_while(|it| !is_one_of(it, &AFTER_NAME)));
        let is_of_session = words
            .iter()
            .take(4)
            .any(|it| is_one_of(it, &["temp", "temporary", "session"]));
        let is_passing =
            self.is_one_of(&PASSING) || self.is_one_of(&["create", "alter"]) && is_of_session;
        (!is_passing).then_some(words)
    }

    /// Whether it may leave a setting, a variable or a temporary object in its connection.
    pub(super) fn marks_connection(&self) -> bool {
        let mut opening = tokens(self.text).take(5);
        self.is_one_of(&["set", "reset", "use", "pragma", "prepare", "call"])
            || self.is_one_of(&["create"])
                && opening.any(|(_, word)| is_one_of(word, &["temp", "temporary"]))
    }
}

/// For each statement that begins or ends a transaction, whether one is open after it.
pub(super) fn transaction_steps(script: &str) -> Vec<bool> {
    let step = |statement: Statement| {
        if statement.is_one_of(&["begin", "start"]) {
            return Some(true);
        }
        // The body of a function, after `begin atomic`, has semicolons and an `end` of its own.
        let ends = statement.is_one_of(&["commit", "rollback", "abort"])
            || statement.is_one_of(&["end"]) && !has_word(script, &["atomic"]);
        let text = statement.text;
        ends.then(|| has_word(text, &["to", "chain"]) && !has_word(text, &["no"]))
    };
    statements(script).into_iter().filter_map(step).collect()
}

fn has_word(text: &str, words: &[&str]) -> bool {
    tokens(text).any(|(_, token)| is_one_of(token, words))
}

fn is_one_of(word: &str, words: &[&str]) -> bool {
    words.iter().any(|other| other.eq_ignore_ascii_case(word))
}

/// The text of each statement.
pub(crate) fn split(script: &str, flavour: Flavour) -> impl Iterator<Item = &str> {
    statements_as(script, flavour).into_iter().map(|it| it.text)
}

/// Each statement with the comments around it, and the number of lines before it.
pub(super) fn pieces(script: &str, flavour: Flavour) -> Vec<(usize, &str)> {
    let mut start = 0;
    let piece = |statement: Statement<'_>| {
        let last = statement.start + statement.text.len();
        let semicolon = tokens_as(&script[last..], flavour).next();
        let end = semicolon.map_or(script.len(), |(offset, _)| last + offset);
        // An empty statement may lie between it and the one before.
        let empty = tokens_as(&script[start..statement.start], flavour).last();
        let first = start + empty.map_or(0, |(offset, _)| offset + 1);
        start = end;
        (script[..first].matches('\n').count(), &script[first..end])
    };
    statements_as(script, flavour)
        .into_iter()
        .map(piece)
        .collect()
}

pub(super) fn statements(script: &str) -> Vec<Statement<'_>> {
    statements_as(script, Flavour::Postgres)
}

pub(super) fn statements_as(script: &str, flavour: Flavour) -> Vec<Statement<'_>> {
    const AFTER_WITH: [&str; 6] = ["select", "from", "insert", "update", "delete", "merge"];
    let mut all = Vec::new();
    let mut current: Option<Statement> = None;
    let mut depth = 0_usize;
    for (start, token) in tokens_as(script, flavour) {
        match token {
            ";" if depth == 0 => {
                all.extend(current.take());
                continue;
            }
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        let statement = current.get_or_insert(Statement {
            start,
            text: token,
            verb: token,
        });
        statement.text = &script[statement.start..start + token.len()];
        if depth == 0 && statement.is_one_of(&["with"]) && is_one_of(token, &AFTER_WITH) {
            statement.verb = token;
        }
    }
    all.extend(current);
    all
}

/// Words, quoted text and single marks, each with its offset. Spaces and comments are left out.
pub(super) fn tokens(script: &str) -> impl Iterator<Item = (usize, &str)> {
    tokens_as(script, Flavour::Postgres)
}

pub(super) fn tokens_as(script: &str, flavour: Flavour) -> impl Iterator<Item = (usize, &str)> {
    use Flavour::{BigQuery, Snowflake, Trino};
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &script[position..];
            let line = || (rest.find(['\n', '\r']).unwrap_or(rest.len()), false);
            let (length, is_token) = match rest.as_bytes() {
                [] => return None,
                [b'-', b'-', ..] => line(),
                [b'#', ..] if flavour == BigQuery => line(),
                [b'/', b'/', ..] if flavour == Snowflake => line(),
                [b'\'' | b'"' | b'`', ..] if flavour == BigQuery => {
                    (google_quoted_length(rest), true)
                }
                [b'\'', ..] if flavour == Snowflake => (quoted_length(rest.as_bytes(), true), true),
                [b'/', b'*', ..] if matches!(flavour, BigQuery | Snowflake | Trino) => rest[2..]
                    .find("*/")
                    .map_or((rest.len(), true), |n| (n + 4, false)),
                // A comment that never ends is left for the warehouse to refuse.
                [b'/', b'*', ..] => comment_length(rest).map_or((rest.len(), true), |n| (n, false)),
                [space, ..] if space.is_ascii_whitespace() => (1, false),
                _ => (token_length(rest), true),
            };
            position += length;
            if is_token {
                return Some((position - length, &rest[..length]));
            }
        }
    })
}

fn token_length(text: &str) -> usize {
    match text.as_bytes() {
        [b'\'' | b'"', ..] => quoted_length(text.as_bytes(), false),
        [b'e' | b'E', quoted @ ..] if quoted.starts_with(b"'") => 1 + quoted_length(quoted, true),
        [b'$', ..] => dollar_quoted_length(text).unwrap_or(1),
        bytes => {
            let word = bytes.iter().take_while(|&&b| is_word(b) || b == b'$');
            word.count().max(1)
        }
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn quoted_length(text: &[u8], has_escapes: bool) -> usize {
    let quote = text[0];
    let mut position = 1;
    while let Some(&byte) = text.get(position) {
        let is_doubled = byte == quote && text.get(position + 1) == Some(&quote);
        if is_doubled || (has_escapes && byte == b'\\') {
            position += 1;
        } else if byte == quote {
            return position + 1;
        }
        position += 1;
    }
    text.len()
}

/// A backslash escapes anything, and three quotes may enclose single ones.
fn google_quoted_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_long = bytes[0] != b'`' && bytes.starts_with(&[bytes[0]; 3]);
    let ending = &bytes[..if is_long { 3 } else { 1 }];
    let mut position = ending.len();
    while position < bytes.len() && !bytes[position..].starts_with(ending) {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    bytes.len().min(position + ending.len())
}

fn dollar_quoted_length(text: &str) -> Option<usize> {
    let name_length = text.bytes().skip(1).take_while(|&b| is_word(b)).count();
    let tag = text.get(..name_length + 2)?;
    if !tag.ends_with('$') || tag.as_bytes()[1].is_ascii_digit() {
        return None;
    }
    let body = text[tag.len()..].find(tag);
    Some(body.map_or(text.len(), |length| length + 2 * tag.len()))
}

fn comment_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    let mut position = 0;
    loop {
        match text.as_bytes().get(position..position + 2)? {
            b"/*" => depth += 1,
            b"*/" => depth -= 1,
            _ => {
                position += 1;
                continue;
            }
        }
        position += 2;
        if depth == 0 {
            return Some(position);
        }
    }
}

/// The name, bare and in lower case, of each table whose rows the SQL changes.
pub(crate) fn edited_tables(sql: &str) -> impl Iterator<Item = String> {
    static EDIT: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        let verb = r"delete\s+from|update|insert\s+(?:or\s+\w+\s+)?into|merge\s+into|truncate(?:\s+table)?";
        let part = r#""[^"]*"|`[^`]*`|[\w$]+"#;
        let pattern = format!(r"(?i)\b(?:{verb})\s+(?:only\s+)?((?:(?:{part})\.)*(?:{part}))");
        regex::Regex::new(&pattern).expect("the pattern is a valid constant")
    });
    EDIT.captures_iter(sql)
        .map(|found| found[1].replace(['"', '`'], "").to_lowercase())
}

/// Whether a name from `edited_tables` ends with these parts.
pub(crate) fn names_table(edited: &str, parts: &str) -> bool {
    let start = edited.strip_suffix(&parts.to_lowercase());
    start.is_some_and(|it| it.is_empty() || it.ends_with('.'))
}
