//! Hands alerts to their channels, and remembers which have arrived.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::incidents::Notice;
use super::{Alert, Channel, Channels};
use crate::context::Invocation;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::host;
use crate::manifest::ChannelPolicy;
use crate::parse::Loaded;
use crate::state::{Entry, Logbook};
use crate::warehouse::SeedType;

/// A message that has not reached its channel.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Undelivered {
    /// The channel's name.
    pub channel: String,
    /// The alert's one line.
    pub summary: String,
    /// Why not, if this call has tried.
    pub error: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Delivery {
    notice_id: String,
    channel: String,
    recorded_at: Timestamp,
}

impl Entry for Delivery {
    const TABLE: &'static str = "alert_deliveries";
    const COLUMNS: &'static [(&'static str, SeedType)] = &[
        ("notice_id", SeedType::Text),
        ("channel", SeedType::Text),
        ("recorded_at", SeedType::Timestamp),
    ];
}

pub(super) type Letter<'a> = (&'a Notice, &'a String);

impl Delivery {
    fn letters<'a>(logbook: &Logbook<'_>, notices: &'a [Notice]) -> Result<Vec<Letter<'a>>> {
        let mut letters = notices.iter().flat_map(Notice::letters).collect_vec();
        if !letters.is_empty() {
            let made: Vec<Self> = logbook.read("true")?;
            let made = HashSet::from_iter(made.iter().map(|it| (&it.notice_id, &it.channel)));
            letters.retain(|(notice, channel)| !made.contains(&(&notice.notice_id, *channel)));
        }
        Ok(letters)
    }

    pub(super) fn waiting(logbook: &Logbook<'_>, notices: &[Notice]) -> Result<Vec<Undelivered>> {
        Ok(Self::letters(logbook, notices)?
            .into_iter()
            .map(|it| undelivered(it, None))
            .collect())
    }

    /// Gives how many arrived, and those that did not.
    pub(super) fn make(
        logbook: &Logbook<'_>,
        notices: &[Notice],
        post: &Post<'_>,
    ) -> Result<(u64, Vec<Undelivered>)> {
        let (sent, undelivered) = post.send_all(Self::letters(logbook, notices)?);
        Self::record(logbook, &sent)?;
        Ok((sent.len() as u64, undelivered))
    }

    pub(super) fn record(logbook: &Logbook<'_>, sent: &[Letter<'_>]) -> Result<()> {
        let delivery = |(notice, channel): &Letter| Self {
            notice_id: notice.notice_id.clone(),
            channel: (*channel).clone(),
            recorded_at: host::wall_clock(),
        };
        logbook.append(&sent.iter().map(delivery).collect_vec())
    }
}

fn undelivered((notice, channel): Letter<'_>, error: Option<String>) -> Undelivered {
    Undelivered {
        channel: channel.clone(),
        summary: notice.alert.summary.clone(),
        error,
    }
}

/// The channels of a project.
pub(crate) struct Post<'a> {
    pub(crate) loaded: &'a Loaded,
    pub(crate) invocation: &'a Arc<Invocation>,
    pub(crate) own: &'a Channels,
}

impl Post<'_> {
    pub(crate) fn send(&self, name: &str, alert: &Alert) -> Result<()> {
        self.open(name)?.send(alert)
    }

    /// The end of an incident never overtakes its start. What is meant for a channel that has been
    /// removed counts as sent.
    pub(super) fn send_all<'a>(
        &self,
        letters: impl IntoIterator<Item = Letter<'a>>,
    ) -> (Vec<Letter<'a>>, Vec<Undelivered>) {
        let (mut channels, mut held) = (HashMap::default(), HashMap::<_, Error>::default());
        let (mut sent, mut left) = (Vec::new(), Vec::new());
        for letter @ (notice, name) in letters {
            if !self.loaded.setup.policy.alerts.channels.contains_key(name) {
                sent.push(letter);
                continue;
            }
            let channel = channels.entry(name).or_insert_with(|| self.open(name));
            let outcome = match held.get(&(&notice.incident_id, name)) {
                Some(error) => Err(error.clone()),
                None => self
                    .invocation
                    .stop
                    .check()
                    .and(channel.clone())
                    .and_then(|it| it.send(&notice.alert)),
            };
            let Err(error) = outcome else {
                sent.push(letter);
                continue;
            };
            if error.code() == Code::Connection {
                *channel = Err(error.clone());
            }
            let secrets = &self.loaded.environment.foundation.secrets;
            left.push(undelivered(
                letter,
                Some(secrets.mask(&error.diagnostics()[0].message)),
            ));
            held.insert((&notice.incident_id, name), error);
        }
        (sent, left)
    }

    fn open(&self, name: &str) -> Result<Arc<dyn Channel>> {
        let channels = &self.loaded.setup.policy.alerts.channels;
        let missing = |message: String| Diagnostic::new(Code::InvalidOption, message);
        match channels.get(name) {
            None => Err(missing(format!("weirline.yml has no channel '{name}'"))
                .with_near_match(
                    name,
                    channels.keys().map(String::as_str),
                    "add it under alerts.channels",
                )
                .into()),
            Some(ChannelPolicy::Host {}) => self.own.get(name).cloned().ok_or_else(|| {
                missing(format!("this program has not given the channel '{name}'")).into()
            }),
            #[cfg(feature = "alerts")]
            Some(policy) => super::channels::open(policy, self),
            #[cfg(not(feature = "alerts"))]
            Some(_) => Err(Error::new(
                Code::Unsupported,
                "this build of weirline lacks the feature `alerts`",
            )),
        }
    }
}
