//! Deterministic expressions as values that can be compared, substituted and written out.

use std::rc::Rc;

use crate::sql::Flavour;
use crate::sql::functions::Nature;
use crate::sql::tree::{self, ExprId, Kind, SourceId};

/// The most nodes in a term. Substitution through CTEs could otherwise double it at each step.
const MAX_SIZE: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term<'q> {
    /// A column of a source, in the SELECT at hand or one around it.
    Column(SourceId, usize),
    /// A column of the relation at hand.
    Output(usize),
    /// A column of an input.
    Stored(&'q str),
    Call(Rc<Call<'q>>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Call<'q> {
    form: &'q str,
    is_coalesce: bool,
    args: Vec<Term<'q>>,
    size: usize,
}

impl<'q> Term<'q> {
    /// None unless the value follows from the row alone. `shared` decides for a column of USING.
    pub fn of(
        query: &'q tree::Query,
        id: ExprId,
        shared: &mut dyn FnMut(ExprId, ExprId) -> bool,
    ) -> Option<Self> {
        Self::within(query, id, shared, &mut { MAX_SIZE })
    }

    fn within(
        query: &'q tree::Query,
        id: ExprId,
        shared: &mut dyn FnMut(ExprId, ExprId) -> bool,
        budget: &mut usize,
    ) -> Option<Self> {
        *budget = budget.checked_sub(1)?;
        let expr = &query[id];
        match expr.kind {
            Kind::Column { source, index, .. } => return Some(Self::Column(source, index)),
            Kind::Shared if shared(expr.args[0], expr.args[1]) => {
                return Self::within(query, expr.args[0], shared, budget);
            }
            Kind::Literal | Kind::And | Kind::Or | Kind::Equal | Kind::Coalesce => {}
            Kind::Cast(_) | Kind::Field(_) | Kind::Operator => {}
            Kind::Function(Nature::Deterministic) => {}
            _ => return None,
        }
        let args = expr
            .args
            .iter()
            .map(|&arg| Self::within(query, arg, shared, budget));
        let args = args.collect::<Option<_>>()?;
        Self::call(&expr.form, matches!(expr.kind, Kind::Coalesce), args)
    }

    fn call(form: &'q str, is_coalesce: bool, args: Vec<Self>) -> Option<Self> {
        let size = 1 + args.iter().map(Self::size).sum::<usize>();
        let call = Call {
            form,
            is_coalesce,
            args,
            size,
        };
        (size <= MAX_SIZE).then(|| Self::Call(Rc::new(call)))
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Call(call) => call.size,
            _ => 1,
        }
    }

    pub fn is_column(&self) -> bool {
        !matches!(self, Self::Call(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Call(call) if call.form == "null")
    }

    /// The operand and the type of a cast that fails rather than give NULL.
    pub fn as_cast(&self) -> Option<(&Self, &'q str)> {
        let Self::Call(call) = self else {
            return None;
        };
        let data_type = call.form.strip_prefix("cast(\0 as ")?.strip_suffix(')')?;
        Some((call.args.first()?, data_type))
    }

    /// Whether two terms over an input's columns differ at most in the spelling of their names.
    pub fn is_like(&self, other: &Term, flavour: Flavour) -> bool {
        match (self, other) {
            (Self::Stored(a), Term::Stored(b)) => flavour.same_name(a, b),
            (Self::Call(a), Term::Call(b)) => {
                a.form == b.form
                    && a.args
                        .iter()
                        .zip(&b.args)
                        .all(|(a, b)| a.is_like(b, flavour))
            }
            _ => false,
        }
    }

    /// Its columns, from left to right.
    pub fn columns(&self) -> Vec<&Self> {
        match self {
            Self::Call(call) => call.args.iter().flat_map(Self::columns).collect(),
            column => vec![column],
        }
    }

    pub fn uses_any(&self, sources: &[SourceId]) -> bool {
        let mut columns = self.columns().into_iter();
        columns.any(|column| matches!(column, Self::Column(s, _) if sources.contains(s)))
    }

    pub fn uses_only(&self, sources: &[SourceId]) -> bool {
        self.columns()
            .into_iter()
            .all(|column| column.uses_any(sources))
    }

    pub fn contains(&self, part: &Self) -> bool {
        self == part
            || matches!(self, Self::Call(call) if call.args.iter().any(|a| a.contains(part)))
    }

    /// Whether it is a function of the given terms.
    pub fn follows_from(&self, given: &[Self]) -> bool {
        given.contains(self)
            || matches!(self, Self::Call(call) if call.args.iter().all(|a| a.follows_from(given)))
    }

    pub fn map_columns(&self, change: &mut dyn FnMut(&Self) -> Option<Self>) -> Option<Self> {
        match self {
            Self::Call(call) => call.with(|arg| arg.map_columns(change)),
            column => change(column),
        }
    }

    /// The same term over a source's relation, if it uses no other source.
    pub fn over_output_of(&self, source: SourceId) -> Option<Self> {
        self.map_columns(&mut |column| match *column {
            Self::Column(own, index) if own == source => Some(Self::Output(index)),
            _ => None,
        })
    }

    pub fn replace(&self, old: &Self, new: &Self) -> Option<Self> {
        match self {
            _ if self == old => Some(new.clone()),
            Self::Call(call) => call.with(|arg| arg.replace(old, new)),
            _ => Some(self.clone()),
        }
    }

    /// The columns of which it is the first that is not NULL, if it is no more than that.
    pub fn alternatives(&self) -> Option<Vec<&Self>> {
        match self {
            Self::Call(call) if call.is_coalesce => {
                let parts = call.args.iter().map(Self::alternatives);
                Some(parts.collect::<Option<Vec<_>>>()?.concat())
            }
            Self::Call(_) => None,
            column => Some(vec![column]),
        }
    }

    /// SQL for a term over an input's columns, safe to use as an operand.
    pub fn sql(&self, flavour: Flavour) -> String {
        let text = self.bare_sql(flavour);
        match self {
            Self::Call(call) if tree::is_operator(call.form) => format!("({text})"),
            _ => text,
        }
    }

    fn bare_sql(&self, flavour: Flavour) -> String {
        match self {
            Self::Call(call) => tree::fill(call.form, call.args.iter().map(|a| a.sql(flavour))),
            Self::Stored(name) => flavour.quote(name),
            Self::Column(_, index) | Self::Output(index) => format!("#{index}"),
        }
    }
}

impl<'q> Call<'q> {
    fn with(&self, change: impl FnMut(&Term<'q>) -> Option<Term<'q>>) -> Option<Term<'q>> {
        let args = self.args.iter().map(change).collect::<Option<_>>()?;
        Term::call(self.form, self.is_coalesce, args)
    }
}
