//! `rotate show ID`

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Finish, Format, up_to_date, warn};
use crate::rotation::words::report;
use crate::rotation::{Listing, State, find_by_prefix};
use crate::store::Store;
use crate::sys;
use crate::world::World;

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    listing: Listing,
    text: String,
}

pub fn run(prefix: &str, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let id = find_by_prefix(store.session_ids(), prefix)?;
    let session = store.session(&id)?.map(|session| up_to_date(session, &World::new(&store, None)));
    let shown =
        session.and_then(|session| Some(Shown { listing: Listing::of(&session)?, text: session.handover?.text }));
    let shown = shown.with_context(|| format!("session {} has no handover", id.short()))?;
    // On standard error, so that the output is the handover alone.
    if shown.listing.state != State::Ready && !format.json {
        warn(&format!("this handover is {}", report::handover(&shown.listing, sys::now())));
    }
    format.print(&shown, || shown.text.strip_suffix('\n').unwrap_or(&shown.text).to_owned())?;
    Ok(Finish::Success)
}
