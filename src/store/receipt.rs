//! Shows whether a part of a delivery reached the host.
//!
//! Saving that a part is taken and printing it cannot be one step. So an empty file is committed with the record,
//! locked before the store's lock is released, and removed after the printing. A receipt that is not locked then was
//! left by a hook that died in between.

use std::fs::{self, File};
use std::path::PathBuf;

use super::{Store, Writer};
use crate::rotation::SessionId;
use crate::settings::lock_patience;
use crate::sys::{self, files, locks};

pub struct Receipt {
    path: PathBuf,
    _lock: Option<File>,
}

impl Receipt {
    /// If this fails, the user is later warned of a loss that did not happen, which does no harm.
    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Writer<'_> {
    /// The part is taken by now, so it has to be printed even if the lock fails.
    pub fn hold_receipt(&self, path: PathBuf) -> Receipt {
        Receipt { _lock: locks::take(&path, lock_patience()).ok(), path }
    }
}

impl Store {
    /// Takes over the receipts that dead hooks have left for a session.
    pub fn abandoned_receipts(&self, session: &SessionId) -> Vec<Receipt> {
        if self.receipt_files(session).all(|path| locks::is_held(&path)) {
            return Vec::new();
        }
        let Ok(_writer) = self.lock() else { return Vec::new() };
        let take = |path: PathBuf| Some(Receipt { _lock: Some(locks::take_existing(&path)?), path });
        self.receipt_files(session).filter_map(take).collect()
    }

    pub(super) fn receipt_files(&self, session: &SessionId) -> impl Iterator<Item = PathBuf> {
        let session = session.to_string();
        files::entries(&self.receipt_folder())
            .filter(move |path| path.file_stem().is_some_and(|stem| *stem == *session))
    }

    pub(super) fn new_receipt_file(&self, session: &SessionId) -> PathBuf {
        self.receipt_folder().join(format!("{session}.{}-{}", std::process::id(), sys::now()))
    }

    fn receipt_folder(&self) -> PathBuf {
        self.root.join("receipts")
    }
}
