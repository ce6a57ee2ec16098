//! The grower's hot kernels, each in a fit that spends most of its time there, on one thread.
#![allow(missing_docs)]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use sapwood::Run;
use sapwood::data::{Column, Examples, Kind, Table, Target};
use sapwood::grow::{Algorithm, Grower, Limits, Missing, SearchPath, Settings};
use sapwood::tree::Criterion::{AbsoluteError, Entropy};

const ROWS: usize = 50_000;
const COLUMNS: usize = 16;

fn kernels(criterion: &mut Criterion) {
    let mut state = 1u64;
    let mut uniform = move || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let cells: Vec<Vec<f32>> = (0..COLUMNS).map(|_| (0..ROWS).map(|_| uniform()).collect()).collect();
    let signal = |row: usize| f64::from(cells[0][row] * cells[1][row] + cells[2][row] + 0.3 * uniform());
    let values: Vec<f64> = (0..ROWS).map(signal).collect();
    let labels = |classes: u32| {
        values.iter().map(|value| (value / 2.3 * f64::from(classes)) as u32).collect::<Vec<_>>()
    };
    let (two, ten) = (labels(2), labels(10));
    let weights: Vec<f64> = cells[3].iter().map(|&cell| f64::from(cell) + 0.5).collect();
    let columns = cells.iter().map(|column| Column::from(&column[..])).collect();
    let table = Table::new(ROWS, columns, vec![Kind::Ordered; COLUMNS]).unwrap();

    let examples = |target, weights| Examples::new(&table, target, weights).unwrap();
    let regression = examples(Target::Values { values: &values, outputs: 1 }, None);
    let binary = examples(Target::Classes { labels: &two, counts: &[2] }, None);
    let many = examples(Target::Classes { labels: &ten, counts: &[10] }, None);
    let weighted = examples(binary.target, Some(&weights));
    let on = |search_path, depth| Settings {
        search_path,
        limits: Limits { max_depth: depth, ..Limits::default() },
        ..Settings::default()
    };
    let (binned, sorted) = (on(SearchPath::Auto, Some(4)), on(SearchPath::Sorted, Some(10)));
    let j48 = Settings { algorithm: Algorithm::J48, missing: Missing::Fractional, ..sorted.clone() };

    let run = Run::default();
    let mut group = criterion.benchmark_group("grow");
    group.sample_size(10).throughput(Throughput::Elements((ROWS * COLUMNS) as u64));
    group.bench_function("binning", |bench| bench.iter(|| Grower::new(&binary, &binned, &run).unwrap()));
    for (name, examples, settings) in [
        ("tally, bound and refine: two classes", &binary, binned.clone()),
        ("tally, bound and refine: ten classes", &many, binned.clone()),
        ("tally, bound and refine: regression", &regression, binned.clone()),
        ("sort", &binary, on(SearchPath::Sorted, Some(1))),
        ("screen and divide: variance", &regression, sorted.clone()),
        ("screen and divide: Gini", &many, sorted.clone()),
        ("scan: counted entropy", &many, Settings { criterion: Some(Entropy), ..sorted.clone() }),
        ("scan: batched entropy", &weighted, j48),
        ("scan: medians", &regression, Settings { criterion: Some(AbsoluteError), ..binned.clone() }),
        ("packed lists and tiny nodes", &regression, Settings::default()),
    ] {
        let grower = Grower::new(examples, &settings, &run).unwrap();
        group.bench_function(name, |bench| bench.iter(|| grower.grow(None, &run).unwrap()));
    }
    let codes = Vec::from_iter(
        cells.iter().map(|column| Vec::from_iter(column.iter().map(|&cell| (cell * 5.0) as u8))),
    );
    let columns = codes.iter().map(|column| Column::from(&column[..])).collect();
    let categories = Table::new(ROWS, columns, vec![Kind::Categorical(5); COLUMNS]).unwrap();
    let examples = Examples::new(&categories, many.target, None).unwrap();
    let grower = Grower::new(&examples, &Settings::default(), &run).unwrap();
    group.bench_function("count and score categories", |bench| {
        bench.iter(|| grower.grow(None, &run).unwrap())
    });
    group.finish();
}

criterion_group!(benches, kernels);
criterion_main!(benches);
