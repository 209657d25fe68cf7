//! The engine's requests to the host's own connections, answered on the event loop.

use std::sync::{Arc, mpsc};

use napi::Status;
use napi::bindgen_prelude::{FnArgs, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use weirline::verbs::Callbacks;

const GONE: &str = r#"{"error": "JavaScript has stopped", "lost": true}"#;

type Request = FnArgs<(String, Reply)>;

/// Weak, so that an open project does not keep the process alive. A running call does.
pub(crate) type Server =
    ThreadsafeFunction<Request, Unknown<'static>, Request, Status, false, true>;

/// Where the answer to one request goes.
#[napi]
pub struct Reply {
    waiting: mpsc::Sender<String>,
}

#[napi]
impl Reply {
    /// Wakes the engine's thread.
    #[napi]
    pub fn send(&self, text: String) {
        drop(self.waiting.send(text));
    }
}

pub(crate) fn bridged(server: Server, names: Vec<String>) -> Callbacks {
    let serve = move |request: &str| {
        let (waiting, answer) = mpsc::channel();
        let arguments = (request.to_owned(), Reply { waiting }).into();
        match server.call(arguments, ThreadsafeFunctionCallMode::NonBlocking) {
            Status::Ok => answer.recv().unwrap_or_else(|_| GONE.to_owned()),
            _ => GONE.to_owned(),
        }
    };
    Callbacks {
        serve: Arc::new(serve),
        names,
    }
}
