//! Tests a table inside the transaction that writes it, so that one which fails is never published.

use foldhash::HashMap;
use itertools::Itertools;
use parking_lot::Mutex;

use super::job::{self, Job, Task};
use super::{Event, NodeResult, Run, Status, custom, data_test};
use crate::compile::Compiler;
use crate::context::Input;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::graph::Dag;
use crate::manifest::{HookTime, Kind, Manifest, Materialization, Node, NodeIndex};
use crate::plan;
use crate::warehouse::{Relation, RelationKind};

const CONFIG: &str = "test_before_publish";

/// Which tests run before which nodes are published, and what they found.
#[derive(Default)]
pub(crate) struct Screening {
    tests: HashMap<NodeIndex, Vec<NodeIndex>>,
    /// Pairs of another parent of such a test, and the node that waits for it.
    pub(super) waits: Vec<(NodeIndex, NodeIndex)>,
    /// Pairs of a node and a test of it that reads something downstream of it.
    too_late: Vec<(NodeIndex, NodeIndex)>,
    results: Mutex<HashMap<NodeIndex, NodeResult>>,
}

impl Screening {
    /// `is_asked` stands for the config where that is unset. A call that `selects_tests` then has
    /// only those; the config always means all of a node's tests.
    pub(crate) fn new(compiler: &Compiler, dag: &Dag, is_asked: bool, selects_tests: bool) -> Self {
        let (manifest, selected) = (&*compiler.runtime.manifest, &compiler.runtime.selected);
        let (mut screening, mut ordered) = (Self::default(), None);
        let mut taken = foldhash::HashSet::default();
        for &index in selected {
            let node = &manifest.nodes[index];
            let config = node.config.flag(CONFIG);
            if !node.is_refable() || !config.unwrap_or(is_asked) {
                continue;
            }
            let is_wanted = |test: &NodeIndex| {
                config.is_some() || !selects_tests || selected.binary_search(test).is_ok()
            };
            let tests = dag.children(index).filter(is_wanted);
            for test in tests.filter(|&test| is_test_of(manifest, test, index)) {
                let others = manifest.parents[test].iter().copied();
                let others = others.filter(|&other| other != index).collect_vec();
                if taken.contains(&test) {
                    continue;
                }
                if !ordered
                    .get_or_insert_with(|| dag.copy())
                    .try_wait(index, &others)
                {
                    screening.too_late.push((index, test));
                    continue;
                }
                taken.insert(test);
                screening.tests.entry(index).or_default().push(test);
                screening.waits.extend(others.iter().map(|&it| (it, index)));
            }
        }
        screening.too_late.retain(|(_, test)| !taken.contains(test));
        screening
    }

    /// The result of a test that has run already.
    pub(super) fn take(&self, test: NodeIndex) -> Option<NodeResult> {
        self.results.lock().remove(&test)
    }
}

/// A generic test belongs to the node that declares it, and a singular one to any that it reads.
fn is_test_of(manifest: &Manifest, test: NodeIndex, node: NodeIndex) -> bool {
    let test = &manifest.nodes[test];
    match &test.kind {
        Kind::GenericTest(generic) => {
            let subject = manifest.resolve(&generic.subject, test.package());
            subject == Some(node)
        }
        Kind::SingularTest => !test.is_empty(),
        _ => false,
    }
}

impl Run<'_> {
    pub(super) fn warn_of_late_tests(&self) {
        let nodes = &self.compiler.runtime.manifest.nodes;
        for &(node, test) in &self.screening.too_late {
            let (node, test) = (&nodes[node], &nodes[test]);
            let message = format!(
                "{} cannot run before {} is published: it reads a node that is built later",
                test.name, node.name
            );
            let diagnostic = Box::new(test.place(Diagnostic::new(Code::Cycle, message)));
            (self.emit)(Event::Warning { diagnostic });
        }
    }
}

impl<'a> Task<'a> {
    /// The node's index, and the tests that it must pass before it is published.
    fn screening(&self) -> Option<(NodeIndex, &'a [NodeIndex])> {
        let tests = Some(&self.run.screening.tests).filter(|it| !it.is_empty())?;
        let index = self.compiler.runtime.manifest.find(self.node.id.as_str())?;
        let tests = tests.get(&index).filter(|_| !self.is_stand_in())?;
        Some((index, tests))
    }

    pub(super) fn is_screened(&self) -> bool {
        self.screening().is_some()
    }

    /// Refuses a node whose write cannot be taken back.
    pub(super) fn check_screening(&self) -> Result<()> {
        if !self.is_screened() {
            return Ok(());
        }
        if custom::find(self.node, &self.compiler.runtime.manifest.macros).is_some() {
            let why = "the project's own materialization decides when it commits";
            return Err(cannot_screen(self.node, why));
        }
        if self.node.config.materialized() == Materialization::External {
            let why = "its files can be read as soon as they are written";
            return Err(cannot_screen(self.node, why));
        }
        if self.session.has_transactions() {
            return Ok(());
        }
        if self.node.config.materialized() == Materialization::MaterializedView {
            return Err(cannot_screen(
                self.node,
                "no transaction can take back its refresh",
            ));
        }
        let nodes = &self.compiler.runtime.manifest.nodes;
        let mut tests = self.screening().into_iter().flat_map(|(_, tests)| tests);
        if tests.any(|&it| nodes[it].config.text("store_failures_as") == Some("view")) {
            return Err(cannot_screen(
                self.node,
                "a test's failures would be a view of a scratch table",
            ));
        }
        Ok(())
    }
}

