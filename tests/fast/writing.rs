//! Getting a handover written: approval, the check's answer, replies and shell writes.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{faulty_note, note};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::system::symlink;

#[test]
fn only_this_sessions_handover_is_approved() {
    on_both_hosts(|sandbox| {
        let (session, other) = (sandbox.launch(), sandbox.launch());
        session.command("write");
        assert!(session.is_approved(&session.path()));
        let name = session.path().file_name().unwrap().to_owned();
        for path in
            [other.path(), session.path().with_extension("md.sh"), sandbox.home.join(".claude/rotation").join(&name)]
        {
            assert!(!session.is_approved(&path), "{path:?}");
        }
        assert_has(session.write_to(&other.path(), "x").denial(), session.path().to_str().unwrap());
    });
}

#[cfg_attr(windows, ignore = "Wine has no symlinks, and Windows lets few users make one")]
#[test]
fn a_symlink_is_never_approved_followed_or_read() {
    for link in [".claude", ".claude/rotation", "the file"] {
        on_both_hosts(|sandbox| {
            let (session, outside) = (sandbox.launch(), sandbox.home.join("outside"));
            write(&outside.join("note.md"), note("Outside."));
            let (from, to) = match link {
                "the file" => (session.path(), outside.join("note.md")),
                folder => (sandbox.project.join(folder), outside.clone()),
            };
            fs::create_dir_all(from.parent().unwrap()).unwrap();
            symlink(to, from).unwrap();

            assert_says(&session.command("write").agent, Message::GiveAsReply);
            assert!(!session.is_approved(&session.path()));
            assert!(!session.is_approved(&outside.join("note.md")));
            session.stop();
            assert_eq!((sandbox.states().len(), fs::read_dir(&outside).unwrap().count()), (0, 1));
        });
    }
}

#[test]
fn a_patch_gets_no_ride_on_the_handovers_approval() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.command("write");
    let request = |from: &str| {
        let diff = format!("\ndiff --git\n--- a{from}\n+++ b{}\n", session.path().display());
        session.send("permissionRequest.write", json!({ "toolInput": { "file_path": session.path(), "diff": diff } }))
    };
    assert!(request("/dev/null").is_approved() && request(session.path().to_str().unwrap()).is_approved());
    assert!(!request(sandbox.project.join("main.rs").to_str().unwrap()).is_approved(), "a move removes its source");

    let own = format!("*** Add File: .claude/rotation/handover-{}.md\n+*** Add File: quoted\n", session.id);
    let patch = |files: &str| {
        session.send(
            "preToolUse.apply_patch-add",
            json!({ "toolArgs": format!("*** Begin Patch\n{files}*** End Patch\n") }),
        )
    };
    session.grow(95_000);
    patch(&own).assert_no_verdict();
    assert_says(patch(&format!("{own}*** Delete File: main.rs\n")).denial(), Message::Denied);
}

#[test]
fn copilots_earlier_file_is_moved_aside_and_a_failed_create_loses_nothing() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.hand_over("First.");
    session.send("preToolUse.create", json!({ "toolArgs": { "path": session.path() } }));
    assert!(!session.path().exists());
    assert_eq!(fs::read_to_string(session.path().with_extension("md.previous")).unwrap(), note("First."));
    assert_eq!(session.clear().opening.delivered(), [note("First.")]);
}

#[test]
fn the_check_reads_the_file_however_it_was_saved() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        assert_says(&session.write(vec![b'x'; 1_000_001]).agent, Message::FileTooLarge);
        assert_eq!(Message::FaultLine.count_in(&session.write(faulty_note()).agent), 3);
        assert_eq!(sandbox.states().len(), 0);
        session.write(format!("\u{feff}{}", note("Saved on Windows.").replace('\n', "\r\n")));
        assert_eq!(session.clear().opening.delivered(), [note("Saved on Windows.")]);
    });
}

#[test]
fn a_file_written_through_the_shell_is_picked_up() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.command("write");
        assert_says(&session.shell_doing(|| write(&session.path(), note("At once."))).agent, Message::Valid);
        session.shell();
        session.stop();
        assert_eq!(sandbox.states(), ["outdated"], "the end of the turn does not revive it");

        // A command that fails raises no event after it.
        session.prompt("Again");
        session.send(sandbox.host.pick("PreToolUse-Bash", "preToolUse.bash"), session.naming_its_handover());
        write(&session.path(), note("At the stop."));
        assert_says(&session.stop().user, Message::UserValid);
        assert_eq!(session.clear().opening.delivered(), [note("At the stop.")]);
    });
}

#[test]
fn a_reply_is_taken_bare_after_a_preamble_or_from_a_code_block() {
    let text = note("By reply.") + "```\nflaky output\n```\nNever migrate.\n";
    for reply in
        [text.clone(), format!("Here it is:\n\n{text}"), format!("Here:\n```markdown\n{text}```\nType /clear.")]
    {
        on_both_hosts(|sandbox| {
            let mut session = sandbox.launch();
            session.enter_plan_mode();
            assert_says(&session.command("write").agent, Message::GiveAsReply);
            assert_says(session.write(&text).denial(), Message::NoFileInPlanMode);
            assert_says(&session.stop_with(&reply, false).user, Message::UserValidReply);
            assert!(!sandbox.project.join(".claude").exists());
            assert_eq!(session.clear().opening.delivered(), [&*text]);
        });
    }
}

#[test]
fn a_reply_that_nobody_asked_for_is_not_taken() {
    on_both_hosts(|sandbox| {
        sandbox.launch().prompted().stop_with(&note("Only quoted."), false).assert_silent();
        assert_eq!(sandbox.states().len(), 0);
    });
}

