//! The appendix: facts from the record, beside the handover. Each entry has its own room, so the whole is bounded.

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

/// What has changed since the handover was written, as it was and as it is.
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

fn name(name: &Option<String>) -> String {
    excerpt(name.as_deref().unwrap_or("(none)"), 60)
}

pub fn text(contents: &Contents) -> String {
    let Contents { history, .. } = contents;
    let mut text = history.gap.map_or_else(String::new, |gap| format!("This appendix is shorter than usual: {gap}.\n"));
    text += &listing("Changed since the handover was written", &contents.drift.entries(), 500);
    text += &match &contents.head {
        Some(head) => format!("Git: branch {}, commit {}.\n", name(&head.branch), name(&head.commit)),
        None => "Git: no repository, or no answer.\n".into(),
    };
    text += &match &contents.uncommitted {
        Some(files) => listing("Uncommitted", files, 500),
        None if contents.head.is_some() => "Uncommitted files are left out: git took too long.\n".into(),
        None => String::new(),
    };
    text += &listing("Edited, but not named in the handover", &contents.left_out, 800);
    text += &listing("Open todos", &history.todos, 500);
    text += &listing("Running at the handover", &history.running, 300);
    let command =
        |(command, succeeded): &(String, bool)| format!("{} `{command}`", if *succeeded { "passed" } else { "FAILED" });
    text += &listing("Last commands", &history.latest_commands.iter().map(command).collect::<Vec<_>>(), 400);
    text.extend(history.plan.as_deref().map(|plan| format!("Plan: {}\n", secrets::plan_path(plan))));
    text +=
        &format!("The earlier session's transcript: {}\n", secrets::clip(&contents.transcript.to_string_lossy(), 300));

    text.extend(
        contents.first_prompt.map(|prompt| format!("The user's first prompt in this chain:\n{}", quoted(prompt))),
    );
    if !history.latest_prompts.is_empty() {
        let left_out = match contents.prompts_left_out {
            0 => String::new(),
            count => format!(" ({count} earlier ones are left out)"),
        };
        let prompts: Vec<_> = history.latest_prompts.iter().map(|prompt| quoted(prompt)).collect();
        text += &format!("The user's latest prompts, oldest first{left_out}:\n{}", prompts.join("\n"));
    }
    // Quoting can triple a prompt that is all line ends.
    match text.char_indices().nth(MAX_CHARS - 40) {
        Some((end, _)) => format!("{} [cut: the appendix is full]\n", &text[..end]),
        None => text,
    }
}

/// One line with as many items as fit the room, and the count of the others. With no items, nothing.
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
        more => format!("{label}: {}; and {more} more, left out\n", shown.join("; ")),
    }
}
