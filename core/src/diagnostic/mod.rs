//! The one shape that every error and warning takes.

mod plural;
mod render;
mod secrets;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use plural::counted;
pub(crate) use secrets::Secrets;

/// The result of anything that can fail with diagnostics.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of a problem, named for what has to be corrected.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Code {
    /// A file could not be read or written.
    Io,
    /// A file is not valid YAML.
    InvalidYaml,
    /// dbt_project.yml is missing or wrong.
    InvalidProject,
    /// The profile or its target is missing or wrong.
    InvalidProfile,
    /// A config or a property has a value that it cannot have.
    InvalidConfig,
    /// An option of the call is wrong.
    InvalidOption,
    /// A selector cannot be read.
    InvalidSelector,
    /// A seed's file cannot be read as one table.
    InvalidSeed,
    /// A template is not valid Jinja.
    TemplateSyntax,
    /// A template failed while it rendered.
    TemplateError,
    /// A `ref`, `source`, `doc` or test names something that does not exist.
    UnknownReference,
    /// Two things have one name, or would build one relation.
    DuplicateName,
    /// Nodes depend on each other in a circle.
    Cycle,
    /// A query returned one `unique_key` more than once.
    DuplicateKey,
    /// A query's columns no longer fit its table.
    SchemaChanged,
    /// A rebuild that nobody forced would lose history, or is ruled out.
    RebuildRefused,
    /// Rows break a rule that the model's config relies on.
    InvalidData,
    /// A table was not published, because one of its tests failed.
    TestFailed,
    /// What weirline remembers in the warehouse cannot be read or written.
    State,
    /// A package cannot be found, agreed on, fetched or installed.
    Package,
    /// A Python model is wrongly written, or raised an exception.
    PythonModel,
    /// A query does not return the columns of its model's contract.
    BrokenContract,
    /// The warehouse or its driver could not be reached.
    Connection,
    /// The warehouse refused a statement.
    Warehouse,
    /// A setting would change the result, and weirline does not support it.
    Unsupported,
    /// Input went past a stated limit of size or nesting.
    LimitExceeded,
    /// The call was cancelled or ran out of time.
    Cancelled,
    /// The project has been closed.
    Closed,
    /// A fault in weirline itself.
    Internal,
}

/// One macro that was running when a template failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MacroFrame {
    /// The macro's name.
    pub name: String,
    /// The file that called it.
    pub path: String,
    /// The line of the call.
    pub line: Option<usize>,
}

/// One problem: what is wrong, where, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of problem.
    pub code: Code,
    /// What is wrong, in one sentence.
    pub message: String,
    /// The file, relative to the project's folder where it lies inside.
    pub path: Option<String>,
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The character in that line, counted from 1.
    pub column: Option<usize>,
    /// The text of that line.
    pub excerpt: Option<String>,
    /// What to do about it.
    pub hint: Option<String>,
    /// The `unique_id` of the node concerned.
    pub node: Option<String>,
    /// The macros that were running, innermost first.
    pub macro_stack: Vec<MacroFrame>,
}

impl Diagnostic {
    /// A problem with no place yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            path: None,
            line: None,
            column: None,
            excerpt: None,
            hint: None,
            node: None,
            macro_stack: Vec::new(),
        }
    }

    /// Says what to do about it.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate nearest to `name`, or gives `otherwise` when none is near.
    pub(crate) fn with_near_match<'a>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Self {
        match near_match(name, candidates) {
            Some(near) => self.with_hint(format!("did you mean '{near}'?")),
            None => self.with_hint(otherwise),
        }
    }

    /// Names the file.
    pub(crate) fn in_file(mut self, path: impl Into<String>) -> Self {
        self.path = Some(path.into());
        self
    }

    /// Points at a line of `text`, and keeps that line as the excerpt.
    pub(crate) fn at_line(mut self, text: &str, line: usize) -> Self {
        self.line = Some(line);
        self.excerpt = text.lines().nth(line.saturating_sub(1)).map(str::to_owned);
        self
    }

    /// Moves a refused line of SQL into the message, for an error that will be placed in a file
    /// which does not hold that line.
    pub(crate) fn quoting_its_sql(mut self) -> Self {
        if let Some(line) = self.excerpt.take() {
            self.message = format!("{}\nin the SQL line: {}", self.message, line.trim());
        }
        (self.line, self.column) = (None, None);
        self
    }

    /// Points at a byte of `text`, and keeps its line as the excerpt.
    pub(crate) fn at_offset(mut self, text: &str, offset: usize) -> Self {
        let before = text.get(..offset).unwrap_or(text);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        self.column = Some(before[line_start..].chars().count() + 1);
        self.at_line(text, before.matches('\n').count() + 1)
    }
}

/// Everything that stopped a call. It holds at least one diagnostic.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", render::all(.diagnostics))]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// An error of one diagnostic with no place.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Diagnostic::new(code, message).into()
    }

    /// The problems, in the order of their files and lines.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The kind of the first problem.
    pub fn code(&self) -> Code {
        self.diagnostics[0].code
    }

    /// Fails when anything was found.
    pub(crate) fn check(mut diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.is_empty() {
            return Ok(());
        }
        diagnostics
            .sort_by(|a, b| (&a.path, a.line, &a.message).cmp(&(&b.path, b.line, &b.message)));
        diagnostics.dedup_by(|a, b| (&a.path, a.line, &a.message) == (&b.path, b.line, &b.message));
        Err(Self { diagnostics })
    }

    /// A file that could not be read or written.
    pub(crate) fn io(action: &str, path: &std::path::Path, cause: &std::io::Error) -> Self {
        let path = path.display().to_string();
        let message = format!("cannot {action} {path}: {cause}");
        Diagnostic::new(Code::Io, message).in_file(path).into()
    }

    pub(crate) fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        Self {
            diagnostics: self.diagnostics.into_iter().map(change).collect(),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self {
            diagnostics: vec![diagnostic],
        }
    }
}

impl IntoIterator for Error {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.diagnostics.into_iter()
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub(crate) fn near_match<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let name = name.to_lowercase();
    let tolerance = (name.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| {
            (
                strsim::osa_distance(&name, &candidate.to_lowercase()),
                candidate,
            )
        })
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}
