//! How the shared readers understand one line of a host's transcript.

use std::path::{Path, PathBuf};

use super::items::Items;
use super::row_links::Tree;
use super::work_reader::WorkReader;
use crate::rotation::{Cause, Millis, ModelCall, Spent, Usage};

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
    /// What this line says about the cost. It gets every line, so it has to pass over most of them quickly.
    pub billed: fn(&[u8]) -> Option<Billed>,
    pub activity_needles: &'static [&'static str],
    /// What happened in this line. It shows rotate what raises no hook, such as a `!command`.
    pub entries: ReadEntries,
    /// The texts of the conversation that this line holds.
    pub items: fn(&[u8]) -> Option<Items>,
    /// The items of a line with one of these hold text that the line lacks, or has in another form.
    pub composed_needles: &'static [&'static str],
    /// What those texts mean for the working set.
    pub work: Option<&'static dyn WorkReader>,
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
        billed: |_| None,
        activity_needles: &[],
        entries: |_| None,
        items: |_| None,
        composed_needles: &[],
        work: None,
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

/// What a line of a transcript says about the main agent's cost, for `rotate savings`.
pub enum Billed {
    /// One of a reply's rows. It may be a subagent's.
    Reply {
        call: ModelCall,
        /// The bytes of text and of tools' arguments in this row, on a host that may record too few output tokens.
        bytes: u64,
        /// The tokens that went into the cache for an hour, which costs more than the usual five minutes.
        cached_for_an_hour: u64,
    },
    /// A compaction or a swap has replaced the context.
    Replacement,
    /// The user has typed this many characters.
    Typed(usize),
}

impl Billed {
    pub fn of(spent: Spent) -> Self {
        match spent {
            Spent::Call(call) => Self::Reply { call, bytes: 0, cached_for_an_hour: 0 },
            Spent::Compaction(_) => Self::Replacement,
        }
    }

    /// What the user typed among a row's entries.
    pub fn typed(entries: &[Entry]) -> Option<Self> {
        let mut chars = 0;
        for entry in entries {
            if let Entry::Input(Cause::Prompt | Cause::MidTurnMessage, text) = entry {
                chars += text.chars().count();
            }
        }
        (chars > 0).then_some(Self::Typed(chars))
    }
}

pub type ReadEntries = fn(&[u8]) -> Option<TimedEntries>;
