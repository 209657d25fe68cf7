//! The `weirline` command, as a shell runs it.

mod verbs;

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{PROFILE, Sandbox};

const SLOW: &str = "select sum(hash(n)) as n from range(100_000_000_000_000) t(n)";

struct Ran {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// `line` is split at spaces.
fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_weirline"));
    command
        .current_dir(sandbox.path())
        .env("HOME", sandbox.path())
        .args(line.split_whitespace());
    command
}

fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn weirline(sandbox: &Sandbox, line: &str) -> Ran {
    finish(&mut command(sandbox, line))
}

fn artifact(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&sandbox.read(&format!("target/{name}.json"))).unwrap()
}

/// The statuses in run_results.json, in the order in which nodes ended.
fn recorded(sandbox: &Sandbox) -> Value {
    let results = artifact(sandbox, "run_results")["results"].take();
    results
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["status"].clone())
        .collect()
}

fn shop() -> Sandbox {
    Sandbox::new(&[
        ("seeds/raw.csv", "id\n1\n2\n"),
        (
            "models/orders.sql",
            "select id * {{ var('scale', 1) }} as id from {{ ref('raw') }}",
        ),
        (
            "models/totals.sql",
            "select sum(id)::int as total from {{ ref('orders') }}",
        ),
        (
            "models/orders.yml",
            "models: [{name: orders, columns: [{name: id, data_tests: [unique]}]}]",
        ),
    ])
}

#[test]
fn the_starter_project_builds_and_is_never_overwritten() {
    let sandbox = Sandbox::new(&[("2 Go/.gitignore", "mine")]);
    let inside = |line| finish(command(&sandbox, line).current_dir(sandbox.path().join("2 Go")));
    finish(command(&sandbox, "init").arg("2 Go")).exits(0);
    assert_eq!(sandbox.read("2 Go/.gitignore"), "mine");
    assert_eq!(inside("parse --format json").json()["name"], "project_2_go");
    inside("debug").exits(0);
    inside("build --warn-error").exits(0);
    assert!(inside("show -s daily_revenue").stdout.contains("52.50"));
    assert_eq!(inside("clean").stdout, "Removed target\n");

    sandbox.remove("2 Go/dbt_project.yml");
    assert!(
        inside("init")
            .exits(2)
            .stderr
            .contains("profiles.yml already exists")
    );
    assert!(!sandbox.path().join("2 Go/dbt_project.yml").exists());
}

#[test]
fn a_pipe_gets_a_plain_line_for_each_node() {
    let sandbox = shop();
    let ran = weirline(&sandbox, "build").exits(0);
    let lines: Vec<&str> = ran.stdout.lines().collect();
    assert_eq!(lines[0], "Running 4 nodes on target 'dev' with 2 threads");
    assert!(
        lines[3].starts_with("3/4 pass  test  unique_orders_id ("),
        "{lines:?}"
    );
    assert!(lines[5].ends_with("s: 3 built, 1 passed"), "{lines:?}");
    assert_eq!(ran.stderr, "");
    assert_eq!(sandbox.rows("from totals"), json!([[3]]));
    assert_eq!(weirline(&sandbox, "-q build").stdout, "");
    assert!(
        weirline(&sandbox, "test --use-colors")
            .stdout
            .contains('\x1b')
    );
}

#[test]
fn a_failure_exits_with_1_and_is_recorded() {
    let sandbox = shop();
    let ran = finish(command(&sandbox, "build --format json --vars").arg("scale: 0")).exits(1);
    assert_eq!(ran.json()["success"], false);
    assert!(
        ran.stderr
            .contains("fail  test  unique_orders_id: 1 failure"),
        "{}",
        ran.stderr
    );
    assert_eq!(
        recorded(&sandbox),
        json!(["success", "success", "fail", "skipped"])
    );
}

