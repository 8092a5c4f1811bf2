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
    let fresh = |round: u64| draw_all(&schema, &priors, draws, random::key(seed, "prior") ^ round);
    let mut values = fresh(0)?;
    if !schema.design.ordered.is_empty() {
        replace_disordered(&schema, &mut values, draws, fresh)?;
    }
    Draws::new(schema.clone(), values, draws, Origin::independent(Vec::new()))
}

/// The `draws` of each parameter in turn. Cutpoints are in order only if they share a prior.
fn draw_all(schema: &Schema, priors: &[Prior], draws: usize, seed: u64) -> Result<Vec<f64>> {
    let mut values = vec![0.0; draws * schema.len()];
    for prior in priors {
        prior.for_each_entry(&mut values, draws, |at, args, out| {
            let name = &schema.names.all[at];
            let place = || format!("the prior of `{name}`");
            let mut rng = random::stream(seed, "entry", at as u64);
            draw_within(&*prior.family, args, schema.design.support[at], &mut rng, out, place)
                .map_err(|error| error.naming([name]))
        })?;
        for chain in &schema.design.ordered {
            if exchangeable(chain, priors).is_some_and(|last| last == prior.span) {
                sort(chain, &mut values, draws);
            }
        }
    }
    Ok(values)
}

/// Replaces each draw whose cutpoints are out of order by one from further rounds of `fresh` draws.
fn replace_disordered(
    schema: &Schema,
    values: &mut [f64],
    draws: usize,
    fresh: impl Fn(u64) -> Result<Vec<f64>>,
) -> Result<()> {
    let chains = &schema.design.ordered;
    let in_order = |values: &[f64], draw: usize| {
        chains.iter().all(|chain| chain.is_sorted_by_key(|at| values[at * draws + draw]))
    };
    let mut waiting: Vec<usize> = (0..draws).filter(|&draw| !in_order(values, draw)).collect();
    let mut rounds = 1..=ORDERING_ROUNDS;
    while !waiting.is_empty() {
        let Some(round) = rounds.next() else {
            let names = schema.names.pick(chains.concat());
            let error = err!(
                Support,
                "the priors of the cutpoints {} almost never put them in order; give them all one \
                 prior",
                list(&names)
            );
            return Err(error.naming(names));
        };
        let others = fresh(round)?;
        for other in (0..draws).filter(|&other| in_order(&others, other)) {
            let Some(draw) = waiting.pop() else { break };
            for at in 0..schema.len() {
                values[at * draws + draw] = others[at * draws + other];
            }
        }
    }
    Ok(())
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
