//! Stops the statements of one call.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::Interrupt;
use crate::diagnostic::{Code, Error, Result};

#[derive(Default)]
pub(crate) struct Stop {
    requested: AtomicBool,
    interrupts: Mutex<Vec<Interrupt>>,
}

impl Stop {
    /// A statement may start just after its interrupt, so repeat this until the work has ended.
    pub(crate) fn request(&self) {
        self.requested.store(true, Ordering::SeqCst);
        for interrupt in self.interrupts.lock().iter() {
            interrupt();
        }
    }

    /// Interrupts again, if a request stands.
    pub(crate) fn repeat(&self) {
        let interrupts = self.interrupts.lock();
        if self.is_requested() {
            interrupts.iter().for_each(|interrupt| interrupt());
        }
    }

    /// Lets statements run again, once the work that was to stop has ended.
    pub(crate) fn withdraw(&self) {
        let _no_repeat = self.interrupts.lock();
        self.requested.store(false, Ordering::SeqCst);
    }

    pub(crate) fn is_requested(&self) -> bool {
        self.requested.load(Ordering::SeqCst)
    }

    pub(crate) fn check(&self) -> Result<()> {
        match self.is_requested() {
            true => Err(Error::new(Code::Cancelled, "the call was cancelled")),
            false => Ok(()),
        }
    }

    /// `interrupt` answers requests for as long as the guard lives.
    pub(crate) fn watch(self: &Arc<Self>, interrupt: Interrupt) -> Watched {
        self.interrupts.lock().push(Arc::clone(&interrupt));
        Watched {
            stop: Arc::clone(self),
            interrupt,
        }
    }
}

pub(crate) struct Watched {
    stop: Arc<Stop>,
    interrupt: Interrupt,
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.stop
            .interrupts
            .lock()
            .retain(|other| !Arc::ptr_eq(other, &self.interrupt));
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(Code::Cancelled, "the statement was cancelled")
}
