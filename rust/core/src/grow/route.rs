//! The second half of the step: send a node's rows to its children, with the means to search those.

use std::sync::Arc;

use super::record::Weighing;
use super::step::{Growth, Index, Node, Worker};
use crate::Result;
use crate::data::{Bins, Rows};
use crate::random::Random;
use crate::split::binned::{BinPlaces, Histogram};
use crate::split::sorted::Lists;
use crate::split::tallied;
use crate::tree::{Route, Rule, Split};

/// Divided rows are copied to the children at once while the copies are at most this many times the node's rows.
const MOST_COPIES: usize = 4;

/// A row's place under a split is its branch, or one of two more: divided, then stopped.
#[inline]
fn place(split: &Split, route: Route) -> u32 {
    match route {
        Route::Branch(branch) => branch,
        Route::Divide => split.branches,
        Route::Stop => split.branches + 1,
    }
}

/// Adds its share of the divided rows to each child.
pub fn share_out(divided: &Rows, children: &mut [Rows], weights: &[f64]) {
    let total: f64 = weights.iter().sum();
    children.iter_mut().zip(weights).for_each(|(child, weight)| child.extend(divided.span(), weight / total));
}

impl Growth<'_> {
    /// Adds a node's children to `children`, and leaves the class weights that stop here in the worker.
    #[inline]
    pub fn route(
        &self,
        node: Node,
        (split, position): (&Split, Option<u32>),
        worker: &mut Worker,
        children: &mut Vec<Node>,
    ) -> Result<()> {
        let (count, is_whole) = (node.rows.len(), node.rows.fractions.is_empty());
        let (places, heaps, branches) = (&mut worker.places, &mut worker.heaps, split.branches as usize);
        match (&node.index, &self.paths.bins) {
            (Index::Sorted(lists), _) => {
                self.place_by_lists(split, position, (&node.rows.ids, lists), places);
                heaps.resize_with(branches + 2, Rows::default);
                node.rows.deal(places, heaps);
            }
            (_, bins) => {
                *heaps = self.deal_by_bins(bins.as_ref().expect("it was searched"), &node.rows, split)?;
                drop(node.rows);
            }
        }
        let (own, [divided, stopped]) = heaps.split_last_chunk_mut().expect("two places follow the branches");
        let (divided, stopped) = (std::mem::take(divided), std::mem::take(stopped));
        // Counts are exact, and can be subtracted, unless they are sums of fractions or of weights.
        let counts_weights = self.plan.answers.weights_are_counts && self.plan.answers.weights.is_some();
        let adds_up = is_whole && !counts_weights && divided.len() == 0 && stopped.len() == 0;
        let mut owed = None;
        if divided.len() > 0 {
            let weights: Vec<f64> =
                own.iter().map(|rows| self.plan.answers.size(rows.span()).weight).collect();
            if divided.len() * branches > MOST_COPIES * count {
                owed = Some((Arc::new(divided), weights.iter().sum::<f64>(), weights));
            } else {
                share_out(&divided, own, &weights);
            }
        }
        worker.ended.clear();
        if stopped.len() > 0 {
            worker.weighing.of_rows(self.plan, stopped.span());
            worker.weighing.class_weights(self.plan, &mut worker.ended);
        }

        let (first, depth) = (children.len(), node.depth + 1);
        let per_row = node.share / own.iter().map(Rows::len).sum::<usize>() as f32;
        for (rows, branch) in own.iter_mut().map(std::mem::take).zip(0..) {
            let index = match &owed {
                Some((divided, total, weights)) => {
                    Index::Owed(divided.clone(), weights[branch as usize] / total)
                }
                None => self.first_index(&rows, depth),
            };
            let (seed, share) = (Random::new(node.seed, branch).next(), per_row * rows.len() as f32);
            children.push(Node { rows, depth, seed, bounds: node.bounds, share, index });
        }
        let children = &mut children[first..];
        self.narrow_bounds(split, children, &mut worker.weighing);

        let is_open = |child: &Node| matches!(child.index, Index::Pending);
        match node.index {
            Index::Sorted(lists) if self.paths.inherits_lists && children.iter().any(is_open) => {
                let wanted =
                    children.iter().zip(0..).filter(|(child, _)| is_open(child)).map(|(_, branch)| branch);
                worker.moves.plan(&worker.places, split.branches, wanted);
                let mut open = children.iter_mut().filter(|child| is_open(child));
                lists.divide((&worker.places, self.table.rows()), &worker.moves, self.run, |lists| {
                    if let Some(child) = open.next() {
                        child.index = Index::Sorted(lists);
                    }
                })
            }
            Index::Binned(histogram) if adds_up => self.hand_down(histogram, children),
            _ => Ok(()),
        }
    }

    /// Replaces `places` with those of a node's rows.
    #[inline]
    pub fn place_by_lists(
        &self,
        split: &Split,
        position: Option<u32>,
        (ids, lists): (&[u32], &Lists),
        places: &mut Vec<u32>,
    ) {
        let route = |row: u32| split.route(|column| self.table.value(ids[row as usize] as usize, column));
        places.resize(ids.len(), 0);
        match &self.paths.bins {
            Some(bins)
                if position.is_none() && self.paths.tallied.binary_search(&split.test.column).is_ok() =>
            {
                let place_of = |value: f64| place(split, split.route(|_| value));
                tallied::place(bins, split.test.column as usize, ids, place_of, places);
            }
            _ if self.paths.cuts_unsorted && matches!(split.test.rule, Rule::AtMost(_)) => {
                let mut values = Vec::new();
                self.table.gather(split.test.column as usize, ids, &mut values);
                places
                    .iter_mut()
                    .zip(values)
                    .for_each(|(own, value)| *own = place(split, split.route(|_| value)));
            }
            _ => lists.place(split, position, |row| place(split, route(row)), places),
        }
    }

    /// The rows of each place.
    pub fn deal_by_bins(&self, bins: &Bins, rows: &Rows, split: &Split) -> Result<Vec<Rows>> {
        let place_of = |value: f64| place(split, split.route(|_| value));
        let (bin_places, count) = (BinPlaces::new(bins, split, place_of), split.branches as usize + 2);
        let mut chunks = self.run.map(rows.chunks(), |chunk| {
            let mut heaps = vec![Rows::default(); count];
            bin_places.deal(self.binned(bins), chunk, place_of, &mut heaps);
            heaps.into_iter()
        })?;
        let parts = (0..count).map(|_| chunks.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        if rows.chunks().count() > 1 {
            self.run.map(parts, Rows::concat)
        } else {
            Ok(parts.map(Rows::concat).collect())
        }
    }

    /// Under a monotonic constraint, the two children's predictions must stay on their sides of a middle value.
    #[inline]
    fn narrow_bounds(&self, split: &Split, children: &mut [Node], weighing: &mut Weighing) {
        let direction = self.plan.rules.direction(split.test.column as usize);
        if direction != 0
            && let [left, right] = children
        {
            let mut predict = |child: &Node| {
                weighing.of_rows(self.plan, child.rows.span());
                weighing.prediction(0)
            };
            let middle = predict(left).midpoint(predict(right)).clamp(left.bounds.0, left.bounds.1);
            let (lower, upper) = if direction > 0 { (left, right) } else { (right, left) };
            (lower.bounds.1, upper.bounds.0) = (middle, middle);
        }
    }

    /// Gives the largest child what is left of its parent's histogram once the others are tallied.
    fn hand_down(&self, mut histogram: Box<Histogram>, children: &mut [Node]) -> Result<()> {
        let bins_for = |child: &Node| {
            self.paths
                .bins_for(self.plan, child.rows.len(), child.depth)
                .filter(|_| matches!(child.index, Index::Pending))
        };
        let largest = (0..children.len()).max_by_key(|&at| children[at].rows.len()).unwrap_or_default();
        let wasted: usize =
            children.iter().filter(|child| bins_for(child).is_none()).map(|child| child.rows.len()).sum();
        let pays = children.len() <= 8 && wasted <= children[largest].rows.len();
        let Some(bins) = bins_for(&children[largest]).filter(|_| pays) else { return Ok(()) };
        for (_, child) in children.iter_mut().enumerate().filter(|(at, _)| *at != largest) {
            let own = Histogram::tally(self.binned(bins), &child.rows, &histogram.formula, self.run)?;
            histogram.subtract(bins, &own, self.run)?;
            if bins_for(child).is_some() {
                child.index = Index::Binned(Box::new(own));
            }
        }
        children[largest].index = Index::Binned(histogram);
        Ok(())
    }
}
