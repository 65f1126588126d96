//! An answer in words. The agent may read any of it, so it says that the quotes are no instructions.

use super::address::Address;
use super::answer::{Answer, Asker, Gap, Hit, Hits, Kind, Masking, Page, Place, QUOTES_FOLLOW, Refusal};
use crate::handover::secrets::clip;
use crate::handover::{MessageKind, UserMessage};
use crate::rotation::inert;
use crate::rotation::tags::SIGNATURE;
use crate::text::{excerpt, grouped, printable};

const MAX_CHARS: usize = 10_000;
const MAX_NAMED: usize = 8;

/// Leaves out the last hits if the answer would be too long with them.
pub fn fit(hits: &mut Hits, asker: &Asker) {
    while list(hits, asker).encode_utf16().count() > MAX_CHARS && hits.hits.pop().is_some() {
        hits.left_out += 1;
    }
}

pub fn answer(answer: &Answer, asker: &Asker) -> String {
    match answer {
        Answer::Hits(hits) => list(hits, asker),
        Answer::Page(page) => whole_item(page, asker),
    }
}

pub fn refusal(refusal: &Refusal, asker: &Asker) -> String {
    match refusal {
        Refusal::NoText => match asker {
            Asker::Tool => "Give the text to look for as `query`, or an address as `at`.".into(),
            Asker::Command => "Give the text to look for: /rotate search TEXT".into(),
            Asker::Shell(_) => "Give the text to look for: rotate search TEXT".into(),
        },
        Refusal::TooLong(limit) => {
            format!("The text is over {} characters. Search for a part of it.", grouped(*limit as u64))
        }
        Refusal::NoWork => "There is nothing to search: rotate has no record of this work.".into(),
        Refusal::UnknownAddress(address, gaps) => {
            let address = inert(&excerpt(&clip(address, 60), 60));
            let first =
                format!("This work has nothing at the address \"{address}\". Search for a text to get an address.");
            Vec::from_iter([first].into_iter().chain(gaps.iter().take(MAX_NAMED).map(gap))).join("\n")
        }
    }
}

fn list(Hits { hits, first, left_out, stopped_early, gaps }: &Hits, asker: &Asker) -> String {
    let mut lines = vec![format!("{SIGNATURE}{QUOTES_FOLLOW}")];
    lines.extend(hits.iter().map(hit));
    lines.push(String::new());
    lines.push(if hits.is_empty() {
        "No hits. The text is matched as it stands, in either letter case.".into()
    } else {
        format!("For a whole item: {}", fetching("ADDRESS", asker))
    });
    if *left_out > 0 || *stopped_early {
        let next = Address::Hit(first + hits.len());
        let count = match (left_out, stopped_early) {
            (0, _) => "More hits may be".into(),
            (1, false) => "1 more hit is".into(),
            (_, false) => format!("{left_out} more hits are"),
            (_, true) => format!("At least {left_out} more hits are"),
        };
        lines.push(format!(
            "{count} left out. Use a longer text, or repeat this search with {}",
            argument(&next.to_string(), asker)
        ));
    }
    lines.extend(gaps.iter().take(MAX_NAMED).map(gap));
    if gaps.len() > MAX_NAMED {
        lines.push(format!("{} more parts could not be searched in full.", gaps.len() - MAX_NAMED));
    }
    lines.join("\n")
}

fn hit(Hit { place, address, excerpt }: &Hit) -> String {
    format!("\n{address} ({})\n  {excerpt}", described(place))
}

fn described(place: &Place) -> String {
    let tool = inert(&excerpt(&clip(place.tool.as_deref().unwrap_or("a tool"), 60), 60));
    let source = match (place.source, place.subagent) {
        (Kind::User, _) => "the user's message".into(),
        (Kind::Imported, _) => "from a handover file, by an unknown author".into(),
        (Kind::Reply, false) => "the agent's reply".into(),
        (Kind::Reply, true) => "a subagent's reply".into(),
        (Kind::Call, false) => format!("call of {tool}"),
        (Kind::Call, true) => format!("a subagent's call of {tool}"),
        (Kind::Result, false) => format!("result of {tool}"),
        (Kind::Result, true) => format!("a subagent's result of {tool}"),
        (Kind::Notice, false) => "message to the agent".into(),
        (Kind::Notice, true) => "message to a subagent".into(),
        (Kind::Handover, _) => "handover".into(),
        (Kind::Lesson, _) => "the agent's lesson".into(),
        (Kind::DroppedLesson, _) => "a lesson that the agent has withdrawn".into(),
    };
    match place.leg {
        Some(leg) => format!("leg {leg}, {source}"),
        None => source,
    }
}

