//! Checks the type of a function's arguments, and names the one that is wrong.

use minijinja::value::ValueKind;

use super::class::{Class, Instance, Outcome};
use crate::template::{self, Arguments, Fault, Value, fault};

/// How many items a function may take from an iterable, or make.
pub(super) const MAX_ITEMS: usize = 1_000_000;

pub(super) type Items = Box<dyn Iterator<Item = Outcome> + Send + Sync>;

/// The value of one parameter, if the call gave one.
#[derive(Clone)]
pub(super) struct Argument {
    function: &'static str,
    name: &'static str,
    value: Option<Value>,
}

/// Binds a call to parameters, of which the first `required` have no default.
pub(super) fn bind<const N: usize>(
    arguments: &Arguments,
    function: &'static str,
    names: [&'static str; N],
    required: usize,
) -> Outcome<[Argument; N]> {
    let mut values = arguments.bind(function, names, required)?;
    Ok(std::array::from_fn(|index| Argument {
        function,
        name: names[index],
        value: values[index].take(),
    }))
}

/// The argument of a function that has one parameter.
pub(super) fn only(
    arguments: &Arguments,
    function: &'static str,
    name: &'static str,
) -> Outcome<Argument> {
    let [argument] = bind(arguments, function, [name], 1)?;
    Ok(argument)
}

/// The one keyword of a function that takes any number of iterables.
pub(super) fn keyword(
    arguments: &Arguments,
    function: &'static str,
    name: &'static str,
) -> Outcome<Argument> {
    let mut value = None;
    for (given, given_value) in arguments.keywords() {
        if given != name {
            return Err(fault(format!("{function}() has no argument '{given}'")));
        }
        value = Some(given_value.clone());
    }
    Ok(Argument {
        function,
        name,
        value,
    })
}

impl Argument {
    /// `None` when it was left out.
    pub(super) fn value(&self) -> Value {
        self.value.clone().unwrap_or_else(|| Value::from(()))
    }

    pub(super) fn is_given(&self) -> bool {
        self.value.is_some()
    }

    /// The argument, unless it was left out or is `None`.
    pub(super) fn some(&self) -> Option<&Self> {
        let value = self.value.as_ref()?;
        (!value.is_none()).then_some(self)
    }

    pub(super) fn is_true(&self) -> bool {
        self.value.as_ref().is_some_and(Value::is_true)
    }

    pub(super) fn text(&self) -> Outcome<&str> {
        let text = self.value.as_ref().and_then(Value::as_str);
        text.ok_or_else(|| self.is_not("a string"))
    }

    pub(super) fn integer<T: TryFrom<i128>>(&self) -> Outcome<T> {
        let integer = as_integer(&self.value()).ok_or_else(|| self.is_not("an integer"))?;
        T::try_from(integer).map_err(|_| {
            let Self { function, name, .. } = self;
            fault(format!("{function}(): '{name}' is out of range: {integer}"))
        })
    }

    pub(super) fn integer_or<T: TryFrom<i128>>(&self, default: T) -> Outcome<T> {
        self.some().map_or(Ok(default), Self::integer)
    }

    pub(super) fn instance<T: Class>(&self, wanted: &str) -> Outcome<std::sync::Arc<Instance<T>>> {
        T::of(&self.value()).ok_or_else(|| self.is_not(wanted))
    }

    pub(super) fn items(&self) -> Outcome<Vec<Value>> {
        collect(iterate(&self.value())?)
    }

    pub(super) fn is_not(&self, wanted: &str) -> Fault {
        let Self { function, name, .. } = self;
        let found = self.value().kind();
        fault(format!(
            "{function}(): '{name}' must be {wanted}, not {found}"
        ))
    }
}

/// Python's `int`, of which `bool` is a kind. A whole float is not one.
pub(super) fn as_integer(value: &Value) -> Option<i128> {
    match value.kind() {
        ValueKind::Bool => Some(value.is_true().into()),
        _ if value.is_integer() => i128::try_from(value.clone()).ok(),
        _ => None,
    }
}

pub(super) fn as_float(value: &Value) -> Option<f64> {
    let float = || f64::try_from(value.clone()).ok();
    as_integer(value).map(|whole| whole as f64).or_else(float)
}

pub(super) fn iterate(value: &Value) -> Outcome<Items> {
    match value.try_iter() {
        Ok(items) if !value.is_none() => Ok(Box::new(items.checked())),
        _ => Err(fault(format!("{} is not iterable", template::repr(value)))),
    }
}

pub(super) fn collect<T>(items: impl Iterator<Item = Outcome<T>>) -> Outcome<Vec<T>> {
    let items: Vec<T> = items.take(MAX_ITEMS + 1).collect::<Outcome<_>>()?;
    match items.len() {
        0..=MAX_ITEMS => Ok(items),
        _ => Err(too_many_items()),
    }
}

pub(super) fn too_many_items() -> Fault {
    fault(format!("the result has more than {MAX_ITEMS} items"))
}
