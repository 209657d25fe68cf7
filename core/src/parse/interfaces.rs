//! Holds every reader of an interface model to its list of consumers.

use foldhash::HashSet;
use itertools::Itertools;
use serde_json::Value as Json;

use super::Problems;
use super::link::at_reference_to;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Kind, Manifest, Node, NodeIndex, Owners, Target};

pub(super) struct Interfaces<'a> {
    manifest: &'a Manifest,
    owners: Owners<'a>,
    /// The groups that have an interface model.
    groups: HashSet<&'a str>,
    /// The project's own `indirect_ref` can reach a model only through `ref`.
    has_own_macro: bool,
}

impl<'a> Interfaces<'a> {
    pub(super) fn new(manifest: &'a Manifest) -> Self {
        let own_macro = manifest.macros.find(&manifest.root.name, "indirect_ref");
        let mut interfaces = Self {
            manifest,
            owners: Owners::new(manifest),
            groups: HashSet::default(),
            has_own_macro: own_macro.is_some(),
        };
        let models = manifest.nodes.iter().filter(|it| interfaces.governs(it));
        interfaces.groups = models.filter_map(|it| manifest.group_of(it)).collect();
        interfaces
    }

    /// Whether its `consumers` decide who reads the model, in place of its `access`. Beside a
    /// project's own macro, a value that is no list of names is the project's own too.
    pub(super) fn governs(&self, model: &Node) -> bool {
        model.is_interface() && (!self.has_own_macro || consumers(model).is_some())
    }

    /// The file to edit and who decides, for a hint.
    pub(super) fn whom_to_ask(&self, model: &Node, config: &str) -> String {
        let mut origins = model.config_origins.iter().rev();
        let origin = origins.find(|(key, _)| *key == config);
        let path = &origin.map_or(&model.origin, |(_, it)| it).path;
        match self.owners.of(model) {
            Some(owner) => format!("{path}, which is owned by {owner}"),
            None => path.to_string(),
        }
    }

    pub(super) fn check(&self, problems: &mut Problems) {
        let manifest = self.manifest;
        for (index, node) in manifest.nodes.iter().enumerate() {
            for parent in manifest.indirect_parents(node).unique() {
                let placed = |problem| at_reference_to(manifest, node, parent, problem);
                problems
                    .errors
                    .extend(self.no_interface(parent).map(placed));
            }
            if self.groups.is_empty() || matches!(node.kind, Kind::UnitTest(_)) {
                continue;
            }
            if self.governs(node) {
                self.check_definition(node, problems);
            }
            for (parent, through) in manifest.reads(index) {
                let Some(problem) = self.refusal(index, parent, through) else {
                    continue;
                };
                let named = self.first_step(index, parent, through);
                problems
                    .errors
                    .push(at_reference_to(manifest, node, named, problem));
            }
        }
    }

    fn no_interface(&self, index: NodeIndex) -> Option<Diagnostic> {
        let model = &self.manifest.nodes[index];
        (!self.governs(model)).then(|| {
            let message = format!("'{}' is not an interface model", model.name);
            let place = self.whom_to_ask(model, "consumers");
            let hint = format!("use ref, or give it a `group` and `consumers` in {place}");
            invalid(message, hint)
        })
    }

    fn check_definition(&self, model: &Node, problems: &mut Problems) {
        let place = self.whom_to_ask(model, "consumers");
        let placed = |problem| model.place_at_config("consumers", problem);
        let Some(names) = consumers(model) else {
            let message = "'consumers' must be a list of the names of models".to_owned();
            let hint = format!("write consumers=['name'] in {place}");
            return problems.errors.push(placed(invalid(message, hint)));
        };
        if self.has_own_macro {
            return;
        }
        if model.is_ephemeral() {
            let message = "an interface model cannot be ephemeral: it needs a table".to_owned();
            let hint = format!("make it a table or a view in {place}");
            problems.errors.push(placed(invalid(message, hint)));
        }
        let all = || self.manifest.nodes.iter().chain(&self.manifest.disabled);
        for name in names {
            if all().any(|node| self.is_named(name, model, node)) {
                continue;
            }
            let message = format!("the consumer '{name}' of '{}' does not exist", model.name);
            let known = all().filter(|it| it.is_refable()).map(|it| &*it.name);
            let hint = format!("remove it from {place}");
            let problem = Diagnostic::new(Code::InvalidConfig, message);
            problems
                .warnings
                .push(placed(problem.with_near_match(name, known, &hint)));
        }
    }

