//! J48's collapse, which removes the subtrees that save no training errors.

use super::classes::{ClassTally, map_class_weights};
use super::cut::cut;
use crate::grow::{Algorithm, Settings};
use crate::tree::Tree;

/// A subtree must save more errors than this.
const LEAST_SAVING: f64 = 0.001;

/// The collapsed tree, or `None` if the settings ask for an algorithm without that step.
pub fn collapse(tree: &Tree, settings: &Settings) -> Option<Tree> {
    if settings.algorithm != Algorithm::J48 {
        return None;
    }
    let mut errors = map_class_weights(tree, |classes, ended| {
        let outputs = classes.outputs();
        let mean = |classes: &ClassTally, rows| {
            (0..outputs).map(|output| classes.errors_on(rows, output)).sum::<f64>() / outputs as f64
        };
        (mean(classes, classes.present()), mean(classes, ended))
    });
    // Each node is judged by its subtree as grown, whatever is collapsed below it.
    for node in (0..tree.node_count()).rev() {
        errors[node].1 += tree.children(node).map(|child| errors[child].1).sum::<f64>();
    }
    Some(cut(tree, |node| errors[node].1 >= errors[node].0 - LEAST_SAVING))
}
