//! A fitted model over its data.

use rayon::prelude::*;

use super::along::{Along, row_of_group};
use super::axis::Ticks;
use super::canvas::{BLUE, PALETTE};
use super::figure::{Figure, Swatch};
use super::held::Predictors;
use super::mark::{Mark, Values};
use super::overlay::{by_group, check_colours};
use super::panel::Panel;
use super::profile::{Colours, Layers, Step};
use super::source::drawable;
use crate::data::{Column, Data};
use crate::draws::Draws;
use crate::error::{ErrorKind, Result};
use crate::limits;
use crate::predict::{Expected, Link, Predictor, Sim, centre_name};
use crate::summary::table::percent;
use crate::summary::{Rule, Scratch, check_prob, mean};

const MOST_LINES: usize = 2_000;
const MOST_BANDS: usize = 10;

/// The data, the mean of `outcome` along the predictor `x`, an 89% band for that mean, and 50% and
/// 89% bands for a new observation unless all are 0 or 1. [`Regression`] has the settings.
///
/// **Other predictors are held still**: a number at its median in `data`, and a group at its
/// commonest level. A caption gives the values. Any other outcome that this one depends on counts
/// as a predictor. The points are the data as they are, so with other predictors they may lie well
/// outside the bands. A column computed from `x` is held like any other, so write such terms in
/// the model, as `x^2`.
///
/// The mean is on the outcome's own scale, such as `N * p` for a binomial. For Student's t and the
/// Cauchy it is the median, and the legend says so. In place of an outcome you may name any defined
/// quantity, such as a survival curve, which is drawn with no data. If `x` is text or an index, each
/// of its groups gets a box for each band.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
/// let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
/// assert!(plot::regression(&post, &data, "x", "y")?.to_svg()?.contains("mean: 89% PI"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `outcome` is neither defined nor an outcome with a built-in distribution; `x` is not one of its
/// predictors, or has more than 100 groups; `data` lacks a column or a value; or a draw is invalid
/// somewhere along `x`.
pub fn regression(draws: &Draws, data: &Data, x: &str, outcome: &str) -> Result<Figure> {
    Regression::new().draw(draws, data, x, outcome)
}

/// The data, the mean of `outcome` along `x`, and that line for each of `count` draws. Other
/// predictors are held as in [`regression`].
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
/// let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
/// let prior = sample_prior(&model, &data, 1000, 42)?;
/// assert!(plot::lines(&prior, &data, "x", "y", 20)?.to_svg()?.contains("20 draws"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`regression`], or there are more than 2,000 lines.
pub fn lines(draws: &Draws, data: &Data, x: &str, outcome: &str, count: usize) -> Result<Figure> {
    Regression::new()
        .mean_band(None)
        .prediction_bands([])
        .lines(count)
        .draw(draws, data, x, outcome)
}

/// What a band covers: the kind of interval, and its probability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cover {
    /// The narrowest interval, as [`hpdi`](crate::summary::hpdi).
    Hpdi(f64),
    /// The central interval, as [`pi`](crate::summary::pi).
    Pi(f64),
}

impl Cover {
    fn parts(self) -> (Rule, f64, &'static str) {
        match self {
            Self::Hpdi(prob) => (Rule::Hpdi, prob, "HPDI"),
            Self::Pi(prob) => (Rule::Pi, prob, "PI"),
        }
    }

    fn ends(self, values: &[f64], scratch: &mut Scratch) -> [f64; 2] {
        let (rule, prob, _) = self.parts();
        let interval = rule.interval(values, prob, scratch);
        [interval.lower, interval.upper]
    }

    fn name(self) -> String {
        let (_, prob, kind) = self.parts();
        format!("{} {kind}", percent(prob))
    }
}

