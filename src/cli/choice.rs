//! Which handover the user means in a shell.

use std::path::Path;

use anyhow::{Context, Result};

use super::{current_project, up_to_date};
use crate::live_facts::LiveFacts;
use crate::rotation::messages::list;
use crate::rotation::{Session, SessionId, default_handover, find_handover, resumable, row_number};
use crate::store::Store;
use crate::sys;

/// The record that holds the handover in this row of `rotate list`, or with this id. By default it is the newest one in
/// the current worktree.
pub fn handover(store: &Store, choice: Option<&str>) -> Result<Session> {
    let live = LiveFacts::new(store, None);
    let listed = |project: &Path| resumable(project, sys::folders::mark(project).as_deref(), &live);
    let session = match choice.map(|choice| (choice, row_number(choice))) {
        None => {
            let project = current_project()?;
            default_handover(listed(&project), &project).with_context(|| list::no_row(1, 0))?
        }
        Some((_, Some(number))) => {
            let listed = listed(&current_project()?);
            let rows = listed.len();
            let row = number.checked_sub(1).and_then(|index| listed.into_iter().nth(index));
            row.with_context(|| list::no_row(number, rows))?
        }
        Some((id, None)) => by_id(store, id)?,
    };
    Ok(up_to_date(session, live.facts()))
}

fn by_id(store: &Store, prefix: &str) -> Result<Session> {
    // A present leg that has no handover yet gets no number, so a bare id means the leg before it.
    let current_leg = |id: &SessionId| {
        store
            .readable_session(id)
            .filter(|session| session.handover().is_some())
            .map(|session| session.leg.origin.number())
    };
    let id = find_handover(&Vec::from_iter(store.record_ids()), prefix, current_leg)?;
    let session = store.session(&id)?.filter(|session| session.handover().is_some());
    session.with_context(|| format!("session {} has no handover", id.short()))
}
