//! The grower finds the best split, and the same tree by every road.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRng};
use sapwood::data::{Column, Examples, Kind, Table, Target};
use sapwood::grow::{Algorithm, Grower, Limits, Missing, SearchPath, Settings, grow};
use sapwood::tree::{Criterion, Tree};
use sapwood::{Error, Run};

/// A made-up table: continuous, heavy-tailed with gaps, few-valued, small integers, and two of categories.
struct Data {
    floats: [Vec<f64>; 3],
    integers: [Vec<i32>; 3],
    values: Vec<f64>,
    labels: Vec<u32>,
    classes: [u32; 1],
    weights: Option<Vec<f64>>,
}

impl Data {
    fn new(rows: usize, classes: u32, is_weighted: bool, random: &mut TestRng) -> Self {
        let mut column = |shape: &dyn Fn(f64) -> f64| -> Vec<f64> {
            (0..rows).map(|_| shape(f64::from(random.next_u32()) / f64::from(u32::MAX))).collect()
        };
        let heavy = |u: f64| if (u * 1e3).fract() < 0.15 { f64::NAN } else { (12.0 * u).exp() };
        let floats = [column(&|u| u), column(&heavy), column(&|u| (u * 9.0).floor() / 10.0)];
        let integers = [(200.0, 90), (7.0, 1), (300.0, 0)]
            .map(|(span, shift)| column(&|u| u * span).iter().map(|&x| x as i32 - shift).collect::<Vec<_>>());
        let noise = column(&|u| u);
        let value =
            |row: usize| floats[0][row] + floats[2][row] + noise[row] + f64::from(integers[1][row] & 1) / 2.0;
        let values: Vec<f64> = (0..rows).map(value).collect();
        let labels = values.iter().map(|value| (value / 3.31 * f64::from(classes)) as u32).collect();
        Self {
            floats,
            integers,
            values,
            labels,
            classes: [classes],
            weights: is_weighted.then(|| column(&|u| 0.1 + u)),
        }
    }

    fn table(&self) -> Table<'_> {
        let floats = self.floats.iter().map(|cells| Column::from(&cells[..]));
        let columns = floats.chain(self.integers.iter().map(|cells| Column::from(&cells[..]))).collect();
        let kinds = [[Kind::Ordered; 4].as_slice(), &[Kind::Categorical(6), Kind::Categorical(301)]].concat();
        Table::new(self.values.len(), columns, kinds).unwrap()
    }

    fn examples<'a>(&'a self, table: &'a Table<'a>, criterion: Criterion) -> Examples<'a> {
        let target = match criterion {
            Criterion::Gini | Criterion::Entropy => {
                Target::Classes { labels: &self.labels, counts: &self.classes }
            }
            _ => Target::Values { values: &self.values, outputs: 1 },
        };
        Examples::new(table, target, self.weights.as_deref()).unwrap()
    }
}

fn data(rows: std::ops::Range<usize>) -> impl Strategy<Value = Data> {
    (rows, 2..5u32, any::<bool>()).prop_perturb(|(rows, classes, is_weighted), mut random| {
        Data::new(rows, classes, is_weighted, &mut random)
    })
}

impl std::fmt::Debug for Data {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} rows in {:?} classes", self.values.len(), self.classes)
    }
}

fn settings() -> impl Strategy<Value = Settings> {
    use {Algorithm::*, Criterion::*, Missing::*};
    let choices = [
        (Cart, Gini, Learned),
        (Cart, Gini, Fractional),
        (Cart, Entropy, Learned),
        (Cart, SquaredError, Learned),
        (Cart, SquaredError, Stop),
        (Cart, Poisson, Impute),
        (Id3, Entropy, Branch),
        (J48, Entropy, Fractional),
        (Textbook, Entropy, Stop),
    ];
    (prop::sample::select(choices.to_vec()), 1..4u32).prop_map(|((algorithm, criterion, missing), least)| {
        let limits = Limits { max_depth: Some(7), min_samples_leaf: least.into(), ..Limits::default() };
        Settings { algorithm, criterion: Some(criterion), missing, limits, ..Settings::default() }
    })
}

