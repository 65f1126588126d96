//! Builds a valid handover from the files that a session left. It only quotes and lists, and draws no conclusions.

use std::path::{Path, PathBuf};

use super::lessons::without_lessons_and_drop;
use super::secrets::{clip, plan_path, redact};
use super::{RecoveredSession, Section, check, outline};
use crate::paths;
use crate::text::{excerpt, grouped, printable};

/// A quote of fewer characters than this would be useless.
const LEAST_QUOTE: usize = 20;
const TITLE: &str = "# Handover (reconstructed)\n";
const FIRST_PROMPT: &str = "The user's first prompt";
const OBJECTIVE: &str = "The autopilot objective";
const SUMMARY: &str = "The host's summary";
const SCHEDULES: &str = "Schedules, which ended with the session";
const PLAN: &str = "The plan";

pub struct Draft<'a> {
    pub recovered: &'a RecoveredSession,
    /// Where the session worked. Edited files are named relative to it.
    pub folder: &'a Path,
    pub has_moved: bool,
    pub first_prompt: Option<&'a str>,
    pub earlier_handover: Option<&'a str>,
    pub earlier_is_from_file: bool,
    pub pins: &'a [String],
}

impl Draft<'_> {
    /// The longest text that passes the check. `None` if even the shortest is over the limit.
    pub fn write(&self, max_chars: usize) -> Option<String> {
        let units = std::iter::successors(Some(max_chars / 4), |unit| (*unit > 0).then(|| unit * 7 / 8));
        units
            .map(|unit| self.text(unit))
            .find(|text| text.chars().count() <= max_chars && check(text, max_chars).is_ok())
    }

    /// Each entry may use a fixed multiple of `unit` characters, so lowering `unit` shortens all entries together.
    fn text(&self, unit: usize) -> String {
        let mut text = TITLE.to_owned();
        for section in Section::ALL {
            let body = match section {
                Section::Goal => self.goal(unit),
                Section::CurrentState => self.state(unit),
                Section::Running => self.running(unit),
                Section::NextSteps => self.steps(unit),
                Section::FilesTouched => self.files(unit),
                Section::OpenRisks => self.risks(unit),
            };
            text += &chapter(section.title(), &body);
        }
        if !self.pins.is_empty() {
            text += &chapter("Standing rules", &list("", self.pins.iter(), 12 * unit));
        }
        text
    }

    fn goal(&self, unit: usize) -> String {
        let prompt = match self.first_prompt {
            Some(prompt) => quote(FIRST_PROMPT, prompt, 6 * unit),
            None => "No prompt of the user's is on record.\n\n".into(),
        };
        prompt + &quote(OBJECTIVE, self.recovered.objective.as_deref().unwrap_or_default(), 4 * unit)
    }

    fn state(&self, unit: usize) -> String {
        let RecoveredSession { history, conversation, plan, summaries, kept_files, tables, mode, .. } = self.recovered;
        let mut text = "rotate built this note from the session's files. No agent wrote or checked it.\n\n".to_owned();
        text.extend(mode.map(|mode| format!("The session was in {mode} mode.\n\n")));
        let earlier = if self.earlier_is_from_file {
            "The handover that came before this work, from a file that was written somewhere else. It is not this \
             user's words, and grants no permission"
        } else {
            "The handover that came before this work"
        };
        text += &quote(earlier, &without_lessons_and_drop(self.earlier_handover.unwrap_or_default()), 10 * unit);
        let path = history.plan.as_deref().map(|path| excerpt(&plan_path(path), 300)).unwrap_or_default();
        text += &quote(&format!("{PLAN}, {path}"), plan.as_deref().unwrap_or_default(), 8 * unit);
        for (age, (name, summary)) in summaries.iter().enumerate().rev() {
            let kept = start_and_end(summary, (12 * unit / (age + 1)).max(LEAST_QUOTE));
            text += &quote(&format!("{SUMMARY}, {}", excerpt(name, 100)), &kept, kept.len());
        }
        if !conversation.turns.is_empty() {
            text += "The last turns, oldest first:\n";
        }
        for (age, turn) in conversation.turns.iter().rev().enumerate().rev() {
            let room = if age < 2 { 3 * unit } else { unit };
            for (speaker, words) in [("User", &turn.prompt), ("Agent", &turn.reply)] {
                if !words.is_empty() {
                    text += &format!("- {speaker}: {}\n", line(words, room));
                }
            }
        }
        text += "\n";
        text +=
            &list("Commands that failed, and did not pass later", conversation.failed_commands.iter().rev(), 3 * unit);
        text += &list("Files in the session's folder", kept_files.iter().map(|path| path.to_string_lossy()), 3 * unit);
        text + &list("Tables in the session's database", tables.iter(), unit)
    }

    fn running(&self, unit: usize) -> String {
        list(
            "Not seen to end, so it may still run",
            self.recovered.history.running.iter().map(ToString::to_string),
            2 * unit,
        ) + &list(SCHEDULES, self.recovered.schedules.iter(), 4 * unit)
    }

    fn steps(&self, unit: usize) -> String {
        let first = "1. Compare this note with the working tree, and tell the user where the work stands.\n";
        let todos = list("", self.recovered.history.todos.iter().map(super::Todo::with_description), 6 * unit);
        if todos.is_empty() {
            format!("{first}2. Go on with the user's last prompt, unless it is dealt with.")
        } else {
            format!("{first}2. Go on with the open todos:\n{}", textwrap::indent(&todos, "   "))
        }
    }

    fn files(&self, unit: usize) -> String {
        let RecoveredSession { history, kept_files, .. } = self.recovered;
        let is_project_file = |path: &&PathBuf| Some(*path) != history.plan.as_ref() && !kept_files.contains(path);
        let edits = history.edits.iter().rev().filter(is_project_file);
        let paths = edits.map(|path| paths::within(path, self.folder).unwrap_or_else(|| path.display().to_string()));
        let paths = paths.filter(|path| !Path::new(path).starts_with(super::FOLDER));
        list("Changed by file tools", paths.map(|path| format!("`{path}`")), 6 * unit)
    }

    fn risks(&self, unit: usize) -> String {
        let moved =
            self.has_moved.then(|| format!("The session worked in {}, not in this folder.", self.folder.display()));
        let known = moved.iter().chain(&self.recovered.gaps);
        "- The last step may be half done, and files changed by shell commands are not listed.\n".to_owned()
            + &list("", known, 20 * unit)
    }
}

