//! The appendix: facts from the transcript and from git that are delivered with a handover. Each entry has its own
//! limit on length, so that a long one cannot crowd out the others.

use std::path::Path;

use crate::handover::{History, quoted, secrets};
use crate::rotation::GitHead;
use crate::text::excerpt;

pub const MAX_CHARS: usize = 8000;

pub struct Contents<'a> {
    pub first_prompt: Option<&'a str>,
    pub history: &'a History,
    pub prompts_left_out: usize,
    pub left_out: Vec<String>,
    pub head: Option<GitHead>,
    pub uncommitted: Option<Vec<String>>,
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

pub(super) fn command((command, succeeded): &(String, bool)) -> String {
    format!("{} `{command}`", if *succeeded { "passed" } else { "FAILED" })
}

pub fn text(contents: &Contents) -> String {
    let Contents { history, .. } = contents;
    let mut text = history.gap.map_or_else(String::new, |gap| format!("This appendix is shorter than usual: {gap}.\n"));
    text += &listing("Changed since the handover was written", &contents.drift.entries(), 500);
    text += &match &contents.head {
        Some(head) => format!("Git: branch {}, commit {}.\n", name(&head.branch), name(&head.commit)),
        None => "Git: this is not a repository, or git did not answer.\n".into(),
    };
    text += &match &contents.uncommitted {
        Some(files) => listing("Uncommitted files", files, 500),
        None if contents.head.is_some() => "Uncommitted files are not listed, because git took too long.\n".into(),
        None => String::new(),
    };
    text += &listing("Files that were edited but are not mentioned in the handover", &contents.left_out, 800);
    text += &listing("Open todos", &history.todos, 500);
    text += &listing("Still running when the handover was written", &history.running, 300);
    text += &listing("Last commands", &history.latest_commands.iter().map(command).collect::<Vec<_>>(), 400);
    text.extend(history.plan.as_deref().map(|plan| format!("Plan file: {}\n", secrets::plan_path(plan))));
    text +=
        &format!("The earlier session's transcript: {}\n", secrets::clip(&contents.transcript.to_string_lossy(), 300));

    text.extend(
        contents.first_prompt.map(|prompt| {
            format!("The user's first prompt, in the session where this work began:\n{}", quoted(prompt))
        }),
    );
    if !history.latest_prompts.is_empty() {
        let left_out = match contents.prompts_left_out {
            0 => String::new(),
            count => format!(" ({count} earlier ones are left out)"),
        };
        let prompts: Vec<_> = history.latest_prompts.iter().map(|prompt| quoted(prompt)).collect();
        text += &format!("The user's latest prompts, oldest first{left_out}:\n{}", prompts.join("\n"));
    }
    // Quoting adds `> ` to each line, so a prompt of empty lines can grow to three times its length.
    match text.char_indices().nth(MAX_CHARS - 40) {
        Some((end, _)) => format!("{} [cut: the appendix is full]\n", &text[..end]),
        None => text,
    }
}

/// One line with as many items as fit in `room` characters, and a count of the others. Empty if there are no items.
pub fn listing(label: &str, items: &[String], room: usize) -> String {
    let mut used = 0;
    let fits = |item: &String| {
        used += item.chars().count() + 2;
        used <= room
    };
    let shown: Vec<_> = items.iter().map(|item| excerpt(&secrets::clip(item, 400), 130)).take_while(fits).collect();
    match items.len() - shown.len() {
        _ if items.is_empty() => String::new(),
        0 => format!("{label}: {}\n", shown.join("; ")),
        more => format!("{label}: {}; and {more} more that are not shown\n", shown.join("; ")),
    }
}
