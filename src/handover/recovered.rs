//! Everything that a session left on disk, in the same form for every host. Secrets are not redacted yet.

use std::path::PathBuf;

use super::History;
use super::conversation::Conversation;

#[derive(Clone, Default)]
pub struct RecoveredSession {
    pub history: History,
    pub conversation: Conversation,
    pub plan: Option<String>,
    /// The host's own summaries, newest first, each with its name.
    pub summaries: Vec<(String, String)>,
    /// Files that the agent keeps in the session's folder.
    pub kept_files: Vec<PathBuf>,
    /// Tables that the agent made, besides its todos.
    pub tables: Vec<String>,
    pub mode: Option<&'static str>,
    pub objective: Option<String>,
    pub schedules: Vec<String>,
    /// What could not be read, one sentence each.
    pub gaps: Vec<String>,
}
