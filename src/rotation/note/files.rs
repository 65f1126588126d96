//! Where a handover's work was done, and which files it speaks of.

use std::path::{Component, Path, PathBuf};

use super::handover::Content;
use crate::handover::{Claims, FOLDER};
use crate::paths;
use crate::rotation::base::{Facts, Session};

/// Another worktree of the repository, if the agent works there: its shell stands in it, or its last edit was in it. Not
/// every host reveals the shell's folder.
pub fn other_worktree_in_use(session: &Session, facts: Facts) -> Option<PathBuf> {
    let worktrees = facts.files.worktrees(&session.project);
    if worktrees.len() < 2 {
        return None;
    }
    let other_worktree_of = |path: &Path| {
        let innermost = worktrees.iter().filter(|root| paths::is_within(path, root)).max();
        innermost.filter(|root| **root != session.project).cloned()
    };
    if let Some(worktree) = facts.host.shell_folder(session).and_then(|folder| other_worktree_of(&folder)) {
        return Some(worktree);
    }
    let edits = facts.history.summary(session).edits;
    let last_edit = edits.iter().rfind(|path| !path.parent().is_some_and(|folder| folder.ends_with(FOLDER)))?;
    other_worktree_of(last_edit)
}

/// Each path under "Files touched" with its digest, relative to `root`.
pub fn listed_files(text: &str, root: &Path, session: &Session, facts: Facts) -> Vec<(String, Option<String>)> {
    let listed = Claims::of(text).listed_paths();
    listed.into_iter().map(|listed| locate(listed.path, root, session, facts)).collect()
}

/// An agent writes paths from the folder where the host was started or from the root, so both are tried. A path that
/// leads nowhere stays as written.
fn locate(path: String, root: &Path, session: &Session, facts: Facts) -> (String, Option<String>) {
    let start = session.start_folder();
    let from_start = without_dots(&start.join(&path));
    let from_start = paths::within(&from_start, root).unwrap_or_else(|| from_start.display().to_string());
    let mut places = vec![path.clone()];
    if start != root && !from_start.is_empty() {
        let is_likelier = root == session.project;
        places.insert(if is_likelier { 0 } else { 1 }, from_start);
    }
    for place in places {
        if let Some(digest) = facts.files.digest(&root.join(&place)) {
            return (place, Some(digest));
        }
    }
    (path, None)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The files that the handover does not mention, from the root of its worktree. Those that the agent left behind in the
/// session's own worktree are named in full.
pub fn left_out(content: &Content, claims: &Claims, files: &[PathBuf]) -> Vec<String> {
    let root = content.root();
    let outside: Vec<_> = files.iter().filter(|file| !paths::is_within(file, root)).cloned().collect();
    let in_full = |file: String| paths::join(&content.project, &file).to_string_lossy().into_owned();
    let mut unnamed = claims.left_out(files, root);
    unnamed.extend(claims.left_out(&outside, &content.project).into_iter().map(in_full));
    unnamed
        .retain(|file| !content.files.iter().any(|(listed, _)| paths::is_within(Path::new(file), Path::new(listed))));
    unnamed
}
