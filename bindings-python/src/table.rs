//! Rows in memory, in and out of Python by Arrow's PyCapsule interface.

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use weirline::ArrowTable;

/// Unlike a stream, it can be read again and again, as a DuckDB relation over it needs.
#[pyclass(frozen, module = "weirline._native")]
pub(crate) struct Table(pub(crate) ArrowTable);

#[pymethods]
impl Table {
    /// Reads all the rows of an object that has `__arrow_c_stream__`.
    #[new]
    fn new(py: Python<'_>, rows: &Bound<'_, PyAny>) -> PyResult<Self> {
        let capsule = rows.call_method0("__arrow_c_stream__")?;
        let capsule = capsule.cast_into::<PyCapsule>()?;
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds a stream. It is moved out, and marked as released.
        let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let table = py.detach(|| read_all(stream));
        table
            .map(Self)
            .map_err(|cause| PyRuntimeError::new_err(format!("cannot read the rows: {cause}")))
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        let ArrowTable { schema, batches } = self.0.clone();
        let reader = RecordBatchIterator::new(batches.into_iter().map(Ok), schema);
        let stream = FFI_ArrowArrayStream::new(Box::new(reader));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }
}

fn read_all(stream: FFI_ArrowArrayStream) -> Result<ArrowTable, ArrowError> {
    let reader = RecordBatchStreamReader::try_new(stream)?;
    Ok(ArrowTable {
        schema: reader.schema(),
        batches: reader.collect::<Result<_, _>>()?,
    })
}
