//! `--select` and `--exclude` as an expression over sets of nodes.

use fixedbitset::FixedBitSet;

use super::Dag;
use super::criterion::Criterion;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Manifest, NodeIndex};

/// Says which nodes a call works on.
#[derive(Debug, Clone)]
pub(crate) struct Selector {
    expression: Expression,
}

#[derive(Debug, Clone)]
enum Expression {
    Everything,
    Criterion(Box<Criterion>),
    Union(Vec<Expression>),
    Intersection(Vec<Expression>),
    Difference(Box<[Expression; 2]>),
    /// Warns if what the user wrote as `text` selects nothing.
    Expected {
        text: String,
        inner: Box<Expression>,
    },
}

/// The nodes that a selector means.
#[derive(Debug)]
pub(crate) struct Selection {
    /// Ascending.
    pub(crate) nodes: Vec<NodeIndex>,
    /// Those of `nodes` that are not there only as the test of a selected node.
    pub(crate) direct: Vec<NodeIndex>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Selector {
    /// No `select` at all means everything. A blank one, as from an unset shell variable, means
    /// nothing.
    pub(crate) fn parse(select: &[String], exclude: &[String]) -> Result<Self> {
        let included = match select {
            [] => Expression::Everything,
            _ => union(select)?,
        };
        let expression = Expression::Difference(Box::new([included, union(exclude)?]));
        Ok(Self { expression })
    }

    pub(crate) fn select(&self, manifest: &Manifest, dag: &Dag) -> Result<Selection> {
        let mut search = Search {
            manifest,
            dag,
            warnings: Vec::new(),
        };
        let found = search.evaluate(&self.expression);
        Ok(Selection {
            nodes: found.nodes.ones().collect(),
            direct: found.direct.intersection(&found.nodes).collect(),
            warnings: search.warnings,
        })
    }
}

fn union(texts: &[String]) -> Result<Expression> {
    let mut terms: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.split_whitespace())
        .collect();
    if terms.is_empty() && !texts.is_empty() {
        terms.push("");
    }
    terms
        .into_iter()
        .map(intersection)
        .collect::<Result<_>>()
        .map(Expression::Union)
}

fn intersection(text: &str) -> Result<Expression> {
    let criterion = |part| Ok(Expression::Criterion(Box::new(Criterion::parse(part)?)));
    let parts = text.split(',').map(criterion).collect::<Result<_>>()?;
    Ok(Expression::Expected {
        text: text.to_owned(),
        inner: Box::new(Expression::Intersection(parts)),
    })
}

struct Found {
    nodes: FixedBitSet,
    /// What some criterion chose for its own sake. It may hold more than `nodes`.
    direct: FixedBitSet,
}

struct Search<'a> {
    manifest: &'a Manifest,
    dag: &'a Dag,
    warnings: Vec<Diagnostic>,
}

impl Search<'_> {
    fn evaluate(&mut self, expression: &Expression) -> Found {
        match expression {
            Expression::Everything => Found {
                nodes: self.everything(),
                direct: self.everything(),
            },
            Expression::Criterion(criterion) => {
                let direct = criterion.widen(&criterion.method.find(self.manifest), self.dag);
                Found {
                    nodes: self.with_tests(&direct),
                    direct,
                }
            }
            Expression::Union(parts) => {
                self.combine(parts, self.dag.set_of([]), FixedBitSet::union_with)
            }
            Expression::Intersection(parts) => {
                self.combine(parts, self.everything(), FixedBitSet::intersect_with)
            }
            Expression::Difference(sides) => {
                let mut found = self.evaluate(&sides[0]);
                found.nodes.difference_with(&self.evaluate(&sides[1]).nodes);
                found
            }
            Expression::Expected { text, inner } => {
                let found = self.evaluate(inner);
                if found.nodes.is_clear() {
                    let message = format!("the selector '{text}' matches no enabled node");
                    let mut warning = Diagnostic::new(Code::InvalidSelector, message);
                    warning.hint = self.hint(inner);
                    self.warnings.push(warning);
                }
                found
            }
        }
    }

    fn combine(
        &mut self,
        parts: &[Expression],
        start: FixedBitSet,
        merge: fn(&mut FixedBitSet, &FixedBitSet),
    ) -> Found {
        let mut all = Found {
            nodes: start,
            direct: self.dag.set_of([]),
        };
        for part in parts {
            let found = self.evaluate(part);
            merge(&mut all.nodes, &found.nodes);
            all.direct.union_with(&(&found.direct & &found.nodes));
        }
        all
    }

    fn everything(&self) -> FixedBitSet {
        let mut all = self.dag.set_of([]);
        all.insert_range(..);
        all
    }

    /// dbt's eager mode: a test comes along as soon as one of its parents is chosen. It applies to
    /// each criterion, before sets are combined, so excluding a model also excludes its tests.
    fn with_tests(&self, chosen: &FixedBitSet) -> FixedBitSet {
        let children = chosen.ones().flat_map(|node| self.dag.children(node));
        let mut nodes = chosen.clone();
        nodes.extend(children.filter(|&child| self.manifest.nodes[child].is_test()));
        nodes
    }

    /// Why `expression` is empty.
    fn hint(&self, expression: &Expression) -> Option<String> {
        match expression {
            Expression::Criterion(criterion) if criterion.method.find(self.manifest).is_clear() => {
                criterion.method.hint(self.manifest)
            }
            Expression::Intersection(parts) => parts.iter().find_map(|part| self.hint(part)),
            _ => None,
        }
    }
}
