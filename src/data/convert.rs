//! Columns from Rust's own values.

use ndarray::{ArrayBase, Ix1};

use super::column::Column;
use super::numbers::EXACT_INTEGERS;
use super::texts::Texts;
use crate::limits;
use sealed::{Cells, Sealed};

/// What a [`Column`] can be made of: floats, integers, `bool`, `str` and `String`, and references to
/// and `Option`s of these. It cannot be implemented outside this crate.
pub trait Value: Sealed {}

impl<T: Sealed + ?Sized> Value for T {}

mod sealed {
    use super::{Column, Texts};

    /// A column in the making, with a value for each row even when it is text.
    #[derive(Default)]
    #[allow(missing_debug_implementations, reason = "users cannot name or obtain it")]
    pub struct Cells {
        pub(super) values: Vec<f64>,
        pub(super) texts: Texts,
    }

    pub trait Sealed {
        const TEXT: bool = false;

        fn push(&self, cells: &mut Cells);

        fn column(values: Vec<Self>) -> Column
        where
            Self: Sized,
        {
            values.into_iter().collect()
        }
    }
}

impl Sealed for f64 {
    #[inline]
    fn push(&self, cells: &mut Cells) {
        cells.values.push(*self);
    }

    fn column(values: Vec<Self>) -> Column {
        Column::of_numbers(values, Texts::default())
    }
}

macro_rules! lossless {
    ($($type:ty)+) => {$(
        impl Sealed for $type {
            #[inline]
            fn push(&self, cells: &mut Cells) {
                cells.values.push(f64::from(*self));
            }
        }
    )+};
}
lossless!(f32 bool i8 i16 i32 u8 u16 u32);

macro_rules! wide {
    ($($type:ty)+) => {$(
        impl Sealed for $type {
            #[inline]
            fn push(&self, cells: &mut Cells) {
                let value = *self as f64;
                if value.abs() >= EXACT_INTEGERS as f64 {
                    cells.texts.set(cells.values.len(), &self.to_string());
                }
                cells.values.push(value);
            }
        }
    )+};
}
wide!(i64 i128 isize u64 u128 usize);

macro_rules! text {
    ($($type:ty)+) => {$(
        impl Sealed for $type {
            const TEXT: bool = true;

            fn push(&self, cells: &mut Cells) {
                cells.texts.set(cells.values.len(), self);
                cells.values.push(f64::NAN);
            }
        }
    )+};
}
text!(str String);

impl<T: Sealed + ?Sized> Sealed for &T {
    const TEXT: bool = T::TEXT;

    fn push(&self, cells: &mut Cells) {
        T::push(self, cells);
    }
}

impl<T: Sealed> Sealed for Option<T> {
    const TEXT: bool = T::TEXT;

    fn push(&self, cells: &mut Cells) {
        match self {
            Some(value) => value.push(cells),
            None => cells.values.push(f64::NAN),
        }
    }
}

impl<T: Value> FromIterator<T> for Column {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let least = values.size_hint().0;
        if least > limits::ROWS {
            // No table takes such a column, so its length is all that the error needs.
            return Self::of_text(least, Texts::default(), None);
        }
        let mut cells = Cells { values: Vec::with_capacity(least), texts: Texts::default() };
        values.for_each(|value| value.push(&mut cells));
        if T::TEXT {
            Self::of_text(cells.values.len(), cells.texts, None)
        } else {
            Self::of_numbers(cells.values, cells.texts)
        }
    }
}

/// A column that is filled a row at a time, by values whose type is not known beforehand.
#[cfg(feature = "serde")]
#[derive(Default)]
pub(super) struct GrowingColumn {
    cells: Cells,
    /// Unknown until a value is set.
    is_text: Option<bool>,
}

#[cfg(feature = "serde")]
impl GrowingColumn {
    /// Sets a `row` past those set so far, or says what is wrong with the column.
    pub fn set<T: Value>(&mut self, row: usize, value: T) -> Result<(), &'static str> {
        if row < self.cells.values.len() {
            return Err("is there twice; rename one");
        }
        if *self.is_text.get_or_insert(T::TEXT) != T::TEXT {
            return Err("is text in some rows and a number in others; give it one type");
        }
        self.cells.values.resize(row, f64::NAN);
        value.push(&mut self.cells);
        Ok(())
    }

    pub fn has_values(&self) -> bool {
        self.is_text.is_some()
    }

    pub fn finish(mut self, rows: usize) -> Column {
        if self.is_text == Some(true) {
            return Column::of_text(rows, self.cells.texts, None);
        }
        self.cells.values.resize(rows, f64::NAN);
        Column::of_numbers(self.cells.values, self.cells.texts)
    }
}

/// A `Vec<f64>` is moved in, not copied.
impl<T: Value> From<Vec<T>> for Column {
    fn from(values: Vec<T>) -> Self {
        T::column(values)
    }
}

macro_rules! from_container {
    ($([$($generics:tt)*] $container:ty;)+) => {$(
        impl<T: Value, $($generics)*> From<$container> for Column {
            fn from(values: $container) -> Self {
                values.iter().collect()
            }
        }
    )+};
}
from_container! {
    [] &[T];
    [] &Vec<T>;
    [const N: usize] [T; N];
    [const N: usize] &[T; N];
    [S: ndarray::Data<Elem = T>] ArrayBase<S, Ix1>;
    [S: ndarray::Data<Elem = T>] &ArrayBase<S, Ix1>;
}

impl From<&Column> for Column {
    fn from(column: &Column) -> Self {
        column.clone()
    }
}
