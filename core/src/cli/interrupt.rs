//! Ctrl-C and SIGTERM: the first cancels the call, and a second ends the process.
//!
//! The handler replaces the one before it and does not chain to it, because Node's kills at once.

use std::sync::atomic::{AtomicBool, Ordering};

use libc::{SIGINT, SIGTERM, c_int, sighandler_t};

use crate::project::Cancel;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Handles the signals until it is dropped.
pub(super) struct Interrupts {
    previous: [(c_int, sighandler_t); 2],
}

impl Interrupts {
    pub(super) fn catch() -> Self {
        INTERRUPTED.store(false, Ordering::Relaxed);
        Self {
            previous: [SIGINT, SIGTERM].map(|signal| (signal, install(signal))),
        }
    }

    pub(super) fn cancel() -> Cancel {
        Cancel::when(|| INTERRUPTED.load(Ordering::Relaxed))
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        for (signal, handler) in self.previous {
            // SAFETY: `handler` is what `signal` returned for this signal.
            unsafe { libc::signal(signal, handler) };
        }
    }
}

fn install(signal: c_int) -> sighandler_t {
    // SAFETY: the handler only swaps an atomic and calls `_exit`, both safe in a signal handler.
    unsafe { libc::signal(signal, on_signal as extern "C" fn(c_int) as sighandler_t) }
}

extern "C" fn on_signal(signal: c_int) {
    if INTERRUPTED.swap(true, Ordering::Relaxed) {
        // SAFETY: `_exit` runs none of the process's code.
        unsafe { libc::_exit(128 + signal) }
    }
}
