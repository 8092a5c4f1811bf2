//! Lines with an ordinary distribution, which covers every entry.

use super::array::{Array, offset};
use super::axis::{Axis, all_match, describe, longest, positions};
use super::part::{Part, named_part};
use super::scope::Scope;
use super::value::Value;
use crate::dist::Dist;
use crate::error::Result;
use crate::expr::{Expr, Index, Token};
use crate::limits;
use crate::model::{Declaration, Line, Origin, Role, Shape};

/// Expands a parameter that is one number, or is sized by its use.
pub(super) fn single(scope: &mut Scope<'_>, line: &Line) -> Result<Value> {
    let mut line = line.clone();
    line.declared.ty = None;
    if let Role::Param(_, dist) = &mut line.role {
        *dist = written_out(scope, dist, &[], &[])?;
    }
    let is_vector = line.shape() == Some(&Shape::Vector);
    let handle = scope.out.push(line)?;
    Ok(if is_vector {
        Value::Unsized(handle)
    } else {
        Value::Scalar(Expr::leaf(Token::Name(handle)))
    })
}

/// Expands an outcome that is a column. One that is about groups counts once for each.
pub(super) fn column(scope: &mut Scope<'_>, line: &Line, dist: &Dist) -> Result<()> {
    let dist = written_out(scope, dist, &[], &[])?;
    let mut line = Line { role: Role::Outcome(dist), ..line.clone() };
    if let Some(key) = scope.out.data.key_of(&line.name) {
        scope.groups(&key)?;
        line.declared.origin = Origin::Keyed(key);
    }
    scope.out.push(line).map(drop)
}

/// Expands the distribution of each entry of `left`, which is an array in the data or a definition.
pub(super) fn outcomes(
    scope: &mut Scope<'_>,
    line: &Line,
    dist: &Dist,
    left: &Array,
) -> Result<()> {
    let rows = scope.out.rows();
    let axes = &left.axes;
    let long = axes.iter().position(|axis| axis.is_rows(rows)).or(longest(axes));
    let own = long.map(|k| match &axes[k] {
        axis if axis.is_rows(rows) => (k, Index::Row),
        axis => (k, Index::own(axis.len())),
    });
    scope.out.spend(left.len() / long.map_or(1, |k| axes[k].len()))?;
    for index in positions(axes, own) {
        let dist = written_out(scope, dist, axes, &index)?;
        let value = left.at(&mut scope.out, &index)?;
        let mut part = observing(named_part(line, &labels(axes, &index)), value, dist);
        if !index.contains(&Index::Row) {
            part.declared.origin = Origin::Beside(long.map_or(1, |k| axes[k].len()));
        }
        scope.out.push(part)?;
    }
    Ok(())
}

/// `line` as the statement that `value` follows `dist`. If that is a column, it is an outcome.
pub(super) fn observing(mut line: Line, value: Expr, dist: Dist) -> Line {
    line.role = Role::Outcome(dist);
    line.declared = Declaration::default();
    match value.as_leaf() {
        Some(Token::Column(column)) => line.name = column.to_string(),
        _ => line.declared.variate = Some(value),
    }
    line
}

/// The label of each position of `index` that is a plain number.
fn labels(axes: &[Axis], index: &[Index]) -> Vec<Option<String>> {
    let label = |(axis, index): (&Axis, &Index)| match index {
        Index::At(position) => Some(axis.label(*position)),
        _ => None,
    };
    axes.iter().zip(index).map(label).collect()
}

