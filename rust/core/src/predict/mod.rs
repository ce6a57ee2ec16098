//! Sends the rows of a table through a tree.

use crate::data::Table;
use crate::error::ensure;
use crate::tree::Tree;
use crate::{Result, Run, TOLERANCE};

/// Each row's share at every node that it reaches, as a matrix in compressed sparse rows.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Paths {
    /// Where each row's entries start, and then where the last row's end.
    pub starts: Vec<usize>,
    /// The nodes, rising within a row.
    pub nodes: Vec<u32>,
    /// The row's share at each.
    pub shares: Vec<f64>,
}

/// A tree that is ready to predict.
#[derive(Debug)]
pub struct Predictor {
    tree: Tree,
}

impl From<Tree> for Predictor {
    fn from(tree: Tree) -> Self {
        Self { tree }
    }
}

impl Predictor {
    /// The tree.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    fn check(&self, table: &Table) -> Result<()> {
        let (given, wanted) = (table.kinds().len(), self.tree.header().kinds.len());
        ensure!(given == wanted, "the table has {given} columns, but the tree was grown on {wanted}");
        Ok(())
    }

    fn blend(&self, table: &Table, row: usize, out: &mut [f64]) {
        let mut answer = vec![0.0; out.len()];
        out.fill(0.0);
        for visit in self.tree.walk(|column| table.value(row, column)).filter(|visit| visit.ends) {
            self.tree.answer(visit.node, &mut answer);
            out.iter_mut().zip(&answer).for_each(|(sum, part)| *sum += visit.share * part);
        }
    }

    /// Writes each row's probabilities or values.
    pub fn predict(&self, table: &Table, run: &Run, out: &mut [f64]) -> Result<()> {
        self.check(table)?;
        let rows = out.chunks_mut(self.tree.header().task.width()).enumerate();
        run.map(rows, |(row, out)| self.blend(table, row, out)).map(drop)
    }

    /// Writes each row's class for each output.
    pub fn classify(&self, table: &Table, run: &Run, out: &mut [u32]) -> Result<()> {
        self.check(table)?;
        let task = &self.tree.header().task;
        let classify = |(row, out): (usize, &mut [u32])| {
            let mut answer = vec![0.0; task.width()];
            self.blend(table, row, &mut answer);
            for (class, classes) in out.iter_mut().zip(task.class_ranges()) {
                *class = self.tree.likeliest(&answer[classes]);
            }
        };
        run.map(out.chunks_mut(task.outputs()).enumerate(), classify).map(drop)
    }

    /// Writes the node where each row, or the heaviest part of it, ends.
    pub fn apply(&self, table: &Table, run: &Run, out: &mut [isize]) -> Result<()> {
        self.check(table)?;
        let apply = |(row, out): (usize, &mut isize)| {
            let ends = self.tree.walk(|column| table.value(row, column)).filter(|visit| visit.ends);
            let heaviest = ends.reduce(|a, b| if b.share > a.share * (1.0 + TOLERANCE) { b } else { a });
            *out = heaviest.map_or(0, |visit| visit.node as isize);
        };
        run.map(out.iter_mut().enumerate(), apply).map(drop)
    }

    /// Each row's share at every node that it reaches.
    pub fn paths(&self, table: &Table, run: &Run) -> Result<Paths> {
        self.check(table)?;
        let mut paths = Paths { starts: vec![0], ..Paths::default() };
        for row in 0..table.rows() {
            run.check()?;
            for visit in self.tree.walk(|column| table.value(row, column)) {
                paths.nodes.push(visit.node as u32);
                paths.shares.push(visit.share);
            }
            paths.starts.push(paths.nodes.len());
        }
        Ok(paths)
    }
}
