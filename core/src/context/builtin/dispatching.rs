//! The built-in macros that do nothing but dispatch, written out from their signatures.

use std::sync::LazyLock;

const SIGNATURES: &str = "\
alter_column_comment(relation, column_dict)
alter_column_type(relation, column_name, new_column_type)
alter_relation_add_remove_columns(relation, add_columns=none, remove_columns=none)
alter_relation_comment(relation, relation_comment)
apply_grants(relation, grant_config, should_revoke=true)
call_dcl_statements(dcl_statement_list)
check_for_schema_changes(source_relation, target_relation)
check_schema_exists(information_schema, schema)
copy_grants()
create_csv_table(model, agate_table)
create_indexes(relation)
create_schema(relation)
diff_column_data_types(source_columns, target_columns)
drop_materialized_view(relation)
drop_relation(relation)
drop_schema(relation)
drop_schema_named(schema_name)
drop_table(relation)
drop_view(relation)
get_assert_columns_equivalent(sql)
get_batch_size()
get_binding_char()
get_column_names()
get_create_index_sql(relation, index_dict)
get_create_materialized_view_as_sql(relation, sql)
get_create_sql(relation, sql)
get_csv_sql(create_or_truncate_sql, insert_sql)
get_dcl_statement_list(relation, grant_config, get_dcl_macro)
get_drop_sql(relation)
get_empty_schema_sql(columns)
get_empty_subquery_sql(select_sql, select_sql_header=none)
get_grant_sql(relation, privilege, grantees)
get_insert_overwrite_merge_sql(target, source, dest_columns, predicates, include_sql_header=false)
get_merge_update_columns(merge_update_columns, merge_exclude_columns, dest_columns)
get_or_create_relation(database, schema, identifier, type)
get_rename_sql(relation, new_name)
get_revoke_sql(relation, privilege, grantees)
get_select_subquery(sql)
get_show_grant_sql(relation)
get_show_indexes_sql(relation)
get_true_sql()
handle_existing_table(full_refresh, old_relation)
information_schema_name(database)
list_relations_without_caching(schema_relation)
list_schemas(database)
load_csv_rows(model, agate_table)
make_backup_relation(base_relation, backup_relation_type, suffix='__dbt_backup')
make_intermediate_relation(base_relation, suffix='__dbt_tmp')
make_temp_relation(base_relation, suffix='__dbt_tmp')
persist_docs(relation, model, for_relation=true, for_columns=true)
process_schema_changes(on_schema_change, source_relation, target_relation)
refresh_materialized_view(relation)
rename_relation(from_relation, to_relation)
reset_csv_table(model, full_refresh, old_relation, agate_table)
seed_column_type(column_type)
support_multiple_grantees_per_dcl_statement()
sync_column_schemas(on_schema_change, target_relation, schema_changes_dict)
truncate_relation(relation)
validate_sql(sql)";

pub(super) fn macros() -> &'static str {
    static TEXT: LazyLock<String> =
        LazyLock::new(|| SIGNATURES.lines().filter_map(dispatcher).collect());
    &TEXT
}

fn dispatcher(signature: &str) -> Option<String> {
    let (name, parameters) = signature.strip_suffix(')')?.split_once('(')?;
    let names = parameters.split(", ").filter_map(|it| it.split('=').next());
    let arguments = names.collect::<Vec<_>>().join(", ");
    Some(format!(
        "{{% macro {signature} %}}\
         {{{{ return(adapter.dispatch('{name}', 'dbt')({arguments})) }}}}\
         {{% endmacro %}}\n"
    ))
}
