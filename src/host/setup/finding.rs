//! One result of a `rotate doctor` check. Its texts may quote other programs and their files, so all are redacted.

use serde::Serialize;

use crate::handover::secrets::{clip, redact};
use crate::host::adapter::Host;
use crate::sys::shell;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Ok,
    /// Worth knowing, but it does not make `doctor` fail.
    Note,
    Fault,
}

#[derive(Serialize)]
pub struct Finding {
    check: &'static str,
    host: Option<&'static str>,
    #[serde(skip)]
    host_title: Option<&'static str>,
    pub severity: Severity,
    message: String,
    remedy: Option<String>,
    /// A shell command that applies the remedy.
    command: Option<String>,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl AsRef<str>) -> Self {
        let message = clip(message.as_ref(), 1000).split_whitespace().collect::<Vec<_>>().join(" ");
        Self { check, host: None, host_title: None, severity: Severity::Ok, message, remedy: None, command: None }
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
        Self { host: Some(host.name()), host_title: Some(host.title()), ..self }
    }

    pub fn with_command(self, command: impl AsRef<str>) -> Self {
        Self { command: Some(redact(command.as_ref())), ..self }
    }

    /// Adds one of rotate's own commands. It names the program by its full path, because rotate may not be on PATH.
    pub fn with_rotate_command(self, arguments: &str) -> Self {
        self.with_command(format!("{} {arguments}", shell::own_command()))
    }

    pub fn text(&self) -> String {
        let label = match self.severity {
            Severity::Ok => "ok",
            Severity::Note => "note",
            Severity::Fault => "FAULT",
        };
        let host = self.host_title.map(|title| format!("{title}: ")).unwrap_or_default();
        let remedy = match (&self.remedy, &self.command) {
            (Some(remedy), Some(command)) => format!("\n       {remedy}:\n         {command}"),
            (Some(remedy), None) => format!("\n       {remedy}"),
            (None, _) => String::new(),
        };
        format!("{label:6} {host}{}{remedy}", self.message)
    }
}
