//! The threads, cancellation and progress of one piece of work.
//!
//! A finished run leaves its threads for the next one, since starting them takes as long as a small fit. A
//! forked child has none of its parent's threads, so they are marked with the process that owns them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::prelude::*;

use crate::{Error, Result};

/// Where work runs, and how another thread watches or stops it.
#[derive(Debug, Default)]
pub struct Run {
    pool: Option<rayon::ThreadPool>,
    state: Arc<State>,
}

#[derive(Debug, Default)]
struct State {
    cancelled: AtomicBool,
    finished_trees: AtomicU64,
}

/// The threads of the last run, and their process. It is only ever tried: a fork may have copied it locked.
static IDLE: Mutex<Option<(u32, rayon::ThreadPool)>> = Mutex::new(None);

/// The stack of a thread, which takes on other tasks while it waits for its own.
const STACK: usize = 16 << 20;

impl Drop for Run {
    fn drop(&mut self) {
        if let (Some(pool), Ok(mut idle)) = (self.pool.take(), IDLE.try_lock())
            && let Some((process, older)) = idle.replace((std::process::id(), pool))
            && process != std::process::id()
        {
            std::mem::forget(older);
        }
    }
}

/// Progress is counted in this many steps per tree.
const STEPS: f64 = (1u64 << 44) as f64;

impl Run {
    /// Work on this many threads. With one, or if the system refuses more, it runs on the caller's.
    pub fn new(threads: usize) -> Self {
        let suits = |(process, pool): &mut (u32, rayon::ThreadPool)| {
            *process == std::process::id() && pool.current_num_threads() == threads
        };
        let reuse = || Some(IDLE.try_lock().ok()?.take_if(suits)?.1);
        let build = || rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK).build().ok();
        let pool = (threads > 1).then(|| reuse().or_else(build)).flatten();
        Self { pool, state: Arc::default() }
    }

    /// How many threads share the work.
    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, rayon::ThreadPool::current_num_threads)
    }

    /// Makes the work end soon with [`Error::Cancelled`].
    pub fn cancel(&self) {
        self.state.cancelled.store(true, Relaxed);
    }

    /// How many trees have been grown, counting a part for the share of its weight that is in leaves.
    pub fn progress(&self) -> f64 {
        self.state.finished_trees.load(Relaxed) as f64 / STEPS
    }

    /// Calls `work` on one of the run's threads, so that the parallel steps inside it start at once.
    pub fn enter<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Calls `work` on another thread, and meanwhile `watch` on this one at every `interval`. If that fails, the
    /// work is cancelled and the failure is returned.
    pub fn watched<R: Send, E>(
        &self,
        work: impl FnOnce() -> R + Send,
        interval: Duration,
        mut watch: impl FnMut() -> std::result::Result<(), E>,
    ) -> std::result::Result<R, E> {
        let (sender, receiver) = channel();
        let task = move || drop(sender.send(work()));
        let mut wait = || loop {
            match receiver.recv_timeout(interval) {
                Err(RecvTimeoutError::Timeout) => watch().inspect_err(|_| self.cancel())?,
                ended => return Ok(ended.ok()),
            }
        };
        let result = match &self.pool {
            Some(pool) => pool.in_place_scope(|scope| (scope.spawn(|_| task()), wait()).1),
            None => std::thread::scope(|scope| (scope.spawn(task), wait()).1),
        };
        result.map(|result| result.expect("the scope passes on a panic"))
    }

    /// Fails once the work is cancelled.
    pub(crate) fn check(&self) -> Result<()> {
        if self.state.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Records that this share of a tree is finished.
    pub(crate) fn advance(&self, share: f64) {
        self.state.finished_trees.fetch_add((share * STEPS) as u64, Relaxed);
    }

    /// The same work, for a part of it that is to stay on one thread.
    pub(crate) fn alone(&self) -> Self {
        Self { pool: None, state: self.state.clone() }
    }

    /// Does two things, side by side if there are threads.
    pub(crate) fn join<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match &self.pool {
            Some(pool) => pool.join(first, second),
            None => (first(), second()),
        }
    }

    /// Applies `work` to each item, in parallel, and keeps their order. Stops early when cancelled.
    pub fn map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        let step = |item| self.check().map(|()| work(item));
        match &self.pool {
            Some(pool) => {
                let items: Vec<T> = items.into_iter().collect();
                if items.len() < 2 {
                    return items.into_iter().map(step).collect();
                }
                pool.install(|| items.into_par_iter().with_max_len(1).map(step).collect())
            }
            None => items.into_iter().map(step).collect(),
        }
    }
}
