//! Time zones as `pytz` has them: a zone object stands for one offset of its region.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use jiff::{Timestamp, civil};

use super::super::argument::{Argument, bind, only};
use super::super::class::{self, Class, Method, Outcome, pure};
use super::{DateTime, Delta, SECOND, text};
use crate::host;
use crate::template::{self, Arguments, Value, fault};

#[derive(Debug, Clone)]
pub(crate) enum Zone {
    /// `pytz.utc`.
    Utc,
    /// Python's own `timezone`: seconds east of UTC, and perhaps a name.
    Fixed(i32, Option<Arc<str>>),
    /// A region, with the offset that it has at one instant.
    Region(TimeZone, Timestamp),
}

pub(crate) fn pytz() -> Value {
    class::module("pytz", |name| {
        Some(match name {
            "utc" | "UTC" => Zone::Utc.into_value(),
            "timezone" => pure("timezone", |arguments| {
                Ok(Zone::named(only(&arguments, "timezone", "zone")?.text()?)?.into_value())
            }),
            "FixedOffset" => pure("FixedOffset", fixed_offset),
            "all_timezones" => template::list(zone_names()),
            "all_timezones_set" => template::set(zone_names()),
            _ => return None,
        })
    })
}

fn zone_names() -> impl Iterator<Item = Value> {
    let database = TimeZoneDatabase::bundled();
    let mut names: Vec<String> = database.available().map(|name| name.to_string()).collect();
    names.sort();
    names.into_iter().map(Value::from)
}

fn fixed_offset(arguments: Arguments) -> Outcome {
    match only(&arguments, "FixedOffset", "offset")?.integer()? {
        0 => Ok(Zone::Utc.into_value()),
        minutes @ -1439..=1439 => Ok(Zone::Fixed(minutes * 60, None).into_value()),
        _ => Err(fault("FixedOffset(): the offset must be less than a day")),
    }
}

