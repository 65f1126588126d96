//! A home that has been worked in for months, and a chain that is in the middle of a leg.

use std::cell::{Cell, RefCell};
use std::fs;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::hooks;
use crate::sandbox::{Host, Sandbox, contents, set_modified, write};
use crate::session::Session;
use crate::transcripts::Repeatable;

// The usual size. Each is multiplied by the scale.
const SESSIONS: usize = 200;
const PROJECTS: usize = 10;
const LEGS: usize = 5;
const SKILLS: usize = 3;

/// About what a context of 100,000 to 200,000 tokens leaves in a transcript.
pub const LEG_BYTES: std::ops::Range<usize> = 500_000..1_500_000;
pub const EARLY_WORDS: &str = "Remember the quartz key 7f3a.";

/// Half of the stored sessions are this project's. Every fourth has left a handover, and every tenth has died.
pub fn with_stored_sessions(host: Host, scale: usize) -> Sandbox {
    let mut sandbox = Sandbox::new(host);
    sandbox.set("CLAUDE_ROTATE_MOD", "1");
    sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
    sandbox.set("ROTATE_MAX_ROTATIONS", "1000");
    let own = sandbox.project.clone();
    for number in 0..SESSIONS * scale {
        let other = sandbox.home.join(format!("project {}", number / 2 % (PROJECTS * scale)));
        fs::create_dir_all(&other).unwrap();
        sandbox = sandbox.in_project(if number % 2 == 0 { &own } else { &other });
        let session = sandbox.launch().prompted();
        session.append(session.recorded("session.jsonl"));
        if number / 2 % 4 == 0 {
            session.hand_over(&format!("Task {number}."));
        }
        if number / 2 % 10 != 1 {
            session.send(host.pick("SessionEnd-clear", "sessionEnd.clear-or-exit"), json!({}));
        }
        sandbox.close_terminals();
    }
    // Two months of work, the oldest first.
    let mut files = Vec::from_iter(contents(&sandbox.home).into_keys());
    files.sort_by_cached_key(|file| file.metadata().unwrap().modified().unwrap());
    let step = Duration::from_secs(60 * 24 * 60 * 60) / files.len() as u32;
    for (age, file) in files.iter().rev().enumerate() {
        set_modified(file, SystemTime::now() - step * age as u32).unwrap();
    }
    sandbox.in_project(&own)
}

/// The work that fills the legs: real sessions in turn, or else the recorded one.
pub struct Work<'a> {
    real: &'a [String],
    used: Cell<usize>,
    last_row: RefCell<Value>,
}

impl<'a> Work<'a> {
    pub fn new(real: &'a [String]) -> Self {
        Self { real, used: Cell::new(0), last_row: RefCell::default() }
    }

    /// Goes on with as much work as this many legs usually hold.
    pub fn add(&self, session: &Session, legs: usize) {
        session.grow(20_000).read();
        for _ in 0..legs {
            if self.real.is_empty() || session.host() == Host::Copilot {
                let recorded = session.recorded("session.jsonl");
                self.append(session, &recorded);
                // With Copilot's prompts in every copy, a leg would have far more than a person types.
                let work: String =
                    recorded.split_inclusive('\n').filter(|row| !row.contains("\"user.message\"")).collect();
                (1..LEG_BYTES.start.div_ceil(work.len())).for_each(|_| self.append(session, &work));
            } else {
                self.append(session, &self.real[self.used.get() % self.real.len()]);
            }
        }
        session.grow(40_000);
    }

    /// Makes the rows a part of this session's conversation.
    fn append(&self, session: &Session, rows: &str) {
        let mut rows = Repeatable::new(rows);
        let rows = String::from_utf8_lossy(rows.copy(self.used.replace(self.used.get() + 1)));
        let mut text = String::new();
        for mut row in rows.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
            if row["uuid"].is_string() && row["isSidechain"] != true {
                let before = self.last_row.replace(row["uuid"].clone());
                if row["parentUuid"].is_null() {
                    row["parentUuid"] = before;
                }
                row["sessionId"] = json!(session.id);
            }
            if row["timestamp"].is_string() {
                row["timestamp"] = json!(format!("{:.3}", Timestamp::now()));
            }
            text += &format!("{row}\n");
        }
        session.append(text);
    }
}

fn load_skill(session: &Session, number: usize) {
    let (name, text) = (format!("skill-{number}"), format!("Step of skill {number}: check it twice.\n").repeat(100));
    if session.host() == Host::Copilot {
        let skill = json!({ "name": name, "path": format!("/skills/{name}/SKILL.md"), "content": text });
        return session.log(json!({ "type": "skill.invoked", "data": skill }));
    }
    session.log_prompt(&format!("<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"));
    let content =
        json!([{ "type": "text", "text": format!("Base directory for this skill: /skills/{name}\n\n{text}") }]);
    session.log(json!({ "type": "user", "isSidechain": false, "isMeta": true, "message": { "content": content } }));
}

/// Its present leg is `scale` times as long as the others.
pub fn chain<'a>(sandbox: &'a Sandbox, work: &Work, scale: usize) -> Session<'a> {
    let session = sandbox.launch();
    hooks::join_extension(&session);
    session.prompt(EARLY_WORDS);
    write(&session.transcript().with_file_name("workspace.yaml"), format!("id: {}\n", session.id));
    session.log_prompt(EARLY_WORDS);
    (0..SKILLS * scale).for_each(|number| load_skill(&session, number));
    for leg in 1..LEGS * scale {
        work.add(&session, 1);
        let handover = hooks::handover(leg);
        hooks::check(&session, &handover);
        hooks::swap(&session, &handover);
    }
    work.add(&session, scale);
    session
}
