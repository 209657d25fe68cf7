//! `docs generate`, `docs serve` and `search`.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use crate::catalog::SearchHit;
use crate::cli::Exit;
use crate::cli::arguments::Select;
use crate::cli::console::{or_blank, word};
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::{DocsOptions, SearchOptions, ServeOptions};

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline docs generate && weirline docs serve
  weirline docs generate -t prod --output public/catalog
  weirline docs generate --statistics -s tag:core";

pub(super) const SEARCH_EXAMPLES: &str = "\
Examples:
  weirline search card spend
  weirline search orders amount --limit 50 --format json";

#[derive(Debug, Subcommand)]
pub(crate) enum Docs {
    /// Write a static site about the project, and catalog.json
    #[command(after_help = EXAMPLES)]
    Generate {
        #[command(flatten)]
        select: Select,
        /// The site's folder [default: docs in the target folder]
        #[arg(long, short, visible_alias = "output-dir", value_name = "FOLDER")]
        output: Option<PathBuf>,
        /// Do not connect to the warehouse
        #[arg(long)]
        empty_catalog: bool,
        /// Scan each selected table for the statistics of its columns
        #[arg(long)]
        statistics: bool,
        #[arg(long, hide = true, alias = "compile")]
        no_compile: bool,
    },
    /// Serve that site on this machine
    #[command(after_help = EXAMPLES)]
    Serve {
        /// The site's folder [default: docs in the target folder]
        #[arg(long, short, visible_alias = "output-dir", value_name = "FOLDER")]
        output: Option<PathBuf>,
        /// With 0, any that is free
        #[arg(long, default_value = "8080")]
        port: u16,
        #[arg(long, hide = true, alias = "browser")]
        no_browser: bool,
        #[arg(long, hide = true, value_parser = ["127.0.0.1", "localhost"])]
        host: Option<String>,
    },
}

#[derive(Debug, Args)]
pub(crate) struct Search {
    /// What to look for
    #[arg(required = true)]
    words: Vec<String>,
    /// The most results [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub(super) fn docs(verb: Docs, session: &Session) -> Result<Exit> {
    let (call, console) = (session.call(false)?, &session.console);
    match verb {
        Docs::Generate {
            select,
            output,
            empty_catalog,
            statistics,
            ..
        } => {
            let selection = session.selection(&select)?;
            let options = call_options!(
                call,
                selection,
                DocsOptions {
                    output_dir: output,
                    empty_catalog,
                    statistics
                }
            );
            let written = call.end(call.project.docs_generate(options))?;
            let lack = if written.connected {
                ""
            } else {
                ", with nothing from a warehouse"
            };
            console.note(format!(
                "Wrote {} to {}{lack}\nOpen it with: weirline docs serve",
                counted(written.pages, "page"),
                written.output_dir.display()
            ));
            console.document(&written);
        }
        Docs::Serve { output, port, .. } => {
            call.progress.expect_no_end();
            console.document(&call.end(call.project.docs_serve(call_options!(
                call,
                ServeOptions {
                    output_dir: output,
                    port: Some(port)
                }
            )))?);
        }
    }
    Ok(Exit::Success)
}

pub(super) fn search(flags: Search, session: &Session) -> Result<Exit> {
    let (call, console) = (session.call(false)?, &session.console);
    let hits = call.end(call.project.search(call_options!(
        call,
        SearchOptions {
            text: flags.words.join(" "),
            limit: flags.limit
        }
    )))?;
    let row = |it: &SearchHit| {
        [
            word(it.kind),
            it.name.clone() + &or_blank(it.column.as_ref(), |it| format!(".{it}")),
            it.about.chars().take(70).collect(),
        ]
    };
    console.table(["kind", "name", "about"], hits.iter().map(row));
    if hits.is_empty() {
        console.note("Nothing matches all of those words".to_owned());
    }
    console.document(&hits);
    Ok(Exit::Success)
}
