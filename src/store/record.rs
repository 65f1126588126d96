//! One stored record: JSON in an envelope that names its format.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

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
    Corrupt(PathBuf, String),
    #[error("{0} has format {1}, from a newer rotate; upgrade to use it")]
    Newer(PathBuf, u32),
}

pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, LoadError> {
    let bytes = match files::read(path, MAX_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // No later attempt would do better, so it has to make way.
        Err(error) if error.kind() == ErrorKind::FileTooLarge || files::is_misfit(path) => {
            return Err(LoadError::Corrupt(path.to_owned(), error.to_string()));
        }
        Err(error) => return Err(LoadError::Unreadable(path.to_owned(), error)),
    };
    let corrupt = |error: serde_json::Error| LoadError::Corrupt(path.to_owned(), error.to_string());
    let envelope: Envelope<&RawValue> = serde_json::from_slice(&bytes).map_err(corrupt)?;
    if envelope.format > FORMAT {
        return Err(LoadError::Newer(path.to_owned(), envelope.format));
    }
    serde_json::from_str(envelope.record.map_or("null", RawValue::get)).map(Some).map_err(corrupt)
}

/// Refuses a record that [`load`] would refuse, and so keeps the last good one.
pub fn write(path: &Path, record: &impl Serialize) -> io::Result<()> {
    let bytes = serde_json::to_vec(&Envelope { format: FORMAT, record: Some(record) })?;
    if bytes.len() as u64 > MAX_BYTES { Err(files::too_large(MAX_BYTES)) } else { files::write_durably(path, &bytes) }
}
