//! What a user adds to a figure: lines, points, bands and the colours of groups.

use std::sync::Arc;

use ndarray::AsArray;

use super::canvas::{Colour, PALETTE, Point, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Layer;
use super::source::{check_lengths, drawable};
use crate::data::{Column, Data};
use crate::error::{Result, err};

impl Figure {
    /// Adds a line through the points (`x`, `y`) in order of `x`, with its `label` in the legend.
    pub fn line<'a, 'b>(
        self,
        label: &str,
        x: impl AsArray<'a, f64>,
        y: impl AsArray<'b, f64>,
    ) -> Self {
        self.unless_faulty(|figure| {
            let points = in_order(label, &x.into().to_vec(), &y.into().to_vec())?;
            let style = Style::line(figure.next_colour(), 2.0);
            figure.add(Mark::line(points, style), Swatch::Shape(style), label);
            Ok(())
        })
    }

    /// Adds the points (`x`, `y`), with their `label` in the legend.
    pub fn points<'a, 'b>(
        self,
        label: &str,
        x: impl AsArray<'a, f64>,
        y: impl AsArray<'b, f64>,
    ) -> Self {
        self.unless_faulty(|figure| {
            let (xs, ys) =
                in_order(label, &x.into().to_vec(), &y.into().to_vec())?.into_iter().unzip();
            let colour = figure.next_colour();
            figure.add(
                Mark::Points(Arc::new(xs), Arc::new(ys), colour),
                Swatch::Point(colour),
                label,
            );
            Ok(())
        })
    }

    /// Adds a band from `lower` to `upper` along `x`, with its `label` in the legend. It is shaded
    /// behind all that is there, and its edges are drawn in front.
    ///
    /// ```
    /// use rethinking::{plot, prelude::*};
    ///
    /// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
    /// let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
    /// let band = sim(&nuts(&model, &data, 42)?, "y", &data, 42)?.pi(0.97)?;
    /// let figure = plot::scatter(&data, "x", "y")?
    ///     .band("97% of new rows", data.numbers("x")?, band.lower(), band.upper())
    ///     .points("test rows", &[2.5], &[5.3]);
    /// assert!(figure.to_svg()?.contains(">test rows<"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn band<'a, 'b, 'c>(
        self,
        label: &str,
        x: impl AsArray<'a, f64>,
        lower: impl AsArray<'b, f64>,
        upper: impl AsArray<'c, f64>,
    ) -> Self {
        self.unless_faulty(|figure| {
            let x = x.into().to_vec();
            let lower = in_order(label, &x, &lower.into().to_vec())?;
            let upper = in_order(label, &x, &upper.into().to_vec())?;
            let colour = figure.next_colour();
            let fill = Style::fill(colour.tint(0.2));
            let shade = Mark::between(&lower, &upper, fill);
            for panel in figure.panels.iter_mut().filter(|panel| !panel.y.fixed) {
                panel.layers.insert(0, Layer::Mark(shade.clone()));
            }
            let edges = Mark::paths(vec![lower, upper], Style::line(colour.tint(0.6), 1.0));
            figure.add(edges, Swatch::Shape(fill), label);
            Ok(())
        })
    }

    /// Colours the figure's own points by their `groups`, of which there may be 7. It takes a
    /// label for each point: a column such as `data.column("sex")?`, or any list.
    ///
    /// ```
    /// use rethinking::{plot, prelude::*};
    ///
    /// let data = Data::from_csv("x,y,tree\n1,2,oak\n2,3,elm\n3,5,oak".as_bytes())?;
    /// let figure = plot::scatter(&data, "x", "y")?.color_by(data.column("tree")?);
    /// assert!(figure.to_svg()?.contains(">elm<"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn color_by(self, groups: impl Into<Column>) -> Self {
        self.unless_faulty(|figure| {
            let factor = Data::from_columns([("groups", groups)])?.factor("groups")?;
            check_colours("`color_by`", factor.labels.len())?;
            let mut has_points = false;
            for panel in &mut figure.panels {
                let first = panel.layers.iter().enumerate().find_map(|(at, layer)| match layer {
                    Layer::Mark(Mark::Points(xs, ys, _)) => Some((at, xs.clone(), ys.clone())),
                    _ => None,
                });
                let Some((at, xs, ys)) = first else { continue };
                if xs.len() != factor.codes.len() {
                    let labels = factor.codes.len();
                    let points = xs.len();
                    return Err(err!(Shape, "`color_by` has {labels} labels for {points} points"));
                }
                panel.layers.splice(at..=at, by_group(&xs, &ys, &factor.codes).map(Layer::Mark));
                has_points = true;
            }
            if !has_points {
                return Err(err!(Setting, "`color_by` colours points, and this figure has none"));
            }
            if let Some(at) = figure.legend.iter().position(|(_, label)| label == "data") {
                figure.legend.remove(at);
            }
            figure.legend.extend(PALETTE.map(Swatch::Point).into_iter().zip(factor.labels.clone()));
            figure.colours_used = figure.colours_used.max(factor.labels.len());
            Ok(())
        })
    }

    /// Keeps the first error of any setter until the figure is drawn.
    fn unless_faulty(mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Self {
        if let Err(fault) = change(&mut self) {
            self.fault.get_or_insert(fault);
        }
        self
    }

    fn next_colour(&mut self) -> Colour {
        self.colours_used += 1;
        PALETTE[(self.colours_used - 1) % PALETTE.len()]
    }

    fn add(&mut self, mark: Mark, swatch: Swatch, label: &str) {
        for panel in self.panels.iter_mut().filter(|panel| !panel.y.fixed) {
            panel.layers.push(Layer::Mark(mark.clone()));
        }
        self.legend.push((swatch, label.to_owned()));
    }
}

/// The points in order of `x`, if they can be drawn.
fn in_order(label: &str, x: &[f64], y: &[f64]) -> Result<Vec<Point>> {
    check_lengths(("x", x), ("y", y))?;
    drawable(label, x)?;
    drawable(label, y)?;
    let mut points: Vec<Point> = x.iter().copied().zip(y.iter().copied()).collect();
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(points)
}

pub(super) fn check_colours(what: &str, groups: usize) -> Result<()> {
    if groups > PALETTE.len() {
        let most = PALETTE.len();
        return Err(err!(
            Limit,
            "{what} has {groups} groups, and {most} colours can be told apart"
        ));
    }
    Ok(())
}

/// The points of each group, in its colour.
pub(super) fn by_group(xs: &[f64], ys: &[f64], codes: &[u32]) -> impl Iterator<Item = Mark> {
    (0..).zip(PALETTE).map(move |(code, colour)| {
        let own = |values: &[f64]| {
            let rows = values.iter().zip(codes).filter(|(_, own)| **own == code);
            Arc::new(rows.map(|(&value, _)| value).collect())
        };
        Mark::Points(own(xs), own(ys), colour)
    })
}
