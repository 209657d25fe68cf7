//! The macros that a node calls itself, apart from those that they call in turn.

use super::{GenericTest, HookTime, Kind, Node};

impl Node {
    /// dbt's `depends_on.macros`: those of `macros` that the node's own code or hooks name.
    pub(crate) fn own_macros(&self) -> Vec<&str> {
        let ids = self.macros.iter().map(|id| &**id);
        if let Kind::GenericTest(test) = &self.kind {
            return of_generic_test(test, &Vec::from_iter(ids));
        }
        let hooks = [HookTime::Before, HookTime::After].into_iter();
        let hooks = hooks.flat_map(|time| self.config.hooks(time).map(|hook| hook.sql));
        let texts = Vec::from_iter(hooks.chain([&*self.code]));
        ids.filter(|id| texts.iter().any(|text| calls(text, name_in(id))))
            .collect()
    }
}

/// The test's macro, and the one that wraps its model. dbt renders neither for its two plainest tests.
fn of_generic_test<'a>(test: &GenericTest, ids: &[&'a str]) -> Vec<&'a str> {
    let named = |name: &str| ids.iter().copied().find(|id| name_in(id) == name);
    let own = named(&format!("test_{}", test.name));
    let is_plain = matches!(
        own,
        Some("macro.dbt.test_unique" | "macro.dbt.test_not_null")
    );
    let wrapper = named("get_where_subquery").filter(|_| !is_plain);
    own.into_iter().chain(wrapper).collect()
}

fn name_in(id: &str) -> &str {
    id.rsplit('.').next().unwrap_or(id)
}

/// A dispatched macro is named in quotes, without its prefix.
fn calls(text: &str, name: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_quote = |c: char| c == '\'' || c == '"';
    let around = |word| {
        let found = text.match_indices(word);
        found.map(|(at, word): (usize, &str)| (&text[..at], &text[at + word.len()..]))
    };
    let is_dispatched = |(_, bare)| {
        around(bare).any(|(before, _)| {
            let call = before.strip_suffix(is_quote).map(str::trim_end);
            call.is_some_and(|call| call.ends_with("dispatch("))
        })
    };
    around(name).any(|(before, after)| !before.ends_with(is_word) && !after.starts_with(is_word))
        || name.split_once("__").is_some_and(is_dispatched)
}
