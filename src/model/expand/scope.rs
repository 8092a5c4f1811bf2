//! Expands an expression, given the values of the lines that it names.

use std::sync::Arc;

use super::algebra::product;
use super::array::{Array, Structure, plain};
use super::axis::Axis;
use super::functions::{length, of_arrays, of_numbers};
use super::inputs::Datum;
use super::output::{Output, constant_in};
use super::subscript::subscript;
use super::value::Value;
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Basis, Element, Expr, Handle, Index, Knots, Token};
use crate::model::{Dim, Line, ROW, Role, Spec};

pub(super) struct Scope<'m> {
    /// The model as the user wrote it.
    pub(super) model: &'m Spec,
    pub(super) out: Output,
    /// For each of its lines that has been expanded, the value.
    pub(super) values: Vec<Option<Value>>,
    /// The axis that `i` runs along, if the line's type has one.
    pub(super) own_axis: Option<Axis>,
    /// Columns that have one label throughout the line being written.
    pub(super) fixed: Vec<(String, String)>,
}

impl<'m> Scope<'m> {
    pub(super) fn new(model: &'m Spec, out: Output) -> Self {
        let values = vec![None; model.lines.len()];
        Self { model, out, values, own_axis: None, fixed: Vec::new() }
    }

    pub(super) fn axis(&mut self, dim: &Dim) -> Result<Axis> {
        let name = match dim {
            Dim::Count(count) => return length(Some(*count as f64), "its type").map(Axis::Count),
            Dim::Name(name) => name,
        };
        let value = match self.model.find(name) {
            Some(Line { role: Role::Define(value), .. }) => constant_in(self.model, value),
            Some(Line { role: Role::Param(..), .. }) => None,
            _ if name == ROW && !self.out.data.has_column(ROW) => Some(self.out.rows() as f64),
            _ => match self.out.data.datum(name)? {
                Datum::Column => return self.groups(name),
                Datum::Array(shape) if shape.iter().all(|&len| len == 1) => {
                    Some(self.out.data.array(name)?.values[0])
                }
                _ => None,
            },
        };
        length(value, name).map(Axis::Count)
    }

    pub(super) fn groups(&mut self, column: &str) -> Result<Axis> {
        let labels = self.out.data.levels(column, self.model.levels_of(column))?;
        if labels.is_empty() {
            return Err(err!(Shape, "`{column}` has no groups").naming([column]));
        }
        Ok(Axis::Groups { column: column.into(), labels: labels.into() })
    }

    pub(super) fn expand(&mut self, expr: &Expr) -> Result<Value> {
        let mut stack: Vec<Value> = Vec::new();
        for token in &expr.tokens {
            let operands = stack.split_off(stack.len() - token.arity());
            stack.push(self.apply(token, operands)?);
        }
        Ok(stack.remove(0))
    }

    /// `expr` as an array, in which what differs by row is one number.
    pub(super) fn array(&mut self, expr: &Expr) -> Result<Array> {
        self.expand(expr)?.array(&self.out)
    }

    /// Refuses an `arg` that should be a vector, if its `value` is one number for each row only because
    /// a vector in it happens to be as long as the table.
    pub(super) fn check_not_by_row(&self, arg: &Expr, value: &Value) -> Result<()> {
        if !matches!(value, Value::Scalar(value) if self.out.varies(value)) {
            return Ok(());
        }
        let rows = self.out.rows();
        let user = Line::new("", Role::Define(arg.clone()));
        let is_as_long = |line: &usize| match &self.values[*line] {
            Some(Value::Array(array)) => matches!(&array.axes[..], [axis] if axis.is_rows(rows)),
            _ => false,
        };
        let names = self.model.tokens_behind(&user).into_iter().filter_map(|token| match token {
            Token::Name(handle) => Some(handle.line),
            _ => None,
        });
        let Some(line) = names.into_iter().find(is_as_long) else { return Ok(()) };
        let name = &self.model.lines[line].name;
        let error = err!(
            Shape,
            "`{name}` has as many entries as the table has rows, so beside a column it is read row \
             by row, but a vector is needed here; list the entries, as in `c({name}[1] * x, ...)`"
        );
        Err(error.naming([name]))
    }

