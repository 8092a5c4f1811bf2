//! Concavity that the graph's rules cannot see, as it holds by a theorem about the family.

use crate::dist::Case;
use crate::engine::lower::Statement;
use crate::graph::{Op, Sym};

/// Families whose log density is jointly concave in the location and the value or its log. By
/// Prékopa's theorem, so is the log probability of any interval.
const LOG_CONCAVE: [&str; 6] = ["dnorm", "dlnorm", "dlogis", "dlaplace", "dweibull", "dexp"];

/// Whether the `density` of `statement` is provably concave in the parameters that are `free`.
pub(super) fn is_concave<'g>(
    statement: &Statement<'g, '_>,
    density: Sym<'g>,
    free: &[bool],
) -> bool {
    let by_theorem = |case: &Case<'_, 'g>| {
        let plain = if statement.censoring.is_some() { censored(*case) } else { truncated(*case) };
        plain.is_some_and(|Case { family, args, .. }| {
            family.guarded(statement.variate, args).is_concave(free)
        })
    };
    density.is_concave(free) || statement.cases().iter().all(by_theorem)
}

/// The case, if its censored form is concave wherever it is.
fn censored<'a, 'g>(case: Case<'a, 'g>) -> Option<Case<'a, 'g>> {
    Some(case).filter(|case| LOG_CONCAVE.contains(&case.family.name()))
}

/// The case with no truncation, if it is concave wherever that is. An exponential family cut to
/// fixed bounds is one still, and so is concave in its natural parameter.
fn truncated<'a, 'g>(case: Case<'a, 'g>) -> Option<Case<'a, 'g>> {
    let [part] = case.family.parts() else { return None };
    let (args, bounds) = case.args.split_at(part.args.end);
    let is_natural = match part.family.name() {
        "dnorm" | "dlnorm" => true,
        "dpois" => args[args.len() - 1].inside(Op::Exp).is_some(),
        _ => false,
    };
    let is_fixed = case.family.name() == "truncated" && !bounds.iter().any(|end| end.has_param());
    (is_natural && is_fixed).then_some(Case { family: &*part.family, args, ..case })
}
