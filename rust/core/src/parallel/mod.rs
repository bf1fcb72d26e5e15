//! Parallel execution: thread count, thread pool and cancellation.

mod cores;
mod pool;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

pub use cores::{count_available_cores, default_thread_count};
use pool::Pool;

use crate::{Error, Result, memory};

/// The minimum work per thread, in units of about one nanosecond, that amortizes its wake-up.
const WORK_PER_THREAD: usize = 150_000;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The thread limit and the interrupt handler of a call.
///
/// Results are independent of the thread count. The calling thread is one of the workers, and runs
/// small jobs without the pool.
pub struct Workers {
    threads: usize,
    stopped: AtomicBool,
    poller: Option<InterruptPoller>,
}

struct InterruptPoller {
    should_stop: Box<dyn Fn() -> bool + Send + Sync>,
    caller: ThreadId,
    started: Instant,
    polled_intervals: AtomicU64,
}

impl Default for Workers {
    /// Uses [`default_thread_count`] threads.
    fn default() -> Self {
        Self::new(default_thread_count())
    }
}

impl Workers {
    /// Uses at most `threads` threads.
    pub fn new(threads: usize) -> Self {
        Self { threads: threads.max(1), stopped: AtomicBool::new(false), poller: None }
    }

    /// Polls `should_stop` on the calling thread every 50 ms while tasks run. Once it returns true,
    /// the call fails with [`Error::Interrupted`].
    pub fn interruptible(mut self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.poller = Some(InterruptPoller {
            should_stop: Box::new(should_stop),
            caller: thread::current().id(),
            started: Instant::now(),
            polled_intervals: AtomicU64::new(0),
        });
        self
    }

    /// Returns [`Error::Interrupted`] after an interrupt. Long tasks call it every few
    /// milliseconds.
    pub(crate) fn check_interrupt(&self) -> Result<()> {
        if let Some(poller) = &self.poller
            && poller.caller == thread::current().id()
            && !self.stopped.load(Relaxed)
        {
            let intervals = poller.started.elapsed().div_duration_f64(POLL_INTERVAL) as u64;
            if poller.polled_intervals.swap(intervals, Relaxed) < intervals
                && (poller.should_stop)()
            {
                self.stopped.store(true, Relaxed);
            }
        }
        match self.stopped.load(Relaxed) {
            true => Err(Error::Interrupted),
            false => Ok(()),
        }
    }

    /// Amortized [`Self::check_interrupt`] for tight loops: accumulates `work` in `pending_work`, and checks
    /// about once per millisecond.
    #[inline(always)]
    pub(crate) fn check_interrupt_after(
        &self,
        pending_work: &mut usize,
        work: usize,
    ) -> Result<()> {
        *pending_work += work + 1;
        if *pending_work < 1 << 20 {
            return Ok(());
        }
        *pending_work = 0;
        self.check_interrupt()
    }

    /// Returns the thread count for `work`, measured in units of about one nanosecond.
    pub(crate) fn choose_thread_count(&self, work: usize) -> usize {
        (work / WORK_PER_THREAD).clamp(1, self.threads)
    }

