//! Scores side by side.

use std::fmt;

use ndarray::Array1;
use rustc_hash::FxHashSet;

use super::estimate::Estimate;
use super::point::Criterion;
use super::score::Score;
use super::stacking;
use crate::arrange::Arrange;
use crate::error::{Error, Result, err};
use crate::summary::table::{Digits, Table};
use crate::warning::{Warning, messages};

/// Ranks named models by their scores, best first.
///
/// ```
/// use rethinking::compare::{Criterion, Score, compare};
/// use rethinking::ndarray::Array2;
///
/// // Two models that give one toss of a coin the probabilities 0.2 and 0.6.
/// let score = |p: f64| Score::from_log_lik(Criterion::Waic, &Array2::from_elem((100, 1), p.ln()));
/// let table = compare([("low", &score(0.2)?), ("high", &score(0.6)?)])?;
/// assert_eq!(table.best().name(), "high");
/// assert!((table.best().weight() - 0.75).abs() < 1e-12);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// There is no score, a name is used twice, the criteria differ, or the outcomes do: in their number
/// of rows, in their values (as `y` and `log(y)` do), in their censoring or weights, or in that
/// only one is discrete. A score made by
/// [`Score::from_log_lik`] does not know its outcome, so only its number of rows is checked.
pub fn compare<'a>(
    scores: impl IntoIterator<Item = (impl Into<String>, &'a Score)>,
) -> Result<Comparison> {
    let mut scores: Vec<(String, &Score)> =
        scores.into_iter().map(|(name, score)| (name.into(), score)).collect();
    let Some(standard) =
        scores.iter().find(|(_, score)| score.outcome.is_some()).or(scores.first())
    else {
        return Err(err!(Shape, "there are no scores to compare: give at least one"));
    };
    let mut names = FxHashSet::default();
    for named in &scores {
        if !names.insert(&named.0) {
            return Err(err!(
                Setting,
                "two scores are named `{}`: give each its own name",
                named.0
            )
            .naming([&named.0]));
        }
        check_alike(standard, named).map_err(|error| error.naming([&standard.0, &named.0]))?;
    }

    scores.arrange_by(|a, b| a.1.deviance().value.total_cmp(&b.1.deviance().value));
    let best = scores[0].1;
    let mut warnings = Vec::new();
    for (name, score) in &scores {
        let own = score.typed_warnings().iter().cloned();
        warnings.extend(own.map(|warning| warning.within(&format!("`{name}`"))));
    }
    let pointwise = scores.iter().map(|(_, score)| score.pointwise_elpd().to_owned()).collect();
    let entry = |(name, score): (String, &Score)| {
        let pairs = best.pointwise_elpd().into_iter().zip(score.pointwise_elpd());
        let difference = best.sum(pairs.map(|(best, own)| 2.0 * (best - own)));
        // Rounding may leave a difference just below zero, and at a huge scale its exp would overflow.
        let weight = (-0.5 * difference.value.max(0.0)).exp();
        Standing { name, deviance: score.deviance(), difference, penalty: score.penalty(), weight }
    };
    let mut entries: Vec<_> = scores.into_iter().map(entry).collect();
    let total: f64 = entries.iter().map(Standing::weight).sum();
    entries.iter_mut().for_each(|entry| entry.weight /= total);
    let notes = messages(&warnings);
    Ok(Comparison {
        criterion: best.criterion(),
        entries,
        pointwise,
        is_stacked: false,
        warnings,
        notes,
    })
}

