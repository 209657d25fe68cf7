//! Materializations that a project or a package defines, and the built-in macros that they call.

use serde_json::json;
use weirline::{Code, Status};

use crate::sandbox::{PROJECT, Sandbox, result, statuses};

/// Builds beside the target and swaps, as most real ones do.
pub const SWAPPING: &str = "
{% materialization swapped, default %}
    {% set old = load_cached_relation(this) %}
    {% set target = this.incorporate(type='table') %}
    {% set new = make_intermediate_relation(target) %}
    {% set backup = make_backup_relation(target, 'table') %}
    {{ drop_relation_if_exists(load_cached_relation(new)) }}
    {{ run_hooks(pre_hooks, inside_transaction=false) }}
    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}{{ get_create_table_as_sql(false, new, sql) }}{% endcall %}
    {% if old %}{{ adapter.rename_relation(old, backup) }}{% endif %}
    {% do adapter.rename_relation(new, target) %}
    {% do create_indexes(target) %}
    {{ run_hooks(post_hooks) }}
    {% do apply_grants(target, config.get('grants'), should_revoke(old)) %}
    {% do persist_docs(target, model) %}
    {% do adapter.commit() %}
    {% do adapter.drop_relation(backup) %}
    {{ return({'relations': [target]}) }}
{% endmaterialization %}";

pub const UPSERTING: &str = "
{% materialization incremental, adapter='duckdb' %}
    {% if not load_relation(this) %}
        {% call statement('main') %}{{ create_table_as(false, this, sql) }}{% endcall %}
    {% else %}
        {% set new = make_temp_relation(this) %}
        {% do run_query(create_table_as(true, new, sql)) %}
        {% do adapter.expand_target_column_types(new, this) %}
        {% set change = incremental_validate_on_schema_change(config.get('on_schema_change')) %}
        {% set strategy = adapter.get_incremental_strategy_macro(context, config.get('incremental_strategy')) %}
        {% call statement('main') %}{{ strategy({
            'target_relation': this, 'temp_relation': new, 'unique_key': config.get('unique_key'),
            'dest_columns': process_schema_changes(change, new, this),
        }) }}{% endcall %}
    {% endif %}
    {{ return({'relations': [this]}) }}
{% endmaterialization %}";

/// One that builds a view holding its own `label`.
fn labelled(name: &str, adapter: &str, label: &str) -> String {
    format!(
        "{{% materialization {name}, {adapter} %}}
        {{% call statement('main') %}}create or replace view {{{{ this }}}} as select '{label}'{{% endcall %}}
        {{{{ return({{'relations': [this]}}) }}}}{{% endmaterialization %}}"
    )
}

#[test]
fn what_one_builds_is_seen_by_later_nodes() {
    let sandbox = Sandbox::new(&[
        ("macros/swapped.sql", SWAPPING),
        (
            "models/a.sql",
            "{{ config(materialized='swapped', persist_docs={'relation': true, 'columns': true},
                indexes=[{'columns': ['n']}], post_hook='insert into {{ this }} values (2)') }} select 1 as n",
        ),
        (
            "models/a.yml",
            "models: [{name: a, description: \"it's a\", columns: [{name: N, description: count}, {name: gone}]}]",
        ),
        (
            "models/b.sql",
            "select '{{ load_relation(ref('a')).type }}', sum(n)::int from {{ ref('a') }}",
        ),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("from b"), json!([["table", 3]]));
    let described = "select t.table_name, t.comment, c.comment, index_count
        from duckdb_tables() t join duckdb_columns() c using (table_oid) where t.schema_name = 'main'";
    assert_eq!(
        sandbox.rows(described),
        json!([["a", "it's a", "count", 1]])
    );
}

