//! Each known kind of damage to a saved session, with what `rotate repair` has to make of it.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

pub const GONE: &str = "00000000-0000-4000-8000-000000000000";
/// The text, as written in JSON, that marks a tool result in which a string can be damaged.
pub const MARK: &str = "mark\\n\u{fffd}";

pub const WHOLE: &str = "whole";
pub const PARTIAL: &str = "partial";
pub const LOST: &str = "impossible";
pub const HARMLESS: &str = "not_needed";

/// The lines of a log, each with its line end.
pub type Lines = Vec<Vec<u8>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Aim {
    First,
    Call,
    Result,
    LastResult,
    LastReply,
    Compaction,
}

#[derive(Clone, Copy, Debug)]
pub struct Damage {
    pub kind: &'static str,
    pub repairability: &'static str,
    pub aim: Aim,
    /// Does the damage. It keeps the number of lines, so that more damage can be applied afterwards.
    pub apply: fn(&mut Lines, usize),
}

const fn damage(kind: &'static str, repairability: &'static str, aim: Aim, apply: fn(&mut Lines, usize)) -> Damage {
    Damage { kind, repairability, aim, apply }
}

pub fn kinds(host: &str) -> Vec<Damage> {
    use Aim::*;
    let by_host = |claude, copilot| if host == "claude" { claude } else { copilot };
    let both = [
        damage("glued", WHOLE, Result, |log, at| swap(&mut log[at], "}\n", b"}")),
        damage("torn-then-whole", WHOLE, Result, |log, at| log[at] = [half(&log[at]), log[at].clone()].concat()),
        damage("nul-middle", WHOLE, Result, |log, at| log[at] = [vec![0; 1024], log[at].clone()].concat()),
        damage("raw-newline", WHOLE, Result, |log, at| swap(&mut log[at], "mark\\n", b"mark\n")),
        damage("stray-bom", by_host(WHOLE, HARMLESS), Result, put_bom),
        damage("bad-utf8", by_host(HARMLESS, WHOLE), Result, |log, at| swap(&mut log[at], "\u{fffd}", b"\xff")),
        damage("duplicates", by_host(HARMLESS, WHOLE), Call, repeat_from),
        damage("torn-middle", LOST, Result, tear),
        damage("torn-tail", by_host(HARMLESS, LOST), LastReply, |log, at| end_with(log, at, half(&log[at]))),
        damage("orphan-call", by_host(LOST, HARMLESS), Result, |log, at| log[at].clear()),
        damage("orphan-result", by_host(LOST, PARTIAL), Call, |log, at| log[at].clear()),
        damage("empty-log", LOST, First, |log, at| end_with(log, at, Vec::new())),
        damage("orphan-call-tail", HARMLESS, LastResult, |log, at| end_with(log, at, Vec::new())),
        damage("no-final-newline", HARMLESS, LastReply, |log, at| end_with(log, at, log[at].trim_ascii().into())),
        damage("nul-tail", HARMLESS, First, |log, _| log.last_mut().unwrap().extend([0; 1024])),
        damage("garbage-line", HARMLESS, Result, |log, at| log[at].extend(b"not json\n")),
        damage("raw-u2028", HARMLESS, Result, |log, at| swap(&mut log[at], "mark", "mark\u{2028}".as_bytes())),
        damage("lone-surrogate", HARMLESS, Result, |log, at| swap(&mut log[at], "mark", br"mark\ud83d")),
        damage("bom", HARMLESS, First, put_bom),
        damage("crlf", HARMLESS, First, |log, _| log.iter_mut().for_each(|line| swap(line, "}\n", b"}\r\n"))),
        damage("unknown-type", HARMLESS, Result, |log, at| {
            let event = json!({ "type": "future.event", "data": {}, "id": format!("{at:08}{}", &GONE[8..]) });
            log[at].extend(format!("{event}\n").bytes());
        }),
    ];
    let claudes = [
        damage("dangling-parent", WHOLE, Call, |log, at| {
            set(&mut log[at], "/parentUuid", Some(GONE.into()));
            // The host bridges a gap of a few seconds by itself.
            let earlier = log[..at].iter_mut().filter(|line| parsed(line)["timestamp"].is_string());
            earlier.for_each(|line| set(line, "/timestamp", Some("2020-01-01T00:00:00.000Z".into())));
        }),
        damage("null-parent", WHOLE, Call, |log, at| set(&mut log[at], "/parentUuid", Some(Value::Null))),
        damage("missing-field", LOST, Call, |log, at| set(&mut log[at], "/message", None)),
        damage("parent-cycle", HARMLESS, Call, |log, at| {
            let child = log[at + 1..].iter().find_map(|line| parsed(line).get("uuid").cloned());
            set(&mut log[at], "/parentUuid", child);
        }),
        damage("empty-text", HARMLESS, LastReply, |log, at| {
            set(&mut log[at], "/message/content", Some(json!([{ "type": "text", "text": "" }])))
        }),
    ];
    let copilots = [
        damage("torn-compaction", WHOLE, Compaction, tear),
        damage("bad-compaction", WHOLE, Compaction, |log, at| set(&mut log[at], "/data/success", Some("yes".into()))),
        damage("missing-field", WHOLE, Call, |log, at| set(&mut log[at], "/data/messageId", None)),
        damage("wrong-type", WHOLE, Result, |log, at| set(&mut log[at], "/data/success", Some("true".into()))),
        damage("missing-id", WHOLE, Result, |log, at| set(&mut log[at], "/id", None)),
        damage("bad-timestamp", WHOLE, Result, |log, at| set(&mut log[at], "/timestamp", Some("yesterday".into()))),
        damage("no-start", WHOLE, First, |log, at| log[at].clear()),
        damage("torn-start", WHOLE, First, tear),
        damage("wrong-start-id", WHOLE, First, |log, at| set(&mut log[at], "/data/sessionId", Some(GONE.into()))),
        damage("dangling-parent", HARMLESS, Call, |log, at| set(&mut log[at], "/parentId", Some(GONE.into()))),
        damage("ephemeral-false", HARMLESS, Result, |log, at| set(&mut log[at], "/ephemeral", Some(false.into()))),
        damage("future-version", HARMLESS, First, |log, at| set(&mut log[at], "/data/version", Some(99.into()))),
        damage("negative-tokens", HARMLESS, Compaction, |log, at| {
            set(&mut log[at], "/data/tokensRemoved", Some((-2098).into()))
        }),
    ];
    [&both[..], if host == "claude" { &claudes[..] } else { &copilots }].concat()
}

