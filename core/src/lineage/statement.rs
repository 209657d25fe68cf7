//! Reads a node's SQL, and puts what it finds in terms of the node's parents.

use itertools::Itertools;

use super::reading::Mention;
use super::{Analysis, Column, ColumnRef, NotAnalysed, Reading, Unlisted, Usage, lines};
use crate::manifest::{Materialization, Node, NodeIndex};
use crate::sql::{self, Fingerprint, InputColumn, Lineage, OutputColumn, Query};

/// The query of a node's full build.
pub(crate) struct Statement {
    pub(crate) sql: String,
    pub(crate) query: Query,
    nodes: Vec<Option<NodeIndex>>,
}

impl Statement {
    /// The node of one of the query's inputs, whether `ref` gave its name or it is written out.
    pub(crate) fn input(&self, position: usize) -> Option<NodeIndex> {
        self.nodes[position]
    }

    /// The line of the node's file that a line of the SQL comes from.
    pub(crate) fn line(&self, node: &Node, compiled_line: u32) -> usize {
        lines::in_file(node, &self.sql, compiled_line)
    }
}

/// A query, and the parent that each of its inputs is.
struct Bound<'a> {
    query: &'a Query,
    parents: Vec<Option<NodeIndex>>,
}

impl Analysis {
    pub(super) fn read_query(&self, index: NodeIndex) -> Result<Reading, NotAnalysed> {
        let node = &self.manifest.nodes[index];
        let rendered = self.rendered(index).map_err(Clone::clone)?;
        let statement = self.statement(index, &rendered.sql)?;
        let mut reading = self.bound(index, &statement).reading();
        self.drop_namesakes(&mut reading);
        if let Some(sql) = &rendered.increment {
            match self.statement(index, sql) {
                Ok(other) => self.add_increment(&mut reading, self.bound(index, &other).reading()),
                Err(_) => {
                    reading.has_unknown_uses = true;
                    reading.logic.push(Fingerprint::of_words(sql, self.flavour));
                }
            }
        }
        reading.has_unknown_uses |= rendered.lacks_increment;
        // A project's own materialization may add any column.
        if matches!(node.config.materialized(), Materialization::Custom(_)) {
            reading.unlisted = Unlisted::Unknown;
        }
        reading.follows_warehouse = rendered.asked_warehouse;
        reading.statement = self.keeps_statements.then_some(statement);
        Ok(reading)
    }

    /// The line of a node's file on which it names a column.
    pub(crate) fn line_of(&self, index: NodeIndex, mention: &Mention) -> usize {
        let node = &self.manifest.nodes[index];
        let sql = self.rendered(index).ok().map(|it| match &it.increment {
            Some(increment) if mention.is_in_increment => increment,
            _ => &it.sql,
        });
        lines::in_file(node, sql.map_or("", String::as_str), mention.line)
    }

    pub(super) fn statement(&self, index: NodeIndex, sql: &str) -> Result<Statement, NotAnalysed> {
        let node = &self.manifest.nodes[index];
        let query = Query::read(sql, self.flavour, &mut |name| self.table(index, name));
        let query = query.map_err(|unreadable| NotAnalysed {
            line: Some(lines::in_file(node, sql, unreadable.line)),
            reason: unreadable.reason,
            is_invalid: unreadable.is_invalid && !self.asked_warehouse(index),
        })?;
        let inputs = query.inputs().iter();
        Ok(Statement {
            nodes: inputs.map(|it| self.node_named(index, &it.name)).collect(),
            sql: sql.to_owned(),
            query,
        })
    }

    fn asked_warehouse(&self, index: NodeIndex) -> bool {
        self.rendered(index).is_ok_and(|it| it.asked_warehouse)
    }

