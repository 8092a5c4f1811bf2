//! One `~` line on the graph.

use std::sync::Arc;

use crate::dist::{Case, Censoring, Family};
use crate::graph::Sym;
use crate::model::Line;

/// The right side of a `~` line, on the data's rows. It needs no outcome.
pub(crate) struct Distribution<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) family: &'a Arc<dyn Family>,
    pub(crate) args: Vec<Sym<'g>>,
    /// The ends of its support.
    pub(crate) ends: [Sym<'g>; 2],
    /// What it is of, if that is a definition of parameters.
    pub(crate) defined: Option<Sym<'g>>,
}

/// A `~` line over its own table: the data's rows, a vector's entries, or one row.
pub(crate) struct Statement<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) family: &'a Arc<dyn Family>,
    pub(crate) variate: Sym<'g>,
    pub(crate) args: Vec<Sym<'g>>,
    pub(crate) rows: usize,
    pub(crate) censoring: Option<Censoring<'g>>,
    /// What multiplies each row's log density.
    pub(crate) weight: Sym<'g>,
    /// 0 in the rows whose value another statement or another row accounts for.
    pub(crate) is_own: Sym<'g>,
    /// 0 in the rows that lack a lag, which add nothing.
    pub(crate) counted: Sym<'g>,
    /// What each row adds to the posterior, if that is not its own log density.
    pub(crate) share: Option<Sym<'g>>,
}

impl<'g> Statement<'g, '_> {
    pub(crate) fn cases(&self) -> Vec<Case<'_, 'g>> {
        self.family.cases(self.variate, &self.args)
    }

    pub(crate) fn in_posterior(&self) -> Sym<'g> {
        self.share.unwrap_or_else(|| self.log_density())
    }

    pub(crate) fn log_density(&self) -> Sym<'g> {
        self.weighted_by(self.weight)
    }

    pub(super) fn unweighted(&self) -> Sym<'g> {
        self.weighted_by(self.weight.constant(1.0))
    }

    fn weighted_by(&self, weight: Sym<'g>) -> Sym<'g> {
        let x = self.variate;
        let weighted = |density| (weight * self.is_own).mul_no_nan(density);
        let of_case = |Case { test, family, args }: Case<'_, 'g>| {
            let exact = weighted(family.guarded(x, args));
            // The statement's check has refused a family that has no CDF.
            let limits = self.censoring.and_then(|own| own.limits(family, x, args).ok());
            let choose =
                |others, (rows, density): (Sym<'g>, _)| rows.select(weighted(density), others);
            test.select(limits.into_iter().flatten().fold(exact, choose), x.constant(0.0))
        };
        self.counted.select(x.graph().sum(self.cases().into_iter().map(of_case)), x.constant(0.0))
    }
}
