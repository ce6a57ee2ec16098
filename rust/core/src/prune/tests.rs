//! Facts about pruning, on trees grown from small random tables.

use proptest::prelude::*;

use super::*;
use crate::data::{Column, Examples, Kind, Table, Target};
use crate::grow::{Algorithm, Grower, Missing, Settings};
use crate::tree::Tree;
use crate::{Error, Run};

/// Two ordered columns and one of four categories, with three classes.
#[derive(Debug)]
struct Sample {
    columns: [Vec<f64>; 3],
    labels: Vec<u32>,
}

impl Sample {
    fn with<R>(&self, work: impl FnOnce(&Examples) -> R) -> R {
        let columns = self.columns.iter().map(|cells| Column::from(cells.as_slice())).collect();
        let kinds = vec![Kind::Ordered, Kind::Ordered, Kind::Categorical(4)];
        let table = Table::new(self.labels.len(), columns, kinds).unwrap();
        work(&Examples::new(&table, Target::Classes { labels: &self.labels, counts: &[3] }, None).unwrap())
    }

    /// The class changes every `run` rows along the first column, which makes a tree as deep as it is wide.
    fn striped(rows: u32, run: u32) -> Self {
        let columns =
            [(0..rows).map(f64::from).collect(), vec![0.0; rows as usize], vec![0.0; rows as usize]];
        Self { columns, labels: (0..rows).map(|row| row / run % 2).collect() }
    }
}

fn samples(rows: std::ops::Range<usize>) -> impl Strategy<Value = Sample> {
    prop::collection::vec(([0..9u32, 0..9u32, 0..5u32], 0..6u32), rows).prop_map(|rows| {
        let cell = |value: u32, gap| if value == gap { f64::NAN } else { f64::from(value) };
        let column = |at: usize, gap| rows.iter().map(|(cells, _)| cell(cells[at], gap)).collect();
        let labels =
            rows.iter().map(|(cells, noise)| if *noise < 3 { *noise } else { cells[0] / 3 }).collect();
        Sample { columns: [column(0, 9), column(1, 8), column(2, 4)], labels }
    })
}

fn any_settings() -> impl Strategy<Value = Settings> {
    use {Algorithm::*, Missing::*};
    let pairs = vec![
        (Cart, Learned),
        (Cart, Fractional),
        (Cart, Stop),
        (Id3, Branch),
        (J48, Fractional),
        (J48, Impute),
    ];
    prop::sample::select(pairs).prop_map(|(algorithm, missing)| Settings {
        algorithm,
        missing,
        ..Settings::default()
    })
}

fn grow(examples: &Examples, settings: &Settings) -> Tree {
    let run = Run::default();
    Grower::new(examples, settings, &run).unwrap().grow(None, &run).unwrap()
}

