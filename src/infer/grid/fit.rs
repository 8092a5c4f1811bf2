//! The result of `grid`.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayD, ArrayView1, ArrayViewD, Axis, Ix2};

use crate::draws::{Draws, Origin};
use crate::engine::Schema;
use crate::error::{Result, err};
use crate::graph::{Graph, Interval};
use crate::infer::importance::resample;
use crate::limits;
use crate::model::{Key, Model};
use crate::summary::{Precis, Row, Scratch, Summarize, sealed};

/// A posterior on a grid, from [`grid`](crate::grid). Densities integrate to 1 by the trapezoid rule.
#[derive(Clone)]
pub struct GridFit {
    schema: Arc<Schema>,
    axes: Vec<Vec<f64>>,
    /// The width that each point of each axis stands for.
    widths: Vec<Array1<f64>>,
    density: Arc<ArrayD<f64>>,
}

impl GridFit {
    /// Normalises `ln_density`, in which NaN is a point that the model rules out.
    pub(super) fn new(
        schema: Arc<Schema>,
        axes: Vec<Vec<f64>>,
        steps: Vec<f64>,
        mut ln_density: Vec<f64>,
    ) -> Option<Self> {
        ln_density.iter_mut().for_each(|x| *x = x.max(f64::NEG_INFINITY));
        let top = Some(
            ln_density
                .iter()
                .copied()
                .fold(f64::NEG_INFINITY, |top, x| if x > top { x } else { top }),
        )
        .filter(|top| top.is_finite())?;
        let density = (Graph::new().column(0, Interval::ALL) - top)
            .exp()
            .evaluate(&[&ln_density], ln_density.len());
        let mut density =
            ArrayD::from_shape_vec(axes.iter().map(Vec::len).collect::<Vec<_>>(), density).ok()?;
        let width = |(axis, step): (&Vec<f64>, f64)| {
            (0..axis.len())
                .map(|k| if k % (axis.len() - 1) == 0 { step / 2.0 } else { step })
                .collect()
        };
        let widths: Vec<Array1<f64>> = axes.iter().zip(steps).map(width).collect();
        density *= Some(1.0 / integrate(density.view(), &widths, &[]).sum())
            .filter(|scale| scale.is_normal())?;
        Some(Self { schema, axes, widths, density: Arc::new(density) })
    }

    /// The model that was fitted.
    pub fn model(&self) -> &Model {
        &self.schema.model
    }

    /// The names of the parameters, in the order of the dimensions of [`density`](Self::density).
    pub fn names(&self) -> &[String] {
        &self.schema.names.all
    }

    /// The joint density at every point.
    pub fn density(&self) -> ArrayViewD<'_, f64> {
        self.density.view()
    }

    /// The values of one parameter.
    ///
    /// # Errors
    ///
    /// The name is unknown, or the handle is from another model.
    pub fn axis(&self, param: impl Key) -> Result<ArrayView1<'_, f64>> {
        Ok(ArrayView1::from(&self.axes[self.position(param)?]))
    }

    /// The density of one parameter at each value of its [`axis`](Self::axis).
    ///
    /// # Errors
    ///
    /// As for [`axis`](Self::axis).
    pub fn marginal(&self, param: impl Key) -> Result<Array1<f64>> {
        Ok(self.marginal_at(self.position(param)?))
    }

    /// The density of two parameters, with a row for each value of the first.
    ///
    /// # Errors
    ///
    /// As for [`axis`](Self::axis), or the two are the same.
    pub fn joint(&self, a: impl Key, b: impl Key) -> Result<Array2<f64>> {
        let (a, b) = (self.position(a)?, self.position(b)?);
        let joint = integrate(self.density(), &self.widths, &[a, b]).into_dimensionality::<Ix2>();
        let joint = joint.map_err(|_| {
            err!(
                Setting,
                "a joint density needs two parameters, but `{}` is given twice",
                self.names()[a]
            )
        })?;
        Ok(if a < b { joint } else { joint.reversed_axes() })
    }

    pub(crate) fn position(&self, param: impl Key) -> Result<usize> {
        self.schema.position(param)
    }

    fn marginal_at(&self, at: usize) -> Array1<f64> {
        integrate(self.density(), &self.widths, &[at]).into_iter().collect()
    }

    /// How many times more a mass at `value` adds to a parameter's variance than it would 4 sds
    /// out, and at least 1. It is large where nearly all the mass is heaped on a bound.
    pub(super) fn leverage(&self, at: usize, value: f64) -> f64 {
        let masses = self.marginal_at(at) * &self.widths[at];
        let values = ArrayView1::from(&self.axes[at]);
        let mean = masses.dot(&values);
        let variance = masses.dot(&values.mapv(|x| (x - mean).powi(2)));
        ((value - mean).powi(2) / (16.0 * variance)).max(1.0)
    }

    /// The mass below and above a parameter's axis, if its density goes on falling as it does there.
    pub(super) fn beyond(&self, at: usize) -> [f64; 2] {
        let density = self.marginal_at(at);
        let last = self.axes[at].len() - 1;
        let step = self.widths[at][1];
        [(0, 1), (last, last - 1)].map(|(end, next)| {
            density[end] * step / (density[next] / density[end]).ln().max(0.2 / last as f64)
        })
    }
}

