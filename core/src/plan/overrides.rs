//! Which of a project's replacements of built-in macros the native steps call, and which they refuse.
//!
//! A macro that only reads the catalog or sizes a batch of rows changes no table, and is in no list.

use crate::manifest::{MacroDefinition, Macros, Materialization, Node};

/// A part of a step that the built-in macros can do too. When the project replaces any of its
/// macros, the step calls the first, which leads to the others.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Part(&'static [&'static str]);

impl Part {
    pub(crate) const HOOKS: Self = Self(&["run_hooks"]);
    pub(crate) const SCHEMA: Self = Self(&["create_schema"]);
    pub(crate) const FULL_REFRESH: Self = Self(&["should_full_refresh"]);
    pub(crate) const COLUMNS: Self = Self(&["get_columns_in_relation"]);
    pub(crate) const TABLE: Self = Self(&["get_create_table_as_sql", "create_table_as"]);
    pub(crate) const REVOKING: Self = Self(&["should_revoke", "copy_grants"]);
    pub(crate) const INDEXES: Self = Self(&["create_indexes", "get_create_index_sql"]);
    pub(crate) const GRANTS: Self = Self(&[
        "apply_grants",
        "get_show_grant_sql",
        "get_grant_sql",
        "get_revoke_sql",
        "get_dcl_statement_list",
        "call_dcl_statements",
        "support_multiple_grantees_per_dcl_statement",
    ]);
    pub(crate) const DOCS: Self = Self(&[
        "persist_docs",
        "alter_relation_comment",
        "alter_column_comment",
    ]);
    pub(crate) const SCHEMA_CHANGE: Self = Self(&[
        "process_schema_changes",
        "check_for_schema_changes",
        "sync_column_schemas",
        "diff_columns",
        "diff_column_data_types",
        "alter_column_type",
        "alter_relation_add_remove_columns",
    ]);

    /// The macro to call, if the project has replaced any of this part's.
    pub(crate) fn replaced(self, package: &str, macros: &Macros) -> Option<&'static str> {
        let is_replaced = |name: &&str| macros.override_of(package, name).is_some();
        self.0.iter().any(is_replaced).then_some(self.0[0])
    }
}

const ANY_NODE: &[&str] = &["statement"];

const DROPPING: &[&str] = &[
    "drop_relation",
    "get_drop_sql",
    "drop_table",
    "drop_view",
    "drop_materialized_view",
];

const SWAPPING: &[&str] = &[
    "drop_relation_if_exists",
    "rename_relation",
    "make_intermediate_relation",
    "make_backup_relation",
    "make_relation_with_suffix",
];

const CONTRACT: &[&str] = &[
    "get_assert_columns_equivalent",
    "assert_columns_equivalent",
    "get_table_columns_and_constraints",
    "table_columns_and_constraints",
    "get_column_names",
    "get_select_subquery",
    "get_empty_schema_sql",
    "format_column",
    "format_columns",
];

const TABLE: &[&str] = &["create_table_options"];

const INCREMENTAL: &[&str] = &[
    "make_temp_relation",
    "incremental_validate_on_schema_change",
];

const MERGE: &[&str] = &["get_merge_update_columns"];

const MATERIALIZED_VIEW: &[&str] = &[
    "get_create_materialized_view_as_sql",
    "get_alter_materialized_view_as_sql",
    "get_replace_materialized_view_sql",
    "get_rename_materialized_view_sql",
    "get_materialized_view_configuration_changes",
    "refresh_materialized_view",
    "get_create_sql",
    "get_replace_sql",
    "get_rename_sql",
    "get_drop_index_sql",
];

const EXTERNAL: &[&str] = &["external_location", "render_write_options", "write_to_file"];

const SEED: &[&str] = &[
    "create_csv_table",
    "reset_csv_table",
    "load_csv_rows",
    "get_seed_column_quoted_csv",
    "truncate_relation",
];

const SNAPSHOT: &[&str] = &[
    "snapshot_staging_table",
    "build_snapshot_table",
    "build_snapshot_staging_table",
    "snapshot_merge_sql",
    "post_snapshot",
    "create_columns",
    "strategy_dispatch",
    "get_dbt_valid_to_current",
    "unique_key_fields",
    "unique_key_join_on",
    "unique_key_is_null",
    "unique_key_is_not_null",
    "make_temp_relation",
    "get_columns_in_relation",
    "alter_column_type",
];

const TEST: &[&str] = &[
    "should_store_failures",
    "get_limit_subquery_sql",
    "get_limit_sql",
];

const STORED_TEST: &[&str] = &["get_create_sql"];

const UNIT_TEST: &[&str] = &[
    "get_fixture_sql",
    "get_expected_sql",
    "get_unit_test_sql",
    "format_row",
];

/// The project's macros that dbt would call for this node, and that the native steps would not.
pub(super) fn never_called<'a>(
    node: &'a Node,
    macros: &'a Macros,
) -> impl Iterator<Item = &'a MacroDefinition> {
    let config = &node.config;
    let of_materialization: &[&[&str]] = match config.materialized() {
        Materialization::View => &[DROPPING, SWAPPING],
        Materialization::Table => &[DROPPING, SWAPPING, TABLE],
        Materialization::Incremental => &[DROPPING, SWAPPING, TABLE, INCREMENTAL],
        Materialization::MaterializedView => &[DROPPING, SWAPPING, MATERIALIZED_VIEW],
        Materialization::External => &[DROPPING, SWAPPING, EXTERNAL],
        Materialization::Seed => &[DROPPING, TABLE, SEED],
        Materialization::Snapshot => &[TABLE, SNAPSHOT],
        Materialization::Test if node.has_relation() => &[DROPPING, TEST, STORED_TEST],
        Materialization::Test => &[TEST],
        Materialization::Unit => &[UNIT_TEST],
        Materialization::Ephemeral | Materialization::Custom(_) => &[],
    };
    let of_config = [
        Some(ANY_NODE),
        config.enforces_contract().then_some(CONTRACT),
        (!super::distinct_key(node).is_empty()).then_some(MERGE),
    ];
    let lists = of_materialization.iter().copied();
    let names = lists.chain(of_config.into_iter().flatten()).flatten();
    names.filter_map(|name| Some(&**macros.override_of(node.package(), name)?))
}
