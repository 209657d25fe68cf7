//! Edits to templates that a node's rendered SQL does not show.

use itertools::Itertools;
use regex::regex;

use super::{ChangeKind, Comparison, Delta, ImpactedNode, Pass};
use crate::manifest::{HookTime, Kind, MacroDefinition, Node, Owners};

pub(super) fn reads_target(template: &str) -> bool {
    regex!(r"(?-u)\btarget\s*[.\[]").is_match(template) && template.contains('{')
}

impl Comparison<'_> {
    /// For a node that cannot be rendered: whether anything that it is rendered from differs.
    pub(super) fn may_render_otherwise(&self, old: &Node, new: &Node) -> bool {
        squeezed(&old.code) != squeezed(&new.code) || self.reaches_a_change(new, &new.code)
    }

    /// Why a node may be built otherwise, whatever its SQL is on this target.
    pub(super) fn hidden_change(&self, old: &Node, new: &Node) -> Option<&'static str> {
        if self.has_unseen_branches(new) && self.may_render_otherwise(old, new) {
            return Some("it has a condition on the target or the environment");
        }
        let times = [HookTime::Before, HookTime::After].into_iter();
        let mut hooks = times.flat_map(|it| new.config.hooks(it));
        if hooks.any(|it| self.reaches_a_change(new, it.sql)) {
            return Some("its hooks use a macro or a var that has changed");
        }
        let macros = &self.head.loaded.manifest.macros;
        let own = macros.materialization(new.config.text("materialized")?)?;
        (self.is_edited(own) || self.reaches_a_change(new, own.sql()))
            .then_some("its materialization has changed")
    }

    /// Whether its template may do, somewhere else, what no pass renders.
    fn has_unseen_branches(&self, node: &Node) -> bool {
        let called = self.head.loaded.manifest.macros.reached_from(&node.macros);
        let own = called
            .into_iter()
            .filter(|it| it.package() == node.package());
        let texts = Vec::from_iter(own.map(|it| it.sql()).chain([&*node.code]));
        let is_unseen = |text: &&str| {
            text.contains("env_var(") || self.pass == Pass::Alone && reads_target(text)
        };
        texts.iter().any(is_unseen)
            && texts
                .iter()
                .any(|it| regex!(r"\{[{%][^}]*\sif\s|\{%-?if").is_match(it))
    }

    /// Whether a template of `node` names a macro or a var that has changed, in any of its branches.
    fn reaches_a_change(&self, node: &Node, template: &str) -> bool {
        let macros = &self.head.loaded.manifest.macros;
        let words = template.split(|it: char| !it.is_alphanumeric() && it != '_');
        let words = foldhash::HashSet::from_iter(words);
        let is_named = |id: &&_| words.contains(last_part(id));
        let called = node.macros.iter().filter(is_named);
        let named = words
            .iter()
            .filter_map(|it| macros.find(node.package(), it));
        let reached = macros.reached_from(called.chain(named.map(|it| &it.id)));
        let reached = Vec::from_iter(reached.into_iter().filter(|it| !it.is_built_in()));
        let mut texts = reached.iter().map(|it| it.sql()).chain([template]);
        let names_var = |text: &str| {
            let mut changed = self.changed_vars.iter();
            text.contains("var(") && changed.any(|it| text.contains(it.as_str()))
        };
        texts.any(names_var) || reached.iter().any(|it| self.is_edited(it))
    }

    fn is_edited(&self, new: &MacroDefinition) -> bool {
        let macros = &self.base.loaded.manifest.macros;
        let old = macros.in_package(new.package(), &new.name);
        old.is_none_or(|it| it.sql() != new.sql() && squeezed(it.sql()) != squeezed(new.sql()))
    }

    /// What they do is not traced: they may define a function that any model calls.
    pub(super) fn changed_run_hooks(&self, owners: &Owners) -> Vec<ImpactedNode> {
        let hooks = self.with_earlier(|it| matches!(it.kind, Kind::RunHook { .. }));
        let changed =
            hooks.filter(|(old, new)| old.is_none_or(|it| self.may_render_otherwise(it, new)));
        let describe = |(_, node)| ImpactedNode {
            change: Some(ChangeKind::Breaking),
            causes: vec!["its SQL, whose effects are not traced".to_owned()],
            ..ImpactedNode::new(node, owners, &Delta::default())
        };
        changed.map(describe).collect()
    }

    /// A generic test with other arguments has another id, and so is new.
    pub(super) fn edited_tests(&self) -> Vec<String> {
        let is_edited = |old: &Node, new: &Node| match new.kind {
            Kind::UnitTest(_) => old.origin.text != new.origin.text,
            Kind::SingularTest if self.may_render_otherwise(old, new) => true,
            _ => old.config.explicit_values() != new.config.explicit_values(),
        };
        let tests = self.with_earlier(Node::is_any_test);
        let edited = tests.filter(|(old, new)| old.is_none_or(|it| is_edited(it, new)));
        edited.map(|(_, new)| new.id.to_string()).collect()
    }

    fn with_earlier(
        &self,
        picks: fn(&Node) -> bool,
    ) -> impl Iterator<Item = (Option<&Node>, &Node)> {
        let [base, head] = [&self.base, &self.head].map(|it| &it.loaded.manifest.nodes);
        let picked = head.iter().positions(move |it| picks(it));
        picked.map(move |index| (self.earlier(index).map(|it| &*base[it]), &*head[index]))
    }
}

fn last_part<T: AsRef<str>>(id: &T) -> &str {
    id.as_ref().rsplit('.').next().unwrap_or_default()
}

/// Without layout, and without comments that hold no Jinja.
fn squeezed(template: &str) -> String {
    let comment_pattern = regex!(r"(?m)^\s*--[^{\n]*$|(?s:\{#.*?#\})");
    comment_pattern
        .replace_all(template, "")
        .split_whitespace()
        .collect()
}
