//! Running a project in production: schedules, the history, monitors, alerts and upkeep.

mod advice;
#[cfg(feature = "alerts")]
mod channels;
mod history;
mod incidents;
mod monitors;
mod pruning;
mod schedules;

use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use weirline::{Alert, Channel, Project, RunOptions};

use crate::conformance::upkeep::at;
use crate::sandbox::{Sandbox, model};

/// Alerts in the target `dev`, to a channel of the host's.
const TO_THE_HOST: &str = "production_target: dev\nalerts:\n  channels: {host: {type: host}}\n";

fn table(sql: &str) -> String {
    model("materialized='table'", sql)
}

/// A time in January 2030, as `at` reads it.
fn now(text: &str) -> Option<Timestamp> {
    Some(at(text))
}

fn due(text: &str) -> RunOptions {
    RunOptions {
        due: true,
        now: now(text),
        ..RunOptions::default()
    }
}

/// What a host's channel has been sent.
#[derive(Clone, Default)]
struct Inbox(Arc<Mutex<Vec<Alert>>>);

impl Inbox {
    /// The project, with this as each of the channels `names`.
    fn open_as(&self, sandbox: &Sandbox, names: &[&str]) -> Project {
        let mut options = sandbox.options();
        for name in names.iter().map(|it| it.to_string()) {
            let (heard, label) = (self.clone(), name.clone());
            let channel: Arc<dyn Channel> = Arc::new(move |alert: &Alert| {
                let mut alert = alert.clone();
                alert.target.clone_from(&label);
                heard.0.lock().unwrap().push(alert);
                Ok(())
            });
            options.channels.insert(name, channel);
        }
        Project::open(sandbox.path(), options).unwrap_or_else(|error| panic!("{error}"))
    }

    fn open(&self, sandbox: &Sandbox) -> Project {
        self.open_as(sandbox, &["host"])
    }

    /// Each has its channel's name in place of its target.
    fn take(&self) -> Vec<Alert> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    fn summaries(&self) -> Vec<String> {
        self.take().into_iter().map(|it| it.summary).collect()
    }
}
