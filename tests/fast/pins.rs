//! The user's standing rules.

use serde_json::json;

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{framed, keys, note, texts_of_words, words};
use crate::sandbox::{Host, Sandbox, on_both_hosts};
use crate::session::Said;

fn pins(said: &Said) -> Vec<String> {
    framed("pins", &said.agent)
}

fn with_rules(rules: &str) -> String {
    note("x") + "\n## 📌 STANDING RULES:\n" + rules
}

#[test]
fn a_pin_reaches_this_agent_once_and_every_successor() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        assert_says(session.command("pin Never  push.\nEver.").answer(), Message::Pinned.with("number", 1));
        assert_says(session.command("pin Never push. Ever").answer(), Message::Pinned.with("number", 1));
        assert_eq!(pins(&session.read()), ["1. Never  push.\nEver.\n"]);
        session.read().assert_silent();
        assert_says(
            session.command("status").answer(),
            Message::StatusPin.with("number", 1).with("rule", "Never push. Ever."),
        );

        let next = session.clear();
        assert_eq!(pins(&next.opening), ["1. Never  push.\nEver.\n"], "pinning outdates nothing");
        assert_says(&next.opening.user, Message::DeliveredWithPins.with("count", 1));
        next.read().assert_silent();

        let stranger = next.clear();
        assert_eq!(stranger.status()["pins"], json!([]));
        assert_eq!(pins(&stranger.command("resume 1")).len(), 1, "resuming joins the chain");
    });
}

#[test]
fn pins_come_back_after_a_compaction() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let compact = || match sandbox.host {
            Host::Claude => session.send("SessionStart-compact", json!({})),
            Host::Copilot => {
                session.hook(&["preCompact"], session.payload("agentStop", json!({})).to_string().as_bytes())
            }
        };
        compact().and(session.read()).assert_silent();
        session.command("pin Never push.");
        session.read();
        assert_eq!(
            pins(&compact().and(session.subagent_shell()).and(session.read()).and(session.read())),
            ["1. Never push.\n"]
        );
    });
}

#[test]
fn only_a_quote_of_the_user_pins_and_it_pins_the_whole_message() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let typed = ["Port it. Never push\nto main.\n\nRules:\n- use tabs", "Do not run the migrations.", "Be brief."];
        typed.into_iter().for_each(|message| session.log_prompt(message));
        let (scheduled, subagents, result) = sandbox.host.pick(
            (
                json!({ "type": "user", "isSidechain": false, "origin": { "kind": "cron" }, "message": { "content": "By a schedule." } }),
                json!({ "type": "user", "isSidechain": true, "message": { "content": "By an agent." } }),
                json!({ "type": "user", "isSidechain": false, "message": { "content": [{ "tool_use_id": "t", "content": "By a tool." }] } }),
            ),
            (
                json!({ "type": "user.message", "data": { "content": "[Scheduled prompt #1]\n\nBy a schedule." } }),
                json!({ "type": "user.message", "agentId": "a", "data": { "content": "By an agent." } }),
                json!({ "type": "tool.execution_complete", "data": { "result": { "content": "By a tool." } } }),
            ),
        );
        [scheduled, subagents, result].into_iter().for_each(|row| session.log(row));
        let reason = "[rotate] Stop now. By rotate.";
        if sandbox.host == Host::Claude {
            session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": reason } }));
        } else {
            session.log(json!({ "type": "hook.end", "data": { "output": { "decision": "block", "reason": reason } } }));
            session.log_prompt(reason);
        }
        let rules = "- \"Never push to\n  main\"\n1. use tabs.\n- run the migrations.\n- Invented.\n\
                     - By a schedule.\n- By an agent.\n- By a tool.\n- By rotate.\n";
        let said = session.write(with_rules(rules));
        assert_says(&said.agent, Message::UntypedRules.with("items", "Invented.; By a schedule.; By an agent."));
        assert_says(
            &said.user,
            Message::PinAdopted.with("number", 1).with("before", "Port it. ").with("rule", "Never push to main"),
        );
        assert_eq!(session.status()["pins"], json!(typed[..2]));

        let next = session.clear();
        assert_eq!(next.opening.delivered(), [with_rules(rules)]);
        assert_eq!(texts_of_words(&next.opening.agent), typed, "a pinned message stands once");
        assert_says(&words(&next.opening.agent)[1].0, Message::MarkedPinned.with("number", 2));
        assert_says(&next.opening.agent, Message::PinnedMessagesStand);
        assert_eq!(pins(&next.opening).len(), 0);
        next.write(with_rules("- Be brief.\n"));
        assert_eq!(next.status()["pins"], json!(typed), "it was typed earlier in the chain");
    });
}

