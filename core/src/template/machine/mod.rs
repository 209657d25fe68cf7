//! Compiles scripts to minijinja's instructions and runs them.
//!
//! Only this folder uses `minijinja::machinery`, which may change in any release.

mod builder;
mod expressions;
mod literal;
mod loops;
mod statements;
mod survey;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use minijinja::machinery::{self, Instructions, ast};
use minijinja::{AutoEscape, Environment, State, Value};
use self_cell::self_cell;

pub(super) use literal::literal;
pub(super) use survey::{Survey, survey};

use super::arguments::Args;
use super::fault::{Outcome, hinted};
use super::runtime::Signature;
use super::syntax::Script;
use super::{Undefined, limits, python};
use builder::Builder;

/// It holds no filters, tests or globals: compiled code calls those directly.
static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::empty();
    environment.set_debug(false);
    environment.set_formatter(|out, _, value| {
        let text = python::text(value)?;
        limits::write(text.len())?;
        Ok(out.write_str(&text)?)
    });
    environment.set_unknown_method_callback(|state, receiver, name, args| {
        Args::unpacked(args, |args| {
            python::call_builtin_method(state, receiver, name, args)
        })
    });
    environment
});

/// What a script is compiled as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form<'a> {
    Text,
    Native,
    /// The one macro that the script defines, under this name.
    Macro(&'a str),
}

/// The code of a template, a macro, or a block that runs in a frame of its own.
struct Routine<'s> {
    instructions: Instructions<'s>,
    signature: Signature,
}

type Routines<'s> = Vec<Routine<'s>>;

self_cell!(
    struct Code {
        owner: Arc<Script>,
        #[covariant]
        dependent: Routines,
    }
);

/// A compiled script.
pub(super) struct Program {
    code: Code,
    pub(super) undefined: Undefined,
}

/// What a routine printed, and what it returned.
pub(super) struct Finished {
    pub(super) text: String,
    returned: Option<Value>,
}

impl Finished {
    pub(super) fn into_value(self) -> Value {
        self.returned.unwrap_or_else(|| self.text.into())
    }
}

impl Program {
    pub(super) fn compile(
        script: Arc<Script>,
        form: Form,
        undefined: Undefined,
    ) -> Outcome<Arc<Self>> {
        let code = Code::try_new(script, |script| generate(script, form))?;
        Ok(Arc::new(Self { code, undefined }))
    }

    pub(super) fn script(&self) -> &Script {
        self.code.borrow_owner()
    }

    /// The routine of the script as a whole, which is finished last.
    pub(super) fn main(&self) -> usize {
        self.code.borrow_dependent().len() - 1
    }

    pub(super) fn signature(&self, routine: usize) -> &Signature {
        &self.code.borrow_dependent()[routine].signature
    }

    /// `names` answers for every variable that the routine has not assigned.
    pub(super) fn run(&self, routine: usize, names: Value) -> Outcome<Finished> {
        let routine = &self.code.borrow_dependent()[routine];
        let mut text = String::with_capacity(routine.signature.text_size);
        let returned = eval(&routine.instructions, names, &mut text, |top, _| top)?;
        Ok(Finished { text, returned })
    }
}

/// Gives `work` a state over `names`, for calls that come from outside any template.
pub(super) fn with_state(names: Value, work: impl FnOnce(&mut State) -> Outcome) -> Outcome {
    static EMPTY: LazyLock<Instructions> = LazyLock::new(|| Instructions::new("", ""));
    eval(&EMPTY, names, &mut String::new(), |_, state| work(state))?
}

fn eval<T>(
    code: &Instructions,
    names: Value,
    text: &mut String,
    then: impl FnOnce(Option<Value>, &mut State) -> T,
) -> Outcome<T> {
    let blocks = BTreeMap::new();
    let out = &mut machinery::make_string_output(text);
    let escape = AutoEscape::None;
    let (top, mut state) = machinery::eval(&ENVIRONMENT, code, names, &blocks, out, escape)?;
    Ok(then(top, &mut state))
}

/// Runs `work` on the top-level statements of a script.
fn parsed<'s, T>(
    script: &'s Script,
    work: impl FnOnce(&[ast::Stmt<'s>]) -> Outcome<T>,
) -> Outcome<T> {
    match machinery::parse(script.code(), "", Default::default()) {
        Ok(ast::Stmt::Template(template)) => work(&template.children),
        Ok(statement) => work(&[statement]),
        Err(complaint) => Err(script.syntax_error(&complaint)),
    }
}

fn definition<'t, 's>(script: &Script, body: &'t [ast::Stmt<'s>]) -> Outcome<&'t ast::Macro<'s>> {
    let found = body.iter().find_map(|statement| match statement {
        ast::Stmt::Macro(definition) => Some(&**definition),
        _ => None,
    });
    let missing = || hinted("this block is no macro", "define it with {% macro %}");
    found.ok_or_else(|| script.place(&missing(), 0))
}

fn generate<'s>(script: &'s Script, form: Form) -> Outcome<Routines<'s>> {
    parsed(script, |body| {
        let mut routines = Vec::new();
        let mut builder = Builder::new(script.code(), &mut routines);
        match form {
            Form::Text | Form::Native => builder.template(body, form == Form::Native),
            Form::Macro(name) => builder.library_macro(name, definition(script, body)?),
        }
        builder.finish();
        Ok(routines)
    })
}
