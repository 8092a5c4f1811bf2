//! One pair of axes and what is drawn on them.

use super::axis::{Axis, Extent, LARGEST};
use super::canvas::{Anchor, BLUE, Canvas, Colour, Frame, INK, RED, Style};
use super::mark::Mark;
use super::paint::View;
use super::smooth::Sample;
use super::surface::HeightGrid;
use crate::error::{Result, err};
use crate::expr::number;

/// A sample is binned or smoothed only when the limits are known, so that zooming in shows more.
#[derive(Clone)]
pub(super) enum Layer {
    Mark(Mark),
    Histogram(Sample),
    Density(Sample),
    /// The line of a density, with nothing beneath it.
    Outline(Sample, Style),
}

#[derive(Clone, Default)]
pub(super) struct Panel {
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
    pub bin_width: Option<f64>,
    pub shades: Vec<Extent>,
    pub vlines: Vec<f64>,
    pub hlines: Vec<f64>,
    /// Text to show in the middle of an empty panel.
    pub message: Option<String>,
    /// A surface, which is drawn in place of everything else.
    pub height_grid: Option<HeightGrid>,
}

/// A panel whose ranges and shapes are settled.
pub(super) struct Settled<'a> {
    pub panel: &'a Panel,
    pub x: Extent,
    pub y: Extent,
    marks: Vec<Mark>,
}

impl Panel {
    pub fn new(x: &str, y: &str) -> Self {
        Self { x: Axis::labelled(x), y: Axis::labelled(y), ..Self::default() }
    }

    pub fn with(mut self, marks: impl IntoIterator<Item = Mark>) -> Self {
        self.layers.extend(marks.into_iter().map(Layer::Mark));
        self
    }

    pub fn with_layer(mut self, layer: Layer) -> Self {
        self.layers.push(layer);
        self
    }

    pub fn settle(&self) -> Result<Settled<'_>> {
        if let Some(&at) =
            self.vlines.iter().chain(&self.hlines).find(|at| !(..=LARGEST).contains(&at.abs()))
        {
            return Err(err!(
                Setting,
                "a reference line is at {}; give a finite number",
                number(at)
            ));
        }
        if let Some(Extent { lo, hi }) =
            self.shades.iter().find(|shade| !(shade.lo..).contains(&shade.hi))
        {
            let (lo, hi) = (number(*lo), number(*hi));
            return Err(err!(
                Setting,
                "the shaded interval runs from {lo} to {hi}; give the lower end first"
            ));
        }
        let limits = self.x.limits.map(|_| self.x.extent(Extent::EMPTY)).transpose()?;
        let mut marks = Vec::new();
        for layer in &self.layers {
            let shown =
                |sample: &Sample| limits.map_or(sample.extent, |limits| limits.meet(sample.extent));
            match layer {
                Layer::Mark(mark) => marks.push(mark.clone()),
                Layer::Density(sample) if sample.extent.is_wide() => {
                    marks.extend(Mark::area(sample.density(shown(sample))));
                }
                Layer::Outline(sample, style) if sample.extent.is_wide() => {
                    let curve = sample.density(shown(sample));
                    marks.extend(curve.first().map(|&(x, _)| Mark::unseen([(x, 0.0)])));
                    marks.push(Mark::line(curve, *style));
                }
                Layer::Histogram(sample) | Layer::Density(sample) | Layer::Outline(sample, _) => {
                    if shown(sample).span() >= 0.0 {
                        let bins = sample.bins(shown(sample), self.bin_width)?;
                        let heights =
                            sample.shares(&bins).into_iter().map(|share| share / bins.width);
                        marks.push(Mark::bars(bins.each().zip(heights)));
                        if !sample.extent.is_wide() {
                            let room = sample.extent.grown(2.0 * bins.width);
                            marks.push(Mark::unseen([(room.lo, 0.0), (room.hi, 0.0)]));
                        }
                    }
                }
            }
        }
        let x = self.x.extent(
            marks.iter().map(Mark::x_extent).fold(Extent::of(self.vlines.clone()), Extent::join),
        )?;
        let heights = marks.iter().map(|mark| mark.y_extent(x));
        let y = self.y.extent(heights.fold(Extent::of(self.hlines.clone()), Extent::join))?;
        if !(x.span().is_finite() && y.span().is_finite()) {
            return Err(err!(
                InvalidValue,
                "the figure spans more than a number can hold; rescale the data"
            ));
        }
        Ok(Settled { panel: self, x, y, marks })
    }
}

impl Settled<'_> {
    /// Draws what lies inside the axes.
    pub fn paint(&self, canvas: &mut Canvas, frame: Frame) {
        let (Self { panel, x, y, marks }, view) = (self, View { frame, x: self.x, y: self.y });
        let strips =
            panel.shades.iter().map(|shade| shade.meet(*x)).filter(|shade| shade.span() > 0.0);
        let strips: Vec<_> = strips
            .map(|shade| Frame {
                x: Extent::of([shade.lo, shade.hi].map(|end| view.pixel((end, y.lo)).0)),
                ..frame
            })
            .collect();
        canvas.within(frame, |canvas| {
            if !self.has_mass() {
                canvas.path(
                    strips.iter().map(|strip| strip.corners()),
                    Style::fill(self.shade_colour()),
                );
            }
            for mark in marks {
                view.paint(canvas, mark);
                if let Mark::Mass(parts, style) = mark {
                    for &strip in &strips {
                        canvas.within(strip, |canvas| {
                            view.paths(canvas, parts, style.filled(self.shade_colour()))
                        });
                    }
                }
            }
            let upright = panel.vlines.iter().map(|&at| vec![(at, y.lo), (at, y.hi)]);
            let level = panel.hlines.iter().map(|&at| vec![(x.lo, at), (x.hi, at)]);
            view.paths(canvas, &upright.chain(level).collect::<Vec<_>>(), Style::line(RED, 1.5));
        });
        if let Some(message) = &panel.message {
            canvas.text((frame.x.at(0.5), frame.y.at(0.5)), message, 14, Anchor::Middle, INK);
        }
    }

    fn has_mass(&self) -> bool {
        self.marks.iter().any(|mark| matches!(mark, Mark::Mass(..)))
    }

    /// A strip behind points or lines must be paler than the shade under a density.
    pub fn shade_colour(&self) -> Colour {
        BLUE.tint(if self.has_mass() { 0.55 } else { 0.15 })
    }
}
