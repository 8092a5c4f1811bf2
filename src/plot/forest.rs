//! A summary table as a picture.

use super::axis::Ticks;
use super::canvas::{BLUE, Style};
use super::figure::Figure;
use super::mark::Mark;
use super::panel::Panel;
use super::source::drawable;
use crate::error::{Result, err};
use crate::limits;
use crate::summary::Precis;
use crate::summary::table::percent;

const MOST_ROWS: usize = 500;

/// The mean and interval of each row of a [`precis`](crate::summary::precis), with its notes.
///
/// It has the rows that the table prints, so a long vector needs [`Precis::show_all`].
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("y", [1.0, 3.0])])?.with_column("tree", ["elm", "oak"])?;
/// let model = Model::parse("y ~ dnorm(a[tree], 0.5), a[tree] ~ dnorm(0, 10)", &data)?;
/// let figure = plot::forest(&precis(&map(&model, &data)?, 0.89)?)?.vline(0.0);
/// assert!(figure.to_svg()?.contains(">a[oak]<"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The table shows no rows or more than 500, or a value is beyond 1e305.
pub fn forest(table: &Precis) -> Result<Figure> {
    let (rows, hidden) = table.shown();
    let Some(first) = rows.first() else {
        return Err(err!(Shape, "the table has no rows to plot. {}", hidden.unwrap_or_default()));
    };
    limits::check("rows of a forest plot", &[rows.len()], MOST_ROWS, "leave out `show_all`")?;
    let mut means = Vec::new();
    let mut intervals = Vec::new();
    for (k, row) in rows.iter().enumerate() {
        let y = -(k as f64);
        let interval = row.interval();
        drawable(row.name(), &[row.mean(), interval.lower, interval.upper])?;
        means.push((row.mean(), y));
        intervals.push(vec![(interval.lower, y), (interval.upper, y)]);
    }
    let mut panel =
        Panel::new(&format!("mean and {} interval", percent(first.interval().prob)), "")
            .with([Mark::paths(intervals, Style::line(BLUE, 2.0)), Mark::Dots(means, BLUE)]);
    panel.y.ticks = Ticks::Names(rows.iter().map(|row| row.name().to_owned()).collect());
    let height = 180 + 18 * (rows.len() + table.notes().len()) as u32;
    let figure = Figure::new(panel).size(640, height).warned(table.notes());
    Ok(hidden.iter().fold(figure, |figure, note| figure.caption(note)))
}
