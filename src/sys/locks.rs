//! Locks on files. The system releases a lock when the process that holds it dies.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use same_file::Handle;

use super::{files, native};

/// Whether some process holds an exclusive lock on the file.
pub fn is_held(path: &Path) -> bool {
    match files::open(path) {
        Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)),
        Err(error) => native::is_sharing_refused(&error),
    }
}

/// Takes an exclusive lock, held until the file is dropped.
pub fn take(path: &Path, patience: Duration) -> io::Result<File> {
    let deadline = Instant::now() + patience;
    loop {
        let file = files::append(path)?;
        let file = match file.try_lock() {
            Ok(()) => file,
            Err(TryLockError::WouldBlock) => queue_for(file, deadline)?,
            Err(TryLockError::Error(error)) => return Err(error),
        };
        // If the file was removed in the meantime, other processes lock the new file at that path, so try again.
        if is_still_at(&file, path).unwrap_or(false) {
            return Ok(file);
        }
        time_left(deadline)?;
    }
}

/// Blocks until the lock is free, because polling would let later processes take it first. A blocking lock has no time
/// limit, so a thread waits for it, and releases it if it comes after the deadline.
fn queue_for(file: File, deadline: Instant) -> io::Result<File> {
    let patience = time_left(deadline)?;
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(file.lock().map(|()| file))))?;
    receiver.recv_timeout(patience).map_err(|_| timed_out())?
}

fn time_left(deadline: Instant) -> io::Result<Duration> {
    deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)
}

fn timed_out() -> io::Error {
    io::Error::new(ErrorKind::TimedOut, "another process holds the lock")
}

/// Takes the lock of a file that exists, if it is free.
pub fn take_existing(path: &Path) -> Option<File> {
    let file = open_existing(path).ok()?;
    file.try_lock().ok()?;
    is_still_at(&file, path).ok()?.then_some(file)
}

fn is_still_at(file: &File, path: &Path) -> io::Result<bool> {
    // `Handle::from_path` would follow a symlink, and hang on a FIFO.
    Ok(Handle::from_file(file.try_clone()?)? == Handle::from_file(open_existing(path)?)?)
}

fn open_existing(path: &Path) -> io::Result<File> {
    native::own_file_options().append(true).open(path)
}
