//! The invitation to hand over once a context has grown by `leg_tokens`.

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::session::{Said, Session};
use crate::views::assert_outlook;
use crate::{extension, swap};

/// A session that can swap, with no budget of the user's, after its first model call.
fn started_at(sandbox: &Sandbox, tokens: u64) -> Session<'_> {
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    sandbox.set("CLAUDE_ROTATE_MOD", "1");
    sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
    let session = sandbox.launch();
    match sandbox.host {
        Host::Claude => report_point(&session, 367_000),
        Host::Copilot => extension::report_tool(&session, true, std::process::id()),
    }
    session.prompt("Do the long task.");
    session.grow(tokens).read().assert_silent();
    session
}

fn report_point(session: &Session, tokens: u64) {
    swap::report(session, "ModUsage", json!({ "auto_compact_threshold": tokens }));
}

#[track_caller]
fn is_invited_at(session: &Session, tokens: u64) -> bool {
    let said: Said = session.grow(tokens).shell();
    said.assert_no_verdict();
    Message::Invitation.is_in(&said.agent)
}

/// It fails unless a swap follows.
#[track_caller]
fn accept(session: &Session) {
    if session.host() == Host::Claude {
        assert!(swap::hand_over(session, &note("Go.")).0.is_some());
    } else {
        let delivery = extension::order(session);
        extension::log_clear(session, &delivery);
        session.prompt(&delivery);
    }
}

#[test]
fn it_comes_after_leg_tokens_and_again_after_each_half_and_enforces_nothing() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        session.grow(119_999).shell().assert_silent();
        let first = session.grow(120_000).shell();
        assert_eq!(Message::Invitation.count_in(&first.agent), 1);
        assert_says(&first.agent, Message::HandoverForm);
        assert_says(&first.user, Message::UserInvitation);
        session.grow(169_999).shell().assert_silent();
        session.stop().assert_silent();
        session.prompt("And now this.").assert_silent();
        session.stop().assert_silent();
        let second = session.grow(170_000).shell();
        assert_says(&second.agent, Message::Invitation);
        assert_eq!(second.user, "");
        assert!(!is_invited_at(&session, 219_999));
        assert!(is_invited_at(&session, 220_000));
        let warned = session.grow(275_000).read();
        assert_says(&warned.agent, Message::WarnNotice);
        assert_lacks(&warned.agent, Message::Invitation);
    });
}

#[test]
fn it_waits_while_the_agent_still_owes_the_users_handover() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        session.command("write");
        session.stop().hold_back();
        assert!(!is_invited_at(&session, 120_000));
    });
}

#[test]
fn accepting_it_swaps_even_in_a_later_turn_and_a_large_start_cannot_loop() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        assert!(is_invited_at(&session, 125_000));
        session.stop();
        session.prompt("Go on.");
        session.shell();
        accept(&session);
        assert!(!is_invited_at(&session, 130_000));
        assert!(!is_invited_at(&session, 229_999));
        assert!(is_invited_at(&session, 230_000));
        assert_eq!(session.status()["leg"], 2);
    });
}

#[test]
fn a_tiny_value_still_leaves_a_fresh_context_room_to_work() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_LEG_TOKENS", "1");
        let session = started_at(sandbox, 20_000);
        assert!(is_invited_at(&session, 21_000));
        accept(&session);
        assert!(!is_invited_at(&session, 30_000));
        assert!(!is_invited_at(&session, 49_999));
        assert!(is_invited_at(&session, 50_000));
    });
}

#[test]
fn growth_counts_anew_once_the_context_has_shrunk() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 110_000);
        assert!(is_invited_at(&session, 210_000));
        assert!(!is_invited_at(&session, 208_000));
        assert!(!is_invited_at(&session, 211_000));
        assert!(!is_invited_at(&session, 40_000));
        assert_outlook(sandbox, &session, Message::NextInvitedLater, Message::LineInvitedLater);
        assert!(!is_invited_at(&session, 139_999));
        assert!(is_invited_at(&session, 140_000));
    });
}

