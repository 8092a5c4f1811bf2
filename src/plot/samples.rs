//! Figures of draws, columns and arrays.

use std::sync::Arc;

use super::axis::{Axis, Ticks};
use super::canvas::{BLUE, PALETTE, Style};
use super::figure::{Figure, Swatch};
use super::mark::{Mark, Values};
use super::panel::{Layer, Panel};
use super::smooth::Sample;
use super::source::{Source, check_lengths, variable};
use crate::draws::Draws;
use crate::error::{Result, err};
use crate::model::Key;
use crate::summary::mean_sd;

const MOST_PAIRS: usize = 12;
pub(super) const MOST_TRACES: usize = 40;

/// A histogram, scaled to an area of 1. Bins have round edges, or are centred on whole numbers.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("height", [151.8, 139.7, 136.5, 156.8, 145.4])])?;
/// assert!(plot::histogram(&data, "height")?.bin_width(5.0).to_svg()?.contains(">height<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is unknown, there are no values, or one is missing, not finite or beyond 1e305.
pub fn histogram(source: &(impl Source + ?Sized), quantity: impl Key) -> Result<Figure> {
    let (name, values) = variable(source, quantity, 0)?;
    let sample = Sample::new(values);
    let mut panel = Panel::new(&name, "density");
    if sample.whole {
        panel.x.ticks = Ticks::Counts;
    }
    Ok(Figure::new(panel.with_layer(Layer::Histogram(sample))).warned(&source.doubts()))
}

/// A smooth density, from the least value to the greatest. A constant is drawn as one bar.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let waits = Exponential::new(4).sample(10_000, 42)?;
/// assert!(plot::density(&waits, "wait")?.shade(hpdi(&waits, 0.5)?).to_svg()?.contains("50%"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`histogram`].
pub fn density(source: &(impl Source + ?Sized), quantity: impl Key) -> Result<Figure> {
    let (name, values) = variable(source, quantity, 0)?;
    let panel = Panel::new(&name, "density").with_layer(Layer::Density(Sample::new(values)));
    Ok(Figure::new(panel).warned(&source.doubts()))
}

/// One quantity against another.
///
/// Past a few thousand points, they are counted in cells of 3 pixels, darker where there are more.
/// None is dropped, so a lone outlier still shows.
///
/// ```
/// use rethinking::plot;
///
/// let (x, y) = ([1.0, 2.0, 3.0], [2.1, 3.9, 6.2]);
/// assert_eq!(plot::scatter(&(&x, &y), "x", "y")?.to_svg()?.matches("<circle").count(), 3);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`histogram`], or the two differ in length.
pub fn scatter(source: &(impl Source + ?Sized), x: impl Key, y: impl Key) -> Result<Figure> {
    let (x, xs) = variable(source, x, 0)?;
    let (y, ys) = variable(source, y, 1)?;
    check_lengths((&x, &xs), (&y, &ys))?;
    Ok(Figure::new(Panel::new(&x, &y).with([Mark::Points(xs, ys, BLUE)])).warned(&source.doubts()))
}

/// Each quantity against each other, with densities on the diagonal and correlations above it.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0]), ("y", [6.0, 4.0, 2.0])])?;
/// assert!(plot::pairs(&data, ["x", "y"])?.to_svg()?.contains("r = -1.00"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`scatter`], or there are no quantities or more than 12.
pub fn pairs(
    source: &(impl Source + ?Sized),
    quantities: impl IntoIterator<Item = impl Key>,
) -> Result<Figure> {
    let all = variables(source, quantities, "pairs", MOST_PAIRS)?;
    let mut panels = Vec::new();
    for (row, (y, ys)) in all.iter().enumerate() {
        for (column, (x, xs)) in all.iter().enumerate() {
            check_lengths((x, xs), (y, ys))?;
            let bare = Axis { ticks: Ticks::None, ..Axis::default() };
            let axis = |name, is_outer| if is_outer { Axis::labelled(name) } else { bare.clone() };
            let mut panel = Panel {
                x: axis(x, row + 1 == all.len()),
                y: axis(y, column == 0),
                ..Panel::default()
            };
            if column < row {
                panel = panel.with([Mark::Points(xs.clone(), ys.clone(), BLUE)]);
            } else if column == row {
                panel.y.ticks = Ticks::None;
                panel.y.fixed = true;
                panel = panel.with_layer(Layer::Density(Sample::new(xs.clone())));
            } else {
                (panel.x.fixed, panel.y.fixed) = (true, true);
                // Adding 0 keeps -0.001 from printing as -0.00.
                let r = correlation(xs, ys).map(|r| (100.0 * r).round() / 100.0 + 0.0);
                panel.message = Some(r.map_or(String::new(), |r| format!("r = {r:.2}")));
            }
            panels.push(panel);
        }
    }
    let side = (100 + 150 * all.len() as u32).max(520);
    Ok(Figure::grid(panels, all.len(), (side, side)).warned(&source.doubts()))
}

