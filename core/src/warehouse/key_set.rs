//! The values that a key takes in some rows, as a condition on other rows.

use itertools::Itertools;

use super::{Dialect, Session};
use crate::diagnostic::Result;

pub(crate) struct KeySet {
    /// Its columns have the names that `part` gives.
    query: String,
    has_nulls: bool,
}

impl KeySet {
    /// The name of one part of the key. No user's column has it, so it hides none.
    pub(crate) fn part(position: usize) -> String {
        format!("weirline_key_{position}")
    }

    /// The list of a `select` that gives `key` those names.
    pub(crate) fn select_list(key: &[impl AsRef<str>]) -> String {
        let named = |(position, it): (usize, &str)| format!("{it} as {}", Self::part(position));
        key.iter()
            .map(AsRef::as_ref)
            .enumerate()
            .map(named)
            .join(", ")
    }

    /// `rows` is what follows `from`, and `key` is SQL over its columns.
    pub(crate) fn of(session: &Session, rows: &str, key: &[impl AsRef<str>]) -> Result<Self> {
        let query = format!("select {} from {rows}", Self::select_list(key));
        let mut nulls = key.iter().map(|it| format!("({}) is null", it.as_ref()));
        let probe = format!("select 1 from {rows} where {} limit 1", nulls.join(" or "));
        let has_nulls = session.row(&probe)?.count(0) > 0;
        Ok(Self { query, has_nulls })
    }

    /// A condition that holds where `key` has one of the values. NULL matches NULL.
    pub(crate) fn contains(&self, dialect: &dyn Dialect, key: &[impl AsRef<str>]) -> String {
        let parts = key.iter().map(|it| format!("({})", it.as_ref()));
        // Warehouses push `in` down to the scan, and it is exact where the set holds no NULL.
        if !self.has_nulls && (key.len() == 1 || dialect.capabilities().row_values) {
            return format!("({}) in ({})", parts.format(", "), self.query);
        }
        let equal = |(position, part): (usize, String)| {
            let own = format!("weirline_keys.{}", Self::part(position));
            match self.has_nulls {
                true => dialect.null_safe_equals(&own, &part),
                false => format!("{own} = {part}"),
            }
        };
        format!(
            "exists (select 1 from ({}) as weirline_keys where {})",
            self.query,
            parts.enumerate().map(equal).format(" and ")
        )
    }
}
