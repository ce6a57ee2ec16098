//! The predictor gives what the plain walk gives.

use ndarray::{Array2, Axis, ShapeBuilder};
use sapwood::data::{Cell, Column, Kind, Sparse, Table};
use sapwood::predict::Predictor;
use sapwood::tree::*;
use sapwood::{Error, Run};

use crate::random::{Dice, NUMBERS};

fn cells(dice: &mut Dice, rows: usize, columns: usize) -> Array2<f64> {
    let gaps = dice.pick(&[0, 1, 5]);
    Array2::from_shape_fn(
        (rows, columns),
        |_| if dice.below(10) < gaps { f64::NAN } else { dice.pick(&NUMBERS) },
    )
}

fn columns<T: Cell>(matrix: &Array2<T>) -> Vec<Column<'_>> {
    matrix.axis_iter(Axis(1)).map(T::column).collect()
}

fn predictions(predictor: &Predictor, table: &Table, run: &Run) -> Vec<f64> {
    let mut out = vec![f64::NAN; table.rows() * predictor.tree().header().task.width()];
    predictor.predict(table, run, &mut out).unwrap();
    out
}

fn assert_follows_the_walk(predictor: &Predictor, rows: usize, columns: Vec<Column>) {
    let (tree, run) = (predictor.tree(), &Run::default());
    let task = &tree.header().task;
    let table = &Table::new(rows, columns, tree.header().kinds.clone()).unwrap();
    let (mut nodes, mut classes) = (vec![-1; rows], vec![usize::MAX; rows * task.outputs()]);
    predictor.apply(table, run, &mut nodes).unwrap();
    let labels: Vec<usize> = task.class_ranges().flat_map(|classes| 0..classes.len()).collect();
    assert_eq!(predictor.classify(table, &labels, run, &mut classes).is_ok(), !labels.is_empty());

    for (row, predicted) in predictions(predictor, table, run).chunks(task.width()).enumerate() {
        let ends: Vec<Visit> =
            tree.walk(|column| table.value(row, column)).filter(|visit| visit.ends).collect();
        let (mut expected, mut answer) = (vec![0.0; task.width()], vec![0.0; task.width()]);
        for end in &ends {
            tree.answer(end.node, &mut answer);
            expected.iter_mut().zip(&answer).for_each(|(sum, number)| *sum += end.share * number);
        }
        let tolerance = if ends.len() == 1 { 0.0 } else { 1e-12 };
        assert!(predicted.iter().zip(&expected).all(|(a, b)| (a - b).abs() <= tolerance), "row {row}");
        for (&class, range) in classes[row * task.outputs()..].iter().zip(task.class_ranges()) {
            assert_eq!(class, tree.likeliest(&expected[range]) as usize);
        }
        let most = ends.iter().map(|end| end.share).fold(0.0, f64::max);
        let heaviest = ends.iter().find(|end| end.share >= most * (1.0 - 1e-10)).unwrap();
        assert_eq!(nodes[row], heaviest.node as isize);
    }
}

#[test]
fn every_number_type_and_layout_follows_the_walk() {
    for seed in 0..120 {
        let mut dice = Dice::new(seed);
        let predictor = Predictor::from(dice.tree());
        let Header { kinds, task, .. } = predictor.tree().header();
        let rows = if task.width() > 100 { 18 } else { dice.pick(&[1, 16, 37, 300]) };
        let by_row = cells(&mut dice, rows, kinds.len());
        let mut by_column = Array2::zeros(by_row.dim().f());
        by_column.assign(&by_row);
        by_column.invert_axis(Axis(0));
        let (single, small) = (by_row.mapv(|cell| cell as f32), by_row.mapv(|cell| cell as i8));

        let stored = |column: ndarray::ArrayView1<f64>| {
            (0..).zip(column.to_vec()).filter(|cell| cell.1 != 0.0).unzip()
        };
        let stored: Vec<(Vec<u32>, Vec<f64>)> = by_row.axis_iter(Axis(1)).map(stored).collect();
        let sparse = stored.iter().map(|(rows, values)| Column::Sparse(Sparse { rows, values })).collect();
        let mut forms =
            vec![columns(&by_row), columns(&by_column), columns(&single), columns(&small), sparse];
        forms.push(vec![Column::Absent; kinds.len()]);
        forms.push((0..kinds.len()).map(|column| forms[dice.below(6)][column]).collect());
        forms.into_iter().for_each(|columns| assert_follows_the_walk(&predictor, rows, columns));
    }
}

#[test]
fn a_rows_answer_does_not_depend_on_the_other_rows_or_the_threads() {
    for seed in 0..24 {
        let mut dice = Dice::new(seed);
        let predictor = Predictor::from(dice.tree());
        let Header { kinds, task, .. } = predictor.tree().header();
        let rows = if task.width() > 100 { 40 } else { 5000 };
        let matrix = cells(&mut dice, rows, kinds.len());
        let predict = |matrix: &Array2<f64>, threads| {
            let table = Table::new(matrix.nrows(), columns(matrix), kinds.clone()).unwrap();
            predictions(&predictor, &table, &Run::new(threads))
        };
        let together = predict(&matrix, 2);
        for row in (0..rows).step_by(rows / 20) {
            assert_eq!(
                predict(&matrix.select(Axis(0), &[row]), 1),
                together[row * task.width()..][..task.width()]
            );
        }
    }
}

#[test]
fn a_chain_that_tests_more_columns_than_a_slot_can_name_follows_the_walk() {
    let width = 66_000;
    let mut builder = Builder::default();
    let summary = Summary { rows: 1.0, weight: 1.0, impurity: 0.0 };
    for column in 0..width {
        let test = Test { column, rule: Rule::AtMost(0.5) };
        let split =
            Split { test, branches: 2, surrogates: [].into(), gap: Route::Stop, gain: 0.0, between: None };
        builder.push(summary, Some(split), &[], &[-f64::from(column)]);
        builder.push(summary, None, &[], &[f64::from(column)]);
    }
    builder.push(summary, None, &[], &[0.5]);
    let (kinds, task) = (vec![Kind::Ordered; width as usize], Task::Regression { outputs: 1 });
    let header = Header { kinds, task, criterion: Criterion::SquaredError, class_tolerance: 0.0 };
    let mut matrix = Array2::ones((3, width as usize));
    (matrix[[0, 65_900]], matrix[[1, 65_901]]) = (0.0, f32::NAN);
    assert_follows_the_walk(&builder.finish(header).unwrap().into(), 3, columns(&matrix));
}

#[test]
fn a_cancelled_run_or_a_table_of_the_wrong_width_is_an_error() {
    let predictor = Predictor::from(Dice::new(1).tree());
    let kinds = predictor.tree().header().kinds.clone();
    let table = Table::new(1, vec![Column::Absent; kinds.len()], kinds).unwrap();
    let run = Run::default();
    let no_columns = Table::new(1, vec![], vec![]).unwrap();
    assert!(predictor.apply(&no_columns, &run, &mut [0]).unwrap_err().to_string().contains("0 columns"));
    run.cancel();
    assert_eq!(predictor.apply(&table, &run, &mut [0]), Err(Error::Cancelled));
}
