//! The reasons to doubt a fit.

use super::{DensitySource, Fit};
use crate::error::list;
use crate::expr::number;
use crate::infer::approximation::{self, Approximation, Ratios};
use crate::infer::ratios::JointRatios;
use crate::summary::table::Digits;
use crate::threads::cached;
use crate::warning::{Warning, messages, warning};

impl Fit {
    /// Every reason to doubt this fit, in plain words: a poor approximation, a scale at a bound, or
    /// other modes. `precis` prints them. On large data they cost about as much as a fit.
    pub fn warnings(&self) -> Vec<String> {
        messages(&self.typed_warnings())
    }

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        let of_data = self.0.gaussian.schema.design.warning().into_iter();
        of_data
            .chain(self.bound_warning())
            .chain(self.doubt())
            .chain(self.search_warnings())
            .chain(self.0.gaussian.schema.label_warning())
            .collect()
    }

    /// How well the Gaussian matches the posterior, from up to 4,000 evaluations of the density. It
    /// is worked out when first asked for.
    pub fn approximation(&self) -> Approximation {
        #[cfg(feature = "serde")]
        if let DensitySource::Stored { approximation, .. } = &self.0.source {
            return *approximation;
        }
        *cached(&self.0.approximation, || self.with_ratios(Approximation::of))
    }

    /// The warning that the approximation is poor.
    pub(crate) fn doubt(&self) -> Option<Warning> {
        #[cfg(feature = "serde")]
        if let DensitySource::Stored { doubt, .. } = &self.0.source {
            return doubt.clone();
        }
        let screen = |ratios: &dyn Ratios| approximation::screen(ratios, || self.approximation());
        cached(&self.0.doubt, || self.with_ratios(screen)).clone()
    }

    /// The fit must not be a loaded one.
    fn with_ratios<T>(&self, judge: impl FnOnce(&dyn Ratios) -> T) -> T {
        if let DensitySource::Marginal { marginal, .. } = &self.0.source {
            return judge(&**marginal);
        }
        let gaussian = &self.0.gaussian;
        let density = self.0.source.density().expect("the fit has its data");
        let sampler = gaussian.sampler().expect("only a multilevel fit can lack one");
        judge(&JointRatios { schema: &gaussian.schema, sampler, density, seed: 0 })
    }

    fn bound_warning(&self) -> Option<Warning> {
        let gaussian = &self.0.gaussian;
        let place =
            |&at: &usize| format!("`{}` is {}", self.names()[at], number(gaussian.mode[at]));
        let places: Vec<String> = gaussian.at_bound().iter().map(place).collect();
        (!places.is_empty()).then(|| {
            let warning = warning!(
                AtBound,
                "The mode is at a bound, where {}: a singular fit. The other sds hold it there, so \
                 they are too small. For draws, use `nuts`.",
                places.join(" and ")
            );
            warning.naming(self.at_bound())
        })
    }

    /// The warnings about other modes, found or not looked for.
    pub(in crate::infer) fn search_warnings(&self) -> Vec<Warning> {
        let periods = self.named(&self.0.unscanned);
        let unscanned = (!periods.is_empty()).then(|| {
            let warning = warning!(
                OtherModes,
                "The range of {} holds too many cycles to scan closely, so a higher mode may have \
                 been missed. Narrow the prior, or give a start.",
                list(&periods)
            );
            warning.naming(&periods)
        });
        self.rival_warning().into_iter().chain(unscanned).collect()
    }

    fn rival_warning(&self) -> Option<Warning> {
        let gaussian = &self.0.gaussian;
        let rival = self.rivals().first()?;
        let gap = |&at: &usize| (rival.mode[at] - gaussian.mode[at]).abs() / gaussian.sd(at);
        let top = gaussian.top_level().into_iter().filter(|at| !gap(at).is_nan());
        let at = top.max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        let warning = warning!(
            OtherModes,
            "The posterior has {} modes with real mass, and this Gaussian covers one. Another, \
             with `{}` near {}, has about {} times its mass.",
            1 + self.rivals().len(),
            self.names()[at],
            Digits::default().format(rival.mode[at]),
            Digits::default().format(rival.mass)
        );
        Some(warning.naming([&self.names()[at]]))
    }
}
