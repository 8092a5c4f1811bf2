//! The last few points of a trajectory, so that the one drawn need not be mapped again.

/// As many as most trajectories have.
const KEPT: usize = 8;

/// Points in the sampler's coordinates, each with the model's parameters there.
#[derive(Default)]
pub(super) struct Visited {
    points: [(Vec<f64>, Vec<f64>); KEPT],
    next: usize,
}

impl Visited {
    #[inline]
    pub(super) fn add(&mut self, x: &[f64], params: &[f64]) {
        let point = &mut self.points[self.next];
        x.clone_into(&mut point.0);
        params.clone_into(&mut point.1);
        self.next = (self.next + 1) % KEPT;
    }

    pub(super) fn params(&self, x: &[f64]) -> Option<&[f64]> {
        self.points.iter().find(|point| point.0 == x).map(|point| &point.1[..])
    }
}
