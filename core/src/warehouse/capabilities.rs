//! What a warehouse can do, and the plain values that its dialect takes and gives.

/// What a warehouse can do.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capabilities {
    pub(crate) materialized_views: bool,
    pub(crate) grants: bool,
    pub(crate) comments: bool,
    pub(crate) indexes: bool,
    /// Whether a table can be cloned without copying its rows.
    pub(crate) clone: bool,
    /// Takes dbt's name for a kind of constraint, such as `not_null`.
    pub(crate) constraints: fn(&str) -> Enforcement,
    /// In bytes.
    pub(crate) max_name_length: Option<usize>,
    /// The built-in incremental strategies, by dbt's names.
    pub(crate) strategies: &'static [&'static str],
    /// Whether a model can be written to files.
    pub(crate) external: bool,
    pub(crate) subquery_needs_alias: bool,
    /// No other process has the database open, and two transactions that replace one relation conflict.
    pub(crate) embedded: bool,
    /// Whether `alter table` can add a constraint. Where it cannot, a foreign key also bars a rename.
    pub(crate) adds_constraints: bool,
}

impl Capabilities {
    /// What standard SQL promises.
    pub(super) const STANDARD: Self = Self {
        materialized_views: false,
        grants: true,
        comments: true,
        indexes: false,
        clone: false,
        constraints: |_| Enforcement::Enforced,
        max_name_length: None,
        strategies: &["append", "delete+insert", "merge", "microbatch"],
        external: false,
        subquery_needs_alias: true,
        embedded: false,
        adds_constraints: true,
    };
}

/// What a warehouse does with a constraint.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Enforcement {
    Enforced,
    NotEnforced,
    Unsupported,
}

/// How a warehouse's adapter in dbt shows a column's type to templates.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ColumnFlavour {
    /// `numeric(18,3)` has the `dtype` `numeric`, with its precision and scale apart.
    pub(crate) splits_numeric_sizes: bool,
    /// A string type with no size is its own `data_type`, and not one of 256 characters.
    pub(crate) keeps_unsized_strings: bool,
    /// The string type that takes a size.
    pub(crate) sized_string: &'static str,
}

/// How a new table is stored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct TableOptions {
    pub(crate) temporary: bool,
    pub(crate) unlogged: bool,
}

/// How a model is written to files and read back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ExternalPlan {
    /// The statement that writes the files.
    pub(crate) write: String,
    /// A query over them, for the model's view.
    pub(crate) read: String,
    /// The path from the project's folder, if all rows go to one file on this machine.
    pub(crate) file: Option<String>,
}
