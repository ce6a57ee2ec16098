//! Brings a node's tests to its contest, each column by the search that serves it.

use super::step::{Growth, Index};
use crate::Result;
use crate::data::{Kind, Rows};
use crate::split::binned::{Picked, Shortlist};
use crate::split::sorted::{self, Lists};
use crate::split::{Contest, Scratch, Terms, cut_unsorted, tallied};

/// Threads share the random cuts of a node with at least this many rows.
const SHARED_ROWS: usize = 16_000;

impl Growth<'_> {
    /// Offers the tests of the rising `columns`, or of all. Without a histogram, it leaves lists in the index.
    #[inline]
    pub fn offer_tests(
        &self,
        terms: &Terms<'_>,
        (rows, index): (&Rows, &mut Index),
        columns: Option<&[u32]>,
        scratch: &mut Scratch,
        contest: &mut Contest,
    ) -> Result<()> {
        let (source, drawn) = (self.source(&rows.ids), columns.unwrap_or(&self.plan.columns));
        if let (Index::Binned(histogram), Some(bins)) = (&*index, &self.paths.bins) {
            let shortlist = Shortlist::new(terms, bins, histogram, drawn)?;
            let picked =
                Picked::from_rows(self.binned(bins), rows, &shortlist.wanted(bins), terms.formula, self.run)?;
            return shortlist.refine(terms, bins, histogram, picked, contest);
        }
        if !self.paths.inherits_lists {
            let listed =
                drawn.iter().copied().filter(|column| self.paths.listed.binary_search(column).is_ok());
            *index = Index::Sorted(Lists::sort(source, &Vec::from_iter(listed), self.run)?);
        } else if matches!(index, Index::Pending) {
            *index = Index::Sorted(Lists::sort(source, &self.paths.listed, self.run)?);
        }
        let Index::Sorted(lists) = index else { unreachable!("the lists were just made") };
        sorted::search(terms, (source, lists), columns, scratch, contest)?;
        if self.paths.cuts_unsorted {
            self.offer_random_cuts(terms, &rows.ids, drawn, scratch, contest)?;
        }
        self.offer_tallied(terms, &rows.ids, scratch, contest)
    }

    /// Offers the tests of the columns that are tallied afresh.
    #[inline]
    pub fn offer_tallied(
        &self,
        terms: &Terms<'_>,
        ids: &[u32],
        scratch: &mut Scratch,
        contest: &mut Contest,
    ) -> Result<()> {
        match (&self.paths.tallied[..], &self.paths.bins) {
            ([], _) | (_, None) => Ok(()),
            (columns, Some(bins)) => {
                tallied::search(terms, (self.binned(bins), ids), columns, scratch, contest)
            }
        }
    }

    /// Offers a random cut in each of these columns that is ordered.
    fn offer_random_cuts(
        &self,
        terms: &Terms<'_>,
        ids: &[u32],
        columns: &[u32],
        scratch: &mut Scratch,
        contest: &mut Contest,
    ) -> Result<()> {
        let offer = |columns: &[u32], scratch: &mut Scratch, contest: &mut Contest| {
            for &column in columns.iter().take_while(|_| self.run.check().is_ok()) {
                if self.table.kinds()[column as usize] == Kind::Ordered
                    && contest.admits(column, terms.ceiling)
                {
                    cut_unsorted(terms, (self.table, ids), column, scratch, contest);
                }
            }
        };
        if ids.len() < SHARED_ROWS {
            offer(columns, scratch, contest);
            return self.run.check();
        }
        let contests =
            self.run.map(columns.chunks(columns.len().div_ceil(self.run.threads())), |columns| {
                let mut contest = Contest::new(terms);
                offer(columns, &mut Scratch::default(), &mut contest);
                contest
            })?;
        contests.into_iter().for_each(|other| contest.merge(other));
        self.run.check()
    }
}
