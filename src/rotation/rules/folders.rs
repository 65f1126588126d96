//! Where a handover's work was done, and what its relative paths refer to.

use std::path::{Path, PathBuf};

use super::Step;
use crate::handover::{Claims, FOLDER};
use crate::paths;
use crate::rotation::{Facts, Session};

/// Another worktree of the repository, if the agent works there: its shell stands in it, or its last edit was in it. Not
/// every host reveals the shell's folder.
pub(super) fn other_worktree_in_use(session: &Session, facts: Facts) -> Option<PathBuf> {
    let worktrees = facts.files.worktrees(&session.project);
    if worktrees.len() < 2 {
        return None;
    }
    let holding = |path: &Path| {
        let innermost = worktrees.iter().filter(|root| paths::is_within(path, root)).max();
        innermost.filter(|root| **root != session.project).cloned()
    };
    let last_edit = || {
        let edits = facts.history.summary(session).edits;
        edits.into_iter().rfind(|path| !path.parent().is_some_and(|folder| folder.ends_with(FOLDER)))
    };
    facts.host.shell_folder(session).and_then(|folder| holding(&folder)).or_else(|| holding(&last_edit()?))
}

impl Step<'_> {
    /// Each path under "Files touched" with its digest, relative to `root`. An agent writes paths from the folder
    /// where the host was started or from the root, so both are tried. A path that leads nowhere stays as written.
    pub(super) fn listed_files(&self, text: &str, root: &Path) -> Vec<(String, Option<String>)> {
        let Self { session, facts, .. } = self;
        let start = session.project.join(&session.subfolder);
        let find = |path: String| {
            let from_start = without_dots(&start.join(&path));
            let from_start = paths::within(&from_start, root).unwrap_or_else(|| from_start.display().to_string());
            let mut places = Vec::from_iter((start != root && !from_start.is_empty()).then_some(from_start));
            places.insert(if root == session.project { places.len() } else { 0 }, path.clone());
            let mut found = places.into_iter().map(|place| (facts.files.digest(&root.join(&place)), place));
            found.find(|(digest, _)| digest.is_some()).map_or((path, None), |(digest, place)| (place, digest))
        };
        Claims::of(text).listed_paths().into_iter().map(|listed| find(listed.path)).collect()
    }
}

fn without_dots(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == std::path::Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
        plain
    })
}
