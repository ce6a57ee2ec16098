//! The search of columns with few categories, in nodes that are too small for a histogram of every column.
//!
//! Tallying such a column afresh at each node costs less than keeping a sorted list of it. The tallies also
//! give a ceiling, the gain of a branch per value, so that most columns need no further look.

use super::binned::{Binned, Counts, Job};
use super::categories::many_way_ceiling;
use super::{Contest, Judging, Scratch, Terms};
use crate::Result;
use crate::data::{BUNDLE, Bins};
use crate::impurity::COUNT;
use crate::tree::Criterion;
use crate::vector::widened;

/// The most categories in a column that is tallied.
pub const MOST_CATEGORIES: u32 = 32;
/// Threads share the bundles of a node with at least this many rows.
const SHARED_ROWS: usize = 8_000;

/// What a node's rows come to in one bundle: counts if they serve, and otherwise tallies.
#[derive(Debug, Default)]
struct Sums {
    counts: Counts,
    tallies: Vec<f64>,
}

#[derive(Debug, Default)]
pub struct Buffers {
    bundles: Vec<Sums>,
    ceilings: Vec<f64>,
    sizes: Vec<f64>,
    scores: Vec<f64>,
}

/// Offers the tests of the rising `columns`, which come first in the bundles, among the rows `ids`.
#[inline]
pub fn search(
    terms: &Terms<'_>,
    (data, ids): (Binned<'_>, &[u32]),
    columns: &[u32],
    scratch: &mut Scratch,
    contest: &mut Contest,
) -> Result<()> {
    let is_overall = terms.rules.judging == Judging::Overall;
    if is_overall && !contest.admits(columns[0], terms.ceiling) {
        return Ok(());
    }
    let Scratch { tallied: Buffers { bundles, ceilings, sizes, scores }, sides, groups, .. } = scratch;
    bundles.resize_with(columns.len().div_ceil(BUNDLE), Sums::default);
    let mut jobs = data
        .bins
        .bundles
        .iter()
        .zip(columns.chunks(BUNDLE).map(<[u32]>::len))
        .map(|bundle| Job::new(data, bundle, ids, terms.sample))
        .peekable();
    let is_counted =
        terms.formula.shape.criterion == Criterion::Gini && jobs.peek().is_some_and(Job::can_count);
    let sum = |(job, sums): (Job<'_>, &mut Sums)| {
        if is_counted { job.count(&mut sums.counts) } else { job.tally(&mut sums.tallies) }
    };
    if ids.len() < SHARED_ROWS {
        jobs.zip(&mut *bundles).for_each(sum);
    } else {
        terms.run.map(jobs.zip(&mut *bundles), sum)?;
    }

    let (width, bins_of) = (terms.total.len(), |column: u32| data.bins.seats[column as usize].bins.clone());
    // A bin is never parted, so one that is fuller than this leaves too few rows for a second branch.
    let fullest = terms.total[COUNT] - terms.least.count.max(0.5);
    ceilings.clear();
    for (sums, columns) in bundles.iter().zip(columns.chunks(BUNDLE)).take_while(|_| is_overall) {
        if is_counted {
            widened(
                #[inline(always)]
                || sums.counts.score_by_gini(sizes, scores),
            );
        }
        ceilings.extend(columns.iter().map(|&column| bins_of(column)).map(|bins| {
            let ceiling = if !is_counted {
                let tallies = &sums.tallies[bins.start * width..bins.end * width];
                let (known, gaps) = tallies.split_at(tallies.len() - width);
                many_way_ceiling(terms, known, gaps)
            } else if sizes[bins.clone()].iter().any(|&size| size > fullest) {
                f64::NEG_INFINITY
            } else {
                terms.mass + scores[bins].iter().sum::<f64>()
            };
            ceiling.min(terms.ceiling)
        }));
    }
    let mut search = |at: usize, contest: &mut Contest| {
        let (Sums { counts, tallies }, bins) = (&mut bundles[at / BUNDLE], bins_of(columns[at]));
        let tallies = if is_counted {
            counts.write(bins, tallies);
            tallies
        } else {
            &tallies[bins.start * width..bins.end * width]
        };
        groups.search_bins(terms, columns[at], tallies.split_at(tallies.len() - width), sides, contest);
    };
    if is_overall {
        contest.sift(ceilings, |at| columns[at], search);
    } else {
        (0..columns.len()).for_each(|at| search(at, contest));
        contest.findings.sort_by_key(|finding| finding.candidate.column);
    }
    terms.run.check()
}

/// Finds the place of each of the rows `ids` under a split of a tallied column, given that of a value.
#[inline]
pub fn place(bins: &Bins, column: usize, ids: &[u32], place_of: impl Fn(f64) -> u32, places: &mut [u32]) {
    const UNKNOWN: u32 = u32::MAX;
    let seat = &bins.seats[column];
    let (codes, gap) = (&bins.bundles[seat.bundle].codes[..], seat.bins.len() - 1);
    let mut by_code = [UNKNOWN; MOST_CATEGORIES as usize + 1];
    for (place, &id) in places.iter_mut().zip(ids) {
        let code = usize::from(codes[id as usize][seat.lane % BUNDLE]);
        if by_code[code] == UNKNOWN {
            by_code[code] = place_of(if code == gap { f64::NAN } else { code as f64 });
        }
        *place = by_code[code];
    }
}
