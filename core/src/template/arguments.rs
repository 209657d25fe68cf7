//! Python's calling convention, for functions written in Rust.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Kwargs, Object, ObjectRepr};
use minijinja::{State, Value};

use super::fault::{Fault, Outcome, fault, hinted};
use crate::diagnostic::counted;

/// The positional and keyword arguments of one call.
#[derive(Debug, Clone, Default)]
pub(crate) struct Arguments {
    pub(super) positional: Vec<Value>,
    pub(super) keywords: Vec<(String, Value)>,
}

impl Arguments {
    /// Splits off the keywords, which minijinja passes as a last argument.
    pub(crate) fn new(args: &[Value]) -> Self {
        let (positional, keywords) = split(args);
        Self {
            positional: positional.to_vec(),
            keywords,
        }
    }

    pub(crate) fn positional(&self) -> &[Value] {
        &self.positional
    }

    pub(crate) fn keywords(&self) -> &[(String, Value)] {
        &self.keywords
    }

    /// Binds by position or name. The first `required` must be given.
    pub(crate) fn bind<const N: usize>(
        &self,
        function: &str,
        names: [&str; N],
        required: usize,
    ) -> Result<[Option<Value>; N], Fault> {
        let bound = self.as_args().bind(function, names, required)?;
        Ok(bound.map(Option::<&Value>::cloned))
    }

    /// In minijinja's convention, for `Value::call`.
    pub(crate) fn packed(&self) -> Vec<Value> {
        pack(&self.positional, &self.keywords)
    }

    pub(super) fn as_args(&self) -> Args<'_> {
        Args {
            positional: &self.positional,
            keywords: &self.keywords,
        }
    }
}

/// `Arguments::bind` for arguments in minijinja's convention. Without keywords it allocates nothing.
pub(crate) fn bind<const N: usize>(
    args: &[Value],
    function: &str,
    names: [&str; N],
    required: usize,
) -> Result<[Option<Value>; N], Fault> {
    let (positional, keywords) = split(args);
    let args = Args {
        positional,
        keywords: &keywords,
    };
    let bound = args.bind(function, names, required)?;
    Ok(bound.map(Option::<&Value>::cloned))
}

fn pack(positional: &[Value], keywords: &[(String, Value)]) -> Vec<Value> {
    let keywords = (!keywords.is_empty()).then(|| Kwargs::from_iter(keywords.iter().cloned()));
    let positional = positional.iter().cloned();
    positional.chain(keywords.map(Value::from)).collect()
}

fn split(args: &[Value]) -> (&[Value], Vec<(String, Value)>) {
    let Some((last, positional)) = args.split_last().filter(|(last, _)| last.is_kwargs()) else {
        return (args, Vec::new());
    };
    let pairs = last.as_object().and_then(|object| object.try_iter_pairs());
    let pairs = pairs.into_iter().flatten();
    let keywords = pairs.map(|(name, value)| (name.to_string(), value));
    (positional, keywords.collect())
}

/// Arguments that are borrowed, so that the engine's own calls allocate nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Args<'a> {
    pub(super) positional: &'a [Value],
    pub(super) keywords: &'a [(String, Value)],
}

impl<'a> Args<'a> {
    pub(super) fn of(positional: &'a [Value]) -> Self {
        Self {
            positional,
            keywords: &[],
        }
    }

    /// Runs `call` on arguments that came in minijinja's convention.
    pub(super) fn unpacked(args: &[Value], call: impl FnOnce(Args) -> Outcome) -> Outcome {
        let (positional, keywords) = split(args);
        call(Args {
            positional,
            keywords: &keywords,
        })
    }

    /// Runs `call` on these arguments in minijinja's convention.
    pub(super) fn packed(self, call: impl FnOnce(&[Value]) -> Outcome) -> Outcome {
        if self.keywords.is_empty() {
            return call(self.positional);
        }
        call(&pack(self.positional, self.keywords))
    }

    pub(super) fn bind<const N: usize>(
        self,
        function: &str,
        names: [&str; N],
        required: usize,
    ) -> Outcome<[Option<&'a Value>; N]> {
        let given = self.positional.len();
        let misuse = |problem: String| {
            let hint = format!("it is called as {function}({})", names.join(", "));
            hinted(format!("{function}() {problem}"), hint)
        };
        if given > N {
            let most = counted(N, "argument");
            let problem = format!("takes at most {most} ({given} given)");
            return Err(misuse(problem));
        }
        let mut bound = std::array::from_fn(|index| self.positional.get(index));
        for (key, value) in self.keywords {
            let Some(index) = names.iter().position(|name| name == key) else {
                let problem = format!("got an unexpected keyword argument '{key}'");
                return Err(misuse(problem));
            };
            if bound[index].replace(value).is_some() {
                return Err(misuse(format!("got multiple values for argument '{key}'")));
            }
        }
        match bound.iter().take(required).position(Option::is_none) {
            Some(index) => {
                let problem = format!("is missing the required argument '{}'", names[index]);
                Err(misuse(problem))
            }
            None => Ok(bound),
        }
    }

    /// Binds arguments that are all required.
    pub(super) fn exactly<const N: usize>(
        self,
        function: &str,
        names: [&str; N],
    ) -> Outcome<[&'a Value; N]> {
        Ok(self.bind(function, names, N)?.map(required))
    }

    pub(super) fn none(self, function: &str) -> Outcome<()> {
        self.exactly(function, []).map(|[]| ())
    }

    pub(super) fn only_positional(self, function: &str) -> Outcome<&'a [Value]> {
        if self.keywords.is_empty() {
            return Ok(self.positional);
        }
        Err(fault(format!("{function}() takes no keyword arguments")))
    }
}

/// An argument that `bind` has already found to be present.
pub(super) fn required(argument: Option<&Value>) -> &Value {
    static ABSENT: Value = Value::UNDEFINED;
    argument.unwrap_or(&ABSENT)
}

/// An optional argument for which `none` means the default.
pub(super) fn given(argument: Option<&Value>) -> Option<&Value> {
    argument.filter(|value| !value.is_none())
}

pub(super) fn flag(argument: Option<&Value>) -> bool {
    argument.is_some_and(Value::is_true)
}

type Body = dyn Fn(&mut State, Arguments) -> Outcome + Send + Sync;

pub(super) struct Function {
    name: &'static str,
    body: Box<Body>,
}

/// A function that templates can call.
pub(crate) fn function(
    name: &'static str,
    body: impl Fn(&mut State, Arguments) -> Result<Value, Fault> + Send + Sync + 'static,
) -> Value {
    let body = Box::new(body);
    Value::from_object(Function { name, body })
}

impl Function {
    pub(super) fn invoke(&self, state: &mut State, args: Args) -> Outcome {
        let arguments = Arguments {
            positional: args.positional.to_vec(),
            keywords: args.keywords.to_vec(),
        };
        (self.body)(state, arguments)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<function {}>", self.name)
    }
}

impl Object for Function {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Outcome {
        (self.body)(state, Arguments::new(args))
    }
}
