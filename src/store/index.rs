//! Which records hold a project's handovers: in `projects/`, an empty file for each.
//!
//! A worktree's entries are sorted into trays, so that a session's start reads only what is new, however much is stored.
//! An entry may be in the wrong tray, or outlast its handover, so the record has the last word.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::Store;
use crate::rotation::note::Handover;
use crate::rotation::{Parcel, Source};
use crate::sys::{files, git};
use crate::text::digest;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tray {
    /// No launch has looked at it. Earlier releases had only this tray.
    New,
    Delivered,
    /// All others, and those of other worktrees.
    Rest,
}

impl Tray {
    const ALL: [Self; 3] = [Self::New, Self::Delivered, Self::Rest];

    pub(super) fn of(handover: &Handover, worktree: &Path) -> Self {
        match handover.delivered_to() {
            _ if handover.content().project != worktree => Self::Rest,
            Some(_) => Self::Delivered,
            None if handover.is_news() => Self::New,
            None => Self::Rest,
        }
    }

    fn folder(self, store: &Store, worktree: &Path) -> PathBuf {
        let ending = match self {
            Self::New => "",
            Self::Delivered => ".delivered",
            Self::Rest => ".rest",
        };
        store.root.join("projects").join(digest(worktree.as_os_str().as_encoded_bytes()) + ending)
    }
}

impl Store {
    /// The handovers of all of a project's worktrees, and of those that have been removed.
    pub fn handovers(&self, project: &Path) -> Vec<Parcel> {
        let worktrees = git::worktrees(project);
        let mut parcels = self.parcels(self.indexed(&worktrees));
        parcels.retain(|parcel| worktrees.contains(&parcel.content().project) || !parcel.content().project.exists());
        parcels
    }

    /// This worktree's ready handovers that no launch has looked at.
    pub fn new_handovers(&self, worktree: &Path) -> Vec<Parcel> {
        let mut parcels = self.parcels(self.in_tray(Tray::New, worktree));
        parcels.retain(|parcel| Tray::of(&parcel.handover, worktree) == Tray::New);
        parcels
    }

    pub fn indexed(&self, worktrees: &BTreeSet<PathBuf>) -> BTreeSet<Source> {
        worktrees.iter().flat_map(|root| Tray::ALL.map(|tray| self.in_tray(tray, root))).flatten().collect()
    }

    pub(super) fn in_tray(&self, tray: Tray, worktree: &Path) -> Vec<Source> {
        let entries = files::entries(&tray.folder(self, worktree));
        entries.filter_map(|path| path.file_name()?.to_str()?.to_owned().try_into().ok()).collect()
    }

    pub(super) fn parcels(&self, sources: impl IntoIterator<Item = Source>) -> Vec<Parcel> {
        sources.into_iter().filter_map(|source| self.readable(&source)?.into_parcel()).collect()
    }

    /// Puts the entry into its tray, or with no handover removes it. Only for the holder of the lock.
    ///
    /// A handover is listed under the main worktree too, so that it is still found once its own has been removed.
    pub(super) fn index(&self, source: &Source, handover: Option<&Handover>, worktree: &Path) -> io::Result<()> {
        for root in BTreeSet::from([worktree, &git::main_worktree(worktree)]) {
            let entry = |tray: Tray| tray.folder(self, root).join(source.to_string());
            let wanted = handover.map(|handover| Tray::of(handover, root));
            wanted.map(|tray| files::append(&entry(tray))).transpose()?;
            for other in Tray::ALL.into_iter().filter(|tray| Some(*tray) != wanted) {
                files::remove(&entry(other))?;
            }
        }
        Ok(())
    }
}
