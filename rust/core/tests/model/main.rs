//! Facts about fitted trees, on random ones with every kind of test, gap and task.

mod predicting;
mod random;
mod saving;
