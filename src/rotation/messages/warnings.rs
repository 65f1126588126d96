//! Notes on a valid handover, for the agent that wrote it.

use super::appendix::listing;

pub struct Findings {
    pub left_out: Vec<String>,
    pub absent: Vec<String>,
    pub running: Vec<String>,
    pub not_pinned: Vec<String>,
    pub back_references: Vec<(usize, &'static str)>,
}

pub fn on_write(findings: &Findings) -> String {
    let phrases: Vec<_> =
        findings.back_references.iter().map(|(line, phrase)| format!("\"{phrase}\" in line {line}")).collect();
    let notes = [
        listing("- You edited these files, and it does not name them", &findings.left_out, 700),
        listing("- These listed paths do not exist", &findings.absent, 500),
        listing("- Running says none, but the record shows", &findings.running, 500),
        listing(
            "- Not pinned, as no whole sentence that the user typed here is just this (they can use /rotate pin)",
            &findings.not_pinned,
            500,
        ),
        listing("- The reader cannot see the conversation, yet it says", &phrases, 400),
    ];
    match notes.concat() {
        notes if notes.is_empty() => notes,
        notes => super::frame::inert(&format!("Notes, which refuse nothing; write it again if they matter:\n{notes}")),
    }
}
