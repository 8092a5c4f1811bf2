//! Each distribution against statrs or a closed form.

use std::f64::consts::{FRAC_PI_2, LN_2};

use rethinking::ndarray::{Axis, Slice, array};
use rethinking::prelude::*;
use rethinking::{ErrorKind, limits};
use statrs::distribution::{self as oracle, ContinuousCDF, Discrete};
use statrs::function::{beta::ln_beta, factorial::ln_binomial};

const INF: f64 = f64::INFINITY;
const DRAWS: usize = 200_000;
/// The chance that right draws fail one check. There are fewer than a hundred checks.
const FALSE_ALARM: f64 = 1e-9;

fn at(dist: &impl Distribution, x: f64) -> f64 {
    dist.log_density(&[x]).unwrap()[0]
}

#[track_caller]
fn assert_near(got: f64, want: f64, tolerance: f64) {
    let near = got == want || (want.is_finite() && (got - want).abs() <= tolerance);
    assert!(near, "{got:e} is not {want:e}");
}

/// Holds `draws` to the Dvoretzky-Kiefer-Wolfowitz bound on their distance from `cdf`.
#[track_caller]
fn assert_follows(mut draws: Vec<f64>, cdf: impl Fn(f64) -> f64) {
    let n = draws.len() as f64;
    draws.sort_unstable_by(f64::total_cmp);
    for &x in draws.iter().step_by(101) {
        let share = draws.partition_point(|&other| other <= x) as f64 / n;
        assert_near(share, cdf(x), ((2.0 / FALSE_ALARM).ln() / (2.0 * n)).sqrt());
    }
}

/// The integral of the density, by the double exponential rule (Takahasi and Mori, 1974).
fn integral(dist: &impl Distribution, lo: f64, hi: f64) -> f64 {
    const STEP: f64 = 1.0 / 256.0;
    let node = |k: i32| {
        let t = f64::from(k) * STEP;
        let u = FRAC_PI_2 * t.sinh();
        let (x, slope) = match (lo.is_finite(), hi.is_finite()) {
            (false, _) => (u.sinh(), u.cosh()),
            (true, false) => (lo + u.exp(), u.exp()),
            (true, true) => {
                (lo + (hi - lo) / (1.0 + (-u).exp()), (hi - lo) / (2.0 + 2.0 * u.cosh()))
            }
        };
        (x, slope * FRAC_PI_2 * t.cosh() * STEP)
    };
    let (x, weights): (Vec<f64>, Vec<f64>) = (-1280..=1280).map(node).unzip();
    dist.log_density(&x).unwrap().iter().zip(weights).map(|(log, weight)| log.exp() * weight).sum()
}

/// Checks `dist` against the part of `oracle` from `lo` up, scaled to a total of 1.
#[track_caller]
fn continuous<O>(dist: impl Distribution, oracle: Result<O, impl std::fmt::Debug>, lo: f64)
where
    O: oracle::Continuous<f64, f64> + ContinuousCDF<f64, f64>,
{
    let oracle = oracle.unwrap();
    let (cut, hi) = (if lo > oracle.min() { oracle.cdf(lo) } else { 0.0 }, oracle.max());
    let draws = dist.sample(DRAWS, 1).unwrap().to_vec();
    for &x in &draws[..200] {
        let want = oracle.ln_pdf(x) - (1.0 - cut).ln();
        assert_near(at(&dist, x), want, 1e-11 * (1.0 + want.abs()));
    }
    for outside in [lo - 0.01, hi + 0.01, -INF, INF] {
        assert_eq!(at(&dist, outside), -INF);
    }
    assert_near(integral(&dist, lo, hi), 1.0, 1e-9);
    assert_follows(draws, |x| (oracle.cdf(x) - cut) / (1.0 - cut));
}

/// Checks `dist` against `mass`, which has next to nothing above `most`.
#[track_caller]
fn discrete(dist: impl Distribution, most: u64, mass: impl Fn(u64) -> f64) {
    let counts: Vec<f64> = (0..=most).map(|k| k as f64).collect();
    let masses: Vec<f64> = (0..=most).map(mass).collect();
    let got = dist.log_density(&counts).unwrap().mapv(f64::exp);
    for (&got, &want) in got.iter().zip(&masses) {
        assert_near(got, want, 1e-10 * want + 1e-300);
    }
    assert_near(got.sum(), 1.0, 1e-11);
    for outside in [-1.0, 0.5, INF] {
        assert_eq!(at(&dist, outside), -INF);
    }
    let draws = dist.sample(DRAWS, 1).unwrap().to_vec();
    // Bernstein's bound on each count, which sees local faults that the CDF would smooth over.
    let mut seen = vec![0.0; masses.len()];
    draws.iter().for_each(|&k| seen[k as usize] += 1.0);
    let log = (2.0 * masses.len() as f64 / FALSE_ALARM).ln();
    for (seen, mass) in seen.into_iter().zip(&masses) {
        let expected = mass * DRAWS as f64;
        assert_near(seen, expected, (2.0 * expected * log).sqrt() + 2.0 * log / 3.0);
    }
    assert_follows(draws, |k| masses[..=k as usize].iter().sum());
}