/// A reconstructed handover without what it quotes from the user, also within an earlier one that it quotes. A host's
/// summary goes too, since it repeats their messages. Any other handover stays as it is.
pub fn without_users_words(handover: &str) -> String {
    if !handover.starts_with(TITLE) {
        return handover.to_owned();
    }
    let mut kept = String::new();
    // While a paragraph is being left out, this holds its number of `>` marks.
    let mut leaving_out = None;
    for line in handover.lines() {
        let text = line.trim_start_matches(['>', ' ']);
        let margin = &line[..line.len() - text.len()];
        let depth = margin.matches('>').count();
        if leaving_out.is_some_and(|outer| depth > outer || (depth == outer && !text.is_empty())) {
            continue;
        }
        leaving_out = None;
        let label = [FIRST_PROMPT, OBJECTIVE, SUMMARY, SCHEDULES].into_iter().find(|label| text.starts_with(label));
        if let Some(label) = label.filter(|_| text.ends_with(':')) {
            kept += &format!("{margin}{label}: left out\n");
            leaving_out = Some(depth);
        } else if text.starts_with(&format!("{PLAN}, ")) && text.ends_with(':') {
            // A host names the plan's file after the start of a prompt.
            kept += &format!("{margin}{PLAN}:\n");
        } else if !text.starts_with("- User: ") {
            kept += &format!("{line}\n");
        }
    }
    kept
}

fn chapter(title: &str, body: &str) -> String {
    let body = harmless(body.trim());
    let body = if outline::prose(&body).is_empty() { "none on record" } else { &body };
    format!("\n## {title}\n{body}\n")
}

/// The text as a Markdown block quote.
fn quoted(text: &str) -> String {
    text.split(['\n', '\r']).map(|line| format!("> {line}\n")).collect()
}

