//! The name of a column, as a value that is `Copy` and borrows nothing.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

/// The longest name, in bytes, that a [`Col`] holds in itself.
const INLINE: usize = 126;

/// A column of whichever table the expression meets, from [`col`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Col<'a>(Name, PhantomData<&'a str>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Inline { len: u8, bytes: [u8; INLINE] },
    Interned(&'static str),
}

/// The column called `name`. In [`Draws::derive`](crate::Draws::derive), the quantity so called.
///
/// ```
/// use rethinking::prelude::*;
///
/// let doses: Vec<_> = (1..=3).map(|day| col(&format!("dose{day}"))).collect();
/// let data = Data::from_columns([("dose1", [1]), ("dose2", [2]), ("dose3", [4])])?;
/// assert_eq!(data.derive("all", doses.into_iter().sum::<Expr>())?.numbers("all")?[0], 7.0);
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn col(name: &str) -> Col<'static> {
    let mut bytes = [0; INLINE];
    let Some(start) = bytes.get_mut(..name.len()) else {
        return Col(Name::Interned(intern(name)), PhantomData);
    };
    start.copy_from_slice(name.as_bytes());
    Col(Name::Inline { len: name.len() as u8, bytes }, PhantomData)
}

/// The one copy of a long name, which is kept until the program ends.
fn intern(name: &str) -> &'static str {
    use std::collections::BTreeSet;

    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}

impl Col<'_> {
    pub(crate) fn name(&self) -> &str {
        match &self.0 {
            Name::Inline { len, bytes } => {
                str::from_utf8(&bytes[..usize::from(*len)]).expect("the bytes are those of a `str`")
            }
            Name::Interned(name) => name,
        }
    }
}

impl fmt::Debug for Col<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Col").field(&self.name()).finish()
    }
}
