//! The subagents and shells that a Copilot session still has running.

use std::collections::BTreeMap;
use std::path::Path;

use super::row::Row;
use crate::host::transcript::each_in_effect;
use crate::rotation::BackgroundWork;
use crate::rotation::Origin;

/// How a shell tool's result says that the shell runs on, or has ended. Each is followed by the shell's id.
const RUNS_ON: [&str; 2] = ["<command started in background with shellId: ", "<command with shellId: "];
/// Such a shell outlives a clear.
const DETACHED: &str = "<command started in detached background with shellId: ";
const HAS_ENDED: [&str; 2] = ["<shellId: ", "<command with id: "];

/// The ids of what is still running, each with the offset of the line that says so.
#[derive(Default)]
pub struct Alive {
    subagents: BTreeMap<String, u64>,
    shells: BTreeMap<String, u64>,
    detached_shells: BTreeMap<String, u64>,
}

impl Alive {
    /// Each id, with the kind of work that it stands for.
    pub fn kinds(&self) -> impl Iterator<Item = (&String, &'static str)> {
        let shells = self.shells.keys().chain(self.detached_shells.keys()).map(|id| (id, "shell"));
        shells.chain(self.subagents.keys().map(|id| (id, "subagent")))
    }

    pub fn offsets(self) -> impl Iterator<Item = u64> {
        [self.subagents, self.shells, self.detached_shells].into_iter().flat_map(BTreeMap::into_values)
    }

    /// Takes in what a shell tool's result at this offset says of its shell.
    fn read_result(&mut self, result: &str, offset: u64) {
        let verdict = verdict(result);
        if let Some(id) = shell_id(verdict, &[DETACHED]) {
            self.detached_shells.insert(id.to_owned(), offset);
        }
        if let Some(id) = shell_id(verdict, &RUNS_ON)
            && !self.detached_shells.contains_key(id)
        {
            self.shells.insert(id.to_owned(), offset);
        }
        self.end_shell(shell_id(verdict, &HAS_ENDED));
    }

    fn end_shell(&mut self, id: Option<&str>) {
        if let Some(id) = id {
            self.shells.remove(id);
            self.detached_shells.remove(id);
        }
    }
}

pub fn running(transcript: &Path, origin: &Origin) -> BackgroundWork {
    let Alive { subagents, shells, .. } = alive(transcript, origin);
    BackgroundWork {
        has_subagents: !subagents.is_empty(),
        has_shells_that_clear_kills: !shells.is_empty(),
        surviving: Vec::new(),
    }
}

pub fn alive(transcript: &Path, origin: &Origin) -> Alive {
    let mut alive = Alive::default();
    let needles = ["\"subagent.", "shellId", "<command with id", "\"session.resume\""];
    each_in_effect(transcript, origin, &needles, |offset, line| {
        // Each hook's row repeats the tool's result.
        if line.starts_with(b"{\"type\":\"hook.") {
            return;
        }
        let line = String::from_utf8_lossy(line);
        let Some(Row { r#type, agent_id, data, .. }) = Row::parse(line.as_bytes()) else { return };
        match r#type {
            "subagent.started" => alive.subagents.extend(agent_id.map(|id| (id.to_owned(), offset))),
            "subagent.completed" | "subagent.failed" => alive.subagents.retain(|id, _| Some(id.as_str()) != agent_id),
            "system.notification" => alive.end_shell(data.kind.get().and_then(|kind| kind.shell_id).as_deref()),
            "tool.execution_complete" if agent_id.is_none() => alive.read_result(&data.result_text(), offset),
            "session.resume" => alive = Alive::default(),
            _ => {}
        }
    });
    alive
}

/// The id of the shell that runs on after the call with this result.
pub fn shell_left_running(result: &str) -> Option<&str> {
    let verdict = verdict(result);
    shell_id(verdict, &RUNS_ON).or_else(|| shell_id(verdict, &[DETACHED]))
}

/// The shell's own output comes first, so only the last line is the host's.
fn verdict(result: &str) -> &str {
    result.trim_end().lines().next_back().unwrap_or_default()
}

fn shell_id<'a>(verdict: &'a str, openings: &[&str]) -> Option<&'a str> {
    openings.iter().find_map(|opening| verdict.strip_prefix(opening)?.split([' ', '>']).next())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_shell_runs_from_its_start_to_any_of_its_ends() {
        let result =
            |text: &str| json!({ "type": "tool.execution_complete", "data": { "result": { "content": text } } });
        let started = result("<command started in background with shellId: 1>");
        let notice =
            json!({ "type": "system.notification", "data": { "kind": { "type": "shell_completed", "shellId": "1" } } });
        let guided = |text: &str| {
            result(&format!("{text}\n\nTool \"bash\" succeeded. Additional guidance from postToolUse hooks:\nMind it."))
        };
        for (lines, doomed) in [
            (vec![guided("<command started in background with shellId: 1>")], true),
            (vec![started.clone(), guided("\n<shellId: 1 completed with exit code 0>")], false),
            (vec![started.clone()], true),
            (vec![result("so far\n<command with shellId: 1 is still running after 30 seconds. More words.>")], true),
            (vec![result("<command started in detached background with shellId: 1>")], false),
            (vec![started.clone(), result("<command with id: 1 stopped>")], false),
            (vec![started.clone(), result("\n<shellId: 1 completed with exit code 0>")], false),
            (vec![started.clone(), result("\n<shellId: 11 completed with exit code 0>")], true),
            (vec![started.clone(), notice], false),
            (vec![started, json!({ "type": "session.resume", "data": {} })], false),
        ] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
            assert_eq!(running(file.path(), &Origin::default()).has_shells_that_clear_kills, doomed, "{lines:?}");
        }
    }
}
