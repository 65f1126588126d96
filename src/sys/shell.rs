//! Commands for the user or the agent to run: for PowerShell on Windows, and for a POSIX shell elsewhere.

use std::path::Path;

use crate::paths;

/// How to run this program.
pub fn own_command() -> String {
    let Ok(path) = std::env::current_exe() else { return "rotate".into() };
    // With slashes, a path that needs no quotes runs in Git Bash too.
    let program = word(&paths::with_slashes(&path.to_string_lossy()));
    if cfg!(windows) && program.starts_with('\'') { format!("& {program}") } else { program }
}

pub fn word(text: &str) -> String {
    if cfg!(windows) { powershell_word(text) } else { shlex::try_quote(text).unwrap_or_default().into_owned() }
}

pub fn path(path: &Path) -> String {
    word(&path.to_string_lossy())
}

/// The command that lets only this user use a file or a folder.
pub fn make_private(place: &Path) -> String {
    match (cfg!(windows), place.is_dir()) {
        (true, is_folder) => {
            let (place, inherited) = (path(place), if is_folder { "(OI)(CI)" } else { "" });
            format!("icacls {place} /reset; icacls {place} /inheritance:r /grant:r \"$(whoami):{inherited}F\"")
        }
        (false, true) => format!("chmod 700 {}", path(place)),
        (false, false) => format!("chmod 600 {}", path(place)),
    }
}

/// The command that lets this user write in a folder and in all that it holds.
pub fn make_writable(folder: &Path) -> String {
    match cfg!(windows) {
        true => format!("icacls {} /t /grant:r \"$(whoami):(OI)(CI)F\"", path(folder)),
        false => format!("chmod -R u+rwX {}", path(folder)),
    }
}

fn powershell_word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/\\:._-@".contains(c);
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.chars().all(is_plain) {
        return text.to_owned();
    }
    // PowerShell takes curly quotes for plain ones.
    let copies = |c: char| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
    format!("'{}'", text.chars().flat_map(copies).collect::<String>())
}