#[test]
fn what_cannot_run_exits_with_2_in_either_format() {
    let sandbox = Sandbox::new(&[("models/a.sql", "from {{ ref('gone') }}")]);
    for (line, code, named) in [
        ("run", "unknown_reference", "gone"),
        ("run --threads 0", "invalid_option", "--threads"),
        ("run --slect a", "invalid_option", "--slect"),
        ("run --now noon", "invalid_option", "--now"),
        ("run --vars days:3", "invalid_option", "--vars"),
        ("ls --resource-type modle", "invalid_option", "modle"),
        (
            "ls --project-dir absent",
            "invalid_project",
            "dbt_project.yml",
        ),
        ("run --sample 3d", "unsupported", "--sample"),
        ("compile --no-introspect", "unsupported", "--no-introspect"),
        (
            "test --indirect-selection shy",
            "invalid_option",
            "--indirect-selection",
        ),
    ] {
        let text = weirline(&sandbox, line).exits(2);
        assert!(
            text.stdout.is_empty() && text.stderr.contains(named),
            "{line}: {}",
            text.stderr
        );
        let document = weirline(&sandbox, &format!("{line} --format json"))
            .exits(2)
            .json();
        assert_eq!(document["errors"][0]["code"], code, "{line}");
    }
}

#[test]
fn flags_stand_on_either_side_of_the_verb_and_win_over_variables() {
    let sandbox = shop();
    sandbox.write(
        "profiles.yml",
        format!("{PROFILE}    prod: {{type: duckdb, path: prod.duckdb}}\n"),
    );
    let target = |line: &str, variables: &[(&str, &str)]| {
        let mut command = command(&sandbox, line);
        finish(command.arg("--format=json").envs(variables.iter().copied()))
            .exits(0)
            .json()["target"]
            .take()
    };
    assert_eq!(
        target("-t prod --no-version-check parse --log-path logs", &[]),
        "prod"
    );
    assert_eq!(
        target("parse", &[("DBT_TARGET", "prod"), ("DBT_DEFER", "false")]),
        "prod"
    );
    assert_eq!(
        target(
            "parse",
            &[("DBT_TARGET", "dev"), ("DBT_ENGINE_TARGET", "prod")]
        ),
        "prod"
    );
    assert_eq!(
        target(
            "parse -t dev --no-defer",
            &[("DBT_TARGET", "prod"), ("DBT_DEFER", "1")]
        ),
        "dev"
    );
    let refused = finish(command(&sandbox, "run").env("DBT_SAMPLE", "3 days")).exits(2);
    assert!(refused.stderr.contains("DBT_SAMPLE"));
}

#[test]
fn the_project_is_found_from_a_folder_inside_it() {
    let sandbox = shop();
    let inside =
        |line| finish(command(&sandbox, line).current_dir(sandbox.path().join("models"))).exits(0);
    inside("parse --no-write-json");
    assert!(!sandbox.path().join("target").exists());
    inside("parse");
    assert_eq!(
        artifact(&sandbox, "manifest")["child_map"]["seed.shop.raw"],
        json!(["model.shop.orders"])
    );
}

/// The expected nodes are from dbt 1.11's manifest of the same project, without their configs, the
/// macros of generic tests, and what depends on the time or the folder.
#[test]
fn the_manifest_has_dbts_fields_and_values() {
    let sandbox = Sandbox::copy_of("core/tests/product/selection/shop");
    // Enough nodes that the manifest is written in several batches.
    (0..1100).for_each(|n| sandbox.write(&format!("models/more/m{n}.sql"), "select 1"));
    weirline(&sandbox, "parse").exits(0);
    let manifest = artifact(&sandbox, "manifest");
    assert_eq!(manifest["nodes"].as_object().unwrap().len(), 1114);
    assert_eq!(
        manifest["disabled"]["model.shop.retired"][0]["name"],
        "retired"
    );
    for line in include_str!("../selection/dbt-nodes.jsonl").lines() {
        let expected: Value = serde_json::from_str(line).unwrap();
        let id = expected["unique_id"].as_str().unwrap();
        let mut node = manifest["nodes"]
            .get(id)
            .unwrap_or(&manifest["sources"][id])
            .clone();
        if node.get("test_metadata").is_some() {
            node["depends_on"].as_object_mut().unwrap().remove("macros");
        }
        let varies = |key: &str| ["config", "created_at", "root_path"].contains(&key);
        node.as_object_mut().unwrap().retain(|key, _| !varies(key));
        assert_eq!(node, expected);
    }
}

