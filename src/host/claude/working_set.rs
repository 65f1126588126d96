//! What Claude Code's tools and messages mean for the working set.

use std::path::PathBuf;

use super::kinds::{is_report, is_write};
use super::row::Row;
use super::{Claude, history};
use crate::host::history::CallResult;
use crate::host::items::{ToolCall, ToolResult};
use crate::host::wire::has;
use crate::host::work_reader::{WorkReader, word_after};
use crate::sys::lines::finder;
use crate::text::between;
use crate::working_set::{Deed, Ending, Report};

impl WorkReader for Claude {
    fn summary_needle(&self) -> &'static str {
        "\"isCompactSummary\":true"
    }

    fn summary(&self, line: &[u8]) -> Option<String> {
        let row = Row::parse(line).filter(|row| row.is_compact_summary && !row.is_sidechain)?;
        Some(row.texts().concat())
    }

    fn deed(&self, call: &ToolCall, result: &str) -> Deed {
        let path = call.argument("file_path").or(call.argument("notebook_path")).map(PathBuf::from);
        let deed = match call.tool.as_str() {
            "Read" => path.map(Deed::Read),
            tool if is_write(tool) => path.map(|path| Deed::Edit(vec![path])),
            "Bash" | "PowerShell" => call.argument("command").map(|command| Deed::Run(command.to_owned())),
            // Older versions call it `Task`. A teammate goes by the name that it was given.
            "Agent" | "Task" => call.argument("description").map(|task| Deed::Delegate {
                id: word_after(result, "agentId: ").or(call.argument("name")).map(str::to_owned),
                task: task.to_owned(),
            }),
            "TaskOutput" if result.contains("<task_type>local_agent<") && result.contains("<status>completed<") => {
                call.argument("task_id").map(|id| Deed::Collect(id.to_owned()))
            }
            _ => None,
        };
        deed.unwrap_or(Deed::Other)
    }

    fn ending(&self, line: &[u8], result: &ToolResult) -> Ending {
        match history::call_result(line) {
            CallResult::Succeeded if has(line, finder!("\"status\":\"teammate_spawned\"")) => Ending::Running,
            CallResult::Succeeded => Ending::Done,
            CallResult::Running(_) => Ending::Running,
            CallResult::Refused => Ending::Refused,
            CallResult::Failed => {
                let first_line = result.text.lines().next().unwrap_or_default();
                Ending::Exit(first_line.strip_prefix("Exit code ").and_then(|code| code.parse().ok()))
            }
        }
    }

    fn reports(&self, notice: &str) -> Vec<Report> {
        if is_report(notice) {
            return Vec::from_iter(subagents_report(notice));
        }
        notice.split("<teammate-message teammate_id=\"").skip(1).filter_map(teammates_report).collect()
    }
}

/// A shell that ends in the background sends such a notice too, with another summary.
fn subagents_report(notice: &str) -> Option<Report> {
    let task = between(notice, "<summary>Agent \"", "</summary>")?.rsplit_once('"')?.0;
    Some(Report { from: between(notice, "<task-id>", "<")?.to_owned(), task: Some(task.to_owned()) })
}

/// A message in JSON is the host's, and only says something such as that the teammate is idle.
fn teammates_report(after_opening: &str) -> Option<Report> {
    let (name, rest) = after_opening.split_once('"')?;
    let (_, message) = rest.split_once(">\n")?;
    (!message.starts_with("{\"type\":")).then(|| Report { from: name.to_owned(), task: None })
}
