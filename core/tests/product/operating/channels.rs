//! The built-in channels, against servers that hold them to their services' documented limits.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use weirline::{AlertOptions, RunOptions, SlackOptions};

use super::monitors::{Events, NEAR_1000};
use super::now;
use crate::loopback::{Answer, Request, Server};
use crate::sandbox::{Sandbox, model, recorder};

const HOSTILE: &str = "<!channel> & <https://evil.example|click>";

fn settings(server: &Server, channel: &str) -> String {
    format!(
        "production_target: dev\nalerts:\n  channels:\n    team: {{url: 'http://127.0.0.1:{}/services/T0/s3cr3tpath', {channel}}}",
        server.port
    )
}

fn bodies(server: &Server) -> Vec<Value> {
    server
        .requests("POST")
        .iter()
        .map(|it| serde_json::from_str(&it.body).unwrap())
        .collect()
}

fn length(text: &Value) -> usize {
    text.as_str().map_or(0, |it| it.chars().count())
}

/// It takes a message a second, of 50 blocks, with no text that is empty or too long.
fn slack() -> Server {
    let last = Mutex::new(None::<Instant>);
    Server::start(move |request, _, _| {
        let message: Value = serde_json::from_str(&request.body).unwrap();
        let blocks = message["blocks"].as_array().unwrap();
        let fits = |block: &Value| match block["type"].as_str().unwrap() {
            "header" => {
                (1..=150).contains(&length(&block["text"]["text"]))
                    && block["text"]["type"] == "plain_text"
            }
            "section" => (1..=3000).contains(&length(&block["text"]["text"])),
            _ => block["elements"]
                .as_array()
                .unwrap()
                .iter()
                .all(|it| length(&it["value"]) <= 2000),
        };
        let is_early = last
            .lock()
            .unwrap()
            .replace(Instant::now())
            .is_some_and(|it| it.elapsed() < Duration::from_secs(1));
        Some(match blocks.len() <= 50 && blocks.iter().all(fits) {
            _ if is_early => (429, json!("rate_limited")),
            true => (200, json!("ok")),
            false => (400, json!("invalid_blocks")),
        })
    })
}

/// It wants a key of 32 characters, a short summary and a known severity, in 512 KB.
fn pagerduty(request: &Request) -> Answer {
    let event: Value = serde_json::from_str(&request.body).unwrap();
    let payload = &event["payload"];
    let is_described = (1..=1024).contains(&length(&payload["summary"]))
        && length(&payload["source"]) > 0
        && ["critical", "error", "warning", "info"]
            .iter()
            .any(|it| payload["severity"] == *it);
    let is_valid = length(&event["routing_key"]) == 32
        && (1..=255).contains(&length(&event["dedup_key"]))
        && request.body.len() <= 512_000;
    Some(
        match is_valid && (event["event_action"] == "resolve" || is_described) {
            true => (202, json!({"status": "success"})),
            false => (400, json!({"status": "invalid event"})),
        },
    )
}

fn fail_job(sandbox: &Sandbox, name: &str, status: weirline::JobStatus) {
    let message = Some(HOSTILE.repeat(20_000));
    let job = weirline::RecordOptions {
        job: name.to_owned(),
        status: Some(status),
        message,
        owner: Some(HOSTILE.into()),
        ..Default::default()
    };
    sandbox.open().record(job).unwrap();
}

fn waiting(sandbox: &Sandbox) -> usize {
    sandbox
        .open()
        .incidents(AlertOptions::default())
        .unwrap()
        .undelivered
        .len()
}

#[test]
fn slack_gets_long_and_hostile_texts_as_text_and_is_asked_again_when_it_is_busy() {
    let server = slack();
    let sandbox = Sandbox::new(&[("weirline.yml", &settings(&server, "type: slack"))]);
    for name in [&HOSTILE.repeat(50), "second"] {
        fail_job(&sandbox, name, weirline::JobStatus::Error);
    }
    assert_eq!(waiting(&sandbox), 0);
    let sent = json!(bodies(&server)).to_string();
    assert!(
        !sent.contains('<')
            && sent.contains("&lt;!channel&gt; &amp;")
            && sent.contains("second failed")
    );
}

#[test]
fn pagerduty_resolves_what_it_has_triggered() {
    let server = Server::start(|request, earlier, _| {
        if earlier.is_empty() {
            Some((500, json!({})))
        } else {
            pagerduty(request)
        }
    });
    let sandbox = Sandbox::new(&[(
        "weirline.yml",
        &settings(
            &server,
            &format!("type: pagerduty, routing_key: {}", "k".repeat(32)),
        ),
    )]);
    for status in [weirline::JobStatus::Error, weirline::JobStatus::Success] {
        fail_job(&sandbox, &HOSTILE.repeat(50), status);
    }
    let events = bodies(&server);
    assert_eq!(
        json!(Vec::from_iter(events.iter().map(|it| &it["event_action"]))),
        json!(["trigger", "trigger", "resolve"])
    );
    assert_eq!(
        (&events[2]["dedup_key"], waiting(&sandbox)),
        (&events[1]["dedup_key"], 0)
    );
}

