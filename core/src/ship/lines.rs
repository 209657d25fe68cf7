//! Cuts a stream into batches of lines, in bounded memory.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::Stop;

const MOST_LINES: usize = 100_000;
const MOST_BYTES: usize = 24 << 20;
/// A slow stream's events wait no longer than this for others.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// The reader runs ahead by so many lines, each of the largest size at worst.
const AHEAD: usize = 256;

/// An event as it came.
pub(crate) struct Line {
    /// Up to the limit of an event's size.
    pub(super) bytes: Vec<u8>,
    pub(super) length: usize,
}

impl Line {
    pub(crate) fn new(bytes: &[u8], most: usize) -> Self {
        Self {
            bytes: bytes[..bytes.len().min(most)].to_vec(),
            length: bytes.len(),
        }
    }

    fn read(input: &mut impl BufRead, most: usize) -> io::Result<Option<Self>> {
        let mut bytes = Vec::new();
        let mut length = input.take(most as u64 + 2).read_until(b'\n', &mut bytes)?;
        if length == 0 {
            return Ok(None);
        }
        length = match length > most + 1 && !bytes.ends_with(b"\n") {
            true => length + input.skip_until(b'\n')?,
            false => bytes.trim_ascii_end().len(),
        };
        bytes.truncate(length.min(most));
        Ok(Some(Self { bytes, length }))
    }
}

/// Gives `take` each batch. Blank lines are left out. A thread reads, so that a silent pipe keeps
/// neither a batch nor a cancellation waiting.
pub(crate) fn batches(
    input: impl Read + Send + 'static,
    most: usize,
    stop: &Stop,
    mut take: impl FnMut(&[Line]) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = mpsc::sync_channel(AHEAD);
    std::thread::spawn(move || {
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(input);
        let mut input = BufReader::with_capacity(1 << 16, decoded);
        let mut lines = std::iter::from_fn(|| Line::read(&mut input, most).transpose());
        lines.try_for_each(|it| sender.send(it))
    });
    let (mut batch, mut bytes, mut started) = (Vec::new(), 0, Instant::now());
    loop {
        stop.check()?;
        let received = receiver.recv_timeout(Duration::from_millis(50));
        let has_ended = matches!(received, Err(RecvTimeoutError::Disconnected));
        if let Ok(line) = received {
            let line = line.map_err(|cause| {
                Error::new(Code::Io, format!("cannot read the events: {cause}"))
            })?;
            if batch.is_empty() {
                started = Instant::now();
            }
            bytes += line.bytes.len();
            batch.extend((line.length > 0).then_some(line));
        }
        if !batch.is_empty()
            && (has_ended
                || batch.len() >= MOST_LINES
                || bytes >= MOST_BYTES
                || started.elapsed() >= LONGEST_WAIT)
        {
            take(&std::mem::take(&mut batch))?;
            bytes = 0;
        }
        if has_ended {
            return Ok(());
        }
    }
}
