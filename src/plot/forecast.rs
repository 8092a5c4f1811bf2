//! A series, and the fan of its forecast.

use super::canvas::{BLUE, INK, ORANGE, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Panel;
use super::source::{drawable, variable};
use crate::data::Data;
use crate::draws::Draws;
use crate::error::{Result, err};
use crate::predict::sim;
use crate::summary::table::percent;

/// The probability of each band and the strength of its colour, widest first.
const BANDS: [(f64, f64); 3] = [(0.97, 0.18), (0.89, 0.38), (0.5, 0.7)];

/// The `outcome` in the `past` rows, and its [`sim`] in the `future` ones: the median, with 50%, 89%
/// and 97% percentile bands. The column `time` is the horizontal axis, and the model need not use it.
///
/// `past` is only drawn, so it may be just the latest rows. Where there is a series for each group,
/// give the rows of one.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let past = Data::from_columns([("year", [1.0, 2.0, 3.0, 4.0]), ("y", [8.0, 4.2, 1.9, 1.1])])?;
/// let model = Model::parse("y ~ dnorm(b * lag(y, 1), 0.2), b ~ dnorm(0, 1)", &past)?;
/// let post = sample_mvn(&map(&model, &past)?, 4000, 42)?;
///
/// let future = Data::from_columns([("year", [5, 6, 7])])?;
/// assert!(plot::forecast(&post, &past, &future, "year", "y", 42)?.to_svg()?.contains("89% PI"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`sim`]; a table lacks `time`, or `past` lacks the outcome; or the future's times do not
/// rise from row to row.
pub fn forecast(
    draws: &Draws,
    past: &Data,
    future: &Data,
    time: &str,
    outcome: &str,
    seed: u64,
) -> Result<Figure> {
    let past = past.drop_incomplete([outcome])?;
    let (_, past_times) = variable(&past, time, 0)?;
    let seen = draws.schema()?.spec().numbers(outcome, &past)?.values;
    drawable(outcome, &seen)?;
    let (_, times) = variable(future, time, 0)?;
    if let Some(row) = (1..times.len()).find(|&row| times[row] <= times[row - 1]) {
        let error = err!(
            InvalidValue,
            "column `{time}`, row {}: the future's times must rise; sort them, and draw one series at a time",
            row + 1
        );
        return Err(error.naming([time]).at_index(row));
    }
    let simulated = sim(draws, outcome, future, seed)?;
    // One row is given some width, so that it shows.
    let room =
        past_times.iter().fold(0.0, |most: f64, past| most.max((times[0] - past).abs())) / 100.0;
    let curve = |prob: f64| {
        let values = simulated.quantile(prob)?.to_vec();
        drawable(outcome, &values)?;
        Ok::<Vec<_>, crate::Error>(match (&times[..], &values[..]) {
            (&[at], &[value]) => vec![(at - room, value), (at + room, value)],
            _ => times.iter().copied().zip(values).collect(),
        })
    };
    let bold = Style::line(INK, 1.8);
    let mut marks = Vec::new();
    let mut legend =
        vec![(Swatch::Point(BLUE), "data".to_owned()), (Swatch::Shape(bold), "median".to_owned())];
    for (prob, strength) in BANDS {
        let lower = curve((1.0 - prob) / 2.0)?;
        let upper = curve((1.0 + prob) / 2.0)?;
        let fill = Style::fill(ORANGE.tint(strength));
        marks.push(Mark::line(lower.into_iter().chain(upper.into_iter().rev()), fill));
        legend.insert(2, (Swatch::Shape(fill), format!("{} PI", percent(prob))));
    }
    marks.push(Mark::Points(past_times, seen, BLUE));
    marks.push(Mark::line(curve(0.5)?, bold));
    Ok(Figure::new(Panel::new(time, outcome).with(marks)).keyed(legend).warned(&draws.warnings()))
}
