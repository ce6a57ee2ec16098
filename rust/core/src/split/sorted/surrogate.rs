//! Surrogate tests: on each other column, the test that best imitates a two-way split.

use super::shelf::List;
use super::{Lists, Source};
use crate::data::{Entry, Kind, part_gaps};
use crate::impurity::{Sample, Size};
use crate::split::{Terms, midpoint};
use crate::tree::{CategoryMap, Grouping, Rule, Surrogate, Test};
use crate::{Result, TOLERANCE};

const MOST_SURROGATES: usize = 5;
/// The rows that a threshold must have on each side.
const LEAST_ROWS: f64 = 2.0 * (1.0 - TOLERANCE);

/// The primary test's verdict on each row: branch 0 or 1, or any other number where it has none.
struct Primary<'a> {
    places: &'a [u32],
    sample: &'a Sample,
    tolerance: f64,
}

impl Primary<'_> {
    /// The size of the rows that it sends each way.
    #[inline]
    fn sides(&self, rows: impl Iterator<Item = usize>) -> [Size; 2] {
        rows.fold([Size::default(); 2], |[left, right], row| {
            let size = self.sample.size(row);
            let on =
                |branch| std::hint::select_unpredictable(self.places[row] == branch, size, Size::default());
            [left.plus(on(0)), right.plus(on(1))]
        })
    }

    fn sides_of(&self, rows: &[Entry]) -> [Size; 2] {
        self.sides(rows.iter().map(|entry| entry.row as usize))
    }

    /// The heavier branch; the second on a tie.
    fn heavier(&self, [left, right]: [Size; 2]) -> u32 {
        u32::from(left.weight <= right.weight + self.tolerance)
    }

    /// The first cut within the tolerance of the best agreement, if that exceeds `floor`: its position,
    /// direction and agreement.
    fn best_cut(&self, known: &[Entry], floor: f64) -> Option<(usize, bool, f64)> {
        let [left, right] = self.sides_of(known);
        let (mut records, mut bar) = (Vec::new(), floor);
        let (mut count, mut lead) = (0.0, 0.0);
        for (at, pair) in known.windows(2).enumerate() {
            let [to_left, to_right] = self.sides_of(&pair[..1]);
            count += to_left.count + to_right.count;
            lead += to_left.weight - to_right.weight;
            let (same, reversed) = (right.weight + lead, left.weight - lead);
            let is_allowed = || count >= LEAST_ROWS && left.count + right.count - count >= LEAST_ROWS;
            if (same > bar || reversed > bar) && pair[0].rank != pair[1].rank && is_allowed() {
                bar = same.max(reversed);
                records.push((at, reversed > same, bar));
            }
        }
        records.into_iter().find(|record| record.2 >= bar - self.tolerance)
    }

    /// Sends each value where most of its weight goes.
    fn best_subset(&self, known: &[Entry]) -> (Rule, f64) {
        let (majority, mut agreement) = (self.heavier(self.sides_of(known)), 0.0);
        let place = |run: &[Entry]| {
            let sides = self.sides_of(run);
            let is_tied = (sides[0].weight - sides[1].weight).abs() <= self.tolerance;
            let branch = if is_tied { majority } else { self.heavier(sides) };
            agreement += sides[branch as usize].weight;
            (sides[0].count + sides[1].count > 0.0).then_some((run[0].rank, branch))
        };
        let branches = known.chunk_by(|a, b| a.rank == b.rank).filter_map(place).collect();
        (Rule::Categories(Box::new(CategoryMap { grouping: Grouping::Subset, branches })), agreement)
    }
}

/// The best surrogates for the test on `column` that gave these places, and the branch of the majority.
pub fn find_surrogates(
    terms: &Terms<'_>,
    (source, lists): (Source<'_>, &Lists),
    column: u32,
    places: &[u32],
) -> Result<(Box<[Surrogate]>, u32)> {
    let mut primary = Primary { places, sample: terms.sample, tolerance: 0.0 };
    let sides = primary.sides(0..places.len());
    let placed = sides[0].weight + sides[1].weight;
    primary.tolerance = TOLERANCE * placed;
    let floor = sides[0].weight.max(sides[1].weight) + primary.tolerance;

    let imitate = |list: List<'_>| {
        let mut buffer = Vec::new();
        let known = part_gaps(list.in_full(places.len(), &mut buffer)).0;
        let (rule, reversed, agreement) = if terms.rules.kinds[list.column as usize] == Kind::Ordered {
            let (at, reversed, agreement) = primary.best_cut(known, floor)?;
            let threshold =
                midpoint(source.value(list.column, &known[at]), source.value(list.column, &known[at + 1]));
            (Rule::AtMost(threshold), reversed, agreement)
        } else {
            let (rule, agreement) = primary.best_subset(known);
            (rule, false, agreement)
        };
        let test = Test { column: list.column, rule };
        (agreement > floor).then_some(Surrogate { test, reversed, agreement: (agreement / placed).min(1.0) })
    };
    let on_shelf = |shelf: &super::Shelf| -> Vec<Surrogate> {
        shelf.lists().filter(|list| list.column != column).filter_map(imitate).collect()
    };
    let mut found = match lists.shelves() {
        [shelf] => on_shelf(shelf),
        shelves => terms.run.map(shelves, on_shelf)?.into_iter().flatten().collect(),
    };
    found.sort_unstable_by(|a, b| b.agreement.total_cmp(&a.agreement));
    for tied in found.chunk_by_mut(|a, b| a.agreement - b.agreement <= TOLERANCE) {
        tied.sort_unstable_by_key(|surrogate| surrogate.test.column);
    }
    found.truncate(MOST_SURROGATES);
    Ok((found.into(), primary.heavier(sides)))
}
