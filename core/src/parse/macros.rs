//! Reads the macros and doc blocks that every template can use.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Problems;
use super::scan::{File, Role, Snapshot};
use super::setup::{Loader, Setup, target_value};
use crate::context::{self, Environment, Foundation};
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::{
    BUILT_IN, BUILT_IN_PATH, DocBlock, Language, MacroDefinition, Macros, Origin, Package,
};
use crate::template::{self, Block, BlockKind, Engine, Macro};

/// The files of macros and of doc blocks, in the order of the snapshot.
#[derive(Clone)]
pub(super) struct Libraries(Vec<Arc<Library>>);

struct Library {
    file: Arc<File>,
    macros: Vec<Arc<MacroDefinition>>,
    docs: Vec<DocBlock>,
    problems: Problems,
}

impl Libraries {
    pub(super) fn read(engine: &Engine, snapshot: &Snapshot, previous: Option<&Self>) -> Self {
        let known = previous.iter().flat_map(|libraries| &libraries.0);
        let known: HashMap<usize, &Arc<Library>> =
            known.map(|it| (it.file.identity(), it)).collect();
        let files: Vec<_> = snapshot
            .files()
            .filter(|file| matches!(file.role, Role::Macros | Role::Docs))
            .collect();
        let library = |file: &&Arc<File>| match known.get(&file.identity()) {
            Some(library) => Arc::clone(library),
            None => Arc::new(Library::read(engine, file)),
        };
        Self(files.par_iter().map(library).collect())
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.0
            .iter()
            .map(Arc::as_ptr)
            .eq(other.0.iter().map(Arc::as_ptr))
    }

    pub(super) fn report(&self, problems: &mut Problems) {
        self.0
            .iter()
            .for_each(|library| problems.include(&library.problems));
    }

    pub(super) fn environment(
        &self,
        loader: &Loader,
        setup: &Setup,
        problems: &mut Problems,
    ) -> Environment {
        let dialect = &*setup.warehouse.dialect;
        let mut macros = Macros::new(
            setup.name(),
            &dialect.dispatch_prefixes(),
            setup.root.search_orders.clone(),
            setup.flags(),
        );
        let own = self
            .0
            .iter()
            .flat_map(|library| library.macros.iter().cloned());
        for definition in built_in(loader, setup, problems).into_iter().chain(own) {
            if let Some(other) = macros.insert(Arc::clone(&definition)) {
                problems.errors.push(defined_twice(
                    "macro",
                    &definition.name,
                    &definition.origin,
                    &other.origin,
                ));
            }
        }
        let foundation = Foundation {
            target: Some(target_value(&setup.profile, &setup.warehouse)),
            project_name: setup.name().to_owned(),
            docs: Arc::new(self.docs(problems)),
            ..loader.foundation(&setup.host, setup.vars())
        };
        Environment {
            foundation: Arc::new(foundation),
            warehouse: Arc::clone(&setup.warehouse),
            quoting: setup.quoting(),
            macros: Arc::new(macros),
            policy: setup.policy.clone(),
            query_comment: setup.query_comment().cloned(),
            project_settings: Default::default(),
            project_files: [&setup.root]
                .into_iter()
                .chain(&setup.packages)
                .map(|it| it.origin.clone())
                .collect(),
        }
    }

    /// Sorted by name, which `doc()` relies on.
    fn docs(&self, problems: &mut Problems) -> Vec<DocBlock> {
        let mut docs: Vec<DocBlock> = self
            .0
            .iter()
            .flat_map(|library| library.docs.iter().cloned())
            .collect();
        let key = |block: &DocBlock| (block.name.clone(), block.origin.package.name.clone());
        docs.sort_by_cached_key(key);
        for pair in docs
            .windows(2)
            .filter(|pair| key(&pair[0]) == key(&pair[1]))
        {
            problems.errors.push(defined_twice(
                "doc block",
                &pair[1].name,
                &pair[1].origin,
                &pair[0].origin,
            ));
        }
        docs
    }
}

pub(super) fn defined_twice(what: &str, name: &str, here: &Origin, other: &Origin) -> Diagnostic {
    let message = format!(
        "the {what} '{name}' is defined twice: here and at {}:{}",
        other.path, other.line
    );
    here.place(
        Diagnostic::new(Code::DuplicateName, message).with_hint("rename or remove one of them"),
        here.line,
    )
}

