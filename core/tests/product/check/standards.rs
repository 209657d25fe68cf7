//! The rules that weirline.yml turns on, and how it sets them.

use weirline::{CheckOptions, CheckSeverity};

use super::{PAYMENTS, check, check_with, places};
use crate::sandbox::{Sandbox, model};

const PROPERTIES: &str = "models:
  - name: good
    description: All is well.
    config: {meta: {owner: Finance, domain: money}}
    columns:
      - {name: id, description: The key., data_tests: [unique, not_null]}
  - name: Poor
    columns:
      - {name: id, data_tests: [unique]}";

fn shop(settings: &str) -> Sandbox {
    Sandbox::new(&[
        PAYMENTS,
        ("weirline.yml", settings),
        (
            "models/base/good.sql",
            "select id from {{ ref('payments') }}",
        ),
        (
            "models/marts/Poor.sql",
            "select id,\n2 as Two\nfrom {{ ref('payments') }}",
        ),
        (
            "models/marts/deep/bare.sql",
            "select id from {{ ref('good') }}\njoin other.things using (id)",
        ),
        ("models/properties.yml", PROPERTIES),
    ])
}

#[test]
fn each_standard_finds_what_falls_short_of_it() {
    let (poor, bare) = ("models/marts/Poor.sql", "models/marts/deep/bare.sql");
    let entry = ("models/properties.yml", 7);
    let cases: [(&str, &[(&str, usize)]); 11] = [
        ("owner: error", &[(poor, 1), (bare, 1)]),
        ("model_description: error", &[(bare, 1), entry]),
        (
            "column_description: error",
            &[(bare, 1), entry, (entry.0, 9)],
        ),
        ("primary_key: error", &[(bare, 1), entry]),
        (
            "naming: {models: '^[a-z]+$', columns: '^[a-z]+$'}",
            &[(poor, 1), (poor, 2)],
        ),
        ("required_meta: {keys: [domain]}", &[(bare, 1), entry]),
        ("layers: {may_read: [seeds]}", &[(bare, 1)]),
        ("undeclared_table: error", &[(bare, 2)]),
        (
            "documentation_coverage: {minimum: 29}",
            &[("weirline.yml", 2)],
        ),
        ("documentation_coverage: {minimum: 28}", &[]),
        ("test_coverage: {minimum: 70%}", &[("weirline.yml", 2)]),
    ];
    let sandbox = shop("");
    assert_eq!(check(&sandbox).findings, []);
    for (setting, expected) in cases {
        sandbox.write("weirline.yml", format!("check:\n  {setting}"));
        let rule = setting.split(':').next().unwrap();
        let expected = expected
            .iter()
            .map(|(path, line)| format!("{path}:{line} {rule}"));
        assert_eq!(places(&check(&sandbox)), Vec::from_iter(expected));
    }
}

#[test]
fn the_nearest_folder_wins_and_inherits_what_it_does_not_set() {
    let sandbox = shop(
        "check:
  folders:
    models/marts/deep/: {naming: info, owner: off}
    ./models/marts: {naming: {models: ^x}, test_coverage: {minimum: 60}}
    models/base: {naming: {models: ^g}}
  owner: warn
  naming: {severity: warn, models: ^y}",
    );
    let findings = check(&sandbox).findings;
    let found = Vec::from_iter(findings.iter().map(|it| (&*it.message, it.severity)));
    let coverage = "1 of 2 models in models/marts are tested (50%), and the minimum is 60%";
    assert_eq!(
        found,
        [
            (
                "the name of the model 'Poor' does not match ^x",
                CheckSeverity::Warn
            ),
            ("Poor has no owner", CheckSeverity::Warn),
            (
                "the name of the model 'bare' does not match ^x",
                CheckSeverity::Info
            ),
            (coverage, CheckSeverity::Error),
        ]
    );
    let options = CheckOptions {
        select: "good".into(),
        ..Default::default()
    };
    assert_eq!(check_with(&sandbox, options).findings[0].message, coverage);
}

