//! The three bands.

use std::fmt::Display;

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts};
use crate::session::{Said, Session};

fn denials(session: &Session) -> usize {
    (0..6).filter(|_| session.shell().is_denied()).count()
}

#[test]
fn below_the_warn_band_nothing_is_said_or_written() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        session.opening.assert_silent();
        session.grow(64_999).shell().assert_silent();
        let stored = || std::fs::metadata(session.record()).unwrap().modified().unwrap();
        let before = stored();
        session.grow(50_000).read().and(session.shell()).and(session.stop()).assert_silent();
        assert_eq!(stored(), before, "an ordinary event saves nothing");
        assert!(!sandbox.project.join(".claude").exists());
    });
}

#[test]
fn each_crossing_gives_one_notice_with_all_the_facts() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        for _ in 0..2 {
            for (tokens, notice) in
                [(65_000, Message::WarnNotice), (80_000, Message::ForceNotice), (90_000, Message::HardNotice)]
            {
                let said = session.grow(tokens).read();
                let size = Message::Size.with("tokens", format!("{},000", tokens / 1000)).with("budget", "100,000");
                let (path, form) = (session.path(), Message::HandoverForm.with("limit", "8,000"));
                let facts: [&dyn Display; 5] = [&notice, &size, &path.display(), &form, &Message::UserDecides];
                for fact in facts {
                    assert_eq!(fact.count_in(&said.agent), 1, "{fact} in {said:?}");
                }
                assert_eq!(size.count_in(&said.user), 1);
                session.grow(tokens + 1000).read().and(session.prompt("More")).assert_silent();
            }
            session.grow(20_000).read().assert_silent();
        }
        assert_eq!(std::fs::read_to_string(session.path().with_file_name(".gitignore")).unwrap(), "*\n");
    });
}

#[test]
fn parallel_hooks_give_one_notice() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(20_000).grow(70_000);
        let said = std::thread::scope(|scope| {
            let reads: Vec<_> = (0..12).map(|_| scope.spawn(|| session.read())).collect();
            reads.into_iter().map(|read| read.join().unwrap()).fold(Said::default(), Said::and)
        });
        assert_eq!((said.agent.matches("[rotate]").count(), said.user.lines().count()), (1, 1));
    });
}

#[test]
fn a_warning_first_seen_at_a_stop_reaches_the_agent_with_the_next_prompt() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let at_stop = session.grow(20_000).grow(70_000).stop();
        assert_eq!((at_stop.user.lines().count(), &*at_stop.agent), (1, ""));
        at_stop.assert_no_verdict();
        let at_prompt = session.prompt("More");
        assert_has(&at_prompt.agent, "70,000");
        assert_eq!(at_prompt.user, "");
    });
}

#[test]
fn the_end_of_a_turn_is_held_back_once_a_crossing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        for _ in 0..2 {
            assert_has(session.grow(85_000).stop().hold_back(), session.path().to_str().unwrap());
            session.stop_with("No.", true).and(session.prompt("More")).and(session.stop()).assert_silent();
            session.grow(79_000).stop().assert_silent();
        }
    });
}

#[test]
fn the_hard_band_denies_three_times_and_is_armed_again_below() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        assert_eq!(denials(session.grow(89_999)), 0);
        assert_eq!(denials(session.grow(90_000)), 3);
        session.grow(30_000).read();
        sandbox.set("ROTATE_MAX_DENIALS", "1");
        assert_says(session.grow(95_000).shell().denial(), Message::LastDenial);
        assert_eq!(denials(&session), 0);
    });
}

#[test]
fn what_winds_a_session_up_passes_the_hard_band() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_MAX_DENIALS", "100");
        let session = sandbox.launch();
        session.grow(95_000);
        let (recording, field) = sandbox.host.pick(("PreToolUse-Bash", "tool_name"), ("preToolUse.bash", "toolName"));
        let is_denied = |name: &str| session.send(recording, json!({ field: name })).is_denied();
        let passing = sandbox.host.pick(
            "Read Glob Grep ToolSearch AskUserQuestion Skill TodoWrite TaskUpdate",
            "view glob grep rg task_complete ask_user skill sql",
        );
        assert_eq!(passing.split(' ').filter(|name| is_denied(name)).collect::<Vec<_>>(), [""; 0]);
        assert!(
            sandbox
                .host
                .pick("Bash Agent WebFetch mcp__a__b Edit", "bash task edit apply_patch")
                .split(' ')
                .all(is_denied)
        );
        assert_says(session.write_to(&sandbox.project.join("main.rs"), "x").denial(), Message::Denied);
        assert_says(&session.write(note("x")).agent, Message::Valid);
    });
}

