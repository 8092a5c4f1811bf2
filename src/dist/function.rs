//! A family's density and tails as functions in expressions: Stan's `poisson_lpmf(y | lambda)`.

use super::basic::Basic;
use super::family::{Family, Tie};
use crate::error::Result;
use crate::expr::{Density, DensityCall, Expr, Func, Measure};
use crate::graph::{Interval, Sym};

impl Basic {
    /// The function of a value and `count` arguments.
    pub(crate) fn function(&'static self, measure: Measure, count: usize) -> Func {
        Func::Density(DensityCall { family: self, measure, arity: 1 + count })
    }

    pub(super) fn call(&'static self, measure: Measure, x: Expr, args: &[Expr]) -> Expr {
        x.call(self.function(measure, args.len()), args.iter().cloned())
    }
}

impl Density for Basic {
    fn stem(&self) -> &'static str {
        self.names[1.min(self.names.len() - 1)]
    }

    fn call_text(&self, measure: Measure, x: &str, args: &[String]) -> String {
        let suffix = match measure {
            Measure::Density if (self as &dyn Family).is_discrete() => "lpmf",
            Measure::Density => "lpdf",
            Measure::Cdf => "lcdf",
            Measure::Survival => "lccdf",
        };
        let rest = &self.text(args)[self.name().len() + 1..];
        format!("{}_{suffix}({x} | {rest}", self.stem())
    }

    fn lower<'g>(&self, measure: Measure, x: Sym<'g>, args: &[Sym<'g>]) -> Result<Sym<'g>> {
        let family: &dyn Family = self;
        let value = match measure {
            Measure::Density if family.is_discrete() && !x.has_param() => {
                let nothing = x.constant(f64::NEG_INFINITY);
                x.floor().equals(x).select(family.ln_density_anywhere(x, args), nothing)
            }
            Measure::Density => family.ln_density_anywhere(x, args),
            Measure::Cdf => family.ln_tails(x, Tie::Lower, args)?[0],
            Measure::Survival => family.ln_tails(x, Tie::Lower, args)?[1],
        };
        // No statement checks these arguments, so those that are data are guarded too.
        let guards = args.iter().enumerate().map(|(k, arg)| {
            let Interval { lo, hi } = family.arg(k).domain.range();
            arg.guard(x.constant(lo), x.constant(hi))
        });
        Ok(value + x.graph().sum(guards))
    }
}