/// Refuses two scores that do not measure the same thing.
fn check_alike((a, first): &(String, &Score), (b, second): &(String, &Score)) -> Result<()> {
    let (one, other) = (first.criterion(), second.criterion());
    if one != other {
        return Err(err!(
            Setting,
            "`{a}` is scored by {one} and `{b}` by {other}: use one criterion for all"
        ));
    }
    let (one, other) = (first.pointwise_elpd().len(), second.pointwise_elpd().len());
    if one != other {
        return Err(err!(
            Shape,
            "`{a}` is scored on {one} rows and `{b}` on {other}: fit and score every model on \
             the same rows"
        ));
    }
    let held_out = |score: &Score| match &score.clusters {
        Some(clusters) => format!("whole groups of `{}`", clusters.column),
        None => "rows".to_owned(),
    };
    let (one, other) = (held_out(first), held_out(second));
    if one != other {
        return Err(err!(
            Setting,
            "`{a}` holds out {one} and `{b}` {other}: cross-validate every model in the same way"
        ));
    }
    let (Some(one), Some(other)) = (&first.outcome, &second.outcome) else { return Ok(()) };
    if one.others != other.others {
        return Err(err!(
            InvalidValue,
            "`{a}` scores `{}` and `{b}` scores `{}`, which are not the same columns with the same \
             values",
            one.name,
            other.name
        ));
    }
    if let Some(index) = one.first_difference(other) {
        let [x, y] = [one.values[index], other.values[index]];
        let error = err!(
            InvalidValue,
            "the outcomes differ: in row {}, `{a}` has `{}` = {x:?} and `{b}` has `{}` = \
             {y:?}: scores compare only on the same values in the same order, so in place of a \
             model of log(y), give y a log-normal distribution",
            index + 1,
            one.name,
            other.name
        );
        return Err(error.at_index(index));
    }
    let mut pairs = first.pointwise_elpd().into_iter().zip(second.pointwise_elpd());
    if (one.skips_rows || other.skips_rows)
        && let Some(index) = pairs.position(|(x, y)| (*x == 0.0) != (*y == 0.0))
    {
        let error = err!(
            Shape,
            "row {} lacks a lag or fails a condition, and counts for only one of `{a}` and `{b}`: \
             score both on the same rows; in a series, give each lag a value ahead of the first \
             row, as in `lag(x, 2, 0)`, or score with `Cv::ahead`",
            index + 1
        );
        return Err(error.at_index(index));
    }
    if let (Some(own), Some(others)) = (&one.recording, &other.recording)
        && own != others
    {
        let what = if own.weights == others.weights { "censor" } else { "weight" };
        return Err(err!(
            InvalidValue,
            "`{a}` and `{b}` {what} the rows of `{}` differently, so their scores are of different \
             things: {what} every model in the same way",
            one.name
        ));
    }
    if one.discrete != other.discrete {
        let (discrete, continuous) = if one.discrete { (a, b) } else { (b, a) };
        return Err(err!(
            Model,
            "`{discrete}` treats `{}` as discrete and `{continuous}` as continuous: a probability \
             cannot be compared with a density, so use distributions of one kind",
            one.name
        ));
    }
    Ok(())
}

/// One model's line in a [`Comparison`].
#[derive(Clone, Debug, PartialEq)]
pub struct Standing {
    name: String,
    deviance: Estimate,
    difference: Estimate,
    penalty: Estimate,
    weight: f64,
}

impl Standing {
    /// The name that the model was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The deviance, such as WAIC or LOOIC. Lower is better.
    pub fn deviance(&self) -> Estimate {
        self.deviance
    }

    /// The deviance less the best model's. Its standard error is that of the differences row by row.
    pub fn difference(&self) -> Estimate {
        self.difference
    }

    /// The effective number of parameters.
    pub fn penalty(&self) -> Estimate {
        self.penalty
    }

    /// The Akaike weight, in proportion to `exp(-difference / 2)`, or in a
    /// [`stacked`](Comparison::stacked) table the stacking weight. The weights sum to 1.
    pub fn weight(&self) -> f64 {
        self.weight
    }
}

/// The table made by [`compare`]. Print it, or read its entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    criterion: Criterion,
    entries: Vec<Standing>,
    /// Each entry's elpd at each row.
    pointwise: Vec<Array1<f64>>,
    is_stacked: bool,
    warnings: Vec<Warning>,
    notes: Vec<String>,
}

impl Comparison {
    /// The criterion that every model was scored by.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// Every model, best first.
    pub fn entries(&self) -> &[Standing] {
        &self.entries
    }

    /// The model with the lowest deviance.
    pub fn best(&self) -> &Standing {
        &self.entries[0]
    }

    /// The model with this `name`.
    ///
    /// # Errors
    ///
    /// No model has that name.
    pub fn entry(&self, name: &str) -> Result<&Standing> {
        let unknown = || {
            Error::unknown(
                "model",
                name,
                &self.entries.iter().map(Standing::name).collect::<Vec<_>>(),
            )
        };
        self.entries.iter().find(|entry| entry.name == name).ok_or_else(unknown)
    }

