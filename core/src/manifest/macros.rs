//! The macros and doc blocks of a project, its packages and the engine.

use std::sync::Arc;

use foldhash::HashMap;
use indexmap::IndexMap;

use super::{Language, Origin, Settings};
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

pub(crate) type ByName = HashMap<String, Arc<MacroDefinition>>;

/// Every macro, and the rules by which a name finds one.
#[derive(Debug)]
pub(crate) struct Macros {
    root_package: String,
    /// What stands before `__` in the macros that `dispatch` takes, best first.
    prefixes: Vec<String>,
    /// The `dispatch` setting of dbt_project.yml: a search order for each namespace.
    search_orders: Vec<(String, Vec<String>)>,
    /// Whether a package's materialization may replace a built-in one without the root's consent.
    packages_replace_materializations: bool,
    packages: IndexMap<String, ByName, foldhash::fast::RandomState>,
    /// The root project's macros, laid over the built-in ones.
    global: ByName,
    /// The macros that `dispatch` takes, by name without prefix, each with its prefix's rank.
    /// Templates dispatch all the time, and this spares them from spelling each candidate.
    implementations: HashMap<String, Vec<(usize, Arc<MacroDefinition>)>>,
}

impl Macros {
    /// `prefixes` are the warehouse's, and `flags` those of dbt_project.yml.
    pub(crate) fn new(
        root_package: &str,
        prefixes: &[&str],
        search_orders: Vec<(String, Vec<String>)>,
        flags: &Settings,
    ) -> Self {
        let consent = flags.get("require_explicit_package_overrides_for_builtin_materializations");
        let prefixes = prefixes.iter().chain(&["default"]);
        Self {
            root_package: root_package.to_owned(),
            prefixes: prefixes.map(|prefix| (*prefix).to_owned()).collect(),
            search_orders,
            packages_replace_materializations: consent.is_some_and(|it| *it == false),
            packages: IndexMap::default(),
            global: ByName::default(),
            implementations: HashMap::default(),
        }
    }

    /// Gives back the macro of the same name that its package already had.
    pub(crate) fn insert(
        &mut self,
        definition: Arc<MacroDefinition>,
    ) -> Option<Arc<MacroDefinition>> {
        let name = &definition.name;
        let is_global = definition.package() == self.root_package
            || (definition.is_built_in() && self.in_package(&self.root_package, name).is_none());
        if is_global {
            self.global.insert(name.clone(), Arc::clone(&definition));
        }
        if let Some((rank, bare)) = self.without_prefix(name) {
            let known = self.implementations.entry(bare.to_owned()).or_default();
            let position = known.partition_point(|(other, _)| *other <= rank);
            known.insert(position, (rank, Arc::clone(&definition)));
        }
        let package = self.packages.entry(definition.package().to_owned());
        package.or_default().insert(name.clone(), definition)
    }

    fn without_prefix<'a>(&self, name: &'a str) -> Option<(usize, &'a str)> {
        let (prefix, bare) = name.split_once("__")?;
        Some((self.prefixes.iter().position(|it| it == prefix)?, bare))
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

    pub(crate) fn package_position(&self, package: &str) -> Option<usize> {
        self.packages.get_index_of(package)
    }

    pub(crate) fn package_at(&self, position: usize) -> &ByName {
        &self.packages[position]
    }

    pub(crate) fn in_package(&self, package: &str, name: &str) -> Option<&Arc<MacroDefinition>> {
        self.packages.get(package)?.get(name)
    }

    /// The macros with these ids, and all that they call in turn.
    pub(crate) fn reached_from<'a>(
        &self,
        ids: impl IntoIterator<Item = &'a Arc<str>>,
    ) -> Vec<&MacroDefinition> {
        let by_id = |id: &Arc<str>| {
            let (package, name) = id.strip_prefix("macro.")?.split_once('.')?;
            self.in_package(package, name)
        };
        let mut pending = Vec::from_iter(ids.into_iter().filter_map(by_id));
        let (mut seen, mut reached) = (foldhash::HashSet::default(), Vec::new());
        while let Some(definition) = pending.pop() {
            if seen.insert(&definition.id) {
                reached.push(&**definition);
                pending.extend(self.called_by(definition));
            }
        }
        reached
    }

    /// What a bare name means in a template of `package`.
    pub(crate) fn find(&self, package: &str, name: &str) -> Option<&Arc<MacroDefinition>> {
        let own = (package != self.root_package).then(|| self.in_package(package, name));
        own.flatten().or_else(|| self.global.get(name))
    }

    /// What `adapter.dispatch(name, namespace)` gives in a template of `package`.
    pub(crate) fn dispatch(
        &self,
        package: &str,
        name: &str,
        namespace: Option<&str>,
    ) -> Option<&Arc<MacroDefinition>> {
        let candidates = self.implementations.get(name)?;
        let within = |package: &str| {
            let mut candidates = candidates.iter().map(|(_, found)| found);
            candidates.find(|found| found.package() == package)
        };
        let mut orders = self.search_orders.iter();
        let configured =
            orders.find(|(of, order)| Some(of.as_str()) == namespace && !order.is_empty());
        match (configured, namespace) {
            (Some((_, order)), _) => order.iter().find_map(|package| within(package)),
            (None, Some(namespace)) if self.has_package(namespace) => {
                within(&self.root_package).or_else(|| within(namespace))
            }
            (None, _) => (candidates.iter()).find_map(|(_, found)| self.find(package, &found.name)),
        }
    }

    /// The project's own materialization of this name, unless a built-in one wins. One for the
    /// warehouse beats a default one, whoever wrote them. After that the root project beats a
    /// package, and a package beats the engine only if a flag allows it.
    pub(crate) fn materialization(&self, name: &str) -> Option<&Arc<MacroDefinition>> {
        let spell = |prefix: &String| format!("materialization_{name}_{prefix}");
        let names: Vec<String> = self.prefixes.iter().map(spell).collect();
        let is_built_in = names
            .iter()
            .any(|it| self.in_package(BUILT_IN, it).is_some());
        let packages_count = self.packages_replace_materializations || !is_built_in;
        let best = names.iter().find_map(|name| {
            let mut defined = self.packages.values().filter_map(|macros| macros.get(name));
            let of_package = defined.rfind(|found| packages_count && !found.is_built_in());
            (self.in_package(&self.root_package, name))
                .or(of_package)
                .or_else(|| self.in_package(BUILT_IN, name))
        });
        best.filter(|found| !found.is_built_in())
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