#[test]
fn one_that_fails_leaves_the_table_as_it_was_and_no_transaction_open() {
    let model = |n: u8, hook: &str| {
        format!("{{{{ config(materialized='swapped', post_hook='{hook}') }}}} select {n} as n")
    };
    let sandbox = Sandbox::new(&[
        ("profiles.yml", &crate::sandbox::PROFILE.replace('2', "1")),
        ("macros/swapped.sql", SWAPPING),
        ("models/a.sql", &model(1, "")),
        ("models/z.sql", "select 1"),
    ]);
    sandbox.build();
    sandbox.write("models/a.sql", model(2, "select nonsense"));
    let run = sandbox.try_build();
    assert_eq!(
        statuses(&run),
        [("a", Status::Error), ("z", Status::Success)]
    );
    assert_eq!(sandbox.rows("from a"), json!([[1]]));
    assert_eq!(
        sandbox.rows("select table_name from duckdb_tables() where schema_name = 'main'"),
        json!([["a"]])
    );

    sandbox.write("models/a.sql", model(3, ""));
    sandbox.build();
    assert_eq!(sandbox.rows("from a"), json!([[3]]));
}

#[test]
fn an_own_incremental_one_follows_new_columns_and_is_committed() {
    let config = "{{ config(materialized='incremental', unique_key='id', on_schema_change='sync_all_columns') }}";
    let sandbox = Sandbox::new(&[
        ("macros/upserting.sql", UPSERTING),
        (
            "models/a.sql",
            &format!("{config} from (values (1, 'a', 0), (2, 'b', 0)) t(id, word, gone)"),
        ),
    ]);
    sandbox.build();
    let later = "select 2 as id, 'c' as word, {{ is_incremental() }} as later";
    sandbox.write("models/a.sql", format!("{config} {later}"));
    sandbox.build();
    assert_eq!(
        sandbox.rows("from a order by id"),
        json!([[1, "a", null], [2, "c", true]])
    );
}

#[test]
fn a_test_can_wrap_the_built_in_one_and_change_its_query() {
    let wrapper = "
        {% macro around(inner) %}
            {% do context.update({'sql': 'from (' ~ sql ~ ') where n > 1'}) %}
            {% do inner() %}
            {% do run_query('create table ' ~ model.name ~ '_seen as select ' ~ load_result('main').table[0].failures) %}
        {% endmacro %}
        {% materialization test, default %}{{ around(dbt.materialization_test_default) }}{% endmaterialization %}";
    let sandbox = Sandbox::new(&[
        ("macros/test.sql", wrapper),
        ("tests/few.sql", "select 1 as n"),
        ("tests/many.sql", "from range(4) t(n)"),
        (
            "tests/mild.sql",
            "{{ config(severity='warn') }} select 2 as n",
        ),
    ]);
    let run = sandbox.try_build();
    assert_eq!(
        statuses(&run),
        [
            ("few", Status::Pass),
            ("many", Status::Fail),
            ("mild", Status::Warn)
        ]
    );
    assert_eq!(result(&run, "many").failures, Some(2));
    assert_eq!(sandbox.rows("from many_seen"), json!([[2]]));
}

#[test]
fn a_seed_can_be_loaded_by_templates() {
    let own = "{% materialization seed, default %}
        {% set rows, old = load_agate_table(), load_relation(this) %}
        {% do reset_csv_table(model, false, old, rows) if old else create_csv_table(model, rows) %}
        {% call noop_statement('main', 'loaded', 'INSERT', rows | length) %}{{ load_csv_rows(model, rows) }}{% endcall %}
        {{ return({'relations': [this]}) }}
    {% endmaterialization %}
    {% macro duckdb__get_batch_size() %}{{ return(1) }}{% endmacro %}";
    let sandbox = Sandbox::new(&[
        ("macros/seed.sql", own),
        (
            "seeds/a.csv",
            "code,n,price,day,note?\n01234,-5000000000,1.5,2024-01-02,it's ?\n00501,,,,\n",
        ),
    ]);
    sandbox.build();
    assert_eq!(result(&sandbox.build(), "a").rows_affected, Some(2));
    assert_eq!(
        sandbox.rows("from a"),
        json!([
            ["01234", -5_000_000_000_i64, 1.5, "2024-01-02", "it's ?"],
            ["00501", null, null, null, null]
        ])
    );
}

