//! One chain as a sampler sees it: where it starts, how long it runs, and where its draws go.

use rand::SeedableRng;

use super::preconditioner::Geometry;
use super::setup::Setup;
use super::whitened::Whitened;
use crate::draws::{SamplerStats, Transition};
use crate::engine::Order;
use crate::error::{Error, Result, err};
use crate::infer::progress::Counter;
use crate::numeric::dot;
use crate::random::Rng;
use crate::random::noise;

/// Each start that is tried is this share as far out as the last. After all of them it is within a
/// millionth of an sd of the centre.
const START_SHRINKAGE: f64 = 0.8;
const STARTS: i32 = 60;

/// One way of moving a chain.
pub(super) trait Sampler: Sync {
    const ORDER: Order;

    /// The default length of the warm-up.
    fn warmup(&self, geometry: Geometry, params: usize) -> usize;

    /// Runs the chain's iterations, and gives [`Chain::keep`] those that it wants.
    fn sample(&self, chain: &mut Chain<'_>) -> Result<()>;
}

/// How one attempt at a run goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Schedule {
    /// How many attempts came before.
    pub(super) attempt: usize,
    pub(super) warmup: usize,
    pub(super) draws: usize,
    /// One iteration in this many is a draw.
    pub(super) thinning: usize,
    /// How many attempts have diverged, each of which calls for smaller steps.
    pub(super) caution: u32,
}

impl Schedule {
    pub(super) fn iterations(&self) -> usize {
        self.warmup + self.draws * self.thinning
    }

    #[inline]
    pub(super) fn is_draw(&self, iteration: usize) -> bool {
        let sampled = (iteration + 1).saturating_sub(self.warmup);
        sampled > 0 && (self.thinning == 1 || sampled.is_multiple_of(self.thinning))
    }
}

/// What a chain leaves beside its draws.
#[derive(Default)]
pub(super) struct Trace {
    pub(super) stats: SamplerStats,
    pub(super) transitions: Vec<Transition>,
    /// The last draw, in the sampler's coordinates.
    pub(super) end: Option<Vec<f64>>,
}

pub(super) struct Chain<'a> {
    pub(super) setup: &'a Setup,
    pub(super) index: usize,
    /// Whether this is the only chain, and so may spread its rows over the threads.
    pub(super) alone: bool,
    pub(super) schedule: Schedule,
    pub(super) rng: Rng,
    /// Where the chain ended in the last attempt.
    pub(super) resume: Option<Vec<f64>>,
    /// The places of the draws to come, for each parameter.
    pub(super) draws: Vec<std::slice::IterMut<'a, f64>>,
    pub(super) counter: Counter<'a>,
    pub(super) trace: Trace,
}

impl<'a> Chain<'a> {
    pub(super) fn density(&self) -> Whitened<'a> {
        self.setup.density(self.index, self.alone)
    }

    /// The first start that is plausible and that the sampler `accepts`. After any that the chain
    /// resumes from, they are more dispersed than the approximation, and then ever nearer its centre.
    pub(super) fn start(
        &mut self,
        density: &mut Whitened<'_>,
        mut accepts: impl FnMut(&[f64]) -> bool,
    ) -> Result<Vec<f64>> {
        if let Some(end) = self.resume.take().filter(|end| accepts(end)) {
            return Ok(end);
        }
        let centre = density.value_at_centre();
        let mut rng = Rng::from_rng(&mut self.rng);
        let mut start = vec![0.0; density.len()];
        // In many dimensions, twice the spread is far from any mass and takes long to leave.
        let widest = 1.0 + 1.0 / (start.len() as f64 / 10.0).sqrt().max(1.0);
        for attempt in 0..STARTS {
            noise(&mut rng, &mut start);
            start.iter_mut().for_each(|x| *x *= widest * START_SHRINKAGE.powi(attempt));
            if is_plausible(&start, centre - density.value(&start)) && accepts(&start) {
                return Ok(start);
            }
        }
        Err(self.cannot_start())
    }

    #[inline]
    pub(super) fn keep(&mut self, params: &[f64]) {
        for (draw, &value) in self.draws.iter_mut().flat_map(Iterator::next).zip(params) {
            *draw = value;
        }
    }

    fn cannot_start(&self) -> Error {
        err!(
            NotConverged,
            "chain {} found no start at which the posterior and its gradient are finite; rescale \
             the data, or give starts",
            self.index + 1
        )
    }
}

/// Whether a `start` whose log density has this `fall` from the centre is no less likely than a draw
/// from heavy tails would be. One far below that is on a cliff, where a chain would spend its whole
/// warm-up.
fn is_plausible(start: &[f64], fall: f64) -> bool {
    let gaussian_fall = dot(start, start) / 2.0;
    fall < 4.0 * gaussian_fall + 20.0
}
