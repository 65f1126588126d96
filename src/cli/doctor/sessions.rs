//! The hosts' saved sessions: oversized ones, and damage in the latest.

use std::cmp::Reverse;

use super::Finding;
use crate::host;
use crate::host::repair::kind::Mend;
use crate::host::saved::Saved;
use crate::repair;
use crate::store::Store;
use crate::sys::files;

const CHECK: &str = "sessions";
const LATEST: usize = 20;
/// A longer log would keep the user waiting. `rotate repair` examines any.
const MAX_EXAMINED_BYTES: u64 = 200_000_000;

pub fn check(store: &Store) -> Vec<Finding> {
    let sized = |saved: Saved| Some((saved.transcript.metadata().ok().filter(|log| log.len() > 0)?.len(), saved));
    let mut all: Vec<_> = host::saved_sessions().into_iter().filter_map(sized).collect();
    all.sort_by_cached_key(|(_, saved)| Reverse(files::modified(&saved.transcript)));
    let mut findings: Vec<_> = all.iter().filter_map(|(bytes, saved)| oversized(saved, *bytes, store)).collect();

    // The last line of one in use may just be unfinished.
    all.truncate(LATEST);
    all.retain(|(bytes, saved)| *bytes <= MAX_EXAMINED_BYTES && saved.host.in_use(saved).is_none());
    findings.extend(all.iter().filter_map(|(_, saved)| Some(damage(saved)?.on(saved.host))));
    if findings.is_empty() {
        findings
            .push(Finding::ok(CHECK, format!("recent sessions examined: {}, none damaged or oversized", all.len())));
    }
    findings
}

fn oversized(saved: &Saved, bytes: u64, store: &Store) -> Option<Finding> {
    saved.host.quirks().slow_transcript_bytes.filter(|limit| bytes > *limit)?;
    let has_handover =
        |id| store.session(id).is_ok_and(|session| session.is_some_and(|session| session.handover().is_some()));
    let message = format!("session {} has a log of {} MB, and is slow to resume", saved.id.short(), bytes / 1_000_000);
    let finding = match has_handover(&saved.id) || has_handover(&saved.id.of_reconstruction()) {
        true => Finding::note(CHECK, message, "It has a handover: go on in a fresh session, with /rotate resume"),
        false => Finding::fault(CHECK, message, "Build a handover, and go on in a fresh session")
            .by_rotate(&format!("recover {}", saved.id)),
    };
    Some(finding.on(saved.host))
}

fn damage(saved: &Saved) -> Option<Finding> {
    let (id, recover) = (saved.id.short(), format!("recover {}", saved.id));
    let findings = match repair::examine(saved) {
        Ok(findings) => Some(findings).filter(|findings| findings.show_damage())?,
        Err(error) => {
            return Some(Finding::fault(CHECK, format!("{error:#}"), "Save what is left").by_rotate(&recover));
        }
    };
    let kinds = findings.iter().filter(|found| found.kind.mend != Mend::NotNeeded).map(|found| found.kind.name);
    let message = format!("session {id} is damaged: {}", kinds.collect::<Vec<_>>().join(", "));
    Some(match findings.any(&[Mend::Whole, Mend::Partial]) {
        true => Finding::fault(CHECK, message, "Mend it").by_rotate(&format!("repair {} --apply", saved.id)),
        false => {
            Finding::note(CHECK, message, "No mend exists. If it will not resume, build a handover").by_rotate(&recover)
        }
    })
}
