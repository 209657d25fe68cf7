//! `datetime.datetime`.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::BigDecimal;
use jiff::{SignedDuration, civil};

use super::super::Clock;
use super::super::argument::{Argument, bind, only};
use super::super::class::{self, Class, Method, Outcome, pure};
use super::time_of_day::timespec_width;
use super::{Date, Delta, SECOND, Time, Zone, date, delta, out_of_range, text, zone};
use crate::host;
use crate::template::{Arguments, BinaryOp, Value, fault};

const EPOCH: civil::DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
const FIELDS: [&str; 8] = [
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "microsecond",
    "tzinfo",
];

/// Instants are counted in `i128` microseconds, because `jiff::Timestamp` stops short of
/// 9999-12-31, the date that so many tables use for "no end".
#[derive(Debug, Clone)]
pub(crate) struct DateTime {
    pub(super) civil: civil::DateTime,
    pub(super) zone: Option<Zone>,
}

pub(super) fn class(clock: Clock) -> Value {
    let construct = |arguments: Arguments| DateTime::MIN.replace("datetime", 3, arguments);
    class::class("datetime.datetime", construct, move |name| {
        let (name, make): (_, Constructor) = match name {
            "min" => return Some(DateTime::MIN.into_value()),
            "max" => return Some(DateTime::MAX.into_value()),
            "strftime" => return Some(pure("strftime", unbound_strftime)),
            _ => CONSTRUCTORS.into_iter().find(|(known, _)| *known == name)?,
        };
        let clock = clock.clone();
        Some(pure(name, move |arguments| {
            Ok(make(&clock, arguments)?.into_value())
        }))
    })
}

type Constructor = fn(&Clock, Arguments) -> Outcome<DateTime>;

const CONSTRUCTORS: [(&str, Constructor); 10] = [
    ("now", |clock, arguments| {
        let [zone] = bind(&arguments, "now", ["tz"], 0)?;
        DateTime::now(clock, Zone::given_or(&zone, &None)?)
    }),
    ("today", |clock, _| DateTime::now(clock, None)),
    ("utcnow", |clock, _| {
        Ok(DateTime::now(clock, Some(Zone::Utc))?.naive())
    }),
    ("fromtimestamp", |_, arguments| {
        let [seconds, zone] = bind(&arguments, "fromtimestamp", ["timestamp", "tz"], 1)?;
        DateTime::from_seconds(&seconds, Zone::given_or(&zone, &None)?)
    }),
    ("utcfromtimestamp", |_, arguments| {
        let seconds = only(&arguments, "utcfromtimestamp", "timestamp")?;
        Ok(DateTime::from_seconds(&seconds, Some(Zone::Utc))?.naive())
    }),
    ("fromisoformat", |_, arguments| {
        text::parse_iso(only(&arguments, "fromisoformat", "date_string")?.text()?)
    }),
    ("strptime", |_, arguments| {
        let [given, format] = bind(&arguments, "strptime", ["date_string", "format"], 2)?;
        text::parse(given.text()?, format.text()?)
    }),
    ("fromordinal", |_, arguments| {
        Ok(Date::from_ordinal(arguments)?.midnight())
    }),
    ("fromisocalendar", |_, arguments| {
        Ok(Date::from_iso_calendar(arguments)?.midnight())
    }),
    ("combine", |_, arguments| {
        let [date, time, zone] = bind(&arguments, "combine", ["date", "time", "tzinfo"], 2)?;
        let time = time.instance::<Time>("a time")?;
        let civil = date_or_datetime(&date)?
            .civil
            .date()
            .to_datetime(time.civil);
        Ok(DateTime::new(civil, Zone::given_or(&zone, &time.zone)?))
    }),
];

/// `datetime.strftime(moment, format)`.
fn unbound_strftime(arguments: Arguments) -> Outcome {
    let [moment, format] = bind(&arguments, "strftime", ["self", "format"], 2)?;
    Ok(text::format(&date_or_datetime(&moment)?, format.text()?).into())
}

fn date_or_datetime(argument: &Argument) -> Outcome<DateTime> {
    match DateTime::of(&argument.value()) {
        Some(moment) => Ok(DateTime::clone(&moment)),
        None => Ok(argument.instance::<Date>("a date")?.midnight()),
    }
}

impl DateTime {
    pub(crate) const MIN: Self = Self {
        civil: date::FIRST.at(0, 0, 0, 0),
        zone: None,
    };
    pub(crate) const MAX: Self = Self {
        civil: civil::Date::MAX.at(23, 59, 59, 999_999_000),
        zone: None,
    };

    /// Drops what is finer than a microsecond.
    pub(super) fn new(civil: civil::DateTime, zone: Option<Zone>) -> Self {
        let excess = SignedDuration::from_nanos(civil.nanosecond().into());
        let civil = civil.saturating_sub(excess);
        Self { civil, zone }
    }

    /// What a clock shows so long after it showed 1970-01-01 00:00.
    pub(crate) fn from_microseconds(wall: i128, zone: Option<Zone>) -> Outcome<Self> {
        let elapsed = SignedDuration::from_micros(wall.try_into().map_err(|_| out_of_range())?);
        let civil = EPOCH.checked_add(elapsed).map_err(|_| out_of_range())?;
        Date::checked(civil.date())?;
        Ok(Self { civil, zone })
    }

