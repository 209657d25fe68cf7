//! Each `sslmode`, against a server whose certificate names only localhost.

use std::io::{Read, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use super::project;
use crate::conformance::warehouse::server_setting;
use crate::sandbox::Sandbox;

fn key_file(name: &str) -> String {
    format!("{}/{name}", server_setting("WEIRLINE_TEST_POSTGRES_KEYS"))
}

#[track_caller]
fn is_encrypted(sandbox: &Sandbox, keys: &Value) -> bool {
    sandbox.change_target(keys);
    sandbox.rows("select ssl from pg_stat_ssl where pid = pg_backend_pid()") == json!([[true]])
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, keys: &Value, reason: &str) {
    sandbox.change_target(keys);
    let error = sandbox.try_execute("select 1").unwrap_err();
    assert!(error.to_string().contains(reason), "{keys}: {error}");
}

#[test]
fn the_modes_that_prove_nothing_choose_as_libpq_does() {
    let sandbox = project(&[]);
    for (mode, user, expected) in [
        (None, "tester", true),
        (Some("disable"), "tester", false),
        (Some("allow"), "tester", false),
        (Some("allow"), "only_tls", true),
        (Some("prefer"), "only_plain", false),
        (Some("require"), "tester", true),
    ] {
        let keys = json!({"sslmode": mode, "user": user});
        assert_eq!(is_encrypted(&sandbox, &keys), expected, "{keys}");
    }
    for (mode, user) in [("disable", "only_tls"), ("require", "only_plain")] {
        assert_refused(
            &sandbox,
            &json!({"sslmode": mode, "user": user}),
            "pg_hba.conf",
        );
    }
}

#[test]
fn the_verifying_modes_check_the_authority_and_then_the_name() {
    let sandbox = project(&[]);
    let keys = |mode: &str, host: &str, authority: &str| json!({"sslmode": mode, "host": host, "sslrootcert": key_file(authority), "retries": 0});
    for accepted in [
        keys("verify-ca", "127.0.0.1", "authority.crt"),
        keys("verify-full", "localhost", "authority.crt"),
        keys("verify-full", "localhost", "server.crt"),
    ] {
        assert!(is_encrypted(&sandbox, &accepted));
    }
    for (refused, reason) in [
        (
            keys("verify-full", "127.0.0.1", "authority.crt"),
            "not valid for name",
        ),
        (
            keys("verify-full", "localhost", "stranger.crt"),
            "UnknownIssuer",
        ),
        (
            keys("verify-ca", "127.0.0.1", "stranger.crt"),
            "UnknownIssuer",
        ),
        (
            keys("require", "127.0.0.1", "stranger.crt"),
            "UnknownIssuer",
        ),
        (
            keys("verify-ca", "127.0.0.1", "absent.crt"),
            "'sslrootcert'",
        ),
        (
            json!({"sslrootcert": "system", "host": "localhost"}),
            "UnknownIssuer",
        ),
    ] {
        assert_refused(&sandbox, &refused, reason);
    }
}

#[test]
fn a_certificate_logs_in_from_the_profile_or_the_home_folder() {
    let sandbox = project(&[]);
    let mut keys = json!({"user": "by_certificate", "sslmode": "require"});
    assert_refused(&sandbox, &keys, "certificate");
    let without_files = keys.clone();
    for (key, ending) in [("sslcert", "crt"), ("sslkey", "key")] {
        keys[key] = key_file(&format!("by_certificate.{ending}")).into();
    }
    assert!(is_encrypted(&sandbox, &keys));
    for ending in ["crt", "key"] {
        let contents = std::fs::read(key_file(&format!("by_certificate.{ending}"))).unwrap();
        sandbox.write(&format!(".postgresql/postgresql.{ending}"), contents);
    }
    assert!(is_encrypted(&sandbox, &without_files));
}

#[test]
fn a_server_without_tls_is_told_nothing_under_require() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let server = std::thread::spawn(move || {
        let (mut client, _) = listener.accept().unwrap();
        client.read_exact(&mut [0; 8]).unwrap();
        client.write_all(b"N").unwrap();
        client.read_to_end(&mut Vec::new()).unwrap()
    });
    let keys = json!({"port": port, "sslmode": "require", "retries": 0});
    assert_refused(&project(&[]), &keys, "does not support TLS");
    assert_eq!(server.join().unwrap(), 0);
}