fn nearest_timestamp(instant: i128) -> Timestamp {
    let (first, last) = (Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
    let second = instant.div_euclid(SECOND).clamp(first.into(), last.into());
    Timestamp::from_second(second as i64).unwrap_or_default()
}

fn microseconds(offset: Offset) -> i128 {
    i128::from(offset.seconds()) * SECOND
}

/// The offset of a wall time; where the clocks changed, the one from before the change.
pub(super) fn earlier_offset(zone: &TimeZone, wall: civil::DateTime) -> i128 {
    match zone.to_ambiguous_timestamp(wall).offset() {
        AmbiguousOffset::Unambiguous { offset: before }
        | AmbiguousOffset::Gap { before, .. }
        | AmbiguousOffset::Fold { before, .. } => microseconds(before),
    }
}

impl Zone {
    /// As in pytz, a region starts with its oldest offset, which is mostly local mean time.
    pub(crate) fn named(name: &str) -> Outcome<Self> {
        if name.eq_ignore_ascii_case("utc") {
            return Ok(Self::Utc);
        }
        match TimeZoneDatabase::bundled().get(name) {
            Ok(zone) if !zone.is_unknown() => Ok(Self::Region(zone, Timestamp::MIN)),
            _ => Err(fault(format!("unknown time zone '{name}'"))),
        }
    }

    /// The zone of an Arrow timestamp: a name, or an offset. Any other leaves the instant in UTC.
    pub(crate) fn of_arrow(zone: &str) -> Self {
        let offset = || text::parse_iso_time(&format!("00:00{zone}")).ok()?.zone;
        Self::named(zone).ok().or_else(offset).unwrap_or(Self::Utc)
    }

    pub(super) fn local_at(instant: i128) -> Self {
        let local = host::local_time_zone();
        let info = local.to_offset_info(nearest_timestamp(instant));
        Self::Fixed(info.offset().seconds(), Some(info.abbreviation().into()))
    }

    /// The zone of a `tzinfo` argument, where `None` means naive.
    pub(super) fn given_or(argument: &Argument, default: &Option<Self>) -> Outcome<Option<Self>> {
        match argument.some() {
            Some(zone) => Ok(Some(Self::clone(&*zone.instance("a time zone")?))),
            None if argument.is_given() => Ok(None),
            None => Ok(default.clone()),
        }
    }

    pub(super) fn at(&self, instant: i128) -> Self {
        match self {
            Self::Region(zone, _) => Self::Region(zone.clone(), nearest_timestamp(instant)),
            _ => self.clone(),
        }
    }

    pub(super) fn is_constant(&self) -> bool {
        match self {
            Self::Region(zone, _) => zone.following(Timestamp::MIN).next().is_none(),
            _ => true,
        }
    }

    /// pytz rounds a region's offset to the minute.
    pub(super) fn offset_seconds(&self) -> i32 {
        match self {
            Self::Utc => 0,
            Self::Fixed(seconds, _) => *seconds,
            Self::Region(zone, at) => (zone.to_offset(*at).seconds() + 30).div_euclid(60) * 60,
        }
    }

    pub(super) fn offset_microseconds(&self) -> i128 {
        i128::from(self.offset_seconds()) * SECOND
    }

    pub(super) fn abbreviation(&self) -> String {
        match self {
            Self::Utc | Self::Fixed(0, None) => "UTC".to_owned(),
            Self::Fixed(seconds, None) => format!("UTC{}", text::offset(*seconds, ":")),
            Self::Fixed(_, Some(name)) => name.to_string(),
            Self::Region(zone, at) => zone.to_offset_info(*at).abbreviation().to_owned(),
        }
    }

    /// How far daylight saving has moved the clocks from their last standard offset.
    fn saving(&self) -> i128 {
        match self {
            Self::Region(zone, at) if zone.to_offset_info(*at).dst().is_dst() => {
                let standard = zone.preceding(*at).find(|change| change.dst().is_std());
                let standard = standard.map_or(zone.to_offset(Timestamp::MIN), |it| it.offset());
                self.offset_microseconds() - microseconds(standard)
            }
            _ => 0,
        }
    }

    fn offset(&self) -> Delta {
        let microseconds = self.offset_microseconds();
        Delta { microseconds }
    }

    pub(super) fn utcoffset(&self) -> Value {
        self.offset().into_value()
    }

    pub(super) fn tzname(&self) -> Value {
        self.abbreviation().into()
    }

    pub(super) fn dst(&self) -> Value {
        let microseconds = self.saving();
        match self {
            Self::Fixed(..) => Value::from(()),
            _ => Delta { microseconds }.into_value(),
        }
    }

    /// This zone at a wall time. `is_dst` picks between two readings; `None` refuses to.
    fn at_wall(&self, wall: &DateTime, is_dst: Option<bool>) -> Outcome<Self> {
        let Self::Region(zone, _) = self else {
            return Ok(self.clone());
        };
        let read_with = |offset| self.at(wall.wall_microseconds() - microseconds(offset));
        let (standard, summer) = match zone.to_ambiguous_timestamp(wall.civil).offset() {
            AmbiguousOffset::Unambiguous { offset } => return Ok(read_with(offset)),
            // In a gap, each offset leads to an instant that has the other one.
            AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after } => {
                (read_with(after), read_with(before))
            }
        };
        match is_dst {
            Some(true) => Ok(summer),
            Some(false) => Ok(standard),
            None => Err(fault(format!("{wall} is skipped or repeated in {self}"))),
        }
    }

    fn localize(&self, arguments: Arguments) -> Outcome {
        let [wall, is_dst] = bind(&arguments, "localize", ["dt", "is_dst"], 1)?;
        let wall = wall.instance::<DateTime>("a datetime")?;
        if wall.zone.is_some() {
            return Err(fault("localize(): the datetime already has a time zone"));
        }
        let refuses = is_dst.is_given() && is_dst.some().is_none();
        let zone = self.at_wall(&wall, (!refuses).then_some(is_dst.is_true()))?;
        Ok(DateTime::new(wall.civil, Some(zone)).into_value())
    }

    fn normalize(&self, arguments: Arguments) -> Outcome {
        let moment = only(&arguments, "normalize", "dt")?.instance::<DateTime>("a datetime")?;
        if moment.zone.is_none() {
            return Err(fault("normalize(): the datetime has no time zone"));
        }
        Ok(DateTime::from_instant(moment.instant(), Some(self))?.into_value())
    }

    fn answer(&self, arguments: Arguments, question: fn(&Self) -> Value) -> Outcome {
        let [moment, is_dst] = bind(&arguments, "tzinfo", ["dt", "is_dst"], 1)?;
        let Some(moment) = moment.some() else {
            return Ok(self.is_constant().then(|| question(self)).into());
        };
        let moment = moment.instance::<DateTime>("a datetime")?;
        Ok(question(&match moment.zone {
            Some(_) => self.at(moment.instant()),
            None => self.at_wall(&moment, is_dst.some().map(Argument::is_true))?,
        }))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Region(zone, _) => f.write_str(zone.iana_name().unwrap_or_default()),
            _ => f.write_str(&self.abbreviation()),
        }
    }
}

impl Class for Zone {
    fn repr(&self) -> String {
        let offset = self.offset();
        match self {
            Self::Utc => "<UTC>".to_owned(),
            Self::Fixed(0, None) => "datetime.timezone.utc".to_owned(),
            Self::Fixed(_, None) => format!("datetime.timezone({})", offset.repr()),
            Self::Fixed(_, Some(name)) => format!("datetime.timezone({}, '{name}')", offset.repr()),
            Self::Region(..) if self.is_constant() => format!("<StaticTzInfo '{self}'>"),
            Self::Region(..) => {
                let sign = if offset.microseconds < 0 { "" } else { "+" };
                let season = if self.saving() == 0 { "STD" } else { "DST" };
                let name = self.abbreviation();
                format!("<DstTzInfo '{self}' {name}{sign}{offset} {season}>")
            }
        }
    }

    fn attribute(&self, name: &str) -> Option<Value> {
        (name == "zone" && !matches!(self, Self::Fixed(..))).then(|| self.to_string().into())
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "localize" => |this, _, arguments| this.localize(arguments),
            "normalize" => |this, _, arguments| this.normalize(arguments),
            "utcoffset" => |this, _, arguments| this.answer(arguments, Self::utcoffset),
            "tzname" => |this, _, arguments| this.answer(arguments, Self::tzname),
            "dst" => |this, _, arguments| this.answer(arguments, Self::dst),
            _ => return None,
        })
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        (Self::of(other)?.repr() == self.repr()).then_some(Ordering::Equal)
    }
}
