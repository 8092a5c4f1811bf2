//! Shares the page out among title, legend, panels and notes, so that nothing overlaps.

use super::axis::{SMALL, Ticks, across, upright};
use super::canvas::{Anchor, Canvas, Frame, INK, RED, Style};
use super::figure::{Figure, Swatch};
use super::panel::{Panel, Settled};
use super::text::{LABEL, LINE, shorten, width, wrap};
use crate::error::{Error, Result, err};

const TITLE: u32 = 16;

/// The space around the page and between panels.
const GAP: f64 = 12.0;

/// From an axis to its tick labels.
const TICK: f64 = 8.0;

const SWATCH: f64 = 26.0;
const SMALLEST_PANEL: f64 = 40.0;
const LONGEST_SIDE: u32 = 10_000;

/// Its PNG takes 160 MB to draw.
const LARGEST_AREA: u32 = 10_000_000;

pub(super) fn draw(figure: &Figure) -> Result<Canvas> {
    let (wide, high) = figure.size;
    if wide.max(high) > LONGEST_SIDE || wide * high > LARGEST_AREA {
        return Err(err!(
            Limit,
            "the figure is {wide} by {high} pixels; keep each side within {LONGEST_SIDE} and the area within {LARGEST_AREA}"
        ));
    }
    let panels = figure.panels.iter().map(Panel::settle).collect::<Result<Vec<_>>>()?;
    let (wide, high) = (f64::from(wide), f64::from(high));
    let mut canvas = Canvas::new(wide, high);
    let mut page = Frame::new(GAP, GAP, wide - 2.0 * GAP, high - 2.0 * GAP);

    for line in wrap(&figure.title, TITLE, page.x.span(), 2) {
        canvas.text((page.x.at(0.5), page.y.lo + 8.0), &line, TITLE, Anchor::Middle, INK);
        page.y.lo += LINE + 4.0;
    }
    page.y.lo += legend(&mut canvas, figure, &panels[0], page);
    let notes = figure.captions.iter().map(|note| (note, INK.tint(0.8)));
    for (note, colour) in
        notes.chain(figure.warnings.iter().map(|note| (note, RED.towards(INK, 0.15)))).rev()
    {
        for line in wrap(note, SMALL, page.x.span(), 3).iter().rev() {
            canvas.text((page.x.lo, page.y.hi - 4.0), line, SMALL, Anchor::Start, colour);
            page.y.hi -= LINE;
        }
    }
    match &panels[0].panel.height_grid {
        Some(height_grid) if page.x.span().min(page.y.span()) >= 200.0 => {
            height_grid.draw(&mut canvas, [&panels[0].panel.x, &panels[0].panel.y], page)?
        }
        Some(_) => return Err(too_small(figure)),
        None => draw_panels(&mut canvas, figure, &panels, page)?,
    }
    Ok(canvas)
}

fn too_small(figure: &Figure) -> Error {
    let (wide, high) = figure.size;
    err!(
        Setting,
        "{wide} by {high} pixels is too small for this figure and its labels; give a larger `size`"
    )
}

/// Draws the legend in centred rows above the panels, where it hides no data, and gives its height.
fn legend(canvas: &mut Canvas, figure: &Figure, first: &Settled<'_>, page: Frame) -> f64 {
    let mut rows: Vec<(f64, Vec<_>)> = Vec::new();
    for (swatch, label) in &figure.legend {
        let label = shorten(label, SMALL, page.x.span() - SWATCH);
        let length = SWATCH + width(&label, SMALL);
        match rows.last_mut() {
            Some((used, row)) if *used + GAP + length <= page.x.span() => {
                row.push((*used + GAP, swatch, label));
                *used += GAP + length;
            }
            _ => rows.push((length, vec![(0.0, swatch, label)])),
        }
    }
    for (k, (used, row)) in rows.iter().enumerate() {
        for (offset, swatch, label) in row {
            let x = (page.x.at(0.5) - used / 2.0 + offset).round();
            let y = page.y.lo + LINE * k as f64 + 7.0;
            let patch = [Frame::new(x, y - 6.0, 20.0, 12.0).corners()];
            match **swatch {
                Swatch::Point(colour) => canvas.dot((x + 14.0, y), 3.0, colour, 0.8),
                Swatch::Shade => canvas.path(patch, Style::fill(first.shade_colour())),
                Swatch::Shape(style) if style.fill.is_some() => canvas.path(patch, style),
                Swatch::Shape(style) => canvas.path([[(x, y), (x + 20.0, y)]], style),
            }
            canvas.text((x + SWATCH, y), label, SMALL, Anchor::Start, INK);
        }
    }
    if rows.is_empty() { 0.0 } else { LINE * rows.len() as f64 + 4.0 }
}

