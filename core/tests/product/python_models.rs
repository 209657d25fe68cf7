//! Python models in a host that has no Python: they parse, and run only through a runner.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use weirline::{
    ArrowTable, Code, CompileOptions, ListOptions, OpenOptions, Project, PythonInput, PythonModel,
    PythonRunner, RunOptions, Status,
};

use crate::sandbox::{Sandbox, result, rows, succeeded};

const SCORES: &str = r#"
"""Not a call: dbt.ref("in_a_docstring")"""
import other  # nor this: dbt.ref("in_a_comment")

def model(dbt, session: "Session[1, 2]") -> "Frame":
    dbt.config(
        tags=["a" 'b', r"c\d", "\x41\u00e9\n"],
        meta={"limits": (1_000, -2.5e-1, 0x10, None), "grouped": (True)},
    )
    other.dbt.ref("not_ours")
    if dbt.config.get("factor", 2) > 1:
        return dbt \
            .ref("shop", "orders")
    print(f"{len(dbt.ref('payments')):#x} and {"it's"}")
    return (dbt.source("raw", "events").filter("a, b"))
"#;

fn with_scores(code: &str) -> Sandbox {
    Sandbox::new(&[
        ("models/orders.sql", "select 1 as id"),
        ("models/payments.sql", "select 2 as id"),
        (
            "models/raw.yml",
            "sources: [{name: raw, tables: [{name: events}]}]",
        ),
        ("models/scores.py", code),
    ])
}

#[test]
fn references_and_configs_are_found_in_code_and_nowhere_else() {
    let options = ListOptions {
        select: "+scores".into(),
        ..ListOptions::default()
    };
    let mut nodes = with_scores(SCORES).open().ls(options).unwrap();
    nodes.sort_by(|a, b| a.name.cmp(&b.name));
    let names: Vec<_> = nodes.iter().map(|node| &node.name).collect();
    assert_eq!(names, ["events", "orders", "payments", "scores"]);
    let config = &nodes[3].config;
    assert_eq!(config["materialized"], "table");
    assert_eq!(config["tags"], json!(["ab", "c\\d", "Aé\n"]));
    assert_eq!(
        config["meta"],
        json!({ "limits": [1000, -0.25, 16, null], "grouped": true })
    );
    assert_eq!(config["config_keys_used"], json!(["factor"]));
}

#[test]
fn each_mistake_is_named_at_its_line() {
    let deep = format!(" return {}", "(".repeat(100_000));
    for (body, expected, line) in [
        (
            " name = 'orders'\n return dbt.ref(name)",
            "must be literals",
            3,
        ),
        (" return dbt.ref(f'orders')", "must be literals", 2),
        (" return dbt.ref('ordres')", "did you mean 'orders'?", 2),
        (" return dbt.source('raw')", "a source and a table", 2),
        (" return dbt.config.get()", "a key and a default", 2),
        (
            " dbt.config(\n  enabled='no')\n return 1",
            "true or false",
            3,
        ),
        (" return 1, 2", "returning one table", 2),
        (" return (1, 2)", "returning one table", 2),
        (" if 1:\n  return 1", "returning one table", 2),
        (
            " return 1\ndef model(dbt, session): return 2",
            "defined twice",
            3,
        ),
        (" return '{{ var('a') }}'", "cannot hold Jinja", 2),
        (" return 'open\n", "never ends", 2),
        (" return [1)", "closes nothing", 2),
        (&deep, "nested more than", 2),
    ] {
        let error = with_scores(&format!("def model(dbt, session):\n{body}"))
            .try_open()
            .unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
        let problem = &error.diagnostics()[0];
        assert_eq!(
            (problem.path.as_deref(), problem.line),
            (Some("models/scores.py"), Some(line))
        );
    }
    for (code, expected) in [
        (
            "def other(dbt, session): return 1",
            "no function named 'model'",
        ),
        ("def model(dbt): return 1", "two arguments"),
        ("def model(session, dbt): return 1", "two arguments"),
    ] {
        let error = with_scores(code).try_open().unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn no_text_breaks_the_scan() {
    let project = with_scores("").open();
    let pieces = [
        "def model(",
        "dbt.ref(",
        "dbt.config(",
        "(",
        ")",
        "[",
        "]",
        "{ ",
        "}",
        "'",
        "\"\"\"",
        "f'",
        "r\"",
        "\\",
        "\\x",
        "\n",
        " ",
        ":",
        ",",
        "=",
        "1e",
        "-",
        "é",
        "#",
        "return ",
        ";",
    ];
    let texts = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..12);
    let config = Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(text in texts)| {
        let code = format!("def model(dbt, session):{}", text.concat());
        let options = CompileOptions {
            files: [("models/scores.py".to_owned(), code)].into(),
            ..CompileOptions::default()
        };
        prop_assert_ne!(project.compile(options).err().map(|it| it.code()), Some(Code::Internal));
    });
}

#[test]
fn without_a_runner_the_model_alone_fails() {
    let run = with_scores(SCORES).try_build();
    assert_eq!(result(&run, "orders").status, Status::Success);
    let error = result(&run, "scores").error.as_ref().unwrap();
    assert_eq!(error.code, Code::Unsupported);
    assert!(error.message.contains("no Python"), "{error}");
}

/// Gives the rows of `orders`, whatever the model says.
#[derive(Debug)]
pub struct Copier;

impl PythonRunner for Copier {
    fn run(&self, model: &PythonModel<'_>) -> weirline::Result<ArrowTable> {
        model.read(&PythonInput::Ref {
            package: None,
            name: "orders".into(),
            version: None,
        })
    }
}

#[test]
fn a_runners_rows_go_through_the_usual_steps() {
    let model = |materialized: &str| {
        let config = format!("dbt.config(materialized='{materialized}')");
        format!("def model(dbt, session):\n {config}\n return dbt.ref('orders')")
    };
    let sandbox = with_scores(&model("incremental"));
    let options = OpenOptions {
        python: Some(Arc::new(Copier)),
        ..sandbox.options()
    };
    let project = Project::open(sandbox.path(), options).unwrap();
    for _ in 0..2 {
        succeeded(project.run(RunOptions::default()).unwrap());
    }
    assert_eq!(rows(&project, "select id from scores"), json!([[1], [1]]));

    sandbox.write("models/scores.py", model("view"));
    project.reload().unwrap();
    let run = project.run(RunOptions::default()).unwrap();
    assert!(
        result(&run, "scores")
            .message
            .contains("must be a table or an incremental")
    );
}