/// The kind, how far it can be repaired, and a function that does it to the session's folder.
pub type FolderDamage = (&'static str, &'static str, fn(&Path));

pub const BESIDE_COPILOTS_LOG: [FolderDamage; 9] = [
    ("yaml-missing", WHOLE, |folder| fs::remove_file(folder.join("workspace.yaml")).unwrap()),
    ("yaml-empty", WHOLE, |folder| change_yaml(folder, |_| String::new())),
    ("yaml-nul", WHOLE, |folder| change_yaml(folder, |old| "\0".repeat(old.len()))),
    ("yaml-broken", WHOLE, |folder| change_yaml(folder, |old| old.replace("\nname: ", "\nname: fix: [a "))),
    ("yaml-no-id", WHOLE, |folder| change_yaml(folder, |old| old.split_once('\n').unwrap().1.into())),
    ("moved-repo", WHOLE, |folder| change_yaml(folder, |old| old.replace("prøject", "gone"))),
    ("stale-lock", WHOLE, |folder| fs::write(folder.join("inuse.1.lock"), "1\n").unwrap()),
    ("db-corrupt", LOST, |folder| fs::write(folder.join("session.db"), [0xff; 4096]).unwrap()),
    ("yaml-wrong-id", HARMLESS, |folder| {
        change_yaml(folder, |old| format!("id: {GONE}\n{}", old.split_once('\n').unwrap().1))
    }),
];

