//! `render`: what one file's template gives, for linters and editors.

use std::sync::Arc;

use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Project;
use super::compiling::inline;
use super::flags::Intent;
use super::option_sets::call_options;
use crate::compile::Compiler;
use crate::context::{Bindings, Renderer, Runtime, Verb};
use crate::diagnostic::{Code, Result};
use crate::manifest::{Kind, Language, Node};
use crate::parse::Loaded;

call_options! {
    /// The options of `render`.
    RenderOptions {
        /// The file of a model, snapshot, analysis or singular test, from the project's folder.
        /// Without it, the text is a query outside the graph.
        pub path: Option<String>,
        /// The file's text, which may be unsaved. It is required.
        pub text: String,
        /// Renders this in place of `text`, as the node that `text` defines.
        pub template: Option<String>,
        /// Lets the template ask the warehouse. What it writes there is rolled back.
        pub connect: bool,
    }
}

/// What a template gives.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rendered {
    /// Absent if the file defines no enabled node, as a file of macros does not.
    pub sql: Option<String>,
    /// The template asks the warehouse, so it was rendered with `execute` false.
    pub approximate: bool,
}

impl Project {
    /// Renders one file as a first build would, and adds and strips nothing: neither ephemeral
    /// models nor white space. It does not connect unless told to.
    pub fn render(&self, options: RenderOptions) -> Result<Rendered> {
        self.call(Intent::new(Verb::Compile), options.shared(), |call| {
            let (mut call, mut loaded) = self.prepare(call)?;
            if let Some(path) = options.path.as_deref()
                && is_unsaved(&loaded, path, &options.text)
            {
                let files = [(path.to_owned(), options.text.clone())].into();
                (call, loaded) = self.prepare_with(&call, &files)?;
            }
            let node = match options.path.as_deref() {
                Some(path) => node_in(&loaded, path).cloned(),
                None => Some(inline(&loaded, &options.text)),
            };
            let Some(node) = node else {
                return Ok(Rendered {
                    sql: None,
                    approximate: false,
                });
            };
            let mut runtime = self.compiler(&call, &loaded, Vec::new()).runtime;
            if !options.connect {
                let warehouse = loaded.setup.warehouse.disconnected();
                runtime = runtime.on(call.invocation.pool(Arc::new(warehouse)));
            }
            render(&runtime, &node, &options)
        })
    }
}

fn node_in<'a>(loaded: &'a Loaded, path: &str) -> Option<&'a Arc<Node>> {
    loaded.manifest.nodes.iter().find(|node| {
        let has_own_sql = Compiler::applies_to(node) && !matches!(node.kind, Kind::GenericTest(_));
        *node.origin.path == *path && has_own_sql && node.language == Language::Sql
    })
}

fn is_unsaved(loaded: &Loaded, path: &str, text: &str) -> bool {
    match node_in(loaded, path) {
        Some(node) => *node.origin.text != *text,
        None => loaded.setup.holds_queries(path),
    }
}

fn render(runtime: &Arc<Runtime>, node: &Arc<Node>, options: &RenderOptions) -> Result<Rendered> {
    let template = as_one_template(options.template.as_ref().unwrap_or(&options.text));
    let exact = runtime.pool.session(node.id.as_str(), |session| {
        session.rehearse();
        let bindings = Bindings {
            is_incremental: Some(false),
            ..Bindings::default()
        };
        Renderer::for_execution(runtime, node, session, bindings).render_file(&template)
    });
    let approximate = !options.connect
        && exact
            .as_ref()
            .is_err_and(|it| it.code() == Code::Connection);
    let sql = match approximate {
        true => Renderer::without_warehouse(runtime, node).render_file(&template)?,
        false => exact?,
    };
    Ok(Rendered {
        sql: Some(runtime.environment.foundation.secrets.mask_owned(sql)),
        approximate,
    })
}

/// A snapshot's block renders where it stands. The comment keeps a last line break, which Jinja drops.
fn as_one_template(text: &str) -> String {
    let tag_pattern = regex!(r"(\{%[-+]?\s*)(?:(end)snapshot|snapshot\s+\w+)(\s*[-+]?%\})");
    let replaced = tag_pattern.replace_all(text, |found: &regex::Captures<'_>| {
        let tag = found.get(2).map_or("if true", |_| "endif");
        format!("{}{tag}{}", &found[1], &found[3])
    });
    format!("{replaced}{{# #}}")
}
