//! One part of the table. It remembers nothing of the tree: in each pass its rows start again from the root.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::census::Census;
use super::parcel::Parcel;
use super::report::{Question, Reply};
use super::{Recipe, Report};
use crate::data::{Bins, Examples, Rows};
use crate::error::ensure;
use crate::grow::path::Paths;
use crate::grow::route::share_out;
use crate::grow::step::Growth;
use crate::split::binned::{Histogram, Picked};
use crate::tree::Split;
use crate::{Result, Run};

/// An inner node of the top of the tree.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Fork {
    pub split: Split,
    /// The number of its left child. The right one is next.
    pub left: usize,
    /// The known weight on each side, if it divides any rows.
    pub sides: [f64; 2],
}

/// What every part is asked in one pass.
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    pub(super) recipe: Recipe,
    /// The nodes on the way to those that are asked about.
    pub(super) forks: BTreeMap<usize, Fork>,
    /// Per node, each question with its batch and its place in that.
    pub(super) questions: BTreeMap<usize, Vec<(Question, usize, usize)>>,
    /// The number of questions in each batch.
    pub(super) batches: Vec<usize>,
}

/// The bins of some of the table's rows.
#[derive(Debug)]
pub struct Part {
    bins: Bins,
}

impl Part {
    /// Bins some rows, which must have the columns and the kind of target that the recipe was made for.
    pub fn new(examples: &Examples<'_>, recipe: &Recipe, run: &Run) -> Result<Self> {
        let suits = examples.table.kinds() == recipe.kinds
            && examples.target.task() == recipe.target(&[], &[]).task();
        ensure!(suits, "a part does not have the columns and the one output of the whole table");
        Ok(Self { bins: Bins::new(examples.table, recipe.binnings.clone(), run)? })
    }

    /// A report for each batch of the order. `examples` are those that were binned.
    pub fn answer(&self, examples: &Examples<'_>, order: &Order, run: &Run) -> Result<Vec<Report>> {
        // No search runs here, and a plan for no rows is spared the table of logarithms.
        let (blank, paths) = (order.recipe.blank()?, Paths::default());
        let plan = order.recipe.plan(&Examples { table: &blank, ..*examples })?;
        let growth = &order.recipe.growth(examples.table, &plan, &paths, run);
        let mut ids = (0..examples.table.rows() as u32).collect();
        plan.drop_weightless(&mut ids);

        let mut reports: Vec<Report> =
            order.batches.iter().map(|&count| Report(vec![Reply::Nothing; count])).collect();
        let mut stack = vec![(0, Rows::whole(ids))];
        while let Some((node, rows)) = stack.pop() {
            if rows.len() == 0 {
                continue;
            }
            for (question, batch, at) in order.questions.get(&node).into_iter().flatten() {
                reports[*batch].0[*at] = self.reply(question, examples, &rows, growth)?;
            }
            if let Some(Fork { split, left, sides }) = order.forks.get(&node) {
                let mut heaps = growth.deal_by_bins(&self.bins, &rows, split)?;
                let (children, others) = heaps.split_at_mut(2);
                if others[0].len() > 0 {
                    share_out(&others[0], children, sides);
                }
                stack.extend((*left..left + 2).zip(heaps));
            }
        }
        Ok(reports)
    }

    fn reply(
        &self,
        question: &Question,
        examples: &Examples<'_>,
        rows: &Rows,
        growth: &Growth<'_>,
    ) -> Result<Reply> {
        let (binned, plan, run) = (growth.binned(&self.bins), growth.plan, growth.run);
        Ok(match question {
            Question::Mixed => Reply::Mixed(self.bins.binnings.clone()),
            Question::Weigh => Reply::Weighed(Census::of(plan, rows)),
            Question::Tally { formula, .. } => {
                Reply::Tallied(Census::of(plan, rows), Histogram::tally(binned, rows, formula, run)?)
            }
            Question::Pick { formula, wanted } => {
                Reply::Picked(Picked::from_rows(binned, rows, std::slice::from_ref(wanted), formula, run)?)
            }
            Question::Sides(split) => {
                let heaps = growth.deal_by_bins(&self.bins, rows, split)?;
                Reply::Sides([0, 1].map(|side| plan.answers.size(heaps[side].span()).weight))
            }
            Question::Gather => Reply::Gathered(Parcel::of(examples, rows)),
        })
    }
}
