//! Random trees, which mix tests and gaps more freely than any one algorithm does.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sapwood::data::Kind;
use sapwood::tree::*;

/// Thresholds and cells are drawn from these, so that cells often lie on or next to a threshold.
pub const NUMBERS: [f64; 12] =
    [f64::NEG_INFINITY, -3.0, -0.5, -0.0, 0.1, 0.1f32 as f64, 1.0, 2.0, 2.5, 7.0, 1e300, f64::INFINITY];

pub struct Dice(TestRng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }

    pub fn header(&mut self) -> Header {
        let kinds = [Kind::Ordered, Kind::Ordered, Kind::Categorical(3), Kind::Categorical(8)];
        let mut kinds: Vec<Kind> = match self.below(3) {
            0 => vec![Kind::Ordered; 1 + self.below(5)],
            _ => (0..1 + self.below(5)).map(|_| self.pick(&kinds)).collect(),
        };
        // Too many categories for a lookup table.
        kinds.extend((self.below(4) == 0).then_some(Kind::Categorical(1 << 22)));
        let (task, criterion) = match self.pick(&[&[][..], &[], &[2], &[2], &[3], &[5, 1, 2], &[3, 6000]]) {
            [] => (Task::Regression { outputs: self.pick(&[1, 4]) }, Criterion::SquaredError),
            classes => (Task::Classification { classes: classes.to_vec() }, Criterion::Gini),
        };
        Header { kinds, task, criterion, class_tolerance: 1e-10 }
    }

    fn test(&mut self, kinds: &[Kind], groupings: &[Grouping]) -> (Test, u32) {
        let column = self.below(kinds.len());
        let (rule, ways) = match kinds[column] {
            Kind::Ordered => (Rule::AtMost(self.pick(&NUMBERS)), 2),
            Kind::Categorical(count) => {
                let grouping = self.pick(groupings);
                let codes: Vec<u32> =
                    (0..count.min(8)).filter(|code| code % 2 == 0 || self.below(2) == 0).collect();
                let (branches, ways) = match grouping {
                    Grouping::PerValue => (codes.iter().copied().zip(0..).collect(), codes.len() as u32),
                    Grouping::Subset => (codes.iter().map(|&code| (code, self.below(2) as u32)).collect(), 2),
                    Grouping::OneVsRest => (vec![(self.pick(&codes), 0)], 2),
                };
                (Rule::Categories(Box::new(CategoryMap { grouping, branches })), ways)
            }
        };
        (Test { column: column as u32, rule }, ways)
    }

    fn split(&mut self, kinds: &[Kind]) -> Split {
        let (mut test, mut ways) =
            self.test(kinds, &[Grouping::PerValue, Grouping::Subset, Grouping::OneVsRest]);
        if self.below(10) == 0 {
            (test.rule, ways) = (Rule::Known, 1);
        }
        let gaps = [Route::Branch(ways), Route::Branch(0), Route::Branch(1), Route::Divide, Route::Stop];
        let gap = self.pick(if ways == 1 { &gaps[..1] } else { &gaps });
        let branches = ways + u32::from(gap == Route::Branch(ways));
        let count = if (ways, branches) == (2, 2) { self.pick(&[0, 0, 0, 2]) } else { 0 };
        let surrogates = (0..count).map(|_| Surrogate {
            test: self.test(kinds, &[Grouping::Subset]).0,
            reversed: self.below(2) == 0,
            agreement: 0.7,
        });
        Split { test, branches, surrogates: surrogates.collect(), gap, gain: 0.1, between: None }
    }

    pub fn tree(&mut self) -> Tree {
        let header = self.header();
        let (mut builder, mut waiting) = (Builder::default(), vec![100.0 / 3.0]);
        let mut splits_left = self.pick(&[0, 1, 8, 150]);
        while let Some(weight) = waiting.pop() {
            let splits = splits_left > 0 && (waiting.is_empty() || self.below(2) == 0);
            let split = splits.then(|| self.split(&header.kinds));
            splits_left -= usize::from(splits);
            let branches = split.as_ref().map_or(0, |split| split.branches);
            let stays = if splits { self.pick(&[0.0, 0.25]) * weight } else { weight };
            let sizes: Vec<f64> = (0..branches).map(|_| self.pick(&[1.0, 1.0, 2.3])).collect();
            waiting.extend(sizes.iter().map(|size| (weight - stays) * size / sizes.iter().sum::<f64>()));

            let mut ended = Vec::new();
            for classes in header.task.class_ranges().filter(|_| stays > 0.0) {
                let mut chosen: Vec<usize> =
                    (0..3).map(|_| classes.start + self.below(classes.len())).collect();
                chosen.sort_unstable();
                let entry = |same: &[usize]| ClassWeight {
                    class: same[0] as u32,
                    weight: stays * same.len() as f64 / 3.0,
                };
                ended.extend(chosen.chunk_by(|a, b| a == b).map(entry));
            }
            let outputs = if let Task::Regression { outputs } = header.task { outputs } else { 0 };
            let values: Vec<f64> = (0..outputs).map(|_| self.below(1000) as f64 / 7.0 - 50.0).collect();
            builder.push(Summary { rows: 2.0, weight, impurity: 0.5 }, split, &ended, &values);
        }
        builder.finish(header).unwrap()
    }
}
