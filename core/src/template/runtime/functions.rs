//! The functions that every template has.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use minijinja::value::{Object, ObjectRepr};
use minijinja::{ErrorKind, State, Value};

use crate::template::arguments::{Args, function};
use crate::template::fault::{Outcome, fault, returning};
use crate::template::python;

type Builtin = fn(Args) -> Outcome;

static FUNCTIONS: LazyLock<[(&str, Value); 6]> = LazyLock::new(|| {
    let all: [(&str, Builtin); 6] = [
        ("range", python::range),
        ("dict", python::dict_from),
        ("namespace", python::namespace),
        ("cycler", cycler),
        ("joiner", joiner),
        ("return", |args| {
            let [value] = args.exactly("return", ["data"])?;
            Err(returning(value.clone()))
        }),
    ];
    all.map(|(name, body)| (name, function(name, move |_, args| body(args.as_args()))))
});

pub(super) fn named(name: &str) -> Option<Value> {
    let (_, function) = FUNCTIONS.iter().find(|(known, _)| *known == name)?;
    Some(function.clone())
}

/// `return`, as a value. Calling it ends the nearest running macro.
pub(crate) fn return_function() -> Value {
    named("return").unwrap_or_default()
}

fn joiner(args: Args) -> Outcome {
    let [separator] = args.bind("joiner", ["sep"], 0)?;
    let separator = Value::from(separator.map_or(Ok(", ".into()), python::text)?);
    let used = AtomicBool::new(false);
    Ok(function("joiner", move |_, _| {
        if used.swap(true, Ordering::Relaxed) {
            return Ok(separator.clone());
        }
        Ok("".into())
    }))
}

fn cycler(args: Args) -> Outcome {
    let items = args.only_positional("cycler")?;
    if items.is_empty() {
        return Err(fault("cycler() needs at least one item"));
    }
    Ok(Value::from_object(Cycler {
        items: python::tuple(items.iter().cloned()),
        length: items.len(),
        turns: AtomicUsize::new(0),
    }))
}

struct Cycler {
    items: Value,
    length: usize,
    turns: AtomicUsize,
}

impl std::fmt::Debug for Cycler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("<Cycler>")
    }
}

impl Object for Cycler {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let position = self.turns.load(Ordering::Relaxed) % self.length;
        match key.as_str()? {
            "current" => self.items.get_item_by_index(position).ok(),
            "items" => Some(self.items.clone()),
            "pos" => Some(position.into()),
            _ => None,
        }
    }

    fn call_method(self: &Arc<Self>, _: &mut State, name: &str, _: &[Value]) -> Outcome {
        match name {
            "next" => {
                let turn = self.turns.fetch_add(1, Ordering::Relaxed);
                self.items.get_item_by_index(turn % self.length)
            }
            "reset" => {
                self.turns.store(0, Ordering::Relaxed);
                Ok(().into())
            }
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}
