//! The methods of Python's `str`. Positions count characters.

use minijinja::{State, Value};

use super::access::Window;
use super::types::{Type, count, integer, misuse, type_of};
use super::{entries, format, items, join, list, print, tuple};
use crate::template::arguments::{Args, flag, given, required};
use crate::template::fault::{Outcome, fault};
use crate::template::limits;

/// The most used come first, since they are searched in order.
pub(super) const METHODS: [&str; 46] = [
    "lower",
    "upper",
    "split",
    "strip",
    "replace",
    "startswith",
    "endswith",
    "format",
    "join",
    "capitalize",
    "casefold",
    "center",
    "count",
    "encode",
    "expandtabs",
    "find",
    "format_map",
    "index",
    "isalnum",
    "isalpha",
    "isascii",
    "isdecimal",
    "isdigit",
    "isidentifier",
    "islower",
    "isnumeric",
    "isprintable",
    "isspace",
    "istitle",
    "isupper",
    "ljust",
    "lstrip",
    "partition",
    "removeprefix",
    "removesuffix",
    "rfind",
    "rindex",
    "rjust",
    "rpartition",
    "rsplit",
    "rstrip",
    "splitlines",
    "swapcase",
    "title",
    "translate",
    "zfill",
];

pub(super) fn call(state: &mut State, text: &str, name: &str, args: Args) -> Outcome {
    let only = |parameter| argument(args.exactly(name, [parameter])?[0]);
    match name {
        "split" | "rsplit" => split(text, name, args),
        "strip" | "lstrip" | "rstrip" => strip(text, name, args),
        "replace" => {
            let [old, new, most] = args.bind(name, ["old", "new", "count"], 2)?;
            replace(
                text,
                argument(required(old))?,
                argument(required(new))?,
                most,
            )
        }
        "startswith" | "endswith" => has_affix(text, name, args),
        "find" | "rfind" | "index" | "rindex" | "count" => search(text, name, args),
        "format" => format::format(state, text, args),
        "format_map" => {
            let entries = entries(args.exactly(name, ["mapping"])?[0])?.into_iter();
            let keywords: Vec<_> = entries.map(|(key, it)| (key.to_string(), it)).collect();
            let positional = &[];
            format::format(
                state,
                text,
                Args {
                    positional,
                    keywords: &keywords,
                },
            )
        }
        "join" => {
            let parts = items(args.exactly(name, ["iterable"])?[0])?;
            parts.iter().try_for_each(|part| argument(part).map(drop))?;
            join(text, &parts)
        }
        "center" | "ljust" | "rjust" | "zfill" => {
            let [width, fill] = args.bind(name, ["width", "fillchar"], 1)?;
            pad(
                text,
                name,
                count(required(width))?,
                fill.map_or(Ok(" "), argument)?,
            )
        }
        "partition" | "rpartition" => partition(text, name, only("sep")?),
        "removeprefix" => Ok(text.strip_prefix(only("prefix")?).unwrap_or(text).into()),
        "removesuffix" => Ok(text.strip_suffix(only("suffix")?).unwrap_or(text).into()),
        "splitlines" => {
            let [keep_ends] = args.bind(name, ["keepends"], 0)?;
            pieces(lines(text, flag(keep_ends))).map(list)
        }
        "expandtabs" => {
            let [size] = args.bind(name, ["tabsize"], 0)?;
            expand_tabs(text, size.map_or(Ok(8), count)?)
        }
        "translate" => translate(text, args.exactly(name, ["table"])?[0]),
        "encode" => encode(text, args),
        _ if name.starts_with("is") => args.none(name).map(|()| classify(text, name).into()),
        _ => args.none(name).map(|()| change_case(text, name).into()),
    }
}

pub(crate) fn argument(value: &Value) -> Outcome<&str> {
    value
        .as_str()
        .ok_or_else(|| misuse(value, "expected a string, not '{}'"))
}

pub(crate) fn is_space(character: char) -> bool {
    character.is_whitespace() || ('\x1c'..='\x1f').contains(&character)
}

fn pieces<'a>(pieces: impl Iterator<Item = &'a str>) -> Outcome<Vec<Value>> {
    let pieces = pieces.take(limits::ITEMS + 1);
    let pieces: Vec<Value> = pieces
        .map(|it| limits::admit(it.into()))
        .collect::<Outcome<_>>()?;
    limits::items(pieces.len())?;
    Ok(pieces)
}

/// An optional count, for which a negative number means no limit.
fn at_most(count: Option<&Value>) -> Outcome<usize> {
    let count = given(count).map_or(Ok(-1), integer)?;
    Ok(usize::try_from(count).unwrap_or(usize::MAX))
}

