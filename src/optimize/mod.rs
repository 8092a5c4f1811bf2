//! The search for modes: which starts to try, and which of their results is the answer.

mod diagnose;
mod newton;
mod scan;
mod starts;
mod surface;

pub(crate) use diagnose::{Failure, Peak};
pub(crate) use newton::{End, Goal, climb, dot};
pub(crate) use starts::Starts;
pub(crate) use surface::{Point, Programs, Surface};

use crate::engine::{Names, Posterior, Structure, Weights};
use crate::error::{Error, Result, err};

/// A later mode wins only by more than this in log density.
const MARGIN: f64 = 1e-6;

/// The least mass of a rival, as a share of the highest mode's.
const RIVAL_MASS: f64 = 0.01;

/// Operations to spend on scattered starts, and on any one climb.
const SCATTER_WORK: usize = 2_000_000_000;
const CLIMB_WORK: usize = 4_000_000_000;

/// The highest mode and then its rivals, or where the search ended without one.
pub(crate) type Found = Result<Vec<Peak>, Box<Failure>>;

impl Peak {
    /// The log of the mass of the Gaussian at the peak, up to a constant.
    pub(crate) fn ln_mass(&self) -> f64 {
        self.point.value - self.factor.ln_det() / 2.0
    }

    /// Whether `position` is within half an sd, and so on the slopes of this peak.
    fn is_near(&self, position: &[f64]) -> bool {
        let mut gap: Vec<f64> = position.iter().zip(&self.position).map(|(a, b)| a - b).collect();
        self.factor.whiten(&mut gap);
        dot(&gap, &gap) < 0.25
    }
}

/// Searches the posterior. It is an error if the density is finite at no start.
pub(crate) fn search(
    posterior: &mut Posterior<'_, '_>,
    programs: &Programs,
    starts: &Starts,
    jacobian: bool,
) -> Result<Found> {
    let subsampled = posterior.subsampled().map(|[value, hessian]| Programs { value, hessian });
    let new = |programs| Search {
        surface: Surface::new(programs, &posterior.transform, jacobian),
        structure: &posterior.structure,
        names: &posterior.schema().names,
        peaks: Vec::new(),
        failure: None,
        repeats: 0,
    };
    let mut search = new(programs);
    if starts.given.iter().any(Option::is_some) {
        let open: Vec<bool> = starts.given.iter().map(Option::is_none).collect();
        let start =
            feasible(&mut search.surface, starts).ok_or_else(|| nowhere(posterior, starts))?;
        let start = search.rough(start, &open, Weights::POSTERIOR);
        search.finish(start, usize::MAX);
    } else if let Some(subsampled) = &subsampled {
        let mut pilot = new(subsampled);
        pilot.explore(starts);
        let peaks = pilot.best().and_then(Result::ok).unwrap_or_default();
        peaks.into_iter().take(4).for_each(|peak| search.finish(peak.position, 100));
    }
    if search.peaks.is_empty() {
        search.explore(starts);
    }
    let real = |mut peaks: Vec<Peak>| {
        let least = peaks[0].ln_mass() + RIVAL_MASS.ln();
        peaks.retain(|peak| peak.ln_mass() >= least);
        peaks
    };
    search.best().map(|found| found.map(real)).ok_or_else(|| nowhere(posterior, starts))
}

/// The error for a density that is finite nowhere that was tried.
pub(crate) fn nowhere(posterior: &Posterior<'_, '_>, starts: &Starts) -> Error {
    let mut constrained = posterior.transform.constrained();
    posterior.transform.constrain(&starts.centre(), &mut constrained);
    let cause = posterior.fault(&constrained.params).unwrap_or_else(|| {
        err!(
            InvalidValue,
            "the log density or its derivatives overflow; rescale the data and priors"
        )
    });
    cause.reworded(|cause| format!("{cause}. No start that was tried makes the posterior finite; check the data and the model, or give starts"))
}

/// The first start, from the middle of the priors outward, at which the density is finite.
pub(crate) fn feasible(surface: &mut Surface<'_>, starts: &Starts) -> Option<Vec<f64>> {
    let tries = (SCATTER_WORK / surface.work()).clamp(10, 300);
    let nudged = (0..surface.transform.len().min(tries)).map(|at| starts.nudged(at));
    let scattered = (0..tries).map(|k| starts.scattered(k, true));
    std::iter::once(starts.centre())
        .chain(nudged)
        .chain(scattered)
        .find(|start| surface.value(start).is_finite())
}

struct Search<'a> {
    surface: Surface<'a>,
    structure: &'a Structure,
    names: &'a Names,
    /// Distinct, in the order found.
    peaks: Vec<Peak>,
    /// The highest end that was no peak.
    failure: Option<Box<Failure>>,
    /// How many starts led to a peak that was known.
    repeats: usize,
}

