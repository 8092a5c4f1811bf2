//! The builder's lines for vectors, matrices and values that were not seen.

use super::{Dim, Kind, ModelBuilder, Prefix, Role, Shape, Type};
use crate::dist::{
    Continuous, Dirichlet, Dist, Distribution, Joint, Lkj, MultiNormal, Multivariate,
};
use crate::expr::{ArrayExpr, Col, Defined, Expr, Handle, NamedArray, Param, Vector, col};

impl ModelBuilder {
    /// Declares a vector of `len` parameters that each have this prior: `vector[len]: name ~ prior`.
    pub fn param_array(
        &mut self,
        name: &str,
        len: impl Into<Dim>,
        prior: impl Continuous,
    ) -> NamedArray {
        self.typed(name, Type::new(Kind::Vector, [len.into()]), prior.dist().clone())
    }

    /// Declares a matrix of parameters that each have this prior. With two columns as its sizes, it
    /// has an effect for each pair of their groups.
    pub fn param_matrix(
        &mut self,
        name: &str,
        rows: impl Into<Dim>,
        columns: impl Into<Dim>,
        prior: impl Continuous,
    ) -> NamedArray {
        self.typed(
            name,
            Type::new(Kind::Matrix, [rows.into(), columns.into()]),
            prior.dist().clone(),
        )
    }

    /// Declares a vector of parameters that rise in turn, such as the means of a mixture.
    pub fn ordered(
        &mut self,
        name: &str,
        len: impl Into<Dim>,
        prior: impl Continuous,
    ) -> NamedArray {
        self.typed(name, Type::new(Kind::Ordered, [len.into()]), prior.dist().clone())
    }

    /// Declares `len` positive shares that sum to 1.
    pub fn simplex(&mut self, name: &str, len: impl Into<Dim>, prior: Dirichlet) -> NamedArray {
        self.typed(name, Type::new(Kind::Simplex, [len.into()]), prior.0)
    }

    /// Declares a correlation matrix among `size` quantities.
    pub fn correlation(&mut self, name: &str, size: impl Into<Dim>, prior: Lkj) -> NamedArray {
        self.typed(name, Type::new(Kind::Correlation, [size.into()]), Joint::Lkj.of([prior.0]))
    }

    /// Declares the lower Cholesky factor of a correlation matrix that has this prior.
    pub fn correlation_factor(
        &mut self,
        name: &str,
        size: impl Into<Dim>,
        prior: Lkj,
    ) -> NamedArray {
        let ty = Type::new(Kind::CorrelationFactor, [size.into()]);
        self.typed(name, ty, Joint::LkjCholesky.of([prior.0]))
    }