    fn bound<'a>(&self, index: NodeIndex, statement: &'a Statement) -> Bound<'a> {
        let parent = |node: &Option<NodeIndex>| node.filter(|&it| self.is_parent(it, index));
        Bound {
            query: &statement.query,
            parents: statement.nodes.iter().map(parent).collect(),
        }
    }

    /// The warehouse renames the second column of a name, or refuses it.
    fn drop_namesakes(&self, reading: &mut Reading) {
        for column in std::mem::take(&mut reading.columns) {
            let is_namesake = |it: &Column| self.flavour.same_name(&it.name, &column.name);
            if column.name.is_empty() || reading.columns.iter().any(is_namesake) {
                reading.unlisted = Unlisted::Unknown;
                reading.logic.extend(column.definition);
            } else {
                reading.columns.push(column);
            }
        }
    }

    /// Adds what a model reads only when it is built incrementally.
    fn add_increment(&self, reading: &mut Reading, increment: Reading) {
        for other in increment.columns {
            let is_same = |it: &&mut Column| self.flavour.same_name(&it.name, &other.name);
            let Some(column) = reading.columns.iter_mut().find(is_same) else {
                continue;
            };
            column.definition = Some(Fingerprint::of((column.definition, other.definition)));
            column.is_unknown |= other.is_unknown;
            for origin in other.origins {
                if column.origins.iter().all(|(known, _)| *known != origin.0) {
                    column.origins.push(origin);
                }
            }
        }
        reading.logic.extend(increment.logic);
        reading.has_unknown_uses |= increment.has_unknown_uses;
        reading.inputs = merged(&reading.inputs, &increment.inputs);
        reading.uses = merged(&reading.uses, &increment.uses);
        let mentions = increment.named.into_iter().map(|it| Mention {
            is_in_increment: true,
            ..it
        });
        reading.named.extend(mentions);
    }
}

fn merged<T: Ord + Clone>(first: &[T], second: &[T]) -> Vec<T> {
    let all = first.iter().chain(second);
    all.cloned().sorted().dedup().collect()
}

impl Bound<'_> {
    fn reading(&self) -> Reading {
        let (lineage, prints) = (self.query.lineage(), self.query.fingerprints());
        let columns = lineage.columns.iter().zip(prints.columns);
        let uses = lineage.uses.iter();
        let uses = uses.filter_map(|(it, role)| Some((self.of_parent(it)?, (*role).into())));
        Reading {
            columns: columns.map(|(it, print)| self.column(it, print)).collect(),
            unlisted: self.unlisted(&lineage.unlisted),
            inputs: self.parents.iter().flatten().copied().unique().collect(),
            uses: uses.collect(),
            has_unknown_uses: lineage.has_unknown_uses,
            named: self.mentions(lineage),
            logic: vec![prints.rows],
            ..Reading::default()
        }
    }

    fn of_parent(&self, column: &InputColumn) -> Option<ColumnRef> {
        Some(ColumnRef::new(self.parents[column.input]?, &column.name))
    }

    fn column(&self, output: &OutputColumn, definition: Fingerprint) -> Column {
        let mut column = Column {
            is_unknown: output.is_unknown,
            definition: Some(definition),
            ..Column::own(output.name.as_deref().unwrap_or_default())
        };
        for origin in &output.origins {
            let usage = match origin.copied {
                true => Usage::Copy,
                false => Usage::Transformation,
            };
            let InputColumn { input, name } = &origin.column;
            match self.of_parent(&origin.column) {
                Some(of_parent) => column.origins.push((of_parent, usage)),
                None => {
                    let table = self.query.inputs()[*input].name.join(".");
                    column.outside.push(format!("{table}.{name}"));
                }
            }
        }
        column
    }

    fn unlisted(&self, unlisted: &sql::Unlisted) -> Unlisted {
        match unlisted {
            sql::Unlisted::None => Unlisted::None,
            sql::Unlisted::Unknown => Unlisted::Unknown,
            sql::Unlisted::Copies { input, except } => {
                let except = except.clone();
                self.parents[*input]
                    .map_or(Unlisted::Unknown, |node| Unlisted::Copies { node, except })
            }
        }
    }

    fn mentions(&self, lineage: Lineage) -> Vec<Mention> {
        let mention = |parent, name, line| Mention {
            parent,
            name,
            line,
            is_in_increment: false,
        };
        let found = lineage.named.into_iter().filter_map(|(column, line)| {
            let parent = self.parents[column.input]?;
            Some(mention(Some(parent), column.name, line))
        });
        let missing = self.query.missing_columns().iter();
        let missing = missing.map(|it| mention(None, it.name.clone(), it.line));
        found.chain(missing).collect()
    }
}
