//! Outcomes that other lines use, and that are unknown in some rows.
//!
//! A continuous one gains a parameter for each gap, whose prior is the outcome's own distribution.
//! A discrete one is summed over its states. The gaps of one that only tells of a hidden chain add
//! nothing, though their rows are still steps of the chain.

use std::sync::Arc;

use super::axis::Axis;
use super::output::Output;
use super::part::Part;
use super::report::{Quantity, Reported};
use super::scope::Scope;
use crate::arrange::Arrange;
use crate::dist::Dist;
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Dense, Element, Expr, Token, number};
use crate::model::{Line, Origin, Role, Spec};

/// Whether the outcome on `line` is one that a model may leave unknown.
pub(super) fn may_be_unknown(model: &Spec, line: &Line) -> bool {
    line.dist().is_some_and(|dist| !dist.family.is_discrete() || dist.has_few_states())
        && is_used(model, &line.name)
}

/// Whether another line, or a later row, uses `column`.
fn is_used(model: &Spec, column: &str) -> bool {
    let mut others = model.lines.iter().filter(|line| line.name != column);
    others.any(|line| line.tokens().any(|token| token.column() == Some(column)))
        || model
            .outcome(column)
            .is_some_and(|line| line.chain_states().is_some() || model.is_lagged(line))
}

/// The values of an expanded distribution that has few.
fn states(dist: &Dist) -> Vec<f64> {
    if let Some(count) = dist.family.chain_states() {
        (1..=count).map(|k| k as f64).collect()
    } else if dist.takes_list(0) {
        (1..=dist.args.len()).map(|k| k as f64).collect()
    } else {
        vec![0.0, 1.0]
    }
}

/// Gives each discrete value that is summed out its states as groups, so that it can index.
pub(super) fn label_states(scope: &mut Scope<'_>) -> Result<()> {
    let model = scope.model;
    for line in model.outcomes().filter(|line| may_be_unknown(model, line)) {
        let Some(dist) = line.dist().filter(|dist| dist.has_few_states()) else { continue };
        let indexes = model.lines.iter().any(|other| other.group() == Some(&line.name));
        if !indexes || line.chain_states().is_none() && scope.out.data.gaps(&line.name).is_empty() {
            continue;
        }
        let states = match (dist.takes_list(0), &dist.args[..]) {
            (true, [list]) => (1..=length_of(scope, &line.name, list)?).map(|k| k as f64).collect(),
            _ => states(dist),
        };
        let declared = model.levels_of(&line.name).map(<[String]>::to_vec);
        let labels = declared.unwrap_or_else(|| states.into_iter().map(number).collect());
        scope.out.data.kept.levels.insert(line.name.clone(), labels);
    }
    Ok(())
}

/// The declared length of the `list` of the chances of `name`, which is not yet expanded.
fn length_of(scope: &mut Scope<'_>, name: &str, list: &Expr) -> Result<usize> {
    let model = scope.model;
    let line = list.tokens.iter().find_map(Token::handle).map(|handle| &model.lines[handle.line]);
    match line.and_then(|line| line.declared.ty.as_ref()?.dims.last()) {
        Some(dim) => Ok(scope.axis(dim)?.len()),
        None => {
            let error =
                err!(Shape, "nothing says how many states `{name}` has; give its chances a type");
            Err(error.naming([name]))
        }
    }
}

/// Provides for the gaps of an expanded model, and gives what is reported of them.
pub(super) fn fill(model: &Spec, out: &mut Output) -> Result<Vec<Quantity>> {
    let merged = merged_columns(model);
    let mut reported = Vec::new();
    let mut outcomes: Vec<Line> = out.spec.outcomes().cloned().collect();
    outcomes.arrange_by(|a, b| a.name.cmp(&b.name));
    for line in outcomes {
        let Role::Outcome(dist) = &line.role else { continue };
        let name = &line.name;
        if line.chain_states().is_some() {
            out.data.gaps(name);
            out.data.kept.gaps.entry(name.clone()).or_default();
            out.spec.lines[line.handle.line].declared.origin = Origin::Summed(states(dist));
            continue;
        }
        let is_column =
            line.declared.variate.is_none() && matches!(line.declared.origin, Origin::User);
        if is_column && out.data.has_column(name) && !is_used(model, name) {
            if out.spec.reads_a_chain(&line) {
                out.data.gaps(name);
            }
            continue;
        }
        let can_impute = !dist.family.is_discrete() && out.data.has_column(name);
        if !is_column || !(can_impute || dist.has_few_states()) || !is_used(model, name) {
            continue;
        }
        let gaps = out.data.gaps(name).to_vec();
        out.owner.clone_from(name);
        if gaps.is_empty() {
            continue;
        }
        if can_impute {
            let own = merged.iter().find(|(column, _)| column == name);
            let vector = own.map_or(format!("{name}_impute"), |(_, vector)| vector.clone());
            reported.push(impute(model, out, &line, &vector, dist, gaps.len())?);
        } else {
            out.spec.lines[line.handle.line].declared.origin = Origin::Summed(states(dist));
            reported.extend(chances(model, out, &line, dist, gaps)?);
        }
    }
    for (column, vector) in merged {
        if out.spec.outcome(&column).is_none() {
            let error = err!(
                Model,
                "`{vector}` fills the gaps of `{column}`, but nothing says how they are \
                 distributed; put the merged column left of a `~`"
            );
            return Err(error.naming([vector, column]));
        }
    }
    Ok(reported)
}

