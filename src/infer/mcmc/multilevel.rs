//! Starts and coordinates for multilevel models, whose joint mode is far from their mass.
//!
//! The scales go where their marginal posterior is highest, by Laplace's method, and everything
//! else to its mode given them. A block of effects is then non-centred, unless its data clearly
//! dominate its prior.

use super::launch::{Base, Launch, Terrain};
use crate::data::Data;
use crate::engine::{Order, Posterior, Weights};
use crate::error::Result;
use crate::graph::Graph;
use crate::infer::search::{End, Goal, Point, Programs, Starts, Surface, climb, feasible, nowhere};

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
    let (schema, structure) = (centred.schema(), &centred.structure);
    let mut surface = Surface::new(programs, &centred.space, true);
    let start = feasible(&mut surface, starts).ok_or_else(|| nowhere(centred, starts))?;
    let mut free: Vec<bool> = structure.spreads.iter().map(|spread| !spread).collect();
    if free.iter().filter(|free| !**free).count() + structure.scales.len() > MOST_SCALES {
        free.fill(true);
    }
    structure.scales.iter().for_each(|&at| free[at] = false);
    let mut marginal = Marginal { surface, free: &free, sds: vec![1.0; free.len()] };
    let point = marginal.maximise(start).ok_or_else(|| nowhere(centred, starts))?;

    let lines = structure.stretched.iter().map(|&line| &schema.spec().lines[line]);
    let dominated = marginal.dominated(&point, &structure.scales);
    let weak = lines.filter(|line| !dominated(schema.span(line)));
    let noncentred: Vec<usize> = weak.map(|line| line.handle.line).collect();

    let graph = Graph::new();
    let mut posterior = Posterior::new(&graph, schema, data, &noncentred)?;
    let (programs, program) = (Programs::new(&mut posterior), posterior.compile(order));
    let mut start = point.position;
    noncentred.iter().for_each(|&line| start[schema.span(&schema.spec().lines[line])].fill(0.0));
    let mut own = Marginal {
        surface: Surface::new(&programs, &posterior.space, true),
        free: &free,
        sds: marginal.sds,
    };
    let (mut point, _) = own.given(start).ok_or_else(|| nowhere(centred, starts))?;
    point.curvature.for_each_mut(|i, j, value| {
        if i == j && !free[i] {
            *value = own.sds[i].powi(-2);
        }
    });
    let bases = vec![Base::at(&point, program.work())];
    Ok(Launch {
        program,
        space: posterior.space.clone(),
        bases,
        terrain: Terrain::Multilevel,
        naturals: posterior.naturals(),
    })
}

/// The posterior of the coordinates that are not `free`, with the free ones integrated out.
struct Marginal<'a> {
    surface: Surface<'a>,
    free: &'a [bool],
    /// The marginal sd of each coordinate that is not free.
    sds: Vec<f64>,
}

impl Marginal<'_> {
    /// The mode of the free coordinates given the others in `position`, and the marginal there.
    fn given(&mut self, position: Vec<f64>) -> Option<(Point, f64)> {
        let climbed = climb(
            &mut self.surface,
            position,
            Goal { free: Some(self.free), within: 1e-4, steps: 50, known: &[] },
        )?;
        let ln_det = match &climbed.end {
            End::Peak(factor) => factor.ln_det(),
            _ => climbed.point.scales().iter().map(|scale| scale.ln()).sum(),
        };
        let marginal = climbed.point.value - ln_det / 2.0;
        Some((climbed.point, marginal))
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
            let mut moved = |from: &Point, by: f64| {
                let mut position = from.position.clone();
                position[at] += by;
                self.given(position)
            };
            let sides = [moved(&best.0, -step), moved(&best.0, step)];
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
                let top = moved(&best.0, step * (down - up) / (2.0 * (down + up)))
                    .filter(|top| top.1 > best.1);
                self.sds[at] = (step / (down + up).sqrt()).min(2.0);
                return top.unwrap_or(best);
            }
        }
        best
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
        let mut part = |position: Vec<f64>, prior: f64| {
            self.surface.weigh(Weights { prior, likelihood: 1.0 - prior });
            self.surface.point(position)
        };
        let parts = part(point.position.clone(), 0.0).zip(part(low, 1.0));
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
