//! Expressions as they are read, before their names have a meaning.

use std::borrow::Cow;

use super::cursor::{Name, Reference};
use crate::expr::{ArrayFunc, Func, Knots};

/// A step of an expression whose names have no meaning yet.
#[derive(Clone)]
pub(super) enum Step<'a> {
    Number(f64),
    Reference(Reference<'a>),
    /// `column == "label"`
    Is(Name<'a>, Cow<'a, str>),
    /// `X %*% b`
    Product(Box<(Factor<'a>, Name<'a>)>),
    Call(Func),
    Label(Cow<'a, str>),
    Array(ArrayFunc, usize),
}

/// What stands left of `%*%`: a matrix, or a column with the knots and degree of its spline.
#[derive(Clone)]
pub(super) struct Factor<'a> {
    pub(super) name: Name<'a>,
    pub(super) spline: Option<(Knots, usize)>,
}

pub(super) type Steps<'a> = Vec<Step<'a>>;
