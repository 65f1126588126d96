//! How Copilot shows which session a fork comes from. `/fork` copies the transcript, and adds a note that names both
//! sessions.

use super::row::Row;
use crate::rotation::{Fork, Session, SessionId};
use crate::sys::lines;

/// The note reads `Forked from "NAME" (PARENT) as "NAME" (FORK).` The copy may hold the notes of earlier forks too.
pub fn fork(session: &Session, fork: &SessionId) -> Option<Fork> {
    lines::find_last(&session.transcript, &["\"infoType\":\"fork\""], |line| {
        let note = Row::parse(line)?;
        let message = note.data.message.get()?.0;
        let names = message.strip_prefix("Forked from ")?.strip_suffix(&format!("({fork})."))?;
        // A name is free text, so the id is known by its shape.
        let mut in_brackets = names.split('(').filter_map(|rest| Some(rest.split_once(") as ")?.0));
        let parent = in_brackets.find(|id| id.len() == fork.to_string().len())?;
        Some(Fork { parent: parent.to_owned().try_into().ok()?, at: note.at()? })
    })
}
