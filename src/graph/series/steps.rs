//! Which row comes before which.

use std::ops::Range;

/// Consecutive rows that look back to consecutive rows.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub(super) rows: Range<usize>,
    pub(super) from: Range<usize>,
}

/// For each row, the earlier row that it looks back to, if there is one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Steps(Vec<u32>);

const NONE: u32 = u32::MAX;

impl Steps {
    /// `lag` rows back, among the rows that have the same one of the `series`, numbered from 0.
    pub(crate) fn back(lag: usize, series: &[u32]) -> Self {
        let count = series.iter().max().map_or(0, |&last| last as usize + 1);
        let mut seen: Vec<Vec<u32>> = vec![Vec::new(); count];
        let earlier = series.iter().zip(0..).map(|(&series, row)| {
            let own = &mut seen[series as usize];
            own.push(row);
            own.len().checked_sub(lag.saturating_add(1)).map(|at| own[at] as usize)
        });
        earlier.collect()
    }

    pub(crate) fn rows(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(crate) fn from(&self, row: usize) -> Option<usize> {
        Some(self.0[row]).filter(|&earlier| earlier != NONE).map(|earlier| earlier as usize)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Option<usize>> {
        (0..self.rows()).map(|row| self.from(row))
    }

    pub(super) fn runs(&self) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (row, from) in self.iter().enumerate() {
            let Some(from) = from else { continue };
            match runs.last_mut().filter(|run| run.rows.end == row && run.from.end == from) {
                Some(run) => {
                    run.rows.end += 1;
                    run.from.end += 1;
                }
                None => runs.push(Run { rows: row..row + 1, from: from..from + 1 }),
            }
        }
        runs
    }

    /// The steps to those rows that are `usable`.
    pub(crate) fn only_to(&self, usable: impl Fn(usize) -> bool) -> Self {
        self.iter().map(|earlier| earlier.filter(|&row| usable(row))).collect()
    }

    /// 1 for each row that has an earlier one, else 0.
    pub(crate) fn present(&self) -> Vec<f64> {
        self.iter().map(|earlier| f64::from(earlier.is_some())).collect()
    }

    /// Each row's earlier value. A row that has none gets one that another row has, so that it
    /// widens no range and fails no check of its own.
    pub(crate) fn shift(&self, values: &[f64]) -> Vec<f64> {
        let spare = self.iter().flatten().next().unwrap_or(0);
        self.iter().map(|earlier| values[earlier.unwrap_or(spare)]).collect()
    }
}

impl FromIterator<Option<usize>> for Steps {
    fn from_iter<I: IntoIterator<Item = Option<usize>>>(earlier: I) -> Self {
        Self(earlier.into_iter().map(|row| row.map_or(NONE, |row| row as u32)).collect())
    }
}
