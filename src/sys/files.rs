//! Bounded reads and atomic writes.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path, PathBuf};

use serde_json::Value;

pub use super::native::{canonicalize, is_private, rename};
use super::{native, owner};

pub const PRIVATE: u32 = 0o600;
pub const READABLE: u32 = 0o644;
pub const PROGRAM: u32 = 0o755;
/// No supported system accepts a longer path.
pub const MAX_PATH_BYTES: usize = 4096;

/// Opens a regular file. A FIFO in its place is an error rather than a hang.
pub fn open(path: &Path) -> io::Result<File> {
    let file = native::options().read(true).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("not a regular file")) }
}

/// Reads a regular file of at most `limit` bytes. A larger one fails, unread, with `FileTooLarge`.
pub fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    read_open(open(path)?, limit)
}

pub fn read_open(file: File, limit: u64) -> io::Result<Vec<u8>> {
    if file.metadata()?.len() > limit { Err(too_large(limit)) } else { read_stream(file, limit) }
}

pub fn read_stream(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

/// Reads a JSON file that a person may have edited, so comments are allowed. A missing file reads as `null`.
pub fn read_json(path: &Path, limit: u64) -> io::Result<Value> {
    let bytes = match read(path, limit) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Value::Null),
        bytes => bytes?,
    };
    let text =
        crate::text::decode(&bytes).map_err(|line| io::Error::other(format!("line {line} is not UTF-8 text")))?;
    jsonc_parser::parse_to_serde_value(&text, &Default::default()).map_err(io::Error::other)
}

pub fn too_large(limit: u64) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, format!("larger than {} MB", limit / 1_000_000))
}

/// The start of the name of the file that a kill in the middle of [`replace`] leaves.
pub const DRAFT_PREFIX: &str = ".rotate-draft-";

/// Replaces a file, so that a reader or a crash finds the old content or the new.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::with_prefix_in(DRAFT_PREFIX, make_parent(path)?)?;
    draft.write_all(content)?;
    native::set_mode(draft.as_file(), mode)?;
    owner::pass_on_file(draft.as_file(), path);
    draft.as_file().sync_data()?;
    // `persist` would not wait for a reader on Windows.
    let draft = draft.into_temp_path().keep()?;
    rename(&draft, path).inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Writes a new private file. It fails if anything is at the path, even a symlink that leads nowhere.
pub fn create(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = native::own_file_options().write(true).create_new(true).open(path)?;
    owner::pass_on_file(&file, path);
    file.write_all(content).inspect_err(|_| drop(fs::remove_file(path)))
}

/// Writes a private file, and waits until it is on the disk.
pub fn write_durably(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = open_own(path, native::own_file_options().write(true))?;
    file.set_len(0)?;
    file.write_all(content)?;
    file.sync_data()
}

/// Opens one of rotate's private files for appending, and creates it if needed. Anything at that path that is not a
/// regular file is removed first.
pub fn append(path: &Path) -> io::Result<File> {
    open_own(path, native::own_file_options().append(true))
}

fn open_own(path: &Path, options: &mut fs::OpenOptions) -> io::Result<File> {
    make_parent(path)?;
    if is_not_regular_file(path) {
        remove(path)?;
    }
    let file = options.create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        owner::pass_on_file(&file, path);
    }
    Ok(file)
}

/// Whether something other than a regular file is at the path, such as a symlink, a FIFO or a folder.
pub fn is_not_regular_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file())
}

/// Removes whatever is there, if anything. A symlink is not followed.
pub fn remove(path: &Path) -> io::Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(error) => Err(error),
    };
    ignore_missing(removed)
}

pub(super) fn ignore_missing(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}

/// Renames `from` to `to`, even if the target's folder is missing or one of the two is not a regular file. For two
/// regular files it is atomic.
pub fn move_over(from: &Path, to: &Path) -> io::Result<()> {
    rename(from, to).or_else(|_| {
        make_parent(to)?;
        if is_not_regular_file(from) || is_not_regular_file(to) {
            remove(to)?;
        }
        rename(from, to)
    })
}

/// Creates the missing folders above a path as private folders, and returns the path's parent.
pub fn make_parent(path: &Path) -> io::Result<&Path> {
    let parent = path.parent().ok_or(ErrorKind::InvalidInput)?;
    make_private_folder(parent)?;
    Ok(parent)
}

/// Creates the missing folders one level at a time, because each may have to take its owner from the one above.
pub fn make_private_folder(path: &Path) -> io::Result<()> {
    let missing: Vec<_> =
        path.ancestors().take_while(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()).collect();
    for folder in missing.into_iter().rev() {
        match native::create_private_folder(folder) {
            Ok(()) => owner::pass_on(folder),
            // Another process created it first.
            Err(_) if folder.is_dir() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// The folder and its content are deleted when the value is dropped.
pub fn private_temporary_folder() -> io::Result<tempfile::TempDir> {
    native::private_temporary_folder(tempfile::Builder::new().prefix("rotate-"))
}

/// Like `canonicalize`, but the path need not exist: symlinks are followed in the part that exists, and `..` is
/// resolved in the rest.
pub fn resolve(path: &Path) -> PathBuf {
    let mut ancestors = path.ancestors().filter(|folder| folder.as_os_str().len() <= MAX_PATH_BYTES);
    let existing = ancestors.find_map(|folder| Some((canonicalize(folder).ok()?, path.strip_prefix(folder).ok()?)));
    let Some((mut real, rest)) = existing else { return path.to_owned() };
    let mut went_up = false;
    for component in rest.components() {
        match component {
            Component::ParentDir => went_up |= real.pop(),
            name => real.push(name),
        }
    }
    // After a `..`, the path may lead through existing symlinks again.
    if went_up { resolve(&real) } else { real }
}

/// Whether this user could create the path, judged by the nearest folder above it that exists.
pub fn can_create(path: &Path) -> bool {
    let nearest = path.ancestors().skip(1).find(|folder| folder.exists());
    nearest.is_some_and(|folder| folder.is_dir() && native::can_write_in(folder))
}

/// A folder's entries; none if it cannot be read.
pub fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// When the file was last written, in milliseconds since the epoch.
pub fn modified(path: &Path) -> Option<i64> {
    fs::metadata(path).and_then(|metadata| metadata.modified()).ok().map(super::clock::millis)
}
