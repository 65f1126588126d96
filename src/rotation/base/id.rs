//! Session ids, checked once so that they are safe in file names.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::text::excerpt;

const MAX_LENGTH: usize = 128;
/// Lists and messages show this many characters of an id.
pub const SHORT_LENGTH: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
    #[error("no handover is kept for the leg `{0}`")]
    NoSuchLeg(String),
}

impl TryFrom<String> for SessionId {
    type Error = IdError;

    fn try_from(id: String) -> Result<Self, IdError> {
        let is_plain = id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
        if is_plain && (1..=MAX_LENGTH).contains(&id.len()) {
            Ok(Self(id))
        } else {
            Err(IdError::Malformed(excerpt(&id, 40)))
        }
    }
}

impl SessionId {
    pub fn short(&self) -> &str {
        self.0.get(..SHORT_LENGTH).unwrap_or(&self.0)
    }
}

impl Display for SessionId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Whether an id starts with what the user typed, in any letter case.
pub fn starts_with(id: &impl Display, prefix: &str) -> bool {
    id.to_string().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// The one id that equals `prefix` or starts with it, in any letter case.
pub fn find_by_prefix<Id: Display>(ids: impl IntoIterator<Item = Id>, prefix: &str) -> Result<Id, IdError> {
    let mut matches: Vec<_> = ids.into_iter().filter(|id| starts_with(id, prefix)).collect();
    if let Some(exact) = matches.iter().position(|id| id.to_string().len() == prefix.len()) {
        return Ok(matches.swap_remove(exact));
    }
    match matches.len() {
        0 => Err(IdError::Unknown(excerpt(prefix, 40))),
        1 => Ok(matches.swap_remove(0)),
        many => Err(IdError::Ambiguous(excerpt(prefix, 40), many)),
    }
}
