//! Mathematics that owes nothing to the graph: series, and hyper-dual numbers.

use std::ops::{Add, Mul};

/// The Bernoulli numbers of order 2, 4, ... 14.
const BERNOULLI: [f64; 7] =
    [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];

/// What Stirling's formula leaves of `ln_gamma`, and its two derivatives: by the asymptotic series
/// from 15 up, and below that by `ln_gamma(x) = ln_gamma(x + 1) - ln(x)`.
pub(super) fn stirling(x: f64) -> [f64; 3] {
    if x.is_nan() || x < 0.0 {
        return [f64::NAN; 3];
    }
    if x == 0.0 {
        return [f64::INFINITY, f64::NEG_INFINITY, f64::INFINITY];
    }
    if x < 15.0 {
        let log = if x < 1.0 { x.ln_1p() - x.ln() } else { x.recip().ln_1p() };
        let ([d, d1, d2], product) = (stirling(x + 1.0), x * (x + 1.0));
        return [
            d + ((x + 0.5) * log - 1.0),
            d1 + (log - (x + 0.5) / product),
            d2 + 0.5 / product / product,
        ];
    }
    BERNOULLI.iter().zip(1..).fold([0.0; 3], |[d, d1, d2], (b, k)| {
        let (n, term) = (f64::from(2 * k), b * x.recip().powi(2 * k - 1));
        [d + term / (n * (n - 1.0)), d1 - term / n / x, d2 + term / x / x]
    })
}

/// A value, its derivatives in two directions, and the mixed second derivative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Jet(pub(super) [f64; 4]);

impl Jet {
    pub(super) fn constant(value: f64) -> Self {
        Self([value, 0.0, 0.0, 0.0])
    }

    pub(super) fn value(self) -> f64 {
        self.0[0]
    }

    /// `f(self)`, given `f` and its two derivatives at the value.
    pub(super) fn through(self, [f, f1, f2]: [f64; 3]) -> Self {
        let Self([_, a, b, ab]) = self;
        Self([f, f1 * a, f1 * b, f1 * ab + f2 * a * b])
    }

    /// The same derivatives, with the value as `std` rounds it.
    pub(super) fn valued(mut self, value: f64) -> Self {
        self.0[0] = value;
        self
    }

    pub(super) fn exp(self) -> Self {
        self.through([self.value().exp(); 3])
    }

    pub(super) fn ln(self) -> Self {
        let x = self.value();
        self.through([x.ln(), 1.0 / x, -1.0 / (x * x)])
    }

    pub(super) fn powf(self, n: f64) -> Self {
        let x = self.value();
        self.through([x.powf(n), n * x.powf(n - 1.0), n * (n - 1.0) * x.powf(n - 2.0)])
    }

    pub(super) fn ln_gamma(self) -> Self {
        let x = self.value();
        let [_, d1, d2] = stirling(x);
        let value = if x < 0.0 { f64::NAN } else { libm::lgamma(x) };
        self.through([value, x.ln() - 0.5 / x + d1, 1.0 / x + 0.5 / (x * x) + d2])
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
    fn mul(self, Self([y, c, d, cd]): Self) -> Self {
        let Self([x, a, b, ab]) = self;
        Self([x * y, a * y + x * c, b * y + x * d, ab * y + a * d + b * c + x * cd])
    }
}
