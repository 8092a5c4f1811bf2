//! The search of the joint posterior, which for a large table begins on a subsample.

use super::joint::{JointDensity, Programs};
use super::modes::Searched;
use super::objective::{Monitor, Point};
use super::pilot::first_point;
use super::search::{Search, TRIAL_STEPS};
use super::starts::Starts;
use crate::engine::Posterior;
use crate::error::{Error, Result, err};

/// Searches the posterior. It is an error if the density is finite at no start, or cannot be worked
/// out where it is highest.
pub(crate) fn search(
    posterior: &mut Posterior<'_, '_>,
    programs: &Programs,
    starts: &Starts,
    jacobian: bool,
    monitor: Monitor<'_>,
) -> Result<Searched> {
    /// The modes of a subsample that are followed on all the rows.
    const FOLLOWED: usize = 4;
    /// A lead in the subsample's own log likelihood that the other rows will not overturn.
    const CLEAR_LEAD: f64 = 15.0;

    let has_given = starts.given().any(|given| given);
    let subsample = if has_given { None } else { posterior.subsampled() };
    let subsample =
        subsample.map(|([value, hessian], weight)| (Programs { value, hessian }, weight));
    let roles = &posterior.structure.roles;
    let names = &posterior.schema().names;
    let density = |programs| {
        let density = JointDensity::new(programs, &posterior.transform, jacobian);
        density.with_spreads(&roles.spreads).monitored(monitor)
    };
    let mut whole = density(programs);
    let mut search = Search::new(&mut whole, roles, names, starts);
    if has_given && !search.follow_given() {
        return Err(nowhere(posterior, starts));
    }
    if let Some((programs, weight)) = &subsample {
        let mut part = density(programs);
        let mut pilot = Search::new(&mut part, roles, names, starts);
        pilot.explore();
        let is_clear = pilot.modes.lead() > CLEAR_LEAD * weight;
        if is_clear {
            search.unscanned = pilot.unscanned;
        }
        let modes = pilot.modes.ranked().and_then(Result::ok).unwrap_or_default();
        for mode in modes.into_iter().take(FOLLOWED) {
            if let Some(point) = first_point(search.objective, &mut part, &mode.point) {
                search.finish_from(point, TRIAL_STEPS);
            }
        }
        if !is_clear && !search.modes.proper.is_empty() {
            search.scan();
        }
    }
    if search.modes.proper.is_empty() {
        search.explore();
    }
    let found = search.modes.answer().ok_or_else(|| nowhere(posterior, starts))?;
    if let Some(error) = found.as_ref().err().and_then(|end| cut_off(posterior, &end.point)) {
        return Err(error);
    }
    Ok(Searched { found, unscanned: search.unscanned })
}

/// The error for a search that stopped at `point` since an ODE cannot be solved just uphill of it.
/// The model does not rule those values out, so no method may take them to have no mass.
fn cut_off(posterior: &Posterior<'_, '_>, point: &Point) -> Option<Error> {
    /// Shares of the step to the top, going by each coordinate's own curvature.
    const SHARES: [f64; 3] = [1e-4, 1e-2, 1.0];
    let uphill: Vec<f64> =
        point.gradient.iter().zip(point.scales()).map(|(slope, scale)| slope / scale).collect();
    let cause = SHARES.into_iter().find_map(|share| {
        posterior.model.unsolved(&posterior.transform.at(&point.moved(&uphill, share)).params)
    })?;
    Some(cause.reworded(|cause| {
        format!(
            "{cause}. The posterior rises toward the values at which that happens; keep the rates \
             finite there, as with `sqrt(max(x, 0))`"
        )
    }))
}

/// The error for a density that is finite nowhere that was tried.
pub(crate) fn nowhere(posterior: &Posterior<'_, '_>, starts: &Starts) -> Error {
    let cause = posterior.model.fault(&starts.centre_params()).unwrap_or_else(|| {
        err!(
            InvalidValue,
            "the log density or its derivatives overflow; rescale the data and priors"
        )
    });
    cause.reworded(|cause| {
        format!(
            "{cause}. No start that was tried makes the posterior finite; check the data and the \
             model, or give starts"
        )
    })
}
