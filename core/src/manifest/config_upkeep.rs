//! The configs that say how an incremental table is kept equal to its full rebuild.

use std::str::FromStr;

use croner::Cron;
use jiff::Span;
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value as Json;

use super::{Kind, Materialization, Node, Strategy, key_parts};
use crate::diagnostic::{Code, Diagnostic, Error, Result};

/// The configs whose lines are kept, for mistakes that show only against the warehouse.
pub(crate) const PLACED_CONFIGS: [&str; 23] = [
    "alert_channel",
    "arrival_lag",
    "batch_size",
    "blue_green",
    "changes_from",
    "consumers",
    "deadline",
    "entity_key",
    "event_time",
    "full_refresh",
    "full_refresh_schedule",
    "loaded_at_field",
    "lookback_window",
    "monitor_bucket",
    "monitor_delay",
    "monitors",
    "on_logic_change",
    "online",
    "run_schedule",
    "test_before_publish",
    "tie_break",
    "time_zone",
    "unique_key",
];

/// What `incremental_window` covers.
#[derive(Debug, Clone)]
pub(crate) struct Lookback {
    pub(crate) length: Span,
    pub(crate) bucket: Bucket,
    pub(crate) zone: TimeZone,
}

/// The unit that a window's bounds are rounded to. Weeks start on Monday.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Bucket {
    Hour,
    Day,
    Week,
    Month,
    Year,
}

/// A model that recomputes the keys whose inputs have new rows.
#[derive(Debug, Clone)]
pub(crate) struct ChangedKeys<'a> {
    /// The config that names the key.
    pub(crate) key_config: &'static str,
    pub(crate) key: Vec<&'a str>,
    pub(crate) inputs: Vec<ChangesFrom<'a>>,
}

#[derive(Debug, Clone)]
pub(crate) struct ChangesFrom<'a> {
    /// A model, or `source.table`.
    pub(crate) input: &'a str,
    pub(crate) arrived_at: &'a str,
    /// SQL over the input's columns, for each part of the model's key.
    pub(crate) key: Vec<&'a str>,
}

const CHANGES_FROM: &str = "changes_from={'payments': 'loaded_at'}, or {'payments': {'arrived_at': 'loaded_at', 'key': 'payer_id'}}";

impl Node {
    /// Whether it is a model whose table lasts from run to run.
    pub(crate) fn is_maintained(&self) -> bool {
        let materialized = self.config.materialized();
        matches!(self.kind, Kind::Model)
            && matches!(
                materialized,
                Materialization::Incremental | Materialization::Episodes
            )
    }

    pub(crate) fn is_episodes(&self) -> bool {
        self.config.materialized() == Materialization::Episodes
    }

    /// Whether it is maintained key by key, from what changed in its inputs.
    pub(crate) fn follows_keys(&self) -> bool {
        let by_strategy = matches!(
            self.config.strategy(),
            Some(Strategy::ChangedKeys | Strategy::Auto)
        );
        self.is_maintained() && (by_strategy || self.is_episodes())
    }

    /// Whether its keys are worked out from its SQL.
    pub(crate) fn is_auto(&self) -> bool {
        self.follows_keys() && !self.is_episodes() && self.config.strategy() == Some(Strategy::Auto)
    }

    /// Whether it is an incremental model that may call `incremental_window`.
    pub(crate) fn may_look_back(&self) -> bool {
        let in_batches = self.config.strategy() == Some(Strategy::Microbatch);
        let has_window = self.config.explicit("lookback_window").is_some();
        has_window && self.is_maintained() && !self.follows_keys() && !in_batches
    }

    pub(crate) fn is_blue_green(&self) -> bool {
        self.is_maintained() && self.config.flag("blue_green") == Some(true)
    }

    pub(crate) fn rebuilds_on_new_logic(&self) -> bool {
        self.config.text("on_logic_change") == Some("rebuild")
    }

