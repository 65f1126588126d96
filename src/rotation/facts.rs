//! The questions that the rules may ask of the world. Each is answered only when asked, which keeps ordinary events cheap.

use std::path::Path;

use super::{
    Belongings, Cause, CompactionPoint, Head, HostProcess, Liveness, Mark, Means, Millis, Mode, Obstacle, Seat,
    Session, SessionId, ToolNames, Work,
};
use crate::handover::{Fault, History, Remains};

pub trait Facts {
    fn now(&self) -> Millis;
    /// When the host raised this event.
    fn event_time(&self) -> Millis;
    fn mode(&self, session: &Session) -> Mode;
    /// The text with which the agent has just ended its turn.
    fn last_reply(&self, session: &Session) -> Option<String>;
    fn work(&self, session: &Session) -> Work;

    fn means(&self, session: &Session) -> Means;
    fn belongings(&self, session: &Session) -> Belongings;
    fn tool_names(&self, session: &Session) -> ToolNames;
    /// What keeps keys from reaching an idle, empty prompt at this moment.
    fn pane_obstacle(&self, session: &Session) -> Option<Obstacle>;
    fn liveness(&self, process: &HostProcess) -> Liveness;

    /// The main agent's newest size.
    fn usage(&self, session: &Session) -> Option<Usage>;
    fn first_usage(&self, session: &Session) -> Option<Usage>;
    /// Gives a late transcript a moment. `None` if it shows a size by then.
    fn why_no_size(&self, session: &Session) -> Option<String>;
    /// Why hook calls from the session's host process have failed again and again, if they have.
    fn why_calls_fail(&self, session: &Session) -> Option<String>;
    fn compaction_point(&self, session: &Session) -> CompactionPoint;
    fn transcript_bytes(&self, session: &Session) -> u64;
    /// The transcript size from which this host is slow to resume a session.
    fn slow_transcript_bytes(&self, session: &Session) -> Option<u64>;
    /// What the transcript shows after a mark, oldest first.
    fn activity_since(&self, session: &Session, mark: Mark) -> Vec<Activity>;
    /// The most UTF-16 units that one hook output may give the agent.
    fn context_limit(&self, session: &Session) -> Option<usize>;
    /// Whether text for the agent has to wait from [`Event::Prompt`](super::Event) for `Event::PromptReady`.
    fn adds_context_later(&self, session: &Session) -> bool;
    /// Whether a prompt after `offset` in the transcript took this text to the model. `None` if it shows no prompt there.
    fn agent_received(&self, session: &Session, offset: u64, text: &str) -> Option<bool>;

    fn handover_file(&self, session: &Session) -> Option<Sighting>;
    fn target(&self, session: &Session, path: &Path) -> Target;
    /// Whether the host, the user's rules and the file system let the agent write its handover.
    fn may_write_handover(&self, session: &Session) -> bool;

    /// `sought` are sentences to look for among the typed prompts.
    fn history(&self, session: &Session, sought: &[String]) -> History;
    fn first_prompt(&self, session: &Session) -> Option<String>;
    fn remains(&self, session: &Session) -> Remains;
    fn head(&self, project: &Path) -> Option<Head>;
    fn uncommitted(&self, project: &Path) -> Option<Vec<String>>;
    /// `None` where there is nothing.
    fn file_digest(&self, path: &Path) -> Option<String>;

    /// Who is, or last was, in front in this session's host process.
    fn seat(&self, session: &Session) -> Option<Seat>;
    fn session(&self, id: &SessionId) -> Option<Session>;
    /// The sessions that have a handover in a project, newest handover first.
    fn handovers(&self, project: &Path) -> Vec<Session>;
    /// The sessions that have a handover in a project, but whose record only a newer rotate can read.
    fn handovers_of_newer_version(&self, project: &Path) -> Vec<SessionId>;
    /// The latest sessions of a project, also from before it was moved, each with when it last worked, newest first.
    fn recent_sessions(&self, project: &Path) -> Vec<(Session, Millis)>;
    /// How to run this program in a shell.
    fn own_command(&self) -> String;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub tokens: u64,
    pub window: Option<u64>,
    /// When the model call was recorded; `None` for a compaction's own figure.
    pub at: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    pub cause: Cause,
    /// The start of what was typed or reported.
    pub excerpt: String,
}

/// The handover's file as it is on disk.
pub struct Sighting {
    pub digest: String,
    pub modified: Millis,
    pub text: Result<String, Fault>,
}

/// What a file tool is about to change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    OwnHandover,
    OthersHandover,
    /// rotate's settings or state.
    Protected,
    Elsewhere,
}
