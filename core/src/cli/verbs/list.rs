//! `ls`, with dbt's four kinds of line.

use clap::{Args, ValueEnum};
use serde_json::Value as Json;

use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::Result;
use crate::manifest::artifact::node_json;
use crate::manifest::{Kind, Manifest, Node, ResourceType, Settings};
use crate::project::ListOptions;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline ls -s source:raw+ --resource-type model
  weirline ls --output json --output-keys name config.materialized";

const DEFAULT_KEYS: [&str; 10] = [
    "name",
    "resource_type",
    "package_name",
    "original_file_path",
    "unique_id",
    "source_name",
    "alias",
    "config",
    "tags",
    "depends_on",
];

#[derive(Debug, Args)]
pub(crate) struct List {
    #[command(flatten)]
    select: Select,
    /// What to print for each node, one a line
    #[arg(long, value_enum, ignore_case = true, default_value = "selector")]
    output: ListOutput,
    /// The manifest's fields for --output json, as in name config.tags
    #[arg(long, num_args = 1.., value_name = "KEY")]
    output_keys: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ListOutput {
    Selector,
    Name,
    Path,
    Json,
}

pub(super) fn list(flags: List, session: &Session) -> Result<Exit> {
    let mut selection = session.selection(&flags.select)?;
    // To `ls` alone, dbt's `--models` is more than another name for `--select`.
    if !flags.select.models.is_empty() && selection.resource_types.is_empty() {
        selection.resource_types.push(ResourceType::Model);
    }
    let call = session.call(false)?;
    let listed = call.end(
        call.project
            .ls(call_options!(call, selection, ListOptions {})),
    )?;
    let listed = std::mem::ManuallyDrop::new(listed);
    let console = &session.console;
    if console.is_json() {
        console.json(&*listed);
        return Ok(Exit::Success);
    }
    let (manifest, secrets) = call.project.manifest()?;
    console.lines(listed.iter().filter_map(|entry| {
        let node = &manifest.nodes[manifest.find(&entry.id)?];
        Some(match (flags.output, &node.kind) {
            (ListOutput::Selector, _) => entry.selector.clone(),
            (ListOutput::Name, Kind::Source(source)) => {
                format!("{}.{}", source.source_name, node.name)
            }
            (ListOutput::Name, Kind::Model) if node.version.is_some() => {
                node.fqn[node.fqn.len() - 2..].join(".")
            }
            (ListOutput::Name, _) => entry.name.clone(),
            (ListOutput::Path, _) => node.origin.file().to_owned(),
            (ListOutput::Json, _) => secrets
                .mask_owned(Json::from(fields(node, &manifest, &flags.output_keys)).to_string()),
        })
    }));
    Ok(Exit::Success)
}

/// A key may lead into a field, as `config.tags` does. Those that a node lacks are left out.
fn fields(node: &Node, manifest: &Manifest, keys: &[String]) -> Settings {
    let whole = node_json(node, Some(manifest));
    let field = |key: &str| {
        let value = key
            .split('.')
            .try_fold(&whole, |value, part| value.get(part))?;
        (!value.is_null() || !key.contains('.')).then(|| (key.to_owned(), value.clone()))
    };
    match keys {
        [] => DEFAULT_KEYS.into_iter().filter_map(field).collect(),
        _ => keys
            .iter()
            .flat_map(|keys| keys.split_whitespace())
            .filter_map(field)
            .collect(),
    }
}
