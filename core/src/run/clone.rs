//! Makes a node's relation show the rows of its relation in another environment.
//!
//! No hook runs and nothing is granted: a statement on a view can write to the table behind it.

use std::time::Instant;

use foldhash::HashSet;

use super::independent::{Finding, Independent};
use super::{RunResult, Status, schemas};
use crate::diagnostic::{Code, Error, Result};
use crate::manifest::Node;
use crate::plan::overrides::never_called_by_clone;
use crate::warehouse::{Dialect, Relation, RelationKind, Session};

pub(crate) struct Clones<'a> {
    pub(crate) original: &'a (dyn Fn(&Node) -> Option<Relation> + Sync),
    /// Every relation of the other environment.
    pub(crate) protected: Vec<Relation>,
}

impl Clones<'_> {
    pub(crate) fn make(&self, work: &Independent<'_>) -> Result<RunResult> {
        let (started, runtime) = (Instant::now(), &work.compiler.runtime);
        let dialect = &**runtime.environment.dialect();
        let protected: HashSet<_> = self
            .protected
            .iter()
            .map(|it| folded(it, dialect))
            .collect();
        work.announce(0);
        schemas::create_missing(work.compiler, false)?;
        let results = work.each(|node, session| {
            let Some(original) = (self.original)(node) else {
                return left("the state does not have it");
            };
            if protected.contains(&folded(&node.relation, dialect)) {
                return left("its relation belongs to the state");
            }
            match session.relation_kind(&node.relation)? {
                Some(_) if !runtime.invocation.full_refresh => left("it exists"),
                existing => {
                    Error::check(never_called_by_clone(node, &runtime.manifest.macros))?;
                    clone(session, &original, &node.relation, existing)
                }
            }
        })?;
        runtime.pool.close();
        let results = results.into_iter().map(|(result, _)| result).collect();
        let seconds = started.elapsed().as_secs_f64();
        Ok(RunResult::of(
            runtime.invocation.id.clone(),
            results,
            seconds,
        ))
    }
}

fn left(why: &str) -> Finding<()> {
    Ok((Status::Success, format!("not cloned: {why}"), ()))
}

fn clone(
    session: &Session,
    original: &Relation,
    destination: &Relation,
    existing: Option<RelationKind>,
) -> Finding<()> {
    let dialect = session.dialect();
    // Without transactions the old relation goes first. The original has all that is wanted.
    let (swapped, dropped) = match session.has_transactions() {
        true => (existing, None),
        false => (None, existing),
    };
    let built = match swapped {
        Some(_) => destination.sibling(format!("clone__dbt_tmp{}", uuid::Uuid::new_v4().simple())),
        None => destination.clone(),
    };
    let (statement, kind) = match session.relation_kind(original)? {
        Some(RelationKind::Table) => dialect.clone_relation(original, &built),
        Some(_) => {
            let query = format!("select * from {original}");
            (dialect.create_view_as(&built, &query), RelationKind::View)
        }
        None => {
            let message = format!("the state's relation {original} does not exist");
            return Err(Error::new(Code::UnknownReference, message));
        }
    };
    session.begin()?;
    if let Some(old) = dropped {
        session.execute(&dialect.drop(destination, old))?;
    }
    session.execute(&statement)?;
    if let Some(old) = swapped {
        session.with(|connection| dialect.swap(connection, (&built, kind), (destination, old)))?;
    }
    session.commit()?;
    session.pool().record(destination, kind);
    let made = if kind == RelationKind::View {
        "view"
    } else {
        "clone"
    };
    Ok((Status::Success, format!("{made} of {original}"), ()))
}

fn folded(relation: &Relation, dialect: &dyn Dialect) -> Vec<String> {
    relation.parts().map(|part| dialect.fold(part)).collect()
}
