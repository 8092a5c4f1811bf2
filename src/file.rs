//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::error::{Error, Result, err};

/// Where [`Draws::write_csv`](crate::Draws::write_csv) writes: a path, or `&mut` any writer.
///
/// A file at the path is replaced only once the new one is complete.
pub trait Destination: sealed::Sealed {}

impl<T: sealed::Sealed> Destination for T {}

mod sealed {
    use super::{Result, Write};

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
    let attempt = || {
        // A rename would replace a link, where a plain write goes through it.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(err!(Io, "cannot write the file: something other than a file is there"));
        }
        let (mut file, temporary) = create_beside(&target).map_err(cannot_write)?;
        let finish = || {
            old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))
                .map_err(cannot_write)?;
            write(&mut file)?;
            file.sync_all().map_err(cannot_write)?;
            drop(file);
            fs::rename(&temporary, &target).map_err(cannot_write)
        };
        finish().inspect_err(|_| _ = fs::remove_file(&temporary))
    };
    attempt().map_err(|error| error.reworded(|message| format!("{}: {message}", path.display())))
}

/// A new file that no other thread or process has.
fn create_beside(target: &Path) -> io::Result<(File, PathBuf)> {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    loop {
        let name = format!(".rethinking-{}-{}.tmp", std::process::id(), NEXT.fetch_add(1, Relaxed));
        let path = target.parent().unwrap_or(target).join(name);
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            file => return Ok((file?, path)),
        }
    }
}

pub(crate) fn cannot_write(error: impl std::fmt::Display) -> Error {
    err!(Io, "cannot write the file: {error}")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(name: &str) -> PathBuf {
        let path = std::env::temp_dir().join(format!("rethinking-{name}-{}", std::process::id()));
        fs::create_dir_all(&path).unwrap();
        path
    }

    fn put(path: &Path, text: &str) -> Result<()> {
        replace(path, |out| out.write_all(text.as_bytes()).map_err(cannot_write))
    }

    #[test]
    fn a_failure_midway_leaves_the_old_file_and_nothing_else() {
        let folder = folder("midway");
        let path = folder.join("file");
        put(&path, "old").unwrap();
        let failed = replace(&path, |out| {
            out.write_all(b"half").unwrap();
            Err(cannot_write("the disk is full"))
        });
        assert!(failed.unwrap_err().to_string().ends_with("file: the disk is full"));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert!(put(&folder, "new").unwrap_err().to_string().contains("other than a file"));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        fs::remove_dir_all(folder).unwrap();
    }

    #[cfg(unix)]
    #[test]
    fn a_link_stays_a_link_and_a_private_file_stays_private() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = folder("link");
        let (path, link) = (folder.join("file"), folder.join("link"));
        put(&path, "old").unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        symlink(&path, &link).unwrap();
        put(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
        fs::remove_dir_all(folder).unwrap();
    }
}
