//! The part of Python's `itertools` that dbt exposes.
//!
//! Finite results are lists. Endless ones are lazy, and fail once they have given too many items.

use itertools::Itertools;
use minijinja::State;

use super::argument::{Argument, MAX_ITEMS, bind, collect, iterate, keyword, only, too_many_items};
use super::class::{self, Outcome};
use crate::template::{self, Arguments, BinaryOp, Value, fault};

type Function = fn(&mut State, Arguments) -> Outcome;

const FUNCTIONS: [(&str, Function); 14] = [
    ("count", |_, arguments| count(arguments)),
    ("cycle", |_, arguments| cycle(arguments)),
    ("repeat", |_, arguments| repeat(arguments)),
    ("accumulate", accumulate),
    ("chain", |_, arguments| {
        Ok(template::list(each_in_full(&arguments)?.concat()))
    }),
    ("compress", |_, arguments| compress(arguments)),
    ("islice", |_, arguments| islice(arguments)),
    ("starmap", starmap),
    ("tee", |_, arguments| tee(arguments)),
    ("zip_longest", |_, arguments| zip_longest(arguments)),
    ("product", |_, arguments| product(arguments)),
    ("permutations", |_, arguments| {
        let (items, size) = choice(&arguments, "permutations", 1)?;
        tuples(items.into_iter().permutations(size))
    }),
    ("combinations", |_, arguments| {
        let (items, size) = choice(&arguments, "combinations", 2)?;
        tuples(items.into_iter().combinations(size))
    }),
    ("combinations_with_replacement", |_, arguments| {
        let (items, size) = choice(&arguments, "combinations_with_replacement", 2)?;
        tuples(items.into_iter().combinations_with_replacement(size))
    }),
];

pub(super) fn module() -> Value {
    class::module("itertools", |name| {
        let (name, function) = FUNCTIONS.into_iter().find(|(known, _)| *known == name)?;
        Some(template::function(name, function))
    })
}

fn endless(items: impl Iterator<Item = Outcome> + Send + Sync + 'static) -> Value {
    let bounded = items.take(MAX_ITEMS).chain([Err(too_many_items())]);
    Value::make_one_shot_iterator(bounded.map(|item| item.unwrap_or_else(Value::from)))
}

/// A list of tuples, whose elements together stay within a few times the limit on items.
pub(super) fn tuples(rows: impl Iterator<Item = Vec<Value>>) -> Outcome {
    let mut elements = 0;
    let rows = collect(rows.map(|row| {
        elements += row.len();
        match elements > 4 * MAX_ITEMS {
            true => Err(too_many_items()),
            false => Ok(template::tuple(row)),
        }
    }))?;
    Ok(template::list(rows))
}

fn size_or(size: &Argument, default: usize) -> Outcome<usize> {
    match size.integer_or(default)? {
        size @ 0..=MAX_ITEMS => Ok(size),
        _ => Err(too_many_items()),
    }
}

fn each_in_full(arguments: &Arguments) -> Outcome<Vec<Vec<Value>>> {
    let iterables = arguments.positional().iter();
    iterables.map(|items| collect(iterate(items)?)).collect()
}

fn count(arguments: Arguments) -> Outcome {
    let [start, step] = bind(&arguments, "count", ["start", "step"], 0)?;
    let start = start.some().map_or(0.into(), Argument::value);
    let step = step.some().map_or(1.into(), Argument::value);
    let next =
        move |last: &Outcome| Some(template::binary(BinaryOp::Add, last.as_ref().ok()?, &step));
    Ok(endless(std::iter::successors(Some(Ok(start)), next)))
}

fn cycle(arguments: Arguments) -> Outcome {
    let items = only(&arguments, "cycle", "iterable")?.items()?;
    match items.is_empty() {
        true => Ok(template::list(items)),
        false => Ok(endless(items.into_iter().cycle().map(Ok))),
    }
}

fn repeat(arguments: Arguments) -> Outcome {
    let [item, times] = bind(&arguments, "repeat", ["object", "times"], 1)?;
    let items = std::iter::repeat(item.value()).map(Ok);
    let Some(times) = times.some() else {
        return Ok(endless(items));
    };
    let times = usize::try_from(times.integer::<i64>()?).unwrap_or(0);
    Ok(template::list(collect(items.take(times))?))
}

