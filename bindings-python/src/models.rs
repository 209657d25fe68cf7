//! Runs Python models in this interpreter.
//!
//! A model gets a Python thread of its own, while the engine's thread serves its reads without the
//! GIL. So a model that cannot be interrupted is left behind, and never holds up `close`.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use weirline::{ArrowTable, Code, Diagnostic, Error, PythonInput, PythonModel, PythonRunner};

use crate::call::exception;
use crate::table::Table;

const POLL: Duration = Duration::from_millis(20);

enum Message {
    Read(PythonInput, Sender<weirline::Result<ArrowTable>>),
    Ended(weirline::Result<ArrowTable>),
}

#[derive(Debug)]
pub(crate) struct Runner;

impl PythonRunner for Runner {
    fn run(&self, model: &PythonModel<'_>) -> weirline::Result<ArrowTable> {
        let (sender, messages) = mpsc::channel();
        let description = serde_json::to_string(model).map_err(not_run)?;
        let thread = attached(|py| {
            let models = py.import("weirline._models")?;
            let thread = models.call_method1("start", (description, Engine(sender)))?;
            Ok(thread.unbind())
        })?;
        let outcome = serve(model, messages);
        attached(move |py| thread.call_method0(py, "stop").map(drop))?;
        outcome
    }
}

fn serve(model: &PythonModel<'_>, messages: Receiver<Message>) -> weirline::Result<ArrowTable> {
    loop {
        model.check_cancelled()?;
        match messages.recv_timeout(POLL) {
            Ok(Message::Read(input, reply)) => drop(reply.send(model.read(&input))),
            Ok(Message::Ended(outcome)) => return outcome,
            Err(_) => {}
        }
    }
}

fn attached<T>(code: impl FnOnce(Python<'_>) -> PyResult<T>) -> weirline::Result<T> {
    Python::try_attach(|py| code(py).map_err(not_run))
        .unwrap_or_else(|| Err(not_run("Python is shutting down")))
}

fn not_run(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::PythonModel, format!("cannot run the model: {cause}"))
}

/// A model's line to the engine. Once the call is cancelled, nobody listens.
#[pyclass(frozen, module = "weirline._native")]
pub(crate) struct Engine(Sender<Message>);

#[pymethods]
impl Engine {
    fn read(&self, py: Python<'_>, input: &str) -> PyResult<Table> {
        let input =
            serde_json::from_str(input).map_err(|it| PyValueError::new_err(it.to_string()))?;
        let (reply, answer) = mpsc::channel();
        drop(self.0.send(Message::Read(input, reply)));
        let ended = |_| Err(Error::new(Code::Cancelled, "the model's run has ended"));
        let rows = py.detach(move || answer.recv()).unwrap_or_else(ended);
        rows.map(Table).map_err(|error| exception(py, &error))
    }

    fn succeed(&self, rows: &Table) {
        drop(self.0.send(Message::Ended(Ok(rows.0.clone()))));
    }

    fn fail(&self, message: String, line: Option<usize>) {
        let mut diagnostic = Diagnostic::new(Code::PythonModel, message);
        diagnostic.line = line;
        drop(self.0.send(Message::Ended(Err(diagnostic.into()))));
    }
}
