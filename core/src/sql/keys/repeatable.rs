//! Finds what could make a query give other rows although its inputs are the same.

use super::Obstacle;
use crate::sql::functions::Nature;
use crate::sql::live::Live;
use crate::sql::tree::{Aggregate, Body, Distinct, Expr, ExprId, Kind, Query, RelationId, Test};

/// The first such thing, by line.
pub(super) fn unrepeatable(query: &Query, live: &Live) -> Option<Obstacle> {
    // Even where its value is not used, an unknown function may aggregate or return several rows.
    let unknown = query.exprs.iter().filter_map(unknown_function);
    let exprs = live.exprs().filter_map(|id| {
        Some(Obstacle::new(
            query[id].line,
            expression(query, &query[id])?,
        ))
    });
    let relations = live.relations().filter_map(|id| relation(query, id));
    relations
        .chain(unknown)
        .chain(exprs)
        .min_by_key(|obstacle| obstacle.line)
}

/// A call or an operator as its user would name it.
fn label(expr: &Expr) -> &str {
    let name = expr
        .form
        .trim_start_matches("ungrouped")
        .trim_matches(['\0', ' ']);
    name.split(['(', '\0']).next().unwrap_or_default()
}

fn unknown_function(expr: &Expr) -> Option<Obstacle> {
    let reason = || format!("`{}` is not known to be deterministic", label(expr));
    matches!(expr.kind, Kind::Function(Nature::Unknown)).then(|| Obstacle::new(expr.line, reason()))
}

fn expression(query: &Query, expr: &Expr) -> Option<String> {
    let name = label(expr);
    match &expr.kind {
        Kind::Unknown => Some(format!("it is not known what `{name}` refers to")),
        Kind::Function(Nature::Volatile) => Some(format!("`{name}` changes from run to run")),
        Kind::Aggregate(call) => {
            aggregate(query, expr, call).map(|fault| format!("`{name}` {fault}"))
        }
        Kind::Subquery {
            relation,
            test: Test::List,
        } if query[*relation]
            .select()
            .is_none_or(|select| select.order.is_empty()) =>
        {
            Some("an array is made from a subquery without ORDER BY".to_owned())
        }
        _ => None,
    }
}

fn aggregate(query: &Query, expr: &Expr, call: &Aggregate) -> Option<&'static str> {
    let window = call.window.as_ref();
    let window_is_ordered = window.is_some_and(|window| {
        let order = expr.args[window.order.clone()].iter().copied();
        orders(query, order, &expr.args[window.partition.clone()])
    });
    let own_order = expr.args[call.order.clone()].iter().copied();
    let lacks_order = (call.nature == Nature::Ordered && !orders(query, own_order, &[]))
        || window.is_some_and(|window| window.counts_rows);
    match call.nature {
        Nature::Aggregate | Nature::Ordered if lacks_order && !window_is_ordered => {
            Some("depends on the order of rows, and has no ORDER BY")
        }
        Nature::Aggregate | Nature::Ordered => None,
        _ => Some("is not known to be deterministic"),
    }
}

/// Whether any sort key can differ among rows that agree on `fixed`.
fn orders(query: &Query, mut keys: impl Iterator<Item = ExprId>, fixed: &[ExprId]) -> bool {
    keys.any(|key| {
        let is_constant = match query[query.definition(key)].kind {
            Kind::Subquery { relation, .. } => query[relation].reach.is_none(),
            ref kind => matches!(kind, Kind::Literal),
        };
        !is_constant && !fixed.iter().any(|&other| query.same_value(key, other))
    })
}

fn relation(query: &Query, id: RelationId) -> Option<Obstacle> {
    let relation = &query[id];
    let reason = match &relation.body {
        Body::Table(input) if query.inputs[*input].table.is_none() => {
            let name = query.inputs[*input].name.join(".");
            format!("{name} is no model or source, so a change in it would go unseen")
        }
        Body::Generated(generator) if !generator.pure => {
            format!("it reads from the table function `{}`", generator.name)
        }
        Body::Recursion(_) => "a CTE is recursive".to_owned(),
        _ if relation.is_blurred() => "some of its columns cannot be traced".to_owned(),
        Body::Select(select) => {
            let order = || select.order.iter().map(|&(key, _)| key);
            match (&select.distinct, select.limit) {
                _ if select.sample.is_some() => {
                    "a table is sampled, or read as of another time".into()
                }
                (Some(Distinct::On(keys)), _) if !orders(query, order(), keys) => {
                    "DISTINCT ON has no ORDER BY that picks its row".to_owned()
                }
                (_, Some(limit)) if !orders(query, order(), &[]) => {
                    return Some(Obstacle::new(query[limit].line, "LIMIT has no ORDER BY"));
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(Obstacle::new(relation.line, reason))
}