#[test]
fn there_is_none_if_it_is_off_or_no_swap_could_follow() {
    on_both_hosts(|sandbox| {
        for (name, value) in [("ROTATE_LEG_TOKENS", "0"), ("ROTATE_AUTO_CLEAR", "false"), ("ROTATE_CLEAR_WITH", "keys")]
        {
            sandbox.set(name, value);
            let session = started_at(sandbox, 20_000);
            session.grow(150_000).shell().assert_silent();
            assert_lacks(session.command("status").answer(), "invited");
            sandbox.set(name, "");
        }
        let released = started_at(sandbox, 20_000);
        released.command("release");
        released.grow(150_000).shell().assert_silent();

        let mut planning = started_at(sandbox, 20_000);
        planning.enter_plan_mode();
        planning.grow(150_000).read().assert_silent();

        sandbox.set("CLAUDE_ROTATE_COMPACTS", "");
        let without_shim = sandbox.launch().prompted();
        sandbox.set("ROTATE_LEG_TOKENS", "30000");
        without_shim.grow(20_000).grow(90_000).shell().assert_silent();
    });
}

#[test]
fn a_chosen_budget_turns_it_off_until_leg_tokens_is_set() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        sandbox.set("ROTATE_BUDGET_TOKENS", "400000");
        assert!(!is_invited_at(&session, 150_000));
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        session.command("budget 900k");
        assert!(!is_invited_at(&session, 150_000));
        sandbox.set("ROTATE_LEG_TOKENS", "100k");
        assert!(is_invited_at(&session, 150_000));
    });
}

#[test]
fn a_chosen_compaction_window_turns_it_off_too() {
    let window = json!({ "autoCompactWindow": 300_000 });
    for settings in [json!({ "modelSettings": { "some-model": window } }), window] {
        let sandbox = Sandbox::new(Host::Claude);
        write(&sandbox.home.join(".claude/settings.json"), settings.to_string());
        let session = started_at(&sandbox, 20_000);
        report_point(&session, 267_000);
        assert!(!is_invited_at(&session, 150_000));
        sandbox.set("ROTATE_LEG_TOKENS", "100k");
        assert!(is_invited_at(&session, 150_000));
    }
}

#[test]
fn it_does_not_take_over_the_users_own_request() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        session.command("write");
        assert!(!is_invited_at(&session, 150_000));
    });
}

#[test]
fn a_project_can_only_raise_it() {
    let sandbox = Sandbox::new(Host::Claude);
    for (users, projects, is_taken) in [
        (None, 99_999, false),
        (None, 0, false),
        (None, 150_000, true),
        (Some(50_000), 60_000, true),
        (Some(200_000), 150_000, false),
        (Some(0), 150_000, false),
    ] {
        write(&sandbox.user_settings(), users.map_or(json!({}), |tokens| json!({ "leg_tokens": tokens })).to_string());
        write(&sandbox.project_settings(), json!({ "leg_tokens": projects }).to_string());
        let shown = sandbox.rotate(&["config"]);
        let said = shown.stdout + &shown.stderr;
        assert_eq!(!said.contains("is ignored"), is_taken, "{users:?} {projects}: {said}");
    }
}

#[test]
fn the_status_and_its_line_say_when_it_comes() {
    on_both_hosts(|sandbox| {
        let session = started_at(sandbox, 20_000);
        let percent = sandbox.host.pick(32, 30);
        let sentences = Message::NextInvitedLater.with("percent", percent).with("number", 65);
        assert_outlook(sandbox, &session, sentences, Message::LineInvitedLater.with("percent", percent));
        session.grow(125_000).shell();
        assert_outlook(sandbox, &session, Message::NextInvitedNow, Message::LineInvitedNow);
        accept(&session);
        assert_has(session.command("status").answer(), "After 100,000 more tokens");
        session.grow(200_000).read();
        assert_outlook(sandbox, &session, Message::NextByItselfLater, Message::LineByItselfLater.with("percent", 65));
    });
}
