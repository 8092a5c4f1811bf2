//! Autocovariances averaged over chains: lag by lag while few are needed, and by FFT once many are.

use rustfft::algorithm::Radix4;
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection, Length};

use crate::numeric::slices::dot;

/// The transform costs about as much as this many lags.
const DIRECT_LAGS: usize = 128;

/// A series with more than this correlation at the `EARLY_LAG` will need more lags than that.
const SLOW_CORRELATION: f64 = 0.6;
const EARLY_LAG: usize = 16;

/// The autocovariances of one series of centred chains.
#[derive(Default)]
pub(super) struct Autocovariance {
    /// The sum of products at every lag, or nothing before the transform is needed.
    products: Vec<f64>,
    /// Kept from series to series, since it takes longer to make than to run. rustfft's planner
    /// would compile an algorithm for every size, which is a sixth of this crate's build.
    transform: Option<Radix4<f64>>,
}

impl Autocovariance {
    /// Forgets the series.
    pub(super) fn clear(&mut self) {
        self.products.clear();
    }

    /// The mean autocovariance, with divisor `length`, of centred `chains` that lie end to end.
    pub(super) fn at(&mut self, lag: usize, chains: &[f64], length: usize) -> f64 {
        let direct = |lag| -> f64 {
            chains.chunks(length).map(|chain| dot(&chain[..length - lag], &chain[lag..])).sum()
        };
        let is_slow = || lag == EARLY_LAG && direct(lag) > SLOW_CORRELATION * direct(0);
        if self.products.is_empty() && (lag >= DIRECT_LAGS || is_slow()) {
            // Zeros keep the end of a chain from wrapping round to its start.
            let size = (2 * length).next_power_of_two();
            let kept = self.transform.take().filter(|transform| transform.len() == size);
            let transform = kept.unwrap_or_else(|| Radix4::new(size, FftDirection::Forward));
            self.products = products_at_all_lags(&transform, chains, length);
            self.transform = Some(transform);
        }
        self.products.get(lag).copied().unwrap_or_else(|| direct(lag)) / chains.len() as f64
    }
}

/// The transform of the chains' total power spectrum (Wiener and Khinchin). Two chains go in as the
/// real and imaginary parts of one series, whose products have the sum of theirs as their real part.
fn products_at_all_lags(transform: &Radix4<f64>, chains: &[f64], length: usize) -> Vec<f64> {
    let size = transform.len();
    let mut power = vec![Complex::ZERO; size];
    let mut series = vec![Complex::ZERO; size];
    let mut scratch = vec![Complex::ZERO; transform.get_inplace_scratch_len()];
    for pair in chains.chunks(2 * length) {
        let (first, second) = pair.split_at(length);
        series.fill(Complex::ZERO);
        series.iter_mut().zip(first).for_each(|(own, &x)| own.re = x);
        series.iter_mut().zip(second).for_each(|(own, &x)| own.im = x);
        transform.process_with_scratch(&mut series, &mut scratch);
        for (total, frequency) in power.iter_mut().zip(&series) {
            total.re += frequency.norm_sqr();
        }
    }
    // The power is real, so either direction gives the same real part.
    transform.process_with_scratch(&mut power, &mut scratch);
    power[..length].iter().map(|product| product.re / size as f64).collect()
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    #[test]
    fn every_lag_agrees_with_a_plain_sum() {
        let mut rng = stream(1, "autocovariance", 0);
        for (count, length) in [(2, 300), (3, 200), (8, 512), (10, 777)] {
            let chains: Vec<_> = (0..count * length).map(|_| rng.random_range(-1.0..1.0)).collect();
            let mut autocovariance = Autocovariance::default();
            for lag in 0..length {
                let pairs = chains.chunks(length).flat_map(|chain| chain.iter().zip(&chain[lag..]));
                let expected = pairs.map(|(a, b)| a * b).sum::<f64>() / chains.len() as f64;
                assert_abs_diff_eq!(
                    autocovariance.at(lag, &chains, length),
                    expected,
                    epsilon = 1e-14
                );
            }
        }
    }
}
