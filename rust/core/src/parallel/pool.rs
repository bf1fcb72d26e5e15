//! The worker thread pool of a calling thread.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::rc::Rc;

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// A thread-local pool. A global pool would need a lock, which `fork` can copy while it is held.
pub(super) struct Pool {
    process: u32,
    threads: ManuallyDrop<ThreadPool>,
    #[cfg(target_os = "linux")]
    affinity: affinity::Affinity,
}

thread_local! {
    static POOL: RefCell<Option<Rc<Pool>>> = const { RefCell::new(None) };
}

impl Pool {
    pub fn get_or_create(size: usize) -> Result<Rc<Self>> {
        let process = std::process::id();
        POOL.with_borrow_mut(|cached| match cached {
            Some(pool) if pool.process == process && pool.threads.current_num_threads() == size => {
                Ok(pool.clone())
            }
            _ => {
                let threads = ThreadPoolBuilder::new()
                    .num_threads(size)
                    .thread_name(|index| format!("fastig-{index}"))
                    .build()
                    .map_err(|error| Error::Threads(error.to_string()))?;
                let pool = Self {
                    process,
                    #[cfg(target_os = "linux")]
                    affinity: affinity::Affinity::new(&threads),
                    threads: ManuallyDrop::new(threads),
                };
                Ok(cached.insert(Rc::new(pool)).clone())
            }
        })
    }

    /// Updates the workers' CPU affinity and returns the pool.
    pub fn prepare_workers(&self) -> &ThreadPool {
        #[cfg(target_os = "linux")]
        self.affinity.exclude_current_core();
        &self.threads
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A forked child inherits the pool but not its threads, and would deadlock on their locks.
        if self.process == std::process::id() {
            // SAFETY: this is the only drop of the field, which is not used afterwards.
            unsafe { ManuallyDrop::drop(&mut self.threads) }
        }
    }
}

/// Linux often schedules a woken thread on the waker's core, and may not migrate it before the call
/// ends. The workers' affinity mask is therefore the caller's, minus the caller's current core.
#[cfg(target_os = "linux")]
mod affinity {
    use std::cell::Cell;

    use rayon::ThreadPool;
    use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_getcpu, sched_setaffinity};

    pub struct Affinity {
        workers: Vec<Pid>,
        cores: Cell<Option<CpuSet>>,
    }

    impl Affinity {
        pub fn new(threads: &ThreadPool) -> Self {
            Self { workers: threads.broadcast(|_| gettid()), cores: Cell::new(None) }
        }

        pub fn exclude_current_core(&self) {
            let Ok(mut cores) = sched_getaffinity(None) else {
                return;
            };
            if cores.count() > 1 {
                cores.unset(sched_getcpu());
            }
            if self.cores.replace(Some(cores)) != Some(cores) {
                for &worker in &self.workers {
                    // A failure affects only performance.
                    let _ = sched_setaffinity(Some(worker), &cores);
                }
            }
        }
    }
}
