//! Equality, order and membership.

use std::cmp::Ordering;

use minijinja::Value;
use minijinja::value::ValueKind;

use super::dict::{Namespace, lookup};
use super::fixed::{Fixed, Flavour};
use super::operand::Hosted;
use super::set::{Set, is_subset};
use super::types::{Number, Type, is_same, misuse, type_name, type_of};
use super::{entries, is_undefined, items, iterate};
use crate::template::fault::{Outcome, hinted, undefined, valid};
use crate::template::limits;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub(crate) fn holds(self, left: &Value, right: &Value) -> Outcome<bool> {
        let (sign, accepts): (_, fn(Ordering) -> bool) = match self {
            Self::Equal => return equal(left, right),
            Self::Unequal => return Ok(!equal(left, right)?),
            Self::In => return contains(right, left),
            Self::NotIn => return Ok(!contains(right, left)?),
            Self::Less => ("<", Ordering::is_lt),
            Self::AtMost => ("<=", Ordering::is_le),
            Self::Greater => (">", Ordering::is_gt),
            Self::AtLeast => (">=", Ordering::is_ge),
        };
        Ok(order(left, right, sign, 0)?.is_some_and(accepts))
    }
}

pub(crate) fn equal(left: &Value, right: &Value) -> Outcome<bool> {
    equal_at(left, right, 0)
}

fn equal_at(left: &Value, right: &Value, depth: usize) -> Outcome<bool> {
    if let (Some(a), Some(b)) = (left.as_bytes(), right.as_bytes()) {
        limits::scan(left)?;
        return Ok(a == b && left.kind() == right.kind());
    }
    if let Some(ordering) = order_of_scalars(left, right) {
        return Ok(ordering == Some(Ordering::Equal));
    }
    let types = (type_of(left), type_of(right));
    match types {
        (Type::Undefined, Type::Undefined) | (Type::None, Type::None) => Ok(true),
        (Type::List, Type::List) | (Type::Tuple, Type::Tuple) | (Type::Range, Type::Range) => {
            Ok(left.len() == right.len() && first_difference(left, right, depth)?.is_none())
        }
        (Type::Dict, Type::Dict) => equal_dicts(left, right, depth),
        _ if is_set_like(left) && is_set_like(right) => {
            Ok(left.len() == right.len() && is_subset(left, right)?)
        }
        (Type::Other, Type::Other) => Ok(same_object(left, right)),
        (Type::Operand, Type::Operand) | (Type::Generator, Type::Generator) => {
            Ok(is_same(left, right))
        }
        _ => Ok(false),
    }
}

fn same_object(left: &Value, right: &Value) -> bool {
    match [left, right].map(Value::downcast_object_ref::<Namespace>) {
        [None, None] => left == right,
        [Some(left), Some(right)] => std::ptr::eq(left, right),
        _ => false,
    }
}