#[test]
fn location_scale_families() {
    continuous(Normal::new(1.5, 2), oracle::Normal::new(1.5, 2.0), -INF);
    continuous(Cauchy::new(-1, 0.5), oracle::Cauchy::new(-1.0, 0.5), -INF);
    continuous(HalfNormal::new(3), oracle::Normal::new(0.0, 3.0), 0.0);
    continuous(HalfCauchy::new(2.5), oracle::Cauchy::new(0.0, 2.5), 0.0);
    continuous(Uniform::new(-2, 5), oracle::Uniform::new(-2.0, 5.0), -2.0);
    for nu in [0.7, 2.0, 30.0] {
        continuous(StudentT::new(nu, 1, 2), oracle::StudentsT::new(1.0, 2.0, nu), -INF);
    }
}

#[test]
fn positive_families() {
    continuous(LogNormal::new(0.5, 0.8), oracle::LogNormal::new(0.5, 0.8), 0.0);
    continuous(Exponential::new(2.5), oracle::Exp::new(2.5), 0.0);
    for shape in [0.3, 1.0, 2.5, 40.0] {
        continuous(Gamma::new(shape, 4), oracle::Gamma::new(shape, 4.0), 0.0);
        continuous(GammaMean::new(shape / 4.0, 0.25), oracle::Gamma::new(shape, 4.0), 0.0);
    }
}

#[test]
fn beta_families() {
    for (a, b) in [(0.4, 1.0), (1.0, 1.0), (0.5, 6.0), (2.0, 2.0), (50.0, 20.0)] {
        continuous(Beta::new(a, b), oracle::Beta::new(a, b), 0.0);
    }
    continuous(BetaMean::new(0.25, 8), oracle::Beta::new(2.0, 6.0), 0.0);
    let arcsine = Beta::new(0.5, 0.5).sample(DRAWS, 1).unwrap().to_vec();
    assert_follows(arcsine, |x| x.sqrt().asin() / FRAC_PI_2);
}

#[test]
fn binomial_families() {
    discrete(Bernoulli::new(0.3), 2, |k| [0.7, 0.3, 0.0][k as usize]);
    for (size, prob) in [(1, 0.3), (9, 0.7), (59, 0.5), (60, 0.5), (400, 0.92), (3000, 0.4)] {
        let oracle = oracle::Binomial::new(prob, size).unwrap();
        discrete(Binomial::new(size as f64, prob), size + 1, |k| oracle.pmf(k));
    }
    for (size, prob, theta) in [(12, 0.3, 5.0), (5, 0.5, 0.2), (200, 0.8, 40.0)] {
        let (a, b) = (prob * theta, (1.0 - prob) * theta);
        discrete(BetaBinomial::new(size as f64, prob, theta), size, |k| {
            let weight = ln_beta(a + k as f64, b + (size - k) as f64) - ln_beta(a, b);
            (ln_binomial(size, k) + weight).exp()
        });
    }
}

#[test]
fn poisson_families() {
    for lambda in [0.05, 4.0, 29.9, 30.0, 700.0] {
        let oracle = oracle::Poisson::new(lambda).unwrap();
        discrete(Poisson::new(lambda), 1000, |k| oracle.pmf(k));
        let inflated = |k| 0.2 * f64::from(k == 0) + 0.8 * oracle.pmf(k);
        discrete(ZeroInflatedPoisson::new(0.2, lambda), 1000, inflated);
    }
    for (mean, phi) in [(4.0, 2.0), (3.0, 0.4), (80.0, 25.0)] {
        let oracle = oracle::NegativeBinomial::new(phi, phi / (phi + mean)).unwrap();
        discrete(GammaPoisson::new(mean, phi), 500, |k| oracle.pmf(k));
    }
}

