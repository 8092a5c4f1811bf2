//! One draw of a long multivariate Normal: a Gaussian process, or traits on a phylogeny.
//!
//! A latent one is `mean + L z`, with standard Normals `z` as its parameters. That never inverts
//! the covariance, which may be nearly singular. An observed one has its joint density, and each row
//! is scored given all the others (Bürkner, Gabry and Vehtari, 2021).

use std::sync::Arc;

use super::algebra::{check_symmetric, entrywise, product, scale, transpose};
use super::array::{Array, Structure};
use super::axis::{Axis, all_match, describe};
use super::dense::{self, apply, triangle, whole};
use super::entries::observing;
use super::normal::check_matrix;
use super::output::Output;
use super::part::Part;
use super::scope::Scope;
use super::value::{Value, along};
use crate::dist::{Dist, Joint};
use crate::error::{Result, err};
use crate::expr::{Dense, Element, Expr, Func, Handle, Index, Process, Token};
use crate::graph::Algebra;
use crate::model::{Line, Origin, Role};

/// A Normal whose covariance is `diag(sds) matrix diag(sds)`.
#[derive(Clone)]
struct Parts {
    axis: Axis,
    mean: Array,
    sds: Array,
    matrix: Array,
    /// Whether `matrix` is already the lower factor.
    is_factor: bool,
}

impl Parts {
    fn new(scope: &mut Scope<'_>, dist: &Dist, joint: Joint, axis: &Axis) -> Result<Self> {
        let mut vector = |arg: &Expr| {
            let vector = match scope.expand(arg)? {
                Value::Scalar(value) if scope.out.varies(&value) && axis.groups().is_some() => {
                    along(axis.clone(), value, &scope.out)
                }
                value => value.whole(&scope.out)?,
            };
            let axes = std::slice::from_ref(axis);
            if vector.axes.is_empty() || all_match(&vector.axes, axes) {
                return Ok(vector);
            }
            Err(vector.misfit(&format!("`{}` is {}", scope.out.owner, describe(axes))))
        };
        let mean = vector(&dist.args[0])?;
        let mut sds = vector(dist.args.get(2).unwrap_or(&1.into()))?;
        let mut matrix = scope.array(&dist.args[1])?;
        let out = &mut scope.out;
        check_matrix(out, joint, &matrix, axis.len())?;
        if sds.axes.is_empty() {
            let sd = sds.at(out, &[])?;
            out.keep_positive(&sd);
        }
        let is_factor = joint == Joint::NormalCholesky;
        if !is_factor {
            check_symmetric(out, &matrix, joint.name())?;
        }
        // A matrix that no parameter changes is factorised once.
        if let Structure::Scaled(factor, fixed) = matrix.structure.clone() {
            out.keep_positive(&factor);
            let sd = if is_factor { factor } else { factor.sqrt() };
            sds = binary(out, Func::Mul, &sds, &Array::scalar(sd))?;
            matrix = Array::clone(&fixed);
        }
        Ok(Self { axis: axis.clone(), mean, sds, matrix, is_factor })
    }

    fn factor(&self, out: &mut Output) -> Result<Arc<Dense>> {
        if self.is_factor {
            return whole(out, &self.matrix);
        }
        Ok(apply(Algebra::Cholesky(self.axis.len()), [triangle(out, &self.matrix)?]))
    }

    fn process(
        &self,
        out: &mut Output,
        line: Handle,
        deviations: &Array,
        is_observed: bool,
    ) -> Result<Process> {
        let mut covariance = self.matrix.clone();
        if self.is_factor {
            covariance = product(out, &covariance, &transpose(&covariance)?, "")?;
        }
        covariance.structure = Structure::General;
        let coordinates = covariance.reach.coordinates.clone();
        for axis in 0..2 {
            covariance = scale(out, &covariance, &self.sds, axis, "")?;
        }
        Ok(Process {
            name: out.owner.clone(),
            line,
            len: self.axis.len(),
            groups: self.axis.groups().map(Arc::from),
            deviations: whole(out, deviations)?,
            is_observed,
            covariance: triangle(out, &covariance)?,
            coordinates: coordinates.filter(|names| self.sds.axes.is_empty() && !names.is_empty()),
        })
    }
}

