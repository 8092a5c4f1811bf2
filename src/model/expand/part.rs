//! One line of parameters in the expanded model: a scalar, or a vector along one axis.

use super::array::Array;
use super::axis::Axis;
use super::output::Output;
use crate::dist::Dist;
use crate::error::Result;
use crate::expr::{Element, Expr, Handle, Index, Token};
use crate::model::{Kind, Line, Origin, Role, Shape, Type};

#[derive(Clone)]
pub(super) struct Part {
    pub(super) handle: Handle,
    axis: Option<Axis>,
}

impl Part {
    /// Adds `line` as parameters along `axis`, with this `prior`.
    pub(super) fn push(
        out: &mut Output,
        mut line: Line,
        axis: Option<&Axis>,
        prior: Dist,
    ) -> Result<Self> {
        line.declared.together = None;
        let is_ordered = line.declared.ty.take().is_some_and(|ty| ty.kind == Kind::Ordered);
        let shape = match axis {
            None => Shape::Scalar,
            Some(Axis::Groups { column, .. }) => Shape::Group(column.to_string()),
            Some(Axis::Count(_)) => Shape::Vector,
        };
        if is_ordered || shape == Shape::Vector {
            let kind = if is_ordered { Kind::Ordered } else { Kind::Vector };
            line.declared.ty = Some(Type::new(kind, axis.map(|axis| axis.len().into())));
        }
        line.role = Role::Param(shape, prior);
        Ok(Self { handle: out.push(line)?, axis: axis.cloned() })
    }

    /// The parameter at `index`, which a scalar does not need.
    pub(super) fn at(&self, index: Option<&Index>) -> Expr {
        let (Some(axis), Some(index)) = (&self.axis, index) else {
            return Expr::leaf(Token::Name(self.handle));
        };
        match index {
            Index::At(at) => Expr::leaf(Token::Entry(self.handle, axis.label(*at).into())),
            Index::Level { column, groups } if axis.groups() == Some(groups) => {
                Expr::leaf(Token::Index(self.handle, column.clone()))
            }
            _ => Element::Param(self.handle, index.clone()).into(),
        }
    }

    pub(super) fn array(&self) -> Array {
        let own = self.clone();
        Array::new(self.axis.iter().cloned().collect(), move |_, index| Ok(own.at(index.first())))
    }
}

/// `line` under the name of one of its parts. The part's own axis has no label among `labels`.
pub(super) fn named_part(line: &Line, labels: &[Option<String>]) -> Line {
    let mut part = line.clone();
    if labels.iter().all(Option::is_none) {
        return part;
    }
    part.name.push('[');
    for label in labels {
        match label {
            Some(label) => part.name.push_str(label),
            None => part.declared.origin = Origin::Slice { label_at: part.name.len() },
        }
        part.name.push(',');
    }
    part.name.pop();
    part.name.push(']');
    part
}
