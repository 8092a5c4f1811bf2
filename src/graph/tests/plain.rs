//! Mathematics that owes nothing to the graph: series, and hyper-dual numbers.

use std::ops::{Add, Mul};

/// The Bernoulli numbers of order 2, 4, ... 14.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// What Stirling's formula leaves of `ln_gamma`, and its three derivatives: by the asymptotic
/// series from 15 up, and below that by `ln_gamma(x) = ln_gamma(x + 1) - ln(x)`.
pub(super) fn stirling(x: f64) -> [f64; 4] {
    if x.is_nan() || x < 0.0 {
        return [f64::NAN; 4];
    }
    if x == 0.0 {
        return [1.0, -1.0, 1.0, -1.0].map(|sign| sign * f64::INFINITY);
    }
    if x < 15.0 {
        let log = if x < 1.0 { x.ln_1p() - x.ln() } else { x.recip().ln_1p() };
        let [d, d1, d2, d3] = stirling(x + 1.0);
        let product = x * (x + 1.0);
        return [
            d + ((x + 0.5) * log - 1.0),
            d1 + (log - (x + 0.5) / product),
            d2 + 0.5 / product / product,
            d3 - (2.0 * x + 1.0) / product / product / product,
        ];
    }
    BERNOULLI.iter().zip(1..).fold([0.0; 4], |[d, d1, d2, d3], (b, k)| {
        let n = f64::from(2 * k);
        let term = b * x.recip().powi(2 * k - 1);
        let third = (n + 1.0) * term / x / x / x;
        [d + term / (n * (n - 1.0)), d1 - term / n / x, d2 + term / x / x, d3 - third]
    })
}

/// The standard Normal CDF.
pub(super) fn phi(x: f64) -> f64 {
    libm::erfc(-x / std::f64::consts::SQRT_2) / 2.0
}

/// A value and its derivatives in three directions. Entry `k` is the mixed derivative in the
/// directions that are the bits of `k`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jet(pub(super) [f64; 8]);

impl Jet {
    pub(super) fn constant(value: f64) -> Self {
        Self([0.0; 8]).valued(value)
    }

    pub(super) fn value(self) -> f64 {
        self.0[0]
    }

    /// `f(self)`, given `f` and its three derivatives at the value.
    pub(super) fn through(self, [f, f1, f2, f3]: [f64; 4]) -> Self {
        let Self([_, a, b, ab, c, ac, bc, abc]) = self;
        let second = |xy: f64, x: f64, y: f64| f1 * xy + f2 * x * y;
        let third = f1 * abc + f2 * (a * bc + b * ac + c * ab) + f3 * a * b * c;
        Self([
            f,
            f1 * a,
            f1 * b,
            second(ab, a, b),
            f1 * c,
            second(ac, a, c),
            second(bc, b, c),
            third,
        ])
    }

    /// The same derivatives, with the value as `std` rounds it.
    pub(super) fn valued(mut self, value: f64) -> Self {
        self.0[0] = value;
        self
    }

    pub(super) fn exp(self) -> Self {
        self.through([self.value().exp(); 4])
    }

    pub(super) fn ln(self) -> Self {
        let x = self.value();
        self.through([x.ln(), 1.0 / x, -1.0 / (x * x), 2.0 / (x * x * x)])
    }

    pub(super) fn powf(self, n: f64) -> Self {
        let x = self.value();
        let falling = [1.0, n, n * (n - 1.0), n * (n - 1.0) * (n - 2.0)];
        self.through(std::array::from_fn(|k| falling[k] * x.powf(n - k as f64)))
    }

    pub(super) fn ln_gamma(self) -> Self {
        let x = self.value();
        let [_, d1, d2, d3] = stirling(x);
        let value = if x < 0.0 { f64::NAN } else { libm::lgamma(x) };
        let third = d3 - (1.0 + 1.0 / x) / (x * x);
        self.through([value, x.ln() - 0.5 / x + d1, 1.0 / x + 0.5 / (x * x) + d2, third])
    }

    pub(super) fn phi(self) -> Self {
        let x = self.value();
        let density = (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt();
        self.through([phi(x), density, -x * density, (x * x - 1.0) * density])
    }

    pub(super) fn tanh(self) -> Self {
        let t = self.value().tanh();
        let slope = 1.0 - t * t;
        self.through([t, slope, -2.0 * t * slope, (6.0 * t * t - 2.0) * slope])
    }
}

impl Add for Jet {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| self.0[k] + other.0[k]))
    }
}

impl Mul for Jet {
    type Output = Self;
    /// Leibniz's rule: each factor takes a subset of the directions.
    fn mul(self, other: Self) -> Self {
        Self(std::array::from_fn(|k| {
            (0..=k).filter(|own| own & !k == 0).map(|own| self.0[own] * other.0[k ^ own]).sum()
        }))
    }
}