/// The errors and leaves of every subtree with the same root.
fn all_subtrees(tree: &Tree) -> Vec<(f64, usize)> {
    let losses = Losses::of_training_classes(tree, Scoring::Error);
    let mut below = vec![Vec::new(); tree.node_count()];
    for node in (0..tree.node_count()).rev() {
        if tree.split(node).is_some() {
            below[node] = tree.children(node).fold(vec![(losses.stopped(node).sum, 0)], |sums, child| {
                let with = |&(errors, leaves): &(f64, usize)| {
                    below[child]
                        .iter()
                        .map(move |&(more, added): &(f64, usize)| (errors + more, leaves + added))
                };
                sums.iter().flat_map(with).collect()
            });
        }
        below[node].push((losses.as_leaf(node).sum, 1));
    }
    below.swap_remove(0)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_alpha_gives_the_smallest_minimiser(sample in samples(2..16), settings in any_settings()) {
        let tree = sample.with(|examples| grow(examples, &settings));
        let (links, subtrees) = (WeakestLinks::new(&tree, Cost::Error).unwrap(), all_subtrees(&tree));
        let alphas = links.alphas();
        prop_assert!(alphas[0] == 0.0 && alphas.is_sorted_by(|a, b| a < b));
        for (&alpha, leaves) in alphas.iter().zip(links.leaves(&alphas)) {
            let total = |&(errors, leaves): &(f64, usize)| errors / tree.summary(0).weight + alpha * leaves as f64;
            let least = subtrees.iter().map(total).fold(f64::INFINITY, f64::min);
            let smallest = subtrees.iter().filter(|subtree| total(subtree) < least + 1e-9).map(|subtree| subtree.1).min();
            prop_assert_eq!((Some(leaves), leaves), (smallest, links.prune(alpha).leaf_count()));
        }
    }

    #[test]
    fn the_losses_of_batches_add_up(sample in samples(10..60), settings in any_settings()) {
        sample.with(|examples| {
            let tree = grow(examples, &settings);
            let measure = |rows| Losses::measure(&tree, examples, rows, Some(Scoring::Brier), &Run::default()).unwrap();
            let rows = Vec::from_iter(0..sample.labels.len() as u32);
            let sum = measure(Some(&rows[..7])) + Losses::from_slice(&tree, &measure(Some(&rows[7..])).to_vec()).unwrap();
            assert!(sum.to_vec().iter().zip(measure(None).to_vec()).all(|(a, b)| (a - b).abs() < 1e-9));
        });
    }

    #[test]
    fn threads_change_nothing(sample in samples(50..300), settings in any_settings()) {
        let [alone, shared] = [1, 3].map(|threads| sample.with(|examples| {
            let (run, folds) = (Run::new(threads), Folds::Shuffled { count: 4, seed: 7 });
            let raised = error_based(&grow(examples, &settings), &settings, Some(examples), ErrorBased::default(), &run);
            (raised.unwrap(), cross_validate(examples, &settings, &Choice::default(), folds, &run).unwrap())
        }));
        prop_assert_eq!(alone, shared);
    }

    #[test]
    fn raising_keeps_every_row_and_leaves_nothing_to_prune(sample in samples(20..200), settings in any_settings()) {
        sample.with(|examples| {
            let prune = |tree| error_based(tree, &settings, Some(examples), ErrorBased::default(), &Run::default()).unwrap();
            let grown = grow(examples, &settings);
            let pruned = prune(&grown);
            let kept: f64 = pruned.ended_in(pruned.subtree(0)).iter().map(|entry| entry.weight).sum();
            assert!((kept - sample.labels.len() as f64).abs() < 1e-9);
            assert_eq!(prune(&pruned).node_count(), pruned.node_count());
        });
    }
}

#[test]
fn a_very_deep_tree_needs_no_deep_stack() {
    let prune = || {
        Sample::striped(6000, 6).with(|examples| {
            let (settings, run) = (Settings::default(), Run::default());
            let tree = grow(examples, &settings);
            assert_eq!(tree.depth(), 999);
            let raised = error_based(&tree, &settings, Some(examples), ErrorBased::default(), &run).unwrap();
            assert_eq!(raised.leaf_count(), 1000);
            assert_eq!(WeakestLinks::new(&tree, Cost::Error).unwrap().prune(1.0).leaf_count(), 1);
        })
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(prune).unwrap().join().unwrap();
}

#[test]
fn a_cancelled_run_prunes_nothing() {
    Sample::striped(60, 6).with(|examples| {
        let (settings, run) = (Settings::default(), Run::default());
        let tree = grow(examples, &settings);
        run.cancel();
        let raised = error_based(&tree, &settings, Some(examples), ErrorBased::default(), &run);
        assert_eq!(raised, Err(Error::Cancelled));
        assert_eq!(Losses::measure(&tree, examples, None, None, &run), Err(Error::Cancelled));
    });
}

#[test]
fn dealing_the_shuffled_rows_shares_out_each_class() {
    let sample = Sample::striped(100, 30);
    let [order, other] = [0, 1].map(|seed| sample.with(|examples| hold_out::shuffled(examples, seed)));
    assert_ne!(order, other);
    for fold in 0..10 {
        assert_eq!(order[fold..].iter().step_by(10).map(|&row| sample.labels[row as usize]).sum::<u32>(), 4);
    }
}