pub(super) fn cannot_screen(node: &Node, why: &str) -> Error {
    let message = format!("{CONFIG} cannot be honoured for {}: {why}", node.name);
    let problem = Diagnostic::new(Code::Unsupported, message);
    let problem = problem.with_hint(format!("set {CONFIG}=false for it"));
    node.place_at_config(CONFIG, problem).into()
}

impl Job<'_> {
    /// Whether tests must pass before the job writes, since no transaction could take that back.
    pub(super) fn is_yet_to_be_screened(&self) -> bool {
        let is_own = *self.destination == self.node.relation;
        !self.session.has_transactions()
            && is_own
            && self.session.is_held()
            && self.task.is_screened()
    }

    /// Tests a full build before the swap, which on a server keeps readers out until the commit.
    /// A post-hook may still change the table, and stored failures may be a view of it.
    pub(super) fn screen_beside(&self, built: &Relation) -> Result<()> {
        let (session, run) = (self.session, self.task.run);
        let Some((index, tests)) = self.task.screening().filter(|_| session.is_held()) else {
            return Ok(());
        };
        let now = self.compiler.runtime.invocation.now;
        let nodes = &self.compiler.runtime.manifest.nodes;
        let test = |table: &Relation| {
            let code = tests.iter().map(|&it| &*nodes[it].code);
            let inputs = [(
                index,
                Input::standing_in(table.clone(), self.destination, code),
            )];
            self.run_tests(&self.compiler.redirected(now, inputs), tests)
        };
        if !session.has_transactions() {
            return if self.is_yet_to_be_screened() {
                test(built)
            } else {
                Ok(())
            };
        }
        let stores = |&test: &NodeIndex| plan::stores_failures(&nodes[test], run.store_failures);
        let mut hooks = self.node.config.hooks(HookTime::After);
        let (dialect, is_final) = (session.dialect(), !hooks.any(|it| it.in_transaction));
        if dialect.capabilities().embedded || !is_final || tests.iter().any(stores) {
            return Ok(());
        }
        // A test may qualify its columns with the table's name.
        let namesake = Relation {
            schema: None,
            name: self.destination.name.clone(),
        };
        let view = format!("create temporary view {namesake} as select * from {built}");
        session.execute(&view)?;
        test(&namesake)?;
        let statement = dialect.drop(&namesake, RelationKind::View);
        session.execute(&statement).map(drop)
    }

    /// Tests the table as the transaction has it, unless `screen_beside` has.
    pub(super) fn screen(&self) -> Result<()> {
        match self.task.screening().filter(|_| self.session.is_held()) {
            Some((_, tests)) => self.run_tests(self.compiler, tests),
            None => Ok(()),
        }
    }

    /// If all pass, the transaction may commit. If not, it is taken back.
    fn run_tests(&self, compiler: &Compiler, tests: &[NodeIndex]) -> Result<()> {
        let (run, runtime) = (self.task.run, &self.compiler.runtime);
        let mut results = Vec::new();
        for &index in tests {
            let mut test = runtime.manifest.nodes[index].clone();
            if runtime.selected.binary_search(&index).is_err() {
                // No schema has been made for its failures.
                let config = &mut std::sync::Arc::make_mut(&mut test).config;
                let _ = config.set("store_failures_as", "ephemeral".into());
            }
            let attempt = |task: &Task<'_>| job::attempt(&Task { compiler, ..*task });
            let result = job::with_task(run, &test, self.session, attempt);
            runtime.invocation.stop.check()?;
            // The warehouse takes no more statements in a transaction in which one has failed.
            let is_broken = result.status == Status::Error;
            results.push((index, result));
            if is_broken {
                break;
            }
        }
        let failed = results.iter().filter(|(_, it)| !it.status.is_ok());
        let failed = failed.map(|(_, it)| format!("{} ({})", it.name, it.message));
        let failed = failed.collect_vec();
        let ended = match failed.is_empty() {
            true => self.renderer.comment_statements(),
            false => self.withdraw(&mut results),
        };
        run.screening.results.lock().extend(results);
        self.session.hold(false);
        ended?;
        if failed.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} was not published, because it fails {}",
            self.node.name,
            failed.join(" and ")
        );
        let problem = Diagnostic::new(Code::TestFailed, message);
        let problem = problem.with_hint("readers keep the table as it was");
        Err(self.node.place(problem).into())
    }

    /// Takes the transaction back. The failures that it stored are written again.
    fn withdraw(&self, results: &mut [(NodeIndex, NodeResult)]) -> Result<()> {
        let (session, nodes) = (self.session, &self.compiler.runtime.manifest.nodes);
        if !session.has_transactions() {
            return session.roll_back();
        }
        let is_broken = results.iter().any(|(_, it)| it.status == Status::Error);
        let mut stored = Vec::new();
        for (index, result) in results {
            let is_selected = self.compiler.runtime.selected.binary_search(index).is_ok();
            let table = &nodes[*index].relation;
            if is_broken || !is_selected {
                result.relation = None;
            } else if result.relation.is_some() {
                stored.push((table, session.fetch(&format!("select * from {table}"))?));
            }
        }
        session.roll_back()?;
        let restore = |(table, rows)| data_test::store_fetched(session, table, rows);
        stored.into_iter().try_for_each(restore)
    }
}
