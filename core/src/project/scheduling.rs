//! For schedulers: what is due, and Airflow's file.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::flags::Intent;
use super::option_sets::selecting_options;
use super::running::runs;
use super::{ListOptions, Project, Selectors};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::host;
use crate::parse::Loaded;
use crate::schedule::{self, AirflowDag, TaskGrouping, Tasks};

selecting_options! {
    /// The options of `airflow_export`.
    ExportOptions {
        /// The file to write. By default airflow.json in the target folder.
        pub output_path: Option<PathBuf>,
        /// What one task builds. By default a model, or in a DAG of over 500 a group.
        pub group_by: Option<TaskGrouping>,
    }
}

/// What `weirline.airflow` reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AirflowExport {
    /// Where it was written.
    pub output_path: PathBuf,
    /// One for each schedule.
    pub dags: Vec<AirflowDag>,
}

impl Project {
    /// The ids of the selected nodes whose `run_schedule` has ticked since they were last built, or
    /// that have one and a test that failed last time.
    pub fn due(&self, options: ListOptions) -> Result<Vec<String>> {
        self.call(Intent::of(Verb::List, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let selected = options.selection().resolve(
                call,
                loaded,
                &self.past(options.state(), loaded),
                |_| true,
            )?;
            loaded.setup.needs_history("to know what is due")?;
            let due = call.with_logbook(loaded, |it| {
                schedule::unready(it, &loaded.manifest, &selected.nodes, call.invocation.now)
            })?;
            Ok(due
                .into_iter()
                .map(|it| loaded.manifest.nodes[it].id.to_string())
                .collect())
        })
    }

    /// Writes the file from which `weirline.airflow` makes a DAG for each schedule. It never connects.
    pub fn airflow_export(&self, options: ExportOptions) -> Result<AirflowExport> {
        self.call(Intent::of(Verb::List, &options), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let past = self.past(options.state(), loaded);
            let selected = options
                .selection()
                .resolve(call, loaded, &past, |it| runs(Verb::Build, it))?;
            let tasks = Tasks::new(&loaded.manifest, &loaded.dag, &selected.nodes);
            let dags = schedule::dags(&loaded.manifest, &tasks, options.group_by);
            let target = loaded.folder().join(self.target_path(&loaded.setup));
            let output_path = match &options.output_path {
                Some(path) => host::absolute(path)?,
                None => target.join("airflow.json"),
            };
            let file = airflow_file(loaded, &options, &output_path, &dags);
            host::replace_file(&output_path, |out| Ok(serde_json::to_writer(out, &file)?))?;
            Ok(AirflowExport { output_path, dags })
        })
    }
}

fn airflow_file(
    loaded: &Loaded,
    options: &ExportOptions,
    path: &Path,
    dags: &[AirflowDag],
) -> serde_json::Value {
    let folder = path.parent().unwrap_or(Path::new("/"));
    let project_dir = pathdiff::diff_paths(loaded.folder(), folder);
    let given = |it: &Selectors| Some(it.as_slice().to_vec()).filter(|it| !it.is_empty());
    serde_json::json!({
        "format": 1,
        "project_dir": project_dir.unwrap_or(loaded.folder().to_owned()),
        "target": loaded.setup.profile.target,
        "one_writer": loaded.environment.dialect().capabilities().embedded,
        "selection": {
            "select": given(&options.select),
            "exclude": given(&options.exclude),
            "selector": options.selector,
        },
        "dags": dags,
    })
}
