//! Expands each line of a model in turn.

use super::algebra::repeat;
use super::array::Array;
use super::axis::{Axis, all_match, describe};
use super::infer::{joint_of, types};
use super::inputs::{Inputs, Reader};
use super::output::Output;
use super::report::{Quantity, quantity};
use super::scope::Scope;
use super::value::{Value, along};
use super::{entries, gaps, joint, process};
use crate::data::Data;
use crate::dist::{Dist, Joint};
use crate::error::{Result, err};
use crate::expr::{Expr, Index, Token};
use crate::model::{Kind, Line, Prefix, Role, Spec, Type};

/// A model with its vectors and matrices written out.
#[derive(Debug)]
pub(crate) struct Expansion {
    pub(crate) spec: Spec,
    /// The lines of parameters, in the order in which they are laid out.
    pub(crate) layout: Vec<usize>,
    /// The parameters, the definitions that are reported, and what fills gaps.
    pub(crate) reported: Vec<Quantity>,
    pub(crate) inputs: Inputs,
}

/// Whether `model` is more than plain lines on the complete columns of `data`.
pub(crate) fn is_needed(model: &Spec, data: &Data) -> bool {
    let is_beside = |name: &str| data.find(name).is_none() && data.has(name);
    let is_special = |line: &Line| {
        data.key_of(&line.name).is_some()
            || gaps::may_be_unknown(model, line)
                && data.find(&line.name).is_none_or(|column| column.missing() > 0)
    };
    model.has_arrays()
        || model.column_names().into_iter().any(is_beside)
        || model.outcomes().any(is_special)
}

/// Expands `model` for `data`, or with no data for the `inputs` that were kept from them. An error
/// has the line that it is about first among its names.
pub(crate) fn expand(model: &Spec, data: Option<&Data>, inputs: Inputs) -> Result<Expansion> {
    let mut scope = Scope::new(model, Output::new(model, Reader::new(data, inputs)));
    scope.out.data.digest(model.column_names());
    gaps::label_states(&mut scope)?;
    let types = types(&mut scope)?;
    for line in model.in_order() {
        if scope.values[line.handle.line].is_none() {
            scope.out.start(line);
            expand_line(&mut scope, line, types[line.handle.line].as_ref())
                .map_err(|error| error.within(format!("in `{}`", line.name)).about(&line.name))?;
        }
    }
    let mut out = scope.out;
    let mut reported = Vec::new();
    let is_reported =
        |line: &&Line| line.declared.prefix.is_some_and(|prefix| prefix != Prefix::Data);
    for line in model.params().chain(model.lines.iter().filter(is_reported)) {
        let Some(value) = scope.values[line.handle.line].take() else { continue };
        out.start(line);
        reported.push(match out.spec.lines[line.handle.line].shape() {
            Some(_) => Quantity::Params(line.handle),
            None => {
                quantity(&mut out, &line.name, value).map_err(|error| error.about(&line.name))?
            }
        });
    }
    out.spec.lines.iter().try_for_each(|line| out.spec.check_remark(line))?;
    out.spec.order = out.spec.expanded_order()?;
    reported.extend(gaps::fill(model, &mut out)?);
    Ok(Expansion { layout: out.layout(), spec: out.spec, reported, inputs: out.data.kept })
}

fn expand_line(scope: &mut Scope<'_>, line: &Line, ty: Option<&Type>) -> Result<()> {
    let model = scope.model;
    if let (Some(members), Some(dist)) = (&line.declared.together, line.dist()) {
        return expand_together(scope, model.lines[members.clone()].to_vec(), dist);
    }
    let mut axes = Vec::new();
    for dim in ty.iter().flat_map(|ty| ty.each.iter().chain(&ty.dims)) {
        axes.push(scope.axis(dim)?);
    }
    if let Some(column) = line.group() {
        axes.push(scope.groups(column)?);
    }
    scope.own_axis = axes.first().cloned().filter(|axis| !axis.is_rows(scope.out.rows()));
    let value = match &line.role {
        Role::Define(expr) => definition(scope, line, expr, ty, axes)?,
        Role::Param(_, prior) => parameter(scope, line, prior, ty, axes)?,
        Role::Outcome(dist) => {
            scope.own_axis = None;
            outcome(scope, line, dist)?;
            Value::Scalar(Expr::leaf(Token::Column(line.name[..].into())))
        }
    };
    scope.values[line.handle.line] = Some(match value {
        Value::Array(array) => Value::Array(array.named(&line.name)),
        other => other,
    });
    Ok(())
}

/// Expands an outcome that stands alone left of `~`.
fn outcome(scope: &mut Scope<'_>, line: &Line, dist: &Dist) -> Result<()> {
    let left = match &line.declared.variate {
        Some(definition) => scope.expand(definition)?,
        None => Value::of_data(&mut scope.out, &line.name[..].into())?,
    };
    match (left, dist.joint()) {
        (Value::Scalar(_), None) if line.declared.variate.is_none() => {
            entries::column(scope, line, dist)
        }
        (Value::Scalar(value), Some(joint))
            if matches!(value.as_leaf(), Some(Token::Column(_))) =>
        {
            process::observed(scope, line, value, dist, joint)
        }
        (left, None) => {
            let left = left.whole(&scope.out)?;
            entries::outcomes(scope, line, dist, &left)
        }
        (left, Some(_)) => {
            let left = left.whole(&scope.out)?;
            joint::rows_of(scope, line, dist, &left)
        }
    }
}