#[test]
fn reminders_are_bounded_and_the_user_hears_that_none_was_saved() {
    for (reply, reminders) in [(faulty_note(), 2), ("I would rather not.".into(), 1)] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.grow(85_000).command("write");
            for _ in 0..reminders {
                assert_has(session.stop_with(&reply, true).hold_back(), "[rotate]");
            }
            let last = session.stop_with(&reply, true);
            assert_says(&last.user, Message::NoneSaved);
            last.assert_no_verdict();
        });
    }
}

#[test]
fn the_project_does_not_move_with_cd() {
    on_both_hosts(|sandbox| {
        let mut session = sandbox.launch().prompted();
        write(&sandbox.project.join("vendored/.git"), "gitdir: ../.git/worktrees/vendored");
        session.overrides = json!({ "cwd": sandbox.project.join("vendored") });
        assert_says(
            &session.command("write").agent,
            Message::HandoverPath.with("path", session.path().display()).ending_the_line(),
        );
    });
}

#[test]
fn a_reply_that_quotes_a_handover_or_only_shares_its_title_is_left_alone() {
    on_both_hosts(|sandbox| {
        sandbox.launch().hand_over("Earlier.");
        let session = sandbox.launch();
        session.load_skill();
        session.stop_with(&format!("It says:\n```\n{}```", note("Earlier.")), false).assert_silent();
        session.stop_with("# Handover checklist\n## Goal\nSleep.", false).assert_silent();
        session.prompt("Something else");
        session.stop_with(&note("Long after the skill was loaded."), false).assert_silent();
        assert_eq!(sandbox.states().len(), 1);
    });
}

#[test]
fn a_passing_change_revives_no_handover_but_a_requested_write_of_the_same_text_does() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Rename foo.");
        session.prompt("Rename it everywhere");
        session.shell_doing(|| write(&session.path(), note("Rename bar."))).and(session.stop()).assert_silent();
        assert_eq!(sandbox.states(), ["outdated"]);

        session.hand_over("Same.");
        session.command("write");
        session.shell_doing(|| session.touch_handover());
        assert_eq!(sandbox.states(), ["ready"]);
    });
}

#[test]
fn while_the_guard_waits_only_a_command_that_names_the_file_and_writes_it_renews_a_handover() {
    for state in ["outdated", "dropped", "delivered"] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("Old.");
            match state {
                "dropped" => drop(session.command("drop")),
                "delivered" => drop(sandbox.launch().command("resume 1")),
                _ => {}
            }
            session.prompt("A new task");
            assert_has(&session.grow(70_000).shell().agent, "70,000");

            session.shell_doing(|| session.touch_handover());
            session.shell_naming_the_handover(|| ());
            let said = session.shell_doing(|| write(&session.path(), note("Old.") + "\n"));
            assert_says(&said.agent, Message::ChangeNotTaken);
            session.touch_handover();
            session.stop();
            assert_eq!(sandbox.states(), [state]);

            let said = session.shell_naming_the_handover(|| write(&session.path(), note("New.")));
            assert_says(&said.agent, Message::Valid);
        });
    }
}

#[test]
fn an_earlier_touch_does_not_pass_for_the_write_that_the_user_asks_for() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Old.");
        session.prompt("A new task");
        session.touch_handover();
        session.command("write");
        session.stop();
        assert_eq!(sandbox.states(), ["outdated"]);
    });
}

#[test]
fn the_user_can_correct_a_refused_write_by_hand() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Old.");
        session.prompt("Write it again");
        session.write(faulty_note());
        session.stop();
        write(&session.path(), note("Corrected."));
        assert_eq!(session.clear().opening.delivered(), [note("Corrected.")]);
    });
}

#[test]
fn the_user_can_correct_the_agents_faulty_edit_of_a_ready_handover() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Old.");
        session.write(faulty_note());
        session.log_tool_call(["Edit", "edit"], true);
        session.stop();
        write(&session.path(), note("Corrected."));
        assert_eq!(session.clear().opening.delivered(), [note("Corrected.")]);
    });
}

#[test]
fn a_command_that_names_the_file_may_write_it_until_the_turn_ends_or_it_is_dropped() {
    for (meanwhile, state) in [("nothing", "ready"), ("stop", "outdated"), ("drop", "dropped")] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("Old.");
            session.shell_naming_the_handover(|| ());
            match meanwhile {
                "stop" => drop(session.stop()),
                "drop" => drop(session.command("drop")),
                _ => {}
            }
            write(&session.path(), note("Late."));
            session.stop();
            assert_eq!(sandbox.states(), [state]);
        });
    }
}

#[test]
fn a_formatter_does_not_revive_a_handover_whatever_its_command_mentions() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Old.");
        session.prompt("A new task");
        let own_file = format!("prettier --write '{}'", session.path().display());
        let reformatted = note("Old.").replace("\n## ", "\n\n## ").replace("1. ", "1)  ");
        for (command, new_text) in [
            (&*own_file, note("Old.")),
            ("sed -i s/Old/Older/ docs/handover-guide.md $(find . -name '*.md')", note("Older.")),
            ("git checkout handover-fixes && sed -i s/Older/Oldest/ $(find . -name '*.md')", note("Oldest.")),
            (&own_file, reformatted.clone()),
            (&own_file, reformatted.clone()),
        ] {
            session.shell_command(command, || write(&session.path(), new_text));
            session.stop();
            assert_eq!(sandbox.states(), ["outdated"], "{command}");
        }
    });
}
