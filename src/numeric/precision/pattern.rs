//! Which entries of a symmetric matrix may be other than zero.

use std::sync::{Arc, OnceLock};

use super::symbolic::Symbolic;

/// Rows up to which the zeros of a matrix are not worth finding.
const ALWAYS_DENSE: usize = 8;

/// The lower triangle by rows. Each entry has a *slot*, and each row ends on the diagonal.
#[derive(Debug)]
pub(crate) struct Pattern {
    /// The first slot of each row, and then the number of slots.
    starts: Vec<u32>,
    /// The column of each slot, rising along a row.
    columns: Vec<u32>,
    symbolic: OnceLock<Arc<Symbolic>>,
    places: OnceLock<Vec<u32>>,
}

impl Pattern {
    pub(crate) fn dense(n: usize) -> Self {
        Self::from_rows((0..n as u32).map(|row| 0..=row))
    }

    pub(crate) fn diagonal(n: usize) -> Self {
        Self::from_rows((0..n as u32).map(|row| [row]))
    }

    /// The diagonal and these `entries`, which may repeat and lie on either side of it.
    pub(crate) fn sparse(n: usize, entries: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        let below = entries.filter(|[i, j]| i != j).map(|[i, j]| (i.max(j) as usize, i.min(j)));
        let mut ends = vec![0; n + 1];
        below.clone().for_each(|(row, _)| ends[row + 1] += 1);
        for row in 0..n {
            ends[row + 1] += ends[row];
        }
        // A counting sort by row, after which `ends[row]` is where that row ends.
        let mut unsorted = vec![0; ends[n]];
        for (row, column) in below {
            unsorted[ends[row]] = column;
            ends[row] += 1;
        }
        let mut starts = vec![0];
        let mut columns = Vec::with_capacity(unsorted.len() + n);
        let mut start = 0;
        for (row, &end) in ends[..n].iter().enumerate() {
            let own = &mut unsorted[start..end];
            own.sort_unstable();
            columns.extend(own.chunk_by(|a, b| a == b).map(|repeats| repeats[0]));
            columns.push(row as u32);
            starts.push(columns.len() as u32);
            start = end;
        }
        Self { starts, columns, symbolic: OnceLock::new(), places: OnceLock::new() }
    }

    /// A pattern that holds `entries`: dense if the matrix is small or mostly full.
    pub(crate) fn covering(n: usize, entries: impl Iterator<Item = [u32; 2]> + Clone) -> Self {
        if n <= ALWAYS_DENSE {
            return Self::dense(n);
        }
        let sparse = Self::sparse(n, entries);
        if 4 * sparse.slots() > n * (n + 1) { Self::dense(n) } else { sparse }
    }

    fn from_rows(rows: impl Iterator<Item = impl IntoIterator<Item = u32>>) -> Self {
        let mut starts = vec![0];
        let mut columns = Vec::new();
        for row in rows {
            columns.extend(row);
            starts.push(columns.len() as u32);
        }
        Self { starts, columns, symbolic: OnceLock::new(), places: OnceLock::new() }
    }

    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub(crate) fn slots(&self) -> usize {
        self.columns.len()
    }

    /// Where the entry `(i, j)`, which is also `(j, i)`, is kept.
    #[inline]
    pub(crate) fn slot(&self, i: usize, j: usize) -> Option<usize> {
        let (row, column) = (i.max(j), i.min(j));
        let slots = self.starts[row] as usize..self.starts[row + 1] as usize;
        if row == column || slots.len() == row + 1 {
            return Some(slots.end - 1 - (row - column));
        }
        let found = self.columns[slots.clone()].binary_search(&(column as u32)).ok()?;
        Some(slots.start + found)
    }

    /// The row and column of each slot in turn.
    pub(crate) fn entries(&self) -> impl Iterator<Item = [u32; 2]> + Clone {
        self.starts.windows(2).zip(0..).flat_map(|(ends, row)| {
            let columns = &self.columns[ends[0] as usize..ends[1] as usize];
            columns.iter().map(move |&column| [row, column])
        })
    }

    /// The numbers in a factor, which is also about the cost of a solve.
    pub(crate) fn factor_size(&self) -> usize {
        self.symbolic().size
    }

    /// Roughly the multiplications that it takes to factorise a matrix of this pattern.
    pub(crate) fn factor_work(&self) -> usize {
        self.symbolic().work
    }

    /// The first slot of each row with the number of slots, and the column of each slot.
    pub(super) fn rows(&self) -> [&[u32]; 2] {
        [&self.starts, &self.columns]
    }

    pub(super) fn symbolic(&self) -> &Arc<Symbolic> {
        self.symbolic.get_or_init(|| Arc::new(Symbolic::new(self.rows())))
    }

    /// Where each slot's entry is among the values of a factor.
    pub(super) fn places(&self) -> &[u32] {
        self.places.get_or_init(|| {
            let symbolic = self.symbolic();
            let position = |index: u32| symbolic.positions[index as usize] as usize;
            self.entries().map(|[i, j]| symbolic.place(position(i), position(j)) as u32).collect()
        })
    }
}
