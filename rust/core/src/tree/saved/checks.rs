//! What a tree from a file must satisfy. Each check takes time in proportion to the text that it checks.
//!
//! A message about a node is written to follow its name. No float here is NaN: the format has none.

use crate::data::{Kind, MAX_CATEGORIES, MAX_CLASSES, MAX_COLUMNS};
use crate::error::ensure;
use crate::tree::{Criterion, Grouping, Header, Route, Rule, Split, Summary, Task, Test, Tree};
use crate::{J48_TOLERANCE, Result};

/// No count or weight is larger, which leaves room to add them up.
const MAX_WEIGHT: f64 = f64::MAX / 2.0;
/// How far rounding may leave a node's weight from the sum of its parts, as a share of the root's.
const SLACK: f64 = 1e-6;

pub(super) fn header(header: &Header) -> Result<()> {
    let Header { kinds, task, criterion, class_tolerance } = header;
    ensure!((1..=MAX_COLUMNS).contains(&kinds.len()), "it has {} columns", kinds.len());
    let too_many = |kind: &Kind| matches!(*kind, Kind::Categorical(count) if count > MAX_CATEGORIES);
    ensure!(!kinds.iter().any(too_many), "a column has more than {MAX_CATEGORIES} categories");
    ensure!(task.outputs() > 0, "it has no outputs");
    let classifies = matches!(task, Task::Classification { .. });
    if classifies {
        ensure!(task.class_ranges().all(|classes| !classes.is_empty()), "an output has no classes");
        ensure!(task.width() <= MAX_CLASSES, "it has more than {MAX_CLASSES} classes");
    }
    let for_classes = matches!(criterion, Criterion::Gini | Criterion::Entropy);
    ensure!(for_classes == classifies, "its criterion, {criterion:?}, does not suit its task");
    ensure!((0.0..=J48_TOLERANCE).contains(class_tolerance), "its class tolerance is {class_tolerance}");
    Ok(())
}

/// How many values every node must have, given how many the root has.
pub(super) fn values_per_node(header: &Header, at_root: usize) -> usize {
    match &header.task {
        Task::Regression { outputs } => *outputs,
        Task::Classification { classes } if *classes == [2] => at_root.min(1),
        Task::Classification { .. } => 0,
    }
}

pub(super) fn summary(&Summary { rows, weight, impurity }: &Summary) -> Result<()> {
    ensure!((0.0..=MAX_WEIGHT).contains(&rows), "has {rows} rows");
    ensure!(weight > 0.0 && weight <= MAX_WEIGHT, "has a weight of {weight}");
    ensure!(impurity >= 0.0, "has an impurity of {impurity}");
    Ok(())
}

pub(super) fn values(header: &Header, values: &[f64], width: usize) -> Result<()> {
    ensure!(values.len() == width, "has {} values, not {width}", values.len());
    let allowed = match header.task {
        Task::Classification { .. } => 0.0..=1.0,
        Task::Regression { .. } => f64::MIN..=f64::MAX,
    };
    values.iter().try_for_each(|value| {
        ensure!(allowed.contains(value), "has a value of {value}");
        Ok(())
    })
}

pub(super) fn split(header: &Header, split: &Split) -> Result<()> {
    let (by_value, branches) = (test(header, &split.test)?, split.branches as usize);
    ensure!(branches >= 2, "has {branches} branches");
    let has_gap_branch = branches == by_value + 1 && split.gap == Route::Branch(split.branches - 1);
    ensure!(branches == by_value || has_gap_branch, "has {branches} branches, but a test with {by_value}");
    if let Route::Branch(branch) = split.gap {
        ensure!(branch < split.branches, "sends gaps to branch {branch}, but has {branches} branches");
    }
    if let Some([low, high]) = split.between {
        let inside = matches!(split.test.rule, Rule::AtMost(threshold) if (low..=high).contains(&threshold));
        ensure!(inside, "has no threshold between {low} and {high}");
    }
    for surrogate in &split.surrogates {
        let ways = test(header, &surrogate.test)?;
        let suits = match &surrogate.test.rule {
            Rule::Categories(map) => map.grouping == Grouping::Subset,
            rule => matches!(rule, Rule::AtMost(_)),
        };
        ensure!(suits && ways <= 2, "has a surrogate that is neither a threshold nor a subset test");
        ensure!(branches == 2 && by_value == 2, "has surrogates, but no two-way test");
        let agreement = surrogate.agreement;
        ensure!((0.0..=1.0 + SLACK).contains(&agreement), "has a surrogate with agreement {agreement}");
    }
    Ok(())
}

/// Gives the number of branches that known values take.
fn test(header: &Header, test: &Test) -> Result<usize> {
    let (column, width) = (test.column as usize, header.kinds.len());
    ensure!(column < width, "tests column {column}, but there are {width} columns");
    let map = match (&test.rule, header.kinds[column]) {
        (Rule::Known, _) => return Ok(1),
        (Rule::AtMost(_), kind) => {
            ensure!(kind == Kind::Ordered, "has a threshold on column {column}, which holds categories");
            return Ok(2);
        }
        (Rule::Categories(map), kind) => {
            let count = if let Kind::Categorical(count) = kind { count } else { 0 };
            let inside = map.branches.last().is_some_and(|last| last.0 < count);
            ensure!(inside, "lists no category, or one that column {column} does not have");
            map
        }
    };
    ensure!(map.branches.is_sorted_by(|a, b| a.0 < b.0), "lists its categories out of order");
    let taken = || map.branches.iter().map(|pair| pair.1 as usize);
    let (ways, fits) = match map.grouping {
        Grouping::PerValue => (taken().len(), taken().eq(0..taken().len())),
        Grouping::Subset => (2, taken().all(|branch| branch < 2)),
        Grouping::OneVsRest => (2, taken().eq([0])),
    };
    ensure!(fits, "gives a category a branch that its kind of test does not allow");
    Ok(ways)
}

/// A node's weight is its children's plus that of the rows that end at it, for each output.
pub(super) fn weights(tree: &Tree, node: usize) -> Result<()> {
    let (task, weight) = (&tree.header().task, tree.summary(node).weight);
    let slack = SLACK * tree.summary(0).weight;
    let below: f64 = tree.children(node).map(|child| tree.summary(child).weight).sum();
    ensure!(below <= weight + slack, "has a weight of {weight}, but its children have {below}");

    let mut ended = tree.ended_in(node..node + 1);
    ensure!(ended.is_sorted_by(|a, b| a.class < b.class), "lists its classes out of order");
    ensure!(ended.iter().all(|entry| entry.weight > 0.0), "has a class weight that is not positive");
    // With no entries, the outputs are all alike.
    for classes in task.class_ranges().take(if ended.is_empty() { 1 } else { usize::MAX }) {
        let own;
        (own, ended) = ended.split_at(ended.partition_point(|entry| (entry.class as usize) < classes.end));
        ensure!(!own.is_empty() || below > 0.0, "is a leaf with no classes");
        let total = below + own.iter().map(|entry| entry.weight).sum::<f64>();
        ensure!((total - weight).abs() <= slack, "has a weight of {weight}, but its parts have {total}");
    }
    ensure!(ended.is_empty(), "has class {}, which the tree does not", ended[0].class);
    Ok(())
}