fn equal_dicts(left: &Value, right: &Value, depth: usize) -> Outcome<bool> {
    let depth = limits::descend(depth)?;
    if left.len() != right.len() {
        return Ok(false);
    }
    for (key, value) in entries(left)? {
        match lookup(right, &key)? {
            Some(other) if equal_at(&value, &other, depth)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

fn first_difference(left: &Value, right: &Value, depth: usize) -> Outcome<Option<[Value; 2]>> {
    let depth = limits::descend(depth)?;
    for (a, b) in items(left)?.into_iter().zip(items(right)?) {
        if !equal_at(&a, &b, depth)? {
            return Ok(Some([a, b]));
        }
    }
    Ok(None)
}

pub(super) fn is_set_like(value: &Value) -> bool {
    let is_view = |view: &Fixed| matches!(view.flavour, Flavour::Keys | Flavour::Items);
    type_of(value) == Type::Set || value.downcast_object_ref().is_some_and(is_view)
}

/// The order of numbers and of operands. The inner `None` is that of NaN.
fn order_of_scalars(left: &Value, right: &Value) -> Option<Option<Ordering>> {
    let forward = || Hosted::hooks(left)?.compare(right);
    let backward = || Some(Hosted::hooks(right)?.compare(left)?.reverse());
    if let Some(ordering) = forward().or_else(backward) {
        return Some(Some(ordering));
    }
    Some(match (Number::like(left)?, Number::like(right)?) {
        (Number::Int(a), Number::Int(b)) => Some(a.cmp(&b)),
        (Number::Float(a), Number::Float(b)) => a.partial_cmp(&b),
        (Number::Int(a), Number::Float(b)) => order_exactly(a, b),
        (Number::Float(a), Number::Int(b)) => order_exactly(b, a).map(Ordering::reverse),
    })
}

/// A large integer rounds as it becomes a float, so a tie is settled as integers.
fn order_exactly(whole: i128, float: f64) -> Option<Ordering> {
    let rough = (whole as f64).partial_cmp(&float)?;
    Some(rough.then_with(|| whole.cmp(&(float as i128))))
}

fn order(left: &Value, right: &Value, sign: &str, depth: usize) -> Outcome<Option<Ordering>> {
    if let (Some(a), Some(b)) = (left.as_str(), right.as_str()) {
        limits::scan(left)?;
        return Ok(Some(a.cmp(b)));
    }
    if let Some(ordering) = order_of_scalars(left, right) {
        return Ok(ordering);
    }
    match (type_of(left), type_of(right)) {
        (Type::List, Type::List) | (Type::Tuple, Type::Tuple) => {
            match first_difference(left, right, depth)? {
                Some([a, b]) => order(&a, &b, sign, limits::descend(depth)?),
                None => Ok(Some(left.len().cmp(&right.len()))),
            }
        }
        _ if is_set_like(left) && is_set_like(right) => {
            let is_nested = is_subset(left, right)? || is_subset(right, left)?;
            Ok(is_nested.then(|| left.len().cmp(&right.len())))
        }
        _ if is_undefined(left) || is_undefined(right) => Err(undefined()),
        _ => {
            let (a, b) = (type_name(left), type_name(right));
            let message = format!("'{sign}' is not supported between '{a}' and '{b}'");
            let hint = if left.is_none() || right.is_none() {
                "guard the comparison with `is not none`"
            } else {
                "convert one side first, as with `| int` or `| string`"
            };
            Err(hinted(message, hint))
        }
    }
}

fn contains(container: &Value, member: &Value) -> Outcome<bool> {
    if let Some(text) = container.as_str() {
        limits::scan(container)?;
        let needs_text = || misuse(member, "only a string can be in a string, not '{}'");
        return Ok(text.contains(member.as_str().ok_or_else(needs_text)?));
    }
    if container.kind() == ValueKind::Map {
        return Ok(lookup(container, member)?.is_some());
    }
    if let Some(set) = container.downcast_object_ref::<Set>() {
        return set.contains(member);
    }
    for (index, item) in iterate(container)?.enumerate() {
        if index % 16 == 15 {
            limits::items(16)?;
        }
        if equal(&valid(item)?, member)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A stable sort by a key.
pub(crate) fn sort(
    items: Vec<Value>,
    reverse: bool,
    mut key: impl FnMut(&Value) -> Outcome,
) -> Outcome<Vec<Value>> {
    let keys: Vec<Value> = items.iter().map(&mut key).collect::<Outcome<_>>()?;
    let places: Vec<usize> = (0..items.len()).collect();
    let sorted = merge_sort(&places, &|a, b| {
        let (a, b) = if reverse { (b, a) } else { (a, b) };
        Comparison::Less.holds(&keys[a], &keys[b])
    })?;
    Ok(sorted.into_iter().map(|at| items[at].clone()).collect())
}

/// The standard sorts cannot stop at an error, and panic when the order is not total.
fn merge_sort(
    places: &[usize],
    is_before: &dyn Fn(usize, usize) -> Outcome<bool>,
) -> Outcome<Vec<usize>> {
    if places.len() < 2 {
        return Ok(places.to_vec());
    }
    limits::items(places.len())?;
    let (left, right) = places.split_at(places.len() / 2);
    let (left, right) = (merge_sort(left, is_before)?, merge_sort(right, is_before)?);
    let (mut left, mut right) = (&left[..], &right[..]);
    let mut merged = Vec::with_capacity(places.len());
    while let ([a, ..], [b, ..]) = (left, right) {
        let side = if is_before(*b, *a)? {
            &mut right
        } else {
            &mut left
        };
        merged.extend(side.split_off_first());
    }
    merged.extend(left.iter().chain(right));
    Ok(merged)
}
