//! One stored record: JSON in an envelope that names its format.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::sys::files;

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 16_000_000;

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u32,
    #[serde(default = "Option::default")]
    record: Option<T>,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("cannot read {0}: {1}")]
    Unreadable(PathBuf, io::Error),
    #[error("{0} is corrupt: {1}")]
    Corrupt(PathBuf, serde_json::Error),
    #[error("{0} has format {1}, from a newer rotate; upgrade to use it")]
    Newer(PathBuf, u32),
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, LoadError> {
    let bytes = match files::read(path, MAX_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(LoadError::Unreadable(path.to_owned(), error)),
    };
    let corrupt = |error| LoadError::Corrupt(path.to_owned(), error);
    let envelope: Envelope<&RawValue> = serde_json::from_slice(&bytes).map_err(corrupt)?;
    if envelope.format > FORMAT {
        return Err(LoadError::Newer(path.to_owned(), envelope.format));
    }
    serde_json::from_str(envelope.record.map_or("null", RawValue::get)).map(Some).map_err(corrupt)
}

pub fn save(path: &Path, record: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(&Envelope { format: FORMAT, record: Some(record) })?;
    files::replace(path, &bytes, files::PRIVATE).with_context(|| format!("cannot write {}", path.display()))
}
