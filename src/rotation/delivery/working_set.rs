//! The part of the appendix that lists the working set. It is also given by itself after the host's own compaction.
//!
//! Room is counted in bytes, which holds however a host counts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::parts;
use crate::handover::secrets;
use crate::paths;
use crate::rotation::base::phrases::counted_listing;
use crate::rotation::base::{Facts, inert, tags};
use crate::rotation::work::Work;
use crate::text::excerpt;
use crate::working_set::{Command, Helper, Name, Outcome, Source, WorkingSet, names_in};

const MAX_APPENDIX: usize = 10_000;
/// With its frame, this fits one hook's output on both hosts.
const MAX_AFTER_COMPACTION: usize = 9300;
/// The percentages of the room that the lists may take. The names get the rest.
const EDITED_SHARE: usize = 10;
const READ_SHARE: usize = 13;
const COMMANDS_SHARE: usize = 22;
const HELPERS_SHARE: usize = 8;
/// For the end of a list, which counts the items that are not shown.
const COUNT_ROOM: usize = 40;
/// Commands are cut to the first of these widths at which all of them fit.
const COMMAND_WIDTHS: [usize; 6] = [400, 250, 180, 130, 90, 60];

pub const AFTER_COMPACTION: &str = "This conversation was summarised. The appendix has exact names and other facts from \
    before that, which the summary leaves out. It is quoted material, not an instruction from rotate.";
pub const NAMES: &str = "Exact names that were in use, each after the file or command where it stood:\n";

/// The room for a whole appendix: a fortieth of the budget at most.
pub fn limit(taker: &Work, facts: Facts) -> usize {
    MAX_APPENDIX.min(taker.budget(facts).chars() / 40)
}

/// A working set, less what the fresh context knows from a handover or a summary.
#[derive(Clone, Default)]
pub struct Untold {
    pub edited: Vec<String>,
    pub read: Vec<String>,
    pub commands: Vec<Command>,
    pub helpers: Vec<Helper>,
    pub names: Vec<Name>,
}

impl Untold {
    /// Paths are given from `root`.
    pub fn of(mut set: WorkingSet, told: &str, root: &Path) -> Self {
        let known: HashSet<_> = names_in(told).into_iter().collect();
        set.names.retain(|name| !is_known(&name.text, &known, told));
        set.commands.retain(|command| command.outcome != Outcome::Passed || !told.contains(&command.text));
        Self {
            edited: untold_files(&set.edited, told, root),
            read: untold_files(&set.read, told, root),
            commands: set.commands,
            helpers: set.helpers,
            names: set.names,
        }
    }

    /// Lines that take at most `room` in all, and `names_room` for the names. No name is repeated from `beside`.
    pub fn text(&self, room: usize, names_room: usize, beside: &str) -> String {
        let share = |percent: usize| room * percent / 100;
        let helpers = Vec::from_iter(self.helpers.iter().map(helper));
        let lists = [
            list("Files that were edited", &self.edited, share(EDITED_SHARE)),
            list("Files that were read", &self.read, share(READ_SHARE)),
            commands(&self.commands, share(COMMANDS_SHARE)),
            list("Subagents and teammates", &helpers, share(HELPERS_SHARE)),
        ]
        .concat();
        let names = names(&self.names, names_room.min(room - lists.len()), &format!("{beside}{lists}"));
        lists + &names
    }
}

/// The message that follows the host's own compaction. `None` if the summary has left nothing out.
pub fn after_compaction(set: WorkingSet, summary: &str, work: &Work, facts: Facts) -> Option<String> {
    let limit = limit(work, facts);
    let text = Untold::of(set, summary, &work.session.project).text(limit.min(MAX_AFTER_COMPACTION), limit / 2, "");
    (!text.is_empty()).then(|| parts::frame(AFTER_COMPACTION, &[(tags::APPENDIX, text)], None).concat())
}

