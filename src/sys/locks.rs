//! Locks on files. The system frees each when its holder dies.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use super::files::{self, append, own_file};

/// Whether some process holds an exclusive lock on the file.
pub fn is_held(path: &Path) -> bool {
    files::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Takes an exclusive lock, held until the file is dropped.
pub fn take(path: &Path, patience: Duration) -> io::Result<File> {
    let (mut file, start) = (append(path)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) if is_at(&file, path) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            _ if start.elapsed() > patience => {
                return Err(io::Error::new(ErrorKind::TimedOut, "another process holds the lock"));
            }
            // It was removed meanwhile, and others lock the file that is there now.
            Ok(()) => file = append(path)?,
            // A crowd that asked every millisecond would starve the holder.
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1) + start.elapsed() / 32),
        }
    }
}

/// Takes the lock of a file that exists, if it is free.
pub fn take_existing(path: &Path) -> Option<File> {
    own_file().open(path).ok().filter(|file| file.try_lock().is_ok() && is_at(file, path))
}

fn is_at(file: &File, path: &Path) -> bool {
    let identity = |found: io::Result<fs::Metadata>| found.ok().map(|found| (found.dev(), found.ino()));
    identity(file.metadata()) == identity(path.symlink_metadata())
}
