//! Takes one node from its definition to its references, its config and its place.

use std::sync::Arc;

use serde_json::Value as Json;

use super::config_tree::Setting;
use super::units::{Parser, Unit};
use super::{misspelt, validate};
use crate::context::{ConfigCall, Environment, Findings, Renderer};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{
    Config, HookTime, Kind, Language, Location, Node, NodeId, Origin, PLACED_CONFIGS, Package,
};
use crate::template::{self, Value};

/// A node with nothing known but its name, in the target's own schema.
pub(super) fn draft(environment: &Environment, kind: Kind, name: &str, origin: Origin) -> Node {
    let warehouse = &environment.warehouse;
    let location = Location {
        database: warehouse.database.clone(),
        schema: warehouse.schema.clone(),
        alias: name.to_owned(),
    };
    Node {
        id: NodeId::new(kind.resource_type(), &origin.package.name, name),
        name: name.into(),
        config: Config::new(kind.resource_type()),
        kind,
        path: String::new(),
        fqn: Vec::new(),
        relation: environment.relation(&location, environment.quoting),
        location,
        code: Arc::clone(&origin.text),
        origin,
        language: Language::Sql,
        version: None,
        unrendered_config: Default::default(),
        config_origins: Vec::new(),
        tags: Vec::new(),
        properties: None,
        references: Vec::new(),
        indirect_references: Vec::new(),
        macros: Vec::new(),
    }
}

/// A template that a caller gives, as a node outside the graph.
pub(crate) fn operation(
    environment: &Environment,
    package: &Arc<Package>,
    name: &str,
    code: &str,
) -> Arc<Node> {
    let origin = Origin {
        package: Arc::clone(package),
        path: format!("<{name}>").into(),
        text: code.into(),
        line: 1,
    };
    let node = draft(environment, Kind::Operation, name, origin);
    Arc::new(Node {
        fqn: fqn(&package.name, "", name),
        ..node
    })
}

/// The package, the folders of `path`, and the name.
pub(super) fn fqn(package: &str, path: &str, name: &str) -> Vec<String> {
    let folders = path.rsplit_once('/').map(|(folders, _)| folders.split('/'));
    let parts = [package]
        .into_iter()
        .chain(folders.into_iter().flatten())
        .chain([name]);
    parts.map(str::to_owned).collect()
}

/// The configs that are a node's own, in the order in which they apply.
pub(super) type Layers<'a> = [(&'a Origin, &'a [Setting])];

/// Gives the node the references and macros that were found, and gives back the `config()` calls.
pub(super) fn absorb(node: &mut Node, findings: Findings) -> Vec<Setting> {
    node.references.extend(findings.references);
    node.indirect_references
        .extend(findings.indirect_references);
    for id in findings.macros {
        if !node.macros.contains(&id) {
            node.macros.push(id);
        }
    }
    let setting = |call: ConfigCall| {
        let key = match call.key.as_str() {
            "pre_hook" => "pre-hook",
            "post_hook" => "post-hook",
            other => other,
        };
        Setting::new(key, call.value, call.line)
    };
    findings.configs.into_iter().map(setting).collect()
}