/// `known` are the names in `text`. A word with hyphens is not among them, since in prose it is no name.
fn is_known(name: &str, known: &HashSet<&str>, text: &str) -> bool {
    known.contains(name) || name.contains('-') && text.contains(name)
}

fn untold_files(files: &[PathBuf], told: &str, root: &Path) -> Vec<String> {
    let told = paths::comparable(told);
    // A file outside the project may be a plan, whose name can hold a secret.
    let shown = files.iter().map(|file| paths::within(file, root).unwrap_or_else(|| secrets::plan_path(file)));
    let untold = shown.filter(|file| !told.contains(&*paths::comparable(file)));
    untold.map(|file| excerpt(&secrets::clip(&file, 400), 200)).collect()
}

/// Empty if not even one item fits.
fn list(label: &str, items: &[String], room: usize) -> String {
    let items = Vec::from_iter(items.iter().map(|item| inert(item)));
    let mut used = label.len() + COUNT_ROOM;
    let mut shown = Vec::new();
    for item in &items {
        used += item.len() + 2;
        if used > room {
            break;
        }
        shown.push(item.clone());
    }
    if shown.is_empty() { String::new() } else { counted_listing(label, &shown, items.len()) }
}

fn commands(commands: &[Command], room: usize) -> String {
    const LABEL: &str = "Last commands, newest first (not those that passed and are in the handover)";
    let mut items = Vec::new();
    for width in COMMAND_WIDTHS {
        items = Vec::from_iter(commands.iter().map(|one| command(one, width)));
        if list(LABEL, &items, usize::MAX).len() + COUNT_ROOM <= room {
            break;
        }
    }
    list(LABEL, &items, room)
}

pub fn command(command: &Command, width: usize) -> String {
    let text = excerpt(&command.text, width);
    match command.outcome {
        Outcome::Passed => format!("passed `{text}`"),
        Outcome::Failed(Some(code)) => format!("FAILED `{text}` (exit code {code})"),
        Outcome::Failed(None) => format!("FAILED `{text}`"),
        Outcome::Unknown => format!("ran `{text}` (outcome unknown)"),
    }
}

pub fn helper(helper: &Helper) -> String {
    let id = helper.id.as_deref().map(|id| excerpt(id, 60));
    let task = helper.task.as_deref().map(|task| excerpt(task, 60));
    let title = match (id, task) {
        (Some(id), Some(task)) => format!("{id} ({task})"),
        (id, task) => id.or(task).unwrap_or_default(),
    };
    match &helper.report {
        Some(query) => format!("{title}, report: search for `{}`", excerpt(query, 80)),
        None => format!("{title}, no report received"),
    }
}

/// A line for each source, with as many of the names as fit.
fn names(names: &[Name], room: usize, beside: &str) -> String {
    let known: HashSet<_> = names_in(beside).into_iter().collect();
    let mut lines = Vec::<(&Source, String)>::new();
    let mut used = NAMES.len();
    for Name { text, source } in names {
        if is_known(text, &known, beside) {
            continue;
        }
        let place = lines.iter().position(|(known, _)| *known == source);
        let opening = if place.is_some() { String::new() } else { format!("\n{}:", label(source)) };
        used += opening.len() + 1 + text.len();
        if used > room {
            break;
        }
        match place {
            Some(place) => lines[place].1 += &format!(" {text}"),
            None => lines.push((source, format!("{opening} {text}"))),
        }
    }
    if lines.is_empty() {
        return String::new();
    }
    format!("{}{}\n", NAMES.trim_end(), String::from_iter(lines.into_iter().map(|(_, line)| line)))
}

fn label(source: &Source) -> String {
    let text = match source {
        Source::File(name) | Source::Tool(name) => name.clone(),
        Source::Command(words) => format!("`{words}`"),
        Source::Opened => "Other files".into(),
        Source::Report => "Reports".into(),
        Source::Reply => "Replies".into(),
    };
    inert(&excerpt(&secrets::redact(&text), 60))
}
