use super::basic::{Basic, Centre, Edge};
use super::dist::Dist;
use super::distribution::distribution;
use super::domain::Domain;

distribution! {
    /// The improper flat prior: `dflat()` in formulas.
    ///
    /// Its log density is 0 everywhere. It cannot be drawn from, and the posterior is proper only if
    /// the data pin the parameter down.
    Flat: Continuous
}

impl Flat {
    /// The flat prior.
    pub fn new() -> Self {
        Self(Dist::new(&FAMILY, Vec::new()))
    }
}

impl Default for Flat {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dflat", "flat"],
    args: &[],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, _| x.constant(0.0),
    tails: None,
    centre: Centre::Unknown,
    typical: Some(|_| (0.0, 1.0)),
    draw: None,
};
