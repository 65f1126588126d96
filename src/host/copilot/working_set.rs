//! What Copilot's tools and messages mean for the working set.

use std::path::{Path, PathBuf};

use super::row::Row;
use super::{Copilot, tool, work};
use crate::host::items::{ToolCall, ToolResult};
use crate::host::work_reader::{WorkReader, word_after};
use crate::working_set::{Deed, Ending};

const IN_BACKGROUND: &str = "Agent started in background with agent_id: ";

impl WorkReader for Copilot {
    fn summary_needle(&self) -> &'static str {
        "\"session.compaction_complete\""
    }

    fn summary(&self, line: &[u8]) -> Option<String> {
        let row = Row::of_main_agent(line).filter(|row| row.r#type == "session.compaction_complete")?;
        row.data.content().map(str::to_owned)
    }

    fn deed(&self, call: &ToolCall, result: &str) -> Deed {
        let path = call.argument("path").map(PathBuf::from);
        let deed = match call.tool.as_str() {
            "view" => path.map(Deed::Read),
            "create" | "edit" => path.map(|path| Deed::Edit(vec![path])),
            "apply_patch" => call.arguments.first().map(|(_, patch)| Deed::Edit(patched_files(patch))),
            "bash" | "powershell" => call.argument("command").map(|command| Deed::Run(command.to_owned())),
            "task" => call.argument("description").map(|task| Deed::Delegate {
                id: word_after(result, IN_BACKGROUND).map(str::to_owned),
                task: task.to_owned(),
            }),
            "read_agent" if !result.starts_with("Agent is still running") => {
                call.argument("agent_id").map(|id| Deed::Collect(id.to_owned()))
            }
            _ => None,
        };
        deed.unwrap_or(Deed::Other)
    }

    fn own_output(&self, mut result: String) -> String {
        let last_line = result.trim_end().rfind('\n').map_or(0, |end| end + 1);
        if result[last_line..].starts_with("<shellId: ") {
            result.truncate(last_line);
        }
        result
    }

    /// The host reports success even for a command that fails, and gives the exit code in the result's last line.
    fn ending(&self, _line: &[u8], result: &ToolResult) -> Ending {
        let last_line = result.text.trim_end().lines().next_back().filter(|line| line.starts_with('<'));
        match last_line.and_then(|line| word_after(line, " with exit code ")) {
            _ if result.is_error => Ending::Refused,
            Some("0") => Ending::Done,
            Some(code) => Ending::Exit(code.parse().ok()),
            None if result.text.starts_with(IN_BACKGROUND) => Ending::Running,
            None if work::shell_left_running(&result.text).is_some() => Ending::Running,
            None => Ending::Done,
        }
    }
}

fn patched_files(patch: &str) -> Vec<PathBuf> {
    patch.lines().filter_map(|line| tool::patched_file(line, Path::new(""))).map(|file| file.path).collect()
}
