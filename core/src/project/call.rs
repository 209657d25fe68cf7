//! One call: its work runs on threads of its own, while the caller's thread relays and cancels.
//!
//! The threads have stacks deep enough for any template, whatever the host's are, and they end with
//! the call, so that a forked child inherits no pool.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::control::Shared;
use super::flags::Intent;
use super::{Project, Vars};
use crate::context::{Invocation, LogLevel, Report};
use crate::diagnostic::{Code, Diagnostic, Error, Result, Secrets};
use crate::host;
use crate::manifest::Settings;
use crate::parse::{Loaded, Setup};
use crate::run::{Event, Status, catching_panics, thread_pool};
use crate::state::Logbook;
use crate::warehouse::{Pool, Stop};

/// How often a call looks for a reason to stop.
pub(super) const POLL: Duration = Duration::from_millis(20);

pub(super) struct Call {
    pub(super) invocation: Arc<Invocation>,
    /// The project's vars, with the call's laid over them.
    pub(super) vars: Vars,
    pub(super) project: Project,
    intent: Intent,
    messages: Sender<Message>,
}

enum Message {
    Event(Event),
    Ended,
}

impl Call {
    /// The same call, with the project's profile and with its flags for what the caller left open.
    pub(super) fn within(&self, setup: &Setup) -> Result<Self> {
        let intent = self.intent.clone();
        let intent = intent
            .with("profile", setup.profile.name.as_str())
            .with("target", setup.profile.target.as_str());
        let flags = intent.over(setup.flags());
        let invocation = Invocation {
            warnings: flags.warnings()?,
            arguments: flags.0,
            ..Invocation::clone(&self.invocation)
        };
        Ok(Self {
            invocation: Arc::new(invocation),
            vars: self.vars.clone(),
            project: self.project.clone(),
            intent,
            messages: self.messages.clone(),
        })
    }

    pub(super) fn verb(&self) -> &str {
        self.intent.verb()
    }

    pub(super) fn emit(&self, event: Event) {
        // The receiver is gone only if the caller's listener panicked.
        let _ = self.messages.send(Message::Event(event));
    }

    /// The call's own connections to the target.
    pub(super) fn pool(&self, loaded: &Loaded) -> Arc<Pool> {
        self.invocation
            .pool(Arc::clone(&loaded.environment.warehouse))
    }

    pub(super) fn with_logbook<T>(
        &self,
        loaded: &Loaded,
        work: impl FnOnce(&Logbook<'_>) -> Result<T>,
    ) -> Result<T> {
        with_logbook(&self.pool(loaded), loaded, work)
    }

    pub(super) fn warn_unless<T>(&self, outcome: Result<T>, what: &str, hint: &str) -> Option<T> {
        let warn = |error: Error| {
            let cause = &error.diagnostics()[0];
            if cause.code != Code::Cancelled {
                self.invocation.warn(
                    Diagnostic::new(cause.code, format!("{what}: {}", cause.message))
                        .with_hint(hint),
                );
            }
        };
        outcome.map_err(warn).ok()
    }
}

pub(super) fn with_logbook<T>(
    pool: &Arc<Pool>,
    loaded: &Loaded,
    work: impl FnOnce(&Logbook<'_>) -> Result<T>,
) -> Result<T> {
    pool.session("", |session| {
        work(&Logbook::new(
            &loaded.environment,
            &loaded.setup.profile.target,
            session,
        ))
    })
}

/// The calls that are running.
#[derive(Default)]
pub(super) struct Calls {
    pub(super) closed: Arc<AtomicBool>,
    /// With the process that runs each: a forked child must not wait for its parent's.
    running: Mutex<Vec<(u32, Arc<Stop>)>>,
    ended: Condvar,
}

impl Calls {
    fn enter(&self, stop: &Arc<Stop>) -> Result<()> {
        let mut running = self.running.lock();
        if self.closed.load(Ordering::SeqCst) {
            return Err(closed());
        }
        running.push((std::process::id(), Arc::clone(stop)));
        Ok(())
    }

    fn leave(&self, stop: &Arc<Stop>) {
        self.running
            .lock()
            .retain(|(_, other)| !Arc::ptr_eq(other, stop));
        self.ended.notify_all();
    }

    pub(super) fn close(&self) {
        let mut running = self.running.lock();
        self.closed.store(true, Ordering::SeqCst);
        running.retain(|(process, _)| *process == std::process::id());
        while !running.is_empty() {
            running.iter().for_each(|(_, stop)| stop.request());
            self.ended.wait_for(&mut running, POLL);
        }
    }
}

pub(super) fn closed() -> Error {
    Error::new(Code::Closed, "the project has been closed")
}

impl Shared<'_> {
    pub(super) fn deadline(&self) -> Result<Option<Instant>> {
        let Some(seconds) = self.timeout else {
            return Ok(None);
        };
        if seconds.is_nan() || seconds < 0.0 {
            return Err(Error::new(
                Code::InvalidOption,
                format!("a timeout must be 0 or more seconds, and is {seconds}"),
            ));
        }
        Ok(Duration::try_from_secs_f64(seconds)
            .ok()
            .and_then(|timeout| Instant::now().checked_add(timeout)))
    }
}

pub(super) fn has_passed(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() >= deadline)
}

pub(super) fn timed_out() -> Error {
    Error::new(Code::Cancelled, "the call ran past its timeout")
}

