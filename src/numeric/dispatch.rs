//! The choice of instruction set, made at run time.

use pulp::{Arch, WithSimd};

/// Runs `op` with the widest vectors that the processor has.
#[inline(always)]
pub(crate) fn dispatch<Op: WithSimd>(op: Op) -> Op::Output {
    #[cfg(test)]
    let arch = FORCED.get().unwrap_or_default();
    #[cfg(not(test))]
    let arch = Arch::new();
    arch.dispatch(op)
}

#[cfg(test)]
thread_local! {
    static FORCED: std::cell::Cell<Option<Arch>> = const { std::cell::Cell::new(None) };
}

/// Runs `body` once for each instruction set of this machine, with [`dispatch`] on this thread
/// forced to use it.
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
    for arch in sets.into_iter().flatten() {
        FORCED.set(Some(arch));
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

    #[test]
    fn forcing_runs_from_scalar_to_the_widest_set_and_is_undone() {
        let mut widths = Vec::new();
        on_each_instruction_set(|| widths.push(dispatch(Width)));
        assert_eq!(widths[0], 1);
        assert!(widths.is_sorted_by(|a, b| a < b));
        assert_eq!(widths.last(), Some(&Arch::new().dispatch(Width)));
        assert!(FORCED.get().is_none());
    }
}
