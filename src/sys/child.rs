//! Runs other programs, each with a time limit.

use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use wait_timeout::ChildExt;

/// Returns the program's standard output. If the program fails, the error holds everything that it printed.
pub fn output(command: &mut Command, limit: Duration) -> Result<String> {
    output_for(command, Stdio::null(), limit)
}

/// Like [`output`], for a program that reads `input`.
pub fn output_for(command: &mut Command, input: Stdio, limit: Duration) -> Result<String> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    // The output goes to files, because a pipe can fill up, or be held open by a grandchild.
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    command.stdin(input).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut child = command.spawn().with_context(|| format!("cannot run `{line}`"))?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        bail!("`{line}` did not end within {} s", limit.as_secs());
    };
    if !status.success() {
        let said = read_back(stdout)? + &read_back(stderr)?;
        return Err(anyhow!("{}", said.trim()).context(format!("`{line}` failed")));
    }
    read_back(stdout)
}

fn read_back(mut file: std::fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Starts this program again in the background. The child gets none of this process's streams, because the host would
/// wait until they close.
pub fn spawn_self(args: &[&str]) -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.spawn().map(drop).with_context(|| format!("cannot start `rotate {}`", args.join(" ")))
}
