//! Each host's transcript readers, on a file that holds the input.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Target, host, notes, recorded_runs};
use crate::handover::secrets;
use crate::host::rewinds::Rewinds;
use crate::host::{Call, Host, history, transcript};
use crate::rotation::{Cause, Event, Session, TranscriptMark};

const WORDS: &str = concat!(
    "\n|\r\n|\0|",
    r#"null|true|false|[]|{}|-1|1.5|9223372036854775807|18446744073709551615|\ud83d|\n|😀|"isSidechain":true,|"#,
    r#""isMeta":true,|"agentId":"a",|"is_error":true,|"success":false,|"recurring":false,|"intervalMs":1,|"#,
    r#"<task-notification>|<task-id>|<command-message>|<bash-input>|/rotate |queued_command|TodoWrite|TaskStop|"#,
    r#""backgroundTaskId":"b",|session.schedule_created|session.mode_changed|subagent.started|session.resume|"#,
    r#"<command started in background with shellId: 1>|<shellId: 1|password=q7Xz2Lm9Kp4Vb8Nc3Rt6"#
);

pub const CLAUDE: Target = Target {
    name: "claude-transcript",
    run: |input| run("claude", input),
    samples: || recorded_runs("claude"),
    words: WORDS,
};
pub const COPILOT: Target = Target {
    name: "copilot-transcript",
    run: |input| run("copilot", input),
    samples: || recorded_runs("copilot"),
    words: WORDS,
};

pub fn run(name: &str, input: &[u8]) {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().expect("a temporary folder"));
    // The readers look beside a transcript, and up to three folders above it.
    let path = FOLDER.with(|folder| folder.path().join("home/sessions/1/events.jsonl"));
    let save = |bytes: &[u8]| {
        // Writing over a file makes some file systems flush it.
        let _ = fs::remove_file(&path);
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, bytes)).expect("a writable folder");
    };
    save(input);
    scans_agree_with_a_plain_reading(host(name), &path, input);
    what_is_copied_is_bounded_and_redacted(host(name), &path);

    let later = later_rows(name).map(|row| format!("\n{row}")).concat();
    save(&[input, later.as_bytes()].concat());
    no_damage_hides_what_follows(host(name), &path, input.len() as u64);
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
