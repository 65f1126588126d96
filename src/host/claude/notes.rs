//! Claude Code's own notes to the model: the environment, the language, its lists, a folder's rules and the like. After
//! a swap it sends them again only with the second request. So the mod restates them in the first, and leaves the
//! host's repeats out.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::kinds::is_write;
use super::row::Row;
use crate::handover::{FILE_PREFIX, secrets};
use crate::host::wire::{Text, millis, parse_line, parse_raw};
use crate::paths;
use crate::sys::{files, lines};

/// Each note of these types takes the place of the one before it.
const SETTINGS: &[&str] = &["environment", "model", "language", "output_style_instructions", "sandbox_instructions"];
/// Later notes of these types only say what has changed.
const LISTS: &[&str] = &["skill_listing", "agent_listing_delta", "deferred_tools_delta", "mcp_instructions_delta"];
/// Later notes of this type are short reminders of the first.
const AUTO_MODE: &str = "auto_mode";
const RULES: &str = "nested_memory";
/// The host's compaction names the session's subagents, and where each task's output is. This note is rotate's own.
const TASKS: &str = "tasks";
const NEWEST_SUBAGENTS: usize = 10;
const DESCRIPTION_CHARS: usize = 80;
/// The host's compaction restores the rules for this many of the files that were last read or written.
const RECENT_FILES: usize = 5;
/// Stands before a restated note's type, so that the next swap can tell the notes apart.
const LABEL: &str = "Claude Code's note: ";

