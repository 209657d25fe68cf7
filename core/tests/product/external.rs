//! Models that are written to files.

use serde_json::json;

use crate::sandbox::Sandbox;

fn model(config: &str, sql: &str) -> String {
    format!("{{{{ config(materialized='external', {config}) }}}} {sql}")
}

#[test]
fn each_format_is_read_back_with_rows_and_without() {
    let configs = [
        "tags=[]",
        "location='{{ this.name }}.csv', delimiter='|'",
        "format='json'",
        "location='parts', options={'partition_by': 'kind', 'overwrite': true}",
    ];
    for config in configs {
        let sandbox = Sandbox::new(&[]);
        for (condition, expected) in [("true", json!([[1, "x"]])), ("false", json!([]))] {
            let sql = format!("select 1 as n, 'x' as kind where {condition}");
            sandbox.write("models/a.sql", model(config, &sql));
            sandbox.build();
            assert_eq!(sandbox.rows("select n, kind from a"), expected, "{config}");
        }
    }
}

#[test]
fn a_failure_leaves_the_previous_file_and_no_other() {
    let location = "location='out/a.csv'";
    let sandbox = Sandbox::new(&[
        ("out/a.csv", ""),
        ("models/a.sql", &model(location, "select 1 as n")),
    ]);
    sandbox.build();
    let failing = [
        model(location, "select error('no') as n from range(2)"),
        model(
            &format!("{location}, post_hook='select nothing'"),
            "select 2 as n",
        ),
        model(
            &format!("{location}, csv_read_options={{'nothing': 1}}"),
            "select 2 as n",
        ),
    ];
    for sql in failing {
        sandbox.write("models/a.sql", &sql);
        assert!(!sandbox.try_build().success, "{sql}");
        assert_eq!(sandbox.read("out/a.csv"), "n\n1\n", "{sql}");
    }
    assert_eq!(sandbox.path().join("out").read_dir().unwrap().count(), 1);
}
