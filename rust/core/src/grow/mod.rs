//! Growing a tree.
//!
//! A node is grown by one step: `step` weighs and searches it, and `route` sends its rows on. A frontier decides
//! which node is next: `depth_first`, which leaves small subtrees to `twig`, `best_first` or [`level_wise`].
//! `id3`, `c45` and `cart` are policies, which only choose among parts that exist once.

mod best_first;
mod c45;
mod cart;
mod depth_first;
mod draw;
mod id3;
mod impute;
pub mod level_wise;
mod offer;
mod path;
mod plan;
mod policy;
mod record;
mod route;
mod step;
#[cfg(target_arch = "x86_64")]
mod twig;
mod verdict;

pub(crate) use self::impute::typical;
use self::path::Paths;
pub(crate) use self::plan::Plan;
pub(crate) use self::record::Weighing;
use self::step::{Growth, Index, Node};
use crate::data::{Examples, Rows, Table};
use crate::error::ensure;
pub use crate::settings::{Algorithm, CategoricalSplit, Limits, Missing, SearchPath, Settings, Splitter};
use crate::tree::{Header, Tree};
use crate::{Error, Result, Run};

/// Grows one tree on all the examples.
pub fn grow(examples: &Examples<'_>, settings: &Settings, run: &Run) -> Result<Tree> {
    Grower::new(examples, settings, run)?.grow(None, run)
}

/// Examples made ready for growing trees, on all of their rows or on some: folds share the bins.
#[derive(Debug)]
pub struct Grower<'a> {
    table: &'a Table<'a>,
    plan: Plan<'a>,
    paths: Paths,
}

impl<'a> Grower<'a> {
    /// Checks the settings against the examples, and bins the table if that will pay.
    pub fn new(examples: &Examples<'a>, settings: &Settings, run: &Run) -> Result<Self> {
        Self::for_trees(examples, settings, 1, run)
    }

    /// The same for several trees, which then share the sorting too.
    pub fn for_trees(examples: &Examples<'a>, settings: &Settings, trees: usize, run: &Run) -> Result<Self> {
        let plan = Plan::new(examples, settings)?;
        // Imputed values depend on the rows, so each tree bins its own filled table.
        let paths = match settings.missing {
            Missing::Impute => Paths::default(),
            _ => run.enter(|| Paths::new(examples.table, &plan, trees, run))?,
        };
        Ok(Self { table: examples.table, plan, paths })
    }

    /// Spares growing some of the subtrees that any pruning by training errors would cut.
    pub fn seek_only_fewer_errors(&mut self) {
        self.plan.seek_only_fewer_errors();
    }

    /// What will hold for each of its trees.
    pub fn header(&self) -> Header {
        self.plan.header()
    }

    /// Grows a tree, unpruned, on the strictly rising `rows`, or on all.
    pub fn grow(&self, rows: Option<&[u32]>, run: &Run) -> Result<Tree> {
        let mut ids = rows.map_or_else(|| (0..self.table.rows() as u32).collect(), <[u32]>::to_vec);
        let inside = ids.last().is_none_or(|&last| (last as usize) < self.table.rows());
        ensure!(
            rows.is_none() || (inside && ids.is_sorted_by(|a, b| a < b)),
            "rows must rise and be in the table"
        );
        self.plan.drop_weightless(&mut ids);
        ensure!(!ids.is_empty(), "no row with a positive weight is left to grow a tree on");
        let plan = &*self.plan.for_rows(&ids);
        let rows = Rows::whole(ids);
        run.enter(|| {
            if plan.rules.missing != Missing::Impute {
                return grow_on(self.table, plan, &self.paths, &[], rows, run);
            }
            let filled = impute::Filled::new(self.table, &plan.answers, &rows.ids, run)?;
            let table = &filled.table(self.table)?;
            grow_on(table, plan, &Paths::new(table, plan, 1, run)?, &filled.fills, rows, run)
        })
    }
}

fn grow_on(
    table: &Table<'_>,
    plan: &Plan<'_>,
    paths: &Paths,
    fills: &[f64],
    rows: Rows,
    run: &Run,
) -> Result<Tree> {
    let root_weight = plan.answers.size(rows.span()).weight;
    let is_j48 = plan.settings.algorithm == Algorithm::J48;
    let training_set = is_j48.then(|| c45::TrainingSet::new(table, &rows.ids, root_weight));
    let growth = Growth { table, plan, paths, fills, root_weight, training_set, run };
    let mut root = Node::root(rows, &growth);
    if let (Index::Pending, Some(lists)) = (&root.index, &paths.sorted) {
        root.index = Index::Sorted(lists.select(table.rows(), &root.rows.ids, run)?);
    }
    let nodes = match plan.settings.limits.max_leaf_nodes {
        Some(leaves) => best_first::grow(&growth, root, leaves)?,
        None => depth_first::grow(&growth, root)?,
    };
    nodes
        .finish(plan.header())
        .ok_or_else(|| Error::Invalid(format!("the tree has more than {} nodes", u32::MAX)))
}
