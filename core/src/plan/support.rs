//! Refuses a node that asks for something which would otherwise be ignored.

use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Macros, Node};

pub(crate) fn check_supported(node: &Node, macros: &Macros, adapter: &str) -> Result<()> {
    let Some(what) =
        unsupported_config(node).or_else(|| own_materialization(node, macros, adapter))
    else {
        return Ok(());
    };
    let problem = Diagnostic::new(Code::Unsupported, format!("{what} is not supported"));
    Err(node
        .place(problem.with_hint("leave this node out with --exclude, and build it with dbt"))
        .into())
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
