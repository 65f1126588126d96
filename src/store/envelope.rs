//! One stored record: JSON in an envelope that names its format.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::sys::files;
use crate::text::excerpt;

const MAX_BYTES: u64 = 16_000_000;

/// Something that the store keeps in a file of its own.
pub trait Storable: Serialize + DeserializeOwned {
    /// The format that it is written in. Raise it once a release has written it and the types change, so that this
    /// release leaves a newer file alone instead of dropping what it does not know.
    const FORMAT: u32 = 1;

    /// Rewrites the JSON of an earlier format into the present one. `None` if it stands for nothing any more.
    fn upgrade(old: &Value) -> Option<Value> {
        Some(old.clone())
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    format: u32,
    #[serde(borrow)]
    record: Option<&'a RawValue>,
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

pub fn load<T: Storable>(path: &Path) -> Result<Option<T>, LoadError> {
    let Some((format, json)) = open(path, T::FORMAT, MAX_BYTES)? else { return Ok(None) };
    let loaded = if format == T::FORMAT {
        serde_json::from_str(&json).map(Some)
    } else {
        serde_json::from_str(&json).and_then(|old| T::upgrade(&old).map(serde_json::from_value).transpose())
    };
    loaded.map_err(|error| {
        // Damage does not produce a well-formed record with a new word in it. A later version does.
        match error.to_string().strip_prefix("unknown variant ").and_then(|rest| rest.split_once(", expected")) {
            Some((value, _)) => LoadError::Newer(path.to_owned(), format!("the value {}", excerpt(value, 40))),
            None => LoadError::Corrupt(path.to_owned(), error.to_string()),
        }
    })
}

/// The format and the JSON in a file, unless that format is newer than `present`.
pub fn open(path: &Path, present: u32, max_bytes: u64) -> Result<Option<(u32, String)>, LoadError> {
    let bytes = match files::read(path, max_bytes) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // This would fail every time, so it counts as corrupt and is set aside.
        Err(error) if error.kind() == ErrorKind::FileTooLarge || files::is_not_regular_file(path) => {
            return Err(LoadError::Corrupt(path.to_owned(), error.to_string()));
        }
        Err(error) => return Err(LoadError::Unreadable(path.to_owned(), error)),
    };
    let Envelope { format, record } =
        serde_json::from_slice(&bytes).map_err(|error| LoadError::Corrupt(path.to_owned(), error.to_string()))?;
    if format > present {
        return Err(LoadError::Newer(path.to_owned(), format!("format {format}")));
    }
    Ok(Some((format, record.map_or("null", RawValue::get).to_owned())))
}

pub fn encode<T: Storable>(record: &T) -> io::Result<Vec<u8>> {
    seal(&serde_json::to_string(record)?, T::FORMAT, MAX_BYTES)
}

/// Refuses what [`open`] would refuse, and so keeps the last good file.
pub fn seal(json: &str, format: u32, max_bytes: u64) -> io::Result<Vec<u8>> {
    let sealed = format!("{{\"format\":{format},\"record\":{json}}}");
    if sealed.len() as u64 > max_bytes { Err(files::too_large(max_bytes)) } else { Ok(sealed.into_bytes()) }
}
