//! One call into the engine: the GIL, signals, callbacks and errors.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::prelude::*;
use weirline::verbs::{self, Controls};
use weirline::{Event, Listener};

/// Stops the calls that were given it as `cancel=`, from any thread.
#[pyclass(frozen, module = "weirline")]
pub(crate) struct Cancel(weirline::Cancel);

#[pymethods]
impl Cancel {
    #[new]
    fn new() -> Self {
        Self(weirline::Cancel::default())
    }

    /// Stops every call that was given this, now or later.
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether `cancel` has been called.
    #[getter]
    fn cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}

/// What Python code, a callback or a signal handler, has raised during a call.
enum Raised {
    Nothing,
    Pending(PyErr),
    /// The call has returned. Its rows may still be being read.
    Returned,
}

/// How one call is watched and stopped.
#[pyclass(frozen, module = "weirline._native")]
pub(crate) struct Call {
    hear: Arc<Py<PyAny>>,
    watch: Arc<Watch>,
    /// The call's own, so that Ctrl-C does not spend a token that the user shares.
    cancel: weirline::Cancel,
}

/// The reasons that Python may have to stop a call.
struct Watch {
    tokens: Vec<weirline::Cancel>,
    /// Only the main thread gets signals. No other takes the GIL to look for them.
    main_thread: Option<ThreadId>,
    raised: Mutex<Raised>,
}

#[pymethods]
impl Call {
    #[new]
    fn new(hear: Py<PyAny>, tokens: Vec<PyRef<'_, Cancel>>, on_main_thread: bool) -> Self {
        let watch = Arc::new(Watch {
            tokens: tokens.iter().map(|token| token.0.clone()).collect(),
            main_thread: on_main_thread.then(|| thread::current().id()),
            raised: Mutex::new(Raised::Nothing),
        });
        let watched = Arc::clone(&watch);
        let cancel = weirline::Cancel::when(move || watched.says_stop());
        if watch.is_cancelled() {
            cancel.cancel();
        }
        Self {
            hear: Arc::new(hear),
            watch,
            cancel,
        }
    }
}

impl Call {
    /// Does `work` without the GIL. What Python code raised meanwhile wins over its outcome.
    pub(crate) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Controls) -> weirline::Result<T> + Send,
    ) -> PyResult<T> {
        let controls = Controls {
            cancel: self.cancel.clone(),
            on_event: Some(self.listener()),
        };
        let outcome = py.detach(|| work(controls));
        let raised = std::mem::replace(&mut *lock(&self.watch.raised), Raised::Returned);
        match raised {
            Raised::Pending(error) => Err(error),
            _ => outcome.map_err(|error| exception(py, &error)),
        }
    }

    /// What cancels the call if Python has a reason to, for use once it has returned its rows.
    pub(crate) fn poller(&self) -> impl Fn() + Send + use<> {
        let (watch, cancel) = (Arc::clone(&self.watch), self.cancel.clone());
        move || {
            if !cancel.is_cancelled() && watch.says_stop() {
                cancel.cancel();
            }
        }
    }

    fn listener(&self) -> Listener {
        let hear = Arc::clone(&self.hear);
        let (watch, cancel) = (Arc::clone(&self.watch), self.cancel.clone());
        Listener::new(move |event: &Event| {
            if matches!(*lock(&watch.raised), Raised::Pending(_)) {
                return;
            }
            let json = verbs::event_json(event);
            if watch.raises(|py| hear.call1(py, (json,)).map(drop)) {
                cancel.cancel();
            }
        })
    }
}

impl Watch {
    fn is_cancelled(&self) -> bool {
        self.tokens.iter().any(weirline::Cancel::is_cancelled)
    }

    fn says_stop(&self) -> bool {
        let gets_signals = self.main_thread == Some(thread::current().id());
        self.is_cancelled() || (gets_signals && self.raises(|py| py.check_signals()))
    }

    /// Runs Python code, and keeps what it raises for the caller.
    fn raises(&self, code: impl FnOnce(Python<'_>) -> PyResult<()>) -> bool {
        let Some(Err(error)) = Python::try_attach(code) else {
            return false;
        };
        let mut raised = lock(&self.raised);
        match *raised {
            Raised::Returned => raise_later(error),
            _ => *raised = Raised::Pending(error),
        }
        true
    }
}

/// Raises `error` once the main thread is back in Python. An Arrow stream can hand its reader
/// only a text, so this is how a Ctrl-C in the middle of the rows gets through.
fn raise_later(error: PyErr) {
    extern "C" fn raise(error: *mut c_void) -> c_int {
        // SAFETY: the pointer is the box below, and Python makes each pending call once.
        let error = unsafe { Box::from_raw(error.cast::<PyErr>()) };
        Python::attach(|py| error.restore(py));
        -1
    }
    let error = Box::into_raw(Box::new(error));
    // SAFETY: any thread may add a pending call, with or without the GIL.
    unsafe { pyo3::ffi::Py_AddPendingCall(Some(raise), error.cast()) };
}

/// The `WeirlineError` for `error`.
pub(crate) fn exception(py: Python<'_>, error: &weirline::Error) -> PyErr {
    py.import("weirline._errors")
        .and_then(|errors| errors.call_method1("from_json", (verbs::error_json(error),)))
        .map_or_else(|failure| failure, PyErr::from_value)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
