//! Whether Markov chains have converged (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

use std::fmt;

use ndarray::{AsArray, Ix2};

use super::mixing::{Halves, halved};
use super::moments::{extremes, first_not_finite, mean_sd, unit_scale};
use super::normal::normal_quantile;
use super::ranked::Ranked;
use super::table::Digits;
use crate::error::{Result, err};

pub(crate) const HIGHEST_RHAT: f64 = 1.01;
pub(crate) const LEAST_ESS_PER_CHAIN: f64 = 100.0;

/// Diagnoses the chains of one quantity, given with one row for each chain.
///
/// The figures are the rank-normalised split R-hat and effective sample sizes of Vehtari and others
/// (2021), and agree with R's posterior package.
///
/// ```
/// use rethinking::{ndarray::Array2, summary::convergence};
///
/// // Two chains that wander in different places.
/// let chains = Array2::from_shape_fn((2, 500), |(chain, draw)| (draw as f64).sin() + chain as f64);
/// let report = convergence(&chains)?;
/// assert!(report.rhat() > Some(1.1));
/// assert!(!report.is_converged());
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// There is no chain, the chains have fewer than 4 draws, or a draw is NaN or infinite.
pub fn convergence<'a>(chains: impl AsArray<'a, f64, Ix2>) -> Result<Convergence> {
    let chains = chains.into();
    let (count, length) = chains.dim();
    if count == 0 || length < 4 {
        return Err(err!(
            Shape,
            "the array is {count} by {length}: give one row for each chain, of at least 4 draws"
        ));
    }
    let values: Vec<_> = chains.iter().copied().collect();
    if let Some(index) = first_not_finite(&values) {
        let chain = index / length + 1;
        let draw = index % length + 1;
        let value = values[index];
        return Err(err!(
            InvalidValue,
            "chain {chain}, draw {draw} is {value}: diagnostics need finite values"
        ));
    }
    Ok(Convergence::of(&values, count))
}

/// How well the chains of one quantity have mixed. A constant quantity has no figures, and none is NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Convergence {
    figures: Option<Figures>,
    chains: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Figures {
    rhat: f64,
    ess_bulk: f64,
    ess_tail: f64,
    mcse_mean: f64,
    has_stuck_chain: bool,
}

impl Convergence {
    /// Diagnoses finite `values`, which are `chains` equal chains of at least 4 draws, end to end.
    pub(crate) fn of(values: &[f64], chains: usize) -> Self {
        Self::with_scores(values, chains, &NormalScores::new(values.len(), chains))
    }

    /// The same with the `scores` for so many values and chains, which quantities can share.
    pub(crate) fn with_scores(values: &[f64], chains: usize, scores: &NormalScores) -> Self {
        let (least, greatest) = extremes(values);
        Self { figures: (least < greatest).then(|| Figures::of(values, chains, scores)), chains }
    }

    /// The greater of the bulk and the folded R-hat. It nears 1 as the chains come to agree, and is
    /// infinite if they are all stuck, at different values.
    pub fn rhat(&self) -> Option<f64> {
        Some(self.figures?.rhat)
    }

    /// How many independent draws would locate the centre of the distribution as well.
    pub fn ess_bulk(&self) -> Option<f64> {
        Some(self.figures?.ess_bulk)
    }

    /// The lesser of the effective sample sizes of the 5% and 95% quantiles.
    ///
    /// Where a quantile is the greatest value, as for a 0/1 quantity, the draws below it are counted
    /// in place of those at or below it.
    pub fn ess_tail(&self) -> Option<f64> {
        Some(self.figures?.ess_tail)
    }

    /// The Monte Carlo standard error of the mean.
    pub fn mcse_mean(&self) -> Option<f64> {
        Some(self.figures?.mcse_mean)
    }

    /// Whether every draw of every chain is the same.
    pub fn is_constant(&self) -> bool {
        self.figures.is_none()
    }

    /// Whether R-hat is at most 1.01, both effective sample sizes are at least 100 for each chain,
    /// and no chain stands still while the others move. A constant quantity counts as converged.
    pub fn is_converged(&self) -> bool {
        self.fault().is_none()
    }

    fn fault(&self) -> Option<String> {
        let figures = self.figures?;
        let needed = LEAST_ESS_PER_CHAIN * self.chains as f64;
        if figures.has_stuck_chain {
            Some("a chain never moves".to_owned())
        } else if figures.rhat > HIGHEST_RHAT {
            Some(format!("rhat is above {HIGHEST_RHAT}"))
        } else {
            (figures.ess_bulk.min(figures.ess_tail) < needed)
                .then(|| format!("fewer than {needed} effective draws"))
        }
    }
}

