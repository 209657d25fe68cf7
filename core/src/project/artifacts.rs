//! Writes the target folder: manifest.json, run_results.json, sources.json and compiled/.

use std::fs;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use rayon::prelude::*;

use super::Project;
use super::call::Call;
use crate::context::Invocation;
use crate::diagnostic::{Error, Result};
use crate::freshness::{self, FreshnessResult};
use crate::host;
use crate::manifest::artifact::{self, Metadata};
use crate::manifest::{Node, NodeIndex, Settings};
use crate::parse::{Loaded, Setup};
use crate::run::{self, RunResult};

pub(super) struct Artifacts<'a> {
    loaded: &'a Loaded,
    invocation: &'a Invocation,
    target_path: String,
    folder: PathBuf,
    env: Settings,
}

impl Project {
    /// From the project's folder, unless it is absolute.
    pub(super) fn target_path(&self, setup: &Setup) -> String {
        let given = self.inner.options.target_path.as_ref();
        given.map_or_else(
            || setup.target_path().to_owned(),
            |path| path.to_string_lossy().into_owned(),
        )
    }

    pub(super) fn artifacts<'a>(&self, call: &'a Call, loaded: &'a Loaded) -> Artifacts<'a> {
        let target_path = self.target_path(&loaded.setup);
        let env = loaded.environment.foundation.custom_env();
        Artifacts {
            loaded,
            invocation: &call.invocation,
            folder: loaded.folder().join(&target_path),
            target_path,
            env,
        }
    }
}

impl Artifacts<'_> {
    /// Everything that a run or a compile leaves. Its results are masked already.
    pub(super) fn write_all(&self, result: &RunResult) -> Result<()> {
        let manifest = &self.loaded.manifest;
        let with_sql = result
            .results
            .iter()
            .filter_map(|it| Some((manifest.find(&it.id)?, it.sql.as_deref()?)));
        let mut compiled: Vec<(NodeIndex, &str)> = with_sql.collect();
        // Neighbours share a folder, and so a thread: two threads in one folder wait for each other.
        compiled.sort_unstable_by_key(|(index, _)| *index);
        compiled
            .par_iter()
            .try_for_each(|&(index, sql)| self.write_compiled(&manifest.nodes[index], sql))?;
        let compiled: HashMap<NodeIndex, &str> = compiled.into_iter().collect();
        let (manifest, results) = rayon::join(
            || self.write_manifest(&|index| compiled.get(&index).copied()),
            || self.write_run_results(result),
        );
        manifest.and(results).map(drop)
    }

    pub(super) fn write_manifest<'s>(
        &'s self,
        compiled: &(dyn Fn(NodeIndex) -> Option<&'s str> + Sync),
    ) -> Result<PathBuf> {
        let secrets = &self.loaded.environment.foundation.secrets;
        self.replace("manifest.json", |out| {
            artifact::write_manifest(
                out,
                &self.loaded.manifest,
                &self.metadata(),
                compiled,
                secrets,
            )
        })
    }

    fn write_run_results(&self, result: &RunResult) -> Result<PathBuf> {
        let arguments = self
            .loaded
            .environment
            .foundation
            .secrets
            .mask_settings(self.invocation.arguments.iter());
        self.replace("run_results.json", |out| {
            run::write_run_results(out, result, &self.metadata(), &arguments)
        })
    }

    pub(super) fn write_sources(
        &self,
        result: &FreshnessResult,
        path: Option<&Path>,
    ) -> Result<PathBuf> {
        let path = path.map_or("sources.json".into(), |it| self.loaded.folder().join(it));
        self.replace(path, |out| {
            freshness::write_sources(out, result, &self.loaded.manifest, &self.metadata())
        })
    }

    fn write_compiled(&self, node: &Node, sql: &str) -> Result<()> {
        let path = self.folder.join(artifact::compiled_path(node));
        let written = match fs::write(&path, sql) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))
                    .and_then(|()| fs::write(&path, sql))
            }
            other => other,
        };
        written.map_err(|cause| Error::io("write", &path, &cause))
    }

    /// Writes one file of the folder whole, and gives its path.
    pub(super) fn replace(
        &self,
        name: impl AsRef<Path>,
        write: impl FnOnce(&mut BufWriter<fs::File>) -> io::Result<()>,
    ) -> Result<PathBuf> {
        let path = self.folder.join(name);
        host::replace_file(&path, write)?;
        Ok(path)
    }

    pub(super) fn metadata(&self) -> Metadata<'_> {
        let environment = &self.loaded.environment;
        Metadata {
            invocation_id: &self.invocation.id,
            started_at: self.invocation.started_at,
            generated_at: host::wall_clock(),
            adapter_type: environment.dialect().name(),
            quoting: environment.quoting,
            env: &self.env,
            target_path: &self.target_path,
        }
    }
}
