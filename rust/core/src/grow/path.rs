//! Which search serves a node. The choice affects only the time taken.

use super::{Missing, Plan, SearchPath, Splitter};
use crate::data::{Binning, Bins, Column, Kind, MAX_BINS, Table};
use crate::impurity::Shape;
use crate::split::Judging;
use crate::tree::Criterion;
use crate::{Result, Run};

// Rough costs, in nanoseconds per cell unless said otherwise. Only their ratios matter.
const BINNING: f64 = 2.0;
const CHOOSING_A_COLUMNS_BINS: f64 = 20_000.0;
const SORTING: f64 = 8.0;
/// What a level of the tree saves by tallying bins in place of scanning and dividing lists.
const SAVED_PER_LEVEL: f64 = 1.4;

/// The bins that [`SearchPath::Binned`] allows a column.
pub const FEW_BINS: usize = 5;

#[derive(Debug, Default)]
pub struct Paths {
    /// `None` where only sorted lists can serve, or are quicker.
    pub bins: Option<Bins>,
    /// The fixed cost of a binned node.
    per_histogram: f64,
    /// Whether children inherit their lists. With few columns drawn, sorting those at each node is quicker.
    pub inherits_lists: bool,
}

impl Paths {
    pub fn new(table: &Table<'_>, plan: &Plan<'_>, run: &Run) -> Result<Self> {
        let (settings, width) = (&plan.settings, plan.columns.len());
        let is_sparse = table.columns().iter().any(|column| matches!(column, Column::Sparse(_)));
        let needs_every_order = settings.missing == Missing::Surrogate;
        let inherits_lists =
            is_sparse || needs_every_order || settings.max_features.is_none_or(|drawn| drawn * 12 > width);
        let mut paths = Self { inherits_lists, ..Self::default() };

        let has_bound =
            plan.answers.formula.shape.criterion != Criterion::AbsoluteError && !plan.has_faint_weights;
        let can_bin = has_bound && !is_sparse && !needs_every_order && settings.splitter == Splitter::Best;
        let is_forced = settings.search_path == SearchPath::Binned;
        let ordered = table.kinds().iter().filter(|&&kind| kind == Kind::Ordered).count();
        let might_pay = (table.rows() * width) as f64 * (SORTING - BINNING)
            > CHOOSING_A_COLUMNS_BINS * (ordered + 2) as f64;
        if !can_bin || settings.search_path == SearchPath::Sorted || !(is_forced || might_pay) {
            return Ok(paths);
        }
        let most = if is_forced { FEW_BINS } else { MAX_BINS };
        let binnings = run.map(0..width, |column| Binning::choose(table, column, most))?;
        // C4.5 needs each column's own best cut and its count of cuts, so it sorts mixed bins at every node.
        let is_usable = |binnings: &[Binning]| {
            let is_continuous =
                |binning: &&Binning| binning.mixed().iter().filter(|&&mixed| mixed).count() > 8;
            is_forced
                || plan.rules.judging == Judging::Overall
                || 5 * binnings.iter().filter(is_continuous).count() <= width
        };
        paths.per_histogram = histogram_cost(&binnings, plan.answers.formula.shape);
        if is_usable(&binnings) && paths.bins_pay(plan, table.rows(), 0, BINNING) {
            paths.bins = Some(Bins::new(table, binnings, run)?).filter(|bins| is_usable(&bins.binnings));
        }
        Ok(paths)
    }

    /// The bins, if they are the quicker way to search a node.
    #[inline]
    pub fn bins_for(&self, plan: &Plan<'_>, rows: usize, depth: u32) -> Option<&Bins> {
        self.bins.as_ref().filter(|_| self.bins_pay(plan, rows, depth, 0.0))
    }

    /// Bins pay if they save time on this level, or on all the levels left by making the sort needless.
    fn bins_pay(&self, plan: &Plan<'_>, rows: usize, depth: u32, outlay: f64) -> bool {
        let cells = rows as f64 * plan.columns.len() as f64;
        let levels =
            plan.settings.limits.max_depth.map_or(64, |max| max.saturating_sub(depth as usize).min(64))
                as i32;
        let to_the_end = (2f64.powi(levels) - 1.0) * self.per_histogram;
        plan.settings.search_path == SearchPath::Binned
            || self.per_histogram * (1.0 + outlay) < cells * SAVED_PER_LEVEL
            || to_the_end < cells * (SORTING - outlay + SAVED_PER_LEVEL * f64::from(levels))
    }
}

fn histogram_cost(binnings: &[Binning], shape: Shape) -> f64 {
    let per_slot = if matches!(shape.criterion, Criterion::Entropy | Criterion::Poisson) { 4.0 } else { 1.5 };
    let per_column =
        |binning: &Binning| 200.0 + (binning.known() + 1) as f64 * (2.0 + per_slot * shape.width as f64);
    4_000.0 + binnings.iter().map(per_column).sum::<f64>()
}
