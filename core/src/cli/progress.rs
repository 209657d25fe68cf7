//! Shows a call's events as they happen.

use std::time::{Duration, Instant};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use parking_lot::Mutex;

use super::console::Console;
use crate::diagnostic::counted;
use crate::manifest::ResourceType;
use crate::plan::{Action, Cause};
use crate::run::{Event, NodeResult, Status};

const BAR: &str = "{bar:24} {pos}/{len} {elapsed:>3}  {wide_msg}";
const SPINNER: &str = "{spinner} {elapsed:>3}  {wide_msg}";
/// Work that has no bar shows a spinner after this long.
const PATIENCE: Duration = Duration::from_secs(1);

/// Each status, with its word in a node's line and in the summary.
pub(super) const STATUSES: [(Status, &str, &str); 9] = [
    (Status::Success, "ok", "built"),
    (Status::Pass, "pass", "passed"),
    (Status::Warn, "warn", "warned"),
    (Status::Fail, "fail", "failed"),
    (Status::Error, "error", "errored"),
    (Status::Cancelled, "stop", "cancelled"),
    (Status::Skipped, "skip", "skipped"),
    (Status::PartialSuccess, "part", "partly built"),
    (Status::NoOp, "no-op", "no-op"),
];

pub(super) struct Progress {
    console: Console,
    /// `compile` and `show` keep standard output for their result.
    reports_nodes: bool,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    bar: Option<ProgressBar>,
    spinner: Option<ProgressBar>,
    is_endless: bool,
    /// The ids and names of running nodes.
    running: Vec<(String, String)>,
    finished: usize,
    total: usize,
}

impl Progress {
    pub(super) fn new(console: Console, reports_nodes: bool) -> Self {
        Self {
            console,
            reports_nodes,
            started: Instant::now(),
            state: Mutex::default(),
        }
    }

    pub(super) fn hear(&self, event: &Event) {
        let state = &mut *self.state.lock();
        match event {
            Event::RunStarted {
                total,
                threads,
                target,
                ..
            } if self.reports_nodes => {
                self.start(state, *total, *threads, target);
            }
            Event::NodeStarted { id, name, .. } => {
                state.running.push((id.clone(), label(id, name).to_owned()));
                state.redraw();
            }
            Event::NodeFinished { result } if self.reports_nodes => self.finished(state, result),
            Event::NodeFinished { result } => state.running.retain(|(id, _)| *id != result.id),
            Event::Log { message, .. } if !self.console.quiet => {
                state.above_bar(|| self.console.log(message))
            }
            Event::Warning { diagnostic } if !self.console.quiet => {
                state.above_bar(|| self.console.warning(diagnostic));
            }
            _ => {}
        }
    }

    /// The call serves or watches until it is stopped, so nobody waits for it.
    pub(super) fn expect_no_end(&self) {
        self.state.lock().is_endless = true;
    }

    /// Shows that slow work goes on, where no bar does.
    pub(super) fn keep_company(&self) {
        let state = &mut *self.state.lock();
        let is_slow = self.started.elapsed() > PATIENCE && !state.is_endless;
        if !is_slow || state.bar.is_some() || self.console.quiet || !self.console.is_watched() {
            return;
        }
        let names = state.names();
        let spinner = state.spinner.get_or_insert_with(|| {
            let spinner = ProgressBar::new_spinner().with_style(template(SPINNER));
            spinner.with_elapsed(self.started.elapsed())
        });
        spinner.set_message(names);
        spinner.tick();
    }

    /// Removes the bar.
    pub(super) fn end(&self) {
        self.state.lock().clear();
    }

    fn start(&self, state: &mut State, total: usize, threads: usize, target: &str) {
        state.clear();
        state.total = total;
        state.finished = 0;
        if total == 0 || self.console.quiet {
            return;
        }
        let (nodes, threads) = (counted(total, "node"), counted(threads, "thread"));
        self.console.report(format!(
            "Running {nodes} on target '{target}' with {threads}"
        ));
        if self.console.is_watched() {
            let bar = ProgressBar::new(total as u64).with_style(template(BAR));
            bar.enable_steady_tick(Duration::from_millis(200));
            // A bar that indicatif will not draw, as on a dumb terminal, leaves plain lines to do.
            state.bar = Some(bar).filter(|bar| !bar.is_hidden());
        }
    }

