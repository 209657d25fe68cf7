//! Finds the ranges in which two tables differ.
//!
//! Each row has a position: its key if that is a fairly dense integer, and else a hash of its key.
//! So no range depends on how a warehouse sorts texts.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Pair;
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::{Family, SeedType};

const HASHES: u128 = 1 << 48;
/// The first ranges hold about this many rows.
const FIRST_ROWS: u64 = 2_000;
const MOST_FIRST_RANGES: u64 = 1 << 16;
/// A range that differs is cut into this many, until it holds no more rows than that.
const PARTS: u64 = 64;
/// The most that one statement names, and the most that it names as bounds, which an index can use.
const MOST_LISTED: usize = 10_000;
const MOST_BOUNDED: usize = 100;
/// Integers that lie further apart than this, on average, may crowd into a few ranges.
const WIDEST_GAP: u128 = 1_000;

pub(super) struct Positions {
    pub(super) rows: [u64; 2],
    /// The least key, if positions count from that.
    origin: Option<i64>,
    span: u128,
}

/// Ranges of one width, which is a power of two: each by its number, with the most rows that a side has in it.
pub(super) struct Level {
    width: u128,
    ranges: Vec<(u128, u64)>,
}

/// The number of a range's rows, and the sum of their hashes.
type Sums = BTreeMap<u128, (u64, Option<String>)>;

impl Positions {
    pub(super) fn survey(pair: &Pair<'_>) -> Result<Self> {
        let is_whole = |side: usize| {
            let family = pair.dialect(side).family(&pair.shared[0].columns[side]);
            matches!(
                family,
                Family::Integer { .. } | Family::Decimal(Some((_, 0)))
            )
        };
        let is_integer = pair.identifying() == [0] && is_whole(0) && is_whole(1);
        let surveys = pair.on_both(|side| {
            let (table, text) = (
                &pair.tables[side],
                pair.dialect(side).seed_type(SeedType::Text),
            );
            let bounds = match table.names.first().filter(|_| is_integer) {
                Some(key) => format!(
                    ", count({key}), cast(min({key}) as {text}), cast(max({key}) as {text})"
                ),
                None => String::new(),
            };
            table
                .session
                .row(&format!("select count(*){bounds} from {}", table.rows))
        })?;
        let rows = surveys.each_ref().map(|it| it.count(0));
        let ends = surveys
            .iter()
            .flat_map(|it| [2, 3].map(|end| it.text(end)?.parse::<i64>().ok()));
        let has_nulls = surveys.iter().any(|it| it.count(1) < it.count(0));
        let ends = ends.collect::<Option<Vec<_>>>().filter(|_| !has_nulls);
        let keys = ends.and_then(|it| it.into_iter().minmax().into_option());
        let keys = keys.map(|(least, most)| (least, u128::from(most.abs_diff(least)) + 1));
        let keys = keys.filter(|(_, span)| *span <= WIDEST_GAP * u128::from(rows[0].max(rows[1])));
        Ok(Self {
            rows,
            origin: keys.map(|(least, _)| least),
            span: keys.map_or(HASHES, |(_, span)| span.next_power_of_two()),
        })
    }

    /// The narrowest ranges that are worth finding.
    pub(super) fn narrow(&self, pair: &Pair<'_>) -> Result<Level> {
        let rows = self.rows[0].max(self.rows[1]);
        let whole = Level {
            width: self.span,
            ranges: vec![(0, rows)],
        };
        let first = (rows / FIRST_ROWS)
            .next_power_of_two()
            .clamp(PARTS, MOST_FIRST_RANGES);
        let mut level = self.split(pair, &whole, first)?;
        while level.width > 1 && level.rows() > PARTS * level.ranges.len() as u64 {
            let finer = self.split(pair, &level, PARTS)?;
            // Most of these rows differ, or they share a key.
            let has_stalled = finer.rows() > level.rows() / 2;
            if has_stalled {
                break;
            }
            level = finer;
        }
        Ok(level)
    }

