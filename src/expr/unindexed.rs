//! What the compiler says when a vector parameter is used with no index.
//!
//! None of these impls can ever apply. They are there so that the unmet bound is [`Indexed`], whose
//! message is ours to write.

use std::ops;

use super::{Expr, Vector};

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "a vector parameter needs an index before it is used in an expression",
    label = "this uses a whole vector",
    note = "write `a.by(\"column\")` for the entry of each row's group, or `a.entry(label)` for one entry"
)]
pub trait Indexed {}

impl From<Vector> for Expr
where
    for<'a> &'a Vector: Indexed,
{
    fn from(_: Vector) -> Self {
        unreachable!("nothing is `Indexed`")
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident),*) => {$(
        impl<R: Indexed> ops::$Trait<R> for Vector {
            type Output = Expr;
            fn $method(self, _: R) -> Expr {
                unreachable!("nothing is `Indexed`")
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);
