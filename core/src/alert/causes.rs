//! Finds the root causes among problems, so that one alert stands for all that follow from it.

use std::collections::BTreeSet;

use super::IncidentKind;
use super::compose::{Composer, Draft};
use super::incidents::{Desk, Notice};
use crate::lineage::with_descendants;
use crate::manifest::{Kind, Node};

const MOST_RELATED: usize = 15;

impl Desk<'_> {
    /// A problem gets no alert of its own if an incident explains it, is as severe, and reaches
    /// everyone whom it would.
    pub(super) fn opened(
        &self,
        mut drafts: Vec<Draft<'_>>,
        older: &[&Notice],
        composer: Option<&Composer<'_>>,
    ) -> Vec<Notice> {
        // What is upstream of another reaches more.
        drafts.sort_by_key(|it| {
            (
                std::cmp::Reverse((it.reach.len(), it.alert.severity)),
                it.alert.kind == IncidentKind::Deadline,
                it.alert.node_id.clone(),
            )
        });
        let (mut roots, mut members) = (Vec::<Draft>::new(), Vec::new());
        for draft in drafts {
            let covers = |severity, channels| {
                severity >= draft.alert.severity && draft.channels.is_subset(channels)
            };
            let old = older
                .iter()
                .find(|it| covers(it.severity, &it.channels) && self.still_explains(it, &draft));
            let new = roots
                .iter()
                .position(|it| covers(it.alert.severity, &it.channels) && explains(it, &draft));
            match (old, new) {
                (Some(root), _) => members.push(Notice::new(
                    draft.alert,
                    BTreeSet::new(),
                    Some(root.incident_id.clone()),
                )),
                (None, Some(position)) => {
                    let root = &mut roots[position].alert;
                    root.related.extend(
                        (root.related.len() < MOST_RELATED).then(|| draft.alert.summary.clone()),
                    );
                    members.push(Notice::new(
                        draft.alert,
                        BTreeSet::new(),
                        Some(root.incident_id.clone()),
                    ));
                }
                (None, None) => roots.push(draft),
            }
        }
        for root in roots.iter_mut().filter(|it| !it.channels.is_empty()) {
            composer.inspect(|it| it.add_links(root));
        }
        let roots = roots
            .into_iter()
            .map(|it| Notice::new(it.alert, it.channels, None));
        roots.chain(members).collect()
    }

    /// An incident of an earlier call explains only what is sure to follow from it. Otherwise a
    /// fault that nobody mends would hide all new ones below it.
    fn still_explains(&self, root: &Notice, draft: &Draft<'_>) -> bool {
        use IncidentKind::{Anomaly, Failure, Freshness};
        let is_above = |index| {
            draft
                .subjects
                .iter()
                .any(|it| with_descendants(self.loaded, &[index]).contains(it))
        };
        root.incident_id != draft.alert.incident_id
            && matches!(
                (root.kind, draft.alert.kind),
                (Failure | Freshness, Anomaly)
            )
            && self
                .loaded
                .manifest
                .find(&root.node_id)
                .is_some_and(is_above)
    }
}

/// For two problems that one call has found.
fn explains(root: &Draft<'_>, other: &Draft<'_>) -> bool {
    let is_below = other
        .subjects
        .iter()
        .any(|it| root.reach.binary_search(it).is_ok());
    let cause = |it: &'_ Draft| {
        it.alert
            .detail
            .rsplit_once(" (")
            .map_or(&*it.alert.detail, |it| it.0)
            .to_owned()
    };
    let blocks = matches!(root.alert.kind, IncidentKind::Failure | IncidentKind::Test);
    if blocks && other.alert.kind == IncidentKind::Deadline {
        return is_below;
    }
    root.alert.kind == other.alert.kind
        && match (
            root.alert.kind,
            root.node.map(|it| &it.kind),
            other.node.map(|it| &it.kind),
        ) {
            (IncidentKind::Failure, ..) => {
                cause(root) == cause(other) && !cause(root).contains('…')
            }
            (IncidentKind::Test, ..) => {
                root.subjects == other.subjects || is_below && is_same_check(root.node, other.node)
            }
            (IncidentKind::Freshness, Some(Kind::Source(a)), Some(Kind::Source(b))) => {
                a.source_name == b.source_name
            }
            _ => is_below,
        }
}

fn is_same_check(a: Option<&Node>, b: Option<&Node>) -> bool {
    match (a.map(|it| &it.kind), b.map(|it| &it.kind)) {
        (Some(Kind::GenericTest(a)), Some(Kind::GenericTest(b))) => {
            (&a.name, &a.column) == (&b.name, &b.column)
        }
        _ => false,
    }
}