fn first_difference(a: &Tree, b: &Tree) -> Option<String> {
    let differs = |&node: &usize| {
        [a, b]
            .map(|tree| tree.split(node).map(|split| (&split.test, split.gap)))
            .windows(2)
            .any(|pair| pair[0] != pair[1])
    };
    (0..a.node_count())
        .find(differs)
        .map(|node| format!("{:?}: {:?} against {:?}", a.summary(node), a.split(node), b.split(node)))
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_search_path_gives_the_same_tests(data in data(3_500..6_000), settings in settings()) {
        let table = data.table();
        let examples = data.examples(&table, settings.criterion.unwrap());
        let by = |search_path| grow(&examples, &Settings { search_path, ..settings.clone() }, &Run::default()).unwrap();
        let sorted = by(SearchPath::Sorted);
        prop_assert!(sorted.leaf_count() > 1);
        prop_assert_eq!(first_difference(&by(SearchPath::Auto), &sorted), None);
        prop_assert_eq!(first_difference(&by(SearchPath::Binned), &sorted), None);
    }

    #[test]
    fn packed_lists_change_no_test_down_to_the_last_leaf(mut data in data(3..2_500), shape in 0..7, least in 1..4u32) {
        for (row, value) in data.values.iter_mut().enumerate() {
            *value = match shape {
                0 => value.round(),
                1 => *value + 1e9,
                2 => (*value * 12.0).exp(),
                3 => if row % 97 == 0 { 1e12 } else { *value },
                4 => *value * 1e-300,
                _ => *value,
            };
        }
        data.weights = None;
        let (table, criterion) = (data.table(), if shape < 6 { Criterion::SquaredError } else { Criterion::Gini });
        let limits = Limits { min_samples_leaf: least.into(), ..Limits::default() };
        let by = |search_path, threads| {
            let settings = Settings { search_path, limits, missing: Missing::Learned, ..Settings::default() };
            grow(&data.examples(&table, criterion), &settings, &Run::new(threads)).unwrap()
        };
        let packed = by(SearchPath::Auto, 1);
        prop_assert_eq!(first_difference(&packed, &by(SearchPath::Sorted, 1)), None);
        prop_assert!(packed == by(SearchPath::Auto, 3));
    }

    #[test]
    fn the_root_takes_the_best_cut_of_a_column(data in data(2..300)) {
        let (cells, values) = (&data.floats[0], &data.values);
        let loss = |keep: &dyn Fn(f64) -> bool| {
            let side: Vec<f64> = cells.iter().zip(values).filter(|(cell, _)| keep(**cell)).map(|(_, &value)| value).collect();
            let mean = side.iter().sum::<f64>() / side.len() as f64;
            side.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
        };
        let least = cells.iter().map(|&cut| loss(&|cell| cell <= cut) + loss(&|cell| cell > cut)).fold(f64::MAX, f64::min);
        let table = Table::new(cells.len(), vec![Column::from(&cells[..])], vec![Kind::Ordered]).unwrap();
        let examples = Examples::new(&table, Target::Values { values, outputs: 1 }, None).unwrap();
        for search_path in [SearchPath::Binned, SearchPath::Sorted] {
            let tree = grow(&examples, &Settings { search_path, ..Settings::default() }, &Run::default()).unwrap();
            let gain = tree.split(0).unwrap().gain * cells.len() as f64;
            prop_assert!((gain - (loss(&|_| true) - least)).abs() < 1e-9);
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn crowded_bins_hide_no_cut_whatever_their_values(mut data in data(15_000..20_000), mut settings in settings(), shape in 0..6) {
        for cell in &mut data.floats[0] {
            let centred = *cell - 0.5;
            *cell = match shape {
                0 => centred * f64::MAX * 2.0,
                1 => centred * 1e-320,
                2 => if centred.abs() > 0.2 { centred * f64::INFINITY } else { centred },
                3 => if centred.abs() > 0.3 { centred * f64::INFINITY } else { centred * 0.0 },
                4 => (centred * 300.0).round(),
                _ => (centred * 1e3).exp(),
            };
        }
        settings.limits.max_depth = Some(3);
        let table = data.table();
        let examples = data.examples(&table, settings.criterion.unwrap());
        let by = |search_path| grow(&examples, &Settings { search_path, ..settings.clone() }, &Run::default()).unwrap();
        let sorted = by(SearchPath::Sorted);
        prop_assert_eq!(first_difference(&by(SearchPath::Auto), &sorted), None);
        prop_assert_eq!(first_difference(&by(SearchPath::Binned), &sorted), None);
    }
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn threads_change_no_bit_of_the_tree(data in data(66_000..70_000), settings in settings()) {
        let table = data.table();
        let examples = data.examples(&table, settings.criterion.unwrap());
        let on = |threads| grow(&examples, &settings, &Run::new(threads)).unwrap();
        prop_assert!(on(1) == on(3));
    }

    #[test]
    fn a_fold_is_grown_as_if_the_other_rows_had_no_weight(data in data(500..4_000), settings in settings()) {
        let (table, run) = (data.table(), Run::default());
        let all = data.examples(&table, settings.criterion.unwrap());
        let fold: Vec<u32> = (0..table.rows() as u32).filter(|row| row % 3 > 0).collect();
        let weights: Vec<f64> = (0..table.rows()).map(|row| if row % 3 > 0 { all.weight(row) } else { 0.0 }).collect();
        let alone = grow(&Examples::new(&table, all.target, Some(&weights)).unwrap(), &settings, &run).unwrap();
        let shared = Grower::new(&all, &settings, &run).unwrap().grow(Some(&fold), &run).unwrap();
        prop_assert_eq!(first_difference(&shared, &alone), None);
    }

    #[test]
    fn a_cancelled_run_gives_no_tree(data in data(50..100)) {
        let (table, run) = (data.table(), Run::new(2));
        run.cancel();
        let grown = grow(&data.examples(&table, Criterion::Gini), &Settings::default(), &run);
        prop_assert_eq!(grown, Err(Error::Cancelled));
    }
}
