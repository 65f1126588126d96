//! Finds the rows that a host deleted from a transcript, in the backup copies that the host made before it did so.
//!
//! Only rows on damaged lines are restored, each next to the row that was its neighbour. So turns that the user
//! rewound do not come back.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::open_file::OpenFile;
use super::pieces::{PieceKind, PieceReader};
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{RawRow, fingerprint};
use crate::rescue::progress;

pub enum Dropped {
    Row { text: String, key: u64 },
    Torn(Vec<u8>),
}

impl Dropped {
    fn key(&self) -> Option<u64> {
        match self {
            Self::Row { key, .. } => Some(*key),
            Self::Torn(_) => None,
        }
    }
}

#[derive(Default)]
pub struct DeletedRows {
    /// Deleted rows, keyed by the fingerprint of the row that followed them.
    before: HashMap<u64, Vec<Dropped>>,
    /// Deleted rows from the very end of a copy, keyed by the fingerprint of the row before them.
    after: HashMap<u64, Vec<Dropped>>,
    /// Entries of `after` whose preceding row has been passed, so that they go before the next row.
    due: Vec<Dropped>,
}

impl DeletedRows {
    pub fn from_copies(copies: &[PathBuf], repairer: &dyn Repairer, bar: progress::Maker) -> Result<Self> {
        let mut deleted = Self::default();
        for copy in copies {
            let transcript = OpenFile::open(copy)?;
            let reader = PieceReader::new(&transcript, repairer, bar("Reading the host's backup", transcript.size));
            deleted.search(reader, repairer).with_context(|| format!("cannot examine {}", copy.display()))?;
        }
        Ok(deleted)
    }

    fn search(&mut self, mut copy: PieceReader, repairer: &dyn Repairer) -> Result<()> {
        let mut dropped = Vec::new();
        let mut seen = HashSet::new();
        let mut last = None;
        copy.each(&mut |piece| {
            match piece.kind {
                PieceKind::Row { row, intact: true } => {
                    let key = repairer.fingerprint_of(row);
                    // A row that appears twice cannot key a position, so only its first copy is used.
                    if seen.insert(key) {
                        last = Some(key);
                        if !dropped.is_empty() {
                            self.before.entry(key).or_default().append(&mut dropped);
                        }
                    }
                }
                PieceKind::Row { row, .. } => dropped.push(match repairer.identity(row) {
                    Some(identity) => Dropped::Row { text: row.text.into(), key: fingerprint(identity) },
                    None => Dropped::Torn(row.text.into()),
                }),
                PieceKind::Torn(fragment) => dropped.push(Dropped::Torn(fragment.into())),
                PieceKind::Filler => {}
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

    /// The deleted rows that belong right before this one. An earlier repair may have restored some of them already.
    pub fn take_before(&mut self, row: &RawRow, repairer: &dyn Repairer) -> Vec<Dropped> {
        if self.before.is_empty() && self.after.is_empty() && self.due.is_empty() {
            return Vec::new();
        }
        let key = repairer.fingerprint_of(row);
        let mut taken = std::mem::take(&mut self.due);
        // If this row is itself one that was restored, the ones after it are not due yet.
        if let Some(index) = taken.iter().position(|dropped| dropped.key() == Some(key)) {
            self.due = taken.split_off(index + 1);
            taken.pop();
        }
        taken.extend(self.before.remove(&key).into_iter().flatten());
        self.due.extend(self.after.remove(&key).into_iter().flatten());
        taken
    }

    /// The deleted rows that belong after the transcript's last row.
    pub fn take_rest(&mut self) -> Vec<Dropped> {
        std::mem::take(&mut self.due)
    }
}
