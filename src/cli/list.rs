//! `rotate list`

use anyhow::Result;

use super::{Finish, Format, choice, current_project, up_to_date, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::RecordFacts;
use crate::rotation::takeover::list;
use crate::store::Store;
use crate::sys;

pub fn run(format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let project = current_project()?;
    let live = LiveFacts::new(&store, None);
    let parcels: Vec<_> =
        choice::listed(&project, &live.records()).into_iter().map(|parcel| up_to_date(parcel, &live)).collect();
    let reports: Vec<_> = parcels.iter().map(HandoverReport::of).collect();
    let settings = crate::settings::load(&project);
    let listed = list::in_chains(parcels, live.facts(&settings));
    format.print(&reports, || {
        if listed.is_empty() { list::NO_HANDOVERS.into() } else { list::numbered(&listed, sys::now()) }
    })?;
    if let Some(line) = list::from_newer_version(&live.handovers_of_newer_version(&project)) {
        warn(&line);
    }
    Ok(Finish::Success)
}
