//! Bayesian regression as *Statistical Rethinking* teaches it, in pure Rust.
//!
//! Write a [`Model`], fit it to [`Data`](data::Data) by any method, and get [`Draws`]. Summaries,
//! predictions, scores and plots all take those.
//!
//! | To | Call |
//! | --- | --- |
//! | Write a model | [`Model::builder`], [`Model::linear`], [`Model::parse`]; [`dist`] and [`expr`] |
//! | Fit it | [`map`], [`grid`], [`nuts`], [`metropolis`] |
//! | Draw | [`sample_mvn`], [`sample_importance`], [`sample_grid`], [`sample_prior`] |
//! | Summarise | [`summary::precis`], [`summary::hpdi`], [`summary::pi`] |
//! | Predict | [`link`], [`expected`], [`probability`], [`sim`]; [`Predictor`] for a service |
//! | Find an average effect | [`Effect`] |
//! | Compare | [`waic`], [`psis`], [`Cv`], [`compare::compare`]; [`compare::sensitivity`] to priors |
//!
//! Each method is a function with good defaults, and the type of the same name has its settings.
//! Bad input is an [`Error`] that names the cause. A doubtful result carries its own
//! [`warnings`](Draws::warnings). The library never prints.
//!
//! # Fit a line, and predict from it
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([
//!     ("weight", [36.5, 41.3, 44.0, 47.8, 48.5, 53.0, 55.5, 63.0]),
//!     ("height", [141.0, 149.5, 152.0, 155.0, 158.5, 160.0, 165.5, 170.0]),
//! ])?;
//!
//! let mut m = Model::builder();
//! let alpha = m.param("alpha", Normal::new(178, 20));
//! let beta = m.param("beta", LogNormal::new(0, 1));
//! let sigma = m.param("sigma", Exponential::new(0.2));
//! let mu = m.define("mu", alpha + beta * col("weight").center());
//! m.observe("height", Normal::new(mu, sigma));
//!
//! let post = nuts(&m.build()?, &data, 42)?;
//! assert!(hpdi(post.get(beta)?, 0.89)?.lower > 0.0);
//!
//! let new = Data::from_columns([("weight", [50.0])])?;
//! let (mean, person) = (link(&post, mu, &new)?.pi(0.89)?, sim(&post, "height", &new, 42)?.pi(0.89)?);
//! assert!(person.lower()[0] < mean.lower()[0]);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Paste a model from the book, and contrast two groups
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_csv("admit;N;gender\n120;270;male\n55;180;female".as_bytes())?;
//! let model = Model::parse(
//!     "alist(
//!         admit ~ dbinom(N, p),
//!         logit(p) <- a[gender],
//!         a[gender] ~ dnorm(0, 1.5)
//!     )",
//!     &data,
//! )?;
//!
//! let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
//! let post = post.derive("gap", col("a[male]") - col("a[female]"))?;
//! assert!(post.prob_above("gap", 0.0)? > 0.99);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Find a treatment's average effect, and cross-validate
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_csv("dose,age,cured,N\n0,30,6,20\n1,30,15,20\n0,60,2,20\n1,60,9,20".as_bytes())?;
//! let model = Model::parse(
//!     "cured ~ dbinom(N, p)
//!      logit(p) <- a + b * dose + c * standardize(age)
//!      c(a, b, c) ~ dnorm(0, 1.5)",
//!     &data,
//! )?;
//!
//! let post = Effect::between("dose", 0, 1).run(&nuts(&model, &data, 42)?, "p", &data)?;
//! assert!((0.3..0.4).contains(&post.median("effect")?));
//! println!("{}", Cv::leave_one_out().run(&model, &data, 42)?);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Compare a line with a spline
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let x = Uniform::new(0, 6).sample(60, 1)?;
//! let data = Data::from_columns([("y", x.sin() + Normal::new(0, 0.3).sample(60, 2)?), ("x", x)])?;
//! let score = |mean: &str| {
//!     let model = Model::parse(&format!("y ~ dnorm({mean}, s), b ~ dnorm(0, 2), s ~ dexp(1)"), &data)?;
//!     psis(&nuts(&model, &data, 42)?, &data)
//! };
//!
//! let line = score("b[1] + b[2] * x")?;
//! let spline = score("bs(x, knots = 4) %*% b")?;
//! assert_eq!(compare([("line", &line), ("spline", &spline)])?.best().name(), "spline");
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Model counts with extra zeros
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([("fish", [0, 0, 0, 0, 4, 7, 0, 9]), ("hours", [1, 2, 3, 2, 2, 3, 4, 5])])?;
//!
//! let mut m = Model::builder();
//! let rate = m.param("rate", LogNormal::new(0, 1));
//! let idle = m.param("idle", Beta::new(2, 2));
//! m.observe("fish", Poisson::new(rate * col("hours")).zero_inflated(idle));
//!
//! assert!((map(&m.build()?, &data)?.coef(rate)? - 1.85).abs() < 0.05);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Predict an ordered rating
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([
//!     ("rating", ["poor", "poor", "fair", "poor", "good", "fair", "good", "good"]),
//! ])?
//! .with_column("price", [1, 2, 3, 4, 5, 6, 7, 8])?;
//! let model = Model::parse(
//!     r#"rating ~ dordlogit(b * center(price), cuts)
//!        levels(rating) <- c("poor", "fair", "good")
//!        b ~ dnorm(0, 1), cuts ~ dnorm(0, 1.5)"#,
//!     &data,
//! )?;
//!
//! let post = nuts(&model, &data, 42)?;
//! let good = probability(&post, "rating", "good", &Data::from_columns([("price", [1, 8])])?)?.mean()?;
//! assert!(good[0] < 0.1 && good[1] > 0.7);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Separate a mixture of two populations
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([("wait", [52, 55, 49, 57, 78, 81, 76, 84, 80, 82])])?;
//! let model = Model::parse(
//!     "wait ~ mixture(share, dnorm(mu[1], s), dnorm(mu[2], s))
//!      ordered[2]: mu ~ dnorm(65, 20)
//!      share ~ dbeta(2, 2), s ~ dexp(0.2)",
//!     &data,
//! )?;
//! assert!((map(&model, &data)?.coef("mu[2]")? - 80.0).abs() < 0.5);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Fit a mixed model, as lme4 would
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([("yield", [1, 3, 5, 7, 9, 11]), ("batch", [1, 1, 2, 2, 3, 3])])?;
//!
//! let mut m = Model::builder();
//! let (mean, tau) = (m.param("mean", Flat::new()), m.param("tau", Flat::new()));
//! let batch = m.param_by("a", "batch", Normal::new(mean, tau));
//! let sigma = m.param("sigma", Flat::new());
//! m.observe("yield", Normal::new(batch.by("batch"), sigma));
//!
//! let fit = map(&m.build()?, &data)?;
//! assert_eq!(fit.integrated_out(), ["a[1]", "a[2]", "a[3]"]);
//! assert!((fit.coef(mean)? - 6.0).abs() < 1e-4);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Let slopes vary by group, and predict for a new one
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([
//!     ("wait", [4.1, 2.9, 2.2, 1.8, 5.6, 3.7, 3.0, 2.4]),
//!     ("late", [0.0, 1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0]),
//!     ("cafe", [1.0, 1.0, 2.0, 2.0, 3.0, 3.0, 4.0, 4.0]),
//! ])?;
//! let model = Model::parse(
//!     "wait ~ dnorm(u[cafe] + v[cafe] * late, 0.3)
//!      c(u, v)[cafe] ~ multi_normal(c(a, b), Rho, tau)
//!      c(a, b) ~ dnorm(0, 5), tau ~ dexp(1), Rho ~ lkj_corr(2)",
//!     &data,
//! )?;
//!
//! let post = nuts(&model, &data, 42)?;
//! let new = Data::from_columns([("cafe", [5, 5]), ("late", [0, 1])])?;
//! let wait = Sim::new().new_groups().prepare(&post, "wait", 42)?.predict(&new)?.mean()?;
//! assert!(wait[1] < wait[0]);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Smooth a curve with a Gaussian process
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let x: Vec<f64> = (0..20).map(|k| f64::from(k) / 3.0).collect();
//! let data = Data::from_columns([("y", x.iter().map(|x| x.sin()).collect()), ("x", x)])?;
//! let text = "y ~ multi_normal(0, cov_GPL2(dist(x), size, rate, 0.01)), c(size, rate) ~ dlnorm(0, 1)";
//!
//! let post = nuts(&Model::parse(text, &data)?, &data, 42)?;
//! let between = sim(&post, "y", &Data::from_columns([("x", [1.5])])?, 42)?.mean()?;
//! assert!((between[0] - 1.5f64.sin()).abs() < 0.05);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Allow for error in a predictor
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let truth = Normal::new(0, 1).sample(500, 1)?;
//! let data = Data::from_columns([
//!     ("x", &truth + Normal::new(0, 0.7).sample(500, 2)?),
//!     ("y", 2.0 * &truth + Normal::new(0, 1).sample(500, 3)?),
//! ])?;
//! let model = Model::parse(
//!     "y ~ dnorm(b * truth, s)
//!      x ~ dnorm(truth, 0.7)
//!      truth[i] ~ dnorm(0, 1)
//!      b ~ dnorm(0, 5), s ~ dexp(1)",
//!     &data,
//! )?;
//! assert!((map(&model, &data)?.coef("b")? - 2.0).abs() < 0.3); // on `x` itself, the slope is 1.3
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Impute a predictor's missing values
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_csv("x,y\n1,2.1\n2,3.9\nNA,6.0\n4,8.1\n5,9.9".as_bytes())?;
//! let model = Model::parse("y ~ dnorm(b * x, 0.2), x ~ dnorm(3, 2), b ~ dnorm(0, 5)", &data)?;
//! assert!((map(&model, &data)?.coef("x_impute[1]")? - 3.0).abs() < 0.05);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Fit survival times, some of them censored
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([("days", [3, 5, 9, 12, 12]), ("died", [1, 1, 1, 0, 0])])?;
//!
//! let mut m = Model::builder();
//! let life = Weibull::new(m.param("shape", LogNormal::new(0, 0.5)), m.param("scale", LogNormal::new(2, 1)));
//! let alive = m.define("alive", life.lccdf(col("days")).exp());
//! m.observe("days", life.right_censored(col("died").equals(0)));
//!
//! let post = nuts(&m.build()?, &data, 42)?;
//! assert!(link(&post, alive, &Data::from_columns([("days", [2])])?)?.mean()?[0] > 0.8);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Forecast a series
//!
//! Rows are taken in the order given, and a table to simulate follows on from the fitted rows.
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let past = Data::from_columns([("y", [16.1, 7.9, 4.2, 1.9, 1.0])])?;
//! let model = Model::parse("y ~ dnorm(b * lag(y, 1), 0.1), b ~ dnorm(0, 1)", &past)?;
//! let next = sim(&nuts(&model, &past, 42)?, "y", &Data::with_rows(2), 42)?.pi(0.89)?;
//! assert!(next.lower()[1] < 0.25 && 0.25 < next.upper()[1]);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Find the hidden states of a series
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([("y", [0.1, -0.3, 0.2, 2.9, 3.2, 3.1, 2.7, 0.0])])?;
//! let model = Model::parse(
//!     "y ~ dnorm(mu[z], 0.5)
//!      z ~ markov(c(0.5, 0.5), c(stay, 1 - stay), c(1 - stay, stay))
//!      ordered[2]: mu ~ dnorm(1, 2)
//!      stay ~ dbeta(4, 2)",
//!     &data,
//! )?;
//!
//! let chances = state_probabilities(&nuts(&model, &data, 42)?, "z")?;
//! assert!(chances[[0, 0]] > 0.99 && chances[[4, 1]] > 0.99);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Fit a differential equation
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let data = Data::from_columns([
//!     ("day", [2.0, 4.0, 6.0, 8.0, 10.0]),
//!     ("cover", [0.05, 0.20, 0.55, 0.86, 0.97]),
//! ])?;
//! let model = Model::parse(
//!     "cover ~ dnorm(size, 0.02)
//!      size <- ode(r * size * (1 - size), day, 0.01)
//!      r ~ dlnorm(0, 1)",
//!     &data,
//! )?;
//! assert!((map(&model, &data)?.coef("r")? - 0.8).abs() < 0.02);
//! # Ok::<(), rethinking::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `plot` | The module `plot`, which writes SVG and PNG |
//! | `serde` | `save` and `load` on [`Fit`] and [`Draws`]; tables from structs; `Serialize` for results |
//! | `openblas` | Factorisations by the system's OpenBLAS |
//! | `lapack` | Factorisations by a LAPACK that you link |
//!
//! The `docs` folder of the repository is the manual. It covers the formula language, and what the
//! version number promises. The data in these recipes are made up or simulated.

mod arrange;
pub mod compare;
pub mod data;
pub mod dist;
mod draws;
mod engine;
mod error;
pub mod expr;
mod file;
mod graph;
mod infer;
pub mod limits;
mod model;
mod numeric;
mod optimize;
mod pareto;
#[cfg(feature = "plot")]
pub mod plot;
mod predict;
mod random;
#[cfg(feature = "serde")]
mod save;
pub mod summary;
#[cfg(test)]
mod tests;
mod threads;
mod warning;

pub use compare::cv::Cv;
pub use compare::log_lik::{LogLik, log_lik, psis, waic};
pub use draws::{Draws, Transition};
pub use engine::Imputed;
pub use error::{Error, ErrorKind, Result};
pub use file::Destination;
pub use infer::{
    Approximation, Fit, Gaussian, Grid, GridFit, LogDensity, Map, Metropolis, Mvn, Nuts, Progress,
    Rival, grid, log_density, map, metropolis, nuts, sample_grid, sample_importance, sample_mvn,
    sample_prior,
};
pub use model::{Dim, Key, LinearBuilder, Model, ModelBuilder};
pub use ndarray;
pub use predict::{
    Band, Effect, Expected, Link, Prediction, Predictor, Sim, expected, link, probability, sim,
    state_probabilities,
};
pub use threads::with_threads;
pub use warning::{Warning, WarningKind};

/// What most programs need: `use rethinking::prelude::*;`.
pub mod prelude {
    pub use crate::Dim;
    pub use crate::compare::compare;
    pub use crate::data::Data;
    pub use crate::dist::*;
    pub use crate::expr::{
        ArrayExpr, Expr, Series, bspline, bspline_at, col, distances, lag, lag_from, matrix, named,
        ode,
    };
    pub use crate::summary::{hpdi, pi, precis};
    pub use crate::{
        Cv, Draws, Effect, Expected, Fit, Grid, Link, Map, Metropolis, Model, Mvn, Nuts, Sim,
        expected, grid, link, log_lik, map, metropolis, nuts, probability, psis, sample_grid,
        sample_importance, sample_mvn, sample_prior, sim, state_probabilities, waic,
    };
}

/// Compiles the code in the README and the manual.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/comparison.md")]
    struct Comparison;
    #[doc = include_str!("../docs/predictions.md")]
    struct Predictions;
    #[doc = include_str!("../docs/data.md")]
    struct Data;
    #[doc = include_str!("../docs/errors.md")]
    struct Errors;
    #[doc = include_str!("../docs/methods.md")]
    struct Methods;
    #[doc = include_str!("../docs/series.md")]
    struct Series;
    #[doc = include_str!("../docs/outcomes.md")]
    struct Outcomes;
    #[cfg(feature = "plot")]
    #[doc = include_str!("../docs/plots.md")]
    struct Plots;
    #[cfg(feature = "serde")]
    #[doc = include_str!("../docs/saving.md")]
    struct Saving;
}
