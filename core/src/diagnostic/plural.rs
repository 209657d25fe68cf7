//! A number with its noun, for messages.

use std::fmt::Display;

/// As in `1 model`, `2 models` and `2 batches`.
pub(crate) fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let ending = match count == N::from(1) {
        true => "",
        false if noun.ends_with("ch") => "es",
        false => "s",
    };
    format!("{count} {noun}{ending}")
}
