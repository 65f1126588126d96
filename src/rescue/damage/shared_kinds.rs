//! The kinds of damage that any transcript of JSON lines can have, described for a host that skips each invalid line.

use super::findings::Kind;

const GONE: &str = "the rest of its bytes are gone";

pub const GLUED: &Kind = &Kind::whole("glued", "a record shares its line with the next", "split them");
pub const TORN_THEN_WHOLE: &Kind =
    &Kind::whole("torn-then-whole", "a record follows a cut-off one on its line", "remove the cut-off one");
pub const NUL_MIDDLE: &Kind = &Kind::whole("nul-middle", "NUL bytes share a record's line", "strip them");
pub const RAW_NEWLINE: &Kind = &Kind::whole("raw-newline", "a raw line break or control character", "join and escape");
pub const BAD_UTF8: &Kind = &Kind::whole("bad-utf8", "bytes that are not UTF-8", "replace them with U+FFFD");
pub const STRAY_BOM: &Kind = &Kind::whole("stray-bom", "a byte-order mark inside the log", "strip it");
pub const DROPPED: &Kind =
    &Kind::whole("already-dropped", "the host silently deleted a record", "restore it from the host's own backup");

pub const NUL_INSIDE: &Kind =
    &Kind::partial("nul-inside", "NUL bytes in a record", "strip them; what they overwrote is gone");

pub const TORN_MIDDLE: &Kind = &Kind::lost("torn-middle", "a record is cut off", GONE);
pub const TORN_TAIL: &Kind = &Kind::lost("torn-tail", "the last record is cut off", GONE);
pub const DROPPED_TORN: &Kind = &Kind::lost("already-dropped-torn", "the host silently deleted a cut-off record", GONE);
pub const EMPTY_TRANSCRIPT: &Kind =
    &Kind::lost("empty-log", "the log holds no record", "the host does not find the session");
pub const NO_TRANSCRIPT: &Kind = &Kind::lost("no-log", "the log is missing", "the host does not find the session");

pub const NUL_TAIL: &Kind = &Kind::harmless("nul-tail", "a line of NUL bytes");
pub const GARBAGE_LINE: &Kind = &Kind::harmless("garbage-line", "a line that is not a record");
pub const RAW_U2028: &Kind = &Kind::harmless("raw-u2028", "a Unicode line separator in a text");
pub const LONE_SURROGATE: &Kind = &Kind::harmless("lone-surrogate", "half of a character in a text");
pub const BOM: &Kind = &Kind::harmless("bom", "a byte-order mark");
pub const CRLF: &Kind = &Kind::harmless("crlf", "Windows line ends");
pub const NO_FINAL_NEWLINE: &Kind = &Kind::harmless("no-final-newline", "the last line has no line end");
pub const UNKNOWN_TYPE: &Kind = &Kind::harmless("unknown-type", "a record of an unknown type");
