//! The rules between the configs of one enabled node.

use crate::context::check_window;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{
    CheckColumns, Config, ConstraintKind, Kind, Language, Macros, Materialization, Node,
    OnSchemaChange, Properties, SnapshotStrategy, Strategy,
};

/// What is wrong, and what to do about it.
type Mistake = (&'static str, &'static str);

/// How it is scheduled and watched. With no channels, `alert_channel` may be a config of the project's own.
pub(super) fn check_operation(
    node: &Node,
    alerts: &crate::manifest::AlertPolicy,
    errors: &mut Vec<Diagnostic>,
) {
    if !node.config.enabled() {
        return;
    }
    errors.extend(node.operating_mistakes());
    let named = node
        .config
        .texts("alert_channel")
        .into_iter()
        .filter(|_| !alerts.channels.is_empty());
    let unknown = named.filter_map(|it| super::policy::unknown_channel(alerts, it));
    errors.extend(unknown.map(|it| node.place_at_config("alert_channel", it)));
}

pub(super) fn check(node: &Node, macros: &Macros, errors: &mut Vec<Diagnostic>) {
    let mistake = match node.kind {
        Kind::Snapshot if node.config.enabled() => snapshot(&node.config),
        Kind::Model if node.config.enabled() => {
            errors.extend(node.upkeep_mistakes());
            if node
                .macros
                .iter()
                .any(|id| &**id == "macro.dbt.incremental_window")
            {
                errors.extend(check_window(node).err().into_iter().flatten());
            }
            errors.extend(microbatch(node, macros).map(|it| node.place(it)));
            errors.extend(node.properties.as_deref().and_then(second_primary_key));
            model(node)
        }
        _ => None,
    };
    errors.extend(mistake.map(|it| node.place(diagnostic(it))));
}

fn diagnostic((message, hint): Mistake) -> Diagnostic {
    Diagnostic::new(Code::InvalidConfig, message).with_hint(hint)
}

fn snapshot(config: &Config) -> Option<Mistake> {
    let snapshot = config.snapshot();
    let checks_columns = snapshot.check_cols != CheckColumns::Listed(Vec::new());
    let says_both = ["hard_deletes", "invalidate_hard_deletes"]
        .iter()
        .all(|key| config.explicit(key).is_some());
    Some(match snapshot.strategy {
        _ if config.materialized() != Materialization::Snapshot => (
            "a snapshot cannot be materialized as anything else",
            "remove the config 'materialized'",
        ),
        SnapshotStrategy::Custom("") => (
            "a snapshot needs a 'strategy'",
            "set strategy='timestamp' with updated_at, or strategy='check' with check_cols",
        ),
        _ if snapshot.unique_key.is_empty() => (
            "a snapshot needs a 'unique_key'",
            "name the column or columns that identify a row: unique_key='id'",
        ),
        _ if says_both => (
            "a snapshot cannot have both 'hard_deletes' and 'invalidate_hard_deletes'",
            "keep 'hard_deletes'",
        ),
        SnapshotStrategy::Timestamp if snapshot.updated_at.is_none() => (
            "the timestamp strategy needs 'updated_at'",
            "name the column that says when a row last changed",
        ),
        SnapshotStrategy::Timestamp if checks_columns => (
            "the timestamp strategy does not compare 'check_cols'",
            "remove them, or set strategy='check'",
        ),
        SnapshotStrategy::Check
            if !checks_columns || config.text("check_cols").is_some_and(|it| it != "all") =>
        {
            (
                "the check strategy needs 'check_cols': a list of columns, or 'all'",
                "for example: check_cols=['status']",
            )
        }
        _ => return None,
    })
}

fn model(node: &Node) -> Option<Mistake> {
    let config = &node.config;
    if node.is_ephemeral() && config.is_public() {
        return Some((
            "an ephemeral model cannot be public, since it builds nothing",
            "make it a view, or protected",
        ));
    }
    if !config.enforces_contract() {
        return None;
    }
    let keeps_contract = matches!(
        config.on_schema_change(),
        Some(OnSchemaChange::Fail | OnSchemaChange::AppendNewColumns)
    );
    Some(match config.materialized() {
        _ if node.language == Language::Python => (
            "a Python model cannot enforce a contract",
            "put the contract on a SQL model that selects from it",
        ),
        _ if node
            .properties
            .as_ref()
            .is_some_and(|it| it.columns.is_empty()) =>
        {
            (
                "this model enforces a contract, and its properties list no columns",
                "list each column with its data_type",
            )
        }
        Materialization::Incremental if !keeps_contract => (
            "an incremental model with a contract must say what happens when its columns change",
            "set on_schema_change to 'append_new_columns' or 'fail'",
        ),
        _ => return None,
    })
}

/// A project's own microbatch strategy may read other configs.
fn microbatch(node: &Node, macros: &Macros) -> impl Iterator<Item = Diagnostic> {
    let is_built_in = node.config.strategy() == Some(Strategy::Microbatch)
        && node.config.materialized() == Materialization::Incremental
        && macros
            .override_of(node.package(), "get_incremental_microbatch_sql")
            .is_none();
    let error = is_built_in.then(|| node.config.microbatch().err());
    error.flatten().into_iter().flatten()
}

fn second_primary_key(properties: &Properties) -> Option<Diagnostic> {
    let constraints = properties.all_constraints();
    let second = constraints
        .filter(|it| it.kind == ConstraintKind::PrimaryKey)
        .nth(1)?;
    let problem = diagnostic((
        "a model can have only one primary key",
        "for a key of several columns, write one constraint on the model, with `columns`",
    ));
    Some(properties.origin.place(problem, second.line))
}
