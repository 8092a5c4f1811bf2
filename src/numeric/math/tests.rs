use std::f64::consts::{LN_2, PI, TAU};

use pulp::{Simd, WithSimd};
use rand::RngExt;

use crate::numeric::{dispatch, on_each_instruction_set};
use crate::random::stream;

/// Checks a kernel against a reference at every instruction set, and at NEON's two lanes.
macro_rules! check {
    ($kernel:ident, $inputs:expr, $reference:expr, $ulps:expr) => {{
        struct Apply<'a>(&'a [f64]);

        impl WithSimd for Apply<'_> {
            type Output = Vec<f64>;

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
                let mut values = self.0.to_vec();
                for chunk in values.chunks_mut(S::F64_LANES) {
                    let result = super::$kernel(simd, simd.partial_load_f64s(chunk));
                    simd.partial_store_f64s(chunk, result);
                }
                values
            }
        }

        let inputs: &[f64] = &$inputs;
        let compare = |results: Vec<f64>| {
            for (&x, got) in inputs.iter().zip(results) {
                let want: f64 = $reference(x);
                assert!(within(got, want, $ulps), "at {x:e}: {got:e} is not {want:e}");
            }
        };
        on_each_instruction_set(|| compare(dispatch(Apply(inputs))));
        compare(Apply(inputs).with_simd(pulp::Scalar128b));
    }};
}

fn within(got: f64, want: f64, ulps: u64) -> bool {
    if got.is_nan() || want.is_nan() {
        return got.is_nan() && want.is_nan();
    }
    let allowed = if got.is_finite() && want.is_finite() { ulps } else { 0 };
    got.to_bits().abs_diff(want.to_bits()) <= allowed
}

/// Special values, numbers of every magnitude, and many more within each of `ranges`.
fn inputs(ranges: &[(f64, f64)]) -> Vec<f64> {
    let mut rng = stream(1, "math", 0);
    let edges = [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 0.5, 1.0, 2.0, 4.0, 1e12, f64::MAX];
    let mut all = vec![f64::NAN, f64::INFINITY, f64::NEG_INFINITY];
    all.extend(edges.iter().flat_map(|&x| [x, -x, x.next_up(), x.next_down(), -x.next_down()]));
    all.extend((0..20_000).map(|_| f64::from_bits(rng.random())));
    for &(low, high) in ranges {
        all.extend((0..20_000).map(|_| rng.random_range(low..high)));
    }
    all
}

#[test]
fn exponentials_match_std() {
    let x = inputs(&[(-750.0, -700.0), (-40.0, 40.0), (-1.0, 1.0), (709.0, 711.0)]);
    check!(exp, x, f64::exp, 1);
    check!(exp_m1, x, f64::exp_m1, 2);
}

#[test]
fn logarithms_and_roots_match_std() {
    let mut x = inputs(&[(-1.0, 4.0), (0.999, 1.001), (-1e-3, 1e-3), (0.0, 1e-308), (0.0, 1e19)]);
    check!(ln, x, f64::ln, 1);
    check!(ln_1p, x, f64::ln_1p, 2);
    check!(sqrt, x, f64::sqrt, 0);
    x.retain(|x| x.is_nan() || (x.is_sign_positive() && *x <= 1.0));
    check!(ln_1p_unit, x, f64::ln_1p, 2);
}

#[test]
fn sines_and_tangents_match_std() {
    let mut x = inputs(&[(-7.0, 7.0), (-1e3, 1e3), (1e5, 2e6), (1e8, 2e9)]);
    // Next to a multiple of pi / 2, the reduction cancels nearly every digit.
    x.extend((1..1_000_000).step_by(97).map(|k| f64::from(k) * (PI / 2.0)));
    check!(sin, x, f64::sin, 2);
    check!(cos, x, f64::cos, 2);
    check!(tanh, x, f64::tanh, 4);
}

#[test]
fn ln_gamma_matches_libm() {
    let x = inputs(&[(0.0, 5.0), (0.999, 1.001), (1.999, 2.001), (4.0, 200.0)]);
    check!(ln_gamma, x, |x| if x < 0.0 { f64::NAN } else { libm::lgamma(x) }, 8);
    check!(ln_gamma, [1.0, 2.0], |_| 0.0, 0);
}

/// The remainder's derivative of this `order`: the series in Bernoulli numbers from 30 up, and the
/// recurrence, with its own series where it would cancel, below that.
fn remainder(x: f64, order: usize) -> f64 {
    if x.is_nan() || x < 0.0 {
        return f64::NAN;
    }
    let sign = [1.0, -1.0, 1.0][order];
    if x == 0.0 {
        return sign * f64::INFINITY;
    }
    // The size of the derivative of `y^-power`.
    let term = |y: f64, power: f64| {
        [1.0, power, power * (power + 1.0)][order] * y.powf(-power - order as f64)
    };
    if x >= 30.0 {
        let bernoulli =
            [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0];
        let terms = bernoulli.iter().zip([1.0, 3.0, 5.0, 7.0, 9.0, 11.0]).rev();
        return sign * terms.map(|(b, p)| b / (p * (p + 1.0)) * term(x, p)).sum::<f64>();
    }
    let step = if x >= 0.5 {
        let powers = (1..40).rev().map(|k| f64::from(2 * k));
        (-2f64).powi(order as i32) * powers.map(|p| term(2.0 * x + 1.0, p) / (p + 1.0)).sum::<f64>()
    } else {
        let (log, product) = (x.ln_1p() - x.ln(), x * (x + 1.0));
        [(x + 0.5) * log - 1.0, log - (x + 0.5) / product, 0.5 / product / product][order]
    };
    step + remainder(x + 1.0, order)
}

#[test]
fn stirling_remainders_match_their_series() {
    let x: Vec<_> = inputs(&[(0.0, 3.0), (0.0, 100.0)]);
    let x: Vec<_> = x.iter().take(53).chain(x.iter().step_by(40)).copied().collect();
    // The step from below 1 cancels five bits.
    check!(stirling, x, |x| remainder(x, 0), 48);
    check!(stirling_1, x, |x| remainder(x, 1), 48);
    check!(stirling_2, x, |x| remainder(x, 2), 16);
}

#[test]
fn stirling_remainders_match_closed_forms() {
    const EULER: f64 = 0.577_215_664_901_532_9;
    check!(stirling, [0.5], |_| (1.0 - LN_2) / 2.0, 16);
    check!(stirling, [1.0], |_| 1.0 - TAU.ln() / 2.0, 16);
    check!(stirling_1, [1.0], |_| 0.5 - EULER, 16);
    check!(stirling_2, [1.0], |_| PI * PI / 6.0 - 1.5, 16);
    assert!(within(super::stirling(pulp::Scalar, 1e12), 1.0 / 12e12, 4));
}
