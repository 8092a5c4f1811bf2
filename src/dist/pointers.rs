//! A box or a reference is the distribution that it points to, so one can be chosen at run time.

use super::dist::Dist;
use super::distribution::sealed::Sealed;
use super::distribution::{Continuous, Distribution};

macro_rules! pointers {
    ($($Pointer:ty),*) => {$(
        impl<T: Sealed + ?Sized> Sealed for $Pointer {
            fn dist(&self) -> &Dist {
                T::dist(self)
            }
        }

        impl<T: Distribution + ?Sized> Distribution for $Pointer {}
        impl<T: Continuous + ?Sized> Continuous for $Pointer {}
    )*};
}
pointers!(Box<T>, &T);
