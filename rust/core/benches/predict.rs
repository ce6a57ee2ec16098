//! Prediction on one thread, beside the plain walk: `cargo bench --bench predict`.

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use ndarray::{Array2, Axis};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use sapwood::Run;
use sapwood::data::{Cell, Examples, Kind, Table, Target};
use sapwood::grow::{Limits, Missing, Settings, grow};
use sapwood::predict::Predictor;

const ROWS: usize = 100_000;
const COLUMNS: usize = 20;

/// Times one tree on its training rows. The first `categorical` columns hold ten categories.
fn case(
    criterion: &mut Criterion,
    name: &str,
    max_depth: Option<usize>,
    gaps: (Missing, f64),
    categorical: usize,
) {
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::XorShift);
    let mut cells = Array2::from_shape_simple_fn((ROWS, COLUMNS), || rng.random_range(0.0..10.0f32));
    let noisy = |sum: f32| u32::from(sum + rng.random_range(0.0..10.0) > 105.0);
    let labels: Vec<u32> = cells.sum_axis(Axis(1)).into_iter().map(noisy).collect();
    cells.indexed_iter_mut().filter(|cell| cell.0.1 < categorical).for_each(|cell| *cell.1 = cell.1.floor());
    cells.mapv_inplace(|cell| if rng.random_bool(gaps.1) { f32::NAN } else { cell });

    let mut kinds = vec![Kind::Ordered; COLUMNS];
    kinds[..categorical].fill(Kind::Categorical(10));
    let table = Table::new(ROWS, cells.axis_iter(Axis(1)).map(f32::column).collect(), kinds).unwrap();
    let examples = Examples::new(&table, Target::Classes { labels: &labels, counts: &[2] }, None).unwrap();
    let limits = Limits { max_depth, ..Limits::default() };
    let run = Run::default();
    let settings = Settings { missing: gaps.0, limits, ..Settings::default() };
    let predictor = Predictor::from(grow(&examples, &settings, &run).unwrap());

    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(ROWS as u64)).sample_size(10);
    let (mut classes, mut probabilities) = (vec![0; ROWS], vec![0.0; 2 * ROWS]);
    group.bench_function("classify", |b| b.iter(|| predictor.classify(&table, &[0, 1], &run, &mut classes)));
    group.bench_function("predict", |b| b.iter(|| predictor.predict(&table, &run, &mut probabilities)));
    let walk = |row| black_box(predictor.tree().walk(|column| table.value(row, column)).last());
    group.bench_function("plain walk", |b| b.iter(|| (0..ROWS).filter_map(walk).count()));
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    case(criterion, "depth 8", Some(8), (Missing::Learned, 0.0), 0);
    case(criterion, "fully grown", None, (Missing::Learned, 0.0), 0);
    case(criterion, "learned gaps", Some(8), (Missing::Learned, 0.3), 0);
    case(criterion, "categories", Some(8), (Missing::Learned, 0.0), 10);
    case(criterion, "divided rows", Some(8), (Missing::Fractional, 0.3), 0);
    criterion.final_summary();
}
