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
    let cut = if lo > oracle.min() { oracle.cdf(lo) } else { 0.0 };
    let ln_density = |x| oracle.ln_pdf(x) - (1.0 - cut).ln();
    between(dist, [lo, oracle.max()], ln_density, |x| (oracle.cdf(x) - cut) / (1.0 - cut));
}

/// Checks that the tails of `dist` are `below` and what that leaves, at each of `x`.
#[track_caller]
fn assert_tails(dist: &impl Distribution, x: &[f64], below: impl Fn(f64) -> f64) {
    let [lower, upper] = [dist.log_cdf(x), dist.log_survival(x)].map(Result::unwrap);
    for (k, &x) in x.iter().enumerate() {
        assert_near(lower[k].exp(), below(x), 1e-9);
        assert_near(upper[k].exp(), 1.0 - below(x), 1e-9);
    }
    assert_eq!(dist.log_cdf(&[-INF]).unwrap()[0], -INF);
    assert_eq!(dist.log_survival(&[INF]).unwrap()[0], -INF);
}

#[track_caller]
fn between(
    dist: impl Distribution,
    [lo, hi]: [f64; 2],
    ln_density: impl Fn(f64) -> f64,
    cdf: impl Fn(f64) -> f64,
) {
    let draws = dist.sample(DRAWS, 1).unwrap().to_vec();
    for &x in &draws[..200] {
        assert_near(at(&dist, x), ln_density(x), 1e-11 * (1.0 + ln_density(x).abs()));
    }
    assert_tails(&dist, &draws[..200], &cdf);
    for outside in [lo - 0.01, hi + 0.01, -INF, INF] {
        assert_eq!(at(&dist, outside), -INF);
    }
    assert_near(integral(&dist, lo, hi), 1.0, 1e-9);
    assert_follows(draws, cdf);
}

/// Checks `dist` against `mass`, which has next to nothing above `most`.
#[track_caller]
fn discrete(dist: impl Distribution, most: u64, mass: impl Fn(u64) -> f64) {
    let halves: Vec<f64> = (0..=most.min(100)).map(|k| k as f64 / 2.0).collect();
    assert_tails(&dist, &halves, |x| (0..=x as u64).map(&mass).sum());
    counts(dist, most, mass);
}

