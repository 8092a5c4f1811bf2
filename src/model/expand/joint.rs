//! Lines with a multivariate distribution.

use super::algebra::{SMALL_SIDE, check_side};
use super::array::{Array, Structure, plain};
use super::axis::Axis;
use super::constrained::{correlation, dirichlet_conditionals, simplex, spread};
use super::entries::observing;
use super::normal::{conditionals, factor};
use super::output::Output;
use super::part::{Part, named_part};
use super::process;
use super::scope::Scope;
use super::value::Value;
use crate::dist::{Dist, Joint, flat};
use crate::error::{Result, err};
use crate::expr::{Expr, Index, Token};
use crate::model::{Kind, Line, Role};

/// Expands a vector or matrix of parameters that has a constraint or a multivariate `prior`. Its
/// type is `kind` on `axis`, and there may be one for `each` position of another axis.
pub(super) fn array(
    scope: &mut Scope<'_>,
    line: &Line,
    prior: &Dist,
    kind: Kind,
    each: Option<&Axis>,
    axis: &Axis,
) -> Result<Array> {
    let joint = prior.joint();
    // Flat on a simplex or on correlations is a Dirichlet or an LKJ of 1.
    let is_flat = prior.family.is(&flat::FAMILY);
    let first = prior.args.first().cloned().unwrap_or(1.into());
    match (kind, joint) {
        (Kind::Simplex | Kind::Vector, _) if is_flat || joint == Some(Joint::Dirichlet) => {
            let alpha = own_entries(scope, &first, each, axis.len(), "as many in `alpha`")?;
            simplex(&mut scope.out, line, each, axis, &alpha)
        }
        (Kind::Correlation, Some(Joint::Lkj))
        | (Kind::CorrelationFactor, Some(Joint::LkjCholesky))
        | (Kind::Correlation | Kind::CorrelationFactor, None)
            if each.is_none() && (is_flat || joint.is_some()) =>
        {
            let eta = scope.expand(&first)?.scalar(&mut scope.out, "`eta`")?;
            let eta = scope.out.share(eta)?;
            correlation(&mut scope.out, line, axis, &eta, kind == Kind::CorrelationFactor)
        }
        (Kind::Vector, Some(joint @ (Joint::Normal | Joint::NormalCholesky))) => {
            if each.is_none() && is_process(scope, prior, axis)? {
                return process::latent(scope, line, prior, joint, axis);
            }
            let part = |k: usize| {
                let labels: Vec<_> =
                    each.map(|_| None).into_iter().chain([Some(axis.label(k))]).collect();
                named_part(line, &labels)
            };
            check_side(axis.len())?;
            let parts = effects(scope, (0..axis.len()).map(part).collect(), prior, each)?;
            let long = each.map(|_| 0);
            let axes = each.into_iter().chain([axis]).cloned().collect();
            Ok(Array::written_out(axes, long, move |_, index| {
                Ok(parts[plain(&index[index.len() - 1])].at(long.map(|long| &index[long])))
            }))
        }
        _ => {
            let suits = match kind {
                _ if each.is_some() && kind != Kind::Simplex => "no subscript after its name",
                Kind::Simplex => "`dirichlet`",
                Kind::Correlation => "`lkj_corr`",
                Kind::CorrelationFactor => "`lkj_corr_cholesky`",
                _ => "a distribution of one number, such as `dnorm`",
            };
            let name = &line.name;
            let kind = kind.name();
            let given = prior.family.name();
            Err(err!(Shape, "`{name}` is a `{kind}` with the prior `{given}`, but takes {suits}"))
        }
    }
}

/// Whether one draw from `prior` is a process, and not a few correlated numbers.
fn is_process(scope: &mut Scope<'_>, prior: &Dist, axis: &Axis) -> Result<bool> {
    let matrix = scope.array(&prior.args[1])?;
    let is_correlation = matches!(matrix.structure, Structure::Correlation(_));
    Ok(axis.len() > SMALL_SIDE || !(is_correlation || matrix.reach.is_fixed))
}

/// Expands `lines` of parameters that are jointly Normal, once or for `each` position of an axis.
pub(super) fn effects(
    scope: &mut Scope<'_>,
    lines: Vec<Line>,
    prior: &Dist,
    each: Option<&Axis>,
) -> Result<Vec<Part>> {
    let Some(joint @ (Joint::Normal | Joint::NormalCholesky)) = prior.joint() else {
        let name = &lines[0].name;
        let given = prior.family.name();
        return Err(err!(Shape, "`{given}` is of one vector or matrix; declare `{name}` as one"));
    };
    let means = own_entries(scope, &prior.args[0], each, lines.len(), "as many means")?;
    let args = prior.args[1..].iter().map(|arg| scope.array(arg)).collect::<Result<Vec<_>>>()?;
    let order: Vec<usize> = (0..lines.len()).collect();
    let factor = factor(&mut scope.out, joint, &args, &order)?;
    let own = each.map(|axis| axis.own(scope.out.rows()));
    let mut parts = Vec::new();
    conditionals(&mut scope.out, &means, &factor, |out, k, prior| {
        let part = Part::push(out, lines[k].clone(), each, prior)?;
        parts.push(part.clone());
        Ok(part.at(own.as_ref()))
    })?;
    Ok(parts)
}

