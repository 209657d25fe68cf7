//! `ref`, `indirect_ref` and `source`.

use std::sync::Arc;

use minijinja::State;

use super::inputs;
use super::node::{Context, Execution};
use super::relation::RelationValue;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{Kind, Node, NodeIndex, Reference, ResourceType, Target, Version};
use crate::template::{self, Arguments, Fault, Value};

/// The name of the common table expression that stands for an ephemeral model.
pub(crate) fn ephemeral_name(node: &Node) -> String {
    format!("__dbt__cte__{}", node.location.alias)
}

pub(super) fn reference(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    relation_of(state, model_target("ref", &arguments)?, false)
}

/// Like `ref`, for an interface model. Outside production, it gives production's table.
pub(super) fn indirect_reference(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let (context, target) = (
        Context::of(state)?,
        model_target("indirect_ref", &arguments)?,
    );
    let line = context.calling_line(state);
    context.note(|findings| {
        let target = target.clone();
        findings
            .indirect_references
            .push(Reference { target, line });
    });
    relation_of(state, target, true)
}

fn model_target(function: &str, arguments: &Arguments) -> Result<Target, Fault> {
    let (package, name) = package_and_name(function, arguments)?;
    let is_version =
        |(key, value): &&(String, Value)| matches!(&**key, "version" | "v") && value.is_true();
    let version = arguments.keywords().iter().find(is_version);
    let version = version
        .map(|(_, value)| template::to_json(value).map(Box::new))
        .transpose()?;
    Ok(Target::Ref {
        package,
        name,
        version,
    })
}

pub(super) fn source(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let [source, table] = arguments.bind("source", ["source_name", "table_name"], 2)?;
    let source = text("source", &source.unwrap_or_default())?;
    relation_of(
        state,
        Target::Source {
            source,
            table: text("source", &table.unwrap_or_default())?,
        },
        false,
    )
}

fn text(function: &str, value: &Value) -> Result<String, Fault> {
    value.as_str().map(str::to_owned).ok_or_else(|| {
        let message = format!(
            "{function}() takes text, and was given {}",
            template::repr(value)
        );
        let problem = Diagnostic::new(Code::TemplateError, message);
        template::raise(problem.with_hint("a name needs quotes around it").into())
    })
}

fn note(context: &Context, state: &State, target: Target) {
    let line = context.calling_line(state);
    context.note(|findings| findings.references.push(Reference { target, line }));
}

fn relation_of(state: &State, target: Target, is_indirect: bool) -> Result<Value, Fault> {
    let context = Context::of(state)?;
    let Some(execution) = context.execution() else {
        let known = context.known.get().and_then(|manifest| {
            Some(&manifest.nodes[manifest.resolve(&target, context.node.package())?])
        });
        note(&context, state, target);
        // Other nodes may not be parsed yet, so the node's own relation stands in, as in dbt.
        let node = known.unwrap_or(&context.node);
        return Ok(RelationValue::new(&context.environment, &node.relation).into());
    };
    let index = resolve(&context, execution, &target)?;
    let manifest = &execution.runtime.manifest;
    if is_indirect && !manifest.nodes[index].is_interface() {
        let message = format!("'{}' is not an interface model: use ref", target.name());
        return Err(template::fault(message));
    }
    // The engine writes `ref` when it looks at a model's inputs, and must get the same table.
    let is_indirect = is_indirect || manifest.reads_indirectly(&context.node, index);
    let relation = inputs::read(&context, execution, index, is_indirect);
    Ok(relation.map_err(template::raise)?.into())
}

/// A metric of the project, which prints as its name.
pub(super) fn metric(state: &mut State, arguments: Arguments) -> Result<Value, Fault> {
    let (_, name) = package_and_name("metric", &arguments)?;
    let (context, target) = (Context::of(state)?, Target::Metric { name: name.clone() });
    match context.execution() {
        Some(execution) => drop(resolve(&context, execution, &target)?),
        None => note(&context, state, target),
    }
    Ok(name.into())
}

