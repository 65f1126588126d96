//! Fuzzes the repair of a transcript: a second repair changes nothing, no intact row is lost, and a healthy transcript is
//! unchanged.

use std::fs::File;
use std::io::{Seek, Write};

use serde::de::IgnoredAny;

use super::{Target, recorded_runs};
use crate::rescue::damage::{Findings, RawRow, Repairability};
use crate::rescue::repair::open_file::OpenFile;
use crate::rescue::repair::plan::examine;
use crate::rescue::{self, Archive, Saved, progress};

pub const TARGET: Target = Target {
    name: "repair",
    run,
    samples,
    words: concat!(
        "\n|\r\n|\0\0\0|\u{feff}|\u{2028}|{|}|[|\"|\\|",
        r#"null|true|7|"yes"|[]|{}|\ud83d|{"type":"|"data":|"id":|"agentId":"a",|"parentId":null|"parentUuid":null,|"#,
        r#""ephemeral":|"toolCallId":|session.start|session.compaction_complete|tool.execution_start|compact_boundary"#
    ),
};

/// A Copilot transcript without its opening event is damaged, so each run of events gets one.
fn samples() -> Vec<Vec<u8>> {
    let copilots = recorded_runs("copilot");
    let opening = copilots[0].split_inclusive(|byte| *byte == b'\n').next().expect("a first line");
    copilots.iter().map(|events| [opening, events].concat()).chain(recorded_runs("claude")).collect()
}

pub fn run(input: &[u8]) {
    for line in String::from_utf8_lossy(input).lines() {
        let is_object = line.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok();
        assert_eq!(RawRow::parse(line, "data").is_some(), is_object, "{line}");
    }
    for host in rescue::ARCHIVES {
        let (findings, repaired) = repair_bytes(host, input);
        assert_eq!(findings.any(&[Repairability::Whole, Repairability::Partial]), repaired != input, "{findings:?}");
        let (left, again) = repair_bytes(host, &repaired);
        assert!(again == repaired, "a second repair finds {left:?} in {}", repaired.escape_ascii());

        // Decode leniently: if the host accepts invalid UTF-8, the kept copy of a repeated row may contain some.
        let kept = identities(host, String::from_utf8_lossy(&repaired).as_bytes());
        assert!(identities(host, input).iter().all(|id| kept.contains(id)), "a record has gone: {findings:?}");
    }
}

/// Repairs a transcript as `--apply` would, and returns what was wrong and the new transcript.
pub fn repair_bytes(host: &'static dyn Archive, bytes: &[u8]) -> (Findings, Vec<u8>) {
    // One file serves every input. It is never cut short, because that makes some file systems flush it.
    thread_local!(static FILE: File = tempfile::tempfile().expect("a temporary file"));
    let mut file = FILE.with(File::try_clone).expect("a second handle");
    file.rewind().and_then(|()| file.write_all(bytes)).expect("a writable file");
    let transcript = OpenFile { file, size: bytes.len() as u64, modified: None };
    let saved = Saved::new(host, uuid::Uuid::nil().to_string().try_into().expect("an id"), "/nonexistent/log".into());
    let (findings, edits) = examine(&saved, &transcript, progress::none("", 0)).expect("any bytes can be examined");
    let parts = edits
        .parts(&transcript, 0)
        .flat_map(|part| [&bytes[part.kept.start as usize..part.kept.end as usize], part.inserted]);
    (findings, parts.collect::<Vec<_>>().concat())
}

/// The ids of the rows that are on lines of their own.
fn identities(host: &dyn Archive, transcript: &[u8]) -> Vec<String> {
    let identity = |line| {
        let text = str::from_utf8(line).ok()?.trim_start_matches('\u{feff}');
        Some(host.identity(&RawRow::parse(text, host.body_key())?)?.into())
    };
    transcript.split(|byte| *byte == b'\n').filter_map(identity).collect()
}
