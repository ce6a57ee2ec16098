//! Absolute error, which no tally determines.
//!
//! A node's targets are ranked once. A Fenwick tree over the ranks then takes a row, or finds the median of
//! either side and the distance from it, in O(log n).

use std::cell::Cell;

use super::{Answers, Sample};
use crate::TOLERANCE;
use crate::data::{Entry, Kind, Sorter, Target};

/// A weight, and a weighted sum of values.
type Pair = [f64; 2];

/// One output of a node's rows, in order of value.
#[derive(Debug, Default)]
pub struct Ranking {
    /// Each row's place in that order.
    places: Vec<u32>,
    /// By place, measured from the median.
    values: Vec<f64>,
    /// The Fenwick tree of all the rows. Entry 0 is their total.
    all: Vec<Pair>,
    pub median: f64,
    /// The weighted distance of the rows from the median.
    pub mass: f64,
}

impl Ranking {
    pub fn new(
        answers: &Answers<'_>,
        ids: &[u32],
        sample: &Sample,
        output: usize,
        sorter: &mut Sorter,
    ) -> Self {
        let Target::Values { values, outputs } = answers.target else { return Self::default() };
        let raw: Vec<f64> =
            ids.iter().map(|&id| values[id as usize * outputs + output] * answers.value_scale).collect();
        let mut order = vec![Entry::default(); raw.len()];
        sorter.sort(&raw, Kind::Ordered, &mut order);

        let mut ranking = Self { places: vec![0; raw.len()], all: vec![[0.0; 2]], ..Self::default() };
        order.iter().zip(0..).for_each(|(entry, place)| ranking.places[entry.row as usize] = place);
        ranking.values = order.iter().map(|entry| raw[entry.row as usize]).collect();
        let weights = order.iter().map(|entry| sample.size(entry.row as usize).weight);
        let total: f64 = weights.clone().sum();
        ranking.median = middle(total, |wanted| {
            let mut below = 0.0;
            let passed = weights.clone().take_while(|weight| (below += weight, below < wanted).1).count();
            ranking.values[passed.min(raw.len() - 1)]
        });
        for (value, weight) in ranking.values.iter_mut().zip(weights) {
            *value -= ranking.median;
            ranking.mass += weight * value.abs();
            ranking.all.push([weight, weight * *value]);
            super::add(&mut ranking.all[0], &[weight, weight * *value]);
        }
        for at in 1..ranking.all.len() {
            let pair = ranking.all[at];
            ranking
                .all
                .get_mut(at + at.isolate_lowest_one())
                .into_iter()
                .for_each(|up| super::add(up, &pair));
        }
        ranking
    }

    fn insert(&self, tree: &mut [Pair], row: usize, weight: f64) {
        let place = self.places[row] as usize;
        let pair = [weight, weight * self.values[place]];
        super::add(&mut tree[0], &pair);
        let mut at = place + 1;
        while let Some(sums) = tree.get_mut(at) {
            super::add(sums, &pair);
            at += at.isolate_lowest_one();
        }
    }

    /// The value at which the weight of a set reaches `wanted`, and the sums below that value.
    #[inline(always)]
    fn descend(&self, wanted: f64, tree: impl Fn(usize) -> Pair) -> (f64, Pair) {
        let (mut passed, mut below) = (0, [0.0; 2]);
        for step in (0..=self.values.len().ilog2()).rev() {
            let next = passed + (1 << step);
            if next < self.values.len() {
                let [weight, sum] = tree(next);
                let further = (next, [below[0] + weight, below[1] + sum]);
                (passed, below) =
                    std::hint::select_unpredictable(further.1[0] < wanted, further, (passed, below));
            }
        }
        (self.values[passed], below)
    }

    #[inline(always)]
    fn mass_of(&self, tree: impl Fn(usize) -> Pair) -> f64 {
        let [weight, sum] = tree(0);
        let (median, [weight_below, sum_below]) = self.descend(weight / 2.0, tree);
        median * (2.0 * weight_below - weight) + sum - 2.0 * sum_below
    }

    fn median_of(&self, tree: impl Fn(usize) -> Pair) -> f64 {
        self.median + middle(tree(0)[0], |wanted| self.descend(wanted, &tree).0)
    }
}

/// The median: halfway between two values where the weight divides evenly between them.
fn middle(weight: f64, value_reaching: impl Fn(f64) -> f64) -> f64 {
    value_reaching(weight * (0.5 - TOLERANCE)).midpoint(value_reaching(weight * (0.5 + TOLERANCE)))
}

fn less(whole: &[Pair], part: &[Pair], at: usize) -> Pair {
    [whole[at][0] - part[at][0], whole[at][1] - part[at][1]]
}

/// The two sides of a moving cut, for every output.
#[derive(Debug, Default)]
pub struct MedianSweep {
    whole: Vec<Vec<Pair>>,
    left: Vec<Vec<Pair>>,
    /// No more than the mass of the two sides: the last one found, less what the rows moved since could remove.
    least_mass: Cell<f64>,
}

impl MedianSweep {
    /// Judges all the rows but those `left_out`, and returns their mass.
    pub fn cover(&mut self, rankings: &[Ranking], sample: &Sample, left_out: &[Entry]) -> f64 {
        self.whole.resize(rankings.len(), Vec::new());
        self.left.resize(rankings.len(), Vec::new());
        let masses = rankings.iter().zip(&mut self.whole).map(|(ranking, whole)| {
            whole.clone_from(&ranking.all);
            for row in left_out.iter().map(|entry| entry.row as usize) {
                ranking.insert(whole, row, -sample.size(row).weight);
            }
            ranking.mass_of(|at| whole[at])
        });
        masses.sum()
    }

    /// Empties the left side.
    pub fn restart(&mut self) {
        self.least_mass.set(0.0);
        for (left, whole) in self.left.iter_mut().zip(&self.whole) {
            left.clear();
            left.resize(whole.len(), [0.0; 2]);
        }
    }

    /// Moves rows to the left side.
    pub fn add(&mut self, rankings: &[Ranking], sample: &Sample, rows: &[Entry]) {
        for (ranking, left) in rankings.iter().zip(&mut self.left) {
            for row in rows.iter().map(|entry| entry.row as usize) {
                let (weight, value) = (sample.size(row).weight, ranking.values[ranking.places[row] as usize]);
                ranking.insert(left, row, weight);
                // The left side cannot lose mass, and the right loses at most the row's distance from its median.
                let farthest =
                    (value - ranking.values[0]).max(ranking.values[ranking.values.len() - 1] - value);
                *self.least_mass.get_mut() -= weight * farthest;
            }
        }
    }

    /// The mass of the two sides together.
    pub fn mass(&self, rankings: &[Ranking]) -> f64 {
        let sides = rankings.iter().zip(&self.whole).zip(&self.left);
        let mass = sides
            .map(|((r, whole), left)| r.mass_of(|at| left[at]) + r.mass_of(|at| less(whole, left, at)))
            .sum();
        self.least_mass.set(mass);
        mass
    }

    /// A floor under [`MedianSweep::mass`] that costs nothing.
    pub fn least_mass(&self) -> f64 {
        self.least_mass.get()
    }

    /// The first output's median on each side.
    pub fn medians(&self, rankings: &[Ranking]) -> (f64, f64) {
        let (whole, left) = (&self.whole[0], &self.left[0]);
        (rankings[0].median_of(|at| left[at]), rankings[0].median_of(|at| less(whole, left, at)))
    }
}
