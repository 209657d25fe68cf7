//! `unit_tests`: read from their entry, then joined to their model once every file is parsed.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Problems;
use super::config_tree::Setting;
use super::draft::draft;
use super::fixture::{Fixtures, WrittenFixture};
use super::generic_test::fqn_in_file;
use super::properties::Named;
use super::reader::Reader;
use super::units::{Parser, Unit};
use crate::context::unknown_reference;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::manifest::{
    Fixture, Given, GivenInput, Kind, Manifest, Node, NodeId, Overrides, Properties, Reference,
    ResourceType, Target, UnitTest, Version,
};
use crate::yaml::Yaml;

pub(super) struct WrittenUnitTest {
    /// Configured, but with no fixtures, and with a model that may have several versions.
    node: Node,
    model: String,
    model_line: usize,
    /// `include` and `exclude`, or null.
    versions: Json,
    /// Each with its input, also as written.
    given: Vec<(GivenInput, String, WrittenFixture)>,
    expect: WrittenFixture,
    overrides: Overrides,
}

pub(super) fn parse(
    parser: Parser<'_>,
    reader: &mut Reader<'_>,
    named: Named<'_>,
    unit: &mut Unit,
) {
    let Named { name, entry } = named;
    let given = reader.list(entry, "given").iter();
    let given = given.filter_map(|yaml| input(reader, yaml)).collect();
    let Some(model) = reader.required(entry, "model") else {
        return;
    };
    let Some(expect) = reader.section(entry, "expect") else {
        let message = format!("the unit test '{name}' has no 'expect'");
        return reader.error(
            entry.line,
            message,
            "for example: expect: {rows: [{id: 1}]}",
        );
    };
    let origin = reader.origin.at_line(entry.line);
    let mut fqn = fqn_in_file(&origin, &model);
    fqn.push(name.to_owned());
    let kind = Kind::UnitTest(Box::new(UnitTest {
        model: Target::named(&model),
        given: Vec::new(),
        expect: Fixture::Rows(Vec::new()),
        overrides: Overrides::default(),
    }));
    let description = reader.text(entry, "description").unwrap_or_default();
    let mut node = Node {
        id: NodeId::new(
            ResourceType::UnitTest,
            &origin.package.name,
            &format!("{model}.{name}"),
        ),
        path: unit.file.relative().to_owned(),
        fqn,
        code: "".into(),
        properties: Some(Arc::new(Properties::new(origin.clone(), description))),
        ..draft(parser.environment, kind, name, origin)
    };
    let settings = Setting::of_entry(reader, entry, &[]);
    parser.configure(&mut node, &[(reader.origin, &settings)], unit);
    let versions = reader.section(entry, "versions");
    let versions =
        versions.map(|it| reader.shaped(it, json!({ "include": null, "exclude": null })));
    unit.declared.unit_tests.push(WrittenUnitTest {
        node,
        model,
        model_line: entry.get("model").unwrap_or(entry).line,
        versions: versions.into(),
        given,
        expect: WrittenFixture::read(reader, expect),
        overrides: overrides(reader, entry),
    });
}

fn input(reader: &mut Reader<'_>, entry: &Yaml) -> Option<(GivenInput, String, WrittenFixture)> {
    let written = reader.required(entry, "input")?;
    let input = match written.trim() {
        "this" => GivenInput::This,
        _ => GivenInput::Node(reader.target("input", entry.get("input")?)?),
    };
    Some((input, written, WrittenFixture::read(reader, entry)))
}

fn overrides(reader: &mut Reader<'_>, entry: &Yaml) -> Overrides {
    let Some(written) = reader.section(entry, "overrides") else {
        return Overrides::default();
    };
    Overrides {
        macros: reader.mapping(written, "macros"),
        vars: reader.mapping(written, "vars"),
        env_vars: reader.mapping(written, "env_vars"),
    }
}

impl WrittenUnitTest {
    /// One node for each version that it tests. As in dbt, the test of a disabled model is disabled.
    pub(super) fn nodes(
        &self,
        manifest: &Manifest,
        fixtures: &Fixtures<'_>,
        problems: &mut Problems,
    ) -> Vec<Node> {
        let has_model = manifest.nodes.iter().any(|node| self.tests(node));
        if !self.node.config.enabled()
            || !has_model && manifest.disabled.iter().any(|it| self.tests(it))
        {
            let mut node = self.filled(manifest, fixtures, &mut Problems::default());
            node.config.disable();
            return vec![node];
        }
        let filled = self.filled(manifest, fixtures, problems);
        let models = problems.keep(self.models(manifest)).unwrap_or_default();
        for model in &models {
            problems.keep(self.check_incremental(model));
        }
        models
            .iter()
            .map(|model| self.of_model(filled.clone(), model))
            .collect()
    }

    /// `model` may be written with a version: `orders 2`.
    fn tests(&self, node: &Node) -> bool {
        let name = self.model.split_whitespace().next();
        Some(&*node.name) == name
            && matches!(node.kind, Kind::Model)
            && node.package() == self.node.package()
    }

