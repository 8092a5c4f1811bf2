//! Look-ups by name or by handle.

use std::borrow::Cow;

use super::Model;
use crate::error::Result;
use crate::expr::{Defined, Entry, Handle, Param, Vector};

/// What a look-up takes: a name such as `"beta"` or `"a[oak]"`, or a handle from the builder.
/// A handle holds for every fit of its model.
pub trait Key: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        /// The name, where draws that came from no model have `None`.
        fn name(&self, model: Option<&super::Model>) -> crate::Result<std::borrow::Cow<'_, str>>;
    }
}

fn name_of(handle: Handle, model: Option<&Model>) -> Result<String> {
    let empty = super::Spec::default();
    Ok(model.map_or(&empty, |model| &model.0).line(handle)?.name.clone())
}

macro_rules! keys {
    ($($Type:ty => |$key:ident, $model:pat_param| $name:expr,)*) => {$(
        impl Key for $Type {}

        impl sealed::Sealed for $Type {
            fn name(&self, $model: Option<&Model>) -> Result<Cow<'_, str>> {
                let $key = self;
                Ok($name.into())
            }
        }
    )*};
}

keys! {
    str => |name, _| name,
    String => |name, _| name,
    Param => |param, model| name_of(param.0, model)?,
    Defined => |defined, model| name_of(defined.0, model)?,
    Vector => |vector, model| name_of(vector.0, model)?,
    Entry => |entry, model| format!("{}[{}]", name_of(entry.0, model)?, entry.1),
}

impl<K: Key + ?Sized> Key for &K {}

impl<K: Key + ?Sized> sealed::Sealed for &K {
    fn name(&self, model: Option<&Model>) -> Result<Cow<'_, str>> {
        (**self).name(model)
    }
}
