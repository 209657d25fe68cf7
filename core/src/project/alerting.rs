//! `incidents`, `alert`, `digest`, the answer to Slack's buttons, and the incidents of every run.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::call::{Call, with_logbook};
use super::flags::Intent;
use super::option_sets::{call_options, selecting_options};
use super::reporting::Report;
use crate::alert::{self, Desk, Incidents, Observation, Post};
use crate::context::Verb;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::history::{self, Landing, Punctuality};
use crate::manifest::Node;
use crate::monitor::MonitorPoint;
use crate::parse::Loaded;
use crate::state::Logbook;
use crate::warehouse::Pool;

call_options! {
    /// The options of `incidents` and `alert`.
    AlertOptions {}
}

selecting_options! {
    /// The options of `digest`. With no selection, it covers the nodes that have a `deadline`.
    DigestOptions {
        /// Also sends it to these channels of weirline.yml.
        pub send: Vec<String>,
    }
}

/// When nodes landed, against their deadlines.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Digest {
    /// None is late, and none has missed its deadline.
    pub success: bool,
    /// One for each node.
    pub landings: Vec<Landing>,
    /// The report in words, as a channel gets it.
    pub text: String,
}

call_options! {
    /// A request that Slack has posted to the app's Request URL.
    SlackOptions {
        /// The body, exactly as it came.
        pub body: String,
        /// The header `X-Slack-Request-Timestamp`.
        pub timestamp: String,
        /// The header `X-Slack-Signature`.
        pub signature: String,
    }
}

/// What to answer Slack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SlackAnswer {
    /// The HTTP status: 200, or 401 if the request is not Slack's.
    pub status: u16,
    /// The points that the click has marked.
    pub marked: Vec<MonitorPoint>,
}