/// The parameters of `line`, which lie along `axis`.
pub(super) fn latent(
    scope: &mut Scope<'_>,
    line: &Line,
    prior: &Dist,
    joint: Joint,
    axis: &Axis,
) -> Result<Array> {
    let parts = Parts::new(scope, prior, joint, axis)?;
    let out = &mut scope.out;
    let len = axis.len();
    let standard = Dist::normal(0, 1);
    let mut noise = Line::new(&format!("{}#z", line.name), Role::Outcome(standard.clone()));
    noise.declared.origin = Origin::Noise;
    let noise = Part::push(out, noise, Some(&Axis::Count(len)), standard)?;

    let sizes = Algebra::Product { rows: len, inner: len, columns: 1 };
    let correlated = apply(sizes, [parts.factor(out)?, whole(out, &noise.array())?]);
    let correlated = dense::array(correlated, vec![axis.clone()]);

    // The sds stay outside the process, where they can be seen to multiply it.
    let standard = Parts { sds: Array::scalar(1.into()), ..parts.clone() };
    let process = Arc::new(standard.process(out, noise.handle, &correlated, false)?);
    let can_move = parts.sds.axes.is_empty() && process.coordinates.is_some();
    let own = axis.own(out.rows());
    let rule = move |out: &mut Output, index: &[Index]| {
        if can_move && index[0] == own && own.reads_table() {
            return Ok(Element::Process(process.clone(), own.clone()).into());
        }
        correlated.at(out, index)
    };
    let deviations = binary(out, Func::Mul, &parts.sds, &Array::new(vec![axis.clone()], rule))?;
    binary(out, Func::Add, &parts.mean, &deviations)
}

/// Expands the outcome on `line`, whose rows are one draw.
pub(super) fn observed(
    scope: &mut Scope<'_>,
    line: &Line,
    column: Expr,
    dist: &Dist,
    joint: Joint,
) -> Result<()> {
    if !matches!(joint, Joint::Normal | Joint::NormalCholesky) {
        let family = joint.name();
        let name = &line.name;
        return Err(err!(Shape, "`{family}` needs several columns, but `{name}` is one"));
    }
    let len = scope.out.rows();
    let axis = Axis::Count(len);
    let parts = Parts::new(scope, dist, joint, &axis)?;
    let out = &mut scope.out;
    let outcome = along(axis.clone(), column.clone(), out);
    let deviations = binary(out, Func::Sub, &outcome, &parts.mean)?;
    let residuals = binary(out, Func::Div, &deviations, &parts.sds)?;
    let residuals = whole(out, &residuals)?;

    let factor = parts.factor(out)?;
    let total = if parts.is_factor || parts.matrix.reach.is_fixed {
        apply(Algebra::DensityByFactor(len), [residuals.clone(), factor.clone()])
    } else {
        apply(Algebra::Density(len), [residuals.clone(), triangle(out, &parts.matrix)?])
    };
    let mut by_row = |array: &Array| array.at(out, &[Index::Row][..array.axes.len()]);
    let sd = by_row(&parts.sds)?;
    let mean = by_row(&parts.mean)?;
    let density = Expr::from(Element::Dense(total, Vec::new())) / len as f64 - sd.log();

    let left_out = apply(Algebra::LeaveOneOut(len), [residuals, factor.clone()]);
    let [error, spread] = [0, 1].map(|part| {
        let index = vec![(Index::At(part), 2), (Index::Row, len)];
        &sd * Expr::from(Element::Dense(left_out.clone(), index))
    });
    let conditional = Dist::normal(&column - error, spread);

    let line = observing(line.clone(), column, conditional);
    let handle = out.push(line)?;
    let process = Arc::new(parts.process(out, handle, &deviations, true)?);
    out.spec.lines[handle.line].declared.origin =
        Origin::Joint { density, mean, sd, factor, process };
    Ok(())
}

fn binary(out: &mut Output, func: Func, a: &Array, b: &Array) -> Result<Array> {
    entrywise(out, &Token::Call(func), func.name(), vec![a.clone(), b.clone()])
}
