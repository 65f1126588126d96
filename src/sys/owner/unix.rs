//! Keeps rotate's files the user's own, so that a run as root (through sudo or in a container) does not lock them out.

use std::fs::{File, Metadata};
use std::os::unix::fs::{MetadataExt, fchown, lchown};
use std::path::Path;

use rustix::fs::Access;
use rustix::process::{getegid, geteuid};

/// If this process is root, gives the file that it has just created at `path` to the owner of its folder.
pub fn pass_on_file(file: &File, path: &Path) {
    if let Some((user, group)) = new_owner(path) {
        // This fails on file systems without owners, where the file is usable anyway.
        let _ = fchown(file, Some(user), Some(group));
    }
}

/// Like [`pass_on_file`], by path. A symlink is not followed.
pub fn pass_on(path: &Path) {
    if let Some((user, group)) = new_owner(path) {
        let _ = lchown(path, Some(user), Some(group));
    }
}

/// Gives a new file the owner of the one that it is to replace.
pub fn copy_from(model: &Metadata, file: &File) {
    // This fails for anyone but root, and only root would otherwise change the file's owner.
    let _ = fchown(file, Some(model.uid()), Some(model.gid()));
}

fn new_owner(path: &Path) -> Option<(u32, u32)> {
    if !geteuid().is_root() {
        return None;
    }
    let folder = path.parent()?.metadata().ok()?;
    (folder.uid() != 0).then(|| (folder.uid(), folder.gid()))
}

/// Whether the path belongs to another user, and this user cannot both read and write it.
pub fn is_inaccessible(path: &Path) -> bool {
    let is_anothers =
        path.symlink_metadata().is_ok_and(|found| !found.is_symlink() && found.uid() != geteuid().as_raw());
    is_anothers && rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK).is_err()
}

/// The shell command that gives a folder and its content to this user. `folder` must already be quoted for the shell.
pub fn command_to_take(folder: &str) -> String {
    let sudo = if geteuid().is_root() { "" } else { "sudo " };
    format!("{sudo}chown -R {}:{} {folder}", geteuid().as_raw(), getegid().as_raw())
}
