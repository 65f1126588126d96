//! The few facts that rotate needs from git.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{child, files};
use crate::handover::secrets::clip;
use crate::rotation::{Commit, GitHead, Millis};
use crate::text::excerpt;

/// The root of the worktree that holds a folder; outside git, the folder itself.
pub fn worktree_root(folder: &Path) -> PathBuf {
    let folder = files::resolve(folder);
    folder.ancestors().find(|root| root.join(".git").exists()).unwrap_or(&folder).to_owned()
}

/// A folder's path, relative to its [`worktree_root`].
pub fn subfolder(folder: &Path) -> PathBuf {
    files::resolve(folder).strip_prefix(worktree_root(folder)).map(Path::to_owned).unwrap_or_default()
}

/// Whether `root` was made by `git worktree add`. A submodule also has a `.git` file, but without `/worktrees/` in it.
pub fn is_linked_worktree(root: &Path) -> bool {
    files::read(&root.join(".git"), 4096).is_ok_and(|link| memchr::memmem::find(&link, b"/worktrees/").is_some())
}

/// The repository's main worktree, or its own folder if it has none. It is read from git's files, which is quicker
/// than running git.
pub fn main_worktree(root: &Path) -> PathBuf {
    match common_folder(root) {
        Some(common) if common.ends_with(".git") => common.parent().map_or(common.clone(), Path::to_owned),
        common => common.unwrap_or_else(|| root.to_owned()),
    }
}

/// `root` and the other worktrees of its repository, as far as git still knows them.
pub fn worktrees(root: &Path) -> BTreeSet<PathBuf> {
    let common = common_folder(root).unwrap_or_else(|| root.join(".git"));
    let linked = files::entries(&common.join("worktrees"))
        .filter_map(|entry| Some(path_in(&entry, "gitdir", "")?.parent()?.to_owned()));
    linked.chain([root.to_owned(), main_worktree(root)]).collect()
}

/// The git folder that all of a repository's worktrees share. `None` if it is the folder `.git` in `root`.
fn common_folder(root: &Path) -> Option<PathBuf> {
    let own = path_in(root, ".git", "gitdir: ")?;
    path_in(&own, "commondir", "").or(Some(own))
}

/// The path that one of git's files holds, which may be relative to the file's folder.
fn path_in(folder: &Path, name: &str, prefix: &str) -> Option<PathBuf> {
    let text = String::from_utf8(files::read(&folder.join(name), 8192).ok()?).ok()?;
    Some(files::resolve(&folder.join(text.strip_prefix(prefix)?.trim_end_matches(['\r', '\n']))))
}

/// The branch and commit that are checked out. `None` outside a repository, and where git is missing or hangs.
pub fn head(root: &Path) -> Option<GitHead> {
    let branch = git(root, &["branch", "--show-current"]).ok()?;
    // Before the first commit this command succeeds and prints nothing. So "no commit yet" can be told from a failure.
    let hash = git(root, &["rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"]).ok()?;
    Some(GitHead { branch: non_empty(&branch), commit: non_empty(hash.get(..12).unwrap_or(&hash)) })
}

fn non_empty(output: &str) -> Option<String> {
    Some(output.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The files with uncommitted changes. Outside a repository there are none. The error says why git did not list them.
pub fn uncommitted(root: &Path) -> Result<Vec<String>, String> {
    let is_bare = root.join("HEAD").is_file() && root.join("objects").is_dir();
    if !is_bare && !root.join(".git").exists() {
        return Ok(Vec::new());
    }
    let status =
        git(root, &["status", "--porcelain", "--untracked-files=normal", "--no-renames", "-z"]).map_err(cause)?;
    Ok(status.split_terminator('\0').filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
}

/// The files that these commits changed. A merge counts only for what it changed itself.
pub fn files_in(root: &Path, hashes: &[String]) -> Option<Vec<String>> {
    if hashes.is_empty() {
        return Some(Vec::new());
    }
    let mut args = vec!["show", "--root", "--no-show-signature", "--format=", "--name-only", "--no-renames", "-z"];
    args.extend(hashes.iter().map(String::as_str));
    args.push("--");
    Some(git(root, &args).ok()?.split('\0').filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

/// The commits that were made in this worktree since a time, oldest first. They come from the reflog, which leaves
/// out what a pull, a rebase or a change of branch has only brought along. `None` if git keeps no reflog.
pub fn commits_since(root: &Path, since: Millis) -> Option<Vec<Commit>> {
    let log = ["log", "--walk-reflogs", "--no-show-signature", "--encoding=UTF-8", "--date=unix", "-z"];
    let range = ["--format=%gd%x00%gs%x00%h%x00%s", &format!("--since=@{} +0000", since / 1000), "HEAD", "--"];
    let reflog = git(root, &[&log[..], &range].concat()).ok()?;
    if reflog.is_empty() {
        git(root, &["reflog", "exists", "HEAD"]).ok()?;
    }
    let fields: Vec<_> = reflog.split('\0').collect();
    let mut commits = Vec::<Commit>::new();
    let mut head = "";
    for [selector, action, hash, subject] in fields.as_chunks().0.iter().rev() {
        let seconds: Millis = selector.strip_prefix("HEAD@{")?.strip_suffix('}')?.parse().ok()?;
        if action.starts_with("commit (amend)") {
            commits.pop_if(|amended| amended.hash == head);
        }
        if makes_a_commit(action) {
            commits.push(Commit {
                at: seconds.saturating_mul(1000),
                hash: (*hash).to_owned(),
                subject: safe_line(subject),
            });
        }
        head = hash;
    }
    Some(commits)
}

/// Whether an action in the reflog, such as `commit: Fix it`, made a new commit.
fn makes_a_commit(action: &str) -> bool {
    let (command, outcome) = action.split_once(": ").unwrap_or((action, ""));
    matches!(command.split(' ').next(), Some("commit" | "cherry-pick" | "revert" | "am"))
        || outcome.starts_with("Merge made by")
}

/// Shortens a line that git has printed, and masks its secrets.
fn safe_line(line: &str) -> String {
    excerpt(&clip(line, 400), 200)
}

fn git(root: &Path, args: &[&str]) -> anyhow::Result<String> {
    let mut command = Command::new("git");
    command.arg("--no-optional-locks").args(args).current_dir(root);
    child::output(&mut command, Duration::from_secs(1))
}

fn cause(error: anyhow::Error) -> String {
    if error.is::<std::io::Error>() {
        return "git cannot be run".into();
    }
    // If git ended by itself, the error's source is what it printed.
    let Some(printed) = error.source() else { return "git took too long".into() };
    // The lines after the first advise a change of settings, which is not for the agent to make.
    format!("git says \"{}\"", safe_line(printed.to_string().lines().next().unwrap_or("")))
}
