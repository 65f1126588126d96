//! Where a handover comes from. Only this file knows how that is spelled: `ID`, `ID.LEG`, `r-ID` or `f-DIGEST`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::id::{IdError, SHORT_LENGTH, SessionId, find_by_prefix};
use crate::text::{digest, excerpt};

const REBUILT: &str = "r-";
const FILE: &str = "f-";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Source {
    /// The leg that a session is in, or was in when it closed.
    Live(SessionId),
    /// A leg of a session that has swapped, by its number.
    Leg(SessionId, u32),
    /// A handover that rotate has rebuilt from this session's files.
    Rebuilt(SessionId),
    /// A file that the user has named, by a digest.
    File(String),
}

impl Source {
    pub fn of_file(content: &[u8]) -> Self {
        Self::File(digest(content))
    }

    /// The session whose work the handover describes.
    pub fn session(&self) -> Option<&SessionId> {
        match self {
            Self::Live(id) | Self::Leg(id, _) | Self::Rebuilt(id) => Some(id),
            Self::File(_) => None,
        }
    }

    pub fn is_live(&self, session: &SessionId) -> bool {
        matches!(self, Self::Live(id) if id == session)
    }

    pub fn without_leg(&self) -> Self {
        match self {
            Self::Leg(id, _) => Self::Live(id.clone()),
            other => other.clone(),
        }
    }

    /// The short form, as the user types it.
    pub fn label(&self) -> String {
        match self {
            Self::Leg(id, leg) => format!("{}.{leg}", id.short()),
            other => other.to_string().chars().take(SHORT_LENGTH).collect(),
        }
    }
}

impl TryFrom<String> for Source {
    type Error = IdError;

    fn try_from(name: String) -> Result<Self, IdError> {
        if let (session, Some(leg)) = split_leg(&name) {
            return Ok(Self::Leg(session.to_owned().try_into()?, leg));
        }
        if let Some(session) = name.strip_prefix(REBUILT) {
            return Ok(Self::Rebuilt(session.to_owned().try_into()?));
        }
        let id = SessionId::try_from(name.clone())?;
        Ok(name.strip_prefix(FILE).map_or(Self::Live(id), |digest| Self::File(digest.into())))
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        source.to_string()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Live(id) => write!(formatter, "{id}"),
            Self::Leg(id, leg) => write!(formatter, "{id}.{leg}"),
            Self::Rebuilt(id) => write!(formatter, "{REBUILT}{id}"),
            Self::File(digest) => write!(formatter, "{FILE}{digest}"),
        }
    }
}

fn split_leg(name: &str) -> (&str, Option<u32>) {
    match name.split_once('.').map(|(session, leg)| (session, leg.parse())) {
        Some((session, Ok(leg))) => (session, Some(leg)),
        _ => (name, None),
    }
}

/// The row of a list that the user's choice names, counted from 1. An id may start with digits too, but is taken for one
/// only from the fourth digit on.
pub fn row_number(choice: &str) -> Option<usize> {
    choice.parse().ok().filter(|_| choice.len() <= 3)
}

/// The session that `choice` names, also as the id of one of its handovers.
pub fn find_session(ids: impl IntoIterator<Item = SessionId>, choice: &str) -> Result<SessionId, IdError> {
    let (prefix, _) = split_leg(choice);
    find_by_prefix(ids, prefix.strip_prefix(REBUILT).unwrap_or(prefix))
}

/// The source that `choice` names. A bare id means the session's newest leg. `present_leg` gives the number of the leg
/// that a source without one stands for.
pub fn find_handover(
    sources: &[Source],
    choice: &str,
    present_leg: impl Fn(&Source) -> Option<u32>,
) -> Result<Source, IdError> {
    let (prefix, leg) = split_leg(choice);
    let named = find_by_prefix(BTreeSet::from_iter(sources.iter().map(Source::without_leg)), prefix)?;
    let number = |source: &&Source| match source {
        Source::Leg(_, leg) => Some(*leg),
        other => present_leg(other),
    };
    let mut legs = sources.iter().filter(|source| source.without_leg() == named);
    let found = if leg.is_some() { legs.find(|source| number(source) == leg) } else { legs.max_by_key(number) };
    found.cloned().ok_or_else(|| IdError::NoSuchLeg(excerpt(choice, 40)))
}
