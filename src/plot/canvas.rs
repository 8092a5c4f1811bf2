//! Drawing in pixels, on a kuva scene. kuva writes the SVG and rasterises the PNG.

use std::fmt::Write;

use kuva::backend::raster::RasterBackend;
use kuva::backend::svg::SvgBackend;
use kuva::render::color::Color;
pub(super) use kuva::render::render::TextAnchor as Anchor;
use kuva::render::render::{PathData, Primitive, Scene};

use super::axis::Extent;
use crate::error::{Result, err};

pub(super) type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Colour(u8, u8, u8);

/// Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
pub(super) const PALETTE: [Colour; 7] =
    [BLUE, ORANGE, Colour(0, 158, 115), Colour(204, 121, 167), Colour(86, 180, 233), RED, INK];
pub(super) const BLUE: Colour = Colour(0, 114, 178);
pub(super) const ORANGE: Colour = Colour(230, 159, 0);
pub(super) const RED: Colour = Colour(213, 94, 0);
pub(super) const INK: Colour = Colour(34, 34, 34);

impl Colour {
    /// From white at a `strength` of 0 to the colour itself at 1.
    pub fn tint(self, strength: f64) -> Self {
        Self(255, 255, 255).towards(self, strength)
    }

    pub fn towards(self, other: Self, share: f64) -> Self {
        let mix =
            |a: u8, b: u8| (f64::from(a) + share * (f64::from(b) - f64::from(a))).round() as u8;
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }

    fn kuva(self) -> Color {
        Color::Rgb(self.0, self.1, self.2)
    }
}

/// How a shape is filled and outlined.
#[derive(Clone, Copy, Debug)]
pub(super) struct Style {
    pub fill: Option<Colour>,
    pub stroke: Option<(Colour, f64)>,
}

impl Style {
    pub const fn fill(colour: Colour) -> Self {
        Self { fill: Some(colour), stroke: None }
    }

    pub const fn line(colour: Colour, width: f64) -> Self {
        Self { fill: None, stroke: Some((colour, width)) }
    }

    pub const fn filled(self, colour: Colour) -> Self {
        Self { fill: Some(colour), ..self }
    }
}

/// A rectangle of pixels. `y` grows downwards.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub x: Extent,
    pub y: Extent,
}

impl Frame {
    pub fn new(left: f64, top: f64, width: f64, height: f64) -> Self {
        Self { x: Extent { lo: left, hi: left + width }, y: Extent { lo: top, hi: top + height } }
    }

    pub fn corners(self) -> Vec<Point> {
        let Self { x, y } = self;
        vec![(x.lo, y.lo), (x.hi, y.lo), (x.hi, y.hi), (x.lo, y.hi), (x.lo, y.lo)]
    }
}

pub(super) struct Canvas(Scene);

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        let font_family = Some("DejaVu Sans, Helvetica, Arial, sans-serif".to_owned());
        Self(Scene { font_family, ..Scene::new(width, height) })
    }

    /// One path made of all the `parts`, each a run of points.
    pub fn path<P: AsRef<[Point]>>(&mut self, parts: impl IntoIterator<Item = P>, style: Style) {
        let mut d = String::new();
        for part in parts {
            for (k, &(x, y)) in part.as_ref().iter().enumerate() {
                let _ = write!(d, "{}{} {}", if k == 0 { 'M' } else { 'L' }, tenths(x), tenths(y));
            }
        }
        self.add_path(d, style);
    }

    /// Filled rectangles, in the fewest bytes.
    pub fn cells(&mut self, cells: &[Frame], colour: Colour) {
        let mut d = String::new();
        for Frame { x, y } in cells {
            let _ = write!(d, "M{} {}H{}V{}H{0}Z", x.lo, y.lo, x.hi, y.hi);
        }
        self.add_path(d, Style::fill(colour));
    }

    fn add_path(&mut self, d: String, style: Style) {
        if d.is_empty() {
            return;
        }
        let (stroke, stroke_width) =
            style.stroke.map_or((Color::None, 0.0), |(colour, width)| (colour.kuva(), width));
        let fill = style.fill.map(Colour::kuva);
        let path =
            PathData { d, fill, stroke, stroke_width, opacity: None, stroke_dasharray: None };
        self.0.add(Primitive::Path(Box::new(path)));
    }

    pub fn dot(&mut self, (cx, cy): Point, r: f64, colour: Colour, opacity: f64) {
        let fill = colour.kuva();
        let fill_opacity = Some(opacity);
        self.0.add(Primitive::Circle {
            cx,
            cy,
            r,
            fill,
            fill_opacity,
            stroke: None,
            stroke_width: None,
        });
    }

    /// A line of text whose middle is at the height of `at`.
    pub fn text(&mut self, at: Point, text: &str, size: u32, anchor: Anchor, colour: Colour) {
        self.add_text((at.0, at.1 + 0.35 * f64::from(size)), text, (size, anchor, colour), None);
    }

    /// A line of text that reads upwards, centred on `at`.
    pub fn upright_text(&mut self, at: Point, text: &str, size: u32) {
        let at = (at.0 + 0.35 * f64::from(size), at.1);
        self.add_text(at, text, (size, Anchor::Middle, INK), Some(-90.0));
    }

    fn add_text(
        &mut self,
        at: Point,
        text: &str,
        (size, anchor, colour): (u32, Anchor, Colour),
        rotate: Option<f64>,
    ) {
        // kuva reads what lies between dollar signs as TeX.
        let content = text.replace('$', "\\$");
        let color = Some(colour.kuva());
        let (x, y) = (at.0.round(), at.1.round());
        self.0.add(Primitive::Text { x, y, content, size, anchor, rotate, bold: false, color });
    }

    /// Draws only what falls inside `frame`.
    pub fn within(&mut self, frame: Frame, draw: impl FnOnce(&mut Self)) {
        let [x, y, width, height] =
            [frame.x.lo, frame.y.lo, frame.x.span(), frame.y.span()].map(tenths);
        // Named by its shape, so that two figures in one web page cannot disagree about an id.
        let id = format!("clip-{x}-{y}-{width}-{height}");
        let def = format!(
            r#"<clipPath id="{id}"><rect x="{x}" y="{y}" width="{width}" height="{height}"/></clipPath>"#
        );
        if !self.0.defs.contains(&def) {
            self.0.defs.push(def);
        }
        self.0.add(Primitive::ClipStart { x, y, width, height, id });
        draw(self);
        self.0.add(Primitive::ClipEnd);
    }

    pub fn svg(&self) -> String {
        // kuva writes no viewBox, without which a page cannot scale the figure.
        let Scene { width, height, .. } = self.0;
        let opening = format!(r#"<svg viewBox="0 0 {width} {height}" stroke-linejoin="round""#);
        SvgBackend::new().render_scene(&self.0).replacen("<svg", &opening, 1)
    }

    pub fn png(&self) -> Result<Vec<u8>> {
        let image = RasterBackend::new().with_scale(2.0).render_scene(&self.0);
        image.map_err(|reason| err!(Io, "the PNG could not be made: {reason}"))
    }
}

fn tenths(x: f64) -> f64 {
    (10.0 * x).round() / 10.0
}
