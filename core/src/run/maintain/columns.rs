//! A column that a config names, found among those of a table or a query.

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::Node;
use crate::warehouse::{Column, Dialect, find_column};

/// The columns of something that a model's config refers to.
pub(super) struct Columns<'a> {
    pub(super) node: &'a Node,
    pub(super) dialect: &'a dyn Dialect,
    /// Such as "the model", to begin a message.
    pub(super) owner: &'a str,
    pub(super) all: &'a [Column],
}

impl<'a> Columns<'a> {
    /// The column that is `written` in the config `key`.
    pub(super) fn named(&self, key: &str, written: &str) -> Result<&'a Column> {
        find_column(self.dialect, self.all, written).ok_or_else(|| {
            let message = format!(
                "{} has no column '{written}', which '{key}' names",
                self.owner
            );
            let names = || self.all.iter().map(|it| it.name.as_str());
            let listed = format!(
                "its columns are: {}",
                names().collect::<Vec<_>>().join(", ")
            );
            let problem = Diagnostic::new(Code::InvalidConfig, message);
            self.node
                .place_at_config(key, problem.with_near_match(written, names(), &listed))
                .into()
        })
    }

    /// The same, for a column that must hold times.
    pub(super) fn time(&self, key: &str, written: &str) -> Result<&'a Column> {
        let column = self.named(key, written)?;
        if column.family().is_time() {
            return Ok(column);
        }
        let message = format!(
            "the column '{written}' of {}, which '{key}' names, is {} and not a time",
            self.owner, column.data_type
        );
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        let problem = problem.with_hint("name a date or a timestamp, or cast the column to one");
        Err(self.node.place_at_config(key, problem).into())
    }
}
