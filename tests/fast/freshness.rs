//! Ready and outdated.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::messages::{Cause, Expected, Message, assert_says};
use crate::notes::{faulty_note, note};
use crate::sandbox::{Host, Sandbox, on_both_hosts, repository, write};
use crate::session::Verdict;

fn user_shell_row(host: Host) -> Value {
    host.pick(
        json!({ "type": "user", "message": { "role": "user", "content": "<bash-input>make</bash-input>" } }),
        json!({ "type": "tool.user_requested", "data": { "toolName": "local_shell", "arguments": { "command": "make" } } }),
    )
}

#[test]
fn each_kind_of_prompt_outdates_and_is_named_once() {
    for (host, recording, cause) in [
        (Host::Claude, "UserPromptSubmit", Cause::Prompt),
        (Host::Claude, "UserPromptSubmit-shell-notification", Cause::Report),
        (Host::Claude, "UserPromptSubmit-agent-notification", Cause::Report),
        (Host::Copilot, "userPromptSubmitted", Cause::Prompt),
        (Host::Copilot, "userPromptSubmitted.scheduled", Cause::Schedule),
        (Host::Copilot, "userPromptSubmitted.shell-finished", Cause::Report),
        (Host::Copilot, "userPromptSubmitted.agent-finished", Cause::Report),
    ] {
        let sandbox = Sandbox::new(host);
        let session = sandbox.launch();
        session.hand_over("x");
        assert_says(&session.send(recording, json!({})).user, Message::Outdated.because(cause));
        session.shell().and(session.stop()).assert_silent();
        let opening = session.clear().opening;
        assert_says(&opening.user, Message::WithheldAsOutdated.because(cause).with("id", &session.id[..8]));
        assert_eq!(opening.agent, "");
    }
}

#[test]
fn reads_bookkeeping_and_nudges_keep_it_ready() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let hold_back = session.grow(85_000).stop().hold_back().to_owned();
        session.write(note("x"));
        session.read().assert_silent();
        if sandbox.host == Host::Claude {
            session.send("PreToolUse-Bash", json!({ "tool_name": "ToolSearch" })).assert_silent();
        } else {
            session.send("preToolUse.task_complete", json!({})).assert_silent();
            session.send("userPromptSubmitted.autopilot-continue", json!({})).assert_silent();
            session.prompt(&hold_back).assert_silent();
            session.log(
                json!({ "type": "user.message", "data": { "content": "", "source": "autopilot", "delivery": "idle" } }),
            );
        }
        session.log_tool_call(["Read", "view"], true);
        session.log_tool_call(["Bash", "bash"], false);
        assert_eq!(session.clear().opening.delivered(), [note("x")]);
    });
}

#[test]
fn a_subagents_call_outdates_and_the_user_hears_from_the_parent() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        session.subagent_shell().assert_silent();
        assert_says(&session.stop().user, Message::Outdated.because(Cause::Tool));
    });
}

#[test]
fn delivery_finds_in_the_transcript_what_hooks_missed() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        session.log(user_shell_row(sandbox.host));
        assert_says(&session.clear().opening.user, Message::WithheldAsOutdated.because(Cause::UserShell));

        let session = sandbox.launch();
        session.hand_over("x");
        session.log_tool_call(["Bash", "bash"], true);
        assert_says(&session.clear().opening.user, Message::WithheldAsOutdated.because(Cause::Tool));
    });
}

#[test]
fn rows_from_before_the_write_that_reach_the_disk_late_outdate_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let before = Timestamp::now();
        session.hand_over("x");
        session.log_at(user_shell_row(sandbox.host), before);
        assert_eq!(session.clear().opening.delivered(), [note("x")]);
    });
}

#[test]
fn an_edit_of_the_file_counts_only_if_it_passes_the_check() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("By the agent.");
        write(&session.path(), note("By the user."));
        assert_eq!(session.clear().opening.delivered(), [note("By the user.")]);

        let session = sandbox.launch();
        session.hand_over("By the agent.");
        write(&session.path(), faulty_note());
        let next = session.clear();
        assert_says(&next.opening.user, Message::WithheldAsOutdated.because(Cause::FileChanged));
        assert_eq!(next.command("resume 1").delivered(), [note("By the agent.")]);
    });
}

#[test]
fn neither_age_nor_git_clean_outdates() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        std::fs::remove_dir_all(sandbox.project.join(".claude")).unwrap();
        let long_ago = (Timestamp::now() - SignedDuration::from_hours(24 * 30)).as_millisecond();
        session.edit_record(|stored| {
            stored["record"]["session"]["work"]["note"]["handover"]["content"]["written"]["at"] = long_ago.into()
        });
        let opening = session.clear().opening;
        assert_eq!(opening.delivered(), [note("x")]);
        assert_says(&opening.agent, Message::WrittenByAgent.with("age", Message::DaysAgo.with("count", 30)));
    });
}

#[test]
fn above_the_force_band_a_new_write_is_asked_for_three_times_at_most() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(85_000);
        let asked = |_: &u8| {
            session.write(note("x"));
            session.shell();
            let verdicts = session.stop_with("Done.", true).verdicts;
            let asked = matches!(&verdicts[..], [Verdict::HoldBack(text)] if Message::Rewrite.is_in(text));
            assert_eq!(session.stop_with("No.", true).verdicts, [], "a refusal is taken for an answer");
            asked
        };
        assert_eq!((0..5).filter(asked).count(), 3);
    });
}

#[test]
fn no_new_write_is_asked_for_below_the_force_band_or_after_the_user_spoke() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(70_000).hand_over("x");
        session.shell();
        session.stop().assert_no_verdict();

        session.grow(85_000).hand_over("x");
        session.shell();
        session.prompt("Leave it, do this instead");
        session.stop().assert_no_verdict();
    });
}

