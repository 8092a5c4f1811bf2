//! Sensitivity to the priors and to the likelihood, by power-scaling (Kallioinen, Paananen, Bürkner
//! and Vehtari, 2023).

use std::f64::consts::LN_2;
use std::fmt;

use ndarray::Array1;
use rayon::prelude::*;

use super::log_lik::log_lik;
use super::point::normalise;
use crate::data::Data;
use crate::dist::fraction;
use crate::draws::Draws;
use crate::engine::Lowering;
use crate::error::{Error, Result, err, list};
use crate::graph::Graph;
use crate::model::{Line, Origin};
use crate::pareto;
use crate::predict::Predictor;
use crate::summary::table::Table;
use crate::warning::{Warning, warning};

/// A density is raised to this power and to its reciprocal: the paper's step for the derivative.
const POWER: f64 = 1.01;

/// The paper's threshold. For a Normal, it is a shift of about 0.3 sd when the power doubles.
const SENSITIVE: f64 = 0.05;

/// A longer table prints only the quantities that have a diagnosis, and at most this many.
const SHOWN_ROWS: usize = 30;

/// How far each quantity moves when the priors, or the likelihood, count for a little more or less.
/// It reweights the draws, and needs no refit. `data` are those that were fitted.
///
/// Only priors that the user fixed are scaled. That of a pooled effect is part of the model, and is
/// learned from the data.
///
/// ```
/// use rethinking::compare::{Diagnosis, sensitivity};
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [9.1, 10.2, 9.7, 10.6])])?;
/// let post = nuts(&Model::parse("y ~ dnorm(mu, 1), mu ~ dnorm(0, 1)", &data)?, &data, 42)?;
/// assert_eq!(sensitivity(&post, &data)?.row("mu")?.diagnosis(), Some(Diagnosis::Conflict));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`log_lik`](crate::log_lik), or there are fewer than 100 draws.
pub fn sensitivity(draws: &Draws, data: &Data) -> Result<Sensitivity> {
    if draws.count() < 100 {
        return Err(err!(Shape, "sensitivity needs at least 100 draws, not {}", draws.count()));
    }
    let likelihood = Scaling::of(&log_likelihood(draws, data)?);
    let prior = Scaling::of(&log_prior(draws, data)?);
    let quantities: Vec<_> = draws.quantities().collect();
    let influence = |&(name, values): &(&str, &[f64])| {
        let order = rising(values);
        Influence {
            name: name.to_owned(),
            prior: prior.sensitivity(values, &order),
            likelihood: likelihood.sensitivity(values, &order),
        }
    };
    let rows: Vec<Influence> = quantities.par_iter().map(influence).collect();
    let mut warnings = diagnoses(&rows);
    warnings.extend(prior.warning("priors"));
    warnings.extend(likelihood.warning("likelihood"));
    warnings.extend(draws.typed_warnings());
    Ok(Sensitivity { rows, warnings })
}

