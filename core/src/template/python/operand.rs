//! Objects of the host that take part in operators.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use minijinja::value::{DynObject, Enumerator, Object, ObjectRepr};
use minijinja::{State, Value};

use super::BinaryOp;
use crate::template::fault::{Fault, Outcome};

/// What Python's special methods would do. `None` means that the operation does not apply.
pub(crate) trait Operand: Object + Sized {
    /// `reflected` says that `self` is on the right.
    fn binary(
        self: &Arc<Self>,
        _op: BinaryOp,
        _other: &Value,
        _reflected: bool,
    ) -> Option<Result<Value, Fault>> {
        None
    }

    fn compare(self: &Arc<Self>, _other: &Value) -> Option<Ordering> {
        None
    }

    /// Its `str()` is `Object::render`.
    fn repr(self: &Arc<Self>) -> Option<String> {
        None
    }

    /// For `int`, `float`, `round`, `is number` and `%d`.
    fn as_number(self: &Arc<Self>) -> Option<Value> {
        None
    }
}

/// The value prints through `Object::render`, even if it is a mapping or a sequence.
pub(crate) fn operand<T: Operand + 'static>(object: T) -> Value {
    let object = Arc::new(object);
    Value::from_object(Hosted {
        object: DynObject::new(Arc::clone(&object)),
        hooks: Box::new(object),
    })
}

/// The object inside a value, whether or not `operand` made it.
pub(crate) fn downcast<T: 'static>(value: &Value) -> Option<Arc<T>> {
    match value.downcast_object_ref::<Hosted>() {
        Some(hosted) => hosted.object.downcast(),
        None => value.downcast_object(),
    }
}

/// `Operand` as a trait object.
pub(super) trait Hooks: Send + Sync {
    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome>;
    fn compare(&self, other: &Value) -> Option<Ordering>;
    fn repr(&self) -> Option<String>;
    fn as_number(&self) -> Option<Value>;
}

impl<T: Operand> Hooks for Arc<T> {
    fn binary(&self, op: BinaryOp, other: &Value, reflected: bool) -> Option<Outcome> {
        Operand::binary(self, op, other, reflected)
    }

    fn compare(&self, other: &Value) -> Option<Ordering> {
        Operand::compare(self, other)
    }

    fn repr(&self) -> Option<String> {
        Operand::repr(self)
    }

    fn as_number(&self) -> Option<Value> {
        Operand::as_number(self)
    }
}

pub(super) struct Hosted {
    pub(super) object: DynObject,
    hooks: Box<dyn Hooks>,
}

impl Hosted {
    pub(super) fn hooks(value: &Value) -> Option<&dyn Hooks> {
        Some(&*value.downcast_object_ref::<Self>()?.hooks)
    }
}

impl fmt::Debug for Hosted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.fmt(f)
    }
}

impl Object for Hosted {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        self.object.repr()
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.object.get_value(key)
    }

    fn get_value_by_str(self: &Arc<Self>, key: &str) -> Option<Value> {
        self.object.get_value_by_str(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        self.object.enumerate()
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        self.object.enumerator_len()
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.object.is_true()
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        self.object.call(state, args)
    }

    fn call_method(self: &Arc<Self>, state: &mut State, name: &str, args: &[Value]) -> Outcome {
        self.object.call_method(state, name, args)
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        self.hooks.compare(&Value::from_dyn_object(other.clone()))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.object.render(f)
    }
}
