//! `parse`: what the project holds, and manifest.json.

use crate::cli::Exit;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::ParseOptions;

pub(super) fn parse(session: &Session) -> Result<Exit> {
    let call = session.call(false)?;
    let options = call_options!(
        call,
        ParseOptions {
            write_artifacts: session.write_artifacts,
        }
    );
    let parsed = call.end(call.project.parse(options))?;
    let counts = parsed.counts.iter().filter(|(_, count)| **count > 0);
    let counts: Vec<String> = counts
        .map(|(kind, &count)| match kind.as_str() {
            "analysis" if count > 1 => format!("{count} analyses"),
            "saved_query" if count > 1 => format!("{count} saved queries"),
            _ => counted(count, &kind.replace('_', " ")),
        })
        .collect();
    let counts = if counts.is_empty() {
        "no nodes".to_owned()
    } else {
        counts.join(", ")
    };
    session
        .console
        .note(format!("Parsed {}: {counts}", parsed.name));
    if let Some(path) = &parsed.manifest_path {
        session.console.note(format!("Wrote {}", path.display()));
    }
    session.console.document(&parsed);
    Ok(Exit::Success)
}
