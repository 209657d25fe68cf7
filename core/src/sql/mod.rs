//! Reads one query with sqlparser: scopes, columns, operators. Knows nothing of Jinja.
//!
//! ```text
//!                                     ┌─▶ keys: do keys affect each other, and which is the key?
//! text ──parse──▶ syntax ──bind──▶ Query
//!                                     └─▶ lineage: columns, fingerprints, measures, grain
//! ```
//!
//! Nothing here guesses. A name that could mean two things is unknown, a property that cannot be
//! shown is an [`Obstacle`], and SQL that is understood only in part is [`Unreadable`].

mod bind;
mod flavour;
mod functions;
mod grammar;
mod keys;
mod lineage;
mod live;
mod parse;
#[cfg(test)]
mod tests;
mod tree;

pub use flavour::Flavour;
pub(crate) use keys::{Derivation, KeyPart, Obstacle, Partition, Shape};
pub(crate) use lineage::{
    Crossing, Fingerprint, InputColumn, Lineage, Measure, OutputColumn, Period, Unlisted,
};
pub(crate) use live::Role;
pub(crate) use tree::Query;

/// Finds a table by the parts of its name, each as the warehouse stores it. It is asked once for
/// each spelling of a name.
pub(crate) type Catalog<'a> = &'a mut dyn FnMut(&[String]) -> Option<Table>;

/// The caller's number for a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TableId(pub usize);

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub id: TableId,
    /// Its columns in order, or None.
    pub columns: Option<Vec<TableColumn>>,
    /// Whether `columns` is only some of them, in any order.
    pub has_more: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct TableColumn {
    /// As the warehouse stores it: see [`Flavour::fold`].
    pub name: String,
    pub data_type: Option<String>,
}

/// A table that the query names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Input {
    pub name: Vec<String>,
    /// None if the catalog does not have it.
    pub table: Option<TableId>,
    pub reads: Vec<Read>,
}

/// One place where a table is named in FROM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Read {
    pub line: u32,
    /// The bytes of its whole dotted name in the query's text.
    pub name: std::ops::Range<usize>,
    pub has_alias: bool,
}

/// A reference to a column that certainly does not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MissingColumn {
    pub name: String,
    /// With its table's name or alias, if it has one.
    pub written: String,
    pub line: u32,
}

/// Why a query cannot be analysed. It may still be valid.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unreadable {
    pub line: u32,
    pub reason: String,
    /// Given its tables' columns, no warehouse would run it.
    pub is_invalid: bool,
}

impl Unreadable {
    fn new(line: u32, reason: impl Into<String>) -> Self {
        Self {
            line,
            reason: reason.into(),
            is_invalid: false,
        }
    }

    fn unsupported(line: u32, what: &str) -> Self {
        Self::new(line, format!("{what} is not analysed"))
    }
}

impl Query {
    pub(crate) fn read(text: &str, flavour: Flavour, catalog: Catalog) -> Result<Self, Unreadable> {
        bind::bind(&*parse::parse(text, flavour)?, text, flavour, catalog)
    }

    /// The tables that are named, also in CTEs that nothing reads.
    pub(crate) fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub(crate) fn missing_columns(&self) -> &[MissingColumn] {
        &self.missing
    }

    /// The position of an output column, by its stored name or as a config would write it.
    fn output_named(&self, name: &str) -> Option<usize> {
        let columns = self[self.root].declared_columns();
        [name, &self.flavour.fold(name)]
            .into_iter()
            .find_map(|name| {
                let mut names = columns.iter().map(|column| column.name.as_deref());
                names.position(|own| own.is_some_and(|own| self.flavour.same_name(own, name)))
            })
    }
}
