//! Where the values of a figure come from.

use std::sync::Arc;

use ndarray::{ArrayBase, Ix1};

use super::axis::LARGEST;
use super::mark::Values;
use crate::data::Data;
use crate::draws::Draws;
use crate::error::{Result, err};
use crate::expr::number;
use crate::model::Key;
use crate::summary::mean;

/// Something with values to plot.
///
/// | Source | A name or handle is |
/// | --- | --- |
/// | [`Draws`] | a parameter or a derived quantity |
/// | [`Data`] | a column of numbers |
/// | A slice, `Vec`, array or ndarray of `f64` | the label to give it |
/// | Two of those, as `(&x, &y)` | the label for each in turn |
pub trait Source: sealed::Sealed {}

mod sealed {
    use crate::{Key, Result};

    pub trait Sealed {
        /// The name and values for `key`, which is at this `position` among the figure's keys.
        fn find(&self, key: &dyn Key, position: usize) -> Result<(String, Vec<f64>)>;

        /// One estimate of each of the `entries` of a vector.
        fn estimates(
            &self,
            vector: &str,
            position: usize,
            _entries: &[String],
        ) -> Result<Vec<f64>> {
            Ok(self.find(&vector, position)?.1)
        }

        fn doubts(&self) -> Vec<String> {
            Vec::new()
        }
    }
}

/// The name that `key` stands for and its values, which can be drawn.
pub(super) fn variable(
    source: &(impl Source + ?Sized),
    key: impl Key,
    position: usize,
) -> Result<(String, Values)> {
    let (name, values) = source.find(&key, position)?;
    drawable(&name, &values)?;
    Ok((name, Arc::new(values)))
}

/// Refuses values that are absent, not finite, or so large that their differences might not be.
pub(super) fn drawable(name: &str, values: &[f64]) -> Result<()> {
    if values.is_empty() {
        return Err(err!(Shape, "`{name}` has no values to plot").naming([name]));
    }
    let Some(at) = values.iter().position(|x| !(..=LARGEST).contains(&x.abs())) else {
        return Ok(());
    };
    let place = at + 1;
    let value = number(values[at]);
    let error = err!(
        InvalidValue,
        "`{name}`, value {place}: {value} cannot be plotted; values must be finite and within {LARGEST:e} of 0"
    );
    Err(error.naming([name]).at_index(at))
}

pub(super) fn check_lengths((a, xs): (&str, &[f64]), (b, ys): (&str, &[f64])) -> Result<()> {
    if xs.len() == ys.len() {
        return Ok(());
    }
    Err(err!(
        Shape,
        "`{a}` has {} values and `{b}` has {}; a point needs one of each",
        xs.len(),
        ys.len()
    )
    .naming([a, b]))
}

/// The label and the name of each entry of a `vector`, or of a column of a matrix, as `v[,2]`.
pub(super) fn entry_names(draws: &Draws, vector: &str) -> Result<Vec<(String, String)>> {
    let (array, ending) = match vector.strip_suffix(']').and_then(|rest| rest.split_once("[,")) {
        Some((matrix, column)) => (matrix, format!(",{}]", column.trim())),
        None => (vector, "]".to_owned()),
    };
    let entry = |name: &str| {
        let label = name.strip_prefix(array)?.strip_prefix('[')?.strip_suffix(&ending)?;
        Some((label.to_owned(), name.to_owned()))
    };
    let entries: Vec<_> = draws.names().into_iter().filter_map(entry).collect();
    if entries.is_empty() {
        let error = err!(UnknownName, "`{vector}` is not a vector, or a column of a matrix");
        return Err(error.naming([vector]));
    }
    Ok(entries)
}

impl Source for Draws {}

impl sealed::Sealed for Draws {
    fn find(&self, key: &dyn Key, _: usize) -> Result<(String, Vec<f64>)> {
        Ok((self.name_of(key)?, self.get(key)?.to_vec()))
    }

    fn estimates(&self, _: &str, _: usize, entries: &[String]) -> Result<Vec<f64>> {
        entries.iter().map(|entry| self.named(entry).map(mean)).collect()
    }

    fn doubts(&self) -> Vec<String> {
        self.warnings()
    }
}

impl Source for Data {}

impl sealed::Sealed for Data {
    fn find(&self, key: &dyn Key, _: usize) -> Result<(String, Vec<f64>)> {
        let name = key.owned_key().name(None)?;
        let values = self.numbers(&name)?.to_vec();
        Ok((name, values))
    }
}

macro_rules! arrays {
    ($([$($generics:tt)*] $Array:ty;)*) => {$(
        impl<$($generics)*> Source for $Array {}

        impl<$($generics)*> sealed::Sealed for $Array {
            fn find(&self, key: &dyn Key, position: usize) -> Result<(String, Vec<f64>)> {
                labelled(key, position == 0).map(|name| (name, self.to_vec()))
            }
        }
    )*};
}

arrays! {
    [] [f64];
    [] Vec<f64>;
    [const N: usize] [f64; N];
    [S: ndarray::Data<Elem = f64>] ArrayBase<S, Ix1>;
}

/// The label that `key` gives to an array, if there is an array for it.
fn labelled(key: &dyn Key, present: bool) -> Result<String> {
    let name = key.owned_key().name(None)?;
    if present {
        return Ok(name);
    }
    Err(err!(Shape, "there is no array for `{name}`; give two as `&(&x, &y)`, or more as `Data`")
        .naming([name]))
}

impl<A: Source + ?Sized, B: Source + ?Sized> Source for (&A, &B) {}

impl<A: Source + ?Sized, B: Source + ?Sized> sealed::Sealed for (&A, &B) {
    fn find(&self, key: &dyn Key, position: usize) -> Result<(String, Vec<f64>)> {
        labelled(key, position < 2)?;
        if position == 0 { self.0.find(key, 0) } else { self.1.find(key, 0) }
    }

    fn doubts(&self) -> Vec<String> {
        let mut doubts = [self.0.doubts(), self.1.doubts()].concat();
        doubts.sort();
        doubts.dedup();
        doubts
    }
}
