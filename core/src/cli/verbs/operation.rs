//! `run-operation`: one macro, called by name.

use clap::Args;

use crate::cli::Exit;
use crate::cli::session::{Session, call_options, mapping};
use crate::diagnostic::Result;
use crate::project::OperationOptions;

#[derive(Debug, Args)]
pub(crate) struct Operation {
    /// The macro, as in grant_all or audit.compare
    #[arg(value_name = "MACRO")]
    name: String,
    /// Its arguments, as a YAML mapping
    #[arg(long, value_name = "YAML")]
    args: Option<String>,
}

/// As in dbt, only what the macro logs is printed. Its value is in the JSON.
pub(super) fn operation(flags: Operation, session: &Session) -> Result<Exit> {
    let state = session.state()?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        OperationOptions {
            r#macro: flags.name,
            args: mapping("--args", flags.args.as_deref())?,
            state: state.state,
            defer: state.defer,
            defer_state: state.defer_state,
            favor_state: state.favor_state,
            write_artifacts: session.write_artifacts,
        }
    );
    let result = call.end(call.project.run_operation(options))?;
    result
        .error
        .iter()
        .for_each(|it| session.console.problem(it));
    session.console.document(&result);
    Ok(Exit::after(result.success, result.cancelled))
}
