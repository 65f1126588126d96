//! The command line that starts Copilot again as it runs now, with a fresh session.

use anyhow::{Context, Result};

use super::workspace::Workspace;
use super::{Copilot, carry_over};
use crate::host::transcript::TurnReader;
use crate::rotation::{Mode, Session, SessionId};
use crate::sys::invocation::Invocation;
use crate::sys::process::Process;

/// Options that choose the session or what it starts with, and those that are set anew from its present state.
const REPLACED: [&str; 16] = [
    "-i",
    "--interactive",
    "-r",
    "--resume",
    "--continue",
    "--session-id",
    "--connect",
    "--attachment",
    "-n",
    "--name",
    "--agent",
    "--mode",
    "--plan",
    "--autopilot",
    "--allow-all",
    "--yolo",
];
/// Together these are allow-all, which the user may have turned off since.
const ALLOW_ALL_PARTS: [&str; 3] = ["--allow-all-tools", "--allow-all-paths", "--allow-all-urls"];

pub fn invocation(session: &Session, successor: &SessionId, seed: &str) -> Result<Invocation> {
    let process = session.process.as_ref().and_then(Process::find_again).context("the host has gone")?;
    let mut invocation = Invocation::of(process.pid).context("cannot tell how the host was started")?;
    // After `/restart` this variable names the old loader process, which the respawn kills.
    invocation.environment.retain(|(name, _)| name != "COPILOT_LOADER_PID");

    let workspace = Workspace::beside(&session.transcript);
    let name = if workspace.value("user_named") == true { workspace.text("name") } else { None };
    let mode = match Copilot.mode(&session.transcript) {
        Mode::Normal => "interactive",
        Mode::Plan => "plan",
        Mode::Autopilot => "autopilot",
    };
    invocation.args = kept_arguments(process.args.get(1..).unwrap_or_default());
    invocation.args.extend(name.map(|name| format!("--name={name}")));
    let found = carry_over::read(&session.transcript, &session.origin);
    invocation.args.extend(found.agent.map(|agent| format!("--agent={agent}")));
    invocation.args.extend(found.allows_all.then(|| "--allow-all".to_owned()));
    invocation.args.extend([
        format!("--mode={mode}"),
        format!("--session-id={successor}"),
        format!("--interactive={seed}"),
    ]);
    Ok(invocation)
}

fn kept_arguments(args: &[String]) -> Vec<String> {
    let has_all_parts = ALLOW_ALL_PARTS.iter().all(|part| args.iter().any(|arg| arg == part));
    let mut keeping = true;
    let mut kept = Vec::new();
    for arg in args {
        if let Some(option) = option_of(arg) {
            keeping = !(REPLACED.contains(&option) || (has_all_parts && ALLOW_ALL_PARTS.contains(&option)));
        }
        if keeping {
            kept.push(arg.clone());
        }
    }
    kept
}

/// The option's name without a value that is attached to it. `None` for an argument that is only a value.
fn option_of(arg: &str) -> Option<&str> {
    if arg.starts_with("--") {
        arg.split('=').next()
    } else {
        arg.starts_with('-').then(|| arg.get(..2).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_are_kept_and_the_old_sessions_options_are_not() {
        let kept = |line: &str| kept_arguments(&line.split(' ').map(str::to_owned).collect::<Vec<_>>()).join(" ");
        assert_eq!(
            kept("--deny-tool a b -i old --resume=1 --model m --yolo -nName --allow-all-paths --session-id 2"),
            "--deny-tool a b --model m --allow-all-paths"
        );
        assert_eq!(kept("--allow-all-tools --allow-all-paths --allow-all-urls --experimental"), "--experimental");
    }
}
