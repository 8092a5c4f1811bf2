//! The mean of an outcome at new rows.

use super::groups::{Groups, group_setters};
use super::plan::Randomness;
use super::prediction::Prediction;
use super::predictor::Predictor;
use super::target::find_outcome;
use crate::data::Data;
use crate::dist::Family;
use crate::draws::Draws;
use crate::engine::{Conditional, Generate, Lowering};
use crate::error::{Error, Result, err};
use crate::graph::{Graph, Sym};
use crate::model::Line;

/// The mean of `outcome` at each row of `data` and for each draw, with no `define` needed.
///
/// It is on the outcome's own scale, such as `N * p` for a binomial. For Student's t and the
/// Cauchy, which may have no mean, it is the median. Other outcomes that it depends on are read
/// from `data`, as by [`link`](crate::link). If the outcome's only line has a condition, the mean is
/// given also in the rows that fail it. [`Expected`] has the settings.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let post = sample_grid(&grid(&model, &data)?, 10_000, 42)?;
///
/// let water = expected(&post, "W", &Data::from_columns([("N", [110])])?)?;
/// assert!((water.mean()?[0] - 70.0).abs() < 0.5);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is not an outcome, its distribution is a custom one, or as for [`link`](crate::link).
pub fn expected(draws: &Draws, outcome: &str, data: &Data) -> Result<Prediction> {
    Expected::new().prepare(draws, outcome)?.predict(data)
}

/// The probability that a discrete `outcome` takes this `value`, at each row of `data` and for each
/// draw. The value is a count, the number of a category, or one of the outcome's declared levels.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("trip", ["bus", "car", "car", "walk", "car"])])?;
/// let text = r#"trip ~ dcategorical(softmax(0, a, b))
///               levels(trip) <- c("walk", "bus", "car")
///               c(a, b) ~ dnorm(0, 1)"#;
/// let post = sample_mvn(&map(&Model::parse(text, &data)?, &data)?, 10_000, 42)?;
/// assert!(probability(&post, "trip", "car", &Data::with_rows(1))?.mean()?[0] > 0.4);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`Expected::prepare_probability`], or as for [`link`](crate::link).
pub fn probability(
    draws: &Draws,
    outcome: &str,
    value: impl ToString,
    data: &Data,
) -> Result<Prediction> {
    Expected::new().prepare_probability(draws, outcome, value)?.predict(data)
}

/// The settings of [`expected`] and [`probability`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Expected {
    groups: Groups,
    seed: u64,
}

impl Expected {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    group_setters!();

    /// Compiles the mean once, for any number of tables.
    ///
    /// # Errors
    ///
    /// The name is not an outcome, or its distribution is a custom one.
    pub fn prepare(&self, draws: &Draws, outcome: &str) -> Result<Predictor> {
        let schema = draws.schema()?;
        let line = find_outcome(schema.spec(), outcome)?;
        let generate = self.groups.generate(schema, vec![line.handle.line])?;
        Ok(mean_of(draws, line, generate)?.with_seed(self.seed))
    }

    /// The mean that goes with [`Sim::alone`](super::Sim::alone).
    #[cfg(feature = "plot")]
    pub(crate) fn alone(draws: &Draws, outcome: &str, data: &Data) -> Result<Predictor> {
        let spec = draws.schema()?.spec();
        let line = find_outcome(spec, outcome)?;
        let mut outcomes = super::target::unknown_states(spec, data);
        outcomes.push(line.handle.line);
        mean_of(draws, line, Generate { outcomes, ..Generate::default() })
    }

    /// Compiles [`probability`] once, for any number of tables.
    ///
    /// # Errors
    ///
    /// The name is not an outcome; it is continuous or has a custom distribution; or `value` is
    /// neither a count nor one of its levels.
    pub fn prepare_probability(
        &self,
        draws: &Draws,
        outcome: &str,
        value: impl ToString,
    ) -> Result<Predictor> {
        let schema = draws.schema()?;
        let line = find_outcome(schema.spec(), outcome)?;
        let name = &line.name;
        let label = value.to_string();
        let family = &line.dist().expect("an outcome has a distribution").family;
        family.check_can_draw()?;
        if !family.is_discrete() {
            let error =
                err!(Model, "`{name}` is continuous, so no one value has a probability; use `sim`");
            return Err(error.naming([name]));
        }
        let code = schema.spec().code_of(name, &label).filter(|code| code.fract() == 0.0);
        let code = code.ok_or_else(|| {
            Error::unknown("category", &label, schema.spec().levels_of(name).unwrap_or_default())
        })?;
        let graph = Graph::new();
        let generate = self.groups.generate(schema, vec![line.handle.line])?;
        let mut lowering = Lowering::unbound(&graph, schema, generate);
        lowering.value(line)?;
        let is_conditional = settle_conditions(&mut lowering, line);
        let args = lowering.stages.pop().expect("the outcome is the last stage").args;
        let code = graph.constant(code);
        let root = match family.chain_states() {
            // A chain's first arguments are its chances in this row.
            Some(states) => {
                let in_state = |k: usize| code.equals(code.constant((k + 1) as f64)) * args[k];
                graph.sum((0..states).map(in_state))
            }
            None => {
                (family.ln_density_anywhere(code, &args) + family.guard_args(code, &args)).exp()
            }
        };
        let tests = family.cases(code, &args).into_iter().map(|case| case.test.truth());
        let root =
            graph.sum(tests).equals(graph.constant(1.0)).select(root, graph.constant(f64::NAN));
        let name = format!("P({name} = {label})");
        Ok(Predictor::new(draws, &mut lowering, root, name, Randomness::Averaged)?
            .conditional(is_conditional)
            .with_seed(self.seed))
    }
}

