//! The verbs of a deployment's job, and the settings that it gives in other ways than flags.

use serde_json::json;

use super::{artifact, command, finish, recorded, shop, weirline};
use crate::sandbox::{PROJECT, Sandbox};

#[test]
fn deps_installs_what_the_other_verbs_ask_for() {
    let sandbox = shop();
    sandbox.write("shared/dbt_project.yml", "name: shared");
    sandbox.write("packages.yml", "packages: [local: shared]");
    let refusal = weirline(&sandbox, "run").exits(2).stderr;
    assert!(refusal.contains("run `weirline deps`"), "{refusal}");
    weirline(&sandbox, "clean").exits(0);
    assert_eq!(
        weirline(&sandbox, "deps --lock").stdout,
        "Locked 1 package\n"
    );
    weirline(&sandbox, "parse").exits(2);
    let installed = weirline(&sandbox, "deps --no-version-check --format json").json();
    assert_eq!(installed["packages"][0]["name"], "shared");
    weirline(&sandbox, "parse").exits(0);
}

#[test]
fn a_job_retries_on_its_target_then_defers_and_clones() {
    let mill = Sandbox::copy_of("core/tests/product/state/mill");
    let costs = mill.read("models/costs.sql");
    mill.write("models/costs.sql", costs.replace("* price", "* nothing"));
    weirline(&mill, "build -t prod --target-path prod").exits(1);
    mill.write("models/costs.sql", &costs);
    weirline(&mill, "retry --target-path prod -f").exits(0);

    mill.write("models/costs.sql", costs.replace("* price", "* 0"));
    let variables = [("DBT_STATE", "prod"), ("DBT_DEFER", "true")];
    finish(command(&mill, "run -s state:modified").envs(variables)).exits(0);
    weirline(&mill, "clone -s ledger --state prod").exits(0);
    let highest = "select max(costs.cost), max(ledger.cost) from dev.costs, dev.ledger";
    assert_eq!(mill.rows(highest), json!([[0, 40_000]]));

    let differs = weirline(&mill, "compat -t prod --state prod")
        .exits(1)
        .stdout;
    assert!(differs.contains("model.mill.costs"), "{differs}");
    weirline(&mill, "source freshness -o ages/now.json").exits(1);
    assert!(mill.read("ages/now.json").contains("runtime error"));
}

#[test]
fn run_operation_takes_its_arguments_as_yaml() {
    let greet = "{% macro greet(who) %}{{ print('hello ' ~ who) }}{% endmacro %}";
    let sandbox = Sandbox::new(&[("macros/greet.sql", greet)]);
    let ran = finish(command(&sandbox, "run-operation greet --args").arg("who: ann"));
    assert_eq!(ran.exits(0).stderr, "hello ann\n");
    weirline(&sandbox, "run-operation absent").exits(2);
}

#[test]
fn the_projects_flags_hold_unless_a_variable_or_a_flag_says_otherwise() {
    let sandbox = shop();
    let flags = "flags: {write_json: false, use_colors: true, warn_error: true}";
    sandbox.write("dbt_project.yml", format!("{PROJECT}{flags}"));
    sandbox.write(
        "tests/odd.sql",
        "{{ config(severity='warn') }} from {{ ref('raw') }}",
    );
    assert!(weirline(&sandbox, "build").exits(1).stdout.contains('\x1b'));
    assert!(!sandbox.path().join("target").exists());
    weirline(&sandbox, "build --write-json").exits(1);
    assert_eq!(
        recorded(&sandbox),
        json!(["success", "fail", "skipped", "skipped", "skipped"])
    );
    let lenient = finish(command(&sandbox, "build --no-use-colors").env("DBT_WARN_ERROR", "0"));
    assert!(!lenient.exits(0).stdout.contains('\x1b'));
    assert_eq!(weirline(&sandbox, "seed --log-level error").stdout, "");
}

