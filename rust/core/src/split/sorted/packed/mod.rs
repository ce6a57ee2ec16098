//! The sorted lists of a small subtree, packed so that AVX2 scans and divides eight entries at a time.
//!
//! It serves rows of equal weight under squared error or two-class Gini. Packed lists only say where to look:
//! those on the [`Shortlist`] are searched like any other, so the tree is the same.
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
use super::{Lists, Source, search_list};
use crate::data::{Entry, Kind, Ranked, finite_range};
use crate::impurity::Sample;
use crate::split::kernels::Variance;
use crate::split::{Candidate, Contest, GapSide, Rules, Scratch, Terms};

/// The most rows that can be packed.
pub const MOST_ROWS: usize = Word::GAP;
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
    /// The list of each column, and 0, 1, 2, ...
    lists: Vec<Option<u32>>,
    every_list: Vec<u32>,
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
                spare: Vec::new(),
                ids: Vec::new(),
                columns: Vec::new(),
                ordered: 0,
                lists: vec![None; columns],
                every_list: Vec::from_iter(0..columns as u32),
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
        let Self { words, columns, ordered, codes, positions, shortlist, unpacked, .. } = self;
        let (words, variance) = (&words[span.start + rows..], Variance::new(terms.sample, terms.total));
        let least = whole_rows(terms.least.count.max(terms.least.weight)).min(rows);
        let mut search = |list: usize, contest: &mut Contest| {
            let (column, words) = (columns[list], &words[list * rows..][..rows]);
            if list < *ordered && words[rows - 1].rank() != Word::GAP {
                let (test, row_of) = ((column, GapSide::Unmet), |word: &Word| positions[word.row()] as usize);
                variance.scan_by::<false, _>(
                    test,
                    (0.0, 0.0),
                    (words, row_of),
                    least - 1..rows - least,
                    contest,
                );
            } else if words[0].is_below(words[rows - 1]) {
                let codes = list.checked_sub(*ordered).map(|at| &codes[at][..]);
                let buffers = (&mut scratch.sides, &mut scratch.groups, &mut scratch.list);
                search_list(
                    terms,
                    source,
                    unpack((column, codes), words, positions, unpacked),
                    buffers,
                    contest,
                );
            }
        };
        let (lists, floor) = if rows <= FEW_ROWS || *ordered <= 1 {
            (&self.every_list[..*ordered], f64::NEG_INFINITY)
        } else {
            // SAFETY: `self` exists, so the processor has the instructions.
            let floor = unsafe {
                shortlist.draw_up(Ordered { rows, words, count: *ordered, has_gaps: self.has_gaps }, least)
            };
            let in_mass = f64::from(floor) / (span.scale * span.scale) * Variance::factor(terms.sample);
            (&shortlist.lists[..], if floor > 0.0 { in_mass } else { f64::NEG_INFINITY })
        };
        for &list in lists {
            contest.move_on(floor);
            search(list as usize, contest);
            if contest.is_decided(terms.ceiling) {
                break;
            }
        }
        for list in *ordered..columns.len() {
            if contest.admits(columns[list], terms.ceiling) {
                search(list, contest);
            }
        }
    }

    /// Marks the rows that go right of a cut, and returns the positions of its two neighbours.
    #[inline]
    pub fn mark_cut(&mut self, span: Span, winner: &Candidate, after: usize) -> [usize; 2] {
        let words =
            &self.words[self.start_of(span, winner.column).expect("the cut came from a list")..][..span.rows];
        let end = if winner.side == GapSide::Left { word::part_gaps(words).0.len() } else { span.rows };
        let right = after + 1..end;
        words
            .iter()
            .enumerate()
            .for_each(|(at, word)| self.marks[word.row()] = u8::from(right.contains(&at)) << 7);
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

    /// Where a column's list begins, if it has one.
    #[inline]
    fn start_of(&self, span: Span, column: u32) -> Option<usize> {
        self.lists[column as usize].map(|list| span.start + (list as usize + 1) * span.rows)
    }

    /// Lists of the node last searched that include this column's, if it has one.
    #[inline]
    pub fn lists_with(&mut self, span: Span, column: u32) -> &Lists {
        if let Some(start) = self.start_of(span, column) {
            let codes = self.lists[column as usize]
                .and_then(|list| self.codes.get((list as usize).checked_sub(self.ordered)?));
            unpack(
                (column, codes.map(Vec::as_slice)),
                &self.words[start..][..span.rows],
                &self.positions,
                &mut self.unpacked,
            );
        }
        &self.unpacked
    }

    /// Replaces the node with its children, by the marks, and returns their spans in the order of the stack:
    /// right, then left.
    #[inline]
    pub fn divide(&mut self, span: Span) -> [Span; 2] {
        // The children of two rows are leaves, and need only their rolls.
        let (on_right, lists) = (self.marked, if span.rows == 2 { 1 } else { self.columns.len() + 1 });
        let right = Span { rows: on_right, ..span };
        let left = Span { start: span.start + on_right * lists, rows: span.rows - on_right, ..span };
        let words = self.words[span.start..][..(span.rows * lists).next_multiple_of(EIGHT)].as_chunks_mut().0;
        // SAFETY: `self` exists, so the processor has the instructions.
        unsafe {
            match span.numbers {
                ..=ROWS_PER_VECTOR => eights::part::<false>(words, &mut self.spare, &self.marks),
                _ => eights::part::<true>(words, &mut self.spare, &self.marks),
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

/// The fewest rows, and at least one, that reach a size.
#[inline]
fn whole_rows(size: f64) -> usize {
    let below = size as u32;
    (below as usize + usize::from(f64::from(below) < size)).max(1)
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
