//! Finding a node's best test, exactly.
//!
//! A [`Sweep`] moves a cut through one column and scores it under the node's [`Terms`]; every allowed test is
//! offered to a [`Contest`], which applies the tie rule. Two searches feed them: [`binned`] for large nodes and
//! [`sorted`] for small ones, where [`tallied`] takes the columns that have few categories.

pub mod binned;
mod categories;
mod contest;
mod kernels;
mod random_cut;
mod scan;
pub mod sorted;
mod sweep;
pub mod tallied;
mod terms;
mod threshold;
mod variance;

pub use contest::{Candidate, Contest, Cut, Finding, GapSide};
pub use random_cut::cut_unsorted;
pub use sweep::Scratch;
pub use terms::{Judging, Rules, Terms};
pub use threshold::midpoint;