#[test]
fn ls_prints_each_of_dbts_outputs() {
    let sandbox = shop();
    for (line, expected) in [
        ("ls -s raw totals", "shop.totals\nshop.raw\n"),
        ("list -m orders --output name", "orders\n"),
        (
            "ls --resource-type seed snapshot --output path",
            "seeds/raw.csv\n",
        ),
        (
            "ls -s +orders --exclude raw --exclude-resource-type test unit_test",
            "shop.orders\n",
        ),
        (
            "ls -s totals --output json --output-keys alias config.materialized absent",
            "{\"alias\":\"totals\",\"config.materialized\":\"view\"}\n",
        ),
    ] {
        assert_eq!(weirline(&sandbox, line).exits(0).stdout, expected, "{line}");
    }
    let listed = weirline(&sandbox, "ls -s totals --output json").json();
    assert_eq!(listed["depends_on"]["nodes"], json!(["model.shop.orders"]));
}

#[test]
fn no_output_or_artifact_holds_a_secret() {
    let sandbox = Sandbox::new(&[(
        "models/a.sql",
        "{{ config(meta={'key': env_var('API_TOKEN')}) }} select 1",
    )]);
    for line in ["ls --output json", "ls --format json", "compile -s a"] {
        let ran = finish(command(&sandbox, line).env("API_TOKEN", "hunter2hunter2")).exits(0);
        assert!(!ran.stdout.contains("hunter2"), "{line}");
    }
    assert_eq!(
        artifact(&sandbox, "manifest")["nodes"]["model.shop.a"]["meta"]["key"],
        "*****"
    );
}

#[test]
fn compile_prints_the_sql_of_what_is_named() {
    let sandbox = shop();
    sandbox.write(
        "models/daily.sql",
        "{{ config(materialized='incremental') }} select {{ is_incremental() }}",
    );
    let printed = |line| weirline(&sandbox, line).exits(0).stdout;
    assert_eq!(
        printed("compile -s orders+"),
        "select id * 1 as id from \"shop\".\"main\".\"raw\"\n"
    );
    assert_eq!(
        printed("compile -s models/daily.sql --incremental true"),
        "select True\n"
    );
    assert_eq!(
        printed("compile --inline {{run_started_at.year}} --now 2001-02-03T00:00:00Z"),
        "2001\n"
    );
    assert_eq!(printed("compile"), "Compiled 4 nodes\n");
    assert!(
        sandbox
            .read("target/compiled/shop/models/orders.yml/unique_orders_id.sql")
            .contains("orders")
    );
}

#[test]
fn compiled_sql_stays_in_the_target_folder() {
    let sandbox = Sandbox::new(&[
        (
            "a/b/c/dbt_project.yml",
            "name: shop\nprofile: shop\nmodel-paths: [../../../common]",
        ),
        ("common/one.sql", "select {{ 1 }}"),
    ]);
    weirline(&sandbox, "compile --project-dir a/b/c").exits(0);
    assert_eq!(
        sandbox.read("a/b/c/target/compiled/shop/__/__/__/common/one.sql"),
        "select 1"
    );
}

#[test]
fn show_prints_a_table_that_data_cannot_break() {
    let sandbox = Sandbox::new(&[(
        "models/a.sql",
        "select range * 10 as n, chr(27) || chr(10) as text from range(9)",
    )]);
    let table = "| n  | text     |\n|----|----------|\n|  0 | \\u{1b}\\n |\n| 10 | \\u{1b}\\n |\n";
    assert_eq!(
        weirline(&sandbox, "show -s a --limit 2").exits(0).stdout,
        table
    );
    assert_eq!(
        weirline(&sandbox, "show -s a --limit -1 --format json").json()["rows"][8][0],
        80
    );
    assert_eq!(
        weirline(&sandbox, "show -s a --output json").json()["show"][4]["n"],
        40
    );
}

