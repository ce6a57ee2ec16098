//! The sorted lists of a small subtree, packed so that AVX2 scans and divides eight entries at a time.
//!
//! It serves rows of equal weight under squared error or two-class Gini. Packed lists only say where to look:
//! those on the [`Shortlist`] are unpacked and searched like any other, so the tree is the same.
//!
//! The nodes that wait to be grown lie end to end in one stack of words. Each has its roll, which is its rows
//! in their own order and ranked by their place in the subtree, and then its lists, the ordered ones first.

mod eights;
mod shortlist;
mod word;

use self::eights::{EIGHT, Marks, ROWS_PER_VECTOR};
use self::shortlist::{Ordered, Shortlist};
use self::word::Word;
use super::lists::List;
use super::{Lists, Source, search_expecting};
use crate::data::{Entry, Kind, finite_range};
use crate::impurity::Sample;
use crate::split::{Contest, Rules, Scratch, Terms};

/// The most rows that can be packed.
pub const MOST_ROWS: usize = Word::GAP;
/// Targets are rounded afresh once their variance is below this many levels squared.
const LEAST_VARIANCE: f64 = 256.0;

/// A node's place in the stack.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: usize,
    rows: usize,
    /// Its row numbers are below this.
    numbers: usize,
    /// Levels per unit of the target.
    scale: f64,
}

/// It exists only where the processor has AVX2.
#[derive(Debug)]
pub struct Packed {
    words: Vec<Word>,
    spare: Vec<[Word; EIGHT]>,
    /// The subtree's rows.
    ids: Vec<u32>,
    /// The column of each list, and how many are ordered.
    columns: Vec<u32>,
    ordered: usize,
    has_gaps: bool,
    /// For each categorical list, the code of each rank.
    codes: Vec<Vec<u32>>,
    /// Per row number, its position in the node last called.
    positions: [u32; Word::ROWS],
    shortlist: Shortlist,
    /// The list last unpacked.
    unpacked: Lists,
}

impl Packed {
    /// `None` if the processor lacks the instructions.
    pub fn new() -> Option<Box<Self>> {
        crate::vector::has_avx2().then(|| {
            let (words, spare, ids, columns, codes, shortlist, unpacked) = Default::default();
            let (ordered, has_gaps, positions) = (0, false, [0; Word::ROWS]);
            Box::new(Self {
                words,
                spare,
                ids,
                columns,
                ordered,
                has_gaps,
                codes,
                positions,
                shortlist,
                unpacked,
            })
        })
    }

    /// Starts again with one node, whose `lists` are full.
    pub fn pack(&mut self, rules: &Rules, (ids, lists): (&[u32], &Lists), sample: &Sample) -> Span {
        let (mut unranked, rows) = ([Word::default(); Word::ROWS], ids.len());
        let scale = round_targets(sample, |position, word| unranked[position] = word);
        self.ids.clear();
        self.ids.extend_from_slice(ids);
        self.words.clear();
        self.words.extend((0..rows).map(|position| unranked[position].with_rank(position)));
        self.columns.clear();
        self.codes.clear();
        (self.ordered, self.has_gaps) = (0, false);

        let varied =
            || lists.shelves().iter().flat_map(|shelf| shelf.lists()).filter(|list| !list.is_constant(rows));
        let is_ordered = |list: &List<'_>| rules.kinds[list.column as usize] == Kind::Ordered;
        for list in varied().filter(is_ordered).chain(varied().filter(|list| !is_ordered(list))) {
            let (known, gaps) = crate::data::part_gaps(list.entries);
            let word = |entry: &Entry, rank| unranked[entry.row as usize % Word::ROWS].with_rank(rank);
            let (mut rank, mut before) = (0, known[0].rank);
            self.words.extend(known.iter().map(|entry| {
                rank += usize::from(entry.rank != std::mem::replace(&mut before, entry.rank));
                word(entry, rank)
            }));
            self.words.extend(gaps.iter().map(|entry| word(entry, Word::GAP)));
            self.columns.push(list.column);
            if is_ordered(&list) {
                (self.ordered, self.has_gaps) = (self.ordered + 1, self.has_gaps || !gaps.is_empty());
            } else {
                self.codes.push(known.chunk_by(|a, b| a.rank == b.rank).map(|run| run[0].rank).collect());
            }
        }
        self.words.extend([Word::default(); EIGHT]);
        self.spare.resize(self.spare.len().max(self.words.len() / EIGHT), Default::default());
        Span { start: 0, rows, numbers: rows, scale }
    }

    /// Turns to the node on top of the stack, and replaces `ids` with its rows.
    #[inline]
    pub fn call_roll(&mut self, span: Span, ids: &mut Vec<u32>) {
        ids.clear();
        ids.extend(self.words[span.start..][..span.rows].iter().enumerate().map(|(position, word)| {
            self.positions[word.row()] = position as u32;
            self.ids[word.rank()]
        }));
    }

