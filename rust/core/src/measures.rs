//! The textbook measures of a table's columns, from the search that grows trees.

use crate::data::{Examples, Rows, part_gaps};
use crate::grow::{Missing, Plan, Settings, Weighing};
use crate::impurity::{WEIGHT, of_classes};
use crate::split::sorted::{self, Lists, Source};
use crate::split::{Contest, Cut, Judging, Scratch, midpoint};
use crate::tree::{Criterion, Grouping};
use crate::{Result, Run};

/// What a column's best test does to the target: a branch per category, or the best threshold.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Measures {
    /// The fall in impurity among the known rows, times their share of the weight.
    pub gain: f64,
    /// The impurity left in the branches, among the known rows.
    pub remainder: f64,
    /// The entropy of the branch weights, the missing rows being one more branch.
    pub split_information: f64,
    /// Where an ordered column is cut, if it can be.
    pub threshold: Option<f64>,
}

/// The impurity of the target, and the measures of each column.
pub fn measure(examples: &Examples<'_>, criterion: Criterion, run: &Run) -> Result<(f64, Vec<Measures>)> {
    let settings =
        Settings { criterion: Some(criterion), missing: Missing::Fractional, ..Settings::default() };
    let mut plan = Plan::new(examples, &settings)?;
    (plan.rules.judging, plan.rules.grouping) = (Judging::PerColumn, Grouping::PerValue);
    let mut rows = Rows::whole((0..examples.table.rows() as u32).collect());
    plan.drop_weightless(&mut rows.ids);
    let mut all = Weighing::new(&plan);
    all.of_rows(&plan, rows.span());
    let (weight, source) = (all.total[WEIGHT], Source { table: examples.table, ids: &rows.ids, bins: None });
    let terms = &all.terms(&plan, run);

    let measure_column = |&column: &u32| {
        let (lists, mut contest) = (Lists::sort(source, &[column], run)?, Contest::new(terms));
        sorted::search(terms, (source, &lists), None, &mut Scratch::default(), &mut contest)?;
        let mut buffer = Vec::new();
        let known = match lists.find(column) {
            Some(list) => {
                part_gaps(list.in_full(rows.len(), &mut buffer)).0.iter().map(|entry| entry.row).collect()
            }
            None => (0..rows.len() as u32).collect::<Vec<_>>(),
        };
        let mut measures = Measures::default();
        if known.is_empty() {
            return Ok(measures);
        }
        let mut weighing = Weighing::new(&plan);
        weighing.of_rows(&plan, rows.span().pick(&known).span());
        let finding = contest.findings.pop();
        let gain = finding.as_ref().map_or(0.0, |finding| finding.candidate.gain.max(0.0));
        measures.gain = gain / weight * plan.impurity_unit;
        measures.remainder = (weighing.mass - gain).max(0.0) / weighing.total[WEIGHT] * plan.impurity_unit;
        let known_share = weighing.total[WEIGHT] / weight;
        measures.split_information =
            of_classes(Criterion::Entropy, [known_share, 1.0 - known_share].into_iter());
        if let Some(finding) = finding {
            measures.split_information = finding.split_information / weight;
            measures.threshold = match finding.candidate.cut {
                Cut::After(position) => Some(lists.values_at(source, column, position)),
                Cut::Between(low, high) => Some((low, high)),
                _ => None,
            }
            .map(|(low, high)| midpoint(low, high));
        }
        Ok(measures)
    };
    let columns = run.map(&plan.columns, measure_column)?.into_iter().collect::<Result<_>>()?;
    Ok((all.summary(&plan).impurity, columns))
}
