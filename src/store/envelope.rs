//! One stored record: JSON in an envelope that names its format.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::sys::files;
use crate::text::excerpt;

/// Something that the store keeps in a file of its own.
pub trait Record: Serialize + DeserializeOwned {
    /// The format that it is written in. Every earlier one is read too.
    const FORMAT: u32 = 1;
    const MAX_BYTES: u64 = 16_000_000;
}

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
    #[error("{0} has {1}, from a newer rotate; upgrade to use it")]
    Newer(PathBuf, String),
}

pub fn load<T: Record>(path: &Path) -> Result<Option<T>, LoadError> {
    let bytes = match files::read(path, T::MAX_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // This would fail every time, so it counts as corrupt and is set aside.
        Err(error) if error.kind() == ErrorKind::FileTooLarge || files::is_not_regular_file(path) => {
            return Err(LoadError::Corrupt(path.to_owned(), error.to_string()));
        }
        Err(error) => return Err(LoadError::Unreadable(path.to_owned(), error)),
    };
    let corrupt = |error: serde_json::Error| LoadError::Corrupt(path.to_owned(), error.to_string());
    let envelope: Envelope<&RawValue> = serde_json::from_slice(&bytes).map_err(corrupt)?;
    if envelope.format > T::FORMAT {
        return Err(LoadError::Newer(path.to_owned(), format!("format {}", envelope.format)));
    }
    serde_json::from_str(envelope.record.map_or("null", RawValue::get)).map(Some).map_err(|error| {
        // Damage does not produce a well-formed record with a new word in it. A later version does.
        match error.to_string().strip_prefix("unknown variant ").and_then(|rest| rest.split_once(", expected")) {
            Some((value, _)) => LoadError::Newer(path.to_owned(), format!("the value {}", excerpt(value, 40))),
            None => corrupt(error),
        }
    })
}

/// Refuses a record that [`load`] would refuse, and so keeps the last good one.
pub fn encode<T: Record>(record: &T) -> io::Result<Vec<u8>> {
    let bytes = serde_json::to_vec(&Envelope { format: T::FORMAT, record: Some(record) })?;
    if bytes.len() as u64 > T::MAX_BYTES { Err(files::too_large(T::MAX_BYTES)) } else { Ok(bytes) }
}
