//! Only new findings, and findings for code hosts.

use std::process::Command;

use serde_json::{Value, json};
use weirline::{CheckFormat, CheckOptions, CheckResult, Project};

use super::{check, check_with, places};
use crate::sandbox::{PROFILE, PROJECT, Sandbox, model};

fn commit(sandbox: &Sandbox) {
    for arguments in ["init", "add --all", "commit --message change"] {
        let output = Command::new("git")
            .current_dir(sandbox.path())
            .env("HOME", sandbox.path())
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(arguments.split(' '))
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

fn since(base: &str) -> CheckOptions {
    CheckOptions {
        base: Some(base.to_owned()),
        ..Default::default()
    }
}

fn new_findings(sandbox: &Sandbox) -> CheckResult {
    check_with(sandbox, since("HEAD"))
}

#[test]
fn only_what_the_base_lacks_is_reported_however_lines_and_files_move() {
    let sandbox = Sandbox::new(&[
        ("models/a.sql", "select 1 as x, 2 as y"),
        ("models/b.sql", "select old, y from {{ ref('a') }}"),
        ("weirline.yml", "lookml: looker"),
        (
            "looker/a.lkml",
            "view: a { dimension: old {} dimension: x {} }",
        ),
    ]);
    commit(&sandbox);
    let before = check(&sandbox).findings;

    sandbox.remove("models/b.sql");
    sandbox.write(
        "models/moved/b.sql",
        "-- moved\nselect\nold,\ny from {{ ref('a') }}",
    );
    sandbox.write("weirline.yml", "lookml: looker\ncheck: {owner: error}");
    let result = new_findings(&sandbox);
    assert_eq!(
        (result.success, result.findings.len(), result.in_base),
        (true, 0, 4)
    );
    let after = check(&sandbox).findings;
    assert_eq!(after.last().unwrap().fingerprint, before[1].fingerprint);

    sandbox.write("models/a.sql", "select 1 as x");
    sandbox.write("models/c.sql", "select 1 as x");
    sandbox.write(
        "looker/a.lkml",
        "view: a { dimension: old {}\ndimension: y {} }",
    );
    assert_eq!(
        places(&new_findings(&sandbox)),
        [
            "looker/a.lkml:2 dashboard_column",
            "models/c.sql:1 owner",
            "models/moved/b.sql:4 missing_column"
        ]
    );
    let error = sandbox.open().check(since("no-such-branch")).unwrap_err();
    assert!(error.to_string().contains("no-such-branch"), "{error}");
}

#[test]
fn coverage_under_its_minimum_is_new_only_when_it_has_fallen() {
    let sandbox = Sandbox::new(&[
        ("weirline.yml", "check: {test_coverage: {minimum: 90}}"),
        ("models/a.sql", "select 1 as x"),
        ("models/b.sql", "select 1 as x"),
        ("tests/t.sql", "select * from {{ ref('a') }} where x < 0"),
    ]);
    commit(&sandbox);
    assert!(new_findings(&sandbox).success);
    sandbox.write("models/c.sql", "select 1 as x");
    assert_eq!(
        places(&new_findings(&sandbox)),
        ["weirline.yml:1 test_coverage"]
    );
}

#[test]
fn code_hosts_get_paths_from_the_repositorys_root_and_text_that_stays_text() {
    let owner = r"meta={'owner': '100%\r\n::error::x'}";
    let sandbox = Sandbox::new(&[
        (".git/HEAD", ""),
        ("dbt/dbt_project.yml", PROJECT),
        ("dbt/profiles.yml", PROFILE),
        (
            "dbt/weirline.yml",
            "check: {naming: {severity: warn, models: ^x}}",
        ),
        ("dbt/models/a,b/m.sql", &model(owner, "select 1 as x")),
    ]);
    let project = Project::open(sandbox.path().join("dbt"), sandbox.options()).unwrap();
    let written = |format| {
        let options = CheckOptions {
            format: Some(format),
            ..Default::default()
        };
        project.check(options).unwrap()
    };
    let message = "the name of the model 'm' does not match ^x";
    assert_eq!(
        written(CheckFormat::Github).report.unwrap(),
        format!(
            "::warning file=dbt/models/a%2Cb/m.sql,line=1,title=naming::{message}%0AHint: rename it%0AOwner: 100%25%0D%0A::error::x"
        )
    );
    let result = written(CheckFormat::Gitlab);
    assert_eq!(
        serde_json::from_str::<Value>(&result.report.unwrap()).unwrap(),
        json!([{
            "description": format!("{message}. Hint: rename it. Owner: 100%\r\n::error::x"),
            "check_name": "naming",
            "fingerprint": result.findings[0].fingerprint,
            "severity": "minor",
            "location": {"path": "dbt/models/a,b/m.sql", "lines": {"begin": 1}},
        }])
    );
}