#[test]
fn subagents_get_no_notice_and_no_denial() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        session.grow(95_000).subagent_shell().assert_silent();
        if sandbox.host == Host::Copilot {
            session.send("userPromptSubmitted.subagent", json!({})).assert_silent();
            session.send("agentStop.subagent", json!({})).assert_silent();
        }
        assert_has(&session.read().agent, "95,000");
    });
}

#[test]
fn plan_mode_print_mode_and_a_released_session_are_only_informed() {
    let set_ups: [fn(&mut Session); 3] = [
        |session| session.enter_plan_mode(),
        |session| session.print_mode = true,
        |session| drop(session.command("release")),
    ];
    for set_up in set_ups {
        on_both_hosts(|sandbox| {
            let mut session = sandbox.launch();
            set_up(&mut session);
            session.prompt("Work");
            let said = session.grow(95_000).shell().and(session.stop());
            assert_says(&said.agent, if session.print_mode { Message::KeepWorkingNotice } else { Message::InfoNotice });
            assert_has(&said.user, "95,000");
            said.assert_no_verdict();
        });
    }
}

#[test]
fn leaving_plan_mode_mid_turn_brings_the_guard_back() {
    let sandbox = Sandbox::new(Host::Copilot);
    let mut session = sandbox.launch();
    session.enter_plan_mode();
    session.prompt("[[PLAN]] Work");
    assert_eq!(denials(session.grow(95_000)), 0);
    session.log(json!({ "type": "session.mode_changed", "data": { "newMode": "interactive" } }));
    assert_eq!(denials(&session), 3);
}

#[test]
fn from_the_warn_band_the_agent_cannot_change_settings_or_state() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(60_000).write_to(&sandbox.project_settings(), "{}").assert_no_verdict();
        let other_name = sandbox.project.join(if cfg!(windows) { r".CLAUDE\Rotate.json" } else { "link" });
        if !other_name.exists() {
            crate::system::symlink(sandbox.project_settings(), &other_name).unwrap();
        }
        session.grow(66_000);
        let roundabout = sandbox.project.join(".git/../.claude/rotate.json");
        for path in [sandbox.user_settings(), session.record(), other_name, roundabout] {
            assert_says(session.write_to(&path, "{}").denial(), Message::Protected);
        }
        session.write_to(&sandbox.project.join("main.rs"), "x").assert_no_verdict();
        session.command("release");
        session.write_to(&sandbox.user_settings(), "{}").assert_no_verdict();
    });
}

#[test]
fn a_successor_gets_room_to_work_and_the_user_hears_once_that_it_is_tight() {
    on_both_hosts(|sandbox| {
        let first = sandbox.launch();
        first.hand_over("One.");
        let second = first.clear();
        let said = second.grow(75_000).grow(91_000).shell().and(second.stop());
        assert_says(&said.user, Message::BudgetTooSmall.with("tokens", "75,000").with("warn", "65,000"));
        assert_says(&said.user, Message::UserContext.with("tokens", "91,000"));
        assert_eq!(said.agent, "");
        said.assert_no_verdict();
        second.grow(94_999).shell().assert_silent();
        assert_eq!(denials(second.grow(95_000)), 3);

        second.hand_over("Two.");
        assert_lacks(&second.clear().grow(75_000).shell().user, Message::BudgetTooSmall);
    });
}

#[test]
fn a_session_that_got_no_handover_gets_no_room() {
    on_both_hosts(|sandbox| assert_eq!(denials(sandbox.launch().prompted().clear().grow(91_000)), 3));
}

#[test]
fn resuming_in_the_middle_of_a_session_gives_it_no_room() {
    on_both_hosts(|sandbox| {
        sandbox.launch().hand_over("x");
        let session = sandbox.launch();
        session.grow(78_000).command("resume 1");
        assert_eq!(denials(session.grow(92_000)), 3);
    });
}

#[test]
fn with_no_denials_none_is_threatened() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_MAX_DENIALS", "0");
        let said = sandbox.launch().grow(95_000).shell();
        assert_says(&said.agent, Message::ForceNotice);
        assert_lacks(&said.agent, Message::HardNotice);
        assert_says(&said.user, Message::UserForceNotice);
        assert_lacks(&said.user, Message::UserHardNotice);
        said.assert_no_verdict();
    });
}
