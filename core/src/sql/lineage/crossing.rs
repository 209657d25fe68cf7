//! What looks across the bounds of a query that is filtered to a slice of time.

use super::{Trace, Tracer};
use crate::sql::live::Live;
use crate::sql::tree::{ExprId, Kind, Query, Select};

/// How far an expression is searched for the literal that marks a bound.
const BOUND_DEPTH: usize = 4;

const RANKING: [&str; 3] = ["row_number", "rank", "dense_rank"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Crossing {
    /// A window function that runs along the time, or over all rows.
    Window(String),
    /// GROUP BY or PARTITION BY, which has the time only as these periods.
    Periods(Vec<Period>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Period {
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Period {
    const ALL: [Self; 6] = [
        Self::Hour,
        Self::Day,
        Self::Week,
        Self::Month,
        Self::Quarter,
        Self::Year,
    ];

    pub(crate) fn name(self) -> &'static str {
        ["hour", "day", "week", "month", "quarter", "year"][self as usize]
    }
}

impl Query {
    /// Whether an output column is a time, cut down to the start of a period.
    pub(crate) fn is_period(&self, position: usize) -> bool {
        self.period(self[self.root].columns[position].expr)
            .is_some()
    }

    /// The longest period that an expression cuts a time down to.
    #[recursive::recursive]
    fn period(&self, id: ExprId) -> Option<Period> {
        let expr = &self[self.definition(id)];
        let (function, arguments) = expr.form.split_once('(')?;
        let own = match &expr.kind {
            Kind::Cast(data_type) => (data_type == "date").then_some(Period::Day),
            _ if ["date", "to_date"].contains(&function) => Some(Period::Day),
            _ if function.ends_with("_trunc") => {
                let written = expr.args.iter().map(|&it| self[it].form.trim_matches('\''));
                let mut words = written.chain(arguments.split([' ', ',', '(', ')']));
                let named = |word: &str| {
                    let mut all = Period::ALL.into_iter();
                    all.find(|it| it.name().eq_ignore_ascii_case(word))
                };
                Some(words.find_map(named)?)
            }
            _ => return None,
        };
        let time = expr.args.iter().find(|&&it| !self.is_literal(it))?;
        own.max(self.period(*time))
    }

    pub(super) fn is_literal(&self, id: ExprId) -> bool {
        matches!(self[id].kind, Kind::Literal)
    }

    /// With their lines. The filter is a `>=` whose right side holds the text `bound`, and only what
    /// comes after that filter can miss rows.
    pub(crate) fn crossings(&self, bound: &str) -> Vec<(u32, Crossing)> {
        let live = Live::of(self);
        let mut tracer = Tracer::new(self);
        let mut times: Vec<Vec<ExprId>> = vec![Vec::new(); self.relations.len()];
        let mut crossings = Vec::new();
        for id in live.relations() {
            let mut own =
                Vec::from_iter(self[id].select().and_then(|it| self.sliced_by(it, bound)));
            for time in self.parents(id).iter().flat_map(|it| &times[it.0]) {
                own.extend((!own.contains(time)).then_some(time));
            }
            if let Some(select) = self[id].select().filter(|_| !own.is_empty()) {
                let mut slice = Slice {
                    query: self,
                    time: tracer.trace(own.iter().copied()),
                    is_in_periods: own.iter().any(|&it| self.period(it).is_some()),
                    tracer: &mut tracer,
                };
                let grouping = select.grouping.as_ref();
                crossings.extend(grouping.and_then(|it| Some((it.line, slice.periods(&it.keys)?))));
                for window in live.among(&select.found.windows) {
                    crossings.extend(slice.window(window).map(|it| (self[window].line, it)));
                }
            }
            times[id.0] = own;
        }
        crossings
    }

    /// The time that a SELECT compares with the bound.
    fn sliced_by(&self, select: &Select, bound: &str) -> Option<ExprId> {
        let joins = select.joins().into_iter().flat_map(|join| &join.on);
        let mut pending = Vec::from_iter(select.filter.iter().chain(joins).copied());
        while let Some(id) = pending.pop() {
            match (&self[id].kind, &self[id].args[..]) {
                (Kind::And | Kind::Or, args) => pending.extend(args),
                (_, &[time, limit]) if self.holds(limit, bound, BOUND_DEPTH) => return Some(time),
                _ => {}
            }
        }
        None
    }

    fn holds(&self, id: ExprId, text: &str, depth: usize) -> bool {
        let mut args = self[id].args.iter();
        self[id].form.contains(text) || depth > 0 && args.any(|&it| self.holds(it, text, depth - 1))
    }
}

/// The rows of one SELECT, which are only those of a slice of time.
struct Slice<'t, 'q> {
    query: &'q Query,
    tracer: &'t mut Tracer<'q>,
    time: Trace<'q>,
    /// Whether the filter is itself on a period, and so keeps whole ones.
    is_in_periods: bool,
}

impl Slice<'_, '_> {
    /// Those of `keys` that are, or may be, made from the time.
    fn timed(&mut self, keys: &[ExprId]) -> Vec<ExprId> {
        let mut is_timed = |key: &ExprId| {
            let trace = self.tracer.trace([*key]);
            trace.is_unknown
                || trace
                    .columns
                    .keys()
                    .any(|it| self.time.columns.contains_key(it))
        };
        keys.iter().copied().filter(&mut is_timed).collect()
    }

    fn periods(&mut self, keys: &[ExprId]) -> Option<Crossing> {
        let timed = self.timed(keys).into_iter();
        let periods: Vec<_> = timed
            .map(|it| self.query.period(it))
            .collect::<Option<_>>()?;
        (!periods.is_empty() && !self.is_in_periods).then_some(Crossing::Periods(periods))
    }

    fn window(&mut self, id: ExprId) -> Option<Crossing> {
        let (query, expr) = (self.query, &self.query[id]);
        let (call, window) = (expr.aggregate()?, expr.window()?);
        let partition = expr.args.get(window.partition.clone())?;
        // A rank that only picks one row for each key is how deliveries are deduplicated.
        let mut outputs = query.column_exprs(query.root);
        if RANKING.contains(&&*call.name) && !outputs.any(|it| query.definition(it) == id) {
            return None;
        }
        if !self.timed(partition).is_empty() {
            return self.periods(partition);
        }
        let is_running = !self.timed(expr.args.get(window.order.clone())?).is_empty();
        (is_running || partition.is_empty()).then(|| Crossing::Window(call.name.clone()))
    }
}
