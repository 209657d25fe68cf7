//! What a model's incremental filter looks at, and how late it lets a row be.

use itertools::Itertools;
use jiff::Span;
use regex::{Captures, Regex, regex};

use crate::context::{Bindings, Renderer};
use crate::manifest::{BatchSize, Node};
use crate::run::Scratch;

/// How far behind the newest row another may be, and still be found if it comes a run later.
#[derive(Clone, Copy)]
pub(super) enum Promise {
    Within(Span),
    /// Only a row with the newest row's own time.
    Ties,
    /// The filter is `time > max(time)`, which misses even that.
    Nothing,
}

/// A model's SQL in a full build and in an incremental run. Its filter is what only the second has.
pub(super) struct Filter<'a> {
    node: &'a Node,
    full: String,
    increment: String,
}

impl<'a> Filter<'a> {
    pub(super) fn of(scratch: &Scratch<'a>) -> Self {
        let (node, compiler) = (scratch.node, scratch.compiler);
        let render = |is_incremental| {
            let bindings = Bindings {
                is_incremental: Some(is_incremental),
                ..compiler.bindings.clone()
            };
            // A template may ask about a table that is not there, which would end this transaction.
            let rendered = compiler.runtime.pool.session(node.id.as_str(), |session| {
                session.rehearse();
                Renderer::for_execution(&compiler.runtime, node, session, bindings).render_node()
            });
            Some(
                comment_pattern()
                    .replace_all(&rendered.ok()?, "")
                    .into_owned(),
            )
        };
        let written = || (String::new(), written(node));
        let (full, increment) = render(false).zip(render(true)).unwrap_or_else(written);
        Self {
            node,
            full,
            increment,
        }
    }

    /// The names that the column may have which the filter looks at, the likeliest first.
    pub(super) fn names(&self) -> Vec<String> {
        let word_pattern = regex!(r"\w+");
        let written = written(self.node);
        let words = word_pattern.find_iter(&written).map(|it| it.as_str());
        let gained = self
            .gained(word_pattern)
            .into_iter()
            .map(|it| it.get_match().as_str());
        let names = words
            .chain(gained)
            .chain(self.node.config.text("event_time"));
        names.unique().map(str::to_owned).collect()
    }

    pub(super) fn promise(&self) -> Promise {
        let node = self.node;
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
        let is_hand_written = self.full != self.increment && !node.code.contains("_window(");
        match node.lookback().ok().filter(|_| !is_hand_written) {
            Some(lookback) => Promise::Within(lookback.length),
            None => self.as_written(),
        }
    }

    fn as_written(&self) -> Promise {
        let interval_pattern = regex!(r"(?i)-\s*(?:interval\s*'?|')\s*(\d+)'?\s*([a-z]+)");
        let dateadd_pattern = regex!(r#"(?i)dateadd\(\s*['"]?([a-z]+)['"]?\s*,\s*-\s*(\d+)"#);
        let intervals = self.gained(interval_pattern).into_iter();
        let intervals = intervals.map(|it| format!("{} {}", &it[1], &it[2]));
        // `dbt.dateadd` is one call as written, and on some warehouses a product once rendered.
        let written = written(self.node);
        let sums = self
            .gained(dateadd_pattern)
            .into_iter()
            .chain(dateadd_pattern.captures_iter(&written));
        let sums = sums.map(|it| format!("{} {}", &it[2], &it[1]));
        let lengths = intervals.chain(sums).unique().exactly_one().ok();
        match lengths.and_then(|it| it.to_lowercase().parse().ok()) {
            Some(length) => Promise::Within(length),
            None if self.is_strictly_after() => Promise::Nothing,
            None => Promise::Ties,
        }
    }

    /// Whether it takes what is greater than something, and has no other way to let a row in.
    fn is_strictly_after(&self) -> bool {
        // Quoted text comes first, so that the signs in it are passed over.
        let sign_pattern = regex!(r#"'[^']*'|"[^"]*"|`[^`]*`|[\w)]\s*-|->>?|<>|>=|>|\w+"#);
        const LENIENT: [&str; 6] = [">=", "or", "interval", "dateadd", "date_add", "date_sub"];
        let signs = self
            .gained(sign_pattern)
            .into_iter()
            .map(|it| it[0].to_lowercase());
        let signs = signs.collect_vec();
        let is_lenient = |it: &String| LENIENT.contains(&it.as_str()) || it.ends_with('-');
        signs.iter().any(|it| it == ">") && !signs.iter().any(is_lenient)
    }

    /// The matches in the incremental form, less one for each equal match in the full one.
    fn gained(&self, pattern: &Regex) -> Vec<Captures<'_>> {
        let mut shared = pattern.find_iter(&self.full).map(|it| it.as_str()).counts();
        let is_gained =
            |it: &Captures<'_>| match shared.get_mut(&it[0] as &str).filter(|left| **left > 0) {
                Some(left) => {
                    *left -= 1;
                    false
                }
                None => true,
            };
        pattern
            .captures_iter(&self.increment)
            .filter(is_gained)
            .collect()
    }
}

fn comment_pattern() -> &'static Regex {
    regex!(r"--[^\n]*|(?s:\{#.*?#\})")
}

/// The parts of the model's file that apply only to incremental runs.
fn written(node: &Node) -> String {
    let filter_pattern =
        regex!(r"(?s)incremental_window\(([^)]*)|is_incremental\(\)[^}]*\}(.*?)\{%-?\s*endif");
    let code = comment_pattern().replace_all(&node.code, "");
    let parts = filter_pattern.captures_iter(&code);
    let mut parts = parts.filter_map(|it| Some(it.get(1).or(it.get(2))?.as_str()));
    parts.join("\n")
}
