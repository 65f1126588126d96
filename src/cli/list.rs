//! `rotate list`

use anyhow::Result;

use super::{Finish, Format, current_project, up_to_date, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::messages::list;
use crate::rotation::{StoreFacts, resumable};
use crate::store::Store;
use crate::sys;

pub fn run(format: Format) -> Result<Finish> {
    let (store, project) = (Store::open()?, current_project()?);
    let live = LiveFacts::new(&store, None);
    let sessions = resumable(&project, sys::folders::mark(&project).as_deref(), &live);
    let sessions: Vec<_> = sessions.into_iter().map(|session| up_to_date(session, live.facts())).collect();
    let reports: Vec<_> = sessions.iter().filter_map(HandoverReport::of).collect();
    format.print(&reports, || {
        if sessions.is_empty() { list::NO_HANDOVERS.into() } else { list::numbered(&sessions, sys::now()) }
    })?;
    if let Some(line) = list::from_newer_version(&live.handovers_of_newer_version(&project)) {
        warn(&line);
    }
    Ok(Finish::Success)
}