/// The positions of `values`, from that of the least to that of the greatest.
fn rising(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// At each draw, the log density of all the outcomes that were observed.
fn log_likelihood(draws: &Draws, data: &Data) -> Result<Array1<f64>> {
    let schema = draws.schema()?;
    let mut total = Array1::zeros(draws.count());
    let is_plain = |line: &Line| {
        line.declared.variate.is_none() && !matches!(line.declared.origin, Origin::Joint { .. })
    };
    if schema.inputs().gaps.is_empty() && schema.spec().outcomes().all(is_plain) {
        for outcome in schema.model.outcomes() {
            total += &log_lik(draws, outcome, data)?.total()?;
        }
        return Ok(total);
    }
    // Here `log_lik` is given other outcomes or rows, so its values do not add up to the whole.
    let graph = Graph::new();
    let mut lowering = Lowering::bound(&graph, schema, data);
    for (density, rows) in lowering.likelihoods()? {
        let name = "the log likelihood".to_owned();
        let density = Predictor::of_whole_table(draws, &lowering, density, name)?;
        total += &density.predict_columns(lowering.store.columns.clone(), rows).total()?;
    }
    Ok(total)
}

/// At each draw, the log density of the priors that are not of pooled effects or of latent values.
/// That of a simplex or a correlation matrix is of its own entries.
fn log_prior(draws: &Draws, data: &Data) -> Result<Array1<f64>> {
    let schema = draws.schema()?;
    let graph = Graph::new();
    let mut lowering = Lowering::bound(&graph, schema, data);
    let mut total = Array1::zeros(draws.count());
    let pooled = schema.pooled_lines()?;
    let further = schema.spec().outcomes().filter(|line| schema.is_further_prior(line));
    let unpooled = schema.spec().params().filter(|line| !pooled.contains(&line.handle.line));
    for line in unpooled.chain(further) {
        if matches!(line.declared.origin, Origin::Noise | Origin::Imputed(_)) {
            continue;
        }
        let prior = lowering.statement(line)?;
        // Many values that share an estimated prior are pooled too, as the true values of rows are.
        if prior.rows > 1 && prior.args.iter().any(|arg| arg.has_param()) {
            continue;
        }
        let name = format!("the prior of {}", line.name);
        let mut density = prior.log_density();
        if prior.family.is(&fraction::STRETCHED) {
            density = density - fraction::ln_jacobian(prior.variate, &prior.args);
        }
        let density = Predictor::of_whole_table(draws, &lowering, density, name)?;
        total += &density.predict_columns(lowering.store.columns.clone(), prior.rows).total()?;
    }
    Ok(total)
}

/// The importance weights for a density that is weakened, and for one that is strengthened.
struct Scaling {
    weights: [Vec<f64>; 2],
    pareto_k: f64,
}

impl Scaling {
    fn of(log_density: &Array1<f64>) -> Self {
        let mut pareto_k = f64::NEG_INFINITY;
        let weights = [1.0 / POWER, POWER].map(|power| {
            let mut weights = (log_density * (power - 1.0)).to_vec();
            pareto_k = pareto_k.max(pareto::smooth(&mut weights));
            normalise(&mut weights);
            weights
        });
        Self { weights, pareto_k }
    }

    /// The derivative of the distance by the base 2 logarithm of the power. `order` sorts `values`.
    fn sensitivity(&self, values: &[f64], order: &[usize]) -> f64 {
        let farthest = |weights: &Vec<f64>| {
            let draws = order.iter().map(|&draw| (values[draw], weights[draw]));
            let mirrored = draws.clone().rev().map(|(value, weight)| (-value, weight));
            distance(draws).max(distance(mirrored))
        };
        self.weights.iter().map(farthest).sum::<f64>() / (2.0 * POWER.log2())
    }

    /// Weights that are nearly equal are sound whatever the shape of their tail.
    fn warning(&self, scaled: &str) -> Option<Warning> {
        let count = self.weights[0].len();
        let is_uneven = |&weight: &f64| weight * count as f64 > 2.0;
        if self.pareto_k <= pareto::threshold(count)
            || !self.weights.iter().flatten().any(is_uneven)
        {
            return None;
        }
        Some(warning!(
            ParetoK,
            "Pareto k is {:.2} when the {scaled} are scaled, so that sensitivity is unreliable.",
            self.pareto_k
        ))
    }
}

/// The cumulative Jensen-Shannon distance (Nguyen and Vreeken, 2015), from 0 to 1, between rising
/// values with equal weights and with their own. With `P` and `Q` the two CDFs, its square is the
/// integral of `P log2(2 P / (P + Q)) + Q log2(2 Q / (P + Q))` over that of `P + Q`.
fn distance(draws: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> f64 {
    let equal_weight = 1.0 / draws.len() as f64;
    let (mut p, mut q) = (0.0, 0.0);
    let mut divergence = 0.0;
    let mut bound = 0.0;
    for ((value, weight), (next, _)) in draws.clone().zip(draws.skip(1)) {
        p += equal_weight;
        q += weight;
        let gap = (p - q) / (p + q);
        let own = |cdf: f64, gap: f64| if gap > -1.0 { cdf * gap.ln_1p() / LN_2 } else { 0.0 };
        divergence += (next - value) * (own(p, gap) + own(q, -gap));
        bound += (next - value) * (p + q);
    }
    if divergence > 0.0 { (divergence / bound).sqrt() } else { 0.0 }
}

fn diagnoses(rows: &[Influence]) -> Vec<Warning> {
    let with = |diagnosis| -> Vec<&str> {
        rows.iter().filter(|row| row.diagnosis() == Some(diagnosis)).map(Influence::name).collect()
    };
    let mut warnings = Vec::new();
    let names = with(Diagnosis::Conflict);
    if !names.is_empty() {
        let warning = warning!(
            PriorConflict,
            "The priors and the data may conflict about {}: both move the posterior. Check that \
             the priors say what you believe.",
            list(&names)
        );
        warnings.push(warning.naming(names));
    }
    let names = with(Diagnosis::WeakLikelihood);
    if !names.is_empty() {
        let warning = warning!(
            WeakLikelihood,
            "The priors decide {}, on which the data say little.",
            list(&names)
        );
        warnings.push(warning.naming(names));
    }
    warnings
}

/// What it means that a quantity is sensitive to the priors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Diagnosis {
    /// It is sensitive to the likelihood too, so the two may pull it different ways.
    Conflict,
    /// It is not sensitive to the likelihood, so the priors decide it.
    WeakLikelihood,
}

impl fmt::Display for Diagnosis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Conflict => "prior-data conflict",
            Self::WeakLikelihood => "weak likelihood",
        })
    }
}