impl Project {
    /// Lists the open incidents of this target, and the alerts that wait. It changes nothing.
    pub fn incidents(&self, options: AlertOptions) -> Result<Incidents> {
        self.call(Intent::new(Verb::List), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            call.with_logbook(loaded, alert::look)
        })
    }

    /// Checks the deadlines, and sends the alerts that wait. Every run does so too; call this when
    /// none may come.
    pub fn alert(&self, options: AlertOptions) -> Result<Incidents> {
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            call.with_logbook(loaded, |it| {
                self.handle(call, loaded, it, Vec::new(), call.invocation.now)
            })
        })
    }

    /// Says when the selected nodes landed, against their deadlines, and alerts of those that have not.
    pub fn digest(&self, options: DigestOptions) -> Result<Digest> {
        self.call(Intent::of(Verb::List, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let (request, now) = (options.selection(), call.invocation.now);
            let lands = |it: &Node| {
                it.is_refable()
                    && it.has_relation()
                    && (!request.is_open() || it.config.explicit("deadline").is_some())
            };
            let selected = request
                .resolve(call, loaded, &self.past(options.state(), loaded), lands)?
                .nodes;
            if selected.is_empty() {
                let problem = Diagnostic::new(Code::InvalidSelector, "no model is selected");
                return Err(problem
                    .with_hint("select some, as in -s tag:core, or give them a deadline")
                    .into());
            }
            let landings = call.with_logbook(loaded, |logbook| {
                self.handle(call, loaded, logbook, Vec::new(), now)?;
                history::landings(logbook, &loaded.manifest, &selected, now)
            })?;
            let report = alert::digest(loaded, &landings, now);
            options
                .send
                .iter()
                .try_for_each(|it| call.post(loaded).send(it, &report))?;
            Ok(Digest {
                success: landings
                    .iter()
                    .all(|it| matches!(it.status, Punctuality::OnTime | Punctuality::Pending)),
                text: format!("{}\n{}", report.summary, report.detail),
                landings,
            })
        })
    }

    /// Answers a click on the Normal or the Anomaly button of a Slack message. It does nothing
    /// unless the request is recent, and signed with the `signing_secret` of a Slack channel.
    pub fn answer_slack(&self, options: SlackOptions) -> Result<SlackAnswer> {
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let request = alert::SlackRequest {
                body: &options.body,
                timestamp: &options.timestamp,
                signature: &options.signature,
            };
            let secrets = loaded
                .setup
                .policy
                .alerts
                .signing_secrets()
                .map(|it| loaded.secret(it, &call.invocation));
            let secrets: Vec<String> = secrets.collect::<Result<_>>()?;
            if secrets.is_empty() {
                let problem = Diagnostic::new(
                    Code::InvalidProject,
                    "no Slack channel has a signing_secret",
                );
                return Err(problem
                    .with_hint("add the app's to its channel in weirline.yml")
                    .into());
            }
            let is_signed = secrets
                .iter()
                .any(|it| request.is_signed(it, call.invocation.now));
            let Some(click) = request.click().filter(|_| is_signed) else {
                return Ok(SlackAnswer {
                    status: if is_signed { 200 } else { 401 },
                    marked: Vec::new(),
                });
            };
            let marked = call.with_logbook(loaded, |logbook| {
                self.mark(
                    call,
                    loaded,
                    logbook,
                    &alert::anomalies_of(logbook, &click.incident_id)?,
                    (click.mark, click.user.as_deref()),
                )
            })?;
            Ok(SlackAnswer {
                status: 200,
                marked,
            })
        })
    }

    /// Where the incidents cannot be kept, an alert that repeats is better than none.
    pub(super) fn raise(
        &self,
        call: &Call,
        loaded: &Loaded,
        pool: &Arc<Pool>,
        report: &Report<'_>,
        is_unreachable: bool,
    ) {
        let has_channels = !loaded.setup.policy.alerts.channels.is_empty();
        if !loaded.setup.keeps_history() && !has_channels {
            return;
        }
        let now = report.occasion.clock();
        let handled = (!is_unreachable).then(|| {
            with_logbook(pool, loaded, |it| {
                self.handle(call, loaded, it, report.seen.clone(), now)
            })
        });
        let hint = "let this role write to the state schema; until then only the target folder remembers them";
        let handled = handled
            .filter(|it| has_channels || it.is_ok())
            .and_then(|it| call.warn_unless(it, "incidents cannot be kept", hint));
        let announce = |logbook: &Logbook<'_>| {
            let target_path = &self.target_path(&loaded.setup);
            Ok(Desk {
                loaded,
                logbook,
                target_path,
                now,
            }
            .announce(&report.seen, &call.post(loaded)))
        };
        let incidents = handled.or_else(|| with_logbook(pool, loaded, announce).ok());
        for left in incidents.into_iter().flat_map(|it| it.undelivered) {
            let message = format!(
                "the alert \"{}\" has not reached {}: {}",
                left.summary,
                left.channel,
                left.error.unwrap_or_default()
            );
            call.invocation.warn(
                Diagnostic::new(Code::Connection, message)
                    .with_hint("the next run sends it again, and so does `weirline alert`"),
            );
        }
    }

    /// Adds the deadlines to what was seen.
    pub(super) fn handle(
        &self,
        call: &Call,
        loaded: &Loaded,
        logbook: &Logbook<'_>,
        mut seen: Vec<Observation>,
        now: jiff::Timestamp,
    ) -> Result<Incidents> {
        let policy = &loaded.setup.policy;
        if loaded.setup.keeps_history()
            && policy.includes(policy.alerts.targets.as_ref(), logbook.target)
        {
            seen.extend(
                history::overdue(logbook, &loaded.manifest, now)?
                    .iter()
                    .filter_map(Observation::of_landing),
            );
        }
        // An embedded database refuses a second writer, where a server would make it wait.
        let _turn = self.inner.alerting.lock();
        let target_path = &self.target_path(&loaded.setup);
        Desk {
            loaded,
            logbook,
            target_path,
            now,
        }
        .handle(&seen, &call.post(loaded))
    }
}

impl Call {
    fn post<'a>(&'a self, loaded: &'a Loaded) -> Post<'a> {
        Post {
            loaded,
            invocation: &self.invocation,
            own: &self.project.inner.options.channels,
        }
    }
}
