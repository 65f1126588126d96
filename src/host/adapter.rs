//! The one trait that every host fills. With it alone, rotate warns, checks a handover and delivers it after `/clear`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::clearing::Clearing;
use super::history::HistoryReader;
use super::row_links::Tree;
use super::transcript::TurnReader;
use crate::rotation::{
    BackgroundWork, Cause, CompactionPoint, Event, Fork, HostLimits, HostQuirks, KeptPrompt, Millis, Mode, PromptHook,
    Reply, Session, SessionId, Spent, Usage,
};
use crate::sys::git;
use crate::sys::process::Process;

pub trait Host: HistoryReader + TurnReader + Clearing {
    /// Its word in `rotate hook HOST EVENT`, which is also its program's name.
    fn name(&self) -> &'static str;
    /// Its name for people.
    fn title(&self) -> &'static str;
    /// Turns a hook's payload into a call. `None` for an event that is of no concern. A missing field is an error.
    ///
    /// To warn and deliver, rotate needs the events `Prompt`, `BeforeTool`, `AfterTool` and `Stop`, and
    /// `End { may_clear: true }` at a clear. The handover then goes out with the next session's first `Prompt`, or
    /// earlier if the host raises `Start(Opening::Clear)`.
    fn decode(&self, event: &str, payload: &[u8]) -> Result<Option<Call>>;
    /// Turns a reply into what the hook prints: lines for the user, `context()` for the agent, and perhaps a verdict.
    fn encode(&self, event: &str, reply: &Reply) -> String;
    /// Describes the host process that started this hook. Without the process, nothing is delivered after a clear.
    /// `Process::named_by` finds it from a variable, and `Process::ancestors` from the hook's parents.
    fn launch(&self, project: &Path) -> Launch;
    /// The number of tokens at which the host compacts, given what is known of its window. The bands are shares of it.
    fn compaction_point(&self, limits: HostLimits) -> CompactionPoint;
    fn transcript_format(&self) -> &'static TranscriptFormat;

    /// A host with an `output_limit` needs eight hook entries, `--part 1` to `--part 8`, on the event that delivers.
    fn quirks(&self) -> HostQuirks {
        HostQuirks::default()
    }

    /// The worktree that a session with this working folder belongs to.
    fn project(&self, cwd: &Path) -> PathBuf {
        git::worktree_root(cwd)
    }

    /// Where the host was started, relative to the root of its worktree.
    fn subfolder(&self, cwd: &Path) -> PathBuf {
        git::subfolder(cwd)
    }

    /// Where the session was forked from, so that it inherits the user's words and pins.
    fn fork(&self, _session: &Session) -> Option<Fork> {
        None
    }

    /// The prompts that the host's own compaction keeps whole, so that rotate need not send them again.
    fn kept_prompts(&self, _session: &Session) -> Vec<KeptPrompt> {
        Vec::new()
    }

    /// Whether others have this hook too. It is asked only of a host with the quirk `adds_prompt_text_later`.
    fn shares_hook(&self, _session: &Session, _hook: PromptHook) -> bool {
        false
    }

    /// Whether a schedule has sent `/rotate resume` with a choice. A host that marks scheduled prompts need not say.
    fn has_scheduled_resume(&self, _session: &Session) -> bool {
        false
    }

    /// False if the user has forbidden writes to this path, so that rotate must not approve the handover's write.
    fn permits_write(&self, _call: &Call, _path: &Path) -> bool {
        true
    }

    /// `None` if this is not what this host gives its status line command.
    fn status_input(&self, _input: &[u8]) -> Option<StatusInput> {
        None
    }
}

/// How to read one line of a host's transcript, which has to be a file of JSON lines.
///
/// For speed, a line is parsed only if it holds one of the *needles*, which are plain substrings. In a line over 256
/// KB, a usage needle has to stand within 4 KB of one end. Only `usage` and its needles are a must:
/// `..TranscriptFormat::UNKNOWN` fills in the rest.
pub struct TranscriptFormat {
    pub usage_needles: &'static [&'static str],
    /// The main agent's size, if this line gives it. `Some(None)` means that earlier sizes no longer hold, as after a
    /// compaction. `None` means that the search goes on in earlier lines.
    pub usage: fn(&[u8]) -> Option<Option<Usage>>,
    /// An id for the main agent's model call that this line shows, whether or not it has a size.
    pub model_call: fn(&[u8]) -> Option<String>,
    /// The name of the model that answered the main agent in this line.
    pub model: fn(&[u8]) -> Option<String>,
    pub limit_needles: &'static [&'static str],
    /// Whether the main agent's request was refused at a usage limit, if this line shows how one ended.
    pub hit_limit: fn(&[u8]) -> Option<bool>,
    /// The model call or the compaction that this line shows, for the log. It has the usage needles too.
    pub spent: fn(&[u8]) -> Option<Spent>,
    pub activity_needles: &'static [&'static str],
    /// What happened in this line. It shows rotate what raises no hook, such as a `!command`.
    pub entries: fn(&[u8]) -> Option<TimedEntries>,
    /// The transcripts of a session's subagents, where they have their own.
    pub subagent_files: fn(&Path) -> Vec<PathBuf>,
    /// How rows are linked, on a host that keeps the rows that a rewind undoes.
    pub tree: Option<&'static dyn Tree>,
}

impl TranscriptFormat {
    pub const UNKNOWN: Self = Self {
        usage_needles: &[],
        usage: |_| None,
        model_call: |_| None,
        model: |_| None,
        limit_needles: &[],
        hit_limit: |_| None,
        spent: |_| None,
        activity_needles: &[],
        entries: |_| None,
        subagent_files: |_| Vec::new(),
        tree: None,
    };
}

pub type TimedEntries = (Option<Millis>, Vec<Entry>);

pub enum Entry {
    /// Something that reached the agent from outside.
    Input(Cause, String),
    /// A call of a tool that may change something.
    ToolCalled {
        id: String,
        name: String,
    },
    ToolSucceeded {
        id: String,
    },
    /// A Stop hook has blocked with this reason, which the host will send as if it were a prompt.
    StopBlocked(String),
    /// The host has removed the rows that stood here.
    Rewound,
}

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
    /// It counts only if rotate answers it without the model. Otherwise the host sends it again, as a prompt.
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
