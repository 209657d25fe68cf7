//! Makes a relation's privileges those of its `grants` config.

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::job::Job;
use crate::context::Runtime;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::Node;
use crate::plan::{self, overrides::Part};
use crate::template::Value;
use crate::warehouse::RelationKind;

/// A privilege in lower case, and who has it, as SQL.
type Grant = (String, String);

/// Whether to revoke what the config does not name. As in dbt, a first build only grants.
pub(super) fn may_be_there(job: &Job<'_>) -> Result<bool> {
    if configured(job.node).is_none() {
        return Ok(false);
    }
    let exists = job.session.relation_kind(job.destination)?.is_some();
    let Some(name) = job.replaced(Part::REVOKING) else {
        return Ok(exists);
    };
    let existing = exists.then(|| job.renderer.relation(job.destination));
    let is_replaced = plan::is_always_replaced(job.node, job.task.full_refresh()?);
    let answer = job
        .renderer
        .call(name, &[Value::from(existing), is_replaced.into()])?;
    Ok(answer.is_true())
}

pub(super) fn apply(job: &Job<'_>, kind: RelationKind, revokes: bool) -> Result<()> {
    let (dialect, relation) = (job.session.dialect(), job.destination);
    if let Some(name) = job.replaced(Part::GRANTS) {
        let arguments = [
            job.renderer.relation(relation),
            job.setting("grants"),
            revokes.into(),
        ];
        return job.renderer.call(name, &arguments).map(drop);
    }
    let Some(wanted) = configured(job.node) else {
        return Ok(());
    };
    if !dialect.capabilities().grants {
        return Ok(());
    }
    let held = match revokes {
        true => job
            .session
            .with(|connection| dialect.grants(connection, relation))?,
        false => Vec::new(),
    };
    for (privilege, grantees) in missing_from(&wanted, &held) {
        job.session
            .execute(&dialect.revoke((relation, kind), privilege, &grantees))?;
    }
    for (privilege, grantees) in missing_from(&held, &wanted) {
        job.session
            .execute(&dialect.grant((relation, kind), privilege, &grantees))?;
    }
    Ok(())
}

/// One warning for a whole run, which does not become an error: the tables are right without grants.
pub(super) fn warn_if_unsupported(runtime: &Runtime) {
    let dialect = runtime.environment.dialect();
    let mut nodes = runtime
        .selected
        .iter()
        .map(|&index| &runtime.manifest.nodes[index]);
    if !dialect.capabilities().grants
        && let Some(node) = nodes.find(|node| configured(node).is_some())
    {
        let message = format!(
            "{} has no grants, so the config 'grants' has no effect",
            dialect.name()
        );
        let problem = Diagnostic::new(Code::Unsupported, message);
        runtime.invocation.warn(problem.in_file(&*node.origin.path));
    }
}

/// `None` leaves the privileges alone. A privilege with no grantees is to be revoked from all.
fn configured(node: &Node) -> Option<Vec<Grant>> {
    let config = node.config.explicit("grants")?.as_object();
    let mut grants = Vec::new();
    for (privilege, grantees) in config.filter(|config| !config.is_empty())? {
        let grantees = match grantees {
            Json::Array(many) => many.as_slice(),
            one => std::slice::from_ref(one),
        };
        let privilege = match privilege.trim_start_matches('+') {
            // BigQuery's roles are paths, in which case matters.
            role if role.contains('/') => role.to_owned(),
            keyword => keyword.to_lowercase(),
        };
        let named = grantees.iter().filter_map(Json::as_str);
        grants.extend(named.map(|grantee| (privilege.clone(), grantee.to_owned())));
    }
    Some(grants)
}

/// The grantees of each privilege that `others` has and `known` lacks.
fn missing_from<'a>(known: &[Grant], others: &'a [Grant]) -> IndexMap<&'a str, Vec<String>> {
    let is_known = |(privilege, grantee): &Grant| {
        let is_same = |it: &Grant| it.0 == *privilege && role(&it.1) == role(grantee);
        known.iter().any(is_same)
    };
    let mut missing: IndexMap<&str, Vec<String>> = IndexMap::new();
    for (privilege, grantee) in others.iter().filter(|grant| !is_known(grant)) {
        missing.entry(privilege).or_default().push(grantee.clone());
    }
    missing
}

fn role(grantee: &str) -> String {
    match grantee
        .strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'))
    {
        Some(exact) => exact.to_owned(),
        None => grantee.to_lowercase(),
    }
}
