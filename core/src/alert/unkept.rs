//! Incidents while the warehouse cannot hold them. A file in the target folder does, until it can.

use std::path::PathBuf;

use itertools::Itertools;

use super::delivery::Delivery;
use super::incidents::{Desk, Notice, listed, open};
use super::{Incidents, Observation, Post};
use crate::diagnostic::Result;
use crate::host;
use crate::state::digest;

impl Desk<'_> {
    fn file(&self) -> PathBuf {
        let name = format!("incidents_{}.json", &digest([self.logbook.target])[..12]);
        self.loaded.folder().join(self.target_path).join(name)
    }

    /// Each is open, and has reached all its channels.
    fn unkept(&self) -> Vec<Notice> {
        let bytes = std::fs::read(self.file()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Tells of each change. Where the file cannot be written either, the next call tells again.
    pub(crate) fn announce(&self, seen: &[Observation], post: &Post<'_>) -> Incidents {
        let mut notices = self.unkept();
        let mut added = self.changes(&notices, seen, true);
        for notice in &mut added {
            // So that a service which knows incidents by their ids takes repeats as one.
            let id = digest([
                self.logbook.project,
                self.logbook.target,
                &notice.alert.node_id,
                &format!("{:?}", notice.alert.kind),
            ]);
            (notice.alert.incident_id, notice.incident_id) = (id.clone(), id);
        }
        let (sent, undelivered) = post.send_all(added.iter().flat_map(Notice::letters));
        let arrivals = sent.iter().counts_by(|it| &it.0.notice_id);
        let has_arrived = |it: &&Notice| {
            arrivals
                .get(&it.notice_id)
                .is_some_and(|count| *count == it.channels.len())
        };
        notices.extend(added.iter().filter(has_arrived).cloned());
        if !sent.is_empty() {
            _ = host::replace_file(&self.file(), |out| {
                Ok(serde_json::to_writer(out, &open(&notices))?)
            });
        }
        Incidents {
            sent: sent.len() as u64,
            undelivered,
            ..listed(&notices)
        }
    }

    pub(super) fn adopt_unkept(&self) -> Result<()> {
        let notices = self.unkept();
        if !notices.is_empty() {
            Delivery::record(
                self.logbook,
                &notices.iter().flat_map(Notice::letters).collect_vec(),
            )?;
            self.logbook.append(&notices)?;
            _ = std::fs::remove_file(self.file());
        }
        Ok(())
    }
}
