//! What every machine must agree on, so that a part of the table is treated as the whole would be.

use serde::{Deserialize, Serialize};

use crate::data::{Binning, Column, Examples, Kind, MAX_BINS, Table, Target};
use crate::error::ensure;
use crate::grow::path::{FEW_BINS, Paths};
use crate::grow::plan::Extent;
use crate::grow::step::Growth;
use crate::grow::{Algorithm, Missing, Plan, SearchPath, Settings, Splitter};
use crate::impurity::SUMS;
use crate::tree::Criterion;
use crate::{Result, Run};

/// What is known of the whole table before growing starts. It has one output.
#[derive(Debug, Clone, Copy)]
pub struct Description<'a> {
    /// Some rows from all over it. They choose the bins, and so affect only the time taken.
    pub samples: &'a [&'a Table<'a>],
    /// How many classes there are, or `None` for regression.
    pub classes: Option<u32>,
    /// The least and the greatest target of a regression.
    pub values: (f64, f64),
    /// The least and the greatest positive weight.
    pub weights: (f64, f64),
}

/// The settings, the bins, and the facts about the whole table on which the tree depends.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    pub(super) settings: Settings,
    pub(super) kinds: Vec<Kind>,
    pub(super) classes: Option<u32>,
    extent: Extent,
    pub(super) binnings: Vec<Binning>,
    /// About how large a row is when it is gathered.
    pub(super) row_bytes: usize,
    /// These two are known once the root is weighed.
    pub(super) root_weight: f64,
    pub(super) meets_two_classes: bool,
}

impl Recipe {
    /// Checks the settings, and chooses bins whose tallies for one node take about `tally_bytes` at most.
    pub(super) fn new(table: Description<'_>, settings: &Settings, tally_bytes: usize) -> Result<Self> {
        check(settings)?;
        let kinds = table.samples.first().map_or(&[][..], |sample| sample.kinds()).to_vec();
        ensure!(table.samples.iter().all(|sample| sample.kinds() == kinds), "the samples differ in columns");
        let bin_bytes = 8 * kinds.len().max(1) * (SUMS + table.classes.unwrap_or(2) as usize);
        let most = if settings.search_path == SearchPath::Binned { FEW_BINS } else { MAX_BINS };
        let most = (tally_bytes / bin_bytes).max(16).min(most);

        let (mut binnings, mut row_bytes) = (Vec::new(), 16);
        for (column, kind) in kinds.iter().enumerate() {
            let cells = table.samples.iter().flat_map(|t| (0..t.rows()).map(move |row| t.value(row, column)));
            let values: Vec<f64> = cells.collect();
            row_bytes += if super::parcel::are_narrow(&values) { 4 } else { 8 };
            binnings.push(match *kind {
                Kind::Categorical(count) => Binning::Codes(count),
                Kind::Ordered => Binning::from_sample(&values, most),
            });
        }
        let ((least_value, greatest_value), (least_weight, greatest_weight)) = (table.values, table.weights);
        Ok(Self {
            settings: settings.clone(),
            kinds,
            classes: table.classes,
            extent: Extent { least_value, greatest_value, least_weight, greatest_weight },
            binnings,
            row_bytes,
            root_weight: 0.0,
            meets_two_classes: false,
        })
    }

    /// The size of one node's histogram.
    pub(super) fn histogram_bytes(&self) -> usize {
        let bins: usize = self.binnings.iter().map(|binning| binning.known() + 1).sum();
        8 * bins * (SUMS + self.classes.unwrap_or(2) as usize)
    }

    /// A target of the table's kind. Of `labels` and `values`, the one that suits it is used.
    pub(super) fn target<'a>(&'a self, labels: &'a [u32], values: &'a [f64]) -> Target<'a> {
        match self.classes.as_slice() {
            [] => Target::Values { values, outputs: 1 },
            counts => Target::Classes { labels, counts },
        }
    }

    /// The table's columns with no rows.
    pub(super) fn blank(&self) -> Result<Table<'static>> {
        Table::new(0, vec![Column::Absent; self.kinds.len()], self.kinds.clone())
    }

    pub(super) fn plan<'a>(&self, examples: &Examples<'a>) -> Result<Plan<'a>> {
        let mut plan = Plan::within(examples, &self.settings, self.extent)?;
        plan.rules.one_order_suffices |= self.meets_two_classes;
        Ok(plan)
    }

    pub(super) fn growth<'a>(
        &self,
        table: &'a Table<'a>,
        plan: &'a Plan<'a>,
        paths: &'a Paths,
        run: &'a Run,
    ) -> Growth<'a> {
        Growth { table, plan, paths, fills: &[], root_weight: self.root_weight, training_set: None, run }
    }

    /// Lends `work` a growth that has no rows, for judging tallies.
    pub(super) fn judge<R>(&self, run: &Run, work: impl FnOnce(&Growth<'_>) -> Result<R>) -> Result<R> {
        let table = &self.blank()?;
        let plan = self.plan(&Examples { table, target: self.target(&[], &[]), weights: None })?;
        work(&self.growth(table, &plan, &Paths::default(), run))
    }
}

fn check(settings: &Settings) -> Result<()> {
    let uncovered = [
        ("algorithm", settings.algorithm != Algorithm::Cart),
        ("criterion", matches!(settings.criterion, Some(Criterion::AbsoluteError | Criterion::Poisson))),
        ("missing", !matches!(settings.missing, Missing::Learned | Missing::Fractional)),
        ("splitter", settings.splitter != Splitter::Best),
        ("max_leaf_nodes", settings.limits.max_leaf_nodes.is_some()),
        ("max_features", settings.max_features.is_some()),
        ("monotonic", settings.monotonic.iter().any(|&sign| sign != 0)),
    ];
    for (name, is_asked) in uncovered {
        ensure!(!is_asked, "growing level by level does not cover this setting of {name}");
    }
    Ok(())
}
