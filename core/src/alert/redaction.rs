//! Takes the values of rows out of an error, which warehouses quote in many ways.
//!
//! Only the words that the node's own file has, or that errors are made of, are kept. An error about
//! names also keeps all that it does not quote.

use foldhash::HashSet;
use regex::{Captures, Regex, regex};

use crate::diagnostic::{Code, Diagnostic};

const WORDS: &str = "a added after all allowed already an and any are argument array as at attempted bad batch be because
before bigint bool boolean by bytes can cannot cast casting character check closed column columns connection constraint
contains conversion convert converted could data date datetime day deadlock decimal denied destination detected did disk
divide division does double due duplicate during error exceeded exceeds exception execution exists expected failed failure
field file float for foreign format found from full function has have hook in index input insert int int32 int64 integer
internal interval into invalid io is it json key large length limit limits lock long loss malformed match matched maximum
memory merge more multiple must negative no not null number numeric of on one only operation or out overflow parse parsing
post pre precision primary python query quota raised range recognized relation resources result returned row rows runtime
same scalar scale second size smallint source space specified statement string subquery supported syntax table target text
than the this time timed timeout timestamp to token too transaction type unable unexpected unique unknown update used uuid
valid value values varchar varying violated violates violation was when where while with write zero";

/// How the messages start, or what they say, that come before any row has been read.
fn about_names() -> &'static Regex {
    regex!(
        r#"(?x)^(a\ (pre|post)-hook\ failed:\ )?(
        (Binder|Catalog|Parser)\ Error: | SQL\ compilation\ error | Unrecognized\ name: | Not\ found: | Access\ Denied: | Syntax\ error:
        | syntax\ error\ at | mismatched\ input | permission\ denied\ for | operator\ does\ not\ exist
        | (relation|column|function|schema|type|Table|Schema|Column)\ \S+\ (does\ not\ exist|cannot\ be\ resolved)$)"#
    )
}

/// The first line of an error, and its place. `sql` is what the node's author wrote.
pub(crate) fn without_values(problem: &Diagnostic, sql: &str) -> String {
    let line = problem.message.lines().next().unwrap_or_default();
    let may_quote_rows = matches!(
        problem.code,
        Code::Warehouse
            | Code::TemplateError
            | Code::PythonModel
            | Code::InvalidData
            | Code::InvalidSeed
            | Code::InvalidConfig
            | Code::Internal
    );
    let text = match (may_quote_rows, about_names().is_match(line)) {
        (true, false) => filtered(line, sql),
        (true, true) => regex!(r#"["'`].*["'`]"#)
            .replace_all(line, |it: &Captures| filtered(&it[0], sql))
            .into_owned(),
        (false, _) => line.to_owned(),
    };
    match (&problem.path, problem.line) {
        (Some(path), Some(line)) => format!("{text} ({path}:{line})"),
        _ => text,
    }
}

fn filtered(line: &str, sql: &str) -> String {
    let sql = sql.to_lowercase();
    let names = sql.split(|it: char| !it.is_alphanumeric() && it != '_');
    let known = HashSet::from_iter(WORDS.split_whitespace().chain(names));
    let word = |found: &Captures| {
        let lower = found[0].to_lowercase();
        let mut parts = lower.split(['-', '.']);
        if parts.all(|it| it.is_empty() || known.contains(it)) {
            found[0].to_owned()
        } else {
            "…".to_owned()
        }
    };
    let kept = regex!(r#"[^\s'"`,:;()\[\]{}=]+"#).replace_all(line, word);
    regex!("…( …)+").replace_all(&kept, "…").into_owned()
}
