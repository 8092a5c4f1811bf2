//! What a panel shows, in the units of the data.

use std::sync::Arc;

use super::axis::Extent;
use super::canvas::{BLUE, Colour, Point, Style};

pub(super) type Values = Arc<Vec<f64>>;

/// A shape that is ready to paint.
#[derive(Clone)]
pub(super) enum Mark {
    Points(Values, Values, Colour),
    /// A few points that are always drawn one by one.
    Dots(Vec<Point>, Colour),
    /// Runs of points: lines, or polygons if the style fills.
    Paths(Arc<Vec<Vec<Point>>>, Style),
    /// Polygons that stand on 0 and whose area is probability, so that an interval can shade them.
    Mass(Vec<Vec<Point>>, Style),
}

impl Mark {
    pub fn paths(parts: Vec<Vec<Point>>, style: Style) -> Self {
        Self::Paths(Arc::new(parts), style)
    }

    pub fn line(points: impl IntoIterator<Item = Point>, style: Style) -> Self {
        Self::paths(vec![points.into_iter().collect()], style)
    }

    /// The area between two curves that run the same way.
    pub fn between(lower: &[Point], upper: &[Point], style: Style) -> Self {
        Self::line(lower.iter().chain(upper.iter().rev()).copied(), style)
    }

    /// Points that stretch the axes, and are not drawn.
    pub fn unseen(points: impl IntoIterator<Item = Point>) -> Self {
        Self::line(points, Style { fill: None, stroke: None })
    }

    /// A bar for each range and height.
    pub fn bars(bars: impl IntoIterator<Item = (Extent, f64)>) -> Self {
        let outline = |(Extent { lo, hi }, top)| vec![(lo, 0.0), (lo, top), (hi, top), (hi, 0.0)];
        let bars = bars.into_iter().filter(|(_, top)| *top > 0.0).map(outline);
        Self::Mass(bars.collect(), bar_style())
    }

    /// A density: its line, and the area beneath.
    pub fn area(curve: Vec<Point>) -> [Self; 2] {
        let feet = [curve.last(), curve.first()].into_iter().flatten().map(|&(x, _)| (x, 0.0));
        let outline = curve.iter().copied().chain(feet).collect();
        [
            Self::Mass(vec![outline], Style::fill(BLUE.tint(0.2))),
            Self::line(curve, Style::line(BLUE, 2.0)),
        ]
    }

    pub fn x_extent(&self) -> Extent {
        self.extent_of(|(x, _)| Some(x))
    }

    /// The heights of what lies within `shown`. A line that crosses it counts too.
    pub fn y_extent(&self, shown: Extent) -> Extent {
        match self {
            Self::Paths(parts, _)
                if !shown.contains(self.x_extent().lo) || !shown.contains(self.x_extent().hi) =>
            {
                let crosses = |ends: &&[Point]| {
                    Extent::of(ends.iter().map(|end| end.0)).meet(shown).span() >= 0.0
                };
                let segments = parts.iter().flat_map(|part| part.windows(2)).filter(crosses);
                Extent::of(segments.flatten().map(|end| end.1))
            }
            Self::Mass(..) => {
                self.extent_of(|(x, y)| Some(if shown.contains(x) { y } else { 0.0 }))
            }
            _ => self.extent_of(|(x, y)| shown.contains(x).then_some(y)),
        }
    }

    fn extent_of(&self, pick: impl Fn(Point) -> Option<f64>) -> Extent {
        let of_parts =
            |parts: &[Vec<Point>]| Extent::of(parts.iter().flatten().copied().filter_map(&pick));
        match self {
            Self::Points(xs, ys, _) => {
                Extent::of(xs.iter().zip(ys.iter()).filter_map(|(&x, &y)| pick((x, y))))
            }
            Self::Dots(points, _) => of_parts(std::slice::from_ref(points)),
            Self::Paths(parts, _) => of_parts(parts),
            Self::Mass(parts, _) => of_parts(parts),
        }
    }
}

pub(super) fn bar_style() -> Style {
    Style::line(BLUE, 1.0).filled(BLUE.tint(0.2))
}
