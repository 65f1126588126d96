//! Checks the hosts' saved sessions: all of them for their size, and the latest ones for damage.

use std::cmp::Reverse;

use crate::host::setup::Finding;
use crate::rescue::damage::Repairability;
use crate::rescue::repair::Plan;
use crate::rescue::{self, Saved, progress};
use crate::rotation::Source;
use crate::store::Store;
use crate::sys::files;

const CHECK: &str = "sessions";
const LATEST: usize = 20;
/// A longer log would keep the user waiting. `rotate repair` has no such limit.
const MAX_EXAMINED_BYTES: u64 = 200_000_000;

pub fn check(store: &Store) -> Vec<Finding> {
    let mut all: Vec<_> = rescue::saved_sessions().into_iter().filter_map(with_size).collect();
    all.sort_by_cached_key(|(_, saved)| Reverse(files::modified(&saved.transcript)));
    let mut findings: Vec<_> = all.iter().filter_map(|(bytes, saved)| oversized(saved, *bytes, store)).collect();

    all.truncate(LATEST);
    // Sessions in use are skipped, because the host may be in the middle of writing their last line.
    all.retain(|(bytes, saved)| *bytes <= MAX_EXAMINED_BYTES && saved.in_use().is_none());
    findings.extend(all.iter().filter_map(|(_, saved)| Some(damage(saved)?.on(saved.host))));
    if findings.is_empty() {
        findings
            .push(Finding::ok(CHECK, format!("recent sessions examined: {}, none damaged or oversized", all.len())));
    }
    findings
}

/// A session with the size of its transcript. `None` if that is missing or empty.
fn with_size(saved: Saved) -> Option<(u64, Saved)> {
    let bytes = saved.transcript.metadata().ok()?.len();
    (bytes > 0).then_some((bytes, saved))
}

fn oversized(saved: &Saved, bytes: u64, store: &Store) -> Option<Finding> {
    saved.host.quirks().slow_transcript_bytes.filter(|limit| bytes > *limit)?;
    let has_handover = |source| store.stored(&source).ok().flatten().is_some_and(|stored| stored.handover().is_some());
    let message = format!("session {} has a log of {} MB, and is slow to resume", saved.id.short(), bytes / 1_000_000);
    let finding = if has_handover(Source::Live(saved.id.clone())) || has_handover(Source::Rebuilt(saved.id.clone())) {
        Finding::note(CHECK, message, "It has a handover: go on in a fresh session, with /rotate resume")
    } else {
        Finding::fault(CHECK, message, "Build a handover, and go on in a fresh session")
            .with_rotate_command(&format!("recover {}", saved.id))
    };
    Some(finding.on(saved.host))
}

fn damage(saved: &Saved) -> Option<Finding> {
    let id = saved.id.short();
    let recover = format!("recover {}", saved.id);
    let findings = match Plan::make(saved, None, &progress::none) {
        Ok(plan) if plan.findings.has_damage() => plan.findings,
        Ok(_) => return None,
        Err(error) => {
            return Some(
                Finding::fault(CHECK, format!("{error:#}"), "Save what is left").with_rotate_command(&recover),
            );
        }
    };
    let damage = findings.iter().filter(|found| found.kind.repairability != Repairability::NotNeeded);
    let kinds: Vec<_> = damage.map(|found| found.kind.name).collect();
    let message = format!("session {id} is damaged: {}", kinds.join(", "));
    if findings.any(&[Repairability::Whole, Repairability::Partial]) {
        let repair = format!("repair {} --apply", saved.id);
        return Some(Finding::fault(CHECK, message, "Repair it").with_rotate_command(&repair));
    }
    let remedy = "It cannot be repaired. If it will not resume, build a handover";
    Some(Finding::note(CHECK, message, remedy).with_rotate_command(&recover))
}