impl fmt::Display for Convergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Figures { rhat, ess_bulk, ess_tail, mcse_mean, .. }) = self.figures else {
            return f.write_str("constant");
        };
        let mcse = Digits::default().format(mcse_mean);
        write!(
            f,
            "rhat {rhat:.3}, ess_bulk {ess_bulk:.0}, ess_tail {ess_tail:.0}, mcse_mean {mcse}"
        )?;
        self.fault().map_or(Ok(()), |fault| write!(f, " (not converged: {fault})"))
    }
}

impl Figures {
    fn of(values: &[f64], chains: usize, scores: &NormalScores) -> Self {
        let length = values.len() / chains;
        // An exact change of scale, so that no square or distance overflows.
        let scale = unit_scale(values);
        let scaled: Vec<_> = values.iter().map(|value| scale * value).collect();
        let mut ranked = Ranked::default();
        ranked.load(scaled.iter().copied());
        let [low, median, high] = [0.05, 0.5, 0.95].map(|prob| ranked.quantile(prob));
        let sd = mean_sd(&scaled).1;

        let mut split = halved(&scaled, length).into_owned();
        let greatest = extremes(&split).1;
        let mut halves = Halves::new(split.len(), length / 2);
        let mcse_mean =
            sd / halves.load(|series| series.copy_from_slice(&split)).ess().sqrt() / scale;
        let [ess_low, ess_high] = [low, high].map(|quantile| {
            let limit = quantile.min(greatest.next_down());
            halves
                .load(|series| {
                    series
                        .iter_mut()
                        .zip(&split)
                        .for_each(|(to, &value)| *to = f64::from(value <= limit))
                })
                .ess()
        });

        let bulk = halves.load(|series| scores.fill(&split, &mut ranked, series));
        let rhat_bulk = bulk.rhat();
        let ess_bulk = bulk.ess();
        split.iter_mut().for_each(|value| *value = (*value - median).abs());
        let rhat_folded = halves.load(|series| scores.fill(&split, &mut ranked, series)).rhat();
        Self {
            rhat: rhat_bulk.max(rhat_folded),
            ess_bulk,
            ess_tail: ess_low.min(ess_high),
            mcse_mean,
            has_stuck_chain: has_stuck_chain(values, length),
        }
    }
}

/// Whether a chain stands still while the others move so often that chance cannot explain it.
/// R-hat can miss one such chain among many, and a rare event may rightly be absent from a chain.
fn has_stuck_chain(values: &[f64], length: usize) -> bool {
    // Twenty excursions are expected, so a sound chain has none with probability about exp(-20).
    const OFTEN: usize = 40;
    let moves = |chain: &[f64]| chain.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let chains = values.chunks(length);
    chains.clone().any(|chain| chain.iter().all(|&value| value == chain[0]))
        && chains.clone().map(moves).sum::<usize>() > OFTEN * (chains.len() - 1)
}

/// The normal score of each rank from 0 (Blom, 1958).
pub(crate) struct NormalScores(Vec<f64>);

impl NormalScores {
    /// For so many `draws` in all, once their `chains` are halved.
    pub(crate) fn new(draws: usize, chains: usize) -> Self {
        let size = draws - draws % (2 * chains);
        let mut scores = vec![0.0; size];
        for rank in 0..size / 2 {
            scores[rank] = Self::score(rank as f64, size);
            scores[size - 1 - rank] = -scores[rank];
        }
        Self(scores)
    }

    fn score(rank: f64, size: usize) -> f64 {
        normal_quantile((rank + 0.625) / (size as f64 + 0.25))
    }

    /// Writes the score of each of the `values`. Ties share the score of their mean rank.
    fn fill(&self, values: &[f64], ranked: &mut Ranked, scores: &mut [f64]) {
        // Each value carries its index in its last bits, so that the vector sort of plain numbers
        // serves. Only values that agree in all their other bits are then left to put in order.
        let mask = values.len().next_power_of_two() as u64 - 1;
        let tag = |(value, index): (&f64, u64)| f64::from_bits(value.to_bits() & !mask | index);
        let index = |key: &f64| (key.to_bits() & mask) as usize;
        let rounded = |key: &f64| f64::from_bits(key.to_bits() & !mask);
        let keys =
            ranked.load(values.iter().zip(0..values.len() as u64).map(tag)).settle(0..values.len());
        let mut rank = 0;
        let mut close = Vec::new();
        for run in keys.chunk_by(|a, b| rounded(a) == rounded(b)) {
            if let [key] = run {
                scores[index(key)] = self.0[rank];
                rank += 1;
                continue;
            }
            close.clear();
            close.extend(run.iter().map(|key| (values[index(key)], index(key))));
            close.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            for ties in close.chunk_by(|a, b| a.0 == b.0) {
                let score = match ties.len() % 2 {
                    1 => self.0[rank + ties.len() / 2],
                    _ => Self::score((rank + ties.len() / 2) as f64 - 0.5, values.len()),
                };
                ties.iter().for_each(|&(_, index)| scores[index] = score);
                rank += ties.len();
            }
        }
    }
}