fn accumulate(state: &mut State, arguments: Arguments) -> Outcome {
    let names = ["iterable", "func", "initial"];
    let [items, function, initial] = bind(&arguments, "accumulate", names, 1)?;
    let mut totals: Vec<Value> = initial.some().map(Argument::value).into_iter().collect();
    for item in items.items()? {
        totals.push(match (totals.last(), function.some()) {
            (None, _) => item,
            (Some(total), None) => template::binary(BinaryOp::Add, total, &item)?,
            (Some(total), Some(_)) => function.value().call(state, &[total.clone(), item])?,
        });
    }
    Ok(template::list(totals))
}

fn compress(arguments: Arguments) -> Outcome {
    let [items, selectors] = bind(&arguments, "compress", ["data", "selectors"], 2)?;
    let pairs = iterate(&items.value())?.zip(iterate(&selectors.value())?);
    let kept = collect(pairs.map(|(item, selector)| Ok(selector?.is_true().then_some(item?))))?;
    Ok(template::list(kept.into_iter().flatten()))
}

/// The start, stop and step of a slice that is given as `(stop)` or as `(start, stop, step)`.
pub(super) fn slice<T>(
    items: impl Iterator<Item = T>,
    [first, stop, step]: &[Argument; 3],
) -> Outcome<impl Iterator<Item = T>> {
    let (start, stop) = match stop.is_given() {
        true => (first.integer_or(0)?, stop),
        false => (0, first),
    };
    match step.integer_or(1)? {
        0 => Err(fault("the step of a slice cannot be zero")),
        step => Ok(items
            .take(stop.integer_or(usize::MAX)?)
            .skip(start)
            .step_by(step)),
    }
}

fn islice(arguments: Arguments) -> Outcome {
    let names = ["iterable", "start", "stop", "step"];
    let [items, bounds @ ..] = bind(&arguments, "islice", names, 2)?;
    let mut failure = None;
    // An item that is skipped may be the one that says the limit was reached.
    let items =
        iterate(&items.value())?.map_while(|item| item.map_err(|it| failure = Some(it)).ok());
    let items = collect(slice(items, &bounds)?.map(Ok))?;
    failure.map_or(Ok(template::list(items)), Err)
}

fn starmap(state: &mut State, arguments: Arguments) -> Outcome {
    let [function, rows] = bind(&arguments, "starmap", ["function", "iterable"], 2)?;
    let call = |row: Outcome| function.value().call(state, &collect(iterate(&row?)?)?);
    Ok(template::list(collect(iterate(&rows.value())?.map(call))?))
}

fn tee(arguments: Arguments) -> Outcome {
    let [items, copies] = bind(&arguments, "tee", ["iterable", "n"], 1)?;
    let items = template::tuple(items.items()?);
    Ok(template::tuple(vec![items; size_or(&copies, 2)?]))
}

fn zip_longest(arguments: Arguments) -> Outcome {
    let fill = keyword(&arguments, "zip_longest", "fillvalue")?.value();
    let columns = each_in_full(&arguments)?;
    let longest = columns.iter().map(Vec::len).max().unwrap_or(0);
    tuples((0..longest).map(|index| {
        let cell = |column: &Vec<Value>| column.get(index).unwrap_or(&fill).clone();
        columns.iter().map(cell).collect()
    }))
}

fn product(arguments: Arguments) -> Outcome {
    const MAX_FACTORS: usize = 1000;
    let repeat = size_or(&keyword(&arguments, "product", "repeat")?, 1)?;
    let factors = each_in_full(&arguments)?;
    let count = factors.len() * repeat;
    if count > MAX_FACTORS {
        return Err(too_many_items());
    }
    let factors = factors.iter().cycle().take(count);
    tuples(
        factors
            .map(|it| it.iter().cloned())
            .multi_cartesian_product(),
    )
}

fn choice(
    arguments: &Arguments,
    function: &'static str,
    required: usize,
) -> Outcome<(Vec<Value>, usize)> {
    let [items, size] = bind(arguments, function, ["iterable", "r"], required)?;
    let items = items.items()?;
    let size = size_or(&size, items.len())?;
    Ok((items, size))
}
