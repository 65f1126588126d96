//! `rotate merge FROM INTO`

use std::io::{self, Write};

use anyhow::{Result, ensure};
use serde::Serialize;

use super::repair::{undo, unless_refused};
use super::{Finish, Format, answers_yes};
use crate::rescue;
use crate::rescue::merge::{Merge, Summary};
use crate::rescue::repair::Refusal;
use crate::text::{excerpt, grouped, printable};

#[derive(clap::Args)]
pub struct Args {
    /// The session whose history comes first; it is not changed
    from: String,
    /// The session that gets both histories, normally the newer
    into: String,
    /// Back up INTO, then merge
    #[arg(long)]
    apply: bool,
    /// Undo the merge
    #[arg(long, conflicts_with_all = ["apply", "yes"])]
    undo: bool,
    /// Do not ask whether the two sessions are the same task
    #[arg(long)]
    yes: bool,
    /// Go ahead even if the repositories differ, or the host lists a session as open
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Verdict {
    Planned,
    NothingToAdd,
    Merged,
    PartlyMerged,
}

#[derive(Serialize)]
struct Report<'a> {
    result: Verdict,
    #[serde(flatten)]
    summary: &'a Summary,
    backup: Option<String>,
}

pub fn run(args: Args) -> Result<Finish> {
    unless_refused(merge(&args), args.format)
}

fn merge(args: &Args) -> Result<Finish> {
    let into = rescue::find_saved(&args.into)?;
    let from = rescue::find_saved(&args.from)?;
    if args.undo {
        return undo(&into, Some(&from.id), args.force, args.format);
    }
    let merge = Merge::plan(&from, &into)?;
    let summary = &merge.summary.clone();
    let sessions = format!("{} {}", from.id.short(), into.id.short());
    let mut shown = describe(summary);
    let mut backup = None;
    let (result, ending) = if summary.added == 0 {
        (Verdict::NothingToAdd, format!("Nothing to merge: {} has all of it already.", into.id.short()))
    } else if !args.apply {
        let force = if summary.same_repository || args.force { "" } else { " --force" };
        (Verdict::Planned, format!("Nothing was changed. `rotate merge {sessions} --apply{force}` merges them."))
    } else {
        merge.refuse_if_unsafe(args.force)?;
        let is_confirmed = args.yes || are_one_task(&std::mem::take(&mut shown))?;
        ensure!(is_confirmed, Refusal::new("not merged; if they are one task, answer yes or add --yes"));
        let folder = backup.insert(merge.apply(args.force)?.display().to_string());
        let way_back = format!("The backup is in {folder}\n`rotate merge {sessions} --undo` restores it.");
        if summary.files_left_out.is_empty() {
            (Verdict::Merged, format!("Merged. {way_back}"))
        } else {
            let done = "Only partly merged: the histories are merged, but not every file was copied.";
            (Verdict::PartlyMerged, format!("{done} {way_back}"))
        }
    };
    args.format.print(&Report { result, summary, backup }, || format!("{shown}\n\n{ending}").trim_start().into())?;
    let is_blocked = result == Verdict::Planned && !summary.same_repository && !args.force;
    Ok(Finish::success_if(result != Verdict::PartlyMerged && !is_blocked))
}

/// Asks on standard error, so that standard output holds only the report.
fn are_one_task(description: &str) -> Result<bool> {
    write!(io::stderr(), "{}\n\nAre these one task? [y/N] ", printable(description))?;
    answers_yes()
}

fn describe(summary: &Summary) -> String {
    let from = summary.from.session.short();
    let into = summary.into.session.short();
    let mut lines = Vec::new();
    for (label, about) in [("From", &summary.from), ("Into", &summary.into)] {
        let repository = about.repository.as_deref().map(|name| format!(" in {}", excerpt(name, 80)));
        lines.push(format!("{label} {}{}", about.session.short(), repository.unwrap_or_default()));
        let prompt = about.first_prompt.as_deref().map_or("(no prompt)".into(), |text| excerpt(text, 200));
        lines.push(format!("  {prompt}"));
    }
    lines.push(String::new());
    lines.push(format!("Events that only {from} has: {}. They go before those of {into}.", grouped(summary.added)));
    if summary.shared > 0 {
        lines.push(format!("Events that both have: {}. Each is kept once.", grouped(summary.shared)));
    }
    if summary.compactions_dropped > 0 {
        lines.push(format!(
            "Compactions of {into} that would hide the other history: {}. They are dropped, so the model gets those \
             turns at full length again.",
            summary.compactions_dropped
        ));
    }
    if summary.schedules_left_out > 0 {
        lines.push(format!("The schedules of {from} are left out."));
    }
    for file in &summary.files {
        let new_name = if file.from == file.to { String::new() } else { format!(" as {}", file.to.display()) };
        lines.push(format!("Copy {}{new_name}", file.from.display()));
    }
    let why = "it is a link, it cannot be read, or its name is taken";
    lines.extend(summary.files_left_out.iter().map(|file| format!("Cannot copy {}: {why}.", file.display())));
    if !summary.same_repository {
        lines.push("The sessions belong to different repositories.".into());
    }
    lines.join("\n").trim_end().into()
}
