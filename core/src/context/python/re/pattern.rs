//! A compiled pattern, and the ways to search with it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Regex, RegexBuilder, RegexInput};
use minijinja::State;

use super::super::argument::{Argument, bind, collect};
use super::super::class::{Class, Method, Outcome, pure};
use super::found::Match;
use super::replacement::Replacement;
use super::syntax::{self, Translation};
use super::{ASCII, DOTALL, FLAGS, IGNORECASE, MULTILINE, UNICODE};
use crate::template::{self, Arguments, Value, fault};

const BACKTRACK_LIMIT: usize = 10_000_000;
const MAX_RESULT_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub(super) struct Pattern(Arc<Compiled>);

struct Compiled {
    source: String,
    translation: Translation,
    regex: Regex,
    /// Matches only up to the end of the text.
    to_end: OnceLock<Result<Regex, String>>,
    /// Absent when the pattern can match nothing but the empty text.
    not_empty: OnceLock<Option<Regex>>,
}

#[derive(Clone, Copy)]
pub(super) enum Search {
    AtStart,
    Whole,
    Anywhere,
    AllTexts,
    AllMatches,
}

impl Search {
    pub(super) fn named(name: &str) -> Option<(&'static str, Self)> {
        let all = [
            ("match", Self::AtStart),
            ("fullmatch", Self::Whole),
            ("search", Self::Anywhere),
            ("findall", Self::AllTexts),
            ("finditer", Self::AllMatches),
        ];
        all.into_iter().find(|(known, _)| *known == name)
    }
}

fn build(translation: &Translation, suffix: &str, not_empty: bool) -> Result<Regex, String> {
    let has = |flag| translation.flags & flag != 0;
    let pattern = match suffix {
        "" => translation.pattern.clone(),
        _ => format!("(?:{}){suffix}", translation.pattern),
    };
    RegexBuilder::new(&pattern)
        .case_insensitive(has(IGNORECASE))
        .multi_line(has(MULTILINE))
        .dot_matches_new_line(has(DOTALL))
        .find_not_empty(not_empty)
        .backtrack_limit(BACKTRACK_LIMIT)
        .build()
        .map_err(|error| match error {
            // The position is one in the translated pattern, which nobody wrote.
            fancy_regex::Error::ParseError(_, cause) => cause.to_string(),
            other => other.to_string(),
        })
}

fn byte_offset(text: &str, characters: usize) -> usize {
    let found = text.char_indices().nth(characters);
    found.map_or(text.len(), |(offset, _)| offset)
}

impl Pattern {
    pub(super) fn compile(source: &str, flags: u32) -> Outcome<Self> {
        let invalid = |why| fault(format!("invalid regular expression '{source}': {why}"));
        let translation = syntax::translate(source, flags).map_err(invalid)?;
        Ok(Self(Arc::new(Compiled {
            source: source.to_owned(),
            regex: build(&translation, "", false).map_err(invalid)?,
            translation,
            to_end: OnceLock::new(),
            not_empty: OnceLock::new(),
        })))
    }

    pub(super) fn names(&self) -> &[(String, usize)] {
        &self.0.translation.names
    }

    pub(super) fn group_count(&self) -> usize {
        self.0.regex.captures_len() - 1
    }

    /// The number of a group that is given by name or by number.
    pub(super) fn group_number(&self, group: &Value) -> Option<usize> {
        let Some(name) = group.as_str() else {
            return group.as_usize().filter(|it| *it <= self.group_count());
        };
        let (_, number) = self.names().iter().find(|(known, _)| known == name)?;
        Some(*number)
    }

    fn find(
        &self,
        regex: &Regex,
        text: &Arc<str>,
        bytes: Range<usize>,
        anchored: bool,
    ) -> Outcome<Option<Match>> {
        if bytes.start > bytes.end {
            return Ok(None);
        }
        let input = RegexInput::new(&text[..bytes.end]).from_pos(bytes.start);
        let captures = regex
            .captures_input(input.anchored(anchored))
            .map_err(|_| {
                let source = &self.0.source;
                fault(format!(
                    "the regular expression '{source}' backtracks too much; simplify it"
                ))
            })?;
        Ok(captures.map(|captures| Match {
            pattern: self.clone(),
            text: text.clone(),
            spans: captures.iter().map(|group| Some(group?.range())).collect(),
        }))
    }

    /// After an empty match Python tries for a longer one in the same place, then moves on.
    fn find_after_empty(&self, text: &Arc<str>, bytes: Range<usize>) -> Outcome<Option<Match>> {
        let not_empty = || build(&self.0.translation, "", true).ok();
        if let Some(regex) = self.0.not_empty.get_or_init(not_empty)
            && let Some(found) = self.find(regex, text, bytes.clone(), true)?
        {
            return Ok(Some(found));
        }
        let step = text[bytes.start..].chars().next().map_or(1, char::len_utf8);
        self.find(&self.0.regex, text, bytes.start + step..bytes.end, false)
    }

