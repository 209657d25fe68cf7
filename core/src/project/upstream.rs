//! What a call reads from production: with `upstream_prod`, and through `indirect_ref`.

use std::sync::Arc;

use foldhash::HashMap;

use super::Project;
use super::call::Call;
use super::production::{Holding, Production};
use crate::compile::Compiler;
use crate::context::{Input, LogLevel};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::graph::Dag;
use crate::manifest::{Kind, Manifest, Materialization, Node, NodeIndex};
use crate::parse::Loaded;
use crate::plan;
use crate::warehouse::{Protection, Session};

/// What a call does with its nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Work<'a> {
    Build,
    /// Runs their queries, and builds nothing.
    Query,
    /// Runs a template from outside the graph, which may name any node.
    Inline(&'a str),
    /// Needs a connection only to find out what production has.
    Compile(Option<&'a str>),
}

pub(super) struct Scope<'a> {
    pub(super) work: Work<'a>,
    /// In ascending order.
    pub(super) nodes: Vec<NodeIndex>,
    pub(super) upstream: Option<Upstream>,
}

/// The selection of a call with `upstream_prod`.
#[derive(Default)]
pub(super) struct Upstream {
    /// The nodes whose version in this target counts. A retry runs only some of them.
    pub(super) chosen: Vec<NodeIndex>,
    /// Those that the caller has excluded. They come from production wherever they lie.
    pub(super) excluded: Vec<NodeIndex>,
    /// The first attempt has added what the selection needs.
    pub(super) is_retry: bool,
    /// It is by `changed:`, so production's copies of the chosen nodes are out of date.
    pub(super) is_of_changes: bool,
}

impl Scope<'_> {
    pub(super) fn inline(template: &str) -> Scope<'_> {
        Scope {
            work: Work::Inline(template),
            nodes: Vec::new(),
            upstream: None,
        }
    }

    fn template(&self) -> Option<&str> {
        match self.work {
            Work::Inline(template) => Some(template),
            Work::Compile(template) => template,
            Work::Build | Work::Query => None,
        }
    }

    /// Whether its SQL may name an interface model, or read a view that does.
    fn meets_an_interface(&self, manifest: &Manifest) -> bool {
        let is_consumer = |node: &Node| !node.indirect_references.is_empty();
        let is_transparent = |node: &Node| {
            node.is_ephemeral() || node.config.materialized() == Materialization::View
        };
        let all = || manifest.nodes.iter();
        if let Some(template) = self.template() {
            let is_named = |it: &Arc<Node>| is_consumer(it) && is_transparent(it);
            return all().any(is_named)
                || (template.contains("indirect_ref") && all().any(|it| it.is_interface()));
        }
        let (mut open, mut seen) = (self.nodes.clone(), vec![false; manifest.nodes.len()]);
        while let Some(index) = open.pop() {
            let node = &manifest.nodes[index];
            if is_consumer(node) {
                return true;
            }
            for &parent in &manifest.parents[index] {
                let is_read = is_transparent(&manifest.nodes[parent])
                    || matches!(node.kind, Kind::UnitTest(_));
                if is_read && !std::mem::replace(&mut seen[parent], true) {
                    open.push(parent);
                }
            }
        }
        false
    }
}

impl Project {
    /// A compiler that reads from production what the scope should. With `upstream_prod`, a build
    /// has more nodes than it asked for.
    pub(super) fn compiler_for(
        &self,
        call: &Call,
        loaded: &Loaded,
        scope: Scope<'_>,
    ) -> Result<Compiler> {
        if scope.upstream.is_some() {
            check_flags(call, loaded)?;
        } else if loaded.setup.is_production() || !scope.meets_an_interface(&loaded.manifest) {
            return Ok(self.compiler(call, loaded, scope.nodes));
        }
        let production = self.production(call, loaded)?;
        let warehouse = &production.reach.warehouse;
        let pool = call.invocation.pool(Arc::clone(warehouse));
        let may_look = match scope.work {
            Work::Compile(_) if scope.upstream.is_none() => false,
            _ => warehouse.connector.unsupported().is_none(),
        };
        let mut sourcing = Sourcing {
            call,
            loaded,
            production: &production,
            nodes: scope.nodes.clone(),
            inputs: HashMap::default(),
            interfaces: HashMap::default(),
        };
        pool.session("", |session| {
            let session = may_look.then_some(&**session);
            if let Some(upstream) = &scope.upstream {
                sourcing.choose_parents(scope.work, upstream, session)?;
            }
            sourcing.choose_interfaces(&scope, session)
        })?;
        let protection = sourcing.protection(scope.upstream.is_some());
        sourcing.check_destinations(&protection, &scope)?;
        pool.protect(protection);
        let mut compiler = self.compiler(call, loaded, sourcing.nodes);
        compiler.runtime = compiler.runtime.on(pool);
        compiler.bindings.inputs = Arc::new(sourcing.inputs);
        compiler.bindings.interfaces = Arc::new(sourcing.interfaces);
        Ok(compiler)
    }
}

