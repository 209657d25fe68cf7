//! How a caller watches and stops a call.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::Timestamp;

use super::Vars;
use crate::run::Event;

/// Stops a call: running statements are interrupted, and nodes that have not started are skipped.
///
/// Clones share one state, so keep one and give another to the call.
#[derive(Clone, Default)]
pub struct Cancel {
    cancelled: Arc<AtomicBool>,
    condition: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
}

impl Cancel {
    /// One that also cancels once `condition` holds. The thread that made the call asks it many
    /// times a second, which is where an interpreter can look for signals. While the rows of a
    /// query stream, their reader and one more thread ask it.
    pub fn when(condition: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self {
            cancelled: Arc::default(),
            condition: Some(Arc::new(condition)),
        }
    }

    /// Stops every call that was given this, now or later.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub(super) fn poll(&self) -> bool {
        if !self.is_cancelled() && self.condition.as_ref().is_some_and(|holds| holds()) {
            self.cancel();
        }
        self.is_cancelled()
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Cancel").field(&self.is_cancelled()).finish()
    }
}

/// Hears a call's events, one at a time and in order, on the thread that made the call.
#[derive(Clone)]
pub struct Listener(Arc<dyn Fn(&Event) + Send + Sync>);

impl Listener {
    /// Calls `hear` with each event.
    pub fn new(hear: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(hear))
    }

    pub(super) fn hear(&self, event: &Event) {
        (self.0)(event);
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}

/// The options that every call has.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub(super) vars: &'a Vars,
    /// For a call that carries on an invocation.
    pub(super) invocation_id: Option<&'a str>,
    pub(super) now: Option<Timestamp>,
    pub(super) timeout: Option<f64>,
    pub(super) debug: bool,
    pub(super) cancel: &'a Cancel,
    pub(super) on_event: Option<&'a Listener>,
}
