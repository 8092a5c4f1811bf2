//! Types that are left out, because a multivariate distribution gives them.

use super::inputs::Datum;
use super::scope::Scope;
use crate::dist::Joint;
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Expr, Token};
use crate::model::{Dim, Kind, Line, Shape, Spec, Type};

/// The type of each line: its own, or the one that its use in a multivariate Normal gives it.
pub(super) fn types(scope: &mut Scope<'_>) -> Result<Vec<Option<Type>>> {
    let model = scope.model;
    let mut types: Vec<_> = model.lines.iter().map(|line| line.declared.ty.clone()).collect();
    for line in &model.lines {
        let is_normal = matches!(joint_of(line), Some(Joint::Normal | Joint::NormalCholesky));
        let Some(size) = is_normal.then(|| size_of(scope, line)).transpose()?.flatten() else {
            continue;
        };
        let args = line.exprs();
        for (k, arg) in args.iter().enumerate().rev() {
            let Some(param) = untyped_param(model, arg) else { continue };
            let kind = match (k, joint_of(param)) {
                (1, Some(Joint::Lkj)) => Kind::Correlation,
                (1, Some(Joint::LkjCholesky)) => Kind::CorrelationFactor,
                (_, Some(Joint::Lkj | Joint::LkjCholesky)) => {
                    let error = err!(
                        Shape,
                        "`{}` is a correlation matrix, which comes second: the order is \
                         `multi_normal(mean, correlations, standard deviations)`",
                        param.name
                    );
                    return Err(error.naming([&line.name, &param.name]));
                }
                // One sd may serve all the points of a process.
                (2, _) if is_estimated(model, &args[1]) => Kind::Vector,
                (0, _) if param.shape() == Some(&Shape::Vector) => Kind::Vector,
                _ => continue,
            };
            types[param.handle.line].get_or_insert_with(|| Type::new(kind, [size.clone()]));
        }
    }
    Ok(types)
}

pub(super) fn joint_of(line: &Line) -> Option<Joint> {
    line.dist()?.joint()
}

/// How many entries one draw on `line` has, if its left side says.
fn size_of(scope: &mut Scope<'_>, line: &Line) -> Result<Option<Dim>> {
    if let Some(lines) = &line.declared.together {
        return Ok(Some(lines.len().into()));
    }
    if let Some(Token::Name(handle)) = line.declared.variate.as_ref().and_then(Expr::as_leaf) {
        let definition = &scope.model.lines[handle.line];
        let declared = definition.declared.ty.as_ref().filter(|ty| ty.dims.len() == 2);
        return Ok(declared.map(|ty| ty.dims[1].clone()).or(listed(&line.exprs()[0])));
    }
    if line.is_outcome() {
        return Ok(match scope.out.data.datum(&line.name)? {
            Datum::Columns(width) => Some(width.into()),
            _ => None,
        });
    }
    let declared = line.declared.ty.as_ref().and_then(|ty| ty.dims.last().cloned());
    Ok(declared.or(line.group().map(Dim::from)).or(listed(&line.exprs()[0])))
}

/// The number of items in `mean`, if it is written `c(...)`.
fn listed(mean: &Expr) -> Option<Dim> {
    match mean.tokens.last()? {
        Token::Array(ArrayFunc::List, count) => Some((*count).into()),
        _ => None,
    }
}

/// Whether `matrix` is a parameter, and not one in the data or worked out.
fn is_estimated(model: &Spec, matrix: &Expr) -> bool {
    let Some(Token::Name(handle)) = matrix.as_leaf() else { return false };
    model.lines[handle.line].shape().is_some()
}

fn untyped_param<'m>(model: &'m Spec, arg: &Expr) -> Option<&'m Line> {
    let Token::Name(handle) = arg.as_leaf()? else { return None };
    let line = &model.lines[handle.line];
    let is_untyped = matches!(line.shape()?, Shape::Scalar | Shape::Vector);
    (is_untyped && line.declared.ty.is_none() && line.declared.together.is_none()).then_some(line)
}
