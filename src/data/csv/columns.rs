//! Turning the rows of a file into columns.

use super::layout::Layout;
use super::marks::{Convention, NumberColumn};
use super::records::{Field, Record, Records, check_line_lengths};
use super::settings::{Csv, Type};
use super::strays;
use crate::data::column::{Column, Flaw};
use crate::data::table::Data;
use crate::data::texts::Texts;
use crate::error::{Error, Result, err};

/// A column while the file is read. The text of numbers is not kept, which saves most of the time
/// and memory; the rare column that needs it after all gets a second pass.
struct Draft {
    stated: Option<Type>,
    /// Absent once a word is met.
    numbers: Option<NumberColumn>,
    /// Whether some have thousands separators. They then only show the file's decimal mark, and are
    /// read again once that is known.
    has_groups: bool,
    /// Absent while the text is not kept.
    cells: Option<Cells>,
}

#[derive(Default)]
struct Cells {
    texts: Texts,
    /// The cells such as a quoted `"NA"`, which are gaps among numbers and labels among text.
    quoted_marks: Texts,
    /// Whether an apostrophe says of some cell that it is text, whatever it looks like.
    has_marked_text: bool,
}

impl Cells {
    fn push(&mut self, row: usize, field: Field<'_>, settings: &Csv) {
        let text = field.text();
        if !settings.is_missing(text) {
            let label = field.label();
            self.has_marked_text |= label.len() < text.len();
            self.texts.set(row, &label);
        } else if field.quoted && settings.is_label_if_quoted(text) {
            self.quoted_marks.set(row, text);
        }
    }

    fn into_labels(self, rows: usize) -> Texts {
        if self.quoted_marks.is_empty() {
            return self.texts;
        }
        let mut labels = Texts::default();
        for row in 0..rows {
            labels.set(row, self.texts.get(row));
            labels.set(row, self.quoted_marks.get(row));
        }
        labels
    }
}

impl Draft {
    fn new(stated: Option<Type>) -> Self {
        let numbers = (stated != Some(Type::Text)).then(NumberColumn::default);
        Self { stated, numbers, has_groups: false, cells: Some(Cells::default()) }
    }

    /// Text is kept up to the first number, so that a column of words needs no second pass.
    #[inline]
    fn push(&mut self, row: usize, field: Field<'_>, settings: &Csv) {
        if let Some(numbers) = &mut self.numbers {
            let text = field.text();
            let is_missing = settings.is_missing(text);
            if !numbers.push(if is_missing { "" } else { text }) {
                self.has_groups = numbers.note_grouped(text);
                self.numbers.take_if(|_| !self.has_groups);
            } else if !is_missing {
                self.cells = None;
            }
        }
        if let Some(cells) = &mut self.cells {
            cells.push(row, field, settings);
        }
    }

    fn needs_second_pass(&self, convention: Convention) -> bool {
        let suffices = |numbers: &NumberColumn| {
            numbers.is_certain(convention)
                && (self.stated == Some(Type::Numbers) || !numbers.needs_spellings())
        };
        self.cells.is_none() && !self.numbers.as_ref().is_some_and(suffices)
    }

    fn finish(self, convention: Convention, lines: &[u64]) -> Column {
        let rows = lines.len();
        let cells = self.cells.unwrap_or_default();
        let may_be_labels = self.stated.is_none() && !cells.quoted_marks.is_empty();
        if let Some(numbers) = self.numbers
            && numbers.is_certain(convention)
            && !(may_be_labels && numbers.is_all_missing())
        {
            return numbers.finish(&cells.texts);
        }
        if self.stated == Some(Type::Text) || cells.has_marked_text {
            return Column::of_text(rows, cells.into_labels(rows), None);
        }
        if !cells.texts.is_empty()
            && let Some(column) = convention.read_grouped(&cells.texts, rows)
        {
            return column;
        }
        let flaw = convention.blame(&cells.texts).map(|(row, message)| Flaw {
            index: Some(row),
            line: lines[row],
            message,
        });
        Column::of_text(rows, cells.into_labels(rows), flaw)
    }
}

/// Reads a `text` whose lines all end in `\n`.
pub(super) fn read(text: &str, settings: &Csv) -> Result<Data> {
    check_line_lengths(text)?;
    let layout = Layout::find(text, settings.stated_separator()?)?;
    let names: Vec<_> = layout.header.fields().map(Field::label).collect();
    let names: Vec<&str> = names.iter().map(|name| &**name).collect();
    let mut drafts: Vec<_> = stated_types(&names, settings)?.into_iter().map(Draft::new).collect();
    let lines = for_each_cell(text, &layout, |row, column, field| {
        drafts[column].push(row, field, settings);
    })?;
    let (Some(&first_line), Some(&last_line)) = (lines.first(), lines.last()) else {
        let line = layout.header.line;
        return Err(err!(Shape, "the file has no rows of data below its header on line {line}"));
    };

    let convention = match settings.decimal {
        Some(decimal) => Convention::Stated(decimal),
        None => Convention::find(drafts.iter().flat_map(|draft| &draft.numbers), layout.separator),
    };
    drafts.iter_mut().filter(|draft| draft.has_groups).for_each(|draft| draft.numbers = None);
    let mut again: Vec<_> = drafts
        .iter()
        .map(|draft| draft.needs_second_pass(convention).then(Cells::default))
        .collect();
    if again.iter().any(Option::is_some) {
        for_each_cell(text, &layout, |row, column, field| {
            if let Some(cells) = &mut again[column] {
                cells.push(row, field, settings);
            }
        })?;
    }

    let mut columns = Vec::with_capacity(drafts.len());
    for (index, (mut draft, cells)) in drafts.into_iter().zip(again).enumerate() {
        draft.cells = cells.or(draft.cells);
        let column = draft.finish(convention, &lines);
        if !names[index].is_empty() {
            columns.push((names[index].to_owned(), column));
        } else if column.missing() < lines.len() {
            columns.push((format!("unnamed_{}", index + 1), column));
        }
    }
    strays::explain_units(&mut columns, first_line);
    let data = Data::from_columns(columns)?;
    strays::check_totals(&data, last_line)?;
    for (name, stated) in &settings.types {
        if *stated == Type::Numbers {
            data.column(name)?.numbers_or_gaps(name)?;
        }
    }
    Ok(data)
}

/// The type that the caller gave to each column, if any.
fn stated_types(names: &[&str], settings: &Csv) -> Result<Vec<Option<Type>>> {
    let mut types = vec![None; names.len()];
    for (name, stated) in &settings.types {
        let index = names.iter().position(|other| other == name);
        types[index.ok_or_else(|| Error::unknown("column", name, names))?] = Some(*stated);
    }
    Ok(types)
}

/// Gives `take` each cell below the header, after its row and column. Returns the line of each row.
fn for_each_cell(
    text: &str,
    layout: &Layout<'_>,
    mut take: impl FnMut(usize, usize, Field<'_>),
) -> Result<Vec<u64>> {
    let mut records = Records::new(text, layout.separator);
    let mut record = Record::default();
    let mut lines = Vec::new();
    while records.next(&mut record)? {
        if record.line <= layout.header.line || layout.is_note(&record)? {
            continue;
        }
        layout.check(&record)?;
        let mut fields = record.fields();
        if layout.row_names {
            fields.next();
        }
        for column in 0..layout.header.width {
            take(lines.len(), column, fields.next().unwrap_or_default());
        }
        lines.push(record.line);
    }
    Ok(lines)
}