#[test]
fn warn_error_stops_at_a_warning() {
    let sandbox = shop();
    assert!(
        weirline(&sandbox, "seed -s raw typo --warn-error")
            .exits(2)
            .stderr
            .contains("typo")
    );
    assert!(!sandbox.path().join("shop.duckdb").exists());
    sandbox.write("tests/odd.sql", "{{ config(severity='warn') }} select 1");
    weirline(&sandbox, "test -s odd").exits(0);
    weirline(&sandbox, "test -s odd --warn-error").exits(1);
}

#[test]
fn a_closed_pipe_does_not_stop_the_build() {
    let sandbox = shop();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        finish(command(&sandbox, "build").stdout(writer))
            .exits(0)
            .stderr,
        ""
    );
    assert_eq!(sandbox.rows("from totals"), json!([[3]]));
}

fn never_ending() -> Sandbox {
    Sandbox::new(&[
        (
            "models/slow.sql",
            &format!("{{{{ config(materialized='table') }}}} {SLOW}"),
        ),
        ("models/child.sql", "from {{ ref('slow') }}"),
    ])
}

#[cfg(unix)]
#[test]
fn a_signal_cancels_the_statement_and_results_are_written() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let sandbox = never_ending();
        let mut child = command(&sandbox, "run --debug")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        assert!(
            log.by_ref()
                .lines()
                .any(|line| line.unwrap().contains(SLOW))
        );
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(child.id() as i32, signal) };
        log.read_to_end(&mut Vec::new()).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        assert_eq!(recorded(&sandbox), json!(["error", "skipped"]));
    }
}

#[test]
fn a_timeout_cancels_the_run() {
    weirline(&never_ending(), "run --timeout 0.5").exits(2);
}

#[test]
fn every_verb_has_an_example_and_a_completion() {
    let sandbox = Sandbox::new(&[]);
    let (help, script) = (
        weirline(&sandbox, "--help").stdout,
        weirline(&sandbox, "completions fish").exits(0).stdout,
    );
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|it| !it.is_empty());
    let verbs = Vec::from_iter(
        listed
            .filter_map(|it| it.split_whitespace().next())
            .filter(|it| *it != "help"),
    );
    assert!(verbs.len() > 30);
    for verb in verbs {
        let help = weirline(&sandbox, &format!("{verb} --help")).stdout;
        assert!(
            help.split("\nExample")
                .nth(1)
                .is_some_and(|it| it.contains("weirline ")),
            "{verb}"
        );
        assert!(script.contains(&format!("-a \"{verb}\"")), "{verb}");
    }
}

#[test]
fn a_slip_or_an_idle_run_says_what_to_do() {
    let sandbox = Sandbox::new(&[
        ("seeds/people.csv", "id\n1\n"),
        ("tests/never.sql", "select 42 as culprit"),
    ]);
    for (line, status, said) in [
        ("build people", 2, "write --select people"),
        ("build --dry-run", 2, "`weirline plan`"),
        ("lineage -s people", 2, "without a flag"),
        ("run -s people", 0, "no model is selected"),
        ("retry", 0, "no node failed"),
        ("test", 1, "weirline show -s never"),
        ("show -s never", 0, "42"),
        (
            "compile --inline {{run_started_at}} --now 2030-01-17",
            0,
            "2030-01-17 00:00:00",
        ),
        ("ls --now 2030-01-17T06:00:00", 2, "no time with an offset"),
    ] {
        let ran = weirline(&sandbox, line).exits(status);
        let output = ran.stdout + &ran.stderr;
        assert!(output.contains(said), "{line}: {output}");
    }
}