    /// Runs `task` on every item and returns the results in order, or the earliest error.
    ///
    /// `work` is the estimated total cost of all tasks. Tasks start in order.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        work: usize,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        task: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (results, _) = self.map_with(work, items, || Ok(()), |(), item| task(item))?;
        Ok(results)
    }

    /// Like [`Self::map`], with one mutable state per thread. Also returns the states, in
    /// unspecified order.
    pub(crate) fn map_with<T: Send, S: Send, R: Send>(
        &self,
        work: usize,
        items: impl IntoIterator<Item = T, IntoIter: Send>,
        new_state: impl Fn() -> Result<S> + Sync,
        task: impl Fn(&mut S, T) -> Result<R> + Sync,
    ) -> Result<(Vec<R>, Vec<S>)> {
        let items = items.into_iter();
        let max_tasks = items.size_hint().1.unwrap_or(usize::MAX);
        let queue = Mutex::new(items.enumerate());
        let failed = AtomicBool::new(false);
        let next = || queue.lock().ok().filter(|_| !failed.load(Relaxed))?.next();
        let finished = Mutex::new((Vec::new(), Vec::new()));

        self.run_on_threads(self.choose_thread_count(work).min(max_tasks), &|| {
            let mut state = None;
            let mut results = Vec::new();
            while let Some((position, item)) = next() {
                let result = self.check_interrupt().and_then(|()| match &mut state {
                    Some(state) => task(state, item),
                    None => task(state.insert(new_state()?), item),
                });
                failed.fetch_or(result.is_err(), Relaxed);
                results.push((position, result));
            }
            let mut finished = finished.lock().expect("the mutex is not poisoned");
            finished.0.append(&mut results);
            finished.1.extend(state);
        })?;

        let (mut results, states) = finished.into_inner().expect("no thread panicked");
        results.sort_unstable_by_key(|&(position, _)| position);
        let mut ordered = memory::with_capacity(results.len())?;
        for (_, result) in results {
            ordered.push(result?);
        }
        Ok((ordered, states))
    }

    /// Sorts `items` in parallel. The sort is unstable.
    pub(crate) fn sort<T: Ord + Send>(&self, items: &mut [T]) -> Result<()> {
        let work = items.len().saturating_mul(10);
        let mut parts = vec![items];
        while parts.len() < self.choose_thread_count(work) {
            let halves = self.map(work, parts, |part| {
                let middle = part.len() / 2;
                part.select_nth_unstable(middle);
                Ok(<[_; 2]>::from(part.split_at_mut(middle)))
            })?;
            parts = halves.into_flattened();
        }
        self.map(work, parts, |part| {
            part.sort_unstable();
            Ok(())
        })?;
        Ok(())
    }

    fn run_on_threads(&self, threads: usize, body: &(dyn Fn() + Sync)) -> Result<()> {
        if threads <= 1 {
            body();
            return Ok(());
        }
        Pool::get_or_create(self.threads - 1)?.prepare_workers().in_place_scope(|scope| {
            // The channel disconnects when the last worker drops its sender.
            let (sender, receiver) = mpsc::channel::<()>();
            for sender in vec![sender; threads - 1] {
                scope.spawn(move |_| {
                    body();
                    drop(sender);
                });
            }
            body();
            while receiver.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                // An interrupt sets `stopped`, which the workers and the final check read.
                let _ = self.check_interrupt();
            }
        });
        self.check_interrupt()
    }
}

/// Splits `0..len` into consecutive ranges of at most `step` elements.
pub(crate) fn split_range(len: usize, step: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    (0..len).step_by(step.max(1)).map(move |start| start..len.min(start + step.max(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn map_preserves_item_order() {
        let squares = Workers::new(3).map(usize::MAX, 0..1000_u64, |item| Ok(item * item));
        assert_eq!(squares, Ok((0..1000).map(|item| item * item).collect()));
    }

    #[test]
    fn map_returns_the_error_of_the_lowest_index() {
        let result = Workers::new(3).map(usize::MAX, 0..1000, |item| match item {
            ..500 => Ok(()),
            _ => Err(Error::Invalid(item.to_string())),
        });
        assert_eq!(result, Err(Error::Invalid("500".into())));
    }

    #[test]
    fn parallel_sort_matches_sequential_sort() {
        let mut items: Vec<u32> = (0..100_000).map(|index| index * 7919 % 1000).collect();
        let mut expected = items.clone();
        expected.sort_unstable();
        assert_eq!(Workers::new(3).sort(&mut items), Ok(()));
        assert_eq!(items, expected);
    }

    #[test]
    fn small_jobs_stay_on_the_calling_thread() {
        let thread_ids = Workers::new(3).map(100, 0..100, |_| Ok(thread::current().id()));
        assert_eq!(thread_ids, Ok(vec![thread::current().id(); 100]));
    }

    #[test]
    fn interrupt_cancels_infinite_tasks() {
        let workers = Workers::new(2).interruptible(|| true);
        let result = workers.map(usize::MAX, 0..2, |_| -> Result<()> {
            loop {
                workers.check_interrupt()?;
            }
        });
        assert_eq!(result, Err(Error::Interrupted));
    }
}
