//! From a call's selectors to the nodes that it works on.

use super::call::Call;
use super::flags;
use crate::context::LogLevel;
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::graph::{Definition, Earlier, Expression, Parser, Selection};
use crate::manifest::{Node, ResourceType};
use crate::parse::Loaded;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) select: &'a [String],
    pub(super) exclude: &'a [String],
    pub(super) selector: Option<&'a str>,
    pub(super) resource_types: &'a [ResourceType],
    pub(super) exclude_resource_types: &'a [ResourceType],
}

impl Request<'_> {
    /// Whether the caller has narrowed nothing.
    pub(super) fn is_open(&self) -> bool {
        let lists = [self.select.len(), self.exclude.len()];
        let kinds = [self.resource_types.len(), self.exclude_resource_types.len()];
        self.selector.is_none() && lists == [0, 0] && kinds == [0, 0]
    }

    /// The selected nodes that the verb `applies` to.
    pub(super) fn resolve(
        &self,
        call: &Call,
        loaded: &Loaded,
        earlier: &dyn Earlier,
        applies: impl Fn(&Node) -> bool,
    ) -> Result<Selection> {
        let mut selection = self.matched(call, loaded, earlier)?;
        let warn = |it| {
            call.invocation
                .warn_or_fail("NoNodesForSelectionCriteria", it)
                .err()
        };
        Error::check(
            selection
                .warnings
                .drain(..)
                .filter_map(warn)
                .flatten()
                .collect(),
        )?;
        let is_wanted = |&index: &usize| {
            let node = &loaded.manifest.nodes[index];
            let kind = node.resource_type();
            let is_included = self.resource_types.is_empty() || self.resource_types.contains(&kind);
            is_included && !self.exclude_resource_types.contains(&kind) && applies(node)
        };
        selection.nodes.retain(is_wanted);
        selection.direct.retain(is_wanted);
        if selection.nodes.is_empty() && call.invocation.warnings.is_error("NothingToDo") {
            return Err(Error::new(Code::InvalidSelector, "no node is selected"));
        }
        Ok(selection)
    }

    /// What `exclude` matches.
    pub(super) fn excluded(
        &self,
        call: &Call,
        loaded: &Loaded,
        earlier: &dyn Earlier,
    ) -> Result<Vec<usize>> {
        let manifest = &loaded.manifest;
        let is_left_out = |&it: &usize| {
            self.exclude_resource_types
                .contains(&manifest.nodes[it].resource_type())
        };
        let mut nodes: Vec<usize> = (0..manifest.nodes.len()).filter(is_left_out).collect();
        if self.selector.is_none() && !self.exclude.is_empty() {
            let request = Request {
                select: self.exclude,
                exclude: &[],
                ..*self
            };
            nodes.extend(request.matched(call, loaded, earlier)?.nodes);
        }
        Ok(nodes)
    }

    fn matched(&self, call: &Call, loaded: &Loaded, earlier: &dyn Earlier) -> Result<Selection> {
        let changes = |git_ref: &str| {
            let impact = call.project.impact_since(call, loaded, git_ref)?;
            Ok(impact.selected().cloned().collect())
        };
        let expression = self.expression(call, loaded)?;
        expression.select(&loaded.manifest, loaded.selectable(), earlier, &changes)
    }

    fn expression(&self, call: &Call, loaded: &Loaded) -> Result<Expression> {
        let named = loaded.setup.selectors();
        let definitions: Vec<Definition> = named
            .iter()
            .map(|it| Definition {
                name: &it.name,
                body: &it.definition,
                origin: &it.origin,
            })
            .collect();
        let mode = flags::read(&call.invocation.arguments, "indirect_selection")?;
        let mut parser = Parser::new(&definitions, mode);
        let has_flags = !self.select.is_empty() || !self.exclude.is_empty();
        match (self.selector, named.iter().find(|it| it.default)) {
            (Some(name), _) if has_flags => {
                let message =
                    format!("--select and --exclude are ignored beside --selector {name}");
                let hint = format!("to combine them, write --select selector:{name}");
                let warning = Diagnostic::new(Code::InvalidSelector, message).with_hint(hint);
                call.invocation.warn(warning);
                parser.named(name)
            }
            (Some(name), _) => parser.named(name),
            (None, Some(default)) if !has_flags => {
                let notice = format!("Using the default selector '{}'", default.name);
                call.invocation.log(LogLevel::Info, notice, None);
                parser.named(&default.name)
            }
            (None, _) => parser.flags(self.select, self.exclude),
        }
    }
}
