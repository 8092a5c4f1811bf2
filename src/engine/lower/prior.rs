//! Priors as things to draw from, each given the parameters that it depends on.

use std::ops;
use std::sync::Arc;

use super::lowering::Lowering;
use super::statement::Statement;
use crate::dist::{Family, all_within};
use crate::error::{Result, err};
use crate::graph::{DrawTape, Interval, Points, Sym, Values};
use crate::random::Rng;

/// Expressions over the entries of one line of parameters.
#[derive(Clone, Debug)]
pub(crate) struct Prior {
    pub(crate) family: Arc<dyn Family>,
    pub(crate) span: ops::Range<usize>,
    values: Roots,
    /// The roots' nodes, if every entry has the same values of them.
    shared: Option<Vec<u32>>,
}

#[derive(Clone, Debug)]
enum Roots {
    Constants(Vec<f64>),
    DrawTape { tape: Box<DrawTape>, outputs: usize, columns: Vec<Values> },
}

impl Prior {
    /// A prior that gives `roots`: its arguments.
    pub(in crate::engine) fn new<'g>(
        lowering: &Lowering<'g, '_>,
        statement: &Statement<'g, '_>,
        roots: &[Sym<'g>],
    ) -> Self {
        let values = match roots.iter().map(|root| root.as_const()).collect() {
            Some(constants) => Roots::Constants(constants),
            None => Roots::DrawTape {
                tape: Box::new(DrawTape::compile(lowering.graph, roots)),
                outputs: roots.len(),
                columns: lowering.store.columns.clone(),
            },
        };
        let shared = roots.iter().map(|root| (!root.varies()).then(|| root.id())).collect();
        Self {
            family: statement.family.clone(),
            span: lowering.schema.span(statement.line),
            values,
            shared,
        }
    }

    /// The priors of a model, each after those that it depends on, giving their arguments.
    pub(crate) fn all(lowering: &mut Lowering<'_, '_>) -> Result<Vec<Self>> {
        let written = &lowering.schema.model.0;
        if let Some(line) = written.outcomes().find(|line| written.is_further_prior(line)) {
            let name = &line.name;
            let error = err!(
                Model,
                "`{name}` is worked out from parameters and has a `~` line too, so the prior cannot \
                 be drawn from directly; give `nuts` the priors alone, with no outcome"
            );
            return Err(error.naming([name]));
        }
        let params = lowering.schema.spec().in_order().filter(|line| line.shape().is_some());
        params
            .map(|line| {
                let prior = lowering.statement(line)?;
                if lowering.store.values(prior.counted, prior.rows).contains(&0.0) {
                    let name = &line.name;
                    let error = err!(
                        Model,
                        "the first entries of `{name}` lack a lag, so their prior is flat and cannot \
                         be drawn from; give the lag a value ahead of them, as in `lag({name}, 1, 0)`"
                    );
                    return Err(error.naming([name]));
                }
                Ok(Self::new(lowering, &prior, &prior.args))
            })
            .collect()
    }

    /// Whether this is surely the same distribution as `other`, for every entry.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.family.is(&*other.family) && self.shared.is_some() && self.shared == other.shared
    }

    /// For each entry in turn, calls `set` with its position, the roots end to end at each of
    /// `count` points, and the entry's own values to overwrite.
    pub(crate) fn for_each_entry(
        &self,
        values: &mut [f64],
        count: usize,
        mut set: impl FnMut(usize, &[f64], &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        match &self.values {
            Roots::Constants(constants) => {
                let roots: Vec<f64> =
                    constants.iter().flat_map(|&value| std::iter::repeat_n(value, count)).collect();
                self.span
                    .clone()
                    .try_for_each(|at| set(at, &roots, &mut values[at * count..][..count]))
            }
            Roots::DrawTape { tape, outputs, columns } => {
                let hoisted = tape.hoist(Points { values, count });
                let mut scratch = tape.scratch_for(count);
                let mut roots = vec![0.0; outputs * count];
                self.span.clone().enumerate().try_for_each(|(entry, at)| {
                    if entry == 0 || self.shared.is_none() {
                        let points = Points { values, count };
                        tape.run(&mut scratch, points, &hoisted, (columns, entry), &[], &mut roots);
                    }
                    set(at, &roots, &mut values[at * count..][..count])
                })
            }
        }
    }
}

/// Refuses an argument outside its domain. `args` are end to end, with one value for each draw.
fn check_args(
    family: &dyn Family,
    args: &[f64],
    draws: usize,
    place: impl Fn() -> String,
) -> Result<()> {
    args.chunks(draws).enumerate().try_for_each(|(k, arg)| {
        match family.arg(k).domain.first_outside(arg) {
            Some(draw) => {
                Err(family.bad_arg(k, arg[draw], &format!("{}, draw {}", place(), draw + 1)))
            }
            None => Ok(()),
        }
    })
}

/// How many of the lines of `family` hold at `args`, if they have conditions.
fn conditions_met(family: &dyn Family, args: &[f64]) -> Option<usize> {
    let tests = (0..family.parts().len()).map(|part| family.test_of(part));
    let tests: Vec<usize> = tests.collect::<Option<_>>()?;
    (!tests.is_empty()).then(|| tests.iter().filter(|&&at| args[at] != 0.0).count())
}

/// Fills `out` with draws from `family` cut to `support`. `args` are end to end.
pub(crate) fn draw_within(
    family: &dyn Family,
    args: &[f64],
    support: Interval,
    rng: &mut Rng,
    out: &mut [f64],
    place: impl Fn() -> String,
) -> Result<()> {
    /// Attempts for one draw. A support that holds 1% of the mass fails once in 10^43 draws.
    const ATTEMPTS: usize = 10_000;
    family.check_can_draw().map_err(|error| error.reworded(|why| format!("{}: {why}", place())))?;
    check_args(family, args, out.len(), &place)?;
    let args: Vec<&[f64]> = args.chunks(out.len()).collect();
    family.draw(rng, &args, out);
    let inside = |x: f64| (support.lo <= x) & (x <= support.hi) & x.is_finite();
    if all_within(out, support) {
        return Ok(());
    }
    for (at, value) in out.iter_mut().enumerate().filter(|(_, value)| !inside(**value)) {
        let args: Vec<&[f64]> = args.iter().map(|arg| &arg[at..=at]).collect();
        let mut attempts = 0..ATTEMPTS;
        while !inside(*value) {
            if !value.is_finite() || attempts.next().is_none() {
                let args: Vec<f64> = args.iter().map(|arg| arg[0]).collect();
                if let Some(count @ (0 | 2..)) = conditions_met(family, &args) {
                    return Err(err!(
                        InvalidValue,
                        "{}: the row meets {count} of the outcome's conditions, but to be drawn it \
                         must meet exactly one",
                        place()
                    ));
                }
                let what = if value.is_finite() {
                    "has almost no mass where the model allows it"
                } else {
                    "gives no finite value"
                };
                return Err(err!(
                    InvalidValue,
                    "{}, draw {}: `{}` {what}",
                    place(),
                    at + 1,
                    family.text_of_numbers(&args)
                ));
            }
            family.draw(rng, &args, std::slice::from_mut(value));
        }
    }
    Ok(())
}
