//! The arguments of a Python call, when all of them are literals.

use serde_json::Value as Json;

use super::python_tokens::{Token, Word};
use crate::manifest::Settings;

#[derive(Default)]
pub(super) struct Arguments {
    pub(super) positional: Vec<Json>,
    /// With the offset of each.
    pub(super) keywords: Vec<(String, Json, usize)>,
}

/// The comma-separated parts between the bracket that `tokens` start with and its partner.
pub(super) fn parts<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let depth = tokens[0].depth + 1;
    inside(tokens)
        .split(move |token| token.depth == depth && token.word == Word::Mark(','))
        .filter(|part| !part.is_empty())
}

fn inside<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let deeper = |token: &&Token| token.depth > tokens[0].depth;
    &tokens[1..=tokens[1..].iter().take_while(deeper).count()]
}

/// `tokens` start with the call's `(`. The error is the offset of an argument that is no literal.
pub(super) fn arguments(tokens: &[Token<'_>]) -> Result<Arguments, usize> {
    let mut arguments = Arguments::default();
    for part in parts(tokens) {
        let offset = part[0].offset;
        match (&part[0].word, part.get(1).map(|token| &token.word)) {
            (Word::Name(name), Some(Word::Mark('='))) => {
                let value = literal(&part[2..]).ok_or(offset)?;
                arguments.keywords.push((name.to_string(), value, offset));
            }
            _ => arguments.positional.push(literal(part).ok_or(offset)?),
        }
    }
    Ok(arguments)
}

fn literal(tokens: &[Token<'_>]) -> Option<Json> {
    let (first, rest) = tokens.split_first()?;
    match (&first.word, rest) {
        (Word::Name("True"), []) => Some(true.into()),
        (Word::Name("False"), []) => Some(false.into()),
        (Word::Name("None"), []) => Some(Json::Null),
        (Word::Number(digits), []) => number('+', digits),
        (Word::Mark(sign @ ('-' | '+')), [token]) => match token.word {
            Word::Number(digits) => number(*sign, digits),
            _ => None,
        },
        (Word::Text(_), _) => {
            let texts = tokens.iter().map(|token| match &token.word {
                Word::Text(text) => Some(text.as_str()),
                _ => None,
            });
            texts.collect::<Option<String>>().map(Json::from)
        }
        (Word::Mark('(' | '[' | '{'), _) if inside(tokens).len() + 2 == tokens.len() => {
            collection(tokens)
        }
        _ => None,
    }
}

/// Whether brackets hold one value and no comma, and so only group it.
pub(super) fn is_grouping(tokens: &[Token<'_>]) -> bool {
    let whole = inside(tokens).len();
    tokens[0].word == Word::Mark('(') && parts(tokens).next().map(<[_]>::len) == Some(whole)
}

fn collection(tokens: &[Token<'_>]) -> Option<Json> {
    if is_grouping(tokens) {
        return literal(inside(tokens));
    }
    if tokens[0].word == Word::Mark('{')
        && let Some(entries) = parts(tokens).map(entry).collect::<Option<Vec<_>>>()
    {
        let read = |(key, value)| match literal(key)? {
            Json::String(key) => Some((key, literal(value)?)),
            key => Some((key.to_string(), literal(value)?)),
        };
        let entries: Option<Settings> = entries.into_iter().map(read).collect();
        return entries.map(Json::Object);
    }
    parts(tokens).map(literal).collect()
}

fn entry<'t, 'a>(part: &'t [Token<'a>]) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let is_colon = |token: &Token| token.depth == part[0].depth && token.word == Word::Mark(':');
    let colon = part.iter().position(is_colon)?;
    Some((&part[..colon], &part[colon + 1..]))
}

fn number(sign: char, digits: &str) -> Option<Json> {
    let digits = digits.replace('_', "").to_ascii_lowercase();
    let bases = [("0x", 16), ("0o", 8), ("0b", 2)];
    let based = |(prefix, radix)| Some((digits.strip_prefix(prefix)?, radix));
    let (whole, radix) = bases.into_iter().find_map(based).unwrap_or((&digits, 10));
    match i64::from_str_radix(&format!("{sign}{whole}"), radix) {
        Ok(integer) => Some(integer.into()),
        Err(_) => format!("{sign}{digits}")
            .parse::<f64>()
            .ok()
            .map(Json::from),
    }
}
