use super::basic::{Basic, Centre, Edge};
use super::dist::Dist;
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use crate::expr::{Expr, Token};

distribution! {
    /// A log density of your own: `custom(expression)` or `custom(expression, lower, upper)` in
    /// formulas.
    ///
    /// It is differentiated like any other, but cannot be drawn from. Keep every term that depends
    /// on a parameter, and the constants too if the model is to be compared with others.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let scale = m.param("scale", Exponential::new(1));
    /// let rayleigh = Custom::new(|x| (&x / scale.pow(2)).log() - (&x / scale).pow(2) / 2);
    /// m.observe("speed", rayleigh.between(0, f64::INFINITY));
    /// assert!(m.build()?.to_string().starts_with("speed ~ custom(log(speed / scale^2)"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    Custom: Continuous
}

impl Custom {
    /// The distribution whose log density at `x` is `log_density(x)`, for any `x`.
    pub fn new(log_density: impl FnOnce(Expr) -> Expr) -> Self {
        let args = vec![
            log_density(Expr::leaf(Token::This)),
            f64::NEG_INFINITY.into(),
            f64::INFINITY.into(),
        ];
        Self(Dist::new(&FAMILY, args))
    }

    /// The same, with its support from `lower` to `upper`. Either may be infinite.
    #[must_use]
    pub fn between(mut self, lower: impl Into<Expr>, upper: impl Into<Expr>) -> Self {
        self.0.args.splice(1.., [lower.into(), upper.into()]);
        self
    }

    /// Declares that the outcome is a count, and the expression its log probability:
    /// `custom_discrete` in formulas. Its values are then checked, and its scores compare with those
    /// of other discrete families.
    pub fn discrete(self) -> CustomDiscrete {
        CustomDiscrete(Dist::new(&DISCRETE, self.0.args))
    }
}

distribution! {
    /// A log probability of your own, from [`Custom::discrete`].
    CustomDiscrete
}

pub(crate) static DISCRETE: Basic =
    Basic { names: &["custom_discrete"], domain: Domain::Count, typical: None, ..FAMILY };

pub(crate) static FAMILY: Basic = Basic {
    names: &["custom"],
    args: &[
        Arg { names: &["log_density"], domain: Domain::Extended, role: ArgRole::Rate },
        Arg { names: &["lower"], domain: Domain::Extended, role: ArgRole::Rate },
        Arg { names: &["upper"], domain: Domain::Extended, role: ArgRole::Rate },
    ],
    domain: Domain::Real,
    edges: [Edge::Arg(1), Edge::Arg(2)],
    log_density: |_, args| args[0],
    tails: None,
    centre: Centre::Unknown,
    typical: Some(|_| (0.0, 1.0)),
    draw: None,
};
