//! Straightens a lopsided coordinate. The log of a weakly known scale has a long tail toward 0
//! and a steep wall above, and no one step size suits both.

/// The sds out at which the two sides are matched.
pub(super) const MATCHED: f64 = 2.5;

/// The map `sd * f(x / sd)` with `f(z) = z - lean * (sqrt(1 + z^2) - 1)`, whose slope goes from
/// `1 + lean` on the left to `1 - lean` on the right.
#[derive(Clone, Copy)]
pub(super) struct Skew {
    pub(super) at: usize,
    pub(super) sd: f64,
    lean: f64,
    /// From the last [`Skew::apply`]: the slope, and the derivative of its log.
    slopes: [f64; 2],
}

impl Skew {
    /// The map for a density that falls as far as a Normal does in [`MATCHED`] sds at these
    /// distances `below` and `above` its mode.
    pub(super) fn new(at: usize, below: f64, above: f64) -> Self {
        let sd = (below + above) / (2.0 * MATCHED);
        let lean = (below - above) / (2.0 * sd * (MATCHED.hypot(1.0) - 1.0));
        Self { at, sd, lean: lean.clamp(-0.75, 0.75), slopes: [1.0, 0.0] }
    }

    /// Moves the coordinate among the `offsets` from the mode, and returns the log Jacobian.
    pub(super) fn apply(&mut self, offsets: &mut [f64]) -> f64 {
        let z = offsets[self.at] / self.sd;
        let root = (1.0 + z * z).sqrt();
        offsets[self.at] = self.sd * (z - self.lean * (root - 1.0));
        let slope = 1.0 - self.lean * z / root;
        self.slopes = [slope, -self.lean / (root.powi(3) * slope * self.sd)];
        slope.ln()
    }

    pub(super) fn pull_back_gradient(&self, gradient: &mut [f64]) {
        gradient[self.at] = gradient[self.at] * self.slopes[0] + self.slopes[1];
    }
}
