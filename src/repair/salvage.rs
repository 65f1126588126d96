//! Finds what a host deleted from a log, in the copies that it made first.
//!
//! Only records from broken lines count, each tied to its neighbour. So a part that the user rewound stays away.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::framing::{Framer, Shape};
use super::progress;
use super::source::{Log, Source};
use crate::host::repair::{Record, Repairer, fingerprint};

pub enum Dropped {
    Record { text: String, mark: u64 },
    Torn(Vec<u8>),
}

#[derive(Default)]
pub struct Salvage {
    /// By the mark of the record that followed them.
    before: HashMap<u64, Vec<Dropped>>,
    /// What ended a copy, by the mark of the record before it.
    after: HashMap<u64, Vec<Dropped>>,
    due: Vec<Dropped>,
}

impl Salvage {
    pub fn from_copies(copies: &[PathBuf], repairer: &dyn Repairer, bar: progress::Maker) -> Result<Self> {
        let mut salvage = Self::default();
        for copy in copies {
            let log = Log::open(copy)?;
            let searched = salvage.search(&log, repairer, &bar("Reading the host's backup", log.size()));
            searched.with_context(|| format!("cannot examine {}", copy.display()))?;
        }
        Ok(salvage)
    }

    fn search(&mut self, copy: &dyn Source, repairer: &dyn Repairer, bar: &ProgressBar) -> Result<()> {
        let (mut dropped, mut seen, mut last) = (Vec::new(), HashSet::new(), None);
        Framer::new(copy, repairer).each(&mut |piece| {
            progress::advance(bar, &piece.span);
            match piece.shape {
                Shape::Record { record, intact: true } => {
                    let mark = mark(record, repairer);
                    // A repeated record does not tell a place.
                    if seen.insert(mark) {
                        last = Some(mark);
                        if !dropped.is_empty() {
                            self.before.entry(mark).or_default().append(&mut dropped);
                        }
                    }
                }
                Shape::Record { record, .. } => dropped.push(match repairer.identity(record) {
                    Some(identity) => Dropped::Record { text: record.text.into(), mark: fingerprint(identity) },
                    None => Dropped::Torn(record.text.into()),
                }),
                Shape::Torn(fragment) => dropped.push(Dropped::Torn(fragment.into())),
                Shape::Filler => {}
            }
            Ok(true)
        })?;
        if let Some(last) = last.filter(|_| !dropped.is_empty()) {
            self.after.entry(last).or_default().append(&mut dropped);
        }
        Ok(())
    }

    /// What once stood right before this record. Some of it may have been put back already.
    pub fn take_before(&mut self, record: &Record, repairer: &dyn Repairer) -> Vec<Dropped> {
        if self.before.is_empty() && self.after.is_empty() && self.due.is_empty() {
            return Vec::new();
        }
        let mark = mark(record, repairer);
        let is_this = |dropped: &Dropped| matches!(dropped, Dropped::Record { mark: other, .. } if *other == mark);
        let later = self.due.iter().position(is_this).map(|index| self.due.split_off(index).split_off(1));
        let mut taken = std::mem::replace(&mut self.due, later.unwrap_or_default());
        taken.extend(self.before.remove(&mark).into_iter().flatten());
        self.due.extend(self.after.remove(&mark).into_iter().flatten());
        taken
    }

    /// What belongs after the log's last record.
    pub fn take_rest(&mut self) -> Vec<Dropped> {
        std::mem::take(&mut self.due)
    }
}

fn mark(record: &Record, repairer: &dyn Repairer) -> u64 {
    fingerprint(repairer.identity(record).unwrap_or(record.text))
}
