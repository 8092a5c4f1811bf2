//! Where searches begin: the same places every time, informed by the priors and the data.

use rand::RngExt;
use rand_distr::StandardNormal;

use crate::engine::{Posterior, Prior, Transform};
use crate::error::{Result, err};
use crate::expr::number;
use crate::graph::{Interval, Values};
use crate::model::OwnedKey;
use crate::random::{self, Rng};
use crate::summary::extremes;

#[derive(Clone)]
pub(crate) struct Starts {
    priors: Vec<Prior>,
    columns: Vec<Values>,
    transform: Transform,
    /// For each parameter, the user's start.
    given: Vec<Option<f64>>,
    /// The parameters that the search moves. Positions, here and in the search, are of these alone.
    searched: Vec<usize>,
}

impl Starts {
    pub(crate) fn new(posterior: &Posterior<'_, '_>, wanted: &[(OwnedKey, f64)]) -> Result<Self> {
        let schema = posterior.schema();
        let transform = posterior.transform.clone();
        let mut given = vec![None; transform.len()];
        for (key, value) in wanted {
            let name = key.name(Some(&schema.model))?;
            let entries = schema.names.entries(&name);
            for at in if entries.is_empty() { vec![schema.names.find(&name)?] } else { entries } {
                let support = transform.support[at];
                if !support.surrounds(*value) {
                    let [value, lo, hi] = [*value, support.lo, support.hi].map(number);
                    let error = err!(
                        Setting,
                        "the start of `{name}` is {value}, but it must lie strictly between {lo} \
                         and {hi}"
                    );
                    return Err(error.naming([name]));
                }
                given[at] = Some(*value);
            }
        }
        let searched = (0..transform.len()).collect();
        let priors = posterior.model.priors();
        let columns = posterior.model.columns();
        Ok(Self { priors, columns, transform, given, searched })
    }

    /// The starts of a search that moves only these parameters.
    pub(super) fn of(&self, searched: &[usize]) -> Self {
        Self { searched: searched.to_vec(), ..self.clone() }
    }

    /// Whether the user gave each start.
    pub(crate) fn given(&self) -> impl Iterator<Item = bool> {
        self.searched.iter().map(|&at| self.given[at].is_some())
    }

    /// The middle of the priors, or the user's starts where there are any.
    pub(crate) fn centre(&self) -> Vec<f64> {
        self.position(&self.centre_params())
    }

    /// All the parameters there.
    pub(crate) fn centre_params(&self) -> Vec<f64> {
        self.build(|at, centre, _| self.given[at].unwrap_or(centre))
    }

    /// All the parameters, given those that are searched: the rest are in the middle of their priors.
    pub(super) fn with_effects(&self, searched: &[f64]) -> Vec<f64> {
        let mut chosen = self.given.clone();
        self.searched.iter().zip(searched).for_each(|(&at, &value)| chosen[at] = Some(value));
        self.build(|at, centre, _| chosen[at].unwrap_or(centre))
    }

    /// The middle of the priors, with one parameter moved up a little.
    pub(super) fn nudged(&self, moved: usize) -> Vec<f64> {
        self.position(&self.build(|at, centre, spread| {
            let nudge = if at == self.searched[moved] { spread.min(1.0) / 2.0 } else { 0.0 };
            self.given[at].unwrap_or(centre + nudge)
        }))
    }

    /// The `k`th of many scattered starts. With `keep`, the user's starts stay.
    pub(super) fn scattered(&self, k: usize, keep: bool) -> Vec<f64> {
        let mut rng = random::stream(0, "starts", k as u64);
        self.position(&self.build(|at, centre, spread| {
            let noise: f64 = rng.sample(StandardNormal);
            // Vague priors say little about where the mode is, so some starts keep close to their
            // centre, and some take their size from the data.
            let value = match (k % 3, rng.random_range(0..3)) {
                (0, _) | (2, 0) => centre + 1.5 * spread * noise,
                (1, _) | (2, 1) => {
                    centre + spread * noise * 10f64.powf(rng.random_range(-3.0..0.0))
                }
                _ => self.landmark(&mut rng).unwrap_or(centre),
            };
            self.given[at].filter(|_| keep).unwrap_or(value)
        }))
    }

