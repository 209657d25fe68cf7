//! A template's values to and from YAML, in the layout of PyYAML's `safe_dump`.

use libyaml_safer::{Emitter, Encoding, Event, MappingStyle, ScalarStyle, SequenceStyle};
use minijinja::value::ValueKind;

use super::argument::{MAX_ITEMS, as_float, collect, iterate};
use super::class::Class;
use super::sort_key::SortKey;
use super::time::{Date, DateTime};
use crate::template::{self, Value};
use crate::yaml::{self, Yaml, YamlValue};

const MAX_DEPTH: usize = 100;

pub(super) fn read(text: &str) -> Option<Value> {
    yaml::parse("", text).ok().map(to_value)
}

fn to_value(node: Yaml) -> Value {
    match node.value {
        YamlValue::Float(float) => float.into(),
        YamlValue::List(items) => template::list(items.into_iter().map(to_value)),
        YamlValue::Map(entries) => {
            let pair = |entry: yaml::Entry| (entry.key.into(), to_value(entry.value));
            template::dict(entries.into_iter().map(pair))
        }
        _ => template::from_json(&node.into_json()),
    }
}

/// `None` when the value holds something that YAML has no form for.
pub(super) fn write(value: &Value, sort_keys: bool) -> Option<String> {
    let mut bytes = Vec::new();
    let mut writer = Writer {
        emitter: Emitter::new(),
        sort_keys,
        events: 0,
    };
    writer.emitter.set_output_string(&mut bytes);
    writer.emit(Event::stream_start(Encoding::Utf8))?;
    writer.emit(Event::document_start(None, &[], true))?;
    writer.value(value, 0)?;
    writer.emit(Event::document_end(true))?;
    writer.emit(Event::stream_end())?;
    drop(writer);
    let mut text = String::from_utf8(bytes).ok()?;
    // PyYAML closes a document that is one unquoted scalar.
    if scalar(value).is_some() && !text.starts_with(['\'', '"']) {
        text += "...\n";
    }
    Some(text)
}

struct Writer<'a> {
    emitter: Emitter<'a>,
    sort_keys: bool,
    events: usize,
}

impl Writer<'_> {
    fn emit(&mut self, event: Event) -> Option<()> {
        self.events += 1;
        (self.events <= MAX_ITEMS).then_some(())?;
        self.emitter.emit(event).ok()
    }

    fn value(&mut self, value: &Value, depth: usize) -> Option<()> {
        if let Some(text) = scalar(value) {
            let plain = value.as_str().is_none_or(yaml::reads_as_text);
            return self.emit(Event::scalar(
                None,
                None,
                &text,
                plain,
                true,
                ScalarStyle::Any,
            ));
        }
        if depth > MAX_DEPTH || value.is_undefined() {
            return None;
        }
        let mut items = collect(iterate(value).ok()?).ok()?;
        if value.kind() != ValueKind::Map {
            self.emit(Event::sequence_start(
                None,
                None,
                true,
                SequenceStyle::Block,
            ))?;
            items
                .iter()
                .try_for_each(|item| self.value(item, depth + 1))?;
            return self.emit(Event::sequence_end());
        }
        if self.sort_keys {
            items.sort_by_cached_key(SortKey::of);
        }
        self.emit(Event::mapping_start(None, None, true, MappingStyle::Block))?;
        for key in &items {
            self.value(key, depth + 1)?;
            self.value(&value.get_item(key).ok()?, depth + 1)?;
        }
        self.emit(Event::mapping_end())
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value.kind() {
        ValueKind::None => Some("null".to_owned()),
        ValueKind::Bool => Some(value.is_true().to_string()),
        ValueKind::Number if !value.is_integer() => float(value),
        ValueKind::Number | ValueKind::String => Some(value.to_string()),
        _ => {
            (Date::of(value).is_some() || DateTime::of(value).is_some()).then(|| value.to_string())
        }
    }
}

/// YAML 1.1 reads a number without a point as something else.
fn float(value: &Value) -> Option<String> {
    let text = template::repr(value);
    Some(match as_float(value)?.is_finite() {
        true if text.contains('.') => text,
        true => text.replace('e', ".0e"),
        false => text.replace("inf", ".inf").replace("nan", ".nan"),
    })
}
