//! Dates and times to and from text, where Python's conventions differ from jiff's.

use jiff::civil;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::fmt::temporal::Pieces;

use super::super::argument::only;
use super::super::class::Outcome;
use super::{Date, DateTime, SECOND, Time, Zone};
use crate::template::{Arguments, Fault, fault};

pub(super) fn offset(seconds: i32, separator: &str) -> String {
    let sign = if seconds < 0 { '-' } else { '+' };
    let seconds = seconds.abs();
    let text = format!(
        "{sign}{:02}{separator}{:02}",
        seconds / 3600,
        seconds / 60 % 60
    );
    match seconds % 60 {
        0 => text,
        rest => format!("{text}{separator}{rest:02}"),
    }
}

fn zone_offset(moment: &DateTime, separator: &str) -> String {
    let seconds = moment.zone.as_ref().map(Zone::offset_seconds);
    seconds.map_or_else(String::new, |seconds| offset(seconds, separator))
}

/// The first `width` characters of the time, then its offset.
pub(super) fn iso_time(moment: &DateTime, width: Option<usize>) -> String {
    let whole = moment.civil.subsec_nanosecond() == 0;
    let width = width.unwrap_or(if whole { 8 } else { 15 });
    let time = format!("{:.6}", moment.civil.time());
    format!("{time:.width$}{}", zone_offset(moment, ":"))
}

pub(super) fn strftime(moment: &DateTime, arguments: Arguments) -> Outcome {
    Ok(format(moment, only(&arguments, "strftime", "format")?.text()?).into())
}

pub(super) fn format(moment: &DateTime, format: &str) -> String {
    let mut formatted = String::new();
    let mut rest = format;
    while let Some(start) = rest.find('%') {
        formatted += &rest[..start];
        let after_flags = rest[start + 1..].trim_start_matches(|c| "-_^#:0123456789".contains(c));
        let letter = after_flags.chars().next().map_or(0, char::len_utf8);
        let end = rest.len() - after_flags.len() + letter;
        formatted += &directive(moment, &rest[start..end]);
        rest = &rest[end..];
    }
    formatted + rest
}

/// As in the C library, a directive that means nothing stays as it is.
fn directive(moment: &DateTime, directive: &str) -> String {
    let civil = moment.civil;
    match directive {
        "%f" => format!("{:06}", moment.time().microsecond()),
        "%z" => zone_offset(moment, ""),
        "%:z" => zone_offset(moment, ":"),
        "%Z" => moment.zone.iter().map(Zone::abbreviation).collect(),
        "%s" => moment.instant().div_euclid(SECOND).to_string(),
        // jiff refuses a two-digit year that would read back as another century.
        "%y" => format!("{:02}", civil.year() % 100),
        "%g" => format!("{:02}", civil.iso_week_date().year() % 100),
        "%D" | "%x" => format!("{}/{:02}", civil.strftime("%m/%d"), civil.year() % 100),
        "%r" => civil.strftime("%I:%M:%S %p").to_string(),
        _ if directive.ends_with(['f', 'N', 'q', 'Q']) => directive.to_owned(),
        _ => BrokenDownTime::from(civil)
            .to_string_with_config(&Config::new().custom(PosixCustom::new()), directive)
            .unwrap_or_else(|_| directive.to_owned()),
    }
}

/// `strptime`.
pub(super) fn parse(text: &str, format: &str) -> Outcome<DateTime> {
    let mismatch = || {
        fault(format!(
            "time data '{text}' does not match format '{format}'"
        ))
    };
    // Python's `%z` and `%Z` each take several spellings; jiff has a directive for each.
    let spellings = [("%z", "UTC"), ("%:z", "UTC"), ("Z", "GMT"), ("%z", "GMT")];
    let parsed = spellings.into_iter().find_map(|(offset, name)| {
        let respell = |part: &str| part.replace("%z", offset).replace("%Z", name);
        let parts: Vec<String> = format.split("%%").map(respell).collect();
        BrokenDownTime::parse(parts.join("%%"), text).ok()
    });
    let parsed = parsed.ok_or_else(mismatch)?;
    let civil = with_defaults(&parsed).map_err(|_| mismatch())?;
    // jiff would read the 24 of 24-01-02 as a whole year.
    if civil.year() < 1000 && !text.contains(&format!("{:04}", civil.year())) {
        return Err(mismatch());
    }
    Date::checked(civil.date())?;
    let seconds = parsed.offset().map_or(0, |offset| offset.seconds());
    let is_aware = format.split("%%").any(|part| part.contains("%z"));
    let zone = is_aware.then_some(Zone::Fixed(seconds, None));
    Ok(DateTime::new(civil, zone))
}

/// What the text leaves out comes from 1900-01-01 00:00.
fn with_defaults(parsed: &BrokenDownTime) -> Result<civil::DateTime, jiff::Error> {
    let year = parsed.year().unwrap_or(1900);
    let (month, day) = (parsed.month().unwrap_or(1), parsed.day().unwrap_or(1));
    let date = match (parsed.day(), parsed.day_of_year()) {
        (_, Some(day)) => civil::Date::new(year, 1, 1)?
            .with()
            .day_of_year(day)
            .build(),
        (Some(_), _) => civil::Date::new(year, month, day),
        _ => parsed
            .to_date()
            .or_else(|_| civil::Date::new(year, month, day)),
    };
    let time = civil::Time::new(
        parsed.hour().unwrap_or(0),
        parsed.minute().unwrap_or(0),
        parsed.second().unwrap_or(0),
        parsed.subsec_nanosecond().unwrap_or(0),
    );
    Ok(date?.to_datetime(time?))
}

fn not_iso(text: &str) -> Fault {
    fault(format!("Invalid isoformat string: '{text}'"))
}

pub(super) fn parse_iso(text: &str) -> Outcome<DateTime> {
    let pieces = Pieces::parse(text).map_err(|_| not_iso(text))?;
    let date = Date::checked(pieces.date())?;
    let civil = date.civil.to_datetime(pieces.time().unwrap_or_default());
    let offset = pieces.to_numeric_offset();
    let zone = offset.map(|offset| Zone::Fixed(offset.seconds(), None));
    Ok(DateTime::new(civil, zone))
}

pub(super) fn parse_iso_date(text: &str) -> Outcome<Date> {
    match Pieces::parse(text) {
        Ok(pieces) if pieces.time().is_none() => Date::checked(pieces.date()),
        _ => Err(not_iso(text)),
    }
}

pub(super) fn parse_iso_time(text: &str) -> Outcome<Time> {
    let on_some_day = format!("1900-01-01T{}", text.strip_prefix('T').unwrap_or(text));
    Ok(parse_iso(&on_some_day).map_err(|_| not_iso(text))?.time())
}
