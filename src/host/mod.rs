//! The hosts. Each has one folder that turns its payloads, transcripts and commands into the terms of `rotation`.

mod claude;
mod console;
mod copilot;
pub mod history;
pub mod mend;
pub mod named;
pub mod saved;
pub mod setup;
pub mod transcript;
mod wire;

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::rotation::{CompactionPoint, Event, Gauge, Millis, Mode, Reply, SessionId, Work};
use crate::sys::process::Process;
pub use console::Console;
use transcript::Format;

pub const ALL: [&dyn Host; 2] = [&claude::Claude, &copilot::Copilot];

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.into_iter().find(|host| host.name() == name)
}

pub trait Host {
    /// Its word in `rotate hook`, which is also its program's name.
    fn name(&self) -> &'static str;
    fn title(&self) -> &'static str;

    /// `None` for an event that is of no concern. A field that rotate needs and does not find is an error.
    fn decode(&self, event: &str, payload: &[u8]) -> Result<Option<Call>>;
    fn encode(&self, event: &str, reply: &Reply) -> String;
    /// Whether the user sees a line that this event's hook prints.
    fn shows_user_lines(&self, event: &str) -> bool {
        let name = event.to_ascii_lowercase();
        ["start", "submit", "submitted", "tooluse", "stop"].iter().any(|ending| name.ends_with(ending))
    }
    /// `None` if this is not what this host gives its status line command.
    fn status_input(&self, input: &[u8]) -> Option<StatusInput>;
    /// The most UTF-16 units that one hook output may give the agent at delivery.
    fn context_limit(&self) -> Option<usize>;

    /// The worktree that a session with this working folder belongs to.
    fn project(&self, cwd: &Path) -> PathBuf;
    /// Describes the host process that started this hook.
    fn launch(&self, project: &Path) -> Launch;
    fn compaction_point(&self, gauge: Gauge) -> CompactionPoint;
    /// Whether a write of this path can be approved without overriding the user.
    fn permits_write(&self, call: &Call, path: &Path) -> bool;

    fn transcript_format(&self) -> &'static dyn Format;
    fn slow_transcript_bytes(&self) -> Option<u64>;
    fn mode(&self, call: &Call, transcript: &Path) -> Mode;
    fn last_reply(&self, call: &Call, transcript: &Path) -> Option<String>;
    /// Waits until the transcript holds all that came before this call, where the host shows that.
    fn await_transcript(&self, call: &Call, transcript: &Path);

    /// Whether a second hook, not the prompt's own, carries text for the agent.
    fn adds_context_later(&self) -> bool {
        false
    }

    /// Whether a prompt after `offset` in the transcript took this text to the model. `None` if it does not tell.
    fn agent_received(&self, _transcript: &Path, _offset: u64, _text: &str) -> Option<bool> {
        None
    }

    fn setup(&self) -> &dyn setup::Setup;
    fn console(&self) -> &dyn Console;
    fn archive(&self) -> &dyn saved::Archive;
    fn mender(&self) -> &dyn mend::Mender;
}

/// One hook call, decoded.
pub struct Call {
    pub session: SessionId,
    pub event: Event,
    pub at: Millis,
    /// `None` where the caller cannot know; such a call never starts a session's record.
    pub place: Option<Whereabouts>,
    pub window: Option<u64>,
    pub reported_point: Option<u64>,
    /// What the payload says outright. A host whose payloads lack these reads its transcript.
    pub stated: Stated,
}

impl Call {
    /// A call that comes from rotate itself.
    pub fn internal(session: SessionId, event: Event) -> Self {
        Self {
            session,
            event,
            at: crate::sys::now(),
            place: None,
            window: None,
            reported_point: None,
            stated: Stated::default(),
        }
    }
}

pub struct Whereabouts {
    pub cwd: PathBuf,
    pub transcript: PathBuf,
}

#[derive(Default)]
pub struct Stated {
    pub plan_mode: bool,
    pub never_asks: bool,
    pub last_reply: Option<String>,
    pub work: Work,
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
    pub chosen_window: Option<u64>,
}
