//! What is watched in a table: the config `monitors`, and those that go with it.

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Node, length};
use crate::diagnostic::{Diagnostic, Result};

const EXAMPLE: &str =
    "monitors: [volume, freshness, schema, columns, {name: refunds, sql: sum(refunded)}]";

#[derive(Debug, Clone, Default)]
pub(crate) struct Monitors {
    pub(crate) volume: bool,
    pub(crate) freshness: bool,
    pub(crate) schema: bool,
    /// With no names, every column.
    pub(crate) columns: Option<Vec<String>>,
    /// Each is a name, and an aggregate in SQL.
    pub(crate) metrics: Vec<(String, String)>,
    pub(crate) bucket: SignedDuration,
    /// How long after its end a bucket is complete.
    pub(crate) delay: SignedDuration,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
enum Entry {
    Word(String),
    Columns { columns: Vec<String> },
    Metric { name: String, sql: String },
}

impl Node {
    pub(crate) fn monitors(&self) -> Result<Option<Monitors>> {
        let entries = match self.config.explicit("monitors") {
            None => return Ok(None),
            Some(Json::Array(entries)) => &entries[..],
            Some(one) => std::slice::from_ref(one),
        };
        let mut monitors = Monitors {
            bucket: self.monitor_bucket()?,
            delay: self.monitor_delay()?,
            ..Monitors::default()
        };
        for entry in entries {
            if Entry::deserialize(entry)
                .ok()
                .and_then(|it| monitors.add(it))
                .is_none()
            {
                let expected = "a list of volume, freshness, schema, columns, and metrics with their own names and sql";
                return Err(self.needs("monitors", expected, EXAMPLE));
            }
        }
        Ok((!entries.is_empty()).then_some(monitors))
    }

    fn monitor_bucket(&self) -> Result<SignedDuration> {
        match self.config.explicit("monitor_bucket").map(Json::as_str) {
            None | Some(Some("day")) => Ok(SignedDuration::from_hours(24)),
            Some(Some("hour")) => Ok(SignedDuration::from_hours(1)),
            _ => Err(self.needs("monitor_bucket", "day or hour", "monitor_bucket='hour'")),
        }
    }

    fn monitor_delay(&self) -> Result<SignedDuration> {
        const KEY: &str = "monitor_delay";
        let Some(written) = self.config.explicit(KEY) else {
            return Ok(SignedDuration::ZERO);
        };
        let delay = written.as_str().and_then(length);
        delay.ok_or_else(|| self.needs(KEY, "a length of time", "monitor_delay='3 hours'"))
    }

    /// The mistakes in the configs by which a node is scheduled, watched and served.
    pub(crate) fn operating_mistakes(&self) -> Vec<Diagnostic> {
        let errors = [
            self.run_schedule().err(),
            self.deadline().err(),
            self.monitors().err(),
            self.online().err(),
        ];
        errors.into_iter().flatten().flatten().collect()
    }
}

impl Monitors {
    fn add(&mut self, entry: Entry) -> Option<()> {
        match entry {
            Entry::Word(word) => match word.as_str() {
                "volume" => self.volume = true,
                "freshness" => self.freshness = true,
                "schema" => self.schema = true,
                "columns" => self.columns = Some(Vec::new()),
                _ => return None,
            },
            Entry::Columns { columns } => self.columns = Some(columns),
            Entry::Metric { name, sql } => {
                let is_taken = ["volume", "freshness", "schema", ""].contains(&name.as_str())
                    || name.contains('.')
                    || self.metrics.iter().any(|it| it.0 == name);
                (!is_taken).then(|| self.metrics.push((name, sql)))?;
            }
        }
        Some(())
    }
}
