//! `rotate show [N or ID] [--full]`

use anyhow::Result;
use serde::Serialize;

use super::{Finish, Format, choice, print_styled, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::SessionId;
use crate::rotation::commands::show;
use crate::rotation::note::to_user;
use crate::store::Store;
use crate::sys;
use crate::text::printable;

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    report: HandoverReport,
    text: &'a str,
    /// Only with `--full`.
    #[serde(skip_serializing_if = "Option::is_none")]
    delivery: Option<Delivery<'a>>,
}

#[derive(Serialize)]
struct Delivery<'a> {
    taker: &'a SessionId,
    messages: &'a [String],
}

pub fn run(choice: Option<&str>, full: bool, format: Format) -> Result<Finish> {
    let parcel = choice::handover(&LiveFacts::new(&Store::open()?, None), choice)?;
    let handover = &parcel.handover;
    let delivery = full.then(|| show::delivery(handover)).transpose().map_err(anyhow::Error::msg)?;
    let text = delivery.map_or_else(|| handover.content().text.clone(), |(_, messages)| messages.join("\n"));
    // This goes to standard error, so that the output is the handover alone.
    let about = match delivery {
        Some((taker, _)) => Some(show::as_taken_by(taker)),
        None => (!handover.is_ready()).then(|| to_user::state(handover, sys::now())),
    };
    if let Some(about) = about.filter(|_| !format.json) {
        warn(&format!("this handover is {about}"));
    }
    let delivery = delivery.map(|(taker, messages)| Delivery { taker, messages });
    let shown = Shown { report: HandoverReport::of(&parcel), text: &handover.content().text, delivery };
    match sys::terminal::columns().filter(|_| !format.json) {
        Some(columns) => print_styled(&for_reading(&printable(&text), columns.min(100)))?,
        None => format.print(&shown, || text.strip_suffix('\n').unwrap_or(&text).to_owned())?,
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
