//! What is known of each warehouse that has no driver.

use crate::sql::Flavour;
use crate::warehouse::keys::Alias;
use crate::warehouse::{Capabilities, ColumnFlavour, Enforcement, Identifier};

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
            "bigquery" => BIGQUERY,
            "snowflake" => SNOWFLAKE,
            "trino" => TRINO,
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

const TRINO: Kind = Kind {
    flavour: Flavour::Trino,
    macros: include_str!("trino.sql"),
    aliases: &[("catalog", "database")],
    shown: "method host port user database schema cert prepared_statements_enabled",
    types: &[("string", "VARCHAR"), ("float", "DOUBLE")],
    columns: ColumnFlavour {
        keeps_unsized_strings: true,
        sized_string: "varchar",
        ..GENERIC.columns
    },
    capabilities: Capabilities {
        constraints: |kind| match kind {
            "not_null" | "custom" => Enforcement::Enforced,
            _ => Enforcement::Unsupported,
        },
        ..GENERIC.capabilities
    },
    ..GENERIC
};

/// BigQuery and Snowflake record keys, and do not check them.
const CLOUD: Capabilities = Capabilities {
    clone: true,
    subquery_needs_alias: false,
    constraints: |kind| match kind {
        "not_null" | "custom" => Enforcement::Enforced,
        "check" => Enforcement::Unsupported,
        _ => Enforcement::NotEnforced,
    },
    ..GENERIC.capabilities
};

const BIGQUERY: Kind = Kind {
    flavour: Flavour::BigQuery,
    macros: include_str!("bigquery.sql"),
    aliases: &[
        ("project", "database"),
        ("dataset", "schema"),
        ("retries", "job_retries"),
        ("timeout_seconds", "job_execution_timeout_seconds"),
        ("dataproc_region", "compute_region"),
    ],
    shown: "method database execution_project schema location priority maximum_bytes_billed \
        reservation impersonate_service_account job_retry_deadline_seconds job_retries \
        job_creation_timeout_seconds job_execution_timeout_seconds client_id compute_region \
        dataproc_cluster_name gcs_bucket dataproc_batch",
    quote: '`',
    fold: |identifier| identifier.name.clone(),
    escapes_with_backslash: true,
    types: &[
        ("text", "STRING"),
        ("float", "FLOAT64"),
        ("integer", "INT64"),
    ],
    columns: ColumnFlavour {
        keeps_unsized_strings: true,
        sized_string: "string",
        ..GENERIC.columns
    },
    capabilities: Capabilities {
        constraints: |kind| match kind {
            "unique" => Enforcement::Unsupported,
            other => (CLOUD.constraints)(other),
        },
        strategies: &["merge", "insert_overwrite", "microbatch"],
        ..CLOUD
    },
    ..GENERIC
};

const SNOWFLAKE: Kind = Kind {
    flavour: Flavour::Snowflake,
    macros: include_str!("snowflake.sql"),
    aliases: &[],
    shown: "account user database warehouse role schema authenticator query_tag \
        client_session_keep_alive host port protocol connect_retries connect_timeout",
    quotes_names: false,
    fold: |identifier| match identifier.quote {
        Some(_) => identifier.name.clone(),
        None => identifier.name.to_uppercase(),
    },
    escapes_with_backslash: true,
    capabilities: Capabilities {
        materialized_views: false,
        ..CLOUD
    },
    ..GENERIC
};
