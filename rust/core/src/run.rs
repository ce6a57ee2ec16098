//! The threads, cancellation and progress of one piece of work.
//!
//! Each piece of work owns its threads and ends them, so a forked child inherits none to wait on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;

use crate::{Error, Result};

/// Where work runs, and how another thread watches or stops it.
#[derive(Debug, Default)]
pub struct Run {
    pool: Option<rayon::ThreadPool>,
    cancelled: AtomicBool,
    finished_trees: AtomicU64,
}

/// Progress is counted in this many steps per tree.
const STEPS: f64 = (1u64 << 44) as f64;

impl Run {
    /// Work on this many threads. With one, or if the system refuses more, it runs on the caller's.
    pub fn new(threads: usize) -> Self {
        let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok();
        Self { pool: (threads > 1).then(build).flatten(), ..Self::default() }
    }

    /// How many threads share the work.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads)
    }

    /// Makes the work end soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// How many trees have been grown, counting a part for the share of its weight that is in leaves.
    pub fn progress(&self) -> f64 {
        self.finished_trees.load(Relaxed) as f64 / STEPS
    }

    /// Calls `work` on one of the run's threads, so that the parallel steps inside it start at once.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Fails once the work is cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Records that this share of a tree is finished.
    pub(crate) fn advance(&self, share: f64) {
        self.finished_trees.fetch_add((share * STEPS) as u64, Relaxed);
    }

    /// Applies `work` to each item, in parallel, and keeps their order. Stops early when cancelled.
    pub(crate) fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        let step = |item| self.check().map(|()| work(item));
        match &self.pool {
            Some(pool) => {
                let items: Vec<T> = items.into_iter().collect();
                pool.install(|| items.into_par_iter().with_max_len(1).map(step).collect())
            }
            None => items.into_iter().map(step).collect(),
        }
    }
}
