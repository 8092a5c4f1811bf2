//! Look-ups by name or by handle.

use super::{Model, Spec};
use crate::error::Result;
use crate::expr::{Defined, Entry, Handle, NamedArray, Param, Vector};

/// What a look-up takes: a name such as `"beta"` or `"a[oak]"`, or a handle from the builder.
/// A handle holds for every fit of its model.
pub trait Key: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn owned_key(&self) -> super::OwnedKey;
    }
}

/// A key that can be kept until its model is known.
#[derive(Clone, Debug)]
pub struct OwnedKey {
    handle: Option<Handle>,
    /// The name, or what follows the handle's name.
    text: String,
}

impl OwnedKey {
    /// The name, where draws that came from no model have `None`.
    pub(crate) fn name(&self, model: Option<&Model>) -> Result<String> {
        let empty = Spec::default();
        let line = self
            .handle
            .map(|handle| model.map_or(&empty, |model| &model.0).line(handle))
            .transpose()?;
        Ok([line.map_or("", |line| &line.name), &self.text].concat())
    }
}

macro_rules! keys {
    ($($Type:ty => |$key:ident| $handle:expr, $text:expr;)*) => {$(
        impl Key for $Type {}

        impl sealed::Sealed for $Type {
            fn owned_key(&self) -> OwnedKey {
                let $key = self;
                OwnedKey { handle: $handle, text: $text.into() }
            }
        }
    )*};
}

keys! {
    str => |name| None, name;
    String => |name| None, name;
    Param => |param| Some(param.0), "";
    Defined => |defined| Some(defined.0), "";
    NamedArray => |array| Some(array.0), "";
    Vector => |vector| Some(vector.0), "";
    Entry => |entry| Some(entry.0), format!("[{}]", entry.1);
}

impl<K: Key + ?Sized> Key for &K {}

impl<K: Key + ?Sized> sealed::Sealed for &K {
    fn owned_key(&self) -> OwnedKey {
        (**self).owned_key()
    }
}
