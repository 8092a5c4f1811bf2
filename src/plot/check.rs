//! The posterior predictive check: the data beside data that the model makes.

use std::sync::Arc;

use ndarray::Axis;

use super::axis::{Extent, Ticks};
use super::canvas::{BLUE, INK, Style};
use super::figure::{Figure, Swatch};
use super::mark::{Mark, bar_style};
use super::panel::{Layer, Panel};
use super::smooth::Sample;
use super::source::drawable;
use super::survival;
use crate::data::Data;
use crate::draws::{Draws, Origin};
use crate::engine::Recording;
use crate::error::Result;
use crate::predict::{Sim, find_outcome};
use crate::summary::table::percent;
use crate::summary::{mean, pi};

/// Simulated values to keep, over all replicates, unless that would leave fewer than 10 of them.
const BUDGET: usize = 10_000_000;

/// The observed `outcome` beside replicates of it, each simulated from one draw at the rows of `data`.
///
/// A continuous outcome shows the density of the data and of 50 replicates. A discrete one shows the
/// share of rows at each value, with the mean and 89% interval of that share in 500 replicates.
/// Large tables get fewer, down to 10. Other outcomes keep their observed values.
///
/// A censored or weighted outcome shows the share of rows above each value. For the data that is the
/// Kaplan-Meier curve, or Turnbull's if the censoring is not all on the right.
///
/// The axis reaches at most the range of the data beyond them on either side, so that wild
/// replicates do not squash the picture. A caption gives the share of simulated values left out.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", Poisson::new(3).sample(100, 1)?)])?;
/// let model = Model::parse("y ~ dpois(lambda), lambda ~ dexp(0.1)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 1000, 42)?;
/// assert!(plot::predictive_check(&post, &data, "y", 42)?.to_svg()?.contains("500 replicates"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`sim`](crate::sim), or `data` lacks the outcome, or one of its values where the model
/// was fitted with no gaps.
pub fn predictive_check(draws: &Draws, data: &Data, outcome: &str, seed: u64) -> Result<Figure> {
    let schema = draws.schema()?;
    let line = find_outcome(schema.spec(), outcome)?;
    let discrete = line.dist().is_some_and(|dist| dist.family.is_discrete());
    let known = Recording::rows(schema, line, data)?;
    let recording = Recording::of(schema, line, &data.take(&known))?;
    drawable(outcome, &recording.values)?;
    let is_plain = recording.codes.is_none() && recording.weights.is_none();
    let most = if discrete && is_plain { 500 } else { 50 };
    let count = (BUDGET / data.rows().max(1)).clamp(10, most).min(draws.count());
    let simulator = Sim::alone(&thinned(draws, count)?, outcome, data, seed)?;
    let simulated = simulator.predict(data)?.matrix()?.select(Axis(1), &known);
    if !is_plain {
        let figure = survival::check(outcome, &recording, discrete, simulated.view());
        return Ok(figure.warned(&draws.warnings()));
    }
    let observed = Sample::new(recording.values);

    let reach = observed.extent.grown(observed.extent.widened().span().max(if discrete {
        5.0
    } else {
        0.0
    }));
    let outside = simulated.iter().filter(|&&x| !reach.contains(x)).count();
    let mut replicates = Vec::new();
    for row in simulated.rows() {
        let values = row.to_vec();
        drawable(outcome, &values)?;
        replicates.push(Sample::new(Arc::new(values)));
    }
    let shown =
        replicates.iter().map(|each| each.extent).fold(observed.extent, Extent::join).meet(reach);
    let figure = if discrete {
        shares(outcome, &observed, &replicates, shown)?
    } else {
        densities(outcome, observed, replicates, shown)
    };
    let figure = figure.warned(&draws.warnings());
    if outside == 0 {
        return Ok(figure);
    }
    let share = percent((1000.0 * outside as f64 / simulated.len() as f64).ceil() / 1000.0);
    Ok(figure.caption(&format!(
        "Up to {share} of the simulated values lie too far from the data to show."
    )))
}

fn densities(outcome: &str, observed: Sample, replicates: Vec<Sample>, shown: Extent) -> Figure {
    let faint = Style::line(BLUE.tint(0.4), 0.8);
    let bold = Style::line(INK, 2.2);
    let legend =
        [(bold, "observed".to_owned()), (faint, format!("{} replicates", replicates.len()))];
    let mut panel = Panel::new(outcome, "density");
    panel.layers.extend(replicates.into_iter().map(|each| Layer::Outline(each, faint)));
    let shown = shown.widened();
    Figure::new(panel.with_layer(Layer::Outline(observed, bold)))
        .x_limits(shown.lo, shown.hi)
        .keyed(legend.map(|(style, label)| (Swatch::Shape(style), label)))
}

fn shares(
    outcome: &str,
    observed: &Sample,
    replicates: &[Sample],
    shown: Extent,
) -> Result<Figure> {
    let bins = observed.bins(shown, None)?;
    let simulated: Vec<_> = replicates.iter().map(|each| each.shares(&bins)).collect();
    let mut means = Vec::new();
    let mut intervals = Vec::new();
    for (k, bin) in bins.each().enumerate() {
        let shares: Vec<f64> = simulated.iter().map(|shares| shares[k]).collect();
        let x = bin.at(0.5);
        let interval = pi(&shares, 0.89)?;
        means.push((x, mean(&shares)));
        intervals.push(vec![(x, interval.lower), (x, interval.upper)]);
    }
    let whisker = Style::line(INK, 1.6);
    let bars = Mark::bars(bins.each().zip(observed.shares(&bins)));
    let mut panel = Panel::new(outcome, "share of rows").with([
        bars,
        Mark::paths(intervals, whisker),
        Mark::Dots(means, INK),
    ]);
    panel.x.ticks = Ticks::Counts;
    Ok(Figure::new(panel).keyed([
        (Swatch::Shape(bar_style()), "observed".to_owned()),
        (Swatch::Shape(whisker), format!("mean and 89% PI of {} replicates", replicates.len())),
    ]))
}

/// `count` of the draws, evenly spaced.
fn thinned(draws: &Draws, count: usize) -> Result<Draws> {
    let each = draws.sample.values.chunks(draws.count());
    let values = each.flat_map(|all| (0..count).map(move |k| all[k * all.len() / count])).collect();
    Draws::new(draws.schema()?.clone(), values, count, Origin::independent(Vec::new()))
}
