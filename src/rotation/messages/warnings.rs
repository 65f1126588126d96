//! Warnings about a handover that was accepted, for the agent that wrote it.

use super::appendix::listing;

pub struct Findings {
    pub left_out: Vec<String>,
    pub absent: Vec<String>,
    pub running: Vec<String>,
    pub not_pinned: Vec<String>,
    pub back_references: Vec<(usize, &'static str)>,
    /// The line and the kind of each.
    pub likely_secrets: Vec<(usize, &'static str)>,
}

pub fn on_write(findings: &Findings) -> String {
    let phrases: Vec<_> =
        findings.back_references.iter().map(|(line, phrase)| format!("\"{phrase}\" in line {line}")).collect();
    let secrets: Vec<_> = findings.likely_secrets.iter().map(|(line, kind)| format!("line {line} ({kind})")).collect();
    let warnings = [
        listing("- You edited these files, but the handover does not mention them", &findings.left_out, 700),
        listing("- The handover lists these paths, but they do not exist", &findings.absent, 500),
        listing("- The Running section says none, but these are still running", &findings.running, 500),
        listing(
            "- These standing rules were not pinned for later sessions, because they are not the user's exact words \
             (the user can pin them with /rotate pin)",
            &findings.not_pinned,
            500,
        ),
        listing("- These words refer to this conversation, which the reader cannot see", &phrases, 400),
        listing("- These lines may hold a secret (if one does, remove it and say where it is kept)", &secrets, 400),
    ];
    match warnings.concat() {
        warnings if warnings.is_empty() => warnings,
        warnings => format!("Warnings (the handover is accepted; write it again only if they matter):\n{warnings}"),
    }
}
