//! Fuzzes the file that `rotate export` prints and `/rotate resume FILE` reads.

use super::{Target, notes};
use crate::handover::{self, Export, ExportedMessage, MessageKind, UserMessage, secrets};

pub const TARGET: Target = Target {
    name: "export",
    run,
    samples,
    words: concat!(
        "\n# Exported by rotate\n|\n# End of the export\n|\n\n## Pin 1\n|\n\n## Question\n|\n\n## Branch\n|",
        "\n\n## Message 1 (prompt, pinned)\n|\n\n## Unpinned rule\n|answer|dialog|open|\n> |\n>\n|\n|\r|\u{2028}|",
        "\u{85}|\u{a0}|\u{1b}|İ|\n```\n|password=|q7Xz2Lm9Kp4Vb8Nc3Rt6"
    ),
};

/// An export that has this text in every place.
fn filled_with(text: &str) -> Export {
    let kinds = [MessageKind::Prompt, MessageKind::MidTurn, MessageKind::Goal];
    let kinds = kinds.into_iter().chain([MessageKind::Answer(text.into()), MessageKind::Dialog(text.into())]);
    let message = |(index, kind): (usize, MessageKind)| ExportedMessage {
        message: UserMessage {
            kind,
            text: text.into(),
            is_open: index == 0,
            from_file: true,
            ..UserMessage::default()
        },
        is_pinned: index == 1,
        was_unpinned: index == 2,
    };
    Export {
        handover: notes::note(text).trim_end().into(),
        branch: Some(text.trim().into()),
        commit: Some(text.trim().into()),
        folder: Some(text.trim().into()),
        lessons: vec![text.into()],
        pins: vec![text.into()],
        unpinned_rules: vec![text.into()],
        messages: kinds.enumerate().map(message).collect(),
    }
}

fn samples() -> Vec<Vec<u8>> {
    let plain = filled_with("Ship it.\n\n  > quoted\n").write();
    [filled_with(&plain).write(), plain, notes::note("Alone.")].map(String::into_bytes).into()
}

pub fn run(input: &[u8]) {
    let Ok(text) = handover::decode(input) else { return };
    match Export::read(&text) {
        Ok(export) => assert!(export.messages.iter().all(|entry| entry.message.from_file)),
        Err(fault) => assert!((1..=text.lines().count()).contains(&fault.line), "a fault points at no line"),
    }
    no_text_passes_for_another_entry(&text);
}

fn no_text_passes_for_another_entry(text: &str) {
    let written = filled_with(text).write();
    let read = Export::read(&handover::decode(written.as_bytes()).expect("text")).expect("an export");
    let quote = &read.pins[0];
    let expected = filled_with(quote);
    assert_eq!((&read.pins, &read.unpinned_rules), (&expected.pins, &expected.unpinned_rules));
    assert_eq!(read.lessons, expected.lessons);
    assert_eq!(read.messages, expected.messages);
    assert!(secrets::sure(quote).is_empty());
    let is_plain = |c: char| c.is_ascii_graphic() || matches!(c, ' ' | '\n' | '\t');
    if text.chars().all(is_plain) && secrets::find(text).is_empty() {
        assert_eq!(read, filled_with(text));
    }
}
