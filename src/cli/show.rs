//! `rotate show ID`

use anyhow::{Context, Result};
use serde::Serialize;

use super::{Finish, Format, print_styled, up_to_date, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::messages::status;
use crate::rotation::{SessionId, find_handover};
use crate::store::Store;
use crate::sys;
use crate::text::printable;

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    report: Option<HandoverReport<'a>>,
    text: &'a str,
}

pub fn run(prefix: &str, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    // A present leg that has no handover yet gets no number, so a bare id means the leg before it.
    let current_leg = |id: &SessionId| {
        store
            .readable_session(id)
            .filter(|session| session.handover().is_some())
            .map(|session| session.leg.origin.number())
    };
    let id = find_handover(&Vec::from_iter(store.record_ids()), prefix, current_leg)?;
    let session = store.session(&id)?.map(|session| up_to_date(session, LiveFacts::new(&store, None).facts()));
    let handover = session.as_ref().and_then(|session| session.handover());
    let handover = handover.with_context(|| format!("session {} has no handover", id.short()))?;
    let shown = Shown { report: session.as_ref().and_then(HandoverReport::of), text: &handover.content().text };
    // This goes to standard error, so that the output is the handover alone.
    if !handover.is_ready() && !format.json {
        warn(&format!("this handover is {}", status::handover(handover, sys::now())));
    }
    match sys::terminal::columns().filter(|_| !format.json) {
        Some(columns) => print_styled(&for_reading(&printable(shown.text), columns.min(100)))?,
        None => format.print(&shown, || shown.text.strip_suffix('\n').unwrap_or(shown.text).to_owned())?,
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
