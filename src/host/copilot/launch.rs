//! How this Copilot process was started. No hook payload gives this.

use std::path::{Path, PathBuf};

use crate::host::call::Launch;
use crate::paths::with_slashes;
use crate::sys::process::Process;

/// This variable is absent in print mode, unless it is inherited.
const LOADER_PID: &str = "COPILOT_LOADER_PID";

pub fn describe() -> Launch {
    let process = host_process();
    let prints = process.iter().flat_map(|process| &process.args).any(|arg| is_print_flag(arg));
    Launch {
        process,
        attended: !prints && std::env::var_os(LOADER_PID).is_some(),
        is_driven: false,
        chosen_window: None,
    }
}

fn is_print_flag(arg: &str) -> bool {
    arg == "-p" || arg == "--prompt" || arg.starts_with("--prompt=")
}

/// Copilot keeps a loader pid that it inherits, so two terminals can share one. So the hook's parent is tried first.
fn host_process() -> Option<Process> {
    let caller = Process::ancestors().take(3).find(|process| !is_go_between(process));
    caller.filter(|process| process.program_name().starts_with("copilot")).or_else(|| Process::named_by(LOADER_PID))
}

/// Whether the process is a hook's shell, or an extension.
fn is_go_between(process: &Process) -> bool {
    // An extension runs in the host's own program, so only its parent tells the two apart.
    let extensions_parent = std::env::var("COPILOT_EXTENSION_PARENT_PID").ok().and_then(|pid| pid.parse().ok());
    matches!(&*process.program_name(), "bash" | "sh" | "pwsh" | "powershell")
        || Some(process.parent) == extensions_parent
}

/// The folders given with `--plugin-dir`.
pub fn plugin_folders() -> Vec<PathBuf> {
    host_process().iter().flat_map(|process| process.option_values("--plugin-dir")).map(PathBuf::from).collect()
}

/// Whether a `--deny-tool` rule may cover the path. A hook's approval would override the rule.
pub fn denies_write(path: &Path) -> bool {
    let processes = [host_process(), Process::named_by(LOADER_PID)];
    let mut rules = processes.iter().flatten().flat_map(|process| process.option_values("--deny-tool"));
    rules.any(|value| std::iter::once(value).chain(value.split(',')).any(|rule| covers(rule.trim(), path)))
}

/// In doubt the rule counts as covering the path: each literal piece of its pattern only has to occur in the path.
fn covers(rule: &str, path: &Path) -> bool {
    let Some(pattern) = rule.strip_prefix("write(").and_then(|rest| rest.strip_suffix(')')) else {
        return rule == "write";
    };
    let path = with_slashes(&path.to_string_lossy()).to_lowercase();
    let pattern = with_slashes(pattern).to_lowercase();
    let is_wild = pattern.contains(['*', '?']);
    let mut pieces = pattern.split(['/', '*', '?']).filter(|piece| !matches!(*piece, "" | "." | ".." | "~"));
    pieces.all(|piece| if is_wild { path.contains(piece) } else { path.split('/').any(|name| name == piece) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deny_rules_cover_the_handover_only_where_they_could_match_it() {
        let path = Path::new("/p/.claude/rotation/handover-1.md");
        for rule in
            ["write", "write()", "write(handover-1.md)", "write(/p/.claude)", "write(*.md)", "write(./.claude/**)"]
        {
            assert!(covers(rule, path), "{rule}");
        }
        for rule in ["shell", "shell(write)", "write(.env)", "write(a)", "write(/q/.claude)", "write(*.rs)"] {
            assert!(!covers(rule, path), "{rule}");
        }
    }
}
