//! A query with every name resolved: relations, their uses in FROM clauses, and expressions.
//!
//! Nodes sit in arenas and are shared, so a CTE or an alias exists once however often it is used.

use std::borrow::Cow;
use std::ops::{Index, Range};
use std::sync::Arc;

use super::functions::Nature;
use super::{Flavour, Input, MissingColumn};

pub(super) type Name = Arc<str>;

/// Marks where an argument goes in [`Expr::form`]. No readable query contains it.
pub(super) const HOLE: char = '\0';

const MAX_COMPARED: usize = 1_000;

/// One query, read and resolved.
#[derive(Debug)]
pub(crate) struct Query {
    pub(super) flavour: Flavour,
    pub(super) root: RelationId,
    /// A relation comes after those that it reads.
    pub(super) relations: Vec<Relation>,
    pub(super) sources: Vec<Source>,
    pub(super) exprs: Vec<Expr>,
    pub(super) inputs: Vec<Input>,
    /// Each column name that is written, as what it means and its line.
    pub(super) mentions: Vec<(ExprId, u32)>,
    pub(super) missing: Vec<MissingColumn>,
}

macro_rules! arena {
    ($id:ident, $field:ident, $node:ty) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(super) struct $id(pub(super) usize);

        impl Index<$id> for Query {
            type Output = $node;

            fn index(&self, id: $id) -> &$node {
                &self.$field[id.0]
            }
        }
    };
}

arena!(RelationId, relations, Relation);
arena!(SourceId, sources, Source);
arena!(ExprId, exprs, Expr);

/// Anything that has rows.
#[derive(Debug)]
pub(super) struct Relation {
    pub line: u32,
    pub body: Body,
    /// The declared columns, then those of `rest` that the query has asked for by name.
    pub columns: Vec<Column>,
    pub declared: usize,
    /// How many of the leading columns have a known position.
    pub placed: usize,
    /// Where any further columns come from.
    pub rest: Vec<Rest>,
    /// The outermost enclosing SELECT whose columns it uses, if it is correlated.
    pub reach: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Column {
    /// None where the warehouse makes a name up.
    pub name: Option<Name>,
    pub expr: ExprId,
}

/// Columns that cannot be listed.
#[derive(Clone, Debug)]
pub(super) enum Rest {
    /// Those of an input that the catalog does not describe.
    Stored(usize),
    /// Those that `*` passes on.
    Star {
        source: SourceId,
        except: Vec<Name>,
    },
    /// The fields of a value that may be a struct.
    Fields(ExprId),
    Unknown,
}

#[derive(Debug)]
pub(super) enum Body {
    /// An index into the query's inputs.
    Table(usize),
    Select(Box<Select>),
    Set(SetOperation),
    /// VALUES, or a function in FROM.
    Generated(Generator),
    /// A recursive CTE as it sees itself; it holds the whole CTE.
    Recursion(Option<RelationId>),
}

#[derive(Debug)]
pub(super) struct SetOperation {
    pub operator: SetOperator,
    pub distinct: bool,
    pub branches: Vec<RelationId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum SetOperator {
    Union,
    Intersect,
    Except,
}

#[derive(Debug)]
pub(super) struct Generator {
    pub name: String,
    /// Whether the rows follow from the arguments alone.
    pub pure: bool,
    pub args: Vec<ExprId>,
    pub subqueries: Vec<ExprId>,
}

#[derive(Debug, Default)]
pub(super) struct Select {
    pub from: Option<Joined>,
    pub filter: Option<ExprId>,
    pub grouping: Option<Grouping>,
    pub having: Option<ExprId>,
    pub qualify: Option<ExprId>,
    pub distinct: Option<Distinct>,
    pub order: Vec<(ExprId, Direction)>,
    /// LIMIT, OFFSET, FETCH or TOP, with the numbers as arguments.
    pub limit: Option<ExprId>,
    /// TABLESAMPLE or time travel, as written.
    pub sample: Option<String>,
    pub found: Found,
}

/// The expressions anywhere in one SELECT that look beyond a single row.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub aggregates: Vec<ExprId>,
    pub windows: Vec<ExprId>,
    /// Those in ON belong to their join.
    pub subqueries: Vec<ExprId>,
    /// Calls that turn one row into several.
    pub expansions: Vec<ExprId>,
}

/// As in " desc nulls last".
pub(super) type Direction = &'static str;

/// GROUP BY; with no keys, a total over all rows.
#[derive(Debug)]
pub(super) struct Grouping {
    pub line: u32,
    pub keys: Vec<ExprId>,
    /// ROLLUP, CUBE and GROUPING SETS.
    pub subtotals: Vec<ExprId>,
}

#[derive(Debug)]
pub(super) enum Distinct {
    Rows,
    On(Vec<ExprId>),
}

/// One use of a relation in a FROM clause.
#[derive(Debug)]
pub(super) struct Source {
    pub relation: RelationId,
    /// Its position in the clause.
    pub ordinal: usize,
    pub line: u32,
}

#[derive(Debug)]
pub(super) enum Joined {
    Source(SourceId),
    Join(Box<Join>),
}

#[derive(Debug)]
pub(super) struct Join {
    pub kind: JoinKind,
    pub left: Joined,
    pub right: Joined,
    pub on: Vec<ExprId>,
    pub subqueries: Vec<ExprId>,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Debug)]
