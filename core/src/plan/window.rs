//! The bounds of lookback windows and backfills, in a model's own buckets and time zone.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

use crate::context::TimeSpan;
use crate::manifest::{Bucket, Lookback};
use crate::warehouse::Family;

/// A backfill commits in at most this many parts, so that little is lost if it is interrupted.
const MOST_PARTS: usize = 16;

/// The start of the window that looks back from a stored `event_time`, which was read as UTC.
/// `None` if it reaches past the start of the calendar.
pub(crate) fn lower_bound(
    lookback: &Lookback,
    latest: Timestamp,
    family: Family,
) -> Option<Timestamp> {
    let shown = TimeZone::UTC.to_datetime(latest);
    // A date is a day in the model's zone. So is a bare midnight, which is what `date_trunc` gives.
    let is_local = family != Family::Timestamp { zoned: true } && shown == shown.start_of_day();
    let latest = match is_local {
        true => lookback.zone.to_timestamp(shown).ok()?,
        false => latest,
    };
    look_back(lookback, latest)
}

pub(crate) fn look_back(lookback: &Lookback, from: Timestamp) -> Option<Timestamp> {
    let from = from.to_zoned_datetime(lookback.zone.clone());
    floor(
        lookback,
        from.checked_sub(lookback.length).ok()?.timestamp(),
    )
}

/// The start of the bucket that holds `instant`.
pub(crate) fn floor(lookback: &Lookback, instant: Timestamp) -> Option<Timestamp> {
    let at = lookback.zone.to_datetime(instant);
    let midnight = at.start_of_day();
    let start: DateTime = match lookback.bucket {
        // By subtraction, since a clock shows one hour twice when summer time ends.
        Bucket::Hour => {
            let past = at.duration_since(at.date().at(at.hour(), 0, 0, 0));
            return instant.checked_sub(past).ok();
        }
        Bucket::Day => midnight,
        Bucket::Week => {
            let days = Span::new().days(at.weekday().to_monday_zero_offset());
            midnight.checked_sub(days).ok()?
        }
        Bucket::Month => midnight.first_of_month(),
        Bucket::Year => midnight.first_of_year(),
    };
    lookback.zone.to_timestamp(start).ok()
}

/// The start of the bucket that is `count` after the one which starts at `start`.
pub(crate) fn step(lookback: &Lookback, start: Timestamp, count: i8) -> Option<Timestamp> {
    let length = match lookback.bucket {
        Bucket::Hour => Span::new().hours(count),
        Bucket::Day => Span::new().days(count),
        Bucket::Week => Span::new().weeks(count),
        Bucket::Month => Span::new().months(count),
        Bucket::Year => Span::new().years(count),
    };
    let moved = start
        .to_zoned_datetime(lookback.zone.clone())
        .checked_add(length)
        .ok()?;
    floor(lookback, moved.timestamp())
}

/// The least span of whole buckets that holds `span`.
pub(crate) fn whole_buckets(lookback: &Lookback, span: TimeSpan) -> TimeSpan {
    let ceiling = |end| match floor(lookback, end)? {
        start if start == end => Some(end),
        start => step(lookback, start, 1),
    };
    TimeSpan {
        start: span.start.and_then(|start| floor(lookback, start)),
        end: span.end.and_then(ceiling),
    }
}

/// Cuts a span of whole buckets into parts, oldest first.
pub(crate) fn parts(lookback: &Lookback, span: TimeSpan) -> Vec<TimeSpan> {
    let Some((start, end)) = span.start.zip(span.end) else {
        return vec![span];
    };
    let next = |at: &Timestamp| step(lookback, *at, 1).filter(|next| next > at);
    let starts: Vec<_> = std::iter::successors(Some(start), next)
        .take_while(|at| *at < end)
        .collect();
    let size = starts.len().div_ceil(MOST_PARTS).max(1);
    let bounds: Vec<_> = starts.into_iter().step_by(size).chain([end]).collect();
    let part = |pair: &[Timestamp]| TimeSpan {
        start: Some(pair[0]),
        end: Some(pair[1]),
    };
    bounds.windows(2).map(part).collect()
}