impl Damage {
    /// The lines of a healthy log that it can hit.
    pub fn places(&self, log: &Lines) -> Vec<usize> {
        let suits = |at: &usize| {
            let (record, has) = (parsed(&log[*at]), |text: &str| find(&log[*at], text).is_some());
            let is = |kinds: [&str; 2]| kinds.iter().any(|kind| record["type"] == *kind);
            let is_reply = is(["assistant", "assistant.message"]);
            record["agentId"].is_null()
                && match self.aim {
                    Aim::First => *at == 0,
                    Aim::Call => is_reply && (has("\"toolCallId\"") || has("\"type\":\"tool_use\"")),
                    Aim::Result | Aim::LastResult => is(["user", "tool.execution_complete"]) && has(MARK),
                    Aim::LastReply => is_reply,
                    Aim::Compaction => record["type"] == "session.compaction_complete",
                }
        };
        let mut places: Vec<_> = (0..log.len()).filter(suits).collect();
        assert!(!places.is_empty(), "the log has no place for {}", self.kind);
        if matches!(self.aim, Aim::LastResult | Aim::LastReply) { places.split_off(places.len() - 1) } else { places }
    }

    pub fn done_to(&self, log: &Lines, at: usize) -> Vec<u8> {
        let mut log = log.clone();
        (self.apply)(&mut log, at);
        log.concat()
    }
}

/// Claude Code's log with its last result written before its call, and with the one before written after the next reply.
pub fn results_out_of_order(log: &Lines) -> [Vec<u8>; 2] {
    let is_reply = |at: &usize| parsed(&log[*at])["type"] == "assistant";
    let results: Vec<_> =
        (0..log.len()).filter(|at| parsed(&log[*at])["type"] == "user" && find(&log[*at], MARK).is_some()).collect();
    let (earlier, last) = (results[results.len() - 2], results[results.len() - 1]);
    let (mut early, mut late) = (log.clone(), log.clone());
    early[(0..last).rfind(is_reply).unwrap()..=last].rotate_right(1);
    late[earlier..=(earlier..log.len()).find(is_reply).unwrap()].rotate_left(1);
    [early.concat(), late.concat()]
}

pub fn lines_of(log: &[u8]) -> Lines {
    log.split_inclusive(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect()
}

pub fn parsed(line: &[u8]) -> Value {
    serde_json::from_slice(line).unwrap_or_default()
}

fn half(line: &[u8]) -> Vec<u8> {
    line[..line.len() / 2].into()
}

fn put_bom(log: &mut Lines, at: usize) {
    log[at] = ["\u{feff}".as_bytes(), &log[at]].concat();
}

fn tear(log: &mut Lines, at: usize) {
    log[at] = [half(&log[at]), b"\n".into()].concat();
}

fn end_with(log: &mut Lines, at: usize, tail: Vec<u8>) {
    log[at..].fill(Vec::new());
    log[at] = tail;
}

fn repeat_from(log: &mut Lines, at: usize) {
    let again = log[at..].concat();
    log.last_mut().unwrap().extend(again);
}

fn find(line: &[u8], text: &str) -> Option<usize> {
    memchr::memmem::find(line, text.as_bytes())
}

fn swap(line: &mut Vec<u8>, old: &str, new: &[u8]) {
    if let Some(at) = find(line, old) {
        line.splice(at..at + old.len(), new.iter().copied());
    }
}

/// `None` removes the field. A line that is damaged already stays as it is.
fn set(line: &mut Vec<u8>, field: &str, value: Option<Value>) {
    let (mut record, (holder, name)) = (parsed(line), field.rsplit_once('/').unwrap());
    let Some(holder) = record.pointer_mut(holder).and_then(Value::as_object_mut) else { return };
    match value {
        Some(value) => holder.insert(name.into(), value),
        None => holder.remove(name),
    };
    *line = format!("{record}\n").into();
}

fn change_yaml(folder: &Path, change: fn(&str) -> String) {
    let file = folder.join("workspace.yaml");
    fs::write(&file, change(&fs::read_to_string(&file).unwrap())).unwrap();
}