#[test]
fn ordered_logit() {
    let edges = [-INF, -INF, -1.0, 0.2, 2.5, INF, INF];
    let below = |k: u64| 1.0 / (1.0 + (0.4 - edges[k as usize]).exp());
    discrete(OrderedLogit::with_cutpoints(0.4, [-1.0, 0.2, 2.5]), 5, |k| below(k + 1) - below(k));
}

#[test]
fn flat_and_custom_have_densities_but_no_draws() {
    assert_eq!(Flat::new().log_density(&[-1e300, 0.0, 7.0]).unwrap(), array![0.0, 0.0, 0.0]);
    let rayleigh = Custom::new(|x| x.log() - x.pow(2) / 2).between(0, INF);
    assert_near(at(&rayleigh, 2.0), LN_2 - 2.0, 1e-15);
    assert_eq!(at(&rayleigh, -1.0), -INF);
    assert_near(integral(&rayleigh, 0.0, INF), 1.0, 1e-9);
    for error in [rayleigh.sample(1, 1), Flat::new().sample(1, 1)] {
        assert!(error.unwrap_err().to_string().contains("cannot be drawn from"));
    }
    let error = Custom::new(|x| x.log()).log_density(&[1.0, -1.0]).unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidValue, Some(2)));
}

#[test]
fn tails_hold() {
    assert_near(at(&Beta::new(2, 2), 1.0 - 1e-10), -21.23409, 5e-6);
    assert_near(at(&Beta::new(1, 1e12), 1e-12), 1e12f64.ln() - 1.0, 1e-11);
    assert_near(at(&Normal::new(0, 1), 1e3) - at(&Normal::new(0, 1), 0.0), -5e5, 1e-9);
    assert_near(at(&StudentT::new(1e14, 0, 1), 2.0), at(&Normal::new(0, 1), 2.0), 1e-12);
    assert_near(at(&Binomial::new(1e15, 2e-15), 1.0), LN_2 - 2.0, 1e-12);
    assert_near(at(&ZeroInflatedPoisson::new(0, 1e4), 0.0), -1e4, 0.0);
    assert_near(at(&OrderedLogit::with_cutpoints(-800, [0]), 2.0), -800.0, 0.0);
}

#[test]
fn ends_of_the_support_have_their_limits() {
    assert_near(at(&Beta::new(1, 3), 0.0), 3f64.ln(), 1e-14);
    assert_near(at(&Gamma::new(1, 2), 0.0), LN_2, 1e-15);
    assert_near(at(&Uniform::new(0, 2), 2.0), -LN_2, 1e-15);
    assert_eq!(at(&Beta::new(2, 2), 1.0), -INF);
    assert_eq!(at(&Gamma::new(0.5, 1), 0.0), INF);
    assert_eq!(at(&LogNormal::new(0, 1), 0.0), -INF);
}

#[test]
fn a_certain_count_has_log_probability_zero_and_is_always_drawn() {
    #[track_caller]
    fn certain(dist: impl Distribution, count: f64) {
        for k in [0.0, 1.0, 2.0, 3.0, 4.0] {
            assert_near(at(&dist, k), if k == count { 0.0 } else { -INF }, 1e-14);
        }
        assert!(dist.sample(1000, 1).unwrap().iter().all(|&k| k == count));
    }
    assert_eq!(at(&Binomial::new(0, 0.3), 0.0), 0.0);
    assert_eq!(at(&Poisson::new(0), 0.0), 0.0);
    certain(Poisson::new(0), 0.0);
    certain(GammaPoisson::new(0, 2), 0.0);
    certain(ZeroInflatedPoisson::new(1, 5), 0.0);
    certain(ZeroInflatedPoisson::new(0, 0), 0.0);
    certain(Binomial::new(0, 0.3), 0.0);
    certain(BetaBinomial::new(0, 0.3, 2), 0.0);
    for prob in [0.0, 1.0] {
        certain(Bernoulli::new(prob), prob);
        certain(Binomial::new(3, prob), 3.0 * prob);
        certain(BetaBinomial::new(3, prob, 2), 3.0 * prob);
    }
}

