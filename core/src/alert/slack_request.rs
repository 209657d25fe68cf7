//! A click on one of an anomaly's buttons, as Slack posts it.

use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value as Json;
use sha2::Sha256;

use crate::monitor::PointMark;

/// Slack asks that an older request be taken for a replay.
const OLDEST_SECONDS: u64 = 300;

pub(crate) struct SlackRequest<'a> {
    pub(crate) body: &'a str,
    pub(crate) timestamp: &'a str,
    pub(crate) signature: &'a str,
}

pub(crate) struct Click {
    pub(crate) incident_id: String,
    pub(crate) mark: PointMark,
    pub(crate) user: Option<String>,
}

impl SlackRequest<'_> {
    pub(crate) fn is_signed(&self, secret: &str, now: Timestamp) -> bool {
        let is_recent = self
            .timestamp
            .parse()
            .is_ok_and(|it| now.as_second().abs_diff(it) <= OLDEST_SECONDS);
        let given = self
            .signature
            .strip_prefix("v0=")
            .and_then(|it| hex::decode(it).ok());
        let (Some(given), Ok(mut mac)) = (given, Hmac::<Sha256>::new_from_slice(secret.as_bytes()))
        else {
            return false;
        };
        mac.update(format!("v0:{}:{}", self.timestamp, self.body).as_bytes());
        is_recent && mac.verify_slice(&given).is_ok()
    }

    /// `None` for any other kind of interaction.
    pub(crate) fn click(&self) -> Option<Click> {
        let (_, payload) =
            form_urlencoded::parse(self.body.as_bytes()).find(|(name, _)| name == "payload")?;
        let payload: Json = serde_json::from_str(&payload).ok()?;
        let (action, user) = (&payload["actions"][0], &payload["user"]);
        Some(Click {
            incident_id: action["value"].as_str()?.to_owned(),
            mark: PointMark::deserialize(&action["action_id"]).ok()?,
            user: user["username"]
                .as_str()
                .or(user["id"].as_str())
                .map(str::to_owned),
        })
    }
}
