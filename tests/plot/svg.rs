//! Reads a figure of one panel as a person would: positions become values through the tick labels.

use rethinking::plot::Figure;

type Point = (f64, f64);

pub struct Svg {
    text: String,
    /// The pixel and the value of the first and last tick of each axis.
    ticks: [[Point; 2]; 2],
}

impl Svg {
    pub fn of(figure: &Figure) -> Self {
        Self::with_names(figure, &[])
    }

    /// Reads a tick that is one of `names` as its position among them.
    pub fn with_names(figure: &Figure, names: &[&str]) -> Self {
        let text = figure.to_svg().unwrap();
        let value = |label: String| {
            label
                .parse()
                .ok()
                .or_else(|| Some(names.iter().position(|name| *name == label)? as f64))
        };
        // The baseline of a label on the vertical axis is 0.35 of its size below the tick.
        let ticks = [("middle", "x", 0.0), ("end", "y", 4.2)].map(|(anchor, along, drop)| {
            let labels =
                elements(&text, "text").filter(|label| attribute(label, "text-anchor") == anchor);
            let tick = |label| Some((number(label, along) - drop, value(content(label))?));
            let ticks: Vec<Point> = labels.filter_map(tick).collect();
            assert!(ticks.len() >= 2, "an axis needs two ticks");
            [ticks[0], ticks[ticks.len() - 1]]
        });
        Self { text, ticks }
    }

    pub fn texts(&self) -> Vec<String> {
        elements(&self.text, "text").map(content).collect()
    }

    pub fn points(&self) -> Vec<Point> {
        elements(&self.text, "circle")
            .map(|dot| self.value((number(dot, "cx"), number(dot, "cy"))))
            .collect()
    }

    /// The points of one `colour`, after any in the legend.
    pub fn points_in(&self, colour: &str) -> Vec<Point> {
        let panel = self.text.split_once("<g clip-path").unwrap().1;
        let dots = elements(panel, "circle").filter(|dot| dot.contains(colour));
        dots.map(|dot| self.value((number(dot, "cx"), number(dot, "cy")))).collect()
    }

    /// For each path that has this `style`, its runs of points. A cell gives its first corner.
    pub fn paths(&self, style: &str) -> Vec<Vec<Vec<Point>>> {
        let point = |pair: &str| {
            let mut numbers = pair.split([' ', 'H']).map(|number| number.parse().unwrap());
            self.value((numbers.next().unwrap(), numbers.next().unwrap()))
        };
        let runs = |path| {
            attribute(path, "d").split('M').skip(1).map(|run| run.split('L').map(point).collect())
        };
        elements(&self.text, "path")
            .filter(|path| path.contains(style))
            .map(|path| runs(path).collect())
            .collect()
    }

    fn value(&self, (x, y): Point) -> Point {
        let read = |[a, b]: [Point; 2], pixel: f64| a.1 + (pixel - a.0) / (b.0 - a.0) * (b.1 - a.1);
        (read(self.ticks[0], x), read(self.ticks[1], y))
    }
}

/// The area under a curve, by the trapezoid rule.
pub fn area(curve: &[Point]) -> f64 {
    curve.windows(2).map(|ends| (ends[1].0 - ends[0].0) * (ends[0].1 + ends[1].1) / 2.0).sum()
}

fn elements<'a>(text: &'a str, tag: &'a str) -> impl Iterator<Item = &'a str> {
    text.split('<').filter_map(move |element| element.strip_prefix(tag))
}

fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    element.split_once(&format!(" {name}=\"")).unwrap().1.split('"').next().unwrap()
}

fn number(element: &str, name: &str) -> f64 {
    attribute(element, name).parse().unwrap()
}

fn content(element: &str) -> String {
    let entities =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&apos;", "'"), ("&amp;", "&")];
    let text = element.split_once('>').unwrap().1.to_owned();
    entities.into_iter().fold(text, |text, (entity, character)| text.replace(entity, character))
}
