//! Taking the log of a positive slope bends the straight ridge that it makes with an intercept. A
//! softplus is straight where the mass is.

use super::preconditioner::{Preconditioner, Target};
use super::whitened::Whitened;

/// The parameters that are tried, each of which costs a search.
const MOST_TRIED: usize = 8;

/// Tries a softplus for each parameter that has one bound and `is_allowed` one, and keeps those
/// that lower the `error` of the approximation. It returns the error that is left. `refit` gives
/// the coordinates about the mode that a position leads to.
pub(super) fn try_each(
    target: &mut Target,
    preconditioner: &mut Preconditioner,
    mut error: f64,
    is_allowed: &[bool],
    refit: impl Fn(&Target, Vec<f64>) -> Option<Preconditioner>,
) -> f64 {
    let bounds = &target.transform.bounds;
    let is_one_sided =
        |&at: &usize| is_allowed[at] && (bounds[at].hi - bounds[at].lo).is_infinite();
    let tried = target.transform.bounded.iter().copied().filter(is_one_sided).take(MOST_TRIED);
    for at in tried.collect::<Vec<usize>>() {
        let centre = target.transform.at(&preconditioner.centre);
        let sd = centre.slope[at].abs() * Whitened::new(target, preconditioner, true).sd(at);
        // It bends at half an sd.
        let before = std::mem::replace(&mut target.transform.softplus_scales[at], sd / 2.0);
        let candidate =
            refit(target, target.transform.unconstrain(&centre.params)).map(|candidate| {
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
