//! The short form of the commonest model.

use super::{Model, ModelBuilder};
use crate::dist::{Continuous, Normal};
use crate::error::{Result, err};
use crate::expr::{Expr, Param};

/// A Normal likelihood with a linear mean, from [`Model::linear`].
#[derive(Clone, Debug)]
#[must_use]
pub struct LinearBuilder {
    builder: ModelBuilder,
    outcome: String,
    terms: Vec<Expr>,
    sigma: Option<Param>,
}

impl Model {
    /// Starts the model `outcome ~ dnorm(mu, sigma)`, where `mu` is a sum of terms.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let model = Model::linear("height")
    ///     .intercept("alpha", Normal::new(178, 20))
    ///     .term("beta", col("weight").center(), LogNormal::new(0, 1))
    ///     .sigma(Uniform::new(0, 50))
    ///     .build()?;
    /// assert!(model.to_string().contains("mu <- alpha + beta * center(weight)"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn linear(outcome: &str) -> LinearBuilder {
        LinearBuilder {
            builder: Self::builder(),
            outcome: outcome.to_owned(),
            terms: Vec::new(),
            sigma: None,
        }
    }
}

impl LinearBuilder {
    /// Adds the parameter `name` to the mean.
    pub fn intercept(mut self, name: &str, prior: impl Continuous) -> Self {
        self.terms.push(self.builder.param(name, prior).into());
        self
    }

    /// Adds the parameter `name` times `predictor` to the mean.
    pub fn term(mut self, name: &str, predictor: impl Into<Expr>, prior: impl Continuous) -> Self {
        self.terms.push(self.builder.param(name, prior) * predictor);
        self
    }

    /// Gives the prior of the standard deviation, `sigma`.
    pub fn sigma(mut self, prior: impl Continuous) -> Self {
        self.sigma = Some(self.builder.param("sigma", prior));
        self
    }

    /// Checks the model and finishes it.
    ///
    /// # Errors
    ///
    /// No prior for `sigma`, or any error of [`ModelBuilder::build`].
    pub fn build(mut self) -> Result<Model> {
        let sigma = self.sigma.ok_or_else(|| {
            err!(Model, "`sigma` has no prior; give one, as in `.sigma(Exponential::new(1))`")
                .naming(["sigma"])
        })?;
        let mu = self.builder.define("mu", self.terms.into_iter().sum::<Expr>());
        self.builder.observe(&self.outcome, Normal::new(mu, sigma));
        self.builder.build()
    }
}
