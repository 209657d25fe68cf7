//! Which of Python's types a value has.

use minijinja::Value;
use minijinja::value::{ObjectRepr, ValueKind};

use super::dict::Dict;
use super::fixed::{Fixed, Generator, Range};
use super::lenient::is_undefined;
use super::list::List;
use super::operand::Hosted;
use super::set::Set;
use crate::template::fault::{Fault, Outcome, fault, undefined};

/// The host's own sequences count as lists and its mappings as dicts, though they cannot change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Undefined,
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    List,
    Tuple,
    Dict,
    Set,
    /// The keys, values or items of a dict.
    View,
    Range,
    Generator,
    Operand,
    Other,
}

pub(crate) fn type_of(value: &Value) -> Type {
    let Some(object) = value.as_object() else {
        return match value.kind() {
            ValueKind::String => Type::Str,
            ValueKind::None => Type::None,
            ValueKind::Bool => Type::Bool,
            ValueKind::Number if value.is_integer() => Type::Int,
            ValueKind::Number => Type::Float,
            ValueKind::Bytes => Type::Bytes,
            _ => Type::Undefined,
        };
    };
    if is::<Hosted>(value) {
        return Type::Operand;
    }
    match object.repr() {
        ObjectRepr::Map => Type::Dict,
        ObjectRepr::Seq if is::<List>(value) => Type::List,
        ObjectRepr::Seq if is::<Fixed>(value) || value.is_tuple() => Type::Tuple,
        ObjectRepr::Seq if is::<Range>(value) => Type::Range,
        ObjectRepr::Seq => Type::List,
        ObjectRepr::Iterable if is::<Set>(value) => Type::Set,
        ObjectRepr::Iterable if is::<Fixed>(value) => Type::View,
        ObjectRepr::Iterable => Type::Generator,
        _ if is_undefined(value) => Type::Undefined,
        _ => Type::Other,
    }
}

pub(super) fn is<T: 'static>(value: &Value) -> bool {
    value.downcast_object_ref::<T>().is_some()
}

pub(crate) fn type_name(value: &Value) -> &'static str {
    match type_of(value) {
        Type::Undefined => "Undefined",
        Type::None => "NoneType",
        Type::Bool => "bool",
        Type::Int => "int",
        Type::Float => "float",
        Type::Str => "str",
        Type::Bytes => "bytes",
        Type::List => "list",
        Type::Dict => "dict",
        Type::Set => "set",
        Type::Tuple | Type::View => value.downcast_object_ref().map_or("tuple", Fixed::name),
        Type::Range => "range",
        Type::Generator => "generator",
        Type::Operand | Type::Other => {
            let hosted = value.downcast_object_ref::<Hosted>().map(|it| &it.object);
            let path = hosted
                .or(value.as_object())
                .map_or("object", |it| it.type_name());
            let path = path.split('<').next().unwrap_or(path);
            path.rsplit("::").next().unwrap_or(path)
        }
    }
}

/// Whether this module supplies all the value's methods.
pub(crate) fn is_builtin(value: &Value) -> bool {
    value.as_object().is_none()
        || is::<List>(value)
        || is::<Dict>(value)
        || is::<Fixed>(value)
        || is::<Set>(value)
}

/// Objects do not say whether they can be called, so any that is no kind of data counts.
pub(crate) fn is_callable(value: &Value) -> bool {
    matches!(type_of(value), Type::Other | Type::Undefined) && !is::<super::dict::Namespace>(value)
}

/// Python's `is`. Values with no identity here are the same when equal in type and value.
pub(crate) fn is_same(left: &Value, right: &Value) -> bool {
    fn same<T: 'static>(left: &Value, right: &Value) -> Option<bool> {
        let left: &T = left.downcast_object_ref()?;
        Some(
            right
                .downcast_object_ref()
                .is_some_and(|right| std::ptr::eq(left, right)),
        )
    }
    let identical = same::<List>(left, right)
        .or_else(|| same::<Dict>(left, right))
        .or_else(|| same::<Fixed>(left, right))
        .or_else(|| same::<Set>(left, right))
        .or_else(|| same::<Generator>(left, right))
        .or_else(|| same::<Hosted>(left, right));
    identical.unwrap_or_else(|| match type_of(left) {
        Type::Undefined => false,
        Type::Other | Type::Generator => left == right,
        own => own == type_of(right) && super::equal(left, right).unwrap_or(false),
    })
}

/// The error for a value of the wrong type. `{}` in the message stands for the type's name.
pub(crate) fn misuse(value: &Value, message: &str) -> Fault {
    if is_undefined(value) {
        return undefined();
    }
    fault(message.replace("{}", type_name(value)))
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    pub(crate) fn of(value: &Value) -> Option<Self> {
        if value.is_integer()
            && let Ok(whole) = i128::try_from(value.clone())
        {
            return Some(Self::Int(whole));
        }
        if value.is_number() {
            return f64::try_from(value.clone()).ok().map(Self::Float);
        }
        let is_bool = value.as_object().is_none() && value.kind() == ValueKind::Bool;
        is_bool.then(|| Self::Int(value.is_true().into()))
    }

    /// Also takes an operand that stands for a number.
    pub(crate) fn like(value: &Value) -> Option<Self> {
        Self::of(value).or_else(|| Self::of(&Hosted::hooks(value)?.as_number()?))
    }

    /// Python's `int()`.
    pub(crate) fn truncated(self) -> Outcome<Self> {
        match self {
            Self::Int(_) => Ok(self),
            Self::Float(float) if float.abs() < i128::MAX as f64 => Ok(Self::Int(float as i128)),
            Self::Float(float) if float.is_finite() => Err(super::arithmetic::too_large()),
            Self::Float(float) => Err(fault(format!("{float} cannot be made an integer"))),
        }
    }

    pub(crate) fn float(self) -> f64 {
        match self {
            Self::Int(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(whole) => int(whole),
            Number::Float(float) => float.into(),
        }
    }
}

pub(crate) fn int(whole: i128) -> Value {
    i64::try_from(whole).map_or_else(|_| whole.into(), Value::from)
}

/// An argument that must be a whole number. Larger ones are clamped, which no index can tell.
pub(crate) fn integer(value: &Value) -> Outcome<i64> {
    const BOUND: i128 = 1 << 60;
    match Number::of(value) {
        Some(Number::Int(whole)) => Ok(whole.clamp(-BOUND, BOUND) as i64),
        _ => Err(misuse(value, "'{}' object cannot be read as an integer")),
    }
}

/// A width or a number of repetitions. A negative one is zero.
pub(crate) fn count(value: &Value) -> Outcome<usize> {
    Ok(usize::try_from(integer(value)?.max(0)).unwrap_or(usize::MAX))
}
