//! What the data say of the latent parameters: `w (g' e - e' T e / 2)`, where `e = D y - y0`.
//!
//! `T` and `g` are fixed. The weight `w` follows the outcome's sd, and the diagonal `D` any factors
//! that multiply the parameters. Both are 1 where `T` and `g` were found.

use crate::numeric::Elimination;
use crate::optimize::dot;

/// A precision on an [`Elimination`]'s places, and a slope at the point of expansion.
#[derive(Clone)]
pub(super) struct Quadratic {
    pub(super) precision: Vec<f64>,
    pub(super) slope: Vec<f64>,
}

/// A slot of the hierarchy's arrays, as a ratio to its value at the point of expansion.
#[derive(Clone, Copy)]
pub(super) struct Ratio {
    pub(super) slot: usize,
    pub(super) per_unit: f64,
}

pub(super) struct DataSummary {
    pub(super) quadratic: Quadratic,
    pub(super) weight: Ratio,
    pub(super) multipliers: Vec<Scaling>,
}

/// An entry of `D` that is not 1.
#[derive(Clone, Copy)]
pub(super) struct Scaling {
    pub(super) at: usize,
    pub(super) ratio: Ratio,
    /// `y0` there, from the origin of the scaling.
    pub(super) lever: f64,
}

/// From the last [`DataSummary::add`], if there are multipliers.
pub(super) struct Scaled {
    /// `D`.
    multipliers: Vec<f64>,
    /// `g - T (D y0 - y0)`.
    slope: Vec<f64>,
    scratch: [Vec<f64>; 2],
}

impl Ratio {
    /// There is none if the slot is 0 there.
    pub(super) fn new(slot: usize, slots: &[f64]) -> Option<Self> {
        slots[slot].is_normal().then(|| Self { slot, per_unit: slots[slot].recip() })
    }

    #[inline]
    fn at(self, slots: &[f64]) -> f64 {
        slots[self.slot] * self.per_unit
    }
}

impl DataSummary {
    pub(super) fn scratch(&self) -> Scaled {
        let ones =
            vec![1.0; if self.multipliers.is_empty() { 0 } else { self.quadratic.slope.len() }];
        Scaled { multipliers: ones.clone(), slope: ones.clone(), scratch: [ones.clone(), ones] }
    }

    /// Adds the precision `w D T D`, and the slope at `y0`, to `total`.
    pub(super) fn add(
        &self,
        layout: &Elimination,
        slots: &[f64],
        scaled: &mut Scaled,
        total: &mut Quadratic,
    ) {
        let weight = self.weight.at(slots);
        let Quadratic { precision, slope } = &self.quadratic;
        if self.multipliers.is_empty() {
            total.precision.iter_mut().zip(precision).for_each(|(sum, x)| *sum += weight * x);
            total.slope.iter_mut().zip(slope).for_each(|(sum, x)| *sum += weight * x);
            return;
        }
        let Scaled { multipliers: d, slope: moved_slope, scratch: [shift, _] } = scaled;
        shift.fill(0.0);
        for &Scaling { at, ratio, lever } in &self.multipliers {
            d[at] = ratio.at(slots);
            shift[at] = (d[at] - 1.0) * lever;
        }
        moved_slope.copy_from_slice(slope);
        layout.subtract_product(precision, shift, moved_slope);
        for column in 0..layout.len() {
            let own = weight * d[column];
            total.slope[column] += own * moved_slope[column];
            for (place, row) in layout.column(column) {
                total.precision[place] += own * d[row] * precision[place];
            }
        }
    }

    /// Adds to the slots' `adjoints`, given the derivatives in the total.
    pub(super) fn reverse(
        &self,
        layout: &Elimination,
        slots: &[f64],
        scaled: &mut Scaled,
        of_total: &Quadratic,
        adjoints: &mut [f64],
    ) {
        let Quadratic { precision, slope } = &self.quadratic;
        if self.multipliers.is_empty() {
            let of_weight = dot(&of_total.precision, precision) + dot(&of_total.slope, slope);
            adjoints[self.weight.slot] += of_weight * self.weight.per_unit;
            return;
        }
        // Until the end, these derivatives are per unit of weight.
        let Scaled { multipliers: d, slope: moved_slope, scratch: [of_slope, of_d] } = scaled;
        for at in 0..layout.len() {
            of_slope[at] = d[at] * of_total.slope[at];
        }
        let mut of_weight = dot(of_slope, moved_slope);
        of_d.fill(0.0);
        layout.subtract_product(precision, of_slope, of_d);
        for &Scaling { at, lever, .. } in &self.multipliers {
            of_d[at] = of_d[at] * lever + of_total.slope[at] * moved_slope[at];
        }
        for column in 0..layout.len() {
            let mut of_own = 0.0;
            for (place, row) in layout.column(column) {
                let of_product = of_total.precision[place] * precision[place];
                of_own += of_product * d[row];
                of_d[row] += of_product * d[column];
            }
            of_d[column] += of_own;
            of_weight += of_own * d[column];
        }
        adjoints[self.weight.slot] += of_weight * self.weight.per_unit;
        let weight = self.weight.at(slots);
        for &Scaling { at, ratio, .. } in &self.multipliers {
            adjoints[ratio.slot] += weight * of_d[at] * ratio.per_unit;
        }
    }
}
