//! The questions that the rules may ask, grouped by where the answer comes from. Each is answered only when it is
//! asked, which keeps ordinary events cheap.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::carry_over::{CarryOverReading, ToolNames};
use super::id::SessionId;
use super::limits::CompactionPoint;
use super::search::SearchTool;
use super::session::Session;
use super::shelf::{NewItems, ShelfKind, Shelved};
use super::spent::{Commit, Spent};
use super::values::{
    Activity, FileSnapshot, ForegroundSession, GitHead, HostProcess, Liveness, Millis, Obstacle, TranscriptMark, Usage,
};
use crate::handover::{History, RecoveredSession, RunningWork};
use crate::rotation::settings::{AvailableMethods, Settings};
use crate::working_set::WorkingSet;

#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub now: Millis,
    /// When the host raised this event.
    pub event_time: Millis,
    pub settings: &'a Settings,
    pub new_items: &'a NewItems,
    pub host: &'a dyn HostFacts,
    pub transcript: &'a dyn TranscriptFacts,
    pub files: &'a dyn FileFacts,
    pub store: &'a dyn StoreFacts,
    pub switch: &'a dyn SwitchFacts,
    pub history: &'a dyn HistoryFacts,
}

pub trait HostFacts {
    fn quirks(&self, session: &Session) -> HostQuirks;
    fn compaction_point(&self, session: &Session) -> CompactionPoint;
    fn mode(&self, session: &Session) -> Mode;
    /// The text with which the agent has just ended its turn.
    fn last_reply(&self, session: &Session) -> Option<String>;
    /// Where the agent's shell stands, if this event says so.
    fn shell_folder(&self, session: &Session) -> Option<PathBuf>;
    fn liveness(&self, process: &HostProcess) -> Liveness;
    /// How the session with this id was forked, as far as this session's transcript shows. `None` if it is no fork, or the
    /// host has not named its parent yet.
    fn fork(&self, session: &Session, id: &SessionId) -> Option<Fork>;
    /// The prompts that still stand in the context, whole, after the host's own compaction.
    fn kept_prompts(&self, session: &Session) -> Vec<KeptPrompt>;
    /// Whether the user, the repository or another plugin has this hook too.
    fn shares_hook(&self, session: &Session, hook: PromptHook) -> bool;
    fn search_tool(&self, session: &Session) -> SearchTool;
    /// The user's time zone.
    fn time_zone(&self) -> jiff::tz::TimeZone;
}

/// The hooks behind `Event::Prompt` and `Event::PromptReady`.
#[derive(Clone, Copy)]
pub enum PromptHook {
    First,
    Second,
}

pub struct KeptPrompt {
    pub text: String,
    pub at: Option<Millis>,
}

pub struct Fork {
    pub parent: SessionId,
    pub at: Millis,
}

pub trait TranscriptFacts {
    /// The main agent's newest size.
    fn usage(&self, session: &Session) -> Option<Usage>;
    /// The size at the leg's first model call.
    fn first_usage(&self, session: &Session) -> Option<Usage>;
    /// Why the transcript shows no size. It is given a moment, and the answer is `None` if it shows one by then.
    fn why_no_size(&self, session: &Session) -> Option<String>;
    fn bytes(&self, session: &Session) -> u64;
    /// The time of the transcript's first row.
    fn first_time(&self, session: &Session) -> Option<Millis>;
    /// Waits until a transcript that is written late holds all that came before this event.
    fn catch_up(&self, session: &Session);
    /// What has happened since the mark, oldest first.
    fn activity_since(&self, session: &Session, mark: TranscriptMark) -> Vec<Activity>;
    /// Whether the provider refused the main agent's last request because of a rate limit or a quota.
    fn is_at_usage_limit(&self, session: &Session) -> bool;
    /// Whether nobody typed the prompt of this event, since it is the reason of a Stop hook that blocked.
    fn is_stop_hooks_prompt(&self, session: &Session) -> bool;
    /// Whether a schedule has sent a command that has to be typed, on a host where that looks like a typed command.
    fn has_scheduled_command(&self, session: &Session) -> bool;
    /// Whether a prompt after `offset` took this text to the model. `None` if the transcript shows no prompt there.
    fn agent_received(&self, session: &Session, offset: u64, text: &str) -> Option<bool>;
}

pub trait FileFacts {
    fn handover_file(&self, path: &Path) -> Option<FileSnapshot>;
    fn target(&self, session: &Session, path: &Path) -> Target;
    /// Whether the host, the user's rules and the file system let the agent write its handover.
    fn may_write_handover(&self, session: &Session) -> bool;
    /// `None` if nothing is at that path.
    fn digest(&self, path: &Path) -> Option<String>;
    /// The path that the user means by `name` in that folder. It is the error if nothing is there.
    fn locate(&self, folder: &Path, name: &str) -> Result<PathBuf, PathBuf>;
    /// A file that the user has named, or why it cannot be read.
    fn read(&self, path: &Path) -> Result<Vec<u8>, String>;
    /// The project, and the other worktrees of its repository.
    fn worktrees(&self, project: &Path) -> Vec<PathBuf>;
    /// How to run this program in a shell.
    fn own_command(&self) -> String;
}

