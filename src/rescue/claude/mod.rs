//! Finds and repairs damage in Claude Code's sessions. A new kind of damage gets a name in `kinds.rs`, and a check in
//! `parent_links.rs`, which sees every row.

mod archive;
mod calls;
mod in_use;
mod kinds;
mod parent_links;

use std::path::PathBuf;

use super::archive::{InUse, Repairer, Saved};
use super::damage::{Inspector, Kind, RawRow, shared_kinds};
pub use archive::ClaudeArchive;

impl Repairer for ClaudeArchive {
    fn in_use(&self, saved: &Saved) -> Option<InUse> {
        in_use::in_use(saved)
    }

    fn companions(&self, saved: &Saved) -> Vec<PathBuf> {
        let folder = saved.transcript.with_extension("");
        if folder.is_dir() { vec![folder] } else { Vec::new() }
    }

    fn body_key(&self) -> &'static str {
        "message"
    }

    fn is_row(&self, row: &RawRow) -> bool {
        let marks = ["parentUuid", "sessionId", "messageId", "leafUuid"];
        !row.kind().is_empty() && marks.iter().any(|key| row.head.get(key).is_some())
    }

    fn identity<'a>(&self, row: &RawRow<'a>) -> Option<&'a str> {
        row.head.word("uuid")
    }

    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind {
        match flaw {
            shared_kinds::BAD_UTF8 => &kinds::BAD_UTF8,
            shared_kinds::TORN_TAIL => &kinds::TORN_TAIL,
            other => other,
        }
    }

    fn inspector(&self, _: &Saved) -> Box<dyn Inspector> {
        Box::<parent_links::ParentLinks>::default()
    }
}
