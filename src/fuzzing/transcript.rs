//! Each host's transcript readers, on a file that holds the input.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Target, host, notes, recorded_runs, rows, scratch, search};
use crate::handover::secrets;
use crate::host::rewinds::Rewinds;
use crate::host::{Call, Host, history, transcript, working_set};
use crate::rotation::{Cause, Event, Session, Settings, TranscriptMark};
use crate::savings::{self, Setup};

const WORDS: &str = concat!(
    "\n|\r\n|\0|",
    r#"null|true|false|[]|{}|-1|1.5|9223372036854775807|18446744073709551615|\ud83d|\n|😀|"isSidechain":true,|"#,
    r#""isMeta":true,|"agentId":"a",|"is_error":true,|"success":false,|"recurring":false,|"intervalMs":1,|"#,
    r#"<task-notification>|<task-id>|<command-message>|<bash-input>|/rotate |queued_command|TodoWrite|TaskStop|"#,
    r#""backgroundTaskId":"b",|session.schedule_created|session.mode_changed|subagent.started|session.resume|"#,
    r#""isCompactSummary":true,|"isInitial":true,|"textRewritten":{"leftOut":true},|compact_boundary|agentId: |"#,
    r#"skill.invoked_ref|"transformedContent":"a",|[Image: source: |Exit code |<system-reminder>|"#,
    r#"<command started in background with shellId: 1>|<shellId: 1|password=q7Xz2Lm9Kp4Vb8Nc3Rt6"#
);

pub const CLAUDE: Target = Target {
    name: "claude-transcript",
    run: |input| run("claude", input),
    samples: || samples("claude"),
    words: WORDS,
};
pub const COPILOT: Target = Target {
    name: "copilot-transcript",
    run: |input| run("copilot", input),
    samples: || samples("copilot"),
    words: WORDS,
};

/// The recordings have no skill or plan in a short row.
fn samples(host: &str) -> Vec<Vec<u8>> {
    let mut samples = recorded_runs(host);
    samples.push(rows::filled_with(host, "make check_all"));
    samples
}

pub fn run(name: &str, input: &[u8]) {
    let record = scratch::session(name, input);
    let path = &record.session().transcript;
    scans_agree_with_a_plain_reading(host(name), path, input);
    what_is_copied_is_bounded_and_redacted(host(name), path);
    the_working_set_is_bounded_and_redacted(host(name), path);
    the_saving_is_a_number(path);
    search::hits_for("e", &record);
    if name == "claude" {
        the_hosts_notes_are_each_restated(path);
    }

    let later = later_rows(name).map(|row| format!("\n{row}")).concat();
    scratch::session(name, &[input, later.as_bytes()].concat());
    no_damage_hides_what_follows(host(name), path, input.len() as u64);
    assert!(!search::hits_for("use ", &record).is_empty());
}

/// The scans skip lines by substring, and one of them runs backwards in chunks.
fn scans_agree_with_a_plain_reading(host: &dyn Host, path: &Path, input: &[u8]) {
    let format = host.transcript_format();
    let sizes: Vec<_> = input.split(|byte| *byte == b'\n').filter_map(|line| (format.usage)(line)).collect();
    let mut rewinds = Rewinds::find(format, path, 0, None);
    let live = input.split(|byte| *byte == b'\n').filter(|line| rewinds.is_live(format, line));
    assert_eq!(transcript::newest_usage(format, path), live.filter_map(|line| (format.usage)(line)).last().flatten());
    assert_eq!(
        transcript::first_usage(format, path, TranscriptMark::default()),
        sizes.iter().copied().flatten().next()
    );
}

