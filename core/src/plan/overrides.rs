//! Which of a project's replacements of built-in macros the native steps call, and which they refuse.
//!
//! A macro that only reads the catalog, checks a config or sizes a batch of rows changes no table,
//! and is in no list.

use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Language, MacroDefinition, Macros, Materialization, Node};
use crate::warehouse::Dialect;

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
    pub(crate) const INDEXES: Self = Self(&["create_indexes", "get_create_index_sql", "run_query"]);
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
        "run_query",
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
    "drop_relation_for_rebuild",
    "drop_indexes_on_relation",
    "drop_foreign_key_dependents",
    "restore_foreign_key_dependents",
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

const TABLE: &[&str] = &[
    "create_table_options",
    "get_create_table_options",
    "get_partitioned_by",
    "get_sorted_by",
    "alter_table_set_partitioned_by",
    "alter_table_set_sorted_by",
];

const INCREMENTAL: &[&str] = &[
    "make_temp_relation",
    "incremental_validate_on_schema_change",
    "dispatch_temporary_relation",
    "get_quoted_csv",
    "normalize_incremental_predicates",
];

const MERGE: &[&str] = &[
    "get_merge_update_columns",
    "get_merge_unique_key_match",
    "merge_join_clause",
    "merge_clause_defaults",
    "equals",
];

const COMMENTS: &[&str] = &["duckdb_escape_comment", "postgres_escape_comment"];

const PYTHON: &[&str] = &[
    "py_write_table",
    "py_script_postfix",
    "build_ref_function",
    "build_source_function",
    "build_config_dict",
    "resolve_model_name",
];

const CLONE: &[&str] = &[
    "can_clone_table",
    "create_or_replace_clone",
    "get_create_view_as_sql",
    "create_view_as",
];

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
    "get_create_backup_sql",
    "get_create_intermediate_sql",
    "get_drop_backup_sql",
    "get_rename_intermediate_sql",
    "get_rename_table_sql",
    "get_rename_view_sql",
    "materialized_view_setup",
    "materialized_view_get_build_sql",
    "materialized_view_execute_build_sql",
    "materialized_view_execute_no_op",
    "materialized_view_teardown",
];

const EXTERNAL: &[&str] = &[
    "external_location",
    "render_write_options",
    "write_to_file",
    "external_read_format",
    "external_read_function",
    "external_sentinel_filter",
    "store_relation",
];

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
    "equals",
    "get_snapshot_table_column_names",
    "get_true_sql",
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
    "safe_cast",
    "string_literal",
    "escape_single_quotes",
];

/// Refuses the project's macros that dbt would call for this node, and the native steps would not.
pub(super) fn never_called(node: &Node, macros: &Macros, dialect: &dyn Dialect) -> Vec<Diagnostic> {
    let config = &node.config;
    let of_materialization: &[&[&str]] = match config.materialized() {
        Materialization::View => &[DROPPING, SWAPPING],
        Materialization::Table => &[DROPPING, SWAPPING, TABLE],
        Materialization::Incremental | Materialization::Episodes => {
            &[DROPPING, SWAPPING, TABLE, INCREMENTAL]
        }
        Materialization::MaterializedView => &[DROPPING, SWAPPING, MATERIALIZED_VIEW],
        Materialization::External => &[DROPPING, SWAPPING, TABLE, EXTERNAL],
        Materialization::Seed => &[DROPPING, TABLE, SEED],
        Materialization::Snapshot => &[TABLE, SNAPSHOT],
        Materialization::Test if node.has_relation() => &[DROPPING, TABLE, TEST, STORED_TEST],
        Materialization::Test => &[TEST],
        Materialization::Unit => &[UNIT_TEST],
        Materialization::Ephemeral | Materialization::Custom(_) => &[],
    };
    let of_config = [
        Some(ANY_NODE),
        config.explicit("persist_docs").and(Some(COMMENTS)),
        (node.language == Language::Python).then_some(PYTHON),
        config.enforces_contract().then_some(CONTRACT),
        (!super::distinct_key(node, dialect).is_empty()).then_some(MERGE),
    ];
    let lists = of_materialization.iter().copied();
    let names = lists.chain(of_config.into_iter().flatten()).flatten();
    let own = names.filter_map(|name| macros.override_of(node.package(), name));
    own.map(|own| refusal(own, node)).collect()
}

/// The same, for a node that is cloned.
pub(crate) fn never_called_by_clone(node: &Node, macros: &Macros) -> Vec<Diagnostic> {
    let names = [ANY_NODE, DROPPING, SWAPPING, CLONE].into_iter().flatten();
    let own = names.filter_map(|name| macros.override_of(node.package(), name));
    let own = own.chain(macros.materialization("clone"));
    own.map(|own| refusal(own, node)).collect()
}

fn refusal(own: &MacroDefinition, node: &Node) -> Diagnostic {
    let message = format!(
        "the macro '{}' replaces a built-in one that weirline does not call for {}",
        own.name, node.name
    );
    let hint = format!("remove the macro, or {}", super::support::USE_DBT);
    let problem = Diagnostic::new(Code::Unsupported, message).with_hint(hint);
    own.origin.place(problem, own.origin.line)
}
