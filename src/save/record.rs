//! Reads a record of any version, from formats that name its fields and from those that do not.
//!
//! A format with no names, such as postcard or bincode, cannot tell that a field is absent. So every
//! field is always written, a new variant of an enum goes last, and the version says what follows it.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Its own `Deserialize` reads fields by name.
pub(super) trait Record<'de>: Deserialize<'de> {
    const NAME: &'static str;
    const EXPECTED: &'static str;
    /// Those of the newest version.
    const FIELDS: &'static [&'static str];

    fn in_order<A: SeqAccess<'de>>(fields: InOrder<A>) -> Result<Self, A::Error>;
}

pub(super) fn read<'de, R: Record<'de>, D: Deserializer<'de>>(from: D) -> Result<R, D::Error> {
    from.deserialize_struct(R::NAME, R::FIELDS, AnyFormat(PhantomData))
}

/// Fields that have no names.
pub(super) struct InOrder<A>(A);

impl<'de, A: SeqAccess<'de>> InOrder<A> {
    pub(super) fn next<T: Deserialize<'de>>(&mut self, name: &'static str) -> Result<T, A::Error> {
        self.0.next_element()?.ok_or_else(|| de::Error::missing_field(name))
    }
}

struct AnyFormat<R>(PhantomData<R>);

impl<'de, R: Record<'de>> Visitor<'de> for AnyFormat<R> {
    type Value = R;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(R::EXPECTED)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<R, A::Error> {
        R::deserialize(MapAccessDeserializer::new(map))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<R, A::Error> {
        R::in_order(InOrder(seq))
    }
}
