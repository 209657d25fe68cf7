//! PostgreSQL's text for dates, times and intervals, whose range is wider than any library's.

use arrow_array::types::IntervalMonthDayNano;
use jiff::civil::{self, Date};

const DAY: i64 = 86_400_000_000;
/// The calendar repeats after this many days.
const DAYS_IN_400_YEARS: i32 = 146_097;

/// Days since 1970. Infinity is the largest value, as DuckDB gives it.
pub(super) fn date(text: &str) -> Option<i32> {
    match text {
        "infinity" => Some(i32::MAX),
        "-infinity" => Some(-i32::MAX),
        _ => days(text.trim_end_matches(" BC"), text.ends_with(" BC")),
    }
}

fn days(text: &str, is_before_christ: bool) -> Option<i32> {
    let mut parts = text.split('-');
    let year: i32 = parts.next()?.parse().ok()?;
    let year = if is_before_christ { 1 - year } else { year };
    let (month, day) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    let in_cycle = Date::new(year.rem_euclid(400).try_into().ok()?, month, day).ok()?;
    let days = in_cycle.duration_since(civil::date(1970, 1, 1)).as_hours() / 24;
    (days + i64::from(year.div_euclid(400)) * i64::from(DAYS_IN_400_YEARS))
        .try_into()
        .ok()
}

/// Microseconds since 1970, in UTC where the text has an offset.
pub(super) fn timestamp(text: &str) -> Option<i64> {
    match text {
        "infinity" => return Some(i64::MAX),
        "-infinity" => return Some(-i64::MAX),
        _ => {}
    }
    let (day, time) = text.trim_end_matches(" BC").split_once(' ')?;
    let (time, offset) = match time.find(['+', '-']) {
        Some(sign) => (&time[..sign], clock(&time[sign..])?),
        None => (time, 0),
    };
    let midnight = i64::from(days(day, text.ends_with(" BC"))?).checked_mul(DAY)?;
    midnight.checked_add(clock(time)? - offset)
}

/// Arrow's day has no 24:00.
pub(super) fn time_of_day(text: &str) -> Option<i64> {
    clock(text).filter(|time| *time < DAY)
}

/// The microseconds of `-04:05:06.789`, which may end after the hours or the minutes.
fn clock(text: &str) -> Option<i64> {
    let unsigned = text.trim_start_matches(['+', '-']);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let scale = 10_i64.pow(6_u32.checked_sub(fraction.len().try_into().ok()?)?);
    let mut total = fraction.parse::<i64>().ok()? * scale;
    for (part, unit) in whole.split(':').zip([3_600_000_000, 60_000_000, 1_000_000]) {
        total = total.checked_add(part.parse::<i64>().ok()?.checked_mul(unit)?)?;
    }
    Some(if text.starts_with('-') { -total } else { total })
}

/// Reads `1 year 2 mons -3 days +04:05:06`.
pub(super) fn interval(text: &str) -> Option<IntervalMonthDayNano> {
    let mut interval = IntervalMonthDayNano::ZERO;
    let mut words = text.split(' ');
    while let Some(word) = words.next() {
        if word.contains(':') {
            interval.nanoseconds = clock(word)?.checked_mul(1000)?;
            continue;
        }
        let count: i32 = word.parse().ok()?;
        match words.next()?.trim_end_matches('s') {
            "year" => interval.months = count.checked_mul(12)?,
            "mon" => interval.months = interval.months.checked_add(count)?,
            "day" => interval.days = count,
            _ => return None,
        }
    }
    Some(interval)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::{Offset, TimeZone};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

        #[test]
        fn an_instant_reads_back_from_any_offset(
            microseconds in -62_000_000_000_000_000..250_000_000_000_000_000_i64,
            offset in -57_599..57_599,
        ) {
            let zone = TimeZone::fixed(Offset::from_seconds(offset).unwrap());
            let local = Timestamp::from_microsecond(microseconds).unwrap().to_zoned_datetime(zone);
            let text = local.strftime("%Y-%m-%d %H:%M:%S%.f%:::z").to_string();
            prop_assert_eq!(super::timestamp(&text), Some(microseconds));
        }
    }
}
