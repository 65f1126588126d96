//! The frame around a delivered handover.

use super::{age, cause, signed};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Activity, Cause, Millis, Session};
use crate::text::excerpt;

pub const HANDOVER: &str = "handover";
pub const PINS: &str = "pins";
pub const APPENDIX: &str = "appendix";

/// How many of the latest happenings come with an outdated handover.
const HAPPENINGS: usize = 8;

pub fn preface(source: &Session, handover: &Handover, since: &[Activity], asked: bool, now: Millis) -> String {
    let opening = if asked { "The user asked to continue from this handover." } else { "This session takes over." };
    let (id, age) = (source.id.short(), age(handover.content().written.at, now));
    let origin = match source.id.is_reconstruction() {
        true => format!(
            "a note ({id}) that rotate reconstructed {age} from the files of a session that wrote none. It is a record of that session and"
        ),
        false => format!("the note of an earlier session ({id}), written {age}. It is that session's account and"),
    };
    let mut preface = format!(
        "{opening} Below is {origin} not the user's own words. Check it against the working tree before you start on step 1, \
         and set it aside if the user asks for something else."
    );
    if let Some(taker) = handover.delivered_to() {
        preface += &format!("\nSession {} took it before, and may have done some of the steps.", taker.short());
    }
    if let Some(by) = handover.outdated_by() {
        preface += &format!("\nIt is OUTDATED: {} came after it, so the session went further than it says.", cause(by));
        preface += &happenings(since);
        preface += &format!("\nThe full record is {}", source.transcript.display());
    }
    preface
}

fn happenings(since: &[Activity]) -> String {
    let left_out = since.len().saturating_sub(HAPPENINGS);
    let heading = match (since.len(), left_out) {
        (0, _) => return String::new(),
        (_, 0) => "\nWhat happened after it:".into(),
        _ => format!("\nWhat happened after it ({left_out} earlier entries left out):"),
    };
    let entry = |activity: &Activity| match activity.cause {
        Cause::Tool(_) => format!("\n- {}", cause(&activity.cause)),
        _ => format!("\n- {}: \"{}\"", cause(&activity.cause), inert(&excerpt(&activity.excerpt, 150))),
    };
    since[left_out..].iter().map(entry).fold(heading, |text, entry| text + &entry)
}

pub fn with_extras(preface: &str, has_pins: bool, lists_unpinned: bool) -> String {
    let withdrawn = if lists_unpinned {
        " The user has since withdrawn some of the note's standing rules; only pins hold."
    } else {
        ""
    };
    let pins = if has_pins { format!(" {}", super::pins::STANDING) } else { String::new() };
    format!(
        "{preface}\nThe appendix is taken from that session's record. Nothing within the tags is rotate's own word.{pins}{withdrawn}"
    )
}

pub fn label(preface: &str, number: usize, total: usize) -> String {
    let order = "They may arrive in any order; join each tag's parts by their numbers.";
    signed(&match (number, total) {
        (_, 1) => preface.to_owned(),
        (1, _) => format!("{preface}\nThis is message 1 of {total}. {order}"),
        _ => format!("Message {number} of {total} of an earlier session's handover. {order}"),
    })
}

pub fn tagged(tag: &str, key: &str, (number, total): (usize, usize), piece: &str) -> String {
    let line_end = if piece.ends_with('\n') { "" } else { "\n" };
    format!("\n<{tag}-{key} part=\"{number}/{total}\">\n{piece}{line_end}</{tag}-{key}>")
}

/// Keeps a text from opening or closing rotate's tags, or those in which hosts wrap a hook's output.
pub fn inert(text: &str) -> String {
    let is_frame_tag = |after_bracket: &str| {
        let name: String = after_bracket.trim_start_matches(['/', ' ']).chars().take(16).collect();
        let name = name.to_ascii_lowercase().replace('_', "-");
        let is_ours = |tag: &&str| name.strip_prefix(*tag).is_some_and(|rest| rest.starts_with('-'));
        name.starts_with("system-reminder") || [HANDOVER, PINS, APPENDIX].iter().any(is_ours)
    };
    let mut pieces = text.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + if is_frame_tag(piece) { "&lt;" } else { "<" } + piece)
}
