//! Refuses a node that asks for something which would otherwise be ignored.

use super::{Situation, overrides};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{Kind, Language, Macros, Materialization, Node, OnSchemaChange, Strategy};
use crate::warehouse::Dialect;

pub(super) const USE_DBT: &str = "leave this node out with --exclude, and build it with dbt";

/// All for which the node would be refused when it runs.
pub(crate) fn unsupported(node: &Node, macros: &Macros, dialect: &dyn Dialect) -> Vec<Diagnostic> {
    let builds = matches!(node.kind, Kind::Model | Kind::Seed | Kind::Snapshot);
    let runs = node.is_test() || matches!(node.kind, Kind::UnitTest(_)) || builds;
    if !runs || node.is_ephemeral() {
        return Vec::new();
    }
    let materialized = node.config.text("materialized").unwrap_or_default();
    if macros.materialization(materialized).is_some() {
        return beyond_own_materialization(node).into_iter().collect();
    }
    let anywhere = Situation {
        existing: None,
        full_refresh: false,
        empty: false,
    };
    let mut found: Vec<Diagnostic> = Vec::new();
    found.extend(super::step(node, anywhere).err().into_iter().flatten());
    found.extend(missing_capability(node, dialect));
    found.extend(unsupported_configs(node));
    let own = dialect
        .unsupported_configs(node.config.explicit_values())
        .into_iter();
    found.extend(own.map(|key| refusal(node, &format!("the config '{key}'"))));
    found.extend(loose_contract(node));
    if node.follows_keys() {
        found.extend(check_replaceable(node).err().into_iter().flatten());
    }
    if node.config.materialized() == Materialization::Incremental {
        found.extend(strategy_macro(node, macros).err().into_iter().flatten());
    }
    found.extend(overrides::never_called(node, macros, dialect));
    found
}

/// What only the built-in materializations can do.
fn beyond_own_materialization(node: &Node) -> Option<Diagnostic> {
    let is_incremental = node.config.materialized() == Materialization::Incremental;
    let what = match node.kind {
        Kind::UnitTest(_) => "a unit test",
        _ if node.language == Language::Python => "a Python model",
        _ if is_incremental && node.follows_keys() => "a model with changed keys",
        _ if is_incremental && node.config.strategy() == Some(Strategy::Microbatch) => "microbatch",
        _ => return None,
    };
    Some(refusal(
        node,
        &format!("{what} with the project's own materialization"),
    ))
}

pub(super) fn unknown_materialization(node: &Node) -> Diagnostic {
    let name = node.config.text("materialized").unwrap_or_default();
    if name == "table_function" {
        return refusal(node, "the materialization 'table_function'");
    }
    let message = format!(
        "there is no materialization '{name}' for a {}",
        node.resource_type().name()
    );
    let known = [
        "view",
        "table",
        "incremental",
        "episodes_incremental",
        "ephemeral",
        "materialized_view",
        "external",
    ]
    .into_iter()
    .filter(|known| *known != name);
    let problem = Diagnostic::new(Code::InvalidConfig, message);
    node.place(problem.with_near_match(
        name,
        known,
        "a model can be a view, a table, incremental or ephemeral",
    ))
}

/// The macro that writes the statements of an incremental model's strategy.
pub(crate) fn strategy_macro(node: &Node, macros: &Macros) -> Result<String> {
    let named = |strategy: &str| format!("get_incremental_{}_sql", strategy.replace('+', "_"));
    let strategy = match node.config.strategy() {
        None => "default",
        Some(Strategy::Append | Strategy::ChangedKeys | Strategy::Auto) => "append",
        Some(Strategy::DeleteInsert) => "delete_insert",
        Some(Strategy::Merge) => "merge",
        Some(Strategy::Microbatch) => {
            match macros.override_of(node.package(), &named("microbatch")) {
                Some(_) => "microbatch",
                None if node.config.unique_key().is_empty() => "append",
                None => "merge",
            }
        }
        Some(Strategy::Custom(name)) => name,
    };
    let name = named(strategy);
    if macros.find(node.package(), &name).is_some() {
        return Ok(name);
    }
    let message = format!("there is no incremental_strategy '{strategy}'");
    let hint = format!(
        "use append, delete+insert, merge, microbatch, changed_keys or auto, or define the macro {name}"
    );
    let known = [
        "append",
        "delete+insert",
        "merge",
        "microbatch",
        "changed_keys",
        "auto",
    ];
    let problem =
        Diagnostic::new(Code::Unsupported, message).with_near_match(strategy, known, &hint);
    Err(node.place(problem).into())
}