impl Library {
    fn read(engine: &Engine, file: &Arc<File>) -> Self {
        let mut library = Self {
            file: Arc::clone(file),
            macros: Vec::new(),
            docs: Vec::new(),
            problems: Problems::default(),
        };
        let origin = &file.origin;
        if file.role == Role::Macros {
            library.macros = definitions(engine, origin, &mut library.problems);
            return library;
        }
        let blocks = library
            .problems
            .keep(template::blocks(&origin.path, &origin.text, &["docs"]));
        for block in blocks.unwrap_or_default() {
            let source = template::Source {
                path: &origin.path,
                text: &origin.text[block.body],
                first_line: block.body_line,
            };
            // A doc block is a template with nothing in scope, which is what makes `{% raw %}` work.
            let contents = engine.render(source, &template::dict([]), template::Undefined::Strict);
            library.docs.push(DocBlock {
                name: block.name,
                origin: origin.at_line(block.line),
                path: file.relative().to_owned(),
                contents: library
                    .problems
                    .keep(contents)
                    .unwrap_or_default()
                    .trim()
                    .to_owned(),
            });
        }
        library
    }
}

fn definitions(
    engine: &Engine,
    origin: &Origin,
    problems: &mut Problems,
) -> Vec<Arc<MacroDefinition>> {
    let blocks = template::blocks(
        &origin.path,
        &origin.text,
        &["macro", "test", "data_test", "materialization"],
    );
    let blocks = problems.keep(blocks).unwrap_or_default();
    // dbt strips the file, so a `-` sign takes no white space at its ends.
    let start = origin.text.len() - origin.text.trim_start().len();
    let end = origin.text.trim_end().len();
    let definition = |block: Block| {
        let name = macro_name(&block);
        // A broken macro still exists, so that those who call it are not blamed as well.
        let compiled = problems.keep(Macro::compile(engine, &origin.path, &origin.text, &block));
        Arc::new(MacroDefinition {
            id: format!("macro.{}.{name}", origin.package.name).into(),
            origin: origin.at_line(block.line),
            calls: compiled
                .as_ref()
                .map(|it| it.calls().to_vec())
                .unwrap_or_default(),
            callable: compiled.map_or_else(|| template::lenient(&name), |it| it.value()),
            languages: languages(&block),
            span: block.span.start.max(start)..block.span.end.min(end),
            name,
        })
    };
    blocks.into_iter().map(definition).collect()
}

fn languages(block: &Block) -> Vec<Language> {
    let BlockKind::Materialization { languages, .. } = &block.kind else {
        return Vec::new();
    };
    let language = |name: &String| match name.as_str() {
        "sql" => Some(Language::Sql),
        "python" => Some(Language::Python),
        _ => None,
    };
    languages.iter().filter_map(language).collect()
}

fn macro_name(block: &Block) -> String {
    match &block.kind {
        BlockKind::Test => format!("test_{}", block.name),
        BlockKind::Materialization { adapter, .. } => {
            format!("materialization_{}_{adapter}", block.name)
        }
        _ => block.name.clone(),
    }
}

fn built_in(loader: &Loader, setup: &Setup, problems: &mut Problems) -> Vec<Arc<MacroDefinition>> {
    let package = Arc::new(Package {
        name: BUILT_IN.to_owned(),
        folder: loader.folder.clone(),
        prefix: BUILT_IN_PATH.to_owned(),
    });
    let origin = |path: &str, text: &str| Origin {
        package: Arc::clone(&package),
        path: [&package.prefix, path].concat().into(),
        text: text.into(),
        line: 1,
    };
    let mut macros = Vec::new();
    for (path, text) in context::builtin_files(&*setup.warehouse.dialect) {
        macros.extend(definitions(&loader.engine, &origin(path, text), problems));
    }
    macros.extend(
        context::native_macros(&*setup.warehouse.dialect).map(|(name, callable)| {
            Arc::new(MacroDefinition {
                id: format!("macro.{BUILT_IN}.{name}").into(),
                name,
                origin: origin("macros/native", ""),
                span: 0..0,
                calls: Vec::new(),
                languages: Vec::new(),
                callable,
            })
        }),
    );
    macros
}
