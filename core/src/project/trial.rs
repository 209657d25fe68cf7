//! `compat`: a look at what would happen, for a project that may not even load.

use super::flags::Intent;
use super::{CompatOptions, Project};
use crate::compat::{self, CompatResult};
use crate::context::Verb;
use crate::diagnostic::{Code, Result};
use crate::graph::Earlier;

impl Project {
    /// Lists what weirline does not support in this project, and where it would behave otherwise
    /// than dbt. With a manifest of dbt's as `state`, it also compares the graph and the compiled
    /// SQL. It writes no file, and does not connect to the warehouse.
    pub fn compat(&self, options: CompatOptions) -> Result<CompatResult> {
        self.call(
            Intent::of(Verb::Compile, &options),
            options.shared(),
            |call| {
                let (call, loaded) = &match self.prepare(call) {
                    Err(error) if error.code() == Code::Cancelled => return Err(error),
                    Err(error) => {
                        return Ok(compat::unloadable(
                            self.inner.loader.secrets.mask_error(error),
                        ));
                    }
                    Ok(prepared) => prepared,
                };
                let (past, request) = (self.past(options.state(), loaded), options.selection());
                let state = options
                    .state
                    .as_ref()
                    .map(|_| past.manifest())
                    .transpose()?;
                let selected = match request.is_open() {
                    true => (0..loaded.manifest.nodes.len()).collect(),
                    false => request.resolve(call, loaded, &past, |_| true)?.nodes,
                };
                compat::check(
                    self.compiler(call, loaded, selected),
                    state,
                    request.is_open(),
                )
            },
        )
    }
}
