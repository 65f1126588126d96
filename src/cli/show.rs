//! `rotate show ID`

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Finish, Format, print_styled, up_to_date, warn};
use crate::rotation::words::report;
use crate::rotation::{Listing, State, find_by_prefix};
use crate::store::Store;
use crate::sys;
use crate::text::printable;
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
    match sys::terminal::columns().filter(|_| !format.json) {
        Some(columns) => print_styled(&for_reading(&printable(&shown.text), columns.min(100)))?,
        None => format.print(&shown, || shown.text.strip_suffix('\n').unwrap_or(&shown.text).to_owned())?,
    }
    Ok(Finish::Success)
}

/// Bold headings, and long lines broken between words, under the text of their bullet.
fn for_reading(text: &str, columns: usize) -> String {
    let bold = clap::builder::styling::Style::new().bold();
    let line = |line: &str| {
        let marker = line.len() - line.trim_start_matches(|c: char| " -*+.)".contains(c) || c.is_ascii_digit()).len();
        let indent = " ".repeat(if line[..marker].ends_with(' ') { marker.min(8) } else { 0 });
        let options = textwrap::Options::new(columns)
            .subsequent_indent(&indent)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        if line.starts_with('#') { format!("{bold}{line}{bold:#}") } else { textwrap::fill(line, options) }
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}
