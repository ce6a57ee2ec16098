//! Error-based pruning with subtree raising.
//!
//! Children are pruned before their parent, which then stays, becomes a leaf, or gives its place to its
//! heaviest child. Trying that means sending all of the node's rows through the child's subtree. Most of
//! them are there already: a row that is never divided settles in its leaf, and only the rows of the lighter
//! children and the loose rows are sent. A settled row is among the lighter at most log n times, and a
//! subtree that gets no new rows is not pruned again.

use std::mem::take;

use super::draft::{Draft, Part};
use super::estimate::{Estimator, SLACK, is_good_enough};
use super::routing::{Dealt, Router, weight_of};
use crate::data::{Examples, Target};
use crate::error::ensure;
use crate::grow::Missing;
use crate::prune::classes::ClassTally;
use crate::tree::{ClassWeight, Header, Route, Summary, Tree};
use crate::{Error, J48_TOLERANCE, Result, Run, impurity};

const OTHER_ROWS: &str = "subtree raising needs the very rows and weights that the tree was grown on, and these \
                          are others; pass those, or use ErrorBased(subtree_raising=False)";

/// Subtrees with more than one in this many of a thread's rows are shared among the threads.
const TASKS_PER_THREAD: usize = 8;

pub(super) fn prune(
    tree: &Tree,
    examples: &Examples,
    missing: Missing,
    estimator: &Estimator,
    run: &Run,
) -> Result<Tree> {
    let header = tree.header();
    let Target::Classes { labels, .. } = examples.target else {
        return Err(Error::Invalid(OTHER_ROWS.into()));
    };
    ensure!(examples.table.kinds() == header.kinds && examples.target.task() == header.task, "{OTHER_ROWS}");
    let router = Router::new(examples, missing);
    let (parts, rounding) = (router.all_rows(tree), 1e-7 * tree.summary(0).weight);
    let pruner = Pruner { header, examples, labels, router, estimator, rounding, run };

    ensure!((weight_of(&parts) - tree.summary(0).weight).abs() <= rounding, "{OTHER_ROWS}");
    Ok(pruner.prune_in_parallel(Draft::of(tree), parts)?.to_tree(header))
}

struct Pruner<'a> {
    header: &'a Header,
    examples: &'a Examples<'a>,
    labels: &'a [u32],
    router: Router<'a>,
    estimator: &'a Estimator,
    /// How far a weight may be from the tree's own, if the rows are the training rows.
    rounding: f64,
    run: &'a Run,
}

/// A node whose rows have been dealt out, and whose children are being pruned.
struct Open {
    /// It has only those children that are finished.
    node: Draft,
    loose: Vec<Part>,
    /// The other children with the rows that they gain, last first.
    waiting: Vec<(Draft, Vec<Part>)>,
}

