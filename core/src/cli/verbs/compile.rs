//! `compile`: the SQL of nodes.

use clap::Args;
use serde_json::{Value as Json, json};

use crate::cli::Exit;
use crate::cli::arguments::{Empty, Format, Select};
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::{CompileOptions, Compiled};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline compile -s orders --incremental true
  weirline compile --inline \"select * from {{ ref('orders') }}\"";

#[derive(Debug, Args)]
pub(crate) struct Render {
    #[command(flatten)]
    pub(super) select: Select,
    /// A template to use in place of a selection
    #[arg(long, value_name = "SQL", allow_hyphen_values = true, conflicts_with_all = ["select", "models"])]
    pub(super) inline: Option<String>,
    /// What is_incremental() gives, without asking the warehouse
    #[arg(long, value_name = "BOOL")]
    pub(super) incremental: Option<bool>,
    /// Render incremental models as a full refresh would
    #[arg(long, short)]
    pub(super) full_refresh: bool,
    #[command(flatten)]
    pub(super) empty: Empty,
    /// Read from production the parents that are not selected
    #[arg(long)]
    pub(super) upstream_prod: bool,
    // dbt's own JSON for these verbs, which editors ask for.
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        default_value = "text",
        hide = true
    )]
    pub(super) output: Format,
}

pub(super) fn compile(flags: Render, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        CompileOptions {
            empty: session.empty(&flags.empty)?,
            upstream_prod: flags.upstream_prod,
            incremental: flags.incremental,
            full_refresh: session.full_refresh(flags.full_refresh)?,
            inline: flags.inline.clone(),
            write_artifacts: session.write_artifacts,
        }
    );
    let compiled = std::mem::ManuallyDrop::new(call.end(call.project.compile(options))?);
    let console = &session.console;
    if console.is_json() {
        console.json(&*compiled);
        return Ok(Exit::Success);
    }
    let is_wanted =
        |node: &&Compiled| flags.inline.is_some() || is_named(node, selection.select.as_slice());
    let wanted: Vec<&Compiled> = compiled.iter().filter(is_wanted).collect();
    match wanted[..] {
        [] => console.note(format!("Compiled {}", counted(compiled.len(), "node"))),
        _ if flags.output == Format::Json => {
            for node in wanted {
                console.json(&dbt_document(
                    &flags,
                    &node.name,
                    "compiled",
                    json!(node.sql),
                ));
            }
        }
        [node] => console.lines([node.sql.trim().to_owned()]),
        _ => console.lines(
            wanted
                .iter()
                .map(|node| format!("-- {}\n{}\n", node.id, node.sql.trim())),
        ),
    }
    Ok(Exit::Success)
}

/// Whether a selector gives the node's name or its own file, with or without graph operators.
fn is_named(node: &Compiled, selectors: &[String]) -> bool {
    let words = selectors
        .iter()
        .flat_map(|text| text.split([' ', ',', '+', '@', ':']));
    let mut names = words.filter_map(|word| {
        word.trim_end_matches(".sql")
            .rsplit(['/', '.'])
            .next()
            .zip(Some(word))
    });
    names.any(|(last_part, word)| [last_part, word].contains(&node.name.as_str()))
}

/// What dbt prints for `--output json`.
pub(super) fn dbt_document(flags: &Render, name: &str, key: &str, value: Json) -> Json {
    match flags.inline {
        Some(_) => json!({ key: value }),
        None => json!({ "node": name, key: value }),
    }
}
