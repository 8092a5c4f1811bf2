//! Reading a file as text, and writing one whole or not at all.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, err};

/// Where [`Draws::write_csv`](crate::Draws::write_csv) and its like write: a path, or `&mut` any
/// writer.
///
/// A file at the path is replaced only once the new one is complete.
pub trait Destination: sealed::Sealed {}

impl<T: sealed::Sealed> Destination for T {}

mod sealed {
    use std::io::Write;

    use crate::error::Result;

    pub trait Sealed {
        fn receive(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()>;
    }
}

impl<W: Write + ?Sized> sealed::Sealed for &mut W {
    fn receive(mut self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        write(&mut self)
    }
}

macro_rules! paths {
    ($([$($generics:tt)*] $Type:ty;)+) => {$(
        impl<$($generics)*> sealed::Sealed for $Type {
            fn receive(self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
                replace(self.as_ref(), write)
            }
        }
    )+};
}
paths! {
    [P: AsRef<Path> + ?Sized] &P;
    [] PathBuf;
    [] String;
}

/// Fills a temporary file beside `path` and renames it, so that a reader, or the disk after a
/// crash, has the old file or the new one. `write` does its own buffering.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    write_and_rename(path, write).map_err(|error| error.within(path.display()))
}

fn write_and_rename(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // A rename would replace a link, where a plain write goes through it.
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(err!(Io, "cannot write the file: something other than a file is there"));
    }
    // `create_new` gives the permissions of any new file, where tempfile's own would be private.
    let mut temporary = tempfile::Builder::new()
        .make_in(target.parent().unwrap_or(&target), |path| File::create_new(path))
        .map_err(cannot_write)?;
    let file = temporary.as_file_mut();
    if let Some(old) = old {
        file.set_permissions(old.permissions()).map_err(cannot_write)?;
    }
    write(file)?;
    file.sync_all().map_err(cannot_write)?;
    temporary.persist(&target).map_err(|failure| cannot_write(failure.error))?;
    Ok(())
}

pub(crate) fn cannot_write(error: impl Into<io::Error>) -> Error {
    let error = error.into();
    err!(Io, "cannot write the file: {error}").caused_by(error)
}

pub(crate) fn cannot_read(error: impl Into<io::Error>) -> Error {
    let error = error.into();
    err!(Io, "cannot read the file: {error}").caused_by(error)
}

/// The text of a file of at most `limit` bytes.
pub(crate) fn read_text(path: &Path, limit: u64) -> Result<String> {
    let file = File::open(path).map_err(cannot_read)?;
    check_size(file.metadata().map_err(cannot_read)?.len(), limit)?;
    text_of(file, limit)
}

/// The text of a stream of at most `limit` bytes of UTF-8, without any byte-order mark.
pub(crate) fn text_of(reader: impl Read, limit: u64) -> Result<String> {
    let mut bytes = Vec::new();
    reader.take(limit + 1).read_to_end(&mut bytes).map_err(cannot_read)?;
    check_size(bytes.len() as u64, limit)?;
    let mut text = String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        err!(Format, "line {line} is not UTF-8 text; save the file as UTF-8")
    })?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

fn check_size(bytes: u64, limit: u64) -> Result<()> {
    if bytes <= limit {
        return Ok(());
    }
    Err(err!(
        Limit,
        "the file is larger than the limit of {} GiB; save only the data that the model uses",
        limit >> 30
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn put(path: &Path, text: &str) -> Result<()> {
        replace(path, |out| out.write_all(text.as_bytes()).map_err(cannot_write))
    }

    #[test]
    fn a_failure_midway_leaves_the_old_file_and_nothing_else() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let path = folder.join("file");
        put(&path, "old").unwrap();
        let failed = replace(&path, |out| {
            out.write_all(b"half").unwrap();
            Err(cannot_write(io::Error::other("the disk is full")))
        });
        assert!(failed.unwrap_err().to_string().ends_with("file: the disk is full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert!(put(folder, "new").unwrap_err().to_string().contains("other than a file"));
        assert_eq!(fs::read_dir(folder).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_and_a_private_file_stays_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let temporary = tempfile::tempdir().unwrap();
        let folder = temporary.path();
        let path = folder.join("file");
        let link = folder.join("link");
        put(&path, "old").unwrap();
        let plain = File::create(folder.join("plain")).unwrap().metadata().unwrap();
        assert_eq!(fs::metadata(&path).unwrap().permissions(), plain.permissions());
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&path, &link).unwrap();
        put(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }
}
