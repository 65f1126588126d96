//! Gets one whole item by its address, a page at a time.

use super::address::Address;
use super::answer::{Kind, Masking, Page, Place};
use super::chain::{Chain, address_of_message};
use super::wording;
use crate::handover::UserMessage;
use crate::handover::secrets::redact;
use crate::rotation::inert;
use crate::text::{printable, unix_line_ends};

/// This leaves room for the lines before the text.
pub const PAGE_CHARS: usize = 9000;

struct Whole {
    place: Place,
    text: String,
    masking: Masking,
    /// The address of a call's result, or of a result's call.
    paired: Option<Address>,
}

/// `None` if the chain has no such item.
pub fn page(chain: &Chain, address: &Address, skipped: usize) -> Option<Page> {
    let Whole { place, text, masking, paired } = match address {
        Address::Said { first, last } if first == last => message(chain, chain.message(first)?),
        Address::Said { first, last } => run(chain, first, last)?,
        Address::Item { offset, .. } => item(chain, *offset, address)?,
        Address::Stored(_) => {
            let stored = chain.stored.iter().find(|stored| stored.address == *address)?;
            Whole::masked(stored.place.clone(), &stored.text)
        }
        Address::Hit(_) => return None,
    };
    let total_chars = text.chars().count();
    if skipped > 0 && skipped >= total_chars {
        return None;
    }
    let (text, chars) = filling_a_page(&text, skipped);
    let end = skipped + chars;
    Some(Page {
        place,
        address: address.to_string(),
        masking,
        paired: paired.map(|address| address.to_string()),
        skipped_chars: skipped,
        chars,
        total_chars,
        next: (end < total_chars).then(|| address.skipping(end)),
        text,
    })
}

impl Whole {
    fn masked(place: Place, text: &str) -> Self {
        Self { place, text: redact(text), masking: Masking::Masked, paired: None }
    }
}

fn item(chain: &Chain, offset: u64, address: &Address) -> Option<Whole> {
    let (transcript, (item, file)) =
        chain.transcripts.iter().find_map(|transcript| Some((transcript, transcript.item_at(offset, address)?)))?;
    let mut whole = Whole::masked(item.place, &item.passage.text);
    let pair = match (item.passage.kind, &item.passage.call_id) {
        (Kind::User, _) => {
            // A row only looks typed. The chain's words decide whether it was.
            match chain.message(&address_of_message(&whole.text, whole.place.at_ms)) {
                Some(typed) => return Some(message(chain, typed)),
                None => whole.place.source = Kind::Notice,
            }
            None
        }
        (Kind::Call, Some(id)) => transcript.result_of(&file, offset, id),
        (Kind::Result, Some(id)) => transcript.call_of(&file, offset, id),
        _ => None,
    };
    if let Some(pair) = pair {
        whole.place.tool = whole.place.tool.or(pair.place.tool);
        whole.paired = Some(pair.address);
    }
    Some(whole)
}

/// The one item that may come unmasked. The host that is asked has seen it already, and no other gets it.
fn message(chain: &Chain, message: &UserMessage) -> Whole {
    let whole = Whole::masked(chain.place_of(message), &message.text);
    if !message.has_own_mask() {
        return whole;
    }
    let mut on_this_host = chain.transcripts.iter().filter(|transcript| transcript.host.name() == chain.host);
    match on_this_host.find_map(|transcript| transcript.unmasked(message)) {
        Some(text) => Whole { text, masking: Masking::AsTyped, ..whole },
        None if whole.place.host.is_some_and(|host| host != chain.host) => {
            Whole { masking: Masking::OtherHost, ..whole }
        }
        None => Whole { masking: Masking::NotInTranscript, ..whole },
    }
}

fn run(chain: &Chain, first: &str, last: &str) -> Option<Whole> {
    let messages = chain.messages();
    let start = messages.iter().position(|message| message.address() == first)?;
    let end = start + messages[start..].iter().rposition(|message| message.address() == last)?;
    let quoted = messages[start..=end].iter().map(|message| wording::one_of_a_run(&chain.place_of(message), message));
    let kind = if messages[start..=end].iter().all(|message| message.from_file) { Kind::Imported } else { Kind::User };
    let text = Vec::from_iter(quoted).join("\n\n");
    Some(Whole { place: Place::new(kind, None), text, masking: Masking::Run, paired: None })
}

/// As much of the text as fits a page once it is harmless, and how many characters that was before.
fn filling_a_page(text: &str, skipped: usize) -> (String, usize) {
    let mut wanted = PAGE_CHARS;
    loop {
        let piece: String = text.chars().skip(skipped).take(wanted).collect();
        let harmless = inert(&printable(&unix_line_ends(&piece)));
        if harmless.encode_utf16().count() <= PAGE_CHARS {
            return (harmless, piece.chars().count());
        }
        wanted -= wanted / 10;
    }
}