/// Expands the outcome on `line`, whose `matrix` has one draw of `dist` in each row.
pub(super) fn rows_of(
    scope: &mut Scope<'_>,
    line: &Line,
    dist: &Dist,
    matrix: &Array,
) -> Result<()> {
    let rows = scope.out.rows();
    let columns = match &matrix.axes[..] {
        [own, columns] if own.is_rows(rows) => columns,
        _ => {
            let family = dist.family.name();
            let needs = format!("`{family}` is of a column, or of a matrix with {rows} rows");
            return Err(matrix.misfit(&needs));
        }
    };
    check_side(columns.len())?;
    let part = |k: usize| named_part(line, &[None, Some(columns.label(k))]);
    let value = |k: usize| matrix.at(&mut scope.out, &[Index::Row, Index::At(k)]);
    let values = (0..columns.len()).map(value).collect::<Result<_>>()?;
    outcomes(scope, (0..columns.len()).map(part).collect(), values, dist)
}

/// Expands `lines` whose `columns` have one draw of `dist` in each row.
pub(super) fn outcomes(
    scope: &mut Scope<'_>,
    lines: Vec<Line>,
    columns: Vec<Expr>,
    dist: &Dist,
) -> Result<()> {
    let family = dist.family.name();
    let rows = Axis::Count(scope.out.rows());
    let mut pushed = Vec::new();
    let mut declare = |out: &mut Output, k: usize, dist: Dist| {
        let line = observing(lines[k].clone(), columns[k].clone(), dist);
        if line.name != lines[k].name && out.spec.find(&line.name).is_some() {
            let name = &line.name;
            return Err(err!(Model, "`{name}` has two distributions; remove one").naming([name]));
        }
        pushed.push(out.push(line)?.line);
        Ok(columns[k].clone())
    };
    let first = own_entries(scope, &dist.args[0], Some(&rows), lines.len(), "an argument as long")?;
    match dist.joint() {
        Some(joint @ (Joint::Normal | Joint::NormalCholesky)) => {
            let args = dist.args[1..].iter().map(|arg| scope.array(arg));
            let args = args.collect::<Result<Vec<_>>>()?;
            let order = causal_order(&scope.out, &columns, &first);
            let factor = factor(&mut scope.out, joint, &args, &order)?;
            let means: Vec<Expr> = order.iter().map(|&k| first[k].clone()).collect();
            conditionals(&mut scope.out, &means, &factor, |out, k, dist| {
                declare(out, order[k], dist)
            })?;
        }
        Some(Joint::Dirichlet) => {
            for (k, dist) in dirichlet_conditionals(&columns, &first).into_iter().enumerate() {
                let _ = declare(&mut scope.out, k, dist)?;
            }
        }
        _ => return Err(err!(Model, "`{family}` is a prior, and not a distribution of columns")),
    }
    let drawn: Vec<&str> = pushed.iter().map(|&at| &scope.out.spec.lines[at].name[..]).collect();
    scope.model.check_one_draw(&drawn)?;
    let names: Vec<&str> = lines.iter().map(|line| &line.name[..]).collect();
    let is_listed = lines[0].declared.together.is_some();
    let name = if is_listed { format!("c({})", names.join(", ")) } else { scope.out.owner.clone() };
    scope.out.spec.joint.push((name, pushed));
    Ok(())
}

/// The outcomes, each after any that its mean reads, so that they can be simulated in turn.
fn causal_order(out: &Output, columns: &[Expr], means: &[Expr]) -> Vec<usize> {
    let reads = |k: usize, other: usize| {
        let mean = Line::new("", Role::Define(means[k].clone()));
        let tokens = out.spec.tokens_behind(&mean);
        let column = columns[other].as_leaf().and_then(Token::column);
        k != other && column.is_some() && tokens.iter().any(|token| token.column() == column)
    };
    let mut waiting: Vec<usize> = (0..columns.len()).collect();
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |&k: &usize| !waiting.iter().any(|&other| reads(k, other));
        order.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    order
}

/// The `len` entries of `arg` for one draw. It may have a row of them for `each` draw.
fn own_entries(
    scope: &mut Scope<'_>,
    arg: &Expr,
    each: Option<&Axis>,
    len: usize,
    needs: &str,
) -> Result<Vec<Expr>> {
    let value = scope.expand(arg)?;
    if len == scope.out.rows() {
        scope.check_not_by_row(arg, &value)?;
    }
    let out = &mut scope.out;
    out.spend(len)?;
    if let (Value::Array(matrix), Some(each)) = (&value, each)
        && let [rows, columns] = &matrix.axes[..]
        && rows.matches(each)
        && columns.len() == len
    {
        let own = each.own(out.rows());
        return (0..len).map(|k| matrix.at(out, &[own.clone(), Index::At(k)])).collect();
    }
    let vector = value.array(out)?;
    spread(out, &vector, len, needs)
}