pub(super) struct Expr {
    pub kind: Kind,
    /// Its SQL in one spelling, with a [`HOLE`] for each argument.
    pub form: Cow<'static, str>,
    pub args: Vec<ExprId>,
    pub line: u32,
}

#[derive(Debug)]
pub(super) enum Kind {
    /// A column of an input.
    Stored {
        input: usize,
        name: Name,
        data_type: Option<String>,
    },
    /// A column of a source, `up` SELECTs further out.
    Column {
        source: SourceId,
        index: usize,
        up: usize,
    },
    /// A column that is each of its arguments in turn: of a set operation, or of VALUES.
    Branches(SetOperator),
    /// The column of USING. It has the first argument's value, and maybe the second's type.
    Shared,
    /// A column of a recursive CTE, seen from inside it.
    Previous {
        recursion: RelationId,
        index: usize,
    },
    Literal,
    And,
    Or,
    /// `=` or IS NOT DISTINCT FROM.
    Equal,
    Coalesce,
    Cast(String),
    Field(Name),
    Struct(Vec<Option<Name>>),
    /// Any other operator or special syntax, whose value follows from its arguments.
    Operator,
    /// Like an operator, but not to be written out again or reasoned about.
    Opaque,
    Function(Nature),
    Aggregate(Box<Aggregate>),
    Subquery {
        relation: RelationId,
        test: Test,
    },
    /// Something that could not be resolved.
    Unknown,
}

/// A call over many rows: of a group, or of a window.
#[derive(Debug)]
pub(super) struct Aggregate {
    pub name: String,
    pub nature: Nature,
    pub distinct: bool,
    /// How many of the leading arguments are the function's own.
    pub arity: usize,
    pub filter: Option<ExprId>,
    /// The positions of its own ORDER BY among the arguments.
    pub order: Range<usize>,
    pub window: Option<Window>,
}

/// The ranges are positions among the call's arguments.
#[derive(Debug)]
pub(super) struct Window {
    pub partition: Range<usize>,
    pub order: Range<usize>,
    /// Whether the frame is a number of rows, so that their order matters.
    pub counts_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Test {
    Exists,
    /// IN as a condition, where NULL and false come to the same. The arguments are its left side.
    Membership,
    Value,
    /// `array(select …)`.
    List,
}

impl Relation {
    pub fn declared_columns(&self) -> &[Column] {
        &self.columns[..self.declared]
    }

    pub fn select(&self) -> Option<&Select> {
        match &self.body {
            Body::Select(select) => Some(select),
            _ => None,
        }
    }

