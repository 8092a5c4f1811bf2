//! Marks into pixels, in a size that depends on the panel and not on the data.

use super::axis::Extent;
use super::canvas::{Canvas, Colour, Frame, INK, Point, Style};
use super::mark::Mark;

/// Square pixels of panel for each point that is drawn by itself. Past that, points are counted.
const ROOM_FOR_A_POINT: f64 = 60.0;

/// The side of the cells in which points are counted.
const CELL: f64 = 3.0;

const SHADES: usize = 8;

/// A range of data on a rectangle of pixels.
#[derive(Clone, Copy)]
pub(super) struct View {
    pub frame: Frame,
    pub x: Extent,
    pub y: Extent,
}

impl View {
    pub fn pixel(&self, (x, y): Point) -> Point {
        (self.frame.x.at(self.x.share(x)), self.frame.y.at(1.0 - self.y.share(y)))
    }

    pub fn paint(&self, canvas: &mut Canvas, mark: &Mark) {
        match mark {
            Mark::Points(xs, ys, colour) => self.points(canvas, xs, ys, *colour),
            Mark::Dots(points, colour) => {
                self.visible(points.iter().copied())
                    .for_each(|at| canvas.dot(at, 3.5, *colour, 1.0));
            }
            Mark::Paths(parts, style) => self.paths(canvas, parts, *style),
            Mark::Mass(parts, style) => self.paths(canvas, parts, *style),
        }
    }

    pub fn paths(&self, canvas: &mut Canvas, parts: &[Vec<Point>], style: Style) {
        let pixels = |part: &Vec<Point>| {
            let fence = Frame { x: self.frame.x.grown(5.0), y: self.frame.y.grown(5.0) };
            straighten(thin(confine(part.iter().map(|&point| self.pixel(point)), fence)))
        };
        canvas.path(parts.iter().map(pixels), style);
    }

    fn visible(&self, points: impl Iterator<Item = Point>) -> impl Iterator<Item = Point> {
        points
            .filter(|&(x, y)| self.x.contains(x) && self.y.contains(y))
            .map(|point| self.pixel(point))
    }

    fn points(&self, canvas: &mut Canvas, xs: &[f64], ys: &[f64], colour: Colour) {
        let pixels = || self.visible(xs.iter().copied().zip(ys.iter().copied()));
        let area = self.frame.x.span() * self.frame.y.span();
        let most = (area / ROOM_FOR_A_POINT) as usize;
        let count = pixels().take(most + 1).count();
        if count > most {
            return self.counted(canvas, pixels(), colour);
        }
        let (radius, opacity) = if 8 * count <= most { (3.0, 0.6) } else { (2.0, 0.45) };
        pixels().for_each(|at| canvas.dot(at, radius, colour, opacity));
    }

    /// Shades each cell by the log of its count. A cell with one point is plain to see.
    fn counted(&self, canvas: &mut Canvas, pixels: impl Iterator<Item = Point>, colour: Colour) {
        let Frame { x, y } = self.frame;
        let cell = |offset: f64| (offset / CELL) as usize;
        let columns = cell(x.span()) + 1;
        let mut counts = vec![0u32; columns * (cell(y.span()) + 1)];
        pixels.for_each(|at| counts[cell(at.1 - y.lo) * columns + cell(at.0 - x.lo)] += 1);
        let top = f64::from(counts.iter().copied().fold(SHADES as u32, u32::max)).ln();
        let shade = |&count: &u32| {
            (count > 0).then(|| (f64::from(count).ln() / top * (SHADES - 1) as f64) as usize)
        };
        let mut runs = vec![Vec::new(); SHADES];
        for (row, counts) in counts.chunks(columns).enumerate() {
            let (shades, mut left): (Vec<_>, _) = (counts.iter().map(shade).collect(), x.lo);
            for run in shades.chunk_by(|a, b| a == b) {
                let width = run.len() as f64 * CELL;
                if let Some(shade) = run[0] {
                    runs[shade].push(Frame::new(left, y.lo + row as f64 * CELL, width, CELL));
                }
                left += width;
            }
        }
        for (shade, cells) in runs.iter().enumerate() {
            let share = shade as f64 / (SHADES - 1) as f64;
            canvas.cells(cells, colour.tint(0.55).towards(colour.towards(INK, 0.45), share));
        }
    }
}

/// Presses a path into `fence` and leaves the part inside unchanged. A rasteriser would otherwise
/// walk the whole length of a line that a tight limit sends far off the page.
fn confine(points: impl Iterator<Item = Point>, fence: Frame) -> Vec<Point> {
    let press = |(x, y): Point| (x.clamp(fence.x.lo, fence.x.hi), y.clamp(fence.y.lo, fence.y.hi));
    let mut path = Vec::new();
    let mut last = None;
    for to in points {
        if let Some(from) = last.replace(to).filter(|&from| press(from) != from || press(to) != to)
        {
            let (dx, dy) = (to.0 - from.0, to.1 - from.1);
            let [a, b] = [fence.x.lo, fence.x.hi].map(|edge| (edge - from.0) / dx);
            let [c, d] = [fence.y.lo, fence.y.hi].map(|edge| (edge - from.1) / dy);
            let mut crossings = [a, b, c, d];
            crossings.sort_unstable_by(f64::total_cmp);
            let between = crossings.into_iter().filter(|&t| 0.0 < t && t < 1.0);
            path.extend(between.map(|t| press((from.0 + t * dx, from.1 + t * dy))));
        }
        path.push(press(to));
    }
    path
}

/// Of the points that follow one another in one column of pixels, keeps the first, the last, the
/// highest and the lowest, which draw the same picture (Jugel and others' M4).
fn thin(path: Vec<Point>) -> Vec<Point> {
    let mut kept = Vec::new();
    for run in path.chunk_by(|a, b| a.0 as i32 == b.0 as i32) {
        let by_height = |a: &usize, b: &usize| run[*a].1.total_cmp(&run[*b].1);
        let [low, high] = [(0..run.len()).min_by(by_height), (0..run.len()).max_by(by_height)];
        let mut picks = [0, low.unwrap_or(0), high.unwrap_or(0), run.len() - 1];
        picks.sort_unstable();
        kept.extend(picks.map(|at| run[at]));
    }
    kept.dedup();
    kept
}

/// Drops points on a straight stretch, so that a straight line is stored as its ends.
fn straighten(path: Vec<Point>) -> Vec<Point> {
    let mut kept: Vec<Point> = Vec::new();
    for c in path {
        if let [.., a, b] = kept[..] {
            let (before, after) = ((b.0 - a.0, b.1 - a.1), (c.0 - b.0, c.1 - b.1));
            let cross = before.0 * after.1 - before.1 * after.0;
            let dot = before.0 * after.0 + before.1 * after.1;
            if cross.abs() < 1e-6 * dot {
                kept.pop();
            }
        }
        kept.push(c);
    }
    kept
}
