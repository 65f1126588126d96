//! Whether a handover leaves any work. When in doubt it does, since a needless rotation costs only one model call.

use serde::{Deserialize, Serialize};

/// In "Ask the user service for the id" the user is not asked, so only these words may follow the phrase.
const QUESTION_WORDS: &str = "about before for how if to what when where whether which who whom whose why";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FirstStep {
    Work,
    Done,
    AskTheUser,
}

impl FirstStep {
    /// Takes the words of step 1 and of all that follows it. Only a single sentence can mean that no work is left.
    pub(super) fn of(steps: &str) -> Self {
        let steps = steps.trim_start_matches(|sign: char| !sign.is_alphanumeric()).trim_end().to_lowercase();
        if steps.contains('\n') || has_second_sentence(&steps) {
            return Self::Work;
        }
        if steps.strip_prefix("done").is_some_and(ends_phrase) {
            return Self::Done;
        }
        match steps.strip_prefix("ask the user") {
            Some(rest) if ends_phrase(rest) || starts_question(rest) => Self::AskTheUser,
            _ => Self::Work,
        }
    }
}

fn has_second_sentence(text: &str) -> bool {
    let later = [". ", "! ", "? ", "; ", "。"].iter().filter_map(|end| text.split_once(end));
    later.into_iter().any(|(_, rest)| rest.contains(char::is_alphanumeric))
}

/// Whether nothing follows but signs, or a remark that a colon or a dash sets apart.
fn ends_phrase(rest: &str) -> bool {
    let is_set_apart = rest.starts_with(": ") || rest.starts_with(" - ") || rest.trim_start().starts_with(['–', '—']);
    is_set_apart || !rest.contains(|sign: char| sign.is_alphanumeric() || sign == '(')
}

fn starts_question(rest: &str) -> bool {
    let next_word = rest.strip_prefix(' ').and_then(|rest| rest.split([' ', '.', '?', ',']).next());
    QUESTION_WORDS.split(' ').any(|word| Some(word) == next_word)
}
