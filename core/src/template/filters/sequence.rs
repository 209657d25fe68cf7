//! Filters on sequences and mappings.

use minijinja::Value;

use crate::template::arguments::{Args, flag, given, required};
use crate::template::fault::{Outcome, fault, valid};
use crate::template::limits;
use crate::template::python::{
    self, BinaryOp, Comparison, Keys, Type, count, generator, items, list, misuse, string, type_of,
};

/// What to take from each item: a dotted path, or the item itself.
#[derive(Default)]
struct Getter {
    path: Vec<Value>,
    default: Option<Value>,
    ignores_case: bool,
}

impl Getter {
    fn new(attribute: Option<&Value>) -> Self {
        let step = |part: &str| part.parse::<u64>().map_or(part.into(), Value::from);
        let path = match given(attribute).map(|it| (it, it.as_str())) {
            Some((_, Some(path))) => path.split('.').take(limits::CHAIN).map(step).collect(),
            Some((key, None)) => vec![key.clone()],
            None => Vec::new(),
        };
        Self {
            path,
            ..Self::default()
        }
    }

    /// For a key to sort or compare by.
    fn key(attribute: Option<&Value>, case_sensitive: Option<&Value>) -> Self {
        Self {
            ignores_case: !flag(case_sensitive),
            ..Self::new(attribute)
        }
    }

    fn or(self, default: Option<&Value>) -> Self {
        let default = given(default).cloned();
        Self { default, ..self }
    }

    fn get(&self, item: &Value) -> Outcome {
        let mut value = item.clone();
        for step in &self.path {
            if value.is_undefined() {
                return Err(fault(format!(
                    "an item has no '{step}', because it is undefined"
                )));
            }
            let found = python::item(&value, step)?.filter(|it| !it.is_undefined());
            value = valid(found.or_else(|| self.default.clone()).unwrap_or_default())?;
        }
        match value.as_str() {
            Some(text) if self.ignores_case => limits::admit(text.to_lowercase().into()),
            _ => Ok(value),
        }
    }

    fn get_all(&self, items: &[Value]) -> Outcome<Vec<Value>> {
        items.iter().map(|item| self.get(item)).collect()
    }
}

/// The filters that make generators take any false value for an empty sequence.
fn items_if_any(input: &Value) -> Outcome<Vec<Value>> {
    if input.is_true() {
        items(input)
    } else {
        Ok(Vec::new())
    }
}

pub(super) fn to_list(input: &Value, args: Args) -> Outcome {
    args.none("list")?;
    items(input).map(list)
}

pub(super) fn first(input: &Value, args: Args) -> Outcome {
    args.none("first")?;
    valid(python::iterate(input)?.next().unwrap_or_default())
}

pub(super) fn last(input: &Value, args: Args) -> Outcome {
    args.none("last")?;
    match type_of(input) {
        Type::List | Type::Tuple | Type::Str => {
            Ok(python::item(input, &(-1).into())?.unwrap_or_default())
        }
        Type::Generator | Type::Set => Err(misuse(input, "a '{}' has no last item")),
        _ => Ok(items(input)?.pop().unwrap_or_default()),
    }
}

pub(super) fn random(input: &Value, args: Args) -> Outcome {
    args.none("random")?;
    let (_, chance) = uuid::Uuid::new_v4().as_u64_pair();
    let index = (chance as usize).checked_rem(python::length(input)?);
    index.map_or(Ok(Value::UNDEFINED), |it| input.get_item_by_index(it))
}

pub(super) fn reverse(input: &Value, args: Args) -> Outcome {
    args.none("reverse")?;
    if let Some(text) = input.as_str() {
        return Ok(text.chars().rev().collect::<String>().into());
    }
    let mut items = items(input)?;
    items.reverse();
    Ok(match type_of(input) {
        Type::Generator | Type::Set => list(items),
        _ => generator(items),
    })
}

pub(super) fn pairs(input: &Value, args: Args) -> Outcome {
    args.none("items")?;
    if python::is_undefined(input) {
        return Ok(generator(Vec::new()));
    }
    entry_tuples(input).map(generator)
}

