//! Sends the rows of a table through a tree, with the results of [`Tree::walk`] but many rows at a time.
//!
//! 1. `compact` lays the tree out as small slots, once, when it first predicts.
//! 2. `source` cuts the table into blocks whose cells can be read through pointers.
//! 3. `lanes` steps a block's rows without branching, and `traffic` drops those that have halted. A row that
//!    must be divided stalls, and its parts go through the same lanes afterwards.
//! 4. `outputs` looks up what to write for the slots where they ended.

mod answers;
mod compact;
mod lanes;
mod outputs;
mod source;
mod traffic;

use std::ops::Range;
use std::sync::OnceLock;

use answers::Answers;
use compact::{Compact, State};
use outputs::{Heaviest, Labels, Numbers, Output};
use source::BLOCK;
use traffic::{Divider, Part};

use crate::data::{Column, Table};
use crate::error::ensure;
use crate::tree::{Route, Split, Task, Tree};
use crate::{Result, Run};

/// The rows that a thread takes at a time.
const BATCH: usize = 16 * BLOCK;
/// Divided rows are finished in groups, so that their tallies, and their parts at worst, number no more.
const TALLY_ROOM: usize = 1 << 15;
const PART_ROOM: usize = 1 << 21;

/// Each row's share at every node that it reaches, as a matrix in compressed sparse rows.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Paths {
    /// Where each row's entries start, and then where the last row's end.
    pub starts: Vec<isize>,
    /// The nodes, rising within a row.
    pub nodes: Vec<isize>,
    /// The row's share at each.
    pub shares: Vec<f64>,
}

/// A tree that is ready to predict. Any number of threads may share it.
#[derive(Debug)]
pub struct Predictor {
    tree: Tree,
    compact: OnceLock<Compact>,
    answers: OnceLock<Answers>,
    classes: OnceLock<Vec<u32>>,
}

impl From<Tree> for Predictor {
    fn from(tree: Tree) -> Self {
        Self { tree, compact: OnceLock::new(), answers: OnceLock::new(), classes: OnceLock::new() }
    }
}

impl Predictor {
    /// The tree.
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    /// Writes each row's probabilities or values, [`Task::width`] numbers a row.
    pub fn predict(&self, table: &Table, run: &Run, out: &mut [f64]) -> Result<()> {
        self.write(&self.numbers(), table, run, out)
    }

    /// Writes each row's class for each output, as its entry in `labels`, which has one for every class.
    pub fn classify<T>(&self, table: &Table, labels: &[T], run: &Run, out: &mut [T]) -> Result<()>
    where
        T: Copy + Send + Sync,
    {
        let task = &self.tree.header().task;
        ensure!(matches!(task, Task::Classification { .. }), "a regression tree has no classes");
        ensure!(
            labels.len() == task.width(),
            "there are {} labels for {} classes",
            labels.len(),
            task.width()
        );
        let probabilities = self.numbers();
        let classes = self.classes.get_or_init(|| probabilities.answers.classes(&self.tree, self.compact()));
        self.write(&Labels { probabilities, classes, labels }, table, run, out)
    }

    /// Writes the node where each row, or the heaviest part of it, ends.
    pub fn apply(&self, table: &Table, run: &Run, out: &mut [isize]) -> Result<()> {
        self.write(&Heaviest { nodes: &self.compact().nodes }, table, run, out)
    }

    /// Each row's share at every node that it reaches.
    pub fn paths(&self, table: &Table, run: &Run) -> Result<Paths> {
        self.check(table)?;
        let batches = run.map((0..table.rows()).step_by(BATCH), |start| {
            let mut batch = Paths::default();
            for row in start..table.rows().min(start + BATCH) {
                batch.starts.push(batch.nodes.len() as isize);
                for visit in self.tree.walk(|column| table.value(row, column)) {
                    batch.nodes.push(visit.node as isize);
                    batch.shares.push(visit.share);
                }
            }
            batch
        })?;
        let mut all = Paths::default();
        for batch in batches {
            all.starts.extend(batch.starts.iter().map(|start| start + all.nodes.len() as isize));
            all.nodes.extend(batch.nodes);
            all.shares.extend(batch.shares);
        }
        all.starts.push(all.nodes.len() as isize);
        Ok(all)
    }

