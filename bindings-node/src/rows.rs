//! A query's rows, as an Arrow IPC stream.

use arrow_array::RecordBatchReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use weirline::{RowStream, verbs};

use crate::call::Call;

/// Sends a piece for each batch, since one `Buffer` cannot hold every result.
pub(crate) fn send(rows: RowStream, call: &Call) -> weirline::Result<()> {
    write(rows, call).map_err(verbs::rows_error)
}

fn write(rows: RowStream, call: &Call) -> Result<(), ArrowError> {
    let mut writer = StreamWriter::try_new(Vec::new(), &rows.schema())?;
    for batch in rows {
        writer.write(&batch?)?;
        call.send_rows(std::mem::take(writer.get_mut()));
    }
    call.send_rows(writer.into_inner()?);
    Ok(())
}