pub trait StoreFacts {
    /// The session that is in front in this session's host process, or was last.
    fn foreground(&self, session: &Session) -> Option<ForegroundSession>;
    /// The JSON of a stored item.
    fn shelved(&self, kind: ShelfKind, key: &str) -> Option<String>;
    /// The most tokens that the provider takes for the session's model, if a refusal has shown that.
    fn model_limit(&self, session: &Session) -> Option<u64>;
    /// Why the state folder cannot be written now. Only a hook and the status line can tell, since a shell may be in a
    /// sandbox.
    fn why_cannot_save(&self) -> Option<String>;
    /// Why hook calls from the session's host process have failed again and again, if they have.
    fn why_calls_fail(&self, session: &Session) -> Option<String>;
}

pub trait SwitchFacts {
    fn methods(&self, session: &Session) -> AvailableMethods;
    fn background_work(&self, session: &Session) -> BackgroundWork;
    /// What keeps keys from reaching an idle, empty prompt at this moment.
    fn pane_obstacle(&self, session: &Session) -> Option<Obstacle>;
    fn carry_over(&self, session: &Session) -> CarryOverReading;
    /// The offsets of the transcript's lines that a later leg has to read to know its carry-over and background work.
    fn lasting_lines(&self, session: &Session) -> Vec<u64>;
}

/// These take long: they read much of a transcript, or run git.
pub trait HistoryFacts {
    /// What the transcript shows of the session's present leg.
    fn summary(&self, session: &Session) -> History;
    /// The working set of the session's present leg, up to `ended` or to the transcript's end.
    fn working_set(&self, session: &Session, ended: Option<TranscriptMark>) -> WorkingSet;
    /// The summary that the host's own compaction has written from this offset on, and where it stands.
    fn hosts_summary(&self, session: &Session, offset: u64) -> Option<(String, TranscriptMark)>;
    fn read_on(&self, unread: &Unread) -> History;
    fn first_prompt(&self, session: &Session) -> Option<String>;
    fn recover(&self, session: &Session) -> RecoveredSession;
    /// The model calls and compactions from the present leg's start on. Empty if they cannot all be read in time.
    fn spent(&self, session: &Session) -> Vec<Spent>;
    /// The report of `rotate savings`, with this session's limits and its chain's budget.
    fn savings(&self, session: &Session, budget: Option<u64>) -> String;
    /// The same estimate for one chain, whose transcripts these are, oldest first.
    fn saving_percent(&self, session: &Session, budget: Option<u64>, transcripts: &[PathBuf]) -> Option<f64>;
    /// The commits that were made in this worktree since then, oldest first.
    fn commits(&self, project: &Path, since: Millis) -> Option<Vec<Commit>>;
    fn git_head(&self, project: &Path) -> Option<GitHead>;
    /// The files that differ from the last commit. The error says why git did not list them.
    fn uncommitted_files(&self, project: &Path) -> Result<Vec<String>, String>;
    fn committed_files(&self, project: &Path, commits: &[Commit]) -> Option<Vec<String>>;
}

/// How a host differs from the simplest one, which has the defaults.
#[derive(Clone, Copy, Default)]
pub struct HostQuirks {
    /// The most UTF-16 units that one hook output may give the agent.
    pub output_limit: Option<usize>,
    /// From this size of its transcript on, the host is slow to resume a session.
    pub slow_transcript_bytes: Option<u64>,
    /// Hooks displace each other's text in a prompt, and `Event::PromptReady` is a second chance to add some.
    pub adds_prompt_text_later: bool,
    /// The tool that the agent calls for a swap. Without one, the write of the handover's file brings the swap about.
    pub swap_tool: Option<&'static str>,
    /// The objective is a `/goal`. It holds in any mode, and the transcript shows when it has ended.
    pub has_goals: bool,
    pub tool_names: ToolNames,
    pub restored: Restored,
}

/// What a host puts back into the context after its own compaction.
#[derive(Clone, Copy, Default)]
pub enum Restored {
    #[default]
    Nothing,
    /// The text of the skill that was invoked last in that context.
    NewestSkill,
    /// The session's plan, and the skills that were invoked in the session since the host was started.
    PlanAndSkillsOfProcess,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Normal,
    Plan,
    Autopilot,
}

/// What still runs when the turn ends.
#[derive(Clone, Default)]
pub struct BackgroundWork {
    pub has_subagents: bool,
    pub has_shells_that_clear_kills: bool,
    /// What outlives a clear.
    pub surviving: Vec<RunningWork>,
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

impl Target {
    pub fn are_only_own_handover(targets: &[Self]) -> bool {
        !targets.is_empty() && targets.iter().all(|target| *target == Self::OwnHandover)
    }
}

/// The rest of a transcript, for which a reading had no time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    pub session: SessionId,
    pub host: String,
    pub transcript: PathBuf,
    pub from: TranscriptMark,
    /// What was typed after this time is no part of it.
    pub until: Millis,
}

impl Facts<'_> {
    pub fn liveness_of(&self, session: &Session) -> Liveness {
        match &session.process {
            Some(process) if !session.lifecycle.has_ended() => self.host.liveness(process),
            _ => Liveness::Ended,
        }
    }

    pub fn in_plan_mode(&self, session: &Session) -> bool {
        self.host.mode(session) == Mode::Plan
    }

    pub fn in_autopilot(&self, session: &Session) -> bool {
        self.host.mode(session) == Mode::Autopilot
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.files.digest(path).is_some()
    }

    pub fn mark_now(&self, session: &Session) -> TranscriptMark {
        TranscriptMark { at: self.now, offset: self.transcript.bytes(session) }
    }

    pub fn shelved<T: Shelved>(&self, key: &str) -> Option<T> {
        let json = self.new_items.json_of(T::KIND, key).or_else(|| self.store.shelved(T::KIND, key))?;
        serde_json::from_str(&json).ok()
    }
}
