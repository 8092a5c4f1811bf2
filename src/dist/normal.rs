use pulp::{Simd, WithSimd};

use super::basic::{Basic, Centre, Edge, finite_or_nan};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use crate::graph::{Op, Sym};
use crate::numeric::dispatch;
use crate::numeric::math::LN_SQRT_2PI;
use crate::random::fill_normal;

distribution! {
    /// The Normal, or Gaussian, distribution: `dnorm(mean, sd)` in formulas.
    ///
    /// `sd` is positive. The density is `exp(-z^2 / 2) / (sd * sqrt(2 * pi))` with
    /// `z = (x - mean) / sd`, for any `x`.
    Normal(mean, sd): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dnorm", "normal"],
    args: &[
        Arg { names: &["mean", "mu"], domain: Domain::Real, role: ArgRole::Location },
        Arg { names: &["sd", "sigma"], domain: Domain::Positive, role: ArgRole::Scale },
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| log_density(x, args[0], args[1]),
    tails: Some(|x, args| tails((x - args[0]) / args[1])),
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| (args[0], args[1])),
    draw: Some(|rng, args, out| {
        fill_normal(rng, out);
        dispatch(Place { scores: out, means: args[0], sds: args[1] });
    }),
};

/// Takes standard scores to draws, in a loop that is compiled for the widest vectors.
struct Place<'a> {
    scores: &'a mut [f64],
    means: &'a [f64],
    sds: &'a [f64],
}

impl WithSimd for Place<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let len = self.scores.len();
        let (means, sds) = (&self.means[..len], &self.sds[..len]);
        for k in 0..len {
            self.scores[k] = finite_or_nan(means[k] + sds[k] * self.scores[k]);
        }
    }
}

pub(super) fn log_density<'g>(x: Sym<'g>, mean: Sym<'g>, sd: Sym<'g>) -> Sym<'g> {
    -0.5 * ((x - mean) / sd).square() - (sd.ln() + LN_SQRT_2PI)
}

/// At the standard score `z`.
pub(super) fn tails(z: Sym<'_>) -> [Sym<'_>; 2] {
    [z, -z].map(|z| z.unary(Op::LnNormalCdf))
}
