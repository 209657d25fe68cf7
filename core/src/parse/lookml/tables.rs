//! The table behind a view: a node of the project, or a query over some.

use foldhash::HashMap;
use itertools::Itertools;
use regex::{Captures, Regex, regex};

use super::syntax::Pair;
use crate::manifest::{Kind, Manifest, Node, NodeIndex};
use crate::sql::{self, Flavour, InputColumn, Lineage, Query, TableId, Unlisted};

pub(super) type Column = (NodeIndex, String);

/// What chooses between several names.
fn choice_pattern() -> &'static Regex {
    regex!(r"(?s)\{%.*?%\}|--\s*if\s+\w+\s*--")
}

/// What Looker fills in: a user's attribute, or a constant.
fn blank_pattern() -> &'static Regex {
    regex!(r"(?s)\{\{.*?\}\}|@\{\w+\}")
}

fn other_view() -> &'static Regex {
    regex!(r"\$\{\s*(\w+)\.SQL_TABLE_NAME\s*\}")
}

fn dotted_name() -> &'static Regex {
    regex!(r#"[\w"`]+(?:[.-][\w"`]+)*"#)
}

/// Stands for `${view.SQL_TABLE_NAME}` in SQL, as the schema of the view's name.
const VIEW_SCHEMA: &str = "looker_view";

/// What `${TABLE}` stands for.
#[derive(Default, Clone)]
pub(super) struct Table {
    pub(super) parents: Vec<NodeIndex>,
    pub(super) unknown_tables: Vec<String>,
    /// The node whose columns it has, apart from `derived`.
    node: Option<NodeIndex>,
    /// By lower-case name. `None` for a column whose origins are not all known.
    derived: HashMap<String, Option<Vec<Column>>>,
    /// What a derived table's SQL names.
    pub(super) named: Vec<Column>,
    /// Whether a derived table may read more than `named`.
    pub(super) is_unknown: bool,
}

impl Table {
    /// Where a column comes from, and whether it is that very column of the node.
    pub(super) fn column(&self, name: &str) -> Option<(Vec<Column>, bool)> {
        match (self.derived.get(&name.to_lowercase()), self.node) {
            (Some(origins), _) => Some((origins.clone()?, false)),
            (None, Some(node)) => Some((vec![(node, name.to_owned())], true)),
            (None, None) => self.parents.is_empty().then_some((Vec::new(), false)),
        }
    }

    /// One that may read anything of `tables`.
    fn over(tables: &[Self]) -> Self {
        let parents = tables.iter().flat_map(|it| it.parents.clone());
        let unknown = tables.iter().flat_map(|it| it.unknown_tables.clone());
        Self {
            parents: parents.unique().collect(),
            unknown_tables: unknown.unique().collect(),
            is_unknown: true,
            ..Self::default()
        }
    }
}

pub(super) struct Tables<'a> {
    manifest: &'a Manifest,
    flavour: Flavour,
    views: &'a [Pair],
    /// By the lower-case name of their table.
    nodes: HashMap<String, Vec<NodeIndex>>,
    known: Vec<Option<Table>>,
}

impl<'a> Tables<'a> {
    /// One for each of `views`.
    pub(super) fn of(manifest: &'a Manifest, flavour: Flavour, views: &'a [Pair]) -> Vec<Table> {
        let mut nodes: HashMap<_, Vec<_>> = HashMap::default();
        for (index, node) in manifest.nodes.iter().enumerate() {
            if node.has_relation() && !node.is_test() {
                let name = node.location.alias.to_lowercase();
                nodes.entry(name).or_default().push(index);
            }
        }
        let mut tables = Self {
            manifest,
            flavour,
            views,
            nodes,
            known: vec![None; views.len()],
        };
        (0..views.len()).map(|it| tables.of_view(it)).collect()
    }

    #[recursive::recursive]
    fn of_view(&mut self, position: usize) -> Table {
        if let Some(known) = &self.known[position] {
            return known.clone();
        }
        // Ends a circle of views.
        self.known[position] = Some(Table::default());
        let view = &self.views[position];
        let table = match (view.get("derived_table"), view.text_of("sql_table_name")) {
            (Some(derived), _) => self.derived(derived.text_of("sql").unwrap_or_default()),
            (_, Some(query)) if query.starts_with('(') => self.derived(query),
            (_, Some(name)) => self.written(name),
            (None, None) => Table {
                unknown_tables: Vec::new(),
                ..self.named(&view.text)
            },
        };
        self.known[position].insert(table).clone()
    }

