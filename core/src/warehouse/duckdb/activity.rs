//! Whether a connection is running something, and how another thread stops it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use adbc_core::CancelHandle;

use super::registry::lock;

#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum State {
    #[default]
    Idle,
    Running,
    Interrupted,
}

pub(super) struct Activity {
    process: u32,
    state: Mutex<State>,
    handle: Box<dyn CancelHandle>,
}

impl Activity {
    pub(super) fn new(handle: Box<dyn CancelHandle>) -> Arc<Self> {
        Arc::new(Self {
            process: std::process::id(),
            state: Mutex::default(),
            handle,
        })
    }

    pub(super) fn begin(self: &Arc<Self>) -> Call {
        *lock(&self.state) = State::Running;
        Call(Arc::clone(self))
    }

    /// DuckDB forgets an interrupt that comes just before a statement starts, so this repeats it
    /// for a moment, until the call ends.
    pub(super) fn interrupt(&self) {
        if self.process != std::process::id() {
            return;
        }
        for attempt in 0..10 {
            let mut state = lock(&self.state);
            match *state {
                State::Idle => return,
                State::Running if attempt > 0 => return,
                _ => *state = State::Interrupted,
            }
            // If this fails, the call still stops before its next statement or batch.
            let _ = self.handle.try_cancel();
            drop(state);
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

/// One use of a connection, which lasts until its rows are read or dropped.
pub(super) struct Call(Arc<Activity>);

impl Call {
    pub(super) fn is_interrupted(&self) -> bool {
        *lock(&self.0.state) == State::Interrupted
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        *lock(&self.0.state) = State::Idle;
    }
}
