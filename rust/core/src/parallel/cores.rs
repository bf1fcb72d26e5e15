//! The default thread count.

/// Returns the number of usable cores, given the CPU affinity and the cgroup quota.
#[cfg(target_os = "linux")]
pub fn count_available_cores() -> usize {
    use std::cell::Cell;

    thread_local! {
        /// Reading the cgroup quota is slower than a small job, so the result is cached until the
        /// number of cores in the affinity mask changes.
        static CACHED: Cell<(u32, usize)> = const { Cell::new((u32::MAX, 1)) };
    }
    let allowed = rustix::thread::sched_getaffinity(None).map_or(0, |cores| cores.count());
    if CACHED.get().0 != allowed {
        CACHED.set((allowed, query_parallelism()));
    }
    CACHED.get().1
}

/// Returns the number of usable cores.
#[cfg(not(target_os = "linux"))]
pub fn count_available_cores() -> usize {
    query_parallelism()
}

fn query_parallelism() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Returns [`count_available_cores`], capped by `OMP_NUM_THREADS`, which joblib and Dask set in their workers.
pub fn default_thread_count() -> usize {
    let variable = std::env::var("OMP_NUM_THREADS").unwrap_or_default();
    let outermost = variable.split(',').next().unwrap_or_default();
    match outermost.trim().parse() {
        Ok(cap @ 1..) => count_available_cores().min(cap),
        _ => count_available_cores(),
    }
}
