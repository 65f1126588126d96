//! How paths are spelled. On Windows `\` and `/` mean the same, and so do both letter cases. Nothing here does any I/O.

use std::borrow::Cow;
use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

/// Joins a relative path that is written with `/`, and gives it this system's separator.
pub fn join(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(relative.split('/'));
    path
}

/// A path, or a text that names some, with `/` for each separator.
pub fn with_slashes(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { text.replace('\\', "/").into() } else { text.into() }
}

/// Gives the same text for every spelling of one path.
pub fn comparable(text: &str) -> Cow<'_, str> {
    if cfg!(windows) { with_slashes(text).to_lowercase().into() } else { text.into() }
}

/// Like [`comparable`], for a `Path`. The result is only for comparing, not for showing.
pub fn folded(path: &Path) -> Cow<'_, Path> {
    if cfg!(windows) { PathBuf::from(&*comparable(&path.to_string_lossy())).into() } else { path.into() }
}

pub fn is_within(path: &Path, folder: &Path) -> bool {
    folded(path).starts_with(folded(folder))
}

/// The rest of a path that lies in a folder, with `/` for each separator.
pub fn within(path: &Path, folder: &Path) -> Option<String> {
    if !is_within(path, folder) {
        return None;
    }
    let rest: PathBuf = path.iter().skip(folder.iter().count()).collect();
    Some(with_slashes(&rest.to_string_lossy()).into_owned())
}

/// The name by which a shell finds the program at a path.
pub fn program_name(path: &str) -> String {
    let path = comparable(path);
    let name = path.rsplit('/').next().unwrap_or_default();
    name.strip_suffix(EXE_SUFFIX).unwrap_or(name).to_owned()
}

/// The name of the program that a command starts with. PowerShell wants `&` before a quoted one.
pub fn program_of(command: &str) -> String {
    let command = with_slashes(command.trim_start_matches(['&', ' ']));
    program_name(&shlex::Shlex::new(&command).next().unwrap_or_default())
}

/// A path's last name. It is empty if there is none.
pub fn file_name(path: &Path) -> Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}
