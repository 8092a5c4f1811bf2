//! The calls `lag(x, k, before)`, `ode(rate, t, start)` and `markov(first, ...)`, each with any `by`.

use super::arguments::{Argument, Call};
use super::fault::{Parsed, fault};
use super::step::{Step, Steps};
use crate::dist::Dist;
use crate::expr::Func;

pub(super) fn series<'a>(call: Call<'a>, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
    let name = call.name;
    let is_lag = name == Func::Lag.name();
    let slots = if is_lag { Func::LagFromBy } else { Func::OdeBy }.signature().args;
    let named: Vec<_> = slots.iter().map(std::slice::from_ref).collect();
    let mut given = call.matched(&named)?.into_iter();
    let [subject, second, initial, by] = std::array::from_fn(|_| given.next().flatten());
    let func = match (is_lag, &initial, &by) {
        (true, None, None) => Func::Lag,
        (true, Some(_), None) => Func::LagFrom,
        (true, None, Some(_)) => Func::LagBy,
        (true, Some(_), Some(_)) => Func::LagFromBy,
        (false, None, _) => {
            return Err(fault!(name, Syntax, "`ode` needs its `start`: the value at time 0"));
        }
        (false, _, None) => Func::Ode,
        (false, _, Some(_)) => Func::OdeBy,
    };
    steps.append(&mut Argument::required(subject, name, slots[0])?.single()?);
    match second {
        None if is_lag => steps.push(Step::Number(1.0)),
        Some(rows)
            if is_lag
                && rows.numbers().is_ok_and(|k| k.iter().any(|k| *k < 1.0 || k.fract() != 0.0)) =>
        {
            return Err(fault!(
                rows.at,
                Model,
                "`lag` must look back a positive whole number of rows"
            ));
        }
        second => steps.append(&mut Argument::required(second, name, slots[1])?.single()?),
    }
    for argument in initial.into_iter().chain(by) {
        steps.append(&mut argument.single()?);
    }
    steps.push(Step::Call(func));
    Ok(())
}

pub(super) fn markov(call: Call<'_>) -> Parsed<'_, Dist<Steps<'_>>> {
    let name = call.name;
    let mut follows = [1.0, 1.0, 0.0].map(Step::Number).to_vec();
    let mut func = Func::LagFrom;
    let mut lists = Vec::new();
    for argument in call.arguments {
        if argument.name == Some("by") && func == Func::LagFrom {
            follows.append(&mut argument.single()?);
            func = Func::LagFromBy;
        } else {
            lists.push(argument.unnamed(name)?.single()?);
        }
    }
    follows.push(Step::Call(func));
    Ok(Dist::markov(lists, follows))
}
