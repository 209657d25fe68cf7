//! What an input's rows, counted by when they arrived, say has changed since a model read it.

use jiff::Timestamp;

use crate::state::{Arrivals, Regions};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arrived {
    Nothing,
    /// New rows lie only after this time.
    After(Timestamp),
    /// New rows lie at or after this time.
    Since(Timestamp),
    /// No keys can be named. The text completes a sentence about the input.
    Unknown(&'static str),
}

/// `recounted` has today's rows in the regions of `old`. An input that `is_replaced` on every run
/// makes no promise to only gain rows, so a higher count proves nothing about those it had.
pub(crate) fn compare(
    old: &Arrivals,
    new: &Arrivals,
    recounted: &Regions,
    is_replaced: bool,
) -> Arrived {
    if old.identity != new.identity {
        return Arrived::Unknown("was rebuilt");
    }
    let [settled, overlap, ahead] =
        [0, 1, 2].map(|region| !old.regions[region].agrees(&recounted[region]));
    let only_gained = |region: usize| {
        let (had, has) = (old.regions[region].rows, recounted[region].rows);
        has > had && (had == 0 || !is_replaced)
    };
    if settled && only_gained(0) {
        return Arrived::Unknown(
            "has new rows that are stamped more than arrival_lag before its watermark",
        );
    }
    if settled || (overlap && !only_gained(1)) || (ahead && !only_gained(2)) {
        return Arrived::Unknown("has lost or changed rows that were already read");
    }
    match (overlap, ahead) {
        (true, _) => Arrived::Since(old.since),
        (false, true) => Arrived::After(old.watermark),
        (false, false) => Arrived::Nothing,
    }
}
