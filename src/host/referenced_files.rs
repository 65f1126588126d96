//! The files in a session's folder that some text names.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;

use crate::sys::files;

pub struct ReferencedFiles<'a> {
    folder: &'a Path,
    is_hosts_own: &'a dyn Fn(&Path) -> bool,
    /// What has not been named so far, under each entry of the session's folder.
    unnamed: Vec<(Finder<'static>, Vec<Entry>)>,
    named: Vec<PathBuf>,
}

struct Entry {
    path: String,
    is_folder: bool,
}

impl<'a> ReferencedFiles<'a> {
    /// `is_hosts_own` gets a path within the folder, and keeps it out.
    pub fn among(folder: &'a Path, is_hosts_own: &'a dyn Fn(&Path) -> bool) -> Self {
        let mut named = Self { folder, is_hosts_own, unnamed: Vec::new(), named: Vec::new() };
        let groups = files::entries(folder).filter_map(|top| {
            let entries = named.entries_from(top);
            Some((Finder::new(&entries.first()?.path).into_owned(), entries))
        });
        named.unnamed = groups.collect();
        named
    }

    pub fn search(&mut self, text: &str) {
        for (finder, entries) in self.unnamed.iter_mut().filter(|(_, entries)| !entries.is_empty()) {
            for (before, from_here) in finder.find_iter(text.as_bytes()).map(|at| text.split_at(at)) {
                let found = entries.extract_if(.., |entry| entry.is_named_by(before, from_here, self.folder));
                self.named.extend(found.map(|entry| entry.path.into()));
            }
        }
    }

    /// The files that were named, and those in named folders, by their paths within the session's folder.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = self.named.iter().flat_map(|named| self.entries_from(self.folder.join(named)));
        let mut paths: Vec<PathBuf> = entries.filter(|entry| !entry.is_folder).map(|entry| entry.path.into()).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// A file, or a folder and then all that it holds.
    fn entries_from(&self, start: PathBuf) -> Vec<Entry> {
        let (mut found, mut pending) = (Vec::new(), vec![start]);
        while let Some(path) = pending.pop() {
            let Some(name) = path.strip_prefix(self.folder).ok().filter(|name| !(self.is_hosts_own)(name)) else {
                continue;
            };
            let is_folder = path.is_dir() && !path.is_symlink();
            found.push(Entry { path: name.to_string_lossy().into(), is_folder });
            if is_folder {
                pending.extend(files::entries(&path));
            }
        }
        found
    }
}

impl Entry {
    /// A folder counts only by its full path, and only if that does not go on to something in it.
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
