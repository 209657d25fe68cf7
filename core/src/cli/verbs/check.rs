//! `check`, as text or for a code host.

use clap::Args;

use crate::check::{CheckFinding, CheckFormat, CheckResult, CheckSeverity};
use crate::cli::Exit;
use crate::cli::arguments::{Output, Select};
use crate::cli::console::Console;
use crate::cli::progress::style;
use crate::cli::session::{Session, call_options};
use crate::diagnostic::{Result, counted};
use crate::project::CheckOptions;
use crate::run::Status;

pub(super) const EXAMPLES: &str = "\
Examples:
  weirline check
  weirline check --base origin/main --format github
  weirline check --format gitlab > code-quality.json";

#[derive(Debug, Args)]
pub(crate) struct Flags {
    #[command(flatten)]
    select: Select,
    /// Report only the findings that this commit does not have
    #[arg(long, value_name = "GIT REF")]
    base: Option<String>,
}

pub(super) fn check(flags: Flags, session: &Session) -> Result<Exit> {
    let selection = session.selection(&flags.select)?;
    let call = session.call(false)?;
    let options = call_options!(
        call,
        selection,
        CheckOptions {
            base: flags.base.clone(),
            format: match session.flags.format {
                Output::Github => Some(CheckFormat::Github),
                Output::Gitlab => Some(CheckFormat::Gitlab),
                _ => None,
            },
        }
    );
    let result = call.end(call.project.check(options))?;
    let (console, summary) = (&session.console, summary(&result, flags.base.as_deref()));
    match &result.report {
        _ if console.is_json() => console.json(&result),
        Some(report) => {
            console.lines(report.lines().map(str::to_owned));
            console.log(&summary);
        }
        None => {
            console.lines(result.findings.iter().map(|it| paragraph(it, console)));
            console.note(summary);
        }
    }
    Ok(Exit::after(result.success, false))
}

fn word(severity: CheckSeverity) -> (Status, &'static str) {
    match severity {
        CheckSeverity::Info => (Status::Skipped, "note"),
        CheckSeverity::Warn => (Status::Warn, "warning"),
        CheckSeverity::Error => (Status::Error, "error"),
    }
}

fn paragraph(finding: &CheckFinding, console: &Console) -> String {
    let CheckFinding {
        rule,
        message,
        hint,
        path,
        line,
        ..
    } = finding;
    let (status, word) = word(finding.severity);
    let title = console.paint(style(status), &format!("{word}[{rule}]"));
    let mut text = format!("{path}:{line}: {title}: {message}\n  hint: {hint}\n");
    text.extend(finding.owner.iter().map(|it| format!("  owner: {it}\n")));
    text
}

fn summary(result: &CheckResult, base: Option<&str>) -> String {
    let counts = [
        CheckSeverity::Error,
        CheckSeverity::Warn,
        CheckSeverity::Info,
    ]
    .map(|severity| {
        let findings = result.findings.iter().filter(|it| it.severity == severity);
        counted(findings.count(), word(severity).1)
    });
    let old = base.map(|base| format!("; {} more already in {base}", result.in_base));
    format!("{}{}", counts.join(", "), old.unwrap_or_default())
}
