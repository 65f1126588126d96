//! What differs between the hosts: their set-up and their tools.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::model::SUBAGENT_PROMPT;
use super::{Call, Rig, text, write};

const API_KEY: &str = "made-up-key-for-the-scripted-model";

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Claude,
    Copilot,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Copilot];

    pub fn name(self) -> &'static str {
        self.pick("claude", "copilot")
    }

    pub fn pick<T>(self, claude: T, copilot: T) -> T {
        if self == Self::Claude { claude } else { copilot }
    }

    pub fn program(self) -> PathBuf {
        let package = self.pick("@anthropic-ai/claude-code", "@github/copilot");
        let platform = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-x64" };
        let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/hosts/pinned/node_modules");
        let program = pinned.join(format!("{package}-{platform}/{}", self.name()));
        assert!(program.exists(), "{} is missing; scripts/setup fetches it", program.display());
        program
    }

    pub fn settings_file(self, rig: &Rig) -> PathBuf {
        rig.home.join(self.pick(".claude/settings.json", ".copilot/settings.json"))
    }

    /// Lets shell commands run without a dialog. File writes still need approval.
    pub fn shell_flags(self) -> &'static [&'static str] {
        self.pick(&["--allowedTools=Bash"], &["--allow-tool=shell"])
    }

    /// Answers the dialogs of a first start in the rig's project.
    pub(super) fn trust_project(self, rig: &Rig) {
        let project = text(&rig.project);
        let claude = json!({
            "hasCompletedOnboarding": true,
            "hasSeenAutoDefaultNudge": true,
            "customApiKeyResponses": { "approved": [&API_KEY[API_KEY.len() - 20..]], "rejected": [] },
            "projects": { &project: { "hasTrustDialogAccepted": true } },
        });
        if self == Self::Claude {
            return write(&rig.home.join(".claude.json"), &claude.to_string());
        }
        // Copilot lists its installed plugins in the same file, after some comments.
        let file = rig.home.join(".copilot/config.json");
        let before = std::fs::read_to_string(&file).unwrap_or("{}".into());
        let mut config: Value = serde_json::from_str(&before[before.find('{').unwrap()..]).unwrap();
        config["trustedFolders"] = json!([project]);
        write(&file, &config.to_string());
    }

    /// Sets the host up to run with no account and no first-run dialog, on a window of 1M tokens.
    pub(super) fn prepare(self, rig: &mut Rig) {
        let url = rig.model.url();
        self.trust_project(rig);
        if self == Self::Claude {
            rig.set("ANTHROPIC_API_KEY", API_KEY);
            rig.set("ANTHROPIC_BASE_URL", &url);
            rig.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
            // Each start would otherwise try to clone it.
            rig.set("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1");
            rig.set("CLAUDE_CODE_TMPDIR", &rig.env["TMPDIR"].clone());
            write(&self.settings_file(rig), &json!({ "permissions": { "defaultMode": "default" } }).to_string());
        } else {
            rig.set("COPILOT_OFFLINE", "true");
            rig.set("COPILOT_AUTO_UPDATE", "false");
            rig.set("COPILOT_MODEL", "claude-sonnet-4.6");
            rig.set("COPILOT_PROVIDER_TYPE", "anthropic");
            rig.set("COPILOT_PROVIDER_BASE_URL", &url);
            rig.set("COPILOT_PROVIDER_API_KEY", API_KEY);
            rig.set("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000000");
            write(&self.settings_file(rig), &json!({ "banner": "never", "showTipsOnStartup": false }).to_string());
            rig.share_unpacked_copilot();
        }
    }
}

impl Rig {
    pub fn use_gpt(&mut self) {
        self.env.remove("COPILOT_PROVIDER_TYPE");
        self.set("COPILOT_PROVIDER_WIRE_API", "responses");
        self.set("COPILOT_MODEL", "gpt-5.4");
    }

    /// The call that writes a whole file, with whichever tool this host and model have.
    pub fn write_call(&self, path: &Path, content: &str) -> Call {
        match self.host {
            Host::Claude => Call("Write", json!({ "file_path": path, "content": content })),
            Host::Copilot if self.env.contains_key("COPILOT_PROVIDER_WIRE_API") => {
                let lines: String = content.lines().map(|line| format!("+{line}\n")).collect();
                let relative = path.strip_prefix(&self.project).unwrap().display();
                Call("apply_patch", format!("*** Begin Patch\n*** Add File: {relative}\n{lines}*** End Patch\n").into())
            }
            Host::Copilot => Call("create", json!({ "path": path, "file_text": content })),
        }
    }

    pub fn edit_call(&self, path: &Path, old: &str, new: &str) -> Call {
        match self.host {
            Host::Claude => Call("Edit", json!({ "file_path": path, "old_string": old, "new_string": new })),
            Host::Copilot if self.env.contains_key("COPILOT_PROVIDER_WIRE_API") => {
                let patch = format!("*** Update File: {}\n@@\n-{old}\n+{new}\n", path.display());
                Call("apply_patch", format!("*** Begin Patch\n{patch}*** End Patch\n").into())
            }
            Host::Copilot => Call("edit", json!({ "path": path, "old_str": old, "new_str": new })),
        }
    }

    pub fn read_call(&self) -> Call {
        let path = self.project.join("README.md");
        self.host.pick(Call("Read", json!({ "file_path": path })), Call("view", json!({ "path": path })))
    }

    pub fn shell_call(&self, command: &str) -> Call {
        Call(self.host.pick("Bash", "bash"), json!({ "command": command, "description": "Run it" }))
    }

    pub fn skill_call(&self) -> Call {
        self.call_of_skill("rotate")
    }

    pub fn call_of_skill(&self, name: &str) -> Call {
        Call(
            self.host.pick("Skill", "skill"),
            json!({ "skill": self.host.pick(format!("rotate:{name}"), name.into()) }),
        )
    }

    /// Starts a subagent in the background.
    pub fn subagent_call(&self) -> Call {
        let claude = json!({ "description": "look", "prompt": SUBAGENT_PROMPT, "subagent_type": "general-purpose" });
        let copilot = json!({
            "name": "look", "description": "look", "prompt": SUBAGENT_PROMPT, "agent_type": "task", "mode": "background",
        });
        self.host.pick(Call("Agent", claude), Call("task", copilot))
    }
}