    /// Offers the node's tests to the contest. The `source` has no bins, since ranks here are not theirs.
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
        let (roll, words) = self.words[span.start..].split_at(rows);
        let Self { columns, ordered, codes, positions, unpacked, .. } = self;
        let mut search = |list: usize, gain: Option<f64>, contest: &mut Contest| {
            let codes = list.checked_sub(*ordered).map(|at| &codes[at][..]);
            let list = unpack((columns[list], codes), &words[list * rows..][..rows], positions, unpacked);
            search_expecting(
                terms,
                source,
                list,
                gain,
                (&mut scratch.sides, &mut scratch.groups, &mut scratch.list),
                contest,
            );
        };
        let is_varied = |list: &usize| words[list * rows].is_below(words[(list + 1) * rows - 1]);
        if rows > 2 {
            let (lists, shortlist) =
                (Ordered { roll, words, count: *ordered, has_gaps: self.has_gaps }, &mut self.shortlist);
            // SAFETY: `self` exists, so the processor has the instructions.
            unsafe { shortlist.draw_up(terms, lists) };
            let (list_at, gains) = (|at: usize| shortlist.lists[at] as usize, &shortlist.gains);
            contest.sift(
                gains,
                |at| columns[list_at(at)],
                |at, contest| search(list_at(at), Some(gains[at]), contest),
            );
        } else if let Some(list) = (0..*ordered).find(is_varied) {
            // Of two rows, the first column that tells them apart wins.
            search(list, None, contest);
        }
        for list in (*ordered..columns.len()).filter(is_varied) {
            if contest.admits(columns[list], terms.mass) {
                search(list, None, contest);
            }
        }
    }

    /// Lists of the node last searched that include this column's, if it has one.
    #[inline]
    pub fn lists_with(&mut self, span: Span, column: u32) -> &Lists {
        if self.unpacked.find(column).is_none()
            && let Some(list) = self.columns.iter().position(|&own| own == column)
        {
            let words = &self.words[span.start + (list + 1) * span.rows..][..span.rows];
            let codes = list.checked_sub(self.ordered).map(|at| &self.codes[at][..]);
            unpack((column, codes), words, &self.positions, &mut self.unpacked);
        }
        &self.unpacked
    }

    /// Replaces the node with its children, and returns their spans in the order of the stack: right, then
    /// left. `places` has each row's branch.
    #[inline]
    pub fn divide(&mut self, span: Span, places: &[u32]) -> [Span; 2] {
        let (mut marks, mut on_right, lists) = (Marks::default(), 0, self.columns.len() + 1);
        for (word, &place) in self.words[span.start..].iter().zip(places) {
            marks.set(word.row(), place);
            on_right += place as usize;
        }
        let right = Span { rows: on_right, ..span };
        let left = Span { start: span.start + on_right * lists, rows: span.rows - on_right, ..span };
        let words = self.words[span.start..][..(span.rows * lists).next_multiple_of(EIGHT)].as_chunks_mut().0;
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            match span.numbers {
                ..=ROWS_PER_VECTOR => eights::part::<false>(words, &mut self.spare, &marks),
                _ => eights::part::<true>(words, &mut self.spare, &marks),
            }
        }
        self.words[left.start..][..left.rows * lists]
            .copy_from_slice(&self.spare.as_flattened()[..left.rows * lists]);
        [right, left]
    }

    /// Numbers a node's rows from 0, and rounds their targets over their own range.
    fn renumber(&mut self, span: &mut Span, sample: &Sample) {
        let words = &mut self.words[span.start..][..span.rows * (self.columns.len() + 1)];
        let mut unranked = [Word::default(); Word::ROWS];
        span.scale = round_targets(sample, |position, word| unranked[words[position].row()] = word);
        span.numbers = span.rows;
        words.iter_mut().for_each(|word| *word = unranked[word.row()].with_rank(word.rank()));
        self.positions[..span.rows].iter_mut().zip(0..).for_each(|(slot, position)| *slot = position);
    }
}

/// Gives `take` each row's position and its word, numbered by that. Returns the levels per unit of the target.
#[inline]
fn round_targets(sample: &Sample, mut take: impl FnMut(usize, Word)) -> f64 {
    let (least, greatest) = finite_range(&sample.values);
    let scale = Some(f64::from(Word::TOP_LEVEL) / (greatest - least))
        .filter(|scale| scale.is_finite())
        .unwrap_or(0.0);
    for (position, value) in sample.values.iter().enumerate() {
        take(position, Word::new(position, ((value - least) * scale + 0.5) as i32));
    }
    scale
}

/// Makes one packed list, with its `codes` if it is categorical, the only one of `lists`.
#[inline]
fn unpack<'a>(
    (column, codes): (u32, Option<&[u32]>),
    words: &[Word],
    positions: &[u32; Word::ROWS],
    lists: &'a mut Lists,
) -> List<'a> {
    let entry = |word: &Word, rank: u32| Entry { row: positions[word.row()], rank };
    match codes {
        None => {
            let rank = |word: &Word| if word.rank() == Word::GAP { Entry::GAP } else { word.rank() as u32 };
            lists.hold_only(column, words.iter().map(|word| entry(word, rank(word))))
        }
        Some(codes) => {
            let code = |word: &Word| codes.get(word.rank()).copied().unwrap_or(Entry::GAP);
            lists.hold_only(column, words.iter().map(|word| entry(word, code(word))))
        }
    }
}
