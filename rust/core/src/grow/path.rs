//! Which search serves a node. The choice affects only the time taken.

use super::{Missing, Plan, SearchPath, Splitter};
use crate::data::{Binning, Bins, Kind, MAX_BINS, Table};
use crate::impurity::Shape;
use crate::split::Judging;
use crate::split::sorted::{Lists, Source};
use crate::split::tallied::MOST_CATEGORIES;
use crate::tree::Criterion;
use crate::{Result, Run};

// Rough costs, in nanoseconds per cell unless said otherwise. Only their ratios matter.
const BINNING: f64 = 2.0;
const CHOOSING_A_COLUMNS_BINS: f64 = 25_000.0;
const SORTING: f64 = 8.0;
/// What a level of the tree saves by tallying bins in place of scanning and dividing lists.
const SAVED_PER_LEVEL: f64 = 1.6;
/// The same for a tallied column, where only the smaller child need be tallied.
const SAVED_BY_SUBTRACTING: f64 = 0.4;

/// The bins that [`SearchPath::Binned`] allows a column.
pub const FEW_BINS: usize = 5;

#[derive(Debug, Default)]
pub struct Paths {
    /// The bins of every column if histograms pay, and otherwise of the tallied ones, if there are any.
    pub bins: Option<Bins>,
    /// The fixed cost of a binned node, or `None` where histograms cannot serve or do not pay.
    per_histogram: Option<f64>,
    /// Whether children inherit their lists. With few columns drawn, sorting those at each node is quicker.
    pub inherits_lists: bool,
    /// Whether ordered columns go without lists, as one random cut in each can.
    pub cuts_unsorted: bool,
    /// In a node without a histogram, the columns that are tallied afresh, and those that have lists.
    pub tallied: Vec<u32>,
    pub listed: Vec<u32>,
    /// The lists of all the table's rows, if several trees are to start from them.
    pub sorted: Option<Lists>,
}

impl Paths {
    /// The paths for growing this many trees on the table.
    pub fn new(table: &Table<'_>, plan: &Plan<'_>, trees: usize, run: &Run) -> Result<Self> {
        let (settings, width) = (&plan.settings, plan.columns.len());
        let is_sparse = table.is_sparse();
        let needs_every_order = settings.missing == Missing::Surrogate;
        let inherits_lists =
            is_sparse || needs_every_order || settings.max_features.is_none_or(|drawn| drawn * 12 > width);
        let can_tally = plan.answers.formula.shape.criterion != Criterion::AbsoluteError
            && !is_sparse
            && !needs_every_order
            && settings.search_path != SearchPath::Sorted;
        let takes_all = plan.columns_drawn().is_none();
        // A regression grows down to nodes of a few rows, which must still pay for every bin. With many classes,
        // a column's tallies must not outgrow its list.
        let shape = plan.answers.formula.shape;
        let most_tallied = (if shape.has_classes() { MOST_CATEGORIES } else { MOST_CATEGORIES / 2 })
            .min((table.rows().max(512) / shape.width) as u32);
        let (tallied, mut listed): (Vec<u32>, Vec<u32>) = plan.columns.iter().partition(|&&column| {
            can_tally
                && takes_all
                && matches!(table.kinds()[column as usize], Kind::Categorical(count) if count <= most_tallied)
        });
        let cuts_unsorted = can_tally && settings.splitter == Splitter::Random;
        listed.retain(|&column| !cuts_unsorted || table.kinds()[column as usize] != Kind::Ordered);
        let mut paths = Self { inherits_lists, cuts_unsorted, tallied, listed, ..Self::default() };

        if can_tally && !plan.has_faint_weights && settings.splitter == Splitter::Best {
            paths.bin_if_it_pays(table, plan, run)?;
        }
        if paths.bins.is_none() && !paths.tallied.is_empty() {
            let codes =
                |kind: &Kind| Binning::Codes(if let Kind::Categorical(count) = *kind { count } else { 0 });
            paths.bins = Some(Bins::of_columns(
                table,
                table.kinds().iter().map(codes).collect(),
                &paths.tallied,
                run,
            )?);
        }
        if trees > 1 && inherits_lists && paths.bins_for(plan, table.rows(), 0).is_none() {
            let source =
                Source { table, ids: &Vec::from_iter(0..table.rows() as u32), bins: paths.bins.as_ref() };
            paths.sorted = Some(Lists::sort(source, &paths.listed, run)?);
        }
        Ok(paths)
    }

    fn bin_if_it_pays(&mut self, table: &Table<'_>, plan: &Plan<'_>, run: &Run) -> Result<()> {
        let (width, is_forced) = (plan.columns.len(), plan.settings.search_path == SearchPath::Binned);
        let ordered = table.kinds().iter().filter(|&&kind| kind == Kind::Ordered).count();
        let might_pay = self.cost_of(table.rows(), SORTING - BINNING, 1.0)
            > CHOOSING_A_COLUMNS_BINS * (ordered + 2) as f64;
        if !is_forced && !might_pay {
            return Ok(());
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
        let cost = histogram_cost(&binnings, plan.answers.formula.shape);
        if is_usable(&binnings) && self.bins_pay(plan, (table.rows(), 0), cost, BINNING) {
            let bins = Bins::of_columns(table, binnings, &[&self.tallied[..], &self.listed].concat(), run)?;
            self.per_histogram = is_usable(&bins.binnings).then_some(cost);
            self.bins = Some(bins);
        }
        Ok(())
    }

    /// The bins, if a histogram is the quicker way to search a node.
    #[inline]
    pub fn bins_for(&self, plan: &Plan<'_>, rows: usize, depth: u32) -> Option<&Bins> {
        let cost = self.per_histogram?;
        self.bins.as_ref().filter(|_| self.bins_pay(plan, (rows, depth), cost, 0.0))
    }

    /// The cost of some rows, from that of a cell in a listed column and in a tallied one.
    fn cost_of(&self, rows: usize, listed: f64, tallied: f64) -> f64 {
        rows as f64 * (self.listed.len() as f64 * listed + self.tallied.len() as f64 * tallied)
    }

    /// Bins pay if they save time on this level, or on all the levels left by making the sort needless.
    fn bins_pay(
        &self,
        plan: &Plan<'_>,
        (rows, depth): (usize, u32),
        per_histogram: f64,
        outlay: f64,
    ) -> bool {
        let levels =
            plan.settings.limits.max_depth.map_or(64, |max| max.saturating_sub(depth as usize).min(64))
                as i32;
        let saved_per_level = self.cost_of(rows, SAVED_PER_LEVEL, SAVED_BY_SUBTRACTING);
        let to_the_end = (2f64.powi(levels) - 1.0) * per_histogram;
        plan.settings.search_path == SearchPath::Binned
            || per_histogram * (1.0 + outlay) < saved_per_level
            || to_the_end < self.cost_of(rows, SORTING - outlay, 0.0) + saved_per_level * f64::from(levels)
    }
}

fn histogram_cost(binnings: &[Binning], shape: Shape) -> f64 {
    let per_slot = if matches!(shape.criterion, Criterion::Entropy | Criterion::Poisson) { 4.0 } else { 1.5 };
    let per_column = |binning: &Binning| {
        // Where one of two classes is rare, a row of it at the end of any column may win, and all are refined.
        let refining = if shape.has_two_classes() && binning.is_mixed(0) { 2.0 } else { 1.0 };
        200.0 + refining * (binning.known() + 1) as f64 * (2.0 + per_slot * shape.width as f64)
    };
    4_000.0 + binnings.iter().map(per_column).sum::<f64>()
}
