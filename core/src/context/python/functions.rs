//! The functions of dbt's context that depend on nothing but their arguments.

use indexmap::IndexMap;
use md5::{Digest, Md5};
use serde_json::value::RawValue;

use super::argument::{Argument, Items, bind, collect, iterate, keyword, only};
use super::class::{Outcome, pure};
use super::yaml_text;
use crate::template::{self, Arguments, Value};

const MAX_JSON_DEPTH: usize = 100;

type Function = fn(Arguments) -> Outcome;

const DEFINITIONS: [(&str, Function); 10] = [
    ("fromjson", fromjson),
    ("tojson", tojson),
    ("fromyaml", fromyaml),
    ("toyaml", toyaml),
    ("set", set),
    ("set_strict", set_strict),
    ("zip", zip),
    ("zip_strict", zip_strict),
    ("local_md5", local_md5),
    ("diff_of_two_dicts", diff_of_two_dicts),
];

/// The names that [`function`] knows.
pub(crate) const FUNCTIONS: &[&str] = &{
    let mut names = [""; DEFINITIONS.len()];
    let mut index = 0;
    while index < names.len() {
        names[index] = DEFINITIONS[index].0;
        index += 1;
    }
    names
};

pub(crate) fn function(name: &str) -> Option<Value> {
    let (name, body) = DEFINITIONS.into_iter().find(|(known, _)| *known == name)?;
    Some(pure(name, body))
}

fn fromjson(arguments: Arguments) -> Outcome {
    let [text, default] = bind(&arguments, "fromjson", ["string", "default"], 1)?;
    let json = serde_json::from_str(text.text()?).ok();
    let value = json.and_then(|json| read_json(json, 0));
    Ok(value.unwrap_or_else(|| default.value()))
}

/// Numbers are read from their text: `serde_json::Value` would round a 20-digit identifier.
fn read_json(json: &RawValue, depth: usize) -> Option<Value> {
    let text = json.get();
    let nested = |json| read_json(json, depth + 1);
    Some(match text.as_bytes().first()? {
        _ if depth > MAX_JSON_DEPTH => return None,
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            template::list(items.into_iter().map(nested).collect::<Option<Vec<_>>>()?)
        }
        b'{' => {
            let pairs: IndexMap<String, &RawValue> = serde_json::from_str(text).ok()?;
            let pair = |(key, json)| Some((Value::from(key), nested(json)?));
            template::dict(pairs.into_iter().map(pair).collect::<Option<Vec<_>>>()?)
        }
        b'-' | b'0'..=b'9' => match text.parse::<i128>() {
            Ok(integer) => integer.into(),
            Err(_) => text.parse::<f64>().ok()?.into(),
        },
        _ => template::from_json(&serde_json::from_str(text).ok()?),
    })
}

fn tojson(arguments: Arguments) -> Outcome {
    let [value, _, sort_keys] = bind(&arguments, "tojson", ["value", "default", "sort_keys"], 1)?;
    Ok(template::dumps(&value.value(), sort_keys.is_true(), None)?.into())
}

fn fromyaml(arguments: Arguments) -> Outcome {
    let [text, default] = bind(&arguments, "fromyaml", ["value", "default"], 1)?;
    let value = yaml_text::read(text.text()?);
    Ok(value.unwrap_or_else(|| default.value()))
}

fn toyaml(arguments: Arguments) -> Outcome {
    let names = ["value", "default", "sort_keys"];
    let [value, default, sort_keys] = bind(&arguments, "toyaml", names, 1)?;
    let text = yaml_text::write(&value.value(), sort_keys.is_true());
    Ok(text.map_or_else(|| default.value(), Value::from))
}

fn set(arguments: Arguments) -> Outcome {
    let [items, default] = bind(&arguments, "set", ["value", "default"], 1)?;
    let Ok(items) = iterate(&items.value()) else {
        return Ok(default.value());
    };
    Ok(template::set(collect(items)?))
}

fn set_strict(arguments: Arguments) -> Outcome {
    Ok(template::set(
        only(&arguments, "set_strict", "value")?.items()?,
    ))
}

fn zip(arguments: Arguments) -> Outcome {
    let default = keyword(&arguments, "zip", "default")?;
    match arguments.positional().iter().map(iterate).collect() {
        Ok(columns) => zipped(columns),
        Err(_) => Ok(default.value()),
    }
}

/// It is strict about types. Like `zip`, it stops at the shortest.
fn zip_strict(arguments: Arguments) -> Outcome {
    let columns = arguments.positional().iter().map(iterate);
    zipped(columns.collect::<Outcome<_>>()?)
}

fn zipped(mut columns: Vec<Items>) -> Outcome {
    let rows = std::iter::from_fn(|| {
        let row: Vec<Outcome> = columns
            .iter_mut()
            .map(Iterator::next)
            .collect::<Option<_>>()?;
        (!row.is_empty()).then(|| collect(row.into_iter()).map(template::tuple))
    });
    Ok(template::list(collect(rows)?))
}

fn local_md5(arguments: Arguments) -> Outcome {
    let digest = Md5::digest(only(&arguments, "local_md5", "value")?.text()?);
    Ok(format!("{:032x}", u128::from_be_bytes(digest.into())).into())
}

/// What the first dict's lists hold and the second's do not, whatever its case.
fn diff_of_two_dicts(arguments: Arguments) -> Outcome {
    let [first, second] = bind(&arguments, "diff_of_two_dicts", ["dict_a", "dict_b"], 2)?;
    let folded = |value: &Value| value.to_string().to_lowercase();
    let mut known = IndexMap::<String, Vec<String>>::new();
    for (key, items) in lists_by_key(&second)? {
        known.insert(folded(&key), items.iter().map(folded).collect());
    }
    let mut difference = Vec::new();
    for (key, mut items) in lists_by_key(&first)? {
        if let Some(known) = known.get(&folded(&key)) {
            items.retain(|item| !known.contains(&folded(item)));
            if items.is_empty() {
                continue;
            }
        }
        difference.push((key, template::list(items)));
    }
    Ok(template::dict(difference))
}

fn lists_by_key(dict: &Argument) -> Outcome<Vec<(Value, Vec<Value>)>> {
    let with_items = |key: Value| {
        let items = dict.value().get_item(&key)?;
        Ok((key, collect(iterate(&items)?)?))
    };
    dict.items()?.into_iter().map(with_items).collect()
}
