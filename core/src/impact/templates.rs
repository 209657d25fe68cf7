//! Edits to templates that the rendered SQL does not show.

use std::sync::LazyLock;

use regex::Regex;

use super::Comparison;
use crate::manifest::{HookTime, MacroDefinition, Node};

impl Comparison<'_> {
    /// For a node that cannot be rendered: whether anything that it is rendered from differs.
    pub(super) fn may_render_otherwise(&self, old: &Node, new: &Node) -> bool {
        let [before, after] =
            [&self.base, &self.head].map(|it| &it.loaded.environment.foundation.vars);
        let macros = self.macros_of(new, |_| true);
        let mut texts = macros.iter().map(|(_, it)| it.sql()).chain([&*new.code]);
        old.code != new.code
            || macros.iter().any(|(old, new)| *old != Some(new.sql()))
            || (before != after && texts.any(|it| it.contains("var(")))
    }

    /// Why a node may be built otherwise, whatever its SQL is on this target.
    pub(super) fn hidden_change(&self, old: &Node, new: &Node) -> Option<&'static str> {
        let differs = |old: &str, new: &str| old != new && by_target(old) != by_target(new);
        let macros = self.macros_of(new, |_| true);
        let mut macros = macros
            .iter()
            .filter_map(|(old, new)| Some(((*old)?, new.sql())));
        if differs(&old.code, &new.code) || macros.any(|(old, new)| differs(old, new)) {
            return Some("it differs in a condition on the target or the environment");
        }
        let times = [HookTime::Before, HookTime::After].into_iter();
        let hooks = Vec::from_iter(times.flat_map(|it| new.config.hooks(it)));
        let in_hooks = self.macros_of(new, |name| hooks.iter().any(|it| it.sql.contains(name)));
        let mut in_hooks = in_hooks.into_iter();
        in_hooks
            .any(|(old, new)| old.map(squeezed) != Some(squeezed(new.sql())))
            .then_some("its hooks call a macro that has changed")
    }

    /// The project's macros that a node reaches through those picked, each with its earlier text.
    fn macros_of(
        &self,
        node: &Node,
        is_picked: impl Fn(&str) -> bool,
    ) -> Vec<(Option<&str>, &MacroDefinition)> {
        let [before, after] = [&self.base, &self.head].map(|it| &it.loaded.manifest.macros);
        let called = node.macros.iter();
        let called = called.filter(|id| id.rsplit('.').next().is_some_and(&is_picked));
        let reached = after.reached_from(called).into_iter();
        let with_earlier = |new| {
            let new: &MacroDefinition = new;
            let old = before.in_package(new.package(), &new.name);
            (old.map(|it| it.sql()), new)
        };
        reached
            .filter(|it| !it.is_built_in())
            .map(with_earlier)
            .collect()
    }
}

/// A template from its first condition on the target to its last `endif`.
fn by_target(template: &str) -> Option<String> {
    static BRANCHES: LazyLock<Regex> = LazyLock::new(|| {
        let form =
            r"(?s-u)\{%[-+]?\s*(?:el)?if\b[\x00-\x24\x26-\x7f]*\b(?:target|env_var)\b(?u:.*)endif";
        Regex::new(form).expect("the pattern is a valid constant")
    });
    BRANCHES.find(template).map(|it| squeezed(it.as_str()))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}
