//! Fuzzes reading captured screens. rotate types only into a screen that it reads as idle, so it must never read a busy
//! one that way.

use super::{Target, host, recorded};
use crate::rotation::{Obstacle, Session};
use crate::terminal::Screen;

pub const TARGET: Target = Target {
    name: "screen",
    run,
    samples: || [recorded("claude/screens", ".txt"), recorded("copilot/screens", ".txt")].concat(),
    words: concat!(
        "\n────\n|\n╻▄▄▄\n|\n╹▀▀▀\n|\n┃ |Shell · |\n❯ |\n! |\n╭|\n│ |\u{1b}[2m|\u{1b}[0m|\u{1b}[22m|\u{1b}[7m|\u{1b}[38;5;2m|\u{1b}[38;2;2;2;2m|\u{1b}[4:2m|",
        "\u{1b}]8;;http://m\u{1b}\\|\u{1b}|\u{e}|\u{a0}|日|-- INSERT --|-- NORMAL --|esc to interrupt|/ commands"
    ),
};

pub fn run(input: &[u8]) {
    let capture = String::from_utf8_lossy(input);
    let rows: Vec<_> = capture.split('\n').collect();
    // The cursor is tried where an empty prompt would have it.
    for row in (0..rows.len()).rev().filter(|&row| rows[row].contains(['❯', '┃'])).take(3) {
        let found = verdicts(&capture, (2, row));
        let recoloured = capture.replace('\n', "\n\u{1b}[38;5;2m\u{1b}[48;2;2;2;2m");
        assert_eq!(verdicts(&recoloured, (2, row)), found, "colour is no part of it");
        if found.contains(&None) {
            let screen = Screen::parse(&capture, (2, row));
            assert!(!host("copilot").asks_to_confirm_clear(&screen));
            assert!(!verdicts(&capture, (3, row)).contains(&None), "the cursor is not at the start");
            let typed = format!("{}\u{1b}[0mab\n{}", rows[..=row].join("\n"), rows[row + 1..].join("\n"));
            assert!(!verdicts(&typed, (2, row)).contains(&None), "a draft is overlooked: {typed:?}");
        }
    }
    any_draft_is_seen(&capture.replace(|c: char| c.is_control() && c != '\n', ""));
}

/// A draft must be seen whatever it holds, even a picture of an idle screen, and wherever the cursor is.
fn any_draft_is_seen(draft: &str) {
    let ruled = |draft: &str| format!("────\n❯ {}\n────\n / commands\n", draft.replace('\n', "\n  "));
    let framed = |draft: &str| format!("╻▄▄▄\n┃ {}\n╹▀▀▀\n / commands\n", draft.replace('\n', "\n┃ "));
    assert_eq!(verdicts(&ruled(""), (2, 1)), [None, None]);
    assert_eq!(verdicts(&framed(""), (2, 1)), [Some(Obstacle::UnknownScreen), None]);
    let last_row = 1 + draft.matches('\n').count();
    if draft.trim().is_empty() && last_row == 1 {
        return;
    }
    for row in [1, last_row] {
        for screen in [ruled(draft), framed(draft)] {
            assert!(!verdicts(&screen, (2, row)).contains(&None), "{screen:?}");
        }
    }
}

fn verdicts(capture: &str, cursor: (usize, usize)) -> [Option<Obstacle>; 2] {
    let screen = Screen::parse(capture, cursor);
    let session = Session::new("1".to_owned().try_into().expect("an id"), "copilot", "/p".into(), "/t".into());
    [screen.obstacle_on_idle_claude(), host("copilot").obstacle(&screen, &session)]
}
