//! Short transcripts built from a few ids and members. Their rows conflict far more often than those of a damaged sample.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::quick::try_on;
use super::repair;

const KINDS: &str = "abort|session.start|session.compaction_start|session.compaction_complete|user.message|\
    assistant.message|assistant.turn_end|tool.execution_start|tool.execution_complete|later.kind|user|assistant|";
const BODIES: &str = concat!(
    r#"{}|{}|{"reason":""}|{"content":""}|{"outcome":""}|{"toolCallId":"a","toolName":"b"}|{"toolCallId":"a"}|"#,
    r#"{"toolCallId":"c","toolName":"b","parentToolCallId":"a"}|{"toolRequests":[{"toolCallId":"a"},7]}|"#,
    r#"{"toolRequests":"[\n{}]"}|{"content":"","content":7}|{"content":null,"content":""}|{"sessionId":7}|"#,
    r#"{"sessionId":"a","sessionId":7}|{"reason":"","reason":7}|{"toolCallId":7,"result":"a"}|"#,
    r#"{"toolRequests":[{"name":"b"}]}|{"toolName":"b"}|{"type":"a.b","data":{}}|"{}"|7"#
);
const EXTRAS: &str = concat!(
    r#""agentId":"a"|"agentId":7|"ephemeral":7|"data":{}|"id":7|"isSidechain":true|"timestamp":""|"#,
    r#""timestamp":"2026-01-01T00:00:00Z"|"data":7|"type":"abort"|"parentId":null|"subtype":"compact_boundary"|"#,
    r#""sourceToolAssistantUUID":"a""#
);
const ENDS: &str = "\n|\n|\n|\n|\n|\n||\r\n|\0\n|\n}\n|x\n|\n\n|\n\u{feff}";

fn one_of(choices: &'static str) -> impl Strategy<Value = &'static str> {
    select(Vec::from_iter(choices.split('|')))
}

fn link() -> impl Strategy<Value = String> {
    let id = (1..5u8).prop_map(|number| format!(r#""00000000-0000-4000-8000-00000000000{number}""#));
    prop_oneof![6 => id, 1 => one_of("null|7").prop_map(String::from)]
}

fn line() -> impl Strategy<Value = String> {
    let usually = |member: BoxedStrategy<String>| prop::option::weighted(0.9, member);
    let members = [
        usually(one_of(KINDS).prop_map(|kind| format!(r#""type":"{kind}""#)).boxed()),
        usually(one_of(BODIES).prop_map(|body| format!(r#""data":{body}"#)).boxed()),
        usually(link().prop_map(|id| format!(r#""id":{id},"uuid":{id}"#)).boxed()),
        usually(link().prop_map(|id| format!(r#""parentId":{id},"parentUuid":{id}"#)).boxed()),
        prop::option::weighted(0.2, one_of(EXTRAS).prop_map(String::from).boxed()),
    ];
    let sometimes = || prop::option::weighted(0.15, any::<Index>());
    (members, sometimes(), sometimes(), one_of(ENDS)).prop_map(|(members, tear, loss, end)| {
        let row = format!("{{{}}}", Vec::from_iter(members.into_iter().flatten()).join(","));
        // A cut next to a bracket, a comma or a colon is the most likely to form valid JSON with what follows.
        let seams = Vec::from_iter(row.match_indices(['{', '}', ',', ':']).flat_map(|(at, _)| [at, at + 1]));
        let kept = &row[..tear.map_or(row.len(), |tear| *tear.get(&seams))];
        [&kept[loss.map_or(0, |loss| kept.len().min(*loss.get(&seams)))..], end].concat()
    })
}

#[test]
fn one_repair_is_enough_and_loses_no_row() {
    let cases = std::env::var("TEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(1000);
    let strays = prop::collection::vec((any::<Index>(), select(&b"\0\n\r\t\xff\\\"{} "[..])), 0..3);
    let transcripts = (prop::collection::vec(line(), 1..7), strays).prop_map(|(lines, strays)| {
        let mut transcript = lines.concat().into_bytes();
        for (at, byte) in strays {
            transcript.insert(at.index(transcript.len() + 1), byte);
        }
        transcript
    });
    try_on(&repair::TARGET, transcripts, cases);
}
