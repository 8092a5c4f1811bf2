use rand::RngExt;
use rand::distr::Open01;

use super::basic::{Basic, Centre, Edge};
use super::dist::Dist;
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use crate::expr::{Expr, Token, Vector};
use crate::graph::Sym;

distribution! {
    /// The ordered logistic distribution of the categories 1 to K: `dordlogit(phi, cutpoints)` in
    /// formulas.
    ///
    /// The K - 1 cutpoints rise, and `P(x <= k) = inv_logit(cutpoints[k] - phi)`. Cutpoints that are
    /// parameters are kept in order. A vector of them takes K from the outcome's greatest value, or
    /// from its declared [`levels`](crate::ModelBuilder::levels).
    OrderedLogit
}

impl OrderedLogit {
    /// The distribution whose cutpoints are a [`param_vector`](crate::ModelBuilder::param_vector).
    pub fn new(phi: impl Into<Expr>, cutpoints: Vector) -> Self {
        Self::with_cutpoints(phi, [Expr::leaf(Token::Name(cutpoints.0))])
    }

    /// The distribution with each cutpoint given by itself: the book's `c(a1, a2, a3)`.
    pub fn with_cutpoints(
        phi: impl Into<Expr>,
        cutpoints: impl IntoIterator<Item = impl Into<Expr>>,
    ) -> Self {
        let args = [phi.into()].into_iter().chain(cutpoints.into_iter().map(Into::into));
        Self(Dist::new(&FAMILY, args.collect()))
    }
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dordlogit", "ordered_logistic"],
    args: &[
        Arg { names: &["phi", "eta"], domain: Domain::Real, role: ArgRole::Rate },
        Arg { names: &["cutpoints", "a"], domain: Domain::Real, role: ArgRole::Rate },
    ],
    domain: Domain::Count,
    edges: [Edge::At(1.0), Edge::ArgCount],
    log_density,
    tails: Some(|x, args| {
        let room = (x - 1.0).pick(&args[1..]) - args[0];
        [-(-room).softplus(), -room.softplus()]
    }),
    centre: Centre::Mean(|args| {
        1.0 + args[0].graph().sum(args[1..].iter().map(|&cut| (args[0] - cut).inv_logit()))
    }),
    typical: None,
    draw: Some(|rng, args, out| {
        for (at, out) in out.iter_mut().enumerate() {
            let u: f64 = rng.sample(Open01);
            let latent = args[0][at] + (u / (1.0 - u)).ln();
            let cutpoints = args[1..].iter().map(|cutpoint| cutpoint[at]);
            let category = 1 + cutpoints.clone().filter(|&cutpoint| cutpoint < latent).count();
            *out = if cutpoints.is_sorted() { category as f64 } else { f64::NAN };
        }
    }),
};

/// `inv_logit(b) - inv_logit(a) = inv_logit(b) * inv_logit(-a) * (1 - exp(a - b))`, in which no
/// factor cancels. The first and last categories have one factor each.
fn log_density<'g>(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
    let phi = args[0];
    let cutpoints = &args[1..];
    let zero = x.constant(0.0);
    let has_lower = x.constant(1.0).less(x);
    let has_upper = x.less(x.constant(args.len() as f64));
    let lower = (has_lower * (x - 2.0)).pick(cutpoints);
    let upper = (x - 2.0 + has_upper).pick(cutpoints);
    let middle = has_lower * has_upper;
    // Parameters are kept in order by their transform; anything else is checked here.
    let free = cutpoints.iter().all(|cutpoint| cutpoint.as_param().is_some());
    let gaps = cutpoints
        .windows(2)
        .filter(|_| !free)
        .map(|pair| (pair[1] - pair[0]).guard(zero, x.constant(f64::INFINITY)));
    middle * (lower - upper + (middle - 1.0)).ln_1m_exp() + x.graph().sum(gaps)
        - has_upper * (phi - upper).softplus()
        - has_lower * (lower - phi).softplus()
}
