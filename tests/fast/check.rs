//! `rotate check`: what is forgiven and what is refused.

use std::fs::File;

use crate::notes::{faulty_note, note, wide_note};
use crate::sandbox::{Host, Sandbox, assert_has, repository, run, write};

/// Each fault as `code@line`.
fn faults(content: impl AsRef<[u8]>) -> Vec<String> {
    let run = run(&mut Sandbox::new(Host::Claude).command(&["check", "-", "--json"]), content.as_ref());
    let report = run.json();
    let named = |fault: &serde_json::Value| format!("{}@{}", fault["code"].as_str().unwrap(), fault["line"]);
    let faults: Vec<_> = report["faults"].as_array().unwrap().iter().map(named).collect();
    assert_eq!((run.code, &report["valid"]), (Some(i32::from(!faults.is_empty())), &faults.is_empty().into()));
    faults
}

fn changed(from: &str, to: &str) -> String {
    let good = note("Ship it.");
    assert!(good.contains(from), "{from:?}");
    good.replacen(from, to, 1)
}

#[test]
fn harmless_variations_are_forgiven() {
    for (from, to) in [
        ("# Handover", "---\ntitle: x\n# a comment\n---\n# Handover"),
        ("# Handover", "+++\ntitle = 'x'\n+++\n\n# Handover"),
        ("# Handover", "\n\n<!-- written by an agent -->\n# HANDOVER"),
        ("# Handover", "# Handover: the importer"),
        ("# Handover", "# 📋 Handover — the importer\nA subtitle."),
        ("# Handover", "Handover\n========"),
        ("## Goal", "Goal\n----"),
        ("## Goal", "  ##   goal:  "),
        ("## Goal", "## **Goal** ##"),
        ("## Goal", "## 🎯 _Goal_:"),
        ("## Goal", "## ℹ️ Goal"),
        ("## Current state", "## Current\u{a0} STATE"),
        ("Half done.\n\n## Running", "- Half done.\n  ## Running"),
        ("Half done.", "### Proven\nAll.\n### Goal\nA sub-heading."),
        ("Half done.", "半分終わった。نصف العمل"),
        ("Half done.", "```md\n## Goal\n# Handover\n```\n> ## Running\n\n    ## Next steps"),
        ("Half done.", "Uses `Vec<T>` and <b>bold</b>; TODO markers remain in main.rs."),
        ("## Running\nnone\n", "## Running\nnone\n---\n"),
        ("## Open risks\nnone\n", "## Open risks\nnone\n-----\nA footer."),
        ("## Running\nnone", "## Running\n<!-- checked --> none"),
        ("## Running\nnone", "## Running\n<http://localhost:3000>"),
        ("## Running", "## Decisions\nMany.\n\n## Running"),
        ("## Open risks\nnone\n", "## Open risks\nnone\n\n## Standing rules\n- Never push."),
        ("1. Finish", "1) Finish"),
        ("1. Finish", "**1.** Finish"),
        ("1. Finish it.", "**1. Finish it.**"),
        ("1. Finish", "\n\n   1.   Finish"),
        ("1. Finish", "1.\n   Finish"),
        ("1. Finish", "1. 3 tests fail. Finish"),
        ("1. Finish it.", "1.完成する"),
        ("1. Finish it.", "### 1. Convert the importer\nStart in `import.py`."),
    ] {
        assert_eq!(faults(changed(from, to)), [""; 0], "{to:?}");
    }
}

