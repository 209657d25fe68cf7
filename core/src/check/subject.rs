//! What a rule looks at: one node, in the project as it was analysed.

use super::finding::Fault;
use super::rules::RULES;
use super::standards::{Setting, Standards};
use crate::diagnostic::near_match;
use crate::lineage::{Analysis, Reading, Statement};
use crate::manifest::{
    ColumnProperties, GenericTest, HookTime, Kind, Manifest, Node, NodeIndex, Owners,
};

pub(super) struct Survey<'a> {
    pub(super) analysis: &'a Analysis,
    pub(super) manifest: &'a Manifest,
    pub(super) standards: &'a Standards,
    pub(super) owners: Owners<'a>,
    /// For each node, the tests that are about it.
    tests: Vec<Vec<&'a Node>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(analysis: &'a Analysis, standards: &'a Standards) -> Self {
        let manifest = &*analysis.manifest;
        let mut tests = vec![Vec::new(); manifest.nodes.len()];
        for (test, parents) in manifest.nodes.iter().zip(manifest.parents.iter()) {
            let subject = match &test.kind {
                Kind::GenericTest(generic) => manifest.resolve(&generic.subject, test.package()),
                Kind::UnitTest(unit) => manifest.resolve(&unit.model, test.package()),
                _ => None,
            };
            let read = parents
                .iter()
                .filter(|_| matches!(test.kind, Kind::SingularTest));
            for &tested in subject.iter().chain(read) {
                tests[tested].push(&**test);
            }
        }
        Self {
            analysis,
            manifest,
            standards,
            owners: Owners::new(manifest),
            tests,
        }
    }

    pub(super) fn is_tested(&self, index: NodeIndex) -> bool {
        !self.tests[index].is_empty()
    }

    pub(super) fn generic_tests(&self, index: NodeIndex) -> impl Iterator<Item = &GenericTest> {
        self.tests[index]
            .iter()
            .filter_map(|test| match &test.kind {
                Kind::GenericTest(generic) => Some(&**generic),
                _ => None,
            })
    }

    /// Whether a node's table will have the columns that were found. A hook may add some, and a
    /// template that asks the warehouse follows what was last built there.
    pub(super) fn is_certain(&self, index: NodeIndex) -> bool {
        let mut hooks = self.manifest.nodes[index].config.hooks(HookTime::After);
        let alters = |sql: &str| {
            let sql = sql.to_lowercase();
            sql.contains("alter ") && (sql.contains("add ") || sql.contains("rename "))
        };
        let reading = self.analysis.get(index);
        reading.is_some_and(|it| !it.follows_warehouse) && !hooks.any(|it| alters(it.sql))
    }

    /// Whether a node certainly has no such column. What is not a plain name may be an expression,
    /// and of `address.city` only `address` is a column.
    pub(super) fn lacks(&self, index: NodeIndex, written: &str) -> bool {
        let name = written.split('.').next().unwrap_or_default();
        let bare = name.trim_matches(['"', '`']);
        let is_name = bare.chars().all(|it| it.is_alphanumeric() || it == '_');
        let is_absent = |name| self.analysis.has_column(index, name) == Some(false);
        is_name && is_absent(name) && is_absent(written) && self.is_certain(index)
    }

    /// Names the column of `nodes` that `name` is a misspelling of, if there is one.
    pub(super) fn column_hint(&self, name: &str, nodes: &[NodeIndex], otherwise: &str) -> String {
        let readings = nodes.iter().filter_map(|&it| self.analysis.get(it));
        let columns = readings.flat_map(|it| &it.columns).map(|it| &*it.name);
        let near = near_match(name, columns.filter(|it| *it != name));
        near.map_or_else(
            || otherwise.to_owned(),
            |it| format!("did you mean '{it}'?"),
        )
    }
}

pub(super) struct Subject<'a> {
    pub(super) survey: &'a Survey<'a>,
    pub(super) index: NodeIndex,
    pub(super) node: &'a Node,
    pub(super) setting: &'a Setting,
}

impl<'a> Subject<'a> {
    /// `None` unless the rule at `position` applies to the node.
    pub(super) fn new(survey: &'a Survey<'a>, position: usize, index: NodeIndex) -> Option<Self> {
        let node =
            Some(&*survey.manifest.nodes[index]).filter(|it| (RULES[position].applies)(it))?;
        let setting = survey.standards.of(&node.origin.path, position);
        setting.severity.map(|_| Self {
            survey,
            index,
            node,
            setting,
        })
    }

    pub(super) fn reading(&self) -> Option<&'a Reading> {
        self.survey.analysis.get(self.index)
    }

    pub(super) fn statement(&self) -> Option<&'a Statement> {
        self.reading()?.statement.as_ref()
    }

    pub(super) fn documented(&self) -> &'a [ColumnProperties] {
        let properties = self.node.properties.as_ref();
        properties.map_or(&[], |it| &it.columns)
    }

    /// Each column that it is known to have, with its entry in the properties file.
    pub(super) fn columns(&self) -> Vec<(&'a str, Option<&'a ColumnProperties>)> {
        let key = |name: &str| name.trim_matches(['"', '`']).to_lowercase();
        let entries = self.documented().iter();
        let mut entries =
            indexmap::IndexMap::<_, _>::from_iter(entries.map(|it| (key(&it.name), it)));
        let listed = self.reading().into_iter().flat_map(|it| &it.columns);
        let listed = listed.map(|it| (&*it.name, entries.swap_remove(&key(&it.name))));
        let mut columns = Vec::from_iter(listed);
        if !self.reading().is_some_and(Reading::is_complete) {
            columns.extend(entries.into_values().map(|it| (&*it.name, Some(it))));
        }
        columns
    }

    /// At the start of the node's definition.
    pub(super) fn fault(&self, message: String, hint: impl Into<String>) -> Fault {
        let origin = &self.node.origin;
        Fault {
            node: Some(self.index),
            ..Fault::new(&origin.path, origin.line, message, hint.into())
        }
    }

    /// At its entry in a properties file, or at that of a column, if it has one.
    pub(super) fn in_properties(&self, fault: Fault, column: Option<&ColumnProperties>) -> Fault {
        match self.node.properties.as_ref().map(|it| &it.origin) {
            Some(origin) => fault
                .at(origin)
                .on_line(column.map_or(origin.line, |it| it.line)),
            None => fault,
        }
    }

    pub(super) fn at_config(&self, fault: Fault, key: &str) -> Fault {
        match self.node.config_origins.iter().rfind(|it| it.0 == key) {
            Some((_, origin)) => fault.at(origin),
            None => fault,
        }
    }
}