/// The same, for a family with no CDF.
#[track_caller]
fn counts(dist: impl Distribution, most: u64, mass: impl Fn(u64) -> f64) {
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
        counts(BetaBinomial::new(size as f64, prob, theta), size, |k| {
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
fn weibull_inverse_gamma_and_logistic() {
    for shape in [0.6, 1.0, 3.5] {
        continuous(Weibull::new(shape, 2), oracle::Weibull::new(shape, 2.0), 0.0);
        continuous(InverseGamma::new(shape, 2), oracle::InverseGamma::new(shape, 2.0), 0.0);
    }
    let cdf = |x: f64| 1.0 / (1.0 + (-(x - 1.0) / 2.0).exp());
    between(Logistic::new(1, 2), [-INF, INF], |x| (cdf(x) * cdf(2.0 - x) / 2.0).ln(), cdf);
}

#[test]
fn laplace_and_skew_normal() {
    let (laplace, oracle) = (Laplace::new(0, 2), oracle::Laplace::new(0.0, 2.0).unwrap());
    assert_near(2.0 * integral(&laplace, 0.0, INF), 1.0, 1e-9);
    assert_near(at(&Laplace::new(1, 2), -3.0), -2.0 - 4f64.ln(), 1e-15);
    assert_tails(&laplace, &[-3.0, 0.0, 0.5], |x| oracle.cdf(x));
    assert_follows(laplace.sample(DRAWS, 1).unwrap().to_vec(), |x| oracle.cdf(x));

    // With a skew of 1 it is the greater of two Normals.
    let (skewed, normal) = (SkewNormal::new(1, 2, 1), oracle::Normal::new(1.0, 2.0).unwrap());
    assert_near(integral(&SkewNormal::new(1, 2, -4), -INF, INF), 1.0, 1e-9);
    let density = 2.0 * oracle::Continuous::pdf(&normal, 0.3) * normal.cdf(0.3);
    assert_near(at(&skewed, 0.3), density.ln(), 1e-9);
    assert_follows(skewed.sample(DRAWS, 1).unwrap().to_vec(), |x| normal.cdf(x).powi(2));
    assert!(skewed.log_cdf(&[0.0]).unwrap_err().to_string().contains("`dskewnorm` has no CDF"));
}

#[test]
fn categories() {
    let probs = [0.0, 0.2, 0.5, 0.3, 0.0];
    counts(Categorical::new([0.2, 0.5, 0.3]), 4, |k| probs[k as usize]);
    counts(Categorical::new([0.1, 0.25, 0.15]), 4, |k| probs[k as usize]);
    counts(Categorical::softmax([2.0, 5.0, 3.0].map(|x: f64| 900.0 + x.ln())), 4, |k| {
        probs[k as usize]
    });
}

#[test]
fn truncations() {
    continuous(Gamma::new(2, 1).truncated(1.5, INF), oracle::Gamma::new(2.0, 1.0), 1.5);
    // Rejection would need 22,000 tries for a draw here, so the CDF is inverted.
    let far = Exponential::new(1).truncated(10, 11);
    let kept = 1.0 - (-1f64).exp();
    assert_near(at(&far, 10.5), -0.5 - kept.ln(), 1e-13);
    assert_near(integral(&far, 10.0, 11.0), 1.0, 1e-9);
    assert_follows(far.sample(20_000, 1).unwrap().to_vec(), |x| (1.0 - (10.0 - x).exp()) / kept);
    for side in [Normal::new(0, 1).truncated(300, 301), Normal::new(601, 1).truncated(300, 301)] {
        assert_near(integral(&side, 300.0, 301.0), 1.0, 1e-9);
    }
    let poisson = oracle::Poisson::new(4.0).unwrap();
    for (lower, upper) in [(1.0, INF), (2.5, 6.0), (9.0, 12.5)] {
        let cut = |k: u64| f64::from((lower..=upper).contains(&(k as f64))) * poisson.pmf(k);
        let total: f64 = (0..60).map(cut).sum();
        discrete(Poisson::new(4).truncated(lower, upper), 60, |k| cut(k) / total);
    }
    let empty = Normal::new(0, 1).truncated(2, 1).sample(1, 1);
    assert!(empty.unwrap_err().to_string().contains("from 2 to 1"));
}

#[test]
fn mixtures_and_extra_zeros() {
    use oracle::Continuous;
    let (normal, wait) =
        (oracle::Normal::new(1.0, 2.0).unwrap(), oracle::LogNormal::new(0.0, 0.5).unwrap());
    let mixed = Mixture::new([(0.3, Normal::new(1, 2))]).and(0.7, LogNormal::new(0, 0.5));
    assert_near(at(&mixed, -1.0), (0.3 * normal.pdf(-1.0)).ln(), 1e-14);
    let half = |x: f64| 0.3 * normal.cdf(x) + 0.7 * wait.cdf(x);
    let kept = 1.0 - half(0.0);
    let density = |x: f64| ((0.3 * normal.pdf(x) + 0.7 * wait.pdf(x)) / kept).ln();
    assert_follows(mixed.sample(DRAWS, 1).unwrap().to_vec(), half);
    let positive = mixed.truncated(0, INF);
    assert_near(at(&positive, 1.2), density(1.2), 1e-9);
    assert_near(integral(&positive, 0.0, INF), 1.0, 1e-9);

    let rates = [1.0, 6.0, 20.0].map(|rate| oracle::Poisson::new(rate).unwrap());
    let three =
        Mixture::new([(0.2, 1), (0.5, 6), (0.3, 20)].map(|(w, rate)| (w, Poisson::new(rate))));
    discrete(three, 100, |k| 0.2 * rates[0].pmf(k) + 0.5 * rates[1].pmf(k) + 0.3 * rates[2].pmf(k));

    let spread = oracle::NegativeBinomial::new(2.0, 1.0 / 3.0).unwrap();
    let zero = |k: u64| 0.25 * f64::from(k == 0);
    discrete(GammaPoisson::new(4, 2).zero_inflated(0.25), 200, |k| zero(k) + 0.75 * spread.pmf(k));
    let past = |k: u64| f64::from(k > 0) * spread.pmf(k) / (8.0 / 9.0);
    discrete(GammaPoisson::new(4, 2).hurdle(0.25), 200, |k| zero(k) + 0.75 * past(k));

    let spending = LogNormal::new(0, 0.5).hurdle(0.25);
    assert_eq!(at(&spending, 0.0), 0.25f64.ln());
    assert_near(at(&spending, 2.0), (0.75 * wait.pdf(2.0)).ln(), 1e-14);
    assert_tails(&spending, &[0.0, 0.7], |x| 0.25 + 0.75 * wait.cdf(x));
    assert_follows(spending.sample(DRAWS, 1).unwrap().to_vec(), |x| 0.25 + 0.75 * wait.cdf(x));
}

#[test]
fn cdfs_hold_far_into_the_tails() {
    #[track_caller]
    fn close(got: rethinking::Result<rethinking::ndarray::Array1<f64>>, want: f64) {
        assert_near(got.unwrap()[0], want, 1e-12 * want.abs());
    }
    // The asymptotic series of Mills's ratio.
    let tail = |z: f64| {
        let series = 1.0 - z.powi(-2) + 3.0 * z.powi(-4);
        -z * z / 2.0 - (z * std::f64::consts::TAU.sqrt()).ln() + series.ln()
    };
    close(Normal::new(1, 2).log_survival(&[1001.0]), tail(500.0));
    close(HalfNormal::new(1).log_survival(&[500.0]), tail(500.0) + LN_2);
    close(LogNormal::new(500, 1).log_cdf(&[1.0]), tail(500.0));
    close(Weibull::new(2, 1).log_cdf(&[1e-200]), 2.0 * 1e-200f64.ln());
    close(Gamma::new(2, 1).log_survival(&[2000.0]), 2001f64.ln() - 2000.0);
    close(Poisson::new(2000).log_cdf(&[1.0]), 2001f64.ln() - 2000.0);
    close(Binomial::new(5000, 0.5).log_survival(&[4999.0]), -5000.0 * LN_2);
    close(Cauchy::new(0, 1).log_cdf(&[-1e100]), -(std::f64::consts::PI * 1e100).ln());
    close(Logistic::new(0, 1).log_cdf(&[-900.0]), -900.0);
    close(Laplace::new(0, 1).log_survival(&[900.0]), -900.0 - LN_2);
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
