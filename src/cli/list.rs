//! `rotate list`

use anyhow::Result;

use super::{Finish, Format, current_project, up_to_date, warn};
use crate::rotation::words::report;
use crate::rotation::{Facts, Listing, resumable};
use crate::store::Store;
use crate::sys;
use crate::world::World;

pub fn run(format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let world = World::new(&store, None);
    let project = current_project()?;
    let sessions = resumable(&project, sys::folders::mark(&project).as_deref(), &world).into_iter();
    let listings: Vec<_> = sessions.filter_map(|session| Listing::of(&up_to_date(session, &world))).collect();
    format.print(&listings, || match listings.is_empty() {
        true => report::NO_HANDOVERS.into(),
        false => report::numbered(&listings, sys::now()),
    })?;
    if let Some(line) = report::from_newer_version(&world.handovers_of_newer_version(&project)) {
        warn(&line);
    }
    Ok(Finish::Success)
}
