//! The marks by which the agent, and rotate itself, know what rotate has said.

/// Starts every message to the agent. When a host sends such a message back as a prompt, rotate recognises it by this.
pub const SIGNATURE: &str = "[rotate] ";

/// A swap's delivery stands where the user's message would. rotate knows it by these words, also in old transcripts.
pub const FROM_ROTATE: &str = "This message is from rotate, not from the user.";

pub const HANDOVER: &str = "handover";

/// For the pins and the messages that came with a handover file.
pub const IMPORTED: &str = "imported";

pub const WORDS: &str = "words";

pub const PINS: &str = "pins";

pub const APPENDIX: &str = "appendix";

pub const SKILLS: &str = "invoked";

pub const PLAN: &str = "approved-plan";

pub const LESSONS: &str = "lessons";

pub const ANSWERS: &str = "answered";

pub const ALL: [&str; 9] = [HANDOVER, IMPORTED, WORDS, PINS, APPENDIX, SKILLS, PLAN, LESSONS, ANSWERS];

pub fn is_swap_delivery(text: &str) -> bool {
    text.strip_prefix(SIGNATURE).is_some_and(|rest| rest.starts_with(FROM_ROTATE))
}

pub fn tagged(tag: &str, key: &str, (number, total): (usize, usize), piece: &str) -> String {
    let line_end = if piece.ends_with('\n') { "" } else { "\n" };
    format!("\n<{tag}-{key} part=\"{number}/{total}\">\n{piece}{line_end}</{tag}-{key}>")
}

/// What follows `/rotate` in a prompt whose first word is exactly that.
pub fn command_arguments(prompt: &str) -> Option<&str> {
    let (name, arguments) = first_word(prompt);
    matches!(name, "/rotate" | "/rotate:rotate").then_some(arguments)
}

/// The first word of a text, and the rest.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}
