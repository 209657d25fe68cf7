//! `var()`: where a value comes from, and how it is rendered.

use std::borrow::Cow;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::{Object, ObjectRepr};
use serde_json::Value as Json;

use super::base::{Base, overridden};
use super::node::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::manifest::Settings;
use crate::template::{self, Arguments, Fault, Source, Undefined, Value};

/// Every place that sets vars.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct VarScopes {
    pub(crate) given: Settings,
    pub(crate) root: Settings,
    pub(crate) packages: Vec<(String, Settings)>,
}

impl VarScopes {
    /// The caller wins over the root project, and that over the package itself. In a project's
    /// `vars`, those under a package's name win over the others.
    fn get(&self, package: &str, name: &str) -> Option<&Json> {
        let own = self.packages.iter().find(|(owner, _)| owner == package);
        let mut projects = [Some(&self.root), own.map(|(_, vars)| vars)]
            .into_iter()
            .flatten();
        self.given.get(name).or_else(|| {
            projects.find_map(|vars| {
                vars.get(package)
                    .and_then(|scoped| scoped.get(name))
                    .or(vars.get(name))
            })
        })
    }

    /// The names, also within a package's scope, that have another value in `other`.
    pub(crate) fn differing(&self, other: &Self) -> Vec<String> {
        let [ours, theirs] = [self, other].map(Self::entries);
        let both = ours.iter().chain(&theirs);
        let changed = both.filter(|it| !ours.contains(it) || !theirs.contains(it));
        changed.map(|(name, _)| (*name).clone()).collect()
    }

    fn entries(&self) -> Vec<(&String, &Json)> {
        let scopes = self.packages.iter().map(|(_, vars)| vars);
        let top = Vec::from_iter(scopes.chain([&self.given, &self.root]).flatten());
        let nested = top.iter().filter_map(|(_, it)| it.as_object()).flatten();
        nested.chain(top.iter().copied()).collect()
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.given
            .keys()
            .chain(self.root.keys())
            .map(String::as_str)
    }
}

#[derive(Debug)]
pub(super) struct Var;

impl Object for Var {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn call(self: &Arc<Self>, state: &mut State, args: &[Value]) -> Result<Value, Fault> {
        let [name, default] = template::bind(args, "var", ["var_name", "default"], 1)?;
        let name = name.unwrap_or_default();
        let name = (name.as_str()).map_or_else(|| template::to_str(&name).into(), Cow::Borrowed);
        if let Some(given) = overridden(state, |overrides| overrides.vars.get(&*name)) {
            return match given.as_str().filter(|text| template::has_jinja(text)) {
                Some(text) => rendered(state, &*Base::of(state)?, &name, text),
                None => Ok(given),
            };
        }
        let base = Base::of(state)?;
        let scopes = &base.foundation.vars;
        match (scopes.get(&base.package, &name), default) {
            (Some(Json::String(text)), _) if template::has_jinja(text) => {
                rendered(state, &base, &name, text)
            }
            (Some(value), _) => Ok(template::from_json(value)),
            (None, Some(default)) => Ok(default),
            // As in dbt, a node that is not selected may lack its vars.
            (None, None) if Context::of(state).is_ok_and(|context| context.is_parsing()) => {
                Ok(Value::from(()))
            }
            (None, None) => {
                let hint = "set it under `vars` in dbt_project.yml, pass it with --vars, or give var() a default";
                let problem =
                    Diagnostic::new(Code::TemplateError, format!("the var '{name}' is not set"));
                Err(template::raise(
                    problem.with_near_match(&name, scopes.names(), hint).into(),
                ))
            }
        }
    }

    fn call_method(
        self: &Arc<Self>,
        state: &mut State,
        method: &str,
        args: &[Value],
    ) -> Result<Value, Fault> {
        if method != "has_var" {
            return Err(minijinja::ErrorKind::UnknownMethod.into());
        }
        let [name] = Arguments::new(args).bind("has_var", ["var_name"], 1)?;
        let base = Base::of(state)?;
        let name = template::to_str(&name.unwrap_or_default());
        let is_set = base.foundation.vars.get(&base.package, &name).is_some()
            || overridden(state, |overrides| overrides.vars.get(&name)).is_some();
        Ok(is_set.into())
    }
}

fn rendered(state: &State, base: &Base, name: &str, text: &str) -> Result<Value, Fault> {
    let path = format!("var('{name}')");
    let source = Source {
        path: &path,
        text,
        first_line: 1,
    };
    base.render_nested(source, &template::globals(state), Undefined::Strict)
        .map(Value::from)
}
