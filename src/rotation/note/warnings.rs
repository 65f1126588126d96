//! Warnings about a handover that was accepted, for the agent that wrote it. None of them refuses the handover.

use super::files::left_out;
use super::handover::Content;
use crate::handover::{Claims, History};
use crate::rotation::base::phrases::listing;

pub struct Findings {
    pub left_out: Vec<String>,
    pub absent: Vec<String>,
    pub running: Vec<String>,
    pub not_pinned: Vec<String>,
    pub unknown_drops: Vec<String>,
    pub back_references: Vec<(usize, &'static str)>,
    /// The line and the kind of each.
    pub likely_secrets: Vec<(usize, &'static str)>,
}

impl Findings {
    pub fn of(content: &Content, history: &History, not_pinned: Vec<String>, unknown_drops: Vec<String>) -> Self {
        let claims = Claims::of(&content.text);
        let is_absent = |path: &String| content.files.iter().any(|(listed, digest)| listed == path && digest.is_none());
        let listed = claims.listed_paths().into_iter().filter(|listed| !listed.is_gone).map(|listed| listed.path);
        let unnamed_work = if claims.nothing_runs() { &history.running[..] } else { &[] };
        Self {
            left_out: left_out(content, &claims, &history.edits),
            absent: listed.filter(is_absent).collect(),
            running: unnamed_work.iter().map(ToString::to_string).collect(),
            not_pinned,
            unknown_drops,
            back_references: claims.back_references(),
            likely_secrets: claims.likely_secrets(),
        }
    }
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
        listing("- Under Drop, these are no lesson, skill or plan that rotate carries", &findings.unknown_drops, 400),
    ];
    match warnings.concat() {
        warnings if warnings.is_empty() => warnings,
        warnings => format!("Warnings (the handover is accepted; write it again only if they matter):\n{warnings}"),
    }
}
