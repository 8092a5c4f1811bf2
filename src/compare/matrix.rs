//! Scores of a matrix of log likelihoods from any source.

use ndarray::{ArrayView2, AsArray, Axis, Ix2};
use rayon::prelude::*;

use super::point::{Criterion, Point, Scorer};
use super::score::Score;
use crate::error::{Result, err};

impl Score {
    /// Scores log likelihoods from any source, given as draws by rows. The draws count as independent.
    ///
    /// ```
    /// use rethinking::compare::{Criterion, Score};
    /// use rethinking::ndarray::Array2;
    ///
    /// // Every draw gives each of three rows the probability 1/2.
    /// let log_lik = Array2::from_elem((1000, 3), 0.5_f64.ln());
    /// let score = Score::from_log_lik(Criterion::Psis, &log_lik)?;
    /// assert_eq!(score.deviance().to_string(), "4.16 (se 0.00)");
    /// assert!(score.unreliable_rows().is_empty());
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There is no row or fewer than 2 draws, or a value is NaN, infinite or too large to sum.
    pub fn from_log_lik<'a>(
        criterion: Criterion,
        log_lik: impl AsArray<'a, f64, Ix2>,
    ) -> Result<Self> {
        let log_lik = log_lik.into();
        Ok(Self::new(criterion, points(criterion, log_lik, None)?, log_lik.nrows(), None))
    }

    /// As [`from_log_lik`](Self::from_log_lik), for draws that are Markov `chains` end to end.
    /// PSIS then allows for their relative efficiency.
    ///
    /// # Errors
    ///
    /// Those of `from_log_lik`, or the draws do not divide into that many chains of at least 4.
    pub fn from_chains<'a>(
        criterion: Criterion,
        log_lik: impl AsArray<'a, f64, Ix2>,
        chains: usize,
    ) -> Result<Self> {
        let log_lik = log_lik.into();
        let draws = log_lik.nrows();
        if chains == 0 || !draws.is_multiple_of(chains) || draws / chains < 4 {
            return Err(err!(
                Shape,
                "{draws} draws do not divide into {chains} equal chains of at least 4"
            ));
        }
        Ok(Self::new(criterion, points(criterion, log_lik, Some(chains))?, draws, None))
    }
}

/// Scores each column of `log_lik`.
fn points(
    criterion: Criterion,
    log_lik: ArrayView2<'_, f64>,
    chains: Option<usize>,
) -> Result<Vec<Point>> {
    /// Rows are gathered this many at a time, so that whole cache lines are used.
    const BLOCK: usize = 32;
    /// Fewer values than this do not pay for threads.
    const LARGE: usize = 1 << 18;

    let (draws, rows) = log_lik.dim();
    if draws < 2 || rows == 0 {
        return Err(err!(
            Shape,
            "the log likelihood has {draws} draws of {rows} rows: a score needs at least 2 \
             draws of 1 row"
        ));
    }
    let score_block =
        |(scorer, buffer): &mut (Scorer, Vec<f64>), first: usize| -> Result<Vec<Point>> {
            let block = log_lik.slice_axis(Axis(1), (first..rows.min(first + BLOCK)).into());
            let columns = by_column(block, buffer);
            columns
                .chunks(draws)
                .zip(first..)
                .map(|(values, row)| scorer.point(criterion, values, chains, row))
                .collect()
        };
    let blocks: Vec<_> = if log_lik.len() < LARGE {
        let mut scratch = Default::default();
        (0..rows).step_by(BLOCK).map(|first| score_block(&mut scratch, first)).collect()
    } else {
        (0..rows).into_par_iter().step_by(BLOCK).map_init(Default::default, score_block).collect()
    };
    // Taken in order, so that the error is that of the first bad row on any number of threads.
    Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The columns of `block` end to end, copied into `buffer` unless they already lie so.
fn by_column<'a, 'b: 'a>(block: ArrayView2<'b, f64>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    if let Some(columns) = block.reversed_axes().to_slice() {
        return columns;
    }
    const TILE: usize = 8;
    let draws = block.nrows();
    buffer.resize(block.len(), 0.0);
    let whole = draws - draws % TILE;
    for first in (0..whole).step_by(TILE) {
        let tile: [_; TILE] = std::array::from_fn(|offset| block.row(first + offset));
        for (index, column) in buffer.chunks_exact_mut(draws).enumerate() {
            column[first..first + TILE]
                .iter_mut()
                .zip(&tile)
                .for_each(|(to, draw)| *to = draw[index]);
        }
    }
    for draw in whole..draws {
        buffer
            .chunks_exact_mut(draws)
            .zip(block.row(draw))
            .for_each(|(column, &value)| column[draw] = value);
    }
    buffer
}
