//! What a comparison finds.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How two tables differ.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diff {
    /// They have the same columns, types and rows. The order of columns does not count.
    pub equal: bool,
    /// Their rows agree in the columns that both have, whatever the types.
    pub same_rows: bool,
    /// The first table.
    pub a: DiffSide,
    /// The second table.
    pub b: DiffSide,
    /// The columns by which rows were matched. With none, no row counts as changed.
    pub key: Vec<String>,
    /// How many rows both tables have.
    pub matching: u64,
    /// How many of the matching rows are only equal within the tolerance.
    pub tolerated: u64,
    /// How many rows have the same key and other values.
    pub changed: u64,
    /// The columns of either table, less those that were left out.
    pub columns: Vec<DiffColumn>,
    /// Across warehouses: how many rows were fetched, from both together.
    pub fetched_rows: Option<u64>,
    /// The first rows of each kind of difference.
    pub samples: Vec<DiffRow>,
}

/// One of two compared tables.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffSide {
    /// What the report calls it.
    pub label: String,
    /// How many of its rows were compared.
    pub rows: u64,
    /// How many of them have no partner in the other table.
    pub only_here: u64,
    /// How many values of the key more than one of its rows has. Across warehouses, only the
    /// fetched rows count.
    pub repeated_keys: u64,
}

/// A column of either or both of two compared tables.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffColumn {
    /// The column's name.
    pub name: String,
    /// Its type in the first table, if that has it.
    pub type_a: Option<String>,
    /// Its type in the second table, if that has it.
    pub type_b: Option<String>,
    /// Both have it, with other types. Across two kinds of warehouse, only the kind of value counts.
    pub retyped: bool,
    /// In how many of the changed rows it differs.
    pub changed: u64,
}

/// How a row differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffKind {
    /// Both tables have its key, with other values.
    Changed,
    /// Only the first table has it.
    OnlyA,
    /// Only the second table has it.
    OnlyB,
}

/// A row that differs. Its values are those of the shared columns, as text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DiffRow {
    /// How it differs.
    pub kind: DiffKind,
    /// How many rows are just like it.
    pub copies: u64,
    /// The row in the first table.
    pub a: Option<BTreeMap<String, Option<String>>>,
    /// The row in the second table.
    pub b: Option<BTreeMap<String, Option<String>>>,
    /// The columns that differ, in a changed row.
    pub changed: Vec<String>,
}