/// The settings of [`regression`].
///
/// ```
/// use rethinking::plot::{Cover, Regression};
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0]), ("z", [0.0, 1.0, 0.0]), ("y", [2.1, 4.9, 6.2])])?;
/// let model = Model::parse("y ~ dnorm(b * x + g * z, 0.2), c(b, g) ~ dnorm(0, 10)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
///
/// let settings = Regression::new().mean_band(Cover::Hpdi(0.93)).prediction_bands([Cover::Pi(0.93)]);
/// assert!(settings.hold("z", 1).draw(&post, &data, "x", "y")?.to_svg()?.contains("z = 1"));
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Regression {
    mean_band: Option<Cover>,
    /// Widest first. `None` leaves the choice to the outcome.
    prediction_bands: Option<Vec<Cover>>,
    lines: usize,
    held: Vec<(String, String)>,
    by: Option<String>,
    seed: u64,
}

impl Default for Regression {
    fn default() -> Self {
        Self {
            mean_band: Some(Cover::Pi(0.89)),
            prediction_bands: None,
            lines: 0,
            held: Vec::new(),
            by: None,
            seed: 0,
        }
    }
}

impl Regression {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the band for the mean, or with `None` leaves it out.
    pub fn mean_band(self, cover: impl Into<Option<Cover>>) -> Self {
        Self { mean_band: cover.into(), ..self }
    }

    /// Sets the bands for a new observation: up to 10 in any order, or none.
    pub fn prediction_bands(self, covers: impl IntoIterator<Item = Cover>) -> Self {
        let mut prediction_bands: Vec<_> = covers.into_iter().collect();
        prediction_bands.sort_by(|a, b| b.parts().1.total_cmp(&a.parts().1));
        Self { prediction_bands: Some(prediction_bands), ..self }
    }

    /// Adds the line of each of `count` draws, spaced evenly through them, or of all if there are fewer.
    pub fn lines(self, count: usize) -> Self {
        Self { lines: count, ..self }
    }

    /// Holds another predictor at this number or group label.
    pub fn hold(mut self, predictor: &str, value: impl ToString) -> Self {
        self.held.push((predictor.to_owned(), value.to_string()));
        self
    }

    /// Draws a line for each group of another predictor, in the colour of its points. There may be 7
    /// groups, and there are no prediction bands unless you ask for them.
    pub fn by(self, predictor: &str) -> Self {
        Self { by: Some(predictor.to_owned()), ..self }
    }

    /// Sets the seed of the simulated observations behind the prediction bands. It is 0 by default.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Makes the figure.
    ///
    /// # Errors
    ///
    /// Those of [`regression`] and [`lines`]; a probability is not strictly between 0 and 1; or a
    /// held name is not another predictor, or its value does not suit the model.
    pub fn draw(&self, draws: &Draws, data: &Data, x: &str, outcome: &str) -> Result<Figure> {
        // Only a column with a distribution of its own may have been fitted with gaps.
        let spec = draws.schema()?.spec();
        let line = spec.outcome_called(outcome).or(spec.find(outcome));
        let tokens = line.map_or(Vec::new(), |line| spec.tokens_behind(line));
        let is_read = |name: &String| {
            line.is_some_and(|line| line.name == *name)
                || tokens.iter().any(|token| token.column() == Some(name))
        };
        let modelled = spec.outcomes().map(|line| &line.name);
        let complete = data
            .drop_incomplete(modelled.filter(|name| is_read(name) && data.find(name).is_some()))?;
        let figure = self.draw_complete(draws, &complete, x, outcome)?;
        Ok(match data.rows() - complete.rows() {
            0 => figure,
            count => figure.caption(&format!("Rows with a missing value are not drawn: {count}.")),
        })
    }

