//! Figures of densities that are known on a grid.

use ndarray::{Array2, Axis, Slice};

use super::axis::{Extent, LARGEST, Ticks};
use super::canvas::{BLUE, INK, Point, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Panel;
use super::source::drawable;
use super::surface::HeightGrid;
use crate::dist::Distribution;
use crate::error::Result;
use crate::infer::GridFit;
use crate::model::Key;
use crate::summary::table::percent;

const CURVE_POINTS: usize = 1001;

/// The most probabilities that are drawn as bars. More are drawn as a line.
const MOST_BARS: f64 = 200.0;

/// The share of its peak below which a posterior is out of the picture.
const NEGLIGIBLE: f64 = 2e-4;

/// The most points along each side of a joint density.
const FINEST: usize = 500;

/// The posterior mass inside each contour.
const CONTOURS: [f64; 4] = [0.5, 0.8, 0.95, 0.99];

/// A distribution's density from `lower` to `upper`, or its probabilities if it is discrete.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// assert!(plot::curve(&Normal::new(168, 20), "mu", 100.0, 240.0)?.to_svg()?.contains(">mu<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The ends are not finite and rising, or an argument is not a plain number in its range.
pub fn curve(
    distribution: &impl Distribution,
    label: &str,
    lower: f64,
    upper: f64,
) -> Result<Figure> {
    let range = Extent::checked("the ends of a curve", lower, upper)?;
    let discrete = distribution.dist().family.is_discrete();
    let mut xs: Vec<f64> = range.spaced(CURVE_POINTS).collect();
    if discrete {
        xs = xs.into_iter().map(f64::round).filter(|&x| range.contains(x)).collect();
        xs.dedup();
    }
    let heights = distribution.log_density(&xs)?.exp();
    // A density may be infinite at the end of its support.
    let points = xs.into_iter().zip(heights).filter(|&(_, height)| height <= LARGEST);
    let mut panel = Panel::new(label, if discrete { "probability" } else { "density" });
    if discrete {
        panel.x.ticks = Ticks::Counts;
    }
    if discrete && range.span() <= MOST_BARS {
        let bars = points.map(|(x, height)| (Extent::of([x]).grown(0.4), height));
        return Ok(Figure::new(panel.with([Mark::bars(bars)])));
    }
    Ok(Figure::new(panel.with(Mark::area(points.collect()))))
}

/// The posterior density of one parameter of a grid, over the whole of its axis.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let fit = grid(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data)?;
/// assert!(plot::marginal(&fit, "p")?.shade(0.0..0.5).to_svg()?.contains(">p<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is unknown, or the handle is from another model.
pub fn marginal(fit: &GridFit, param: impl Key) -> Result<Figure> {
    let (name, xs) = axis(fit, &param)?;
    let points = xs.into_iter().zip(fit.marginal(&param)?).collect();
    Ok(Figure::new(Panel::new(name, "posterior density").with(Mark::area(points))))
}

/// Contours that hold 50%, 80%, 95% and 99% of the joint posterior of two parameters of a grid.
/// The axes close in on them.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", Normal::new(5, 2).sample(50, 42)?)])?;
/// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(0, 10), sigma ~ dexp(1)", &data)?;
/// assert!(plot::contour(&grid(&model, &data)?, "mu", "sigma")?.to_svg()?.contains("95%"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`marginal`], or the two are the same.
pub fn contour(fit: &GridFit, x: impl Key, y: impl Key) -> Result<Figure> {
    let (mut panel, height_grid) = joint(fit, x, y)?;
    let mut heights: Vec<f64> = height_grid.z.iter().copied().collect();
    heights.sort_unstable_by(|a, b| b.total_cmp(a));
    let total = heights.iter().sum::<f64>();
    let mut legend = Vec::new();
    for (k, mass) in CONTOURS.into_iter().enumerate() {
        let mut held = 0.0;
        let level = heights.iter().find(|&&height| {
            held += height;
            held >= mass * total
        });
        let colour = [BLUE.towards(INK, 0.7), BLUE, BLUE.tint(0.65), BLUE.tint(0.35)][k];
        let style = Style::line(colour, 2.0);
        // Just below the level, so that the grid point which sets it is inside.
        panel = panel.with([Mark::paths(
            level_set(&height_grid, level.unwrap_or(&0.0) * (1.0 - 1e-9)),
            style,
        )]);
        legend.push((
            Swatch::Shape(style),
            percent(mass) + if k == 0 { " of the posterior" } else { "" },
        ));
    }
    // The axes span the posterior even if it has no contours.
    let corners = [(height_grid.x.lo, height_grid.y.lo), (height_grid.x.hi, height_grid.y.hi)];
    let panel = panel.with([Mark::unseen(corners)]);
    Ok(Figure::new(panel).keyed(legend))
}

/// The joint posterior of two parameters of a grid, as a surface in three dimensions.
///
/// The limits and labels apply to the two parameters. Lines and shading are not drawn on it.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", Normal::new(5, 2).sample(50, 42)?)])?;
/// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(0, 10), sigma ~ dexp(1)", &data)?;
/// assert!(plot::surface(&grid(&model, &data)?, "mu", "sigma")?.to_svg()?.contains(">sigma<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`contour`].
pub fn surface(fit: &GridFit, x: impl Key, y: impl Key) -> Result<Figure> {
    let (panel, height_grid) = joint(fit, x, y)?;
    Ok(Figure::new(Panel { height_grid: Some(height_grid), ..panel }).size(640, 500))
}

fn axis(fit: &GridFit, param: impl Key) -> Result<(&str, Vec<f64>)> {
    let name = &fit.names()[fit.position(&param)?];
    let values = fit.axis(&param)?.to_vec();
    drawable(name, &values)?;
    Ok((name, values))
}

/// An empty panel, and the part of the joint density that is worth drawing.
fn joint(fit: &GridFit, x: impl Key, y: impl Key) -> Result<(Panel, HeightGrid)> {
    let (z, (x, xs), (y, ys)): (Array2<f64>, _, _) =
        (fit.joint(&x, &y)?, axis(fit, x)?, axis(fit, y)?);
    let peak = z.fold(0.0, |peak, &height| height.max(peak));
    let crop = |along: usize, values: &[f64]| {
        let matters = |k: &usize| {
            z.index_axis(Axis(along), *k).iter().any(|&height| height >= NEGLIGIBLE * peak)
        };
        let first = (0..values.len()).find(matters).unwrap_or(0).saturating_sub(1);
        let last = ((0..values.len()).rfind(matters).unwrap_or(0) + 1).min(values.len() - 1);
        let stride = (last - first).div_ceil(FINEST);
        let last = last - (last - first) % stride;
        (
            Slice::from(first..=last).step_by(stride as isize),
            Extent { lo: values[first], hi: values[last] },
        )
    };
    let (rows, across) = crop(0, &xs);
    let (columns, up) = crop(1, &ys);
    let z = (&z.slice_each_axis(|each| [rows, columns][each.axis.index()]) / peak).into_shared();
    Ok((Panel::new(x, y), HeightGrid { x: across.widened(), y: up.widened(), z, peak }))
}

/// The segments along which `height_grid` has the height `level`, by marching squares.
fn level_set(height_grid: &HeightGrid, level: f64) -> Vec<Vec<Point>> {
    let (rows, columns) = height_grid.z.dim();
    let mut segments = Vec::new();
    let crossing = |from: (usize, usize), to: (usize, usize)| {
        let (a, b) = (height_grid.z[from], height_grid.z[to]);
        let along = |from: usize, to: usize| {
            from as f64 + (level - a) / (b - a) * (to as f64 - from as f64)
        };
        ((a > level) != (b > level)).then(|| {
            (
                height_grid.x.at(along(from.0, to.0) / (rows - 1) as f64),
                height_grid.y.at(along(from.1, to.1) / (columns - 1) as f64),
            )
        })
    };
    for (i, j) in ndarray::indices((rows - 1, columns - 1)) {
        let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)];
        let mut ends: Vec<_> =
            corners.windows(2).filter_map(|edge| crossing(edge[0], edge[1])).collect();
        // At a saddle, cut off the two low corners, so that a narrow ridge stays in one piece.
        if ends.len() == 4 && height_grid.z[(i, j)] <= level {
            ends.rotate_left(1);
        }
        segments.extend(ends.chunks(2).map(<[Point]>::to_vec));
    }
    segments
}
