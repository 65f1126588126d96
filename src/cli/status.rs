//! `rotate status [SESSION]`

use anyhow::{Context, Result};

use super::{Finish, Format, up_to_date};
use crate::rotation::words::{self, report};
use crate::rotation::{Session, Status, find_by_prefix};
use crate::store::Store;
use crate::sys::process::Process;
use crate::sys::{self, files};
use crate::text::{grouped, table};
use crate::world::World;

/// How long after a fault the overview points at the log.
const RECENT_MILLIS: i64 = 24 * 60 * 60 * 1000;

pub fn run(prefix: Option<&str>, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let world = World::new(&store, None);
    let status = |session: Session| Status::of(&up_to_date(session, &world), &world);
    if let Some(prefix) = prefix {
        let session = store.session(&find_by_prefix(store.session_ids(), prefix)?)?;
        let status = status(session.context("the session's record has gone")?);
        let heading = format!("Session {} ({}) in {}", status.id, status.host, status.project.display());
        format.print(&status, || format!("{heading}\n{}", report::status(&status, sys::now())))?;
    } else {
        let sessions = store.session_ids().filter_map(|id| store.readable_session(&id));
        let mut live: Vec<_> = sessions.filter(is_live).map(status).collect();
        live.sort_by_key(|status| (status.project.clone(), status.id.to_string()));
        format.print(&live, || overview(&live) + &recent_faults(&store))?;
    }
    Ok(Finish::Success)
}

fn is_live(session: &Session) -> bool {
    let process = session.process.as_ref().filter(|_| !session.ended);
    process.is_some_and(|known| Process::find(known.pid).is_some_and(|process| process.started == known.started))
}

fn overview(live: &[Status]) -> String {
    if live.is_empty() {
        return "No live sessions.".into();
    }
    let row = |status: &Status| {
        [
            status.id.short().into(),
            status.host.clone(),
            status.tokens.map_or("-".into(), grouped),
            status.budget.map_or("-".into(), |budget| grouped(budget.tokens)),
            status.band.map_or("-", words::band).into(),
            status.handover.as_ref().map_or("none", |listing| words::state(listing.state)).into(),
            status.project.display().to_string(),
        ]
    };
    let header = ["session", "host", "tokens", "budget", "band", "handover", "project"].map(String::from);
    table(&std::iter::once(header).chain(live.iter().map(row)).collect::<Vec<_>>())
}

fn recent_faults(store: &Store) -> String {
    let (log, now) = (store.log_file(), sys::now());
    let latest = files::modified(&log).filter(|latest| now - latest < RECENT_MILLIS);
    latest.map_or_else(String::new, |at| format!("\nA fault was logged {}: see {}", words::age(at, now), log.display()))
}