    /// An instant in a zone or, without one, as naive local time.
    pub(crate) fn from_instant(instant: i128, zone: Option<&Zone>) -> Outcome<Self> {
        let Some(zone) = zone else {
            return Ok(Self::from_instant(instant, Some(&Zone::local_at(instant)))?.naive());
        };
        let zone = zone.at(instant);
        let wall = instant.saturating_add(zone.offset_microseconds());
        Self::from_microseconds(wall, Some(zone))
    }

    pub(super) fn now(clock: &Clock, zone: Option<Zone>) -> Outcome<Self> {
        Self::from_instant(clock().as_microsecond().into(), zone.as_ref())
    }

    pub(super) fn from_seconds(seconds: &Argument, zone: Option<Zone>) -> Outcome<Self> {
        let instant = delta::round(&(delta::finite(seconds)? * BigDecimal::from(SECOND)));
        Self::from_instant(instant.map_err(|_| out_of_range())?, zone.as_ref())
    }

    pub(crate) fn date(&self) -> Date {
        self.civil.date().into()
    }

    pub(super) fn time(&self) -> Time {
        Time {
            civil: self.civil.time(),
            zone: self.zone.clone(),
        }
    }

    fn naive(&self) -> Self {
        Self::new(self.civil, None)
    }

    pub(super) fn wall_microseconds(&self) -> i128 {
        self.civil.duration_since(EPOCH).as_micros()
    }

    /// A naive value is taken as local time.
    pub(super) fn instant(&self) -> i128 {
        match self.zone {
            Some(_) => self.position(),
            None => self.position() - zone::earlier_offset(&host::local_time_zone(), self.civil),
        }
    }

    /// A number that orders naive values among themselves, and aware ones among themselves.
    pub(crate) fn position(&self) -> i128 {
        self.wall_microseconds() - self.zone.as_ref().map_or(0, Zone::offset_microseconds)
    }

    /// `None` when only one of the two is naive.
    pub(super) fn since(&self, other: &Self) -> Option<i128> {
        let comparable = self.zone.is_some() == other.zone.is_some();
        comparable.then(|| self.position() - other.position())
    }

    pub(super) fn ask_zone(&self, question: fn(&Zone) -> Value) -> Value {
        self.zone.as_ref().map(question).into()
    }

    pub(crate) fn isoformat(&self, separator: &str, width: Option<usize>) -> String {
        format!("{}{separator}{}", self.date(), text::iso_time(self, width))
    }

    fn replace(&self, function: &'static str, required: usize, arguments: Arguments) -> Outcome {
        let [year, month, day, time @ ..] = bind(&arguments, function, FIELDS, required)?;
        let date = self.date().with(&[year, month, day])?;
        let time = self.time().with(&time)?;
        Ok(Self::new(date.civil.to_datetime(time.civil), time.zone).into_value())
    }

    fn astimezone(&self, arguments: Arguments) -> Outcome {
        let [zone] = bind(&arguments, "astimezone", ["tz"], 0)?;
        let instant = self.instant();
        let zone = Zone::given_or(&zone, &None)?.unwrap_or_else(|| Zone::local_at(instant));
        Ok(Self::from_instant(instant, Some(&zone))?.into_value())
    }
}

impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.isoformat(" ", None))
    }
}

impl Class for DateTime {
    fn repr(&self) -> String {
        let (year, month, day) = (self.civil.year(), self.civil.month(), self.civil.day());
        let time = self.time().repr_fields();
        format!("datetime.datetime({year}, {month}, {day}, {time})")
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        let of_date = self.date().attribute(name);
        of_date.or_else(|| self.time().attribute(name))
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "date" => |this, _, _| Ok(this.date().into_value()),
            "time" => |this, _, _| Ok(this.naive().time().into_value()),
            "timetz" => |this, _, _| Ok(this.time().into_value()),
            "timestamp" => |this, _, _| Ok((this.instant() as f64 / 1e6).into()),
            "utcoffset" => |this, _, _| Ok(this.ask_zone(Zone::utcoffset)),
            "tzname" => |this, _, _| Ok(this.ask_zone(Zone::tzname)),
            "dst" => |this, _, _| Ok(this.ask_zone(Zone::dst)),
            "replace" => |this, _, arguments| this.replace("replace", 0, arguments),
            "astimezone" => |this, _, arguments| this.astimezone(arguments),
            "strftime" => |this, _, arguments| text::strftime(this, arguments),
            "ctime" => |this, _, _| Ok(text::format(this, "%c").into()),
            "isoformat" => |this, _, arguments| {
                let [separator, timespec] = bind(&arguments, "isoformat", ["sep", "timespec"], 0)?;
                let separator = separator.some().map_or(Ok("T"), Argument::text)?;
                Ok(this.isoformat(separator, timespec_width(&timespec)?).into())
            },
            _ => return None,
        })
    }

    /// As with pytz, adding time keeps the offset, even across a change of the clocks.
    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        if let (Some(other), BinaryOp::Sub, false) = (Self::of(other), op, reflected) {
            let mixed = || fault("can't subtract offset-naive and offset-aware datetimes");
            return Some(
                self.since(&other)
                    .ok_or_else(mixed)
                    .and_then(Delta::checked),
            );
        }
        let shift = match (op, reflected) {
            (BinaryOp::Add, _) => Delta::of(other)?.microseconds,
            (BinaryOp::Sub, false) => -Delta::of(other)?.microseconds,
            _ => return None,
        };
        let moved = Self::from_microseconds(self.wall_microseconds() + shift, self.zone.clone());
        Some(moved.map(Self::into_value))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        let other = Self::of(other)?;
        Some(self.since(&other)?.cmp(&0))
    }
}
