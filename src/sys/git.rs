//! The few facts that rotate needs from git.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{child, files};

/// The root of the worktree that holds a folder; outside git, the folder itself.
pub fn worktree_root(folder: &Path) -> PathBuf {
    let folder = files::resolve(folder);
    folder.ancestors().find(|root| root.join(".git").exists()).unwrap_or(&folder).to_owned()
}

/// Whether `root` was made by `git worktree add`. A submodule's `.git` file points elsewhere.
pub fn is_linked_worktree(root: &Path) -> bool {
    files::read(&root.join(".git"), 4096).is_ok_and(|link| memchr::memmem::find(&link, b"/worktrees/").is_some())
}

pub fn branch(root: &Path) -> Option<String> {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "branch", "--show-current"]).current_dir(root);
    let name = child::output(&mut git, Duration::from_secs(1)).ok()?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}
