//! A model's predictions along one predictor, and the marks that show them.

use super::canvas::{Colour, INK, ORANGE, Point, Style};
use super::figure::Swatch;
use super::mark::Mark;

/// The model at one value of the predictor.
pub(super) struct Step {
    /// The value, or the position of a group.
    pub at: f64,
    pub mean: f64,
    /// The lower and upper end of each prediction band, widest first.
    pub predictions: Vec<[f64; 2]>,
    /// Those of the band for the mean.
    pub of_mean: Option<[f64; 2]>,
    pub lines: Vec<f64>,
}

/// Marks to go under the data and over them. Bands lie under the points and their edges over them,
/// so that a dense cloud hides nothing.
#[derive(Default)]
pub(super) struct Layers {
    pub under: Vec<Mark>,
    pub over: Vec<Mark>,
}

#[derive(Clone, Copy)]
pub(super) struct Colours {
    line: Colour,
    band_fill: Colour,
    band_edge: Colour,
}

impl Colours {
    pub fn plain() -> Self {
        Self { line: INK, band_fill: ORANGE.tint(0.75), band_edge: ORANGE }
    }

    pub fn of_group(colour: Colour) -> Self {
        Self { line: colour, band_fill: colour.tint(0.3), band_edge: colour.tint(0.6) }
    }

    /// For the legend of a figure that has a colour for each group.
    pub fn neutral() -> Self {
        Self::of_group(INK)
    }

    pub fn bold(self) -> Style {
        Style::line(self.line, 1.8)
    }

    pub fn faint(self) -> Style {
        Style::line(self.line.tint(0.3), 0.7)
    }

    pub fn mean_band(self) -> Swatch {
        Swatch::Shape(Style::fill(self.band_fill))
    }

    /// The fill of prediction band `k` of `count`.
    pub fn prediction(self, k: usize, count: usize) -> Style {
        Style::fill(self.line.tint(0.1 + 0.25 * k as f64 / count as f64))
    }
}

impl Layers {
    /// Adds curves through `steps`.
    pub fn curves(&mut self, steps: &[Step], colours: Colours) {
        let curve = |pick: &dyn Fn(&Step) -> f64| -> Vec<Point> {
            steps.iter().map(|step| (step.at, pick(step))).collect()
        };
        self.add(&steps[0], colours, &curve);
    }

    /// Adds a box for one group's `step`, reaching `half_width` to each side.
    pub fn boxes(&mut self, step: &Step, half_width: f64, colours: Colours) {
        let level = |pick: &dyn Fn(&Step) -> f64| {
            vec![(step.at - half_width, pick(step)), (step.at + half_width, pick(step))]
        };
        self.add(step, colours, &level);
    }

    /// `trace` gives the path of whatever is picked from a step, and `first` shows what there is.
    fn add(&mut self, first: &Step, colours: Colours, trace: &Trace<'_>) {
        let count = first.predictions.len();
        for k in 0..count {
            let edges = [0, 1].map(|end| trace(&|step| step.predictions[k][end]));
            self.band(edges, colours.prediction(k, count), colours.line.tint(0.25));
        }
        if first.of_mean.is_some() {
            let edges = [0, 1].map(|end| trace(&|step| step.of_mean.unwrap_or_default()[end]));
            self.band(edges, Style::fill(colours.band_fill), colours.band_edge);
        }
        let lines = (0..first.lines.len()).map(|k| trace(&|step| step.lines[k]));
        self.under.push(Mark::paths(lines.collect(), colours.faint()));
        self.over.push(Mark::line(trace(&|step| step.mean), colours.bold()));
    }

    fn band(&mut self, [lower, upper]: [Vec<Point>; 2], fill: Style, edge: Colour) {
        self.under.push(Mark::between(&lower, &upper, fill));
        self.over.push(Mark::paths(vec![lower, upper], Style::line(edge, 1.0)));
    }
}

type Trace<'a> = dyn Fn(&dyn Fn(&Step) -> f64) -> Vec<Point> + 'a;
