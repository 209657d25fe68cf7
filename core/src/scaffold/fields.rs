//! The fields of a payload, and their types.
//!
//! A sample finds the fields and the types that each might have. The whole table then decides among
//! those, so that the model builds and no value changes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use serde_json::Value as Json;

use super::Request;
use super::roles::Roles;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::warehouse::{Family, Session};

/// An object that lies deeper, or has more names, is more likely data than structure.
const DEEPEST: usize = 4;
const MOST_MEMBERS: usize = 50;
const MOST_FIELDS: usize = 250;

pub(super) struct Field {
    pub(super) path: Vec<String>,
    /// Text, where it has none.
    pub(super) data_type: Option<&'static str>,
    /// Why it is text, if that may surprise.
    pub(super) remark: Option<&'static str>,
}

/// A type, and a pattern for the texts that it takes without loss.
type Candidate = (&'static str, String);

static NUMBERS: LazyLock<[Candidate; 3]> = LazyLock::new(|| {
    let whole = |digits: usize| format!("-?(0|[1-9][0-9]{{0,{}}})", digits - 1);
    let fraction = "([.]0*[0-9]{1,17}0*)?([eE][-+]?[0-9]{1,2})?";
    [
        ("bigint", whole(18)),
        ("decimal(38, 0)", whole(38)),
        ("double precision", whole(15) + fraction),
    ]
});

static BOOLEANS: LazyLock<[Candidate; 1]> = LazyLock::new(|| [("boolean", "true|false".into())]);

static TIMES: LazyLock<[Candidate; 3]> = LazyLock::new(|| {
    let days =
        "(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31";
    let leap_years = "[1-9][0-9](0[48]|[2468][048]|[13579][26])|2000";
    let date = format!("([1-9][0-9]{{3}}-({days})|({leap_years})-02-29)");
    let time = format!("{date}[T ]([01][0-9]|2[0-3])(:[0-5][0-9]){{2}}([.][0-9]{{1,9}})?");
    let zoned = format!("{time}(Z|[-+](0[0-9]|1[0-4])(:?[0-5][0-9])?)");
    [("date", date), ("timestamp", time), ("timestamptz", zoned)]
});

/// What the sample has at one path, NULLs aside.
#[derive(Default)]
struct Seen {
    count: usize,
    numbers: usize,
    booleans: usize,
    texts: usize,
    /// Texts that begin as a date does.
    times: usize,
    objects: usize,
    members: BTreeMap<String, Seen>,
}

impl Seen {
    fn add(&mut self, value: &Json) {
        self.count += usize::from(!value.is_null());
        match value {
            Json::Null | Json::Array(_) => {}
            Json::Bool(_) => self.booleans += 1,
            Json::Number(_) => self.numbers += 1,
            Json::String(text) => {
                self.texts += 1;
                let day = text.get(..10).map(str::parse::<jiff::civil::Date>);
                self.times += usize::from(day.is_some_and(|it| it.is_ok()));
            }
            Json::Object(members) => {
                self.objects += 1;
                // No SQL can spell a name with a NUL.
                for (name, member) in members.iter().filter(|it| !it.0.contains('\0')) {
                    self.members.entry(name.clone()).or_default().add(member);
                }
            }
        }
    }

    fn leaves<'a>(&'a self, path: &[String], found: &mut Vec<(Vec<String>, &'a Self)>) {
        for (name, member) in &self.members {
            let path = [path, std::slice::from_ref(name)].concat();
            let is_structure = member.objects == member.count
                && (1..=MOST_MEMBERS).contains(&member.members.len());
            match is_structure && path.len() < DEEPEST {
                true => member.leaves(&path, found),
                false => found.push((path, member)),
            }
        }
    }

    /// A text of digits is never a number, so an id keeps its leading zeros.
    fn candidates(&self) -> &'static [Candidate] {
        match self.count {
            0 => &[],
            all if all == self.numbers => &*NUMBERS,
            all if all == self.booleans => &*BOOLEANS,
            all if all == self.times => &*TIMES,
            _ => &[],
        }
    }

    fn remark(&self) -> Option<&'static str> {
        let scalars = self.numbers + self.booleans + self.texts;
        match self.count {
            0 => Some("it was always null in the sample"),
            all if all == self.texts && all != self.times => None,
            _ if scalars == 0 => Some("it holds JSON"),
            _ => Some("no other type holds all of its values"),
        }
    }
}

