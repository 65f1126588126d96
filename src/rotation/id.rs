//! Session ids, checked once so that they are safe in file names.
//!
//! A leg that a swap has ended is stored like a session of its own, under the id `SESSION.LEG`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::{digest, excerpt};

const MAX_LENGTH: usize = 128;
const RECONSTRUCTION: &str = "r-";
const IMPORT: &str = "f-";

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
        let (session, _) = split_leg(&id);
        let plain = session.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
        if plain && (1..=MAX_LENGTH).contains(&session.len()) {
            Ok(Self(id))
        } else {
            Err(IdError::Malformed(excerpt(&id, 40)))
        }
    }
}

/// Splits `SESSION.LEG`.
fn split_leg(id: &str) -> (&str, Option<u32>) {
    match id.split_once('.').map(|(session, leg)| (session, leg.parse())) {
        Some((session, Ok(leg))) => (session, Some(leg)),
        _ => (id, None),
    }
}

impl SessionId {
    pub fn of_leg(&self, leg: u32) -> Self {
        Self(format!("{}.{leg}", self.session()))
    }

    /// The id without its leg.
    pub fn session(&self) -> Self {
        Self(split_leg(&self.0).0.to_owned())
    }

    pub fn leg(&self) -> Option<u32> {
        split_leg(&self.0).1
    }

    /// The short id with its leg, as the user types it.
    pub fn label(&self) -> String {
        let short = self.session().short().to_owned();
        self.leg().map_or(short.clone(), |leg| format!("{short}.{leg}"))
    }

    /// The id of the record that holds this session's reconstructed handover.
    pub fn of_reconstruction(&self) -> Self {
        Self(format!("{RECONSTRUCTION}{self}").chars().take(MAX_LENGTH).collect())
    }

    /// The session from which this one's handover was reconstructed.
    pub fn original(&self) -> Option<Self> {
        self.0.strip_prefix(RECONSTRUCTION).map(|id| Self(id.to_owned()))
    }

    pub fn is_reconstruction(&self) -> bool {
        self.0.starts_with(RECONSTRUCTION)
    }

    /// The id of the record that holds the handover from a file.
    pub fn of_import(content: &[u8]) -> Self {
        Self(format!("{IMPORT}{}", digest(content)))
    }

    pub fn is_import(&self) -> bool {
        self.0.starts_with(IMPORT)
    }

    /// In any letter case.
    pub fn starts_with(&self, prefix: &str) -> bool {
        self.0.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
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

/// The row of a list that the user's choice names, counted from 1. An id may start with digits too, but is taken for one
/// only from the fourth digit on.
pub fn row_number(choice: &str) -> Option<usize> {
    choice.parse().ok().filter(|_| choice.len() <= 3)
}

/// The one id that equals `prefix` or starts with it, in any letter case.
pub fn find_by_prefix(ids: impl IntoIterator<Item = SessionId>, prefix: &str) -> Result<SessionId, IdError> {
    let mut matches: Vec<_> = ids.into_iter().filter(|id| id.starts_with(prefix)).collect();
    match (matches.iter().position(|id| id.0.len() == prefix.len()), matches.len()) {
        (Some(exact), _) => Ok(matches.swap_remove(exact)),
        (None, 1) => Ok(matches.swap_remove(0)),
        (None, 0) => Err(IdError::Unknown(excerpt(prefix, 40))),
        (None, many) => Err(IdError::Ambiguous(excerpt(prefix, 40), many)),
    }
}

/// The session that `choice` names, also as the id of one of its handovers.
pub fn find_session(ids: impl IntoIterator<Item = SessionId>, choice: &str) -> Result<SessionId, IdError> {
    let prefix = split_leg(choice).0;
    find_by_prefix(ids, prefix.strip_prefix(RECONSTRUCTION).unwrap_or(prefix))
}

/// The record that `choice` names among those with a handover. A bare id means the newest leg. `current_leg` gives the
/// number of the leg that a session is in.
pub fn find_handover(
    ids: &[SessionId],
    choice: &str,
    current_leg: impl Fn(&SessionId) -> Option<u32>,
) -> Result<SessionId, IdError> {
    let (prefix, leg) = split_leg(choice);
    let sessions: BTreeSet<_> = ids.iter().map(SessionId::session).collect();
    let session = find_by_prefix(sessions, prefix)?;
    let number = |id: &&SessionId| id.leg().or_else(|| current_leg(id));
    let mut legs = ids.iter().filter(|id| id.session() == session);
    let found = if leg.is_some() { legs.find(|id| number(id) == leg) } else { legs.max_by_key(number) };
    found.cloned().ok_or_else(|| IdError::NoSuchLeg(excerpt(choice, 40)))
}
