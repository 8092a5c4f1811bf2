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

pub(crate) struct Starts {
    priors: Vec<Prior>,
    columns: Vec<Values>,
    transform: Transform,
    /// For each parameter, the user's start.
    pub(crate) given: Vec<Option<f64>>,
}

impl Starts {
    pub(crate) fn new(posterior: &Posterior<'_, '_>, wanted: &[(OwnedKey, f64)]) -> Result<Self> {
        let (schema, transform) = (posterior.schema(), posterior.transform.clone());
        let mut given = vec![None; transform.len()];
        for (key, value) in wanted {
            let name = key.name(Some(&schema.model))?;
            let entries = schema.names.entries(&name);
            for at in if entries.is_empty() { vec![schema.names.find(&name)?] } else { entries } {
                let Interval { lo, hi } = transform.support[at];
                if !transform.support[at].surrounds(*value) {
                    let (value, lo, hi) = (number(*value), number(lo), number(hi));
                    return Err(err!(Setting, "the start of `{name}` is {value}, but it must lie strictly between {lo} and {hi}").naming([name]));
                }
                given[at] = Some(*value);
            }
        }
        Ok(Self { priors: posterior.priors(), columns: posterior.columns(), transform, given })
    }

    /// The middle of the priors, or the user's starts where there are any.
    pub(crate) fn centre(&self) -> Vec<f64> {
        self.build(|at, centre, _| self.given[at].unwrap_or(centre))
    }

    /// The middle of the priors, with one parameter moved up a little.
    pub(super) fn nudged(&self, moved: usize) -> Vec<f64> {
        self.build(|at, centre, spread| {
            self.given[at].unwrap_or(centre + if at == moved { spread.min(1.0) / 2.0 } else { 0.0 })
        })
    }

    /// The `k`th of many scattered starts. With `keep`, the user's starts stay.
    pub(super) fn scattered(&self, k: usize, keep: bool) -> Vec<f64> {
        let mut rng = random::stream(0, "starts", k as u64);
        self.build(|at, centre, spread| {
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
        })
    }

    /// About `count` values for one parameter, now at `current`: across the data's columns, as a
    /// change point might be; across its prior; and from a tenth of it to ten times.
    pub(super) fn along(&self, at: usize, current: f64, count: usize) -> Vec<f64> {
        let mut prior = (0.0, 1.0);
        self.build(|other, centre, spread| {
            if other == at {
                prior = (centre, spread);
            }
            centre
        });
        let shares = |count: usize| (0..count).map(move |k| (k as f64 + 0.5) / count as f64);
        let ranges = self
            .columns
            .iter()
            .filter(|column| !column.is_empty())
            .take(4)
            .map(|column| extremes(column));
        let in_data = ranges.flat_map(|(lo, hi)| {
            shares((count / 2).min(100)).map(move |share| lo + (hi - lo) * share)
        });
        let in_prior = shares(count / 2).map(|share| prior.0 + 6.0 * prior.1 * (share - 0.5));
        let in_size = shares(count / 2).map(|share| current * 100f64.powf(share - 0.5));
        in_data
            .chain(in_prior)
            .chain(in_size)
            .filter(|&value| self.transform.support[at].surrounds(value))
            .collect()
    }

    /// A value from the data, or its reciprocal, as a location or a rate might be.
    fn landmark(&self, rng: &mut Rng) -> Option<f64> {
        let column = self.columns.get(rng.random_range(0..self.columns.len().max(1)))?;
        let value = *column.get(rng.random_range(0..column.len().max(1)))?;
        Some(if rng.random_ratio(1, 3) { 1.0 / value } else { value })
            .filter(|value| value.is_normal())
    }

    /// The position at which each parameter is what `choose` makes of its prior's centre and spread.
    fn build(&self, mut choose: impl FnMut(usize, f64, f64) -> f64) -> Vec<f64> {
        let (mut params, mut spreads) =
            (vec![0.0; self.transform.len()], vec![1.0; self.transform.len()]);
        for prior in &self.priors {
            let filled = prior.for_each_entry(&mut params, 1, |at, args, value| {
                let typical = prior.family.typical(args);
                let (centre, spread) = typical
                    .filter(|(centre, spread)| centre.is_finite() && spread.is_normal())
                    .unwrap_or((0.0, 1.0));
                let support = self.transform.support[at];
                spreads[at] = spread.abs();
                value[0] = inside(
                    choose(at, inside(centre, spreads[at], support), spreads[at]),
                    spreads[at],
                    support,
                );
                Ok(())
            });
            debug_assert!(filled.is_ok());
        }
        for chain in self
            .transform
            .ordered
            .iter()
            .filter(|chain| !chain.is_sorted_by(|&a, &b| params[a] < params[b]))
            .collect::<Vec<_>>()
        {
            let (middle, reach) = (params[chain[chain.len() / 2]], spreads[chain[0]].min(2.0));
            let room =
                chain.iter().fold(Interval::new(middle - reach, middle + reach), |room, &at| {
                    room.meet(self.transform.support[at])
                });
            for (k, &at) in chain.iter().enumerate() {
                params[at] = room.lo + (room.hi - room.lo) * (k as f64 + 0.5) / chain.len() as f64;
            }
        }
        self.transform.unconstrain(&params)
    }
}

/// `value`, or if that is outside the support, a point inside it: the further out, the further in.
fn inside(value: f64, spread: f64, support: Interval) -> f64 {
    if support.surrounds(value) {
        return value;
    }
    let (bound, inward) = if value <= support.lo { (support.lo, 1.0) } else { (support.hi, -1.0) };
    let depth = Some((value - bound).abs())
        .filter(|depth| depth.is_normal())
        .unwrap_or(spread)
        .max(1e-6 * bound.abs());
    bound + inward * depth / (1.0 + depth / (support.hi - support.lo))
}