#[test]
fn any_way_of_saving_gives_the_same_count() {
    for (chars, expected) in [(8000, vec![]), (8001, vec!["too-long@6"])] {
        let text = wide_note(chars);
        let utf16 = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
        for bytes in [
            text.clone().into_bytes(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            utf16().flat_map(u16::to_le_bytes).collect(),
            utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            assert_eq!(faults(bytes), expected);
        }
    }
}

#[test]
fn each_refusal_points_at_its_line() {
    for (from, to, expected) in [
        ("# Handover\n", "", "missing-title@2"),
        ("# Handover", "## Handover", "missing-title@1"),
        ("# Handover", "Here it is.\n\n# Handover", "before-title@1"),
        ("## Running\nnone\n\n", "", "missing-section@9"),
        ("\n## Open risks\nnone\n", "", "missing-section@16"),
        ("## Running", "### Running", "missing-section@9"),
        ("## Running", "##Running", "missing-section@9"),
        ("## Running", "> ## Running", "missing-section@9"),
        ("## Running\nnone", "```\n## Running\nnone\n```", "missing-section@10"),
        ("## Files touched", "## running\nnone\n## Files touched", "doubled-section@15"),
        ("## Running\nnone", "## Running", "empty-section@9"),
        ("## Running\nnone", "## Running\n<!-- none -->\n### Shells\n-\n\n***", "empty-section@9"),
        ("## Running\nnone", "## Running\n\n## Notes\nnone", "empty-section@9"),
        ("Half done.", "TODO", "template-text@7"),
        ("Half done.", "…", "template-text@7"),
        ("Half done.", "<describe the state>", "template-text@7"),
        ("1. Finish", "First:\n\n1. Finish", "first-step@13"),
        ("1. Finish", "### Soon\n1. Finish", "first-step@13"),
        ("1. Finish it.", "1. <first action>\n2. <second action>", "template-text@13"),
        ("1. Finish", "- Finish", "first-step@13"),
        ("1. Finish", "2. Finish", "first-step@13"),
        ("1. Finish", "1.5 GB to finish", "first-step@13"),
        ("1. Finish", "1.\n2. Finish", "first-step@13"),
        ("1. Finish it.", "```\n1. Finish it.\n```", "first-step@13"),
    ] {
        assert_eq!(faults(changed(from, to)), [expected], "{to:?}");
    }
}

#[test]
fn only_the_section_that_moved_is_blamed() {
    let risks_first = changed("## Open risks\nnone\n", "").replace("## Goal", "## Open risks\nnone\n## Goal");
    assert_eq!(faults(risks_first), ["misplaced-section@3"]);
    assert_eq!(faults(changed("## Goal\nShip it.\n\n", "") + "## Goal\nShip it."), ["misplaced-section@17"]);
}

#[test]
fn one_answer_names_every_fault() {
    assert_eq!(faults(faulty_note()), ["missing-section@9", "first-step@10", "empty-section@16"]);
    assert_eq!(faults("").len(), 7);
    assert!(faults(note("x") + &"## Goal\nx\n".repeat(500)).len() < 3, "the answer has to fit a hook's output");
}

#[test]
fn the_skills_template_is_refused_until_every_section_is_filled() {
    let skill = std::fs::read_to_string(repository().join("skills/rotate/SKILL.md")).unwrap();
    let template = skill.split("```").nth(1).unwrap().strip_prefix("markdown\n").unwrap();
    assert_eq!(faults(template), [4, 7, 10, 13, 16, 19].map(|line| format!("template-text@{line}")));
    assert_eq!(faults(template.replace("\n<", "\nSome. <")).len(), 6);
}

#[test]
fn bytes_that_are_not_text_are_named() {
    let (start, end) = note("Caf?").split_once('?').map(|(start, end)| (start.to_owned(), end.to_owned())).unwrap();
    assert_eq!(faults([start.as_bytes(), b"\xe9", end.as_bytes()].concat()), ["encoding@4"]);
    assert_eq!(faults(note("x").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), ["encoding@1"]);
}

#[test]
fn the_report_shows_the_line_and_the_fix() {
    let sandbox = Sandbox::new(Host::Claude);
    write(&sandbox.project.join("note.md"), changed("1. Finish", "First \u{1b}[2J:\n1. Finish"));
    let run = sandbox.rotate(&["check", "note.md"]);
    assert_eq!(run.code, Some(1));
    for words in ["note.md:13:1", "13 | First", "does not open with step 1", "help: make `1.`"] {
        assert_has(&run.stdout, words);
    }
    assert!(!run.stdout.contains('\u{1b}'));

    write(&sandbox.project.join("note.md"), wide_note(8123));
    let run = sandbox.rotate(&["check", "note.md"]);
    assert_has(&run.stdout, "8,123 characters, 123 over the limit of 8,000");
    assert_has(&run.stdout, "the longest section is \"Current state\"");

    write(&sandbox.project.join("note.md"), note("Ship it."));
    assert_has(&sandbox.rotate(&["check", "note.md"]).stdout, "valid and ready");
}

#[test]
fn a_file_over_one_megabyte_is_refused_unread() {
    let sandbox = Sandbox::new(Host::Claude);
    // Reading this sparse terabyte would never end.
    File::create(sandbox.project.join("huge.md")).unwrap().set_len(1 << 40).unwrap();
    let run = sandbox.rotate(&["check", "huge.md"]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stdout, "over 1 MB, so it was not read");
    assert_eq!(faults(vec![b'x'; 1_000_001]), ["too-large@1"]);
    assert!(faults(vec![b'x'; 1_000_000]).contains(&"too-long@1".to_owned()));
}

#[test]
fn an_unreadable_input_is_exit_2() {
    for path in ["absent.md", ".git"] {
        let run = Sandbox::new(Host::Claude).rotate(&["check", path]);
        assert_eq!(run.code, Some(2));
        assert_has(&run.stderr, &format!("cannot read {path}"));
    }
}
