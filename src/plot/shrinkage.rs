//! How pooling moves two effects of each group.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::canvas::{BLUE, INK, ORANGE, Point, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Panel;
use super::source::{Source, drawable, entry_names};
use crate::draws::Draws;
use crate::error::{Result, err};
use crate::model::Key;
use crate::summary::{mean, mean_sd};

/// The shares of the groups that the ellipses hold, as in the book.
const SHARES: [f64; 5] = [0.1, 0.3, 0.5, 0.8, 0.99];

const ELLIPSE_POINTS: u32 = 120;

/// For each group, a line from its `unpooled` estimates of two effects, such as an intercept and a
/// slope, to their posterior means in `pooled`.
///
/// `x` and `y` are vectors with the same labels, or columns of a matrix, as `"v[,1]"` and `"v[,2]"`.
/// `unpooled` is the draws of a model with fixed priors and the same names; or a table or a pair of
/// arrays, with a value for each group in order. The ellipses are those of a Normal with the mean
/// and covariance of the pooled effects, over groups and draws.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_csv("cafe,pm,wait\nA,0,4\nA,1,3\nB,0,6\nB,1,3.5\nC,0,2\nC,1,2".as_bytes())?;
/// let fit = |priors| {
///     let text = format!("wait ~ dnorm(a[cafe] + b[cafe] * pm, 0.5), {priors}");
///     nuts(&Model::parse(&text, &data)?, &data, 42)
/// };
/// let pooled = fit("a[cafe] ~ dnorm(4, s), b[cafe] ~ dnorm(-1, s), s ~ dexp(1)")?;
/// let unpooled = fit("a[cafe] ~ dnorm(0, 50), b[cafe] ~ dnorm(0, 50)")?;
/// assert!(plot::shrinkage(&pooled, &unpooled, "a", "b")?.to_svg()?.contains(">unpooled<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// A name is not a vector, the two have different labels, or `unpooled` lacks a group.
pub fn shrinkage(
    pooled: &Draws,
    unpooled: &(impl Source + ?Sized),
    x: impl Key,
    y: impl Key,
) -> Result<Figure> {
    let x = Effects::of(pooled, unpooled, &x, 0)?;
    let y = Effects::of(pooled, unpooled, &y, 1)?;
    if x.labels != y.labels {
        let error = err!(Shape, "`{}` and `{}` are not of the same groups", x.name, y.name);
        return Err(error.naming([x.name, y.name]));
    }
    let moves = (0..x.labels.len())
        .map(|k| vec![(x.unpooled[k], y.unpooled[k]), (x.pooled[k], y.pooled[k])])
        .collect();
    let faint = Style::line(INK.tint(0.25), 1.0);
    let panel = Panel::new(&x.name, &y.name).with([
        Mark::paths(ellipses(&x.draws, &y.draws), faint),
        Mark::paths(moves, Style::line(INK.tint(0.7), 1.0)),
        Mark::Points(Arc::new(x.unpooled), Arc::new(y.unpooled), BLUE),
        Mark::Points(Arc::new(x.pooled), Arc::new(y.pooled), ORANGE),
    ]);
    let legend = [
        (Swatch::Point(BLUE), "unpooled"),
        (Swatch::Point(ORANGE), "pooled"),
        (Swatch::Shape(faint), "10%, 30%, 50%, 80% and 99% of groups"),
    ];
    Ok(Figure::new(panel)
        .keyed(legend.map(|(swatch, label)| (swatch, label.to_owned())))
        .warned(&[pooled.warnings(), unpooled.doubts()].concat()))
}

/// One effect of every group.
struct Effects {
    name: String,
    labels: Vec<String>,
    unpooled: Vec<f64>,
    pooled: Vec<f64>,
    /// The pooled draws of each group in turn.
    draws: Vec<f64>,
}

impl Effects {
    fn of(
        pooled: &Draws,
        unpooled: &(impl Source + ?Sized),
        key: &dyn Key,
        position: usize,
    ) -> Result<Self> {
        let name = pooled.name_of(key)?;
        let (labels, entries): (Vec<_>, Vec<_>) = entry_names(pooled, &name)?.into_iter().unzip();
        let draws = entries.iter().map(|entry| pooled.named(entry)).collect::<Result<Vec<_>>>()?;
        let unpooled = unpooled.estimates(&name, position, &entries)?;
        if unpooled.len() != labels.len() {
            let found = unpooled.len();
            let groups = labels.len();
            let error = err!(Shape, "`{name}` has {found} unpooled estimates for {groups} groups");
            return Err(error.naming([name]));
        }
        drawable(&name, &unpooled)?;
        let pooled = draws.iter().map(|values| mean(values)).collect();
        let draws = draws.concat();
        drawable(&name, &draws)?;
        Ok(Self { name, labels, unpooled, pooled, draws })
    }
}

/// The contours of the Normal with the moments of (`xs`, `ys`). There are none for a constant.
fn ellipses(xs: &[f64], ys: &[f64]) -> Vec<Vec<Point>> {
    let Some(r) = super::samples::correlation(xs, ys) else { return Vec::new() };
    let (x_mean, x_sd) = mean_sd(xs);
    let (y_mean, y_sd) = mean_sd(ys);
    let phase = r.clamp(-1.0, 1.0).acos();
    let contour = |share: f64| {
        let radius = (-2.0 * (1.0 - share).ln()).sqrt();
        let angles = (0..=ELLIPSE_POINTS).map(|k| TAU * f64::from(k) / f64::from(ELLIPSE_POINTS));
        let point = |angle: f64| {
            (x_mean + radius * x_sd * angle.cos(), y_mean + radius * y_sd * (angle + phase).cos())
        };
        angles.map(point).collect()
    };
    SHARES.map(contour).into()
}
