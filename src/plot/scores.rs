//! Figures of how well models predict.

use std::sync::Arc;

use rand::RngExt;
use rand_distr::Binomial;

use super::axis::Ticks;
use super::canvas::{BLUE, INK, ORANGE, Point, RED, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Panel;
use crate::compare::log_lik::LogLik;
use crate::compare::{Comparison, Estimate, Score};
use crate::error::{Result, err};
use crate::random;
use crate::summary::Ranked;
use crate::warning::WarningKind;

/// The steps from 0 to 1 at which calibration is drawn.
const CELLS: usize = 100;

/// Simulations behind the band for calibration. They place its edge to about 2% of its width.
const REPLICATES: usize = 2000;

/// Each model's deviance with its standard error, and beside it the standard error of its
/// difference from the best. That second bar is the one to hold against the line.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", [0.1, -0.4, 0.3, 0.6, -0.2, 0.0])])?;
/// let score = |text| psis(&nuts(&Model::parse(text, &data)?, &data, 42)?, &data);
/// let (near, far) = (score("y ~ dnorm(a, 1), a ~ dnorm(0, 1)")?, score("y ~ dnorm(a, 1), a ~ dnorm(5, 1)")?);
/// assert!(plot::comparison(&compare([("near", &near), ("far", &far)])?)?.to_svg()?.contains(">far<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// There are more than 200 models.
pub fn comparison(table: &Comparison) -> Result<Figure> {
    let entries = table.entries();
    crate::limits::check("models in a figure", &[entries.len()], 200, "compare fewer")?;
    let mut panel = Panel::new(&format!("deviance ({}); lower is better", table.criterion()), "");
    for (k, entry) in entries.iter().enumerate() {
        let Estimate { value, se } = entry.deviance();
        let mut bars = vec![(-(k as f64), se, BLUE)];
        if k > 0 {
            bars.push((0.25 - k as f64, entry.difference().se, ORANGE));
        }
        for (y, se, colour) in bars {
            let bar = Mark::line([(value - se, y), (value + se, y)], Style::line(colour, 2.0));
            panel = panel.with([bar, Mark::Dots(vec![(value, y)], colour)]);
        }
    }
    panel.y.ticks = Ticks::Names(entries.iter().map(|entry| entry.name().to_owned()).collect());
    panel.vlines.push(table.best().deviance().value);
    let legend = [(BLUE, "± se"), (ORANGE, "± se of the difference from the best")];
    let height = 160 + 40 * entries.len() + 18 * table.notes().len();
    let notes =
        table.typed_warnings().iter().map(|warning| warning.message().replacen("`: ", "`, ", 1));
    Ok(Figure::new(panel)
        .keyed(
            legend.map(|(colour, label)| (Swatch::Shape(Style::line(colour, 2.0)), label.into())),
        )
        .size(640, height as u32)
        .warned(&Vec::from_iter(notes)))
}

/// The Pareto k of each row, with a line at the highest that can be trusted.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", [0.1, -0.4, 0.3, 0.6, -0.2, 0.0, 0.2, -0.3, 0.4, 9.0])])?;
/// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(0, 1), sigma ~ dexp(1)", &data)?;
/// let score = psis(&nuts(&model, &data, 42)?, &data)?;
/// assert!(plot::pareto_k(&score)?.to_svg()?.contains("row 10"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The score is not from WAIC or PSIS.
pub fn pareto_k(score: &Score) -> Result<Figure> {
    if !score.criterion().is_in_sample() {
        return Err(err!(Setting, "rows that were held out have no Pareto k; plot a `psis` score"));
    }
    let k = score.pareto_k();
    let limit = score.pareto_k_limit();
    let top = k.iter().copied().filter(|k| k.is_finite()).fold(1.0, f64::max) + 0.1;
    let points = |is_high: bool, colour| {
        let rows = (1..).zip(k).filter(|&(_, &k)| (k > limit) == is_high);
        let (rows, k) = rows.map(|(row, k)| (f64::from(row), k.min(top))).unzip();
        Mark::Points(Arc::new(rows), Arc::new(k), colour)
    };
    let mut panel = Panel::new("row", "Pareto k").with([points(false, BLUE), points(true, RED)]);
    panel.x.ticks = Ticks::Counts;
    panel.hlines.push(limit);
    let others = score.typed_warnings().iter().filter(|w| w.kind() != WarningKind::ParetoK);
    let mut figure = Figure::new(panel).warned(&Vec::from_iter(others.map(ToString::to_string)));
    let mut high = score.unreliable_rows();
    high.sort_by(|&a, &b| k[b].total_cmp(&k[a]));
    if !high.is_empty() {
        let worst: Vec<String> =
            high.iter().take(8).map(|row| format!("row {}", row + 1)).collect();
        let count = high.len();
        let rows = k.len();
        let worst = worst.join(", ");
        figure =
            figure.caption(&format!("{count} of {rows} are above {limit:.2}. Highest: {worst}."));
    }
    if k.iter().any(|k| k.is_infinite()) {
        figure = figure.caption("An infinite k is drawn at the top.");
    }
    Ok(figure)
}

/// Whether predictions for left-out rows cover what they claim to, from [`LogLik::loo_pit`].
///
/// For each quantile of the predictions, the line is the share of rows that fall below it, less
/// the share that should. A calibrated model keeps the whole line inside the band 95 times in 100.
/// Predictions that are too narrow put it above 0 and then below, and too wide the other way round.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", Normal::new(0, 1).sample(100, 1)?)])?;
/// let post = nuts(&Model::parse("y ~ dnorm(a, 1), a ~ dnorm(0, 1)", &data)?, &data, 42)?;
/// assert!(plot::calibration(&log_lik(&post, "y", &data)?, 42)?.to_svg()?.contains("95%"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`LogLik::loo_pit`].
pub fn calibration(log_lik: &LogLik, seed: u64) -> Result<Figure> {
    let chances = log_lik.loo_pit(seed)?;
    let rows = chances.len();
    let mut counts = [0; CELLS];
    for chance in chances {
        counts[((chance * CELLS as f64) as usize).min(CELLS - 1)] += 1;
    }
    let reach = band_in_standard_errors(rows);
    let edge = |side: f64| -> Vec<Point> {
        let quantiles = (0..=CELLS).map(|k| k as f64 / CELLS as f64);
        quantiles.map(|p| (p, side * reach * standard_error(p, rows))).collect()
    };
    let fill = Style::fill(INK.tint(0.12));
    let line = Style::line(BLUE, 2.0);
    let panel =
        Panel::new("quantile of the prediction", "share of rows below it, less the quantile");
    let panel = panel.with([
        Mark::between(&edge(-1.0), &edge(1.0), fill),
        Mark::line([(0.0, 0.0), (1.0, 0.0)], Style::line(INK.tint(0.5), 1.0)),
        Mark::line([(0.0, 0.0)].into_iter().chain(excess(&counts)), line),
    ]);
    let legend = [(line, "leave-one-out"), (fill, "95% of calibrated models")];
    Ok(Figure::new(panel)
        .keyed(legend.map(|(style, label)| (Swatch::Shape(style), label.to_owned())))
        .warned(log_lik.psis()?.notes()))
}

fn standard_error(share: f64, rows: usize) -> f64 {
    (share * (1.0 - share) / rows as f64).sqrt()
}

/// At the upper end of each cell, the empirical CDF less the uniform one.
fn excess(counts: &[u64; CELLS]) -> impl Iterator<Item = Point> {
    let rows = counts.iter().sum::<u64>() as f64;
    let mut below = 0;
    (1..).zip(counts).map(move |(k, count)| {
        below += count;
        let quantile = f64::from(k) / CELLS as f64;
        (quantile, below as f64 / rows - quantile)
    })
}

/// How far the excess of uniform values reaches at its farthest, in all but 5% of samples
/// (after Säilynoja, Bürkner and Vehtari, 2022).
fn band_in_standard_errors(rows: usize) -> f64 {
    let mut rng = random::stream(0, "calibration band", 0);
    let farthest = |_| {
        let mut left = rows as u64;
        let counts = std::array::from_fn(|k| {
            let chance = 1.0 / (CELLS - k) as f64;
            let count = rng.sample(Binomial::new(left, chance).expect("it is a probability"));
            left -= count;
            count
        });
        let inner = excess(&counts).take(CELLS - 1);
        inner.map(|(p, excess)| excess.abs() / standard_error(p, rows)).fold(0.0, f64::max)
    };
    Ranked::default().load((0..REPLICATES).map(farthest)).quantile(0.95)
}