fn split(text: &str, name: &str, args: Args) -> Outcome {
    let [separator, most] = args.bind(name, ["sep", "maxsplit"], 0)?;
    let most = at_most(most)?.saturating_add(1);
    let from_end = name == "rsplit";
    let mut found = match given(separator).map(argument).transpose()? {
        Some("") => return Err(fault("the separator is empty")),
        Some(separator) if from_end => pieces(text.rsplitn(most, separator))?,
        Some(separator) => pieces(text.splitn(most, separator))?,
        None => pieces(words(text, most, from_end))?,
    };
    if from_end {
        found.reverse();
    }
    Ok(list(found))
}

/// Splits at runs of white space. The last of `most` pieces is all that remains.
fn words(mut rest: &str, most: usize, from_end: bool) -> impl Iterator<Item = &str> {
    (1..=most).map_while(move |number| {
        let cut = if from_end {
            rest = rest.trim_end_matches(is_space);
            rest.rsplit_once(is_space).map(|(rest, word)| (word, rest))
        } else {
            rest = rest.trim_start_matches(is_space);
            rest.split_once(is_space)
        };
        let (word, after) = cut.filter(|_| number < most).unwrap_or((rest, ""));
        rest = after;
        Some(word).filter(|word| !word.is_empty())
    })
}

pub(crate) fn lines(mut rest: &str, keep_ends: bool) -> impl Iterator<Item = &str> {
    let ends_line =
        |c| matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (at, ending) = rest
            .match_indices(ends_line)
            .next()
            .unwrap_or((rest.len(), ""));
        let end = at + ending.len() + usize::from(rest[at..].starts_with("\r\n"));
        let line = &rest[..if keep_ends { end } else { at }];
        rest = &rest[end..];
        Some(line)
    })
}

pub(crate) fn strip(text: &str, name: &str, args: Args) -> Outcome {
    let [characters] = args.bind(name, ["chars"], 0)?;
    let characters = given(characters).map(argument).transpose()?;
    let mut characters: Option<Vec<char>> = characters.map(|it| it.chars().collect());
    characters.iter_mut().for_each(|it| it.sort_unstable());
    let goes = |c: char| match &characters {
        Some(characters) => characters.binary_search(&c).is_ok(),
        None => is_space(c),
    };
    Ok(Value::from(match name {
        "lstrip" => text.trim_start_matches(goes),
        "rstrip" => text.trim_end_matches(goes),
        _ => text.trim_matches(goes),
    }))
}

pub(crate) fn replace(text: &str, old: &str, new: &str, most: Option<&Value>) -> Outcome {
    let most = at_most(most)?;
    if let Some(growth @ 1..) = new.len().checked_sub(old.len()) {
        let times = text.matches(old).take(most).count();
        limits::text(times.saturating_mul(growth).saturating_add(text.len()))?;
    }
    Ok(text.replacen(old, new, most).into())
}

/// The part between optional bounds, and the characters before it.
fn part<'a>(
    text: &'a str,
    start: Option<&Value>,
    end: Option<&Value>,
) -> Outcome<Option<(&'a str, usize)>> {
    if start.is_none() && end.is_none() {
        return Ok(Some((text, 0)));
    }
    let range = Window::forward(start, end, text.chars().count())?;
    let offset = |index| text.char_indices().nth(index).map_or(text.len(), |it| it.0);
    let part = || &text[offset(range.start)..offset(range.end)];
    Ok((range.start <= range.end).then(|| (part(), range.start)))
}

fn has_affix(text: &str, name: &str, args: Args) -> Outcome {
    let [affix, start, end] = args.bind(name, ["affix", "start", "end"], 1)?;
    let part = part(text, start, end)?;
    let has = |affix: &Value| -> Outcome<bool> {
        let affix = argument(affix)?;
        Ok(part.is_some_and(|(part, _)| match name {
            "startswith" => part.starts_with(affix),
            _ => part.ends_with(affix),
        }))
    };
    let affix = required(affix);
    if type_of(affix) != Type::Tuple {
        return has(affix).map(Value::from);
    }
    let any = items(affix)?
        .iter()
        .try_fold(false, |found, it| if found { Ok(true) } else { has(it) });
    any.map(Value::from)
}

fn search(text: &str, name: &str, args: Args) -> Outcome {
    let [needle, start, end] = args.bind(name, ["sub", "start", "end"], 1)?;
    let needle = argument(required(needle))?;
    let part = part(text, start, end)?;
    if name == "count" {
        return Ok(part
            .map_or(0, |(part, _)| part.matches(needle).count())
            .into());
    }
    let found = part.and_then(|(part, before)| {
        let at = if name.starts_with('r') {
            part.rfind(needle)
        } else {
            part.find(needle)
        };
        Some(before + part[..at?].chars().count())
    });
    match found {
        Some(position) => Ok(position.into()),
        None if name.ends_with("find") => Ok((-1).into()),
        None => Err(fault("the substring was not found")),
    }
}

