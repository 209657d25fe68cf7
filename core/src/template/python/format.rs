//! `%` formatting and `str.format`. minijinja lays out the numbers.

use std::borrow::Cow;

use minijinja::formatting::{self, FormatStyle};
use minijinja::value::ValueKind;
use minijinja::{State, Value};

use super::dict::lookup;
use super::types::{Number, Type, integer, misuse, type_of};
use super::{attribute, checked_repr, item, items, print, text};
use crate::template::arguments::Args;
use crate::template::fault::{Outcome, fault, valid};
use crate::template::limits;

/// Splits off the leading characters that `belongs` accepts.
fn take<'a>(rest: &mut &'a str, belongs: impl Fn(char) -> bool) -> &'a str {
    let (taken, after) = rest.split_at(rest.find(|c| !belongs(c)).unwrap_or(rest.len()));
    *rest = after;
    taken
}

fn skip(rest: &mut &str, prefix: char) -> bool {
    rest.strip_prefix(prefix)
        .map(|after| *rest = after)
        .is_some()
}

/// The text of a value after the conversion `s`, `r` or `a`.
fn converted(value: &Value, conversion: char) -> Outcome<Cow<'_, str>> {
    let ascii = |c: char| {
        if c.is_ascii() {
            c.to_string()
        } else {
            print::escaped(c)
        }
    };
    match conversion {
        's' => text(value),
        'r' => Ok(checked_repr(value)?.into()),
        'a' => Ok(checked_repr(value)?.chars().map(ascii).collect()),
        _ => Err(fault(format!(
            "'{conversion}' is no conversion of a format"
        ))),
    }
}

fn check_precision(digits: usize) -> Outcome<()> {
    if digits <= limits::PRECISION {
        return Ok(());
    }
    let message = format!("a format asks for more than {} digits", limits::PRECISION);
    Err(limits::exceeded(
        message,
        "lower the number after the point",
    ))
}

/// `template % values`.
pub(crate) fn printf(template: &str, values: &Value) -> Outcome {
    let kind = type_of(values);
    let all = if kind == Type::Tuple {
        items(values)?
    } else {
        vec![values.clone()]
    };
    let mut printer = Printer {
        rest: template,
        values,
        unused: all.into_iter(),
    };
    let mut out = String::new();
    while let Some((before, after)) = printer.rest.split_once('%') {
        printer.rest = after;
        out.extend([before, &printer.directive()?]);
        limits::text(out.len())?;
    }
    // Python asks no questions of anything that could be a mapping.
    let is_subscriptable =
        matches!(kind, Type::List | Type::Undefined) || values.kind() == ValueKind::Map;
    if printer.unused.len() > 0 && !is_subscriptable {
        return Err(fault("the format does not use all its arguments"));
    }
    Ok((out + printer.rest).into())
}

struct Printer<'a> {
    rest: &'a str,
    values: &'a Value,
    unused: std::vec::IntoIter<Value>,
}

impl Printer<'_> {
    fn next_value(&mut self) -> Outcome {
        self.unused
            .next()
            .ok_or_else(|| fault("the format has too few arguments"))
    }

    fn named_value(&mut self) -> Outcome<Option<Value>> {
        if !skip(&mut self.rest, '(') {
            return Ok(None);
        }
        let name = take(&mut self.rest, |c| c != ')');
        skip(&mut self.rest, ')');
        let missing = || fault(format!("the format's values have no key '{name}'"));
        lookup(self.values, &name.into())?
            .ok_or_else(missing)
            .map(Some)
    }

    fn size(&mut self) -> Outcome<i64> {
        if skip(&mut self.rest, '*') {
            return integer(&self.next_value()?);
        }
        let digits = take(&mut self.rest, |c| c.is_ascii_digit());
        Ok(if digits.is_empty() {
            0
        } else {
            digits.parse().unwrap_or(i64::MAX)
        })
    }

    /// Reads what follows a `%`, and gives its text.
    fn directive(&mut self) -> Outcome<String> {
        if skip(&mut self.rest, '%') {
            return Ok("%".to_owned());
        }
        let named = self.named_value()?;
        let flags = take(&mut self.rest, |c| "#0- +".contains(c));
        let width = self.size()?;
        let is_left = flags.contains('-') || width < 0;
        let width = width.unsigned_abs() as usize;
        limits::text(width)?;
        let precision = skip(&mut self.rest, '.').then(|| self.size()).transpose()?;
        let precision = precision.map(|digits| digits.max(0) as usize);
        take(&mut self.rest, |c| "hlL".contains(c));
        let kind = self
            .rest
            .chars()
            .next()
            .ok_or_else(|| fault("the format ends inside a '%'"))?;
        self.rest = &self.rest[kind.len_utf8()..];
        let value = named.map_or_else(|| self.next_value(), Ok)?;

        let body: String = match kind {
            's' | 'r' | 'a' => converted(&value, kind)?
                .chars()
                .take(precision.unwrap_or(usize::MAX))
                .collect(),
            'c' => formatting::format(FormatStyle::Printf, "%c", &[value])?,
            _ => {
                let zero_width = if flags.contains('0') && !is_left {
                    width
                } else {
                    0
                };
                printf_number(&value, kind, flags, zero_width, precision)?
            }
        };
        let padding = " ".repeat(width.saturating_sub(body.chars().count()));
        Ok(if is_left {
            body + &padding
        } else {
            padding + &body
        })
    }
}

