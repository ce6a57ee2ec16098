//! Searches a packed node. Ordered lists without gaps are scanned as they are, and the rest are unpacked first.

use super::eights::{EIGHT, ROWS_PER_VECTOR};
use super::shortlist::Ordered;
use super::word::Word;
use super::{Packed, Span, list_in};
use crate::data::{Entry, Ranked};
use crate::split::sorted::shelf::List;
use crate::split::sorted::{Lists, Source, search_list};
use crate::split::variance::Variance;
use crate::split::{Contest, GapSide, Scratch, Terms};

/// Targets are rounded afresh once their variance is below this many levels squared.
const LEAST_VARIANCE: f64 = 256.0;
/// With so few rows, an early list mostly has the best conceivable cut, and a shortlist would not pay.
const FEW_ROWS: usize = 5;

/// What no test of a node gains more than.
#[inline]
pub fn ceiling(terms: &Terms<'_>) -> f64 {
    let is_worth_finding = (3..=FEW_ROWS).contains(&terms.sample.len) && terms.sample.labels.is_empty();
    if is_worth_finding { Variance::new(terms.sample, terms.total).best_conceivable() } else { terms.mass }
}

impl Packed {
    /// Offers the node's tests to the contest.
    #[inline]
    pub fn search(
        &mut self,
        span: &mut Span,
        (terms, source): (&Terms<'_>, Source<'_>),
        scratch: &mut Scratch,
        contest: &mut Contest,
    ) {
        let rows = span.rows;
        let is_coarse = terms.mass * span.scale * span.scale < LEAST_VARIANCE * rows as f64;
        if (is_coarse && rows > EIGHT) || (rows <= ROWS_PER_VECTOR && span.numbers > ROWS_PER_VECTOR) {
            self.renumber(span, terms.sample);
        }
        let least = whole_rows(terms.least.count.max(terms.least.weight)).min(rows);
        let floor =
            (rows > FEW_ROWS && self.ordered > 1).then(|| self.draw_up_shortlist(*span, terms, least));
        let variance = Variance::new(terms.sample, terms.total);
        for at in 0..if floor.is_some() { self.shortlist.lists.len() } else { self.ordered } {
            let list = if floor.is_some() { self.shortlist.lists[at] as usize } else { at };
            let words = list_in(&self.words, *span, list);
            contest.move_on(floor.unwrap_or(f64::NEG_INFINITY));
            if words[rows - 1].rank() == Word::GAP {
                self.search_unpacked((*span, list), (terms, source), scratch, contest);
            } else {
                let (test, cuts) = ((self.columns[list], GapSide::Unmet), least - 1..rows - least);
                let row_of = |word: &Word| self.positions[word.row()] as usize;
                variance.scan_by::<false, _>(test, (0.0, 0.0), (words, row_of), cuts, contest);
            }
            if contest.is_decided(terms.ceiling) {
                break;
            }
        }
        for list in self.ordered..self.columns.len() {
            if contest.admits(self.columns[list], terms.ceiling) {
                self.search_unpacked((*span, list), (terms, source), scratch, contest);
            }
        }
    }

    /// Returns a floor under the winner's gain.
    #[inline]
    fn draw_up_shortlist(&mut self, span: Span, terms: &Terms<'_>, least: usize) -> f64 {
        let words = &self.words[span.start + span.rows..];
        let lists = Ordered { rows: span.rows, words, count: self.ordered, has_gaps: self.has_gaps };
        // SAFETY: `self` exists, so the processor has the instructions.
        let floor = f64::from(unsafe { self.shortlist.draw_up(lists, least) });
        if floor > 0.0 {
            floor / (span.scale * span.scale) * Variance::factor(terms.sample)
        } else {
            f64::NEG_INFINITY
        }
    }

    fn search_unpacked(
        &mut self,
        (span, list): (Span, usize),
        (terms, source): (&Terms<'_>, Source<'_>),
        Scratch { sides, groups, list: buffer, .. }: &mut Scratch,
        contest: &mut Contest,
    ) {
        let words = list_in(&self.words, span, list);
        if words[0].is_below(words[span.rows - 1]) {
            // The ranks here are not those of the bins.
            let source = Source { bins: None, ..source };
            search_list(terms, source, self.unpack(span, list), (sides, groups, buffer), contest);
        }
    }

    /// Lists of the node last searched that include this column's, if it has one.
    #[inline]
    pub fn lists_with(&mut self, span: Span, column: u32) -> &Lists {
        if let Some(list) = self.lists[column as usize] {
            self.unpack(span, list as usize);
        }
        &self.unpacked
    }

    #[inline]
    fn unpack(&mut self, span: Span, list: usize) -> List<'_> {
        let (column, words) = (self.columns[list], list_in(&self.words, span, list).iter());
        let entry = |word: &Word, rank: Option<u32>| Entry {
            row: self.positions[word.row()],
            rank: rank.unwrap_or(Entry::GAP),
        };
        match list.checked_sub(self.ordered).map(|at| &self.codes[at]) {
            None => {
                let rank = |word: &Word| (word.rank() != Word::GAP).then_some(word.rank() as u32);
                self.unpacked.hold_only(column, words.map(|word| entry(word, rank(word))))
            }
            Some(codes) => self
                .unpacked
                .hold_only(column, words.map(|word| entry(word, codes.get(word.rank()).copied()))),
        }
    }
}

/// The fewest rows, and at least one, that reach a size.
#[inline]
fn whole_rows(size: f64) -> usize {
    let below = size as u32;
    (below as usize + usize::from(f64::from(below) < size)).max(1)
}