/// What [`expected`] gives for an outcome: its "mean" or its "median".
pub(crate) fn centre_name(outcome: &Line) -> &'static str {
    if outcome.dist().is_none_or(|dist| dist.family.has_mean()) { "mean" } else { "median" }
}

/// The mean of an outcome or a defined quantity, over all that `generate` makes random.
pub(super) fn mean_of(draws: &Draws, line: &Line, generate: Generate) -> Result<Predictor> {
    let schema = draws.schema()?;
    let graph = Graph::new();
    let mut lowering = Lowering::unbound(&graph, schema, generate);
    let own = &schema.spec().lines[line.handle.line];
    let name = if line.is_outcome() {
        format!("{}({})", centre_name(line), line.name)
    } else {
        line.name.clone()
    };
    if let Some(mean) = lowering.joint_outcome(own, Conditional::Curve)? {
        return Predictor::new(draws, &mut lowering, mean, name, Randomness::Averaged);
    }
    let mut root = lowering.value(own)?;
    let is_conditional = line.is_outcome() && settle_conditions(&mut lowering, line);
    if line.is_outcome() {
        root = closed_form(&mut lowering, line)?.unwrap_or(root);
    }
    let predictor = Predictor::new(draws, &mut lowering, root, name, Randomness::Averaged)?;
    Ok(predictor.conditional(is_conditional))
}

/// The condition on an outcome's only line picks the rows to fit, and the line holds for any row.
/// This drops such a condition from the last stage, and says whether there are others.
fn settle_conditions(lowering: &mut Lowering<'_, '_>, outcome: &Line) -> bool {
    let family = &outcome.dist().expect("an outcome has a distribution").family;
    let Some(test) = family.test_of(0) else { return false };
    let has_several = family.parts().len() > 1;
    let own = lowering.stages.last_mut().and_then(|stage| stage.args.get_mut(test));
    if let Some(test) = own.filter(|_| !has_several) {
        *test = test.constant(1.0);
    }
    has_several
}

/// Takes away the last stage, which is the outcome's, if its family has a formula for the mean.
/// Otherwise the stage stays, and is averaged over like any other.
fn closed_form<'g>(lowering: &mut Lowering<'g, '_>, outcome: &Line) -> Result<Option<Sym<'g>>> {
    let family = &outcome.dist().expect("an outcome has a distribution").family;
    if !family.can_draw() {
        let name = &outcome.name;
        let error =
            err!(Model, "the distribution of `{name}` has no known mean; use a built-in one");
        return Err(error.naming([name]));
    }
    let centre = lowering.stages.last().and_then(|stage| family.centre(&stage.args));
    if centre.is_some() {
        lowering.stages.pop();
    } else if lowering.stages.last().is_some_and(|stage| has_no_mean(&**family, &stage.args)) {
        let name = &outcome.name;
        let error = err!(Model, "`{name}` has the tail of a Cauchy, and so no mean; use `sim`");
        return Err(error.naming([name]));
    }
    Ok(centre)
}

/// Whether a tail that is as heavy as a Cauchy's is left uncut.
fn has_no_mean(family: &dyn Family, args: &[Sym<'_>]) -> bool {
    let Some(&any) = args.first() else { return false };
    let is_open =
        family.support(any, args).iter().any(|end| end.as_const().is_some_and(f64::is_infinite));
    is_open
        && match family.parts() {
            [] if family.name() == "dstudent" => args[0].range().hi <= 1.0,
            [] => !family.has_mean(),
            parts => parts.iter().any(|part| has_no_mean(&*part.family, part.own(args))),
        }
}
