//! Picks the rows of shortlisted bins, and finds the exact best cut among them.

use serde::{Deserialize, Serialize};

use super::bound::{Prospect, Shortlist};
use super::sieve::Sieve;
use super::zoom::{Zoomed, zoom};
use super::{Binned, Histogram};
use crate::data::{Binning, Bins, Entry, Kind, RowSpan, Rows, Sorter};
use crate::impurity::{COUNT, Formula, Sample};
use crate::split::scan::{Stretch, scan_stretches};
use crate::split::sweep::{Gaps, Sweep};
use crate::split::{Contest, Scratch, Terms};
use crate::{Result, Run};

/// The rows in some bins of one column: their values, targets and weights.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Picked {
    pub(super) column: u32,
    pub(super) values: Vec<f64>,
    pub(super) sample: Sample,
}

impl Picked {
    /// Picks the rows that [`Shortlist::wanted`] asks for.
    pub fn from_rows(
        data: Binned<'_>,
        rows: &Rows,
        wanted: &[(u32, Vec<bool>)],
        formula: &Formula,
        run: &Run,
    ) -> Result<Vec<Self>> {
        let bundle_of = |column: &u32| data.bins.seats[*column as usize].bundle;
        let sieves = Vec::from_iter(
            wanted
                .chunk_by(|a, b| bundle_of(&a.0) == bundle_of(&b.0))
                .map(|wanted| Sieve::new(data.bins, wanted)),
        );
        let from_chunk = |chunk: RowSpan<'_>| {
            let pick = |(column, positions): (u32, Vec<u32>)| {
                let (rows, mut values) = (chunk.pick(&positions), Vec::new());
                data.table.gather(column as usize, &rows.ids, &mut values);
                Self { column, values, sample: Sample::of(data.answers, rows.span(), formula) }
            };
            run.map(&sieves, |sieve| Vec::from_iter(sieve.positions(chunk.ids).map(pick)))
        };
        let chunks = run.map(rows.chunks().filter(|_| !wanted.is_empty()), from_chunk)?;
        chunks
            .into_iter()
            .try_fold(Vec::new(), |all, more| Ok(Self::join(all, more?.into_iter().flatten().collect())))
    }

    /// Joins the picks from two sets of rows. Either may be empty.
    pub fn join(mut first: Vec<Self>, second: Vec<Self>) -> Vec<Self> {
        if first.is_empty() {
            return second;
        }
        for (first, second) in first.iter_mut().zip(second) {
            first.values.extend(second.values);
            first.sample.append(&second.sample);
        }
        first
    }
}

impl Shortlist {
    /// Offers every test that could win to the contest.
    pub fn refine(
        self,
        terms: &Terms<'_>,
        bins: &Bins,
        histogram: &Histogram,
        picked: Vec<Picked>,
        contest: &mut Contest,
    ) -> Result<()> {
        let mut picked = picked.into_iter().peekable();
        let tasks = self
            .entries
            .into_iter()
            .map(|(column, prospect)| (column, prospect, picked.next_if(|p| p.column == column)));
        let contests = terms.run.map(tasks, |(column, prospect, picked)| match prospect {
            Prospect::Searched(contest) => contest,
            Prospect::Bins(marks) => {
                let (own, tallies) =
                    ((column, &bins.binnings[column as usize]), histogram.column(bins, column as usize));
                let zoomed = (self.floor.zip(picked.as_ref()))
                    .and_then(|(floor, picked)| zoom(terms, own, tallies, (&marks, floor), picked));
                match zoomed {
                    Some(Zoomed { binning, tallies: finer, marks, picked }) => {
                        refine_column(terms, (column, &binning), (&finer, tallies.1), &marks, Some(picked))
                    }
                    None => refine_column(terms, own, tallies, &marks, picked),
                }
            }
        })?;
        contests.into_iter().for_each(|later| contest.merge(later));
        terms.run.check()
    }
}

/// The contest among the cuts in and between a column's marked bins. `picked` has the rows of the mixed ones.
pub fn refine_column(
    terms: &Terms<'_>,
    (column, binning): (u32, &Binning),
    (tallies, gaps): (&[f64], &[f64]),
    marks: &[bool],
    picked: Option<Picked>,
) -> Contest {
    let nothing = || Picked { column, values: Vec::new(), sample: Sample::new(terms.formula.clone()) };
    let mut picked = picked.unwrap_or_else(nothing);
    picked.sample.spell_out_two_classes();
    let terms = &Terms { sample: &picked.sample, ..*terms };
    let mut sorted = vec![Entry::default(); picked.values.len()];
    Sorter::default().sort(&picked.values, Kind::Ordered, &mut sorted);
    let value_of = |entry: &Entry| picked.values[entry.row as usize];

    let mut rest = &sorted[..];
    let occupied = tallies.chunks_exact(gaps.len()).enumerate().filter(|(_, tally)| tally[COUNT] > 0.0);
    let stretch = |(bin, tally): (usize, _)| match (marks[bin], binning.is_mixed(bin)) {
        (false, _) => Stretch::Skipped(tally),
        (true, false) => Stretch::Value(binning.top(bin), tally),
        (true, true) => {
            let rows;
            (rows, rest) = rest.split_at(rest.partition_point(|entry| value_of(entry) <= binning.top(bin)));
            Stretch::Rows(rows, tally)
        }
    };
    let stretches: Vec<Stretch<'_>> = occupied.map(stretch).collect();

    let (mut contest, mut scratch) = (Contest::new(terms), Scratch::default());
    if !stretches.is_empty() {
        let sweep = &mut Sweep::new(terms, picked.column, Gaps::Tally(gaps), &mut scratch.sides);
        scan_stretches(sweep, stretches.iter(), value_of, &mut contest);
        contest.close_column(terms);
    }
    contest
}