/// One quantity's line in a [`Sensitivity`]. From 0.05 up, a figure counts as sensitive.
#[derive(Clone, Debug, PartialEq)]
pub struct Influence {
    name: String,
    prior: f64,
    likelihood: f64,
}

impl Influence {
    /// The name of the quantity.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How far its distribution moves, on a scale of 0 to 1, as the power of the priors doubles.
    pub fn prior(&self) -> f64 {
        self.prior
    }

    /// The same for the likelihood.
    pub fn likelihood(&self) -> f64 {
        self.likelihood
    }

    /// What to make of it, if it is sensitive to the priors.
    pub fn diagnosis(&self) -> Option<Diagnosis> {
        if self.prior < SENSITIVE {
            None
        } else if self.likelihood < SENSITIVE {
            Some(Diagnosis::WeakLikelihood)
        } else {
            Some(Diagnosis::Conflict)
        }
    }
}

/// The table made by [`sensitivity`]. Print it, or read its rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Sensitivity {
    rows: Vec<Influence>,
    warnings: Vec<Warning>,
}

impl Sensitivity {
    /// A row for each parameter and derived quantity.
    pub fn rows(&self) -> &[Influence] {
        &self.rows
    }

    /// The row with this `name`.
    ///
    /// # Errors
    ///
    /// No row has that name.
    pub fn row(&self, name: &str) -> Result<&Influence> {
        self.rows.iter().find(|row| row.name == name).ok_or_else(|| {
            Error::unknown("row", name, &self.rows.iter().map(Influence::name).collect::<Vec<_>>())
        })
    }

    /// The diagnoses in words, and every reason to doubt the draws.
    pub fn typed_warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

impl fmt::Display for Sensitivity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_shown =
            |row: &&Influence| self.rows.len() <= SHOWN_ROWS || row.diagnosis().is_some();
        let rows: Vec<_> = self.rows.iter().filter(is_shown).take(SHOWN_ROWS).collect();
        let hidden = self.rows.len() - rows.len();
        let more = match rows.len() {
            _ if hidden == 0 => None,
            SHOWN_ROWS => Some(format!("{hidden} more quantities are not shown.")),
            _ => Some(format!("{hidden} quantities are not sensitive to the priors.")),
        };
        let diagnosis =
            |row: &&Influence| row.diagnosis().map(|d| d.to_string()).unwrap_or_default();
        let decimals = f.precision().unwrap_or(3);
        Table::default()
            .text("", rows.iter().map(|row| &row.name))
            .numbers("prior", rows.iter().map(|row| format!("{:.decimals$}", row.prior)))
            .numbers("likelihood", rows.iter().map(|row| format!("{:.decimals$}", row.likelihood)))
            .text("diagnosis", rows.iter().map(diagnosis))
            .write(f, more.into_iter().chain(self.warnings.iter().map(Warning::to_string)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer is from `psens` in ArviZ 0.23.4.
    #[test]
    fn a_sensitivity_matches_arviz() {
        let quantile = |k: u32| -((f64::from(k * 7 % 2000) + 0.5) / 2000.0).ln();
        let values: Vec<f64> = (0..2000).map(quantile).collect();
        let log_density = values.iter().map(|x| -0.5 * (x - 3.0).powi(2)).collect();
        let found = Scaling::of(&log_density).sensitivity(&values, &rising(&values));
        approx::assert_relative_eq!(found, 0.384_551_400, max_relative = 1e-4);
    }
}