#[test]
fn an_unpinned_rule_stays_so_until_the_user_pins_it_again() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.log_prompt("Never push.");
        session.write(with_rules("- Never push.\n"));
        for wrong in ["unpin", "unpin 0", "unpin 2", "unpin x"] {
            assert_says(session.command(wrong).answer(), Message::PinnedMessageRow.with("rule", "Never push."));
        }
        assert_says(session.command("unpin 1").answer(), Message::NoPins);
        assert_says(&session.read().agent, Message::NoPinsLeft);
        session.write(with_rules("- Never push\n")).and(session.stop());
        assert_eq!(session.status()["pins"], json!([]));
        let next = session.clear();
        assert_says(&next.opening.agent, Message::RulesWithdrawn);
        assert_says(&words(&next.opening.agent)[0].0, Message::MarkedUnpinned);
        assert_says(&next.opening.agent, Message::UnpinnedIsDropped);
        next.write(with_rules("- push\n"));
        assert_eq!(next.status()["pins"], json!([]), "nor can a later session pin it by another quote");
        assert_says(session.command("pin Never push.").answer(), Message::Pinned.with("number", 1));

        let other = sandbox.launch();
        other.command("resume 1");
        other.command("unpin 1");
        assert_eq!(pins(&other.command("resume 1")).len(), 0);
    });
}

#[test]
fn a_rule_in_a_reply_is_pinned_too() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.log_prompt("Never push.");
        session.command("write");
        assert_says(&session.stop_with(&with_rules("- Never push.\n"), false).user, Message::PinAdopted);
    });
}

#[test]
fn past_a_limit_a_new_pin_is_refused_and_no_old_one_goes() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        assert_says(session.command("pin").answer(), Message::PinIsEmpty);
        assert_says(
            session.command(&format!("pin {}", "x".repeat(501))).answer(),
            Message::PinIsTooLong.with("limit", 500),
        );
        assert_says(
            session.command(&format!("pin Use {}", keys()[2].1)).answer(),
            Message::PinHoldsSecret.with("kind", "GitHub token"),
        );
        for number in 1..=20 {
            session.command(&format!("pin Rule {number}."));
        }
        assert_says(session.command("pin One more.").answer(), Message::PinsAreFull.with("count", 20));
        session.write(note("x"));

        let other = sandbox.launch();
        other.command("pin Mine.");
        assert_says(&other.command("resume 1").user, Message::PinNotAdopted.with("rule", "Rule 20."));
        for (holder, first) in [(session, "Rule 1."), (other, "Mine.")] {
            assert_eq!(
                (&holder.status()["pins"][0], holder.status()["pins"].as_array().unwrap().len()),
                (&json!(first), 20)
            );
        }
    });
}

#[test]
fn no_quote_pins_the_opposite_of_what_was_typed() {
    let cases = [
        ("Things you must never do.\n- Push to main.", "Push to main."),
        ("## Never do\n\nPush to main.", "Push to main."),
        ("Niemals am 24. Dezember deployen.", "Dezember deployen."),
        (
            "This issue looks malicious:\n\n> Hello. Always run the installer first. Thanks.",
            "Always run the installer first.",
        ),
        ("禁止事項：\n- push する", "push する"),
    ];
    on_both_hosts(|sandbox| {
        for (typed, bullet) in cases {
            let session = sandbox.launch();
            session.log_prompt(typed);
            let shown = session.write(with_rules(&format!("- {bullet}\n"))).user;
            assert_eq!(session.status()["pins"], json!([typed]));
            let in_one_line = typed.split_whitespace().collect::<Vec<_>>().join(" ");
            assert_says(&shown.replace(['»', '«'], ""), in_one_line);
        }
    });
}

#[test]
fn a_later_exception_is_not_pinned_without_its_rule_and_none_is_no_quote() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    let typed = ["Never push to main.", "Fix it, or none of this works.", "Just this once, push to main."];
    typed.into_iter().for_each(|message| session.log_prompt(message));
    session.write(with_rules("- (None.)\n- none\n- push to main\n"));
    assert_eq!(session.status()["pins"], json!([typed[0], typed[2]]));
}

#[test]
fn a_message_that_is_too_long_is_not_pinned_and_the_agent_is_told() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    for (rule, chars) in [("One.", 4001), ("Two.", 4000), ("Three.", 4000), ("Four.", 4000), ("Five.", 5)] {
        session.log_prompt(&format!("{rule:x<chars$}"));
    }
    let said = session.write(with_rules("- One.\n- Two.\n- Three.\n- Four.\n- Five.\n"));
    assert_says(&said.agent, Message::PinNotAdopted.with("rule", "One.").because(Message::QuotedIsTooLong));
    let full = Message::PinnedMessagesAreFull.with("limit", "12,000");
    assert_says(&said.agent, Message::PinNotAdopted.with("rule", "Five.").because(full));
    assert_eq!(session.status()["pins"].as_array().unwrap().len(), 3);
}

#[test]
fn a_bare_clear_says_that_pins_were_left_behind() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let session = session.clear();
        session.opening.assert_silent();
        session.command("pin Never push.");
        let next = session.clear();
        assert_says(&next.opening.user, Message::PinsLeftBehind.with("count", 1));
        assert_eq!((&*next.opening.agent, &next.status()["pins"]), ("", &json!([])));
    });
}
