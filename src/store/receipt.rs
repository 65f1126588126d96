//! Shows whether a part of a delivery reached the host.
//!
//! Saving that a part is taken and printing it cannot be one step. So an empty, locked file is committed with the
//! record and removed after the printing. A receipt that is not locked was left by a hook that died in between.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Store;
use crate::rotation::SessionId;
use crate::sys::{self, files, locks};

pub struct Receipt {
    path: PathBuf,
    _lock: File,
}

impl Receipt {
    /// The lock moves with the file, from `staged` to `path`.
    pub(super) fn open(staged: &Path, path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), _lock: locks::take(staged, Duration::ZERO)? })
    }

    /// If this fails, the user is later warned of a loss that did not happen, which does no harm.
    pub fn close(self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Store {
    /// Takes over the receipts that dead hooks have left for a session.
    pub fn abandoned_receipts(&self, session: &SessionId) -> Vec<Receipt> {
        let take = |path: PathBuf| Some(Receipt { _lock: locks::take_existing(&path)?, path });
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
