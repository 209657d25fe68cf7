//! No template makes the engine panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{compile, globals_of, model, on_large_stack};
use crate::diagnostic::{Code, Result};
use crate::template::{Engine, Undefined};

const WORDS: &str = "{{ }} {% %} {%- -%} {# #} ( ) [ ] { } , : . | ~ + - * ** / // % = == < ' \" \\ \
    if elif else endif for in endfor recursive set endset do print macro endmacro call endcall \
    filter endfilter with endwith raw endraw break continue test endtest materialization \
    is not and or loop self caller return kwargs range x this none 0 1 -1 2.5 10**18 \
    'é%s{}' '' [] [1,'a'] {'a':1} é \u{a0} \r \n";

fn word() -> impl Strategy<Value = &'static str> {
    select(WORDS.split(' ').collect::<Vec<_>>())
}

fn survives(template: &str) -> bool {
    fn is_sound<T>(outcome: Result<T>) -> bool {
        outcome
            .err()
            .is_none_or(|error| error.code() != Code::Internal)
    }
    let globals = globals_of("{% macro f(a) %}{{ caller() }}{% endmacro %}", &[]).unwrap();
    let (engine, source) = (Engine { steps: 20_000 }, model(template));
    is_sound(engine.render(source, &globals, Undefined::Strict))
        && is_sound(engine.render_native(source, &globals, Undefined::Lenient))
        && is_sound(compile(template))
}

fn check<S: Strategy<Value = String>>(templates: impl FnOnce() -> S + Send) {
    on_large_stack(|| {
        let config = Config {
            cases: 2_000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        };
        let outcome = TestRunner::new(config).run(&templates(), |template| {
            prop_assert!(survives(&template), "{template:?}");
            Ok(())
        });
        outcome.unwrap();
    });
}

#[test]
fn soups_of_words_never_panic() {
    check(|| {
        let ends = select(vec![
            ("", ""),
            ("{{ ", " }}"),
            ("{% ", " %}"),
            ("{% set ", " %}"),
        ]);
        let words = prop::collection::vec(word(), 0..8);
        (ends, words).prop_map(|((start, end), words)| [start, &words.join(" "), end].concat())
    });
}

#[test]
fn mutated_templates_never_panic() {
    let template = |line: &str| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        [&case["macros"], &case["template"]]
            .map(|it| it.as_str().unwrap_or_default())
            .concat()
    };
    check(|| {
        let templates: Vec<String> = super::cases::CASES.lines().map(template).collect();
        (select(templates), any::<Index>(), word()).prop_map(|(template, place, word)| {
            let mut pieces: Vec<&str> = template.split_inclusive([' ', '(', ',', '[']).collect();
            pieces.push("");
            let piece = place.get_mut(&mut pieces);
            // Only the leading name or number changes, so that most results still parse.
            let changed = [
                word,
                piece.trim_start_matches(|c: char| c.is_alphanumeric()),
            ]
            .concat();
            *piece = &changed;
            pieces.concat()
        })
    });
}