    /// Points a diagnostic at the line that sets a config, or else at the node.
    pub(crate) fn place_at_config(&self, key: &str, problem: Diagnostic) -> Diagnostic {
        let mut origins = self.config_origins.iter().rev();
        match origins.find(|(name, _)| *name == key) {
            Some((_, origin)) => {
                // A call of `config` has one line, however many it spans.
                let mut lines = origin.text.lines().skip(origin.line - 1).take(30);
                origin.place(
                    problem,
                    origin.line + lines.position(|it| it.contains(key)).unwrap_or(0),
                )
            }
            None => self.place(problem),
        }
    }

    /// The error for a config that is missing, or is not `expected`.
    pub(super) fn needs(&self, key: &str, expected: &str, example: &str) -> Error {
        let message = match self.config.explicit(key) {
            Some(value) => format!("'{key}' must be {expected}, and is {value}"),
            None => format!("this model needs the config '{key}': {expected}"),
        };
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        self.place_at_config(key, problem.with_hint(format!("for example: {example}")))
            .into()
    }

    pub(crate) fn event_time(&self) -> Result<&str> {
        let expected = "the column that says when each row happened";
        let column = self.config.text("event_time").filter(|it| !it.is_empty());
        column.ok_or_else(|| self.needs("event_time", expected, "event_time='occurred_at'"))
    }

    fn duration(&self, key: &str) -> Result<Span> {
        let span = self
            .config
            .text(key)
            .and_then(|it| it.trim().to_lowercase().parse().ok());
        span.filter(|it: &Span| !it.is_negative()).ok_or_else(|| {
            let example = format!("{key}='3 days', or '12 hours'");
            self.needs(key, "a length of time", &example)
        })
    }

    pub(crate) fn lookback(&self) -> Result<Lookback> {
        self.event_time()?;
        let config = &self.config;
        let bucket = config.explicit("batch_size").map(Bucket::deserialize);
        Ok(Lookback {
            length: self.duration("lookback_window")?,
            bucket: bucket.unwrap_or(Ok(Bucket::Day)).map_err(|_| {
                self.needs(
                    "batch_size",
                    "hour, day, week, month or year",
                    "batch_size='day'",
                )
            })?,
            zone: self.time_zone()?,
        })
    }

    pub(super) fn time_zone(&self) -> Result<TimeZone> {
        let name = self.config.explicit("time_zone");
        let zone = name.map_or(Ok(TimeZone::UTC), |it| {
            TimeZone::get(it.as_str().unwrap_or_default())
        });
        zone.map_err(|_| {
            self.needs(
                "time_zone",
                "the name of a time zone",
                "time_zone='America/Chicago'",
            )
        })
    }

