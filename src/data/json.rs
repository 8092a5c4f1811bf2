//! Reading data in the JSON that Stan takes.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::column::Column;
use super::table::{Data, Shaped};
use super::wording::excerpt;
use crate::error::{Error, Result, err};
use crate::file;
use crate::limits::JSON_BYTES;

impl Data {
    /// Reads a JSON file as Stan takes it: one object, in which each name has a number, an array, or
    /// an array of rows. `null` is missing, and an array of strings is a column of labels.
    ///
    /// The table is made of the vectors and matrices of one length: that which most of the values
    /// of vectors have. The rest lie beside it, as from [`with_array`](Self::with_array).
    ///
    /// # Errors
    /// If the file cannot be read, is past the [`limits`](crate::limits), is not such an object, or
    /// has a name twice or an array with rows of unequal length.
    pub fn read_json(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::read_text(path, JSON_BYTES)
            .and_then(|text| read(&text))
            .map_err(|error| error.within(path.display()))
    }

    /// Reads JSON from memory or a stream, as [`read_json`](Self::read_json) reads a file.
    ///
    /// ```
    /// let json = r#"{"N": 3, "y": [2, 0, 5], "X": [[1, 0], [1, 1], [1, 2]], "alpha": [2, 2]}"#;
    /// let data = rethinking::data::Data::from_json(json.as_bytes())?;
    /// assert_eq!(data.names(), ["y", "X.1", "X.2"]);
    /// assert_eq!(data.array("alpha")?.shape(), [2]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`read_json`](Self::read_json).
    pub fn from_json(reader: impl Read) -> Result<Self> {
        read(&file::text_of(reader, JSON_BYTES)?)
    }
}

fn read(text: &str) -> Result<Data> {
    let Members(members) = serde_json::from_str(&quote_special_numbers(text))
        .map_err(|error| err!(Format, "the file is not JSON data: {error}").caused_by(error))?;
    let mut arrays: Vec<(String, Shaped)> = Vec::new();
    let mut seen = rustc_hash::FxHashSet::default();
    for (name, value) in members {
        if name.trim().is_empty() {
            return Err(err!(Format, "a name in the file is empty; give it one"));
        }
        if !seen.insert(name.clone()) {
            return Err(err!(Format, "the file has `{name}` twice; rename one").naming([name]));
        }
        let array = array_of(&name, &value)?;
        arrays.push((name, array));
    }

    let rows = table_rows(&arrays);
    for (matrix, array) in arrays.iter().filter(|(_, array)| array.fits(rows)) {
        let &[_, width] = &array.shape[..] else { continue };
        let mut columns = (1..=width).map(|k| format!("{matrix}.{k}"));
        if let Some(name) = columns.find(|name| seen.contains(name)) {
            let error = err!(
                Format,
                "the file has `{name}` twice, alone and as a column of `{matrix}`; rename one"
            );
            return Err(error.naming([name]));
        }
    }
    let mut data = Data::with_rows(rows);
    let mut beside = BTreeMap::new();
    for (name, array) in arrays {
        if array.fits(rows) {
            array.put_in(&mut data, &name)?;
        }
        // In a table of one row, a scalar is a column too.
        if !array.fits(rows) || array.shape.is_empty() {
            beside.insert(name, array);
        }
    }
    Arc::make_mut(&mut data.beside).arrays = beside;
    Ok(data)
}

/// The length that most values of vectors have. Failing vectors, matrices decide, and then scalars.
fn table_rows(arrays: &[(String, Shaped)]) -> usize {
    let commonest = |dimensions: usize| {
        let mut values_by_rows = BTreeMap::<usize, usize>::new();
        for (_, array) in arrays.iter().filter(|(_, array)| array.shape.len() == dimensions) {
            *values_by_rows.entry(array.rows()).or_default() += array.rows();
        }
        values_by_rows.into_iter().max_by_key(|&(_, values)| values).map(|(rows, _)| rows)
    };
    [1, 2, 0].into_iter().find_map(commonest).unwrap_or(0)
}

