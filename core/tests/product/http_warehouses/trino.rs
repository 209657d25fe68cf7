//! Trino's client protocol.

use serde_json::{Value, json};
use weirline::{Code, OpenOptions, Project};

use super::{Answer, Server, count, fetch};
use crate::sandbox::Sandbox;

fn output(server: &Server) -> Value {
    json!({"type": "trino", "host": "127.0.0.1", "port": server.port, "user": "ada", "catalog": "c", "schema": "s", "retries": 4})
}

fn open(sandbox: &Sandbox, output: Value) -> Project {
    let options = OpenOptions {
        output: output.as_object().cloned(),
        ..sandbox.options()
    };
    Project::open(sandbox.path(), options).unwrap()
}

fn page(next: Option<String>) -> Answer {
    Some((
        200,
        json!({"nextUri": next, "columns": [{"name": "n", "type": "integer"}], "data": [[1], [2]]}),
    ))
}

#[test]
fn a_page_is_asked_for_again_after_each_passing_failure() {
    let server = Server::start(|request, earlier, origin| match &*request.line {
        "GET /last" => match [429, 502, 503, 504].get(count(earlier, "GET /last")) {
            Some(&status) => Some((status, json!({}))),
            None => page(None),
        },
        _ => page(Some(format!("{origin}/last"))),
    });
    assert_eq!(
        fetch(
            &open(&Sandbox::new(&[]), output(&server)),
            "select n from t"
        )
        .unwrap(),
        4
    );
    assert_eq!(
        server
            .requests("POST")
            .iter()
            .filter(|it| it.body.contains("from t"))
            .count(),
        1
    );
}

#[test]
fn a_connection_that_is_lost_among_the_rows_is_an_error() {
    let server = Server::start(|request, _, origin| {
        page(Some(format!("{origin}/last"))).filter(|_| request.line != "GET /last")
    });
    let error = fetch(
        &open(&Sandbox::new(&[]), output(&server)),
        "select n from t",
    )
    .unwrap_err();
    assert_eq!(error.code(), Code::Connection, "{error}");
}

#[test]
fn refused_credentials_are_named_and_not_shown() {
    let server =
        Server::start(|request, _, _| Some((401, json!(request.headers.contains("hunter22")))));
    let mut output = output(&server);
    output["http_headers"] = json!({"Authorization": "Bearer hunter22"});
    let error = fetch(&open(&Sandbox::new(&[]), output), "select 1")
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("HTTP 401 true")
            && error.contains("password or jwt_token")
            && !error.contains("hunter22"),
        "{error}"
    );
    assert_eq!(server.requests("POST").len(), 1);
}
