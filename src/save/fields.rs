//! Fields with a spelling of their own, which are checked as soon as they are read.

use std::fmt;

use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The version that is written, and the newest that is read.
const VERSION: u64 = 2;

/// What a record holds: draws, or else a fit.
pub(super) struct Format<const DRAWS: bool>;

impl<const DRAWS: bool> Format<DRAWS> {
    const NAME: &str = if DRAWS { "rethinking draws" } else { "rethinking fit" };
}

impl<const DRAWS: bool> Serialize for Format<DRAWS> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Self::NAME)
    }
}

impl<'de, const DRAWS: bool> Deserialize<'de> for Format<DRAWS> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fault = match &String::deserialize(deserializer)?[..] {
            name if name == Self::NAME => return Ok(Self),
            Format::<true>::NAME => "it holds draws, not a fit; load it as `Draws`",
            Format::<false>::NAME => "it holds a fit, not draws; load it as a `Fit`",
            _ => "it holds neither a fit nor draws, going by its `format`",
        };
        Err(de::Error::custom(fault))
    }
}

/// It is written ahead of the contents, so a newer record is refused before they are misread.
pub(super) struct Version(pub(super) u64);

impl Version {
    pub(super) const CURRENT: Self = Self(VERSION);
}

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.0)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u64::deserialize(deserializer)? {
            0 => Err(de::Error::custom("there is no version 0 of the format")),
            known @ 1..=VERSION => Ok(Self(known)),
            newer => Err(de::Error::custom(format!(
                "it has version {newer} of the format, which is newer than this release's {VERSION}; update `rethinking`"
            ))),
        }
    }
}

/// A number that may be infinite. JSON has none such, so in text they are `"Inf"` and `"-Inf"`.
#[derive(Clone, Copy)]
pub(super) struct Extended(pub(super) f64);

impl Serialize for Extended {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.0, serializer.is_human_readable()) {
            (f64::INFINITY, true) => serializer.serialize_str("Inf"),
            (f64::NEG_INFINITY, true) => serializer.serialize_str("-Inf"),
            (number, _) => serializer.serialize_f64(number),
        }
    }
}

impl<'de> Deserialize<'de> for Extended {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Spelling).map(Self)
        } else {
            f64::deserialize(deserializer).map(Self)
        }
    }
}

struct Spelling;

impl<'de> Visitor<'de> for Spelling {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, \"Inf\" or \"-Inf\"")
    }

    fn visit_f64<E>(self, number: f64) -> Result<f64, E> {
        Ok(number)
    }

    fn visit_i64<E>(self, number: i64) -> Result<f64, E> {
        Ok(number as f64)
    }

    fn visit_u64<E>(self, number: u64) -> Result<f64, E> {
        Ok(number as f64)
    }

    /// With its feature `arbitrary_precision`, which any crate in a build may turn on, serde_json
    /// hands a number over as a map that holds its digits.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<f64, A::Error> {
        match map.next_entry::<String, String>()? {
            Some((key, digits)) if key == "$serde_json::private::Number" => {
                digits.parse().map_err(de::Error::custom)
            }
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        match text {
            "Inf" => Ok(f64::INFINITY),
            "-Inf" => Ok(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
