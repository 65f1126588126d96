//! `rotate export [N or ID] [--no-words]`

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::json;

use super::{Finish, Format, choice, settings_of, warn};
use crate::live_facts::LiveFacts;
use crate::report::HandoverReport;
use crate::rotation::commands::export::{checked, exists_already, not_exported, notes};
use crate::rotation::takeover::export::Exported;
use crate::store::Store;
use crate::sys::files;

pub fn run(choice: Option<&str>, no_words: bool, format: Format) -> Result<Finish> {
    let store = Store::open()?;
    let live = LiveFacts::new(&store, None);
    let parcel = choice::handover(&live, choice)?;
    let settings = settings_of(&parcel);
    let facts = live.facts(&settings);
    if choice.is_none() {
        choice::ensure_no_guess(&parcel, &live.records(), facts)?;
    }
    let exported = checked(&parcel, !no_words, &live.records(), facts).map_err(anyhow::Error::msg)?;
    let Exported { text, goal, branch, pins, messages, warnings } = &exported;
    let mut handover = json!(HandoverReport::of(&parcel));
    handover["goal"] = json!(goal);
    handover["branch"] = json!(branch);
    let report =
        json!({ "handover": handover, "pins": pins, "messages": messages, "warnings": warnings, "text": text });
    format.print(&report, || text.trim_end().to_owned())?;
    if !format.json {
        // These go to standard error, so that standard output holds only the file.
        notes(&parcel, &exported).iter().for_each(|note| warn(note));
    }
    Ok(Finish::Success)
}

/// Writes the file of `/rotate export`.
pub fn save(file: &Path, text: &str) -> Result<()> {
    files::create(file, text.as_bytes()).map_err(|error| {
        let cause = match error.kind() {
            ErrorKind::AlreadyExists => exists_already(file),
            _ => format!("cannot write {} ({error})", file.display()),
        };
        anyhow!(not_exported(&cause))
    })
}