    /// Why the node at `index` may not read `parent`, which the template of `through` names.
    fn refusal(
        &self,
        index: NodeIndex,
        parent: NodeIndex,
        through: NodeIndex,
    ) -> Option<Diagnostic> {
        let manifest = self.manifest;
        let [node, model, carrier] = [index, parent, through].map(|it| &*manifest.nodes[it]);
        let group = manifest
            .group_of(model)
            .filter(|it| self.groups.contains(it))?;
        if manifest.group_of(node) == Some(group) {
            return None;
        }
        let (name, is_own) = (&model.name, through == index);
        let route = match is_own {
            true => String::new(),
            false => format!(", as it would through the ephemeral '{}'", carrier.name),
        };
        if !self.governs(model) {
            let is_hidden = !is_own && model.config.is_private();
            return is_hidden.then(|| {
                let message = format!(
                    "'{}' may not read '{name}'{route}: it is private to the group '{group}'",
                    node.name
                );
                let place = self.whom_to_ask(carrier, "materialized");
                invalid(
                    message,
                    format!("make '{}' an interface model in {place}", carrier.name),
                )
            });
        }
        let place = self.whom_to_ask(model, "consumers");
        // A generic test reads on behalf of the model that it tests.
        let reader = manifest
            .attached_node(node)
            .map_or(node, |it| &manifest.nodes[it]);
        if !consumers(model)?
            .iter()
            .any(|it| self.is_named(it, model, reader))
        {
            let message = format!(
                "'{}' may not read '{name}'{route}: it is outside the group '{group}', and is not among the consumers",
                reader.name
            );
            let hint = match reader.has_body() {
                true => format!("add '{}' to `consumers` in {place}", reader.name),
                false => format!("refer to one of the `consumers` in {place}"),
            };
            return Some(invalid(message, hint));
        }
        let is_judged = !is_own && manifest.group_of(carrier) != Some(group);
        (!self.has_own_macro && !is_judged && self.uses_ref(carrier, parent)).then(|| {
            let message = format!(
                "'{}' may not read the interface model '{name}' with ref{route}",
                node.name
            );
            let hint = format!(
                "write indirect_ref('{name}') in {}; the interface is defined in {place}",
                node.origin.path
            );
            invalid(message, hint)
        })
    }

    fn uses_ref(&self, node: &Node, parent: NodeIndex) -> bool {
        let resolve = |target| self.manifest.resolve(target, node.package());
        let all = node.references.iter().filter_map(|it| resolve(&it.target));
        let indirect = self.manifest.indirect_parents(node);
        all.filter(|&it| it == parent).count() > indirect.filter(|&it| it == parent).count()
    }

    /// A bare name means what `ref` would give the interface, so a namesake in a package is not it.
    fn is_named(&self, listed: &str, interface: &Node, reader: &Node) -> bool {
        if listed.split_once('.') == Some((reader.package(), &reader.name)) {
            return reader.has_body();
        }
        if *listed != *reader.name || !reader.has_body() {
            return false;
        }
        let manifest = self.manifest;
        match manifest.resolve(&Target::named(listed), interface.package()) {
            Some(meant) => {
                reader.is_refable() && manifest.nodes[meant].package() == reader.package()
            }
            None => reader.package() == interface.package(),
        }
    }

    /// The node's own parent by which it comes to read `parent`.
    fn first_step(&self, index: NodeIndex, parent: NodeIndex, through: NodeIndex) -> NodeIndex {
        let manifest = self.manifest;
        let leads_there = |&it: &NodeIndex| {
            manifest.nodes[it].is_ephemeral() && manifest.reads(it).contains(&(parent, through))
        };
        let mut own = manifest.parents[index].iter().copied();
        own.find(leads_there).unwrap_or(parent)
    }
}

fn consumers(model: &Node) -> Option<Vec<&str>> {
    let listed = model.config.explicit("consumers")?.as_array()?;
    listed.iter().map(Json::as_str).collect()
}

fn invalid(message: String, hint: String) -> Diagnostic {
    Diagnostic::new(Code::InvalidConfig, message).with_hint(hint)
}