    /// Like [`Predictor::predict`], but averages over the table's absent columns: every test on one divides
    /// the row.
    pub fn partial_dependence(&self, table: &Table, run: &Run, out: &mut [f64]) -> Result<()> {
        self.check(table)?;
        let width = self.tree.header().task.width();
        let average = |(row, out): (usize, &mut [f64])| {
            let route = |split: &Split| match table.columns()[split.test.column as usize] {
                Column::Absent => Route::Divide,
                _ => split.route(|column| table.value(row, column)),
            };
            let mut answer = vec![0.0; width];
            out.fill(0.0);
            for visit in self.tree.walk_by(route).filter(|visit| visit.ends) {
                self.tree.answer(visit.node, &mut answer);
                out.iter_mut().zip(&answer).for_each(|(sum, number)| *sum += visit.share * number);
            }
        };
        run.map(out.chunks_exact_mut(width).take(table.rows()).enumerate(), average).map(drop)
    }

    fn compact(&self) -> &Compact {
        self.compact.get_or_init(|| Compact::new(&self.tree))
    }

    fn numbers(&self) -> Numbers<'_> {
        let (tree, compact) = (&self.tree, self.compact());
        Numbers { tree, compact, answers: self.answers.get_or_init(|| Answers::new(tree, compact)) }
    }

    fn check(&self, table: &Table) -> Result<()> {
        let (given, grown) = (table.kinds(), &self.tree.header().kinds);
        let (width, wanted) = (given.len(), grown.len());
        ensure!(width == wanted, "the table has {width} columns, but the tree was grown on {wanted}");
        for column in self.compact().columns.iter().map(|&column| column as usize) {
            let (kind, wanted) = (given[column], grown[column]);
            ensure!(kind == wanted, "column {column} is {kind:?}, but the tree was grown on {wanted:?}");
        }
        Ok(())
    }

    fn write<O: Output>(&self, output: &O, table: &Table, run: &Run, out: &mut [O::Item]) -> Result<()> {
        self.check(table)?;
        let (rows, width) = (table.rows(), output.widths().0);
        ensure!(out.len() == rows * width, "there is room for {} results, not {rows} × {width}", out.len());
        let batches = out.chunks_mut(BATCH * width).zip((0..).step_by(BATCH));
        run.map(batches, |(out, start)| {
            self.write_batch(output, table, start..rows.min(start + BATCH), run, out)
        })?;
        // A batch that was cancelled part of the way has left rows unwritten.
        run.check()
    }

    fn write_batch<O: Output>(
        &self,
        output: &O,
        table: &Table,
        rows: Range<usize>,
        run: &Run,
        out: &mut [O::Item],
    ) {
        let compact = self.compact();
        if compact.columns.is_empty() {
            return output.write_whole(&vec![0; rows.len()], out);
        }
        let (width, tally_width) = output.widths();
        let group_size = (TALLY_ROOM / tally_width).min(PART_ROOM / self.tree.leaf_count()).max(1);
        let (mut divider, mut stalled, mut tallies) = (Divider::default(), Vec::new(), Vec::new());
        source::each_block(compact, table, rows.clone(), &mut |block| {
            let out = &mut out[(block.rows.start - rows.start) * width..][..block.rows.len() * width];
            let halts = &traffic::halts(compact, block)[..block.rows.len()];
            output.write_whole(halts, out);
            if !compact.stalls() {
                return;
            }

            let whole = (0..).zip(halts).map(|(row, &slot)| Part { row, slot, share: 1.0 });
            stalled.clear();
            stalled.extend(whole.filter(|row| compact.slots[row.slot as usize].state == State::Stalls));
            for group in stalled.chunks(group_size).take_while(|_| run.check().is_ok()) {
                let mut places = [0u8; BLOCK];
                group.iter().enumerate().for_each(|(place, part)| places[part.row as usize] = place as u8);
                tallies.clear();
                tallies.resize(group.len() * tally_width, 0.0);
                divider.finish((&self.tree, compact), (table, block), group.iter().copied(), |parts| {
                    for part in parts {
                        let start = usize::from(places[part.row as usize]) * tally_width;
                        output.add_part(part.slot as usize, part.share, &mut tallies[start..][..tally_width]);
                    }
                });
                for (part, tally) in group.iter().zip(tallies.chunks_exact(tally_width)) {
                    output.write_divided(tally, &mut out[part.row as usize * width..][..width]);
                }
            }
        });
    }
}
