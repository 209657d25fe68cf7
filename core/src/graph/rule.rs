//! Reads a method's name and value into the rule by which it tests nodes.

use super::earlier::Comparison;
use super::pattern::{Pattern, QualifiedName};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::manifest::{ResourceType, Schedule};

const METHODS: [&str; 24] = [
    "fqn",
    "tag",
    "path",
    "file",
    "source",
    "package",
    "config",
    "resource_type",
    "test_type",
    "test_name",
    "access",
    "changed",
    "exposure",
    "group",
    "metric",
    "result",
    "run_schedule",
    "saved_query",
    "selector",
    "semantic_model",
    "source_status",
    "state",
    "unit_test",
    "version",
];
/// All of dbt's, so that a job can exclude a kind of node that the project does not have.
const RESOURCE_TYPES: [&str; 19] = [
    "model",
    "seed",
    "test",
    "source",
    "snapshot",
    "analysis",
    "operation",
    "exposure",
    "metric",
    "group",
    "saved_query",
    "semantic_model",
    "unit_test",
    "function",
    "fixture",
    "macro",
    "doc",
    "rpc",
    "sql_operation",
];
const TEST_TYPES: [&str; 5] = ["generic", "singular", "data", "unit", "schema"];
const ACCESS_LEVELS: [&str; 3] = ["public", "protected", "private"];
const VERSIONS: [&str; 4] = ["latest", "prerelease", "old", "none"];
const STATUSES: [&str; 8] = [
    "success",
    "pass",
    "warn",
    "fail",
    "error",
    "skipped",
    "no-op",
    "partial success",
];

#[derive(Debug, Clone)]
pub(super) enum Rule {
    Fqn(QualifiedName),
    Tag(Pattern),
    Path,
    File(Pattern),
    Source {
        package: Pattern,
        source: Pattern,
        table: Pattern,
    },
    /// A kind of node that has a method of its own.
    Member {
        kind: ResourceType,
        package: Pattern,
        name: Pattern,
    },
    Package(Pattern),
    Config {
        key: String,
        nested: Vec<String>,
    },
    ResourceType,
    TestType,
    TestName(Pattern),
    Group(Pattern),
    Access,
    Version,
    State(Comparison),
    Result,
    SourceStatus,
    Changed,
    /// Holds the cron of the value.
    RunSchedule(String),
}

impl Rule {
    /// Without a `name`, the value's form decides.
    pub(super) fn parse(name: Option<&str>, value: &str) -> Result<Self> {
        let mut parts = name.unwrap_or_else(|| default_method(value)).split('.');
        let among = |what, known: &[&str], rule| position(what, value, known).map(|_| rule);
        match parts.next().unwrap_or_default() {
            "fqn" => Ok(Self::Fqn(QualifiedName::new(value))),
            "tag" => Ok(Self::Tag(Pattern::new(value))),
            "changed" => Ok(Self::Changed),
            "run_schedule" => run_schedule(value),
            "path" => Ok(Self::Path),
            "file" => Ok(Self::File(Pattern::new(value))),
            "source" => source(value),
            "exposure" => member(ResourceType::Exposure, value),
            "metric" => member(ResourceType::Metric, value),
            "semantic_model" => member(ResourceType::SemanticModel, value),
            "saved_query" => member(ResourceType::SavedQuery, value),
            "unit_test" => member(ResourceType::UnitTest, value),
            "package" => Ok(Self::Package(Pattern::new(value))),
            "config" => config(parts),
            "resource_type" => among("resource type", &RESOURCE_TYPES, Self::ResourceType),
            "test_type" => among("test type", &TEST_TYPES, Self::TestType),
            "test_name" => Ok(Self::TestName(Pattern::new(value))),
            "group" => Ok(Self::Group(Pattern::new(value))),
            "access" => among("access level", &ACCESS_LEVELS, Self::Access),
            "version" => among("kind of version", &VERSIONS, Self::Version),
            "result" => among("status", &STATUSES, Self::Result),
            "source_status" => among("source status", &["fresher"], Self::SourceStatus),
            "state" => position("state", value, &Comparison::ALL.map(|(name, _)| name))
                .map(|nth| Self::State(Comparison::ALL[nth].1)),
            other => Err(unknown("selection method", other, &METHODS)),
        }
    }
}

fn default_method(value: &str) -> &'static str {
    let extension = value
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase());
    match extension.as_deref() {
        _ if value.contains(std::path::is_separator) => "path",
        Some("sql" | "py" | "csv") => "file",
        _ => "fqn",
    }
}

fn source(value: &str) -> Result<Rule> {
    let [package, source, table] = match value.split('.').collect::<Vec<_>>()[..] {
        [source] => ["*", source, "*"],
        [source, table] => ["*", source, table],
        [package, source, table] => [package, source, table],
        _ => {
            let forms = "source, source.table or package.source.table";
            return Err(too_many_parts(ResourceType::Source, value, forms));
        }
    }
    .map(Pattern::new);
    Ok(Rule::Source {
        package,
        source,
        table,
    })
}

fn member(kind: ResourceType, value: &str) -> Result<Rule> {
    let (package, name) = value.split_once('.').unwrap_or(("*", value));
    if name.contains('.') {
        return Err(too_many_parts(kind, value, "name or package.name"));
    }
    Ok(Rule::Member {
        kind,
        package: Pattern::new(package),
        name: Pattern::new(name),
    })
}

fn config<'a>(mut keys: impl Iterator<Item = &'a str>) -> Result<Rule> {
    let Some(key) = keys.next() else {
        let problem = Diagnostic::new(
            Code::InvalidSelector,
            "the selection method 'config' needs a key",
        );
        return Err(problem
            .with_hint("write it as in config.materialized:table")
            .into());
    };
    Ok(Rule::Config {
        key: key.to_owned(),
        nested: keys.map(String::from).collect(),
    })
}

fn position(what: &str, name: &str, known: &[&str]) -> Result<usize> {
    let found = known.iter().position(|it| *it == name);
    found.ok_or_else(|| unknown(what, name, known))
}

fn too_many_parts(kind: ResourceType, value: &str, forms: &str) -> Error {
    let message = format!("'{}:{value}' has too many parts", kind.name());
    let problem = Diagnostic::new(Code::InvalidSelector, message);
    problem.with_hint(format!("write {forms}")).into()
}

fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let message = format!("there is no {what} '{name}'");
    let otherwise = format!("use one of {}", known.join(", "));
    Diagnostic::new(Code::InvalidSelector, message)
        .with_near_match(name, known.iter().copied(), &otherwise)
        .into()
}

/// A selector has no spaces, so `_` may stand for one.
fn run_schedule(value: &str) -> Result<Rule> {
    let unknown = || {
        let problem = Diagnostic::new(Code::InvalidSelector, format!("'{value}' is no schedule"));
        problem.with_hint(
            "write it as in run_schedule:hourly, run_schedule:15_minutes or run_schedule:0_6_*_*_*",
        )
    };
    let schedule = Schedule::parse(&value.replace('_', " ")).ok_or_else(unknown)?;
    Ok(Rule::RunSchedule(schedule.cron))
}
