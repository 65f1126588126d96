//! What a host tells rotate, in a form that fits every host.

use std::path::PathBuf;

use crate::rotation::{BackgroundWork, Event, Millis, Mode, SessionId};
use crate::sys::process::Process;

/// One hook call, decoded.
pub struct Call {
    pub session: SessionId,
    pub event: Event,
    pub at: Millis,
    /// Only a call that has this can start a session's record. The mod and subagents give none.
    pub place: Option<Location>,
    /// The model's context window, if the payload gives it.
    pub window: Option<u64>,
    /// The size at which the host says that it compacts, with `Event::LimitsReported`.
    pub reported_point: Option<u64>,
    /// The call counts only if rotate answers it without the model. Otherwise the host sends it again, as a prompt.
    pub is_only_for_answer: bool,
    pub stated: Stated,
}

impl Call {
    /// A call with nothing but its event, as rotate itself makes them.
    pub fn internal(session: SessionId, event: Event) -> Self {
        Self {
            session,
            event,
            at: crate::sys::now(),
            place: None,
            window: None,
            reported_point: None,
            is_only_for_answer: false,
            stated: Stated::default(),
        }
    }
}

pub struct Location {
    pub cwd: PathBuf,
    pub transcript: PathBuf,
}

/// What the payload says about the turn. A host whose payloads lack this can fill `TurnReader` instead.
#[derive(Default)]
pub struct Stated {
    pub mode: Mode,
    /// The host denies whatever it would otherwise ask the user about.
    pub never_asks: bool,
    pub last_reply: Option<String>,
    pub work: BackgroundWork,
    /// When the user's latest message reached the agent. The transcript may not show that message yet.
    pub last_message_at: Option<Millis>,
    /// The prompt has raised no hook, so the transcript will never show one for it.
    pub is_without_hook: bool,
}

pub struct StatusInput {
    pub session: SessionId,
    pub cwd: PathBuf,
    pub tokens: Option<u64>,
    pub window: Option<u64>,
}

pub struct Launch {
    pub process: Option<Process>,
    /// False in print mode.
    pub attended: bool,
    /// Another program sends it one message after another, and `/clear` may be among them.
    pub is_driven: bool,
    /// The size to which the user has limited the context in the host's own settings.
    pub chosen_window: Option<u64>,
}
