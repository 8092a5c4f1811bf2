//! Subscripts: `a[g]`, `m[g, 2]`, `v[1:E]` and `x[i]`.

use std::sync::Arc;

use super::array::{Array, plain};
use super::axis::Axis;
use super::output::Output;
use super::value::Value;
use crate::error::{Error, Result, err, list};
use crate::expr::{Element, Expr, Index, Token, number};

/// What one subscript does to its axis.
#[derive(Clone)]
enum Selection {
    One(Index),
    All,
    /// The positions that a vector in the data lists.
    Listed {
        vector: Arc<str>,
        len: usize,
    },
    /// `len` positions, from `first` on.
    Run {
        first: usize,
        len: usize,
    },
}

/// Columns that have one value throughout a line, each with its label.
pub(super) type Fixed = [(String, String)];

pub(super) fn subscript(
    out: &mut Output,
    target: Value,
    subscripts: Vec<Value>,
    fixed: &Fixed,
) -> Result<Value> {
    let array = match (target, &subscripts[..]) {
        (Value::Scalar(value), [Value::Row(_)]) if out.varies(&value) => {
            return Ok(Value::Scalar(value));
        }
        (target, _) => target.whole(out)?,
    };
    if subscripts.len() > array.axes.len() {
        let error = array.misfit(&format!("there are {} subscripts", subscripts.len()));
        let way = "declare its shape, as in `a[g, h] ~ ...` or `matrix[2, 3]: a ~ ...`";
        return Err(error.reworded(|message| format!("{message}; {way}")));
    }
    if let ([axis], [Value::Range(from, to)]) = (&array.axes[..], &subscripts[..])
        && let Some(Token::Column(column)) = to.as_leaf()
    {
        let first = position(out, &array, axis, from)?;
        return Ok(Value::Head { first, last: axis.by(column), vector: array });
    }
    let mut selections = vec![Selection::All; array.axes.len()];
    for (k, subscript) in subscripts.into_iter().enumerate() {
        selections[k] = select(out, &array, &array.axes[k], subscript, fixed)?;
    }
    let selected = slice(&array, selections)?;
    if selected.axes.is_empty() {
        return Ok(Value::Scalar(selected.at(out, &[])?));
    }
    Ok(Value::Array(selected))
}

fn select(
    out: &mut Output,
    array: &Array,
    axis: &Axis,
    subscript: Value,
    fixed: &Fixed,
) -> Result<Selection> {
    let rows = out.rows();
    match subscript {
        Value::All => Ok(Selection::All),
        Value::Row(Some(own)) if own.matches(axis) => Ok(Selection::All),
        Value::Row(None) if axis.is_rows(rows) => Ok(Selection::One(Index::Row)),
        Value::Row(own) => {
            Err(array.misfit(&format!("`i` runs to {}", own.map_or(rows, |own| own.len()))))
        }
        Value::Range(from, to) => {
            let first = position(out, array, axis, &from)?;
            let len = (position(out, array, axis, &to)? + 1).saturating_sub(first);
            if len == 0 {
                return Err(err!(Shape, "a range of entries must not run backwards"));
            }
            Ok(Selection::Run { first, len })
        }
        Value::Scalar(value) => Ok(Selection::One(match value.as_leaf() {
            Some(Token::Column(column)) => match fixed.iter().find(|(own, _)| **own == **column) {
                Some((_, label)) => Index::At(labelled(array, axis, label)?),
                None => axis.by(column),
            },
            Some(Token::Element(element)) => match &**element {
                Element::Datum(vector, at) if at.len() == 1 => axis.listed(vector, at[0].clone()),
                _ => return Err(not_a_subscript(array)),
            },
            _ => Index::At(position(out, array, axis, &value)?),
        })),
        Value::Array(list) if list.axes.len() == 1 => {
            let len = list.axes[0].len();
            match list.at(out, &[Index::own(len)])?.as_leaf() {
                Some(Token::Element(element))
                    if let Element::Datum(vector, at) = &**element
                        && at[..] == [Index::own(len)] =>
                {
                    Ok(Selection::Listed { vector: vector.clone(), len })
                }
                _ => Err(not_a_subscript(array)),
            }
        }
        _ => Err(not_a_subscript(array)),
    }
}

/// The position on `axis` that a number or a label names.
fn position(out: &Output, array: &Array, axis: &Axis, subscript: &Expr) -> Result<usize> {
    match (subscript.as_leaf(), out.number(subscript)) {
        (Some(Token::Label(label)), _) => labelled(array, axis, label),
        (_, Some(value)) => labelled(array, axis, &number(value)),
        _ => Err(not_a_subscript(array)),
    }
}

fn labelled(array: &Array, axis: &Axis, label: &str) -> Result<usize> {
    axis.position(label).ok_or_else(|| match axis {
        Axis::Count(len) => {
            array.misfit(&format!("the subscript {label} is not a position from 1 to {len}"))
        }
        Axis::Groups { column, labels } => {
            let error = err!(
                UnknownName,
                "`{label}` is not among the levels of `{column}`, which are {}",
                list(labels)
            );
            error.naming(&array.name)
        }
    })
}

fn not_a_subscript(array: &Array) -> Error {
    let error = err!(
        Shape,
        "a subscript is a column, a number, a label in quotes, `i` or a range such as `1:3`; \
         add any other to the data as a column"
    );
    error.naming(&array.name)
}

/// What the `selections` leave of `array`.
fn slice(array: &Array, selections: Vec<Selection>) -> Result<Array> {
    let left = |(selection, axis): (&Selection, &Axis)| match selection {
        Selection::One(_) => None,
        Selection::All => Some(axis.clone()),
        Selection::Run { len, .. } | Selection::Listed { len, .. } => Some(Axis::Count(*len)),
    };
    let axes: Vec<Axis> = selections.iter().zip(&array.axes).filter_map(left).collect();
    let has_run = selections.iter().any(|selection| matches!(selection, Selection::Run { .. }));
    let own = array.clone();
    let rule = move |out: &mut Output, index: &[Index]| {
        let mut given = index.iter();
        let full =
            selections.iter().zip(&own.axes).filter_map(|(selection, axis)| match selection {
                Selection::One(index) => Some(index.clone()),
                Selection::Listed { vector, .. } => {
                    Some(axis.listed(vector, given.next()?.clone()))
                }
                Selection::All => given.next().cloned(),
                Selection::Run { first, .. } => Some(Index::At(first + plain(given.next()?))),
            });
        own.at(out, &full.collect::<Vec<_>>())
    };
    let sliced =
        if has_run { Array::written_out(axes, None, rule) } else { Array::new(axes, rule) };
    sliced.above([array])
}
