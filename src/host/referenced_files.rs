//! Finds the files in a session's folder that a text refers to.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use crate::paths;
use crate::sys::files;

pub struct ReferencedFiles<'a> {
    folder: &'a Path,
    /// The folder's content, grouped by the top-level entry that it is in. Each group has a finder for that entry's
    /// name.
    groups: Vec<(Finder<'static>, Vec<Item>)>,
}

/// A file or a folder within the session's folder.
struct Item {
    path: String,
    is_folder: bool,
    is_named: bool,
}

impl<'a> ReferencedFiles<'a> {
    /// `is_hosts_own` gets a path relative to the folder, and returns true to exclude it.
    pub fn among(folder: &'a Path, is_hosts_own: impl Fn(&Path) -> bool) -> Self {
        let mut groups = Vec::new();
        for top in files::entries(folder) {
            let items = items_from(top, folder, &is_hosts_own);
            if let Some(first) = items.first() {
                groups.push((Finder::new(&first.path).into_owned(), items));
            }
        }
        Self { folder, groups }
    }

    pub fn search(&mut self, text: &str) {
        // In a transcript's JSON, each backslash of a Windows path is doubled.
        let text = paths::with_slashes(text);
        let text = if cfg!(windows) { text.replace("//", "/").into() } else { text };
        for (finder, items) in &mut self.groups {
            for at in finder.find_iter(text.as_bytes()) {
                for item in items.iter_mut().filter(|item| !item.is_named) {
                    item.is_named = item.is_named_at(&text, at, self.folder);
                }
            }
        }
    }

    /// The files that were mentioned, and the files in mentioned folders, relative to the session's folder.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for (_, items) in &self.groups {
            let folders: Vec<_> = items.iter().filter(|item| item.is_folder && item.is_named).collect();
            for file in items.iter().filter(|item| !item.is_folder) {
                let path = Path::new(&file.path);
                if file.is_named || folders.iter().any(|folder| path.starts_with(&folder.path)) {
                    paths.push(path.to_owned());
                }
            }
        }
        paths.sort();
        paths
    }
}

/// `start` itself, followed by everything in it if it is a folder.
fn items_from(start: PathBuf, folder: &Path, is_hosts_own: impl Fn(&Path) -> bool) -> Vec<Item> {
    let mut found = Vec::new();
    let mut pending = vec![start];
    while let Some(path) = pending.pop() {
        let Some(name) = path.strip_prefix(folder).ok().filter(|name| !is_hosts_own(name)) else { continue };
        let is_folder = path.is_dir() && !path.is_symlink();
        found.push(Item { path: paths::with_slashes(&name.to_string_lossy()).into(), is_folder, is_named: false });
        if is_folder {
            pending.extend(files::entries(&path));
        }
    }
    found
}

impl Item {
    /// Whether the text mentions this item at the offset. A folder counts only if the text gives its full path and does
    /// not continue with a name inside it.
    fn is_named_at(&self, text: &str, at: usize, folder: &Path) -> bool {
        let Some(after) = text[at..].strip_prefix(&self.path) else { return false };
        if !self.is_folder {
            return !starts_with_name(after);
        }
        let above = format!("{}/", paths::file_name(folder));
        text[..at].ends_with(&above) && !starts_with_name(after.trim_start_matches('/'))
    }
}

fn starts_with_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-')
}
