//! A figure, its settings and its files.

use std::fmt;
use std::ops::Range;

use super::axis::{Axis, Extent};
use super::canvas::{Colour, Style};
use super::panel::Panel;
use super::text::gist;
use crate::error::Error;
use crate::summary::Interval;

/// A figure, ready to [`save`](Self::save).
///
/// Setters cannot fail; a bad setting is reported when the figure is drawn. In a figure of several
/// panels, those for the axes apply to the traces of [`trace`](super::trace) and to every panel of
/// [`pairs`](super::pairs). All text is drawn as it is given, with no markup.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let heights = Normal::new(155, 8).sample(1000, 42)?;
/// let figure = plot::histogram(&heights, "height")?
///     .title("Simulated adults")
///     .x_label("height (cm)")
///     .x_limits(120.0, 190.0)
///     .bin_width(2.5)
///     .shade(pi(&heights, 0.5)?)
///     .vline(168.0)
///     .size(500, 300);
/// assert!(figure.to_svg()?.contains(">height (cm)<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Figure {
    /// Row by row. There is at least one.
    pub(super) panels: Vec<Panel>,
    pub(super) columns: usize,
    pub(super) size: (u32, u32),
    pub(super) title: String,
    pub(super) legend: Vec<(Swatch, String)>,
    pub(super) captions: Vec<String>,
    pub(super) warnings: Vec<String>,
    /// How many of the palette's colours have a meaning already.
    pub(super) colours_used: usize,
    /// What a setter found wrong.
    pub(super) fault: Option<Error>,
}

/// What stands beside a label in the legend.
#[derive(Clone, Copy)]
pub(super) enum Swatch {
    Point(Colour),
    Shade,
    Shape(Style),
}

/// What [`Figure::shade`] takes: an [`Interval`], which the legend reports, or a range such as
/// `0.0..0.5`, whose ends may be infinite.
pub trait Span: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// The ends, and the entry for the legend.
        fn parts(self) -> (f64, f64, Option<String>);
    }
}

impl Span for Interval {}

impl sealed::Sealed for Interval {
    fn parts(self) -> (f64, f64, Option<String>) {
        (self.lower, self.upper, Some(self.to_string()))
    }
}

impl Span for Range<f64> {}

impl sealed::Sealed for Range<f64> {
    fn parts(self) -> (f64, f64, Option<String>) {
        (self.start, self.end, None)
    }
}

impl Figure {
    pub(super) fn new(panel: Panel) -> Self {
        Self::grid(vec![panel], 1, (640, 440))
    }

    pub(super) fn grid(panels: Vec<Panel>, columns: usize, size: (u32, u32)) -> Self {
        Self {
            panels,
            columns,
            size,
            title: String::new(),
            legend: Vec::new(),
            captions: Vec::new(),
            warnings: Vec::new(),
            colours_used: 1,
            fault: None,
        }
    }

    pub(super) fn warned(mut self, warnings: &[String]) -> Self {
        self.warnings.extend(warnings.iter().map(|warning| gist(warning)));
        self
    }

    pub(super) fn keyed(mut self, legend: impl IntoIterator<Item = (Swatch, String)>) -> Self {
        self.legend.extend(legend);
        self
    }

    /// Sets the title. There is none by default.
    pub fn title(self, title: &str) -> Self {
        Self { title: title.to_owned(), ..self }
    }

    /// Adds a line of small print under the figure.
    pub fn caption(mut self, caption: &str) -> Self {
        self.captions.push(caption.to_owned());
        self
    }

    /// Sets the label of the horizontal axis.
    pub fn x_label(self, label: &str) -> Self {
        self.along_x(|panel| relabel(&mut panel.x, label))
    }

    /// Sets the label of the vertical axis.
    pub fn y_label(self, label: &str) -> Self {
        self.along_y(|panel| relabel(&mut panel.y, label))
    }

    /// Sets the ends of the horizontal axis. By default it spans everything drawn.
    pub fn x_limits(self, lower: f64, upper: f64) -> Self {
        self.along_x(|panel| panel.x.limits = Some((lower, upper)))
    }

    /// Sets the ends of the vertical axis. By default it spans everything between the `x_limits`.
    pub fn y_limits(self, lower: f64, upper: f64) -> Self {
        self.along_y(|panel| panel.y.limits = Some((lower, upper)))
    }

    /// Sets the size in pixels, which for most figures is 640 by 440. A PNG has twice as many each way.
    pub fn size(self, width: u32, height: u32) -> Self {
        Self { size: (width, height), ..self }
    }

    /// Sets the width of a [`histogram`](super::histogram)'s bins.
    pub fn bin_width(self, width: f64) -> Self {
        self.along_x(|panel| panel.bin_width = Some(width))
    }

    /// Shades an interval of the horizontal axis: under a density or histogram, or else as a strip.
    pub fn shade(self, interval: impl Span) -> Self {
        let (lo, hi, label) = interval.parts();
        self.along_x(|panel| panel.shades.push(Extent { lo, hi }))
            .keyed(label.map(|label| (Swatch::Shade, label)))
    }

    /// Adds a vertical reference line, and widens the axis to show it.
    pub fn vline(self, x: f64) -> Self {
        self.along_x(|panel| panel.vlines.push(x))
    }

    /// Adds a horizontal reference line, and widens the axis to show it.
    pub fn hline(self, y: f64) -> Self {
        self.along_y(|panel| panel.hlines.push(y))
    }

    fn along_x(mut self, change: impl FnMut(&mut Panel)) -> Self {
        self.panels.iter_mut().filter(|panel| !panel.x.fixed).for_each(change);
        self
    }

    fn along_y(mut self, change: impl FnMut(&mut Panel)) -> Self {
        self.panels.iter_mut().filter(|panel| !panel.y.fixed).for_each(change);
        self
    }
}

fn relabel(axis: &mut Axis, label: &str) {
    if let Some(old) = &mut axis.label {
        label.clone_into(old);
    }
}

impl fmt::Debug for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Figure");
        fields
            .field("title", &self.title)
            .field("size", &self.size)
            .field("warnings", &self.warnings);
        fields.finish_non_exhaustive()
    }
}
