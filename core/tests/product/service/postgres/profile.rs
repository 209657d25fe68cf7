//! The keys of a dbt-postgres profile.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use weirline::{Code, Project, RunOptions};

use super::project;
use crate::sandbox::{model, recorder, rows, succeeded};

const PASSWORD: &str = "correct horse:@/'battery";

#[test]
fn a_password_comes_from_either_key_or_the_environment() {
    let sandbox = project(&[]);
    let user = json!([["by_password"]]);
    sandbox.change_target(&json!({"user": "by_password", "password": PASSWORD}));
    assert_eq!(sandbox.rows("select current_user"), user);
    sandbox.write(
        "profiles.yml",
        sandbox
            .read("profiles.yml")
            .replace("\"password\"", "\"pass\""),
    );
    assert_eq!(sandbox.rows("select current_user"), user);

    sandbox.change_target(&json!({"user": "by_password"}));
    let mut options = sandbox.options();
    options.env.insert("PGPASSWORD".into(), PASSWORD.into());
    let project = Project::open(sandbox.path(), options).unwrap();
    assert_eq!(rows(&project, "select current_user"), user);
}

#[test]
fn a_password_comes_from_the_first_line_that_matches_in_a_private_file() {
    let sandbox = project(&[]);
    sandbox.change_target(&json!({"user": "by_password"}));
    let escaped = PASSWORD.replace(':', r"\:");
    let lines = format!("*:*:*:other:no\n127.0.0.1:*:*:by_password:{escaped}\n*:*:*:*:no\n");
    sandbox.write(".pgpass", lines);
    for (mode, is_read) in [(0o644, false), (0o600, true)] {
        fs::set_permissions(sandbox.path().join(".pgpass"), Permissions::from_mode(mode)).unwrap();
        assert_eq!(sandbox.try_execute("select 1").is_ok(), is_read);
    }
}

#[test]
fn hosts_are_tried_in_turn() {
    let sandbox = project(&[]);
    let hosts = format!("{},127.0.0.1", sandbox.path().display());
    sandbox.change_target(&json!({"host": hosts}));
    assert_eq!(
        sandbox.rows("select host(inet_server_addr())"),
        json!([["127.0.0.1"]])
    );
}

#[test]
fn a_refused_login_says_why_and_shows_no_password() {
    let sandbox = project(&[]);
    for (key, value, reason) in [
        ("user", "by_password", "password authentication failed"),
        ("dbname", "absent", "database \"absent\" does not exist"),
        ("role", "analyst", "permission denied to set role"),
        (
            "dbname",
            "hunter2-xyzzy",
            "database \"*****\" does not exist",
        ),
    ] {
        sandbox.change_target(&json!({"password": "hunter2-xyzzy", key: value}));
        let error = sandbox.try_execute("select 1").unwrap_err();
        assert_eq!(error.code(), Code::Connection);
        assert!(error.to_string().contains(reason), "{error}");
        let checked = Project::debug(sandbox.path(), sandbox.options());
        assert!(
            !format!("{error:?} {checked:?}").contains("xyzzy"),
            "{checked:?}"
        );
    }
}

#[test]
fn a_password_that_the_server_echoes_reaches_no_event_result_or_artifact() {
    let sql = "select cast(reverse('yzzyx-2retnuh') as integer), $${{ target }}$$ as target";
    let sandbox = project(&[("models/a.sql", &model("materialized='table'", sql))]);
    sandbox.change_target(&json!({"password": "hunter2-xyzzy"}));
    let (on_event, events) = recorder();
    let options = RunOptions {
        on_event,
        debug: true,
        write_artifacts: true,
        ..RunOptions::default()
    };
    let run = sandbox.open().build(options).unwrap();
    assert!(run.results[0].message.contains("\"*****\""), "{run:?}");
    let artifacts =
        ["run_results", "manifest"].map(|it| sandbox.read(&format!("target/{it}.json")));
    assert!(!format!("{run:?} {events:?} {artifacts:?}").contains("xyzzy"));
}

#[test]
fn every_node_starts_from_the_profiles_settings_whatever_a_hook_has_set() {
    let settings = "select current_user::text as who, current_setting('search_path') as path,
        current_setting('application_name') as program, current_setting('timezone') as zone,
        to_regclass('pg_temp.left_over') is null as is_clean";
    let meddling = "materialized='table', post_hook=[\"set timezone = 'UTC'\", 'set role none',
        'set search_path = public', 'create temporary table left_over ()']";
    let after = format!("{settings} from {{{{ ref('a') }}}}");
    let sandbox = project(&[
        ("models/a.sql", &model(meddling, settings)),
        ("models/b.sql", &model("materialized='table'", &after)),
    ]);
    sandbox.execute("grant create on database {{ target.dbname }} to builder");
    sandbox.change_target(&json!({
        "role": "Builder", "search_path": "main, public", "application_name": "nightly",
        "keepalives_idle": 30, "threads": 1,
    }));
    succeeded(sandbox.try_build());
    let expected = json!(["builder", "main, public", "nightly", "America/Regina", true]);
    let both = sandbox.rows("table a union all table b");
    assert_eq!(both, json!([expected, expected]));
}

#[test]
fn a_server_that_never_answers_is_tried_again_and_given_up() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    let sandbox = project(&[]);
    sandbox.change_target(&json!({"port": port, "connect_timeout": 1, "retries": 1}));
    let error = sandbox.try_execute("select 1").unwrap_err().to_string();
    assert!(
        error.contains(&format!("127.0.0.1:{port}: there was no answer")),
        "{error}"
    );
    silent.set_nonblocking(true).unwrap();
    assert_eq!(silent.incoming().map_while(Result::ok).count(), 2);
}

#[test]
fn a_wrong_key_is_named() {
    let sandbox = project(&[]);
    for (keys, expected) in [
        (json!({"ssl_mode": "require"}), "did you mean 'sslmode'"),
        (json!({"sslmode": "verify"}), "'sslmode' is wrong"),
        (json!({"port": 70000}), "'port' is wrong"),
        (json!({"host": null}), "no 'host'"),
        (json!({"database": "other"}), "another name for database"),
    ] {
        sandbox.change_target(&keys);
        let error = sandbox.try_open().err().unwrap();
        assert!(error.to_string().contains(expected), "{error}");
    }
}
