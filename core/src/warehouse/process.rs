//! Keeps a forked child away from its parent's connections.

use crate::diagnostic::{Code, Error, Result};

/// A value that only the process which made it may use or drop. A forked child that closed its
/// parent's database would checkpoint it, and wait for threads that it does not have.
pub(super) struct ProcessBound<T> {
    process: u32,
    value: Option<T>,
}

impl<T> ProcessBound<T> {
    pub(super) fn new(value: T) -> Self {
        Self {
            process: std::process::id(),
            value: Some(value),
        }
    }

    /// The value, which in a forked child is an error.
    pub(super) fn own(&mut self) -> Result<&mut T> {
        let message = "this connection belongs to the process that this one was forked from";
        self.get()
            .ok_or_else(|| Error::new(Code::Connection, message))
    }

    /// The value, except in a forked child.
    pub(super) fn get(&mut self) -> Option<&mut T> {
        let is_ours = self.process == std::process::id();
        self.value.as_mut().filter(|_| is_ours)
    }
}

impl<T> Drop for ProcessBound<T> {
    fn drop(&mut self) {
        if self.get().is_none() {
            std::mem::forget(self.value.take());
        }
    }
}