    fn matches(
        &self,
        text: Arc<str>,
        mut bytes: Range<usize>,
    ) -> impl Iterator<Item = Outcome<Match>> {
        let mut after_empty = false;
        std::iter::from_fn(move || {
            let found = match after_empty {
                true => self.find_after_empty(&text, bytes.clone()),
                false => self.find(&self.0.regex, &text, bytes.clone(), false),
            };
            if let Ok(Some(found)) = &found {
                (bytes.start, after_empty) = (found.whole().end, found.whole().is_empty());
            }
            found.transpose()
        })
    }

    /// The first `most` matches, where 0 means all.
    fn first_matches(&self, text: &str, most: &Argument) -> Outcome<Vec<Match>> {
        let most = match most.integer_or(0_i64)? {
            0 => usize::MAX,
            most => usize::try_from(most).unwrap_or(0),
        };
        collect(self.matches(text.into(), 0..text.len()).take(most))
    }

    pub(super) fn search(&self, search: Search, text: Arc<str>, within: Range<usize>) -> Outcome {
        let bytes = byte_offset(&text, within.start)..byte_offset(&text, within.end);
        let (regex, anchored) = match search {
            Search::AtStart => (&self.0.regex, true),
            Search::Anywhere => (&self.0.regex, false),
            Search::Whole => {
                let to_end = || build(&self.0.translation, r"\z", false);
                let regex = self.0.to_end.get_or_init(to_end).as_ref();
                (regex.map_err(|why| fault(why.clone()))?, true)
            }
            Search::AllTexts => {
                let found = collect(self.matches(text, bytes))?;
                return Ok(template::list(found.iter().map(Match::texts)));
            }
            Search::AllMatches => {
                let found = collect(self.matches(text, bytes))?;
                return Ok(template::list(found.into_iter().map(Match::into_value)));
            }
        };
        let found = self.find(regex, &text, bytes, anchored)?;
        Ok(found.map(Match::into_value).into())
    }

    pub(super) fn split(&self, text: &Argument, most: &Argument) -> Outcome {
        let text = text.text()?;
        let (mut parts, mut done) = (Vec::new(), 0);
        for found in self.first_matches(text, most)? {
            parts.push(text[done..found.whole().start].into());
            parts.extend(found.groups(&Value::from(())));
            done = found.whole().end;
        }
        parts.push(text[done..].into());
        Ok(template::list(parts))
    }

    /// The new text, and how many replacements made it.
    pub(super) fn substitute(
        &self,
        state: &mut State,
        [replacement, text, most]: [Argument; 3],
    ) -> Outcome<[Value; 2]> {
        let (replacement, text) = (Replacement::new(&replacement.value(), self)?, text.text()?);
        let matches = self.first_matches(text, &most)?;
        let (mut replaced, mut done) = (String::new(), 0);
        for found in &matches {
            replaced += &text[done..found.whole().start];
            replaced += &replacement.expand(state, found)?;
            done = found.whole().end;
            if replaced.len() > MAX_RESULT_BYTES {
                return Err(fault("sub(): the result is too long"));
            }
        }
        Ok([(replaced + &text[done..]).into(), matches.len().into()])
    }

    fn substitute_method(&self, state: &mut State, arguments: Arguments) -> Outcome<[Value; 2]> {
        self.substitute(
            state,
            bind(&arguments, "sub", ["repl", "string", "count"], 2)?,
        )
    }

    fn search_method(self, name: &'static str, search: Search) -> Value {
        pure(name, move |arguments| {
            let [text, start, end] = bind(&arguments, name, ["string", "pos", "endpos"], 1)?;
            let position = |given: i64| usize::try_from(given).unwrap_or(0);
            let within = position(start.integer_or(0)?)..position(end.integer_or(i64::MAX)?);
            self.search(search, text.text()?.into(), within)
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = template::repr(&self.0.source.as_str().into());
        let shown = self.0.translation.flags & !UNICODE;
        let flags = FLAGS.iter().filter(|(.., bit)| shown & bit != 0);
        let flags: Vec<_> = flags.map(|(_, name, _)| format!("re.{name}")).collect();
        let comma = if flags.is_empty() { "" } else { ", " };
        write!(f, "re.compile({source}{comma}{})", flags.join("|"))
    }
}

impl Class for Pattern {
    fn attribute(&self, name: &str) -> Option<Value> {
        let flags = self.0.translation.flags;
        Some(match name {
            "pattern" => self.0.source.as_str().into(),
            "flags" if flags & ASCII == 0 => (flags | UNICODE).into(),
            "flags" => flags.into(),
            "groups" => self.group_count().into(),
            "groupindex" => {
                let pair =
                    |(name, number): &(String, usize)| (name.as_str().into(), (*number).into());
                template::dict(self.names().iter().map(pair))
            }
            _ => {
                let (name, search) = Search::named(name)?;
                self.clone().search_method(name, search)
            }
        })
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "split" => |this, _, arguments| {
                let [text, most] = bind(&arguments, "split", ["string", "maxsplit"], 1)?;
                this.split(&text, &most)
            },
            "sub" => |this, state, arguments| {
                let [text, _] = this.substitute_method(state, arguments)?;
                Ok(text)
            },
            "subn" => |this, state, arguments| {
                Ok(template::tuple(this.substitute_method(state, arguments)?))
            },
            _ => return None,
        })
    }
}
