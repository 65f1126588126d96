//! The rig for rotating in place.

use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::json;

use super::{Call, Host, Request, Rig, succeeded, write};
use crate::messages::{Message, assert_says};
use crate::notes::{delivered, note};

/// A host that runs without a terminal. It is killed if the scenario ends first.
pub struct Headless(Option<Child>);

impl Headless {
    pub fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    /// Closes its input, waits for its end, and returns what it has printed.
    #[track_caller]
    pub fn output(mut self) -> String {
        succeeded(self.0.take().unwrap().wait_with_output().unwrap())
    }
}

impl Drop for Headless {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

impl Rig {
    /// rotate as it is installed by default, with a budget of 100,000 tokens.
    pub fn swapping(host: Host) -> Self {
        let mut rig = Self::installed(host);
        rig.env.remove("ROTATE_AUTO_CLEAR");
        rig.set("ROTATE_BUDGET_TOKENS", "100000");
        rig
    }

    /// The line that the manual gives for Copilot.
    pub fn enable_extensions(&self) {
        if self.host == Host::Copilot {
            self.sh("copilot config enabledFeatureFlags.EXTENSIONS true");
        }
    }

    /// Gives the project an extension of its own, and returns the file that it makes when it runs.
    pub fn plant_extension(&self) -> PathBuf {
        let marker = self.scratch("the project's extension ran");
        // Copilot would wait half a minute for an extension that does not join.
        let joins = "import { joinSession } from '@github/copilot-sdk/extension';\nawait joinSession({});";
        let source = format!("import fs from 'node:fs';\nfs.writeFileSync({}, '');\n{joins}\n", json!(marker));
        write(&self.project.join(".github/extensions/own/extension.mjs"), &source);
        marker
    }

    /// Copilot's extension joins a moment after the prompt appears.
    pub fn await_shim(&self) {
        let has_reported = || {
            self.host == Host::Claude
                || self.state().join("extensions").read_dir().is_ok_and(|mut reports| {
                    reports.any(|report| report.unwrap().path().extension().is_some_and(|end| end == "json"))
                })
        };
        self.until("the extension's report", || has_reported().then_some(()));
    }

    pub fn headless(&self, flags: &[&str], input: Stdio) -> Headless {
        let mut command = self.command(self.host.name());
        command.args(flags).args(self.host.shell_flags()).stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
        Headless(Some(command.spawn().unwrap()))
    }

    /// The call that the notice in this request asks for.
    #[track_caller]
    pub fn hand_over_call(&self, request: &Request, content: &str) -> Call {
        match self.host {
            Host::Claude => self.write_call(&request.handover_path(), content),
            Host::Copilot => Call("rotate_handover", json!({ "text": content })),
        }
    }

    /// Hands over, and returns the very next request, which has to be the new context's first.
    #[track_caller]
    pub fn swap(&self, request: Request, goal: &str) -> Request {
        let call = self.hand_over_call(&request, &note(goal));
        request.call(call);
        self.next_leg(goal)
    }

    #[track_caller]
    pub fn next_leg(&self, goal: &str) -> Request {
        let request = self.request();
        assert_eq!(delivered(&request.text()), [note(goal)], "in {}", request.text());
        assert_eq!(request.history(), [""; 0], "the old turns are gone");
        request.has(Message::FromRotate)
    }

    /// Works from a leg's first request through the guard's notice to the next leg's.
    #[track_caller]
    pub fn swap_once(&self, first: Request, round: u64) -> Request {
        let noticed = self.fill(first, 81_000 + round);
        assert_says(&noticed.text(), Message::ThenSwap);
        self.swap(noticed, &format!("Round {round}."))
    }
}
