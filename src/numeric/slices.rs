//! Vector kernels on whole slices, for callers that hold no instruction set of their own.

use pulp::{Simd, WithSimd};

use super::{block, dispatch, math};

/// Defines functions that apply their namesakes in [`math`] to a slice, in place.
macro_rules! in_place {
    ($($name:ident),*) => {$(
        pub(crate) fn $name(values: &mut [f64]) {
            struct Apply<'a>(&'a mut [f64]);

            impl WithSimd for Apply<'_> {
                type Output = ();

                #[inline(always)]
                fn with_simd<S: Simd>(self, simd: S) {
                    let (vectors, rest) = S::as_mut_simd_f64s(self.0);
                    for vector in vectors {
                        *vector = math::$name(simd, *vector);
                    }
                    let last = math::$name(simd, simd.partial_load_f64s(rest));
                    simd.partial_store_f64s(rest, last);
                }
            }

            dispatch(Apply(values));
        }
    )*};
}

in_place!(exp, exp_m1, ln, ln_1p);

pub(crate) fn dot(x: &[f64], y: &[f64]) -> f64 {
    struct Dot<'a>(&'a [f64], &'a [f64]);

    impl WithSimd for Dot<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            block::dot(simd, self.0, self.1)
        }
    }

    dispatch(Dot(x, y))
}

pub(crate) fn sum(x: &[f64]) -> f64 {
    struct Sum<'a>(&'a [f64]);

    impl WithSimd for Sum<'_> {
        type Output = f64;

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            block::sum(simd, self.0)
        }
    }

    dispatch(Sum(x))
}

/// `factors` has one number for all the `values`, or one for each.
pub(crate) fn add_products(sums: &mut [f64], factors: &[f64], values: &[f64]) {
    struct Add<'a>(&'a mut [f64], &'a [f64], &'a [f64]);

    impl WithSimd for Add<'_> {
        type Output = ();

        /// The compiler makes vector loops of these.
        #[inline(always)]
        fn with_simd<S: Simd>(self, _: S) {
            let Self(sums, factors, values) = self;
            let values = &values[..sums.len()];
            if let &[shared] = factors {
                for k in 0..sums.len() {
                    sums[k] += shared * values[k];
                }
                return;
            }
            let factors = &factors[..sums.len()];
            for k in 0..sums.len() {
                sums[k] += factors[k] * values[k];
            }
        }
    }

    dispatch(Add(sums, factors, values));
}
