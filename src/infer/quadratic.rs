//! A Gaussian over a model's parameters, and draws from it.

use std::sync::{Arc, OnceLock};

use crate::engine::{Schema, Transform};
use crate::error::{Error, Result, err, list};
use crate::numeric::{Factor, Precision, dot};
use crate::random::{Rng, noise};

pub(crate) struct Quadratic {
    pub(crate) schema: Arc<Schema>,
    pub(crate) mode: Vec<f64>,
    pub(crate) variances: Vec<f64>,
    /// The inverse of the covariance. Effects that were integrated out are on their unconstrained
    /// scale in it.
    pub(crate) precision: Precision,
    factor: OnceLock<Option<Factor>>,
    pub(crate) integrated: Option<Integrated>,
}

/// What a fit has if effects were integrated out.
pub(crate) struct Integrated {
    /// The positions of the effects, and of the scales that are at a bound.
    pub(crate) effects: Vec<usize>,
    pub(crate) at_bound: Vec<usize>,
    pub(crate) log_marginal: f64,
    /// The precision of the other parameters' marginal.
    pub(crate) top_precision: Precision,
}

impl Quadratic {
    pub(crate) fn new(schema: Arc<Schema>, mode: Vec<f64>, precision: Precision) -> Result<Self> {
        let pattern = &precision.pattern;
        let factor = precision.factor(&[]).ok_or_else(|| degenerate(&schema))?;
        let inverse = factor.selected_inverse(pattern);
        let diagonal = (0..mode.len()).filter_map(|at| pattern.slot(at, at));
        let variances: Vec<f64> = diagonal.map(|slot| inverse[slot]).collect();
        if !variances.iter().all(|x| x.is_normal()) {
            return Err(degenerate(&schema));
        }
        Ok(Self {
            schema,
            mode,
            variances,
            precision,
            factor: Some(factor).into(),
            integrated: None,
        })
    }

    /// Its `precision` is factorised only if draws or covariances of effects are asked for.
    pub(crate) fn integrated(
        schema: Arc<Schema>,
        mode: Vec<f64>,
        variances: Vec<f64>,
        precision: Precision,
        integrated: Integrated,
    ) -> Result<Self> {
        let is_sound = variances.iter().all(|&x| x >= 0.0 && x.is_finite());
        if !is_sound || integrated.top_precision.factor(&[]).is_none() {
            return Err(degenerate(&schema));
        }
        let integrated = Some(integrated);
        Ok(Self { schema, mode, variances, precision, factor: OnceLock::new(), integrated })
    }

    /// The positions of the effects that were integrated out.
    pub(crate) fn effects(&self) -> &[usize] {
        self.integrated.as_ref().map_or(&[], |integrated| &integrated.effects)
    }

    /// The positions of the other parameters.
    pub(crate) fn top_level(&self) -> Vec<usize> {
        (0..self.mode.len()).filter(|at| self.effects().binary_search(at).is_err()).collect()
    }

    pub(crate) fn at_bound(&self) -> &[usize] {
        self.integrated.as_ref().map_or(&[], |integrated| &integrated.at_bound)
    }

    pub(crate) fn sd(&self, at: usize) -> f64 {
        self.variances[at].sqrt()
    }

    /// From the coordinates of `precision` to the parameters.
    fn effects_transform(&self) -> Transform {
        Transform::new(self.schema.design.support.clone(), Vec::new()).only(self.effects())
    }

    fn factor(&self) -> Result<&Factor> {
        let factor = self.factor.get_or_init(|| self.precision.factor(&[]));
        factor.as_ref().ok_or_else(|| degenerate(&self.schema))
    }

