//! Tests of the engine through what the module exports, and the set-up that they share.

mod blocks;
mod cases;
mod errors;
mod host;
mod limits;
mod properties;

use super::{Engine, Macro, STACK_SIZE, Source, Undefined, Value, dict};
use crate::diagnostic::{Diagnostic, Result};

fn model(text: &str) -> Source<'_> {
    Source {
        path: "model.sql",
        text,
        first_line: 1,
    }
}

fn compile(macros: &str) -> Result<Vec<(String, std::sync::Arc<Macro>)>> {
    let found = super::blocks("macros.sql", macros, &["macro", "test", "materialization"])?;
    let compiled = found.into_iter().map(|block| {
        let compiled = Macro::compile(&Engine::new(), "macros.sql", macros, &block)?;
        Ok((block.name, compiled))
    });
    compiled.collect()
}

/// The macros of a file, `this`, and any other values.
fn globals_of(macros: &str, others: &[(&str, Value)]) -> Result<Value> {
    let mut entries = vec![("this".into(), "T".into())];
    for (name, compiled) in compile(macros)? {
        entries.push((name.into(), compiled.value()));
    }
    entries.extend(
        others
            .iter()
            .map(|(name, it)| (Value::from(*name), it.clone())),
    );
    Ok(dict(entries))
}

fn render(macros: &str, others: &[(&str, Value)], template: &str) -> Result<String> {
    let globals = globals_of(macros, others)?;
    Engine::new().render(model(template), &globals, Undefined::Strict)
}

fn failure<T: std::fmt::Debug>(outcome: Result<T>) -> Diagnostic {
    outcome.unwrap_err().diagnostics()[0].clone()
}

/// Runs on the stack that the engine asks its callers for.
fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        thread.spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}
