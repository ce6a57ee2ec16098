//! The sorted lists of a small subtree, packed so that AVX2 scans and divides eight entries at a time.
//!
//! It serves rows of equal weight under squared error or two-class Gini. Packed lists only say where to look:
//! those on the [`Shortlist`] are searched like any other, so the tree is the same.
//!
//! The nodes that wait to be grown lie end to end in two stacks of words: a right child takes its parent's place,
//! and a left child goes on the other stack. Each has its roll, which is its rows in their own order and ranked
//! by their place in the subtree, and then its lists, the ordered ones first.

mod eights;
mod search;
mod shortlist;
mod word;

pub use search::ceiling;

use self::eights::{EIGHT, Marks, ROWS_PER_VECTOR};
use self::shortlist::Shortlist;
use self::word::Word;
use super::Lists;
use super::shelf::List;
use crate::data::{Entry, Kind, finite_range};
use crate::impurity::Sample;
use crate::split::{Candidate, GapSide, Rules};

/// The most rows that can be packed.
pub const MOST_ROWS: usize = Word::GAP;
/// Targets that span less have squares too small to be trusted, and all get one level.
const LEAST_RANGE: f64 = 1e-100;

/// A node's place in the stacks.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: usize,
    /// The top of the other stack.
    spare: usize,
    rows: usize,
    /// Its row numbers are below this.
    numbers: usize,
    /// Levels per unit of the target.
    scale: f64,
}

/// It exists only where the processor has AVX2.
#[derive(Debug)]
pub struct Packed {
    /// The two stacks, one after the other.
    words: Vec<Word>,
    /// The subtree's rows.
    ids: Vec<u32>,
    /// The column of each list, and how many are ordered.
    columns: Vec<u32>,
    ordered: usize,
    /// The list of each column.
    lists: Vec<Option<u32>>,
    has_gaps: bool,
    /// For each categorical list, the code of each rank.
    codes: Vec<Vec<u32>>,
    /// Per row number, its position in the node last called.
    positions: [u32; Word::ROWS],
    /// The rows of that node that go right, and how many they are.
    marks: Marks,
    marked: usize,
    shortlist: Shortlist,
    /// The list last unpacked.
    unpacked: Lists,
}

impl Packed {
    /// `None` if the processor lacks the instructions.
    pub fn new(columns: usize) -> Option<Box<Self>> {
        crate::vector::has_avx2().then(|| {
            Box::new(Self {
                words: Vec::new(),
                ids: Vec::new(),
                columns: Vec::new(),
                ordered: 0,
                lists: vec![None; columns],
                has_gaps: false,
                codes: Vec::new(),
                positions: [0; Word::ROWS],
                marks: [0; Word::ROWS],
                marked: 0,
                shortlist: Shortlist::default(),
                unpacked: Lists::default(),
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
        self.columns.drain(..).for_each(|column| self.lists[column as usize] = None);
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
            self.lists[list.column as usize] = Some(self.columns.len() as u32);
            self.columns.push(list.column);
            if is_ordered(&list) {
                (self.ordered, self.has_gaps) = (self.ordered + 1, self.has_gaps || !gaps.is_empty());
            } else {
                self.codes.push(known.chunk_by(|a, b| a.rank == b.rank).map(|run| run[0].rank).collect());
            }
        }
        // Vectors run past the last word.
        let spare = self.words.len() + EIGHT;
        self.words.resize(2 * spare, Word::default());
        Span { start: 0, spare, rows, numbers: rows, scale }
    }

    /// Turns to the latest node that waits, and replaces `ids` with its rows.
    #[inline]
    pub fn call_roll(&mut self, span: Span, ids: &mut Vec<u32>) {
        ids.clear();
        ids.extend(self.words[span.start..][..span.rows].iter().enumerate().map(|(position, word)| {
            self.positions[word.row()] = position as u32;
            self.ids[word.rank()]
        }));
    }

    /// Marks the rows that go right of a cut, and returns the positions of its two neighbours.
    #[inline]
    pub fn mark_cut(&mut self, span: Span, winner: &Candidate, after: usize) -> [usize; 2] {
        let words =
            list_in(&self.words, span, self.lists[winner.column as usize].expect("it was cut") as usize);
        let end = if winner.side == GapSide::Left { word::part_gaps(words).0.len() } else { span.rows };
        let right = after + 1..end;
        self.marks[..span.numbers.next_multiple_of(ROWS_PER_VECTOR)].fill(0);
        words[right.clone()].iter().for_each(|word| self.marks[word.row()] = 1 << 7);
        self.marked = right.len();
        [after, after + 1].map(|at| self.positions[words[at].row()] as usize)
    }

    /// Marks the rows whose place is the right branch.
    #[inline]
    pub fn mark_places(&mut self, span: Span, places: &[u32]) {
        self.words[span.start..]
            .iter()
            .zip(places)
            .for_each(|(word, &place)| self.marks[word.row()] = (place as u8) << 7);
        self.marked = places.iter().sum::<u32>() as usize;
    }

    /// Replaces the node with its children, by the marks, and returns their spans in the order of a stack:
    /// right, then left.
    #[inline]
    pub fn divide(&mut self, span: Span) -> [Span; 2] {
        // The children of two rows are leaves, and need only their rolls.
        let (on_right, lists) = (self.marked, if span.rows == 2 { 1 } else { self.columns.len() + 1 });
        let right = Span { rows: on_right, ..span };
        let left = Span {
            start: span.spare,
            spare: span.start + on_right * lists,
            rows: span.rows - on_right,
            ..span
        };
        let length = (span.rows * lists).next_multiple_of(EIGHT);
        let [own, other] = self
            .words
            .get_disjoint_mut([span.start..span.start + length, span.spare..span.spare + length])
            .expect("each stack has room for all");
        let (own, other) = (own.as_chunks_mut().0, other.as_chunks_mut().0);
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            match span.numbers {
                ..=ROWS_PER_VECTOR => eights::part::<false>(own, other, &self.marks),
                _ => eights::part::<true>(own, other, &self.marks),
            }
        }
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

/// One of a node's lists.
#[inline]
fn list_in(words: &[Word], span: Span, list: usize) -> &[Word] {
    &words[span.start + (list + 1) * span.rows..][..span.rows]
}

/// Gives `take` each row's position and its word, numbered by that. Returns the levels per unit of the target.
#[inline]
fn round_targets(sample: &Sample, mut take: impl FnMut(usize, Word)) -> f64 {
    let (least, greatest) = if sample.labels.is_empty() { finite_range(&sample.values) } else { (0.0, 1.0) };
    let scale =
        if greatest - least > LEAST_RANGE { f64::from(Word::TOP_LEVEL) / (greatest - least) } else { 0.0 };
    for (position, value) in sample.values.iter().enumerate() {
        take(position, Word::new(position, ((value - least) * scale + 0.5) as i32));
    }
    scale
}
