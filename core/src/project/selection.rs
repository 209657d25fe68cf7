//! From a call's selectors to the nodes that it works on.

use super::call::{Call, Intent};
use crate::context::Verb;
use crate::diagnostic::Result;
use crate::graph::{Selection, Selector};
use crate::manifest::{Node, ResourceType};
use crate::parse::Loaded;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) select: &'a [String],
    pub(super) exclude: &'a [String],
    pub(super) resource_types: &'a [ResourceType],
    pub(super) exclude_resource_types: &'a [ResourceType],
}

impl Request<'_> {
    pub(super) fn intent(&self, verb: Verb) -> Intent {
        Intent::new(verb)
            .with("select", self.select)
            .with("exclude", self.exclude)
    }

    /// The selected nodes that the verb `applies` to.
    pub(super) fn resolve(
        &self,
        call: &Call,
        loaded: &Loaded,
        applies: impl Fn(&Node) -> bool,
    ) -> Result<Selection> {
        let mut selection =
            Selector::parse(self.select, self.exclude)?.select(&loaded.manifest, &loaded.dag)?;
        for warning in selection.warnings.drain(..) {
            call.invocation.warn(warning);
        }
        let is_wanted = |&index: &usize| {
            let node = &loaded.manifest.nodes[index];
            let kind = node.resource_type();
            let is_included = self.resource_types.is_empty() || self.resource_types.contains(&kind);
            is_included && !self.exclude_resource_types.contains(&kind) && applies(node)
        };
        selection.nodes.retain(is_wanted);
        selection.direct.retain(is_wanted);
        Ok(selection)
    }
}
