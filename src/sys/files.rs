//! Bounded reads, atomic writes and locks.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustix::fs::{Access, OFlags};

pub const PRIVATE: u32 = 0o600;
pub const READABLE: u32 = 0o644;
pub const PROGRAM: u32 = 0o755;

/// Opens a regular file. A FIFO in its place is an error rather than a hang.
pub fn open(path: &Path) -> io::Result<File> {
    let file = never_blocking().read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

/// Reads a regular file of at most `limit` bytes. A larger one fails, unread, with `FileTooLarge`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_open(open(path)?, limit)
}

pub fn read_open(file: File, limit: u64) -> io::Result<Vec<u8>> {
    match file.metadata()?.len() {
        size if size > limit => Err(too_large(limit)),
        _ => read_stream(file, limit),
    }
}

pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

fn too_large(limit: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("larger than {} MB", limit / 1_000_000))
}

/// Replaces a file, so that a reader or a crash finds the old content or the new.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(make_parent(path)?)?;
    draft.write_all(content)?;
    draft.as_file().set_permissions(Permissions::from_mode(mode))?;
    draft.as_file().sync_data()?;
    draft.persist(path)?;
    Ok(())
}

/// Opens a private file for appending, and makes it if need be.
pub fn append(path: &Path) -> io::Result<File> {
    make_parent(path)?;
    never_blocking().create(true).append(true).mode(PRIVATE).open(path)
}

/// Takes an exclusive lock, held until the file is dropped.
pub fn lock(path: &Path, patience: Duration) -> io::Result<File> {
    let (file, deadline) = (append(path)?, Instant::now() + patience);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if Instant::now() > deadline => {
                return Err(io::Error::new(ErrorKind::TimedOut, "another process holds the lock"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

fn never_blocking() -> OpenOptions {
    let mut options = File::options();
    options.custom_flags(OFlags::NONBLOCK.bits() as i32);
    options
}

fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().ok_or(ErrorKind::InvalidInput)?;
    DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
    Ok(parent)
}

/// The path with the symlinks in its existing part followed.
pub fn resolve(path: &Path) -> PathBuf {
    match (fs::canonicalize(path), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (Err(_), Some(parent), Some(name)) => resolve(parent).join(name),
        _ => path.to_owned(),
    }
}

/// Whether this user could make the path, going by its nearest existing folder.
pub fn can_create(path: &Path) -> bool {
    let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
    nearest.is_some_and(|folder| folder.is_dir() && rustix::fs::access(folder, Access::WRITE_OK).is_ok())
}

pub fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

/// A folder's entries; none if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// When the file was last written, in milliseconds since the epoch.
pub fn modified(path: &Path) -> Option<i64> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(super::millis)
}
