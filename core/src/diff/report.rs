//! A comparison in words.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::{Diff, DiffColumn, DiffKind, DiffRow, DiffSide};

type Values = BTreeMap<String, Option<String>>;

/// The most characters that are shown of a value.
const WIDTH: usize = 40;

impl Diff {
    /// The differences in one line.
    pub fn summary(&self) -> String {
        let mut parts = Vec::new();
        if self.changed > 0 {
            let columns = self.changed_columns().map(|it| &it.name).format(", ");
            parts.push(format!("{} changed ({columns})", rows(self.changed)));
        }
        for side in [&self.a, &self.b].into_iter().filter(|it| it.only_here > 0) {
            parts.push(only_in(side));
        }
        let schema = self.columns.iter().filter_map(|it| self.schema_change(it));
        parts.extend(schema);
        match parts.is_empty() {
            true => format!("no differences in {}", rows(self.matching)),
            false => parts.join(", "),
        }
    }

    fn changed_columns(&self) -> impl Iterator<Item = &DiffColumn> {
        self.columns.iter().filter(|it| it.changed > 0)
    }

    fn schema_change(&self, column: &DiffColumn) -> Option<String> {
        let (name, a, b) = (&column.name, &self.a.label, &self.b.label);
        match (&column.type_a, &column.type_b) {
            (Some(_), None) => Some(format!("column {name} only in {a}")),
            (None, Some(_)) => Some(format!("column {name} only in {b}")),
            (Some(in_a), Some(in_b)) if column.retyped => {
                Some(format!("column {name} is {in_a} in {a} and {in_b} in {b}"))
            }
            _ => None,
        }
    }

    fn write_samples(&self, f: &mut Formatter, kind: DiffKind, total: u64) -> fmt::Result {
        let mut shown = 0;
        for row in self.samples.iter().filter(|it| it.kind == kind) {
            shown += row.copies;
            write!(f, "\n  {}", self.line(row))?;
        }
        match total.saturating_sub(shown) {
            more if more > 0 && shown > 0 => write!(f, "\n  … and {} more", grouped(more)),
            _ => Ok(()),
        }
    }

    fn line(&self, row: &DiffRow) -> String {
        let named = |values: &Values, name: &String| {
            Some(format!("{name}={}", shown(values.get(name)?, 0)))
        };
        match (&row.a, &row.b) {
            (Some(a), Some(b)) => {
                let key = self.key.iter().filter_map(|it| named(a, it));
                let changes = row.changed.iter();
                let changes = changes.filter_map(|it| Some(change(it, a.get(it)?, b.get(it)?)));
                format!("{}: {}", key.format(" "), changes.format(", "))
            }
            (Some(values), None) | (None, Some(values)) => {
                let names = self.columns.iter().map(|it| &it.name);
                let names = self.key.iter().chain(names).unique();
                let line = names.filter_map(|it| named(values, it)).join(" ");
                match row.copies {
                    1 => line,
                    copies => format!("{line} ({} times)", grouped(copies)),
                }
            }
            (None, None) => String::new(),
        }
    }
}

/// The whole report, with no newline at its end.
impl Display for Diff {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let [a, b] = [&self.a, &self.b].map(|it| format!("{} ({})", it.label, rows(it.rows)));
        let verdict = if self.equal { "equals" } else { "differs from" };
        write!(f, "{a} {verdict} {b}")?;
        match self.key.is_empty() {
            true => write!(f, ", with no key")?,
            false => write!(f, ", by {}", self.key.join(", "))?,
        }
        for side in [&self.a, &self.b].iter().filter(|it| it.repeated_keys > 0) {
            let values = counted(side.repeated_keys, "value");
            write!(f, "\nThe key repeats in {}, for {values}", side.label)?;
        }
        if self.tolerated > 0 {
            let tolerated = rows(self.tolerated);
            write!(f, "\n{tolerated} matched only within the tolerance")?;
        }
        let schema = self.columns.iter().filter_map(|it| self.schema_change(it));
        for (index, change) in schema.enumerate() {
            let heading = if index == 0 { "\n\nSchema" } else { "" };
            write!(f, "{heading}\n  {change}")?;
        }
        if self.changed > 0 {
            let counts = self.changed_columns();
            let mut counts = counts.map(|it| format!("{} in {}", it.name, grouped(it.changed)));
            let heading = rows(self.changed);
            write!(f, "\n\n{heading} changed: {}", counts.join(", "))?;
            self.write_samples(f, DiffKind::Changed, self.changed)?;
        }
        for (side, kind) in [(&self.a, DiffKind::OnlyA), (&self.b, DiffKind::OnlyB)] {
            if side.only_here > 0 {
                write!(f, "\n\n{}", only_in(side))?;
                self.write_samples(f, kind, side.only_here)?;
            }
        }
        match self.equal {
            true => Ok(()),
            false => write!(f, "\n\n{} matched", rows(self.matching)),
        }
    }
}

fn only_in(side: &DiffSide) -> String {
    format!("{} only in {}", rows(side.only_here), side.label)
}

/// Long values are shown from just before the first character in which they differ.
fn change(name: &str, a: &Option<String>, b: &Option<String>) -> String {
    let [first, second] = [a, b].map(|it| it.as_deref().unwrap_or_default().chars());
    let alike = first.zip(second).take_while(|(a, b)| a == b).count();
    let skipped = if alike < WIDTH { 0 } else { alike - WIDTH / 4 };
    format!("{name} {} → {}", shown(a, skipped), shown(b, skipped))
}

/// Quotes tell a text from NULL and show its spaces. Control characters never reach a terminal.
fn shown(value: &Option<String>, skipped: usize) -> String {
    let Some(value) = value else {
        return "NULL".to_owned();
    };
    let mut rest = value.chars().skip(skipped);
    let escaped = |it: char| match it.is_control() {
        true => it.escape_default().to_string(),
        false => it.to_string(),
    };
    let part: String = rest.by_ref().take(WIDTH).map(escaped).collect();
    let before = if skipped > 0 { "…" } else { "" };
    let after = if rest.next().is_some() { "…" } else { "" };
    match part.is_empty() || part == "NULL" || part.contains(char::is_whitespace) {
        true => format!("'{before}{part}{after}'"),
        false => format!("{before}{part}{after}"),
    }
}

fn rows(count: u64) -> String {
    counted(count, "row")
}

fn counted(count: u64, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", grouped(count))
}

fn grouped(count: u64) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