#[derive(Clone, Serialize)]
struct Note {
    r#type: String,
    text: String,
    /// The file that a folder's rules are from.
    #[serde(skip)]
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NoteRow {
    attachment: Attachment,
    timestamp: Option<String>,
    #[serde(default)]
    rendered: Vec<Rendered>,
    text_rewritten: Option<Rewrite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    r#type: String,
    path: Option<PathBuf>,
    /// A hook's texts are a list here. Other types have other shapes.
    #[serde(default)]
    content: serde_json::Value,
    #[serde(default)]
    is_initial: bool,
    snapshot: Option<Environment>,
    #[serde(default)]
    changes: Vec<Change>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Environment {
    working_directory: String,
}

#[derive(Deserialize)]
struct Change {
    field: String,
    #[serde(default)]
    from: serde_json::Value,
}

#[derive(Deserialize)]
struct Rendered {
    content: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Rewrite {
    #[serde(default)]
    left_out: bool,
}

/// The result of a call that has started work in the background.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    #[serde(alias = "backgroundOutputPath")]
    output_file: PathBuf,
    agent_id: Option<String>,
    #[serde(default)]
    description: Text,
}

/// The reply to the mod: the notes, and each of them as it is to stand in the new context.
pub fn answer(payload: &[u8]) -> Result<String> {
    #[derive(Deserialize)]
    struct Payload {
        transcript_path: PathBuf,
    }
    let payload: Payload = serde_json::from_slice(payload)?;
    let notes = in_force(&payload.transcript_path);
    let context: Vec<_> = notes.iter().map(Note::restated).collect();
    Ok(format!("{}\n", json!({ "notes": notes, "context": context })))
}

fn in_force(transcript: &Path) -> Vec<Note> {
    let mut rows = Vec::new();
    let mut recent_files = Vec::new();
    let mut tasks = Vec::new();
    let needles = ["\"attachment\"", "_path\"", ".output\"", "\"compact_boundary\""];
    lines::find_last(transcript, &needles, |line| {
        let row = Row::parse(line).filter(|row| !row.is_sidechain)?;
        if row.r#type == "attachment" {
            rows.extend(parse_line::<NoteRow>(line));
        } else if row.r#type == "assistant" {
            add_files(&row, &mut recent_files);
        } else {
            tasks.extend(parse_raw::<Task>(row.tool_use_result));
        }
        (row.subtype == Some("compact_boundary")).then_some(())
    });
    let mut context = Context::default();
    for row in rows.into_iter().rev() {
        context.read(&row);
    }
    context.notes.retain(|note| note.applies_to(&recent_files));
    let earlier = context.restated.into_iter().find(|note| note.r#type == TASKS);
    context.notes.extend(note_on_tasks(&tasks, earlier));
    context.notes
}

/// `tasks` are the present context's, newest first.
fn note_on_tasks(tasks: &[Task], earlier: Option<Note>) -> Option<Note> {
    let Some(newest) = tasks.first() else { return earlier };
    let file = newest.output_file.with_file_name("<its id>.output");
    let mut lines = vec![format!("The output of a background shell or subagent is in {}", file.display())];
    lines.extend(tasks.iter().filter_map(Task::as_subagent));
    lines.extend(earlier.iter().flat_map(|note| note.text.lines().skip(1)).map(str::to_owned));
    lines.truncate(1 + NEWEST_SUBAGENTS);
    Some(Note { r#type: TASKS.into(), text: lines.join("\n"), path: None })
}

impl Task {
    fn as_subagent(&self) -> Option<String> {
        let description = secrets::clip(&self.description.0, DESCRIPTION_CHARS);
        Some(format!("Subagent {} was started for {description:?}.", self.agent_id.as_ref()?))
    }
}

fn add_files(row: &Row, recent_files: &mut Vec<PathBuf>) {
    #[derive(Deserialize)]
    struct Input {
        #[serde(alias = "notebook_path")]
        file_path: PathBuf,
    }
    for block in row.blocks() {
        if !block.name.is_some_and(|name| name == "Read" || is_write(&name)) {
            continue;
        }
        let Some(input) = parse_raw::<Input>(block.input) else { continue };
        let path = row.cwd.get().unwrap_or_default().join(input.file_path);
        let is_handover = paths::file_name(&path).starts_with(FILE_PREFIX);
        if recent_files.len() < RECENT_FILES && !is_handover && !recent_files.contains(&path) {
            recent_files.push(path);
        }
    }
}

/// What the host has told one context.
#[derive(Default)]
struct Context {
    notes: Vec<Note>,
    /// What the context began with. Such a note counts only once the host has repeated it, since it may have lapsed.
    restated: Vec<Note>,
}

impl Context {
    fn read(&mut self, row: &NoteRow) {
        let attachment = &row.attachment;
        let kind = attachment.r#type.as_str();
        if kind == "hook_additional_context" {
            let texts = attachment.content.as_array().into_iter().flatten();
            self.restated.extend(texts.filter_map(|text| Note::from_restated(text.as_str()?)));
            return;
        }
        if kind == "auto_mode_exit" {
            self.notes.retain(|note| note.r#type != AUTO_MODE);
            return;
        }
        let is_standing = SETTINGS.contains(&kind) || LISTS.contains(&kind) || kind == AUTO_MODE || kind == RULES;
        if !is_standing || row.has_outdated_rules() {
            return;
        }
        let Some(text) = self.text_of(row) else { return };
        let earlier = self.notes.iter_mut().find(|note| note.r#type == kind && note.path == attachment.path);
        match earlier {
            Some(note) => note.update(attachment, text),
            None => self.notes.push(Note { r#type: kind.into(), text, path: attachment.path.clone() }),
        }
    }

    /// The host stores no text for a repeat that the mod has left out.
    fn text_of(&self, row: &NoteRow) -> Option<String> {
        if row.text_rewritten.as_ref().is_some_and(|rewrite| rewrite.left_out) {
            return self
                .restated
                .iter()
                .find(|note| note.is_repeated_by(&row.attachment))
                .map(|note| note.text.clone());
        }
        let texts: Vec<_> = row.rendered.iter().map(Rendered::text).collect();
        (!texts.is_empty()).then(|| texts.join("\n"))
    }
}

impl NoteRow {
    /// The host loads such rules afresh when a file in their folder is next read.
    fn has_outdated_rules(&self) -> bool {
        let Some(path) = &self.attachment.path else { return false };
        let Some(modified) = files::modified(path) else { return true };
        millis(self.timestamp.as_deref()).is_some_and(|loaded| modified > loaded)
    }
}

impl Rendered {
    fn text(&self) -> &str {
        let framed = self.content.0.as_str();
        let text =
            framed.strip_prefix("<system-reminder>\n").and_then(|rest| rest.strip_suffix("\n</system-reminder>"));
        text.unwrap_or(framed)
    }
}

impl Note {
    fn restated(&self) -> String {
        format!("{LABEL}{}\n{}\n", self.r#type, self.text)
    }

    fn from_restated(restated: &str) -> Option<Self> {
        let (kind, text) = restated.strip_prefix(LABEL)?.strip_suffix('\n')?.split_once('\n')?;
        Some(Self { r#type: kind.into(), text: text.into(), path: None })
    }

    fn is_repeated_by(&self, attachment: &Attachment) -> bool {
        let heading = self.text.lines().next().unwrap_or_default();
        let names_the_file = attachment.path.as_ref().is_none_or(|path| heading.contains(&*path.to_string_lossy()));
        self.r#type == attachment.r#type && names_the_file
    }

    fn update(&mut self, attachment: &Attachment, text: String) {
        if !attachment.changes.is_empty() {
            self.change_environment(attachment, &text);
        } else if LISTS.contains(&self.r#type.as_str()) && !attachment.is_initial {
            self.add(&text);
        } else if self.r#type != AUTO_MODE {
            self.text = text;
        }
    }

    /// A new working folder goes into the old text, which then reads as the host will repeat it.
    fn change_environment(&mut self, attachment: &Attachment, update: &str) {
        let moved = attachment.changes.iter().find(|change| change.field == "workingDirectory");
        if let Some(from) = moved.and_then(|change| change.from.as_str())
            && let Some(now) = &attachment.snapshot
            && attachment.changes.len() == 1
            && !self.text.contains(update.lines().next().unwrap_or_default())
            && let Some((before, after)) = self.text.split_once(&format!(": {from}\n"))
        {
            self.text = format!("{before}: {}\n{after}", now.working_directory);
        } else {
            self.add(update);
        }
    }

    fn add(&mut self, text: &str) {
        self.text = format!("{}\n\n{text}", self.text);
    }

    /// Only a `CLAUDE.md` or the like shows by its place which files it is for. All other notes are kept.
    fn applies_to(&self, files: &[PathBuf]) -> bool {
        let Some(path) = &self.path else { return true };
        let is_for_folder = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"].iter().any(|name| path.ends_with(name));
        let folder = path.ancestors().skip(1).find(|folder| !folder.ends_with(".claude")).unwrap_or(path);
        !is_for_folder || files.iter().any(|file| file.starts_with(folder))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::Value;

    use super::*;

    fn sent(attachment: Value, text: &str) -> Value {
        let rendered = json!([{ "content": format!("<system-reminder>\n{text}\n</system-reminder>") }]);
        json!({ "type": "attachment", "attachment": attachment, "rendered": rendered, "timestamp": "2999-01-01T00:00:00Z" })
    }

    fn note(kind: &str, text: &str) -> Value {
        sent(json!({ "type": kind }), text)
    }

    fn read_of(path: &Path) -> Value {
        let call = json!({ "type": "tool_use", "name": "Read", "input": { "file_path": path } });
        json!({ "type": "assistant", "message": { "content": [call] } })
    }

    fn texts_after(rows: &[Value]) -> Vec<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        let lines: Vec<_> = rows.iter().map(Value::to_string).collect();
        fs::write(&file, lines.join("\n")).unwrap();
        in_force(file.path()).into_iter().map(|note| note.text).collect()
    }

    #[test]
    fn a_setting_is_replaced_a_list_grows_and_auto_mode_ends() {
        let rows = [
            note("model", "Before the compaction"),
            json!({ "type": "system", "subtype": "compact_boundary" }),
            note("language", "Finnish"),
            note("skill_listing", "- one"),
            note("auto_mode", "In full"),
            note("todo_reminder", "Only for that moment"),
            note("language", "Welsh"),
            note("skill_listing", "- two"),
            note("auto_mode", "In short"),
            note("auto_mode_exit", "Over"),
            sent(json!({ "type": "skill_listing", "isInitial": true }), "- three"),
        ];
        assert_eq!(texts_after(&rows[..9]), ["Welsh", "- one\n\n- two", "In full"]);
        assert_eq!(texts_after(&rows), ["Welsh", "- three"]);
    }

    #[test]
    fn a_restated_note_lasts_only_if_the_host_repeats_it() {
        let restated = [("language", "Finnish"), ("mcp_instructions_delta", "Gone"), ("skill_listing", "- old")];
        let restated =
            restated.map(|(kind, text)| Note { r#type: kind.into(), text: text.into(), path: None }.restated());
        let rows = [
            sent(json!({ "type": "hook_additional_context", "content": restated }), "All three"),
            json!({ "type": "attachment", "attachment": { "type": "language" }, "textRewritten": { "leftOut": true } }),
            note("skill_listing", "- new"),
        ];
        assert_eq!(texts_after(&rows), ["Finnish", "- new"]);
    }

    #[test]
    fn the_newest_working_folder_is_the_last_one_named() {
        let moved = |from: &str, to: &str, others: &[Value]| {
            let changes = [&[json!({ "field": "workingDirectory", "from": from })], others].concat();
            let change = json!({ "type": "environment", "snapshot": { "workingDirectory": to }, "changes": changes });
            sent(change, &format!("# Update\nFolder: {to}\n"))
        };
        let rows = [
            note("environment", "# Environment\nFolder: /a\n"),
            moved("/a", "/b", &[]),
            moved("/b", "/tree", &[json!({ "field": "isWorktree" })]),
            moved("/tree", "/tree/c", &[]),
        ];
        assert_eq!(texts_after(&rows[..2]), ["# Environment\nFolder: /b\n"]);
        assert!(texts_after(&rows)[0].ends_with("Folder: /tree\n\n\n# Update\nFolder: /tree/c\n"));
    }

    #[test]
    fn rules_are_kept_for_the_last_files_unless_they_have_changed() {
        let project = tempfile::tempdir().unwrap();
        let mut rows = Vec::new();
        for name in ["left", "edited", "deleted", "one", "two", "three"] {
            let path = project.path().join(name).join("CLAUDE.md");
            files::make_parent(&path).unwrap();
            fs::write(&path, name).unwrap();
            rows.push(read_of(&path.with_file_name("code")));
            rows.push(sent(json!({ "type": RULES, "path": path }), name));
        }
        rows[3]["timestamp"] = "2001-01-01T00:00:00Z".into();
        fs::remove_file(project.path().join("deleted/CLAUDE.md")).unwrap();
        assert_eq!(texts_after(&rows), ["one", "two", "three"]);
    }
}
