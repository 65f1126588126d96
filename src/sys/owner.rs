//! Who owns rotate's files. One run as root, through sudo or in a container, must not lock the user out of them.

use std::fs::File;
use std::os::unix::fs::{MetadataExt, fchown, lchown};
use std::path::Path;

use rustix::fs::Access;
use rustix::process::{getegid, geteuid};

/// Gives a file that root has just made at `path` to the owner of its folder.
pub fn pass_on_file(file: &File, path: &Path) {
    if let Some((user, group)) = heir(path) {
        // Some file systems have no owners. The file serves root all the same.
        let _ = fchown(file, Some(user), Some(group));
    }
}

/// The same for a folder or a symlink.
pub fn pass_on(path: &Path) {
    if let Some((user, group)) = heir(path) {
        let _ = lchown(path, Some(user), Some(group));
    }
}

fn heir(path: &Path) -> Option<(u32, u32)> {
    if !geteuid().is_root() {
        return None;
    }
    let folder = path.parent()?.metadata().ok()?;
    (folder.uid() != 0).then(|| (folder.uid(), folder.gid()))
}

/// Whether it is another user's, and this user cannot both read and write it.
pub fn shuts_out(path: &Path) -> bool {
    let is_anothers =
        path.symlink_metadata().is_ok_and(|found| !found.is_symlink() && found.uid() != geteuid().as_raw());
    is_anothers && rustix::fs::access(path, Access::READ_OK | Access::WRITE_OK).is_err()
}

/// The shell command that makes a folder and all in it this user's. The folder is already quoted for the shell.
pub fn command_to_take(folder: &str) -> String {
    let sudo = if geteuid().is_root() { "" } else { "sudo " };
    format!("{sudo}chown -R {}:{} {folder}", geteuid().as_raw(), getegid().as_raw())
}
