//! Which waiting questions go into the next pass, so that no task holds more than it may. None of this
//! affects the tree.

use std::collections::VecDeque;

use serde::Deserialize;

use super::batch::Job;
use super::report::Question;
use super::{Batch, Order, Recipe};

/// Handing a report from a part to a batch costs about as much as moving this many bytes.
const HANDOVER_BYTES: usize = 1 << 18;

/// The size of the work, and of the machines that share it.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capacity {
    /// The rows of the table.
    pub rows: usize,
    /// The parts that they lie in.
    pub parts: usize,
    /// How many tasks run at once.
    pub threads: usize,
    /// The most bytes of tallies in a part's report.
    pub tally_bytes: usize,
    /// The most bytes of rows that one batch is brought.
    pub batch_bytes: usize,
    /// The most bytes of rows that all the batches of a pass are brought.
    pub pass_bytes: usize,
    /// The most bytes of a node that is gathered.
    pub gather_bytes: usize,
}

impl Capacity {
    /// Whether a node fits in one task, and moving its rows costs less than tallying its whole subtree would.
    /// Either way it is charged for the share of a pass over the table that it fills.
    pub(super) fn gathers(&self, recipe: &Recipe, rows: f64, depth: usize) -> bool {
        let [bytes, table] = [rows, self.rows as f64].map(|rows| rows * recipe.row_bytes as f64);
        let levels = recipe.settings.limits.max_depth.map_or(64, |most| (most - depth).min(64));
        let tallies = (2f64.powi(levels as i32) - 1.0) * recipe.histogram_bytes() as f64;
        bytes <= self.gather_bytes as f64
            && bytes * (1.0 + table / self.pass_bytes as f64)
                <= tallies * (self.parts as f64 + table / self.tally_bytes as f64)
    }
}

/// One pass over the parts.
#[derive(Debug)]
pub struct Pass {
    /// For every part.
    pub order: Order,
    /// Each takes the report at its own place from every part.
    pub batches: Vec<Batch>,
    /// Whether the first batch is of tallies, whose sum is no larger than one of them, and so is best made in
    /// stages. The others are of rows.
    pub has_tallies: bool,
    /// The depth of the highest node that is asked about.
    pub depth: usize,
}

#[derive(Debug, Default)]
pub(super) struct Waiting {
    tallies: VecDeque<Job>,
    picks: VecDeque<Job>,
    gathers: VecDeque<Job>,
}

impl Waiting {
    pub fn push(&mut self, job: Job) {
        match job.question {
            Question::Pick { .. } => self.picks.push_back(job),
            Question::Gather => self.gathers.push_back(job),
            _ => self.tallies.push_back(job),
        }
    }

    /// The next pass's jobs: those that ask for tallies, and batches of those that ask for rows.
    pub fn take(&mut self, capacity: &Capacity) -> (Vec<Job>, Vec<Vec<Job>>) {
        let mut rows = take_up_to(&mut self.picks, capacity.pass_bytes);
        // New tallies wait for the picks of the last ones, so that pieces do not pile up here.
        if !self.picks.is_empty() {
            return (Vec::new(), into_batches(rows, capacity));
        }
        let room = capacity.pass_bytes.saturating_sub(bytes_of(&rows));
        if rows.is_empty() || self.gathers.front().is_some_and(|job| job.bytes <= room) {
            rows.extend(take_up_to(&mut self.gathers, room));
        }
        (take_up_to(&mut self.tallies, capacity.tally_bytes), into_batches(rows, capacity))
    }
}

fn bytes_of(jobs: &[Job]) -> usize {
    jobs.iter().map(|job| job.bytes).sum()
}

/// The first job, and as many more as fit.
fn take_up_to(jobs: &mut VecDeque<Job>, most: usize) -> Vec<Job> {
    let mut held = 0;
    let fit = jobs.iter().take_while(|job| {
        held += job.bytes;
        held <= most
    });
    let count = fit.count().max(1).min(jobs.len());
    jobs.drain(..count).collect()
}

/// A batch for each thread if the work is worth it, and more if those would be too large. The largest job goes
/// first, to the emptiest batch.
fn into_batches(mut jobs: Vec<Job>, capacity: &Capacity) -> Vec<Vec<Job>> {
    let worthwhile = bytes_of(&jobs) / (capacity.parts * HANDOVER_BYTES);
    let count = worthwhile.clamp(1, capacity.threads).min(jobs.len());
    let mut batches: Vec<(usize, Vec<Job>)> = (0..count).map(|_| (0, Vec::new())).collect();
    jobs.sort_by_key(|job| std::cmp::Reverse(job.bytes));
    for job in jobs {
        match batches.iter_mut().min_by_key(|(held, _)| *held) {
            Some((held, batch)) if batch.is_empty() || *held + job.bytes <= capacity.batch_bytes => {
                *held += job.bytes;
                batch.push(job);
            }
            _ => batches.push((job.bytes, vec![job])),
        }
    }
    batches.into_iter().map(|(_, batch)| batch).filter(|batch| !batch.is_empty()).collect()
}
