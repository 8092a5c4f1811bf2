//! The choice of instruction set, made at run time.

use pulp::{Arch, WithSimd};

/// Runs `op` with the widest vectors that the processor has.
#[inline(always)]
pub(crate) fn dispatch<Op: WithSimd>(op: Op) -> Op::Output {
    #[cfg(test)]
    match FORCED.get() {
        Some(Forced::Native(arch)) => return arch.dispatch(op),
        Some(Forced::Unfused) => return op.with_simd(pulp::Scalar256b),
        None => {}
    }
    Arch::new().dispatch(op)
}

#[cfg(test)]
#[derive(Clone, Copy)]
enum Forced {
    Native(Arch),
    /// Vectors with no fused multiply-add, as WebAssembly has.
    Unfused,
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Forced>> = const { std::cell::Cell::new(None) };
}

/// Runs `body` once for each instruction set of this machine, and once for vectors with no fused
/// multiply-add, with [`dispatch`] on this thread forced to use it.
#[cfg(test)]
pub(crate) fn on_each_instruction_set(mut body: impl FnMut()) {
    let sets = [
        Some(Arch::Scalar),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V3::try_new().map(Arch::V3),
        #[cfg(target_arch = "x86_64")]
        pulp::x86::V4::try_new().map(Arch::V4),
        #[cfg(target_arch = "aarch64")]
        pulp::aarch64::Neon::try_new().map(Arch::Neon),
    ];
    let before = FORCED.get();
    for forced in sets.into_iter().flatten().map(Forced::Native).chain([Forced::Unfused]) {
        FORCED.set(Some(forced));
        body();
    }
    FORCED.set(before);
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Width;

    impl WithSimd for Width {
        type Output = usize;

        fn with_simd<S: pulp::Simd>(self, _: S) -> usize {
            S::F64_LANES
        }
    }

    /// The square of `1 + 2^-30` less its rounded self, which only a fused operation keeps.
    struct Residue;

    impl WithSimd for Residue {
        type Output = f64;

        fn with_simd<S: pulp::Simd>(self, simd: S) -> f64 {
            let x = 1.0 + 2f64.powi(-30);
            crate::numeric::lanes::Lanes::splat(simd, x).mul_add(x, -(x * x)).sum()
        }
    }

    #[test]
    fn the_last_set_does_not_fuse() {
        let mut last = f64::NAN;
        on_each_instruction_set(|| last = dispatch(Residue));
        assert_eq!(last, 0.0);
        assert_eq!(Residue.with_simd(pulp::Scalar128b), 2f64.powi(-59));
    }

    #[test]
    fn forcing_runs_from_scalar_to_the_widest_set_and_is_undone() {
        let mut widths = Vec::new();
        on_each_instruction_set(|| widths.push(dispatch(Width)));
        assert_eq!(widths.pop(), Some(4));
        assert_eq!(widths[0], 1);
        assert!(widths.is_sorted_by(|a, b| a < b));
        assert_eq!(widths.last(), Some(&Arch::new().dispatch(Width)));
        assert!(FORCED.get().is_none());
    }
}
