//! Filters on text. Most take any value, and work on its `str()`.

use minijinja::Value;

use crate::template::arguments::{Args, flag, given, required};
use crate::template::fault::{Outcome, fault};
use crate::template::limits;
use crate::template::python::{self, Type, count, string, text};

pub(super) fn string(input: &Value, args: Args) -> Outcome {
    args.none("string")?;
    match python::type_of(input) {
        Type::Str => Ok(input.clone()),
        _ => text(input).map(Value::from),
    }
}

pub(super) fn case(name: &str, input: &Value, args: Args) -> Outcome {
    args.none(name)?;
    Ok(string::change_case(&text(input)?, name).into())
}

pub(super) fn title(input: &Value, args: Args) -> Outcome {
    args.none("title")?;
    let parts_words = |c: char| string::is_space(c) || "-({[<".contains(c);
    Ok(string::recase(&text(input)?, |before, _| before.is_none_or(parts_words)).into())
}

pub(super) fn trim(input: &Value, args: Args) -> Outcome {
    string::strip(&text(input)?, "trim", args)
}

pub(super) fn center(input: &Value, args: Args) -> Outcome {
    let [width] = args.bind("center", ["width"], 0)?;
    string::pad(&text(input)?, "center", width.map_or(Ok(80), count)?, " ")
}

pub(super) fn replace(input: &Value, args: Args) -> Outcome {
    let [old, new, most] = args.bind("replace", ["old", "new", "count"], 2)?;
    let (old, new) = (text(required(old))?, text(required(new))?);
    string::replace(&text(input)?, &old, &new, most)
}

pub(super) fn format(input: &Value, args: Args) -> Outcome {
    let values = match (args.positional, args.keywords) {
        (positional, []) => python::tuple(positional.iter().cloned()),
        ([], _) => python::dict_from(args)?,
        _ => {
            return Err(fault(
                "format() takes positional or keyword arguments, not both",
            ));
        }
    };
    python::printf(&text(input)?, &values)
}

pub(super) fn indent(input: &Value, args: Args) -> Outcome {
    let [width, first, blank] = args.bind("indent", ["width", "first", "blank"], 0)?;
    let margin = match width {
        Some(margin) if margin.as_str().is_some() => margin.clone(),
        _ => string::pad("", "ljust", width.map_or(Ok(4), count)?, " ")?,
    };
    let margin = string::argument(&margin)?;
    let whole = [string::argument(input)?, "\n"].concat();
    let mut out = String::new();
    for (index, line) in string::lines(&whole, false).enumerate() {
        let (newline, is_indented) = match index {
            0 => ("", flag(first)),
            _ => ("\n", flag(blank) || !line.is_empty()),
        };
        out.extend([newline, if is_indented { margin } else { "" }, line]);
        limits::text(out.len())?;
    }
    Ok(out.into())
}

pub(super) fn truncate(input: &Value, args: Args) -> Outcome {
    let [length, kill_words, end, leeway] =
        args.bind("truncate", ["length", "killwords", "end", "leeway"], 0)?;
    let length = length.map_or(Ok(255), count)?;
    let end = end.map_or(Ok("..."), string::argument)?;
    let Some(room) = length.checked_sub(end.chars().count()) else {
        return Err(fault(
            "truncate() needs a length of at least that of its end",
        ));
    };
    if python::length(input)? <= length + given(leeway).map_or(Ok(5), count)? {
        return Ok(input.clone());
    }
    let kept: String = string::argument(input)?.chars().take(room).collect();
    let whole_words = kept.rsplit_once(' ').filter(|_| !flag(kill_words));
    Ok([whole_words.map_or(&*kept, |(words, _)| words), end]
        .concat()
        .into())
}

pub(super) fn word_count(input: &Value, args: Args) -> Outcome {
    args.none("wordcount")?;
    let text = text(input)?;
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    Ok(words.filter(|word| !word.is_empty()).count().into())
}

