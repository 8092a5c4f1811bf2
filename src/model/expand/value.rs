//! What an operand can be while an expression is expanded.

use std::sync::Arc;

use super::array::{Array, Reach, Structure, offset};
use super::axis::Axis;
use super::inputs::Datum;
use super::output::Output;
use crate::error::{Result, err};
use crate::expr::{Dense, Element, Expr, Handle, Index, Token};

#[derive(Clone)]
pub(super) enum Value {
    /// One number, or one for each row.
    Scalar(Expr),
    Array(Array),
    /// A vector of parameters with no type, which its use will size.
    Unsized(Handle),
    /// Entries of a vector up to a position that differs by row. It can only be summed.
    Head {
        vector: Array,
        first: usize,
        last: Index,
    },
    /// `i`, which runs along this axis, or else along the rows.
    Row(Option<Axis>),
    /// The subscript `from:to`.
    Range(Expr, Expr),
    /// The empty subscript.
    All,
}

impl Value {
    /// The column, matrix or array that the data have under `name`.
    pub(super) fn of_data(out: &mut Output, name: &Arc<str>) -> Result<Self> {
        let (axes, structure) = match out.data.datum(name)? {
            Datum::Column => return Ok(Self::Scalar(Expr::leaf(Token::Column(name.clone())))),
            Datum::Array(shape) if shape.is_empty() => {
                return Ok(Self::Scalar(out.data.array(name)?.values[0].into()));
            }
            Datum::Array(shape) => {
                (shape.into_iter().map(Axis::Count).collect(), Structure::General)
            }
            Datum::Columns(width) => {
                (vec![Axis::Count(out.rows()), Axis::Count(width)], Structure::Columns)
            }
        };
        Ok(Self::Array(data_array(name, axes, structure)))
    }

    /// This as an array. What differs by row is still one number.
    pub(super) fn array(self, out: &Output) -> Result<Array> {
        match self {
            Self::Scalar(value) => {
                let name = match value.as_leaf() {
                    Some(Token::Name(handle)) => Some(out.spec.lines[handle.line].name.clone()),
                    Some(Token::Column(name)) => Some(name.to_string()),
                    _ => None,
                };
                let mut array = Array::scalar(value);
                array.name = name;
                Ok(array)
            }
            Self::Array(array) => Ok(array),
            Self::Row(axis) => {
                let rule = |_: &mut Output, index: &[Index]| match &index[0] {
                    Index::At(position) => Ok((*position as f64 + 1.0).into()),
                    index => Ok(Expr::from(Element::Position(index.clone())) + 1),
                };
                Ok(Array::new(vec![axis.unwrap_or(Axis::Count(out.rows()))], rule).named("i"))
            }
            Self::Unsized(handle) => {
                let name = &out.spec.lines[handle.line].name;
                let error = err!(
                    Shape,
                    "`{name}` is a vector that is used whole, with no index; if that is meant, \
                     give its length, as in `vector[3]: {name} ~ ...`"
                );
                Err(error.naming([name]))
            }
            Self::Head { .. } => {
                Err(err!(Shape, "a range that differs by row can only be summed: `sum(v[1:E])`"))
            }
            Self::Range(..) | Self::All => Err(err!(Shape, "a range is only a subscript")),
        }
    }

    /// This as an array, in which what differs by row is a vector along the rows.
    pub(super) fn whole(self, out: &Output) -> Result<Array> {
        match self {
            Self::Scalar(value) if out.varies(&value) => {
                let name = Self::Scalar(value.clone()).array(out)?.name;
                let mut array = along(Axis::Count(out.rows()), value, out);
                array.name = name;
                Ok(array)
            }
            other => other.array(out),
        }
    }

    /// This as one number for each row. `needs` says who needs that.
    pub(super) fn scalar(self, out: &mut Output, needs: &str) -> Result<Expr> {
        if let Self::Scalar(value) = self {
            return Ok(value);
        }
        let array = self.array(out)?;
        let rows = out.rows();
        match &array.axes[..] {
            [axis] if axis.is_rows(rows) => array.at(out, &[Index::Row]),
            axes if axes.iter().all(|axis| matches!(axis, Axis::Count(1))) => {
                array.at(out, &vec![Index::At(0); axes.len()])
            }
            [_, _] if let [matrix] = &array.reach.arrays[..] => Err(array.misfit(&format!(
                "{needs} needs one number in each row, as from `{matrix} %*% b`"
            ))),
            _ => Err(array.misfit(&format!(
                "{needs} needs one number, or one for each of the {rows} rows; give an index"
            ))),
        }
    }
}

/// A `value` for each row as a vector along `axis`, which is the rows or their groups.
pub(super) fn along(axis: Axis, value: Expr, out: &Output) -> Array {
    let own = axis.own(out.rows());
    let len = axis.len();
    let coordinates = out.columns_behind(&value);
    let groups = axis.groups().map(Arc::from);
    let whole = Arc::new(Dense::Rows { value: value.clone(), groups });
    let rule = move |out: &mut Output, index: &[Index]| {
        if index[0] == own {
            return Ok(value.clone());
        }
        out.keep_columns(&value, own.column())?;
        Ok(Element::Dense(whole.clone(), vec![(index[0].clone(), len)]).into())
    };
    let mut array = Array::new(vec![axis], rule);
    array.reach.coordinates = coordinates;
    array
}

fn data_array(name: &Arc<str>, axes: Vec<Axis>, structure: Structure) -> Array {
    let in_table = matches!(structure, Structure::Columns);
    let own = name.clone();
    let own_axes = axes.clone();
    let rule = move |out: &mut Output, index: &[Index]| match index {
        [Index::Row, column] if in_table => {
            let name = |k: usize| Expr::leaf(Token::Column(format!("{own}.{}", k + 1).into()));
            match column {
                Index::At(k) => Ok(name(*k)),
                _ => out.choose(column, (0..own_axes[1].len()).map(name).collect()),
            }
        }
        _ if index.iter().all(|index| matches!(index, Index::At(_))) => {
            Ok(out.data.array(&own)?.values[offset(&own_axes, index, None)].into())
        }
        _ => {
            out.data.array(&own)?;
            Ok(Element::Datum(own.clone(), index.to_vec()).into())
        }
    };
    let mut array = Array::new(axes, rule).named(name);
    array.structure = structure;
    array.reach = Reach { is_fixed: true, arrays: vec![name.clone()], coordinates: None };
    array
}
