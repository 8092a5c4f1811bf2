//! `map` on each kind of model beyond plain regression, through the builder and through formulas.

use criterion::Criterion;
use rethinking::ModelBuilder;
use rethinking::Result;
use rethinking::prelude::*;

use crate::cases::table;
use crate::sizes;

const ROWS: &[usize] = &[352, 10_000, 100_000];

/// A kind's name, its numbers of rows, and its outcome given `eta` and a positive `sigma`.
type Kind = (&'static str, &'static [usize], fn(&mut ModelBuilder, Expr, Expr));

const KINDS: &[Kind] = &[
    ("varying intercepts", ROWS, |m, eta, sigma| {
        let tau = m.param("tau", Exponential::new(1));
        let u = m.param_by("u", "g", Normal::new(0, tau));
        m.observe("y", Normal::new(eta + u.by("g"), sigma));
    }),
    ("varying intercepts, logistic", ROWS, |m, eta, sigma| {
        let u = m.param_by("u", "g", Normal::new(0, sigma));
        m.observe("event", Bernoulli::new((eta + u.by("g")).inv_logit()));
    }),
    ("correlated slopes", ROWS, |m, eta, sigma| {
        let sds = m.param_array("tau", 2, LogNormal::new(-1, 1));
        let rho = m.correlation("Rho", 2, Lkj::new(2));
        let prior = MultiNormal::centered(Covariance::scaled(rho, sds));
        let [u, v] = m.params_by(["u", "v"], "g", prior);
        m.observe("y", Normal::new(eta + u.by("g") + v.by("g") * col("x"), sigma));
    }),
    ("Gaussian process", &[20, 50, 500], |m, eta, sigma| {
        let [etasq, rate] = ["etasq", "rate"].map(|name| m.param(name, LogNormal::new(0, 1)));
        let smooth = Covariance::squared_exponential(distances([col("t")]), etasq, rate);
        m.observe_jointly(["y"], MultiNormal::new(eta, smooth.jitter(sigma)));
    }),
    ("measurement error", ROWS, |m, eta, sigma| {
        let truth = m.param_per_row("truth", Normal::new(eta, sigma));
        m.observe("y", Normal::new(truth, 0.5));
    }),
    ("imputation", ROWS, |m, eta, sigma| {
        let slope = m.param("slope", Normal::new(0, 1));
        let filled = m.impute("gappy", Normal::new(0, 1));
        m.observe("y", Normal::new(eta + slope * filled, sigma));
    }),
    ("censoring", ROWS, |m, eta, sigma| {
        m.observe("wait", Weibull::new(sigma, eta.exp()).right_censored(col("late")));
    }),
    ("truncation", ROWS, |m, eta, sigma| {
        m.observe("wait", LogNormal::new(eta, sigma).truncated(0, 1e4));
    }),
    ("weights", ROWS, |m, eta, sigma| m.observe("y", Normal::new(eta, sigma).weighted(col("k")))),
    ("mixture", ROWS, |m, eta, sigma| {
        let share = m.param("share", Beta::new(2, 2));
        let shifted = Normal::new(eta.clone() + 5, sigma.clone());
        m.observe("twin", Mixture::new([(share, shifted)]).and(1 - share, Normal::new(eta, sigma)));
    }),
    ("extra zeros", ROWS, |m, eta, sigma| {
        let p = m.param("p", Beta::new(2, 2));
        m.observe("count", GammaPoisson::new(eta.exp(), sigma).zero_inflated(p));
    }),
    ("categories", ROWS, |m, eta, sigma| {
        let third = sigma.log() + eta.clone() / 2;
        m.observe("k", Categorical::softmax([Expr::from(0), eta, third]));
    }),
    ("autoregression", ROWS, |m, eta, sigma| {
        let phi = m.param("phi", Normal::new(0, 1));
        m.observe("y", Normal::new(eta + phi * lag(col("y"), 1), sigma));
    }),
    ("moving average", ROWS, |m, eta, sigma| {
        let theta = m.param("theta", Normal::new(0, 0.5));
        let mu = m.define("mu", eta + theta * lag_from(col("y") - named("mu"), 1, 0));
        m.observe("y", Normal::new(mu, sigma));
    }),
    ("hidden states", ROWS, |m, eta, sigma| {
        let stay = m.param("stay", Beta::new(2, 2));
        let from = [[Expr::from(stay), 1.0 - stay], [1.0 - stay, stay.into()]];
        m.observe("z", Markov::new([0.5, 0.5], from));
        m.observe("twin", Normal::new(eta + (col("z") - 1) * 5, sigma));
    }),
    ("ODE", &[20, 1000, 10_000], |m, eta, sigma| {
        let rate = m.param("rate", LogNormal::new(0, 1));
        let level = m.define("level", ode(-rate * named("level"), "t", 1));
        m.observe("y", Normal::new(eta + level, sigma));
    }),
];

/// The columns of [`table`], in groups of about 20 rows, and one for each other kind of outcome.
pub fn data(rows: usize) -> Result<Data> {
    let data = table(rows, 1, (rows / 20).max(2))?;
    let y = data.numbers("y")?.to_owned();
    let noise = Normal::new(0, 1).sample(rows, 7)?;
    let each = |value: &dyn Fn(usize) -> f64| (0..rows).map(value).collect::<Vec<_>>();
    let gappy: Vec<Option<f64>> = (0..rows).map(|i| (i % 10 > 0).then_some(noise[i])).collect();
    data.with_column("t", each(&|i| 10.0 * i as f64 / rows as f64))?
        .with_column("wait", each(&|i| (y[i] / 2.0).exp()))?
        .with_column("late", each(&|i| f64::from(noise[i] > 0.5)))?
        .with_column("k", each(&|i| (y[i] + 2.0).clamp(1.0, 3.0).round()))?
        .with_column("twin", each(&|i| y[i] + 5.0 * f64::from(i % 30 < 10)))?
        .with_column("count", each(&|i| if i % 4 == 0 { 0.0 } else { (y[i] / 2.0).exp().round() }))?
        .with_column("gappy", gappy)
}

/// The kind of this `name`.
pub fn model(name: &str) -> Result<Model> {
    let (_, _, outcome) = KINDS.iter().find(|kind| kind.0 == name).expect("it is a kind");
    let mut m = Model::builder();
    let [a, b] = ["a", "b"].map(|name| m.param(name, Normal::new(0, 2)));
    let sigma = m.param("sigma", Exponential::new(1));
    outcome(&mut m, a + b * col("x"), sigma.into());
    m.build()
}

pub fn kinds(c: &mut Criterion) {
    for &(name, rows, _) in KINDS {
        sizes(c, &format!("kind/{name}, typed"), rows, data, |data| map(&model(name)?, data));
        let with_text = |rows| Ok((model(name)?.to_string(), data(rows)?));
        sizes(c, &format!("kind/{name}, parsed"), rows, with_text, |(text, data)| {
            map(&Model::parse(text, data)?, data)
        });
    }
}
