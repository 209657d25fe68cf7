//! The sets of options that many calls share, as macros for a verb's own file to use.

/// Declares the options of a call, with the fields that every call has. They are repeated rather
/// than nested so that options are flat in every language.
macro_rules! call_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($fields)*
            /// Values for `var()` in this call, laid over the project's.
            pub vars: $crate::Vars,
            /// The logical time of this call, in RFC 3339: what `run_started_at` gives.
            #[schemars(with = "Option<String>")]
            #[serde(deserialize_with = "super::options::time")]
            pub now: Option<jiff::Timestamp>,
            /// Cancels the call after this many seconds.
            pub timeout: Option<f64>,
            /// Also reports every SQL statement and every `log()` as a log event.
            pub debug: bool,
            /// Makes errors of warnings: a test that would warn fails. By default the project's flag.
            pub warn_error: Option<bool>,
            /// The warnings to make an `error` of, to keep as `warn`, or to `silence`, by dbt's names.
            pub warn_error_options: Option<std::collections::BTreeMap<String, $crate::WarningNames>>,
            /// Cancels the call from another thread.
            #[serde(skip)]
            pub cancel: $crate::Cancel,
            /// Hears the call's events, on the thread that made the call.
            #[serde(skip)]
            pub on_event: Option<$crate::Listener>,
        }

        impl $name {
            pub(super) fn shared(&self) -> super::control::Shared<'_> {
                super::control::Shared {
                    vars: &self.vars,
                    invocation_id: None,
                    now: self.now,
                    timeout: self.timeout,
                    debug: self.debug,
                    cancel: &self.cancel,
                    on_event: self.on_event.as_ref(),
                }
            }
        }
    };
}

/// Declares the options of a call that can use the artifacts of an earlier command.
macro_rules! stateful_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        super::option_sets::call_options! {
            $(#[$doc])*
            $name {
                $($fields)*
                /// The folder of an earlier command's artifacts, from the project's folder.
                #[schemars(extend("format" = "path"))]
                pub state: Option<std::path::PathBuf>,
                /// Makes `ref` give the state's relation for a node that the target lacks.
                pub defer: bool,
                /// The state to defer to, if it is another than `state`.
                #[schemars(extend("format" = "path"))]
                pub defer_state: Option<std::path::PathBuf>,
                /// Defers every node that is not selected, even if the target has it.
                pub favor_state: bool,
            }
        }

        impl $name {
            pub(super) fn state(&self) -> super::earlier::StateRequest<'_> {
                super::earlier::StateRequest {
                    state: self.state.as_deref(),
                    defer: self.defer,
                    defer_state: self.defer_state.as_deref(),
                    favor_state: self.favor_state,
                }
            }
        }
    };
}

/// Declares the options of a call that works on a selection of nodes.
macro_rules! selecting_options {
    ($(#[$doc:meta])* $name:ident { $($fields:tt)* }) => {
        super::option_sets::stateful_options! {
            $(#[$doc])*
            $name {
                /// The nodes to work on. By default those of the default selector, or else all.
                pub select: $crate::Selectors,
                /// Nodes to leave out.
                pub exclude: $crate::Selectors,
                /// A selector of selectors.yml, in place of `select` and `exclude`.
                pub selector: Option<String>,
                /// Which tests come with the selected nodes. By default the project's flag, or `eager`.
                pub indirect_selection: Option<$crate::IndirectSelection>,
                /// Keeps only these kinds of node.
                pub resource_types: Vec<$crate::ResourceType>,
                /// Leaves out these kinds of node.
                pub exclude_resource_types: Vec<$crate::ResourceType>,
                $($fields)*
            }
        }

        impl $name {
            pub(super) fn selection(&self) -> super::selection::Request<'_> {
                super::selection::Request {
                    select: self.select.as_selection(),
                    exclude: self.exclude.as_slice(),
                    selector: self.selector.as_deref(),
                    resource_types: &self.resource_types,
                    exclude_resource_types: &self.exclude_resource_types,
                }
            }
        }
    };
}

pub(super) use {call_options, selecting_options, stateful_options};
