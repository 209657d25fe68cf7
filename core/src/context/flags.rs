//! `flags`: the options of the call, in capitals.

use std::fmt;
use std::sync::Arc;

use minijinja::value::{Object, ObjectRepr};

use super::Invocation;
use crate::template::{self, Value};

pub(super) struct Flags(pub(super) Arc<Invocation>);

impl fmt::Debug for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<flags>")
    }
}

impl Object for Flags {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = key.as_str()?.to_lowercase();
        if let Some(given) = self.0.arguments.get(&name) {
            return Some(template::from_json(given));
        }
        Some(match name.as_str() {
            "debug" => self.0.debug.into(),
            "empty"
            | "fail_fast"
            | "store_failures"
            | "quiet"
            | "no_print"
            | "partial_parse"
            | "cache_selected_only"
            | "log_cache_events"
            | "use_experimental_parser"
            | "send_anonymous_usage_stats" => false.into(),
            "introspect" | "write_json" | "version_check" | "static_parser" | "use_colors" => {
                true.into()
            }
            "indirect_selection" => "eager".into(),
            "log_format" => "default".into(),
            "printer_width" => 80.into(),
            "warn_error" | "warn_error_options" | "invocation_command" | "profiles_dir"
            | "target_path" | "log_path" => Value::from(()),
            _ => return None,
        })
    }
}
