//! Standard output and standard error. Results go to the first, and logs to the second.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use clap::builder::styling::Style;
use serde::Serialize;

use super::arguments::{Common, Format, Output};
use super::variables::Variables;
use crate::diagnostic::{Diagnostic, Error, Result};

#[derive(Clone)]
pub(super) struct Console {
    format: Format,
    pub(super) quiet: bool,
    pub(super) debug: bool,
    /// `None` colours whichever stream is a terminal.
    colours: Option<bool>,
    lost_output: Arc<AtomicBool>,
}

impl Console {
    pub(super) fn plain(format: Format) -> Self {
        Self {
            format,
            quiet: false,
            debug: false,
            colours: Some(false),
            lost_output: Arc::default(),
        }
    }

    pub(super) fn new(flags: &Common, variables: &Variables) -> Result<Self> {
        let colours = variables.either("use-colors", flags.use_colors, flags.no_use_colors)?;
        let unwanted =
            variables.named("NO_COLOR").is_some() || variables.named("TERM") == Some("dumb");
        let level = flags.log_level.as_deref().or(variables.text("log-level"));
        let level = level.unwrap_or_default().to_lowercase();
        let quiet = variables.either("quiet", flags.quiet, flags.no_quiet)?;
        let debug = variables.either("debug", flags.debug, flags.no_debug)?;
        Ok(Self {
            quiet: quiet.unwrap_or(matches!(&*level, "error" | "none")),
            debug: debug.unwrap_or(level == "debug"),
            colours: colours.or(unwanted.then_some(false)),
            ..Self::plain(match flags.format {
                Output::Json => Format::Json,
                _ => Format::Text,
            })
        })
    }

    pub(super) fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    /// Whether someone is watching the report as it is written.
    pub(super) fn is_watched(&self) -> bool {
        io::stderr().is_terminal() && (self.is_json() || io::stdout().is_terminal())
    }

    /// Whether standard output failed, other than by its reader having seen enough.
    pub(super) fn lost_output(&self) -> bool {
        self.lost_output.load(Ordering::Relaxed)
    }

    /// `text` in a style, for `report`.
    pub(super) fn paint(&self, style: Style, text: &str) -> String {
        if self.colours.unwrap_or_else(|| self.is_watched()) {
            return format!("{style}{text}{style:#}");
        }
        text.to_owned()
    }

    /// The verb's result, if JSON was asked for.
    pub(super) fn document(&self, document: &impl Serialize) {
        if self.is_json() {
            self.json(document);
        }
    }

    pub(super) fn json(&self, document: &impl Serialize) {
        self.output(|out| {
            serde_json::to_writer(&mut *out, document)?;
            writeln!(out)
        });
    }

    pub(super) fn lines(&self, lines: impl IntoIterator<Item = String>) {
        self.output(|out| {
            lines
                .into_iter()
                .try_for_each(|line| writeln!(out, "{line}"))
        });
    }

    /// The verb's result, if text was asked for.
    pub(super) fn table<const N: usize>(
        &self,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let mut table = comfy_table::Table::new();
        table
            .load_style(comfy_table::presets::NOTHING)
            .set_header(header);
        table.add_rows(
            rows.into_iter()
                .map(|row| row.map(|it| it.replace(char::is_control, " "))),
        );
        table
            .column_iter_mut()
            .for_each(|it| _ = it.set_padding((0, 2)));
        if !self.is_json() && !table.is_empty() {
            self.lines(table.lines().map(|it| it.trim_end().to_owned()));
        }
    }

    /// A line about the work. It is the result as text, and only a log beside a JSON document.
    pub(super) fn report(&self, line: String) {
        match self.format {
            Format::Json => self.log(&line),
            Format::Text => self.lines([line]),
        }
    }

    /// A line of the report that `--quiet` drops.
    pub(super) fn note(&self, line: String) {
        if !self.quiet {
            self.report(line);
        }
    }

    pub(super) fn log(&self, text: &str) {
        // There is nowhere left to say that standard error failed.
        let _ = writeln!(io::stderr(), "{text}");
    }

    pub(super) fn warning(&self, warning: &Diagnostic) {
        self.log(&format!("{}\n", warning.render_warning(self.colours_log())));
    }

    pub(super) fn problem(&self, problem: &Diagnostic) {
        self.log(&format!("{}\n", problem.render(self.colours_log())));
    }

    /// What stopped the command.
    pub(super) fn error(&self, error: &Error) {
        match self.format {
            Format::Json => {
                self.json(&serde_json::json!({ "success": false, "errors": error.diagnostics() }))
            }
            Format::Text => error
                .diagnostics()
                .iter()
                .for_each(|problem| self.problem(problem)),
        }
    }

    fn colours_log(&self) -> bool {
        self.colours.unwrap_or_else(|| io::stderr().is_terminal())
    }

    fn output(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let mut out = BufWriter::new(io::stdout().lock());
        if let Err(cause) = write(&mut out).and_then(|()| out.flush())
            && cause.kind() != io::ErrorKind::BrokenPipe
            && !self.lost_output.swap(true, Ordering::Relaxed)
        {
            self.log(&format!("error: cannot write to standard output: {cause}"));
        }
    }
}

/// The word by which JSON gives a value of an enum.
pub(super) fn word(value: impl Serialize) -> String {
    serde_json::json!(value)
        .as_str()
        .unwrap_or_default()
        .replace('_', " ")
}

pub(super) fn minute(instant: jiff::Timestamp) -> String {
    instant.strftime("%Y-%m-%d %H:%M").to_string()
}

/// Nothing for what is absent.
pub(super) fn or_blank<T>(value: Option<T>, show: impl FnOnce(T) -> String) -> String {
    value.map(show).unwrap_or_default()
}
