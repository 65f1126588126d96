//! `rotate repair` and `rotate merge`, on the recorded sessions.

mod kinds;
mod merge;
mod safety;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::damage::{self, Lines, MARK, lines_of, parsed};
use crate::sandbox::{Host, Run, Sandbox, contents, write};
use crate::session::Session;

const CHECKPOINT: &str = "checkpoints/001-slugify-written-and-tested.md";

/// A session as its host left it.
struct Saved<'a> {
    session: Session<'a>,
    healthy: Lines,
}

impl<'a> Saved<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        let session = sandbox.unstarted(0);
        let opening = sandbox.host.pick(r#""type":"tool_result","content":""#, r#""result":{"content":""#);
        let log = session.recorded("session.jsonl").replace(opening, &format!("{opening}{MARK}"));
        session.append(&log);
        if sandbox.host == Host::Copilot {
            for name in ["workspace.yaml", "checkpoints/index.md", CHECKPOINT] {
                write(&session.transcript().with_file_name(name), session.recorded(name));
            }
        }
        Self { session, healthy: lines_of(log.as_bytes()) }
    }

    fn folder(&self) -> PathBuf {
        self.session.transcript().parent().unwrap().into()
    }

    fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        contents(&self.folder())
    }

    fn log(&self) -> Vec<u8> {
        fs::read(self.session.transcript()).unwrap()
    }

    fn put(&self, log: impl AsRef<[u8]>) {
        // A backup may be a hard link to the file, so do not write into it.
        let _ = fs::remove_file(self.session.transcript());
        write(&self.session.transcript(), log);
    }

    /// Applies a kind of damage at the last place in the log where it is possible.
    fn suffer(&self, kind: &str) {
        let damage = damage::kinds(self.session.host().name()).into_iter().find(|damage| damage.kind == kind).unwrap();
        self.put(damage.done_to(&self.healthy, damage.places(&self.healthy).pop().unwrap()));
    }

    fn repair(&self, flags: &[&str]) -> Run {
        self.session.sandbox.rotate(&[&["repair", &self.session.id[..8]], flags].concat())
    }

    /// The exit code and the report.
    fn report(&self, flags: &[&str]) -> (i32, Value) {
        let run = self.repair(&[flags, &["--json"]].concat());
        (run.code.unwrap(), run.json())
    }
}

/// A log's records, without the fields that a repair may invent. Those are never sent to the model.
fn history(log: &[u8]) -> Vec<Value> {
    let essence = |mut record: Value| {
        if record["type"] == "session.start" {
            return record["data"]["sessionId"].take();
        } else if record["type"] == "session.compaction_complete" {
            return record["data"]["summaryContent"].take();
        }
        for field in ["/timestamp", "/data/messageId"] {
            record.pointer_mut(field).map(Value::take);
        }
        record
    };
    lines_of(log).iter().map(|line| essence(parsed(line))).collect()
}

fn has_finding(report: &Value, kind: &str, repairability: &str) -> bool {
    report["findings"].as_array().unwrap().iter().any(|found| found["kind"] == kind && found["mend"] == repairability)
}