fn entry_tuples(mapping: &Value) -> Outcome<Vec<Value>> {
    let entries = python::entries(mapping)?.into_iter();
    Ok(entries
        .map(|(key, value)| python::tuple([key, value]))
        .collect())
}

pub(super) fn join(input: &Value, args: Args) -> Outcome {
    let [separator, attribute] = args.bind("join", ["d", "attribute"], 0)?;
    let mut parts = items(input)?;
    if attribute.is_some() {
        parts = Getter::new(attribute).get_all(&parts)?;
    }
    python::join(&separator.map_or(Ok("".into()), python::text)?, &parts)
}

pub(super) fn sum(input: &Value, args: Args) -> Outcome {
    let [attribute, start] = args.bind("sum", ["attribute", "start"], 0)?;
    let start = start.cloned().unwrap_or(0.into());
    if type_of(&start) == Type::Str {
        return Err(fault("sum() cannot add strings; use `join`"));
    }
    let terms = Getter::new(attribute).get_all(&items(input)?)?;
    let add = |sum: Value, term| python::binary(BinaryOp::Add, &sum, term);
    terms.iter().try_fold(start, add)
}

pub(super) fn extreme(name: &str, input: &Value, args: Args) -> Outcome {
    let [case_sensitive, attribute] = args.bind(name, ["case_sensitive", "attribute"], 0)?;
    let beats = if name == "max" {
        Comparison::Greater
    } else {
        Comparison::Less
    };
    let items = items(input)?;
    let keys = Getter::key(attribute, case_sensitive).get_all(&items)?;
    let mut best = 0;
    for (index, key) in keys.iter().enumerate().skip(1) {
        if beats.holds(key, &keys[best])? {
            best = index;
        }
    }
    Ok(items.get(best).cloned().unwrap_or_default())
}

pub(super) fn sort(input: &Value, args: Args) -> Outcome {
    let [reverse, case_sensitive, attribute] =
        args.bind("sort", ["reverse", "case_sensitive", "attribute"], 0)?;
    let getter = |attribute: Option<&Value>| Getter::key(attribute, case_sensitive);
    let getters: Vec<Getter> = match attribute.and_then(Value::as_str) {
        Some(paths) => paths
            .split(',')
            .take(limits::CHAIN)
            .map(|it| getter(Some(&it.into())))
            .collect(),
        None => vec![getter(attribute)],
    };
    // Inside a tuple, equal keys need no order of their own, as with two `none`.
    let key = |item: &Value| {
        let parts = getters.iter().map(|getter| getter.get(item));
        limits::admit(python::tuple(parts.collect::<Outcome<Vec<_>>>()?))
    };
    python::sort(items(input)?, flag(reverse), key).map(list)
}

pub(super) fn dictsort(input: &Value, args: Args) -> Outcome {
    let [case_sensitive, by, reverse] =
        args.bind("dictsort", ["case_sensitive", "by", "reverse"], 0)?;
    let side = match by.map_or(Ok("key"), string::argument)? {
        "key" => 0,
        "value" => 1,
        _ => return Err(fault("dictsort() sorts by 'key' or by 'value'")),
    };
    let getter = Getter::key(Some(&side.into()), case_sensitive);
    python::sort(entry_tuples(input)?, flag(reverse), |it| getter.get(it)).map(list)
}

pub(super) fn unique(input: &Value, args: Args) -> Outcome {
    let [case_sensitive, attribute] = args.bind("unique", ["case_sensitive", "attribute"], 0)?;
    let getter = Getter::key(attribute, case_sensitive);
    let mut seen = Keys::default();
    keep(items(input)?, |item| seen.insert(&getter.get(item)?))
}

fn keep(items: Vec<Value>, mut is_kept: impl FnMut(&Value) -> Outcome<bool>) -> Outcome {
    let mut kept = Vec::new();
    for item in items {
        if is_kept(&item)? {
            kept.push(item);
        }
    }
    Ok(generator(kept))
}