/// Expands the `lines` left of one multivariate distribution.
fn expand_together(scope: &mut Scope<'_>, lines: Vec<Line>, dist: &Dist) -> Result<()> {
    scope.own_axis = None;
    if lines[0].is_outcome() {
        let mut values = Vec::new();
        for line in &lines {
            let value = match &line.declared.variate {
                Some(definition) => scope.expand(definition)?,
                None => Value::of_data(&mut scope.out, &line.name[..].into())?,
            };
            values.push(value.clone().scalar(&mut scope.out, "a name in `c(...)`")?);
            scope.values[line.handle.line] = Some(value);
        }
        return joint::outcomes(scope, lines, values, dist);
    }
    let each =
        match (lines[0].group(), lines[0].declared.ty.as_ref().and_then(|ty| ty.each.first())) {
            (Some(column), _) => Some(scope.groups(column)?),
            (None, Some(dim)) => Some(scope.axis(dim)?),
            (None, None) => None,
        };
    let parts = joint::effects(scope, lines.clone(), dist, each.as_ref())?;
    for (line, part) in lines.iter().zip(parts) {
        scope.values[line.handle.line] = Some(match each {
            Some(_) => Value::Array(part.array().named(&line.name)),
            None => Value::Scalar(part.at(None)),
        });
    }
    Ok(())
}

fn parameter(
    scope: &mut Scope<'_>,
    line: &Line,
    prior: &Dist,
    ty: Option<&Type>,
    mut axes: Vec<Axis>,
) -> Result<Value> {
    let joint = joint_of(line);
    let name = &line.name;
    if axes.is_empty() && joint.is_some() {
        // A Dirichlet has the length of its argument, and a Normal that of its covariance.
        let sizer = &prior.args[usize::from(prior.args.len() > 1)];
        axes.extend(scope.array(sizer)?.axes.last().cloned());
    }
    let kind = match (ty.map(|ty| ty.kind), joint) {
        (Some(Kind::Matrix | Kind::Real), Some(Joint::Normal | Joint::NormalCholesky)) => {
            Kind::Vector
        }
        (Some(kind), _) => kind,
        (None, Some(Joint::Lkj)) => Kind::Correlation,
        (None, Some(Joint::LkjCholesky)) => Kind::CorrelationFactor,
        (None, _) => Kind::Vector,
    };
    let is_free = matches!(kind, Kind::Real | Kind::Vector | Kind::Matrix);
    let array = match &axes[..] {
        [] if joint.is_none() => return entries::single(scope, line),
        [_] if joint.is_none() && kind == Kind::Ordered => {
            entries::parameters(scope, line, prior, axes)?
        }
        _ if joint.is_none() && is_free => entries::parameters(scope, line, prior, axes)?,
        [axis] => joint::array(scope, line, prior, kind, None, axis)?,
        [each, axis] => joint::array(scope, line, prior, kind, Some(each), axis)?,
        [] => {
            let kind = kind.name();
            return Err(err!(
                Shape,
                "nothing gives its size; declare it, as in `{kind}[2]: {name}`"
            ));
        }
        _ => return Err(err!(Shape, "a `{}` takes at most one subscript", kind.name())),
    };
    Ok(Value::Array(array))
}

fn definition(
    scope: &mut Scope<'_>,
    line: &Line,
    expr: &Expr,
    ty: Option<&Type>,
    mut axes: Vec<Axis>,
) -> Result<Value> {
    if ty.is_some_and(|ty| ty.kind.is_square()) {
        axes.extend(axes.last().cloned());
    }
    let mut value = scope.expand(expr)?;
    let out = &mut scope.out;
    let rows = out.rows();
    if let Value::Row(_) = value {
        value = Value::Array(value.array(out)?);
    }
    // Whatever has one value in each row keeps its name, so that it can be predicted.
    let by_row = match &value {
        Value::Scalar(value) => Some(value.clone()),
        Value::Array(array) if matches!(&array.axes[..], [axis] if axis.is_rows(rows)) => {
            Some(array.at(out, &[Index::Row])?)
        }
        _ => None,
    };
    if let Some(by_row) = by_row {
        let own = Line { handle: line.handle, ..Line::new(&line.name, Role::Define(by_row)) };
        let named = Expr::leaf(Token::Name(out.push(own)?));
        // A column keeps its own name, so that it can still index, or stand left of `~`.
        if let Value::Scalar(value) = &mut value
            && !matches!(value.as_leaf(), Some(Token::Column(_)))
        {
            *value = named;
        }
    }
    if axes.is_empty() {
        return Ok(value);
    }
    let array = match value {
        Value::Scalar(value) if out.varies(&value) => match &axes[..] {
            [axis] if axis.is_rows(rows) => return Ok(Value::Scalar(value)),
            [axis] if axis.groups().is_some() => along(axis.clone(), value, out),
            _ => Value::Scalar(value).whole(out)?,
        },
        Value::Scalar(value) => {
            let spread = |array: Array, axis: &Axis| repeat(&array, array.axes.len(), axis.clone());
            axes.iter().try_fold(Array::scalar(value), spread)?
        }
        value => value.array(out)?,
    };
    if !all_match(&axes, &array.axes) {
        let declared = format!("`{}` is declared as {}", line.name, describe(&axes));
        return Err(err!(Shape, "{declared}, but its value is {}", describe(&array.axes)));
    }
    let mut array = array;
    for (own, declared) in array.axes.iter_mut().zip(axes) {
        if declared.groups().is_some() {
            *own = declared;
        }
    }
    Ok(Value::Array(array))
}
