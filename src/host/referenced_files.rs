//! Finds the files in a session's folder that a text refers to.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use crate::paths;
use crate::sys::files;

pub struct ReferencedFiles<'a> {
    folder: &'a Path,
    is_hosts_own: &'a dyn Fn(&Path) -> bool,
    /// The paths that no text has mentioned yet, grouped by the top-level entry that they are in. Each group has a
    /// finder for that entry's name.
    unnamed: Vec<(Finder<'static>, Vec<Entry>)>,
    named: Vec<PathBuf>,
}

struct Entry {
    path: String,
    is_folder: bool,
}

impl<'a> ReferencedFiles<'a> {
    /// `is_hosts_own` gets a path relative to the folder, and returns true to exclude it.
    pub fn among(folder: &'a Path, is_hosts_own: &'a dyn Fn(&Path) -> bool) -> Self {
        let mut referenced = Self { folder, is_hosts_own, unnamed: Vec::new(), named: Vec::new() };
        let groups = files::entries(folder).filter_map(|top| {
            let entries = referenced.entries_from(top);
            Some((Finder::new(&entries.first()?.path).into_owned(), entries))
        });
        referenced.unnamed = groups.collect();
        referenced
    }

    pub fn search(&mut self, text: &str) {
        // In a log's JSON, each backslash of a Windows path is doubled.
        let text = paths::with_slashes(text);
        let text = if cfg!(windows) { text.replace("//", "/").into() } else { text };
        for (finder, entries) in self.unnamed.iter_mut().filter(|(_, entries)| !entries.is_empty()) {
            for (before, from_here) in finder.find_iter(text.as_bytes()).map(|at| text.split_at(at)) {
                let found = entries.extract_if(.., |entry| entry.is_named_by(before, from_here, self.folder));
                self.named.extend(found.map(|entry| entry.path.into()));
            }
        }
    }

    /// The files that were mentioned, and the files in mentioned folders, relative to the session's folder.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.named.iter().flat_map(|named| self.entries_from(self.folder.join(named)));
        let mut paths: Vec<PathBuf> = entries.filter(|entry| !entry.is_folder).map(|entry| entry.path.into()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// `start` itself, followed by everything in it if it is a folder.
    fn entries_from(&self, start: PathBuf) -> Vec<Entry> {
        let mut found = Vec::new();
        let mut pending = vec![start];
        while let Some(path) = pending.pop() {
            let Some(name) = path.strip_prefix(self.folder).ok().filter(|name| !(self.is_hosts_own)(name)) else {
                continue;
            };
            let is_folder = path.is_dir() && !path.is_symlink();
            found.push(Entry { path: paths::with_slashes(&name.to_string_lossy()).into(), is_folder });
            if is_folder {
                pending.extend(files::entries(&path));
            }
        }
        found
    }
}

impl Entry {
    /// Whether the text mentions this entry at the point between `before` and `from_here`. A folder counts only if the
    /// text gives its full path and does not continue with a name inside it.
    fn is_named_by(&self, before: &str, from_here: &str, folder: &Path) -> bool {
        let Some(after) = from_here.strip_prefix(&self.path) else { return false };
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
        let is_full = || before.ends_with(&format!("{}/", folder.file_name().unwrap_or_default().display()));
        match self.is_folder {
            true => !goes_on(after.trim_start_matches('/')) && is_full(),
            false => !goes_on(after),
        }
    }
}