#[test]
fn the_adapters_own_wins_then_the_root_then_a_package() {
    let (default, duckdb) = ("default", "adapter='duckdb'");
    let package = [
        labelled("special", duckdb, "package"),
        labelled("shared", default, "package"),
        labelled("view", duckdb, "package"),
    ];
    let root = [
        labelled("special", default, "root"),
        labelled("shared", default, "root"),
        labelled("table", default, "root"),
    ];
    let sandbox = Sandbox::new(&[
        ("dbt_packages/kit/dbt_project.yml", "name: kit"),
        ("dbt_packages/kit/macros/m.sql", &package.concat()),
        ("macros/m.sql", &root.concat()),
    ]);
    for name in ["special", "shared", "view", "table"] {
        let model = format!("{{{{ config(materialized='{name}') }}}} select 'engine'");
        sandbox.write(&format!("models/as_{name}.sql"), model);
    }
    let winners = || {
        sandbox.build();
        sandbox.rows("from as_special, as_shared, as_view, as_table")
    };
    assert_eq!(winners(), json!([["package", "root", "engine", "engine"]]));

    let flag = "flags: {require_explicit_package_overrides_for_builtin_materializations: false}";
    sandbox.write("dbt_project.yml", format!("{PROJECT}{flag}"));
    assert_eq!(winners(), json!([["package", "root", "package", "engine"]]));
}

#[test]
fn one_that_breaks_the_rules_is_told_which() {
    let main = "{% call statement('main') %}select 1{% endcall %}";
    let cases = [
        (
            "{{ return({'relations': []}) }}",
            "no statement named 'main'",
        ),
        (main, "does not return the relations"),
    ];
    for (body, expected) in cases {
        let own = format!("{{% materialization own, default %}}{body}{{% endmaterialization %}}");
        let model = "{{ config(materialized='own') }} select 1";
        let run = Sandbox::new(&[("macros/own.sql", &own), ("models/a.sql", model)]).try_build();
        let error = result(&run, "a").error.clone().unwrap();
        assert!(error.message.contains(expected), "{error:?}");
        assert_eq!(error.path.as_deref(), Some("macros/own.sql"));
    }
}

#[test]
fn a_built_in_one_cannot_be_started_from_inside_itself() {
    let own = "{% materialization own, default %}{{ return(dbt.materialization_table_default()) }}{% endmaterialization %}";
    let model =
        |hook: &str| format!("{{{{ config(materialized='own', post_hook=\"{hook}\") }}}} select 1");
    let sandbox = Sandbox::new(&[("macros/own.sql", own), ("models/a.sql", &model(""))]);
    sandbox.build();
    assert_eq!(
        sandbox.rows("select table_name from duckdb_tables() where schema_name = 'main'"),
        json!([["a"]])
    );

    sandbox.write(
        "models/a.sql",
        model("{{ dbt.materialization_view_default() if execute }}"),
    );
    let error = result(&sandbox.try_build(), "a").error.clone().unwrap();
    assert_eq!(error.code, Code::TemplateError);
    assert!(
        error.message.contains("only by a materialization"),
        "{error:?}"
    );
}

#[test]
fn one_can_end_in_the_built_in_way_of_making_a_view() {
    let own = "{% materialization shown, default %}
        {% do context.update(sql='from (' ~ sql ~ ') as renamed ' ~ get_column_names()) %}
        {{ return(create_or_replace_view()) }}{% endmaterialization %}";
    let sandbox = Sandbox::new(&[
        ("macros/own.sql", own),
        ("models/a.yml", "models: [{name: a, columns: [{name: n}]}]"),
        (
            "models/a.sql",
            "{{ config(materialized='shown') }} select 7",
        ),
    ]);
    sandbox.build();
    assert_eq!(sandbox.rows("select n from a"), json!([[7]]));
}