fn printf_number(
    value: &Value,
    kind: char,
    flags: &str,
    zero_width: usize,
    precision: Option<usize>,
) -> Outcome<String> {
    if !"diuoxXeEfFgG".contains(kind) {
        return Err(fault(format!(
            "'%{kind}' is no format; write a percent sign as %%"
        )));
    }
    let needs_number = || misuse(value, &format!("'%{kind}' needs a number, not '{{}}'"));
    let (number, kind) = match (Number::like(value).ok_or_else(needs_number)?, kind) {
        (number, 'd' | 'i' | 'u') => (number.truncated()?, 'd'),
        (Number::Float(_), 'o' | 'x' | 'X') => return Err(needs_number()),
        (number, 'o' | 'x' | 'X') => (number, kind),
        (number, _) => (Number::Float(number.float()), kind),
    };
    check_precision(precision.unwrap_or(0))?;
    // For a whole number the precision is the least number of digits, which minijinja ignores.
    let zero_width = match (number, precision) {
        (Number::Int(whole), Some(digits)) => {
            let is_signed = whole < 0 || flags.contains(['+', ' ']);
            zero_width.max(digits + usize::from(is_signed))
        }
        _ => zero_width,
    };
    let mut spec = String::from('%');
    spec.extend("#+ ".chars().filter(|flag| flags.contains(*flag)));
    if zero_width > 0 {
        spec += &format!("0{zero_width}");
    }
    spec.extend(precision.map(|digits| format!(".{digits}")));
    spec.push(kind);
    formatting::format(FormatStyle::Printf, &spec, &[number.into()])
}

/// `template.format(...)`.
pub(super) fn format(state: &mut State, template: &str, args: Args) -> Outcome {
    let mut fields = Fields {
        args,
        next: 0,
        is_numbered: false,
    };
    fields.fill(state, template, true).map(Value::from)
}

struct Fields<'a> {
    args: Args<'a>,
    next: usize,
    is_numbered: bool,
}

