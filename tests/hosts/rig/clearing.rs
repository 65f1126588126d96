//! The rig for clearing without the user.

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value, json};

use super::{Call, Host, Request, Rig, real_tmux, text, write};
use crate::messages::{ANY, Expected, Message, assert_says};
use crate::notes::{delivered, note};

/// How a scenario wants its host cleared.
#[derive(Clone, Copy, PartialEq)]
pub enum Setup {
    /// What is left where no swap can be made: the mod's clear on Claude Code, and keys on Copilot.
    Default,
    /// Keys on both: Claude Code's mods are off.
    Keys,
    Respawn,
}

impl Rig {
    pub fn clearing(host: Host, setup: Setup) -> Self {
        Self::installed(host).set_to_clear(setup)
    }

    /// Gives the installed rotate a budget of 100,000 tokens, and a `tmux` before the real one that logs each call.
    pub fn set_to_clear(mut self, setup: Setup) -> Self {
        self.env.remove("ROTATE_AUTO_CLEAR");
        self.set("ROTATE_BUDGET_TOKENS", "100000");
        match setup {
            Setup::Default => self.turn_swaps_off(),
            Setup::Keys => {
                self.turn_swaps_off();
                self.turn_mods_off();
            }
            Setup::Respawn => self.set("ROTATE_CLEAR_WITH", "respawn"),
        }
        self.around_tmux("");
        self
    }

    /// With the host's own switch, so that rotate has to find out by itself.
    pub fn turn_swaps_off(&mut self) {
        match self.host {
            Host::Claude => self.set("DISABLE_AUTO_COMPACT", "1"),
            Host::Copilot => self.edit_json(&self.host.settings_file(self), |settings| {
                settings["extensions"]["mode"] = "disabled".into()
            }),
        }
    }

    /// Only a machine-wide policy turns mods off. To the plugin, that is a host that does not load its module.
    pub fn turn_mods_off(&self) {
        self.edit_json(&self.marketplace().join("hooks/hooks.json"), |hooks| hooks["modules"] = json!([]));
    }

    /// Has each of rotate's tmux calls run `script` first. There, `real "$@"` makes the call.
    pub fn around_tmux(&self, script: &str) {
        let (log, real) = (text(&self.scratch("tmux.log")), text(&real_tmux()));
        write_program(
            &self.scratch("bin/tmux"),
            &format!("echo \"$*\" >>{log}\nreal() {{ {real} \"$@\"; }}\n{script}\nreal \"$@\""),
        );
    }

    pub fn tmux_calls(&self) -> String {
        fs::read_to_string(self.scratch("tmux.log")).unwrap_or_default()
    }

    pub fn keys_sent(&self) -> usize {
        self.tmux_calls().matches("send-keys").count()
    }

    /// From now on the turn's last hook, having started the attempt, runs on while the returned file exists.
    pub fn slow_stop_hook(&self) -> PathBuf {
        let hold = self.scratch("hold");
        self.after_each_hook(&format!("case $3 in *Stop) while [ -e {} ]; do sleep 0.02; done; esac", text(&hold)));
        hold
    }

    /// Has the installed program run a script once it has done its own work.
    pub fn after_each_hook(&self, script: &str) {
        let program = self.marketplace().join("bin/rotate");
        fs::rename(&program, program.with_file_name("real")).unwrap();
        write_program(&program, &format!("\"${{0%/*}}/real\" \"$@\"\n{script}"));
    }

    /// Every attempt that `rotate status` shows, oldest first.
    pub fn attempts(&self) -> Vec<Value> {
        let sessions = self.rotate_json(&["status"]);
        let mut attempts: Vec<_> = sessions
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|session| session["attempts"].as_array().unwrap().clone())
            .collect();
        attempts.sort_by_key(|attempt| attempt["started_at_ms"].as_i64());
        attempts
    }

    /// Waits until the newest attempt reads so, and if it has ended, until no process of it is left.
    #[track_caller]
    pub fn await_attempt(&self, detail: impl Display) {
        let newest = || self.attempts().pop().filter(|attempt| detail.is_in(attempt["detail"].as_str().unwrap()));
        if self.until(&format!("an attempt that says \"{detail}\""), newest)["outcome"] != "open" {
            let jobs = format!("pgrep -f '^{}/.* job ' || true", text(self.folder.path()));
            self.until("the job to end", || self.sh(&jobs).is_empty().then_some(()));
        }
    }

    /// Works from a session's first request into the force band. Returns the request that has the guard's notice.
    #[track_caller]
    pub fn fill(&self, first: Request, tokens: u64) -> Request {
        first.at(20_000).call(self.read_call());
        self.request().at(tokens).call(self.read_call());
        let request = self.request();
        self.await_meter(tokens);
        request.call(self.read_call());
        let request = self.request();
        assert_says(&request.text(), "[rotate] ".followed_by(Message::Context.with("tokens", format!("8{ANY}"))));
        request
    }

    /// Writes the handover, and returns the request that has the check's answer.
    #[track_caller]
    pub fn write_handover(&self, request: Request, content: &str) -> Request {
        let path = request.handover_path();
        request.call(self.write_call(&path, content));
        self.request().has(Message::Valid)
    }

    /// Ends the turn as the check's answer asks, and returns when that was.
    pub fn end_turn(&self, answer: Request) -> Instant {
        let now = Instant::now();
        match Message::DeclareComplete.with("tool", "task_complete").is_in(&answer.news()) {
            true => answer.call(Call("task_complete", json!({ "summary": "Handed over" }))),
            false => answer.say("Handed over."),
        }
        now
    }

    /// The first request of the session that takes over, which holds the handover once and none of the old turns.
    #[track_caller]
    pub fn successor(&self, goal: &str) -> Request {
        let request = self.request();
        assert_eq!(delivered(&request.text()), [note(goal)], "in {}", request.text());
        assert_eq!(request.text(), request.news(), "the model has not spoken in this session");
        request
    }

    /// One whole rotation that the guard asks for. Rounds differ in their sizes and their handovers.
    #[track_caller]
    pub fn rotate_once(&self, first: Request, round: u64) -> Request {
        let goal = format!("Round {round}.");
        self.end_turn(self.write_handover(self.fill(first, 81_000 + round), &note(&goal)));
        self.successor(&goal)
    }

    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

pub fn write_program(path: &Path, script: &str) {
    let draft = path.with_extension("draft");
    write(&draft, &format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(&draft, fs::Permissions::from_mode(0o755)).unwrap();
    fs::rename(draft, path).unwrap();
}
