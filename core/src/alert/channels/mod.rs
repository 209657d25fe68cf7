//! The built-in channels. Each has a file, and a line here.

mod email;
mod pagerduty;
mod slack;
mod webhook;

use std::sync::Arc;

use super::{Alert, AlertState, Channel, Post};
use crate::diagnostic::Result;
use crate::manifest::{ChannelPolicy, Late};
use crate::warehouse::Watched;
use crate::web::Endpoint;

pub(super) fn open(policy: &ChannelPolicy, post: &Post<'_>) -> Result<Arc<dyn Channel>> {
    Ok(match policy {
        ChannelPolicy::Slack {
            url,
            signing_secret,
        } => Arc::new(slack::Slack::new(
            post.endpoint("Slack", url)?,
            signing_secret.is_some(),
        )),
        ChannelPolicy::Email(mail) => Arc::new(email::Email::new(mail, post)?),
        ChannelPolicy::Pagerduty { routing_key, url } => {
            Arc::new(pagerduty::PagerDuty::new(routing_key, url.as_ref(), post)?)
        }
        ChannelPolicy::Webhook { url, headers } => {
            Arc::new(webhook::Webhook::new(url, headers, post)?)
        }
        ChannelPolicy::Host {} => unreachable!("a host gives its own"),
    })
}

/// An address whose requests end when the call is cancelled.
struct Address {
    endpoint: Endpoint,
    _watched: Watched,
}

impl Post<'_> {
    fn secret(&self, text: &Late) -> Result<String> {
        self.loaded.secret(text, self.invocation)
    }

    fn endpoint(&self, service: &str, url: &Late) -> Result<Address> {
        let endpoint = Endpoint::new(service, self.secret(url)?, &self.loaded.setup.host)?;
        Ok(Address {
            _watched: self.invocation.stop.watch(endpoint.interrupt()),
            endpoint,
        })
    }
}

impl Alert {
    fn title(&self) -> String {
        let word = match (self.state, self.severity) {
            (AlertState::Report, _) => "Digest",
            (AlertState::Resolved, _) => "Resolved",
            (_, crate::manifest::AlertSeverity::Warn) => "Warning",
            _ => "Error",
        };
        format!(
            "{word} in {} ({}): {}",
            self.project, self.target, self.summary
        )
        .replace(char::is_control, " ")
    }

    /// Each is a label and a text.
    fn facts(&self) -> Vec<(&'static str, String)> {
        let more = self.blocked.saturating_sub(self.blocks.len() as u64);
        let more = if more > 0 {
            format!(" and {more} more")
        } else {
            String::new()
        };
        let facts = [
            ("Owner", self.owner.clone().unwrap_or_default()),
            ("Last changed by", self.editor.clone().unwrap_or_default()),
            ("Blocks", self.blocks.join(", ") + &more),
            ("Also", self.related.join("; ")),
        ];
        facts.into_iter().filter(|it| !it.1.is_empty()).collect()
    }

    fn links(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let links = [
            ("Source", &self.source_url),
            ("Compiled SQL", &self.compiled_url),
        ];
        links
            .into_iter()
            .filter_map(|(label, url)| Some((label, url.as_ref()?)))
    }
}

/// The start of a text, in so many bytes at most.
fn cut(text: &str, bytes: usize) -> String {
    match text.len() > bytes {
        true => format!("{}…", &text[..text.floor_char_boundary(bytes - "…".len())]),
        false => text.to_owned(),
    }
}
