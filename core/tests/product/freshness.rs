//! `source freshness`, sources.json and `source_status:`.

use serde_json::{Value, json};
use weirline::Status::{Error, Fail, Pass, Warn};
use weirline::{FreshnessOptions, FreshnessResult, ListOptions};

use crate::sandbox::{Sandbox, result, statuses};
use crate::selection::names;

const SOURCES: &str = "
sources:
  - name: farm
    schema: main
    config:
      loaded_at_field: at_time
      freshness: {warn_after: {count: 1, period: hour}, error_after: {count: 1, period: day}}
    tables:
      - name: recent
      - name: zoned
      - name: bare
      - name: absent
      - {name: exempt, config: {freshness: null}}
      - {name: filtered, identifier: recent, config: {freshness: {filter: n = 1}}}
      - {name: counted, identifier: recent, config: {loaded_at_field: n}}
";

fn farm() -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("models/sources.yml", SOURCES),
        (
            "seeds/recent.csv",
            "n,at_time\n1,2025-02-01 00:00:00\n2,2025-03-01 11:30:00\n",
        ),
        (
            "models/zoned.sql",
            "select timestamptz '2025-03-01 12:00:00+02' as at_time",
        ),
        ("models/bare.sql", "select now() as at_time where false"),
        (
            "models/reader.sql",
            "from {{ source('farm', 'recent') }} -- {{ ref('recent') }}",
        ),
    ]);
    sandbox.build();
    sandbox
}

fn at_noon() -> FreshnessOptions {
    FreshnessOptions {
        now: "2025-03-01T12:00:00Z".parse().ok(),
        write_artifacts: true,
        ..FreshnessOptions::default()
    }
}

fn check(sandbox: &Sandbox, options: FreshnessOptions) -> FreshnessResult {
    sandbox.open().source_freshness(options).unwrap()
}

#[test]
fn each_source_is_judged_by_its_newest_row() {
    let sandbox = farm();
    let checked = check(&sandbox, at_noon());
    assert_eq!(
        statuses(&checked.run),
        [
            ("absent", Error),
            ("bare", Fail),
            ("counted", Error),
            ("filtered", Fail),
            ("recent", Pass),
            ("zoned", Warn),
        ]
    );
    assert!(
        result(&checked.run, "counted")
            .message
            .contains("not a timestamp")
    );

    let written: Value = serde_json::from_str(&sandbox.read("target/sources.json")).unwrap();
    let entry = |name: &str| {
        let mut entries = written["results"].as_array().unwrap().iter();
        entries
            .find(|it| it["unique_id"] == format!("source.shop.farm.{name}"))
            .unwrap()
    };
    assert_eq!(entry("zoned")["max_loaded_at_time_ago_in_s"], 7200.0);
    assert_eq!(
        entry("filtered")["criteria"]["error_after"],
        json!({"count": 1, "period": "day"})
    );
    assert_eq!(entry("filtered")["status"], "error");
    assert_eq!(entry("absent")["status"], "runtime error");
}

#[test]
fn a_query_can_give_the_time_and_a_warning_can_be_an_error() {
    let sandbox = farm();
    let query = "loaded_at_query: 'select max(at_time) - interval 1 hour from {{ this }}'";
    sandbox.write(
        "models/sources.yml",
        SOURCES.replace("loaded_at_field: at_time", query),
    );
    let status = |warn_error| {
        let options = FreshnessOptions {
            select: "source:farm.recent".into(),
            warn_error,
            ..at_noon()
        };
        check(&sandbox, options).run.results[0].status
    };
    assert_eq!([status(None), status(Some(true))], [Warn, Fail]);
}

#[test]
fn a_source_with_later_rows_is_fresher() {
    let sandbox = farm();
    let earlier = FreshnessOptions {
        output_path: Some("earlier/sources.json".into()),
        ..at_noon()
    };
    check(&sandbox, earlier);
    sandbox.write(
        "seeds/recent.csv",
        sandbox.read("seeds/recent.csv").replace(":30:", ":45:"),
    );
    sandbox.build();
    check(&sandbox, at_noon());
    let fresher = ListOptions {
        select: "source_status:fresher+".into(),
        state: Some("earlier".into()),
        ..ListOptions::default()
    };
    assert_eq!(names(&sandbox.open(), fresher), ["farm.recent", "reader"]);
}
