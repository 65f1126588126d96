//! Skills, the plan, lessons, pictures and answers, as the real hosts record them.

use serde_json::json;

use super::lineage::compact;
use crate::messages::{Message, assert_lacks, assert_says};
use crate::notes::{framed, note, texts_of_words, words};
use crate::rig::{Call, Host, Request, Rig, Terminal, write};

const PICTURE: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const CARRIED: [&str; 5] = ["Tag 1.2 last.", "Ship it now.", "Use tabs.", "Port the lexer.", "1. `-j8` races."];

fn skill_call(host: Host, name: &str) -> Call {
    Call(host.pick("Skill", "skill"), json!({ "skill": name }))
}

fn approve_plan(rig: &Rig, terminal: &Terminal) -> Request {
    let request = terminal.ask("/plan Plan the port.");
    let text = request.text();
    let file = match rig.host {
        Host::Claude => {
            let name = text.split_once("/.claude/plans/").unwrap().1.split_once(".md").unwrap().0;
            rig.home.join(format!(".claude/plans/{name}.md"))
        }
        Host::Copilot => text.split_once("Save the plan to: ").unwrap().1.lines().next().unwrap().into(),
    };
    request.call(rig.write_call(&file, "Port the lexer.\n"));
    if rig.host == Host::Claude {
        rig.request().call(Call("ToolSearch", json!({ "query": "select:ExitPlanMode" })));
        rig.request().call(Call("ExitPlanMode", json!({})));
        terminal.sees("Yes, manually approve edits");
        terminal.press("Down");
        terminal.sees("❯ 2. Yes, manually approve edits");
        terminal.confirm_dialog();
    } else {
        rig.request().call(Call("exit_plan_mode", json!({ "summary": "A port", "recommendedAction": "interactive" })));
        terminal.sees("Accept plan and continue");
        terminal.press("Enter");
    }
    rig.request()
}

#[track_caller]
fn assert_has_each_once(request: &Request) {
    let text = request.whole_text();
    assert_eq!(CARRIED.map(|part| text.matches(part).count()), [1; 5], "{text}");
}

pub fn skills_the_plan_and_lessons_outlast_swaps_a_restart_and_a_compaction(host: Host) {
    let rig = Rig::swapping(host);
    let skill = |name: &str, front: &str, body: &str| {
        let text = format!("---\nname: {name}\ndescription: A skill\n{front}---\n{body}\n");
        write(&rig.project.join(format!(".claude/skills/{name}/SKILL.md")), &text);
    };
    skill("release", "disable-model-invocation: true\n", "Tag $ARGUMENTS last.");
    skill("style", "", "Use tabs.");
    write(&rig.project.join(".claude/commands/ship.md"), "---\ndescription: A command\n---\nShip it $ARGUMENTS.\n");
    rig.sh(&format!("echo {PICTURE} | base64 -d >shot.png"));
    let terminal = rig.open(&[]);
    rig.await_shim();

    terminal.ask("/release 1.2").call(skill_call(host, "style"));
    rig.request().call(skill_call(host, "context-health"));
    terminal.finish(rig.request());
    terminal.finish(terminal.ask("/ship now"));
    approve_plan(&rig, &terminal).say("Red or blue?");
    terminal.sees("Red or blue?");
    terminal.await_idle();
    let picture = rig.project.join("shot.png");
    rig.tmux(&["set-buffer", picture.to_str().unwrap()]);
    rig.tmux(&["paste-buffer", "-p", "-t", &terminal.format("#{pane_id}")]);
    terminal.sees(host.pick("[Image #1]", "shot.png]"));
    terminal.type_text(" Like this.");
    terminal.sees("Like this.");
    terminal.press("Enter");

    let noticed = rig.fill(rig.request(), 81_000);
    assert_says(&noticed.text(), Message::CarriedByRotate);
    let call = rig.hand_over_call(&noticed, &(note("Round 0.") + "## Lessons\n- `-j8` races.\n"));
    noticed.call(call);
    let second = rig.next_leg("Round 0.").has(Message::SkillsAreInvoked);
    assert_has_each_once(&second);
    let text = second.whole_text();
    let skills = framed("invoked", &text).concat();
    for path in ["skills/release/SKILL.md", "skills/style/SKILL.md", "commands/ship.md"] {
        assert_says(&skills, format!(".claude/{path}"));
    }
    assert_lacks(&skills, "context-health");
    assert_says(&framed("answered", &text)[0], "Red or blue?");
    assert_says(&words(&text).last().unwrap().0, picture.display());
    assert_eq!(texts_of_words(&text)[..2], ["/release 1.2", "/ship now"]);
    terminal.finish(second.at(20_000));

    compact(&rig, &terminal);
    let request = terminal.ask("Go on.");
    assert_has_each_once(&request);
    terminal.finish(request.at(20_000));

    let session = rig.live_session();
    terminal.exit();
    let terminal = rig.open_resumed(&session);
    rig.await_shim();
    // Copilot only refers to a text that it recorded before the swap.
    terminal.ask("And again.").call(skill_call(host, "style"));
    assert_has_each_once(&rig.swap_once(rig.request(), 1));
}
