//! Settings checked against the examples, once, and turned into what the grower works from.

use std::borrow::Cow;

use super::policy::Policy;
use super::{Algorithm, Missing, Settings, Splitter};
use crate::data::{Examples, Kind, Target, finite_range};
use crate::error::ensure;
use crate::impurity::{Answers, FAINT_WEIGHT, Formula, LogTable, Shape};
use crate::split::{Judging, Rules};
use crate::tree::{Criterion, Header};
use crate::{J48_TOLERANCE, Result, TOLERANCE};

/// The largest target whose square can be stored.
const MAX_TARGET: f64 = 1e150;
/// The least that the largest weight may be, for parts of it to be stored.
const MIN_HEAVIEST: f64 = 1e-300;

#[derive(Debug, Clone)]
pub struct Plan<'a> {
    pub settings: Settings,
    pub policy: Policy,
    pub rules: Rules,
    pub answers: Answers<'a>,
    /// 0, 1, 2, ...: every column.
    pub columns: Vec<u32>,
    /// The caller's weight for one unit of the grower's.
    pub weight_unit: f64,
    /// The caller's impurity for one unit of the grower's mass per weight.
    pub impurity_unit: f64,
    /// Whether a node holds one row once its weight is 1, as if whole-number weights were repeated rows.
    pub repeats_rows: bool,
    /// Whether some nodes may need their weights scaled, which only the sorted search does.
    pub has_faint_weights: bool,
    /// A node with at most this many rows outside its largest class is a leaf.
    pub idle_errors: f64,
    given_weights: Option<&'a [f64]>,
}

/// The sizes of the targets and weights, which every part of a table must agree on.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Extent {
    pub least_value: f64,
    pub greatest_value: f64,
    /// Among the positive weights.
    pub least_weight: f64,
    pub greatest_weight: f64,
}

impl Extent {
    pub fn of(examples: &Examples<'_>) -> Self {
        let (least_value, greatest_value) = match examples.target {
            Target::Values { values, .. } => finite_range(values),
            Target::Classes { .. } => (0.0, 0.0),
        };
        let positive = examples.weights.unwrap_or(&[1.0]).iter().filter(|&&weight| weight > 0.0);
        let (least_weight, greatest_weight) =
            positive.fold((f64::MAX, 0.0), |(low, high), &w| (w.min(low), w.max(high)));
        Self { least_value, greatest_value, least_weight, greatest_weight }
    }
}

/// The power of two that brings a positive number near 1.
fn scale_for(size: f64) -> f64 {
    2f64.powi(-(size.log2().round().clamp(-1000.0, 1000.0) as i32))
}

impl<'a> Plan<'a> {
    pub fn new(examples: &Examples<'a>, settings: &Settings) -> Result<Self> {
        Self::within(examples, settings, Extent::of(examples))
    }

    /// The plan for examples that are part of a table of this extent.
    pub fn within(examples: &Examples<'a>, settings: &Settings, extent: Extent) -> Result<Self> {
        let kinds = examples.table.kinds();
        let (outputs, classes) = match examples.target {
            Target::Classes { counts, .. } => {
                (counts.len(), Some(counts.iter().map(|&count| count as usize).sum()))
            }
            Target::Values { outputs, .. } => (outputs, None),
        };
        let policy = Policy::of(settings, classes);
        let shape =
            Shape::new(settings.criterion.unwrap_or(policy.criteria[0]), outputs, classes.unwrap_or(0));
        ensure!(
            shape.has_classes() == classes.is_some(),
            "{:?} does not suit this kind of target",
            shape.criterion
        );
        check(settings, &policy, shape, kinds)?;

        let largest = extent.greatest_value.max(-extent.least_value);
        ensure!(largest <= MAX_TARGET, "the target reaches {largest:e}, and the limit is {MAX_TARGET:e}");
        ensure!(
            shape.criterion != Criterion::Poisson || extent.least_value >= 0.0,
            "the Poisson criterion needs a target that is not negative"
        );
        let value_scale =
            if largest > 0.0 && !(1e-30..1e60).contains(&largest) { scale_for(largest * 1e-50) } else { 1.0 };
        let heaviest = extent.greatest_weight;
        ensure!(
            heaviest >= MIN_HEAVIEST,
            "the largest weight is {heaviest:e}, and the least allowed is {MIN_HEAVIEST:e}; scale the weights up"
        );
        let are_equal = extent.least_weight == extent.greatest_weight;
        let (weights, weight_unit) = match policy.weights_are_counts {
            true => (examples.weights.filter(|_| !are_equal || extent.least_weight != 1.0), 1.0),
            false if are_equal => (None, extent.greatest_weight),
            false => (examples.weights, 1.0 / scale_for(extent.greatest_weight)),
        };
        let is_squared = shape.criterion == Criterion::SquaredError;
        let tiny = if matches!(policy.judging, Judging::J48 { .. }) { J48_TOLERANCE } else { 0.0 };
        let is_counted = shape.criterion == Criterion::Entropy && weights.is_none();
        let is_whole = |weights: &[f64]| weights.iter().all(|weight| weight.fract() == 0.0);
        Ok(Self {
            rules: Rules {
                kinds: kinds.to_vec(),
                judging: policy.judging,
                splitter: settings.splitter,
                missing: settings.missing,
                grouping: policy.grouping,
                one_order_suffices: outputs == 1 && (classes == Some(2) || is_squared),
                min_samples_leaf: settings.limits.min_samples_leaf,
                monotonic: if settings.monotonic.iter().all(|&sign| sign == 0) {
                    vec![]
                } else {
                    settings.monotonic.clone()
                },
                logs: if is_counted {
                    LogTable::new(examples.table.rows().min(1 << 20))
                } else {
                    LogTable::default()
                },
            },
            answers: Answers {
                target: examples.target,
                weights,
                value_scale,
                weight_scale: 1.0 / weight_unit,
                weights_are_counts: policy.weights_are_counts,
                formula: Formula { shape, centre: Vec::new(), tiny },
            },
            columns: (0..kinds.len() as u32).collect(),
            weight_unit,
            impurity_unit: 1.0 / value_scale / if is_squared { value_scale } else { 1.0 } / outputs as f64,
            repeats_rows: settings.algorithm == Algorithm::Id3 && examples.weights.is_some_and(is_whole),
            has_faint_weights: !policy.weights_are_counts && extent.least_weight < FAINT_WEIGHT * heaviest,
            idle_errors: 0.0,
            given_weights: examples.weights,
            settings: settings.clone(),
            policy,
        })
    }

