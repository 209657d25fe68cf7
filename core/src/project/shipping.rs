//! `ship`.

use std::fs::File;
use std::path::PathBuf;

use super::Project;
use super::flags::Intent;
use super::option_sets::call_options;
use crate::context::Verb;
use crate::diagnostic::{Code, Error, Result};
use crate::ship::{Line, ShipResult, Shipper, batches};

call_options! {
    /// The options of `ship`.
    ShipOptions {
        /// The events, each as JSON.
        pub events: Vec<String>,
        /// In place of those, a file of JSON lines. `-` is standard input.
        pub input_path: Option<PathBuf>,
        /// The megabytes that DuckDB may use, which otherwise caches all the ids that it has stored.
        /// It also binds the calls that run at the same time.
        pub memory_limit: Option<u64>,
    }
}

impl Project {
    /// Stores events, and returns once they are stored. One that has been stored before adds nothing,
    /// and one that is malformed goes to the dead letters. After an error, send them all again.
    pub fn ship(&self, options: ShipOptions) -> Result<ShipResult> {
        self.call(Intent::new(Verb::RunOperation), options.shared(), |call| {
            let (call, loaded) = &self.prepare(call)?;
            let mut shipper =
                Shipper::new(loaded, &call.invocation, &self.inner.options.enrichers)?;
            let (most, stop) = (loaded.setup.policy.events.max_bytes, &call.invocation.stop);
            // Each batch has its own connection. So an embedded database frees its memory, and is
            // open to other processes while a stream is silent.
            let mut take = |lines: &[Line]| {
                let _turn = self.inner.shipping.lock();
                call.pool(loaded)
                    .session("", |it| shipper.ship(it, lines, options.memory_limit))
            };
            match (&options.input_path, &options.events[..]) {
                (None, []) => {}
                (None, events) => take(&Vec::from_iter(
                    (events.iter().filter(|it| !it.trim_ascii().is_empty()))
                        .map(|it| Line::new(it.as_bytes(), most)),
                ))?,
                (Some(path), []) if path.as_os_str() == "-" => {
                    batches(std::io::stdin(), most, stop, take)?
                }
                (Some(path), []) => batches(
                    File::open(path).map_err(|cause| Error::io("read", path, &cause))?,
                    most,
                    stop,
                    take,
                )?,
                _ => {
                    return Err(Error::new(
                        Code::InvalidOption,
                        "give events or a file, and not both",
                    ));
                }
            }
            Ok(shipper.result)
        })
    }
}
