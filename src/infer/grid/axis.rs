//! The values that a grid gives one parameter.

#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    pub(super) lo: f64,
    pub(super) hi: f64,
    pub(super) points: usize,
    pub(super) given: bool,
}

impl Axis {
    pub(super) fn step(self) -> f64 {
        (self.hi - self.lo) / (self.points - 1) as f64
    }

    pub(super) fn values(self) -> Vec<f64> {
        let last = self.points - 1;
        (0..=last)
            .map(|k| {
                if k == last {
                    self.hi
                } else {
                    self.lo + (self.hi - self.lo) * k as f64 / last as f64
                }
            })
            .collect()
    }
}