    /// The covariance matrix of the top-level parameters, by rows.
    pub(crate) fn top_covariance(&self) -> Vec<f64> {
        let Some(integrated) = &self.integrated else {
            return self.factor().expect("it was factorised when made").inverse();
        };
        let factor = integrated.top_precision.factor(&[]);
        let mut covariance = factor.expect("it was factorised when made").inverse();
        let top = self.top_level();
        for (k, _) in top.iter().enumerate().filter(|(_, at)| integrated.at_bound.contains(at)) {
            covariance[k * top.len() + k] = 0.0;
        }
        covariance
    }

    /// The correlation of any two parameters, which is 0 if either is held at a bound.
    pub(crate) fn correlation(&self, a: usize, b: usize) -> Result<f64> {
        if self.variances[a] == 0.0 || self.variances[b] == 0.0 {
            return Ok(0.0);
        }
        let factor = self.factor()?;
        let [x, y] = [a, b].map(|at| {
            let mut column = vec![0.0; self.mode.len()];
            column[at] = 1.0;
            factor.whiten_gradient(&mut column);
            column
        });
        Ok((dot(&x, &y) / dot(&x, &x).sqrt() / dot(&y, &y).sqrt()).clamp(-1.0, 1.0))
    }

    /// The value at the mode of each of these entries that are worked out from the parameters, with
    /// its sd by the delta method.
    pub(crate) fn worked_out(
        &self,
        entries: impl IntoIterator<Item = usize>,
    ) -> Result<Vec<(f64, f64)>> {
        let mut found = Vec::new();
        let Some(report) = &self.schema.report else { return Ok(found) };
        let mut entries = entries.into_iter().peekable();
        if entries.peek().is_none() {
            return Ok(found);
        }
        let factor = self.factor()?;
        let transform = self.effects_transform();
        let constrained = transform.at(&transform.unconstrain(&self.mode));
        report.linearise(&self.mode, entries, |value, gradient| {
            let mut gradient: Vec<f64> =
                gradient.iter().zip(&constrained.slope).map(|(x, slope)| x * slope).collect();
            self.at_bound().iter().for_each(|&at| gradient[at] = 0.0);
            factor.whiten_gradient(&mut gradient);
            found.push((value, dot(&gradient, &gradient).sqrt()));
        });
        Ok(found)
    }

    /// It is an error if a scale is at a bound, since draws would leave out its uncertainty.
    pub(super) fn sampler(&self) -> Result<Sampler> {
        if !self.at_bound().is_empty() {
            let names = self.schema.names.pick(self.at_bound().iter().copied());
            let error = err!(
                Bound,
                "the mode of {} is at a bound, and draws that hold it there would be \
                 overconfident; use `nuts`",
                list(&names)
            );
            return Err(error.naming(names));
        }
        let transform = self.effects_transform();
        let centre = transform.unconstrain(&self.mode);
        Ok(Sampler { factor: self.factor()?.clone().for_many_vectors(), transform, centre })
    }
}

pub(super) struct Sampler {
    factor: Factor,
    /// Of the effects that have bounds.
    transform: Transform,
    centre: Vec<f64>,
}

impl Sampler {
    /// Writes a draw with every sd multiplied by `width`, and returns the Gaussian's log density
    /// there, up to a constant.
    #[inline]
    pub(super) fn draw(&self, rng: &mut Rng, width: f64, point: &mut [f64]) -> f64 {
        noise(rng, point);
        let ln_density = -width * width * dot(point, point) / 2.0;
        self.factor.unwhiten(point);
        point.iter_mut().zip(&self.centre).for_each(|(x, centre)| *x = centre + width * *x);
        if self.transform.bounded.is_empty() {
            return ln_density;
        }
        let mut constrained = self.transform.constrained();
        let ln_jacobian = self.transform.constrain(point, &mut constrained);
        point.copy_from_slice(&constrained.params);
        ln_density - ln_jacobian
    }
}

fn degenerate(schema: &Schema) -> Error {
    let error = err!(
        Flat,
        "the curvature at the mode is flat, or too large or small to hold in a number; centre and \
         rescale the data"
    );
    error.naming(&schema.names.all)
}
