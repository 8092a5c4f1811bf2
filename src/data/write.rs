//! Writing columns of numbers as CSV.

use std::io::{self, BufWriter, Write};

use crate::error::{Result, err};

/// Writes a header and the rows, with every float in the shortest form that reads back exactly.
pub(crate) fn write_csv(writer: impl Write, names: &[&str], columns: &[&[f64]]) -> Result<()> {
    let rows = columns.first().map_or(0, |column| column.len());
    if names.len() != columns.len() || columns.iter().any(|column| column.len() != rows) {
        return Err(err!(Shape, "a CSV file needs columns of equal length, and a name for each"));
    }
    write_rows(BufWriter::with_capacity(1 << 16, writer), names, columns, rows)
        .map_err(crate::file::cannot_write)
}

fn write_rows(
    mut out: impl Write,
    names: &[&str],
    columns: &[&[f64]],
    rows: usize,
) -> io::Result<()> {
    let header: Vec<_> =
        names.iter().map(|name| format!("\"{}\"", as_text(name).replace('"', "\"\""))).collect();
    writeln!(out, "{}", header.join(","))?;

    let mut digits = ryu::Buffer::new();
    for row in 0..rows {
        for (index, column) in columns.iter().enumerate() {
            let text = match column[row] {
                f64::INFINITY => "Inf",
                f64::NEG_INFINITY => "-Inf",
                value if value.is_nan() => "NA",
                value => digits.format_finite(value),
            };
            // So that a column of counts is read as integers.
            out.write_all(text.strip_suffix(".0").unwrap_or(text).as_bytes())?;
            out.write_all(if index + 1 < columns.len() { b"," } else { b"\n" })?;
        }
    }
    out.flush()
}

/// Puts an apostrophe before a name that a spreadsheet might take for a formula, number or date.
fn as_text(name: &str) -> String {
    let plain = name.starts_with(|first: char| first.is_alphabetic() || "_.([".contains(first));
    let name = if plain { name.to_owned() } else { format!("'{name}") };
    // Where the list separator is a semicolon or a tab, a spreadsheet starts a cell after it.
    let mut text = String::with_capacity(name.len());
    let mut starts_cell = false;
    for c in name.chars() {
        if starts_cell && "=+-@".contains(c) {
            text.push('\'');
        }
        starts_cell = ";\t\r\n".contains(c) || (starts_cell && " \"".contains(c));
        text.push(c);
    }
    text
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::ErrorKind;
    use crate::data::Data;

    fn written(names: &[&str], columns: &[&[f64]]) -> String {
        let mut bytes = Vec::new();
        write_csv(&mut bytes, names, columns).unwrap();
        String::from_utf8(bytes).unwrap()
    }

    #[test]
    fn any_float_reads_back_exactly() {
        let mut rng = crate::random::stream(1, "floats", 0);
        let wild: Vec<f64> =
            (0..5000).map(|_| f64::from_bits(rng.random())).filter(|x| x.is_finite()).collect();
        let tame: Vec<f64> = wild.iter().map(|_| rng.random_range(-10.0..10.0)).collect();
        let data = Data::from_csv(written(&["a[x, y]", "b"], &[&wild, &tame]).as_bytes()).unwrap();
        assert_eq!(*data.numeric("a[x, y]").unwrap().values, wild);
        assert_eq!(*data.numeric("b").unwrap().values, tame);
    }

    #[test]
    fn names_stay_text_and_special_values_have_their_r_names() {
        let columns: [&[f64]; 4] = [&[f64::NAN], &[f64::INFINITY], &[f64::NEG_INFINITY], &[0.5]];
        assert_eq!(
            written(&["=1+1", " @x", "a[\"b\";=c]", "1-2"], &columns),
            "\"'=1+1\",\"' @x\",\"a[\"\"b\"\";'=c]\",\"'1-2\"\nNA,Inf,-Inf,0.5\n"
        );
    }

    #[test]
    fn failures_are_errors() {
        let full = write_csv(&mut [0_u8; 6][..], &["a"], &[&[1.5]]);
        assert_eq!(full.unwrap_err().kind(), ErrorKind::Io);
        let ragged = write_csv(Vec::new(), &["a", "b"], &[&[1.5], &[]]);
        assert_eq!(ragged.unwrap_err().kind(), ErrorKind::Shape);
    }
}