    /// Declares effects that are correlated within each group of `column`: the book's
    /// `c(a, b)[column] ~ multi_normal(...)`. They are non-centred for you.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let [a, b] = ["a", "b"].map(|name| m.param(name, Normal::new(0, 5)));
    /// let sds = m.param_array("sigma_cafe", 2, Exponential::new(1));
    /// let rho = m.correlation("Rho", 2, Lkj::new(2));
    /// let prior = MultiNormal::new([a, b], Covariance::scaled(rho, sds));
    /// let [a_cafe, b_cafe] = m.params_by(["a_cafe", "b_cafe"], "cafe", prior);
    /// m.observe("wait", Normal::new(a_cafe.by("cafe") + b_cafe.by("cafe") * col("afternoon"), 0.5));
    ///
    /// let line = "c(a_cafe, b_cafe)[cafe] ~ multi_normal(c(a, b), Rho, sigma_cafe)";
    /// assert!(m.build()?.to_string().contains(line));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn params_by<const K: usize>(
        &mut self,
        names: [&str; K],
        column: &str,
        prior: MultiNormal,
    ) -> [Vector; K] {
        self.together(names, &Role::Param(Shape::Group(column.to_owned()), prior.0)).map(Vector)
    }

    /// Declares a vector of `len` for each group of `column`, as the rows of a matrix: the book's
    /// `vector[len]: name[column] ~ multi_normal(...)`, or a simplex for each.
    pub fn param_rows(
        &mut self,
        name: &str,
        column: impl Into<Dim>,
        len: impl Into<Dim>,
        prior: impl Multivariate,
    ) -> NamedArray {
        let prior = prior.into_dist();
        let kind =
            if prior.joint() == Some(Joint::Dirichlet) { Kind::Simplex } else { Kind::Vector };
        self.typed(name, Type { each: vec![column.into()], ..Type::new(kind, [len.into()]) }, prior)
    }

    /// Declares one vector that is jointly Normal, such as a Gaussian process over the groups of a
    /// column, or with [`Dim::rows`] over the rows.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let mut m = Model::builder();
    /// let [etasq, rate] = ["etasq", "rate"].map(|name| m.param(name, Exponential::new(1)));
    /// let smooth = Covariance::matern_52(distances([col("year")]), etasq, rate).jitter(1e-9);
    /// let f = m.param_over("f", Dim::rows(), MultiNormal::centered(smooth));
    /// m.observe("storms", Poisson::new(f.by_row().exp()));
    /// assert!(m.build()?.to_string().contains("cov_Matern52(dist(year), etasq, rate, 1e-9)"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn param_over(
        &mut self,
        name: &str,
        over: impl Into<Dim>,
        prior: MultiNormal,
    ) -> NamedArray {
        self.typed(name, Type::new(Kind::Vector, [over.into()]), prior.0)
    }

    /// Declares a parameter with a value in each row, such as the truth behind a measurement:
    /// `name[i] ~ prior` in formulas.
    pub fn param_per_row(&mut self, name: &str, prior: impl Continuous) -> Param {
        Param(self.typed(name, Type::per_row(), prior.dist().clone()).0)
    }

    /// Says how a predictor with gaps is distributed, and gives it with its gaps provided for.
    ///
    /// The gaps of a continuous one become the parameters `{column}_impute`. A [`Bernoulli`] or
    /// [`Categorical`] one is summed out, even if the data have no such column, and
    /// `{column}_prob` reports the chances of its states in each gap.
    ///
    /// [`Bernoulli`]: crate::dist::Bernoulli
    /// [`Categorical`]: crate::dist::Categorical
    pub fn impute(&mut self, column: &str, distribution: impl Distribution) -> Col<'static> {
        self.push(column, Role::Outcome(distribution.dist().clone()));
        col(column)
    }

    /// Says how several columns are distributed together in each row: `c(W, E) ~ ...`. With one
    /// column and a [`MultiNormal`], its rows are one draw, as in a phylogenetic regression.
    pub fn observe_jointly<const K: usize>(
        &mut self,
        columns: [&str; K],
        likelihood: impl Multivariate,
    ) {
        self.together(columns, &Role::Outcome(likelihood.into_dist()));
    }

    /// Names a vector or matrix: `<<-` in formulas.
    pub fn define_array(&mut self, name: &str, value: impl Into<ArrayExpr>) -> NamedArray {
        let handle = self.push(name, Role::Define(value.into().0));
        self.spec.lines[handle.line].declared.whole = true;
        NamedArray(handle)
    }

    /// Names an expression, and reports it with the parameters: `transpars>` in formulas.
    pub fn report(&mut self, name: &str, value: impl Into<Expr>) -> Defined {
        let defined = self.define(name, value);
        self.spec.lines[defined.0.line].declared.prefix = Some(Prefix::Reported);
        defined
    }

    /// The same for a vector or matrix.
    pub fn report_array(&mut self, name: &str, value: impl Into<ArrayExpr>) -> NamedArray {
        let array = self.define_array(name, value);
        self.spec.lines[array.0.line].declared.prefix = Some(Prefix::Reported);
        array
    }

    fn typed(&mut self, name: &str, ty: Type, prior: Dist) -> NamedArray {
        let handle = self.push(name, Role::Param(Shape::Scalar, prior));
        self.spec.lines[handle.line].declared.ty = Some(ty);
        NamedArray(handle)
    }

    /// Adds lines that are one draw.
    fn together<const K: usize>(&mut self, names: [&str; K], role: &Role) -> [Handle; K] {
        let first = self.spec.lines.len();
        let handles = names.map(|name| self.push(name, role.clone()));
        for line in self.spec.lines[first..].iter_mut().filter(|_| K > 1) {
            line.declared.together = Some(first..first + K);
        }
        handles
    }
}