/// Each column in a `merge_missing`, with the name for its gaps.
fn merged_columns(model: &Spec) -> Vec<(String, String)> {
    let call = |tokens: &[Token]| match tokens {
        [Token::Column(column), Token::Label(name), Token::Array(ArrayFunc::MergeMissing, _)] => {
            Some((column.to_string(), name.to_string()))
        }
        _ => None,
    };
    let exprs = model.lines.iter().flat_map(Line::exprs);
    exprs.flat_map(|expr| expr.tokens.windows(3).filter_map(call)).collect()
}

/// Adds the `vector` of `count` parameters that fill the gaps of `outcome`.
fn impute(
    model: &Spec,
    out: &mut Output,
    outcome: &Line,
    vector: &str,
    dist: &Dist,
    count: usize,
) -> Result<Quantity> {
    check_free(model, vector, &outcome.name)?;
    let mut line = Line::new(vector, outcome.role.clone());
    line.declared.origin = Origin::Imputed(outcome.name.clone());
    let handle = Part::push(out, line, Some(&Axis::Count(count)), dist.clone())?.handle;
    let order = &mut out.spec.order;
    let place = order.iter().position(|&at| at == outcome.handle.line).unwrap_or(0);
    order.insert(place, handle.line);
    Ok(Quantity::Params(handle))
}

fn check_free(model: &Spec, name: &str, column: &str) -> Result<()> {
    if model.find(name).is_none() {
        return Ok(());
    }
    let error = err!(Model, "`{name}` is the name for the gaps of `{column}`; rename your own");
    Err(error.naming([name, column]))
}

/// The chance of each state of `outcome` in each of its `gaps`: `z_prob[row]` that a Bernoulli is
/// 1, or `z_prob[row,state]`. There are none where the data lack the outcomes that would tell.
fn chances(
    model: &Spec,
    out: &mut Output,
    outcome: &Line,
    dist: &Dist,
    gaps: Vec<usize>,
) -> Result<Option<Quantity>> {
    let lines: Vec<Line> = out.spec.outcomes().cloned().collect();
    let is_lacking = |line: &Line| {
        line.declared.variate.is_none()
            && !out.data.has_column(&line.name)
            && !(line.dist().is_some_and(Dist::has_few_states) && may_be_unknown(model, line))
    };
    if lines.iter().any(is_lacking) {
        return Ok(None);
    }
    let name = format!("{}_prob", outcome.name);
    check_free(model, &name, &outcome.name)?;
    for line in &lines {
        let own = Expr::leaf(Token::Column(line.name[..].into()));
        line.exprs().iter().chain([&own]).try_for_each(|expr| out.keep_columns(expr, None))?;
    }
    let remarks = out.spec.lines.iter().filter(|line| line.remark().is_some());
    let remarks: Vec<Expr> = remarks.flat_map(Line::exprs).cloned().collect();
    remarks.iter().try_for_each(|expr| out.keep_columns(expr, None))?;
    let mut axes = vec![Axis::Count(out.rows())];
    let mut states = 0..states(dist).len();
    if dist.takes_list(0) {
        axes.push(Axis::Count(states.len()));
    } else {
        states.start = 1;
    }
    let part = |state| {
        let value = Element::Chance(outcome.handle, state).into();
        Arc::new(Dense::Rows { value, groups: None })
    };
    let parts = states.map(part).collect();
    Ok(Some(Quantity::Array(Reported { name, axes, long: Some(0), parts, only: Some(gaps) })))
}
