//! The frontier for a twig: a small subtree that grows from packed lists, in place.
//!
//! Most of a tree's nodes are in twigs, and hold too few rows to pay for buffers of their own.

use super::step::{Growth, Index, Node, UNBOUNDED, Worker};
use super::{Algorithm, Missing, SearchPath, Splitter};
use crate::Result;
use crate::data::{Kind, RowSpan, Target};
use crate::split::Cut;
use crate::split::sorted::Lists;
use crate::split::sorted::packed::{self, MOST_ROWS, Packed, Span};
use crate::tree::{Builder, Criterion};

/// One thread grows a whole twig, so a tree has at least this many, unless they would have fewer cells than this.
/// Neither depends on the number of threads.
const LEAST_TWIGS: usize = 32;
const SMALL_CELLS: usize = 8_000;

/// One thread's means of growing twigs.
pub struct Twigs {
    packed: Box<Packed>,
    /// The nodes that wait, each with its depth.
    stack: Vec<(Span, u32)>,
    ids: Vec<u32>,
    most_rows: usize,
}

impl Twigs {
    /// `None` unless every split of this tree will be the best one by variance, and send whole rows two ways.
    pub fn new(growth: &Growth<'_>) -> Option<Self> {
        let (plan, settings, listed) = (growth.plan, &growth.plan.settings, &growth.paths.listed);
        let shape = plan.answers.formula.shape;
        let ordered = plan.rules.kinds.iter().filter(|&&kind| kind == Kind::Ordered).count();
        let suits = settings.algorithm == Algorithm::Cart
            && settings.search_path == SearchPath::Auto
            && settings.splitter == Splitter::Best
            && matches!(settings.missing, Missing::Learned | Missing::Impute)
            && matches!(shape.criterion, Criterion::SquaredError | Criterion::Gini)
            && shape.outputs == 1
            && plan.answers.weights.is_none()
            && plan.rules.monotonic.is_empty()
            && plan.columns_drawn().is_none()
            && !growth.table.is_sparse()
            && 2 * ordered >= listed.len();
        let most_rows =
            (SMALL_CELLS / listed.len().max(1)).max(growth.table.rows() / LEAST_TWIGS).min(MOST_ROWS);
        Some(Self {
            most_rows,
            packed: suits.then(|| Packed::new(plan.columns.len()))??,
            stack: Vec::new(),
            ids: Vec::new(),
        })
    }

    /// Whether a node can be a twig, and has enough levels below it to repay the packing.
    #[inline]
    pub fn suit(&self, growth: &Growth<'_>, node: &Node) -> bool {
        let (plan, rows) = (growth.plan, node.rows.len());
        let is_sorted = || match node.index {
            Index::Sorted(_) => true,
            Index::Pending => growth.paths.bins_for(plan, rows, node.depth).is_none(),
            _ => false,
        };
        let has_two_classes_at_most = || {
            let Target::Classes { labels, counts: &[(3..)] } = plan.answers.target else { return true };
            let mut own = node.rows.ids.iter().map(|&id| labels[id as usize]);
            let first = own.next();
            let second = own.find(|&label| Some(label) != first);
            own.all(|label| [first, second].contains(&Some(label)))
        };
        (3..=self.most_rows).contains(&rows)
            && plan.settings.limits.max_depth.is_none_or(|most| node.depth as usize + 2 <= most)
            && is_sorted()
            && has_two_classes_at_most()
    }

    /// Adds a node's whole subtree.
    pub fn grow(
        &mut self,
        growth: &Growth<'_>,
        root: Node,
        worker: &mut Worker,
        nodes: &mut Builder,
    ) -> Result<()> {
        let lists = match root.index {
            Index::Sorted(lists) => lists,
            _ => Lists::sort(growth.source(&root.rows.ids), &growth.paths.listed, growth.run)?,
        };
        worker.weighing.of_rows(growth.plan, root.rows.span());
        let span = self.packed.pack(&growth.plan.rules, (&root.rows.ids, &lists), &worker.weighing.sample);
        if let Target::Values { .. } = growth.plan.answers.target {
            nodes.reserve(root.rows.len() / growth.plan.settings.limits.min_samples_leaf.max(1.0) as usize);
        }
        self.stack.push((span, root.depth));
        while let Some((mut span, depth)) = self.stack.pop() {
            self.packed.call_roll(span, &mut self.ids);
            let rows = RowSpan { ids: &self.ids, fractions: &[] };
            let children = match growth.must_be_leaf(rows, depth) {
                true => None,
                false => split(growth, (&mut self.packed, &mut span), rows, worker, nodes)?,
            };
            match children {
                Some(children) => self.stack.extend(children.map(|child| (child, depth + 1))),
                None => growth.add_leaf(rows, UNBOUNDED, worker, nodes),
            }
        }
        Ok(())
    }
}

/// Adds a node with its split, if it is to have one, and returns its children.
#[inline]
fn split(
    growth: &Growth<'_>,
    (packed, span): (&mut Packed, &mut Span),
    rows: RowSpan<'_>,
    worker: &mut Worker,
    nodes: &mut Builder,
) -> Result<Option<[Span; 2]>> {
    let Worker { weighing, scratch, contest, places, values, .. } = worker;
    growth.run.check()?;
    weighing.of_rows(growth.plan, rows);
    if growth.is_pure_enough(weighing) {
        return Ok(None);
    }
    let terms = &mut growth.terms(weighing, UNBOUNDED, 0);
    terms.ceiling = packed::ceiling(terms);
    contest.reset(terms);
    packed.search(span, (terms, growth.source(rows.ids)), scratch, contest);
    growth.offer_tallied(terms, rows.ids, scratch, contest)?;
    let Some(mut winner) = growth.choose(contest, terms) else { return Ok(None) };

    let mut children = None;
    if let Cut::After(at) = winner.cut {
        let value = |position: usize| growth.table.value(rows.ids[position] as usize, winner.column as usize);
        let [low, high] = packed.mark_cut(*span, &winner, at as usize).map(value);
        // Dividing first leaves time for those two values to arrive from memory.
        (children, winner.cut) = (Some(packed.divide(*span)), Cut::Between(low, high));
    }
    let (split, _) = growth.make_split(winner, terms, None, places)?;
    if children.is_none() {
        growth.place_by_lists(&split, None, (rows.ids, packed.lists_with(*span, split.test.column)), places);
        packed.mark_places(*span, places);
        children = Some(packed.divide(*span));
    }
    weighing.values(growth.plan, UNBOUNDED, values);
    nodes.push(weighing.summary(growth.plan), Some(split), &[], values);
    Ok(children)
}
