//! Plays the part of Claude Code and the mod in the demo: writes a transcript, calls the hook entry and prints its replies.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use clap::builder::styling::{AnsiColor, Style};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::print_styled;
use crate::sys::{files, folders};
use crate::text::grouped;

const SESSION: &str = "a1f04c2e";
const WIDTH: usize = 84;

pub struct FakeHost {
    _folder: TempDir,
    home: PathBuf,
}

impl FakeHost {
    pub fn new() -> Result<Self> {
        let folder = files::private_temporary_folder().context("cannot make a temporary folder")?;
        let home = files::resolve(folder.path());
        // Give the project its own `.git`, in case the temporary folder is inside another repository.
        fs::create_dir_all(home.join("project/.git"))?;
        files::append(&home.join("project/src/import.rs"))?;
        Ok(Self { _folder: folder, home })
    }

    pub fn scene(&self, caption: &str) -> Result<()> {
        let bold = Style::new().bold();
        print_styled(&format!("\n{bold}{caption}{bold:#}"))
    }

    pub fn prompt(&self, text: &str) -> Result<()> {
        self.show("user", AnsiColor::Blue, text)?;
        self.hook("UserPromptSubmit", json!({ "prompt": text }))?;
        self.log(json!({ "type": "user", "message": { "content": text } }))
    }

    pub fn run_tests(&self, tokens: u64) -> Result<()> {
        self.show("agent", AnsiColor::Blue, &format!("runs the tests, at {} tokens", grouped(tokens)))?;
        self.log(
            json!({ "type": "assistant", "message": { "role": "assistant", "usage": { "input_tokens": tokens } } }),
        )?;
        let call = json!({ "tool_name": "Bash", "tool_input": { "command": "cargo test import" } });
        self.hook("PreToolUse", call.clone())?;
        self.hook("PostToolUse", call).map(drop)
    }

    /// Returns the new context, which is empty if the old one stays.
    pub fn write_handover(&self, action: &str, text: &str) -> Result<String> {
        self.show("agent", AnsiColor::Blue, action)?;
        let path = crate::paths::join(&self.home, &format!("project/.claude/rotation/handover-{SESSION}.md"));
        let call = json!({ "tool_name": "Write", "tool_input": { "file_path": path, "content": text } });
        self.hook("PreToolUse", call.clone())?;
        fs::write(path, text)?;
        self.hook("PostToolUse", call.clone())?;
        let reply = self.hook("ModCallsDone", json!({ "tool_calls": [call] }))?;
        let Some(delivery) = reply["swap"][0].as_str() else { return Ok(String::new()) };
        // rotate's own explanation and the appendix are left out to keep this short.
        self.show(
            "context",
            AnsiColor::Magenta,
            &delivery[delivery.find("<handover").unwrap_or(0)..delivery.find("<appendix").unwrap_or(delivery.len())],
        )?;
        self.hook("ModSwapped", json!({}))?;
        Ok(delivery.to_owned())
    }

    pub fn hook(&self, event: &str, mut payload: Value) -> Result<Value> {
        payload["session_id"] = SESSION.into();
        payload["transcript_path"] = json!(self.transcript());
        payload["cwd"] = json!(self.home.join("project"));
        payload["context_window"] = json!({ "context_window_size": 1_000_000 });
        let mut hook = Command::new(std::env::current_exe()?);
        hook.args(["hook", "claude", event]).env_clear();
        // Windows loads some of its own libraries through `SystemRoot`.
        hook.envs(["PATH", "SystemRoot"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        hook.env(folders::HOME_VARIABLE, &self.home).env("CLAUDE_PID", std::process::id().to_string());
        // The mod would set these.
        hook.env("CLAUDE_ROTATE_MOD", "1").env("CLAUDE_ROTATE_COMPACTS", "1");
        let mut child = hook.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        serde_json::to_writer(child.stdin.take().context("the hook takes no input")?, &payload)?;

        let reply: Value = serde_json::from_slice(&child.wait_with_output()?.stdout).unwrap_or_default();
        let context = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
        self.show("to agent", AnsiColor::Magenta, context.lines().next().unwrap_or_default())?;
        let message = reply["systemMessage"].as_str().or(reply["reason"].as_str()).unwrap_or_default();
        self.show("to user", AnsiColor::Green, message)?;
        Ok(reply)
    }

    fn log(&self, mut row: Value) -> Result<()> {
        row["isSidechain"] = false.into();
        // The row is stamped a millisecond ahead, so that it counts as later than the hook before it.
        row["timestamp"] = jiff::Timestamp::from_millisecond(crate::sys::now() + 1)?.to_string().into();
        Ok(writeln!(files::append(&self.transcript())?, "{row}")?)
    }

    fn transcript(&self) -> PathBuf {
        self.home.join(format!("{SESSION}.jsonl"))
    }

    fn show(&self, label: &str, colour: AnsiColor, text: &str) -> Result<()> {
        let style = colour.on_default();
        let text = text.replace(&*self.home.to_string_lossy(), "~");
        let options = textwrap::Options::new(WIDTH).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let lines = text.lines().flat_map(|line| textwrap::wrap(line, &options));
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        for (line, label) in lines.zip(labels) {
            print_styled(format!("{style}{label:>10} │{style:#} {line}").trim_end())?;
        }
        Ok(())
    }
}
