//! What is known of each warehouse that has no driver.

use crate::sql::Flavour;
use crate::warehouse::keys::Alias;
use crate::warehouse::{Capabilities, ColumnFlavour, Identifier};

pub(super) struct Kind {
    /// The adapter whose macros `dispatch` takes next.
    pub(super) parent: Option<&'static str>,
    pub(super) flavour: Flavour,
    pub(super) macros: &'static str,
    pub(super) aliases: &'static [Alias],
    /// The keys that `target` shows. They are listed, since any other may hold a secret.
    pub(super) shown: &'static str,
    pub(super) quote: char,
    pub(super) quotes_names: bool,
    pub(super) fold: fn(&Identifier) -> String,
    pub(super) escapes_with_backslash: bool,
    /// dbt's labels for types, with the warehouse's names.
    pub(super) types: &'static [(&'static str, &'static str)],
    pub(super) columns: ColumnFlavour,
    pub(super) capabilities: Capabilities,
}

impl Kind {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "postgres" => POSTGRES,
            "redshift" => Self {
                parent: Some("postgres"),
                ..POSTGRES
            },
            "spark" => SPARK,
            "databricks" => Self {
                parent: Some("spark"),
                quotes_names: true,
                ..SPARK
            },
            _ => GENERIC,
        }
    }
}

const GENERIC: Kind = Kind {
    flavour: Flavour::Generic,
    parent: None,
    macros: "",
    aliases: &[("dbname", "database"), ("catalog", "database")],
    shown: "database schema host port user role warehouse http_path method region region_name",
    quote: '"',
    quotes_names: true,
    fold: |identifier| identifier.name.to_lowercase(),
    escapes_with_backslash: false,
    types: &[("string", "TEXT")],
    columns: ColumnFlavour {
        splits_numeric_sizes: true,
        keeps_unsized_strings: false,
        sized_string: "character varying",
    },
    capabilities: Capabilities {
        materialized_views: true,
        ..Capabilities::STANDARD
    },
};

const POSTGRES: Kind = Kind {
    flavour: Flavour::Postgres,
    macros: include_str!("../postgres/macros.sql"),
    ..GENERIC
};

const SPARK: Kind = Kind {
    quote: '`',
    quotes_names: false,
    escapes_with_backslash: true,
    types: &[],
    ..GENERIC
};
