//! Write, check, `/clear`, delivery.

use super::{NOTHING, received, write_note};
use crate::messages::{Expected, Message};
use crate::notes::{delivered, faulty_note, note, wide_note};
use crate::rig::{Host, Rig, write};

pub fn whole_loop(host: Host) {
    play_loop(&Rig::installed(host), &note("Ship the *importer*."), "Ship the importer.");
}

pub fn whole_loop_in_cjk_and_emoji(host: Host) {
    play_loop(&Rig::installed(host), &wide_note(8000), "引き継ぎ");
}

pub fn whole_loop_with_apply_patch_in_cjk_and_emoji(host: Host) {
    let mut rig = Rig::installed(host);
    rig.use_gpt();
    play_loop(&rig, &wide_note(8000), "引き継ぎ");
}

fn play_loop(rig: &Rig, good: &str, goal: &str) {
    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("Words of the old session").at(42_000));

    let request =
        terminal.ask("/rotate write").has("Pick a safe moment").has(Message::HandoverForm.with("limit", "8,000"));
    let path = request.handover_path();
    assert_eq!(path.parent().unwrap(), rig.project.join(".claude/rotation"));
    request.call(rig.write_call(&path, &faulty_note()));

    let answer = rig
        .request()
        .has(Message::SectionMissing.with("section", "Running"))
        .has(Message::NoFirstStep)
        .has(Message::SectionEmpty.with("section", "Open risks"));
    answer.lacks(Message::Valid).call(rig.write_call(&path, &good.replace("1. Finish it.", "Finish it.")));
    let answer = rig.request().has(Message::NoFirstStep).lacks(Message::SectionMissing);
    answer.call(rig.edit_call(&path, "Finish it.", "1. Finish it."));
    terminal.finish(rig.request().has(Message::Valid));
    terminal.sees(Message::UserValid);
    terminal.sees(Message::OfferClear);
    assert_eq!(rig.sh("git status --porcelain"), "");

    terminal.clear();
    let request = terminal.ask("Go on").has(Message::CheckItFirst).lacks("Words of the old session");
    assert_eq!(delivered(&request.text()), [good]);
    terminal.finish(request.at(21_000));
    let source = Message::DeliveredFrom.with("tokens", "42,000");
    terminal.sees(Message::Delivered.with("source", source).with("pins", "").with("outdated", "").with("goal", goal));
    assert_eq!(received(&terminal, "And further"), [good], "it stays in the history, and comes no second time");

    terminal.clear();
    assert_eq!(received(&terminal, "Something else"), NOTHING);
    terminal.sees_times("rotate:", 0);
    assert_eq!(rig.faults(), "");
}

pub fn agent_loads_the_skill_and_writes_twice(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    terminal.finish(write_note(&rig, &terminal, &note("The first note.")));

    terminal.ask("Please hand over again").call(rig.skill_call());
    let request = rig.request().has("Pick a safe moment").has("outdated\n   The first note.");
    let path = request.handover_path();
    request.call(rig.write_call(&path, &note("The second note.")));
    terminal.finish(rig.request().has(Message::Valid));

    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [note("The second note.")]);
}

pub fn largest_handover_survives_resume(host: Host) {
    let rig = Rig::installed(host);
    write(&rig.project.join(".claude/rotate.json"), r#"{ "max_chars": 20000 }"#);
    let largest = wide_note(20_000);
    let terminal = rig.open(&[]);
    terminal.finish(write_note(&rig, &terminal, &largest));
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [&*largest]);
    let successor = rig.rotate_json(&["status"])[0]["id"].as_str().unwrap().to_owned();
    terminal.exit();

    let terminal = rig.open(&[&format!("--resume={successor}")]);
    assert_eq!(received(&terminal, "Back again"), [&*largest]);
    terminal.clear();
    assert_eq!(received(&terminal, "/rotate resume 1"), [&*largest]);
}
