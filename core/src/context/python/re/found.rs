//! `re.Match`.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::super::argument::{bind, only};
use super::super::class::{Class, Method, Outcome};
use super::pattern::Pattern;
use super::replacement::Replacement;
use crate::template::{self, Arguments, Value, fault};

#[derive(Clone)]
pub(super) struct Match {
    pub(super) pattern: Pattern,
    pub(super) text: Arc<str>,
    /// The bytes of each group that took part; group 0 is the whole match.
    pub(super) spans: Vec<Option<Range<usize>>>,
}

impl Match {
    pub(super) fn whole(&self) -> Range<usize> {
        self.spans[0].clone().unwrap_or_default()
    }

    pub(super) fn group(&self, number: usize) -> Option<&str> {
        self.text.get(self.spans.get(number)?.clone()?)
    }

    fn group_or(&self, number: usize, default: &Value) -> Value {
        self.group(number).map_or(default.clone(), Value::from)
    }

    pub(super) fn groups(&self, default: &Value) -> Vec<Value> {
        let numbers = 1..self.spans.len();
        numbers
            .map(|number| self.group_or(number, default))
            .collect()
    }

    /// What `findall` gives for this match.
    pub(super) fn texts(&self) -> Value {
        let empty = Value::from("");
        match self.pattern.group_count() {
            count @ (0 | 1) => self.group_or(count, &empty),
            _ => template::tuple(self.groups(&empty)),
        }
    }

    fn number(&self, group: &Value) -> Outcome<usize> {
        let number = self.pattern.group_number(group);
        number.ok_or_else(|| fault(format!("no such group: {group}")))
    }

    fn chosen_groups(&self, arguments: Arguments) -> Outcome {
        let text = |group: &Value| Ok(Value::from(self.group(self.number(group)?)));
        match arguments.positional() {
            [] => Ok(self.group(0).into()),
            [group] => text(group),
            groups => Ok(template::tuple(
                groups.iter().map(text).collect::<Outcome<Vec<_>>>()?,
            )),
        }
    }

    /// Python counts characters, and gives -1 for a group that took no part.
    fn span(&self, number: usize) -> [i64; 2] {
        let Some(Some(bytes)) = self.spans.get(number) else {
            return [-1, -1];
        };
        [bytes.start, bytes.end].map(|offset| self.text[..offset].chars().count() as i64)
    }

    fn chosen_span(&self, arguments: Arguments) -> Outcome<[i64; 2]> {
        let [group] = bind(&arguments, "span", ["group"], 0)?;
        let number = group.some().map_or(Ok(0), |it| self.number(&it.value()))?;
        Ok(self.span(number))
    }

    /// The group that closed last. Of those that end in one place, that is the outermost.
    fn last_group(&self) -> Option<usize> {
        let spans = self.spans.iter().enumerate().skip(1).rev();
        let ends = spans.filter_map(|(number, span)| Some((number, span.as_ref()?.end)));
        ends.max_by_key(|(_, end)| *end).map(|(number, _)| number)
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [start, end] = self.span(0);
        let text = template::repr(&self.group(0).into());
        write!(
            f,
            "<re.Match object; span=({start}, {end}), match={text:.50}>"
        )
    }
}

impl Class for Match {
    fn attribute(&self, name: &str) -> Option<Value> {
        Some(match name {
            "string" => self.text.clone().into(),
            "re" => self.pattern.clone().into_value(),
            "lastindex" => self.last_group().into(),
            "lastgroup" => {
                let mut names = self.pattern.names().iter();
                let last = names.find(|(_, number)| Some(*number) == self.last_group());
                last.map(|(name, _)| name.as_str()).into()
            }
            _ => return None,
        })
    }

    fn method(&self, name: &str) -> Option<Method<Self>> {
        Some(match name {
            "group" => |this, _, arguments| this.chosen_groups(arguments),
            "groups" => |this, _, arguments| {
                let [default] = bind(&arguments, "groups", ["default"], 0)?;
                Ok(template::tuple(this.groups(&default.value())))
            },
            "groupdict" => |this, _, arguments| {
                let [default] = bind(&arguments, "groupdict", ["default"], 0)?;
                let pair = |(name, number): &(String, usize)| {
                    (
                        name.as_str().into(),
                        this.group_or(*number, &default.value()),
                    )
                };
                Ok(template::dict(this.pattern.names().iter().map(pair)))
            },
            "start" => |this, _, arguments| Ok(this.chosen_span(arguments)?[0].into()),
            "end" => |this, _, arguments| Ok(this.chosen_span(arguments)?[1].into()),
            "span" => |this, _, arguments| {
                Ok(template::tuple(
                    this.chosen_span(arguments)?.map(Value::from),
                ))
            },
            "expand" => |this, state, arguments| {
                let template = only(&arguments, "expand", "template")?.value();
                Ok(Replacement::new(&template, &this.pattern)?
                    .expand(state, this)?
                    .into())
            },
            _ => return None,
        })
    }

    fn item(&self, key: &Value) -> Option<Value> {
        Some(self.group(self.pattern.group_number(key)?).into())
    }
}
