//! Fuzzes the handover code: decoding, the check, its claims and lessons, finding one in a reply, secrets, and names.

use std::path::Path;

use super::{Target, in_repository, notes};
use crate::handover::lessons::{self, Dropped};
use crate::handover::{
    self, Checked, Chronicle, Claims, Fault, MessageKind, Section, check, secrets, within_reply, words,
};
use crate::rotation::delivery::fetching::Fetching;
use crate::rotation::delivery::quotes;
use crate::working_set::names_in;

const MAX_CHARS: usize = 4000;

pub const TARGET: Target = Target {
    name: "handover",
    run,
    samples,
    words: concat!(
        "\n# Handover\n|\n## Goal\n|\n## Current state\n|\n## Running\n|\n## Next steps\n|\n## Files touched\n|",
        "\n## Open risks\n|\n## Standing rules\n|\n---\n|\n===\n|+++\n|\n```\n|\n~~~\n|\n> |\n- |\n1. |\n    |<!--|-->|",
        "<div>|[a]: b|**|`|\r\n|\t|\u{feff}|\u{a0}|\u{2028}|。|：|“|”|「|😀|İ|TODO|Done|Ask the user|Never |. |e.g. |",
        "\n## Lessons\n|\n## Drop\n|lesson |skill |the plan| and |, |/|18446744073709551616|a_b|aB(|",
        "as discussed|src/a.rs:1|../|password=|Bearer |://a:|@|q7Xz2Lm9Kp4Vb8Nc3Rt6"
    ),
};

fn samples() -> Vec<Vec<u8>> {
    let files = ["src/cli/demo/handover.md", "skills/rotate/SKILL.md"];
    let keys = notes::keys().into_iter().map(|(_, key)| notes::note(&key));
    let texts = [
        notes::note("Ship it.") + "\n## Standing rules\n- Never push. Use tabs.\n",
        notes::note("Ship it.")
            + "\n## Lessons\n- `-j8` races.\n```\nmake\n```\n## Drop\n- lessons 1, 2 and skill /a\n",
        format!("---\ntitle: x\n---\n{}", notes::wide_note(300)),
        format!("Here it is:\n```markdown\n{}```\n", notes::note("Ship it.")),
        notes::faulty_note(),
    ];
    let files = files.map(|file| std::fs::read(in_repository(file)).expect("a readable sample"));
    texts.into_iter().chain(keys).map(String::into_bytes).chain(files).collect()
}

pub fn run(input: &[u8]) {
    let Ok(text) = handover::decode(input) else { return };
    saving_changes_nothing(&text);
    match check(&text, MAX_CHARS) {
        Ok(checked) => a_valid_one_is_complete(&text, &checked),
        Err(faults) => a_refusal_is_usable(&text, &faults),
    }
    if let Some(found) = within_reply(&text) {
        assert!(text.contains(&found), "a handover from a reply has words that the reply lacks");
    }
    claims_are_its_own(&text);
    lessons_are_its_own(&text);
    assert!(names_in(&text).iter().all(|name| !name.is_empty() && !name.contains(char::is_whitespace)));
    no_secret_is_left(&text);
    words_are_kept_whole_or_cut_to_fit(&text);
}

fn saving_changes_nothing(text: &str) {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16] {
        assert_eq!(handover::decode(bytes).as_deref(), Ok(text));
    }
}

fn a_valid_one_is_complete(text: &str, checked: &Checked) {
    assert!(checked.chars == text.chars().count() && checked.chars <= MAX_CHARS);
    assert!(checked.goal.chars().count() <= 120 && !checked.goal.contains(char::is_control), "{:?}", checked.goal);
    // Markup may stand between any two letters of a heading, and a letter may be written as an entity.
    let mut letters = text.chars().map(|letter| letter.to_ascii_lowercase());
    let titles = Section::ALL.map(Section::title).concat().to_lowercase().replace(' ', "");
    assert!(text.contains('&') || titles.chars().all(|wanted| letters.any(|letter| letter == wanted)));

    let codes = |faults: Vec<Fault>| Vec::from_iter(faults.iter().map(|fault| fault.code));
    assert_eq!(check(text, checked.chars - 1).map_err(codes), Err(vec!["too-long"]));
    assert_eq!(check(&format!("{text}\n"), usize::MAX).map(drop).map_err(codes), Ok(()), "with a last line end");
    assert!(within_reply(text).is_some(), "as a reply it would be overlooked");
}

