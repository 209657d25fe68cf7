//! Why a file could not be read, and what to do about it.

use granit_parser::{ErrorKind, Marker};

use super::read::{MAX_COPIED_MEGABYTES, MAX_DEPTH};
use crate::diagnostic::{Code, Diagnostic};

const QUOTE_JINJA: &str = "put quotes around a value that starts with Jinja: \"{{ ... }}\"";
const QUOTE_COLON: &str = "put quotes around text that contains a colon and a space";
const USE_SPACES: &str = "indent with spaces; YAML does not allow tabs there";
const CHECK_INDENTATION: &str =
    "check the indentation: the keys of one mapping, and the dashes of one list, must line up";

pub(super) struct Problem {
    pub(super) cause: Cause,
    pub(super) at: Marker,
    pub(super) in_brackets: bool,
}

pub(super) enum Cause {
    Syntax(ErrorKind),
    SecondDocument,
    Key,
    Merge,
    Tag,
    AliasInsideAnchor,
    TooDeep,
    TooLarge,
}

impl Cause {
    pub(super) const UNEXPECTED: Self = Self::Syntax(ErrorKind::UnexpectedEof);
}

impl Problem {
    /// `text` made valid, where it breaks a rule of YAML that dbt does not enforce.
    pub(super) fn mend(&self, text: &str) -> Option<String> {
        let Cause::Syntax(kind) = &self.cause else {
            return None;
        };
        let (offset, _) = text.char_indices().nth(self.at.index())?;
        let (before, after) = text.split_at(offset);
        if matches!(kind, ErrorKind::CommentNotSeparated) && after.starts_with('#') {
            return Some(format!("{before} {after}"));
        }
        let (above, line) = text.split_at(before.rfind('\n')? + 1);
        let content = line.trim_start_matches([' ', '\t']);
        let indent = &line[..line.len() - content.len()];
        (self.in_brackets && is_about_tabs(kind) && indent.contains('\t'))
            .then(|| format!("{above}{}{content}", indent.replace('\t', " ")))
    }

    /// The message never quotes the file, which may be a profile with a password in it.
    pub(super) fn describe(&self, path: &str, text: &str) -> Diagnostic {
        let line = self.at.line().clamp(1, text.lines().count().max(1));
        let excerpt = text.lines().nth(line - 1).unwrap_or_default();
        let (code, message, hint) = self.words(excerpt);
        let hint = match no_break_space(text, line).filter(|_| code == Code::InvalidYaml) {
            Some(line) => format!("line {line} has a no-break space: type a plain space there"),
            None => hint.to_owned(),
        };
        let mut diagnostic = Diagnostic::new(code, message)
            .with_hint(hint)
            .in_file(path)
            .at_line(text, line);
        diagnostic.column = Some(self.at.col() + 1);
        diagnostic
    }

    fn words(&self, excerpt: &str) -> (Code, String, &'static str) {
        let invalid = |what: &str, hint| (Code::InvalidYaml, format!("invalid YAML: {what}"), hint);
        match &self.cause {
            Cause::TooDeep | Cause::Syntax(ErrorKind::RecursionLimitExceeded) => (
                Code::LimitExceeded,
                format!("the YAML is nested more than {MAX_DEPTH} levels deep"),
                "flatten it",
            ),
            Cause::TooLarge => (
                Code::LimitExceeded,
                format!("the YAML's aliases expand to more than {MAX_COPIED_MEGABYTES} MB"),
                "use fewer aliases inside anchors",
            ),
            Cause::Syntax(ErrorKind::UnexpectedCharacter { .. }) => invalid(
                "a value cannot start with this character",
                hint_from_line(excerpt).unwrap_or("put quotes around the value"),
            ),
            Cause::Syntax(kind) => invalid(&kind.to_string(), syntax_hint(kind, excerpt)),
            Cause::SecondDocument => invalid(
                "the file holds more than one document",
                "remove this `---`, or move what follows it to another file",
            ),
            Cause::Key => invalid(
                "a key cannot be a list or a mapping",
                hint_from_line(excerpt).unwrap_or("put quotes around the key"),
            ),
            Cause::Merge => invalid(
                "`<<` takes a mapping or a list of mappings",
                "give it the alias of a mapping: `<<: *defaults`",
            ),
            Cause::Tag => invalid(
                "the tag is unknown, or does not fit its value",
                "put quotes around text that starts with `!`",
            ),
            Cause::AliasInsideAnchor => invalid(
                "an alias stands inside the value that it names",
                "move the alias out of its anchor",
            ),
        }
    }
}

/// Text from a web page has them where YAML needs spaces. They cannot be seen, and the parser may
/// stumble only on the next line.
fn no_break_space(text: &str, line: usize) -> Option<usize> {
    let has_one = |text: &str| {
        let content = text.trim_start_matches([' ', '-']);
        let after_key = content.split_once(':').map_or("", |(_, rest)| rest);
        content.starts_with('\u{a0}') || after_key.starts_with('\u{a0}')
    };
    let near = text.lines().zip(1..=line).skip(line.saturating_sub(2));
    near.filter(|(text, _)| has_one(text)).map(|it| it.1).next()
}

fn is_about_tabs(kind: &ErrorKind) -> bool {
    matches!(
        kind,
        ErrorKind::TabNotAllowed
            | ErrorKind::TabInBlockIndentation
            | ErrorKind::TabInIndentation
            | ErrorKind::TabInPlainScalar
            | ErrorKind::TabAtBlockScalarStart
    )
}

fn syntax_hint(kind: &ErrorKind, excerpt: &str) -> &'static str {
    match kind {
        _ if is_about_tabs(kind) => USE_SPACES,
        ErrorKind::UnknownAnchor => {
            "define the anchor with `&name` above its alias, or quote text that starts with `*`"
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::DocumentIndicatorInQuotedScalar => {
            "close the quote"
        }
        ErrorKind::UnknownQuotedScalarEscape => "double the backslash, or use single quotes",
        ErrorKind::InvalidTrailingSingleQuotedScalar
        | ErrorKind::InvalidTrailingDoubleQuotedScalar => {
            "quotes must enclose the whole value; use the other kind of quote inside them"
        }
        ErrorKind::UnclosedFlowCollection { .. }
        | ErrorKind::MismatchedFlowCollectionEnd { .. }
        | ErrorKind::ExpectedFlowMappingSeparator
        | ErrorKind::ExpectedFlowSequenceSeparator => hint_from_line(excerpt)
            .unwrap_or("close each `[` and `{`, and put a comma between items"),
        _ => hint_from_line(excerpt).unwrap_or(CHECK_INDENTATION),
    }
}

/// The usual mistakes, which the parser reports under many names.
fn hint_from_line(line: &str) -> Option<&'static str> {
    let content = line.trim_start_matches([' ', '-']);
    if content.starts_with('\t') {
        return Some(USE_SPACES);
    }
    if content.starts_with("```") {
        return Some("remove the lines of backticks, which belong to Markdown");
    }
    let value = content.split_once(": ").map_or(content, |(_, value)| value);
    let value = value.trim_start_matches([' ', '[']);
    let is_jinja = |text: &str| text.starts_with("{{") || text.starts_with("{%");
    if is_jinja(content) || is_jinja(value) {
        return Some(QUOTE_JINJA);
    }
    let has_colon = value.contains(": ") || (value.ends_with(':') && value != content);
    (has_colon && !value.starts_with(['"', '\'', '{'])).then_some(QUOTE_COLON)
}
