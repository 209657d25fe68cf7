//! Each reader's answer as the lines that the cases expect.

use super::{CHANGING, TABLES};
use crate::sql::{InputColumn, KeyPart, OutputColumn, Partition, Query, Role, Unlisted};

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn labelled(label: &str, items: impl IntoIterator<Item = String>) -> Option<String> {
    let text = list(items);
    (!text.is_empty()).then(|| format!("{label} {text}"))
}

fn column(query: &Query, column: &InputColumn) -> String {
    format!(
        "{}.{}",
        query.inputs()[column.input].name.join("."),
        column.name
    )
}

pub fn partition(queries: &[Query]) -> Vec<String> {
    let key = vec!["k".to_owned()];
    let inputs = CHANGING.map(|table| (table, key.clone()));
    vec![match queries[0].partition(&key, &inputs) {
        Partition::Independent => "independent".to_owned(),
        Partition::Unproven(why) => format!("unproven {}: {}", why.line, why.reason),
        Partition::Mixed(why) => format!("mixed {}: {}", why.line, why.reason),
    }]
}

pub fn inference(queries: &[Query]) -> Vec<String> {
    let part = |part: &KeyPart| {
        let inputs = part.inputs.iter().map(|input| {
            let table = TABLES[input.table.0].0;
            match input.copied {
                true => format!("{table}.{}", input.columns[0]),
                false => format!("{table}[{}] {}", input.columns.join(" "), input.sql),
            }
        });
        format!("{} = {}", part.column, list(inputs))
    };
    match queries[0].infer(&CHANGING) {
        Ok(found) => {
            let shape = format!("{:?}", found.shape);
            std::iter::once(shape)
                .chain(found.key.iter().map(part))
                .collect()
        }
        Err(why) => vec![format!("{}: {}", why.line, why.reason)],
    }
}

/// `~` marks a transformation, and `?` something unknown.
pub fn lineage(queries: &[Query]) -> Vec<String> {
    let query = &queries[0];
    let lineage = query.lineage();
    let output = |output: &OutputColumn| {
        let origins = output.origins.iter().map(|origin| {
            let mark = if origin.copied { "" } else { "~" };
            format!(" {mark}{}", column(query, &origin.column))
        });
        let unknown = if output.is_unknown { " ?" } else { "" };
        let name = output.name.as_deref().unwrap_or("_");
        format!("{name}:{}{unknown}", origins.collect::<String>())
    };
    let mut lines = vec![list(lineage.columns.iter().map(output))];
    lines.retain(|line| !line.is_empty());
    lines.extend(match &lineage.unlisted {
        Unlisted::None => None,
        Unlisted::Unknown => Some("more ?".to_owned()),
        Unlisted::Copies { input, except } => {
            let table = query.inputs()[*input].name.join(".");
            Some(format!("more {table}.* except [{}]", except.join(" ")))
        }
    });
    for role in [Role::Filter, Role::Join, Role::Group, Role::Order] {
        let uses = lineage.uses.iter().filter(|(_, own)| *own == role);
        lines.extend(labelled(
            &format!("{role:?}"),
            uses.map(|(c, _)| column(query, c)),
        ));
    }
    lines.extend(lineage.has_unknown_uses.then(|| "uses ?".to_owned()));
    lines
}

pub fn names(queries: &[Query]) -> Vec<String> {
    let query = &queries[0];
    let tables = query.inputs().iter().map(|input| {
        let outside = if input.table.is_none() {
            " outside"
        } else {
            ""
        };
        let lines: Vec<u32> = input.reads.iter().map(|read| read.line).collect();
        format!("{}{lines:?}{outside}", input.name.join("."))
    });
    let named = query.lineage().named.into_iter();
    let named = named.map(|(name, line)| format!("{}@{line}", column(query, &name)));
    let missing = query.missing_columns().iter();
    let missing = missing.map(|m| format!("{} as {}@{}", m.name, m.written, m.line));
    let lines = [
        labelled("tables", tables),
        labelled("named", named),
        labelled("missing", missing),
    ];
    lines.into_iter().flatten().collect()
}

/// What differs in the second query, among the positions that both have.
pub fn changes(queries: &[Query]) -> Vec<String> {
    let (old, new) = (queries[0].fingerprints(), queries[1].fingerprints());
    let pairs = old.columns.iter().zip(&new.columns).enumerate();
    let columns = pairs
        .filter(|(_, (a, b))| a != b)
        .map(|(index, _)| format!("column {index}"));
    let rows = (old.rows != new.rows).then(|| "rows".to_owned());
    vec![labelled("changed", rows.into_iter().chain(columns)).unwrap_or("same".to_owned())]
}

pub fn grain(queries: &[Query]) -> Vec<String> {
    let query = &queries[0];
    let mut lines = vec![
        query
            .grain()
            .map_or("no grain".to_owned(), |g| format!("grain {g:?}")),
    ];
    for (_, _, measure) in query.measures(&|_, _| None) {
        let (tables, by) = (list(measure.tables), list(measure.grouping));
        let call = format!("{}({})", measure.function, measure.argument);
        lines.push(format!(
            "{call} from [{tables}] by [{by}] where [{}]",
            list(measure.filter)
        ));
    }
    let crossings = query.crossings("2001").into_iter();
    lines.extend(crossings.map(|(line, crossing)| format!("{line}: {crossing:?}")));
    lines
}
