//! Recomputes a range of time through a chain of models, and can carry on where it was interrupted.

use foldhash::HashMap;
use jiff::Timestamp;

use super::bounds;
use super::decide::Order;
use super::observe::Upkeep;
use crate::context::{Runtime, TimeSpan};
use crate::diagnostic::Result;
use crate::graph::Dag;
use crate::manifest::{Lookback, Node, NodeId, Strategy};
use crate::plan::{self, Action, Cause, Decision};
use crate::run::job::{Done, HookScope, Task};
use crate::run::{Run, Status};
use crate::state::{self, Backfilled};

pub(crate) struct Backfill {
    /// A digest of the range and the models. Only the same backfill carries on an earlier one.
    request: String,
    /// Whether it does so.
    resumes: bool,
    /// For each model, the range that was asked for, widened to its own and its parents' buckets.
    spans: HashMap<NodeId, TimeSpan>,
}

impl Backfill {
    pub(crate) fn new(runtime: &Runtime, dag: &Dag, asked: TimeSpan, resumes: bool) -> Self {
        let manifest = &runtime.manifest;
        let mut widened = vec![asked; manifest.nodes.len()];
        for index in dag.order() {
            let span = manifest.parents[index]
                .iter()
                .fold(asked, |span, &it| span.hull(widened[it]));
            let is_selected = runtime.selected.binary_search(&index).is_ok();
            widened[index] = match buckets(&manifest.nodes[index]).filter(|_| is_selected) {
                Some(lookback) => plan::window::whole_buckets(&lookback, span),
                None => span,
            };
        }
        let selected = || {
            runtime
                .selected
                .iter()
                .map(|&index| (&manifest.nodes[index], widened[index]))
        };
        let parts =
            selected().flat_map(|(node, span)| [format!("{span:?}"), node.code.to_string()]);
        Self {
            request: state::digest(parts),
            resumes,
            spans: selected()
                .map(|(node, span)| (node.id.clone(), span))
                .collect(),
        }
    }

    /// The order for all that is left to do of a model. `None` if an earlier attempt finished it.
    pub(super) fn remaining(&self, upkeep: &Upkeep<'_>) -> Result<Option<Order>> {
        let node = upkeep.task.node;
        let earlier = upkeep.record.as_ref().and_then(|it| it.backfill.as_ref());
        let earlier = earlier.filter(|it| self.resumes && it.request == self.request);
        if earlier.is_some_and(|it| it.until == Timestamp::MAX) {
            return Ok(None);
        }
        let has_times = !node.follows_keys() && node.config.text("event_time").is_some();
        let mut span = self.spans.get(&node.id).filter(|_| has_times).copied();
        if let Some(span) = span.as_mut().filter(|_| upkeep.has_table()) {
            // A range past the table's latest row would move its watermark over the rows between.
            let reached = bounds::latest_time(node, upkeep.task.session, upkeep.standing().now)?;
            let reached = reached.and_then(|(latest, _)| match buckets(node) {
                Some(lookback) => plan::window::floor(&lookback, latest),
                None => Some(latest),
            });
            let is_batched = node.config.strategy() == Some(Strategy::Microbatch);
            let start = if is_batched {
                span.start
            } else {
                span.start.min(reached)
            };
            span.start = earlier.map(|it| it.until).or(start);
        }
        Ok(Some(self.order(span, Timestamp::MAX)))
    }

    fn order(&self, span: Option<TimeSpan>, until: Timestamp) -> Order {
        let request = self.request.clone();
        Order::Backfill {
            span,
            progress: Backfilled { request, until },
        }
    }

    pub(super) fn run(&self, task: &Task<'_>) -> Result<Done> {
        let remaining = self.remaining(&Upkeep::for_writing(task)?)?;
        task.session.roll_back()?;
        let Some(order) = remaining else {
            task.explain(finished_earlier());
            return Ok(Done::built("done earlier", None));
        };
        let Order::Backfill {
            span: Some(span), ..
        } = order
        else {
            return super::bring_up_to_date(task, &order);
        };
        let task = &Task {
            hook_scope: HookScope::NoClearing,
            ..*task
        };
        let parts = match buckets(task.node) {
            Some(lookback) => plan::window::parts(&lookback, span),
            None => vec![span],
        };
        let mut rows = 0;
        for part in parts {
            let until = part
                .end
                .filter(|_| part.end != span.end)
                .unwrap_or(Timestamp::MAX);
            let done = super::bring_up_to_date(task, &self.order(Some(part), until))?;
            let action = task.result.lock().decision.as_ref().map(|it| it.action);
            if action != Some(Action::ReplaceWindow) || done.status != Status::Success {
                return Ok(done);
            }
            rows += done.rows_affected.unwrap_or(0);
        }
        task.explain(bounds::for_backfill(span).1);
        Ok(Done::built("backfilled", Some(rows)))
    }

    /// Forgets the progress of a backfill that was not interrupted, so that the same one starts anew.
    pub(crate) fn finish(run: &Run<'_>) -> Result<()> {
        let runtime = &run.compiler.runtime;
        let nodes = runtime
            .selected
            .iter()
            .map(|&index| &runtime.manifest.nodes[index]);
        nodes.filter(|it| it.is_maintained()).try_for_each(|node| {
            runtime.pool.session(node.id.as_str(), |session| {
                let Ok(store) = run.maintenance.stores.open(session, &node.relation) else {
                    return Ok(());
                };
                session.lock(&node.relation)?;
                if let Some(mut record) = store.load(session, &node.relation)? {
                    record.backfill = None;
                    store.save(session, &node.relation, &record)?;
                }
                session.commit()
            })
        })
    }
}

pub(super) fn finished_earlier() -> Decision {
    let reason = "done by the backfill that was interrupted; --restart does it again";
    Decision::new(Action::Nothing, Cause::Backfill, reason)
}

/// For a model that is written in whole buckets.
fn buckets(node: &Node) -> Option<Lookback> {
    match node.config.strategy() {
        Some(Strategy::Microbatch) if node.is_maintained() => node.batches_as_buckets(),
        _ => node.lookback().ok().filter(|_| node.may_look_back()),
    }
}
