//! All that a fresh context is given, before it is turned into text.

use std::path::PathBuf;

use super::appendix::Appendix;
use super::background::Background;
use super::carried::Carried;
use super::fetching::Fetching;
use super::quotes::Quote;
use crate::rotation::base::{Activity, Millis, Source, ToolNames};
use crate::rotation::chain::{Gap, Pins};
use crate::rotation::note::Handover;
use crate::rotation::settings::AfterRotation;

#[derive(Clone)]
pub struct Delivery {
    /// `None` after a compaction and for an accepted plan.
    pub note: Option<DeliveredNote>,
    /// The user's messages, oldest first.
    pub quotes: Vec<Quote>,
    /// The most characters that those may take.
    pub words_limit: usize,
    /// The taker's budget in characters, of which the other parts get their shares.
    pub budget_chars: usize,
    pub background: Background,
    /// Whether some messages are lost.
    pub gap: Gap,
    /// A transcript has not been read to its end yet.
    pub is_partly_unread: bool,
    pub pins: Pins,
    pub appendix: Option<Appendix>,
    pub fetching: Fetching,
    pub tools: ToolNames,
    pub now: Millis,
}

#[derive(Clone)]
pub struct DeliveredNote {
    pub source: Source,
    pub handover: Handover,
    /// Where in the project its relative paths may start.
    pub subfolder: PathBuf,
    /// Its writer's transcript. It is empty for a file.
    pub transcript: PathBuf,
    /// What has happened since, if it is outdated.
    pub later_events: Vec<Activity>,
    /// It lists a rule that the user has since unpinned.
    pub lists_unpinned_rule: bool,
}

/// Why it is delivered.
pub enum Occasion<'a> {
    /// `refusals` say why a standing rule was not pinned. The old context was told, but it is about to go.
    Swap { then: AfterRotation, refusals: &'a [String] },
    /// A session takes the handover of the one before it, with what the clear has dropped.
    Clear(Option<&'a Carried>),
    /// The same, because the user has asked for this handover.
    Resume(Option<&'a Carried>),
    /// The host has summarised the conversation. `keeps_prompts` says that it quotes some messages whole.
    Compaction { keeps_prompts: bool },
    /// The host has cleared the planning session, and is about to send the plan as the first message.
    Plan,
}
