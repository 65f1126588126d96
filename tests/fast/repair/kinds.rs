//! What is reported and what is repaired, kind by kind and in mixtures.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::{Saved, has_finding, history};
use crate::damage::{self, Aim, HARMLESS, LOST, WHOLE, lines_of, parsed};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, restore, write};

/// Asserts the report, the repair and the undo that this kind of damage should get.
fn assert_handled(saved: &Saved, kind: &str, repairability: &str) {
    let (damaged, (code, report)) = (saved.files(), saved.report(&[]));
    assert!(has_finding(&report, kind, repairability), "{kind}: {report}");
    assert_eq!(code, i32::from(repairability != HARMLESS), "{kind}: {report}");
    assert!(saved.files() == damaged, "{kind}: a dry run changes nothing");

    let (code, report) = saved.report(&["--apply"]);
    assert_eq!(code, i32::from(![WHOLE, HARMLESS].contains(&repairability)), "{kind}: {report}");
    let repaired = saved.files();
    assert!(repairability != HARMLESS || repaired == damaged, "{kind} is left byte for byte");
    assert!(repairability != WHOLE || history(&saved.log()) == history(&saved.healthy.concat()), "{kind} is whole");
    if repaired != damaged {
        assert!(
            saved.report(&["--apply"]).1["backup"].is_null() && saved.files() == repaired,
            "{kind} needs no second repair"
        );
        assert_eq!(saved.repair(&["--undo"]).code, Some(0));
        assert!(saved.files() == damaged, "{kind} is undone");
    }
}

#[test]
fn a_healthy_session_is_left_byte_for_byte() {
    on_both_hosts(|sandbox| {
        let saved = Saved::new(sandbox);
        let (before, (code, report)) = (saved.files(), saved.report(&["--apply"]));
        assert_eq!((code, &report["result"], &report["backup"]), (0, &json!("healthy"), &json!(null)));
        assert!(saved.files() == before);
        assert_has(&saved.repair(&["--undo"]).stderr, "nothing to undo");
    });
}

#[test]
fn each_kind_in_the_log_is_named_and_repaired_at_its_first_and_last_place() {
    on_both_hosts(|sandbox| {
        let saved = Saved::new(sandbox);
        for damage in damage::kinds(sandbox.host.name()) {
            let mut places = damage.places(&saved.healthy);
            places.drain(1..places.len().max(2) - 1);
            // Without its result, Copilot's last call is a kind of its own.
            places.truncate(if damage.kind == "orphan-call" { 1 } else { 2 });
            for at in places {
                saved.put(damage.done_to(&saved.healthy, at));
                assert_handled(&saved, damage.kind, damage.repairability);
            }
        }
    });
}

#[test]
fn claudes_calls_and_results_match_in_whatever_order_they_were_written() {
    let sandbox = Sandbox::new(Host::Claude);
    let saved = Saved::new(&sandbox);
    for log in damage::results_out_of_order(&saved.healthy) {
        saved.put(&log);
        let (code, report) = saved.report(&["--apply"]);
        assert_eq!((code, &report["result"]), (0, &json!("healthy")), "{report}");
        assert!(saved.log() == log);
    }
}

#[test]
fn each_kind_beside_copilots_log_is_named_and_repaired() {
    let sandbox = Sandbox::new(Host::Copilot);
    let saved = Saved::new(&sandbox);
    let healthy = saved.files();
    for (kind, repairability, apply) in damage::BESIDE_COPILOTS_LOG {
        apply(&saved.folder());
        assert_handled(&saved, kind, repairability);
        saved.repair(&["--apply"]);
        let yaml = fs::read_to_string(saved.folder().join("workspace.yaml")).unwrap();
        ["my prøject", "summary_count: 1", "example/textkit"].iter().for_each(|fact| assert_has(&yaml, fact));
        restore(&saved.folder(), &healthy);
    }
    fs::remove_file(saved.session.transcript()).unwrap();
    assert!(has_finding(&saved.report(&["--apply"]).1, "no-log", LOST));
    assert_has(&saved.repair(&[]).stdout, "`rotate recover ");
}

#[test]
fn a_moved_project_is_followed_to_the_folder_that_the_user_names() {
    let sandbox = Sandbox::new(Host::Copilot);
    let name = if cfg!(windows) { "a 'new' #name" } else { "a: \"new\" #name" };
    let (saved, moved) = (Saved::new(&sandbox), sandbox.home.join(name));
    fs::create_dir(&moved).unwrap();
    assert_eq!(saved.repair(&["--apply", "--moved-to", moved.to_str().unwrap()]).code, Some(0));
    assert_has(
        &fs::read_to_string(saved.folder().join("workspace.yaml")).unwrap(),
        &format!("cwd: {}\n", json!(moved)),
    );
    assert_has(&saved.repair(&["--moved-to", "nowhere"]).stderr, "cannot find nowhere");
}

