//! The level-by-level frontier: CART on a table whose parts lie on many machines.
//!
//! The tree grows in passes over the parts. Moving the messages is the caller's job; each has serde's traits.
//!
//! 1. The [`Frontier`] holds the top of the tree, and issues a [`Pass`]: questions about its open nodes.
//! 2. Each [`Part`] sends its rows down from the root, and answers with a [`Report`] per [`Batch`].
//! 3. A batch adds up its reports and draws a [`Conclusion`], which is small. The frontier takes those in.
//!
//! A large node takes two passes: one to tally and bound, and one to pick and refine. A small one is gathered,
//! and finished by the depth-first frontier. Steps 2 and 3 keep no state, so they may be repeated anywhere.

mod batch;
mod census;
mod frontier;
mod parcel;
mod part;
mod piece;
mod recipe;
mod report;
mod schedule;

pub use batch::{Batch, Conclusion};
pub use frontier::Frontier;
pub use part::{Order, Part};
pub use recipe::{Description, Recipe};
pub use report::Report;
pub use schedule::{Capacity, Pass};
