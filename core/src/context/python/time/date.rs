//! `datetime.date`.

use std::cmp::Ordering;
use std::fmt;

use jiff::civil;

use super::super::Clock;
use super::super::argument::{Argument, bind, only};
use super::super::class::{self, Class, Method, Outcome, pure};
use super::super::sequence::Sequence;
use super::{DAY, DateTime, Delta, invalid, out_of_range, text};
use crate::template::{Arguments, BinaryOp, Value};

pub(super) const FIRST: civil::Date = civil::date(1, 1, 1);
/// The ordinal of 1970-01-01, where 0001-01-01 is 1.
const EPOCH_ORDINAL: i128 = 719_163;
const FIELDS: [&str; 3] = ["year", "month", "day"];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Date {
    pub(super) civil: civil::Date,
}

pub(super) fn class(clock: Clock) -> Value {
    let construct = |arguments: Arguments| {
        let fields = bind(&arguments, "date", FIELDS, 3)?;
        Ok(Date::from(FIRST).with(&fields)?.into_value())
    };
    class::class("datetime.date", construct, move |name| {
        let clock = clock.clone();
        Some(match name {
            "min" => Date::from(FIRST).into_value(),
            "max" => Date::from(civil::Date::MAX).into_value(),
            "today" => pure("today", move |_| {
                Ok(DateTime::now(&clock, None)?.date().into_value())
            }),
            "fromtimestamp" => pure("fromtimestamp", |arguments| {
                let seconds = only(&arguments, "fromtimestamp", "timestamp")?;
                Ok(DateTime::from_seconds(&seconds, None)?.date().into_value())
            }),
            "fromisoformat" => pure("fromisoformat", |arguments| {
                let given = only(&arguments, "fromisoformat", "date_string")?;
                Ok(text::parse_iso_date(given.text()?)?.into_value())
            }),
            "fromordinal" => pure("fromordinal", |arguments| {
                Ok(Date::from_ordinal(arguments)?.into_value())
            }),
            "fromisocalendar" => pure("fromisocalendar", |arguments| {
                Ok(Date::from_iso_calendar(arguments)?.into_value())
            }),
            _ => return None,
        })
    })
}

impl From<civil::Date> for Date {
    fn from(civil: civil::Date) -> Self {
        Self { civil }
    }
}

impl Date {
    /// Python has no year before 1.
    pub(super) fn checked(civil: civil::Date) -> Outcome<Self> {
        match civil < FIRST {
            true => Err(out_of_range()),
            false => Ok(Self { civil }),
        }
    }

    pub(crate) fn from_epoch_days(days: i128) -> Outcome<Self> {
        Ok(DateTime::from_microseconds(days * DAY, None)?.date())
    }

    pub(super) fn from_ordinal(arguments: Arguments) -> Outcome<Self> {
        let ordinal: i64 = only(&arguments, "fromordinal", "ordinal")?.integer()?;
        Self::from_epoch_days(i128::from(ordinal) - EPOCH_ORDINAL)
    }

    pub(super) fn from_iso_calendar(arguments: Arguments) -> Outcome<Self> {
        let [year, week, day] = bind(&arguments, "fromisocalendar", ["year", "week", "day"], 3)?;
        let weekday = civil::Weekday::from_monday_one_offset(day.integer()?).map_err(invalid)?;
        let date = civil::ISOWeekDate::new(year.integer()?, week.integer()?, weekday);
        Self::checked(date.map_err(invalid)?.date())
    }

    /// This date with those of year, month and day that are given.
    pub(super) fn with(self, [year, month, day]: &[Argument; 3]) -> Outcome<Self> {
        let date = civil::Date::new(
            year.integer_or(self.civil.year())?,
            month.integer_or(self.civil.month())?,
            day.integer_or(self.civil.day())?,
        );
        Self::checked(date.map_err(invalid)?)
    }

    pub(super) fn midnight(self) -> DateTime {
        DateTime::new(self.civil.into(), None)
    }

    fn epoch_days(self) -> i128 {
        self.midnight().wall_microseconds() / DAY
    }

    fn iso_calendar(self) -> Value {
        let date = self.civil.iso_week_date();
        let fields = [
            ("year", date.year().into()),
            ("week", date.week().into()),
            ("weekday", date.weekday().to_monday_one_offset().into()),
        ];
        Sequence::named_tuple("datetime.IsoCalendarDate", fields)
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.civil.fmt(f)
    }
}

impl Class for Date {
    fn repr(&self) -> String {
        let (year, month, day) = (self.civil.year(), self.civil.month(), self.civil.day());
        format!("datetime.date({year}, {month}, {day})")
    }

    /// A `datetime` inherits these, the calendar's methods among them.
    fn attribute(&self, name: &str) -> Option<Value> {
        let date = *self;
        let constant = |value: Value| pure("method", move |_| Ok(value.clone()));
        Some(match name {
            "year" => date.civil.year().into(),
            "month" => date.civil.month().into(),
            "day" => date.civil.day().into(),
            "weekday" => constant(date.civil.weekday().to_monday_zero_offset().into()),
            "isoweekday" => constant(date.civil.weekday().to_monday_one_offset().into()),
            "toordinal" => constant(((date.epoch_days() + EPOCH_ORDINAL) as i64).into()),
            "isocalendar" => constant(date.iso_calendar()),
            _ => return None,
        })
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "isoformat" => |this, _, _| Ok(this.to_string().into()),
            "strftime" => |this, _, arguments| text::strftime(&this.midnight(), arguments),
            "ctime" => |this, _, _| Ok(text::format(&this.midnight(), "%c").into()),
            "replace" => |this, _, arguments| {
                let fields = bind(&arguments, "replace", FIELDS, 0)?;
                Ok(this.with(&fields)?.into_value())
            },
            _ => return None,
        })
    }

    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        if let (Some(other), BinaryOp::Sub, false) = (Self::of(other), op, reflected) {
            return Some(Delta::checked(
                (self.epoch_days() - other.epoch_days()) * DAY,
            ));
        }
        let days = match (op, reflected) {
            (BinaryOp::Add, _) => Delta::of(other)?.days(),
            (BinaryOp::Sub, false) => -Delta::of(other)?.days(),
            _ => return None,
        };
        Some(Self::from_epoch_days(self.epoch_days() + days).map(Self::into_value))
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        Some(self.civil.cmp(&Self::of(other)?.civil))
    }
}
