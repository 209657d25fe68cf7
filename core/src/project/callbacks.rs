//! What a host in another language brings, served by requests in JSON.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::OpenOptions;
use crate::alert::{Alert, Channel};
use crate::diagnostic::{Code, Error, Result};
use crate::warehouse::{Hosting, Serve};

/// The callbacks of a binding's host.
#[derive(Clone)]
pub struct Callbacks {
    /// Besides the requests for connections, it gets the `op` `call`, with the `name` of a callback
    /// and its `argument`, and replies with a `value` or an `error`.
    pub serve: Serve,
    /// Those that the host has given: `connect`, `credentials`, and `channel:` or `enricher:` with a name.
    pub names: Vec<String>,
}

impl Callbacks {
    pub(super) fn lend_to(&self, options: &mut OpenOptions) {
        let has = |name: &str| self.names.iter().any(|it| it == name);
        options.hosting =
            Hosting::bridged(Arc::clone(&self.serve), has("connect"), has("credentials"));
        for (name, call) in self.of_kind("channel:") {
            let channel: Arc<dyn Channel> =
                Arc::new(move |alert: &Alert| call(json!(alert)).map(drop));
            options.channels.insert(name, channel);
        }
        for (name, call) in self.of_kind("enricher:") {
            let wrong = |_| {
                Error::new(
                    Code::InvalidOption,
                    "an enricher must give a mapping from id to object",
                )
            };
            let look_up =
                move |ids: &[String]| serde_json::from_value(call(json!(ids))?).map_err(wrong);
            options.enrichers.insert(name, Arc::new(look_up));
        }
    }

    fn of_kind(
        &self,
        kind: &str,
    ) -> impl Iterator<Item = (String, impl Fn(Json) -> Result<Json> + use<>)> {
        self.names.iter().filter_map(move |name| {
            let (short, name, serve) = (
                name.strip_prefix(kind)?.to_owned(),
                name.clone(),
                Arc::clone(&self.serve),
            );
            let call = move |argument| {
                let request = json!({"op": "call", "name": name, "argument": argument});
                let mut reply: Json =
                    serde_json::from_str(&serve(&request.to_string())).unwrap_or_default();
                match reply["error"].as_str() {
                    Some(message) => Err(Error::new(
                        Code::Connection,
                        format!("the host's {name} failed: {message}"),
                    )),
                    None => Ok(reply["value"].take()),
                }
            };
            Some((short, call))
        })
    }
}
