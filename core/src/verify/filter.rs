//! What a model's incremental filter looks at, and how late it lets a row be.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Span;
use regex::Regex;

use crate::manifest::{BatchSize, Node};

/// How far behind the newest row another may be, and still be found if it comes a run later.
#[derive(Clone, Copy)]
pub(super) enum Promise {
    Within(Span),
    /// Only a row with the newest row's own time.
    Ties,
    /// The filter is `time > max(time)`, which misses even that.
    Nothing,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is a valid constant")
}

/// The parts of the model's text that apply only to incremental runs.
fn text(node: &Node) -> String {
    static FILTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?s)incremental_window\(([^)]*)|is_incremental\(\)[^}]*\}(.*?)\{%-?\s*endif")
    });
    static COMMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"--[^\n]*|(?s:\{#.*?#\})"));
    let code = COMMENT.replace_all(&node.code, "");
    let parts = FILTER.captures_iter(&code);
    let mut parts = parts.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    parts.join("\n")
}

/// The names that the column may have which the filter looks at, the likeliest first.
pub(super) fn names(node: &Node) -> Vec<String> {
    let text = text(node);
    let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
    let names = words.chain(node.config.text("event_time"));
    let names = names.filter(|it| !it.is_empty()).unique();
    names.map(str::to_owned).collect()
}

pub(super) fn promise(node: &Node) -> Promise {
    if node.follows_keys() || node.config.explicit("arrival_lag").is_some() {
        return node.arrival_lag().map_or(Promise::Ties, Promise::Within);
    }
    if let Some(config) = node.batches() {
        let length = match config.batch_size {
            BatchSize::Hour => Span::new().try_hours(config.lookback),
            _ => Span::new().try_days(config.lookback),
        };
        return length.map_or(Promise::Ties, Promise::Within);
    }
    let is_hand_written = node.code.contains("is_incremental") && !node.code.contains("_window(");
    match node.lookback().ok().filter(|_| !is_hand_written) {
        Some(lookback) => Promise::Within(lookback.length),
        None => as_written(&text(node)),
    }
}

fn as_written(filter: &str) -> Promise {
    static INTERVAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)-\s*(?:interval\s*'?|')\s*(\d+)'?\s*([a-z]+)"));
    static DATEADD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?i)dateadd\(\s*['"]?([a-z]+)['"]?\s*,\s*-\s*(\d+)"#));
    static STRICT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[^<]>\s*\(\s*select\b"));
    static LOOKS_BACK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)[^%{\d]-[^%}]|\d-\D|interval|date_?(add|sub)|\bor\b"));
    let intervals = INTERVAL.captures_iter(filter);
    let intervals = intervals.map(|it| format!("{} {}", &it[1], &it[2]));
    let sums = DATEADD.captures_iter(filter);
    let sums = sums.map(|it| format!("{} {}", &it[2], &it[1]));
    let lengths = intervals.chain(sums).unique().exactly_one().ok();
    match lengths.and_then(|it| it.to_lowercase().parse().ok()) {
        Some(length) => Promise::Within(length),
        None if STRICT.is_match(filter) && !LOOKS_BACK.is_match(filter) => Promise::Nothing,
        None => Promise::Ties,
    }
}
