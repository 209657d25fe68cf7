//! The artifacts of an earlier command, and the relations that a call defers to.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::compile::Compiler;
use crate::context::{Environment, Input};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::graph::Earlier;
use crate::manifest::state::State;
use crate::manifest::{Node, NodeIndex, Settings, instant};
use crate::parse::Loaded;
use crate::warehouse::Relation;

/// The options that say where the state is, and what to do with it.
#[derive(Clone, Copy)]
pub(super) struct StateRequest<'a> {
    pub(super) state: Option<&'a Path>,
    pub(super) defer: bool,
    pub(super) defer_state: Option<&'a Path>,
    pub(super) favor_state: bool,
}

pub(super) struct Past<'a> {
    request: StateRequest<'a>,
    root: &'a Path,
    target_folder: PathBuf,
    manifest: OnceLock<Result<State>>,
    deferred: OnceLock<Result<State>>,
}

/// A run_results.json or a sources.json, of dbt or of weirline.
#[derive(Deserialize)]
pub(crate) struct Record {
    pub(super) metadata: Header,
    pub(super) results: Vec<Outcome>,
    #[serde(default)]
    pub(crate) args: Settings,
}

#[derive(Deserialize)]
pub(super) struct Header {
    pub(super) generated_at: String,
    pub(super) invocation_started_at: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Outcome {
    pub(super) unique_id: String,
    pub(super) status: String,
    max_loaded_at: Option<String>,
    pub(super) batch_results: Option<Batches>,
}

/// Each with its start and end.
#[derive(Deserialize)]
pub(super) struct Batches {
    pub(super) successful: Vec<[String; 2]>,
    pub(super) failed: Vec<[String; 2]>,
}

impl<'a> Past<'a> {
    pub(super) fn new(request: StateRequest<'a>, loaded: &'a Loaded, target_path: &str) -> Self {
        Self {
            request,
            root: loaded.folder(),
            target_folder: loaded.folder().join(target_path),
            manifest: OnceLock::new(),
            deferred: OnceLock::new(),
        }
    }

    fn folder(&self) -> Result<PathBuf> {
        let missing = || {
            Diagnostic::new(
                Code::InvalidOption,
                "this needs the state of an earlier command",
            )
            .with_hint("give the folder of its artifacts with --state")
            .into()
        };
        let state = self.request.state.ok_or_else::<Error, _>(missing)?;
        Ok(self.root.join(state))
    }

    /// The state whose relations are read: `defer_state`, or else `state`.
    pub(super) fn deferred_to(&self) -> Result<&State> {
        let Some(path) = self.request.defer_state else {
            return self.manifest();
        };
        let read = || State::read(&self.root.join(path));
        self.deferred
            .get_or_init(read)
            .as_ref()
            .map_err(Error::clone)
    }

    /// Makes `ref` give the state's relation for each node that the target lacks, or with
    /// `favor_state` that is not selected. A node that the call `builds` is never deferred, so
    /// nothing is written there.
    pub(super) fn defer(&self, compiler: &mut Compiler, builds: bool) -> Result<()> {
        if !self.request.defer {
            return Ok(());
        }
        let state = self.deferred_to()?;
        let runtime = &compiler.runtime;
        let mut inputs: HashMap<NodeIndex, Input> = HashMap::default();
        runtime.pool.session("", |session| -> Result<()> {
            for (index, node) in runtime.manifest.nodes.iter().enumerate() {
                let is_selected = runtime.selected.binary_search(&index).is_ok();
                let Some(theirs) = relation_in(state, node, &runtime.environment) else {
                    continue;
                };
                let is_favoured = self.request.favor_state && !is_selected;
                if !(builds && is_selected)
                    && (is_favoured || session.relation_kind(&node.relation)?.is_none())
                {
                    inputs.insert(index, Input::Relation(theirs));
                }
            }
            Ok(())
        })?;
        compiler.bindings.inputs = Arc::new(inputs);
        Ok(())
    }
}

/// Where the state has a model, seed or snapshot that is a relation here too.
pub(super) fn relation_in(
    state: &State,
    node: &Node,
    environment: &Environment,
) -> Option<Relation> {
    let location = state.relation(node.id.as_str())?;
    (node.is_refable() && node.has_relation())
        .then(|| environment.relation(&location, environment.quoting))
}

impl Earlier for Past<'_> {
    fn manifest(&self) -> Result<&State> {
        let read = self.manifest.get_or_init(|| State::read(&self.folder()?));
        read.as_ref().map_err(Error::clone)
    }

    fn with_status(&self, status: &str) -> Result<Vec<String>> {
        let record: Record = read_json(&self.folder()?.join("run_results.json"))?;
        let found = record.results.into_iter().filter(|it| it.status == status);
        Ok(found.map(|it| it.unique_id).collect())
    }

    fn fresher_sources(&self) -> Result<Vec<String>> {
        let before = loaded_times(&self.folder()?)?;
        let mut now = loaded_times(&self.target_folder)?;
        now.retain(|id, time| before.get(id).is_none_or(|earlier| *earlier < *time));
        Ok(now.into_keys().collect())
    }
}

fn loaded_times(folder: &Path) -> Result<HashMap<String, Timestamp>> {
    let record: Record = read_json(&folder.join("sources.json"))?;
    let time = |it: Outcome| Some((it.unique_id, instant(&it.max_loaded_at?)?));
    Ok(record.results.into_iter().filter_map(time).collect())
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read_to_string(path).map_err(|cause| Error::io("read", path, &cause))?;
    serde_json::from_str(&text).map_err(|cause| {
        let message = format!("this is not one of dbt's artifacts: {cause}");
        let problem = Diagnostic::new(Code::InvalidOption, message);
        problem.in_file(path.display().to_string()).into()
    })
}
