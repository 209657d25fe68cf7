//! The parts of a query that its result depends on, as against unused CTEs and columns.

use super::tree::{Body, Distinct, ExprId, Kind, Query, RelationId, Select, SetOperator, Test};

/// How a value decides which rows there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    Filter,
    /// Also the array that UNNEST expands.
    Join,
    /// Also DISTINCT.
    Group,
    Order,
}

pub(super) struct Live {
    exprs: Vec<bool>,
    relations: Vec<bool>,
}

impl Live {
    pub fn of(query: &Query) -> Self {
        let mut live = Self {
            exprs: vec![false; query.exprs.len()],
            relations: vec![false; query.relations.len()],
        };
        let mut relations = vec![query.root];
        let mut exprs: Vec<ExprId> = query.column_exprs(query.root).collect();
        loop {
            if let Some(id) = exprs.pop() {
                if !std::mem::replace(&mut live.exprs[id.0], true) {
                    query.operands(id, &mut exprs);
                    if let Kind::Subquery { relation, .. } = query[id].kind {
                        relations.push(relation);
                    }
                }
            } else if let Some(id) = relations.pop() {
                if !std::mem::replace(&mut live.relations[id.0], true) {
                    exprs.extend(query.row_logic(id).into_iter().map(|(_, expr)| expr));
                    relations.extend(query.parents(id));
                }
            } else {
                return live;
            }
        }
    }

    /// In the order in which they were read: each after those that it reads.
    pub fn relations(&self) -> impl Iterator<Item = RelationId> {
        (0..self.relations.len())
            .filter(|&id| self.relations[id])
            .map(RelationId)
    }

    pub fn exprs(&self) -> impl Iterator<Item = ExprId> {
        (0..self.exprs.len())
            .filter(|&id| self.exprs[id])
            .map(ExprId)
    }

    pub fn among(&self, exprs: &[ExprId]) -> Vec<ExprId> {
        exprs
            .iter()
            .copied()
            .filter(|id| self.exprs[id.0])
            .collect()
    }
}

impl Query {
    pub(super) fn column_exprs(&self, relation: RelationId) -> impl Iterator<Item = ExprId> {
        self[relation]
            .declared_columns()
            .iter()
            .map(|column| column.expr)
    }

    /// Adds the expressions that this one's value is computed from.
    pub(super) fn operands(&self, id: ExprId, into: &mut Vec<ExprId>) {
        into.extend(&self[id].args);
        match self[id].kind {
            Kind::Column { source, index, .. } => into.push(self.source_column(source, index)),
            Kind::Subquery { relation, test } if test != Test::Exists => {
                into.extend(self.column_exprs(relation));
            }
            Kind::Previous { recursion, index } => {
                if let Body::Recursion(Some(whole)) = self[recursion].body {
                    into.extend(self[whole].columns.get(index).map(|column| column.expr));
                }
            }
            _ => {}
        }
    }

    /// The relations whose rows this one is made of; not those of its subqueries.
    pub(super) fn parents(&self, id: RelationId) -> Vec<RelationId> {
        match &self[id].body {
            Body::Select(select) => select.sources().iter().map(|&s| self[s].relation).collect(),
            Body::Set(set) => set.branches.clone(),
            Body::Table(_) | Body::Generated(_) | Body::Recursion(_) => Vec::new(),
        }
    }

    /// The subqueries written in a relation's own clauses.
    pub(super) fn subqueries(&self, id: RelationId) -> Vec<ExprId> {
        match &self[id].body {
            Body::Select(select) => {
                let in_joins = select.joins().into_iter().flat_map(|join| &join.subqueries);
                in_joins.chain(&select.found.subqueries).copied().collect()
            }
            Body::Generated(generator) => generator.subqueries.clone(),
            _ => Vec::new(),
        }
    }

    /// Whether DISTINCT or a set operation compares columns that cannot be listed.
    pub(super) fn compares_unlisted(&self, id: RelationId) -> bool {
        let compares_rows = match &self[id].body {
            Body::Select(select) => matches!(select.distinct, Some(Distinct::Rows)),
            Body::Set(set) => set.distinct || set.operator != SetOperator::Union,
            _ => false,
        };
        compares_rows && !self[id].rest.is_empty()
    }

    /// The expressions that decide which rows a relation has, and their order.
    pub(super) fn row_logic(&self, id: RelationId) -> Vec<(Role, ExprId)> {
        let mut logic = Vec::new();
        let with = |role: Role| move |expr: ExprId| (role, expr);
        match &self[id].body {
            Body::Select(select) => {
                logic = clauses(select);
                if let Some(Distinct::Rows) = select.distinct {
                    logic.extend(self.column_exprs(id).map(with(Role::Group)));
                }
            }
            Body::Set(set) if set.distinct || set.operator != SetOperator::Union => {
                let role = if set.operator == SetOperator::Union {
                    Role::Group
                } else {
                    Role::Filter
                };
                let columns = set.branches.iter().flat_map(|&b| self.column_exprs(b));
                logic.extend(columns.map(with(role)));
            }
            Body::Generated(generator) => {
                logic.extend(generator.args.iter().copied().map(with(Role::Join)));
            }
            _ => {}
        }
        if self[id].is_blurred() {
            // Any of these may be among the columns that cannot be traced.
            let columns = self
                .parents(id)
                .into_iter()
                .flat_map(|p| self.column_exprs(p));
            logic.extend(columns.map(with(Role::Filter)));
        }
        logic
    }
}

fn clauses(select: &Select) -> Vec<(Role, ExprId)> {
    let mut logic = Vec::new();
    let mut add = |role: Role, exprs: &[ExprId]| logic.extend(exprs.iter().map(|&e| (role, e)));
    for join in select.joins() {
        add(Role::Join, &join.on);
    }
    add(Role::Join, &select.found.expansions);
    for condition in [select.filter, select.having, select.qualify, select.limit] {
        add(Role::Filter, condition.as_slice());
    }
    if let Some(grouping) = &select.grouping {
        add(Role::Group, &grouping.keys);
        add(Role::Group, &grouping.subtotals);
    }
    if let Some(Distinct::On(keys)) = &select.distinct {
        add(Role::Group, keys);
    }
    for &(key, _) in &select.order {
        add(Role::Order, &[key]);
    }
    logic
}
