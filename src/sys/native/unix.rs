//! Files on Linux and macOS. `windows.rs` offers the same functions.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
pub use std::os::fd::AsFd as Stream;
pub use std::os::unix::fs::symlink;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, OFlags};

const PRIVATE_FILE: u32 = 0o600;
const PRIVATE_FOLDER: u32 = 0o700;

/// With these options, opening a FIFO does not hang.
pub fn options() -> OpenOptions {
    with_flags(OFlags::NONBLOCK)
}

/// With these options a new file is private, and a symlink is not followed.
pub fn own_file_options() -> OpenOptions {
    let mut options = with_flags(OFlags::NONBLOCK | OFlags::NOFOLLOW);
    options.mode(PRIVATE_FILE);
    options
}

fn with_flags(flags: OFlags) -> OpenOptions {
    let mut options = File::options();
    options.custom_flags(flags.bits() as i32);
    options
}

pub fn set_mode(file: &File, mode: u32) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(mode))
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(PRIVATE_FOLDER).create(path)
}

pub fn private_temporary_folder(builder: &mut tempfile::Builder) -> io::Result<tempfile::TempDir> {
    builder.permissions(Permissions::from_mode(PRIVATE_FOLDER)).tempdir()
}

/// Whether only its owner may use a file or a folder.
pub fn is_private(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.mode() & 0o077 == 0)
}

pub fn can_write_in(folder: &Path) -> bool {
    rustix::fs::access(folder, Access::WRITE_OK).is_ok()
}

pub fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path)
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    fs::rename(from, to)
}

pub fn read_exact_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

/// Waits until a file's content, or a folder's list of names, is on the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// The number by which the file system knows a folder.
pub fn folder_number(_folder: &Path, metadata: &Metadata) -> Option<u64> {
    Some(metadata.ino())
}

/// Unlike on Windows, no process can keep others from opening a file.
pub fn is_sharing_refused(_error: &io::Error) -> bool {
    false
}
