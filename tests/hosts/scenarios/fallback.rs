//! A `/goal`, other Stop hooks, and all else that a rotation could lose.

use serde_json::json;

use crate::messages::{Expected, Message};
use crate::rig::{Host, Request, Rig};

const GOAL: &str = "every test passes";

/// Ends the turn, and answers the host's check of the goal.
#[track_caller]
fn stop_under_goal(rig: &Rig, request: Request, is_met: bool) {
    request.say("That is all for now.");
    let check = rig.request();
    assert!(check.is_goal_check(), "not the goal's check: {}", check.news());
    check.say(&json!({ "ok": is_met, "reason": "So says the check." }).to_string());
}

pub fn a_goal_outlasts_swaps(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    let mut request = terminal.ask(&format!("/goal {GOAL}"));
    for round in 1..=2 {
        request = rig.swap_once(request, round).has(Message::GoalStands.with("objective", GOAL));
    }
    stop_under_goal(&rig, request.at(20_000), false);
    stop_under_goal(&rig, rig.request().has("So says the check."), true);
    terminal.sees("Goal achieved");
    terminal.await_idle();
    terminal.finish(rig.swap_once(terminal.ask("Something else"), 3).lacks(Message::GoalStands).at(20_000));

    terminal.ask("/goal pigs fly").say("They do not.");
    rig.request().say(r#"{ "ok": false, "impossible": true, "reason": "No wings." }"#);
    terminal.await_idle();
    terminal.finish(rig.swap_once(terminal.ask("A third thing"), 4).lacks(Message::GoalStands));
    assert_eq!(rig.faults(), "");
}
