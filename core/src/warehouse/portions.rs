//! Cuts a list into requests of a size that a server takes.

use itertools::Itertools;

/// A portion ends at `most_items`, or with the item that brings it to `most_bytes`.
pub(crate) fn portions<T>(
    items: impl Iterator<Item = T>,
    most_items: usize,
    most_bytes: usize,
    size: impl Fn(&T) -> usize,
) -> impl Iterator<Item = Vec<T>> {
    items.batching(move |rest| {
        let mut bytes = 0;
        let fits = |it: &T| {
            bytes += size(it);
            bytes < most_bytes
        };
        let portion = rest
            .take(most_items)
            .take_while_inclusive(fits)
            .collect_vec();
        (!portion.is_empty()).then_some(portion)
    })
}