impl Project {
    pub(super) fn call<T: Send>(
        &self,
        intent: Intent,
        shared: Shared<'_>,
        work: impl FnOnce(&Call) -> Result<T> + Send,
    ) -> Result<T> {
        let (calls, secrets) = (&self.inner.calls, &*self.inner.loader.secrets);
        let deadline = shared.deadline()?;
        let threads = thread_pool(0)?;
        let (sender, receiver) = mpsc::channel();
        let call = self.begin(intent, shared, sender)?;
        let stop = &call.invocation.stop;
        if shared.cancel.poll() || has_passed(deadline) {
            stop.request();
        }
        calls.enter(stop)?;
        let mut result = Err(closed());
        threads.in_place_scope(|scope| {
            scope.spawn(|_| {
                result = catching_panics(|| work(&call));
                calls.leave(stop);
                let _ = call.messages.send(Message::Ended);
            });
            Relay {
                shared,
                deadline,
                stop,
                secrets,
            }
            .run(&receiver);
        });
        result.map_err(|error| match error.code() {
            Code::Cancelled if has_passed(deadline) => timed_out(),
            _ => secrets.mask_error(error),
        })
    }

    fn begin(&self, intent: Intent, shared: Shared<'_>, messages: Sender<Message>) -> Result<Call> {
        let mut vars = self.inner.options.vars.clone();
        vars.extend(shared.vars.clone());
        let secrets = &self.inner.loader.secrets;
        for (name, value) in &vars {
            value
                .as_str()
                .into_iter()
                .for_each(|text| secrets.add_rendered(name, text));
        }
        let options = &self.inner.options;
        let command = options.invocation_command.clone();
        let command = command.unwrap_or_else(|| format!("weirline {}", intent.verb()));
        let folder = |path: &Path| path.display().to_string();
        let set_clock = shared.now.or(options.now);
        let intent = intent
            .with("vars", vars.clone())
            .with("invocation_command", command)
            .with("project_dir", folder(&self.inner.loader.folder))
            .with("profiles_dir", options.profiles_dir.as_deref().map(folder))
            .with("target_path", options.target_path.as_deref().map(folder));
        let flags = intent.over(&Settings::new());
        let started_at = host::wall_clock();
        let reports = messages.clone();
        let invocation = Invocation {
            id: shared
                .invocation_id
                .map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned),
            now: set_clock.unwrap_or(started_at),
            started_at,
            full_refresh: flags.0["full_refresh"] == true,
            debug: shared.debug || tracing::enabled!(tracing::Level::DEBUG),
            warnings: flags.warnings()?,
            arguments: flags.0,
            stop: Arc::default(),
            python: options.python.clone(),
            reporter: Arc::new(move |report| drop(reports.send(Message::Event(event_of(report))))),
        };
        Ok(Call {
            invocation: Arc::new(invocation),
            vars,
            project: self.clone(),
            intent,
            messages,
        })
    }
}

fn event_of(report: Report) -> Event {
    match report {
        Report::Log {
            level,
            message,
            node,
        } => Event::Log {
            level,
            message,
            node,
        },
        Report::Warning(diagnostic) => Event::Warning {
            diagnostic: Box::new(diagnostic),
        },
    }
}

/// The caller's side of a call.
struct Relay<'a> {
    shared: Shared<'a>,
    deadline: Option<Instant>,
    stop: &'a Stop,
    secrets: &'a Secrets,
}

impl Relay<'_> {
    fn run(self, messages: &Receiver<Message>) {
        let mut polled = Instant::now();
        loop {
            match messages.recv_timeout(POLL) {
                Ok(Message::Ended) => return,
                Ok(Message::Event(event)) => self.deliver(event),
                Err(_) => {}
            }
            if self.shared.cancel.is_cancelled() || polled.elapsed() >= POLL {
                polled = Instant::now();
                match self.shared.cancel.poll() || has_passed(self.deadline) {
                    true => self.stop.request(),
                    false => self.stop.repeat(),
                }
            }
        }
    }

    fn deliver(&self, event: Event) {
        let event = match event {
            Event::Log {
                level,
                message,
                node,
            } => Event::Log {
                level,
                message: self.secrets.mask(&message),
                node,
            },
            Event::Warning { diagnostic } => Event::Warning {
                diagnostic: Box::new(self.secrets.mask_diagnostic(*diagnostic)),
            },
            masked_already => masked_already,
        };
        trace(&event);
        let is_unasked = matches!(
            event,
            Event::Log {
                level: LogLevel::Debug,
                ..
            }
        ) && !self.shared.debug;
        if let Some(listener) = self.shared.on_event.filter(|_| !is_unasked) {
            listener.hear(&event);
        }
    }
}

impl Drop for Relay<'_> {
    /// If a listener panics, the work must end before the panic can travel on.
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.stop.request();
        }
    }
}

fn trace(event: &Event) {
    match event {
        Event::RunStarted {
            invocation_id,
            total,
            ..
        } => tracing::info!(invocation_id, total, "run started"),
        Event::NodeStarted { id, .. } => tracing::debug!(node = id, "node started"),
        Event::NodeFinished { result } if matches!(result.status, Status::Error | Status::Fail) => {
            tracing::error!(node = result.id, status = ?result.status, "{}", result.message);
        }
        Event::NodeFinished { result } => {
            tracing::info!(node = result.id, status = ?result.status, "{}", result.message)
        }
        Event::Log {
            level: LogLevel::Debug,
            message,
            node,
        } => tracing::debug!(node, "{message}"),
        Event::Log { message, node, .. } => tracing::info!(node, "{message}"),
        Event::Warning { diagnostic } => tracing::warn!(
            path = diagnostic.path,
            line = diagnostic.line,
            "{}",
            diagnostic.message
        ),
    }
}
