//! How the rows of a transcript are linked, on a host that keeps the rows that a rewind undoes.

use crate::rotation::Millis;

/// How a host links its rows.
pub trait Tree {
    /// The kind of row, found without parsing. This also works on just the two ends of a long line.
    fn glance(&self, line: &[u8]) -> Glance;
    /// A quick test without parsing. False does not prove that the row has another id.
    fn has_id(&self, line: &[u8], id: &str) -> bool;
    /// The id of the parent, if that can be told without parsing.
    fn plain_parent<'a>(&self, line: &'a [u8]) -> Option<&'a str>;
    fn link(&self, line: &[u8]) -> Option<Link>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum Glance {
    /// The row has no place in the main agent's tree.
    Unlinked,
    /// The host notes here that the conversation was swapped for a shorter one.
    RewindNote,
    Reply,
    ToolResult,
    /// Any other row. Only these can be the first after a rewind.
    Other,
}

pub struct Link {
    pub id: String,
    pub parent: Parent,
    pub role: RowRole,
    pub at: Option<Millis>,
}

#[derive(PartialEq)]
pub enum Parent {
    Row(String),
    /// The row starts the conversation again.
    Start,
    /// The row starts the conversation again, unless its link was damaged. Only the host's note of a rewind tells
    /// which.
    StartIfNoted,
    /// The link says nothing about rewinds.
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RowRole {
    /// The user can rewind to just before this row.
    Prompt,
    Compaction,
    /// The host adds this row to the row before.
    Attachment,
    Other,
}
