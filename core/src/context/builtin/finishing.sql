{# What surrounds the build of a relation: hooks, grants, comments and indexes. #}

{% macro run_hooks(hooks, inside_transaction=true) -%}
    {%- for hook in hooks if hook.transaction == inside_transaction -%}
        {%- set statement = render(hook.sql) | trim -%}
        {%- if not inside_transaction %}{% do adapter.commit() %}{% endif -%}
        {%- do adapter.execute(statement, auto_begin=inside_transaction) -%}
    {%- endfor -%}
{%- endmacro %}

{% macro default__create_indexes(relation) -%}
    {%- for entry in config.get('indexes') or [] if adapter.has_capability('indexes') -%}
        {%- set statement = get_create_index_sql(relation, entry) -%}
        {%- if statement %}{% do run_query(statement) %}{% endif -%}
    {%- endfor -%}
{%- endmacro %}

{% macro default__persist_docs(relation, model, for_relation=true, for_columns=true) -%}
    {%- if for_relation and config.persist_relation_docs() and model.description -%}
        {%- do run_query(alter_relation_comment(relation, model.description)) -%}
    {%- endif -%}
    {%- if for_columns and config.persist_column_docs() and model.columns -%}
        {%- do run_query(alter_column_comment(relation, model.columns)) -%}
    {%- endif -%}
{%- endmacro %}

{% macro default__copy_grants() -%}
    {{ return(true) }}
{%- endmacro %}

{% macro default__support_multiple_grantees_per_dcl_statement() -%}
    {{ return(true) }}
{%- endmacro %}

{# Whether the relation may hold grants from before. #}
{% macro should_revoke(existing_relation, full_refresh_mode=true) -%}
    {{ return(existing_relation is not none and (not full_refresh_mode or copy_grants())) }}
{%- endmacro %}

{% macro default__get_show_grant_sql(relation) -%}
select grantee, privilege_type
from information_schema.role_table_grants
where grantor = current_user
  and grantee <> current_user
  and table_schema = '{{ escape_single_quotes(relation.schema) }}'
  and table_name = '{{ escape_single_quotes(relation.identifier) }}'
{%- endmacro %}

{% macro default__get_dcl_statement_list(relation, grant_config, get_dcl_macro) -%}
    {% set statements = [] %}
    {% set size = none if support_multiple_grantees_per_dcl_statement() else 1 %}
    {% for privilege, grantees in grant_config.items() if grantees %}
        {% for group in grantees | batch(size or grantees | length) %}
            {% do statements.append(get_dcl_macro(relation, privilege, group)) %}
        {% endfor %}
    {% endfor %}
    {{ return(statements) }}
{%- endmacro %}

{% macro default__call_dcl_statements(dcl_statement_list) -%}
    {%- for statement in dcl_statement_list %}{% do adapter.execute(statement, auto_begin=true) %}{% endfor -%}
{%- endmacro %}

{% macro default__apply_grants(relation, grant_config, should_revoke=true) -%}
    {%- if grant_config and not adapter.has_capability('grants') -%}
        {%- do adapter.warn_once(adapter.type() ~ ' has no grants, so those of ' ~ relation ~ ' are not applied') -%}
    {%- elif grant_config -%}
        {%- set held = adapter.standardize_grants_dict(run_query(get_show_grant_sql(relation))) if should_revoke else {} -%}
        {%- set revokes = get_dcl_statement_list(relation, diff_of_two_dicts(held, grant_config), get_revoke_sql) -%}
        {%- set grants = get_dcl_statement_list(relation, diff_of_two_dicts(grant_config, held), get_grant_sql) -%}
        {%- if revokes or grants %}{% do call_dcl_statements(revokes + grants) %}{% endif -%}
    {%- endif -%}
{%- endmacro %}
