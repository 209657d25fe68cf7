//! `run-operation`: one macro, called by name.

use std::time::Instant;

use super::flags::Intent;
use super::upstream::Scope;
use super::{OperationOptions, OperationResult, Project};
use crate::context::{Renderer, Verb};
use crate::diagnostic::{Code, Error, Result};
use crate::run::{self, NodeResult, RunResult, Status};
use crate::{parse, template};

impl Project {
    /// Calls a macro, and gives what it returns. A macro that fails is a result, not an error.
    ///
    /// As in dbt, what `run_query` sends is committed at once, and a transaction that the macro
    /// opens, as `statement` does, is rolled back unless the macro commits it.
    pub fn run_operation(&self, options: OperationOptions) -> Result<OperationResult> {
        let (mut run, value) = self.operate(&options)?;
        Ok(OperationResult {
            success: run.success,
            cancelled: run.cancelled,
            value,
            error: run.results.pop().and_then(|result| result.error),
            invocation_id: run.invocation_id,
            seconds: run.seconds,
        })
    }

    pub(super) fn operate(
        &self,
        options: &OperationOptions,
    ) -> Result<(RunResult, serde_json::Value)> {
        let name = options.r#macro.as_str();
        if name.is_empty() {
            return Err(Error::new(Code::InvalidOption, "name the macro to call"));
        }
        let intent = Intent::of(Verb::RunOperation, options);
        self.call(intent, options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let started = Instant::now();
            let mut compiler =
                self.compiler_for(call, loaded, Scope::inline(&macro_text(loaded, name)))?;
            let past = self.past(options.state(), loaded);
            past.defer(&mut compiler, false)?;
            let node = parse::operation(&loaded.environment, &loaded.manifest.root, name, "");
            let renderer = |session: &_| {
                let bindings = compiler.bindings.clone();
                Renderer::for_execution(&compiler.runtime, &node, session, bindings)
            };
            let id = compiler.runtime.pool.session("", |session| -> Result<_> {
                Ok(renderer(session).operation(name)?.id.to_string())
            })?;
            let (result, value) = run::timed(&compiler, &node, |session| {
                let value = renderer(session).call_operation(name, &options.args)?;
                Ok((Status::Success, String::new(), as_json(&value)))
            });
            let secrets = &loaded.environment.foundation.secrets;
            let value = secrets.mask_json(&value.unwrap_or_default());
            let results = vec![NodeResult { id, ..result }];
            let seconds = started.elapsed().as_secs_f64();
            let run = RunResult::of(call.invocation.id.clone(), results, seconds);
            let run = Ok(run);
            // A macro that needs no warehouse leaves no trace in one.
            if compiler.runtime.pool.has_connected() {
                self.report(
                    call,
                    loaded,
                    &compiler.runtime.pool,
                    super::reporting::Report::of(call.occasion("run-operation"), &run),
                );
                compiler.runtime.pool.close();
            }
            let run = self.recorded(call, loaded, run?, options.write_artifacts)?;
            Ok((run, value))
        })
    }
}

/// What JSON cannot hold, such as a relation, is given as it prints.
fn as_json(value: &template::Value) -> serde_json::Value {
    template::to_json(value).unwrap_or_else(|_| template::to_str(value).into())
}

/// The files that define a macro of this name.
fn macro_text(loaded: &parse::Loaded, name: &str) -> String {
    let name = name.rsplit('.').next().unwrap_or(name);
    let named = loaded.manifest.macros.all().filter(|it| it.name == name);
    named.map(|it| &*it.origin.text).collect()
}