    /// Whether it has columns that cannot be traced.
    pub fn is_blurred(&self) -> bool {
        self.rest.iter().any(|rest| matches!(rest, Rest::Unknown))
    }
}

impl Select {
    pub fn sources(&self) -> Vec<SourceId> {
        self.from.as_ref().map(Joined::sources).unwrap_or_default()
    }

    pub fn joins(&self) -> Vec<&Join> {
        let nodes = self.from.iter().flat_map(Joined::nodes);
        nodes
            .filter_map(|node| match node {
                Joined::Join(join) => Some(&**join),
                Joined::Source(_) => None,
            })
            .collect()
    }
}

impl Joined {
    /// Each join, followed by its left side and then its right.
    pub fn nodes(&self) -> impl Iterator<Item = &Joined> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            if let Joined::Join(join) = node {
                pending.extend([&join.right, &join.left]);
            }
            Some(node)
        })
    }

    pub fn sources(&self) -> Vec<SourceId> {
        self.nodes()
            .filter_map(|node| match node {
                Joined::Source(source) => Some(*source),
                Joined::Join(_) => None,
            })
            .collect()
    }
}

impl Expr {
    pub fn aggregate(&self) -> Option<&Aggregate> {
        match &self.kind {
            Kind::Aggregate(aggregate) => Some(aggregate),
            _ => None,
        }
    }

    pub fn window(&self) -> Option<&Window> {
        self.aggregate()?.window.as_ref()
    }
}

impl Query {
    pub(super) fn source_column(&self, source: SourceId, index: usize) -> ExprId {
        self[self[source].relation].columns[index].expr
    }

    /// What an expression is, behind any columns that only pass it on.
    pub(super) fn definition(&self, mut id: ExprId) -> ExprId {
        loop {
            id = match self[id].kind {
                Kind::Column { source, index, .. } => self.source_column(source, index),
                Kind::Shared => self[id].args[0],
                _ => return id,
            };
        }
    }

    /// Whether two expressions of one SELECT are written alike. Large ones count as different.
    pub(super) fn same_value(&self, a: ExprId, b: ExprId) -> bool {
        let mut pending = vec![(a, b)];
        for _ in 0..MAX_COMPARED {
            let Some((a, b)) = pending.pop() else {
                return true;
            };
            let (x, y) = (&self[a], &self[b]);
            match (&x.kind, &y.kind) {
                _ if a == b => {}
                (Kind::Shared, _) => pending.push((x.args[0], b)),
                (_, Kind::Shared) => pending.push((a, y.args[0])),
                (
                    Kind::Column { source, index, .. },
                    Kind::Column {
                        source: other_source,
                        index: other_index,
                        ..
                    },
                ) if (source, index) == (other_source, other_index) => {}
                (Kind::Column { .. } | Kind::Subquery { .. } | Kind::Unknown, _) => return false,
                _ if x.form == y.form => {
                    pending.extend(x.args.iter().copied().zip(y.args.iter().copied()))
                }
                _ => return false,
            }
        }
        false
    }

    /// The conditions that must all hold for `condition` to hold.
    pub(super) fn conjuncts(&self, condition: ExprId) -> Vec<ExprId> {
        let mut seen = foldhash::HashSet::default();
        let mut pending = vec![condition];
        let mut conjuncts = Vec::new();
        while let Some(id) = pending.pop() {
            match self[id].kind {
                _ if !seen.insert(id) => {}
                Kind::And => pending.extend(self[id].args.iter().rev()),
                _ => conjuncts.push(id),
            }
        }
        conjuncts
    }
}

/// Puts text into the holes of a form.
pub(super) fn fill(form: &str, args: impl IntoIterator<Item = String>) -> String {
    let mut args = args.into_iter();
    let mut pieces = form.split(HOLE);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        text.extend(args.next());
        text.push_str(piece);
    }
    text
}

/// Whether a form needs parentheses to be an operand.
pub(super) fn is_operator(form: &str) -> bool {
    form.starts_with(HOLE) || form.ends_with(HOLE)
}

/// A form's list of `count` arguments.
pub(super) fn holes(count: usize) -> String {
    vec!["\0"; count].join(", ")
}