fn package_and_name(
    function: &str,
    arguments: &Arguments,
) -> Result<(Option<String>, String), Fault> {
    match arguments.positional() {
        [name] => Ok((None, text(function, name)?)),
        [package, name] => Ok((Some(text(function, package)?), text(function, name)?)),
        _ => Err(template::fault(format!(
            "{function}() takes a name, or a package and a name"
        ))),
    }
}

fn resolve(context: &Context, execution: &Execution, target: &Target) -> Result<NodeIndex, Fault> {
    let (manifest, node) = (&execution.runtime.manifest, &context.node);
    let Some(index) = manifest.resolve(target, node.package()) else {
        let problem = unknown_reference(target, &manifest.nodes, &manifest.disabled);
        return Err(template::raise(problem.into()));
    };
    let same = |reference: &Reference| {
        reference.target == *target
            || manifest.resolve(&reference.target, node.package()) == Some(index)
    };
    let free = node.resource_type() == ResourceType::Operation
        || matches!(target, Target::Source { .. })
        || execution.bindings.overrides.is_some();
    if free || node.references.iter().any(same) {
        return Ok(index);
    }
    let message =
        format!("{target} is not called while the project is parsed, so it may be built too late");
    let hint = format!("add a line outside of any condition: -- depends_on: {{{{ {target} }}}}");
    let problem = Diagnostic::new(Code::UnknownReference, message);
    Err(template::raise(problem.with_hint(hint).into()))
}

/// Why `target` names no single enabled node.
pub(crate) fn unknown_reference(
    target: &Target,
    nodes: &[Arc<Node>],
    disabled: &[Arc<Node>],
) -> Diagnostic {
    let problem = |message: String| Diagnostic::new(Code::UnknownReference, message);
    let owners: Vec<&str> = nodes
        .iter()
        .filter(|node| target.matches(node))
        .map(|node| node.package())
        .collect();
    if let [first, _, ..] = owners[..] {
        return problem(format!(
            "{target} is ambiguous: it is in the packages {}",
            owners.join(" and ")
        ))
        .with_hint(format!(
            "name the package: ref('{first}', '{}')",
            target.name()
        ));
    }
    if let Some(node) = disabled.iter().find(|node| target.matches(node)) {
        return problem(format!(
            "{target} names a {} that is disabled",
            node.resource_type().name()
        ))
        .with_hint(format!(
            "enable {}, or remove the reference",
            node.origin.path
        ));
    }
    match target {
        Target::Ref {
            name,
            version: Some(_),
            ..
        } if nodes.iter().any(|it| it.is_refable() && *it.name == *name) => {
            let namesakes = nodes.iter().filter(|node| *node.name == *name);
            let versions = namesakes.filter_map(|node| node.version.as_ref());
            let versions = Vec::from_iter(versions.map(|it| Version::text(&it.version)));
            let hint = match versions.is_empty() {
                true => format!("it has no versions: write ref('{name}')"),
                false => format!("its versions are: {}", versions.join(", ")),
            };
            problem(format!("{target} names no version of '{name}'")).with_hint(hint)
        }
        Target::Ref { name, .. } => {
            let names = nodes
                .iter()
                .filter(|node| node.is_refable())
                .map(|node| &*node.name);
            let hint = "a model is named for its file; packages must be in dbt_packages/";
            problem(format!("{target} names no model or seed")).with_near_match(
                name,
                names.filter(|it| it != name),
                hint,
            )
        }
        Target::Metric { .. } | Target::Measure { .. } => {
            problem(format!("{target} is not defined"))
                .with_hint("declare it under `metrics` or `semantic_models` in a properties file")
        }
        Target::Source { source, table } => {
            let full_name = |node: &Arc<Node>| match &node.kind {
                Kind::Source(found) => Some(format!("{}.{}", found.source_name, node.name)),
                _ => None,
            };
            let names: Vec<String> = nodes.iter().filter_map(full_name).collect();
            let hint = "declare it under `sources` in a properties file";
            problem(format!("{target} names no table of a source")).with_near_match(
                &format!("{source}.{table}"),
                names.iter().map(String::as_str),
                hint,
            )
        }
    }
}