#[test]
fn a_mistake_in_the_settings_is_named_at_its_line_and_stops_no_build() {
    let sandbox = shop("");
    for (settings, hint) in [
        ("primery_key: error", "did you mean 'primary_key'?"),
        ("owner: eror", "did you mean 'error'?"),
        ("owner: true", "it can be: off, info, warn, error"),
        ("folder: {models: {}}", "did you mean 'folders'?"),
        (
            "folders: {models/mart: {owner: warn}}",
            "did you mean 'models/marts'?",
        ),
        ("folders: [models]", "write `name: value`, with no dash"),
        (
            "layers: {may_read: [models/bse]}",
            "did you mean 'models/base'?",
        ),
        ("naming: {model: x}", "did you mean 'models'?"),
        (
            "naming: {models: '('}",
            "for example: models: '^(dim|fct)_'",
        ),
        (
            "naming: warn",
            "for example: naming: {models: '^(dim|fct)_'}",
        ),
        ("test_coverage: {minimum: 0.8}", "for example: minimum: 80"),
    ] {
        sandbox.write("weirline.yml", format!("check:\n  {settings}"));
        let error = sandbox.open().check(CheckOptions::default()).unwrap_err();
        let [problem] = error.diagnostics() else {
            panic!("{error}");
        };
        assert_eq!(
            (problem.line, problem.hint.as_deref()),
            (Some(2), Some(hint))
        );
    }
}

#[test]
fn a_strict_grain_takes_any_finer_grouping_that_no_test_explains() {
    let sql = "select id, account, count(*) as n from {{ ref('payments') }} group by 1, 2";
    let sandbox = Sandbox::new(&[
        PAYMENTS,
        ("weirline.yml", "check: {grain: {strict: true}}"),
        (
            "models/m.sql",
            &model("materialized='incremental', unique_key='id'", sql),
        ),
    ]);
    assert_eq!(places(&check(&sandbox)), ["models/m.sql:1 grain"]);
    sandbox.write(
        "seeds/s.yml",
        "seeds: [{name: payments, columns: [{name: id, data_tests: [unique]}]}]",
    );
    assert_eq!(check(&sandbox).findings, []);
}

#[test]
fn one_aggregate_of_one_source_column_is_a_duplicate_however_it_is_reached() {
    let total = |table: &str, key: &str| {
        format!("select {key}, sum(pence) as total from {{{{ ref('{table}') }}}} group by 1")
    };
    let direct = "select account,\nround(SUM(p.amount) / 100, 2) as pounds\nfrom {{ ref('payments') }} p group by account";
    let sandbox = Sandbox::new(&[
        PAYMENTS,
        ("weirline.yml", "check: {duplicate_definition: warn}"),
        (
            "models/staged.sql",
            "select id, account as holder, amount as pence from {{ ref('payments') }}",
        ),
        (
            "models/large.sql",
            "select * from {{ ref('staged') }} where pence > 5",
        ),
        ("models/direct.sql", direct),
        ("models/through.sql", &total("staged", "holder")),
        ("models/filtered.sql", &total("large", "holder")),
        ("models/regrouped.sql", &total("staged", "id")),
        ("models/reused.sql", "select * from {{ ref('through') }}"),
    ]);
    let result = check(&sandbox);
    assert_eq!(
        places(&result),
        [
            "models/direct.sql:2 duplicate_definition",
            "models/through.sql:1 duplicate_definition"
        ]
    );
    assert_eq!(
        result.findings[1].message,
        "through.total computes sum(payments.amount), as direct.pounds does"
    );

    sandbox.write(
        "weirline.yml",
        "check: {duplicate_definition: {any_grouping: true}}",
    );
    assert_eq!(
        places(&check(&sandbox))[1],
        "models/regrouped.sql:1 duplicate_definition"
    );
}
