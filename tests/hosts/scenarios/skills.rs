//! The skills and the commands, as the agent gets them.

use crate::rig::stand_in::quoted;
use crate::rig::{Host, Request, Rig, text};

/// Follows the directions that the agent was just given, and runs the program that they lead to.
fn run_as_told(rig: &Rig, request: Request, arguments: &str) -> Request {
    let told = request.news();
    let between = |start: &str, end: &str| told.split_once(start).and_then(|(_, rest)| rest.split(end).next());
    let program = match between("The program is `", "`").unwrap_or_else(|| panic!("no directions in {told}")) {
        path if path.starts_with('/') => path.to_owned(),
        _ => {
            let base = between("Base directory for this skill: ", "\n").unwrap_or_else(|| panic!("no base in {told}"));
            format!("{base}/{}", between("as a path, use `", "`").unwrap())
        }
    };
    request.call(rig.shell_call(&format!("PATH=/usr/bin:/bin {} {arguments}", quoted(program.as_ref()))));
    rig.request()
}

/// Each word of a host's command that a skill names is in the help of the words before it.
fn assert_named_commands_exist(rig: &Rig) {
    let spans = format!("grep -rhoE '`{} [^`]*' '{}/skills' | sort -u", rig.host.name(), text(&rig.marketplace()));
    let spans = rig.sh(&spans);
    assert!(spans.lines().count() > 3);
    for span in spans.lines() {
        let words: Vec<_> = span[1..].split([' ', '=']).collect();
        // What follows these is a value.
        let is_value = |at: &usize| {
            words[at - 1].starts_with('-') || words[at - 1] == "config" || words[*at].starts_with(char::is_uppercase)
        };
        for at in (1..words.len()).take_while(|at| !is_value(at)) {
            assert!(
                rig.sh(&format!("{} --help", words[..at].join(" "))).contains(&format!(" {}", words[at])),
                "{span}"
            );
        }
    }
}

pub fn skills_and_commands_are_listed_and_can_run_rotate(host: Host) {
    let rig = Rig::installed(host);
    let listed = rig.sh(host.pick("claude plugin details rotate", "copilot skill list"));
    for name in [" rotate", "context-health", "session-repair", "rotate-doctor", "rotate-recover"] {
        assert!(listed.contains(name), "no {name} in {listed}");
    }
    assert_named_commands_exist(&rig);
    // Copilot asks before a shell command names a path outside the project.
    let terminal = rig.open(host.pick(&["--allowedTools=Skill"], &["--allow-all-paths"]));
    let mut request = terminal.ask("Use your skills");
    for (skill, description) in [("context-health", "Explain how full"), ("session-repair", "Repair a session")] {
        assert!(request.body().contains(description));
        request.call(rig.call_of_skill(skill));
        request = run_as_told(&rig, rig.request(), "status").has("share of the budget");
    }
    terminal.finish(request);

    terminal.finish(run_as_told(&rig, terminal.ask("/rotate:rotate-doctor"), "doctor").has("settings are valid"));
    let id = rig.live_session();
    let request = terminal.ask(&format!("/rotate:rotate-recover {id}")).has(&id);
    terminal.finish(run_as_told(&rig, request, &format!("recover {id}")).has("> Use your skills"));
}
