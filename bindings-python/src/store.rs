//! The metric store, with JSON for requests and answers.

use pyo3::prelude::*;
use weirline::verbs::JsonStore;

use crate::call::exception;

#[pyclass(frozen, module = "weirline._native")]
pub(crate) struct Store(JsonStore);

#[pymethods]
impl Store {
    #[new]
    fn new(py: Python<'_>, place: &str, search_url: Option<&str>) -> PyResult<Self> {
        let opened = py.detach(|| JsonStore::open(place, search_url));
        opened.map(Self).map_err(|error| exception(py, &error))
    }

    fn call(&self, py: Python<'_>, request: &str) -> PyResult<String> {
        py.detach(|| self.0.call(request))
            .map_err(|error| exception(py, &error))
    }

    fn close(&self, py: Python<'_>) {
        py.detach(|| self.0.close());
    }
}
