//! A file that is open for reading, with the size and the time that it had then.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::refusal::Refusal;
use crate::sys::{files, transfer};

pub struct OpenFile {
    pub file: File,
    /// Its size when it was opened. Bytes that are appended later are ignored.
    pub size: u64,
    pub modified: Option<i64>,
}

impl OpenFile {
    pub fn open(path: &Path) -> Result<Self> {
        let opened = files::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, file) = opened.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { file, size, modified: files::modified(path) })
    }

    pub fn refuse_if_changed(&self, path: &Path) -> Result<()> {
        let has_same_size = path.metadata().is_ok_and(|now| now.len() == self.size);
        let refusal = Refusal::new("the log changed while rotate read it; nothing was changed");
        ensure!(has_same_size && files::modified(path) == self.modified, refusal);
        Ok(())
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        transfer::read_range(&self.file, range, &mut bytes).map(|()| bytes)
    }
}
