//! On Windows a file takes its permissions from its folder, whoever makes it. So its owner locks nobody out.

use std::fs::{File, Metadata};
use std::path::Path;

pub fn pass_on_file(_file: &File, _path: &Path) {}

pub fn pass_on(_path: &Path) {}

pub fn copy_from(_model: &Metadata, _file: &File) {}

pub fn is_inaccessible(_path: &Path) -> bool {
    false
}

/// The shell command that gives a folder and its content to this user. `folder` must already be quoted for the shell.
pub fn command_to_take(folder: &str) -> String {
    format!("takeown /r /f {folder}")
}
