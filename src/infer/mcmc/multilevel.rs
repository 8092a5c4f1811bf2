//! Starts and coordinates for multilevel models, whose joint mode is far from their mass.
//!
//! The scales go where their marginal posterior is highest, by Laplace's method, and everything
//! else to its mode given them. Most blocks of effects then get a [`Pooling`]. One whose prior is a
//! more general expression is non-centred on the graph, unless its data clearly dominate.

use super::launch::{Base, Launch, Terrain};
use super::pooling::Pooling;
use super::skew::{MATCHED, Skew};
use crate::data::Data;
use crate::engine::{Order, Posterior, Weights};
use crate::error::Result;
use crate::graph::Graph;
use crate::optimize::laplace::{self, Plan};
use crate::optimize::{
    End, JointDensity, Objective, Point, Programs, Starts, Stop, maximise, nowhere,
};

/// The most scales that are tuned one at a time. More stay at the middle of their priors.
const MOST_SCALES: usize = 16;

/// How many times the prior's precision the data must give a group, at a low value of its scale,
/// for the centred form to be the better one.
const DOMINANCE: f64 = 1.0;

pub(super) fn launch(
    centred: &mut Posterior<'_, '_>,
    programs: &Programs,
    starts: &Starts,
    data: &Data,
    order: Order,
) -> Result<Launch> {
    let (schema, structure, transform) =
        (centred.schema(), centred.structure.clone(), centred.transform.clone());
    let surface = JointDensity::new(programs, &transform, true);
    let mut start = starts.centre();
    if !structure.effects.positions.is_empty() {
        let plan = Plan::new(centred, programs.clone(), starts)?;
        let mut marginal = laplace::Marginal::new(&plan, true, &|| true);
        let position = marginal.search().map(|searched| match searched.found {
            Ok(mut modes) => modes.swap_remove(0).position,
            Err(failure) => failure.point.position,
        });
        start = position.and_then(|top| marginal.whole_position(&top)).unwrap_or(start);
    }
    let mut free: Vec<bool> = structure.roles.spreads.iter().map(|spread| !spread).collect();
    if free.iter().filter(|free| !**free).count() + structure.roles.scales.len() > MOST_SCALES {
        free.fill(true);
    }
    structure.roles.scales.iter().for_each(|&at| free[at] = false);
    let mut marginal = Marginal { surface, free: &free, sds: vec![1.0; free.len()] };
    let point = marginal.maximise(start).ok_or_else(|| nowhere(centred, starts))?;

    let mut noncentred = structure.stretched.clone();
    if !noncentred.is_empty() {
        let dominated = marginal.dominated(&point, &structure.roles.scales);
        noncentred.retain(|&line| !dominated(schema.span(&schema.spec().lines[line])));
    }

    let (mut start, sds) = (point.position, marginal.sds);
    noncentred.iter().for_each(|&line| start[schema.span(&schema.spec().lines[line])].fill(0.0));
    let launch = if noncentred.is_empty() {
        launch_from(centred, programs, start, &free, sds, order)
    } else {
        let graph = Graph::new();
        let mut posterior = Posterior::new(&graph, schema, data, &noncentred)?;
        let programs = Programs::new(&mut posterior);
        launch_from(&mut posterior, &programs, start, &free, sds, order)
    };
    launch.ok_or_else(|| nowhere(centred, starts))
}

/// The launch from the mode of the `free` coordinates, given the others in `start` and their `sds`.
fn launch_from(
    posterior: &mut Posterior<'_, '_>,
    programs: &Programs,
    start: Vec<f64>,
    free: &[bool],
    sds: Vec<f64>,
    order: Order,
) -> Option<Launch> {
    let (program, transform) = (posterior.compile(order), posterior.transform.clone());
    let mut marginal =
        Marginal { surface: JointDensity::new(programs, &transform, true), free, sds };
    let mode = marginal.given(start)?;
    let held: Vec<usize> = (0..free.len()).filter(|&at| !free[at]).collect();
    let skews: Vec<Skew> = held
        .iter()
        .filter(|_| held.len() <= MOST_SCALES)
        .map(|&at| marginal.skew(&mode, at))
        .collect();
    skews.iter().for_each(|skew| marginal.sds[skew.at] = skew.sd);
    let mut point = mode.0;
    point.curvature.for_each_mut(|i, j, value| {
        if i == j && !free[i] {
            *value = marginal.sds[i].powi(-2);
        }
    });
    let (data, params) = (
        marginal.part(point.position.clone(), 0.0)?,
        marginal.surface.constrained(&point.position).params.clone(),
    );
    let poolings = posterior
        .structure
        .pooled
        .iter()
        .map(|block| Pooling::new(block.clone(), &params, &data))
        .collect();
    let bases = vec![Base::at(&point, program.work())];
    Some(Launch {
        program,
        transform,
        bases,
        terrain: Terrain::Multilevel,
        skews,
        poolings,
        naturals: posterior.naturals(),
    })
}

