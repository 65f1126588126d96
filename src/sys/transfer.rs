//! Reads, copies and replaces other programs' files, which may be gigabytes long.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

pub use super::native::sync;
use super::{files, native, owner};

/// Replaces the content of `bytes` with a range of the file. A range that does not fit in memory is an error.
pub fn read_range(file: &File, range: Range<u64>, bytes: &mut Vec<u8>) -> io::Result<()> {
    let length = (range.end - range.start) as usize;
    bytes.try_reserve_exact(length.saturating_sub(bytes.len()))?;
    bytes.resize(length, 0);
    native::read_exact_at(file, bytes, range.start)
}

/// Creates an empty file with the mode and owner of `model`. If `model` does not exist, the file is private.
pub fn create_like(path: &Path, model: &Path) -> io::Result<File> {
    remove_if_there(path)?;
    let file = native::own_file_options().write(true).create_new(true).open(path)?;
    if let Ok(model) = model.metadata() {
        owner::copy_from(&model, &file);
        file.set_permissions(model.permissions())?;
    } else {
        owner::pass_on_file(&file, path);
    }
    Ok(file)
}

pub fn remove_if_there(path: &Path) -> io::Result<()> {
    files::ignore_missing(fs::remove_file(path))
}

pub fn copy_range(mut from: &File, range: Range<u64>, to: &mut impl Write) -> io::Result<()> {
    from.seek(SeekFrom::Start(range.start))?;
    let length = range.end - range.start;
    if io::copy(&mut from.take(length), to)? == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

/// Copies a file with its permissions.
pub fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to).map(|_| owner::pass_on(to))
}

/// Copies a file, a symlink or a whole folder. Sockets and pipes have no content, and are skipped.
pub fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let kind = from.symlink_metadata()?.file_type();
    if kind.is_dir() {
        files::make_private_folder(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(name))?;
        }
    } else if kind.is_symlink() {
        native::symlink(fs::read_link(from)?, to)?;
        owner::pass_on(to);
    } else if kind.is_file() {
        copy_file(from, to)?;
    }
    Ok(())
}

/// Preserves a file that is about to be replaced or removed, under the name `to`, and flushes it to the disk. It makes
/// a hard link where possible, which takes no time or space, and a copy otherwise.
pub fn keep_as(from: &Path, to: &Path) -> io::Result<()> {
    remove_if_there(to)?;
    let from = fs::canonicalize(from)?;
    fs::hard_link(&from, to).or_else(|_| copy_file(&from, to))?;
    sync(to)
}
