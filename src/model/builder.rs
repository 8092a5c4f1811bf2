//! The typed way to write a model.

use std::sync::Arc;

use super::{Line, Model, Role, Shape, Spec};
use crate::dist::{Continuous, Dist, Likelihood, Observed, Remark};
use crate::error::Result;
use crate::expr::{Defined, Expr, Handle, Param, Vector};

/// Collects the lines of a model. No step fails; [`build`](Self::build) reports what is wrong.
#[derive(Clone, Debug, Default)]
pub struct ModelBuilder {
    pub(super) spec: Spec,
}

impl Model {
    /// Starts a model, to be written line by line.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let a = m.param_by("a", "species", Normal::new(0, 1.5));
    /// let b = m.param("b", Normal::new(0, 0.5));
    /// let p = m.define("p", (a.by("species") + b * col("dose")).inv_logit());
    /// m.observe("survived", Bernoulli::new(p));
    ///
    /// assert_eq!(m.build()?.to_string(), "\
    /// survived ~ dbern(p)
    /// logit(p) <- a[species] + b * dose
    /// a[species] ~ dnorm(0, 1.5)
    /// b ~ dnorm(0, 0.5)");
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn builder() -> ModelBuilder {
        ModelBuilder::default()
    }
}

impl ModelBuilder {
    /// Declares a scalar parameter and its prior.
    pub fn param(&mut self, name: &str, prior: impl Continuous) -> Param {
        Param(self.push(name, Role::Param(Shape::Scalar, prior.dist().clone())))
    }

    /// Declares a parameter with one entry for each distinct value of `column`, text or number:
    /// the book's `a[column] ~ prior`. The prior may use columns that are constant in each group.
    pub fn param_by(&mut self, name: &str, column: &str, prior: impl Continuous) -> Vector {
        Vector(self.push(name, Role::Param(Shape::Group(column.to_owned()), prior.dist().clone())))
    }

    /// Declares a vector parameter whose length follows from its use: as the coefficients of a
    /// [`Matrix`](crate::expr::Matrix), as cutpoints, or through numbered entries.
    pub fn param_vector(&mut self, name: &str, prior: impl Continuous) -> Vector {
        Vector(self.push(name, Role::Param(Shape::Vector, prior.dist().clone())))
    }

    /// Names an expression, so that [`link`](crate::link) can predict it. Naming a number makes a
    /// constant, such as the book's `xbar`.
    pub fn define(&mut self, name: &str, value: impl Into<Expr>) -> Defined {
        Defined(self.push(name, Role::Define(value.into())))
    }

    /// Says how the column `name` is distributed. A model may have several outcomes, and an outcome
    /// several likelihoods that each hold [`when`](Likelihood::when) a test does.
    pub fn observe(&mut self, name: &str, likelihood: impl Likelihood) {
        let Observed { mut dist, test, remarks } = likelihood.observed();
        if let Some(test) = &test {
            dist = Dist::cases(vec![(test.clone(), dist)]);
        }
        let joined = self
            .spec
            .outcome(name)
            .and_then(|line| Some((line.handle.line, line.dist()?.joined(&dist, Expr::from(1))?)));
        match joined {
            Some((line, dist)) => self.spec.lines[line].role = Role::Outcome(dist),
            None => {
                self.push(name, Role::Outcome(dist));
            }
        }
        for (remark, value) in remarks {
            self.remark(remark, name, value, test.as_ref());
        }
    }

    /// An outcome has one line for each kind of remark, so one that came with a `test` takes the
    /// rows that pass it, and leaves the rest as they were.
    fn remark(&mut self, remark: Remark, outcome: &str, mut value: Expr, test: Option<&Expr>) {
        if let Some((test, usual)) = test.zip(remark.usual()) {
            if let Some(earlier) = self.spec.remark(remark, outcome) {
                let at = earlier.handle.line;
                let joined = test.if_else(value, &earlier.exprs()[0]);
                self.spec.lines[at].role = Role::Define(joined);
                return;
            }
            value = test.if_else(value, usual);
        }
        self.push(&remark.line_name(outcome), Role::Define(value));
    }

    /// Declares the groups of `column` and their order, so that one with no rows keeps its prior.
    ///
    /// For a categorical or ordered outcome they are the categories 1, 2, ..., and for a Bernoulli one
    /// the failure and then the success. [`sim`](crate::sim) gives those numbers.
    pub fn levels(&mut self, column: &str, labels: impl IntoIterator<Item = impl ToString>) {
        self.spec
            .levels
            .push((column.to_owned(), labels.into_iter().map(|label| label.to_string()).collect()));
    }

    /// Checks the model and finishes it.
    ///
    /// # Errors
    ///
    /// A name declared twice, an unused parameter, a handle from another model, a constant argument
    /// outside its range, no outcome, or a model past the [`limits`](crate::limits).
    pub fn build(mut self) -> Result<Model> {
        self.spec.cut_cycles()?;
        self.spec.order = self.spec.check()?;
        Ok(Model(Arc::new(self.spec)))
    }

    pub(super) fn push(&mut self, name: &str, role: Role) -> Handle {
        let handle = Handle::new(self.spec.lines.len());
        self.spec.lines.push(Line { handle, ..Line::new(name, role) });
        handle
    }
}
