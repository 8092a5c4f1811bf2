//! Gauss-Hermite quadrature against the standard Normal.

/// The nodes and weights that integrate every polynomial of degree below `2 * count` exactly.
pub(super) fn gauss_hermite(count: usize) -> Vec<(f64, f64)> {
    // The roots of each polynomial lie between those of the next, and all are within this of 0.
    let reach = 2.0 * (count as f64).sqrt();
    let mut roots: Vec<f64> = Vec::new();
    for degree in 1..=count {
        let ends = [&[-reach], &roots[..], &[reach]].concat();
        roots = ends.windows(2).map(|pair| root_between(degree, pair[0], pair[1])).collect();
    }
    let weight = |x: f64| 1.0 / (count as f64 * hermite(count - 1, x).powi(2));
    roots.into_iter().map(|x| (x, weight(x))).collect()
}

/// The Hermite polynomial that has mean square 1 under the standard Normal.
fn hermite(degree: usize, x: f64) -> f64 {
    let mut previous = 0.0;
    let mut current = 1.0;
    for k in (0..degree).map(|k| k as f64) {
        (previous, current) = (current, (x * current - k.sqrt() * previous) / (k + 1.0).sqrt());
    }
    current
}

/// Bisects until the ends are as close as numbers of their size can be.
fn root_between(degree: usize, mut lo: f64, mut hi: f64) -> f64 {
    let sign_at_lo = hermite(degree, lo).signum();
    for _ in 0..f64::MANTISSA_DIGITS + 2 {
        let middle = lo.midpoint(hi);
        match hermite(degree, middle) * sign_at_lo {
            0.0 => return middle,
            0.0.. => lo = middle,
            _ => hi = middle,
        }
    }
    lo.midpoint(hi)
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_normal_s_moments_are_exact() {
        assert_eq!(gauss_hermite(1), [(0.0, 1.0)]);
        for count in [3, 10, 32] {
            let nodes = gauss_hermite(count);
            let moment = |power| nodes.iter().map(|(x, w)| w * x.powi(power)).sum::<f64>();
            for (power, want) in [(0, 1.0), (2, 1.0), (4, 3.0)] {
                assert_relative_eq!(moment(power), want, max_relative = 1e-12);
            }
        }
        let mean: f64 = gauss_hermite(32).iter().map(|(x, w)| w * (3.0 * x).exp()).sum();
        assert_relative_eq!(mean, 4.5_f64.exp(), max_relative = 1e-10);
    }
}
