//! A family with its arguments, and the ways to wrap one.

use std::sync::Arc;

use super::basic::Basic;
use super::cases::Cases;
use super::family::{Family, Part};
use super::mixture::Mixture;
use super::truncated::Truncated;
use super::zeros::{Zero, Zeros};
use crate::expr::Expr;

/// A family with an argument of type `A` for each of its own. The parser has its own such type.
#[derive(Clone)]
pub struct Dist<A = Expr> {
    pub(crate) family: Arc<dyn Family>,
    pub(crate) args: Vec<A>,
}

impl<A> Dist<A> {
    pub(crate) fn new(family: &Basic, args: Vec<A>) -> Self {
        Self { family: Arc::new(*family), args }
    }

    pub(crate) fn truncated(self, lower: A, upper: A) -> Self {
        let mut args = Vec::new();
        let inner = self.append_to(&mut args);
        args.extend([lower, upper]);
        Self { family: Arc::new(Truncated(inner)), args }
    }

    pub(crate) fn with_zeros(self, kind: Zero, p: A) -> Self {
        let mut args = vec![p];
        let inner = self.append_to(&mut args);
        Self { family: Arc::new(Zeros::new(kind, inner)), args }
    }

    /// There is a share for each component, or for the first of two.
    pub(crate) fn mixture(shares: Vec<A>, components: Vec<Self>) -> Self {
        let mut args = shares;
        let parts = components.into_iter().map(|own| own.append_to(&mut args)).collect();
        Self { family: Arc::new(Mixture(parts)), args }
    }

    /// The lines of one outcome, each with the test for the rows that it counts.
    pub(crate) fn cases(lines: Vec<(A, Self)>) -> Self {
        let mut args = Vec::new();
        let mut parts = Vec::new();
        for (test, dist) in lines {
            args.push(test);
            parts.push(dist.append_to(&mut args));
        }
        Self { family: Arc::new(Cases(parts)), args }
    }

    /// The inverse of [`cases`](Self::cases). A distribution for all the rows has no test.
    pub(crate) fn split_cases(&self) -> Vec<(Option<A>, Self)>
    where
        A: Clone,
    {
        let case = |(k, part): (usize, &Part)| {
            let test = self.args[self.family.test_of(k)?].clone();
            let args = part.own(&self.args).to_vec();
            Some((Some(test), Self { family: part.family.clone(), args }))
        };
        let cases: Vec<_> = self.family.parts().iter().enumerate().filter_map(case).collect();
        if cases.is_empty() { vec![(None, self.clone())] } else { cases }
    }

    /// The lines of both, unless neither has a condition. `always` is the test that every row passes.
    pub(crate) fn joined(&self, other: &Self, always: A) -> Option<Self>
    where
        A: Clone,
    {
        if !self.has_conditions() && !other.has_conditions() {
            return None;
        }
        let lines = [self, other].into_iter().flat_map(Self::split_cases);
        Some(Self::cases(
            lines.map(|(test, dist)| (test.unwrap_or(always.clone()), dist)).collect(),
        ))
    }

    pub(crate) fn has_conditions(&self) -> bool {
        self.family.test_of(0).is_some()
    }

    /// This with each argument replaced by a list of them, as a vector is by its entries.
    pub(crate) fn spread(&self, lists: Vec<Vec<A>>) -> Self {
        let lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
        let family = stretched(&self.family, &lengths);
        Self { family, args: lists.into_iter().flatten().collect() }
    }

    fn append_to(self, args: &mut Vec<A>) -> Part {
        let start = args.len();
        args.extend(self.args);
        Part { family: self.family, args: start..args.len() }
    }
}

/// `family` with each of its arguments become as many as `lengths` says.
fn stretched(family: &Arc<dyn Family>, lengths: &[usize]) -> Arc<dyn Family> {
    let moved = |position: usize| lengths[..position].iter().sum();
    let part = |part: &Part| Part {
        family: stretched(&part.family, part.own(lengths)),
        args: moved(part.args.start)..moved(part.args.end),
    };
    family.around(family.parts().iter().map(part).collect()).unwrap_or_else(|| family.clone())
}

impl std::fmt::Debug for Dist {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple(self.family.name()).field(&self.args).finish()
    }
}