/// Panels in a row share their top and bottom, and those in a column their left and right.
fn draw_panels(
    canvas: &mut Canvas,
    figure: &Figure,
    panels: &[Settled<'_>],
    page: Frame,
) -> Result<()> {
    let (columns, rows) = (figure.columns, panels.len() / figure.columns);
    let label =
        |text: &Option<String>, room: f64| wrap(text.as_deref().unwrap_or(""), LABEL, room, 2);
    let most = |sizes: &mut dyn Iterator<Item = f64>| sizes.fold(0.0, f64::max);

    // Labels wrap to the panels, whose size depends on the labels. Guessing that the panels are
    // small reserves enough.
    let least_width = (page.x.span() / columns as f64 - 70.0).max(SMALLEST_PANEL) * 0.75;
    let below = |each: &Settled<'_>| {
        let ticks = if matches!(each.panel.x.ticks, Ticks::None) { 0.0 } else { TICK + LINE };
        ticks + LINE * label(&each.panel.x.label, least_width).len() as f64
    };
    let bottoms: Vec<f64> =
        panels.chunks(columns).map(|row| most(&mut row.iter().map(below))).collect();
    let height =
        ((page.y.span() + GAP - 4.0 - bottoms.iter().sum::<f64>()) / rows as f64 - GAP).floor();

    let y_ticks = |each: &Settled<'_>| {
        let ticks = each.panel.y.ticks(each.y, height, upright).into_iter();
        ticks.map(|(at, name)| (at, shorten(&name, SMALL, 0.4 * page.x.span()))).collect::<Vec<_>>()
    };
    let beside = |each: &Settled<'_>| {
        let ticks =
            most(&mut y_ticks(each).iter().map(|(_, name)| width(name, SMALL) + TICK + 6.0));
        (ticks + LINE * label(&each.panel.y.label, height).len() as f64).ceil()
    };
    let lefts: Vec<f64> =
        (0..columns).map(|k| most(&mut panels[k..].iter().step_by(columns).map(beside))).collect();
    let length = ((page.x.span() - lefts.iter().sum::<f64>()) / columns as f64 - GAP).floor();

    let crowded = |each: &Settled<'_>| y_ticks(each).len() as f64 * f64::from(SMALL) > height;
    if length.min(height) < SMALLEST_PANEL || panels.iter().any(crowded) {
        return Err(too_small(figure));
    }
    let axis = Style::line(INK, 1.0);
    for (k, each) in panels.iter().enumerate() {
        let (row, column) = (k / columns, k % columns);
        let left =
            page.x.lo + lefts[..=column].iter().sum::<f64>() + column as f64 * (length + GAP);
        let top =
            page.y.lo + 4.0 + bottoms[..row].iter().sum::<f64>() + row as f64 * (height + GAP);
        let frame = Frame::new(left, top, length, height);
        let bottom = top + height;

        for (at, name) in y_ticks(each) {
            let y = frame.y.at(1.0 - each.y.share(at));
            canvas.path([[(left, y), (frame.x.hi, y)]], Style::line(INK.tint(0.08), 1.0));
            canvas.path([[(left - 4.0, y), (left, y)]], axis);
            canvas.text((left - TICK, y), &name, SMALL, Anchor::End, INK);
        }
        for (at, name) in each.panel.x.ticks(each.x, length, across) {
            let x = frame.x.at(each.x.share(at));
            let half = width(&name, SMALL) / 2.0;
            canvas.path([[(x, bottom), (x, bottom + 4.0)]], axis);
            // A label at the very end could leave the page or meet the next panel's.
            let spare = if column + 1 == columns { 2.0 * GAP } else { GAP / 2.0 };
            if x + half <= frame.x.hi + spare && x - half >= left - lefts[column] - GAP / 2.0 {
                canvas.text((x, bottom + TICK + 6.0), &name, SMALL, Anchor::Middle, INK);
            }
        }
        let reserved = label(&each.panel.x.label, least_width).len();
        let lines = wrap(each.panel.x.label.as_deref().unwrap_or(""), LABEL, length, reserved);
        for (k, line) in lines.iter().enumerate() {
            let y = bottom + TICK + LINE * (k as f64 + 1.5);
            canvas.text((frame.x.at(0.5), y), line, LABEL, Anchor::Middle, INK);
        }
        for (k, line) in label(&each.panel.y.label, height).iter().enumerate() {
            canvas.upright_text(
                (left - lefts[column] + 7.0 + LINE * k as f64, frame.y.at(0.5)),
                line,
                LABEL,
            );
        }
        each.paint(canvas, frame);
        if each.panel.message.is_none() {
            canvas.path([[(left, top), (left, bottom), (frame.x.hi, bottom)]], axis);
        }
    }
    Ok(())
}
