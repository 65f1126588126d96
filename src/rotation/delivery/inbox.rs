//! What is on its way to this session's agent. Every delivery in parts goes through here.

use serde::{Deserialize, Serialize};

use super::parts::PARTS;
use crate::rotation::base::{Millis, SessionId, TranscriptMark};

const CALLS_END_WITHIN: Millis = 30_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inbox {
    waiting: Waiting,
    prompt_text: Option<PromptText>,
    compaction: Option<CompactionCalls>,
    /// A compaction began here. Its working set goes out once the transcript shows the summary.
    #[serde(default)]
    pub awaits_summary: Option<TranscriptMark>,
}

/// After a compaction the host starts one hook call for each part, all at once. These are the ones that have run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct CompactionCalls {
    began: Millis,
    parts: Vec<usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Waiting {
    #[default]
    None,
    /// This session came just after that one in its terminal, and has not looked at that one's handover yet.
    ExpectedFrom(SessionId),
    /// The parts of a delivery, in order. A part is `None` once a hook call has carried it, and at least one is not.
    InParts(Vec<Option<String>>),
    /// The same for the words and the pins after a compaction. They are still of use in a later turn.
    Restating(Vec<Option<String>>),
}

/// Text for a host on which another hook can displace it from the prompt.
/// It is kept until the transcript shows that the agent got it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PromptText {
    pub text: String,
    /// The transcript's size before the prompt.
    pub offset: u64,
    pub is_sent: bool,
}

impl Inbox {
    /// Empty unless a delivery is under way.
    pub fn delivery_parts(&self) -> &[Option<String>] {
        if let Waiting::InParts(parts) | Waiting::Restating(parts) = &self.waiting { parts } else { &[] }
    }

    pub fn prompt_text(&self) -> Option<&PromptText> {
        self.prompt_text.as_ref()
    }

    pub fn holds_text(&self) -> bool {
        !self.delivery_parts().is_empty() || self.prompt_text.is_some()
    }

    pub fn is_restating(&self) -> bool {
        matches!(self.waiting, Waiting::Restating(_))
    }

    pub fn expect_from(&mut self, session: SessionId) {
        self.waiting = Waiting::ExpectedFrom(session);
    }

    pub fn take_expected(&mut self) -> Option<SessionId> {
        let Waiting::ExpectedFrom(session) = &self.waiting else { return None };
        let session = session.clone();
        self.waiting = Waiting::None;
        Some(session)
    }

    pub fn fill(&mut self, parts: Vec<String>) {
        self.waiting = Waiting::InParts(parts.into_iter().map(Some).collect());
    }

    pub fn restate(&mut self, parts: Vec<String>) {
        self.waiting = Waiting::Restating(parts.into_iter().map(Some).collect());
    }

    pub fn stop_restating(&mut self) {
        if self.is_restating() {
            self.waiting = Waiting::None;
        }
    }

    /// Notes the hook call for this part after a compaction. Returns true for the first call of each compaction.
    pub fn is_first_call_of_compaction(&mut self, part: usize, now: Millis) -> bool {
        // A call that was killed leaves the list of an earlier compaction unfinished.
        self.compaction.take_if(|calls| calls.parts.contains(&part) || (now - calls.began).abs() > CALLS_END_WITHIN);
        let calls = self.compaction.get_or_insert(CompactionCalls { began: now, parts: Vec::new() });
        calls.parts.push(part);
        let count = calls.parts.len();
        if count == PARTS {
            self.compaction = None;
        }
        count == 1
    }

    /// Parts are numbered from 1.
    pub fn take_part(&mut self, number: usize) -> Option<String> {
        let (Waiting::InParts(parts) | Waiting::Restating(parts)) = &mut self.waiting else { return None };
        let part = parts.get_mut(number.saturating_sub(1))?.take();
        if parts.iter().all(Option::is_none) {
            self.waiting = Waiting::None;
        }
        part
    }

    pub fn take_first_part_left(&mut self) -> Option<String> {
        self.take_part(self.delivery_parts().iter().position(Option::is_some)? + 1)
    }

    /// Once a turn has ended without them, the remaining parts of a handover would come too late.
    pub fn discard_parts(&mut self) {
        if matches!(self.waiting, Waiting::InParts(_)) {
            self.waiting = Waiting::None;
        }
    }

    /// An earlier text that has not reached the agent goes first.
    pub fn keep_for_prompt(&mut self, text: String, offset: u64) {
        let text = match self.prompt_text.take() {
            Some(earlier) => format!("{}\n\n{text}", earlier.text),
            None => text,
        };
        self.prompt_text = Some(PromptText { text, offset, is_sent: false });
    }

    pub fn send_with_prompt(&mut self) -> Option<String> {
        let waiting = self.prompt_text.as_mut().filter(|kept| !kept.is_sent)?;
        waiting.is_sent = true;
        Some(waiting.text.clone())
    }

    /// No other plugin can displace text that goes with a tool call, so it need not be kept.
    pub fn send_with_tool_call(&mut self) -> Option<String> {
        self.prompt_text.take_if(|kept| !kept.is_sent).map(|kept| kept.text)
    }

    pub fn prompt_text_arrived(&mut self) {
        self.prompt_text = None;
    }

    pub fn prompt_text_was_displaced(&mut self) {
        if let Some(kept) = &mut self.prompt_text {
            kept.is_sent = false;
        }
    }
}