#[test]
fn the_request_for_a_new_write_waits_for_a_quiet_stop() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(85_000).hand_over("x");
        session.subagent_shell();
        let subagent = |kind: &str| session.log(json!({ "type": kind, "agentId": "03bc4398", "data": {} }));
        subagent("subagent.started");
        let busy =
            if sandbox.host == Host::Claude { session.send("Stop-background", json!({})) } else { session.stop() };
        busy.assert_no_verdict();
        subagent("subagent.completed");
        assert_says(session.stop().hold_back(), Message::Rewrite);
    });
}

#[test]
fn the_users_edit_is_kept_though_a_subagent_outdates_it_at_once() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("The agent's words.");
        write(&session.path(), note("The user's words."));
        session.subagent_shell();
        assert_eq!(sandbox.states(), ["outdated"]);
        assert_eq!(sandbox.rotate(&["show", &session.id]).stdout, note("The user's words."));
    });
}

#[test]
fn an_edit_does_not_make_up_for_what_happened_before_it() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("By the agent.");
        session.log(user_shell_row(sandbox.host));
        write(&session.path(), note("By the user."));
        session.touch_handover();
        let next = session.clear();
        assert_says(&next.opening.user, Message::WithheldAsOutdated.because(Cause::UserShell));
        assert_eq!(next.command("resume 1").delivered(), [note("By the user.")]);
    });
}

#[test]
fn undoing_a_faulty_edit_helps_only_if_nothing_else_has_happened() {
    for works_on in [false, true] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("x");
            write(&session.path(), faulty_note());
            assert_says(session.command("status").answer(), Message::StatusHandover.with("state", "outdated"));
            if works_on {
                session.prompt("Something else");
            }
            write(&session.path(), note("x"));
            assert_eq!(session.clear().opening.delivered().is_empty(), works_on);
        });
    }
}

#[test]
fn delivery_finds_a_subagents_call_that_hooks_missed() {
    for (tool, is_withheld) in [("Read", false), ("Edit", true)] {
        let sandbox = Sandbox::new(Host::Claude);
        let session = sandbox.launch();
        session.hand_over("x");
        session.log_prompt("The subagent's task");
        session.log_tool_call([tool; 2], true);
        let rows = std::fs::read(session.transcript()).unwrap();
        write(&session.transcript().with_extension("").join("subagents/agent-a1.jsonl"), rows);
        write(&session.transcript(), "");
        let told = session.clear().opening.user;
        assert_eq!(Message::WithheldAsOutdated.because(Cause::Tool).is_in(&told), is_withheld);
    }
}

#[test]
fn no_tool_that_outdates_is_left_out_by_a_matcher() {
    on_both_hosts(|sandbox| {
        let hooks =
            std::fs::read_to_string(repository().join(sandbox.host.pick("hooks/hooks.json", "hooks/copilot.json")));
        let hooks = hooks.unwrap();
        let (left_out, _) = hooks.split_once("(?!(?:").unwrap().1.split_once(')').unwrap();
        let (recording, field) = sandbox.host.pick(("PreToolUse-Bash", "tool_name"), ("preToolUse.bash", "toolName"));
        let session = sandbox.launch();
        session.grow(20_000).hand_over("x");
        for tool in left_out.split('|') {
            session.send(recording, json!({ field: tool })).assert_silent();
        }
        assert_eq!(sandbox.states(), ["ready"]);
    });
}

#[test]
fn resuming_an_ended_leg_takes_an_edit_of_its_file_or_says_why_not() {
    for is_swap in [true, false] {
        let sandbox = crate::swap::with_mod();
        let session = sandbox.launch();
        session.log_prompt("The task.");
        let file = if is_swap {
            crate::swap::swap(&session, "Old.");
            session.path().with_extension("1.md")
        } else {
            session.hand_over("Old.");
            session.clear();
            session.path()
        };
        let resume_after = |edit: &str| {
            crate::sandbox::write(&file, edit);
            let later = std::time::SystemTime::now() + std::time::Duration::from_secs(10);
            crate::sandbox::set_modified(&file, later).unwrap();
            sandbox.launch().command(&format!("resume {}", &session.id[..8]))
        };
        let said = resume_after(&note("Faulty.").replace("## Running", "## Walking"));
        assert_eq!(said.delivered(), [note("Old.")]);
        assert_says(&said.user, Message::EditRefused);

        let said = resume_after(&note("Edited."));
        assert_eq!(said.delivered(), [note("Edited.")]);
        assert_eq!(crate::notes::texts_of_words(&said.agent), ["The task."]);
        assert_says(&said.user, Message::EditTaken);

        crate::sandbox::write(&file, note("For a colleague."));
        assert!(sandbox.rotate(&["export", &session.id[..8]]).stdout.contains("For a colleague."));
    }
}

#[test]
fn resuming_an_outdated_handover_says_that_a_later_change_of_its_file_is_not_used() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.hand_over("Old.");
    session.prompt("More.");
    crate::sandbox::write(&session.path(), note("Edited."));
    session.touch_handover();
    let said = sandbox.launch().command("resume 1");
    assert_eq!(said.delivered(), [note("Old.")]);
    assert_says(&said.user, Message::EditIgnored);
}

#[test]
fn a_shell_command_outdates_a_handover_even_if_the_clock_was_set_back() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        session.log_tool_call(["Read", "view"], true);
        let row = sandbox.host.pick(
            json!({ "type": "user", "message": { "content": "<bash-input>git stash</bash-input>" } }),
            json!({ "type": "tool.user_requested", "data": { "arguments": { "command": "git stash" } } }),
        );
        session.log_at(row, jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1));
        assert_eq!(sandbox.states(), ["outdated"]);
    });
}
