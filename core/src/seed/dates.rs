//! Dates and times: the spellings that dbt infers, and the others that a declared column takes.

use arrow_array::StringArray;
use jiff::civil::{Date, DateTime, Time};
use regex::{Regex, regex};

use super::column::BadCell;

const MONTHS: &str =
    "january february march april may june july august september october november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";

/// The time of day that ends a value: hours, minutes, seconds, half of the day and zone.
fn time_pattern() -> &'static Regex {
    regex!(
        r"(?ix-u)(?:T|,?\s+(?:at\s+)?) (\d{1,2}):(\d{1,2}) (?::(\d{1,2}(?:\.\d+)?))?
                    \s*([ap]m)? \s*(Z|[+-]\d\d(?::?\d\d)?|[a-z][\w/+-]*)?$"
    )
}

pub(super) fn iso_date(value: &str) -> Option<String> {
    let date = Date::strptime("%Y-%m-%d", value).ok();
    date.filter(|_| has_full_year(value))
        .map(|date| date.to_string())
}

pub(super) fn sql_timestamp(value: &str) -> Option<String> {
    let moment = DateTime::strptime("%Y-%m-%d %H:%M:%S", value).ok();
    moment
        .filter(|_| has_full_year(value) && value.contains(' '))
        .map(spell)
}

/// As in dbt, the column has no time zone, and keeps the time on the clock.
pub(super) fn iso_timestamp(value: &str) -> Option<String> {
    if !value.contains('T') || value.contains('[') || !has_full_year(value) {
        return None;
    }
    value
        .strip_suffix('Z')
        .unwrap_or(value)
        .parse()
        .ok()
        .map(spell)
}

fn has_full_year(value: &str) -> bool {
    value.bytes().take_while(u8::is_ascii_digit).count() >= 4
}

fn spell(moment: DateTime) -> String {
    format!("{} {}", moment.date(), moment.time())
}

/// A value read with its day first and with its month first. Most spellings give the same twice.
struct Readings {
    day_first: Option<Date>,
    month_first: Option<Date>,
    /// What follows the date, in ISO's spelling.
    time: String,
}

/// The values of a column that is declared as a date or a timestamp. One value that can be read
/// only one way settles the order of day and month for all.
pub(super) fn declared(values: &[Option<&str>]) -> Result<StringArray, BadCell> {
    let mut readings = Vec::new();
    for (row, value) in values.iter().enumerate() {
        let Some(value) = value.filter(|value| !is_special(value)) else {
            continue;
        };
        readings.push((
            row,
            read(value).ok_or(BadCell {
                row,
                problem: "is not a date with a day, a month and a year of four digits",
                hint: "write it as in 2024-12-31, or leave the cell empty",
            })?,
        ));
    }
    let is_day_first = is_day_first(&readings)?;
    let mut spelt: Vec<Option<String>> =
        values.iter().map(|value| value.map(String::from)).collect();
    for (row, reading) in readings {
        let date = if is_day_first {
            reading.day_first
        } else {
            reading.month_first
        };
        spelt[row] = date.map(|date| format!("{date}{}", reading.time));
    }
    Ok(spelt.into())
}

fn is_special(value: &str) -> bool {
    ["infinity", "-infinity", "epoch"]
        .iter()
        .any(|word| value.eq_ignore_ascii_case(word))
}

fn is_day_first(readings: &[(usize, Readings)]) -> Result<bool, BadCell> {
    let first_row = |test: fn(&Readings) -> bool| {
        let found = readings.iter().find(|(_, reading)| test(reading));
        found.map(|(row, _)| *row)
    };
    let bad = |row, problem| BadCell {
        row,
        problem,
        hint: "write the column's dates as year-month-day, as in 2024-12-31",
    };
    let needs_day_first = first_row(|reading| reading.month_first.is_none());
    let needs_month_first = first_row(|reading| reading.day_first.is_none());
    match (needs_day_first, needs_month_first) {
        (Some(one), Some(other)) => Err(bad(
            one.max(other),
            "has its day and month in another order than an earlier row",
        )),
        (None, None) => match first_row(|reading| reading.day_first != reading.month_first) {
            Some(row) => Err(bad(
                row,
                "is ambiguous: the day or the month may come first",
            )),
            None => Ok(true),
        },
        _ => Ok(needs_day_first.is_some()),
    }
}

fn read(value: &str) -> Option<Readings> {
    let (date, time) = split_time(value)?;
    let words = date.split(['-', '/', '.', ',', ' ']);
    let words = words.filter(|word| !word.is_empty() && position(WEEKDAYS, word).is_none());
    let words: Vec<&str> = words.collect();
    let is_year = |word: &str| word.len() == 4 && has_full_year(word);
    let is_name = |word| position(MONTHS, word).is_some();
    let same = |date| (date, date);
    let (day_first, month_first) = match words[..] {
        [all] if all.len() == 8 => same(civil(all.get(..4)?, all.get(4..6)?, all.get(6..)?)),
        [year, month, day] if is_year(year) => same(civil(year, month, day)),
        [_, _, year] if !is_year(year) => return None,
        [month, day, year] | [day, month, year] if is_name(month) => same(civil(year, month, day)),
        [one, two, year] => (civil(year, two, one), civil(year, one, two)),
        _ => return None,
    };
    day_first.or(month_first).map(|_| Readings {
        day_first,
        month_first,
        time,
    })
}

fn split_time(value: &str) -> Option<(&str, String)> {
    let Some(parts) = time_pattern().captures(value) else {
        return Some((value, String::new()));
    };
    let part = |index| parts.get(index).map(|part| part.as_str());
    let hour: i8 = part(1)?.parse().ok()?;
    let hour = match part(4) {
        None => hour,
        Some(_) if hour > 12 => return None,
        Some(half) if half.eq_ignore_ascii_case("pm") => hour % 12 + 12,
        Some(_) => hour % 12,
    };
    let seconds = part(3).unwrap_or("0");
    let (second, fraction) = seconds.split_at(seconds.find('.').unwrap_or(seconds.len()));
    let time = Time::new(hour, part(2)?.parse().ok()?, second.parse().ok()?, 0).ok()?;
    let zone = match part(5) {
        None => String::new(),
        Some("Z" | "z") => "+00:00".to_owned(),
        Some(offset) if offset.starts_with(['+', '-']) => offset.to_owned(),
        Some(name) => format!(" {name}"),
    };
    Some((
        &value[..parts.get(0)?.start()],
        format!(" {time}{fraction}{zone}"),
    ))
}

fn civil(year: &str, month: &str, day: &str) -> Option<Date> {
    let month = position(MONTHS, month).or_else(|| month.parse().ok())?;
    let bare_day = ["st", "nd", "rd", "th"]
        .iter()
        .find_map(|ending| day.strip_suffix(ending));
    Date::new(
        year.parse().ok()?,
        month,
        bare_day.unwrap_or(day).parse().ok()?,
    )
    .ok()
}

/// The place, from 1, of the name that `word` is or abbreviates.
fn position(names: &str, word: &str) -> Option<i8> {
    let is_meant = |name: &str| {
        name.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let index = names
        .split(' ')
        .position(is_meant)
        .filter(|_| word.len() >= 3)?;
    i8::try_from(index + 1).ok()
}