/// The order of a run, if it is not the project's: nothing waits for what it reads from production.
pub(super) fn order(compiler: &Compiler) -> Option<Dag> {
    let is_cut = |index| compiler.bindings.interfaces.contains_key(&index);
    let parents = compiler.runtime.manifest.parents_without(is_cut)?;
    Some(Dag::new(&parents))
}

fn check_flags(call: &Call, loaded: &Loaded) -> Result<()> {
    let (message, hint) = if loaded.setup.is_production() {
        let target = &loaded.setup.profile.target;
        (
            format!("--upstream-prod is for other targets, and {target} is production"),
            "choose another target, or leave out that flag or impact's --diff",
        )
    } else if super::flags::read(&call.invocation.arguments, "defer")? {
        (
            "--upstream-prod and --defer both say where parents come from".to_owned(),
            "leave one out; --no-defer overrules DBT_DEFER",
        )
    } else {
        return Ok(());
    };
    let problem = Diagnostic::new(Code::InvalidOption, message);
    Err(problem.with_hint(hint).into())
}

/// Decides where each table of a call comes from.
struct Sourcing<'a> {
    call: &'a Call,
    loaded: &'a Loaded,
    production: &'a Production<'a>,
    nodes: Vec<NodeIndex>,
    inputs: HashMap<NodeIndex, Input>,
    interfaces: HashMap<NodeIndex, Result<Input>>,
}

