//! Makes a query read a given time where it would read the warehouse's clock.

use jiff::Timestamp;

use super::{Dialect, SeedType, script};

const ZONED: Option<SeedType> = None;

/// The words that read the clock, whether each is only ever a call, and the type that it gives.
const READINGS: [(&str, bool, Option<SeedType>); 8] = [
    ("current_timestamp", false, ZONED),
    ("current_date", false, Some(SeedType::Date)),
    ("localtimestamp", false, Some(SeedType::Timestamp)),
    ("now", true, ZONED),
    ("get_current_timestamp", true, ZONED),
    ("transaction_timestamp", true, ZONED),
    ("statement_timestamp", true, ZONED),
    ("today", true, Some(SeedType::Date)),
];

pub(crate) fn is_read(sql: &str) -> bool {
    let mut words = script::tokens(sql).map(|(_, word)| word);
    words.any(|word| READINGS.iter().any(|it| it.0.eq_ignore_ascii_case(word)))
}

pub(crate) fn at_time(dialect: &dyn Dialect, sql: &str, now: Timestamp) -> String {
    let tokens: Vec<(usize, &str)> = script::tokens_as(sql, dialect.flavour()).collect();
    let word = |position: Option<usize>| position.and_then(|it| tokens.get(it)).map(|it| it.1);
    let (mut pinned, mut copied) = (String::new(), 0);
    for (position, &(start, token)) in tokens.iter().enumerate() {
        let reading = READINGS.iter().find(|it| it.0.eq_ignore_ascii_case(token));
        let Some(&(_, is_call, data_type)) = reading else {
            continue;
        };
        let before = word(position.checked_sub(1));
        let is_name = before.is_some_and(|it| it == "." || it.eq_ignore_ascii_case("as"));
        let end = match [1, 2].map(|ahead| word(Some(position + ahead))) {
            _ if is_name => continue,
            [Some("("), Some(")")] => tokens[position + 2].0 + 1,
            [next, _] if is_call || next == Some("(") => continue,
            _ => start + token.len(),
        };
        let instant = dialect.instant(now);
        pinned += &sql[copied..start];
        pinned += &match data_type {
            Some(data_type) => format!("cast({instant} as {})", dialect.seed_type(data_type)),
            None => instant,
        };
        copied = end;
    }
    pinned + &sql[copied..]
}
