//! What can be said of a model's vectors and matrices before it meets data.

use std::sync::Arc;

use super::{Dim, Line, Model, Origin, Prefix, Role, Shape, Spec};
use crate::data::Data;
use crate::dist::Joint;
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Expr, Token};

impl Line {
    /// The name of the entry of this vector that has `label`.
    pub(crate) fn entry_name(&self, label: &str) -> String {
        match self.declared.origin {
            Origin::Slice { label_at } => {
                [&self.name[..label_at], label, &self.name[label_at..]].concat()
            }
            _ => [&self.name, "[", label, "]"].concat(),
        }
    }

    /// The length of a vector, if its type gives it as a number.
    pub(crate) fn declared_len(&self) -> Option<usize> {
        match self.declared.ty.as_ref()?.dims[..] {
            [Dim::Count(len)] => Some(len),
            _ => None,
        }
    }

    /// The states of an outcome that is summed out where it is unknown.
    pub(crate) fn states(&self) -> Option<&[f64]> {
        match &self.declared.origin {
            Origin::Summed(states) => Some(states),
            _ => None,
        }
    }

    /// Whether expansion wrote it for its own use.
    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.declared.origin, Origin::Hidden | Origin::Noise)
    }

    fn has_arrays(&self) -> bool {
        !self.declared.is_plain()
            || self.dist().is_some_and(|dist| dist.joint().is_some())
            || self.chain_states().is_some()
            || self.tokens().any(|token| matches!(token, Token::Array(..)))
    }
}

impl Spec {
    /// The parameters that fill the gaps of `column`.
    pub(crate) fn imputed(&self, column: &str) -> Option<&Line> {
        let fills =
            |line: &&Line| matches!(&line.declared.origin, Origin::Imputed(own) if own == column);
        self.lines.iter().find(fills)
    }

    /// Whether any line uses the notation for vectors and matrices.
    pub(crate) fn has_arrays(&self) -> bool {
        // As in `mean(a)`, where `a` has an entry for each group.
        let is_of_vector = |pair: &[Token]| match pair {
            [Token::Name(handle), Token::Call(func)] if func.is_statistic() => {
                self.line(*handle).is_ok_and(|line| line.group().is_some())
            }
            _ => false,
        };
        let mut exprs = self.lines.iter().flat_map(Line::exprs);
        self.lines.iter().any(Line::has_arrays)
            || exprs.any(|expr| expr.tokens.windows(2).any(is_of_vector))
    }

    /// For each line, whether its value is plainly a whole vector or matrix, and not one number in
    /// each row.
    pub(super) fn whole_lines(&self) -> Vec<bool> {
        let mut is_whole = vec![false; self.lines.len()];
        for line in self.in_order() {
            let axes = line.declared.ty.as_ref().map_or(0, |ty| ty.dims.len() + ty.each.len());
            is_whole[line.handle.line] = match &line.role {
                Role::Define(value) => {
                    axes > 1 || line.declared.whole && axes > 0 || is_array(value, &is_whole)
                }
                Role::Param(shape, prior) => {
                    matches!(shape, Shape::Group(_))
                        || axes > 1
                        || prior.joint().is_some_and(|joint| joint != Joint::Normal)
                }
                Role::Outcome(_) => false,
            };
        }
        is_whole
    }

    /// Refuses a use of a definition that its prefix forbids, and a multivariate part of a mixture
    /// or the like.
    pub(super) fn check_arrays(&self, order: &[usize]) -> Result<()> {
        let mut generated: Vec<Option<&str>> = vec![None; self.lines.len()];
        let mut estimated: Vec<Option<&str>> = vec![None; self.lines.len()];
        for line in order.iter().map(|&at| &self.lines[at]) {
            let name = &line.name[..];
            let used = || line.tokens().filter_map(Token::handle).map(|handle| handle.line);
            let from_generated = used().find_map(|other| generated[other]);
            let from_estimated = used().find_map(|other| estimated[other]);
            if let Some(other) = from_generated.filter(|_| line.dist().is_some()) {
                let error = err!(
                    Model,
                    "`{other}` is marked `gq>`, so no density may use it, but that of `{name}` \
                     does; mark it `transpars>` instead"
                );
                return Err(error.naming([other, name]));
            }
            if let Some(other) =
                from_estimated.filter(|_| line.declared.prefix == Some(Prefix::Data))
            {
                let error = err!(
                    Model,
                    "`{name}` is marked `transdata>`, but depends on the parameter `{other}`"
                );
                return Err(error.naming([name, other]));
            }
            let is_joint = |family: &dyn crate::dist::Family| Joint::named(family.name()).is_some();
            if line.dist().is_some_and(|dist| dist.joint().is_none() && dist.family.any(&is_joint))
            {
                let error = err!(
                    Model,
                    "`{name}` has a multivariate distribution, which takes no condition, bound or \
                     mixture"
                );
                return Err(error.naming([name]));
            }
            let is_generated = line.declared.prefix == Some(Prefix::Generated);
            generated[line.handle.line] = Some(name).filter(|_| is_generated).or(from_generated);
            estimated[line.handle.line] = line.shape().map(|_| name).or(from_estimated);
        }
        Ok(())
    }

    /// Makes each continuous outcome a parameter, so that the priors are all there is.
    pub(super) fn drop_data(&mut self) {
        let mut freed = Vec::new();
        for line in &mut self.lines {
            if let Role::Outcome(dist) = &line.role
                && !dist.family.has_point_mass()
            {
                line.role = Role::Param(Shape::Scalar, dist.clone());
                freed.push((line.name.clone(), line.handle));
            }
        }
        let exprs = self.lines.iter_mut().flat_map(Line::exprs_mut);
        for token in exprs.flat_map(|expr| &mut expr.tokens) {
            if let Token::Column(column) = token
                && let Some((_, handle)) = freed.iter().find(|(name, _)| **name == **column)
            {
                *token = Token::Name(*handle);
            }
        }
        self.is_bare = true;
    }
}

impl Model {
    /// The model that a sampler runs on `data`. If they have no columns at all, its continuous
    /// outcomes are sampled as parameters are.
    pub(crate) fn to_sample(&self, data: &Data) -> Result<Self> {
        let is_discrete =
            |line: &Line| line.dist().is_some_and(|dist| dist.family.has_point_mass());
        if !data.is_bare() || self.0.is_bare || self.0.outcomes().any(is_discrete) {
            return Ok(self.clone());
        }
        let mut spec = Spec::clone(&self.0);
        spec.drop_data();
        spec.order = spec.check()?;
        Ok(Self(Arc::new(spec)))
    }
}

/// Whether `value` is plainly an array, given which lines are.
fn is_array(value: &Expr, lines: &[bool]) -> bool {
    let mut stack = Vec::new();
    for token in &value.tokens {
        let operands = stack.split_off(stack.len() - token.arity());
        stack.push(match token {
            Token::Name(handle) => lines[handle.line],
            Token::Array(
                ArrayFunc::Subscript
                | ArrayFunc::Row
                | ArrayFunc::Product
                | ArrayFunc::Sum
                | ArrayFunc::DotProduct
                | ArrayFunc::MergeMissing,
                _,
            ) => false,
            Token::Array(..) => true,
            Token::Call(func) if func.is_statistic() => false,
            _ => operands.contains(&true),
        });
    }
    stack[0]
}
