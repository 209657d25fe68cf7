//! The metric store. Its calls are short, so they run in libuv's pool.

use std::sync::{Arc, OnceLock};

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;
use weirline::verbs::{JsonStore, error_json};
use weirline::{Code, Error, Result};

/// Each reply is JSON, or a `!` and an error.
#[napi]
#[derive(Clone, Default)]
pub struct Store {
    opened: Arc<OnceLock<JsonStore>>,
}

pub struct Request(Box<dyn Fn() -> Result<String> + Send>);

#[napi]
impl Store {
    /// One that is yet to be opened.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives whether it is embedded.
    #[napi]
    pub fn open(&self, place: String, search_url: Option<String>) -> AsyncTask<Request> {
        self.later(move |this| {
            let store = JsonStore::open(&place, search_url.as_deref())?;
            Ok(this.opened.get_or_init(|| store).is_embedded().to_string())
        })
    }

    /// Answers a request.
    #[napi]
    pub fn call(&self, request: String) -> AsyncTask<Request> {
        self.later(move |this| this.store()?.call(&request))
    }

    /// Answers it on this thread.
    #[napi]
    pub fn call_now(&self, request: String) -> String {
        reply(self.store().and_then(|it| it.call(&request)))
    }

    /// Closes the store.
    #[napi]
    pub fn close(&self) -> AsyncTask<Request> {
        self.later(|this| {
            this.store()
                .map(JsonStore::close)
                .map(|()| "null".to_owned())
        })
    }
}

impl Store {
    fn store(&self) -> Result<&JsonStore> {
        self.opened
            .get()
            .ok_or_else(|| Error::new(Code::Closed, "the metric store is not open"))
    }

    fn later(&self, work: impl Fn(&Self) -> Result<String> + Send + 'static) -> AsyncTask<Request> {
        let this = self.clone();
        AsyncTask::new(Request(Box::new(move || work(&this))))
    }
}

fn reply(outcome: Result<String>) -> String {
    outcome.unwrap_or_else(|error| format!("!{}", error_json(&error)))
}

impl Task for Request {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        Ok(reply((self.0)()))
    }

    fn resolve(&mut self, _: Env, reply: String) -> napi::Result<String> {
        Ok(reply)
    }
}