/// Expands parameters on `axes` into a line along the longest for each position on the others.
pub(super) fn parameters(
    scope: &mut Scope<'_>,
    line: &Line,
    prior: &Dist,
    axes: Vec<Axis>,
) -> Result<Array> {
    let lens: Vec<usize> = axes.iter().map(Axis::len).collect();
    limits::check("parameters", &lens, limits::PARAMETERS, "use smaller vectors and matrices")?;
    let long = longest(&axes);
    let own = long.map(|long| (long, axes[long].own(scope.out.rows())));
    let mut parts = Vec::new();
    for index in positions(&axes, own) {
        let labels = labels(&axes, &index);
        let fixed = |(axis, label): (&Axis, &Option<String>)| {
            Some((axis.groups()?.to_owned(), label.clone()?))
        };
        scope.fixed = axes.iter().zip(&labels).filter_map(fixed).collect();
        let prior = written_out(scope, prior, &axes, &index)?;
        let axis = long.map(|long| &axes[long]);
        parts.push(Part::push(&mut scope.out, named_part(line, &labels), axis, prior)?);
    }
    scope.fixed.clear();
    let own = axes.clone();
    Ok(Array::written_out(axes, long, move |_, index| {
        Ok(parts[offset(&own, index, long)].at(long.map(|long| &index[long])))
    }))
}

/// `dist` for the entry at `index` of an array on `axes`.
fn written_out(scope: &mut Scope<'_>, dist: &Dist, axes: &[Axis], index: &[Index]) -> Result<Dist> {
    let each = (0..dist.args.len()).map(|k| argument(scope, dist, k, axes, index));
    Ok(dist.spread(each.collect::<Result<_>>()?))
}

/// Argument `k` of `dist` for that entry, or the entries of a vector that stands for a list.
fn argument(
    scope: &mut Scope<'_>,
    dist: &Dist,
    k: usize,
    axes: &[Axis],
    index: &[Index],
) -> Result<Vec<Expr>> {
    let needs = format!("the `{}` of `{}`", dist.family.arg(k).names[0], dist.family.name());
    let is_list = dist.takes_list(k);
    let states = dist.family.chain_states().filter(|&states| k <= states);
    let value = scope.expand(&dist.args[k])?;
    if is_list && k + 1 == dist.args.len() && (k == 0 || !dist.takes_list(k - 1)) {
        scope.check_not_by_row(&dist.args[k], &value)?;
    }
    let is_unsized = |line: &Line| line.shape() == Some(&Shape::Vector);
    let only = match value {
        value if let Some(states) = states => {
            let list = value.array(&scope.out)?;
            if !matches!(&list.axes[..], [axis] if axis.len() == states) {
                let needs = format!("each list of this `markov` needs {states} chances");
                return Err(list.misfit(&needs));
            }
            return list.entries(&mut scope.out);
        }
        Value::Array(list)
            if let [axis] = &list.axes[..]
                && (is_list || dist.shares_at(k) == Some(axis.len()) && axes.is_empty()) =>
        {
            return list.entries(&mut scope.out);
        }
        Value::Unsized(handle) if is_list && dist.family.parts().is_empty() => {
            Expr::leaf(Token::Name(handle))
        }
        Value::Array(list)
            if axes.is_empty()
                && list.len() > 1
                && scope.model.find(&scope.out.owner).is_some_and(is_unsized) =>
        {
            let (own, len) = (&scope.out.owner, list.len());
            return Err(list.misfit(&format!(
                "`{own}` has no length, as `vector[{len}]: {own}` would give it"
            )));
        }
        value @ Value::Scalar(_) => value.scalar(&mut scope.out, &needs)?,
        value if axes.is_empty() => value.scalar(&mut scope.out, &needs)?,
        value => {
            let array = value.array(&scope.out)?;
            let Some(first) = alignment(&array.axes, axes) else {
                let own = &scope.out.owner;
                return Err(array.misfit(&format!("`{own}` is {}", describe(axes))));
            };
            array.at(&mut scope.out, &index[first..][..array.axes.len()])?
        }
    };
    Ok(vec![only])
}

/// Where among `axes` those of an argument lie: at the end, unless they fit only at the start.
fn alignment(own: &[Axis], axes: &[Axis]) -> Option<usize> {
    let last = axes.len().checked_sub(own.len())?;
    let fits = |&first: &usize| all_match(own, &axes[first..][..own.len()]);
    let by_groups = |&first: &usize| own[0].groups() == axes[first].groups();
    let mut places = [last, 0].into_iter().filter(fits);
    places.clone().find(by_groups).or(places.next())
}
