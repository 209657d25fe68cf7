//! Python's `datetime` module, and `pytz`.

mod date;
mod datetime;
mod delta;
mod text;
mod time_of_day;
mod zone;

use jiff::Timestamp;

pub(super) use date::Date;
pub(super) use datetime::DateTime;
pub(super) use delta::Delta;
pub(super) use time_of_day::Time;
pub(super) use zone::{Zone, pytz};

use super::Clock;
use super::class::{self, Class};
use crate::template::{Fault, Value, fault};

pub(super) const SECOND: i128 = 1_000_000;
pub(super) const DAY: i128 = 86_400 * SECOND;

pub(super) fn module(clock: Clock) -> Value {
    class::module("datetime", move |name| match name {
        "date" => Some(date::class(clock.clone())),
        "datetime" => Some(datetime::class(clock.clone())),
        "time" => Some(time_of_day::class()),
        "timedelta" => Some(delta::class()),
        "tzinfo" => Some(class::class(
            "datetime.tzinfo",
            |_| Err(fault("tzinfo is abstract; use modules.pytz.timezone()")),
            |_| None,
        )),
        _ => None,
    })
}

/// An instant as a `datetime` in `pytz.utc`.
pub(crate) fn utc_datetime(at: Timestamp) -> Value {
    let civil = jiff::tz::Offset::UTC.to_datetime(at);
    DateTime::new(civil, Some(Zone::Utc)).into_value()
}

fn out_of_range() -> Fault {
    fault("date value out of range")
}

fn invalid(error: jiff::Error) -> Fault {
    fault(format!("invalid date or time: {error}"))
}
