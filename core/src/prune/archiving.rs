//! Archives relations by renaming them, restores them, and drops the archives that have expired.

use itertools::Itertools;
use jiff::Timestamp;

use super::{Archive, Candidate, OWN, PruneAction, PruneReason, Pruning};
use crate::diagnostic::{Code, Diagnostic, Error, Result};
use crate::state::digest;
use crate::warehouse::RelationKind;

impl Pruning<'_> {
    /// A clock that is set back does not shorten the grace.
    fn archiving_time(&self) -> Timestamp {
        self.now.max(crate::host::wall_clock())
    }

    /// Archives the orphans and those that are `named`, and drops the archives that have expired.
    pub(crate) fn apply(&self, candidates: &mut [Candidate], named: &[String]) -> Result<()> {
        let chosen: Vec<usize> = named
            .iter()
            .map(|it| find(candidates, it, false))
            .try_collect()?;
        for (position, candidate) in candidates.iter_mut().enumerate() {
            let (session, kind) = (self.logbook.session, candidate.listed.kind);
            if candidate.listed.expires_at.is_some_and(|it| it <= self.now) {
                let dropped = session.execute(&session.dialect().drop(&candidate.relation, kind));
                candidate.conclude(dropped.map(drop), PruneAction::Dropped)?;
            } else if candidate.listed.reason == PruneReason::Orphan || chosen.contains(&position) {
                let archived = self.archive(candidate);
                candidate.listed.expires_at = self
                    .archiving_time()
                    .checked_add(self.grace)
                    .ok()
                    .filter(|_| archived.is_ok());
                candidate.conclude(archived, PruneAction::Archived)?;
            }
        }
        Ok(())
    }

    /// The row comes first, so that a kill leaves no archive that nothing knows of.
    fn archive(&self, candidate: &Candidate) -> Result<()> {
        let (session, relation) = (self.logbook.session, &candidate.relation);
        let is_history = |it: &crate::warehouse::Column| it.name.eq_ignore_ascii_case("dbt_scd_id");
        if candidate.listed.reason == PruneReason::Unknown
            && candidate.listed.kind == RelationKind::Table
            && session.columns(relation)?.iter().any(is_history)
        {
            return Err(Error::new(
                Code::Warehouse,
                "it is a snapshot, whose history nothing could bring back",
            ));
        }
        let (relation_database, relation_schema, _) = self.key(relation).unwrap_or_default();
        let start: String = candidate
            .original
            .chars()
            .filter(|it| it.is_ascii_alphanumeric() || *it == '_')
            .take(32)
            .collect();
        let archived_as = format!(
            "{OWN}archive_{}_{start}",
            &digest([uuid::Uuid::new_v4()])[..8]
        )
        .to_lowercase();
        let name = session.dialect().identifier(&archived_as, true);
        self.logbook.append(&[Archive {
            relation_database,
            relation_schema,
            relation_name: candidate.original.clone(),
            archived_as,
            archived_at: self.archiving_time(),
        }])?;
        session
            .execute(
                &session
                    .dialect()
                    .rename(relation, candidate.listed.kind, &name),
            )
            .map(drop)
    }

    /// Of several archives of one name, the latest. The warehouse refuses a name that is taken.
    pub(crate) fn restore(&self, candidates: &mut [Candidate], name: &str) -> Result<()> {
        let (session, candidate) = (
            self.logbook.session,
            &mut candidates[find(candidates, name, true)?],
        );
        let original = session.dialect().identifier(&candidate.original, true);
        let renamed = session.execute(&session.dialect().rename(
            &candidate.relation,
            candidate.listed.kind,
            &original,
        ));
        candidate.conclude(renamed.map(drop), PruneAction::Restored)
    }
}

impl Candidate {
    fn conclude(&mut self, outcome: Result<()>, action: PruneAction) -> Result<()> {
        (self.listed.action, self.listed.error) = match outcome {
            Err(error) if error.code() == Code::Warehouse => {
                (PruneAction::Failed, error.into_iter().next())
            }
            other => other.map(|()| (action, None))?,
        };
        Ok(())
    }
}

fn find(candidates: &[Candidate], name: &str, is_archive: bool) -> Result<usize> {
    let of_kind = || {
        candidates
            .iter()
            .enumerate()
            .filter(|(_, it)| (it.listed.reason == PruneReason::Archive) == is_archive)
    };
    let found = of_kind()
        .filter(|(_, it)| {
            [&it.listed.name, &it.original]
                .iter()
                .any(|it| it.eq_ignore_ascii_case(name))
        })
        .collect_vec();
    let problem = |message| Diagnostic::new(Code::InvalidOption, message);
    match found.iter().max_by_key(|(_, it)| it.listed.expires_at) {
        Some((position, _)) if found.iter().map(|(_, it)| &it.listed.name).all_equal() => {
            Ok(*position)
        }
        Some(_) => Err(problem(format!("several relations are called '{name}'"))
            .with_hint("put its schema before it")
            .into()),
        None => {
            let what = if is_archive {
                "an archive"
            } else {
                "among the relations that may be pruned"
            };
            let hint = "`weirline prune` lists them; a source, a snapshot or another target's table never is, and a model only with --stale";
            Err(problem(format!("'{name}' is not {what}"))
                .with_near_match(name, of_kind().map(|(_, it)| &*it.listed.name), hint)
                .into())
        }
    }
}
