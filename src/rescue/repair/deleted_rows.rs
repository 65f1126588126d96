//! Finds the records that a host deleted from a log, in the backup copies that the host made before it did so.
//!
//! Only records on damaged lines are restored, each next to the record that was its neighbour. So turns that the user
//! rewound do not come back.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::open_file::Log;
use super::pieces::{PieceReader, Shape};
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{Record, fingerprint};
use crate::rescue::progress;

pub enum Dropped {
    Record { text: String, key: u64 },
    Torn(Vec<u8>),
}

#[derive(Default)]
pub struct DeletedRecords {
    /// Deleted records, keyed by the fingerprint of the record that followed them.
    before: HashMap<u64, Vec<Dropped>>,
    /// Deleted records from the very end of a copy, keyed by the fingerprint of the record before them.
    after: HashMap<u64, Vec<Dropped>>,
    /// Entries of `after` whose preceding record has been passed, so that they go before the next record.
    due: Vec<Dropped>,
}

impl DeletedRecords {
    pub fn from_copies(copies: &[PathBuf], repairer: &dyn Repairer, bar: progress::Maker) -> Result<Self> {
        let mut deleted = Self::default();
        for copy in copies {
            let log = Log::open(copy)?;
            let reader = PieceReader::new(&log, repairer, bar("Reading the host's backup", log.size));
            deleted.search(reader, repairer).with_context(|| format!("cannot examine {}", copy.display()))?;
        }
        Ok(deleted)
    }

    fn search(&mut self, mut copy: PieceReader, repairer: &dyn Repairer) -> Result<()> {
        let mut dropped = Vec::new();
        let mut seen = HashSet::new();
        let mut last = None;
        copy.each(&mut |piece| {
            match piece.shape {
                Shape::Record { record, intact: true } => {
                    let key = repairer.fingerprint_of(record);
                    // A record that appears twice cannot key a position, so only its first copy is used.
                    if seen.insert(key) {
                        last = Some(key);
                        if !dropped.is_empty() {
                            self.before.entry(key).or_default().append(&mut dropped);
                        }
                    }
                }
                Shape::Record { record, .. } => dropped.push(match repairer.identity(record) {
                    Some(identity) => Dropped::Record { text: record.text.into(), key: fingerprint(identity) },
                    None => Dropped::Torn(record.text.into()),
                }),
                Shape::Torn(fragment) => dropped.push(Dropped::Torn(fragment.into())),
                Shape::Filler => {}
            }
            Ok(true)
        })?;
        if let Some(last) = last
            && !dropped.is_empty()
        {
            self.after.entry(last).or_default().append(&mut dropped);
        }
        Ok(())
    }

    /// The deleted records that belong right before this one. An earlier repair may have restored some of them already.
    pub fn take_before(&mut self, record: &Record, repairer: &dyn Repairer) -> Vec<Dropped> {
        if self.before.is_empty() && self.after.is_empty() && self.due.is_empty() {
            return Vec::new();
        }
        let key = repairer.fingerprint_of(record);
        let is_this = |dropped: &Dropped| matches!(dropped, Dropped::Record { key: other, .. } if *other == key);
        let later = self.due.iter().position(is_this).map(|index| self.due.split_off(index).split_off(1));
        let mut taken = std::mem::replace(&mut self.due, later.unwrap_or_default());
        taken.extend(self.before.remove(&key).into_iter().flatten());
        self.due.extend(self.after.remove(&key).into_iter().flatten());
        taken
    }

    /// The deleted records that belong after the log's last record.
    pub fn take_rest(&mut self) -> Vec<Dropped> {
        std::mem::take(&mut self.due)
    }
}
