//! Gaussian elimination for the few equations of an implicit stage, with no allocation.

/// The factors of `I - scale * J`.
pub(super) struct Lu {
    n: usize,
    /// Row after row.
    factors: Vec<f64>,
    pivots: Vec<usize>,
}

impl Lu {
    pub(super) fn new(n: usize) -> Self {
        Self { n, factors: Vec::new(), pivots: Vec::new() }
    }

    /// A matrix that is singular leaves solutions that are not finite.
    pub(super) fn factor(&mut self, jacobian: &[f64], scale: f64) {
        let n = self.n;
        let a = &mut self.factors;
        a.clear();
        a.extend(jacobian.iter().map(|slope| -scale * slope));
        a.iter_mut().step_by(n + 1).for_each(|diagonal| *diagonal += 1.0);
        self.pivots.clear();
        for k in 0..n {
            let size = |row: usize| a[row * n + k].abs();
            let pivot = (k..n).max_by(|&i, &j| size(i).total_cmp(&size(j))).unwrap_or(k);
            self.pivots.push(pivot);
            (0..n).for_each(|column| a.swap(k * n + column, pivot * n + column));
            for row in k + 1..n {
                a[row * n + k] /= a[k * n + k];
                for column in k + 1..n {
                    a[row * n + column] -= a[row * n + k] * a[k * n + column];
                }
            }
        }
    }

    pub(super) fn solve(&self, x: &mut [f64]) {
        let n = self.n;
        let a = &self.factors;
        for (row, &pivot) in self.pivots.iter().enumerate() {
            x.swap(row, pivot);
            x[row] -= (0..row).map(|k| a[row * n + k] * x[k]).sum::<f64>();
        }
        for row in (0..n).rev() {
            let known: f64 = (row + 1..n).map(|k| a[row * n + k] * x[k]).sum();
            x[row] = (x[row] - known) / a[row * n + row];
        }
    }
}
