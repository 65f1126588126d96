//! Searches a chain's history for literal text, and fetches an item by its address. There is no index and no copy: the
//! hosts' transcripts are scanned as raw bytes, and only the lines that match are parsed.

mod address;
mod answer;
mod chain;
mod fetch;
mod find;
mod passage;
mod pattern;
mod scan;
mod transcript;
mod undone;
pub mod wording;

use std::time::{Duration, Instant};

use address::Address;
pub use answer::{Answer, Asker, Refusal};
use chain::Chain;
use pattern::Pattern;

use crate::rotation::{Facts, Record, Records, SearchRequest};

const MAX_TEXT_CHARS: usize = 1000;
/// The hosts give a hook ten seconds.
const HOOKS_PATIENCE: Duration = Duration::from_secs(7);

/// Whether the address only says where a list of hits is to go on, so that it needs a text.
pub fn continues_list(at: &str) -> bool {
    matches!(Address::parse(at), Some((Address::Hit(_), _)))
}

/// Searches the chain that leads up to the session `last`.
pub fn run(
    request: &SearchRequest,
    asker: &Asker,
    last: &Record,
    records: &Records,
    facts: Facts,
) -> Result<Answer, Refusal> {
    let deadline = (!matches!(asker, Asker::Shell(_))).then(|| Instant::now() + HOOKS_PATIENCE);
    let chain = Chain::up_to(last, records, facts);
    // Some models fill every parameter, and give an empty text for none.
    let first = match Address::parse(&request.at) {
        None if request.at.trim().is_empty() => 1,
        Some((Address::Hit(first), _)) => first,
        address => {
            let page = address.and_then(|(address, skipped)| fetch::page(&chain, &address, skipped));
            return page.map(Answer::Page).ok_or_else(|| Refusal::UnknownAddress(request.at.clone(), chain.gaps()));
        }
    };
    let pattern = pattern_of(&request.text)?;
    let mut hits = find::hits(&chain, &pattern, first, matches!(asker, Asker::Tool), deadline);
    wording::fit(&mut hits, asker);
    Ok(Answer::Hits(hits))
}

/// The answer or the refusal, in words.
pub fn in_words(request: &SearchRequest, asker: &Asker, last: &Record, records: &Records, facts: Facts) -> String {
    match run(request, asker, last, records, facts) {
        Ok(answer) => wording::answer(&answer, asker),
        Err(refusal) => wording::refusal(&refusal, asker),
    }
}

fn pattern_of(text: &str) -> Result<Pattern, Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::NoText);
    }
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(Refusal::TooLong(MAX_TEXT_CHARS));
    }
    // Every sign is escaped, so only the size can be at fault.
    Pattern::new(text).map_err(|_| Refusal::TooLong(MAX_TEXT_CHARS))
}