fn partition(text: &str, name: &str, separator: &str) -> Outcome {
    let around = |(before, after)| [before, separator, after];
    let parts = match name {
        _ if separator.is_empty() => return Err(fault("the separator is empty")),
        "partition" => text.split_once(separator).map_or([text, "", ""], around),
        _ => text.rsplit_once(separator).map_or(["", "", text], around),
    };
    pieces(parts.into_iter()).map(tuple)
}

pub(crate) fn pad(text: &str, name: &str, width: usize, fill: &str) -> Outcome {
    if fill.chars().count() != 1 {
        return Err(fault("the fill must be exactly one character"));
    }
    limits::text(width.saturating_mul(fill.len()))?;
    let missing = width.saturating_sub(text.chars().count());
    let left = match name {
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            return Ok([sign, &"0".repeat(missing), digits].concat().into());
        }
        "ljust" => 0,
        "rjust" => missing,
        _ => missing / 2 + (missing & width & 1),
    };
    Ok([&fill.repeat(left), text, &fill.repeat(missing - left)]
        .concat()
        .into())
}

fn expand_tabs(text: &str, size: usize) -> Outcome {
    let mut out = String::new();
    let mut column = 0;
    for character in text.chars() {
        if character != '\t' {
            column = if matches!(character, '\n' | '\r') {
                0
            } else {
                column + 1
            };
            out.push(character);
        } else if size > 0 {
            let spaces = size - column % size;
            limits::text(out.len().saturating_add(spaces))?;
            out.extend(std::iter::repeat_n(' ', spaces));
            column += spaces;
        }
    }
    Ok(out.into())
}

fn translate(text: &str, table: &Value) -> Outcome {
    limits::items(text.len())?;
    let mut out = String::new();
    for character in text.chars() {
        match super::item(table, &u32::from(character).into())? {
            None => out.push(character),
            Some(gone) if gone.is_none() => {}
            Some(code) if code.is_integer() => {
                out.push_str(argument(&format::printf("%c", &code)?)?)
            }
            Some(other) => out.push_str(argument(&other)?),
        }
        limits::text(out.len())?;
    }
    Ok(out.into())
}

fn encode(text: &str, args: Args) -> Outcome {
    let [encoding] = args.bind("encode", ["encoding"], 0)?;
    match encoding
        .map_or(Ok("utf-8"), argument)?
        .to_lowercase()
        .as_str()
    {
        "utf-8" | "utf8" => Ok(Value::from_bytes(text.into())),
        other => Err(fault(format!(
            "the encoding '{other}' is not supported, only UTF-8"
        ))),
    }
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase()
}

pub(crate) fn classify(text: &str, name: &str) -> bool {
    let all = |test: fn(char) -> bool| !text.is_empty() && text.chars().all(test);
    let any = |test: fn(char) -> bool| text.chars().any(test);
    match name {
        "isalnum" => all(char::is_alphanumeric),
        "isalpha" => all(char::is_alphabetic),
        "isascii" => text.is_ascii(),
        "isdecimal" | "isdigit" => all(|c| c.is_ascii_digit()),
        "isidentifier" => {
            all(|c| c.is_alphanumeric() || c == '_') && !text.starts_with(char::is_numeric)
        }
        "islower" => any(char::is_lowercase) && !any(char::is_uppercase),
        "isupper" => any(char::is_uppercase) && !any(char::is_lowercase),
        "isnumeric" => all(char::is_numeric),
        "isprintable" => text.chars().all(print::is_printable),
        "isspace" => all(is_space),
        _ => any(is_cased) && change_case(text, "title") == text,
    }
}

pub(crate) fn change_case(text: &str, name: &str) -> String {
    match name {
        "lower" => text.to_lowercase(),
        "upper" => text.to_uppercase(),
        "casefold" => text.to_uppercase().to_lowercase(),
        "capitalize" => recase(text, |previous, _| previous.is_none()),
        "swapcase" => recase(text, |_, character| character.is_lowercase()),
        _ => recase(text, |previous, _| !previous.is_some_and(is_cased)),
    }
}

/// `is_upper` is asked about each character, with the one before it.
pub(crate) fn recase(text: &str, is_upper: impl Fn(Option<char>, char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    let mut previous = None;
    for character in text.chars() {
        if is_upper(previous.replace(character), character) {
            out.extend(character.to_uppercase());
        } else {
            out.extend(character.to_lowercase());
        }
    }
    out
}

/// The value as HTML, unless it is markup already.
pub(crate) fn escape(value: &Value) -> Outcome {
    if value.is_safe() {
        return Ok(value.clone());
    }
    let entities = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("'", "&#39;"),
        ("\"", "&#34;"),
    ];
    substitute(&super::text(value)?, &entities)
}

/// Markup made by replacing each of several strings in turn.
pub(crate) fn substitute(text: &str, replacements: &[(&str, &str)]) -> Outcome {
    let mut result = Value::from(text);
    for (old, new) in replacements {
        result = replace(argument(&result)?, old, new, None)?;
    }
    Ok(Value::from_safe_string(result.to_string()))
}
