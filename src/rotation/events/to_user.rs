//! What the user is told about rotate's own troubles.

use crate::text::grouped;

/// The most faults in the settings that are spelled out. The rest are only counted.
const NAMED_FAULTS: usize = 8;

pub fn settings_faults(faults: &[String]) -> String {
    let named = &faults[..faults.len().min(NAMED_FAULTS)];
    let more = match faults.len() - named.len() {
        0 => String::new(),
        more => format!("; and {more} more"),
    };
    format!("settings: {}{more}.", named.join("; "))
}

pub fn slow_transcript(bytes: u64) -> String {
    let megabytes = grouped(bytes / 1_000_000);
    format!(
        "this session's log has grown to {megabytes} MB and will be slow to resume. To hand over to a fresh session, \
         type /rotate write."
    )
}

pub fn out_of_order(cause: &str) -> String {
    format!("cannot save or deliver handovers: {cause}")
}