/// Integrates out every dimension but those `kept`.
fn integrate(density: ArrayViewD<'_, f64>, widths: &[Array1<f64>], kept: &[usize]) -> ArrayD<f64> {
    let mut left = ndarray::CowArray::from(density);
    for (at, widths) in widths.iter().enumerate().rev().filter(|(at, _)| !kept.contains(at)) {
        let ends = &left.index_axis(Axis(at), 0) + &left.index_axis(Axis(at), widths.len() - 1);
        left = ((left.sum_axis(Axis(at)) - ends / 2.0) * widths[1]).into();
    }
    left.into_owned()
}

/// Draws points of a grid in proportion to their posterior mass.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let post = sample_grid(&grid(&model, &data)?, 10_000, 42)?;
/// assert!((post.prob_above("p", 0.5)? - 0.828).abs() < 0.005);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `draws` is 0 or past the [`limits`].
pub fn sample_grid(fit: &GridFit, draws: usize, seed: u64) -> Result<Draws> {
    limits::check_draws(draws, fit.axes.len())?;
    let mut masses = (*fit.density).clone();
    for (at, axis) in fit.axes.iter().enumerate() {
        [0, axis.len() - 1]
            .into_iter()
            .for_each(|end| masses.index_axis_mut(Axis(at), end).mapv_inplace(|mass| mass / 2.0));
    }
    let chosen = resample(masses.as_slice().unwrap_or_default().iter().copied(), draws, seed);
    let mut values = Vec::with_capacity(draws * fit.axes.len());
    let mut stride = masses.len();
    for axis in &fit.axes {
        stride /= axis.len();
        values.extend(chosen.iter().map(|index| axis[index / stride % axis.len()]));
    }
    Draws::new(fit.schema.clone(), values, draws, Origin::independent(Vec::new()))
}

impl Summarize for GridFit {}

impl sealed::Sealed for GridFit {
    fn precis(&self, prob: f64) -> Result<Precis> {
        /// Quantiles that stand for a marginal. They give its mean to about 1e-5 of its range.
        const QUANTILES: usize = 100_000;
        let row = |(at, name): (usize, &String)| {
            let mut quantiles = Vec::with_capacity(QUANTILES);
            let mut below = 0.0;
            for (mass, &value) in
                (self.marginal_at(at) * &self.widths[at]).iter().zip(&self.axes[at])
            {
                below += mass;
                quantiles.resize(
                    quantiles.len().max((below * QUANTILES as f64).round() as usize),
                    value,
                );
            }
            Row::of_sample(name, &quantiles, prob, &mut Scratch::default())
        };
        Ok(Precis::new(self.names().iter().enumerate().map(row).collect(), prob))
    }
}

impl fmt::Debug for GridFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GridFit")
            .field("model", self.model())
            .field("points", &self.density.shape())
            .finish_non_exhaustive()
    }
}