fn array_of(name: &str, value: &Value) -> Result<Shaped> {
    let firsts = std::iter::successors(value.as_array(), |items| items.first()?.as_array());
    let shape: Vec<usize> = firsts.map(Vec::len).collect();
    let mut entries = Vec::new();
    flatten(value, &shape, &mut Vec::new(), &mut entries).map_err(|(place, fault)| {
        let place: Vec<_> = place.iter().map(|index| format!("[{}]", index + 1)).collect();
        err!(Format, "`{name}{}` {fault}", place.concat()).naming([name])
    })?;
    Ok(Shaped { shape, entries: column_of(name, &entries)? })
}

/// Collects the `entries` of a `value` at `place`, or says where it does not have this `shape`.
fn flatten<'a>(
    value: &'a Value,
    shape: &[usize],
    place: &mut Vec<usize>,
    entries: &mut Vec<&'a Value>,
) -> Result<(), (Vec<usize>, String)> {
    let fault = match (value, shape) {
        (Value::Array(items), [size, inner @ ..]) if items.len() == *size => {
            for (index, item) in items.iter().enumerate() {
                place.push(index);
                flatten(item, inner, place, entries)?;
                place.pop();
            }
            return Ok(());
        }
        (Value::Object(_), _) => "is an object; give a number, an array or an array of rows".into(),
        (Value::Array(items), [size, ..]) => {
            format!("has {} entries where the first row has {size}; make them equal", items.len())
        }
        (Value::Array(_), []) => "is an array where the first entry is not".into(),
        (_, [size, ..]) => format!("is one value where the first row has {size}"),
        (_, []) => {
            entries.push(value);
            return Ok(());
        }
    };
    Err((place.clone(), fault))
}

/// The number that a string stands for, as Stan and R write those that JSON lacks.
fn special_number(text: &str) -> Option<f64> {
    match text.to_ascii_lowercase().trim_start_matches('+') {
        "na" | "nan" => Some(f64::NAN),
        "inf" | "infinity" => Some(f64::INFINITY),
        "-inf" | "-infinity" => Some(f64::NEG_INFINITY),
        _ => None,
    }
}

fn column_of(name: &str, entries: &[&Value]) -> Result<Column> {
    let is_label = |text: &str| text == "NA" || special_number(text).is_none();
    if entries.iter().all(|entry| entry.is_string() || entry.is_null())
        && entries.iter().filter_map(|entry| entry.as_str()).any(is_label)
    {
        return Ok(entries.iter().map(|entry| entry.as_str()).collect());
    }
    // As integers, long ids keep every digit.
    if entries.iter().all(|entry| entry.is_i64() || entry.is_u64() || entry.is_null()) {
        let whole = |entry: &&Value| {
            entry.as_i64().map(i128::from).or_else(|| entry.as_u64().map(i128::from))
        };
        return Ok(entries.iter().map(whole).collect());
    }
    let number = |(index, entry): (usize, &&Value)| match entry {
        Value::Bool(truth) => Ok(f64::from(*truth)),
        Value::String(text) => special_number(text).ok_or_else(|| stray(name, index, text)),
        _ => Ok(entry.as_f64().unwrap_or(f64::NAN)),
    };
    Ok(entries.iter().enumerate().map(number).collect::<Result<Vec<f64>>>()?.into())
}

fn stray(name: &str, index: usize, text: &str) -> Error {
    let error = err!(
        Format,
        "`{name}` holds numbers, but its value {} is the text `{}`; correct it, or write null",
        index + 1,
        excerpt(text)
    );
    error.naming([name]).at_index(index)
}

/// Python writes `NaN` and `Infinity` bare and Stan reads them so, though JSON does not allow it.
fn quote_special_numbers(text: &str) -> String {
    let mut quoted = String::with_capacity(text.len());
    let mut in_string = false;
    for piece in text.split_inclusive('"') {
        if in_string {
            quoted += piece;
        } else {
            for token in piece.split_inclusive([',', ':', '[', ']', '}']) {
                let word = token.trim_end_matches([',', ']', '}']).trim();
                if word.ends_with(['N', 'f', 'y']) && special_number(word).is_some() {
                    quoted += &token.replacen(word, &format!("\"{word}\""), 1);
                } else {
                    quoted += token;
                }
            }
        }
        let backslashes = piece.bytes().rev().skip(1).take_while(|&byte| byte == b'\\').count();
        in_string = !in_string || backslashes % 2 == 1;
    }
    quoted
}

/// The members of an object, in order and with any repeats, which a map would lose.
struct Members(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Members {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("one object, with a number or an array for each name")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
