//! `rotate repair SESSION`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde_json::json;

use super::{Finish, Format, warn};
use crate::rescue::damage::{Findings, FoundDamage, Repairability};
use crate::rescue::repair::{self, Plan, Refusal};
use crate::rescue::{self, InUse, Saved, progress};
use crate::rotation::SessionId;
use crate::text::{grouped, table};

/// How many of a finding's lines the text shows.
const SHOWN_LINES: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or a unique prefix of it
    session: String,
    /// Back up the session, then repair it
    #[arg(long)]
    apply: bool,
    /// Undo the latest repair or merge
    #[arg(long, conflicts_with_all = ["apply", "moved_to"])]
    undo: bool,
    /// Go ahead even if the host lists the session as open
    #[arg(long)]
    force: bool,
    /// The folder that the session's project is in now
    #[arg(long, value_name = "FOLDER")]
    moved_to: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Healthy,
    Damaged,
    #[serde(rename = "mended")]
    Repaired,
    #[serde(rename = "partly_mended")]
    PartlyRepaired,
}

#[derive(Serialize)]
struct Report<'a> {
    result: Verdict,
    session: &'a SessionId,
    host: &'static str,
    log: String,
    in_use: bool,
    findings: Findings,
    backup: Option<String>,
}

pub fn run(args: Args) -> Result<Finish> {
    let saved = rescue::find_saved(&args.session)?;
    let done = if args.undo { undo(&saved, None, args.force, args.format) } else { report(&saved, &args) };
    unless_refused(done, args.format)
}

pub(super) fn undo(saved: &Saved, merged_from: Option<&SessionId>, force: bool, format: Format) -> Result<Finish> {
    repair::undo(saved, merged_from, force)?;
    let report = json!({ "result": "undone", "session": saved.id });
    format.print(&report, || format!("Undone: session {} is as it was before.", saved.id.short()))?;
    Ok(Finish::Success)
}

/// Turns a refusal into exit code 1. Every other error stays an error, with exit code 2.
pub(super) fn unless_refused(done: Result<Finish>, format: Format) -> Result<Finish> {
    let refusal = match done.map_err(anyhow::Error::downcast::<Refusal>) {
        Ok(finish) => return Ok(finish),
        Err(refusal) => refusal?.to_string(),
    };
    warn(&refusal);
    if format.json {
        format.print(&json!({ "result": "refused", "reason": refusal }), String::new)?;
    }
    Ok(Finish::Finding)
}

fn report(saved: &Saved, args: &Args) -> Result<Finish> {
    let moved_to = args.moved_to.as_deref().map(real_path).transpose()?;
    ensure!(moved_to.as_ref().is_none_or(|folder| folder.is_dir()), "--moved-to takes a folder");
    let (findings, backup) = if args.apply {
        repair::repair_session(saved, moved_to.as_deref(), args.force)?
    } else {
        (Plan::make(saved, moved_to.as_deref(), &progress::bar)?.findings, None)
    };
    let result = match backup {
        Some(_) if findings.any(&[Repairability::Partial, Repairability::Impossible]) => Verdict::PartlyRepaired,
        Some(_) => Verdict::Repaired,
        None if findings.has_damage() => Verdict::Damaged,
        None => Verdict::Healthy,
    };
    let report = Report {
        result,
        session: &saved.id,
        host: saved.host.name(),
        log: saved.transcript.display().to_string(),
        in_use: matches!(saved.in_use(), Some(InUse::Certainly { .. })),
        findings,
        backup: backup.map(|folder| folder.display().to_string()),
    };
    args.format.print(&report, || report.text(saved.host.title()))?;
    Ok(Finish::success_if(matches!(result, Verdict::Healthy | Verdict::Repaired)))
}

fn real_path(folder: &Path) -> Result<PathBuf> {
    crate::sys::files::canonicalize(folder).with_context(|| format!("cannot find {}", folder.display()))
}

impl Report<'_> {
    fn text(&self, host: &str) -> String {
        let id = self.session.short();
        let state = match self.result {
            Verdict::Healthy => "is healthy",
            Verdict::Damaged => "is damaged",
            Verdict::Repaired => "is repaired",
            Verdict::PartlyRepaired => "is only partly repaired",
        };
        let mut paragraphs = vec![format!("{host} session {id} {state}.")];
        let is_done = self.backup.is_some();
        for (repairability, heading) in [
            (Repairability::Whole, if is_done { "Repaired" } else { "Can be repaired" }),
            (Repairability::Partial, if is_done { "Partly repaired" } else { "Can be partly repaired" }),
            (Repairability::Impossible, "Cannot be repaired"),
            (Repairability::NotNeeded, "Harmless, and left as it is"),
        ] {
            let rows: Vec<_> =
                self.findings.iter().filter(|finding| finding.kind.repairability == repairability).map(row).collect();
            if !rows.is_empty() {
                paragraphs.push(format!("{heading}:\n{}", table(&rows)));
            }
        }
        let mut next = Vec::new();
        if let Some(backup) = &self.backup {
            next.push(format!("The backup is in {backup}\n`rotate repair {id} --undo` restores it."));
        } else if self.findings.any(&[Repairability::Whole, Repairability::Partial]) {
            next.push(format!("Nothing was changed. `rotate repair {id} --apply` backs it up and repairs it."));
        }
        if self.findings.any(&[Repairability::Impossible]) {
            next.push(format!("`rotate recover {id}` builds a handover from what is left."));
        }
        if self.in_use {
            next.push("It is in use, so its last line may just be unfinished.".into());
        }
        if !next.is_empty() {
            paragraphs.push(next.join("\n"));
        }
        paragraphs.join("\n\n")
    }
}

fn row(FoundDamage { kind, count, lines }: &FoundDamage) -> [String; 3] {
    let shown: Vec<_> = lines.iter().take(SHOWN_LINES).map(u64::to_string).collect();
    let place = match shown.len() {
        0 => String::new(),
        1 => format!("line {}", shown[0]),
        _ if lines.len() > SHOWN_LINES => format!("lines {}, … ({} in all)", shown.join(", "), grouped(*count)),
        _ => format!("lines {}", shown.join(", ")),
    };
    let words = if kind.remedy.is_empty() { kind.what.into() } else { format!("{}: {}", kind.what, kind.remedy) };
    [format!("  {}", kind.name), place, words]
}
