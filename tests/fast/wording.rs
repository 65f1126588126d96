//! The names by which tests refer to rotate's messages.

use crate::messages::{Cause, Expected, Message, Obstacle, entries};

#[test]
fn each_entry_of_the_snapshot_has_one_name() {
    let mut names = [Message::ENTRIES, Cause::ENTRIES, Obstacle::ENTRIES].concat();
    let mut in_snapshot: Vec<_> = entries().map(|(name, _)| name).collect();
    names.sort_unstable();
    in_snapshot.sort_unstable();
    assert_eq!(names, in_snapshot);
}

#[test]
fn an_open_value_matches_within_one_line_and_a_given_one_only_itself() {
    let (pattern, text) = ("‹who› has ‹count› of ‹all›.", "A has 1 of 2. B has 11 of 12.\nC has 3\n of 4.");
    assert_eq!([1, 11, 3].map(|count| pattern.with("count", count).count_in(text)), [1, 1, 0]);
    assert_eq!(pattern.count_in(text), 2);
    assert_eq!(pattern.with("who", "B").rest_after(text), Some("\nC has 3\n of 4."));
}