    /// About `count` values for one parameter, now at `current`: across the data's columns, as a
    /// change point might be; across its prior; and from a tenth of it to ten times.
    pub(super) fn along(&self, at: usize, current: f64, count: usize) -> Vec<f64> {
        const MOST_COLUMNS: usize = 4;
        const MOST_IN_A_COLUMN: usize = 100;
        let at = self.searched[at];
        let mut prior = (0.0, 1.0);
        self.build(|other, centre, spread| {
            if other == at {
                prior = (centre, spread);
            }
            centre
        });
        let shares = |count: usize| (0..count).map(move |k| (k as f64 + 0.5) / count as f64);
        let columns = self.columns.iter().filter(|column| !column.is_empty()).take(MOST_COLUMNS);
        let in_data = columns.map(|column| extremes(column)).flat_map(|(lo, hi)| {
            shares((count / 2).min(MOST_IN_A_COLUMN)).map(move |share| lo + (hi - lo) * share)
        });
        let in_prior = shares(count / 2).map(|share| prior.0 + 6.0 * prior.1 * (share - 0.5));
        let in_size = shares(count / 2).map(|share| current * 100f64.powf(share - 0.5));
        let support = self.transform.support[at];
        let hair = 1e-6 * (support.hi - support.lo);
        let at_ends = [support.lo + hair, support.hi - hair];
        let values = in_data.chain(in_prior).chain(in_size).chain(at_ends);
        values.filter(|&value| support.surrounds(value)).collect()
    }

    /// A value from the data, or its reciprocal, as a location or a rate might be.
    fn landmark(&self, rng: &mut Rng) -> Option<f64> {
        let column = self.columns.get(rng.random_range(0..self.columns.len().max(1)))?;
        let value = *column.get(rng.random_range(0..column.len().max(1)))?;
        let value = if rng.random_ratio(1, 3) { 1.0 / value } else { value };
        value.is_normal().then_some(value)
    }

    fn position(&self, params: &[f64]) -> Vec<f64> {
        let all = self.transform.unconstrain(params);
        self.searched.iter().map(|&at| all[at]).collect()
    }

    /// The parameters, each what `choose` makes of its prior's centre and spread.
    fn build(&self, mut choose: impl FnMut(usize, f64, f64) -> f64) -> Vec<f64> {
        let mut params = vec![0.0; self.transform.len()];
        let mut spreads = vec![1.0; self.transform.len()];
        for prior in &self.priors {
            let filled = prior.for_each_entry(&mut params, 1, |at, args, value| {
                let typical = prior.family.typical(args);
                let (centre, spread) = typical
                    .filter(|(centre, spread)| centre.is_finite() && spread.is_normal())
                    .unwrap_or((0.0, 1.0));
                let spread = spread.abs();
                let support = self.transform.support[at];
                let chosen = choose(at, inside(centre, spread, support), spread);
                value[0] = inside(chosen, spread, support);
                spreads[at] = spread;
                Ok(())
            });
            debug_assert!(filled.is_ok());
        }
        for chain in &self.transform.ordered {
            if !chain.is_sorted_by(|&a, &b| params[a] < params[b]) {
                self.space_out(chain, spreads[chain[0]], &mut params);
            }
        }
        params
    }

    /// Puts cutpoints in order, evenly about the middle one.
    fn space_out(&self, chain: &[usize], spread: f64, params: &mut [f64]) {
        /// On the logit scale, this far to each side spans the usual cutpoints.
        const REACH: f64 = 2.0;
        let middle = params[chain[chain.len() / 2]];
        let about = Interval::new(middle - spread.min(REACH), middle + spread.min(REACH));
        let room = chain.iter().fold(about, |room, &at| room.meet(self.transform.support[at]));
        for (k, &at) in chain.iter().enumerate() {
            params[at] = room.lo + (room.hi - room.lo) * (k as f64 + 0.5) / chain.len() as f64;
        }
    }
}

/// `value`, or if that is outside the support, a point inside it: the further out, the further in.
fn inside(value: f64, spread: f64, support: Interval) -> f64 {
    if support.surrounds(value) {
        return value;
    }
    let (bound, inward) = if value <= support.lo { (support.lo, 1.0) } else { (support.hi, -1.0) };
    let excess = (value - bound).abs();
    let depth = if excess.is_normal() { excess } else { spread }.max(1e-6 * bound.abs());
    bound + inward * depth / (1.0 + depth / (support.hi - support.lo))
}
