//! What the plugin adds to the size of a session that never uses it.

#[path = "../tests/messages.rs"]
mod messages;
#[path = "../tests/notes.rs"]
#[allow(dead_code)]
mod notes;
#[path = "../tests/hosts/rig/mod.rs"]
#[allow(dead_code, unused_imports)]
mod rig;

use std::fs;
use std::io::Write;
use std::process::ExitCode;

use rig::{Host, Rig};

/// The usual rule of thumb for English. No tokenizer of these models is public.
const CHARS_PER_TOKEN: usize = 4;
const MAX_SKILL_TOKENS: usize = 300;

fn without_skills(host: Host) -> Rig {
    let rig = Rig::installed(host);
    for folder in ["skills", "commands"].map(|name| rig.marketplace().join(name)) {
        fs::remove_dir_all(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
    }
    rig
}

fn main() -> ExitCode {
    let mut met = true;
    for host in Host::ALL {
        let first_request = |rig: Rig| rig.open(&[]).ask("Hello").body().chars().count();
        let [bare, hooks_only, whole] = [Rig::bare, without_skills, Rig::installed].map(|rig| first_request(rig(host)));
        let [skills, rest] = [whole - hooks_only, hooks_only.saturating_sub(bare)].map(|chars| chars / CHARS_PER_TOKEN);
        met &= skills < MAX_SKILL_TOKENS;
        let name = host.name();
        let line = format!("{name:8} skills: {skills} tokens (target: under {MAX_SKILL_TOKENS}); the rest: {rest}\n");
        std::io::stdout().write_all(line.as_bytes()).unwrap();
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