    /// The warnings of the scores, each after the name of its model.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The [`notes`](Self::notes) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// This table with stacking weights: those of the mixture of the models that scores best (Yao,
    /// Vehtari, Simpson and Gelman, 2018). Akaike weights go to one model as rows accumulate, while
    /// these keep any model that predicts some rows better than the rest do.
    ///
    /// ```
    /// use rethinking::compare::{Criterion, Score, compare};
    /// use rethinking::ndarray::array;
    ///
    /// // One model all but rules out the last row, and the other the first three.
    /// let most = Score::from_log_lik(Criterion::HeldOut, &array![[0.0, 0.0, 0.0, -50.0], [0.0, 0.0, 0.0, -50.0]])?;
    /// let last = Score::from_log_lik(Criterion::HeldOut, &array![[-50.0, -50.0, -50.0, 0.0], [-50.0, -50.0, -50.0, 0.0]])?;
    /// let table = compare([("most", &most), ("last", &last)])?.stacked();
    /// assert!((table.entry("last")?.weight() - 0.25).abs() < 1e-6);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    #[must_use]
    pub fn stacked(mut self) -> Self {
        for (entry, weight) in self.entries.iter_mut().zip(stacking::weights(&self.pointwise)) {
            entry.weight = weight;
        }
        Self { is_stacked: true, ..self }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision();
        let column = |pick: fn(&Standing) -> f64| {
            self.entries
                .iter()
                .map(move |entry| Digits::default().or_fixed(decimals).format(pick(entry)))
        };
        let weight = |entry: &Standing| match decimals {
            None if entry.weight < 0.005 => "<0.01".to_owned(),
            _ => format!("{:.*}", decimals.unwrap_or(2), entry.weight),
        };
        let mut table = Table::default()
            .text("", self.entries.iter().map(Standing::name))
            .numbers(&self.criterion.to_string(), column(|entry| entry.deviance.value))
            .numbers("se", column(|entry| entry.deviance.se))
            .numbers("diff", column(|entry| entry.difference.value))
            .numbers("diff_se", column(|entry| entry.difference.se));
        if self.criterion.is_in_sample() {
            table = table.numbers("penalty", column(|entry| entry.penalty.value));
        }
        let heading = if self.is_stacked { "stacking" } else { "weight" };
        table.numbers(heading, self.entries.iter().map(weight)).write(f, &self.notes)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::ErrorKind;
    use crate::compare::outcome::Outcome;
    use crate::compare::point::Point;

    fn score(outcome: Option<(&str, [f64; 3], bool)>) -> Score {
        let point = Point { elpd: -1.0, penalty: 0.1, pareto_k: 0.0 };
        let outcome = outcome.map(|(name, values, discrete)| Outcome {
            others: Vec::new(),
            skips_rows: false,
            name: name.to_owned(),
            values: Arc::new(values.to_vec()),
            discrete,
            recording: None,
        });
        Score::new(Criterion::Psis, vec![point; 3], 1000, outcome)
    }

    #[test]
    fn outcomes_must_agree_in_value_and_kind_but_not_in_name() {
        let unknown = score(None);
        let counts = score(Some(("y", [0.0, 1.0, 2.0], true)));
        let against = |other| {
            compare([("unknown", &unknown), ("counts", &counts), ("other", &score(Some(other)))])
        };
        assert!(against(("renamed", [0.0, 1.0, 2.0], true)).is_ok());

        let error = against(("log_y", [0.0, 0.5, 1.5], true)).unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidValue, Some(2)));
        assert!(
            error
                .to_string()
                .contains("in row 2, `counts` has `y` = 1.0 and `other` has `log_y` = 0.5")
        );

        let error = against(("y", [0.0, 1.0, 2.0], false)).unwrap_err();
        assert!(
            error
                .to_string()
                .starts_with("`counts` treats `y` as discrete and `other` as continuous")
        );
    }

    #[test]
    fn a_note_on_a_score_reaches_the_table() {
        let warning = crate::warning::warning!(NotConverged, "The chains disagree.");
        let table = compare([("m", &score(None).with_warnings([warning]))]).unwrap();
        assert!(table.to_string().ends_with("\n\n`m`: The chains disagree."));
    }
}
