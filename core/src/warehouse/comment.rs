//! The query comment that statements carry.

use std::borrow::Cow;
use std::sync::Arc;

use crate::diagnostic::Error;

#[derive(Clone, Default)]
pub(super) enum Comment {
    #[default]
    Absent,
    Before(Arc<str>),
    After(Arc<str>),
}

impl Comment {
    pub(super) fn new(text: &str, append: bool) -> Self {
        // Either mark would let the text out of its comment, since comments nest.
        let text = text.trim().replace("*/", "* /").replace("/*", "/ *");
        match (text.is_empty(), append) {
            (true, _) => Self::Absent,
            (false, false) => Self::Before(format!("/* {text} */\n").into()),
            (false, true) => Self::After(format!("\n/* {text} */").into()),
        }
    }

    pub(super) fn added_to<'a>(&self, sql: &'a str) -> Cow<'a, str> {
        match self {
            Self::Absent => sql.into(),
            Self::Before(comment) => format!("{comment}{sql}").into(),
            Self::After(comment) => match sql.trim_end().strip_suffix(';') {
                Some(statement) => format!("{statement}{comment};").into(),
                None => format!("{sql}{comment}").into(),
            },
        }
    }

    /// Counts an error's line in the SQL as it was before the comment was added.
    pub(super) fn removed_from(&self, error: Error) -> Error {
        let Self::Before(comment) = self else {
            return error;
        };
        let added = comment.matches('\n').count();
        error.map(|mut problem| {
            problem.line = problem.line.map(|line| line.saturating_sub(added).max(1));
            problem
        })
    }
}