pub(super) fn groupby(input: &Value, args: Args) -> Outcome {
    let [attribute, default, case_sensitive] =
        args.bind("groupby", ["attribute", "default", "case_sensitive"], 1)?;
    let getter = Getter::key(attribute, case_sensitive).or(default);
    let mut groups: Vec<(Value, Vec<Value>)> = Vec::new();
    for item in python::sort(items(input)?, false, |item| getter.get(item))? {
        let key = getter.get(&item)?;
        match groups.last_mut() {
            Some((last, members)) if python::equal(last, &key)? => members.push(item),
            _ => groups.push((key, vec![item])),
        }
    }
    // A group is named as its first member spells it.
    let namer = Getter::new(attribute).or(default);
    let named =
        |(_, members): (_, Vec<Value>)| Ok(python::group(namer.get(&members[0])?, list(members)));
    Ok(list(
        groups.into_iter().map(named).collect::<Outcome<Vec<_>>>()?,
    ))
}

pub(super) fn map(input: &Value, args: Args) -> Outcome {
    let items = items_if_any(input)?;
    let Some((name, positional)) = args.positional.split_first() else {
        let [attribute, default] = args.bind("map", ["attribute", "default"], 1)?;
        return Getter::new(attribute)
            .or(default)
            .get_all(&items)
            .map(generator);
    };
    let _level = limits::Level::enter(limits::STEPS)?;
    let filter = super::filter(string::argument(name)?)?;
    let args = Args { positional, ..args };
    let apply = |item: &Value| limits::scan(item).and_then(|()| limits::admit(filter(item, args)?));
    Ok(generator(items.iter().map(apply).collect::<Outcome<_>>()?))
}

pub(super) fn select(input: &Value, args: Args, wanted: bool) -> Outcome {
    sift(input, &Getter::default(), args, wanted)
}

pub(super) fn select_by(input: &Value, args: Args, wanted: bool) -> Outcome {
    let Some((attribute, positional)) = args.positional.split_first() else {
        return Err(fault("the name of an attribute is missing"));
    };
    sift(
        input,
        &Getter::new(Some(attribute)),
        Args { positional, ..args },
        wanted,
    )
}

fn sift(input: &Value, getter: &Getter, args: Args, wanted: bool) -> Outcome {
    let items = items_if_any(input)?;
    let Some((name, positional)) = args.positional.split_first().filter(|_| !items.is_empty())
    else {
        return keep(items, |item| Ok(getter.get(item)?.is_true() == wanted));
    };
    let test = super::test(string::argument(name)?)?;
    let args = Args { positional, ..args };
    keep(items, |item| Ok(test(&getter.get(item)?, args)? == wanted))
}

pub(super) fn batch(input: &Value, args: Args) -> Outcome {
    let [size, fill] = args.bind("batch", ["linecount", "fill_with"], 1)?;
    let size = count(required(size))?;
    if size == 0 {
        return Err(fault("batch() needs a size above zero"));
    }
    let mut items = items(input)?;
    if let Some(fill) = given(fill) {
        let length = items.len().next_multiple_of(size);
        limits::items(length)?;
        items.resize(length, fill.clone());
    }
    Ok(generator(
        items.chunks(size).map(|it| list(it.to_vec())).collect(),
    ))
}

pub(super) fn slice(input: &Value, args: Args) -> Outcome {
    let [slices, fill] = args.bind("slice", ["slices", "fill_with"], 1)?;
    let slices = count(required(slices))?;
    if slices == 0 {
        return Err(fault("slice() needs at least one slice"));
    }
    limits::items(slices)?;
    let mut items = items(input)?.into_iter();
    let (size, longer) = (items.len() / slices, items.len() % slices);
    let columns = (0..slices).map(|index| {
        let own = items.by_ref().take(size + usize::from(index < longer));
        list(own.chain(given(fill).filter(|_| index >= longer).cloned()))
    });
    Ok(generator(columns.collect()))
}
