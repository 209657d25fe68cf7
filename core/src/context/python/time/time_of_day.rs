//! `datetime.time`.

use std::cmp::Ordering;
use std::fmt;

use jiff::{SignedDuration, civil};

use super::super::argument::{Argument, bind, only};
use super::super::class::{self, Class, Method, Outcome, pure};
use super::{DateTime, Zone, invalid, text};
use crate::template::{Arguments, Value, fault};

const FIELDS: [&str; 5] = ["hour", "minute", "second", "microsecond", "tzinfo"];

#[derive(Debug, Clone)]
pub(crate) struct Time {
    pub(super) civil: civil::Time,
    pub(super) zone: Option<Zone>,
}

pub(super) fn class() -> Value {
    let construct = |arguments: Arguments| Time::MIDNIGHT.replace("time", arguments);
    class::class("datetime.time", construct, |name| {
        Some(match name {
            "min" => Time::MIDNIGHT.into_value(),
            "max" => Time::from_microseconds(-1).into_value(),
            "fromisoformat" => pure("fromisoformat", |arguments| {
                let given = only(&arguments, "fromisoformat", "time_string")?;
                Ok(text::parse_iso_time(given.text()?)?.into_value())
            }),
            _ => return None,
        })
    })
}

impl Time {
    pub(super) const MIDNIGHT: Self = Self {
        civil: civil::Time::midnight(),
        zone: None,
    };

    /// Counted from midnight, around the clock.
    pub(crate) fn from_microseconds(microseconds: i64) -> Self {
        let since_midnight = SignedDuration::from_micros(microseconds);
        Self {
            civil: civil::Time::midnight().wrapping_add(since_midnight),
            zone: None,
        }
    }

    /// This time with those of its fields that are given.
    pub(super) fn with(&self, fields: &[Argument; 5]) -> Outcome<Self> {
        let [hour, minute, second, microsecond, zone] = fields;
        let civil = civil::Time::new(
            hour.integer_or(self.civil.hour())?,
            minute.integer_or(self.civil.minute())?,
            second.integer_or(self.civil.second())?,
            microsecond
                .integer_or(self.microsecond())?
                .saturating_mul(1000),
        );
        Ok(Self {
            civil: civil.map_err(invalid)?,
            zone: Zone::given_or(zone, &self.zone)?,
        })
    }

    fn replace(&self, function: &'static str, arguments: Arguments) -> Outcome {
        let fields = bind(&arguments, function, FIELDS, 0)?;
        Ok(self.with(&fields)?.into_value())
    }

    pub(super) fn microsecond(&self) -> i32 {
        self.civil.subsec_nanosecond() / 1000
    }

    /// A zone whose offset changes has none without a date.
    fn on_some_day(&self) -> DateTime {
        let civil = civil::date(1900, 1, 1).to_datetime(self.civil);
        DateTime::new(civil, self.zone.clone().filter(Zone::is_constant))
    }

    /// The fields as the arguments of a constructor.
    pub(super) fn repr_fields(&self) -> String {
        let mut fields = format!("{}, {}", self.civil.hour(), self.civil.minute());
        match (self.civil.second(), self.microsecond()) {
            (0, 0) => {}
            (second, 0) => fields += &format!(", {second}"),
            (second, microsecond) => fields += &format!(", {second}, {microsecond}"),
        }
        if let Some(zone) = &self.zone {
            fields += &format!(", tzinfo={}", zone.repr());
        }
        fields
    }
}

/// How many characters of `HH:MM:SS.ffffff` a `timespec` keeps; `None` for `auto`.
pub(super) fn timespec_width(timespec: &Argument) -> Outcome<Option<usize>> {
    Ok(Some(
        match timespec.some().map_or(Ok("auto"), Argument::text)? {
            "auto" => return Ok(None),
            "hours" => 2,
            "minutes" => 5,
            "seconds" => 8,
            "milliseconds" => 12,
            "microseconds" => 15,
            other => return Err(fault(format!("isoformat(): unknown timespec '{other}'"))),
        },
    ))
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::iso_time(&self.on_some_day(), None))
    }
}

impl Class for Time {
    fn repr(&self) -> String {
        format!("datetime.time({})", self.repr_fields())
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match name {
            "hour" => self.civil.hour().into(),
            "minute" => self.civil.minute().into(),
            "second" => self.civil.second().into(),
            "microsecond" => self.microsecond().into(),
            "tzinfo" => self.zone.clone().map(Zone::into_value).into(),
            "fold" => 0.into(),
            _ => return None,
        })
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "replace" => |this, _, arguments| this.replace("replace", arguments),
            "strftime" => |this, _, arguments| text::strftime(&this.on_some_day(), arguments),
            "utcoffset" => |this, _, _| Ok(this.on_some_day().ask_zone(Zone::utcoffset)),
            "tzname" => |this, _, _| Ok(this.on_some_day().ask_zone(Zone::tzname)),
            "isoformat" => |this, _, arguments| {
                let [timespec] = bind(&arguments, "isoformat", ["timespec"], 0)?;
                Ok(text::iso_time(&this.on_some_day(), timespec_width(&timespec)?).into())
            },
            _ => return None,
        })
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        let later_by = self.on_some_day().since(&Self::of(other)?.on_some_day())?;
        Some(later_by.cmp(&0))
    }
}