    fn models<'m>(&self, manifest: &'m Manifest) -> Result<Vec<&'m Arc<Node>>> {
        let all = Vec::from_iter(manifest.nodes.iter().filter(|node| self.tests(node)));
        if all.is_empty() {
            let target = Target::Ref {
                package: Some(self.node.package().to_owned()),
                name: self.model.clone(),
                version: None,
            };
            let hint = unknown_reference(&target, &manifest.nodes, &[]).hint;
            let message = format!("this project has no model '{}' to test", self.model);
            return Err(self.mistake(message, hint.unwrap_or_default()).into());
        }
        let listed = |key: &str, model: &Node| {
            let listed = self.versions[key].as_array().filter(|it| !it.is_empty())?;
            Some(
                model
                    .version
                    .as_ref()
                    .is_some_and(|own| listed.iter().any(|it| own.is(it))),
            )
        };
        let is_chosen = |model: &&Arc<Node>| {
            listed("include", model) != Some(false) && listed("exclude", model) != Some(true)
        };
        let chosen = Vec::from_iter(all.into_iter().filter(is_chosen));
        if chosen.is_empty() {
            let message = format!("'versions' leaves no version of '{}' to test", self.model);
            return Err(self
                .mistake(
                    message,
                    "list versions that the model has, or remove 'versions'",
                )
                .into());
        }
        Ok(chosen)
    }

    fn check_incremental(&self, model: &Node) -> Result<()> {
        let mut called = model.macros.iter();
        if !called.any(|id| &**id == "macro.dbt.is_incremental") {
            return Ok(());
        }
        let gives_this = self
            .given
            .iter()
            .any(|(input, ..)| *input == GivenInput::This);
        let (lacks, hint) = match self.overrides.macros.get("is_incremental") {
            Some(Json::Bool(true)) if !gives_this => (
                "give the rows that its table holds",
                "add `- input: this` under `given`",
            ),
            Some(Json::Bool(_)) => return Ok(()),
            _ => (
                "say which way is_incremental() answers",
                "add overrides: {macros: {is_incremental: false}}",
            ),
        };
        let message = format!(
            "a unit test of the incremental model '{}' must {lacks}",
            model.name
        );
        Err(self.mistake(message, hint).into())
    }

    fn mistake(&self, message: String, hint: impl Into<String>) -> Diagnostic {
        let problem = Diagnostic::new(Code::InvalidConfig, message).with_hint(hint);
        self.node.origin.place(problem, self.model_line)
    }

    /// The node with its fixtures.
    fn filled(
        &self,
        manifest: &Manifest,
        fixtures: &Fixtures<'_>,
        problems: &mut Problems,
    ) -> Node {
        let mut load = |written: &WrittenFixture, input: Option<&GivenInput>| {
            let seed = match input {
                Some(GivenInput::Node(target)) => manifest.resolve(target, self.node.package()),
                _ => None,
            };
            let seed = seed.map(|index| &*manifest.nodes[index]);
            let loaded = fixtures.load(written, &self.node.origin, seed);
            let fixture = problems.keep(loaded).unwrap_or(Fixture::Rows(Vec::new()));
            (written.record(&fixture), fixture)
        };
        let (mut given, mut given_records) = (Vec::new(), Vec::new());
        for (input, text, written) in &self.given {
            let (mut record, fixture) = load(written, Some(input));
            record["input"] = text.as_str().into();
            given_records.push(record);
            let (input, line) = (input.clone(), written.line);
            given.push(Given {
                input,
                fixture,
                line,
            });
        }
        let (expect_record, expect) = load(&self.expect, None);
        let details = json!({
            "model": self.model,
            "given": given_records,
            "expect": expect_record,
            "overrides": (self.overrides != Overrides::default()).then_some(&self.overrides),
            "versions": self.versions,
        });
        let mut node = self.node.clone();
        if let Some(properties) = &mut node.properties {
            Arc::make_mut(properties).details = details.as_object().cloned().map(Box::new);
        }
        node.kind = Kind::UnitTest(Box::new(UnitTest {
            model: Target::named(&self.model),
            given,
            expect,
            overrides: self.overrides.clone(),
        }));
        node
    }

    fn of_model(&self, mut node: Node, model: &Node) -> Node {
        let version = model.version.as_ref().map(|it| &it.version);
        let target = Target::Ref {
            package: Some(model.package().to_owned()),
            name: model.name.to_string(),
            version: version.cloned().map(Box::new),
        };
        if let Some(version) = version.map(Version::text) {
            let name = format!("{}.{}_v{version}", self.model, node.name);
            node.id = NodeId::new(ResourceType::UnitTest, node.package(), &name);
        }
        if let Kind::UnitTest(test) = &mut node.kind {
            test.model = target.clone();
        }
        node.location.database.clone_from(&model.location.database);
        node.location.schema.clone_from(&model.location.schema);
        node.relation.schema.clone_from(&model.relation.schema);
        let line = self.model_line;
        node.references = vec![Reference { target, line }];
        node
    }
}
