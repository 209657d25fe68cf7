//! DuckDB's error texts as diagnostics.

use arrow_schema::ArrowError;
use serde::Deserialize;

use crate::diagnostic::{Code, Diagnostic, Error};
use crate::warehouse::Relation;

/// Lines that begin DuckDB's advice, which follows the problem itself.
const ADVICE: [&str; 4] = ["Did you mean", "Candidate", "Possible ", "Please try"];
const MOST_ADVICE_LINES: usize = 8;

/// An error as the driver words it.
pub(super) struct Failure(String);

/// What `errors_as_json` puts after the kind of error.
#[derive(Deserialize)]
struct Details {
    exception_type: String,
    exception_message: String,
    /// A byte offset into the statement.
    position: Option<String>,
}

impl From<adbc_core::error::Error> for Failure {
    fn from(error: adbc_core::error::Error) -> Self {
        Self(error.message)
    }
}

impl From<ArrowError> for Failure {
    fn from(error: ArrowError) -> Self {
        let text = error.to_string();
        let from_driver = text.split_once("Producer error: ").map(|(_, cause)| cause);
        Self(from_driver.unwrap_or(&text).to_owned())
    }
}

impl Failure {
    pub(super) fn interrupted() -> Self {
        Self("INTERRUPT Error: Interrupted!".to_owned())
    }

    pub(super) fn mentions(&self, words: &str) -> bool {
        self.0.contains(words)
    }

    /// The problem, and the byte of the statement that DuckDB points at.
    pub(super) fn explain(&self, code: Code) -> (Diagnostic, Option<usize>) {
        let json = self.0.find("{\"").map(|start| &self.0[start..]);
        let details = json.and_then(|json| serde_json::from_str::<Details>(json).ok());
        let Some(details) = details else {
            let without_excerpt = self.0.split("\n\nLINE ").next().unwrap_or_default();
            return (with_advice(code, without_excerpt), None);
        };
        let text = format!(
            "{} Error: {}",
            details.exception_type, details.exception_message
        );
        let position = details.position.and_then(|text| text.parse().ok());
        (with_advice(code, &text), position)
    }

    /// A failure to apply one key of the profile. The statement stays out: it may hold a secret.
    pub(super) fn of_key(&self, key: &str) -> Error {
        let (mut problem, _) = self.explain(Code::Connection);
        problem.message = format!("DuckDB refused the target's '{key}': {}", problem.message);
        problem.into()
    }
}

pub(super) fn written_by_another(relation: &Relation) -> Error {
    let problem = Diagnostic::new(
        Code::Warehouse,
        format!("another call is writing {relation}"),
    );
    problem
        .with_hint("run it again once that call has ended")
        .into()
}

fn with_advice(code: Code, text: &str) -> Diagnostic {
    let lines: Vec<&str> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let is_advice = |line: &&str| ADVICE.iter().any(|start| line.starts_with(start));
    let (problem, advice) = lines.split_at(lines.iter().position(is_advice).unwrap_or(lines.len()));
    let diagnostic = Diagnostic::new(code, problem.join("\n"));
    match advice.len().min(MOST_ADVICE_LINES) {
        0 => diagnostic,
        shown => diagnostic.with_hint(advice[..shown].join("\n")),
    }
}
