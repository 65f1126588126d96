//! The kinds of damage that only Claude Code's sessions have, or that affect it differently from other hosts.

use crate::rescue::damage::Kind;

const RELINK: &str = "link it to the record before";
const BOTH_LEFT_OUT: &str = "the host leaves out both the call and its result";

pub const DANGLING_PARENT: Kind =
    Kind::whole("dangling-parent", "a record's parent is gone, which hides all earlier records", RELINK);
pub const NULL_PARENT: Kind = Kind::whole("null-parent", "a record has no parent, which hides earlier ones", RELINK);

pub const ORPHAN_CALL: Kind = Kind::lost("orphan-call", "a tool call's result is gone", BOTH_LEFT_OUT);
pub const ORPHAN_RESULT: Kind = Kind::lost("orphan-result", "a tool result's call is gone", BOTH_LEFT_OUT);
pub const MISSING_FIELD: Kind = Kind::lost("missing-field", "a record has no message", "the host leaves it out");

pub const ORPHAN_CALL_TAIL: Kind = Kind::harmless("orphan-call-tail", "a turn ends in a tool call without a result");
pub const TORN_TAIL: Kind = Kind::harmless("torn-tail", "the last record is cut off");
pub const BAD_UTF8: Kind = Kind::harmless("bad-utf8", "bytes that are not UTF-8");
pub const EMPTY_TEXT: Kind = Kind::harmless("empty-text", "a reply is empty");
pub const DUPLICATES: Kind = Kind::harmless("duplicates", "a record is repeated");
pub const PARENT_CYCLE: Kind = Kind::harmless("parent-cycle", "a record links to itself or to a later one");
