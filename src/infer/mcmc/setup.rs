//! Everything that is worked out before the chains run: where they start, and in what coordinates.

use super::drift::Drift;
use super::metric;
use super::multilevel::{Centred, Multilevel};
use super::neck::empty_neck_mouth;
use super::preconditioner::{Geometry, Preconditioner, Target};
use super::refine::Refiner;
use super::softplus;
use super::steps;
use super::whitened::{GAUSSIAN, SKEWED, Whitened};
use crate::data::Data;
use crate::engine::{Order, Posterior, Schema};
use crate::error::{ErrorKind, Result, err};
use crate::graph::Graph;
use crate::model::OwnedKey;
use crate::optimize::laplace::{Marginal, Plan};
use crate::optimize::{
    Cause, Failure, JointDensity, Monitor, Objective, Point, Programs, Starts, feasible, search,
    too_sharp,
};

pub(super) struct Setup {
    pub(super) target: Target,
    /// One for each mode with real mass. The chains take them in turn.
    pub(super) preconditioners: Vec<Preconditioner>,
    pub(super) geometry: Geometry,
}

impl Setup {
    /// The target's program is of this `order`.
    pub(super) fn new(
        schema: &Schema,
        data: &Data,
        starts: &[(OwnedKey, f64)],
        order: Order,
        monitor: Monitor<'_>,
    ) -> Result<Self> {
        let graph = Graph::new();
        let (mut posterior, natural) = Posterior::for_sampling(&graph, schema, data)?;
        if order == Order::Gradient {
            posterior.model.check_smooth("nuts")?;
        }
        let target = Target {
            program: posterior.compile_for_sampling(),
            transform: posterior.transform.clone(),
            natural,
            has_walls: posterior.has_walls(),
        };
        let starts = Starts::new(&posterior, starts)?;
        let programs = Programs::new(&mut posterior);
        let mut search = ModeSearch { posterior, programs: &programs, starts, monitor, target };
        let (preconditioners, geometry) = search.run(data.rows())?;
        let mut target = search.target;
        if order == Order::Value {
            target.program = programs.value;
        }
        Ok(Self { target, preconditioners, geometry })
    }

    /// The density as one chain sees it.
    pub(super) fn density(&self, chain: usize, parallel: bool) -> Whitened<'_> {
        let preconditioner = &self.preconditioners[chain % self.preconditioners.len()];
        Whitened::new(&self.target, preconditioner, parallel)
    }
}

struct ModeSearch<'g, 'a> {
    posterior: Posterior<'g, 'a>,
    programs: &'a Programs,
    starts: Starts,
    monitor: Monitor<'a>,
    target: Target,
}

