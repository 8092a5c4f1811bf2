//! The leave-one-out probability integral transform.

use ndarray::Array1;
use rand::RngExt;

use super::log_lik::LogLik;
use super::outcome::scored_lines;
use super::point::Scorer;
use crate::engine::{Generate, Lowering};
use crate::error::{Result, err};
use crate::graph::Graph;
use crate::model::{Line, Origin};
use crate::predict::{Predictor, Randomness, Sim};
use crate::random;

impl LogLik {
    /// For each row, the chance that its outcome would have been lower, going by the other rows:
    /// the leave-one-out probability integral transform, by PSIS. Ties are broken at random. If the
    /// model is calibrated, these are uniform from 0 to 1. Rows that are not scored are left out.
    ///
    /// # Errors
    ///
    /// As for [`psis`](Self::psis) and [`sim`](crate::sim), or the outcome is censored, or has unequal
    /// weights or several columns.
    pub fn loo_pit(&self, seed: u64) -> Result<Array1<f64>> {
        self.check_left_out()?;
        if self.outcome.recording.as_ref().is_some_and(|own| own.codes.is_some()) {
            let name = &self.outcome.name;
            let error = err!(
                Model,
                "`{name}` is censored, but `loo_pit` needs exact values; use `plot::predictive_check`"
            );
            return Err(error.naming([name]));
        }
        let name = &self.outcome.name;
        let [line] = scored_lines(self.draws.schema()?.spec(), name)?[..] else {
            let error = err!(Model, "`{name}` has several columns, but `loo_pit` is of one");
            return Err(error.naming([name]));
        };
        let recording = self.outcome.recording.as_ref();
        let weights = recording.and_then(|own| own.weights.as_deref()).into_iter().flatten();
        let mut positive = weights.filter(|&&weight| weight > 0.0);
        if positive.next().is_some_and(|first| positive.any(|weight| weight != first)) {
            let error = err!(
                Model,
                "`{name}` has unequal weights, but `loo_pit` counts each row once; repeat the rows, \
                 or use `plot::predictive_check`"
            );
            return Err(error.naming([name]));
        }
        let may_skip =
            self.outcome.skips_rows || recording.is_some_and(|own| own.weights.is_some());
        let is_joint = matches!(line.declared.origin, Origin::Joint { .. });
        let predictor = if is_joint {
            self.conditional_cdf(line)
        } else {
            Sim::alone(&self.draws, name, &self.data, seed)
        };
        let predicted = predictor?.predict(&self.data)?;
        let chances = self.values.each_row(|scorer: &mut Scorer, row, log_lik| {
            if !self.outcome.has(row) || (may_skip && log_lik.iter().all(|&own| own == 0.0)) {
                return Ok(None);
            }
            let observed = self.outcome.values[row];
            let share_of_ties: f64 = random::stream(seed, "ties", row as u64).random();
            let below = |value: f64| match value {
                _ if is_joint => value,
                _ if value == observed => share_of_ties,
                _ => f64::from(value < observed),
            };
            let weights = scorer.leave_out_weights(log_lik, self.draws.chains());
            let terms = weights.iter().zip(predicted.row(row)?);
            Ok(Some(terms.map(|(weight, value)| weight * below(value)).sum::<f64>().min(1.0)))
        });
        Ok(chances?.into_iter().flatten().collect())
    }

    /// The CDF at each row of an outcome whose rows are jointly Normal, given the other rows. A
    /// simulation would be given the row's own value too.
    fn conditional_cdf(&self, line: &Line) -> Result<Predictor> {
        let schema = self.draws.schema()?;
        let graph = Graph::new();
        let mut lowering = Lowering::unbound(&graph, schema, Generate::default()).on(&self.data);
        let own = lowering.statement(&schema.spec().lines[line.handle.line])?;
        let cdf = ((own.variate - own.args[0]) / own.args[1]).normal_cdf();
        Predictor::new(&self.draws, &mut lowering, cdf, line.name.clone(), Randomness::Simulated)
    }
}