impl Search<'_> {
    fn explore(&mut self, starts: &Starts) {
        let Some(centre) = feasible(&mut self.surface, starts) else { return };
        let spreads = self.structure.spreads.clone();
        let locations: Vec<bool> = spreads.iter().map(|spread| !spread).collect();
        if spreads.contains(&true) && locations.contains(&true) {
            // With the spread estimated, data that conflict with a prior can give two modes: one
            // near the data, and one near the prior with a spread wide enough to reach them.
            let fitted = self.rough(
                centre.clone(),
                &locations,
                Weights { prior: 1e-6, ..Weights::POSTERIOR },
            );
            let start = self.rough(fitted, &spreads, Weights::POSTERIOR);
            self.finish(start, usize::MAX);
            // Taking the two kinds in turn narrows the spread from above, to the widest mode.
            let turns = [&spreads, &locations, &spreads, &locations, &spreads];
            let start = turns
                .into_iter()
                .fold(centre, |start, free| self.rough(start, free, Weights::POSTERIOR));
            self.finish(start, usize::MAX);
        } else {
            self.finish(centre, usize::MAX);
        }
        let settled = self.structure.concave && (self.failure.is_some() || !self.peaks.is_empty());
        let count =
            if settled { 0 } else { (SCATTER_WORK / (50 * self.surface.work())).clamp(3, 48) };
        for k in 0..count {
            if self.peaks.len() == 1 && self.repeats >= 12 && 4 * self.repeats > 3 * k {
                break;
            }
            let start = self.rough(starts.scattered(k, false), &spreads, Weights::POSTERIOR);
            let start =
                if k % 2 == 0 { start } else { self.rough(start, &locations, Weights::POSTERIOR) };
            self.finish(start, 100);
        }
        if !settled {
            self.scan(starts);
        }
    }

    /// The highest point at which a climb has ended.
    fn highest(&self) -> Option<&Point> {
        let failure = self.failure.iter().map(|failure| &failure.point);
        self.peaks
            .iter()
            .map(|peak| &peak.point)
            .chain(failure)
            .max_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// `start` after a few steps in the `free` coordinates alone.
    fn rough(&mut self, start: Vec<f64>, free: &[bool], weights: Weights) -> Vec<f64> {
        if !free.contains(&true) || self.peaks.iter().any(|peak| peak.is_near(&start)) {
            return start;
        }
        self.surface.weigh(weights);
        let climbed = climb(
            &mut self.surface,
            start.clone(),
            Goal { free: Some(free), within: 0.1 * weights.prior, steps: 30, known: &[] },
        );
        self.surface.weigh(Weights::POSTERIOR);
        climbed.map_or(start, |climb| climb.point.position)
    }

    /// Climbs from `start` to the end. Past `steps` it goes on only if it is the highest so far.
    fn finish(&mut self, start: Vec<f64>, steps: usize) {
        let most = (CLIMB_WORK / self.surface.work()).clamp(100, 3000);
        let goal = Goal { free: None, within: 0.0, steps: steps.min(most), known: &self.peaks };
        let mut climbed = climb(&mut self.surface, start, goal);
        let highest = self.highest().map_or(f64::NEG_INFINITY, |point| point.value);
        if let Some(unfinished) = climbed.take_if(|climb| {
            matches!(climb.end, End::OutOfSteps) && steps < most && climb.point.value > highest
        }) {
            climbed =
                climb(&mut self.surface, unfinished.point.position, Goal { steps: most, ..goal });
        }
        let Some(climbed) = climbed else { return };
        if self.peaks.iter().any(|peak| peak.is_near(&climbed.point.position)) {
            self.repeats += 1;
            return;
        }
        match diagnose::diagnose(&mut self.surface, climbed, self.names) {
            Ok(peak) => self.peaks.push(peak),
            Err(failure) => {
                let rank = |failure: &Failure| {
                    failure.point.value
                        - if failure.error.kind() == crate::ErrorKind::NotConverged {
                            1e-3
                        } else {
                            0.0
                        }
                };
                if self.failure.as_ref().is_none_or(|known| rank(&failure) > rank(known) + MARGIN) {
                    self.failure = Some(failure);
                }
            }
        }
    }

    /// Every peak with the winner first, unless the density is higher somewhere that is no peak.
    fn best(mut self) -> Option<Found> {
        let value = |at: usize| self.peaks[at].point.value;
        let winner = (0..self.peaks.len())
            .reduce(|best, at| if value(at) > value(best) + MARGIN { at } else { best });
        let beats = |failure: &Failure, best: usize| {
            // Where a flat ridge curves, rounding can make a point on it pass for a peak.
            let ridge = failure.error.kind() == crate::ErrorKind::Flat
                && !self.peaks.iter().any(|peak| peak.is_near(&failure.point.position));
            !failure.spike
                && failure.point.value > value(best) + if ridge { -MARGIN } else { MARGIN }
        };
        match (winner, self.failure) {
            (Some(best), Some(failure)) if beats(&failure, best) => Some(Err(failure)),
            (Some(best), _) => {
                self.peaks[..=best].rotate_right(1);
                self.peaks[1..].sort_by(|a, b| b.ln_mass().total_cmp(&a.ln_mass()));
                Some(Ok(self.peaks))
            }
            (None, failure) => failure.map(Err),
        }
    }
}
