//! The appendix: facts from the transcript and from git that are delivered with a handover. Each entry has its own
//! limit on length, so that a long one cannot crowd out the others.

use std::path::Path;

use crate::handover::{CommandEnd, History, secrets};
use crate::rotation::GitHead;
use crate::text::excerpt;

pub struct Contents<'a> {
    pub history: &'a History,
    /// Where the writer's host was started, if that is not the root of the taker's project.
    pub written_in: Option<&'a Path>,
    /// The worktree that the facts describe, if the taker's host was not started at its root.
    pub root: Option<&'a Path>,
    pub left_out: Vec<String>,
    pub head: Option<GitHead>,
    /// The error says why git did not list them.
    pub uncommitted: Result<Vec<String>, String>,
    pub drift: &'a Drift,
    pub transcript: &'a Path,
}

/// What has changed since the handover was written. Each pair holds the old value and the new one.
pub struct Drift {
    pub branch: Option<(Option<String>, Option<String>)>,
    pub commit: Option<(Option<String>, Option<String>)>,
    pub files: Vec<String>,
}

impl Drift {
    pub fn entries(&self) -> Vec<String> {
        let change = |what: &str, (then, now): &(Option<String>, Option<String>)| {
            format!("{what} {} is now {}", name(then), name(now))
        };
        let heads = self
            .branch
            .iter()
            .map(|pair| change("branch", pair))
            .chain(self.commit.iter().map(|pair| change("commit", pair)));
        heads.chain(self.files.iter().map(|path| format!("{path} has changed"))).collect()
    }
}

pub(super) fn name(name: &Option<String>) -> String {
    excerpt(name.as_deref().unwrap_or("(none)"), 60)
}

pub(super) fn command((command, end): &(String, CommandEnd)) -> String {
    match end {
        CommandEnd::Passed => format!("passed `{command}`"),
        CommandEnd::Failed => format!("FAILED `{command}`"),
        CommandEnd::Unknown => format!("ran `{command}` (outcome unknown)"),
    }
}

pub fn text(contents: &Contents) -> String {
    let Contents { history, .. } = contents;
    let mut text = history.gap.map_or_else(String::new, |gap| format!("This appendix is shorter than usual: {gap}.\n"));
    let shown = |path: &Path| secrets::clip(&path.to_string_lossy(), 300);
    if let Some(folder) = contents.written_in {
        text += &format!("The handover's relative paths may start where its session was started: {}\n", shown(folder));
    }
    if let Some(root) = contents.root {
        text += &format!("The git facts and relative paths below are those of this folder: {}\n", shown(root));
    }
    text += &listing("Changed since the handover was written", &contents.drift.entries(), 500);
    if let Some(head) = &contents.head {
        text += &format!("Git: branch {}, commit {}.\n", name(&head.branch), name(&head.commit));
    }
    text += &match &contents.uncommitted {
        Ok(files) => listing("Other uncommitted files", files, 500),
        Err(cause) if contents.head.is_some() => format!("Uncommitted files are not listed: {cause}.\n"),
        Err(cause) => format!("The branch, the commit and the uncommitted files are not known: {cause}.\n"),
    };
    text += &listing("Files that were edited but are not mentioned in the handover", &contents.left_out, 800);
    text += &listing("Open todos", &Vec::from_iter(history.todos.iter().map(ToString::to_string)), 500);
    text += &listing(
        "Still running when the handover was written",
        &Vec::from_iter(history.running.iter().map(ToString::to_string)),
        300,
    );
    text += &listing("Last commands", &history.latest_commands.iter().map(command).collect::<Vec<_>>(), 460);
    text.extend(history.plan.as_deref().map(|plan| format!("Plan file: {}\n", secrets::plan_path(plan))));
    // A handover from a file has none.
    if !contents.transcript.as_os_str().is_empty() {
        text += &format!("The earlier session's transcript: {}\n", shown(contents.transcript));
    }
    text
}

/// One line with as many items as fit in `room` characters, and a count of the others. Empty if there are no items.
pub fn listing(label: &str, items: &[String], room: usize) -> String {
    let mut used = 0;
    let fits = |item: &String| {
        used += item.chars().count() + 2;
        used <= room
    };
    let shown: Vec<_> = items.iter().map(|item| excerpt(&secrets::clip(item, 400), 150)).take_while(fits).collect();
    match items.len() - shown.len() {
        _ if items.is_empty() => String::new(),
        0 => format!("{label}: {}\n", shown.join("; ")),
        more => format!("{label}: {}; and {more} more that are not shown\n", shown.join("; ")),
    }
}