#[test]
fn what_is_refused_is_reported_without_its_address_and_sent_in_order_by_a_later_run() {
    let status = Arc::new(AtomicU16::new(404));
    let answer = Arc::clone(&status);
    let server = Server::start(move |request, _, _| {
        Some((
            answer.load(Ordering::SeqCst),
            json!(format!("cannot {}", request.line)),
        ))
    });
    let sandbox = Sandbox::new(&[
        (
            "weirline.yml",
            &settings(&server, "type: webhook, headers: {x-key: abcd1234}"),
        ),
        ("models/a.sql", "select x"),
    ]);
    let (on_event, events) = recorder();
    sandbox
        .open()
        .build(RunOptions {
            on_event,
            ..Default::default()
        })
        .unwrap();
    let heard = format!("{:?}", events.lock().unwrap());
    assert!(
        heard.contains("has not reached team: the webhook refused it: HTTP 404")
            && !heard.contains("s3cr3t"),
        "{heard}"
    );
    sandbox.write("models/a.sql", model("", "select 1"));
    sandbox.build();
    assert_eq!((server.requests("").len(), waiting(&sandbox)), (2, 2));

    status.store(204, Ordering::SeqCst);
    sandbox.build();
    assert_eq!(
        json!(Vec::from_iter(
            bodies(&server)[2..].iter().map(|it| &it["state"])
        )),
        json!(["opened", "resolved"])
    );
    assert!(server.requests("")[3].headers.contains("x-key: abcd1234"));
    assert_eq!(waiting(&sandbox), 0);
}

#[test]
fn a_mistake_in_the_settings_shows_no_address_and_an_unset_variable_stops_no_build() {
    for broken in [
        "alerts: {channels: {a: {type: slak, url: 'https://h/s3cr3t'}}}",
        "alerts: {channels: {a: 'https://h/s3cr3t'}}",
        "alerts: {url: https://h/s3cr3t",
    ] {
        let error = Sandbox::new(&[("weirline.yml", broken)])
            .try_open()
            .unwrap_err();
        assert!(!format!("{error} {error:?}").contains("s3cr3t"), "{error}");
    }
    let settings = "production_target: dev\nalerts: {channels: {a: {type: slack, url: \"{{ env_var('UNSET_URL') }}\"}}}";
    let sandbox = Sandbox::new(&[("weirline.yml", settings), ("models/a.sql", "select x")]);
    sandbox.try_build();
    let left = sandbox
        .open()
        .alert(AlertOptions::default())
        .unwrap()
        .undelivered;
    assert!(left[0].error.as_ref().unwrap().contains("UNSET_URL"));
}

#[test]
fn a_button_marks_an_anomaly_if_slack_has_signed_the_click_lately() {
    let (server, events) = (slack(), Events::new("monitors: [volume]"));
    events.0.write(
        "weirline.yml",
        settings(&server, "type: slack, signing_secret: topsecret"),
    );
    events.load(0, &NEAR_1000);
    let project = events.0.open();
    for days in [9, 10] {
        Events::monitor_with(&project, days);
    }
    let blocks = bodies(&server).remove(0)["blocks"].take();
    let button = &blocks.as_array().unwrap().last().unwrap()["elements"][0];
    let payload =
        json!({"type": "block_actions", "user": {"id": "U1"}, "actions": [button]}).to_string();
    let body = form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &payload)
        .finish();
    let click = |secret: &str, age: i64| {
        let timestamp = (now("11").unwrap().as_second() - age).to_string();
        let mac = Hmac::<sha2::Sha256>::new_from_slice(secret.as_bytes())
            .unwrap()
            .chain_update(format!("v0:{timestamp}:{body}"));
        let signature = format!("v0={}", hex::encode(mac.finalize().into_bytes()));
        let answer = project
            .answer_slack(SlackOptions {
                body: body.clone(),
                timestamp,
                signature,
                now: now("11"),
                ..Default::default()
            })
            .unwrap();
        (answer.status, answer.marked.len())
    };
    assert_eq!(
        [
            click("guessed", 0),
            click("topsecret", 301),
            click("topsecret", 5)
        ],
        [(401, 0), (401, 0), (200, 2)]
    );
    assert!(Events::monitor_with(&project, 10).run.success);
    assert!(
        bodies(&server).pop().unwrap()["text"]
            .as_str()
            .unwrap()
            .starts_with("Resolved")
    );
}
