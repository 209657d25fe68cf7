//! What a node takes over from the changes in its parents.

use super::{Comparison, Delta};
use crate::lineage::{ColumnRef, Reading, Unlisted, Usage};
use crate::manifest::NodeIndex;

impl Comparison<'_> {
    pub(super) fn inherited(&self, index: NodeIndex) -> Delta {
        let node = self.node(index);
        let parents = || self.parent_deltas(index);
        let Some(reading) = self.head.analysis.get(index) else {
            return Delta::default();
        };
        if !node.has_body() && reading.columns.is_empty() {
            return match parents().any(|it| it.is_breaking() || it.is_moved) {
                true => Delta::of_rows(),
                false => Delta::default(),
            };
        }
        if parents().all(Delta::is_empty) {
            return Delta::default();
        }
        let traced = self.traced(index, reading);
        let reason = match &reading.not_analysed {
            Some(why) => why.describe(node),
            None if reading.follows_warehouse => "its template asks the warehouse".to_owned(),
            None if reading.has_unknown_uses || reading.unlisted == Unlisted::Unknown => {
                "not all of its columns can be traced".to_owned()
            }
            None => return traced,
        };
        self.merged(traced, &Delta::unknown(reason))
    }

    fn parent_deltas(&self, index: NodeIndex) -> impl Iterator<Item = &Delta> {
        let parents = self.head.loaded.manifest.parents[index].iter();
        parents.map(|&it| &self.deltas[it])
    }

    fn traced(&self, index: NodeIndex, reading: &Reading) -> Delta {
        let differs = |(column, _): &(ColumnRef, Usage)| {
            let delta = &self.deltas[column.node];
            self.is_among(&column.name, &delta.changed)
                || self.is_among(&column.name, &delta.removed)
        };
        let may_differ = self.parent_deltas(index).any(Delta::is_breaking);
        let columns = reading.columns.iter();
        let changed =
            columns.filter(|it| (it.is_unknown && may_differ) || it.origins.iter().any(differs));
        let mut delta = Delta {
            changed: changed.map(|it| it.name.clone()).collect(),
            rows: reading.inputs.iter().any(|&it| self.deltas[it].rows)
                || reading.uses.iter().any(differs),
            ..Delta::default()
        };
        if let Unlisted::Copies { node, except } = &reading.unlisted {
            let is_passed_on = |name: &&String| {
                !self.is_among(name, except) && self.head.analysis.listed(index, name).is_none()
            };
            let passed_on =
                |names: &[String]| Vec::from_iter(names.iter().filter(is_passed_on).cloned());
            delta.changed.extend(passed_on(&self.deltas[*node].changed));
            delta.removed = passed_on(&self.deltas[*node].removed);
        }
        delta
    }
}