pub(super) fn sample(
    session: &Session,
    request: &Request,
    roles: &Roles,
    notes: &mut Vec<String>,
) -> Result<Vec<Field>> {
    let not_json = |problem: Diagnostic| match problem.code {
        Code::Warehouse => {
            let (name, cause) = (&roles.payload.name, problem.message);
            let message = format!("cannot read {name} of {} as JSON: {cause}", request.label);
            Diagnostic::new(Code::InvalidData, message)
                .with_hint("correct the rows, or name another column with --payload")
        }
        _ => problem,
    };
    let seen = read(session, request, roles).map_err(|it| it.map(not_json))?;
    let mut leaves = Vec::new();
    seen.leaves(&[], &mut leaves);
    if leaves.is_empty() {
        notes.push("No payload has a field yet, so the model keeps the payload whole".to_owned());
        return Ok(Vec::new());
    }
    if leaves.len() > MOST_FIELDS {
        let all = leaves.len();
        notes.push(format!(
            "Of {all} fields, it has the {MOST_FIELDS} most common"
        ));
        leaves.sort_by_key(|(_, seen)| std::cmp::Reverse(seen.count));
        leaves.truncate(MOST_FIELDS);
    }
    decide(session, request, roles, leaves).map_err(|it| it.map(not_json))
}

/// The latest payloads have the newest fields, and the others those of the past.
fn read(session: &Session, request: &Request, roles: &Roles) -> Result<Seen> {
    let (dialect, rows, size) = (session.dialect(), request.rows, request.sample_size);
    let payload = dialect.quote(&roles.payload.name);
    let text = match roles.payload.family() {
        Family::Text(_) => "payload".to_owned(),
        _ => dialect.exact_text(&dialect.document("payload")),
    };
    let time = roles.arrived_at.or(roles.event_time);
    let latest = time.map(|it| format!("{} desc nulls last", dialect.quote(&it.name)));
    let scattered = dialect.row_hash(std::slice::from_ref(roles.id));
    let (mut seen, mut fault) = (Seen::default(), None);
    for order in latest.into_iter().chain([scattered]) {
        let sql = format!(
            "select {text}
            from (select {payload} as payload from {rows} where {payload} is not null order by {order} limit {size}) as sampled"
        );
        for text in session.texts(&sql)?.into_iter().flatten().flatten() {
            match serde_json::from_str(&text) {
                Ok(payload) => seen.add(&payload),
                Err(cause) => fault = Some(cause),
            }
        }
    }
    // Where there are fields, the warehouse judges the payloads when it reads those.
    match fault.filter(|_| seen.members.is_empty()) {
        Some(cause) => Err(Diagnostic::new(Code::Warehouse, cause.to_string()).into()),
        None => Ok(seen),
    }
}

fn decide(
    session: &Session,
    request: &Request,
    roles: &Roles,
    leaves: Vec<(Vec<String>, &Seen)>,
) -> Result<Vec<Field>> {
    let dialect = session.dialect();
    let payload = dialect.quote(&roles.payload.name);
    let values = leaves.iter().enumerate();
    let values =
        values.map(|(index, it)| format!("{} as f{index}", dialect.json_text(&payload, &it.0)));
    let misfits = leaves.iter().enumerate().flat_map(|(index, (_, seen))| {
        seen.candidates().iter().map(move |(_, pattern)| {
            let fits = dialect.matches(&format!("f{index}"), &format!("^({pattern})$"));
            format!(", count(case when not ({fits}) then 1 end)")
        })
    });
    // Counting a field reads every payload, so one that is not JSON shows now.
    let row = session.row(&format!(
        "select count(f0){} from (select {} from {}) as fields",
        misfits.format(""),
        values.format(", "),
        request.rows
    ))?;
    let mut next = 1;
    let field = |(path, seen): (Vec<String>, &Seen)| {
        let mut counted = seen.candidates().iter().zip(next..);
        next += seen.candidates().len();
        let fitting = counted.find(|(_, column)| row.count(*column) == 0);
        Field {
            path,
            data_type: fitting.map(|(candidate, _)| dialect.standard_type(candidate.0)),
            remark: seen.remark().filter(|_| fitting.is_none()),
        }
    };
    Ok(leaves.into_iter().map(field).collect())
}