    fn draw_complete(&self, draws: &Draws, data: &Data, x: &str, outcome: &str) -> Result<Figure> {
        let subject = Subject::new(self, draws, data, outcome)?;
        subject.centre.check_rows_stand_alone()?;
        let predictors =
            Predictors::of(subject.simulated.as_ref().unwrap_or(&subject.centre), data);
        let along = Along::new(&predictors, data, x)?;
        let (row, held) = predictors.hold(x, self.by.as_deref(), &self.held)?;
        let groups = self.by.as_ref().map(|by| data.factor(by)).transpose()?;

        let mut layers = Layers::default();
        let mut legend = subject.legend(groups.is_some());
        if let Some((by, groups)) = self.by.as_ref().zip(groups.as_ref()) {
            check_colours(&format!("`{by}`"), groups.labels.len())?;
            for (code, (label, colour)) in groups.labels.iter().zip(PALETTE).enumerate() {
                let row = predictors.set(&row, by, &row_of_group(data, by, code)?)?;
                let steps = subject.steps(&predictors, &row, &along)?;
                along.draw(
                    &mut layers,
                    steps,
                    (code, groups.labels.len()),
                    Colours::of_group(colour),
                );
                legend.push((Swatch::Point(colour), format!("{by} = {label}")));
            }
        } else {
            let steps = subject.steps(&predictors, &row, &along)?;
            along.draw(&mut layers, steps, (0, 1), Colours::plain());
        }

        let points = match (subject.observed, &groups) {
            (None, _) => Vec::new(),
            (Some(ys), None) => vec![Mark::Points(along.positions(|_| 0, 1), ys, BLUE)],
            (Some(ys), Some(groups)) => {
                let xs = along.positions(|row| groups.codes[row] as usize, groups.labels.len());
                by_group(&xs, &ys, &groups.codes).collect()
            }
        };
        let mut panel = Panel::new(x, outcome).with(layers.under).with(points).with(layers.over);
        if let Some(labels) = along.labels {
            panel.x.ticks = Ticks::Groups(labels);
        }
        let mut figure = Figure::new(panel).keyed(legend).warned(&draws.warnings());
        figure.colours_used = groups.map_or(1, |groups| groups.labels.len());
        if held.is_empty() {
            return Ok(figure);
        }
        Ok(figure.caption(&format!("Other predictors are held at {}.", held.join(", "))))
    }
}

/// The outcome or defined quantity that is drawn, and what is drawn of it.
struct Subject<'a> {
    name: &'a str,
    centre: Predictor,
    /// "mean" or "median".
    word: &'static str,
    /// These two are for an outcome.
    observed: Option<Values>,
    simulated: Option<Predictor>,
    predictions: &'a [Cover],
    mean_band: Option<Cover>,
    lines: usize,
}

impl<'a> Subject<'a> {
    fn new(settings: &'a Regression, draws: &Draws, data: &Data, name: &'a str) -> Result<Self> {
        let lines = settings.lines.min(draws.count());
        limits::check("lines", &[lines], MOST_LINES, "ask for fewer")?;
        let asked = settings.prediction_bands.as_deref();
        limits::check("bands", &[asked.map_or(0, <[_]>::len)], MOST_BANDS, "ask for fewer")?;
        let mean_band = settings.mean_band;
        for cover in mean_band.iter().chain(asked.unwrap_or_default()) {
            check_prob(cover.parts().1)?;
        }
        let spec = draws.schema()?.spec();
        let outcome = spec.outcome_called(name);
        let centre = match outcome {
            None if spec.find(name).is_some() => Link::new().prepare(draws, name)?,
            _ => Expected::alone(draws, name, data)?,
        };
        let mut subject = Self {
            name,
            centre,
            word: outcome.map_or("mean", centre_name),
            observed: None,
            simulated: None,
            predictions: &[],
            mean_band,
            lines,
        };
        if let Some(outcome) = outcome {
            let observed = spec.numbers(&outcome.name, data)?.values;
            drawable(name, &observed)?;
            // An interval of a yes or no says nothing that its mean does not.
            let is_binary = observed.iter().all(|&y| y == 0.0 || y == 1.0);
            let usual: &[Cover] = if is_binary || settings.by.is_some() {
                &[]
            } else {
                &[Cover::Pi(0.89), Cover::Pi(0.5)]
            };
            subject.predictions = asked.unwrap_or(usual);
            subject.observed = Some(observed);
            // With the same noise at every step, the bands are smooth.
            subject.simulated = Some(Sim::alone(draws, name, data, settings.seed)?.sharing_noise());
        }
        Ok(subject)
    }

