//! Slack's incoming webhooks, which take one message a second.

use std::time::{Duration, Instant};

use itertools::Itertools;
use parking_lot::Mutex;
use serde_json::{Value as Json, json};

use super::{Address, Alert, Channel, cut};
use crate::diagnostic::Result;

const PACE: Duration = Duration::from_secs(1);
const LONGEST_HEADER: usize = 150;
const LONGEST_TEXT: usize = 3_000;

pub(super) struct Slack {
    address: Address,
    /// Whether a click on a button can be answered.
    is_mounted: bool,
    last_sent: Mutex<Option<Instant>>,
}

impl Slack {
    pub(super) fn new(address: Address, is_mounted: bool) -> Self {
        Self {
            address,
            is_mounted,
            last_sent: Mutex::default(),
        }
    }
}

impl Channel for Slack {
    fn send(&self, alert: &Alert) -> Result<()> {
        let mut last_sent = self.last_sent.lock();
        std::thread::sleep(
            last_sent.map_or(Duration::ZERO, |it| PACE.saturating_sub(it.elapsed())),
        );
        let sent = self
            .address
            .endpoint
            .post(&message(alert, self.is_mounted), &[]);
        *last_sent = Some(Instant::now());
        sent
    }
}

/// What users wrote is plain text. Only the mention and the links are markup.
fn message(alert: &Alert, is_mounted: bool) -> Json {
    let plain = |text: &str, most| json!({"type": "plain_text", "text": escaped(text, most), "emoji": false});
    let mut blocks = vec![json!({"type": "header", "text": plain(&alert.title(), LONGEST_HEADER)})];
    let facts = alert
        .facts()
        .iter()
        .map(|(label, text)| format!("{label}: {text}"))
        .join("\n");
    let texts = [&alert.detail, &facts]
        .into_iter()
        .filter(|it| !it.is_empty());
    blocks.extend(texts.map(|it| json!({"type": "section", "text": plain(it, LONGEST_TEXT)})));

    let mention = alert
        .slack_user
        .iter()
        .map(|id| format!("<@{}>", escaped(id, 40)));
    let links = alert
        .links()
        .map(|(label, url)| format!("<{}|{label}>", escaped(&url.replace('|', "%7C"), 1_400)));
    let markup = mention.chain(links).join("  ");
    if !markup.is_empty() {
        blocks.push(json!({"type": "section", "text": {"type": "mrkdwn", "text": markup, "verbatim": true}}));
    }
    if !alert.anomalies.is_empty() {
        let button = |(id, label)| json!({"type": "button", "action_id": id, "text": plain(label, 75), "value": alert.incident_id});
        blocks.push(json!({"type": "actions", "elements": ([("normal", "Normal"), ("anomaly", "Anomaly")].map(button))}));
        let by_hand = format!(
            "weirline monitor mark {} normal --target {}",
            alert.anomalies.iter().take(20).join(" "),
            alert.target
        );
        blocks.extend(
            (!is_mounted)
                .then(|| json!({"type": "context", "elements": [plain(&by_hand, LONGEST_TEXT)]})),
        );
    }
    json!({"text": escaped(&alert.title(), LONGEST_TEXT), "mrkdwn": false, "blocks": blocks})
}

fn escaped(text: &str, most: usize) -> String {
    let whole = text
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    let start = cut(&whole, most);
    match start.rsplit_once('&') {
        Some((before, entity)) if !entity.contains(';') => format!("{before}…"),
        _ => start,
    }
}