impl Parser<'_> {
    /// Renders the node with `execute` false. Gives it back with its references, and its `config()` calls.
    pub(super) fn discover(self, node: Node, unit: &mut Unit) -> (Node, Vec<Setting>) {
        self.rendering(node, unit, |renderer, _| renderer.render_node().map(drop))
    }

    fn rendering(
        self,
        node: Node,
        unit: &mut Unit,
        render: impl FnOnce(&Renderer, &Node) -> Result<()>,
    ) -> (Node, Vec<Setting>) {
        let node = Arc::new(node);
        let renderer = Renderer::for_parse(self.environment, self.invocation, &node);
        unit.problems.keep(render(&renderer, &node));
        unit.is_volatile |= renderer.is_volatile();
        let findings = renderer.take_findings();
        drop(renderer);
        let mut node = Arc::unwrap_or_clone(node);
        let calls = absorb(&mut node, findings);
        (node, calls)
    }

    /// Configures and places the node, and adds it to the unit. A node with errors is added too, so
    /// that those which refer to it are not blamed.
    pub(super) fn finish(self, mut node: Node, layers: &Layers<'_>, unit: &mut Unit) {
        self.configure(&mut node, layers, unit);
        node.config
            .yield_to(&self.environment.macros, &node.origin.package.name);
        validate::check(&node, &self.environment.macros, &mut unit.problems.errors);
        validate::check_operation(
            &node,
            &self.environment.policy.alerts,
            &mut unit.problems.errors,
        );
        node = self.locate(node, unit);
        node.relation = self
            .environment
            .relation(&node.location, self.environment.quoting);
        if hook_templates(&node).next().is_some() {
            let render = |renderer: &Renderer, node: &Node| {
                hook_templates(node).try_for_each(|sql| renderer.render(sql).map(drop))
            };
            (node, _) = self.rendering(node, unit, render);
        }
        node.references.shrink_to_fit();
        unit.nodes.push(Arc::new(node));
    }

    /// A package's dbt_project.yml comes first, then `layers`. The root project has the last word
    /// on the nodes of packages, and the first on its own.
    pub(super) fn configure(self, node: &mut Node, layers: &Layers<'_>, unit: &mut Unit) {
        let (resource_type, fqn) = (node.resource_type(), &node.fqn);
        let own = self.setup.project(&node.origin.package);
        let root = Some(&self.setup.root).filter(|root| root.package != node.origin.package);
        let [own, root] = [own, root].map(|project| {
            project.into_iter().flat_map(move |project| {
                let settings = project
                    .configs(resource_type)
                    .flat_map(move |tree| tree.along(fqn));
                settings.map(|setting| (&project.origin, setting, true))
            })
        });
        // dbt records the Jinja of dbt_project.yml, and that of other files only when asked to.
        let as_written = self
            .setup
            .flag("state_modified_compare_more_unrendered_values");
        let layered = layers.iter().flat_map(|(origin, settings)| {
            settings
                .iter()
                .map(move |setting| (*origin, setting, as_written))
        });
        let (mut configs, mut under_meta) = (Vec::new(), Vec::new());
        for (origin, setting, as_written) in own.chain(layered).chain(root) {
            let written = setting.unrendered.as_ref().filter(|_| as_written);
            let written = written.unwrap_or(&setting.value);
            node.unrendered_config
                .insert(setting.key.clone(), written.clone());
            configs.push((origin, setting, setting.key.as_str(), &setting.value));
            let ours = (setting.key == "meta").then(|| setting.value["weirline"].as_object());
            let ours = ours.flatten().into_iter().flatten();
            under_meta.extend(ours.map(|(key, value)| (origin, setting, key.as_str(), value)));
        }
        // What stands under `meta.weirline` wins, so that dbt can be given another value.
        for (origin, setting, key, value) in configs.into_iter().chain(under_meta) {
            if origin.package.prefix.is_empty() {
                misspelt::check_config(key, origin, setting.line, &mut unit.problems);
            }
            if let Err(message) = node.config.set(key, value.clone()) {
                let problem = origin.place(invalid(message, setting), setting.line);
                unit.problems.errors.push(problem);
            }
            let placed = PLACED_CONFIGS.into_iter().find(|it| *it == key);
            node.config_origins
                .extend(placed.map(|key| (key, origin.at_line(setting.line))));
        }
        node.config.settle();
        for tag in node.config.texts("tags") {
            if !node.tags.iter().any(|known| known == tag) {
                node.tags.push(tag.to_owned());
            }
        }
    }

    /// Applies the `generate_*_name` macros, without rendering those that the project has not replaced.
    fn locate(self, mut node: Node, unit: &mut Unit) -> Node {
        let [database, schema, alias] =
            ["database", "schema", "alias"].map(|key| node.config.text(key).map(str::to_owned));
        let mut location = node.location.clone();
        location.database = database
            .as_ref()
            .map(|name| name.trim().to_owned())
            .or(location.database);
        if let Some(schema) = &schema {
            location.schema = format!("{}_{}", location.schema, schema.trim());
        }
        if let Some(alias) = alias.as_ref().filter(|alias| !alias.is_empty()) {
            alias.trim().clone_into(&mut location.alias);
        }
        let replaced = [
            "generate_database_name",
            "generate_schema_name",
            "generate_alias_name",
        ]
        .map(|name| {
            self.environment
                .macros
                .override_of(node.package(), name)
                .map(|_| name)
        });
        if replaced.iter().any(Option::is_some) {
            let macros = node.macros.clone();
            (node, _) = self.rendering(node, unit, |renderer, _| {
                let [database_macro, schema_macro, alias_macro] = replaced;
                if let Some(name) = database_macro {
                    location.database = generated(renderer, name, database)?;
                }
                if let Some(name) = schema_macro {
                    location.schema = generated(renderer, name, schema)?.unwrap_or_default();
                }
                if let Some(name) = alias_macro {
                    location.alias = generated(renderer, name, alias)?.unwrap_or_default();
                }
                Ok(())
            });
            node.macros = macros;
        }
        if matches!(node.kind, Kind::Snapshot) {
            let fixed = |key| {
                node.config
                    .text(key)
                    .filter(|it| !it.is_empty())
                    .map(str::to_owned)
            };
            location.database = fixed("target_database").or(location.database);
            location.schema = fixed("target_schema").unwrap_or(location.schema);
        }
        Node { location, ..node }
    }
}

fn generated(renderer: &Renderer, name: &str, custom: Option<String>) -> Result<Option<String>> {
    let value = renderer.call(name, &[Value::from(custom), renderer.node()])?;
    Ok((!value.is_none()).then(|| template::to_str(&value).trim().to_owned()))
}

fn hook_templates(node: &Node) -> impl Iterator<Item = &str> {
    let hooks = node
        .config
        .hooks(HookTime::Before)
        .chain(node.config.hooks(HookTime::After));
    hooks
        .map(|hook| hook.sql)
        .filter(|sql| template::has_jinja(sql))
}

fn invalid(message: String, setting: &Setting) -> Diagnostic {
    let hint = match (&setting.unrendered, &setting.value) {
        (Some(_), Json::String(_)) => {
            "Jinja gives text: end the expression with `| as_bool` or `| as_number`"
        }
        _ => "correct the value, or remove the config",
    };
    Diagnostic::new(Code::InvalidConfig, message).with_hint(hint)
}