    /// The model at each step `along` a predictor, with the others as in `row`.
    fn steps(
        &self,
        predictors: &Predictors<'_>,
        row: &Data,
        along: &Along<'_>,
    ) -> Result<Vec<Step>> {
        let at_each = |values: &[(f64, Column)]| {
            // Only the rows of one table lie on one curve of a Gaussian process.
            let curve = self.centre.process_along(along.name).map(|_| {
                let places: Column = values.iter().map(|(at, _)| *at).collect();
                self.centre.predict(&predictors.set(
                    &row.take(&vec![0; values.len()]),
                    along.name,
                    &places,
                )?)
            });
            let curve = curve.transpose()?;
            let at_step = |scratch: &mut Scratch, (k, (at, value)): (usize, &(f64, Column))| {
                let row = predictors.set(row, along.name, value)?;
                let centres = match &curve {
                    Some(curve) => curve.row(k),
                    None => self.centre.predict(&row).and_then(|own| own.row(0)),
                };
                let step = centres.and_then(|own| self.step(*at, &own.to_vec(), &row, scratch));
                step.map_err(|error| {
                    error.within(format!("at {} = {}", along.name, along.label(*at)))
                })
            };
            let steps: Vec<_> =
                values.par_iter().enumerate().map_init(Scratch::default, at_step).collect();
            steps.into_iter().collect::<Result<Vec<Step>>>()
        };
        // A count, such as a binomial's size, may have no meaning between whole numbers.
        at_each(&along.steps).or_else(|error| match along.whole_steps() {
            Some(whole) if error.kind() == ErrorKind::InvalidValue => at_each(&whole),
            _ => Err(error),
        })
    }

    fn step(&self, at: f64, centres: &[f64], row: &Data, scratch: &mut Scratch) -> Result<Step> {
        let values = |predictor: &Predictor| predictor.predict(row)?.row(0).map(|all| all.to_vec());
        let simulated = self.simulated.as_ref().filter(|_| !self.predictions.is_empty());
        let new = simulated.map(values).transpose()?.unwrap_or_default();
        let step = Step {
            at,
            mean: mean(centres),
            predictions: self.predictions.iter().map(|cover| cover.ends(&new, scratch)).collect(),
            of_mean: self.mean_band.map(|cover| cover.ends(centres, scratch)),
            lines: (0..self.lines).map(|k| centres[k * centres.len() / self.lines]).collect(),
        };
        let ends = step.predictions.iter().chain(&step.of_mean).flatten();
        drawable(self.name, &Vec::from_iter(ends.chain(&step.lines).chain([&step.mean]).copied()))?;
        Ok(step)
    }

    fn legend(&self, has_groups: bool) -> Vec<(Swatch, String)> {
        let colours = if has_groups { Colours::neutral() } else { Colours::plain() };
        let mut legend = Vec::new();
        if self.observed.is_some() && !has_groups {
            legend.push((Swatch::Point(BLUE), "data".to_owned()));
        }
        legend.push((Swatch::Shape(colours.bold()), self.word.to_owned()));
        if self.lines > 0 {
            let noun = if self.lines == 1 { "draw" } else { "draws" };
            legend.push((Swatch::Shape(colours.faint()), format!("{} {noun}", self.lines)));
        }
        if let Some(cover) = self.mean_band {
            legend.push((colours.mean_band(), format!("{}: {}", self.word, cover.name())));
        }
        for (k, cover) in self.predictions.iter().enumerate().rev() {
            let fill = colours.prediction(k, self.predictions.len());
            legend.push((Swatch::Shape(fill), format!("prediction: {}", cover.name())));
        }
        legend
    }
}
