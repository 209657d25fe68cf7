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
    /// The narrowest ranges that are worth finding, and each side's number of rows.
    pub(super) fn find(pair: &Pair<'_>) -> Result<(Self, Level, [u64; 2])> {
        if let Some(by_key) = Self::by_key(pair)? {
            // A table has about as many rows as its keys span, or fewer.
            let guess = u64::try_from(by_key.span).unwrap_or(u64::MAX);
            let first = by_key.first_split(pair, guess)?;
            if let Some((level, rows)) = first.filter(|(it, rows)| !by_key.crowds(it, *rows)) {
                let level = by_key.narrow(pair, level)?;
                return Ok((by_key, level, rows));
            }
        }
        let counts = pair.on_both(|side| {
            let table = &pair.tables[side];
            let count = format!("select count(*) from {}", table.rows);
            Ok(table.session.row(&count)?.count(0))
        })?;
        let by_hash = Self {
            origin: None,
            span: HASHES,
        };
        let first = by_hash.first_split(pair, counts[0].max(counts[1]))?;
        let (level, rows) = first.ok_or_else(changed_meanwhile)?;
        let level = by_hash.narrow(pair, level)?;
        Ok((by_hash, level, rows))
    }

    /// An index gives the least and the greatest key at once.
    fn by_key(pair: &Pair<'_>) -> Result<Option<Self>> {
        let is_whole = |side: usize| {
            let family = pair.dialect(side).family(&pair.shared[0].columns[side]);
            matches!(
                family,
                Family::Integer { .. } | Family::Decimal(Some((_, 0)))
            )
        };
        if pair.identifying() != [0] || !is_whole(0) || !is_whole(1) {
            return Ok(None);
        }
        let surveys = pair.on_both(|side| {
            let table = &pair.tables[side];
            let (key, text) = (
                &table.names[0],
                pair.dialect(side).seed_type(SeedType::Text),
            );
            table.session.row(&format!(
                "select cast(min({key}) as {text}), cast(max({key}) as {text}) from {}",
                table.rows
            ))
        })?;
        let ends = surveys
            .iter()
            .flat_map(|it| [0, 1].map(|end| it.text(end)?.parse::<i64>().ok()));
        let ends = ends.collect::<Option<Vec<_>>>();
        let keys = ends.and_then(|it| it.into_iter().minmax().into_option());
        let spanned = |(least, most): (i64, i64)| Some((least, most.checked_sub(least)?));
        Ok(keys.and_then(spanned).map(|(least, distance)| Self {
            origin: Some(least),
            span: (distance as u128 + 1).next_power_of_two(),
        }))
    }

    /// Whether the keys are so sparse that further splits might not part the rows of these ranges.
    fn crowds(&self, level: &Level, rows: [u64; 2]) -> bool {
        let is_sparse = self.span > WIDEST_GAP * u128::from(rows[0].max(rows[1]));
        is_sparse && level.ranges.iter().any(|(_, rows)| *rows > FIRST_ROWS)
    }

    fn first_split(&self, pair: &Pair<'_>, rows: u64) -> Result<Option<(Level, [u64; 2])>> {
        let whole = Level {
            width: self.span,
            ranges: vec![(0, rows)],
        };
        let parts = (rows / FIRST_ROWS).next_power_of_two();
        self.split(pair, &whole, parts.clamp(PARTS, MOST_FIRST_RANGES))
    }

    fn narrow(&self, pair: &Pair<'_>, mut level: Level) -> Result<Level> {
        while level.width > 1 && level.rows() > PARTS * level.ranges.len() as u64 {
            let (finer, _) = self
                .split(pair, &level, PARTS)?
                .ok_or_else(changed_meanwhile)?;
            // Most of these rows differ, or they share a key.
            let has_stalled = finer.rows() > level.rows() / 2;
            if has_stalled {
                break;
            }
            level = finer;
        }
        Ok(level)
    }

    /// The parts that differ, and the rows of all parts. `None` if a row has no position.
    fn split(
        &self,
        pair: &Pair<'_>,
        level: &Level,
        parts: u64,
    ) -> Result<Option<(Level, [u64; 2])>> {
        let (width, mut ranges) = ((level.width / u128::from(parts)).max(1), Vec::new());
        let mut totals = [0; 2];
        for part in level.parts(u64::MAX) {
            let [Some(a), Some(b)] = pair.on_both(|side| self.sums(pair, side, &part, width))?
            else {
                return Ok(None);
            };
            for number in a.keys().merge(b.keys()).dedup() {
                let sums = [a.get(number), b.get(number)];
                let rows = sums.map(|it| it.map_or(0, |(rows, _)| *rows));
                totals = [totals[0] + rows[0], totals[1] + rows[1]];
                ranges.extend((sums[0] != sums[1]).then_some((*number, rows[0].max(rows[1]))));
            }
        }
        Ok(Some((Level { width, ranges }, totals)))
    }

    fn sums(
        &self,
        pair: &Pair<'_>,
        side: usize,
        part: &Level,
        width: u128,
    ) -> Result<Option<Sums>> {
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
        Ok(table.session.texts(&sql)?.into_iter().map(entry).collect())
    }

    fn position(&self, pair: &Pair<'_>, side: usize) -> String {
        match self.origin {
            Some(least) => format!("cast({} as bigint) - ({least})", pair.tables[side].names[0]),
            None => pair.hash(side, pair.placing()),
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

fn changed_meanwhile() -> Error {
    Error::new(Code::Warehouse, "the rows changed during the comparison")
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
