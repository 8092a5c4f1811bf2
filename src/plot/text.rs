//! Users' text, made safe to draw and broken to fit.

use unicode_width::UnicodeWidthChar;

/// The size of the label of an axis.
pub(super) const LABEL: u32 = 14;

/// The height of a line of text.
pub(super) const LINE: f64 = 18.0;

/// More characters than any figure has room for in one label.
const LONGEST: usize = 2_000;

/// A slight overestimate of the width of `text` in DejaVu Sans, which is the PNG's font and is
/// wider than the usual stand-ins for it. kuva keeps its own metrics private.
pub(super) fn width(text: &str, size: u32) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | 'J' | ' ' | '.' | ',' | ':' | ';' | '\'' | '|' | '/' => 0.34,
        'f' | 'r' | 't' | '(' | ')' | '[' | ']' | '-' | '!' => 0.42,
        'c' | 's' | 'z' | '_' => 0.55,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 1.0,
        'a'..='z' | '0'..='9' => 0.64,
        ' '..='~' => 0.84,
        _ => c.width().unwrap_or(1).min(1) as f64,
    };
    text.chars().map(em).sum::<f64>() * f64::from(size)
}

/// `text` in at most `most` lines of at most `room` pixels. The last is [shortened](shorten).
pub(super) fn wrap(text: &str, size: u32, room: f64, most: usize) -> Vec<String> {
    let text = legal(text);
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() && lines.len() < most {
        if lines.len() + 1 == most || width(rest, size) <= room {
            lines.push(shorten(rest, size, room));
            break;
        }
        let end = fitting(rest, size, room);
        let end = rest[..end].rfind([' ', '_']).map_or(end, |gap| gap + 1);
        lines.push(rest[..end].trim_end().to_owned());
        rest = rest[end..].trim_start();
    }
    lines
}

/// `text` with a space for each character that XML forbids.
fn legal(text: &str) -> String {
    let forbidden = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.chars().take(LONGEST).map(|c| if forbidden(c) { ' ' } else { c }).collect()
}

/// One line of at most `room` pixels. It is cut in the middle, since names such as `a[oak]` and
/// `a[elm]` differ at the end.
pub(super) fn shorten(text: &str, size: u32, room: f64) -> String {
    let whole = legal(text);
    if width(&whole, size) <= room {
        return whole;
    }
    let half = (room - f64::from(size)) / 2.0;
    let backwards: String = whole.chars().rev().collect();
    let tail = whole.len() - fitting(&backwards, size, half);
    format!("{}…{}", &whole[..fitting(&whole, size, half)], &whole[tail..])
}

/// The bytes of the longest start of `text` that fits in `room`.
fn fitting(text: &str, size: u32, room: f64) -> usize {
    let mut used = 0.0;
    let over = text.char_indices().find(|&(at, c)| {
        used += width(&text[at..at + c.len_utf8()], size);
        used > room
    });
    over.map_or(text.len(), |(at, _)| at)
}

/// The opening clause of a warning, which says what is wrong without the details.
pub(super) fn gist(warning: &str) -> String {
    let end = [": ", ". ", " ("].iter().filter_map(|stop| warning.find(stop)).min();
    format!("Warning: {}.", warning[..end.unwrap_or(warning.len())].trim_end_matches('.'))
}