fn a_refusal_is_usable(text: &str, faults: &[Fault]) {
    assert!(!faults.is_empty() && faults.is_sorted_by_key(|fault| fault.line));
    let lines = 1..=text.matches('\n').count() + 1;
    assert!(faults.iter().all(|fault| lines.contains(&fault.line)), "{faults:?}");
    let answer: String = faults.iter().map(|fault| format!("{}: {}\n", fault.message, fault.fix)).collect();
    assert!(answer.encode_utf16().count() < 9000, "the answer has to fit a hook's output");
    assert!(!answer.contains('\u{1b}') && secrets::find(&answer).is_empty(), "{answer}");
}

fn claims_are_its_own(text: &str) {
    let claims = Claims::of(text);
    claims.nothing_runs();
    assert!(claims.first_step().chars().count() <= 80);
    let listed = claims.listed_paths();
    assert!(listed.len() <= 100 && listed.iter().all(|listed| text.contains(&listed.path)));
    for rule in claims.standing_rules() {
        assert!(is_drawn_from(&rule, text), "{rule:?}");
    }
    for (line, phrase) in claims.back_references() {
        assert!(text.split('\n').nth(line - 1).is_some_and(|line| line.to_ascii_lowercase().contains(phrase)));
    }
    let (project, edits) = (Path::new("/p"), ["/p/src/a.rs".into(), "/elsewhere/b.rs".into()]);
    let left_out = claims.left_out(&edits, project);
    assert!(left_out == ["src/a.rs"] || (left_out.is_empty() && (text.contains("a.rs") || text.contains("src/"))));
}

fn lessons_are_its_own(text: &str) {
    let learned = lessons::lessons(text);
    for lesson in &learned {
        assert!(!lesson.trim().is_empty() && secrets::sure(lesson).is_empty(), "{lesson:?}");
        assert!(lesson.contains("[redacted ") || is_drawn_from(lesson, text), "{lesson:?}");
    }
    let dropped = lessons::dropped(text);
    for entry in &dropped {
        assert!(!matches!(entry, Dropped::Named(word) if !text.contains(word)), "{entry:?}");
    }
    let rest = lessons::without_lessons_and_drop(text);
    assert!(is_drawn_from(&rest, text), "{rest:?}");
    assert!(rest.len() < text.len() || (learned.is_empty() && dropped.is_empty()), "they would be delivered twice");
}

fn no_secret_is_left(text: &str) {
    let redacted = secrets::redact(text);
    assert_eq!(redacted.matches('\n').count(), text.matches('\n').count(), "findings point at lines of this");
    // A mask changes what stands beside a value, and so can make that value a likely secret.
    assert_eq!(secrets::sure(&redacted), [], "{redacted:?}");

    // A key on a line of its own has to be found, whatever text is around it.
    let keys = notes::keys();
    let (key, middle) = (&keys[text.len() % keys.len()].1, text.floor_char_boundary(text.len() / 2));
    let [before, after] = [&text[..middle], &text[middle..]].map(|half| half.replace(['q', 'Q'], "r"));
    let planted = format!("{before}\n{key}\n{after}");
    for kept in [secrets::redact(&planted), secrets::clip(&planted, before.chars().count() + 40)] {
        assert!(!notes::holds_a_key(&kept), "{kept:?}");
    }
}

fn words_are_kept_whole_or_cut_to_fit(text: &str) {
    let mut chronicle = Chronicle::default();
    text.split("\n\n").for_each(|message| chronicle.typed(MessageKind::Prompt, message, None));
    let messages = chronicle.finish().messages;
    let total: usize = messages.iter().map(|message| message.text.chars().count()).sum();
    let quotes = quotes::marked(messages.clone(), &Default::default());
    let fetching = Fetching::default();
    for limit in [total, total / 2, 0] {
        let kept = words::fit(&Vec::from_iter(messages.iter().map(|message| (message, false))), limit);
        assert!(kept.iter().flatten().sum::<usize>() <= limit);
        quotes::shown(&quotes, limit, limit, &fetching);
    }
    let whole = quotes::shown(&quotes, usize::MAX, usize::MAX, &fetching).own;
    assert!(messages.iter().all(|message| whole.contains(&message.text)));
}

/// Whether the characters of `part` appear in `text` in the same order, ignoring whitespace.
fn is_drawn_from(part: &str, text: &str) -> bool {
    let mut rest = text.chars();
    part.chars().filter(|c| !c.is_whitespace()).all(|wanted| rest.any(|c| c == wanted))
}
