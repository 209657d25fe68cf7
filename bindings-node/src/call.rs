//! One call into the engine, on a thread of its own.

use std::sync::Arc;
use std::thread;

use napi::Status;
use napi::bindgen_prelude::{Buffer, Either, FnArgs, Unknown};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use weirline::Listener;
use weirline::verbs::{self, Controls};

/// That of a process's main thread, which is what the command runs on.
const STACK_BYTES: usize = 8 << 20;

/// The kind (`event`, `rows`, `result` or `error`) and the content.
type Message = FnArgs<(&'static str, Either<String, Buffer>)>;

/// The one queue for all that a call has to say, so that its events come before its end. It keeps
/// the process alive until it is dropped.
pub(crate) type Receiver = ThreadsafeFunction<Message, Unknown<'static>, Message, Status, false>;

/// Stops a call.
#[napi]
#[derive(Default)]
pub struct Cancel {
    token: weirline::Cancel,
}

#[napi]
impl Cancel {
    /// One that has not been cancelled.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Interrupts the call's statements.
    #[napi]
    pub fn cancel(&self) {
        self.token.cancel();
    }
}

/// JavaScript holds it until the call ends, unless its worker thread is terminated first.
impl Drop for Cancel {
    fn drop(&mut self) {
        self.token.cancel();
    }
}

/// A running call's way back to JavaScript.
pub(crate) struct Call {
    receiver: Arc<Receiver>,
    token: weirline::Cancel,
}

impl Call {
    /// Starts `work`, which gives the result as JSON. libuv's pool is no place for it: that has
    /// four threads, which file access and DNS need, and a build may hold one for hours.
    pub(crate) fn start(
        cancel: &Cancel,
        receiver: Receiver,
        work: impl FnOnce(&Self) -> weirline::Result<String> + Send + 'static,
    ) -> napi::Result<()> {
        let call = Self {
            receiver: Arc::new(receiver),
            token: cancel.token.clone(),
        };
        let thread = thread::Builder::new().name("weirline".into());
        thread.stack_size(STACK_BYTES).spawn(move || {
            match verbs::contain(|| work(&call)) {
                Ok(result) => send(&call.receiver, "result", Either::A(result)),
                Err(error) => send(
                    &call.receiver,
                    "error",
                    Either::A(verbs::error_json(&error)),
                ),
            };
        })?;
        Ok(())
    }

    pub(crate) fn controls(&self) -> Controls {
        // Weak, so that a listener which outlives the call cannot keep the process alive.
        let receiver = Arc::downgrade(&self.receiver);
        let listener = Listener::new(move |event| {
            if let Some(receiver) = receiver.upgrade() {
                send(&receiver, "event", Either::A(verbs::event_json(event)));
            }
        });
        Controls {
            cancel: self.token.clone(),
            on_event: Some(listener),
        }
    }

    pub(crate) fn send_rows(&self, bytes: Vec<u8>) {
        send(&self.receiver, "rows", Either::B(bytes.into()));
    }
}

fn send(receiver: &Receiver, kind: &'static str, content: Either<String, Buffer>) {
    receiver.call(
        (kind, content).into(),
        ThreadsafeFunctionCallMode::NonBlocking,
    );
}
