//! Refuses a node that asks for something which would otherwise be ignored.

use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Macros, Node};
use crate::warehouse::Dialect;

/// All for which the node would be refused when it runs.
pub(crate) fn unsupported(node: &Node, macros: &Macros, dialect: &dyn Dialect) -> Vec<Diagnostic> {
    let found = [
        unsupported_config(node),
        own_materialization(node, macros, dialect.name()),
    ];
    let refusal = |what: String| {
        let problem = Diagnostic::new(Code::Unsupported, format!("{what} is not supported"));
        node.place(problem.with_hint("leave this node out with --exclude, and build it with dbt"))
    };
    found.into_iter().flatten().map(refusal).collect()
}

fn unsupported_config(node: &Node) -> Option<String> {
    let config = &node.config;
    let is_on = |key: &str, part: &str| {
        config
            .explicit(key)
            .is_some_and(|value| value[part] == true)
    };
    let has_entries = |key: &str| {
        config
            .explicit(key)
            .and_then(|it| it.as_object())
            .is_some_and(|it| !it.is_empty())
    };
    let used = [
        ("contract", is_on("contract", "enforced")),
        (
            "persist_docs",
            is_on("persist_docs", "relation") || is_on("persist_docs", "columns"),
        ),
        ("grants", has_entries("grants")),
        ("store_failures", config.store_failures() == Some(true)),
    ];
    used.iter()
        .find(|(_, is_used)| *is_used)
        .map(|(key, _)| format!("the config '{key}'"))
}

fn own_materialization(node: &Node, macros: &Macros, adapter: &str) -> Option<String> {
    let name = node.config.text("materialized")?;
    let find =
        |suffix: &&str| macros.find(node.package(), &format!("materialization_{name}_{suffix}"));
    let found = [adapter, "default"].iter().find_map(find)?;
    Some(format!(
        "the project's own materialization '{name}' ({})",
        found.origin.path
    ))
}
