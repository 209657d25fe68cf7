//! Keeps the host's own DuckDB connections off a file that weirline has open, and the reverse.
//!
//! DuckDB takes POSIX locks, which belong to the whole process: a second open within it succeeds
//! and loses data. Linux has locks that belong to one open file, and they conflict with POSIX locks
//! even within a process. Windows refuses the second open by itself.

#[cfg(not(target_os = "linux"))]
pub(super) use elsewhere::{FileLock, Probes};
#[cfg(target_os = "linux")]
pub(super) use linux::{FileLock, Probes};

#[cfg(not(target_os = "linux"))]
mod elsewhere {
    use super::super::setup::DatabaseFile;

    #[derive(Default)]
    pub(crate) struct Probes {}

    pub(crate) struct FileLock;

    impl Probes {
        pub(crate) fn holder(&self, _: &DatabaseFile) -> Option<i32> {
            None
        }
    }

    impl FileLock {
        pub(crate) fn take_over(_: &DatabaseFile) -> Option<Self> {
            None
        }
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::MetadataExt;
    use std::sync::Mutex;
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicI32};

    use libc::{F_OFD_GETLK, F_OFD_SETLK, F_RDLCK, F_SETLK, F_UNLCK, F_WRLCK, c_int};

    use super::super::registry::lock;
    use super::super::setup::DatabaseFile;

    const FREE: c_int = -1;

    /// The descriptors that hold locks. A forked child closes its copies, which would otherwise
    /// keep the files locked after the parent is killed.
    static HELD: [AtomicI32; 1024] = [const { AtomicI32::new(FREE) }; 1024];

    /// Descriptors of files that others hold, by device and inode. They stay open, because to
    /// close any descriptor of a file drops the POSIX lock that the host may have on it.
    #[derive(Default)]
    pub(crate) struct Probes(Mutex<HashMap<(u64, u64), File>>);

    impl Probes {
        /// The id of the process whose lock stands in the way; not positive where it is unknown.
        pub(crate) fn holder(&self, database: &DatabaseFile) -> Option<i32> {
            let metadata = database.path.metadata().ok()?;
            let identity = (metadata.dev(), metadata.ino());
            let mut probes = lock(&self.0);
            let parked = probes.remove(&identity);
            let file = parked.or_else(|| File::open(&database.path).ok())?;
            let holder = |kind| {
                let found = control(&file, F_OFD_GETLK, kind, 0)?;
                (c_int::from(found.l_type) != F_UNLCK).then_some(found.l_pid)
            };
            let (anyone, in_the_way) = (holder(F_WRLCK), holder(kind(database)));
            if anyone.is_some() {
                probes.insert(identity, file);
            }
            in_the_way
        }
    }

    pub(crate) struct FileLock {
        file: File,
        slot: Option<&'static AtomicI32>,
    }

    impl FileLock {
        /// Replaces the lock that DuckDB has just taken. Its first byte stays as it is, so that no
        /// other process slips in meanwhile, and so that those who wait are told this one's id.
        pub(crate) fn take_over(database: &DatabaseFile) -> Option<Self> {
            let mut options = File::options();
            options.read(true).write(!database.read_only);
            let file = options.open(&database.path).ok()?;
            let slot = close_in_children(&file);
            let is_taken = control(&file, F_SETLK, F_UNLCK, 1)
                .and_then(|_| control(&file, F_OFD_SETLK, kind(database), 1));
            if is_taken.is_none() {
                control(&file, F_SETLK, kind(database), 0);
            }
            Some(Self { file, slot })
        }
    }

    impl Drop for FileLock {
        fn drop(&mut self) {
            // Closing is not enough while a child that is being spawned shares the descriptor.
            control(&self.file, F_OFD_SETLK, F_UNLCK, 0);
            if let Some(slot) = self.slot {
                slot.store(FREE, SeqCst);
            }
        }
    }

    fn kind(database: &DatabaseFile) -> c_int {
        if database.read_only { F_RDLCK } else { F_WRLCK }
    }

    /// One locking command, on the bytes from `start` on.
    fn control(file: &File, command: c_int, kind: c_int, start: u8) -> Option<libc::flock> {
        // SAFETY: `flock` holds only integers, for which zero is valid.
        let mut range: libc::flock = unsafe { std::mem::zeroed() };
        range.l_type = kind as _;
        range.l_start = start.into();
        // SAFETY: the descriptor is open, and these commands take a pointer to one `flock`.
        let status = unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut range) };
        (status == 0).then_some(range)
    }

    fn close_in_children(file: &File) -> Option<&'static AtomicI32> {
        static IS_REGISTERED: AtomicBool = AtomicBool::new(false);
        if !IS_REGISTERED.swap(true, SeqCst) {
            // SAFETY: the handler uses only atomics and `close`, which are safe after a fork.
            unsafe { libc::pthread_atfork(None, None, Some(close_held)) };
        }
        let descriptor = file.as_raw_fd();
        HELD.iter().find(|slot| {
            slot.compare_exchange(FREE, descriptor, SeqCst, SeqCst)
                .is_ok()
        })
    }

    extern "C" fn close_held() {
        for slot in &HELD {
            let descriptor = slot.swap(FREE, SeqCst);
            if descriptor != FREE {
                // SAFETY: its `FileLock` belongs to the parent, and is never dropped in the child.
                unsafe { libc::close(descriptor) };
            }
        }
    }
}
