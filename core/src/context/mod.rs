//! What templates see.

pub(crate) mod python;