impl Fields<'_> {
    fn fill(&mut self, state: &mut State, mut rest: &str, may_nest: bool) -> Outcome<String> {
        let mut out = String::new();
        loop {
            out.push_str(take(&mut rest, |c| c != '{' && c != '}'));
            if rest.is_empty() {
                return Ok(out);
            }
            if rest.starts_with("{{") || rest.starts_with("}}") {
                out.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let unpaired =
                || fault("a brace in the format has no partner; write a plain one twice");
            let end = field_end(rest).ok_or_else(unpaired)?;
            out.push_str(&self.field(state, &rest[1..end], may_nest)?);
            limits::text(out.len())?;
            rest = &rest[end + 1..];
        }
    }

    fn field(&mut self, state: &mut State, field: &str, may_nest: bool) -> Outcome<String> {
        let (path, spec) = field.split_once(':').unwrap_or((field, ""));
        let (path, conversion) = path.split_once('!').unwrap_or((path, ""));
        let mut value = self.resolve(path)?;
        if let Some(conversion) = conversion.chars().next() {
            value = converted(&value, conversion)?.into();
        }
        if spec.contains('{') && may_nest {
            let spec = self.fill(state, spec, false)?;
            return apply(state, &value, &spec);
        }
        apply(state, &value, spec)
    }

    fn resolve(&mut self, mut path: &str) -> Outcome {
        let mut value = self.argument(take(&mut path, |c| c != '.' && c != '['))?;
        while !path.is_empty() {
            let found = if skip(&mut path, '[') {
                let key = take(&mut path, |c| c != ']');
                skip(&mut path, ']');
                item(&value, &key.parse::<u64>().map_or(key.into(), Value::from))?
            } else {
                skip(&mut path, '.');
                attribute(&value, take(&mut path, |c| c != '.' && c != '['))
            };
            value = valid(found.unwrap_or_default())?;
        }
        Ok(value)
    }

    fn argument(&mut self, name: &str) -> Outcome {
        let number = name.parse::<usize>().ok();
        self.is_numbered |= number.is_some();
        self.next += usize::from(name.is_empty());
        if self.is_numbered && self.next > 0 {
            return Err(fault("a format cannot mix {} and numbered fields"));
        }
        let found = match number.or_else(|| name.is_empty().then(|| self.next - 1)) {
            Some(index) => self.args.positional.get(index),
            None => self
                .args
                .keywords
                .iter()
                .find(|it| it.0 == name)
                .map(|it| &it.1),
        };
        let missing = || fault(format!("the format has no argument for {{{name}}}"));
        found.cloned().ok_or_else(missing)
    }
}

/// The brace that closes the one at the start.
fn field_end(text: &str) -> Option<usize> {
    let mut open = 0_usize;
    for (at, brace) in text.match_indices(['{', '}']) {
        open = if brace == "{" {
            open + 1
        } else {
            open.checked_sub(1)?
        };
        if open == 0 {
            return Some(at);
        }
    }
    None
}

fn apply(state: &mut State, value: &Value, spec: &str) -> Outcome<String> {
    let plain = match (type_of(value), Number::like(value)) {
        _ if spec.is_empty() => return Ok(text(value)?.into_owned()),
        (Type::Str, _) => value.clone(),
        (_, Some(number)) => {
            let precision = spec.rsplit_once('.').map_or("", |(_, digits)| digits);
            numbers(precision).try_for_each(check_precision)?;
            number.into()
        }
        (Type::Operand, _) => {
            return Ok(value
                .call_method(state, "strftime", &[spec.into()])?
                .to_string());
        }
        _ => return Err(misuse(value, "a '{}' takes no format specification")),
    };
    numbers(spec).try_for_each(limits::text)?;
    match (spec.strip_suffix('%'), Number::of(&plain)) {
        (Some(spec), Some(number)) => percentage(number, spec),
        _ => lay_out(plain, spec),
    }
}

fn lay_out(value: Value, spec: &str) -> Outcome<String> {
    formatting::format(FormatStyle::StrFormat, &format!("{{:{spec}}}"), &[value])
}

/// minijinja lacks the `%` type, so the number is laid out one place narrower and given its sign.
fn percentage(number: Number, spec: &str) -> Outcome<String> {
    let (layout, precision) = spec.split_at(spec.rfind('.').unwrap_or(spec.len()));
    let (layout, grouping) = layout.split_at(layout.trim_end_matches([',', '_']).len());
    let flags = layout.trim_end_matches(|c: char| c.is_ascii_digit());
    let (flags, width) =
        layout.split_at(flags.len() + usize::from(layout[flags.len()..].starts_with('0')));
    let width = width.parse::<usize>().ok().filter(|width| *width > 1);
    let width = width.map_or(String::new(), |width| (width - 1).to_string());
    let spec = [flags, &width, grouping, precision, "f"].concat();
    let mut text = lay_out((number.float() * 100.0).into(), &spec)?;
    let end = text.rfind(|c: char| c.is_ascii_digit());
    text.insert(end.map_or(text.len(), |last| last + 1), '%');
    Ok(text)
}

fn numbers(spec: &str) -> impl Iterator<Item = usize> {
    let runs = spec.split(|c: char| !c.is_ascii_digit());
    runs.filter(|run| !run.is_empty())
        .map(|run| run.parse().unwrap_or(usize::MAX))
}
