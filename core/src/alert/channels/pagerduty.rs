//! Version 2 of PagerDuty's Events API. An incident's id is its `dedup_key`.

use serde_json::{Map, json};

use super::{Address, Alert, AlertState, Channel, Post, cut};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::{AlertSeverity, Late};

const URL: &str = "https://events.pagerduty.com/v2/enqueue";
const LONGEST_SUMMARY: usize = 1_024;
/// An event may have 512 KB.
const LONGEST_DETAIL: usize = 16_000;

pub(super) struct PagerDuty {
    address: Address,
    routing_key: String,
}

impl PagerDuty {
    pub(super) fn new(routing_key: &Late, url: Option<&Late>, post: &Post<'_>) -> Result<Self> {
        Ok(Self {
            address: post.endpoint("PagerDuty", url.unwrap_or(&Late(URL.to_owned())))?,
            routing_key: post.secret(routing_key)?,
        })
    }
}

impl Channel for PagerDuty {
    fn send(&self, alert: &Alert) -> Result<()> {
        let mut event = json!({"routing_key": self.routing_key, "dedup_key": alert.incident_id, "event_action": "resolve"});
        match alert.state {
            AlertState::Report => {
                return Err(Error::new(
                    Code::InvalidOption,
                    "PagerDuty takes incidents, and no digest",
                ));
            }
            AlertState::Resolved => {}
            AlertState::Opened => {
                let links = alert.links().map(|(label, url)| (label, url.clone()));
                let details = [("Detail", alert.detail.clone())]
                    .into_iter()
                    .chain(alert.facts())
                    .chain(links);
                let details: Map<_, _> = details
                    .map(|(label, text)| (label.to_owned(), cut(&text, LONGEST_DETAIL).into()))
                    .collect();
                let on_the_web = alert.links().filter(|(_, url)| url.starts_with("http"));
                event["event_action"] = "trigger".into();
                event["links"] = on_the_web
                    .map(|(label, url)| json!({"href": url, "text": label}))
                    .collect();
                event["payload"] = json!({
                    "summary": cut(&alert.title(), LONGEST_SUMMARY),
                    "source": alert.node_id,
                    "severity": if alert.severity == AlertSeverity::Warn { "warning" } else { "error" },
                    "timestamp": alert.occurred_at,
                    "group": alert.project,
                    "class": alert.kind,
                    "custom_details": details,
                });
            }
        }
        self.address.endpoint.post(&event, &[])
    }
}