    fn split(&self, pair: &Pair<'_>, level: &Level, parts: u64) -> Result<Level> {
        let (width, mut ranges) = ((level.width / u128::from(parts)).max(1), Vec::new());
        for part in level.parts(u64::MAX) {
            let sums = pair.on_both(|side| self.sums(pair, side, &part, width))?;
            for number in sums[0].keys().merge(sums[1].keys()).dedup() {
                let [a, b] = sums.each_ref().map(|it| it.get(number));
                let rows = a.into_iter().chain(b).map(|(rows, _)| *rows).max();
                ranges.extend(rows.filter(|_| a != b).map(|rows| (*number, rows)));
            }
        }
        Ok(Level { width, ranges })
    }

    fn sums(&self, pair: &Pair<'_>, side: usize, part: &Level, width: u128) -> Result<Sums> {
        let (table, dialect) = (&pair.tables[side], pair.dialect(side));
        let text = dialect.seed_type(SeedType::Text);
        let sql = format!(
            "select cast(weirline_range as {text}), count(*), cast(sum(weirline_hash) as {text})
from (
    select {} as weirline_range, {} as weirline_hash
    from {} and {}
) as hashed
group by weirline_range",
            dialect.divide(&self.position(pair, side), width),
            dialect.summable(&pair.hash(side, 0..pair.shared.len())),
            table.rows,
            self.within(pair, side, part),
        );
        let entry = |row: Vec<Option<String>>| {
            let (number, rows, sum) = row.into_iter().collect_tuple()?;
            Some((number?.parse().ok()?, (rows?.parse().ok()?, sum)))
        };
        let entries: Option<Sums> = table.session.texts(&sql)?.into_iter().map(entry).collect();
        entries.ok_or_else(|| {
            Error::new(
                Code::Warehouse,
                format!(
                    "the rows in {} changed during the comparison",
                    dialect.name()
                ),
            )
        })
    }

    fn position(&self, pair: &Pair<'_>, side: usize) -> String {
        match self.origin {
            Some(least) => format!("cast({} as bigint) - ({least})", pair.tables[side].names[0]),
            None => pair.hash(side, pair.identifying()),
        }
    }

    /// A condition that the rows of the ranges meet.
    pub(super) fn within(&self, pair: &Pair<'_>, side: usize, level: &Level) -> String {
        let numbers = level.ranges.iter().map(|(number, _)| *number);
        match self.origin.filter(|_| level.ranges.len() <= MOST_BOUNDED) {
            _ if level.width == self.span => "true".to_owned(),
            Some(least) => {
                let key = &pair.tables[side].names[0];
                let start = |number: u128| i128::from(least) + (number * level.width) as i128;
                let last = |number: u128| (start(number + 1) - 1).min(i64::MAX.into());
                let bounds =
                    numbers.map(|it| format!("{key} between {} and {}", start(it), last(it)));
                format!("({})", bounds.format(" or "))
            }
            None => {
                let range = pair
                    .dialect(side)
                    .divide(&self.position(pair, side), level.width);
                format!("{range} in ({})", numbers.format(", "))
            }
        }
    }
}

impl Level {
    fn rows(&self) -> u64 {
        self.ranges.iter().map(|(_, rows)| rows).sum()
    }

    /// Groups of ranges that one statement can name, each with about `most` rows at most.
    pub(super) fn parts(&self, most: u64) -> impl Iterator<Item = Self> {
        self.ranges.iter().copied().batching(move |rest| {
            let mut rows = 0;
            let fits = |(_, more): &(u128, u64)| {
                rows += more;
                rows < most
            };
            let ranges = rest
                .take(MOST_LISTED)
                .take_while_inclusive(fits)
                .collect_vec();
            (!ranges.is_empty()).then_some(Self {
                width: self.width,
                ranges,
            })
        })
    }
}