#[test]
fn a_variable_holds_only_for_the_verbs_that_have_its_flag() {
    let sandbox = shop();
    sandbox.write("tests/none.sql", "from {{ ref('raw') }}");
    let with_empty = |line| finish(command(&sandbox, line).env("DBT_EMPTY", "1"));
    with_empty("seed").exits(0);
    with_empty("run").exits(0);
    assert_eq!(artifact(&sandbox, "run_results")["args"]["empty"], true);
    assert_eq!(sandbox.rows("from orders"), json!([]));
    with_empty("test -s none").exits(1);
}

#[test]
fn a_new_base_model_builds_and_diff_says_how_it_differs_from_its_source() {
    let sandbox = Sandbox::new(&[]);
    sandbox.execute(
        r#"create table clicks as
        select 1 as id, timestamp '2020-01-01' as loaded_at, '{"x": 1}' as payload from range(2)"#,
    );
    let wrote = weirline(&sandbox, "new base-event main.clicks --folder models/base").exits(0);
    assert!(
        wrote
            .stdout
            .starts_with("Wrote models/base/base_clicks.sql and")
    );
    weirline(&sandbox, "build").exits(0);

    let line = "diff base_clicks main.clicks --exclude-columns x,payload";
    let differs = weirline(&sandbox, line).exits(1).stdout;
    assert!(
        differs.contains("The key repeats in main.clicks"),
        "{differs}"
    );
    let equal = weirline(
        &sandbox,
        &format!("{line} --no-key --where id=2 --format json"),
    );
    assert_eq!(equal.exits(0).json()["key"], json!([]));
    weirline(&sandbox, "diff base_clicks").exits(2);
}

#[test]
fn the_versions_of_a_model_are_told_apart() {
    let sandbox = Sandbox::new(&[
        (
            "models/a.yml",
            "models: [{name: a, versions: [v: 1, v: 2]}]",
        ),
        ("models/a_v1.sql", "select 1 as n"),
        ("models/a_v2.sql", "select absent"),
    ]);
    let printed = weirline(&sandbox, "run").exits(1).stdout;
    assert!(printed.contains("model a.v1: view"), "{printed}");
    assert!(printed.ends_with("  model a.v2\n"), "{printed}");
}

#[test]
fn a_mart_is_planned_built_and_shown_on_productions_tables() {
    let bank = Sandbox::copy_of("docs/examples/bank");
    weirline(&bank, "build -t prod").exits(0);
    let on_production = |verb: &str| {
        let words = format!("{verb} --upstream-prod -s segment_balances");
        weirline(&bank, &words).exits(0).stdout
    };
    let table = r#""bank_prod"."main"."account_balances""#;
    let line = format!("reads account_balances from production: {table}");
    assert!(on_production("plan").contains(&line));
    assert!(on_production("compile").contains(table));
    assert!(on_production("show").contains("ZZ1"));
    on_production("run");
    let built = "select table_name from information_schema.tables where table_schema = 'main'";
    assert_eq!(bank.rows(built), json!([["segment_balances"]]));
}

#[test]
fn check_exits_1_on_an_error_in_every_format() {
    let sandbox = shop();
    let clean = weirline(&sandbox, "check --format gitlab").exits(0);
    assert_eq!(clean.stdout, "[]\n");
    sandbox.write("models/wrong.sql", "select di from {{ ref('orders') }}");
    let found = |line| weirline(&sandbox, line).exits(1);
    let text = found("check").stdout;
    assert!(text.starts_with("models/wrong.sql:1: error[missing_column]: "));
    assert!(text.ends_with("1 error, 0 warnings, 0 notes\n"), "{text}");
    assert_eq!(
        found("check --format json").json()["findings"][0]["line"],
        1
    );
    assert_eq!(
        found("check --format gitlab").json()[0]["severity"],
        "major"
    );
    let annotation = found("check --format github").stdout;
    assert!(annotation.starts_with("::error file=models/wrong.sql,line=1,"));
    weirline(&sandbox, "ls --format github").exits(2);
}
