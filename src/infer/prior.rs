//! Draws from the priors alone.

use std::sync::Arc;

use crate::data::Data;
use crate::draws::{Draws, Origin};
use crate::engine::{Lowering, Prior, Schema, draw_within};
use crate::error::{Result, err, list};
use crate::graph::Graph;
use crate::model::Model;
use crate::{limits, random};

/// Rounds of redrawing for cutpoints whose priors differ, and so cannot simply be sorted.
const ORDERING_ROUNDS: u64 = 2000;

/// Draws from the priors, so that [`link`](crate::link) and [`sim`](crate::sim) give prior
/// predictions: the book's `extract.prior`.
///
/// `data` gives the groups and the values of `center` and the like. It needs no outcome, and for a
/// model with no predictors [`Data::with_rows`] will do.
///
/// ```
/// use rethinking::prelude::*;
///
/// let none = Data::with_rows(1);
/// let model = Model::parse("height ~ dnorm(mu, sigma), mu ~ dnorm(178, 20), sigma ~ dunif(0, 50)", &none)?;
/// let prior = sample_prior(&model, &none, 10_000, 42)?;
/// let heights = sim(&prior, "height", &none, 42)?.pi(0.89)?;
/// assert!(heights.lower()[0] < 130.0 && heights.upper()[0] > 225.0);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// A flat or custom prior, which cannot be drawn from; data that the model cannot use; `draws` is 0
/// or past the [`limits`].
pub fn sample_prior(model: &Model, data: &Data, draws: usize, seed: u64) -> Result<Draws> {
    let schema = Arc::new(Schema::fit(model, data)?.of_prior());
    let graph = Graph::new();
    limits::check_draws(draws, schema.len())?;
    let priors = Prior::all(&mut Lowering::bound(&graph, &schema, data))?;
    let fresh = |round: u64| {
        let mut values = vec![0.0; draws * schema.len()];
        let seed = random::key(seed, "prior") ^ round;
        for prior in &priors {
            prior.for_each_entry(&mut values, draws, |at, args, out| {
                let name = &schema.names.all[at];
                let mut rng = random::stream(seed, "entry", at as u64);
                draw_within(&*prior.family, args, schema.design.support[at], &mut rng, out, || {
                    format!("the prior of `{name}`")
                })
                .map_err(|error| error.naming([name]))
            })?;
            schema
                .design
                .ordered
                .iter()
                .filter(|chain| exchangeable(chain, &priors).is_some_and(|last| last == prior.span))
                .for_each(|chain| sort(chain, &mut values, draws));
        }
        Ok::<_, crate::Error>(values)
    };
    let in_order = |values: &[f64], k: usize| {
        schema
            .design
            .ordered
            .iter()
            .all(|chain| chain.is_sorted_by_key(|at| values[at * draws + k]))
    };
    let mut values = fresh(0)?;
    let mut waiting: Vec<usize> = (0..if schema.design.ordered.is_empty() { 0 } else { draws })
        .filter(|&k| !in_order(&values, k))
        .collect();
    for round in 1.. {
        if waiting.is_empty() {
            break;
        }
        if round > ORDERING_ROUNDS {
            let names = schema.names.pick(schema.design.ordered.concat());
            return Err(err!(Support, "the priors of the cutpoints {} almost never put them in order; give them all one prior", list(&names)).naming(names));
        }
        let others = fresh(round)?;
        for (other, k) in (0..draws)
            .filter(|&other| in_order(&others, other))
            .map_while(|other| Some((other, waiting.pop()?)))
        {
            (0..schema.len()).for_each(|at| values[at * draws + k] = others[at * draws + other]);
        }
    }
    Draws::new(schema.clone(), values, draws, Origin::independent(Vec::new()))
}

/// If the cutpoints of `chain` all have the same prior, the parameters of the last line among them.
/// Sorting such draws gives the prior restricted to order.
fn exchangeable(chain: &[usize], priors: &[Prior]) -> Option<std::ops::Range<usize>> {
    let own: Vec<&Prior> =
        priors.iter().filter(|prior| chain.iter().any(|at| prior.span.contains(at))).collect();
    own.iter().all(|prior| prior.is_like(own[0])).then(|| own[own.len() - 1].span.clone())
}

fn sort(chain: &[usize], values: &mut [f64], draws: usize) {
    let mut cutpoints = Vec::new();
    for k in 0..draws {
        cutpoints.clear();
        cutpoints.extend(chain.iter().map(|at| values[at * draws + k]));
        cutpoints.sort_unstable_by(f64::total_cmp);
        chain.iter().zip(&cutpoints).for_each(|(at, &cutpoint)| values[at * draws + k] = cutpoint);
    }
}
