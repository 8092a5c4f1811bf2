//! Saving and loading. Files and serde both go through one record, which is checked on the way in.
//! The format is described in `docs/saving.md`.

mod column;
mod draws;
mod fields;
mod fit;
mod history;
mod inputs;
mod model;
mod precision;
mod record;
mod tables;

use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use serde_json::error::Category;

use crate::draws::Draws;
use crate::error::{Error, ErrorKind, Result, err};
use crate::file;
use crate::infer::Fit;
use draws::SavedDraws;
use fit::SavedFit;

impl Fit {
    /// Saves the fit as JSON, with all that it needs to predict. That is none of its rows of data,
    /// except for a series or a Gaussian process, whose predictions read them.
    ///
    /// A file at `path` is replaced only once the new one is complete. To keep a fit anywhere else,
    /// use its `Serialize` and `Deserialize`, which have the same form and the same checks.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
    /// let model = Model::parse("y ~ dnorm(a + b * center(x), 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
    /// let fit = map(&model, &data)?;
    /// # let path = std::env::temp_dir().join(format!("rethinking-fit-{}.json", std::process::id()));
    /// fit.save(&path)?;
    ///
    /// let new = Data::from_columns([("x", [2.5])])?;
    /// let predict = |fit: &Fit| sim(&sample_mvn(fit, 1000, 42)?, "y", &new, 42)?.matrix();
    /// assert_eq!(predict(&Fit::load(&path)?)?, predict(&fit)?);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), &SavedFit::of(self)?)
    }

    /// Loads a fit from [`save`](Self::save), which has an example.
    ///
    /// Its model is a new one, so look parameters up by name and not by handle. Having no data, it
    /// cannot serve [`sample_importance`](crate::sample_importance).
    ///
    /// # Errors
    ///
    /// The file cannot be read; is cut short, inconsistent, of a newer version or not a fit; or is
    /// past the [`limits`](crate::limits).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), SavedFit::restore)
    }
}

impl Draws {
    /// Saves the draws as JSON, with their model, derived quantities and reasons for doubt, and no
    /// rows of data, except for a series or a Gaussian process, whose predictions read them.
    ///
    /// A file at `path` is replaced only once the new one is complete. To keep draws anywhere else,
    /// use their `Serialize` and `Deserialize`, which have the same form and the same checks.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
    /// # let path = std::env::temp_dir().join(format!("rethinking-draws-{}.json", std::process::id()));
    /// post.save(&path)?;
    /// assert_eq!(Draws::load(&path)?.get("p")?, post.get("p")?);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), &SavedDraws::of(self)?)
    }

    /// Loads draws from [`save`](Self::save), which has an example.
    ///
    /// Their model is a new one, so look quantities up by name and not by handle.
    ///
    /// # Errors
    ///
    /// The file cannot be read; is cut short, inconsistent, of a newer version or not of draws; or
    /// is past the [`limits`](crate::limits).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        read(path.as_ref(), SavedDraws::restore)
    }
}

macro_rules! through_record {
    ($($Type:ident => $Saved:ident;)+) => {$(
        impl Serialize for $Type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $Saved::of(self).map_err(ser::Error::custom)?.serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $Type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let restored = $Saved::deserialize(deserializer)?.restore();
                restored.map_err(|error| de::Error::custom(inconsistent(error)))
            }
        }
    )+};
}
through_record! {
    Fit => SavedFit;
    Draws => SavedDraws;
}

fn write(path: &Path, record: &impl Serialize) -> Result<()> {
    file::replace(path, |out| {
        let mut out = BufWriter::with_capacity(1 << 16, out);
        serde_json::to_writer(&mut out, record).map_err(file::cannot_write)?;
        writeln!(out).and_then(|()| out.flush()).map_err(file::cannot_write)
    })
}

/// Reads as a stream, so that a large file of the wrong sort is refused at its first bytes.
fn read<S: DeserializeOwned, T>(path: &Path, restore: impl FnOnce(S) -> Result<T>) -> Result<T> {
    let record = File::open(path)
        .map_err(serde_json::Error::io)
        .and_then(|file| serde_json::from_reader(BufReader::with_capacity(1 << 16, file)));
    record
        .map_err(|error| match error.classify() {
            Category::Io => file::cannot_read(error),
            Category::Eof => err!(Format, "the file is truncated ({error}); copy or save it again"),
            Category::Syntax => err!(Format, "the file is not JSON, as a saved one is: {error}"),
            Category::Data => err!(Format, "the file cannot be loaded: {error}"),
        })
        .and_then(|record| restore(record).map_err(inconsistent))
        .map_err(|error| error.within(path.display()))
}

/// Short of a limit, whatever is wrong with a record is a fault of its format.
fn inconsistent(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Limit => error,
        _ => err!(Format, "what was saved is inconsistent: {error}").naming(error.names()),
    }
}
