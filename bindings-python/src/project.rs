//! The project, with JSON for options and results.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use weirline::verbs::{Callbacks, JsonProject};

use crate::call::Call;
use crate::models::Runner;
use crate::rows::Rows;

const GONE: &str = r#"{"error": "Python is shutting down", "lost": true}"#;

#[pyclass(frozen, module = "weirline._native")]
pub(crate) struct Project(JsonProject);

#[pymethods]
impl Project {
    #[new]
    fn new(
        py: Python<'_>,
        folder: PathBuf,
        options: &str,
        host: Bound<'_, PyAny>,
        call: &Call,
    ) -> PyResult<Self> {
        let names = host.getattr("names")?.extract()?;
        let host = host.unbind();
        let serve = move |request: &str| {
            let reply = Python::try_attach(|py| host.call1(py, (request,))?.extract(py));
            reply
                .and_then(PyResult::ok)
                .unwrap_or_else(|| GONE.to_owned())
        };
        let host = Callbacks {
            serve: Arc::new(serve),
            names,
        };
        let python = Arc::new(Runner);
        let open = |controls| JsonProject::open(&folder, options, &controls, Some(python), &host);
        call.run(py, open).map(Self)
    }

    fn call(&self, py: Python<'_>, verb: &str, options: &str, call: &Call) -> PyResult<String> {
        call.run(py, |controls| self.0.call(verb, options, controls))
    }

    fn query(&self, py: Python<'_>, sql: &str, options: &str, call: &Call) -> PyResult<Rows> {
        call.run(py, |controls| {
            Rows::start(self.0.query(sql, options, controls)?, call)
        })
    }

    fn reload(&self, py: Python<'_>, call: &Call) -> PyResult<()> {
        call.run(py, |controls| self.0.reload(&controls))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}

#[pyfunction]
pub(crate) fn call_on_folder(
    py: Python<'_>,
    folder: PathBuf,
    verb: &str,
    options: &str,
    call: &Call,
) -> PyResult<String> {
    call.run(py, |controls| {
        JsonProject::call_on_folder(&folder, verb, options, controls)
    })
}
