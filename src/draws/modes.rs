//! Recognises chains that have each settled, in different places.

use crate::arrange::Arrange;
use crate::summary::Convergence;
use crate::summary::table::Digits;

/// The effective sample that shows a chain to have settled where it is. One that still drifts has
/// a handful.
const SETTLED_ESS: f64 = 25.0;

/// Chains are in separate modes if they do not overlap with this share cut from each end.
const TAIL: f64 = 0.05;

/// The chains in one mode.
struct Mode {
    chains: Vec<usize>,
    median: f64,
    top: f64,
}

/// The modes of one parameter in words, if its `chains` fall in more than one.
pub(super) fn separate_modes(name: &str, values: &[f64], chains: usize) -> Option<String> {
    let each = || values.chunks(values.len() / chains);
    let quantiles = |chain: &[f64]| {
        let mut sorted = chain.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        [TAIL, 0.5, 1.0 - TAIL].map(|share| sorted[(share * sorted.len() as f64) as usize])
    };
    let mut spans: Vec<(usize, [f64; 3])> = (1..).zip(each().map(quantiles)).collect();
    spans.arrange_by(|(_, a), (_, b)| a[0].total_cmp(&b[0]));
    let mut modes: Vec<Mode> = Vec::new();
    for (chain, [bottom, median, top]) in spans {
        match modes.last_mut().filter(|mode| bottom <= mode.top) {
            Some(mode) => {
                mode.chains.push(chain);
                mode.top = mode.top.max(top);
            }
            None => modes.push(Mode { chains: vec![chain], median, top }),
        }
    }
    let settled = |chain: &[f64]| Convergence::of(chain, 1).ess_bulk() >= Some(SETTLED_ESS);
    if modes.len() < 2 || !each().all(settled) {
        return None;
    }
    let places: Vec<String> = modes.into_iter().map(Mode::describe).collect();
    Some(format!("`{name}` has modes {}", places.join(" and ")))
}

impl Mode {
    fn describe(mut self) -> String {
        self.chains.sort_unstable();
        let chains: Vec<String> = self.chains.iter().map(usize::to_string).collect();
        let noun = if chains.len() == 1 { "chain" } else { "chains" };
        format!("near {} ({noun} {})", Digits::default().format(self.median), chains.join(", "))
    }
}
