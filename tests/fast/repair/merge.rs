//! `rotate merge`

use std::fs;

use serde_json::Value;

use super::Saved;
use crate::damage::{lines_of, parsed};
use crate::sandbox::{Host, Run, Sandbox, assert_has, run, write};

/// A session that shares no event with the recorded one.
fn another(sandbox: &Sandbox) -> Saved<'_> {
    let saved = Saved::new(sandbox);
    let mut log = String::from_utf8(saved.log()).unwrap().replace("Add a slugify", "Go on with the slugify");
    for (number, id) in ids(&saved.log()).iter().enumerate() {
        log = log.replace(id, &format!("{number:08}{}", &id[8..]));
    }
    saved.put(log);
    saved
}

fn ids(log: &[u8]) -> Vec<String> {
    lines_of(log).iter().map(|line| parsed(line)["id"].as_str().unwrap().to_owned()).collect()
}

fn merge(from: &Saved, into: &Saved, flags: &[&str], answer: &str) -> Run {
    let args = [&["merge", &from.session.id[..8], &into.session.id[..8]], flags].concat();
    run(&mut from.session.sandbox.command(&args), answer.as_bytes())
}

#[test]
fn the_older_history_goes_first_and_a_compaction_that_would_hide_it_is_dropped() {
    let sandbox = Sandbox::new(Host::Copilot);
    let (from, into) = (Saved::new(&sandbox), another(&sandbox));
    for (saved, name, text) in [(&from, "plan.md", "old"), (&into, "plan.md", "new"), (&from, "files/unnamed.txt", "")]
    {
        write(&saved.folder().join(name), text);
    }
    let (source, before, [theirs, own]) = (from.files(), into.files(), [&from, &into].map(|saved| ids(&saved.log())));

    let dry = merge(&from, &into, &[], "").stdout;
    for words in
        ["Add a slugify", "Go on with the", "would hide the other history: 1. They are dropped", "Copy plan.md as"]
    {
        assert_has(&dry, words);
    }
    for answer in ["", "no\n"] {
        let asked = merge(&from, &into, &["--apply"], answer);
        assert!(asked.code == Some(1) && asked.stderr.contains("Add a slugify") && asked.stderr.contains("one task?"));
    }
    assert!(into.files() == before);

    assert_eq!(merge(&from, &into, &["--apply"], "Y\n").code, Some(0));
    assert_eq!(ids(&into.log()), [&own[..1], &theirs[1..], &own[1..53], &own[55..]].concat());
    let read = |name: &str| fs::read_to_string(into.folder().join(name)).unwrap();
    assert_eq!([read("plan.md"), read(&format!("files/from-{}/plan.md", &from.session.id[..8]))], ["new", "old"]);
    assert!(!into.folder().join("files/unnamed.txt").exists() && from.files() == source);
    assert_eq!(into.repair(&[]).code, Some(0));

    assert_has(&merge(&from, &into, &["--apply", "--yes"], "").stdout, "Nothing to merge");
    assert_eq!(merge(&from, &into, &["--undo"], "").code, Some(0));
    assert!(into.files() == before);
}

#[test]
fn a_fork_merged_back_doubles_nothing() {
    let sandbox = Sandbox::new(Host::Copilot);
    let (fork, original) = (Saved::new(&sandbox), Saved::new(&sandbox));
    original.put([&original.healthy[..74], &original.healthy[101..112]].concat().concat());
    fork.put(fork.healthy[..101].concat());
    let report: Value = merge(&fork, &original, &["--apply", "--yes", "--json"], "").json();
    assert_eq!([&report["added"], &report["shared"], &report["compactions_dropped"]], [27, 73, 0]);
    assert_eq!(ids(&original.log()), ids(&original.healthy[..112].concat()));
}

#[test]
fn what_is_unsafe_is_refused_and_what_is_half_done_is_said() {
    let sandbox = Sandbox::new(Host::Copilot);
    let (from, into) = (Saved::new(&sandbox), another(&sandbox));
    let refusal = |from: &Saved| {
        let (before, run) = (into.files(), merge(from, &into, &["--apply", "--yes"], ""));
        assert!(run.code != Some(0) && into.files() == before);
        run.stderr
    };
    assert_has(&refusal(&into), "the same session");
    from.suffer("glued");
    assert_has(&refusal(&from), "is damaged; run `rotate repair");
    from.repair(&["--apply"]);
    let hold = fs::File::create(from.folder().join("inuse.1.hold")).unwrap();
    hold.lock().unwrap();
    assert_has(&refusal(&from), "is in use");
    // Wine reports an error here, although it has released the lock.
    let _ = hold.unlock();
    write(&from.folder().join("workspace.yaml"), from.session.recorded("workspace.yaml").replace("textkit", "other"));
    assert_has(&refusal(&from), "different repositories");

    // Wine has no symlinks, and Windows lets few users make one.
    if cfg!(unix) {
        crate::system::symlink("nowhere", from.folder().join("plan.md")).unwrap();
        let partly = merge(&from, &into, &["--apply", "--yes", "--force"], "");
        assert_eq!(partly.code, Some(1));
        ["Cannot copy plan.md", "Only partly merged"].iter().for_each(|words| assert_has(&partly.stdout, words));
    }

    let sandbox = Sandbox::new(Host::Claude);
    assert_has(&merge(&Saved::new(&sandbox), &Saved::new(&sandbox), &[], "").stderr, "those cannot be merged");
}
