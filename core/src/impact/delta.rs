//! How one node's columns and rows differ between the two sides.

use super::Comparison;
use crate::lineage::{Column, Reading, Unlisted};
use crate::manifest::NodeIndex;

#[derive(Debug, Clone, Default)]
pub(super) struct Delta {
    pub(super) added: Vec<String>,
    pub(super) removed: Vec<String>,
    /// The columns that may have other values.
    pub(super) changed: Vec<String>,
    /// There may be other rows, so any value may differ.
    pub(super) rows: bool,
    /// Why nothing more exact can be said. It comes with `rows`.
    pub(super) unknown: Option<String>,
    pub(super) is_reordered: bool,
    /// Its table has another name, or is gone.
    pub(super) is_moved: bool,
}

impl Delta {
    pub(super) fn of_rows() -> Self {
        Self {
            rows: true,
            ..Self::default()
        }
    }

    pub(super) fn unknown(reason: impl Into<String>) -> Self {
        Self {
            unknown: Some(reason.into()),
            ..Self::of_rows()
        }
    }

    /// Whether a reader could get other values than before.
    pub(super) fn is_breaking(&self) -> bool {
        self.rows || !self.removed.is_empty() || !self.changed.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.is_breaking() && self.added.is_empty() && !self.is_reordered
    }
}

impl Comparison<'_> {
    pub(super) fn is_among(&self, name: &str, names: &[String]) -> bool {
        let flavour = self.head.analysis.flavour;
        names.iter().any(|it| flavour.same_name(it, name))
    }

    /// A column is named once: as removed, else as added, else as changed.
    pub(super) fn merged(&self, first: Delta, second: &Delta) -> Delta {
        let mut seen = Vec::new();
        let mut join = |ours: Vec<String>, theirs: &[String]| {
            let start = seen.len();
            for name in ours.into_iter().chain(theirs.iter().cloned()) {
                if !self.is_among(&name, &seen) {
                    seen.push(name);
                }
            }
            seen[start..].to_vec()
        };
        Delta {
            removed: join(first.removed, &second.removed),
            added: join(first.added, &second.added),
            changed: join(first.changed, &second.changed),
            rows: first.rows || second.rows,
            unknown: first.unknown.or_else(|| second.unknown.clone()),
            is_reordered: first.is_reordered || second.is_reordered,
            is_moved: first.is_moved || second.is_moved,
        }
    }

    /// Compares what was read of a node on each side. Its parents' values play no part.
    pub(super) fn difference(&self, index: NodeIndex) -> Delta {
        let (base, head) = (&self.base.analysis, &self.head.analysis);
        let Some(new) = head
            .get(index)
            .filter(|_| super::holds_data(self.node(index)))
        else {
            return Delta::default();
        };
        let Some((earlier, old)) = self.earlier(index).and_then(|it| Some((it, base.get(it)?)))
        else {
            return Delta {
                added: new.columns.iter().map(|it| it.name.clone()).collect(),
                ..Delta::default()
            };
        };
        if old.not_analysed.is_some() || new.not_analysed.is_some() {
            return Delta::default();
        }
        let mut delta = Delta {
            rows: old.logic != new.logic,
            is_reordered: self.is_reordered(old, new),
            ..Delta::default()
        };
        for column in &old.columns {
            let name = column.name.clone();
            match head.listed(index, &name) {
                Some(now) if is_alike(column, now) => {}
                None if self.is_dropped(index, old, &name) => delta.removed.push(name),
                _ => delta.changed.push(name),
            }
        }
        let is_new = |it: &&Column| base.listed(earlier, &it.name).is_none();
        for column in new.columns.iter().filter(is_new) {
            // It may have been among those that `*` passed on.
            match matches!(old.unlisted, Unlisted::Copies { .. }) && self.is_replaced(new, column) {
                true => delta.changed.push(column.name.clone()),
                false => delta.added.push(column.name.clone()),
            }
        }
        if let Unlisted::Copies { except, .. } = &new.unlisted {
            let is_dropped = |it: &&String| {
                head.listed(index, it).is_none() && base.column(earlier, it).is_some()
            };
            delta
                .removed
                .extend(except.iter().filter(is_dropped).cloned());
        }
        delta
    }

    /// Whether a column that is no longer listed is gone, and not among the unlisted ones.
    fn is_dropped(&self, index: NodeIndex, old: &Reading, name: &str) -> bool {
        let head = &self.head.analysis;
        match head.get(index).map(|it| &it.unlisted) {
            Some(Unlisted::Unknown) => false,
            Some(Unlisted::Copies { .. }) => {
                !old.is_complete() || head.column(index, name).is_none()
            }
            _ => true,
        }
    }

    fn is_replaced(&self, reading: &Reading, column: &Column) -> bool {
        matches!(&reading.unlisted, Unlisted::Copies { except, .. } if self.is_among(&column.name, except))
    }

    fn is_reordered(&self, old: &Reading, new: &Reading) -> bool {
        let flavour = self.head.analysis.flavour;
        let place = |column: &Column| {
            let mut columns = new.columns.iter();
            columns.position(|it| flavour.same_name(&it.name, &column.name))
        };
        old.is_complete() && new.is_complete() && !old.columns.iter().filter_map(place).is_sorted()
    }
}

fn is_alike(old: &Column, new: &Column) -> bool {
    let types = old.data_type.as_ref().zip(new.data_type.as_ref());
    old.definition == new.definition && types.is_none_or(|(a, b)| a.eq_ignore_ascii_case(b))
}
