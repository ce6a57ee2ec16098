//! The best-first frontier: the leaf whose split gains most is split next, up to a number of leaves.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use super::step::{Decision, Growth, Node, Worker};
use crate::tree::{Builder, ClassWeight};
use crate::{Result, TOLERANCE};

/// A node, in order of creation.
enum Slot {
    Leaf(Node),
    Inner {
        decision: Decision,
        ended: Vec<ClassWeight>,
        values: Vec<f64>,
        children: Range<usize>,
    },
    /// Being split, or already in the tree.
    Taken,
}

pub fn grow(growth: &Growth<'_>, root: Node, max_leaves: usize) -> Result<Builder> {
    let worker = &mut Worker::new(growth.plan);
    let (mut slots, mut fresh, mut leaves) = (Vec::new(), vec![root], 1);
    // Keyed by the bits of the gain, which is not negative and so sorts as they do, and then by age.
    let mut waiting = BTreeMap::new();
    while leaves < max_leaves {
        let search = |mut node: Node| {
            let worker = &mut Worker::new(growth.plan);
            growth
                .search(&mut node, worker)
                .map(|decision| (node, decision, std::mem::take(&mut worker.values)))
        };
        for searched in growth.run.map(fresh.drain(..), search)? {
            let (node, decision, values) = searched?;
            if let Some(decision) = decision {
                let gain = decision.split.gain * decision.summary.weight + 0.0;
                waiting.insert((gain.to_bits(), Reverse(slots.len())), (decision, values));
            }
            slots.push(Slot::Leaf(node));
        }
        let Some(key) = oldest_of_the_best(&waiting) else { break };
        let (Some((decision, values)), Reverse(at)) = (waiting.remove(&key), key.1) else { break };
        let Slot::Leaf(node) = std::mem::replace(&mut slots[at], Slot::Taken) else {
            unreachable!("it was waiting")
        };
        growth.route(node, (&decision.split, decision.position), worker, &mut fresh)?;
        growth.run.advance(1.0 / max_leaves as f64);
        leaves += fresh.len() - 1;
        let children = slots.len()..slots.len() + fresh.len();
        slots[at] = Slot::Inner { decision, ended: worker.ended.clone(), values, children };
    }
    slots.extend(fresh.into_iter().map(Slot::Leaf));

    let (mut nodes, mut stack) = (Builder::default(), vec![0]);
    while let Some(at) = stack.pop() {
        match std::mem::replace(&mut slots[at], Slot::Taken) {
            Slot::Leaf(node) => growth.add_leaf(node.rows.span(), node.bounds, worker, &mut nodes),
            Slot::Inner { decision, ended, values, children } => {
                nodes.push(decision.summary, Some(decision.split), &ended, &values);
                stack.extend(children.rev());
            }
            Slot::Taken => unreachable!("each node has one parent"),
        }
    }
    Ok(nodes)
}

/// Of the leaves whose gain ties with the best, the one made first.
fn oldest_of_the_best<T>(
    waiting: &BTreeMap<(u64, Reverse<usize>), (Decision, T)>,
) -> Option<(u64, Reverse<usize>)> {
    let (&best, (Decision { summary, .. }, _)) = waiting.last_key_value()?;
    let floor = (f64::from_bits(best.0) - TOLERANCE * summary.impurity * summary.weight).max(0.0).to_bits();
    // The oldest of each gain is its last key, so one look per distinct gain is enough.
    let next_gain =
        |key: &(u64, _)| waiting.range(..(key.0, Reverse(usize::MAX))).next_back().map(|(key, _)| *key);
    std::iter::successors(Some(best), next_gain).take_while(|key| key.0 >= floor).max_by_key(|key| key.1)
}