    /// Whether the `operands` have one value for each row, or for each entry of the prior at hand.
    fn is_along_rows(&self, operands: &[Value]) -> bool {
        let is_prior = self.model.find(&self.out.owner).is_some_and(|line| line.shape().is_some());
        let fits = |value: &Value| match value {
            Value::Array(array) => array.axes.iter().all(|axis| axis.is_rows(self.out.rows())),
            _ => true,
        };
        is_prior || operands.iter().all(fits)
    }

    fn apply(&mut self, token: &Token, mut operands: Vec<Value>) -> Result<Value> {
        let leaf = |token| Value::Scalar(Expr::leaf(token));
        match token {
            Token::Name(handle) => Ok(self.value(*handle)),
            Token::Column(name) => Value::of_data(&mut self.out, name),
            Token::Index(handle, column) => {
                let subscripts = vec![leaf(Token::Column(column.clone()))];
                let target = self.value(*handle);
                subscript(&mut self.out, target, subscripts, &self.fixed)
            }
            Token::Entry(handle, label) => match self.value(*handle) {
                Value::Unsized(vector) => Ok(leaf(Token::Entry(vector, label.clone()))),
                target => {
                    let subscripts = vec![leaf(Token::Label(label.clone()))];
                    subscript(&mut self.out, target, subscripts, &self.fixed)
                }
            },
            Token::Product(basis, handle) => match self.value(*handle) {
                Value::Unsized(vector) => Ok(leaf(Token::Product(basis.clone(), vector))),
                weights => self.basis_times(basis, weights),
            },
            Token::Array(ArrayFunc::All, _) => Ok(Value::All),
            Token::Array(ArrayFunc::Row, _) => Ok(Value::Row(self.own_axis.clone())),
            Token::Array(ArrayFunc::Range, _) => {
                let from = operands.remove(0).scalar(&mut self.out, "a range")?;
                Ok(Value::Range(from, operands.remove(0).scalar(&mut self.out, "a range")?))
            }
            Token::Array(ArrayFunc::Subscript, _) => {
                let target = operands.remove(0);
                subscript(&mut self.out, target, operands, &self.fixed)
            }
            // Every use of the column reads it with its gaps filled.
            Token::Array(ArrayFunc::MergeMissing, _) => Ok(operands.remove(0)),
            Token::Array(func, _) => {
                of_arrays(&mut self.out, *func, operands, self.own_axis.as_ref())
            }
            _ if operands.iter().all(|operand| matches!(operand, Value::Scalar(_))) => {
                let numbers = operands.into_iter().map(|value| value.scalar(&mut self.out, ""));
                Ok(Value::Scalar(Expr::apply(token.clone(), numbers.collect::<Result<Vec<_>>>()?)))
            }
            Token::Call(func) if func.is_series() && !self.is_along_rows(&operands) => {
                let name = func.name();
                Err(err!(
                    Shape,
                    "outside a prior `{name}` runs along the rows, so it takes no vector of another length"
                ))
            }
            _ => of_numbers(&mut self.out, token, operands),
        }
    }

    fn value(&self, handle: Handle) -> Value {
        let expanded = self.values[handle.line].clone();
        expanded.unwrap_or_else(|| Value::Scalar(Expr::leaf(Token::Name(handle))))
    }

    fn basis_times(&mut self, basis: &Arc<Basis>, weights: Value) -> Result<Value> {
        let weights = weights.whole(&self.out)?;
        let matrix = match &**basis {
            Basis::Columns(name) => Value::of_data(&mut self.out, &name[..].into())?,
            Basis::Spline { knots, degree, .. } => {
                let knots = match knots {
                    Knots::Count(count) => *count,
                    Knots::At(knots) => knots.len(),
                };
                Value::Array(spline(basis, knots + degree - 1, self.out.rows()))
            }
        };
        let matrix = matrix.whole(&self.out)?;
        product(&mut self.out, &matrix, &weights, "%*%").map(Value::Array)
    }
}

fn spline(basis: &Arc<Basis>, width: usize, rows: usize) -> Array {
    let own = basis.clone();
    let rule = move |_: &mut Output, index: &[Index]| match index[0] {
        Index::Row => {
            Ok(Element::Basis { basis: own.clone(), column: plain(&index[1]), width }.into())
        }
        _ => Err(err!(Shape, "a spline can be read only on its own row")),
    };
    let mut matrix = Array::written_out(vec![Axis::Count(rows), Axis::Count(width)], Some(0), rule);
    matrix.structure = Structure::Columns;
    matrix.named(&basis.text())
}