impl Sourcing<'_> {
    fn choose_parents(
        &mut self,
        work: Work<'_>,
        upstream: &Upstream,
        session: Option<&Session>,
    ) -> Result<()> {
        let manifest = &*self.loaded.manifest;
        let mut is_own = vec![false; manifest.nodes.len()];
        upstream.chosen.iter().for_each(|&it| is_own[it] = true);
        let mut added = Vec::new();
        for index in between(self.loaded, upstream) {
            is_own[index] = true;
            added.push((index, "lies between selected nodes"));
        }
        let mut open = Vec::from_iter((0..is_own.len()).filter(|&it| is_own[it]));
        while let Some(index) = open.pop() {
            for parent in needs(manifest, index) {
                if is_own[parent] {
                    continue;
                }
                let (node, holding) = (
                    &manifest.nodes[parent],
                    self.production.holding(parent, session)?,
                );
                let reason = match holding {
                    Holding::Readable(_) if !is_key_of(manifest, index, parent) => continue,
                    Holding::Readable(_) => "is named by a foreign key",
                    Holding::Misleading if !node.is_refable() => {
                        return Err(self.production.unreadable(parent, &holding));
                    }
                    Holding::Misleading => "is a view that production's file cannot resolve here",
                    Holding::Absent => "is not in production",
                };
                is_own[parent] = true;
                added.push((parent, reason));
                open.extend((!matches!(work, Work::Query)).then_some(parent));
            }
        }
        self.redirect(&is_own, session)?;
        if !upstream.is_retry {
            self.add(work, &added);
        }
        Ok(())
    }

    fn redirect(&mut self, is_own: &[bool], session: Option<&Session>) -> Result<()> {
        let nodes = || self.loaded.manifest.nodes.iter().enumerate();
        let is_table = |node: &Node| node.has_relation() && !node.is_test();
        let own = nodes().filter(|(index, node)| is_own[*index] && is_table(node));
        // A seed or a model of this call may fill the table of a source.
        let filled = Protection::new(None, own.map(|(_, it)| it.relation.clone()));
        for (index, node) in nodes() {
            if is_table(node)
                && !is_own[index]
                && !filled.covers(&node.relation.to_string())
                && let Holding::Readable(input) = self.production.holding(index, session)?
            {
                self.inputs.insert(index, input);
            }
        }
        Ok(())
    }

    fn add(&mut self, work: Work<'_>, added: &[(NodeIndex, &str)]) {
        for &(index, reason) in added {
            let node = &self.loaded.manifest.nodes[index];
            if !node.has_relation() || node.is_empty() {
                continue;
            }
            let is_built = work == Work::Build && node.is_refable();
            let outcome = if is_built { "built in" } else { "read from" };
            let target = &self.loaded.setup.profile.target;
            let (kind, name) = (node.resource_type().name(), &node.name);
            let notice = format!("The {kind} {name} {reason}, so it is {outcome} {target}");
            self.call.invocation.log(LogLevel::Info, notice, None);
            self.nodes.extend(is_built.then_some(index));
        }
        self.nodes.sort_unstable();
        self.nodes.dedup();
    }

    /// An interface that production has yet to build or change is read here, if this call builds it too.
    fn choose_interfaces(&mut self, scope: &Scope<'_>, session: Option<&Session>) -> Result<()> {
        let nodes = self.loaded.manifest.nodes.iter().enumerate();
        let is_chosen = |index| scope.upstream.iter().any(|it| it.chosen.contains(&index));
        for (index, _) in nodes.filter(|(_, node)| node.is_interface()) {
            let is_own = self.nodes.binary_search(&index).is_ok() || is_chosen(index);
            if is_chosen(index) && scope.upstream.iter().any(|it| it.is_of_changes) {
                continue;
            }
            let input = match self.production.holding(index, session)? {
                Holding::Readable(input) => Ok(input),
                Holding::Absent if is_own => continue,
                holding => Err(self.production.unreadable(index, &holding)),
            };
            self.interfaces.insert(index, input);
        }
        Ok(())
    }

    /// Without `upstream_prod`, only what `indirect_ref` has brought within reach.
    fn protection(&self, is_upstream: bool) -> Protection {
        let database = self.loaded.setup.warehouse.database.as_deref();
        if is_upstream {
            return Protection::new(database, self.production.relations());
        }
        let elsewhere = |&index: &NodeIndex| {
            let own = &self.loaded.manifest.nodes[index].relation;
            self.production.relation(index).filter(|it| it != own)
        };
        Protection::new(database, self.interfaces.keys().filter_map(elsewhere))
    }

    fn check_destinations(&self, protection: &Protection, scope: &Scope<'_>) -> Result<()> {
        let is_upstream = scope.upstream.is_some();
        let stores = super::flags::read(&self.call.invocation.arguments, "store_failures")?;
        let is_written = |node: &Node| match scope.work {
            Work::Build if !node.is_test() => node.has_relation(),
            Work::Build | Work::Query => plan::stores_failures(node, stores),
            Work::Inline(_) | Work::Compile(_) => false,
        };
        let refusal = |&index: &NodeIndex| {
            let node = &self.loaded.manifest.nodes[index];
            let (place, setting) = match self.production.shared_files(index) {
                _ if !is_written(node) => return None,
                Some(files) if is_upstream => (files.display().to_string(), "location"),
                _ if protection.covers(&node.relation.to_string()) => {
                    (node.relation.to_string(), "schema")
                }
                _ => return None,
            };
            let name = &node.name;
            let message =
                format!("'{name}' would be built as {place}, which belongs to production");
            let hint = format!("give it a {setting} that depends on the target, or --exclude it");
            Some(node.place(Diagnostic::new(Code::InvalidOption, message).with_hint(hint)))
        };
        Error::check(self.nodes.iter().filter_map(refusal).collect())
    }
}

/// The nodes on a path from one chosen node to another. A test is the end of no such path, or
/// one that compares two models would bring in all that lies between them.
fn between(loaded: &Loaded, upstream: &Upstream) -> Vec<NodeIndex> {
    let (nodes, dag) = (&loaded.manifest.nodes, loaded.selectable());
    let ends = upstream.chosen.iter().copied();
    let ends: Vec<NodeIndex> = ends.filter(|&it| !nodes[it].is_any_test()).collect();
    dag.between(&ends, &upstream.excluded)
}

/// The tables that a node reads with `ref` and `source`.
fn needs(manifest: &Manifest, index: NodeIndex) -> Vec<NodeIndex> {
    let node = &manifest.nodes[index];
    let is_run = node.has_body() || matches!(node.kind, Kind::UnitTest(_));
    let is_needed = |&(parent, reader): &(NodeIndex, NodeIndex)| {
        is_run && !manifest.reads_indirectly(&manifest.nodes[reader], parent)
    };
    let reads = manifest.reads(index).into_iter().filter(is_needed);
    reads.map(|(parent, _)| parent).collect()
}

/// A foreign key would be a change to production's table, and would keep it from being replaced.
fn is_key_of(manifest: &Manifest, index: NodeIndex, parent: NodeIndex) -> bool {
    let node = &manifest.nodes[index];
    let is_enforced = node
        .config
        .get("contract")
        .is_some_and(|it| it["enforced"] == true);
    let constraints = node.properties.iter().flat_map(|it| it.all_constraints());
    let mut targets = constraints.filter_map(|it| it.to.as_ref());
    is_enforced && targets.any(|it| manifest.resolve(it, node.package()) == Some(parent))
}