fn missing_capability(node: &Node, dialect: &dyn Dialect) -> Option<Diagnostic> {
    let capabilities = dialect.capabilities();
    let missing = match node.config.materialized() {
        Materialization::MaterializedView if !capabilities.materialized_views => {
            "materialized views"
        }
        Materialization::External if !capabilities.external => "external models",
        _ => return None,
    };
    let message = format!("{} has no {missing}", dialect.name());
    let hint = "set 'materialized' to table, view or incremental";
    Some(node.place(Diagnostic::new(Code::Unsupported, message).with_hint(hint)))
}

/// Configs that only arrange storage, such as `partition_by`, change no row and are not among these.
fn unsupported_configs(node: &Node) -> impl Iterator<Item = Diagnostic> {
    let config = &node.config;
    let is_set = |key| config.explicit(key).is_some_and(|value| *value != false);
    let materialized = config.materialized();
    let is_external = materialized == Materialization::External;
    let is_table = node.has_relation() && materialized != Materialization::View;
    // As text, it is part of a `create table`. As a mapping, it is for another warehouse.
    let has_properties = config
        .text("table_properties")
        .is_some_and(|it| !it.is_empty());
    let used = [
        ("plugin", is_external && is_set("plugin")),
        ("glue_register", is_external && is_set("glue_register")),
        ("table_properties", is_table && has_properties),
        (
            "contract",
            materialized == Materialization::Snapshot && config.enforces_contract(),
        ),
    ];
    let used = used.into_iter().filter(|(_, is_used)| *is_used);
    used.map(|(key, _)| refusal(node, &format!("the config '{key}'")))
}

fn loose_contract(node: &Node) -> Option<Diagnostic> {
    let config = &node.config;
    let drifts = matches!(
        config.on_schema_change(),
        Some(OnSchemaChange::Ignore | OnSchemaChange::SyncAllColumns)
    );
    let is_incremental = config.materialized() == Materialization::Incremental;
    (is_incremental && drifts && config.enforces_contract()).then(|| {
        let message = "this on_schema_change would let the table break its contract";
        let hint = "set on_schema_change to append_new_columns or fail";
        node.place(Diagnostic::new(Code::InvalidConfig, message).with_hint(hint))
    })
}

fn refusal(node: &Node, what: &str) -> Diagnostic {
    let problem = Diagnostic::new(Code::Unsupported, format!("{what} is not supported"));
    node.place(problem.with_hint(USE_DBT))
}

/// Those by which a merge writes other rows than the query returns.
const MERGE_CONFIGS: [&str; 8] = [
    "merge_update_columns",
    "merge_exclude_columns",
    "merge_clauses",
    "merge_insert_condition",
    "merge_update_condition",
    "merge_update_set_expressions",
    "merge_on_using_columns",
    "merge_returning_columns",
];

/// Refuses what would be ignored where stored rows are replaced by the query's.
pub(crate) fn check_replaceable(node: &Node) -> Result<()> {
    let is_set = |key: &&str| node.config.explicit(key).is_some();
    let what = match MERGE_CONFIGS.into_iter().find(is_set) {
        Some(key) => format!("the config '{key}'"),
        None if node.language == Language::Python => "Python".to_owned(),
        None if matches!(node.config.strategy(), Some(Strategy::Custom(_))) => {
            "a project's own incremental_strategy".to_owned()
        }
        None => return Ok(()),
    };
    let message = format!("a model whose window or keys are replaced cannot use {what}");
    let problem = Diagnostic::new(Code::Unsupported, message);
    Err(node
        .place(problem.with_hint("remove it, or write the model with is_incremental()"))
        .into())
}

/// Whether each write adds the query's rows as they are, and removes only those that the engine names.
pub(crate) fn has_known_edits(node: &Node, macros: &Macros) -> bool {
    const WRITERS: [&str; 7] = [
        "get_incremental_default_sql",
        "get_incremental_append_sql",
        "get_incremental_merge_sql",
        "get_incremental_delete_insert_sql",
        "get_insert_into_sql",
        "get_merge_sql",
        "get_delete_insert_merge_sql",
    ];
    let config = &node.config;
    !matches!(
        config.strategy(),
        Some(Strategy::Custom(_) | Strategy::Microbatch)
    ) && MERGE_CONFIGS
        .iter()
        .chain(&["predicates", "incremental_predicates"])
        .all(|key| config.explicit(key).is_none())
        && WRITERS
            .iter()
            .all(|name| macros.override_of(node.package(), name).is_none())
}
