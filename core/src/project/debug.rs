//! `debug`: whether the settings load and the warehouse answers.

use std::path::Path;
use std::sync::Arc;

use super::{DebugResult, DebugStep, OpenOptions, Project};
use crate::context::Verb;
use crate::diagnostic::{Code, Error, Result};
use crate::parse::Setup;
use crate::warehouse::Pool;

impl Project {
    /// Checks dbt_project.yml, the profile and the connection. It reads no model, so it also works
    /// on a project that does not open.
    pub fn debug(folder: impl AsRef<Path>, options: OpenOptions) -> DebugResult {
        let mut steps = Vec::new();
        if let Err(error) =
            Self::unloaded(folder, options).and_then(|project| project.try_steps(&mut steps))
        {
            steps.push(failed(error, steps.is_empty()));
        }
        DebugResult {
            success: steps.iter().all(|step| step.errors.is_empty()),
            steps,
        }
    }

    fn try_steps(&self, steps: &mut Vec<DebugStep>) -> Result<()> {
        self.own_call(Verb::Debug, |call| {
            let setup = self.inner.loader.setup_only(&call.invocation, &call.vars)?;
            steps.push(passed(
                "project",
                format!("{} in {}", setup.name(), self.inner.loader.folder.display()),
            ));
            steps.push(passed("profile", profile_detail(&setup)));
            let warehouse = &setup.warehouse;
            let pool = Pool::new(
                Arc::clone(warehouse),
                Arc::clone(&call.invocation.stop),
                None,
            );
            pool.session("", |session| session.fetch("select 1"))?;
            let database = warehouse
                .database
                .as_ref()
                .map(|name| format!("database {name}, "))
                .unwrap_or_default();
            steps.push(passed(
                "connection",
                format!(
                    "{}: {database}schema {}",
                    warehouse.dialect.name(),
                    warehouse.schema
                ),
            ));
            Ok(())
        })
    }
}

fn profile_detail(setup: &Setup) -> String {
    let profile = &setup.profile;
    let found = || {
        format!(
            "{} from {}, target {}",
            profile.name,
            profile.path().unwrap_or_default(),
            profile.target
        )
    };
    profile.notice().unwrap_or_else(found)
}

fn passed(name: &str, detail: String) -> DebugStep {
    DebugStep {
        name: name.to_owned(),
        detail,
        errors: Vec::new(),
    }
}

fn failed(error: Error, in_setup: bool) -> DebugStep {
    let in_profile = error.diagnostics()[0]
        .path
        .as_ref()
        .is_some_and(|path| path.ends_with("profiles.yml"));
    let name = match in_setup {
        true if in_profile || error.code() == Code::InvalidProfile => "profile",
        true => "project",
        false => "connection",
    };
    DebugStep {
        errors: error.into_iter().collect(),
        ..passed(name, String::new())
    }
}
