//! Finds the nodes that an expression means, and the tests that come with them.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use foldhash::HashMap;
use petgraph::Direction::Incoming;

use super::operators::ANY_DEPTH;
use super::{Changes, Dag, Earlier, Expression, IndirectSelection};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Kind, Manifest, NodeIndex};

/// The nodes that a selector means.
#[derive(Debug)]
pub(crate) struct Selection {
    /// Ascending.
    pub(crate) nodes: Vec<NodeIndex>,
    /// Those of `nodes` that are not there only as the test of a selected node.
    pub(crate) direct: Vec<NodeIndex>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Expression {
    pub(crate) fn select(
        &self,
        manifest: &Manifest,
        dag: &Dag,
        earlier: &dyn Earlier,
        changes: Changes,
    ) -> Result<Selection> {
        let mut search = Search {
            manifest,
            dag,
            earlier,
            changes,
            named: HashMap::default(),
            warnings: Vec::new(),
        };
        let found = search.evaluate(self)?;
        let is_node =
            |&node: &NodeIndex| !matches!(manifest.nodes[node].kind, Kind::RunHook { .. });
        let direct = found.direct.intersection(&found.nodes);
        Ok(Selection {
            nodes: found.nodes.ones().filter(is_node).collect(),
            direct: direct.filter(is_node).collect(),
            warnings: search.warnings,
        })
    }
}

#[derive(Clone)]
struct Found {
    nodes: FixedBitSet,
    /// What some criterion chose for its own sake. It may hold more than `nodes`.
    direct: FixedBitSet,
    /// `nodes`, and the tests that lack a parent which another part may yet bring.
    candidates: FixedBitSet,
}

impl Found {
    fn exactly(nodes: FixedBitSet) -> Self {
        Self {
            direct: nodes.clone(),
            candidates: nodes.clone(),
            nodes,
        }
    }
}

struct Search<'a> {
    manifest: &'a Manifest,
    dag: &'a Dag,
    earlier: &'a dyn Earlier,
    changes: Changes<'a>,
    /// A selector that many others inherit is searched once.
    named: HashMap<*const Expression, Found>,
    warnings: Vec<Diagnostic>,
}

impl Search<'_> {
    fn evaluate(&mut self, expression: &Expression) -> Result<Found> {
        Ok(match expression {
            Expression::Everything => Found::exactly(self.dag.set_of(0..self.dag.len())),
            Expression::Method(method) => {
                Found::exactly(method.find(self.manifest, self.earlier, self.changes)?)
            }
            Expression::Named(inner) => self.inherit(inner)?,
            Expression::Widened(inner, operators, mode) => {
                let found = self.evaluate(inner)?;
                self.with_tests(operators.widen(&found.nodes, self.dag), *mode)
            }
            Expression::Union(parts, mode) => {
                self.combine(parts, *mode, FixedBitSet::union_with)?
            }
            Expression::Intersection(parts, mode) => {
                self.combine(parts, *mode, FixedBitSet::intersect_with)?
            }
            Expression::Difference(sides) => {
                let (mut found, excluded) = (self.evaluate(&sides[0])?, self.evaluate(&sides[1])?);
                found.nodes.difference_with(&excluded.nodes);
                found.candidates.clone_from(&found.nodes);
                found
            }
            Expression::Expected { text, inner } => {
                let found = self.evaluate(inner)?;
                if found.nodes.is_clear() {
                    let message = format!("the selector '{text}' matches no enabled node");
                    let mut warning = Diagnostic::new(Code::InvalidSelector, message);
                    warning.hint = self.hint(inner);
                    self.warnings.push(warning);
                }
                found
            }
        })
    }

    fn inherit(&mut self, named: &Arc<Expression>) -> Result<Found> {
        if let Some(known) = self.named.get(&Arc::as_ptr(named)) {
            return Ok(known.clone());
        }
        let found = self.evaluate(named)?;
        self.named.insert(Arc::as_ptr(named), found.clone());
        Ok(found)
    }

    fn combine(
        &mut self,
        parts: &[Expression],
        mode: IndirectSelection,
        merge: fn(&mut FixedBitSet, &FixedBitSet),
    ) -> Result<Found> {
        let Some((first, others)) = parts.split_first() else {
            return Ok(Found::exactly(self.dag.set_of([])));
        };
        let mut all = self.evaluate(first)?;
        all.direct.intersect_with(&all.nodes);
        for part in others {
            let found = self.evaluate(part)?;
            merge(&mut all.nodes, &found.nodes);
            merge(&mut all.candidates, &found.candidates);
            all.direct.union_with(&(&found.direct & &found.nodes));
        }
        let available = match mode {
            IndirectSelection::Eager | IndirectSelection::Empty => return Ok(all),
            IndirectSelection::Cautious => all.nodes.clone(),
            IndirectSelection::Buildable => self.dag.reach(&all.nodes, Incoming, ANY_DEPTH),
        };
        let waiting = all.candidates.ones();
        all.nodes
            .extend(waiting.filter(|&test| self.dag.parents(test).all(|it| available[it])));
        Ok(all)
    }

    /// This applies to each criterion, before sets are combined, so excluding a model also
    /// excludes its tests.
    fn with_tests(&self, chosen: FixedBitSet, mode: IndirectSelection) -> Found {
        let nodes = &self.manifest.nodes;
        let upstream = match mode {
            IndirectSelection::Empty => return Found::exactly(chosen),
            IndirectSelection::Buildable => self.dag.reach(&chosen, Incoming, ANY_DEPTH),
            IndirectSelection::Eager | IndirectSelection::Cautious => chosen.clone(),
        };
        let is_available = |parent: NodeIndex| match mode {
            IndirectSelection::Eager => true,
            IndirectSelection::Buildable if matches!(nodes[parent].kind, Kind::Source(_)) => true,
            _ => upstream[parent],
        };
        let mut found = Found::exactly(chosen.clone());
        let children = chosen.ones().flat_map(|node| self.dag.children(node));
        for test in children.filter(|&child| nodes[child].is_any_test()) {
            if !found.candidates.put(test) && self.dag.parents(test).all(is_available) {
                found.nodes.insert(test);
            }
        }
        found
    }

    /// Why `expression` is empty.
    fn hint(&self, expression: &Expression) -> Option<String> {
        match expression {
            Expression::Method(method) => {
                let hint = method.hint(self.manifest)?;
                let found = method
                    .find(self.manifest, self.earlier, self.changes)
                    .ok()?;
                found.is_clear().then_some(hint)
            }
            Expression::Widened(inner, ..) => self.hint(inner),
            Expression::Intersection(parts, _) => parts.iter().find_map(|part| self.hint(part)),
            _ => None,
        }
    }
}
