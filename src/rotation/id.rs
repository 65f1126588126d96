//! Session ids, checked once so that they are safe in file names.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::excerpt;

const MAX_LENGTH: usize = 128;
const RECONSTRUCTION: &str = "r-";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SessionId(String);

#[derive(Debug, thiserror::Error)]
pub enum IdError {
    #[error("`{0}` is not a session id")]
    Malformed(String),
    #[error("no id starts with `{0}`")]
    Unknown(String),
    #[error("{1} ids start with `{0}`; give more of it")]
    Ambiguous(String, usize),
}

impl TryFrom<String> for SessionId {
    type Error = IdError;

    fn try_from(id: String) -> Result<Self, IdError> {
        let plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
        if plain && (1..=MAX_LENGTH).contains(&id.len()) {
            Ok(Self(id))
        } else {
            Err(IdError::Malformed(excerpt(&id, 40)))
        }
    }
}

impl SessionId {
    /// The id of the record that holds this session's reconstructed handover.
    pub fn of_reconstruction(&self) -> Self {
        Self(format!("{RECONSTRUCTION}{self}").chars().take(MAX_LENGTH).collect())
    }

    pub fn is_reconstruction(&self) -> bool {
        self.0.starts_with(RECONSTRUCTION)
    }

    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// The one id that equals `prefix` or starts with it, in any letter case.
pub fn find_by_prefix(ids: impl IntoIterator<Item = SessionId>, prefix: &str) -> Result<SessionId, IdError> {
    let starts = |id: &SessionId| id.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
    let mut matches: Vec<_> = ids.into_iter().filter(starts).collect();
    match (matches.iter().position(|id| id.0.len() == prefix.len()), matches.len()) {
        (Some(exact), _) => Ok(matches.swap_remove(exact)),
        (None, 1) => Ok(matches.swap_remove(0)),
        (None, 0) => Err(IdError::Unknown(excerpt(prefix, 40))),
        (None, many) => Err(IdError::Ambiguous(excerpt(prefix, 40), many)),
    }
}
