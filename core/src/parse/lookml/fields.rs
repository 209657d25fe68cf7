//! The columns that each field of a view reads, itself and through other fields.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use regex::{Regex, regex};

use super::syntax::Pair;
use super::tables::{Column, Table};
use crate::manifest::{DashboardField, FieldRead};
use crate::sql::{Flavour, Query};

const DERIVED: &str = "derived_table";

fn substitution_pattern() -> &'static Regex {
    regex!(r"\$\{\s*([\w.]+)[^}]*\}")
}

/// `${TABLE}.name`, with or without quotes around the name.
fn table_column() -> &'static Regex {
    regex!(r#"\$\{TABLE\}\s*\.\s*(?:["`]([^"`{]+)["`]|(\w+)(\{?))"#)
}

/// Comments, and texts, in which nothing starts a comment.
fn not_code() -> &'static Regex {
    regex!(r"(?s)('[^']*')|--[^\n]*|/\*.*?\*/")
}

pub(super) fn is_field(pair: &Pair) -> bool {
    ["dimension", "dimension_group", "measure", "filter"].contains(&pair.key.as_str())
}

/// A field with what it reads itself.
struct Draft {
    field: DashboardField,
    /// `field` or `view.field`.
    mentions: Vec<String>,
}

/// The fields of each of `views`, which have `tables`.
pub(super) fn of(views: &[Pair], tables: &[Table], flavour: Flavour) -> Vec<Vec<DashboardField>> {
    let both = views.par_iter().zip(tables);
    let drafts: Vec<_> = both.map(|(view, it)| drafts(view, it, flavour)).collect();
    let mut index = Index::default();
    for (view, fields) in drafts.iter().enumerate() {
        index.views.entry(&views[view].text).or_insert(view);
        let named = fields.iter().map(|it| ((view, it.field.name.as_str()), it));
        index.fields.extend(named);
    }
    let whole = |(view, fields): (usize, &Vec<Draft>)| {
        Vec::from_iter(fields.iter().map(|draft| index.whole(view, draft)))
    };
    drafts.par_iter().enumerate().map(whole).collect()
}

fn drafts(view: &Pair, table: &Table, flavour: Flavour) -> Vec<Draft> {
    let fields = view.inner.iter().filter(|it| is_field(it));
    let fields = fields.map(|field| Draft::of_field(field, &view.text, table, flavour));
    let query = view
        .get("sql_table_name")
        .filter(|it| it.text.starts_with('('));
    let derived = view.get(DERIVED).or(query).map(|pair| {
        let mut draft = Draft::new(DERIVED, pair);
        draft.read(Some((table.named.clone(), true)));
        draft.field.is_unknown = table.is_unknown;
        // One that is built from an Explore reads fields.
        let source = pair.get("explore_source").into_iter();
        for column in source.flat_map(|it| &it.inner) {
            let field = column.text_of("field").map(str::to_owned);
            draft.mentions.extend(field);
        }
        draft
    });
    derived.into_iter().chain(fields).collect()
}

impl Draft {
    fn new(name: &str, pair: &Pair) -> Self {
        Self {
            field: DashboardField {
                name: name.to_owned(),
                origin: pair.get("sql").unwrap_or(pair).origin.clone(),
                reads: Vec::new(),
                is_unknown: false,
            },
            mentions: Vec::new(),
        }
    }

    fn of_field(field: &Pair, view: &str, table: &Table, flavour: Flavour) -> Self {
        let mut draft = Self::new(&field.text, field);
        let cases = field.get("case").into_iter().flat_map(|it| &it.inner);
        let parameters = field.inner.iter().chain(cases.flat_map(|it| &it.inner));
        let expressions = Vec::from_iter(parameters.filter(|it| it.is_sql()));
        for expression in &expressions {
            draft.read_sql(&expression.text, view, table, flavour);
        }
        let is_computed = matches!(
            field.text_of("type"),
            Some("count" | "list" | "distance" | "location" | "period_over_period")
        );
        if expressions.is_empty() && field.key != "filter" && !is_computed {
            draft.read(table.column(&flavour.fold(&field.text)));
        }
        for pair in &field.inner {
            match pair.key.as_str() {
                "filters" => draft.mentions.extend(pair.inner.iter().map(filtered)),
                key if key.starts_with("based_on") || key.ends_with("_field") => {
                    draft.mentions.push(pair.text.clone());
                }
                _ => {}
            }
        }
        draft
    }