impl<'a> ModeSearch<'_, 'a> {
    fn run(&mut self, rows: usize) -> Result<(Vec<Preconditioner>, Geometry)> {
        /// With so many latent values, a search of the joint density takes far longer than one of
        /// the marginal, and ends on a spike.
        const MANY_LATENT: usize = 200;
        let structure = &self.posterior.structure;
        let roles = &structure.roles;
        // Slopes with proper priors are as good as latent once they can match every row.
        let is_wide = roles.concave
            && structure.flat.len() > MANY_LATENT.max(rows)
            && structure.flat.iter().zip(&roles.spreads).all(|(&flat, &spread)| spread || !flat);
        if (!roles.scales.is_empty() || structure.effects.positions.len() > MANY_LATENT || is_wide)
            && let Some((model, found)) = self.multilevel()
        {
            return self.graded_multilevel(&model, found);
        }
        let work = self.target.program.work();
        let mut searched =
            search(&mut self.posterior, self.programs, &self.starts, true, self.monitor)?;
        match &mut searched.found {
            Ok(modes) => modes.iter_mut().for_each(|mode| self.narrow_steps(&mut mode.point)),
            Err(failure) => self.narrow_steps(&mut failure.point),
        }
        let mut found = match searched.found {
            Ok(modes) => modes.iter().map(|mode| self.about(&mode.point, work)).collect(),
            Err(failure) => {
                // With a parameter for every row, the joint density has a spike as the sd vanishes
                // although the posterior is proper. The sd's marginal density tells them apart.
                if matches!(failure.cause, Cause::Spike | Cause::Bound)
                    && let Some((model, found)) = self.multilevel()
                    && found[0].is_mode
                    && self.has_room(&found[0].preconditioner.centre)
                {
                    return self.graded_multilevel(&model, found);
                }
                vec![self.without_a_mode(*failure)?]
            }
        };
        let mut error = self.error(&found);
        if let [only] = &mut found[..] {
            let spreads = &self.posterior.structure.roles.spreads;
            let mut refiner = Refiner {
                programs: self.programs,
                monitor: self.monitor,
                target: &mut self.target,
                spreads,
            };
            error = refiner.refine(only, error);
        }
        let geometry = match error {
            ..GAUSSIAN => Geometry::Gaussian,
            ..SKEWED => Geometry::Skewed,
            _ => Geometry::Unknown,
        };
        Ok((found, geometry))
    }

    fn joint(&self) -> JointDensity<'_> {
        JointDensity::new(self.programs, &self.target.transform, true).monitored(self.monitor)
    }

    /// The coordinates about a `mode`, unless rounding made one of the level floor of a neck.
    fn about(&self, mode: &Point, work: usize) -> Preconditioner {
        /// In the log of a spread. Any row that bears on one gives it a curvature of about 1.
        const LEVEL: f64 = 0.01;
        let spreads = &self.posterior.structure.roles.spreads;
        let is_level = |at: usize| spreads[at] && mode.curvature.get(at, at) < LEVEL;
        let is_suspect = (0..spreads.len()).any(is_level);
        let mouth = if is_suspect { self.out_of_neck(&mode.position) } else { None };
        Preconditioner::at(mouth.as_ref().unwrap_or(mode), work)
    }

    /// Whether `position` is neither in an empty neck, nor where only rounding has stopped a spike.
    fn has_room(&self, position: &[f64]) -> bool {
        let mut joint = self.joint();
        let point = joint.point(position.to_vec());
        point.is_some_and(|point| too_sharp(&joint, &point).is_empty())
            && self.out_of_neck(position).is_none()
    }

    /// Where to start instead, if `position` is in a neck that holds no mass.
    fn out_of_neck(&self, position: &[f64]) -> Option<Point> {
        let spreads = &self.posterior.structure.roles.spreads;
        empty_neck_mouth(&mut self.joint(), spreads, position, &self.starts.centre())
    }

    fn narrow_steps(&self, point: &mut Point) {
        let roles = &self.posterior.structure.roles;
        if !roles.kinked.is_empty() {
            steps::narrow(point, roles, &mut self.joint());
        }
    }

    /// The non-centred coordinates about each mode of the marginal posterior, or about where the
    /// search ended.
    fn multilevel(&mut self) -> Option<(Multilevel<'a>, Vec<Centred>)> {
        let model = Multilevel::new(&mut self.posterior, self.programs, self.monitor)?;
        // Where scales are among the effects, the effects' mode is in the neck of a funnel.
        let modes = if model.has_pooled_scales() { Vec::new() } else { self.marginal_modes() };
        let target = &self.target;
        let about = |position, is_mode| {
            let centred = model.precondition(target, position, is_mode);
            centred.filter(|own| {
                Whitened::new(target, &own.preconditioner, true).is_smooth_at_centre()
            })
        };
        let mut found: Vec<_> = modes.into_iter().filter_map(|mode| about(mode, true)).collect();
        if found.is_empty() {
            let mut joint = self.joint();
            found.push(about(feasible(&mut joint, &self.starts)?, false)?);
        }
        Some((model, found))
    }

    /// The position of each mode with real mass, by Laplace's method.
    fn marginal_modes(&mut self) -> Vec<Vec<f64>> {
        /// Past so many top-level parameters, the Hessian of their marginal costs more than the run.
        const MOST_TOP_LEVEL: usize = 300;
        let effects = self.posterior.structure.effects.positions.len();
        if effects == 0 || self.target.transform.len() - effects > MOST_TOP_LEVEL {
            return Vec::new();
        }
        // A model that is too large for this, or has no mode, may yet be sampled.
        let Ok(plan) = Plan::new(&mut self.posterior, self.programs.clone(), &self.starts) else {
            return Vec::new();
        };
        let mut marginal = Marginal::new(&plan, true, self.monitor);
        let modes = marginal.search().and_then(|searched| searched.found.ok()).unwrap_or_default();
        modes.iter().filter_map(|mode| marginal.whole_position(&mode.position)).collect()
    }

    fn error(&self, found: &[Preconditioner]) -> f64 {
        let each =
            found.iter().map(|own| Whitened::new(&self.target, own, true).approximation_error());
        each.fold(0.0, f64::max)
    }

    /// The error grows with the number of effects however well they mix, so it can show only that
    /// the posterior is Gaussian.
    fn graded_multilevel(
        &mut self,
        model: &Multilevel<'_>,
        found: Vec<Centred>,
    ) -> Result<(Vec<Preconditioner>, Geometry)> {
        if let Some(at) = found.iter().find_map(|each| each.unbounded) {
            let name = &self.posterior.schema().names.all[at];
            let error = err!(
                NoMaximum,
                "the posterior is improper, so it cannot be sampled: there are too few groups to \
                 rule out any large value of `{name}`; give it a proper prior"
            );
            return Err(error.naming([name]));
        }
        let mut found: Vec<Preconditioner> =
            found.into_iter().map(|each| each.preconditioner).collect();
        let mut error = self.error(&found);
        if let [only] = &mut found[..]
            && error > GAUSSIAN
        {
            let refit = |target: &Target, start| {
                Some(model.precondition(target, start, true)?.preconditioner)
            };
            error = softplus::try_each(
                &mut self.target,
                only,
                error,
                &model.allow_any_transform(),
                refit,
            );
        }
        for own in found.iter_mut().filter(|_| error > GAUSSIAN) {
            let mut density = Whitened::new(&self.target, own, true);
            own.drift = Drift::measure(own.direct.len(), density.len(), |x, gradient| {
                density.gradient(x, gradient).is_ok()
            });
        }
        let geometry = if error < GAUSSIAN { Geometry::Gaussian } else { Geometry::Skewed };
        Ok((found, geometry))
    }

    /// Coordinates about where the search ended. It is an error if that shows the posterior to be
    /// improper.
    fn without_a_mode(&self, failure: Failure) -> Result<Preconditioner> {
        /// A curvature below this says nothing of the width.
        const LEVEL: f64 = 1e-6;
        let is_flat = |name: &String| {
            let at = self.posterior.schema().names.position(name);
            at.is_some_and(|at| self.posterior.structure.flat[at])
        };
        // This density has its Jacobian, so it must fall off everywhere to have finite mass.
        let kind = failure.error.kind();
        let mouth = self.out_of_neck(&failure.point.position);
        let is_harmless = failure.cause == Cause::Spike && mouth.is_some();
        if (kind == ErrorKind::NoMaximum && !is_harmless)
            || (kind == ErrorKind::Flat && failure.error.names().iter().all(is_flat))
        {
            return Err(failure.error.reworded(|cause| {
                format!("the posterior is improper, so it cannot be sampled: {cause}")
            }));
        }
        let point = mouth.unwrap_or(failure.point);
        let mut scales = point.scales();
        scales.iter_mut().filter(|scale| **scale < LEVEL).for_each(|scale| *scale = 1.0);
        Ok(Preconditioner::linear(point.position, metric::diagonal(&scales)))
    }
}
