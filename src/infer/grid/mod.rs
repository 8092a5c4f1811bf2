//! Grid approximation: the posterior at every combination of evenly spaced values.

mod axis;
mod bound;
mod evaluate;
mod fit;

use std::sync::Arc;

use axis::Axis;
use evaluate::evaluate;
pub use fit::{GridFit, sample_grid};

use crate::data::Data;
use crate::engine::{Posterior, Schema};
use crate::error::{Error, Result, err};
use crate::expr::number;
use crate::graph::{Graph, Interval};
use crate::limits;
use crate::model::{Key, Model, OwnedKey};
use crate::optimize::{JointDensity, Mode, Objective, Programs, Starts, nowhere, search};
use crate::summary::table::Digits;

/// The most mass that a range may cut off at one end: the user's, and one chosen here.
const CUT_GIVEN: f64 = 0.01;
const CUT_CHOSEN: f64 = 1e-4;

/// The longest step, in sds of a parameter given the others. The error at this step is near 10%,
/// and at 1.5 sds it is 0.03%.
const COARSEST: f64 = 2.5;

/// Points, and operations, to spend on a grid whose size is not given.
const DEFAULT_POINTS: usize = 1_000_000;
const DEFAULT_WORK: usize = 4_000_000_000;

/// The posterior on a grid, with ranges and points chosen for you. [`Grid`] sets your own.
///
/// It suits models of up to about four parameters, and needs neither a mode nor a Gaussian shape.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [0]), ("N", [7])])?;
/// let post = grid(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data)?;
/// assert!((precis(&post, 0.89)?.row("p")?.mean() - 1.0 / 9.0).abs() < 1e-3);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use; a grid past the [`limits`], or too coarse for the posterior; a
/// range that cuts off more than 1% of the posterior at an end that is not a bound of the support.
pub fn grid(model: &Model, data: &Data) -> Result<GridFit> {
    Grid::new().run(model, data)
}

/// The settings of [`grid`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let post = Grid::new().axis("p", 0.0, 1.0, 21).run(&model, &data)?;
/// assert_eq!(post.axis("p")?[1], 0.05);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Grid {
    axes: Vec<(OwnedKey, Axis)>,
}

impl Grid {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a parameter `points` evenly spaced values from `lower` to `upper`, ends included.
    /// An end outside the parameter's support is moved in to it.
    pub fn axis(mut self, param: impl Key, lower: f64, upper: f64, points: usize) -> Self {
        self.axes.push((param.owned_key(), Axis { lo: lower, hi: upper, points, given: true }));
        self
    }

    /// Evaluates the grid.
    ///
    /// # Errors
    ///
    /// Those of [`grid`], and an axis that is unknown, empty or has fewer than 3 points.
    pub fn run(&self, model: &Model, data: &Data) -> Result<GridFit> {
        let schema = Arc::new(Schema::fit(model, data)?);
        let graph = Graph::new();
        let given = self.given(&schema)?;
        let least: Vec<usize> =
            given.iter().map(|axis| axis.map_or(15, |axis| axis.points)).collect();
        limits::check(
            "points in the grid",
            &least,
            limits::GRID_POINTS,
            "use fewer points, or `nuts`",
        )?;

        let mut posterior = Posterior::new(&graph, &schema, data)?;
        let starts = Starts::new(&posterior, &[])?;
        let programs = Programs::new(&mut posterior);
        let modes = match search(&mut posterior, &programs, &starts, true, &|| true)?.found {
            Err(failure) if given.iter().any(Option::is_none) => {
                return Err(failure.error.reworded(|cause| format!("no ranges could be chosen for the grid, so give them with `Grid::axis`: {cause}")));
            }
            found => found.unwrap_or_default(),
        };
        let support = posterior.transform.support.clone();
        let joint = JointDensity::new(&programs, &posterior.transform, true);
        let sketches: Vec<Vec<Sketch>> = modes.iter().map(|mode| sketch(mode, &joint)).collect();
        drop(joint);
        let density = posterior.batch(programs.value);

        let fixed: usize = given.iter().flatten().map(|axis| axis.points).product();
        let open = given.iter().filter(|axis| axis.is_none()).count().max(1);
        let points = ((DEFAULT_POINTS.min(DEFAULT_WORK / density.work()) / fixed) as f64)
            .powf(1.0 / open as f64)
            .clamp(15.0, 1000.0) as usize;
        let mut axes = Vec::new();
        for (at, axis) in given.into_iter().enumerate() {
            let reach = sketches
                .iter()
                .map(|sketch| sketch[at].reach)
                .reduce(Interval::hull)
                .unwrap_or(Interval::ALL);
            let axis = axis.map_or_else(
                || snapped(Axis { lo: reach.lo, hi: reach.hi, points, given: false }, support[at]),
                |axis| Axis {
                    lo: axis.lo.max(support[at].lo),
                    hi: axis.hi.min(support[at].hi),
                    ..axis
                },
            );
            let outside = sketches
                .iter()
                .map(|sketch| sketch[at])
                .find(|sketch| !(axis.lo..=axis.hi).contains(&sketch.centre));
            if let Some(Sketch { centre, .. }) = outside {
                return Err(cut_off(
                    &schema.names.all[at],
                    axis,
                    &format!("near {}", Digits::default().format(centre)),
                ));
            }
            axes.push(axis);
        }
        for round in 0.. {
            let fit =
                evaluate(&schema, &density, &axes).ok_or_else(|| nowhere(&posterior, &starts))?;
            let mut widened = false;
            for (at, axis) in axes.iter_mut().enumerate() {
                let name = &schema.names.all[at];
                check_step(name, *axis, sketches.iter().map(|sketch| sketch[at].width))?;
                let [below, above] = fit.beyond(at);
                let width = axis.hi - axis.lo;
                for (mass, open, side) in [
                    (below, axis.lo > support[at].lo, -1.0),
                    (above, axis.hi < support[at].hi, 1.0),
                ] {
                    let weight =
                        mass * fit.leverage(at, if side < 0.0 { axis.lo } else { axis.hi });
                    let roomy = sketches.iter().all(|sketch| {
                        1.5 * axis.step()
                            < sketch[at].width * if mass > CUT_GIVEN { COARSEST } else { 1.0 }
                    });
                    if open && !axis.given && round < 12 && weight > CUT_CHOSEN && roomy {
                        *(if side < 0.0 { &mut axis.lo } else { &mut axis.hi }) +=
                            side * width / 2.0;
                        (*axis, widened) = (snapped(*axis, support[at]), true);
                    } else if open && mass > CUT_GIVEN {
                        return Err(cut_off(
                            name,
                            *axis,
                            if side < 0.0 { "below that" } else { "above that" },
                        ));
                    }
                }
            }
            if !widened {
                return Ok(fit);
            }
        }
        unreachable!("no axis is widened after a dozen rounds")
    }

