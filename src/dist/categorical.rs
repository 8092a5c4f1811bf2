use super::basic::{Basic, Centre, Edge};
use super::dist::Dist;
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::mixture::choose;
use crate::expr::Expr;
use crate::graph::Sym;

distribution! {
    /// A choice among the categories 1 to K: `dcategorical(c(p1, p2, p3))` or
    /// `dcategorical(softmax(0, s2, s3))` in formulas.
    ///
    /// The outcome may be text, if its [`levels`](crate::ModelBuilder::levels) are declared.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let [bus, car] = ["bus", "car"].map(|name| m.param(name, Normal::new(0, 1.5)));
    /// m.observe("travel", Categorical::softmax([Expr::from(0), bus.into(), car.into()]));
    /// m.levels("travel", ["walk", "bus", "car"]);
    /// assert!(m.build()?.to_string().starts_with("travel ~ categorical_logit(c(0, bus, car))"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    Categorical
}

impl Categorical {
    /// The distribution with these probabilities, which are divided by their total.
    pub fn new(probs: impl IntoIterator<Item = impl Into<Expr>>) -> Self {
        Self(Dist::new(&FAMILY, probs.into_iter().map(Into::into).collect()))
    }

    /// The distribution whose probabilities are proportional to `exp` of these scores. Only their
    /// differences matter, so one is usually 0.
    pub fn softmax(scores: impl IntoIterator<Item = impl Into<Expr>>) -> Self {
        Self(Dist::new(&LOGIT, scores.into_iter().map(Into::into).collect()))
    }
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dcategorical", "categorical"],
    args: &[Arg::new(&["prob", "p", "theta"], Domain::Probability, ArgRole::Rate)],
    domain: Domain::Count,
    edges: [Edge::At(1.0), Edge::ArgCount],
    log_density: |x, probs| {
        let logs: Vec<_> = probs.iter().map(|prob| prob.ln()).collect();
        (x - 1.0).pick(&logs) - x.graph().sum(probs.iter().copied()).ln()
    },
    tails: None,
    centre: Centre::Mean(|probs| {
        mean(probs.iter().copied()) / probs[0].graph().sum(probs.iter().copied())
    }),
    typical: None,
    draw: Some(|rng, probs, out| {
        for (at, out) in out.iter_mut().enumerate() {
            *out = category(choose(rng, probs.iter().map(|prob| prob[at])));
        }
    }),
};

pub(crate) static LOGIT: Basic = Basic {
    names: &["categorical_logit"],
    args: &[Arg::new(&["scores", "beta"], Domain::Real, ArgRole::Rate)],
    log_density: |x, scores| (x - 1.0).pick(scores) - Sym::ln_sum_exp(scores),
    centre: Centre::Mean(|scores| {
        let ln_total = Sym::ln_sum_exp(scores);
        mean(scores.iter().map(|&score| (score - ln_total).exp()))
    }),
    draw: Some(|rng, scores, out| {
        let mut weights = vec![0.0; scores.len()];
        for (at, out) in out.iter_mut().enumerate() {
            let top = scores.iter().map(|score| score[at]).fold(f64::NEG_INFINITY, f64::max);
            weights.iter_mut().zip(scores).for_each(|(own, score)| *own = (score[at] - top).exp());
            *out = category(choose(rng, weights.iter().copied()));
        }
    }),
    ..FAMILY
};

fn mean<'g>(probs: impl Iterator<Item = Sym<'g>>) -> Sym<'g> {
    let terms = probs.enumerate().map(|(k, prob)| (k + 1) as f64 * prob);
    terms.reduce(|sum, term| sum + term).expect("a checked family has its arguments")
}

fn category(position: Option<usize>) -> f64 {
    position.map_or(f64::NAN, |k| (k + 1) as f64)
}
