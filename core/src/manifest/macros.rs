//! The macros and doc blocks of a project, its packages and the engine.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Language, Origin};
use crate::template::Value;

/// The package of the built-in macros.
pub(crate) const BUILT_IN: &str = "dbt";

/// What the paths of their files start with.
pub(crate) const BUILT_IN_PATH: &str = "<built in>/";

#[derive(Debug)]
pub(crate) struct MacroDefinition {
    pub(crate) id: Arc<str>,
    /// With dbt's prefixes: `test_unique`, `materialization_table_default`.
    pub(crate) name: String,
    pub(crate) origin: Origin,
    /// The block in `origin.text`.
    pub(crate) span: std::ops::Range<usize>,
    /// The names that it calls, as `template::Macro::calls` gives them.
    pub(crate) calls: Vec<String>,
    /// A materialization's `supported_languages`. Empty for other macros.
    pub(crate) languages: Vec<Language>,
    pub(crate) callable: Value,
}

impl MacroDefinition {
    pub(crate) fn package(&self) -> &str {
        &self.origin.package.name
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.package() == BUILT_IN
    }

    pub(crate) fn sql(&self) -> &str {
        &self.origin.text[self.span.clone()]
    }
}

type ByName = HashMap<String, Arc<MacroDefinition>>;

/// Every macro, and the rules by which a name finds one.
#[derive(Debug)]
pub(crate) struct Macros {
    root_package: String,
    /// What stands before `__` in the macros that `dispatch` takes, best first.
    prefixes: Vec<String>,
    /// The `dispatch` setting of dbt_project.yml: a search order for each namespace.
    search_orders: Vec<(String, Vec<String>)>,
    packages: IndexMap<String, ByName, foldhash::fast::RandomState>,
}

impl Macros {
    pub(crate) fn new(
        root_package: &str,
        adapter: &str,
        search_orders: Vec<(String, Vec<String>)>,
    ) -> Self {
        Self {
            root_package: root_package.to_owned(),
            prefixes: vec![adapter.to_owned(), "default".to_owned()],
            search_orders,
            packages: IndexMap::default(),
        }
    }

    /// Gives back the macro of the same name that its package already had.
    pub(crate) fn insert(
        &mut self,
        definition: Arc<MacroDefinition>,
    ) -> Option<Arc<MacroDefinition>> {
        let package = self
            .packages
            .entry(definition.package().to_owned())
            .or_default();
        package.insert(definition.name.clone(), definition)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<MacroDefinition>> {
        self.packages.values().flat_map(HashMap::values)
    }

    pub(crate) fn package_names(&self) -> impl Iterator<Item = &str> {
        self.packages.keys().map(String::as_str)
    }

    pub(crate) fn has_package(&self, package: &str) -> bool {
        self.packages.contains_key(package)
    }

    pub(crate) fn in_package(&self, package: &str, name: &str) -> Option<&Arc<MacroDefinition>> {
        self.packages.get(package)?.get(name)
    }

    /// What a bare name means in a template of `package`.
    pub(crate) fn find(&self, package: &str, name: &str) -> Option<&Arc<MacroDefinition>> {
        let own = (package != self.root_package).then(|| self.in_package(package, name));
        own.flatten()
            .or_else(|| self.in_package(&self.root_package, name))
            .or_else(|| self.in_package(BUILT_IN, name))
    }

    /// What `adapter.dispatch(name, namespace)` gives in a template of `package`.
    pub(crate) fn dispatch(
        &self,
        package: &str,
        name: &str,
        namespace: Option<&str>,
    ) -> Option<&Arc<MacroDefinition>> {
        let candidates: Vec<String> = self
            .prefixes
            .iter()
            .map(|prefix| [prefix, "__", name].concat())
            .collect();
        let within = |package: &str| {
            candidates
                .iter()
                .find_map(|name| self.in_package(package, name))
        };
        let configured = self
            .search_orders
            .iter()
            .find(|(of, _)| Some(of.as_str()) == namespace);
        match (configured, namespace) {
            (Some((_, order)), _) => order.iter().find_map(|package| within(package)),
            (None, Some(namespace)) if self.has_package(namespace) => {
                within(&self.root_package).or_else(|| within(namespace))
            }
            (None, _) => candidates.iter().find_map(|name| self.find(package, name)),
        }
    }

    /// The project's own macro that takes the place of a built-in one, by name or by dispatch.
    pub(crate) fn override_of(&self, package: &str, name: &str) -> Option<&Arc<MacroDefinition>> {
        let own = |found: &&Arc<MacroDefinition>| !found.is_built_in();
        let by_name = self.find(package, name).filter(own);
        by_name.or_else(|| self.dispatch(package, name, Some(BUILT_IN)).filter(own))
    }

    /// The macros that `definition` calls by name.
    pub(crate) fn called_by<'a>(
        &'a self,
        definition: &'a MacroDefinition,
    ) -> impl Iterator<Item = &'a Arc<MacroDefinition>> {
        let package = definition.package();
        definition.calls.iter().filter_map(move |call| {
            let dispatched = call.strip_prefix("dispatch:");
            match (dispatched, dispatched.unwrap_or(call).split_once('.')) {
                (Some(_), Some((namespace, name))) => self.dispatch(package, name, Some(namespace)),
                (Some(name), None) => self.dispatch(package, name, None),
                (None, Some((other, name))) => self.in_package(other, name),
                (None, None) => self.find(package, call),
            }
        })
    }
}

/// A `{% docs %}` block.
#[derive(Debug, Clone)]
pub(crate) struct DocBlock {
    pub(crate) name: String,
    pub(crate) origin: Origin,
    /// From the folder in which it was found.
    pub(crate) path: String,
    pub(crate) contents: String,
}