impl Pruner<'_> {
    /// Opens the large nodes level by level, prunes all the subtrees below them, and closes the levels.
    fn prune_in_parallel(&self, root: Draft, parts: Vec<Part>) -> Result<Draft> {
        let large = if self.run.threads() > 1 {
            parts.len() / (TASKS_PER_THREAD * self.run.threads())
        } else {
            usize::MAX
        };
        let mut levels: Vec<Vec<(Open, usize)>> = Vec::new();
        let mut next = vec![(root, parts)];
        while !next.is_empty() {
            let opened =
                self.run.map(take(&mut next), |(node, parts)| self.open(node, parts, &mut self.tally()))?;
            let mut level = Vec::new();
            for open in opened {
                let mut open = open?;
                let is_large = open.waiting.iter().map(|(_, parts)| parts.len()).sum::<usize>() > large;
                let lent = if is_large { open.waiting.len() } else { 0 };
                next.extend(open.waiting.drain(..lent).rev());
                level.push((open, lent));
            }
            levels.push(level);
        }
        let prune_children = |(open, _): &mut (Open, usize)| {
            let mut tally = self.tally();
            while let Some((child, parts)) = open.waiting.pop() {
                open.node.children.push(self.finish(self.open(child, parts, &mut tally)?, &mut tally)?);
            }
            Ok(())
        };
        self.run.map(levels.iter_mut().flatten(), prune_children)?.into_iter().collect::<Result<()>>()?;
        let mut finished = Vec::new();
        for level in levels.into_iter().rev() {
            let mut children = finished.into_iter();
            let level = level.into_iter().map(|(mut open, lent)| {
                open.node.children.extend(children.by_ref().take(lent));
                open
            });
            let closed = self.run.map(level, |open| self.finish(open, &mut self.tally()))?;
            finished = closed.into_iter().collect::<Result<_>>()?;
        }
        Ok(finished.swap_remove(0))
    }

    /// Prunes what is left of an open node's subtree.
    fn finish(&self, mut open: Open, tally: &mut ClassTally) -> Result<Draft> {
        let mut ancestors = Vec::new();
        loop {
            self.run.check()?;
            match open.waiting.pop() {
                Some((child, parts)) if parts.is_empty() && child.estimate.is_some() => {
                    open.node.children.push(child)
                }
                Some((child, parts)) => {
                    ancestors.push(std::mem::replace(&mut open, self.open(child, parts, tally)?))
                }
                None => match self.close(&mut open.node, &open.loose, tally)? {
                    Some((raised, parts)) => open = self.open(raised, parts, tally)?,
                    None => {
                        let Some(mut parent) = ancestors.pop() else { return Ok(open.node) };
                        parent.node.children.push(open.node);
                        open = parent;
                    }
                },
            }
        }
    }

    /// Gives a node more settled rows, and all of its loose ones.
    fn open(&self, mut node: Draft, parts: Vec<Part>, tally: &mut ClassTally) -> Result<Open> {
        ensure!(!parts.is_empty(), "{OTHER_ROWS}");
        let (mut loose, mut waiting, mut ending) = (Vec::new(), Vec::new(), parts);
        if let Some(mut split) = node.split.take() {
            if node.estimate.is_some() {
                self.router.narrow(&mut split, &ending);
            }
            let Dealt { branches, fresh, stopped } = self.router.deal(&node, &split, &ending);
            waiting.extend(node.children.drain(..).zip(branches));
            for (code, parts) in fresh {
                let is_fill = code.is_some() && code == self.router.fill(&split);
                let (branch, mut leaf) = (Draft::add_branch(&mut split, code), Draft::default());
                if is_fill {
                    split.gap = Route::Branch(branch as u32);
                }
                leaf.estimate = Some(0.0);
                waiting.insert(branch, (leaf, parts));
            }
            waiting.reverse();
            loose.extend(ending.iter().filter(|part| part.is_loose));
            (node.split, node.settled_below, ending) = (Some(split), Summary::default(), stopped);
        }
        self.end_at(&mut node, ending, tally)?;
        Ok(Open { node, loose, waiting })
    }

    /// Records the rows that go no further than a node. Closing it adds what its children hold.
    fn end_at(&self, node: &mut Draft, mut parts: Vec<Part>, tally: &mut ClassTally) -> Result<()> {
        let with = |start: Summary, parts: &[Part]| {
            parts.iter().fold(start, |sum, part| {
                let rows = part.weight / self.examples.weight(part.row as usize);
                Summary { rows: sum.rows + rows, weight: sum.weight + part.weight, ..sum }
            })
        };
        let already = node.settled.len();
        node.settled.extend(parts.extract_if(.., |part| !part.is_loose));
        let settling = &node.settled[already..];
        node.settled_below = with(node.settled_below, settling);
        node.settled_classes = self.count(tally, &node.settled_classes, settling).present().to_vec();
        node.summary = with(node.settled_below, &parts);

        let ended = self.count(tally, &node.settled_classes, &parts).sorted().to_vec();
        let is_as_grown = |old: &ClassWeight| (old.weight - tally.weight(old.class)).abs() <= self.rounding;
        ensure!(node.estimate.is_some() || node.ended.iter().all(is_as_grown), "{OTHER_ROWS}");
        node.ended = ended;
        Ok(())
    }

    /// Decides on a node whose children are pruned. If one is to take its place, returns that one with the
    /// rows that it gains.
    fn close(
        &self,
        node: &mut Draft,
        loose: &[Part],
        tally: &mut ClassTally,
    ) -> Result<Option<(Draft, Vec<Part>)>> {
        for child in &node.children {
            for (sum, more) in
                [(&mut node.summary, child.summary), (&mut node.settled_below, child.settled_below)]
            {
                (sum.rows, sum.weight) = (sum.rows + more.rows, sum.weight + more.weight);
            }
        }
        let classes = tally.of(node.preorder().flat_map(|node| node.ended.iter().copied()));
        let all = classes.sorted().to_vec();
        let weights = |output| classes.in_output(output).map(|entry| entry.weight);
        let impurities =
            (0..classes.outputs()).map(|output| impurity::of_classes(self.header.criterion, weights(output)));
        node.summary.impurity = impurities.sum::<f64>() / classes.outputs() as f64;
        let as_leaf = self.estimator.of(&all, classes);
        node.estimate = Some(as_leaf);
        if node.children.is_empty() {
            return Ok(None);
        }
        let below: f64 = node.children.iter().filter_map(|child| child.estimate).sum();
        let as_it_stands = self.estimator.of(&node.ended, classes) + below;

        let heaviest = self.heaviest(&node.children);
        let (mut if_raised, mut gained) = (as_leaf, Vec::new());
        if node.children[heaviest].split.is_some() {
            let lighter = node.children.iter().enumerate().filter(|&(branch, _)| branch != heaviest);
            lighter.flat_map(|(_, child)| child.preorder()).for_each(|node| gained.extend(&node.settled));
            gained.extend(node.settled.iter().chain(loose));
            // Any estimate above this one loses both comparisons.
            let limit = as_it_stands + 2.0 * SLACK;
            if_raised = self.estimate_with(&node.children[heaviest], &gained, limit, tally)?;
        }
        if is_good_enough(as_leaf, as_it_stands) && is_good_enough(as_leaf, if_raised) {
            let mut settled = Vec::new();
            node.preorder().for_each(|node| settled.extend(&node.settled));
            let classes = tally.of(node.preorder().flat_map(|node| node.settled_classes.iter().copied()));
            (node.settled, node.settled_classes) = (settled, classes.present().to_vec());
            (node.split, node.children, node.ended) = (None, Vec::new(), all);
        } else if node.children[heaviest].split.is_some() && is_good_enough(if_raised, as_it_stands) {
            return Ok(Some((node.children.swap_remove(heaviest), gained)));
        } else {
            node.estimate = Some(as_it_stands);
        }
        Ok(None)
    }

    /// The heaviest child; the last of those that tie.
    fn heaviest(&self, children: &[Draft]) -> usize {
        let count = |branch: usize| children[branch].summary.weight * self.estimator.rows_per_weight;
        (1..children.len())
            .fold(0, |best, branch| if count(best) - count(branch) < J48_TOLERANCE { branch } else { best })
    }

    /// A subtree's estimate if it gained these rows, or any figure above `limit` if it is above that.
    fn estimate_with(&self, root: &Draft, parts: &[Part], limit: f64, tally: &mut ClassTally) -> Result<f64> {
        let (mut waiting, mut estimate) = (vec![(root, parts.to_vec())], 0.0);
        while let Some((node, parts)) = waiting.pop().filter(|_| estimate <= limit) {
            self.run.check()?;
            let mut of_leaf = |settled, parts: &[Part]| {
                let classes = self.count(tally, settled, parts);
                self.estimator.of(classes.present(), classes)
            };
            match &node.split {
                _ if parts.is_empty() => estimate += node.estimate.unwrap_or_default(),
                None => estimate += of_leaf(&node.settled_classes, &parts),
                Some(split) => {
                    let Dealt { branches, fresh, stopped } = self.router.deal(node, split, &parts);
                    waiting.extend(node.children.iter().zip(branches));
                    estimate += fresh.values().map(|parts| of_leaf(&[], parts)).sum::<f64>();
                    if !stopped.is_empty() {
                        let stopped = self.count(tally, &[], &stopped).present().to_vec();
                        estimate += self.estimator.of(&stopped, self.count(tally, &[], &parts));
                    }
                }
            }
        }
        Ok(estimate)
    }

    fn tally(&self) -> ClassTally {
        ClassTally::new(&self.header.task)
    }

    /// Tallies some class weights and some rows.
    fn count<'t>(
        &self,
        tally: &'t mut ClassTally,
        start: &[ClassWeight],
        parts: &[Part],
    ) -> &'t mut ClassTally {
        let outputs = tally.of(start.iter().copied()).outputs();
        for output in 0..outputs {
            for part in parts {
                let class = tally.class_of(output, self.labels[part.row as usize * outputs + output]);
                tally.add(ClassWeight { class, weight: part.weight });
            }
        }
        tally
    }
}
