//! The handover's file in the project: the one place outside the state folder where rotate touches anything.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::handover::{self, FILE_PREFIX, FOLDER, Fault, MAX_FILE_BYTES};
use crate::paths;
use crate::rotation::FileSnapshot;
use crate::sys::{self, files, owner};
use crate::text::digest;

/// A cloned repository can bring symlinks, which must not lead an approved write out of the folder.
pub fn has_symlink(handover: &Path) -> bool {
    handover.ancestors().take(3).any(Path::is_symlink)
}

/// Whether a path has the form of some session's handover.
pub fn is_handover(path: &Path) -> bool {
    let path = paths::folded(path);
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.starts_with(FILE_PREFIX)
        && name.ends_with(".md")
        && path.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

pub fn look(handover: &Path) -> Option<FileSnapshot> {
    let file = files::open(handover).ok()?;
    if has_symlink(handover) {
        return None;
    }
    let metadata = file.metadata().ok()?;
    let modified = sys::millis(metadata.modified().ok()?);
    let (digest, text) = match files::read_open(file, MAX_FILE_BYTES) {
        Ok(bytes) => (digest(&bytes), handover::decode(&bytes)),
        Err(error) if error.kind() == ErrorKind::FileTooLarge => {
            (format!("{}@{modified}", metadata.len()), Err(Fault::oversized_file()))
        }
        Err(_) => return None,
    };
    Some(FileSnapshot { digest, modified, text })
}

pub fn make_folder(handover: &Path) -> io::Result<()> {
    let folder = handover.parent().filter(|_| !has_symlink(handover)).ok_or(ErrorKind::InvalidInput)?;
    // A project that has gone, such as a removed worktree, is not brought back.
    folder.ancestors().nth(2).ok_or(ErrorKind::InvalidInput)?.metadata()?;
    // The host uses `.claude/` too, so that folder is not made private.
    let above = folder.parent().ok_or(ErrorKind::InvalidInput)?;
    if fs::create_dir(above).is_ok() {
        owner::pass_on(above);
    }
    files::make_private_folder(folder)?;
    let ignore = folder.join(".gitignore");
    match ignore.symlink_metadata() {
        // A kill or a full disk leaves it empty, and git would then offer every handover for a commit.
        Ok(found) if !found.is_file() || found.len() > 0 => Ok(()),
        _ => fs::write(&ignore, "*\n").map(|()| owner::pass_on(&ignore)),
    }
}

pub fn move_aside(handover: &Path) -> io::Result<()> {
    if handover.is_file() { files::rename(handover, &previous(handover)) } else { Ok(()) }
}

/// Saves a text that the agent gave to rotate's tool, as its file tool would have.
pub fn write(handover: &Path, text: &str) -> io::Result<()> {
    make_folder(handover)?;
    files::replace(handover, text.as_bytes(), files::PRIVATE)
}

pub fn keep_as(handover: &Path, name: &Path) -> io::Result<()> {
    if handover.is_file() && !has_symlink(handover) { files::rename(handover, name) } else { Ok(()) }
}

/// Removes a pruned handover's file, unless it differs from the checked copy.
pub fn remove_unchanged(handover: &Path, checked_text: &str) {
    if look(handover).and_then(|file| file.text.ok()).is_some_and(|text| text == checked_text) {
        remove_previous(handover);
        let _ = fs::remove_file(handover);
    }
}

pub fn remove_previous(handover: &Path) {
    let _ = fs::remove_file(previous(handover));
}

fn previous(handover: &Path) -> PathBuf {
    handover.with_extension("md.previous")
}