    /// The config of a microbatch model.
    pub(crate) fn batches(&self) -> Option<super::Microbatch<'_>> {
        let in_batches = self.config.strategy() == Some(Strategy::Microbatch);
        self.config.microbatch().ok().filter(|_| in_batches)
    }

    /// A microbatch model's batches, which are in UTC.
    pub(crate) fn batches_as_buckets(&self) -> Option<Lookback> {
        let bucket = Bucket::deserialize(self.config.explicit("batch_size")?).ok()?;
        Some(Lookback {
            length: Span::new(),
            bucket,
            zone: TimeZone::UTC,
        })
    }

    pub(crate) fn changed_keys(&self) -> Result<ChangedKeys<'_>> {
        let key_config = if self.is_episodes() {
            "entity_key"
        } else {
            "unique_key"
        };
        let key: Vec<&str> = self
            .config
            .texts(key_config)
            .into_iter()
            .flat_map(key_parts)
            .collect();
        if key.is_empty() {
            let example = format!("{key_config}='account_id'");
            return Err(self.needs(key_config, "a column, or a list of them", &example));
        }
        let listed = self
            .config
            .explicit("changes_from")
            .and_then(Json::as_object);
        let inputs = listed.filter(|it| !it.is_empty()).and_then(|listed| {
            let entries = listed.iter();
            entries
                .map(|(input, entry)| changes_from(input, entry, &key))
                .collect()
        });
        let expected = "a mapping from each input to the column that says when its rows arrived";
        Ok(ChangedKeys {
            inputs: inputs.ok_or_else(|| self.needs("changes_from", expected, CHANGES_FROM))?,
            key_config,
            key,
        })
    }

    pub(crate) fn arrival_lag(&self) -> Result<Span> {
        match self.config.explicit("arrival_lag") {
            Some(_) => self.duration("arrival_lag"),
            None => Ok(Span::new().hours(1)),
        }
    }

    /// The error for an `append_only` source whose arrival times cannot be read.
    pub(crate) fn wrong_arrival_field(&self) -> Diagnostic {
        let message = format!(
            "the source {} is append_only, so its loaded_at_field must give a date or a timestamp",
            self.name
        );
        let problem = Diagnostic::new(Code::InvalidConfig, message);
        self.place_at_config(
            "loaded_at_field",
            problem.with_hint("name the column that says when each row arrived"),
        )
    }

    pub(crate) fn refresh_schedule(&self) -> Result<Option<Cron>> {
        const KEY: &str = "full_refresh_schedule";
        let Some(written) = self.config.explicit(KEY) else {
            return Ok(None);
        };
        let cron = written.as_str().and_then(|text| Cron::from_str(text).ok());
        let ticks = |it: &Cron| {
            it.find_next_occurrence(&jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0), true)
                .is_ok()
        };
        let example = "full_refresh_schedule='0 0 * * SAT', for each Saturday at 00:00 UTC";
        let cron = cron
            .filter(ticks)
            .ok_or_else(|| self.needs(KEY, "a cron schedule", example));
        cron.map(Some)
    }

    /// The mistakes in these configs that show without a warehouse.
    pub(crate) fn upkeep_mistakes(&self) -> Vec<Diagnostic> {
        let switch = |key: &str| match self.config.explicit(key) {
            None | Some(Json::Bool(_)) => None,
            Some(_) => Some(self.needs(key, "true or false", &format!("{key}=true"))),
        };
        let mut errors = vec![switch("test_before_publish")];
        if self.is_maintained() {
            let on_change = self.config.explicit("on_logic_change");
            let on_change = on_change.filter(|it| *it != "rebuild" && *it != "ignore");
            errors.extend([
                switch("blue_green"),
                (self.is_auto() && self.config.flag("full_refresh") == Some(false)).then(|| {
                    self.needs(
                        "full_refresh",
                        "unset in an auto model, which is rebuilt whenever it must be",
                        "full_refresh=none, or another strategy",
                    )
                }),
                (self.is_blue_green() && self.config.flag("full_refresh") == Some(false)).then(
                    || {
                        self.needs(
                            "full_refresh",
                            "unset in a blue-green model, which is rebuilt on every run",
                            "full_refresh=none",
                        )
                    },
                ),
                self.refresh_schedule().err(),
                self.follows_keys()
                    .then(|| self.arrival_lag().err())
                    .flatten(),
                (self.follows_keys() && !self.is_auto())
                    .then(|| self.changed_keys().err())
                    .flatten(),
                self.is_episodes()
                    .then(|| self.event_time().err())
                    .flatten(),
                on_change.map(|_| {
                    self.needs(
                        "on_logic_change",
                        "rebuild or ignore",
                        "on_logic_change='rebuild'",
                    )
                }),
            ]);
        }
        errors.into_iter().flatten().flatten().collect()
    }
}

/// `None` if the entry has neither the short form nor the long one.
fn changes_from<'a>(input: &'a str, entry: &'a Json, key: &[&'a str]) -> Option<ChangesFrom<'a>> {
    let is_known = |name: &String| name == "arrived_at" || name == "key";
    if entry.as_object().is_some_and(|it| !it.keys().all(is_known)) {
        return None;
    }
    let own_key: Vec<&str> = match &entry["key"] {
        Json::Null => key.to_vec(),
        Json::Array(parts) => parts.iter().map(Json::as_str).collect::<Option<_>>()?,
        one => key_parts(one.as_str()?).collect(),
    };
    Some(ChangesFrom {
        input,
        arrived_at: entry.as_str().or(entry["arrived_at"].as_str())?,
        key: Some(own_key).filter(|it| it.len() == key.len())?,
    })
}