    fn read(&mut self, columns: Option<(Vec<Column>, bool)>) {
        self.field.is_unknown |= columns.is_none();
        let (columns, is_direct) = columns.unwrap_or_default();
        let reads = columns.into_iter().map(|(node, column)| FieldRead {
            node,
            column,
            is_direct,
        });
        self.field.reads.extend(reads);
    }

    fn read_sql(&mut self, sql: &str, view: &str, table: &Table, flavour: Flavour) {
        let sql = not_code().replace_all(sql, "$1 ");
        let mentions = substitution_pattern()
            .captures_iter(&sql)
            .map(|it| it[1].to_owned());
        self.mentions.extend(mentions.filter(|it| it != "TABLE"));
        let mut qualified = Vec::new();
        for found in table_column().captures_iter(&sql) {
            match (found.get(1), found.get(2)) {
                (Some(quoted), _) => qualified.push(quoted.as_str().to_owned()),
                (_, Some(bare)) if found[3].is_empty() => qualified.push(flavour.fold(bare.into())),
                _ => {}
            }
        }
        for name in &qualified {
            self.read(table.column(name));
        }
        let rest = table_column().replace(&sql, "");
        if substitution_pattern()
            .replace_all(&rest, "")
            .contains(char::is_alphabetic)
        {
            self.read_bare_names(&sql, view, table, flavour);
        }
    }

    /// A name without `${TABLE}` may be of any table that an Explore joins, so it is never direct.
    fn read_bare_names(&mut self, sql: &str, view: &str, table: &Table, flavour: Flavour) {
        let sql = sql.replace("${TABLE}", view);
        let sql = substitution_pattern().replace_all(&sql, "(null)");
        let query = Query::read(&format!("select {sql} from {view}"), flavour, &mut |_| None);
        let Some(query) = query.ok().filter(|it| it.inputs().len() == 1) else {
            return self.read(None);
        };
        let lineage = query.lineage();
        self.field.is_unknown |= lineage.columns.iter().any(|it| it.is_unknown);
        for (column, _) in &lineage.named {
            self.read(table.column(&column.name).map(|(found, _)| (found, false)));
        }
    }
}

/// The field of `[status: "open"]`, or of `{ field: status }`.
fn filtered(item: &Pair) -> String {
    match item.key.as_str() {
        "field" => item.text.clone(),
        _ => item.key.clone(),
    }
}

#[derive(Default)]
struct Index<'a> {
    views: HashMap<&'a str, usize>,
    fields: HashMap<(usize, &'a str), &'a Draft>,
}

impl<'a> Index<'a> {
    /// A dimension group `opened` answers to `opened_date`, and to `days_opened`.
    fn find(&self, view: usize, mention: &'a str) -> Option<(usize, &'a Draft)> {
        let (view, name) = match mention.split_once('.') {
            Some((other, name)) => (*self.views.get(other)?, name),
            None => (view, mention),
        };
        let timeframes = name.rmatch_indices('_').map(|(end, _)| &name[..end]);
        let interval = name.split_once("s_").map(|(_, group)| group);
        let mut names = [name].into_iter().chain(timeframes).chain(interval);
        names.find_map(|name| Some((view, *self.fields.get(&(view, name))?)))
    }

    fn whole(&self, view: usize, draft: &'a Draft) -> DashboardField {
        let mut field = draft.field.clone();
        let mut seen = HashSet::default();
        let mut pending = vec![(view, draft)];
        while let Some((view, draft)) = pending.pop() {
            let mentioned = draft.mentions.iter().filter_map(|it| self.find(view, it));
            for (view, other) in mentioned.filter(|(view, it)| seen.insert((*view, &it.field.name)))
            {
                let indirect = other.field.reads.iter().map(|read| FieldRead {
                    is_direct: false,
                    ..read.clone()
                });
                field.reads.extend(indirect);
                field.is_unknown |= other.field.is_unknown;
                pending.push((view, other));
            }
        }
        // Of two reads of one column, the direct one stays.
        field
            .reads
            .sort_by_key(|it| (it.node, it.column.clone(), !it.is_direct));
        field
            .reads
            .dedup_by(|a, b| (a.node, &a.column) == (b.node, &b.column));
        field
    }
}
