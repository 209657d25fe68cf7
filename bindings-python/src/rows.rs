//! A query's rows, behind Arrow's PyCapsule interface.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::ffi::FFI_ArrowSchema;
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};
use weirline::{Code, Error, RowStream, verbs};

use crate::call::{Call, exception, lock};

const POLL: Duration = Duration::from_millis(20);
/// That of a process's main thread, since DuckDB runs a part of the query on the one that reads.
const STACK_BYTES: usize = 8 << 20;

/// A query's rows as an Arrow stream, which can be read once.
///
/// Give it to `pyarrow.table`, `polars.DataFrame` or any other reader of Arrow's PyCapsule
/// interface. It holds a connection until it is read, closed or dropped.
///
/// Arrow hands a reader only the text of an error. A `with` block turns what the reader then raises
/// back into a `WeirlineError`.
#[pyclass(frozen, module = "weirline")]
pub(crate) struct Rows {
    schema: SchemaRef,
    stream: Mutex<Option<WatchedStream>>,
    failure: Failure,
}

impl Rows {
    /// Waits for the first batch. A warehouse may do all of its work only then, and here, unlike
    /// in a reader, its errors are `WeirlineError`s and the wait can be awaited.
    pub(crate) fn start(rows: RowStream, call: &Call) -> weirline::Result<Self> {
        let mut stream = WatchedStream {
            rows,
            ready: VecDeque::new(),
            failure: Failure::default(),
            poll: Box::new(call.poller()),
        };
        let first = stream.fetch(Duration::ZERO).pop_front().transpose();
        stream
            .ready
            .extend(first.map_err(verbs::rows_error)?.map(Ok));
        Ok(Self {
            schema: stream.schema(),
            failure: Arc::clone(&stream.failure),
            stream: Mutex::new(Some(stream)),
        })
    }
}

#[pymethods]
impl Rows {
    /// The names of the columns.
    #[getter]
    fn columns(&self) -> Vec<String> {
        let fields = self.schema.fields().iter();
        fields.map(|field| field.name().clone()).collect()
    }

    /// Gives up the rows, unless a reader has taken them.
    fn close(&self, py: Python<'_>) {
        let stream = lock(&self.stream).take();
        py.detach(|| drop(stream));
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema = FFI_ArrowSchema::try_from(self.schema.as_ref())
            .map_err(|cause| exception(py, &Error::new(Code::Unsupported, cause.to_string())))?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer keep its own schema; the reader then casts.
        drop(requested_schema);
        let Some(stream) = lock(&self.stream).take() else {
            let message = "these rows have already been read or closed; run the query again";
            return Err(exception(py, &Error::new(Code::Closed, message)));
        };
        let stream = FFI_ArrowArrayStream::new(Box::new(stream));
        PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*raised))]
    fn __exit__(&self, py: Python<'_>, raised: Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py);
        let failure = lock(&self.failure).take();
        // Not a `KeyboardInterrupt`, nor an error that the block has dealt with.
        let is_raised = raised.iter().any(|it| it.is_instance_of::<PyException>());
        match failure {
            Some(error) if is_raised => Err(exception(py, &error)),
            _ => Ok(()),
        }
    }

    fn __repr__(&self) -> String {
        format!("Rows(columns={:?})", self.columns())
    }
}

type Batch = Result<RecordBatch, ArrowError>;
/// The error that the reader was given.
type Failure = Arc<Mutex<Option<Error>>>;

/// Fetches on another thread, so that the reader's can look for Ctrl-C and `cancel=`.
struct WatchedStream {
    rows: RowStream,
    ready: VecDeque<Batch>,
    failure: Failure,
    poll: Box<dyn Fn() + Send>,
}

impl WatchedStream {
    /// Fetches for about `time`, since a thread costs more than a batch. The thread does not
    /// outlive the fetch, so a stream that is dropped or forked has none to wait for.
    fn fetch(&mut self, time: Duration) -> VecDeque<Batch> {
        let Self { rows, poll, .. } = self;
        let (sender, receiver) = mpsc::channel();
        let fetch = move || sender.send(verbs::contain(|| Ok(take_for(rows, time))));
        thread::scope(|scope| {
            let fetcher = thread::Builder::new().stack_size(STACK_BYTES);
            poll();
            if let Err(cause) = fetcher.spawn_scoped(scope, fetch) {
                return [Err(cause.into())].into();
            }
            loop {
                match receiver.recv_timeout(POLL) {
                    Ok(Ok(batches)) => return batches,
                    Ok(Err(error)) => return [Err(ArrowError::ExternalError(error.into()))].into(),
                    Err(_) => poll(),
                }
            }
        })
    }
}

/// At least one batch, unless there are no more.
fn take_for(rows: &mut RowStream, time: Duration) -> VecDeque<Batch> {
    let started = Instant::now();
    let mut batches = VecDeque::new();
    for batch in rows {
        batches.push_back(batch);
        if started.elapsed() >= time {
            break;
        }
    }
    batches
}

impl Iterator for WatchedStream {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        if self.ready.is_empty() {
            self.ready = self.fetch(POLL);
        }
        let remember = |cause| {
            let error = verbs::rows_error(cause);
            *lock(&self.failure) = Some(error.clone());
            ArrowError::ExternalError(error.into())
        };
        Some(self.ready.pop_front()?.map_err(remember))
    }
}

impl RecordBatchReader for WatchedStream {
    fn schema(&self) -> SchemaRef {
        self.rows.schema()
    }
}