#[test]
fn gamma_poisson_has_the_books_variance_and_tends_to_the_poisson() {
    let counts: Vec<f64> = (0..200).map(f64::from).collect();
    let masses = GammaPoisson::new(4, 2).log_density(&counts).unwrap().mapv(f64::exp);
    assert_near(masses[0], 1.0 / 9.0, 1e-15);
    let variance = counts.iter().zip(&masses).map(|(k, mass)| (k - 4.0).powi(2) * mass).sum();
    assert_near(variance, 12.0, 1e-11);
    let poisson = oracle::Poisson::new(4.0).unwrap();
    for k in 0..20 {
        // The first term of the series in 1 / phi.
        let excess = ((k as f64 - 4.0).powi(2) - k as f64) / 2e12;
        assert_near(at(&GammaPoisson::new(4, 1e12), k as f64), poisson.ln_pmf(k) + excess, 5e-13);
    }
}

#[test]
fn huge_counts_are_drawn_from_their_normal_limit() {
    #[track_caller]
    fn normal(dist: impl Distribution, mean: f64, variance: f64) {
        let limit = oracle::Normal::new(mean, variance.sqrt()).unwrap();
        assert_follows(dist.sample(DRAWS, 1).unwrap().to_vec(), |x| limit.cdf(x));
    }
    for size in [1e10, 1e15, 9e17, 1e20] {
        normal(Poisson::new(size), size, size);
        normal(Binomial::new(size, 0.7), 0.7 * size, 0.21 * size);
    }
    normal(Binomial::new(1e300, 1e-288), 1e12, 1e12);
    assert!(Poisson::new(1e300).sample(100, 1).unwrap().iter().all(|&k| k == 1e300));
}

#[test]
fn tiny_shapes_draw_inside_the_support() {
    let gamma = Gamma::new(1e-5, 1).sample(DRAWS, 1).unwrap();
    assert!(gamma.iter().all(|&x| x > 0.0));
    // Near 0 the CDF is x^shape / gamma(1 + shape), and the divisor is within 1e-5 of 1.
    assert_follows(gamma.to_vec(), |x| x.powf(1e-5).min(1.0));
    let beta = Beta::new(1e-5, 3e-5).sample(DRAWS, 1).unwrap();
    assert!(beta.iter().all(|&x| 0.0 < x && x < 1.0));
    assert_follows(beta.iter().map(|x| x.round()).collect(), |end| 0.75 + 0.25 * end);
    assert!(Exponential::new(1e300).sample(100, 1).unwrap().iter().all(|&x| x < 1e-297));
}

#[test]
fn a_seed_fixes_the_draws() {
    let draw = |draws, seed| Gamma::new(2, 1).sample(draws, seed).unwrap();
    assert_eq!(draw(1000, 7).to_vec()[..300], draw(300, 7).to_vec());
    assert_ne!(draw(300, 7), draw(300, 8));
}

#[test]
fn values_may_be_strided_or_absent_and_arguments_may_be_arithmetic() {
    let (dist, x) = (Exponential::new(Expr::from(3) - 2), array![1.0, 2.0, 3.0]);
    assert_eq!(
        dist.log_density(x.slice_axis(Axis(0), Slice::new(0, None, -2))).unwrap(),
        array![-3.0, -1.0]
    );
    assert!(dist.log_density(&[]).unwrap().is_empty());
}

#[test]
fn bad_input_is_an_error_that_names_it() {
    #[track_caller]
    fn refused(dist: impl Distribution, kind: ErrorKind, words: &str) {
        for error in [dist.log_density(&[1.0]).unwrap_err(), dist.sample(1, 1).unwrap_err()] {
            assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
        }
    }
    let invalid = ErrorKind::InvalidValue;
    refused(Normal::new(0, 0), invalid, "the `sd` of `dnorm` is 0");
    refused(Poisson::new(f64::NAN), invalid, "the `lambda` of `dpois` is NaN");
    refused(Binomial::new(2.5, 0.5), invalid, "2.5, which is not a count");
    refused(BetaMean::new(1, 2), invalid, "strictly between 0 and 1");
    refused(Uniform::new(1, 1), invalid, "from 1 to 1");
    refused(OrderedLogit::with_cutpoints(0, [2, 1]), invalid, "fall from 2 to 1");
    refused(Normal::new(col("weight"), 1), ErrorKind::Model, "plain numbers");
    let rate = Model::builder().param("rate", Exponential::new(1));
    refused(Poisson::new(rate), ErrorKind::Model, "the `lambda` of `dpois` uses a parameter");

    let normal = Normal::new(0, 1);
    assert_eq!(normal.log_density(&[0.0, f64::NAN]).unwrap_err().row(), Some(2));
    assert_eq!(normal.sample(0, 1).unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(normal.sample(limits::DRAWS + 1, 1).unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(LogNormal::new(1000, 1).sample(1, 1).unwrap_err().kind(), invalid);
}