    fn finished(&self, state: &mut State, result: &NodeResult) {
        state.finished += 1;
        state.running.retain(|(id, _)| *id != result.id);
        state.redraw();
        let is_shown = match result.status {
            Status::Fail | Status::Error | Status::PartialSuccess => true,
            Status::Warn | Status::Cancelled => !self.console.quiet,
            _ => !self.console.quiet && (state.bar.is_none() || is_news(result)),
        };
        if !is_shown {
            return;
        }
        state.above_bar(|| {
            self.console.report(self.line(state, result));
            if let Some(error) = &result.error {
                self.console.problem(error);
            }
        });
    }

    fn line(&self, state: &State, result: &NodeResult) -> String {
        let word = STATUSES
            .iter()
            .find(|(status, ..)| *status == result.status);
        let word = word.map_or("", |(_, word, _)| word);
        let status = self
            .console
            .paint(style(result.status), &format!("{word:<5}"));
        let (finished, total) = (state.finished, state.total.to_string());
        let kind = result.resource_type.name();
        let mut line = format!(
            "{finished:>0$}/{total} {status} {kind:<5} {1}",
            total.len(),
            label(&result.id, &result.name)
        );
        let is_plain =
            result.status == Status::Pass && result.resource_type != ResourceType::Source;
        let message = telling_reason(result).unwrap_or(&result.message);
        if !message.is_empty() && result.error.is_none() && !is_plain {
            line += &format!(": {message}");
        }
        if let Some(cost) = result.cost.filter(|it| it.bytes_billed > 0) {
            line += &format!(", {} billed", indicatif::BinaryBytes(cost.bytes_billed));
        }
        if let Some(rows) = result.rows_affected {
            line += &format!(", {}", counted(rows, "row"));
        }
        if result.started_at.is_some() {
            line += &format!(" ({:.2}s)", result.seconds);
        }
        line
    }
}

fn template(text: &'static str) -> ProgressStyle {
    ProgressStyle::with_template(text).expect("the template is a valid constant")
}

impl State {
    fn names(&self) -> String {
        self.running.iter().map(|(_, name)| name).join(", ")
    }

    fn redraw(&self) {
        if let Some(bar) = &self.bar {
            bar.set_position(self.finished as u64);
            bar.set_message(self.names());
        }
    }

    fn clear(&mut self) {
        for shown in self.bar.take().into_iter().chain(self.spinner.take()) {
            shown.finish_and_clear();
        }
    }

    fn above_bar(&self, print: impl FnOnce()) {
        match self.bar.as_ref().or(self.spinner.as_ref()) {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

/// The reason for what was done with an incremental model, where it says more than the message.
fn telling_reason(result: &NodeResult) -> Option<&String> {
    let decision = result
        .decision
        .as_ref()
        .filter(|it| result.batches.is_none() || it.action == Action::Rebuild)
        .filter(|_| result.twin_matches.is_none())?;
    let is_plain = matches!(decision.action, Action::Build | Action::Increment);
    (!is_plain && result.status == Status::Success).then_some(&decision.reason)
}

/// A rebuild that nobody asked for, or how a blue-green twin did.
fn is_news(result: &NodeResult) -> bool {
    let mut decision = result.decision.iter();
    result.twin_matches.is_some()
        || decision.any(|it| it.action == Action::Rebuild && it.cause != Cause::FullRefresh)
}

pub(super) fn style(status: Status) -> Style {
    match status {
        Status::Success | Status::Pass => AnsiColor::Green.on_default(),
        Status::Warn | Status::Cancelled => AnsiColor::Yellow.on_default(),
        Status::Fail | Status::Error | Status::PartialSuccess => AnsiColor::Red.on_default().bold(),
        Status::Skipped | Status::NoOp => Style::new().dimmed(),
    }
}

/// A node's name, with a model's version as in `orders.v2`.
pub(super) fn label<'a>(id: &'a str, name: &'a str) -> &'a str {
    let of_model = id.strip_prefix("model.").and_then(|it| it.split_once('.'));
    of_model.map_or(name, |(_, versioned)| versioned)
}
