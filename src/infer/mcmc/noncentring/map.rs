//! The change of variables, and its reverse rule.

use std::sync::Arc;

use super::data::{DataSummary, Quadratic, Scaled};
use crate::engine::Hierarchy;
use crate::graph::ArrayState;
use crate::numeric::{Elimination, Factor};

/// Vectors are in the order of elimination.
pub(in crate::infer::mcmc) struct NonCentring {
    pub(super) hierarchy: Arc<Hierarchy>,
    pub(super) layout: Elimination,
    /// The parameter at each position.
    pub(super) params: Vec<usize>,
    /// `y0`.
    pub(super) expansion: Vec<f64>,
    /// What the hierarchy's plan is given, but for the hyperparameters.
    pub(super) given: Vec<f64>,
    /// The priors that are not the hierarchy's rows.
    pub(super) fixed: Quadratic,
    pub(super) data: DataSummary,
    /// What the rows add to the precision, and to the slope.
    pub(super) in_precision: Vec<Product>,
    pub(super) in_slope: Vec<Product>,
    /// What is added to `z`, so that 0 is the point of expansion.
    pub(super) offset: Vec<f64>,
    pub(super) correction: Option<Correction>,
    /// Whether `L` ties together all that the model does, so that its determinant is Laplace's.
    pub(in crate::infer::mcmc) is_complete: bool,
}

/// `total[to] += weight * slots[a] * slots[b]`
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub(super) to: u32,
    pub(super) slots: [u32; 2],
    pub(super) weight: f64,
}

/// Where `L` is rough even at the point of expansion, `z` is `L' F'^-1` times the sampler's
/// coordinates, with `F` the factor of the true precision there.
pub(super) struct Correction {
    pub(super) rough: Vec<f64>,
    pub(super) exact: Factor,
}

/// The map with one chain's working memory.
pub(in crate::infer::mcmc) struct NonCentred<'a> {
    map: &'a NonCentring,
    arrays: ArrayState<'a>,
    given: Vec<f64>,
    scaled: Scaled,
    /// The precision and `g`, and then `L` and `L^-1 g`.
    pub(super) total: Quadratic,
    of_total: Quadratic,
    /// `y - y0`.
    deviation: Vec<f64>,
}

impl NonCentring {
    pub(in crate::infer::mcmc) fn state(&self) -> NonCentred<'_> {
        NonCentred {
            map: self,
            arrays: self.hierarchy.plan.state(),
            given: self.given.clone(),
            scaled: self.data.scratch(),
            total: self.fixed.clone(),
            of_total: self.fixed.clone(),
            deviation: vec![0.0; self.params.len()],
        }
    }
}

impl NonCentred<'_> {
    /// Sets the latent parameters' coordinates in `position`, from the sampler's `x` and the
    /// hyperparameters among `params`. It returns the log Jacobian, up to a constant.
    pub(in crate::infer::mcmc) fn forward(
        &mut self,
        params: &[f64],
        x: &[f64],
        position: &mut [f64],
    ) -> f64 {
        let Self { map, total, deviation, .. } = self;
        self.given[..params.len()].copy_from_slice(params);
        let slots = self.arrays.forward(&self.given);
        total.precision.copy_from_slice(&map.fixed.precision);
        total.slope.copy_from_slice(&map.fixed.slope);
        map.data.add(&map.layout, slots, &mut self.scaled, total);
        add_products(&map.in_precision, slots, &mut total.precision);
        add_products(&map.in_slope, slots, &mut total.slope);
        let ln_det = map.layout.factorise(&mut total.precision);
        map.layout.solve(&total.precision, &mut total.slope);

        deviation.copy_from_slice(x);
        if let Some(Correction { rough, exact }) = &map.correction {
            exact.unwhiten(deviation);
            map.layout.multiply_transposed(rough, deviation);
        }
        for ((z, offset), centre) in deviation.iter_mut().zip(&map.offset).zip(&total.slope) {
            *z += offset + centre;
        }
        map.layout.solve_transposed(&total.precision, deviation);
        for ((&at, y0), deviation) in map.params.iter().zip(&map.expansion).zip(&*deviation) {
            position[at] = y0 + deviation;
        }
        -ln_det
    }

    /// Given the `gradient` in the position, writes that in `x` and returns what the map and its
    /// Jacobian add to the gradient in the parameters.
    pub(in crate::infer::mcmc) fn reverse(
        &mut self,
        gradient: &[f64],
        of_x: &mut [f64],
    ) -> &mut [f64] {
        let Self { map, total, of_total, deviation, .. } = self;
        let layout = &map.layout;
        let Quadratic { precision: factor, slope: centre } = total;
        of_x.iter_mut().zip(&map.params).for_each(|(own, &at)| *own = gradient[at]);
        layout.solve(factor, of_x);
        of_total.slope.copy_from_slice(of_x);
        layout.solve_transposed(factor, &mut of_total.slope);
        for column in 0..layout.len() {
            for (place, row) in layout.column(column) {
                of_total.precision[place] =
                    -deviation[row] * of_x[column] - of_total.slope[row] * centre[column];
            }
            of_total.precision[layout.diagonal(column)] -= factor[layout.diagonal(column)];
        }
        layout.reverse(factor, &mut of_total.precision);
        if let Some(Correction { rough, exact }) = &map.correction {
            layout.multiply(rough, of_x);
            exact.whiten_gradient(of_x);
        }

        let (slots, adjoints) = self.arrays.values_and_adjoints();
        adjoints.fill(0.0);
        map.data.reverse(layout, slots, &mut self.scaled, of_total, adjoints);
        reverse_products(&map.in_precision, slots, &of_total.precision, adjoints);
        reverse_products(&map.in_slope, slots, &of_total.slope, adjoints);
        self.arrays.reverse();
        &mut self.arrays.adjoints()[..gradient.len()]
    }
}

fn add_products(products: &[Product], slots: &[f64], total: &mut [f64]) {
    for &Product { to, slots: [a, b], weight } in products {
        total[to as usize] += weight * slots[a as usize] * slots[b as usize];
    }
}

fn reverse_products(products: &[Product], slots: &[f64], of_total: &[f64], adjoints: &mut [f64]) {
    for &Product { to, slots: [a, b], weight } in products {
        let adjoint = weight * of_total[to as usize];
        adjoints[a as usize] += adjoint * slots[b as usize];
        adjoints[b as usize] += adjoint * slots[a as usize];
    }
}
