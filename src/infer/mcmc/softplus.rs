//! Taking the log of a positive slope bends the straight ridge that it makes with an intercept. A
//! softplus is straight where the mass is.

use super::preconditioner::{Preconditioner, Target};
use super::whitened::Whitened;
use crate::optimize::{End, JointDensity, Programs, Stop, maximise};

/// The parameters that are tried, each of which costs a search.
const MOST_TRIED: usize = 8;

/// Tries a softplus for each parameter that has one bound and is no spread, and keeps those that
/// lower the `error` of the approximation. It returns the error that is left.
pub(super) fn try_each(
    target: &mut Target,
    preconditioner: &mut Preconditioner,
    mut error: f64,
    programs: &Programs,
    spreads: &[bool],
) -> f64 {
    let bounds = &target.transform.bounds;
    let is_one_sided = |&at: &usize| !spreads[at] && (bounds[at].hi - bounds[at].lo).is_infinite();
    let tried = target.transform.bounded.iter().copied().filter(is_one_sided).take(MOST_TRIED);
    for at in tried.collect::<Vec<usize>>() {
        let before = target.transform.softplus_scales[at];
        let candidate = with_softplus(target, preconditioner, at, programs).map(|candidate| {
            (Whitened::new(target, &candidate, true).approximation_error(), candidate)
        });
        match candidate {
            Some((less, candidate)) if less < error => {
                error = less;
                *preconditioner = candidate;
            }
            _ => target.transform.softplus_scales[at] = before,
        }
    }
    error
}

/// Gives the parameter `at` a softplus that bends at half its sd, and finds the mode again.
fn with_softplus(
    target: &mut Target,
    known: &Preconditioner,
    at: usize,
    programs: &Programs,
) -> Option<Preconditioner> {
    let transform = &mut target.transform;
    let mut constrained = transform.constrained();
    transform.constrain(&known.centre, &mut constrained);
    let mut covariance = vec![0.0; transform.len()];
    covariance[at] = 1.0;
    known.copula.factor.solve(&mut covariance);
    transform.softplus_scales[at] = constrained.slope[at].abs() * covariance[at].sqrt() / 2.0;
    let start = transform.unconstrain(&constrained.params);
    let stop = Stop { within: 1e-4, ..Stop::after(30) };
    let ascent = maximise(&mut JointDensity::new(programs, transform, true), start, stop)?;
    matches!(ascent.end, End::Mode(_))
        .then(|| Preconditioner::at(&ascent.point, target.program.work()))
}