    /// For each parameter, the user's axis.
    fn given(&self, schema: &Schema) -> Result<Vec<Option<Axis>>> {
        let mut given = vec![None; schema.len()];
        for (key, axis) in &self.axes {
            let name = key.name(Some(&schema.model))?;
            let at = schema.names.find(&name)?;
            let inside = schema.design.support[at].meet(Interval::new(axis.lo, axis.hi));
            if !((axis.hi - axis.lo).is_finite() && inside.lo < inside.hi && axis.points >= 3) {
                let lo = number(axis.lo);
                let hi = number(axis.hi);
                let points = axis.points;
                let error = err!(
                    Setting,
                    "the axis of `{name}` has {points} points from {lo} to {hi}; it needs at least 3, on a finite, rising range that meets the support"
                );
                return Err(error.naming([name]));
            }
            given[at] = Some(*axis);
        }
        Ok(given)
    }
}

/// What a mode says of one parameter.
#[derive(Clone, Copy)]
struct Sketch {
    centre: f64,
    /// Its sd given the other parameters.
    width: f64,
    /// Where nearly all its mass is.
    reach: Interval,
}

fn sketch(mode: &Mode, joint: &JointDensity<'_>) -> Vec<Sketch> {
    let n = mode.position.len();
    let covariance = mode.factor.inverse();
    let constrained = joint.constrained(&mode.position);
    let mut reach: Vec<Interval> =
        constrained.params.iter().map(|&x| Interval::new(x, x)).collect();
    for (along, sds) in (0..n).flat_map(|along| [(along, -4.5), (along, 4.5)]) {
        // A step of 2 in a log already multiplies by 7, and the range is widened later if need be.
        let sd = covariance[along * n + along].sqrt();
        let sds = if joint.transform().bounded.contains(&along) {
            f64::clamp(sds, -2.0 / sd, 2.0 / sd)
        } else {
            sds
        };
        let far = mode.point.moved(&covariance[along * n..][..n], sds / sd);
        let x = joint.constrained(&far).params[along];
        reach[along] = reach[along].hull(Interval::new(x, x));
    }
    let width = |at: usize| constrained.slope[at].abs() / mode.point.curvature.get(at, at).sqrt();
    (0..n)
        .map(|at| Sketch { centre: constrained.params[at], width: width(at), reach: reach[at] })
        .collect()
}

/// `axis`, with an end that is near or past a bound of the support put on it.
fn snapped(axis: Axis, support: Interval) -> Axis {
    let near = (axis.hi - axis.lo) / 4.0;
    let lo = if axis.lo - near < support.lo { support.lo } else { axis.lo };
    Axis { lo, hi: if axis.hi + near > support.hi { support.hi } else { axis.hi }, ..axis }
}

fn check_step(name: &str, axis: Axis, widths: impl Iterator<Item = f64>) -> Result<()> {
    let width = widths.fold(f64::INFINITY, f64::min);
    if axis.step() <= COARSEST * width {
        return Ok(());
    }
    let [step, width] = [axis.step(), width].map(|x| Digits::default().format(x));
    let error = err!(
        Setting,
        "the grid is too coarse for `{name}`: its step is {step}, and with the other parameters fixed its sd is {width}; use more points or a narrower range, centre the predictors, or use `nuts`"
    );
    Err(error.naming([name]))
}

fn cut_off(name: &str, axis: Axis, place: &str) -> Error {
    let (lo, hi) = (number(axis.lo), number(axis.hi));
    err!(Support, "the grid for `{name}` runs from {lo} to {hi}, and cuts off real posterior mass {place}; widen its range").naming([name])
}
