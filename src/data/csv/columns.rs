//! Turning the rows of a file into columns.

use super::batches::for_each_row;
use super::cell::{Decimal, is_missing};
use super::layout::Layout;
use super::marks::{Convention, NumberColumn};
use super::records::Source;
use super::totals;
use crate::data::column::Flaw;
use crate::data::texts::Texts;
use crate::data::{Column, Data};
use crate::error::{Result, err};

/// A column while the file is read. The text of numbers is not kept, which saves most of the time
/// and memory; the rare column that needs it after all gets a second pass.
enum Draft {
    Numbers(NumberColumn),
    Text(Texts),
    Reread(Texts),
}

impl Draft {
    #[inline]
    fn push(&mut self, row: usize, cell: &str) {
        if let Self::Numbers(numbers) = self {
            if numbers.push(cell) {
                return;
            }
            let kind = if numbers.is_all_missing() { Self::Text } else { Self::Reread };
            *self = kind(Texts::default());
        }
        if let Self::Text(texts) = self {
            keep(texts, row, cell);
        }
    }

    fn numbers(&self) -> Option<&NumberColumn> {
        if let Self::Numbers(numbers) = self { Some(numbers) } else { None }
    }

    fn finish(self, convention: Convention, lines: &Lines) -> Column {
        match self {
            Self::Numbers(numbers) => numbers.finish(),
            Self::Text(texts) | Self::Reread(texts) => {
                convention.read_grouped(&texts, lines.rows).unwrap_or_else(|| {
                    let flaw = convention.blame(&texts).map(|(row, message)| Flaw {
                        index: Some(row),
                        line: lines.of(row),
                        message,
                    });
                    Column::of_text(lines.rows, texts, flaw)
                })
            }
        }
    }
}

fn keep(texts: &mut Texts, row: usize, cell: &str) {
    if !is_missing(cell) {
        texts.set(row, cell);
    }
}

/// The line of each row, stored only where it jumps.
#[derive(Default, PartialEq)]
struct Lines {
    rows: usize,
    /// A row, and how far its line and the following ones are ahead of their rows.
    jumps: Vec<(usize, u64)>,
}

impl Lines {
    fn push(&mut self, line: u64) {
        let lead = line - self.rows as u64;
        if self.jumps.last().is_none_or(|&(_, last)| last != lead) {
            self.jumps.push((self.rows, lead));
        }
        self.rows += 1;
    }

    fn of(&self, row: usize) -> u64 {
        row as u64 + self.jumps[self.jumps.partition_point(|&(from, _)| from <= row) - 1].1
    }
}

pub(super) fn read(source: &mut dyn Source, decimal: Option<Decimal>) -> Result<Data> {
    let layout = Layout::find(source)?;
    let mut drafts: Vec<_> =
        layout.header.cells().map(|_| Draft::Numbers(NumberColumn::default())).collect();
    let lines = visit(source, &layout, &mut drafts, Draft::push)?;
    if lines.rows == 0 {
        return Err(err!(
            Shape,
            "the file has no rows of data below its header on line {}",
            layout.header.line
        ));
    }

    let found = || Convention::find(drafts.iter().filter_map(Draft::numbers), layout.separator);
    let convention = decimal.map_or_else(found, Convention::Stated);
    for draft in &mut drafts {
        if draft.numbers().is_some_and(|numbers| !numbers.is_certain(convention)) {
            *draft = Draft::Reread(Texts::default());
        }
    }
    let reread = |draft: &mut Draft, row, cell: &str| {
        if let Draft::Reread(texts) = draft {
            keep(texts, row, cell);
        }
    };
    if drafts.iter().any(|draft| matches!(draft, Draft::Reread(_)))
        && visit(source, &layout, &mut drafts, reread)? != lines
    {
        return Err(err!(Io, "the file changed while it was being read; try again"));
    }

    let mut columns = Vec::with_capacity(drafts.len());
    for (index, (name, draft)) in layout.header.cells().zip(drafts).enumerate() {
        let column = draft.finish(convention, &lines);
        if !name.is_empty() {
            columns.push((name.to_owned(), column));
        } else if column.missing() < lines.rows {
            columns.push((format!("unnamed_{}", index + 1), column));
        }
    }
    let data = Data::from_columns(columns)?;
    totals::check(&data, lines.of(lines.rows - 1))?;
    Ok(data)
}

/// Hands each cell below the header to its column.
fn visit(
    source: &mut dyn Source,
    layout: &Layout,
    drafts: &mut [Draft],
    push: impl Fn(&mut Draft, usize, &str) + Sync,
) -> Result<Lines> {
    let mut lines = Lines::default();
    for_each_row(source, layout, |record| {
        let mut cells = record.cells();
        if layout.row_names {
            cells.next();
        }
        for draft in drafts.iter_mut() {
            push(draft, lines.rows, cells.next().unwrap_or(""));
        }
        lines.push(record.line);
    })?;
    Ok(lines)
}
