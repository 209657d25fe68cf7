//! Ctrl-C and SIGTERM: the first cancels the call, and a second ends the process.
//!
//! The handler replaces the one before it and does not chain to it, because Node's kills at once.

use std::sync::atomic::{AtomicBool, Ordering};

use libc::{SIGINT, SIGTERM, c_int, sighandler_t};

const STDERR_FILENO: c_int = 2;

/// Removes the progress bar, which nothing else can once the process ends at once.
const ERASE_LINE: &[u8] = b"\r\x1b[2K";

static INTERRUPTED: AtomicBool = AtomicBool::new(false);
static HID_ECHO: AtomicBool = AtomicBool::new(false);

/// Handles the signals until it is dropped.
pub(super) struct Interrupts {
    previous: [(c_int, sighandler_t); 2],
}

impl Interrupts {
    pub(super) fn catch() -> Self {
        INTERRUPTED.store(false, Ordering::Relaxed);
        HID_ECHO.store(echo_controls(false), Ordering::Relaxed);
        Self {
            previous: [SIGINT, SIGTERM].map(|signal| (signal, install(signal))),
        }
    }

    pub(super) fn has_come() -> bool {
        INTERRUPTED.load(Ordering::Relaxed)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        restore_echo();
        for (signal, handler) in self.previous {
            // SAFETY: `handler` is what `signal` returned for this signal.
            unsafe { libc::signal(signal, handler) };
        }
    }
}

/// Sets whether the terminal prints `^C`, and says whether that changed anything. Those two
/// characters would wrap the progress bar's line, which could then not be erased.
#[cfg(unix)]
fn echo_controls(on: bool) -> bool {
    // SAFETY: `termios` is plain data, and these calls, all safe in a signal handler, only fill
    // and read it.
    unsafe {
        let mut modes: libc::termios = std::mem::zeroed();
        // A job in the background would be stopped for trying.
        let is_ours = libc::tcgetpgrp(STDERR_FILENO) == libc::getpgrp()
            && libc::tcgetattr(STDERR_FILENO, &mut modes) == 0;
        if !is_ours || (modes.c_lflag & libc::ECHOCTL != 0) == on {
            return false;
        }
        modes.c_lflag ^= libc::ECHOCTL;
        libc::tcsetattr(STDERR_FILENO, libc::TCSANOW, &modes) == 0
    }
}

#[cfg(not(unix))]
fn echo_controls(_on: bool) -> bool {
    false
}

fn restore_echo() {
    if HID_ECHO.swap(false, Ordering::Relaxed) {
        echo_controls(true);
    }
}

fn install(signal: c_int) -> sighandler_t {
    // SAFETY: the handler does only what is safe in a signal handler.
    unsafe { libc::signal(signal, on_signal as extern "C" fn(c_int) as sighandler_t) }
}

extern "C" fn on_signal(signal: c_int) {
    if INTERRUPTED.swap(true, Ordering::Relaxed) {
        if HID_ECHO.load(Ordering::Relaxed) {
            // SAFETY: the bytes are a constant's, and `write` is safe in a signal handler.
            unsafe {
                libc::write(
                    STDERR_FILENO,
                    ERASE_LINE.as_ptr().cast(),
                    ERASE_LINE.len() as _,
                )
            };
        }
        restore_echo();
        // SAFETY: `_exit` runs none of the process's code.
        unsafe { libc::_exit(128 + signal) }
    }
}
