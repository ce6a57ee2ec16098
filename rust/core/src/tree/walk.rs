//! The way of one row through a tree. This defines prediction; the predictor only does it faster.

use super::{Route, Split, Tree};

/// A row, or a part of it, at a node.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Visit {
    /// The node.
    pub node: usize,
    /// How much of the row got here: 1 unless it was divided.
    pub share: f64,
    /// Whether it goes no further, and so takes this node's answer.
    pub ends: bool,
}

impl Tree {
    /// The child on one branch of an inner node.
    #[inline]
    pub fn child(&self, node: usize, branch: u32) -> usize {
        (0..branch).fold(node + 1, |child, _| self.subtree(child).end)
    }

    /// Each child of a node, with the part of a divided row that it takes.
    #[inline]
    pub fn shares(&self, node: usize) -> impl Iterator<Item = (usize, f64)> {
        let total: f64 = self.children(node).map(|child| self.summary(child).weight).sum();
        self.children(node).map(move |child| (child, self.summary(child).weight / total))
    }

    /// Every node that a row reaches, in preorder. `value_in` gives the row's value in a column, as
    /// [`Table::value`](crate::data::Table::value) does. Nothing is allocated unless the row is divided.
    #[inline]
    pub fn walk(&self, value_in: impl Fn(usize) -> f64) -> impl Iterator<Item = Visit> {
        self.walk_by(move |split| split.route(&value_in))
    }

    /// The same, with `route` to say where the row goes at each split.
    #[inline]
    pub fn walk_by(&self, route: impl Fn(&Split) -> Route) -> impl Iterator<Item = Visit> {
        let (mut next, mut waiting) = (Some((0, 1.0)), Vec::new());
        std::iter::from_fn(move || {
            let (node, share) = next.take().or_else(|| waiting.pop())?;
            let route = self.split(node).map_or(Route::Stop, &route);
            match route {
                Route::Branch(branch) => next = Some((self.child(node, branch), share)),
                Route::Divide => {
                    let before = waiting.len();
                    waiting.extend(self.shares(node).map(|(child, part)| (child, share * part)));
                    waiting[before..].reverse();
                }
                Route::Stop => {}
            }
            Some(Visit { node, share, ends: route == Route::Stop })
        })
    }
}
