//! The end of an axis at which the density is infinite.
//!
//! Near such a bound the density goes as `c d^(power - 1)` of the distance `d`. The trapezoid rule
//! with a step `h` is then right to higher order if the end has the mass `-zeta(1 - power) c h^power`
//! (Navot's extension of the Euler-Maclaurin formula). For a power of 1 that is the usual half step.

/// The distances, in steps, at which the power is measured. They are small enough that nothing
/// else bends the density, and large enough to keep their digits beside a bound of 1.
pub(super) const PROBES: [f64; 2] = [1e-4, 1e-6];

#[derive(Clone, Copy)]
pub(super) struct PowerLaw {
    pub(super) power: f64,
    /// The log density one step from the bound, if it kept to the law that far.
    ln_height: f64,
}

impl PowerLaw {
    /// The law through two log densities, at `distances` in steps.
    pub(super) fn through(distances: [f64; 2], ln_densities: [f64; 2]) -> Self {
        let slope = (ln_densities[0] - ln_densities[1]) / (distances[0] / distances[1]).ln();
        Self { power: 1.0 + slope, ln_height: ln_densities[0] - slope * distances[0].ln() }
    }

    /// The log of the density that gives the end its mass over half a step. It is infinite if the
    /// mass is, and NaN where the model rules the point out.
    pub(super) fn ln_end_density(self) -> f64 {
        if self.power <= 0.0 {
            return f64::INFINITY;
        }
        // From a power of 3 the density has died away, and the correction is of no account.
        let weight = if self.power < 3.0 { -2.0 * zeta(1.0 - self.power) } else { 0.0 };
        self.ln_height + weight.max(0.0).ln()
    }

    /// The distance, in steps, at which the end's mass gives the right mean.
    pub(super) fn centre(self) -> f64 {
        let power = self.power.clamp(f64::EPSILON, 1.0);
        zeta(-power) / zeta(1.0 - power)
    }
}

/// Riemann's zeta function from -2 to just below 1, to about 1e-6, by the Euler-Maclaurin formula.
fn zeta(s: f64) -> f64 {
    const TERMS: u32 = 12;
    let n = f64::from(TERMS);
    let head: f64 = (1..TERMS).map(|k| f64::from(k).powf(-s)).sum();
    head + n.powf(-s) * (n / (s - 1.0) + 0.5 + s / (12.0 * n))
}
