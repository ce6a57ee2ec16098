//! The depth-first frontier. Large subtrees become tasks for other threads, and their nodes are spliced back
//! in preorder, so the tree does not depend on who grew what.

use std::sync::Mutex;

use super::step::{Decision, Growth, Index, Node, Worker};
#[cfg(target_arch = "x86_64")]
use super::twig::Twigs;
use crate::Result;
use crate::tree::Builder;

/// A subtree with fewer cells than this is not worth handing to another thread.
const TASK_CELLS: usize = 3_000;
/// A thread's part of the tree is cut into about this many tasks, so that none waits long at the end.
const TASKS_PER_THREAD: usize = 64;

/// Nodes are collected in runs this long, which spares copying an ever longer one as it grows.
const RUN_NODES: usize = 1024;

/// What comes next in preorder.
enum Next<T> {
    Here(T),
    /// The subtree that the task of this number grows.
    Task(usize),
}

type Output = Result<Vec<Next<Builder>>>;

struct Tasks<'a> {
    growth: &'a Growth<'a>,
    least_rows: usize,
    outputs: Mutex<Vec<Output>>,
}

pub fn grow(growth: &Growth<'_>, root: Node) -> Result<Builder> {
    let threads = growth.run.threads();
    let least_rows =
        (TASK_CELLS / growth.plan.columns.len()).max(root.rows.len() / (threads * TASKS_PER_THREAD));
    let tasks = Tasks { growth, least_rows, outputs: Mutex::default() };
    let first = match threads {
        1 => tasks.grow_subtree(root, None),
        _ => rayon::scope(|scope| tasks.grow_subtree(root, Some(scope))),
    };

    let mut outputs = tasks.outputs.into_inner().expect("no task panicked");
    let (mut runs, mut stack) = (Vec::new(), vec![first?.into_iter()]);
    while let Some(top) = stack.last_mut() {
        match top.next() {
            Some(Next::Here(run)) => runs.push(run),
            Some(Next::Task(task)) => {
                stack.push(std::mem::replace(&mut outputs[task], Ok(Vec::new()))?.into_iter())
            }
            None => drop(stack.pop()),
        }
    }
    Ok(Builder::concat_on(runs, growth.run))
}

impl Tasks<'_> {
    fn grow_subtree<'s>(&'s self, root: Node, scope: Option<&rayon::Scope<'s>>) -> Output {
        let growth = self.growth;
        let (worker, mut children) = (&mut Worker::new(growth.plan), Vec::new());
        let (mut output, mut nodes, mut finished) = (Vec::new(), Builder::default(), 0.0);
        #[cfg(target_arch = "x86_64")]
        let mut twigs = Twigs::new(growth);
        let mut stack = vec![Next::Here(root)];
        while let Some(next) = stack.pop() {
            let mut node = match next {
                Next::Here(node) => node,
                Next::Task(task) => {
                    output.extend([Next::Here(std::mem::take(&mut nodes)), Next::Task(task)]);
                    continue;
                }
            };
            if nodes.len() >= RUN_NODES {
                output.push(Next::Here(std::mem::take(&mut nodes)));
            }
            if finished > 1e-3 {
                growth.run.advance(std::mem::take(&mut finished));
            }
            #[cfg(target_arch = "x86_64")]
            if let Some(twigs) = &mut twigs
                && twigs.suit(growth, &node)
            {
                finished += f64::from(node.share);
                twigs.grow(growth, node, worker, &mut nodes)?;
                continue;
            }
            let Some(Decision { summary, split, position }) = growth.search(&mut node, worker)? else {
                growth.add_leaf(node.rows.span(), node.bounds, worker, &mut nodes);
                finished += f64::from(node.share);
                continue;
            };
            growth.route(node, (&split, position), worker, &mut children)?;
            nodes.push(summary, Some(split), &worker.ended, &worker.values);
            while let Some(child) = children.pop() {
                let owed = if let Index::Owed(divided, _) = &child.index { divided.len() } else { 0 };
                let is_task = !children.is_empty() && child.rows.len() + owed >= self.least_rows;
                stack.push(match scope {
                    Some(scope) if is_task && !matches!(child.index, Index::Leaf) => {
                        Next::Task(self.spawn(child, scope))
                    }
                    _ => Next::Here(child),
                });
            }
        }
        growth.run.advance(finished);
        output.push(Next::Here(nodes));
        Ok(output)
    }

    fn spawn<'s>(&'s self, root: Node, scope: &rayon::Scope<'s>) -> usize {
        let outputs = || self.outputs.lock().expect("no task panicked");
        let task = {
            let mut outputs = outputs();
            outputs.push(Ok(Vec::new()));
            outputs.len() - 1
        };
        scope.spawn(move |scope| {
            let output = self.grow_subtree(root, Some(scope));
            self.outputs.lock().expect("no task panicked")[task] = output;
        });
        task
    }
}
