//! A fitted model over its data.

use rayon::prelude::*;

use super::axis::Extent;
use super::canvas::{INK, ORANGE, Point, Style};
use super::figure::{Figure, Swatch};
use super::held::hold;
use super::mark::Mark;
use super::panel::Panel;
use super::source::{drawable, variable};
use crate::data::Data;
use crate::draws::Draws;
use crate::error::Result;
use crate::limits;
use crate::predict::{Expected, Predictor, Sim, centre_name, find_outcome};
use crate::summary::table::percent;
use crate::summary::{Rule, Scratch, check_prob, mean};

/// The values of the predictor at which the model is worked out. An even number misses the middle
/// of a symmetric range, where an sd such as `abs(x)` is 0.
const STEPS: usize = 100;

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
/// Cauchy it is the median, and the legend says so.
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
/// `outcome` is not an outcome with a built-in distribution, `x` is not one of its numeric
/// predictors, `data` lacks a column or a value, or a draw is invalid somewhere along `x`.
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
    seed: u64,
}

impl Default for Regression {
    fn default() -> Self {
        Self {
            mean_band: Some(Cover::Pi(0.89)),
            prediction_bands: None,
            lines: 0,
            held: Vec::new(),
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
        let count = self.lines.min(draws.count());
        limits::check("lines", &[count], MOST_LINES, "ask for fewer")?;
        let centre = Expected::new().prepare(draws, outcome)?;
        let word = centre_name(find_outcome(draws.schema()?.spec(), outcome)?);
        let ((_, xs), (_, ys)) = (variable(data, x, 0)?, variable(data, outcome, 1)?);
        let bands: &[Cover] = match &self.prediction_bands {
            Some(bands) => bands,
            // An interval of a yes or no says nothing that its mean does not.
            None if ys.iter().all(|&y| y == 0.0 || y == 1.0) => &[],
            None => &[Cover::Pi(0.89), Cover::Pi(0.5)],
        };
        limits::check("bands", &[bands.len()], MOST_BANDS, "ask for fewer")?;
        self.mean_band.iter().chain(bands).try_for_each(|cover| check_prob(cover.parts().1))?;
        let simulated = Sim::alone(draws, outcome, self.seed)?.sharing_noise();
        let (row, held) = hold(&simulated, data, x, &self.held)?;

        // Each step is the only row of its table, so all share their noise and the bands are smooth.
        let at_step = |scratch: &mut Scratch, &at: &f64| {
            let row = row.with_column(x, [at])?;
            let place =
                |error: crate::Error| error.reworded(|text| format!("at {x} = {at}: {text}"));
            let values = |predictor: &Predictor| {
                Ok(predictor.predict(&row)?.row(0).map_err(place)?.to_vec())
            };
            let mut ends = |covers: &[Cover], values: &[f64]| -> Vec<f64> {
                let intervals = covers
                    .iter()
                    .map(|cover| cover.parts().0.interval(values, cover.parts().1, scratch));
                intervals.flat_map(|interval| [interval.lower, interval.upper]).collect()
            };
            let centres: Vec<f64> = values(&centre)?;
            let new = if bands.is_empty() { Ok(Vec::new()) } else { values(&simulated) };
            let step = Step {
                at,
                mean: mean(&centres),
                ends: [ends(bands, &new?), ends(self.mean_band.as_slice(), &centres)].concat(),
                lines: (0..count).map(|k| centres[k * centres.len() / count]).collect(),
            };
            drawable(outcome, &[&[step.mean][..], &step.ends, &step.lines].concat()).map(|()| step)
        };
        let along: Vec<f64> = Extent::of(xs.iter().copied()).widened().spaced(STEPS).collect();
        let steps: Vec<Result<Step>> =
            along.par_iter().map_init(Scratch::default, at_step).collect();
        let steps = steps.into_iter().collect::<Result<Vec<_>>>()?;

        let (marks, legend) = self.compose(&steps, bands, Mark::Points(xs, ys), word);
        let figure =
            Figure::new(Panel::new(x, outcome).with(marks)).keyed(legend).warned(&draws.warnings());
        Ok(if held.is_empty() {
            figure
        } else {
            figure.caption(&format!("Other predictors are held at {}.", held.join(", ")))
        })
    }

    /// The marks from back to front, and their legend. Bands lie under the points and their edges
    /// over them, so that a dense cloud hides nothing.
    fn compose(
        &self,
        steps: &[Step],
        bands: &[Cover],
        points: Mark,
        word: &str,
    ) -> (Vec<Mark>, Vec<(Swatch, String)>) {
        let curve = |pick: &dyn Fn(&Step) -> f64| {
            steps.iter().map(|step| (step.at, pick(step))).collect::<Vec<Point>>()
        };
        let (bold, faint) = (Style::line(INK, 1.8), Style::line(INK.tint(0.3), 0.7));
        let (mut under, mut over, mut legend) = (Vec::new(), Vec::new(), Vec::new());
        let predictions = bands.iter().enumerate().map(|(k, cover)| {
            let strength = 0.1 + 0.25 * k as f64 / bands.len() as f64;
            (format!("prediction: {}", cover.name()), INK.tint(strength), INK.tint(0.25))
        });
        let of_mean = self
            .mean_band
            .map(|cover| (format!("{word}: {}", cover.name()), ORANGE.tint(0.75), ORANGE));
        for (k, (label, fill, edge)) in predictions.chain(of_mean).enumerate() {
            let [lower, upper] = [0, 1].map(|end| curve(&|step| step.ends[2 * k + end]));
            under.push(Mark::line(
                lower.iter().chain(upper.iter().rev()).copied(),
                Style::fill(fill),
            ));
            over.push(Mark::paths(vec![lower, upper], Style::line(edge, 1.0)));
            legend.push((Swatch::Shape(Style::fill(fill)), label));
        }
        let count = steps[0].lines.len();
        if count > 0 {
            under.push(Mark::paths(
                (0..count).map(|k| curve(&|step| step.lines[k])).collect(),
                faint,
            ));
            legend.push((
                Swatch::Shape(faint),
                format!("{count} {}", if count == 1 { "draw" } else { "draws" }),
            ));
        }
        legend.extend([(Swatch::Shape(bold), word.to_owned()), (Swatch::Point, "data".to_owned())]);
        legend.reverse();
        over.push(Mark::line(curve(&|step| step.mean), bold));
        (under.into_iter().chain([points]).chain(over).collect(), legend)
    }
}

/// The model at one value of the predictor.
struct Step {
    at: f64,
    mean: f64,
    /// The lower and upper end of each prediction band, and then of the band for the mean.
    ends: Vec<f64>,
    lines: Vec<f64>,
}
