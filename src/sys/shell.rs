//! Commands for the user or the agent to run: for PowerShell on Windows, and for a POSIX shell elsewhere.

use std::path::Path;

use crate::paths;

/// The command that runs this program.
pub fn own_command() -> String {
    let Ok(path) = std::env::current_exe() else { return "rotate".into() };
    // With slashes, a path that needs no quotes runs in Git Bash too.
    let program = word(&paths::with_slashes(&path.to_string_lossy()));
    if cfg!(windows) && program.starts_with('\'') { format!("& {program}") } else { program }
}

/// Quotes a text as one word, if it needs quotes.
pub fn word(text: &str) -> String {
    if cfg!(windows) { powershell_word(text) } else { shlex::try_quote(text).unwrap_or_default().into_owned() }
}

pub fn path(path: &Path) -> String {
    word(&path.to_string_lossy())
}

/// The command that lets only this user use a file or a folder.
pub fn make_private(place: &Path) -> String {
    let quoted = path(place);
    if cfg!(windows) {
        let inherited = if place.is_dir() { "(OI)(CI)" } else { "" };
        format!("icacls {quoted} /reset; icacls {quoted} /inheritance:r /grant:r \"$(whoami):{inherited}F\"")
    } else {
        let mode = if place.is_dir() { 700 } else { 600 };
        format!("chmod {mode} {quoted}")
    }
}

/// The command that lets this user write in a folder and in all that it holds.
pub fn make_writable(folder: &Path) -> String {
    let quoted = path(folder);
    if cfg!(windows) {
        format!("icacls {quoted} /t /grant:r \"$(whoami):(OI)(CI)F\"")
    } else {
        format!("chmod -R u+rwX {quoted}")
    }
}

fn powershell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/\\:._-@".contains(c);
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(is_plain) {
        return text.to_owned();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        // A quote is escaped by doubling it, and PowerShell takes curly quotes for plain ones.
        if "'‘’‚‛".contains(c) {
            escaped.push(c);
        }
        escaped.push(c);
    }
    format!("'{escaped}'")
}
