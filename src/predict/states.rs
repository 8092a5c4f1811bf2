//! The hidden states of the fitted rows.

use ndarray::Array2;
use rayon::prelude::*;

use crate::draws::Draws;
use crate::engine::Lowering;
use crate::error::{Error, Result, err};
use crate::graph::{ArrayPlan, Graph, Order};

/// The runs of draws that are summed apart. Their number is fixed, so threads change no digit.
const TASKS: usize = 8;

/// The chance of each state of the [`Markov`](crate::dist::Markov) chain `name` in each fitted row,
/// given all the rows and averaged over the draws: the smoothed probabilities. The result has a row
/// for each of those rows, and a column for each state.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [4.1, 3.8, 4.2, 7.9, 8.3, 8.0])])?;
/// let text = "y ~ dnorm(b * z, 1), z ~ markov(c(1, 1), c(9, 1), c(1, 9)), b ~ dnorm(4, 0.3)";
/// let post = nuts(&Model::parse(text, &data)?, &data, 42)?;
///
/// let chances = state_probabilities(&post, "z")?;
/// assert!(chances[[0, 0]] > 0.99 && chances[[5, 1]] > 0.99);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `name` is not a chain of the model, the draws were made with no outcomes, or at some draw the
/// data are impossible.
pub fn state_probabilities(draws: &Draws, name: &str) -> Result<Array2<f64>> {
    let schema = draws.schema()?;
    let known: Vec<_> = schema.spec().chains().map(|line| &line.name).collect();
    let line = schema.spec().chains().find(|line| line.name == name);
    let line = line.ok_or_else(|| Error::unknown("hidden state", name, &known))?;
    let Some(data) = &schema.design.history else {
        return Err(err!(
            Missing,
            "these draws were made with no outcomes to tell of `{name}`; simulate it with `sim`"
        )
        .naming([name]));
    };
    let graph = Graph::new();
    let (total, emissions) = Lowering::bound(&graph, schema, data).chain(line)?;
    let Some(plan) = ArrayPlan::of_slots(&graph, &[total.slots()], Order::Gradient)
        .filter(|_| total.data().is_none())
    else {
        return Err(err!(Model, "no parameter bears on `{name}` or on its outcomes").naming([name]));
    };
    let total = total.slots().start;
    let emissions: Vec<usize> = emissions.iter().map(|array| array.slots().start).collect();
    let zeros = || Array2::<f64>::zeros((data.rows(), emissions.len()));

    // A state's chance is the derivative of the log density in its emission.
    let points = draws.points();
    let sum = |task: usize| {
        let mut sums = zeros();
        let mut state = plan.state();
        for draw in (task..points.count).step_by(TASKS) {
            let point: Vec<f64> = (0..schema.len()).map(|at| points.param(at)[draw]).collect();
            if !state.forward(&point)[total].is_finite() {
                let error =
                    err!(InvalidValue, "draw {}: no path of `{name}` can give the data", draw + 1);
                return Err(error.naming([name]));
            }
            state.adjoints().fill(0.0);
            state.adjoints()[total] = 1.0;
            state.reverse();
            let adjoints = state.adjoints();
            sums.indexed_iter_mut()
                .for_each(|((row, k), sum)| *sum += adjoints[emissions[k] + row]);
        }
        Ok(sums)
    };
    let parts: Vec<Result<Array2<f64>>> = (0..TASKS).into_par_iter().map(sum).collect();
    Ok(parts.into_iter().try_fold(zeros(), |all, part| part.map(|part| all + part))?
        / points.count as f64)
}
