//! Priors whose names are also columns, and so would be taken for outcomes.

use rustc_hash::{FxHashMap, FxHashSet};

use super::fault::{Fault, fault};
use crate::expr::{Func, Token};
use crate::model::{Line, Spec};

pub(super) fn clash<'a>(name: &str, at: &'a str) -> Fault<'a> {
    let fault = fault!(
        at,
        Model,
        "`{name}` is written as a parameter, but the data have a column of that name; rename the parameter or the column"
    );
    fault.naming(name)
}

impl Line {
    /// Whether its right side has nothing but numbers.
    pub(in crate::model) fn is_fixed(&self) -> bool {
        self.tokens().all(|token| matches!(token, Token::Number(_) | Token::This | Token::Call(_)))
    }
}

impl Spec {
    /// The outcomes of a checked model that read as priors: continuous, with no predictor, and used
    /// by another line but never with a coefficient.
    ///
    /// So `slope ~ dnorm(m, s)` with `a + slope * x` is one, and `x ~ dnorm(m, s)` with `a + b * x`
    /// is not. A formula must put such an outcome in backticks, and a printed model does.
    pub(in crate::model) fn outcomes_like_priors(&self) -> FxHashSet<usize> {
        if self.outcomes().nth(1).is_none() {
            return FxHashSet::default();
        }
        let outcomes: FxHashMap<&str, usize> =
            self.outcomes().map(|line| (&line.name[..], line.handle.line)).collect();
        let named = |token: &Token| match token {
            Token::Column(column) => outcomes.get(&**column).copied(),
            _ => token.handle().map(|handle| handle.line),
        };
        let none = || vec![false; self.lines.len()];
        let mut estimated = none();
        let mut predicted = none();
        let mut used = none();
        let mut weighted = none();
        for &at in &self.order {
            let line = &self.lines[at];
            estimated[at] = line.shape().is_some();
            for token in line.tokens() {
                let other = named(token).filter(|&other| other != at);
                let passed = other.filter(|&other| self.lines[other].dist().is_none());
                let is_data = matches!(
                    token,
                    Token::Column(_) | Token::Is(..) | Token::Index(..) | Token::Product(..)
                );
                predicted[at] |= is_data || passed.is_some_and(|other| predicted[other]);
                estimated[at] |= !line.is_outcome() && other.is_some_and(|other| estimated[other]);
                other.inspect(|&other| used[other] = true);
            }
            for expr in line.exprs() {
                weigh(&expr.tokens, named, &estimated, &mut weighted);
            }
        }
        for &at in self.order.iter().rev().filter(|&&at| self.lines[at].dist().is_none()) {
            if weighted[at] {
                self.lines[at].tokens().filter_map(named).for_each(|other| weighted[other] = true);
            }
        }
        let could_be_prior = |line: &Line| {
            line.dist().is_some_and(|dist| {
                !dist.family.has_point_mass() && !dist.family.has_custom() && !dist.has_conditions()
            })
        };
        let lines =
            self.outcomes().filter(|line| could_be_prior(line)).map(|line| line.handle.line);
        let is_joint = |at: usize| self.lines[at].dist().is_some_and(|dist| dist.joint().is_some());
        lines.filter(|&at| used[at] && !predicted[at] && !weighted[at] && !is_joint(at)).collect()
    }
}

/// Marks the lines that `tokens` put in a product, quotient or power with a parameter.
fn weigh(
    tokens: &[Token],
    named: impl Fn(&Token) -> Option<usize>,
    estimated: &[bool],
    weighted: &mut [bool],
) {
    // For each operand: whether it has a parameter, and where its lines start among the unmarked.
    let mut operands = Vec::<(bool, usize)>::new();
    let mut unmarked = Vec::new();
    for token in tokens {
        if token.arity() == 0 {
            let line = named(token);
            operands.push((line.is_some_and(|line| estimated[line]), unmarked.len()));
            unmarked.extend(line);
            continue;
        }
        for _ in 1..token.arity() {
            let [.., left, right] = &mut operands[..] else { break };
            if !matches!(token, Token::Call(Func::Add | Func::Sub)) {
                let from = if right.0 { left.1 } else { right.1 };
                let to = if left.0 { unmarked.len() } else { right.1 };
                unmarked.drain(from..to).for_each(|line: usize| weighted[line] = true);
            }
            left.0 |= right.0;
            operands.pop();
        }
    }
}