/// The posterior of the coordinates that are not `free`, with the free ones integrated out.
struct Marginal<'a> {
    surface: JointDensity<'a>,
    free: &'a [bool],
    /// The marginal sd of each coordinate that is not free.
    sds: Vec<f64>,
}

impl Marginal<'_> {
    /// The mode of the free coordinates given the others in `position`, and the marginal there.
    fn given(&mut self, position: Vec<f64>) -> Option<(Point, f64)> {
        let climbed = maximise(
            &mut self.surface,
            position,
            Stop { free: Some(self.free), within: 1e-4, ..Stop::after(50) },
        )?;
        let ln_det = match &climbed.end {
            End::Mode(factor) => factor.ln_det(),
            _ => climbed.point.scales().iter().map(|scale| scale.ln()).sum(),
        };
        let marginal = climbed.point.value - ln_det / 2.0;
        Some((climbed.point, marginal))
    }

    /// The same, with the coordinate `at` moved `by` this much `from` a point.
    fn moved(&mut self, from: &Point, at: usize, by: f64) -> Option<(Point, f64)> {
        let mut position = from.position.clone();
        position[at] += by;
        self.given(position)
    }

    /// Moves one coordinate at a time to the top of the parabola through three values of it.
    fn maximise(&mut self, start: Vec<f64>) -> Option<Point> {
        let held: Vec<usize> = (0..start.len()).filter(|&at| !self.free[at]).collect();
        let mut best = self.given(start)?;
        for sweep in 0..if held.len() <= MOST_SCALES { 6 } else { 0 } {
            let mut moved = 0.0f64;
            for &at in &held {
                let before = best.0.position[at];
                best = self.line_search(best, at);
                moved = moved.max((best.0.position[at] - before).abs() / self.sds[at]);
            }
            if moved < 0.5 && sweep > 0 {
                break;
            }
        }
        Some(best.0)
    }

    fn line_search(&mut self, mut best: (Point, f64), at: usize) -> (Point, f64) {
        let mut step = self.sds[at];
        for _ in 0..40 {
            let sides = [-step, step].map(|by| self.moved(&best.0, at, by));
            let [down, up] =
                [0, 1].map(|k| best.1 - sides[k].as_ref().map_or(f64::NEG_INFINITY, |side| side.1));
            if let Some(higher) = sides
                .into_iter()
                .flatten()
                .filter(|side| side.1 > best.1)
                .max_by(|a, b| a.1.total_cmp(&b.1))
            {
                (best, step) = (higher, (2.0 * step).min(2.0));
            } else if down + up > 8.0 {
                step /= (down + up).sqrt().min(8.0);
            } else {
                let top = self
                    .moved(&best.0, at, step * (down - up) / (2.0 * (down + up)))
                    .filter(|top| top.1 > best.1);
                self.sds[at] = (step / (down + up).sqrt()).min(2.0);
                return top.unwrap_or(best);
            }
        }
        best
    }

    /// Finds how far the marginal reaches on each side of its `mode`, along one coordinate.
    fn skew(&mut self, mode: &(Point, f64), at: usize) -> Skew {
        let first = MATCHED * self.sds[at];
        let [below, above] = [-1.0, 1.0].map(|side| {
            (0..3).fold(first, |reach, _| {
                let fall = self
                    .moved(&mode.0, at, side * reach)
                    .map_or(f64::INFINITY, |there| mode.1 - there.1);
                // The fall is quadratic for a Normal, but more like quartic up a wall.
                let ratio = MATCHED * MATCHED / (2.0 * fall.max(0.0));
                reach * ratio.powf(if ratio < 1.0 { 0.3 } else { 0.6 }).clamp(0.5, 1.5)
            })
        });
        Skew::new(at, below, above)
    }

    /// The priors alone at `position` if `prior` is 1, or the likelihood alone if it is 0.
    fn part(&mut self, position: Vec<f64>, prior: f64) -> Option<Point> {
        self.surface.weigh(Weights { prior, effects: prior, likelihood: 1.0 - prior });
        let point = self.surface.point(position);
        self.surface.weigh(Weights::POSTERIOR);
        point
    }

    /// A test of whether the data dominate the prior for the typical entry among some parameters,
    /// even with the `scales` two sds below their mode.
    fn dominated(
        &mut self,
        point: &Point,
        scales: &[usize],
    ) -> impl Fn(std::ops::Range<usize>) -> bool + use<> {
        let mut low = point.position.clone();
        scales.iter().for_each(|&at| low[at] -= 2.0 * self.sds[at]);
        let parts = self.part(point.position.clone(), 0.0).zip(self.part(low, 1.0));
        move |span| {
            parts.as_ref().is_some_and(|(data, prior)| {
                let strong = |&at: &usize| {
                    data.curvature.get(at, at) > DOMINANCE * prior.curvature.get(at, at).abs()
                };
                4 * span.clone().filter(strong).count() >= 3 * span.len()
            })
        }
    }
}
