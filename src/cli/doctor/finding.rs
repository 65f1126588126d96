//! One result of a check. Its texts quote other programs and their files, so each is redacted.

use serde::Serialize;

use crate::handover::secrets::{clip, redact};
use crate::host::{self, Host};
use crate::sys::child;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Ok,
    /// Worth knowing, and no reason to fail.
    Note,
    Fault,
}

#[derive(Serialize)]
pub struct Finding {
    check: &'static str,
    host: Option<&'static str>,
    pub severity: Severity,
    message: String,
    remedy: Option<String>,
    /// A shell command that carries the remedy out.
    command: Option<String>,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl AsRef<str>) -> Self {
        let message = clip(message.as_ref(), 1000).split_whitespace().collect::<Vec<_>>().join(" ");
        Self { check, host: None, severity: Severity::Ok, message, remedy: None, command: None }
    }

    pub fn fault(check: &'static str, message: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        Self { severity: Severity::Fault, remedy: Some(redact(remedy.as_ref())), ..Self::ok(check, message) }
    }

    pub fn note(check: &'static str, message: impl AsRef<str>, remedy: impl AsRef<str>) -> Self {
        Self::fault(check, message, remedy).only_a_note_if(true)
    }

    pub fn only_a_note_if(self, is_harmless: bool) -> Self {
        Self { severity: if is_harmless { Severity::Note } else { self.severity }, ..self }
    }

    pub fn on(self, host: &dyn Host) -> Self {
        Self { host: Some(host.name()), ..self }
    }

    pub fn by_running(self, command: impl Into<Option<String>>) -> Self {
        Self { command: command.into().as_deref().map(redact), ..self }
    }

    /// The command is one of rotate's own, which may not be on PATH.
    pub fn by_rotate(self, arguments: &str) -> Self {
        self.by_running(format!("{} {arguments}", child::own_command()))
    }

    pub fn text(&self) -> String {
        let label = match self.severity {
            Severity::Ok => "ok",
            Severity::Note => "note",
            Severity::Fault => "FAULT",
        };
        let host = self.host.and_then(host::named).map_or_else(String::new, |host| format!("{}: ", host.title()));
        let remedy = match (&self.remedy, &self.command) {
            (Some(remedy), Some(command)) => format!("\n       {remedy}:\n         {command}"),
            (Some(remedy), None) => format!("\n       {remedy}"),
            (None, _) => String::new(),
        };
        format!("{label:6} {host}{}{remedy}", self.message)
    }
}