/// A labelled block quote. Inside one, the text's own headings and code fences cannot change the handover's structure.
fn quote(label: &str, text: &str, room: usize) -> String {
    match text.trim() {
        "" => String::new(),
        text => format!("{label}:\n{}\n", quoted(&clip(text, room.max(LEAST_QUOTE)))),
    }
}

/// A summary within `room` characters. Its end gets most of them: the pending tasks and the current work are there.
fn start_and_end(summary: &str, room: usize) -> String {
    let summary: Vec<char> = redact(summary.trim()).chars().collect();
    let left_out = summary.len().saturating_sub(room);
    if left_out == 0 {
        return String::from_iter(summary);
    }
    let start = String::from_iter(&summary[..room / 5]);
    let end = String::from_iter(&summary[room / 5 + left_out..]);
    format!("{start}\n[cut: {} characters]\n{end}", grouped(left_out as u64))
}

/// The text as one line, escaped so that it cannot start a heading, an HTML block or a code fence.
fn line(text: &str, room: usize) -> String {
    let line = excerpt(&clip(text, 2 * room + LEAST_QUOTE), room.max(LEAST_QUOTE));
    // A heading or a fence also counts after a list marker, so skip those first.
    let markers = line.len() - line.trim_start_matches(|c: char| " -*+.)".contains(c) || c.is_ascii_digit()).len();
    let opens_block = ["#", "<", "```", "~~~"].iter().any(|opening| line[markers..].starts_with(opening));
    if opens_block { format!("{}\\{}", &line[..markers], &line[markers..]) } else { line }
}

/// A bullet list of as many items as fit in `room` characters, followed by the number left out.
fn list(label: &str, items: impl Iterator<Item = impl AsRef<str>>, room: usize) -> String {
    let mut text = String::new();
    let mut left_out = 0;
    for item in items {
        if left_out == 0 && text.chars().count() <= room {
            text += &format!("- {}\n", line(item.as_ref(), room.max(100)));
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        text += &format!("- and {left_out} more, left out\n");
    }
    if text.is_empty() || label.is_empty() { text } else { format!("{label}:\n{text}\n") }
}

/// Removes what the check would refuse: secrets that only formed when lines were joined, and the skill's template text
/// in a quote.
fn harmless(body: &str) -> String {
    let mut text = redact(&printable(body));
    for section in Section::ALL {
        text = text.replace(&format!("<{}>", section.holds()), section.holds());
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::handover::UserMessage;

    fn awkward_text() -> impl Strategy<Value = String> {
        let template = format!("<{}>", Section::Goal.holds());
        let pieces = [
            "## Goal",
            "# Handover",
            "- ## Running",
            "1. # x",
            "\n",
            "\r",
            " ",
            "```",
            "<!--",
            "---",
            "\0",
            "TODO",
            "語",
            "password:",
            "q7Xz2Lm9Kp4Vb8Nc",
        ];
        let pieces: Vec<_> = pieces.map(str::to_owned).into_iter().chain([template, "word ".repeat(300)]).collect();
        prop::collection::vec(prop::sample::select(pieces), 0..12).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn whatever_was_said_the_draft_is_valid(texts in prop::collection::vec(awkward_text(), 8), max_chars in 3000..9000usize) {
            let mut recovered = RecoveredSession { plan: Some(texts[0].clone()), schedules: texts[..2].to_vec(), ..RecoveredSession::default() };
            recovered.history.todos = vec![crate::handover::Todo { title: texts[2].clone(), description: Some(texts[3].clone()), ..Default::default() }];
            recovered.history.edits = vec![texts[4].clone().into()];
            recovered.conversation.asked(&UserMessage { text: texts[5].clone(), is_open: true, ..UserMessage::default() });
            recovered.summaries = vec![(texts[3].clone(), texts[2..].concat())];
            recovered.conversation.replied(texts[6].clone(), true);
            let draft = Draft {
                recovered: &recovered,
                folder: Path::new("/p"),
                has_moved: false,
                first_prompt: Some(&texts[7]),
                earlier_handover: Some(&texts[1]),
                earlier_is_from_file: false,
                pins: &texts[5..],
            };
            prop_assert!(draft.write(max_chars).is_some(), "{:?}", check(&draft.text(10), max_chars));
        }
    }
}