fn what_is_copied_is_bounded_and_redacted(host: &dyn Host, path: &Path) {
    let history = history::read(host.transcript_format(), host, path, &Default::default(), Duration::from_secs(60));
    assert!(history.gap.is_none());
    assert!(history.messages.iter().all(|message| secrets::sure(&message.text).is_empty()));
    for text in history.guidance.iter().filter_map(|(guidance, _)| guidance.text.as_ref()) {
        assert!(secrets::sure(&text.start).is_empty(), "{text:?}");
    }
    let activity = transcript::activity_since(host.transcript_format(), path, TranscriptMark { at: 0, offset: 0 });
    let mut texts = Vec::from_iter(history.todos.iter().map(|todo| &todo.title));
    texts.extend(history.running.iter().map(|work| &work.task));
    texts.extend(activity.iter().map(|activity| &activity.excerpt));
    for text in texts {
        assert!(text.chars().count() < 1300, "{text:?}");
        // A word that was cut in half may look like a secret, so cut texts are not checked.
        assert!(text.contains(" [cut: ") || secrets::sure(text).is_empty(), "{text:?}");
    }

    let call = Call::internal("1".to_owned().try_into().expect("an id"), Event::NextPart);
    host.mode(path);
    host.last_reply(path);
    let session = Session::new(call.session.clone(), host.name(), Default::default(), path.to_owned());
    host.background_work(&call, &session);
    host.carry_over(&session);
}

fn the_working_set_is_bounded_and_redacted(host: &dyn Host, path: &Path) {
    let set = working_set::read(host.transcript_format(), path, TranscriptMark::default(), None);
    assert!(set.commands.len() <= 10 && set.helpers.len() <= 20);
    assert!(set.read.iter().all(|file| !set.edited.contains(file)));
    let mut texts = Vec::from_iter(set.commands.iter().map(|command| &command.text));
    texts.extend(set.helpers.iter().flat_map(|helper| [&helper.id, &helper.task, &helper.report]).flatten());
    for text in texts {
        assert!(text.chars().count() < 450, "{text:?}");
        assert!(text.contains(" [cut: ") || secrets::sure(text).is_empty(), "{text:?}");
    }
    assert!(set.names.iter().all(|name| !name.text.contains(char::is_whitespace)), "{:?}", set.names);
    working_set::summary_since(host.transcript_format(), path, 0);
}

fn the_saving_is_a_number(path: &Path) {
    let setup = Setup::new(&Settings::default(), &scratch::path("project"));
    let percent = savings::of_chain(&[path.to_owned()], &setup, None);
    assert!(percent.is_none_or(|percent| percent.is_finite() && percent <= 100.0), "{percent:?}");
}

fn the_hosts_notes_are_each_restated(path: &Path) {
    let payload = json!({ "transcript_path": path }).to_string();
    let answer = host("claude").look_up("ModNotes", payload.as_bytes()).expect("an answer");
    let answer: Value = serde_json::from_str(&answer).expect("JSON");
    for (index, note) in answer["notes"].as_array().expect("a list").iter().enumerate() {
        let restated = answer["context"][index].as_str().expect("a text for each note");
        assert!(restated.contains(note["text"].as_str().expect("a text")));
    }
}

/// A model call of 4321 tokens, and a typed prompt with a key in it.
fn later_rows(host: &str) -> [Value; 2] {
    let timestamp = "2999-01-01T00:00:00.000Z";
    let prompt = format!("Use {}", notes::keys()[2].1);
    match host {
        "claude" => [
            json!({ "type": "assistant", "message": { "usage": { "input_tokens": 4321 } } }),
            json!({ "type": "user", "isSidechain": false, "timestamp": timestamp, "message": { "content": prompt } }),
        ],
        _ => [
            json!({ "type": "session.usage_record", "data": { "usage": { "inputTokens": 4321 } } }),
            json!({ "type": "user.message", "timestamp": timestamp, "data": { "content": prompt, "delivery": "idle" } }),
        ],
    }
}

fn no_damage_hides_what_follows(host: &dyn Host, path: &Path, damaged: u64) {
    let format = host.transcript_format();
    let typed = "Use [redacted GitHub token]";
    assert_eq!(transcript::newest_usage(format, path).map(|usage| usage.tokens), Some(4321));
    // A mark may fall within a line that the host was writing.
    let last = transcript::activity_since(format, path, TranscriptMark { at: 0, offset: damaged / 2 }).pop();
    assert_eq!(last.map(|last| (last.cause, last.excerpt)), Some((Cause::Prompt, typed.into())));
    let history = history::read(format, host, path, &Default::default(), Duration::from_secs(60));
    assert_eq!(history.messages.last().map(|message| message.text.as_str()), Some(typed));
}
