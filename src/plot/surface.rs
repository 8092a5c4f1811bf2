//! A density over two parameters, drawn in three dimensions from a fixed viewpoint.

use ndarray::ArcArray2;

use super::axis::{Axis, Extent, SMALL, upright};
use super::canvas::{Anchor, BLUE, Canvas, Frame, INK, Point, Style};
use super::text::{LABEL, LINE, shorten, width};
use crate::error::Result;

/// Faces along each side of the mesh.
const FACES: usize = 40;

/// The share of the picture's height that the floor takes.
const FLOOR: f64 = 0.5;

/// Heights on an even grid of at least 2 by 2, as shares of their `peak`.
#[derive(Clone)]
pub(super) struct HeightGrid {
    pub x: Extent,
    pub y: Extent,
    pub z: ArcArray2<f64>,
    pub peak: f64,
}

impl HeightGrid {
    /// Interpolates between the four nearest points.
    fn height(&self, x: f64, y: f64) -> f64 {
        let cell = |share: f64, count: usize| {
            let place = share.clamp(0.0, 1.0) * (count - 1) as f64;
            let below = (place as usize).min(count - 2);
            (below, place - below as f64)
        };
        let (i, u) = cell(self.x.share(x), self.z.nrows());
        let (j, v) = cell(self.y.share(y), self.z.ncols());
        let row = |i: usize| (1.0 - v) * self.z[(i, j)] + v * self.z[(i, j + 1)];
        (1.0 - u) * row(i) + u * row(i + 1)
    }

    pub fn draw(
        &self,
        canvas: &mut Canvas,
        [x_axis, y_axis]: [&Axis; 2],
        page: Frame,
    ) -> Result<()> {
        let extent = |axis: &Axis, own| axis.limits.map_or(Ok(own), |_| axis.extent(own));
        let x = extent(x_axis, self.x)?;
        let y = extent(y_axis, self.y)?;
        let z = Extent { lo: 0.0, hi: self.peak }.widened();

        // The floor is a rhombus with its lowest x and y at the left corner. x runs from there to
        // the near corner, and y from the near corner to the right.
        let high = page.y.span() - 2.0 * LINE;
        let rise = FLOOR * high / 2.0;
        let tall = (1.0 - FLOOR / 2.0) * high * 0.9;
        let ticks = |axis: &Axis, extent, length| axis.ticks(extent, length, upright);
        let z_ticks = ticks(&Axis::default(), z, tall);
        let x_ticks = ticks(x_axis, x, rise * 1.6);
        let y_ticks = ticks(y_axis, y, rise * 1.6);
        let widest = |ticks: &[(f64, String)]| {
            ticks.iter().map(|(_, label)| width(label, SMALL)).fold(0.0, f64::max)
        };
        let left = page.x.lo + LINE + 12.0 + widest(&z_ticks).max(widest(&x_ticks));
        let run = ((page.x.hi - 12.0 - widest(&y_ticks) - left) / 2.0).max(1.0);
        let base = page.y.lo + high - rise;
        let project =
            |u: f64, v: f64, w: f64| (left + (u + v) * run, base + (u - v) * rise - w * tall);

        let faint = Style::line(INK.tint(0.15), 1.0);
        let ink = Style::line(INK, 1.0);
        let mut tick = |at: Point, (dx, dy): Point, label: &str, across: Point| {
            canvas.path([[at, across]], faint);
            canvas.path([[at, (at.0 + dx, at.1 + dy)]], ink);
            let anchor = if dx < 0.0 { Anchor::End } else { Anchor::Start };
            canvas.text((at.0 + 1.6 * dx, at.1 + 4.0 * dy), label, SMALL, anchor, INK);
        };
        for (at, label) in &x_ticks {
            tick(
                project(x.share(*at), 0.0, 0.0),
                (-5.0, 2.5),
                label,
                project(x.share(*at), 1.0, 0.0),
            );
        }
        for (at, label) in &y_ticks {
            tick(
                project(1.0, y.share(*at), 0.0),
                (5.0, 2.5),
                label,
                project(0.0, y.share(*at), 0.0),
            );
        }
        for (at, label) in z_ticks.iter().filter(|(at, _)| *at > 0.0) {
            let at = project(0.0, 0.0, z.share(*at));
            tick(at, (-5.0, 0.0), label, at);
        }
        let edges = [(0.0, 0.0, 1.0), (0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (1.0, 1.0, 0.0)];
        canvas.path([edges.map(|(u, v, w)| project(u, v, w))], ink);
        canvas.upright_text(
            (page.x.lo + 7.0, base - tall / 2.0),
            &shorten("posterior density", LABEL, tall),
            LABEL,
        );
        for (axis, middle) in [(x_axis, left + 0.35 * run), (y_axis, left + 1.65 * run)] {
            let label = shorten(axis.label.as_deref().unwrap_or(""), LABEL, 0.8 * run);
            canvas.text((middle, base + rise + LINE / 2.0), &label, LABEL, Anchor::Middle, INK);
        }

        let (xs, ys) = (x.meet(self.x), y.meet(self.y));
        if !(xs.is_wide() && ys.is_wide()) {
            return Ok(());
        }
        // From the back to the front, so that near faces cover far ones.
        for (i, j) in (0..FACES).rev().flat_map(|j| (0..FACES).map(move |i| (i, j))) {
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1), (i, j)].map(|(i, j)| {
                let at = (xs.at(i as f64 / FACES as f64), ys.at(j as f64 / FACES as f64));
                (x.share(at.0), y.share(at.1), self.height(at.0, at.1))
            });
            let level = corners[1..].iter().map(|corner| corner.2).sum::<f64>() / 4.0;
            let fill = BLUE.tint(0.08 + 0.85 * level.sqrt());
            let style = Style::line(fill.towards(INK, 0.25), 0.5).filled(fill);
            canvas.path([corners.map(|(u, v, w)| project(u, v, w))], style);
        }
        Ok(())
    }
}
