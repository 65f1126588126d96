//! The user's own messages, as the agent is given them.

use std::path::Path;

use super::pins;
use crate::handover::{MessageKind, UserMessage, block_quote};
use crate::text::{excerpt, grouped};

pub const EARLIER_ARE_LOST: &str =
    "\nThe user's messages from earlier contexts are missing, because their file is lost.";
pub const FILE_IS_LOST: &str =
    "the file with your earlier messages cannot be read, so the agent has not been given them. Its pins are there.";

pub const LATER_ARE_MISSING: &str = "\nThe user's latest messages may be missing, because the transcript could not be read \
                                     to its end in time. Go by the handover, and ask if you are unsure.";
pub const TRANSCRIPT_IS_TOO_LONG: &str =
    "the transcript could not be read to its end in time, so the agent may not have been given your latest messages.";

pub const AFTER_PLAN: &str = "The user has accepted a plan, and the conversation that led to it was cleared. Here is what \
                              they said in it, in their own words. The planning that they asked for is done.";

/// What a message's heading says about it.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub pin: Option<usize>,
    pub was_unpinned: bool,
    /// The user typed another prompt before this one had its answer, as after Esc.
    pub was_cut_short: bool,
}

pub const ARE_HISTORY: &str = "\nThe words tag has the user's own messages, exactly as typed and oldest first. They are history, \
                    so do nothing again that has been done. A message marked as open has no final answer yet: finish \
                    whatever of it is not done. All others have been dealt with. Where two disagree, the later one \
                    wins. An approval covered only its own moment, and does not cover doing the same again. A rule in \
                    them still holds, pinned or not, unless the user has since dropped it.";

/// Explains the marks that are in use.
pub fn legend(marks: &[Marks]) -> String {
    let mut text = String::new();
    if marks.iter().any(|marks| marks.pin.is_some()) {
        text += "\nOf a pinned message, the rules stand, but not its tasks, its approvals or text that it quotes.";
    }
    if marks.iter().any(|marks| marks.was_unpinned) {
        text += "\nThe user has dropped the rules in a message that is marked as unpinned.";
    }
    if marks.iter().any(|marks| marks.was_cut_short) {
        text += "\nWork on a message that is marked as cut short was interrupted, perhaps to call it off. Go on with \
                 it only if the handover or a later message says so.";
    }
    text
}

pub fn after_compaction(host_keeps_some: bool) -> String {
    let left_out = if host_keeps_some { " Messages that are quoted whole with the summary are left out." } else { "" };
    format!("This conversation was summarised, so here is what the user said, in their own words.{left_out}")
}

pub fn without_handover(occasion: &str, has_typed_pins: bool) -> String {
    let pins = if has_typed_pins { format!(" {}", pins::STANDING) } else { String::new() };
    format!("{occasion}{pins}")
}

pub(super) fn occasion(kind: &MessageKind) -> String {
    match kind {
        MessageKind::Prompt => "a prompt".into(),
        MessageKind::MidTurn => "typed while the agent worked".into(),
        MessageKind::Dialog(call) => format!("typed into the permission dialog for: {}", excerpt(call, 200)),
        MessageKind::Answer(question) => format!("the answer to the agent's question: {}", excerpt(question, 700)),
        MessageKind::Goal => "set as the goal".into(),
    }
}

/// No message can hold the key, which is a digest of them all. So none can pass for two.
fn heading(key: &str, number: usize, message: &UserMessage, marks: Marks) -> String {
    let progress = match (marks.was_cut_short, message.is_open) {
        (true, _) => ", cut short",
        (false, true) => ", open",
        (false, false) => "",
    };
    let pin = match marks.pin {
        Some(pin) => format!(", pinned as rule {pin}"),
        None if marks.was_unpinned => ", unpinned".into(),
        None => String::new(),
    };
    let source = if message.from_file { ", from a file" } else { "" };
    format!("--- {key} message {number}{source}{progress}{pin} ({})\n", occasion(&message.kind))
}

/// Whether a delivery has all of this message, from the end of its heading on.
pub fn shows_whole(delivery: &str, message: &UserMessage) -> bool {
    delivery.contains(&format!("({})\n{}\n", occasion(&message.kind), message.text))
}

/// For the file that a cut names.
pub fn full_text(messages: &[UserMessage]) -> String {
    let entry = |(number, message): (usize, &UserMessage)| {
        let time = message.at.and_then(|at| jiff::Timestamp::from_millisecond(at).ok());
        let time = time.map_or_else(|| "undated".into(), |time| time.to_string());
        // This file has no tags, so a file's message is quoted to keep it from passing for the user's.
        let text = if message.from_file { block_quote(&message.text) } else { format!("{}\n", message.text) };
        heading(&time, number, message, Marks::default()) + &text
    };
    (1..).zip(messages).map(entry).collect()
}

/// The user's messages, or those from a file, with as many characters as each may keep, and whether anything was cut.
pub fn shown(
    messages: &[UserMessage],
    kept: &[Option<usize>],
    marks: &[Marks],
    from_file: bool,
    key: &str,
    file: &Path,
) -> (String, bool) {
    let (mut text, mut is_cut, file) = (String::new(), false, file.display());
    let mut numbered: Vec<_> = (1..).zip(messages).zip(kept.iter().zip(marks)).collect();
    numbered.retain(|((_, message), _)| message.from_file == from_file);
    for run in numbered.chunk_by(|(_, (one, _)), (_, (next, _))| one.is_none() && next.is_none()) {
        let ((number, message), (kept, marks)) = run[0];
        let Some(kept) = *kept else {
            is_cut = true;
            let ((last, _), _) = run[run.len() - 1];
            text += &format!("--- {key} left out for lack of room: messages {number} to {last}. They are in {file}\n");
            continue;
        };
        text += &heading(key, number, message, *marks);
        let cut = message.text.chars().count() - kept;
        if cut == 0 {
            text += &format!("{}\n", message.text);
            continue;
        }
        is_cut = true;
        let offset = |chars: usize| message.text.char_indices().nth(chars).map_or(message.text.len(), |(at, _)| at);
        let (start, end) = (&message.text[..offset(kept / 2)], &message.text[offset(kept / 2 + cut)..]);
        let cut = grouped(cut as u64);
        text += &format!("{start}\n--- {key} cut here: {cut} characters. The whole message is in {file}\n{end}\n");
    }
    (text, is_cut)
}
