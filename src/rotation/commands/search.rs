//! `/rotate search`: what it is asked, and which chain it looks through. `src/search/` does the rest.

use super::log;
use crate::rotation::base::{Facts, SearchRequest};
use crate::rotation::records::{Record, Records};

/// Reads `TEXT`, `--at ADDRESS` or both. Quotes around the text are dropped, as a shell would drop them.
pub fn request(arguments: &str) -> SearchRequest {
    let spaced = format!(" {arguments}");
    let (text, at) = match spaced.rsplit_once(" --at ").or_else(|| spaced.rsplit_once(" --at=")) {
        Some((text, at)) if !at.trim().contains(char::is_whitespace) => (text.trim(), at.trim()),
        _ => (arguments, ""),
    };
    let unquoted = ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote));
    SearchRequest { text: unquoted.unwrap_or(text).to_owned(), at: at.to_owned() }
}

pub fn answer(record: &Record, request: &SearchRequest, records: &Records, facts: Facts) -> String {
    // Someone who has just opened the host is looking for earlier work.
    let earlier =
        (!log::has_worked(record, facts)).then(|| log::latest_chain(&record.session().project, records, facts));
    records.store.search(earlier.flatten().as_ref().unwrap_or(record), request, facts)
}