    /// A name, or a choice among names.
    fn written(&mut self, text: &str) -> Table {
        let text = substituted(text);
        let names = choice_pattern()
            .split(&text)
            .filter_map(|it| dotted_name().find(it));
        let tables = Vec::from_iter(names.map(|name| self.named(name.as_str())));
        let any = Table::over(&tables);
        let found = tables.into_iter().find(|it| it.parents == any.parents);
        found.filter(|it| !it.parents.is_empty()).unwrap_or(any)
    }

    fn named(&mut self, dotted: &str) -> Table {
        let name = dotted.replace(['"', '`'], "");
        let mut parts = name.rsplit('.').map(str::to_lowercase);
        let (table, schema) = (parts.next().unwrap_or_default(), parts.next());
        if schema.as_deref() == Some(VIEW_SCHEMA) {
            let mut names = self.views.iter().map(|it| &it.text);
            let position = names.position(|it| it.eq_ignore_ascii_case(&table));
            return position.map(|it| self.of_view(it)).unwrap_or_default();
        }
        let parents = self.candidates(schema.as_deref(), &table);
        Table {
            node: parents.iter().copied().exactly_one().ok(),
            unknown_tables: Vec::from_iter(parents.is_empty().then_some(name)),
            parents,
            ..Table::default()
        }
    }

    /// A view names production's schema, which a model has under no other target. So the table's
    /// name decides, and the schema only tells namesakes apart.
    fn candidates(&self, schema: Option<&str>, table: &str) -> Vec<NodeIndex> {
        let rank = |node: &Node| {
            let custom = node.config.text("schema").map(str::to_lowercase);
            match (schema, &node.kind, custom) {
                (Some(schema), ..) if node.location.schema.eq_ignore_ascii_case(schema) => 4,
                (Some(_), Kind::Source(_), _) => 0,
                (None, Kind::Source(_), _) => 1,
                (Some(schema), _, Some(custom)) if schema.ends_with(&custom) => 3,
                _ => 2,
            }
        };
        let namesakes = self.nodes.get(table).into_iter().flatten();
        let ranked = namesakes.map(|&index| (rank(&self.manifest.nodes[index]), index));
        let best = ranked.filter(|it| it.0 > 0).max_set_by_key(|it| it.0);
        best.into_iter().map(|(_, index)| index).collect()
    }

    fn derived(&mut self, text: &str) -> Table {
        let (sql, flavour) = (substituted(text), self.flavour);
        let mut inputs = Vec::new();
        let mut catalog = |name: &[String]| {
            inputs.push(self.named(&name.join(".")));
            let id = TableId(inputs.len() - 1);
            Some(sql::Table {
                id,
                columns: None,
                has_more: true,
            })
        };

        let Ok(query) = Query::read(&sql, flavour, &mut catalog) else {
            let words = dotted_name()
                .find_iter(&sql)
                .map(|it| self.named(it.as_str()));
            return Table {
                unknown_tables: Vec::new(),
                ..Table::over(&Vec::from_iter(words))
            };
        };
        let table = |input: usize| Some(&inputs[query.inputs()[input].table?.0]);
        traced(&query.lineage(), &table, Table::over(&inputs))
    }
}

fn traced<'t>(
    lineage: &Lineage,
    input: &dyn Fn(usize) -> Option<&'t Table>,
    mut table: Table,
) -> Table {
    let origins = |column: &InputColumn| Some(input(column.input)?.column(&column.name)?.0);
    for column in &lineage.columns {
        let all = column.origins.iter().map(|it| origins(&it.column));
        let all: Option<Vec<_>> = all.collect();
        let all = all.filter(|_| !column.is_unknown).map(|it| it.concat());
        let name = column.name.as_deref().unwrap_or_default();
        table.derived.insert(name.to_lowercase(), all);
    }
    if let Unlisted::Copies { input: copied, .. } = lineage.unlisted {
        let copied = input(copied).filter(|it| it.derived.is_empty());
        table.node = copied.and_then(|it| it.node);
    }
    let named = Vec::from_iter(lineage.named.iter().map(|(column, _)| origins(column)));
    table.is_unknown = lineage.has_unknown_uses
        || named.contains(&None)
        || lineage.columns.iter().any(|it| it.is_unknown);
    table.named = named.into_iter().flatten().flatten().collect();
    table
}

/// With plain names in place of what Looker fills in.
fn substituted(text: &str) -> String {
    let view = |found: &Captures| format!("{VIEW_SCHEMA}.{}", &found[1]);
    let text = other_view().replace_all(text, view);
    blank_pattern().replace_all(&text, "null").into_owned()
}