    /// Leaves out the subtrees that could not get fewer training rows wrong than their root does. To do that, a
    /// leaf needs more rows of another class than of the root's, and so more than half of `min_samples_leaf`.
    pub fn seek_only_fewer_errors(&mut self) {
        let (settings, shape) = (&self.settings, self.answers.formula.shape);
        let has_whole_leaves = settings.algorithm == Algorithm::Cart
            && !matches!(settings.missing, Missing::Fractional | Missing::Stop)
            && self.answers.weights.is_none();
        let is_free = self.rules.monotonic.is_empty() && settings.limits.max_leaf_nodes.is_none();
        if shape.has_classes() && shape.outputs == 1 && has_whole_leaves && is_free {
            self.idle_errors = (settings.limits.min_samples_leaf / 2.0).floor();
        }
    }

    /// How many columns each node draws, unless it searches them all.
    #[inline]
    pub fn columns_drawn(&self) -> Option<usize> {
        self.settings.max_features.filter(|&count| count < self.columns.len())
    }

    /// A positive weight in the caller's units.
    #[inline]
    pub fn callers_weight(&self, weight: f64) -> f64 {
        (weight * self.weight_unit).max(f64::MIN_POSITIVE)
    }

    /// Drops the rows that have no weight, or none beside the largest.
    pub fn drop_weightless(&self, ids: &mut Vec<u32>) {
        if let Some(weights) = self.given_weights {
            ids.retain(|&id| weights[id as usize] / self.weight_unit > 0.0);
        }
    }

    /// The plan for a tree on some rows, which may lack some classes. Those then count for nothing.
    pub fn for_rows(&self, ids: &[u32]) -> Cow<'_, Self> {
        let Target::Classes { labels, counts: &[count] } = self.answers.target else {
            return Cow::Borrowed(self);
        };
        let (mut is_met, mut met) = (vec![false; count as usize], 0);
        for &id in ids {
            met += u32::from(!std::mem::replace(&mut is_met[labels[id as usize] as usize], true));
            if met == count {
                return Cow::Borrowed(self);
            }
        }
        let mut plan = self.clone();
        plan.rules.judging = Policy::of(&self.settings, Some(met as usize)).judging;
        plan.rules.one_order_suffices = met == 2;
        Cow::Owned(plan)
    }

    pub fn header(&self) -> Header {
        Header {
            kinds: self.rules.kinds.clone(),
            task: self.answers.target.task(),
            criterion: self.answers.formula.shape.criterion,
            class_tolerance: if self.settings.algorithm == Algorithm::J48 {
                J48_TOLERANCE
            } else {
                TOLERANCE
            },
        }
    }
}

fn check(settings: &Settings, policy: &Policy, shape: Shape, kinds: &[Kind]) -> Result<()> {
    let (name, limits) = (policy.name, settings.limits);
    ensure!(!kinds.is_empty(), "the table has no columns");
    ensure!(
        policy.criteria.contains(&shape.criterion),
        "{name} takes a criterion among {:?}",
        policy.criteria
    );
    ensure!(
        policy.strategies.contains(&settings.missing),
        "{name} takes a missing-value strategy among {:?}",
        policy.strategies
    );
    let is_constrained = settings.monotonic.iter().any(|&sign| sign != 0);
    let needs_cart =
        is_constrained || settings.splitter == Splitter::Random || limits.max_leaf_nodes.is_some();
    ensure!(
        settings.algorithm == Algorithm::Cart || !(needs_cart || shape.outputs > 1),
        "several outputs, monotonic constraints, random cuts and max_leaf_nodes need CART, not {name}"
    );
    ensure!(settings.max_features != Some(0), "max_features must be at least 1");
    let sizes = [limits.min_samples_split, limits.min_samples_leaf, limits.min_weight_fraction_leaf];
    let gains = [limits.min_gain, limits.min_impurity_decrease, limits.min_impurity];
    ensure!(sizes.iter().chain(&gains).all(|&limit| limit >= 0.0), "no limit may be negative: {limits:?}");
    if is_constrained {
        ensure!(settings.monotonic.len() == kinds.len(), "monotonic constraints need one entry per column");
        ensure!(
            settings.monotonic.iter().all(|sign| (-1..=1).contains(sign)),
            "a monotonic constraint is -1, 0 or 1"
        );
        let is_plain = shape.outputs == 1
            && (!shape.has_classes() || shape.width <= Shape::new(shape.criterion, 1, 2).width);
        ensure!(is_plain, "monotonic constraints need one output, and at most two classes");
        let categorical = settings
            .monotonic
            .iter()
            .zip(kinds)
            .position(|(&sign, &kind)| sign != 0 && kind != Kind::Ordered);
        ensure!(
            categorical.is_none(),
            "column {} is categorical, so it cannot be monotonic",
            categorical.unwrap_or(0)
        );
    }
    Ok(())
}