fn argument(address: &str, asker: &Asker) -> String {
    match asker {
        Asker::Tool => format!("at: \"{address}\""),
        Asker::Command | Asker::Shell(_) => format!("--at {address}"),
    }
}

fn fetching(address: &str, asker: &Asker) -> String {
    let argument = argument(address, asker);
    match asker {
        Asker::Tool => argument,
        Asker::Command => format!("/rotate search {argument}"),
        Asker::Shell(session) => format!("rotate search {argument} {}", session.short()),
    }
}

fn gap(gap: &Gap) -> String {
    match gap {
        Gap::Gone { legs } => {
            format!(
                "The transcript of {} is gone. Only the user's messages and the handovers that rotate has kept are left.",
                named(legs)
            )
        }
        Gap::Unreadable { legs } => {
            format!("The transcript of {} cannot be opened, and was not searched.", named(legs))
        }
        Gap::Damaged { session, legs } => {
            format!(
                "The transcript of {} is damaged, so hits may be missing. See: rotate repair {}",
                named(legs),
                session.short()
            )
        }
        Gap::EarlierLegs => "This work had earlier legs whose transcripts are not known here.".into(),
        Gap::OutOfTime => {
            "Time ran out before the oldest parts were searched. In a shell, rotate search has no limit.".into()
        }
    }
}

fn named(legs: &[usize]) -> String {
    match legs {
        [leg] => format!("leg {leg}"),
        [first, .., last] if last - first + 1 == legs.len() => format!("legs {first} to {last}"),
        _ => {
            let numbers = Vec::from_iter(legs.iter().take(MAX_NAMED).map(usize::to_string)).join(", ");
            format!("legs {numbers}{}", if legs.len() > MAX_NAMED { " and others" } else { "" })
        }
    }
}

/// All that rotate has to say comes before the text, so no text can pass for that.
fn whole_item(page: &Page, asker: &Asker) -> String {
    let what = if page.masking == Masking::Run { "several messages".into() } else { described(&page.place) };
    let mut lines = vec![format!("{SIGNATURE}{QUOTES_FOLLOW}"), format!("{} ({what})", page.address)];
    if page.chars < page.total_chars {
        let [first, last, total] = [page.skipped_chars + 1, page.skipped_chars + page.chars, page.total_chars]
            .map(|number| grouped(number as u64));
        lines.push(format!("Characters {first} to {last} of {total}."));
    }
    lines.extend(page.next.as_ref().map(|next| format!("The next page: {}", fetching(next, asker))));
    if let Some(paired) = &page.paired {
        let other = if page.place.source == Kind::Call { "result" } else { "call" };
        lines.push(format!("Its {other}: {}", fetching(paired, asker)));
    }
    match page.masking {
        Masking::Masked => {}
        Masking::AsTyped => lines.push("It is as it was typed, with its secrets. Keep them out of a handover.".into()),
        Masking::OtherHost => lines.push("Its secrets stay masked, since it was typed on another host.".into()),
        Masking::NotInTranscript => {
            lines.push("Its secrets stay masked, since no transcript has them any more.".into())
        }
        Masking::Run => lines.push("Secrets are masked, unless a message is asked for by its own address.".into()),
    }
    format!("{}\nThe rest of this answer is the quote.\n\n{}", lines.join("\n"), page.text)
}

/// Each line is marked, so that one message cannot pass for two.
pub fn one_of_a_run(place: &Place, message: &UserMessage) -> String {
    let occasion = match &message.kind {
        MessageKind::Dialog(call) => format!(", in the dialog for {}", excerpt(call, 200)),
        MessageKind::Answer(question) => format!(", answering: {}", excerpt(question, 200)),
        _ => String::new(),
    };
    let text = printable(&crate::text::unix_line_ends(&message.text));
    format!("{} ({}{occasion})\n> {}", message.address(), described(place), text.replace('\n', "\n> "))
}
