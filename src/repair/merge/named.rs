//! The files in a session's folder that its history names.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use serde::Serialize;

use crate::host::mend::{Merger, folder_of};
use crate::host::saved::Saved;
use crate::repair::backup::digest;
use crate::sys::files;

/// Paths within the two sessions' folders.
#[derive(Serialize)]
pub struct Copied {
    pub from: PathBuf,
    pub to: PathBuf,
}

pub struct Named<'a> {
    saved: &'a Saved,
    merger: &'a dyn Merger,
    /// What has not been named so far, under each entry of the session's folder.
    unnamed: Vec<(Finder<'static>, Vec<Entry>)>,
    named: Vec<PathBuf>,
}

struct Entry {
    path: String,
    is_folder: bool,
}

impl<'a> Named<'a> {
    pub fn among(saved: &'a Saved, merger: &'a dyn Merger) -> Self {
        let folder = folder_of(saved);
        let groups = files::entries(folder).filter_map(|top| {
            let entries: Vec<_> = entries_from(&top, folder, merger);
            Some((Finder::new(&entries.first()?.path).into_owned(), entries))
        });
        Self { saved, merger, unnamed: groups.collect(), named: Vec::new() }
    }

    pub fn search(&mut self, text: &str) {
        for (finder, entries) in self.unnamed.iter_mut().filter(|(_, entries)| !entries.is_empty()) {
            for (before, from_here) in finder.find_iter(text.as_bytes()).map(|at| text.split_at(at)) {
                let found = entries.extract_if(.., |entry| entry.is_named_by(before, from_here, self.saved));
                self.named.extend(found.map(|entry| entry.path.into()));
            }
        }
    }

    /// What has to be copied to the target, and what cannot be.
    pub fn copies_for(self, target: &Saved) -> (Vec<Copied>, Vec<PathBuf>) {
        let source = folder_of(self.saved);
        let entries = self.named.iter().flat_map(|named| entries_from(&source.join(named), source, self.merger));
        let mut paths: Vec<PathBuf> = entries.filter(|entry| !entry.is_folder).map(|entry| entry.path.into()).collect();
        paths.sort();
        paths.dedup();
        let (mut copies, mut left_out) = (Vec::new(), Vec::new());
        for from in paths {
            let content = digest(&source.join(&from)).ok().flatten().filter(|_| !source.join(&from).is_symlink());
            let places = [false, true].map(|taken| self.merger.place_for(&from, self.saved, taken));
            let there = |place: &PathBuf| digest(&folder_of(target).join(place)).ok();
            if content.is_some() && places.iter().chain([&from]).any(|place| there(place).flatten() == content) {
                continue;
            }
            match places.into_iter().find(|place| content.is_some() && there(place) == Some(None)) {
                Some(to) => copies.push(Copied { from, to }),
                None => left_out.push(from),
            }
        }
        (copies, left_out)
    }
}

impl Entry {
    /// A folder counts only by its full path, and only if that does not go on to something in it.
    fn is_named_by(&self, before: &str, from_here: &str, saved: &Saved) -> bool {
        let Some(after) = from_here.strip_prefix(&self.path) else { return false };
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '-');
        match self.is_folder {
            true => !goes_on(after.trim_start_matches('/')) && before.ends_with(&format!("{}/", saved.id)),
            false => !goes_on(after),
        }
    }
}

/// A file, or a folder and then all that it holds, without the host's own.
fn entries_from(start: &Path, folder: &Path, merger: &dyn Merger) -> Vec<Entry> {
    let (mut found, mut pending) = (Vec::new(), vec![start.to_owned()]);
    while let Some(path) = pending.pop() {
        let Some(name) = path.strip_prefix(folder).ok().filter(|name| !merger.is_hosts_own(name)) else { continue };
        let is_folder = path.is_dir() && !path.is_symlink();
        found.push(Entry { path: name.to_string_lossy().into(), is_folder });
        if is_folder {
            pending.extend(files::entries(&path));
        }
    }
    found
}
