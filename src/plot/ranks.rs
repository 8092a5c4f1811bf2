//! The ranks of each chain's draws among those of all chains (Vehtari and others, 2021).

use super::axis::Ticks;
use super::figure::Figure;
use super::mark::Mark;
use super::panel::Panel;
use super::samples::{MOST_TRACES, chain_legend, chain_style, variables};
use crate::draws::Draws;
use crate::error::{Result, err};
use crate::model::Key;

const BINS: usize = 20;

/// For each quantity, a histogram for each chain of its draws' ranks among all the draws: the
/// book's `trankplot`. Chains that mix overlap, and stay near the level line.
///
/// ```
/// use rethinking::{plot, prelude::*};
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
/// assert!(plot::trace_rank(&post, ["p"])?.to_svg()?.contains("chain 4"));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`trace`](super::trace), or the draws are not from two or more chains.
pub fn trace_rank(draws: &Draws, quantities: impl IntoIterator<Item = impl Key>) -> Result<Figure> {
    let all = variables(draws, quantities, "trace_rank", MOST_TRACES)?;
    let Some(chains) = draws.chains().filter(|&chains| chains > 1) else {
        return Err(err!(Shape, "ranks compare chains, so they need two or more; use `trace`"));
    };
    let bins = BINS.min(draws.count() / chains);
    let edge = |bin: usize| (bin * draws.count()) as f64 / bins as f64;
    let mut panels = Vec::new();
    for (row, (name, values)) in all.iter().enumerate() {
        let mut panel = Panel::new("rank", name).with([Mark::unseen([(0.0, 0.0)])]);
        panel.x.ticks = Ticks::Counts;
        if row + 1 < all.len() {
            panel.x.label = None;
        }
        panel.hlines.push(edge(1) / chains as f64);
        for (chain, counts) in counts_by_chain(values, chains, bins).chunks(bins).enumerate() {
            let step = |(bin, &count): (usize, &f64)| [(edge(bin), count), (edge(bin + 1), count)];
            let outline = counts.iter().enumerate().flat_map(step);
            panel = panel.with([Mark::line(outline, chain_style(chain, 1.5))]);
        }
        panels.push(panel);
    }
    Ok(Figure::grid(panels, 1, (640, 130 + 140 * all.len() as u32))
        .keyed(chain_legend(chains))
        .caption("Heights are counts of draws.")
        .warned(&draws.warnings()))
}

/// The draws in each bin of ranks, for each chain in turn. Ties share their ranks evenly.
fn counts_by_chain(values: &[f64], chains: usize, bins: usize) -> Vec<f64> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
    let width = values.len() as f64 / bins as f64;
    let mut counts = vec![0.0; chains * bins];
    let mut first = 0.0;
    for ties in order.chunk_by(|&a, &b| values[a] == values[b]) {
        let end = first + ties.len() as f64;
        for bin in (first / width) as usize..bins.min((end / width).ceil() as usize) {
            let overlap = end.min((bin + 1) as f64 * width) - first.max(bin as f64 * width);
            for draw in ties {
                counts[draw * chains / values.len() * bins + bin] += overlap / ties.len() as f64;
            }
        }
        first = end;
    }
    counts
}
