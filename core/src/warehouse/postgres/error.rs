//! The server's errors as diagnostics.

use std::error::Error as _;

use tokio_postgres::error::{DbError, ErrorPosition, Severity, SqlState};

use crate::diagnostic::{Code, Diagnostic, Error};

/// The driver's own text says only which kind of error it is.
pub(super) fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

/// `start` is where the part of `sql` that was sent begins.
pub(super) fn explain(error: &tokio_postgres::Error, sql: &str, start: usize) -> Error {
    match error.as_db_error() {
        Some(refusal) if refusal.parsed_severity() == Some(Severity::Error) => {
            refused(refusal, sql, start).into()
        }
        _ => {
            let message = format!("the connection to PostgreSQL was lost: {}", describe(error));
            let hint = "the server rolls back what was not committed, so the run can be repeated";
            Diagnostic::new(Code::Connection, message)
                .with_hint(hint)
                .into()
        }
    }
}

fn refused(refusal: &DbError, sql: &str, start: usize) -> Diagnostic {
    let mut message = format!("{} {}", refusal.message(), mark(refusal.code()));
    for more in [refusal.detail(), refusal.where_()].into_iter().flatten() {
        message += &format!("\n{more}");
    }
    let problem = Diagnostic {
        hint: refusal.hint().map(str::to_owned),
        ..Diagnostic::new(Code::Warehouse, message)
    };
    let Some(ErrorPosition::Original(position)) = refusal.position() else {
        return problem;
    };
    // The server counts characters, from 1.
    let character = sql[start..]
        .char_indices()
        .nth(position.saturating_sub(1) as usize);
    problem.at_offset(
        sql,
        character.map_or(sql.trim_end().len(), |(offset, _)| start + offset),
    )
}

fn mark(state: &SqlState) -> String {
    format!("(SQLSTATE {})", state.code())
}

pub(super) fn has_state(error: &Error, state: &SqlState) -> bool {
    error.diagnostics()[0].message.contains(&mark(state))
}
