//! The process's record of open instances. Two instances on one file would lose each other's writes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::file_lock::Probes;
use super::instance::Instance;
use super::setup::{DatabaseFile, Setup};

/// The mutexes are std's, because parking_lot's share a table that a fork can leave locked.
#[derive(Default)]
pub(super) struct Registry {
    process: u32,
    instances: Mutex<HashMap<Arc<Setup>, Arc<Mutex<Instance>>>>,
    claimed: Mutex<Vec<DatabaseFile>>,
    pub(super) probes: Probes,
}

/// A forked child starts a registry of its own, and never touches or frees its parent's.
pub(super) fn current() -> &'static Registry {
    static CURRENT: AtomicPtr<Registry> = AtomicPtr::new(std::ptr::null_mut());
    let process = std::process::id();
    loop {
        let seen = CURRENT.load(Ordering::Acquire);
        // SAFETY: the pointer is null or comes from a box that is never freed.
        match unsafe { seen.as_ref() } {
            Some(registry) if registry.process == process => return registry,
            _ => {}
        }
        let fresh = Box::into_raw(Box::new(Registry {
            process,
            ..Registry::default()
        }));
        // The loser of a race leaks one empty registry.
        let _ = CURRENT.compare_exchange(seen, fresh, Ordering::AcqRel, Ordering::Acquire);
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Registry {
    /// The instance for a setup, open or not.
    pub(super) fn instance(&self, setup: &Arc<Setup>) -> Arc<Mutex<Instance>> {
        let mut instances = lock(&self.instances);
        instances
            .retain(|setup, instance| setup.memory.is_some() || Arc::strong_count(instance) > 1);
        Arc::clone(instances.entry(Arc::clone(setup)).or_default())
    }

    /// Lets an in-memory database close with its last connection.
    pub(super) fn forget(&self, setup: &Setup) {
        let instance = lock(&self.instances).remove(setup);
        drop(instance);
    }

    /// Reserves a file for one writing instance or any number of reading ones.
    pub(super) fn claim(&'static self, file: &DatabaseFile) -> Option<Claim> {
        let mut claimed = lock(&self.claimed);
        let conflicts =
            |other: &DatabaseFile| other.path == file.path && !(other.read_only && file.read_only);
        if claimed.iter().any(conflicts) {
            return None;
        }
        claimed.push(file.clone());
        Some(Claim {
            registry: self,
            file: file.clone(),
        })
    }
}

/// A file's reservation, which ends when this is dropped.
pub(super) struct Claim {
    registry: &'static Registry,
    file: DatabaseFile,
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut claimed = lock(&self.registry.claimed);
        if let Some(index) = claimed.iter().position(|file| *file == self.file) {
            claimed.swap_remove(index);
        }
    }
}
