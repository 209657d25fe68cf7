//! Every model sets certain keys of `meta`.

use super::{Fault, Look, Rule, Subject, Takes};

pub(super) const RULE: Rule = Rule {
    options: &[("keys", Takes::Names)],
    ..Rule::new("required_meta", Look::Each(look))
};

fn look(it: &Subject<'_>) -> Vec<Fault> {
    let meta = it.node.config.get("meta");
    let is_set = |key: &str| {
        let value = meta.and_then(|meta| meta.get(key));
        value.is_some_and(|value| !value.is_null() && *value != "")
    };
    let fault = |key: &String| {
        let message = format!("{} does not set meta.{key}", it.node.name);
        let hint = format!("add `config: {{meta: {{{key}: …}}}}` to its properties");
        it.in_properties(it.fault(message, hint).about(key), None)
    };
    let keys = it.setting.texts("keys").iter();
    keys.filter(|key| !is_set(key)).map(fault).collect()
}