#[test]
fn what_copilot_has_dropped_comes_back_from_its_backups_and_later_events_stay() {
    let sandbox = Sandbox::new(Host::Copilot);
    let saved = Saved::new(&sandbox);
    let (mut log, mut written) = (Vec::new(), 0);
    // The session is damaged, resumed and recovered twice, and each time goes on.
    for (damage, at, end) in [(0, 10, 60), (3, 68, 100)] {
        let mut lines = saved.healthy[..end].to_vec();
        (damage::kinds("copilot")[damage].apply)(&mut lines, at);
        log.extend(lines[written..].concat());
        write(&saved.folder().join(format!("events.jsonl.backup-before-recovery-{end}")), &log);
        log = lines_of(&log).into_iter().filter(|line| parsed(line).is_object()).flatten().collect();
        written = end;
    }
    saved.put([log, saved.healthy[written..].concat()].concat());
    assert_eq!(lines_of(&saved.log()).len(), saved.healthy.len() - 3);
    assert_handled(&saved, "already-dropped", WHOLE);
}

/// Without its recorded removals, the old log has to be found within the new one, byte by byte and in order.
fn assert_every_byte_is_kept_or_recorded(old: &[u8], new: &[u8], backup: &Path, log: &Path) {
    let (removed, mut kept) = (fs::read(backup.join("removed.bin")).unwrap(), old.to_vec());
    let index = lines_of(&fs::read(backup.join("removed.jsonl")).unwrap());
    let name = log.file_name().unwrap().to_str().unwrap();
    for entry in index.iter().rev().map(|line| parsed(line)).filter(|entry| entry["file"] == name) {
        let [offset, length, at] = ["offset", "length", "at"].map(|field| entry[field].as_u64().unwrap() as usize);
        assert!(kept.drain(offset..offset + length).eq(removed[at..at + length].iter().copied()));
    }
    let mut rest = new.iter();
    assert!(kept.iter().all(|wanted| rest.any(|byte| byte == wanted)), "a byte has gone unrecorded");
}

#[test]
fn in_mixed_damage_every_byte_is_kept_or_recorded() {
    on_both_hosts(|sandbox| {
        let saved = Saved::new(sandbox);
        let mut kinds = damage::kinds(sandbox.host.name());
        kinds.retain(|damage| damage.kind != "empty-log");
        let places: Vec<_> = kinds.iter().map(|damage| damage.places(&saved.healthy)).collect();
        let cases = std::env::var("TEST_CASES").map_or(40, |cases| cases.parse().unwrap_or(40));
        let config = Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
        let mixtures = prop::collection::vec((0..kinds.len(), any::<Index>(), any::<Option<Index>>()), 2..8);
        let result = TestRunner::new(config).run(&mixtures, |mixture| {
            let mut log = saved.healthy.clone();
            for (kind, place, anywhere) in mixture {
                let anywhere = anywhere.filter(|_| kinds[kind].aim == Aim::Result).map(|at| at.index(log.len()));
                (kinds[kind].apply)(&mut log, anywhere.unwrap_or(*place.get(&places[kind])));
            }
            let damaged = log.concat();
            saved.put(&damaged);
            let (report, repaired) = (saved.report(&["--apply"]).1, saved.log());
            if let Some(backup) = report["backup"].as_str() {
                assert_every_byte_is_kept_or_recorded(
                    &damaged,
                    &repaired,
                    backup.as_ref(),
                    &saved.session.transcript(),
                );
                assert!(saved.report(&["--apply"]).1["backup"].is_null() && saved.log() == repaired);
                assert_eq!(saved.repair(&["--undo"]).code, Some(0));
            }
            assert!(saved.log() == damaged);
            Ok(())
        });
        result.unwrap();
    });
}

#[test]
fn every_fully_repairable_kind_is_repaired_in_one_run() {
    on_both_hosts(|sandbox| {
        let saved = Saved::new(sandbox);
        let (mut log, mut taken) = (saved.healthy.clone(), Vec::new());
        for damage in damage::kinds(sandbox.host.name()).iter().rev().filter(|damage| damage.repairability == WHOLE) {
            if let Some(at) = damage.places(&saved.healthy).into_iter().rfind(|at| !taken.contains(at)) {
                (damage.apply)(&mut log, at);
                taken.push(at);
            }
        }
        saved.put(log.concat());
        assert!(taken.len() >= sandbox.host.pick(6, 12));
        assert_handled(&saved, "glued", WHOLE);
    });
}
