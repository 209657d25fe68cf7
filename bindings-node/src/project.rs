//! The project, with JSON for options and results. Every method returns at once.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use napi_derive::napi;
use weirline::verbs::JsonProject;
use weirline::{Code, Error};

use crate::call::{Call, Cancel, Receiver};
use crate::hosting::{self, Server};
use crate::rows;

/// The result of a call that has none.
const NOTHING: &str = "null";

/// A project from the end of `open` until `close`.
#[napi]
#[derive(Clone, Default)]
pub struct Project {
    loaded: Arc<Mutex<Option<JsonProject>>>,
}

#[napi]
impl Project {
    /// One that is yet to be opened.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Loads the project in `folder`.
    #[napi]
    pub fn open(
        &self,
        folder: String,
        options: String,
        server: Server,
        abilities: Vec<String>,
        cancel: &Cancel,
        receiver: Receiver,
    ) -> napi::Result<()> {
        let this = self.clone();
        Call::start(cancel, receiver, move |call| {
            let host = hosting::bridged(server, abilities);
            let project =
                JsonProject::open(Path::new(&folder), &options, &call.controls(), None, &host)?;
            *this.slot() = Some(project);
            Ok(NOTHING.into())
        })
    }

    /// Calls a verb.
    #[napi]
    pub fn call(
        &self,
        verb: String,
        options: String,
        cancel: &Cancel,
        receiver: Receiver,
    ) -> napi::Result<()> {
        let project = self.project();
        Call::start(cancel, receiver, move |call| {
            project?.call(&verb, &options, call.controls())
        })
    }

    /// Runs a query, and sends its rows as the pieces of an Arrow IPC stream.
    #[napi]
    pub fn query(
        &self,
        sql: String,
        options: String,
        cancel: &Cancel,
        receiver: Receiver,
    ) -> napi::Result<()> {
        let project = self.project();
        Call::start(cancel, receiver, move |call| {
            rows::send(project?.query(&sql, &options, call.controls())?, call)?;
            Ok(NOTHING.into())
        })
    }

    /// Reads again the files that changed.
    #[napi]
    pub fn reload(&self, cancel: &Cancel, receiver: Receiver) -> napi::Result<()> {
        let project = self.project();
        Call::start(cancel, receiver, move |call| {
            project?.reload(&call.controls())?;
            Ok(NOTHING.into())
        })
    }

    /// Closes the project. Its memory is freed here too, and not later on the event loop.
    #[napi]
    pub fn close(&self, cancel: &Cancel, receiver: Receiver) -> napi::Result<()> {
        let this = self.clone();
        Call::start(cancel, receiver, move |_| {
            if let Ok(project) = this.project() {
                project.close();
                this.slot().take();
            }
            Ok(NOTHING.into())
        })
    }
}

impl Project {
    fn slot(&self) -> MutexGuard<'_, Option<JsonProject>> {
        self.loaded.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn project(&self) -> weirline::Result<JsonProject> {
        let closed = || Error::new(Code::Closed, "the project has been closed");
        self.slot().clone().ok_or_else(closed)
    }
}

/// Calls a verb that needs no loaded project.
#[napi]
pub fn call_on_folder(
    folder: String,
    verb: String,
    options: String,
    cancel: &Cancel,
    receiver: Receiver,
) -> napi::Result<()> {
    Call::start(cancel, receiver, move |call| {
        JsonProject::call_on_folder(Path::new(&folder), &verb, &options, call.controls())
    })
}
