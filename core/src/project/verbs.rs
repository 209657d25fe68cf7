//! The verbs of a [`Project`] as JSON in and JSON out, for bindings to other languages.
//!
//! A line in the table below and `make generate` give a verb its typed Python and Node methods.

use std::path::Path;
use std::sync::Arc;

use arrow_schema::ArrowError;
use parking_lot::Mutex;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub use super::callbacks::Callbacks;
pub use super::json_store::JsonStore;
use crate::run::catching_panics;
use crate::*;

/// Makes the dispatchers and the description. A verb of a project is the method of its name; a
/// verb of a folder needs no loaded project.
macro_rules! verbs {
    (
        project { $($(#[doc = $doc:literal])+ $verb:ident($options:ty) -> $result:ty;)* }
        folder { $($(#[doc = $f_doc:literal])+ $f_verb:ident($f_options:ty) -> $f_result:ty = $f_call:expr;)* }
    ) => {
        fn dispatch(project: &Project, verb: &str, json: &str, controls: Controls) -> Result<String> {
            match verb {
                $(stringify!($verb) => {
                    let mut options: $options = read_options(json)?;
                    options.cancel = controls.cancel;
                    options.on_event = controls.on_event;
                    write_result::<$result>(&project.$verb(options)?)
                })*
                _ => Err(unknown_verb(verb)),
            }
        }

        fn dispatch_on_folder(folder: &Path, verb: &str, json: &str, controls: Controls) -> Result<String> {
            match verb {
                $(stringify!($f_verb) => {
                    let call: fn(&Path, $f_options, Controls) -> Result<$f_result> = $f_call;
                    write_result(&call(folder, read_options(json)?, controls)?)
                })*
                _ => Err(unknown_verb(verb)),
            }
        }

        fn describe_verbs(schemas: &mut Schemas) -> Vec<Value> {
            vec![
                $(schemas.verb::<$options, $result>("project", stringify!($verb), &[$($doc),+]),)*
                $(schemas.verb::<$f_options, $f_result>("folder", stringify!($f_verb), &[$($f_doc),+]),)*
            ]
        }
    };
}

verbs! {
    project {
        /// Says what the project holds, and can write manifest.json.
        parse(ParseOptions) -> ParseResult;
        /// Lists the selected nodes.
        ls(ListOptions) -> Vec<Node>;
        /// Gives the selected nodes and the dependencies among them.
        graph(ListOptions) -> Graph;
        /// Renders the selected nodes to SQL. It connects only if a template queries.
        compile(CompileOptions) -> Vec<Compiled>;
        /// Renders one file's text, adding and stripping nothing. It does not connect unless told to.
        render(RenderOptions) -> Rendered;
        /// Fetches the first rows of one node's query, and builds nothing.
        show(ShowOptions) -> Preview;
        /// Loads seeds, builds models and runs tests, in the graph's order.
        build(RunOptions) -> RunResult;
        /// Builds the selected models.
        run(RunOptions) -> RunResult;
        /// Loads the selected seeds.
        seed(RunOptions) -> RunResult;
        /// Runs the selected tests.
        test(RunOptions) -> RunResult;
        /// Brings the selected snapshots up to date.
        snapshot(RunOptions) -> RunResult;
        /// Says for each selected node what `build` would do, and why. It changes nothing.
        plan(RunOptions) -> Vec<PlannedNode>;
        /// Recomputes a range of time in the selected models, in the graph's order.
        backfill(BackfillOptions) -> RunResult;
        /// Says what `backfill` would do with each selected model. It changes nothing.
        plan_backfill(BackfillOptions) -> Vec<PlannedNode>;
        /// Compares two tables, in one warehouse or in two. It changes nothing.
        diff(DiffOptions) -> Diff;
        /// Writes a base model and its YAML for a table of events with a JSON payload.
        new_base_event(BaseEventOptions) -> NewModel;
        /// Compares incremental models with their full builds: their tables, or with `replay` their logic.
        verify(VerifyOptions) -> VerifyResult;
        /// Repeats the command that wrote run_results.json, for the nodes that did not succeed.
        retry(RetryOptions) -> RunResult;
        /// Makes the selected nodes clones or views of their relations in `state`.
        clone_state(CloneOptions) -> RunResult;
        /// Calls a macro, and gives what it returns.
        run_operation(OperationOptions) -> OperationResult;
        /// Measures the age of the selected sources.
        source_freshness(FreshnessOptions) -> FreshnessResult;
        /// Holds the selected nodes to the rules of weirline.yml. It changes nothing.
        check(CheckOptions) -> CheckResult;
        /// Lists what is unsupported or would differ from dbt. It writes nothing and never connects.
        compat(CompatOptions) -> CompatResult;
        /// Traces columns to where they come from, or to what is made of them.
        lineage(LineageOptions) -> LineageResult;
        /// Compares the project with a git commit, and says what each change reaches.
        impact(ImpactOptions) -> ImpactResult;
        /// Gives the ids of the selected nodes whose `run_schedule` has ticked since they were last built.
        due(ListOptions) -> Vec<String>;
        /// Begins a `build` whose tasks the caller schedules, and fires `on-run-start`.
        begin_run(BeginOptions) -> BegunRun;
        /// Builds some tasks of a run that has begun, in this process or any other.
        run_nodes(NodesOptions) -> RunResult;
        /// Ends a run that has begun: fires `on-run-end`, and gives each node's last result.
        finish_run(FinishOptions) -> RunResult;
        /// Writes the file from which `weirline.airflow` makes a DAG for each schedule.
        airflow_export(ExportOptions) -> AirflowExport;
        /// Reads the history of this target from the warehouse.
        history(HistoryOptions) -> History;
        /// Adds an outside job to the history, and opens or ends its incident.
        record(RecordOptions) -> PastResult;
        /// Measures the new buckets of the tables that have `monitors`, and judges them.
        monitor(MonitorOptions) -> MonitorResult;
        /// Says that points are normal or anomalies, which changes the intervals of later ones.
        monitor_mark(MarkOptions) -> Vec<MonitorPoint>;
        /// Gives the statistics of each column of the selected tables.
        profile(ProfileOptions) -> Vec<TableProfile>;
        /// Lists the open incidents, and the alerts that wait. It changes nothing.
        incidents(AlertOptions) -> Incidents;
        /// Checks the deadlines, and sends the alerts that wait.
        alert(AlertOptions) -> Incidents;
        /// Says when the selected nodes landed, against their deadlines.
        digest(DigestOptions) -> Digest;
        /// Answers a click on a button of an anomaly's Slack message, if Slack has signed it.
        answer_slack(SlackOptions) -> SlackAnswer;
        /// Lists the relations that no node produces, and archives or restores them if asked.
        prune(PruneOptions) -> Vec<Prunable>;
        /// Ranks savings from the history, by owner.
        advise(AdviseOptions) -> Vec<Advice>;
        /// Stores a batch of events, or those of a file, and returns once they are stored.
        ship(ShipOptions) -> ShipResult;
        /// Sends to the metric store the rows of the selected online models that have changed.
        sync(SyncOptions) -> RunResult;
        /// Writes a static site about the project, and dbt's catalog.json.
        docs_generate(DocsOptions) -> DocsResult;
        /// Serves that site on loopback until the call is cancelled, and then gives the address that it had.
        docs_serve(ServeOptions) -> String;
        /// Finds nodes, columns, owners and tags, the best first.
        search(SearchOptions) -> Vec<SearchHit>;
    }
    folder {
        /// Checks a folder's project, profile and connection, step by step.
        debug(OpenOptions) -> DebugResult = |folder, options, _| Ok(Project::debug(folder, options));
        /// Removes the folders that a project's `clean-targets` names.
        clean(OpenOptions) -> ChangedPaths = |folder, options, _| Project::clean(folder, options);
        /// Starts a new project in a folder.
        init(NoOptions) -> ChangedPaths = |folder, _, _| Project::init(folder);
        /// Installs the packages that a project lists, and those that they need.
        deps(DepsOptions) -> DepsResult = |folder, options, Controls { cancel, on_event }| {
            Project::deps(folder, DepsOptions { cancel, on_event, ..options })
        };
    }
}

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NoOptions {}

/// The options of a call that JSON cannot carry.
#[derive(Debug, Clone, Default)]
pub struct Controls {
    /// Stops the call.
    pub cancel: Cancel,
    /// Hears its events.
    pub on_event: Option<Listener>,
}

/// A [`Project`] that takes its options and gives its results as JSON. No call unwinds.
#[derive(Clone)]
pub struct JsonProject {
    project: Project,
    /// The events of a load wait here for the call that asked for it. So the project holds no
    /// callback, which the host's garbage collector could not see.
    load_events: Arc<Mutex<Vec<Event>>>,
}

impl JsonProject {
    /// Opens the project in `folder`, with [`OpenOptions`] what runs its Python models, and what
    /// the host brings.
    pub fn open(
        folder: &Path,
        options: &str,
        controls: &Controls,
        python: Option<Arc<dyn PythonRunner>>,
        host: &Callbacks,
    ) -> Result<Self> {
        let load_events = Arc::<Mutex<Vec<Event>>>::default();
        let queue = Arc::clone(&load_events);
        let mut options: OpenOptions = read_options(options)?;
        options.python = python;
        host.lend_to(&mut options);
        options.on_event = Some(Listener::new(move |event| queue.lock().push(event.clone())));
        let project = contain(|| Project::open(folder, options));
        deliver(&load_events, controls);
        Ok(Self {
            project: project?,
            load_events,
        })
    }

    /// Calls a verb that needs no loaded project.
    pub fn call_on_folder(
        folder: &Path,
        verb: &str,
        options: &str,
        controls: Controls,
    ) -> Result<String> {
        contain(|| dispatch_on_folder(folder, verb, options, controls))
    }

    /// Calls a verb.
    pub fn call(&self, verb: &str, options: &str, controls: Controls) -> Result<String> {
        contain(|| dispatch(&self.project, verb, options, controls))
    }

    /// Runs a query, with [`QueryOptions`].
    pub fn query(&self, sql: &str, options: &str, controls: Controls) -> Result<RowStream> {
        let mut options: QueryOptions = read_options(options)?;
        options.cancel = controls.cancel;
        options.on_event = controls.on_event;
        contain(|| self.project.query(sql, options))
    }

    /// Reads again the files that changed.
    pub fn reload(&self, controls: &Controls) -> Result<()> {
        let outcome = contain(|| self.project.reload());
        deliver(&self.load_events, controls);
        outcome
    }

    /// Cancels the running calls, waits for them, and lets go of the warehouse.
    pub fn close(&self) {
        self.project.close();
    }
}

/// Runs `work`, and turns a panic into an error, so that a host which waits gets its answer.
pub fn contain<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catching_panics(work)
}

/// The error inside one that a [`RowStream`] gave.
pub fn rows_error(error: ArrowError) -> Error {
    crate::warehouse::rows_error(error)
}

/// An event as JSON.
pub fn event_json(event: &Event) -> String {
    json!(event).to_string()
}

/// An error as JSON, with its text as `message`, and its `diagnostics`.
pub fn error_json(error: &Error) -> String {
    json!({ "message": error.to_string(), "diagnostics": error.diagnostics() }).to_string()
}

/// The verbs, with the JSON Schemas of their options and results, and of events and diagnostics.
pub fn describe() -> String {
    let settings = SchemaSettings::draft2020_12();
    let mut schemas = Schemas {
        inputs: settings.clone().for_deserialize().into_generator(),
        outputs: settings.for_serialize().into_generator(),
    };
    let description = json!({
        "verbs": describe_verbs(&mut schemas),
        "open": OpenOptions::json_schema(&mut schemas.inputs),
        "query": QueryOptions::json_schema(&mut schemas.inputs),
        "event": schemas.outputs.subschema_for::<Event>(),
        "diagnostic": schemas.outputs.subschema_for::<Diagnostic>(),
        "inputs": schemas.inputs.definitions(),
        "outputs": schemas.outputs.definitions(),
    });
    description.to_string()
}

struct Schemas {
    inputs: SchemaGenerator,
    outputs: SchemaGenerator,
}

impl Schemas {
    fn verb<O: JsonSchema, R: JsonSchema>(&mut self, on: &str, name: &str, doc: &[&str]) -> Value {
        json!({
            "on": on,
            "name": name,
            "doc": doc.concat().trim(),
            "options_name": O::schema_name(),
            "options": O::json_schema(&mut self.inputs),
            "result": self.outputs.subschema_for::<R>(),
        })
    }
}

fn deliver(queue: &Mutex<Vec<Event>>, controls: &Controls) {
    let events = std::mem::take(&mut *queue.lock());
    if let Some(listener) = &controls.on_event {
        events.iter().for_each(|event| listener.hear(event));
    }
}

fn read_options<T: DeserializeOwned>(json: &str) -> Result<T> {
    let invalid = |message: String| Error::new(Code::InvalidOption, message);
    // By way of a `Value`, so that no message gives a place in JSON that the user never saw.
    let value: Value = serde_json::from_str(json)
        .map_err(|cause| invalid(format!("the options cannot be read: {cause}")))?;
    serde_path_to_error::deserialize(value).map_err(|cause| {
        let option = cause.path().to_string();
        // serde quotes the value that it refuses, and that of a variable may be a secret.
        if option == "output" {
            return invalid("option 'output': expected a profile's keys, by name".to_owned());
        }
        if option.split('.').next() == Some("env") {
            return invalid(format!(
                "option '{option}': variables must be text, by name"
            ));
        }
        let words = [
            ("a sequence", "a list"),
            ("usize", "a whole number"),
            ("u64", "a whole number"),
            ("i64", "a whole number"),
            ("f64", "a number"),
        ];
        let message = cause.inner().to_string();
        let plain = (words.iter())
            .find_map(|(rust, word)| Some(format!("{}{word}", message.strip_suffix(rust)?)));
        invalid(format!("option '{option}': {}", plain.unwrap_or(message)))
    })
}

fn write_result<T: Serialize>(result: &T) -> Result<String> {
    serde_json::to_string(result)
        .map_err(|cause| Error::new(Code::Internal, format!("cannot write the result: {cause}")))
}

fn unknown_verb(verb: &str) -> Error {
    Error::new(Code::InvalidOption, format!("there is no verb '{verb}'"))
}
