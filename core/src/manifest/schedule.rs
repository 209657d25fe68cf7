//! When a node runs, and by when it must have landed: `run_schedule` and `deadline`.

use std::str::FromStr;

use croner::Cron;
use jiff::civil::{self, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp};
use serde_json::Value as Json;

use super::Node;
use crate::diagnostic::Result;

const NAMED: [(&str, &str); 4] = [
    ("hourly", "0 * * * *"),
    ("daily", "0 0 * * *"),
    ("weekly", "0 0 * * 1"),
    ("monthly", "0 0 1 * *"),
];
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// The times at which something runs, in UTC.
#[derive(Debug, Clone)]
pub(crate) struct Schedule {
    /// As it was written.
    pub(crate) name: String,
    /// Five fields, whichever way it was written.
    pub(crate) cron: String,
    ticks: Cron,
}

#[derive(Debug, Clone)]
pub(crate) enum Deadline {
    /// A time of day.
    At(Time, TimeZone),
    /// So long after each tick of the schedule.
    After(SignedDuration),
}

/// A length of time such as `3 days`, if it is more than none.
pub(crate) fn length(text: &str) -> Option<SignedDuration> {
    let span: Span = text.trim().to_lowercase().parse().ok()?;
    let start = Timestamp::UNIX_EPOCH;
    let end = start
        .to_zoned_datetime(TimeZone::UTC)
        .checked_add(span)
        .ok()?;
    Some(end.timestamp().duration_since(start)).filter(SignedDuration::is_positive)
}

impl Schedule {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let name = Vec::from_iter(text.split_whitespace()).join(" ");
        let word = name.trim_start_matches('@');
        let named = NAMED.iter().find(|it| it.0.eq_ignore_ascii_case(word));
        let cron = match (named, length(&name)) {
            (Some((_, cron)), _) => (*cron).to_owned(),
            (None, Some(interval)) => every(interval)?,
            (None, None) => Some(name.clone()).filter(|it| it.split(' ').count() == 5)?,
        };
        let ticks = Cron::from_str(&cron).ok()?;
        let schedule = Self { name, cron, ticks };
        schedule.next_tick(Timestamp::UNIX_EPOCH).map(|_| schedule)
    }

    /// The latest that is not after `instant`.
    pub(crate) fn last_tick(&self, instant: Timestamp) -> Option<Timestamp> {
        let at = TimeZone::UTC.to_datetime(instant);
        let minute = at.date().at(at.hour(), at.minute(), 0, 0);
        in_utc(self.ticks.find_previous_occurrence(&minute, true).ok()?)
    }

    fn next_tick(&self, instant: Timestamp) -> Option<Timestamp> {
        let at = TimeZone::UTC.to_datetime(instant);
        in_utc(self.ticks.find_next_occurrence(&at, false).ok()?)
    }

    /// The mean time between its ticks.
    pub(crate) fn period(&self) -> SignedDuration {
        const TICKS: i32 = 120;
        let first = self.next_tick(Timestamp::UNIX_EPOCH);
        let last = std::iter::successors(first, |it| self.next_tick(*it)).nth(TICKS as usize);
        let mean = |(first, last): (Timestamp, Timestamp)| last.duration_since(first) / TICKS;
        first.zip(last).map_or(SignedDuration::MAX, mean)
    }
}

/// Only an interval that divides an hour or a day has ticks that cron can name.
fn every(interval: SignedDuration) -> Option<String> {
    let minutes =
        Some(interval.as_secs() / 60).filter(|it| *it > 0 && interval.as_secs() % 60 == 0)?;
    Some(match (minutes, minutes / 60) {
        (60, _) => NAMED[0].1.to_owned(),
        (1440, _) => NAMED[1].1.to_owned(),
        (10_080, _) => NAMED[2].1.to_owned(),
        _ if 60 % minutes == 0 => format!("*/{minutes} * * * *"),
        (_, hours) if minutes % 60 == 0 && 24 % hours == 0 => format!("0 */{hours} * * *"),
        _ => return None,
    })
}

fn in_utc(time: civil::DateTime) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(time).ok()
}

impl Deadline {
    /// The period that holds `now`: from when a build counts, and by when one must have ended.
    pub(crate) fn period(
        &self,
        schedule: Option<&Schedule>,
        now: Timestamp,
    ) -> Option<[Timestamp; 2]> {
        let (time, zone) = match self {
            Self::At(time, zone) => (*time, zone),
            Self::After(allowed) => {
                let tick = schedule?.last_tick(now)?;
                return Some([tick, tick.checked_add(*allowed).ok()?]);
            }
        };
        let start = match schedule.filter(|it| it.period() >= DAY) {
            Some(seldom) => seldom.last_tick(now)?,
            None => zone
                .to_timestamp(zone.to_datetime(now).start_of_day())
                .ok()?,
        };
        let day = zone.to_datetime(start).date();
        let on = |day: civil::Date| zone.to_timestamp(day.to_datetime(time)).ok();
        let end = on(day).filter(|it| *it > start);
        Some([
            start,
            end.or_else(|| on(day.checked_add(Span::new().days(1)).ok()?))?,
        ])
    }
}

impl Node {
    pub(crate) fn run_schedule(&self) -> Result<Option<Schedule>> {
        const KEY: &str = "run_schedule";
        let expected = "hourly, daily, weekly, monthly, a length of time that divides an hour or a day, or five fields of cron";
        let read = |written: &Json| {
            let schedule = written.as_str().and_then(Schedule::parse);
            schedule.ok_or_else(|| {
                self.needs(
                    KEY,
                    expected,
                    "run_schedule='15 minutes', or '30 6 * * MON-FRI'",
                )
            })
        };
        self.config.explicit(KEY).map(read).transpose()
    }

    /// Of a node that has been loaded, and so has no mistake in it.
    pub(crate) fn schedule(&self) -> Option<Schedule> {
        self.run_schedule().ok()?
    }

    pub(crate) fn deadline(&self) -> Result<Option<Deadline>> {
        const KEY: &str = "deadline";
        let Some(written) = self.config.explicit(KEY) else {
            return Ok(None);
        };
        let text = written.as_str().unwrap_or_default().trim();
        if let Ok(time) = format!("{text:0>5}").parse::<Time>()
            && text.contains(':')
        {
            return Ok(Some(Deadline::At(time, self.time_zone()?)));
        }
        match length(text) {
            Some(allowed) if self.config.explicit("run_schedule").is_some() => Ok(Some(Deadline::After(allowed))),
            _ => Err(self.needs(
                KEY,
                "a time of day, or a length of time after each tick of a run_schedule",
                "deadline: '10:30', in quotes, without which YAML reads a number; or deadline: 20 minutes",
            )),
        }
    }
}
