//! The kinds of damage that only Copilot's sessions have, or that affect it differently from other hosts.

use crate::rescue::damage::Kind;

const REWRITE: &str = "keep what can be read, and take the rest from the log";

pub const DUPLICATES: Kind = Kind::whole("duplicates", "an event is repeated", "keep the first");
pub const MISSING_FIELD: Kind = Kind::whole("missing-field", "an event lacks a field", "supply it");
pub const MISSING_CONTENT: Kind =
    Kind::partial("missing-content", "an event lacks its text or its call", "supply an empty one");
pub const WRONG_TYPE: Kind = Kind::whole("wrong-type", "a field has the wrong type", "convert it");
pub const BAD_COMPACTION: Kind = Kind::whole("bad-compaction", "a compaction's field has the wrong type", "convert it");
pub const MISSING_ID: Kind = Kind::whole("missing-id", "an event has no valid id", "use the next event's parent id");
pub const BAD_TIMESTAMP: Kind = Kind::whole("bad-timestamp", "an event has no valid time", "use the previous time");
pub const MISSING_TYPE: Kind = Kind::lost("missing-type", "an event has no type", "the host skips it");
pub const NO_START: Kind = Kind::whole("no-start", "the opening event is missing", "write one");
pub const TORN_START: Kind = Kind::whole("torn-start", "the opening event is cut off", "write a new one");
pub const WRONG_START_ID: Kind = Kind::whole("wrong-start-id", "the log names another session", "name this one");
pub const TORN_COMPACTION: Kind =
    Kind::whole("torn-compaction", "a compaction is cut off", "rebuild it from its checkpoint");
pub const ORPHAN_RESULT: Kind =
    Kind::partial("orphan-result", "a tool ran, but its call is gone", "rebuild the call; the reply's text is lost");
pub const LOST_CALL: Kind =
    Kind::lost("orphan-result", "a tool's result has neither a call nor a start", "the host leaves the result out");

pub const ORPHAN_CALL: Kind = Kind::harmless("orphan-call", "a tool call has no result");
pub const ORPHAN_CALL_TAIL: Kind = Kind::harmless("orphan-call-tail", "the last tool call has no result");
pub const DANGLING_PARENT: Kind = Kind::harmless("dangling-parent", "an event links to one that is not there");
pub const NEGATIVE_TOKENS: Kind = Kind::harmless("negative-tokens", "a compaction freed a negative token count");
pub const EPHEMERAL_FALSE: Kind = Kind::harmless("ephemeral-false", "an event says that it is not ephemeral");
pub const FUTURE_VERSION: Kind = Kind::harmless("future-version", "the log has a newer format");

pub const YAML_MISSING: Kind = Kind::whole("yaml-missing", "workspace.yaml is missing", "write it from the log");
pub const YAML_EMPTY: Kind = Kind::whole("yaml-empty", "workspace.yaml is empty", "write it from the log");
pub const YAML_NUL: Kind = Kind::whole("yaml-nul", "workspace.yaml holds NUL bytes", REWRITE);
pub const YAML_BROKEN: Kind = Kind::whole("yaml-broken", "workspace.yaml cannot be read", REWRITE);
pub const YAML_NO_ID: Kind = Kind::whole("yaml-no-id", "workspace.yaml has no id", "add it");
pub const YAML_WRONG_ID: Kind = Kind::harmless("yaml-wrong-id", "workspace.yaml names another session");
pub const MOVED_REPO: Kind = Kind::whole("moved-repo", "the project is in another folder now", "name that folder");
pub const PROJECT_GONE: Kind = Kind {
    remedy: "tools run where Copilot is started; --moved-to names the new folder",
    ..Kind::harmless("moved-repo", "the project's folder is gone")
};
pub const STALE_LOCK: Kind = Kind::whole("stale-lock", "a process that is gone left its lock", "remove it");
pub const DB_CORRUPT: Kind = Kind::lost(
    "db-corrupt",
    "session.db is corrupt",
    "the history is not affected; move the file away to start with an empty todo list",
);
pub const STRAY_BOM: Kind = Kind::harmless("stray-bom", "a byte-order mark inside the log");
