//! The one trait that every host fills. With it alone, rotate warns, checks a handover and delivers it after `/clear`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::call::{Call, Launch, StatusInput};
use super::clearing::Clearing;
use super::format::TranscriptFormat;
use super::history::HistoryReader;
use super::transcript::TurnReader;
use crate::rotation::{
    Command, CompactionPoint, Fork, HostLimits, HostQuirks, KeptPrompt, PromptHook, Reply, SearchTool, Session,
    SessionId,
};
use crate::sys::git;

pub trait Host: HistoryReader + TurnReader + Clearing + Sync {
    /// The host's word in `rotate hook HOST EVENT`, which is also its program's name.
    fn name(&self) -> &'static str;
    /// The host's name for people.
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

    /// What to print for an event that `decode` has passed over: a shim's question that no rule has a part in.
    fn look_up(&self, _event: &str, _payload: &[u8]) -> Result<String> {
        Ok(String::new())
    }

    /// The models for which the user has chosen a compaction window, each with the point that follows from it.
    fn points_of_models(&self, _project: &Path) -> Vec<(String, u64)> {
        Vec::new()
    }

    /// The worktree that a session with this working folder belongs to.
    fn project(&self, cwd: &Path) -> PathBuf {
        git::worktree_root(cwd)
    }

    /// Where the host was started, relative to the root of its worktree.
    fn subfolder(&self, cwd: &Path) -> PathBuf {
        git::subfolder(cwd)
    }

    /// Where the session with this id was forked from, as far as this session's transcript shows.
    fn fork(&self, _session: &Session, _id: &SessionId) -> Option<Fork> {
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

    /// Whether a schedule may have sent this command. A host that marks scheduled prompts need not say.
    fn has_scheduled_command(&self, _session: &Session, _command: &Command) -> bool {
        false
    }

    /// False if the user has forbidden writes to this path, so that rotate must not approve the handover's write.
    fn permits_write(&self, _call: &Call, _path: &Path) -> bool {
        true
    }

    /// Whether the session's main agent has rotate's tool for searching.
    fn search_tool(&self, _session: &Session) -> SearchTool {
        SearchTool::Missing
    }

    /// `None` if this is not what this host gives its status line command.
    fn status_input(&self, _input: &[u8]) -> Option<StatusInput> {
        None
    }
}