/// Pearson's correlation, which a constant does not have.
pub(super) fn correlation(xs: &[f64], ys: &[f64]) -> Option<f64> {
    let (x, y) = (mean_sd(xs), mean_sd(ys));
    let sum: f64 = xs.iter().zip(ys).map(|(a, b)| (a - x.0) / x.1 * ((b - y.0) / y.1)).sum();
    Some(sum / (xs.len() - 1) as f64).filter(|r| r.is_finite())
}

/// For each quantity, its draws in order and their density, with a colour for each chain.
///
/// `post.names()` gives every quantity. A long chain keeps its extremes in each column of pixels.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
/// assert!(plot::trace(&post, post.names())?.to_svg()?.contains("chain 4"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// A name is unknown, or there are no quantities or more than 40.
pub fn trace(draws: &Draws, quantities: impl IntoIterator<Item = impl Key>) -> Result<Figure> {
    let all = variables(draws, quantities, "trace", MOST_TRACES)?;
    let chains = draws.chains().unwrap_or(1);
    let mut panels = Vec::new();
    for (row, (name, values)) in all.iter().enumerate() {
        let mut path = Panel::new("draw", name);
        path.x.ticks = Ticks::Counts;
        let mut spread = Panel::new("value", "density");
        spread.y.ticks = Ticks::None;
        spread.x.fixed = true;
        spread.y.fixed = true;
        if row + 1 < all.len() {
            path.x.label = None;
            spread.x.label = None;
        }
        for (chain, values) in values.chunks(values.len() / chains).enumerate() {
            let points = (1..).map(f64::from).zip(values.iter().copied());
            let width = if values.len() < 500 { 1.2 } else { 0.6 };
            path = path.with([Mark::line(points, chain_style(chain, width))]);
            let sample = Sample::new(Arc::new(values.to_vec()));
            spread = spread.with_layer(Layer::Outline(sample, chain_style(chain, 1.5)));
        }
        panels.extend([path, spread]);
    }
    Ok(Figure::grid(panels, 2, (860, 110 + 160 * all.len() as u32))
        .keyed(chain_legend(chains))
        .warned(&draws.warnings()))
}

pub(super) fn chain_style(chain: usize, width: f64) -> Style {
    Style::line(PALETTE[chain % PALETTE.len()], width)
}

/// There is none for one chain, or where colours repeat.
pub(super) fn chain_legend(chains: usize) -> impl Iterator<Item = (Swatch, String)> {
    let named = if (2..=PALETTE.len()).contains(&chains) { chains } else { 0 };
    (0..named).map(|chain| (Swatch::Shape(chain_style(chain, 2.0)), format!("chain {}", chain + 1)))
}

pub(super) fn variables(
    source: &(impl Source + ?Sized),
    keys: impl IntoIterator<Item = impl Key>,
    figure: &str,
    most: usize,
) -> Result<Vec<(String, Values)>> {
    let keys: Vec<_> = keys.into_iter().take(most + 1).collect();
    match keys.len() {
        0 => Err(err!(Shape, "`{figure}` was given no quantities; name at least one")),
        count if count > most => Err(err!(
            Limit,
            "`{figure}` has room for {most} quantities, and was given more; name fewer"
        )),
        _ => {
            keys.iter().enumerate().map(|(position, key)| variable(source, key, position)).collect()
        }
    }
}