pub(super) fn word_wrap(input: &Value, args: Args) -> Outcome {
    let names = [
        "width",
        "break_long_words",
        "wrapstring",
        "break_on_hyphens",
    ];
    let [width, breaks_words, newline, breaks_hyphens] = args.bind("wordwrap", names, 0)?;
    let wrap = Wrap {
        width: width.map_or(Ok(79), count)?,
        breaks_words: breaks_words.is_none_or(Value::is_true),
        breaks_hyphens: breaks_hyphens.is_none_or(Value::is_true),
    };
    if wrap.width == 0 {
        return Err(fault("wordwrap() needs a width above zero"));
    }
    let text = string::argument(input)?;
    limits::items(text.len())?;
    let lines: Vec<Value> = string::lines(text, false)
        .flat_map(|it| wrap.lines(it))
        .collect();
    python::join(given(newline).map_or(Ok("\n"), string::argument)?, &lines)
}

struct Wrap {
    width: usize,
    breaks_words: bool,
    breaks_hyphens: bool,
}

impl Wrap {
    /// The stretches that a line may not break inside: words, and runs of white space.
    fn chunks<'a>(&self, text: &'a [char]) -> Vec<&'a [char]> {
        let is_letter = |at: usize| text.get(at).is_some_and(|c| c.is_alphabetic());
        let follows_hyphen = |at: usize| {
            at >= 3
                && text[at - 1] == '-'
                && [at - 3, at - 2, at, at + 1].into_iter().all(is_letter)
        };
        let mut chunks = Vec::new();
        let mut start = 0;
        for at in 1..=text.len() {
            let continues = text
                .get(at)
                .is_some_and(|c| c.is_whitespace() == text[start].is_whitespace());
            if !continues || self.breaks_hyphens && follows_hyphen(at) {
                chunks.push(&text[start..at]);
                start = at;
            }
        }
        chunks
    }

    fn lines(&self, paragraph: &str) -> Vec<Value> {
        let text: Vec<char> = paragraph.chars().collect();
        let mut waiting = self.chunks(&text);
        waiting.reverse();
        let mut lines = Vec::new();
        while !waiting.is_empty() {
            waiting.pop_if(|chunk| !lines.is_empty() && chunk[0].is_whitespace());
            let line = self.fill(&mut waiting);
            lines.extend(
                Some(line.trim_end())
                    .filter(|it| !it.is_empty())
                    .map(Value::from),
            );
        }
        if lines.is_empty() {
            lines.push("".into());
        }
        lines
    }

    fn fill(&self, waiting: &mut Vec<&[char]>) -> String {
        let mut line: Vec<char> = Vec::new();
        while let Some(chunk) = waiting.pop_if(|chunk| line.len() + chunk.len() <= self.width) {
            line.extend(chunk);
        }
        match waiting.last_mut().filter(|chunk| chunk.len() > self.width) {
            Some(long) if self.breaks_words => {
                let (head, tail) = long.split_at(self.width - line.len());
                line.extend(head);
                *long = tail;
            }
            Some(_) if line.is_empty() => line.extend(waiting.pop().unwrap_or_default()),
            _ => {}
        }
        line.into_iter().collect()
    }
}

/// `repr()` with the keys of dicts sorted. It stays on one line, however long.
pub(super) fn pprint(input: &Value, args: Args) -> Outcome {
    args.none("pprint")?;
    // Whatever can be printed can be copied.
    python::checked_repr(input)?;
    python::checked_repr(&sorted(input)?).map(Value::from)
}

fn sorted(value: &Value) -> Outcome {
    let members = || -> Outcome<Vec<Value>> { python::items(value)?.iter().map(sorted).collect() };
    Ok(match python::type_of(value) {
        Type::List => python::list(members()?),
        Type::Tuple => python::tuple(members()?),
        Type::Dict => {
            let keys = python::sort(python::items(value)?, false, |key| Ok(key.clone()))?;
            let entry = |key: Value| Ok((key.clone(), sorted(&value.get_item(&key)?)?));
            python::dict(keys.into_iter().map(entry).collect::<Outcome<Vec<_>>>()?)
        }
        _ => value.clone(),
    })
}
