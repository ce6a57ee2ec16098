//! Refining, cut into pieces that each fit in one task.
//!
//! Where no column tells much, the bounds rule out little, and a node's picked rows can outgrow any machine. A
//! piece is a run of one column's shortlisted bins. The winner leads the contest of any piece that holds it, or
//! ties with the leader, so a last contest among the pieces' records finds it.

use serde::{Deserialize, Serialize};

use crate::data::Binning;
use crate::impurity::{COUNT, Formula};
use crate::split::binned::{Picked, refine_column};
use crate::split::{Candidate, Contest, Cut, GapSide, Terms};

/// About how large a picked row is: its value, its target, and its place in the sort.
const PICKED_BYTES: f64 = 24.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Piece {
    pub column: u32,
    pub marks: Vec<bool>,
    /// The tallies of the column's bins, of its gaps, and of the node.
    pub tallies: Vec<f64>,
    pub gaps: Vec<f64>,
    pub total: Vec<f64>,
    pub formula: Formula,
    /// The rows that the node holds per unit of its count: 1 unless some are divided.
    pub rows_per_count: f64,
}

impl Piece {
    /// The bins whose rows are needed.
    pub fn wanted(&self, binning: &Binning) -> Vec<bool> {
        self.marks.iter().enumerate().map(|(bin, &mark)| mark && binning.is_mixed(bin)).collect()
    }

    fn bytes_in(&self, bin: usize, binning: &Binning) -> usize {
        let count = if binning.is_mixed(bin) { self.tallies[bin * self.gaps.len() + COUNT] } else { 0.0 };
        (count * self.rows_per_count * PICKED_BYTES).ceil() as usize
    }

    fn marked(&self) -> impl Iterator<Item = usize> {
        (0..self.marks.len()).filter(|&bin| self.marks[bin])
    }

    /// Pieces of about `most` bytes at most, with their sizes. Neighbours share a bin, so no cut falls between.
    pub fn cut_up(&self, binning: &Binning, most: usize) -> Vec<(Self, usize)> {
        let mut runs = vec![(Vec::new(), 0)];
        for bin in self.marked() {
            let bytes = self.bytes_in(bin, binning);
            if let Some((run, held)) = runs.last()
                && let [_, .., last] = run[..]
                && held + bytes > most
            {
                runs.push((vec![last], self.bytes_in(last, binning)));
            }
            let (run, held) = runs.last_mut().expect("there is a run from the start");
            run.push(bin);
            *held += bytes;
        }
        let piece = |(run, bytes): (Vec<usize>, usize)| {
            let mut marks = vec![false; self.marks.len()];
            run.into_iter().for_each(|bin| marks[bin] = true);
            (Self { marks, ..self.clone() }, bytes)
        };
        runs.into_iter().map(piece).collect()
    }

    /// The tests in this piece that could win.
    pub fn refine(&self, terms: &Terms<'_>, binning: &Binning, picked: Option<Picked>) -> Vec<Candidate> {
        refine_column(terms, (self.column, binning), (&self.tallies, &self.gaps), &self.marks, picked)
            .into_records()
    }
}

/// The contest among the records of all a node's pieces, which are put back in the order of the tie rule.
pub fn last_contest(mut records: Vec<Candidate>, terms: &Terms<'_>) -> Contest {
    let place = |record: &Candidate| {
        let low = if let Cut::Between(low, _) = record.cut { low } else { 0.0 };
        ((record.column, record.side == GapSide::Left, record.cut == Cut::Known), low)
    };
    records.sort_by(|a, b| place(a).0.cmp(&place(b).0).then(place(a).1.total_cmp(&place(b).1)));
    let mut contest = Contest::new(terms);
    records.into_iter().for_each(|record| contest.offer(record));
    contest
}
