//! rotate beside other plugins.

use serde_json::{Value, json};

use crate::messages::{Expected, Message};
use crate::notes::{delivered, framed, note};
use crate::rig::{Host, Request, Rig, Setup, succeeded, text, write};

const OTHERS_TEXT: &str = "A word from the other plugin.";

/// Installs a plugin whose one hook answers each prompt with this output.
fn install_other_plugin(rig: &Rig, event: &str, output: Value) {
    let folder = rig.home.join("other");
    let line = format!("cat >/dev/null; echo '{output}'");
    let hooks = rig.host.pick(
        json!({ "hooks": { event: [{ "hooks": [{ "type": "command", "command": line }] }] } }),
        json!({ "version": 1, "hooks": { event: [{ "type": "command", "bash": line }] } }),
    );
    let market =
        json!({ "name": "other", "owner": { "name": "other" }, "plugins": [{ "name": "other", "source": "./" }] });
    write(&folder.join("hooks/hooks.json"), &hooks.to_string());
    write(&folder.join(".claude-plugin/plugin.json"), &json!({ "name": "other", "version": "1.0.0" }).to_string());
    write(&folder.join(".claude-plugin/marketplace.json"), &market.to_string());
    rig.plugin(&["marketplace", "add", &text(&folder)]);
    rig.plugin(&["install", "other@other"]);
}

fn install_context_plugin(rig: &Rig) {
    let claudes =
        json!({ "hookSpecificOutput": { "hookEventName": "UserPromptSubmit", "additionalContext": OTHERS_TEXT } });
    let output = rig.host.pick(claudes, json!({ "additionalContext": OTHERS_TEXT }));
    install_other_plugin(rig, rig.host.pick("UserPromptSubmit", "userPromptSubmitted"), output);
}

#[track_caller]
fn has_pin(request: Request) -> Request {
    assert_eq!(framed("pins", &request.news()), ["1. Never push.\n"]);
    request
}

/// A pin, the guard's notice, the handover, the automatic clear and the delivery, with someone watching.
fn whole_loop_beside_a_context_plugin(host: Host, rotate_is_installed_last: bool) {
    let rig = Rig::bare(host).in_colour();
    if rotate_is_installed_last {
        install_context_plugin(&rig);
    }
    let rig = rig.run_install().set_to_clear(Setup::Default);
    if !rotate_is_installed_last {
        install_context_plugin(&rig);
    }
    let terminal = rig.open(&[]);
    let _client = terminal.attach();
    terminal.command("/rotate pin Never push.", Message::Pinned.with("number", 1));
    let first = has_pin(terminal.ask("Do the long task").has(OTHERS_TEXT));
    let successor = has_pin(rig.rotate_once(first, 1).has(OTHERS_TEXT));
    successor.at(20_000).call(rig.read_call());
    terminal.finish(rig.request().lacks("<handover-"));
    assert_eq!(rig.faults(), "");

    // From another pid namespace, as in a container or the Bash sandbox, the session has not ended.
    let mut from_elsewhere = rig.command("unshare");
    from_elsewhere.args(["--pid", "--fork", "--mount-proc"]).arg(rig.rotate_command().get_program()).arg("status");
    let status = succeeded(from_elsewhere.output().unwrap());
    assert!(Message::PerhapsLive.is_in(&status) && status.contains(&rig.live_session()[..8]), "{status}");
}

#[test]
fn claude_rotates_beside_a_context_plugin() {
    whole_loop_beside_a_context_plugin(Host::Claude, false);
}

#[test]
fn copilot_rotates_beside_a_context_plugin_that_was_installed_later() {
    whole_loop_beside_a_context_plugin(Host::Copilot, false);
}

#[test]
fn copilot_rotates_beside_a_context_plugin_that_was_installed_earlier() {
    whole_loop_beside_a_context_plugin(Host::Copilot, true);
}

#[test]
fn copilot_gets_its_handover_though_a_later_plugin_rewrites_prompts() {
    let rig = Rig::installed(Host::Copilot);
    let terminal = rig.open(&[]);
    terminal.finish(rig.write_handover(terminal.ask("/rotate write"), &note("Ship it.")));
    terminal.exit();

    install_other_plugin(&rig, "userPromptTransformed", json!({ "modifiedTransformedPrompt": OTHERS_TEXT }));
    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("/rotate resume 1").has(OTHERS_TEXT).lacks("<handover-"));
    terminal.sees(Message::Displaced);
    terminal.ask("Go on").lacks("<handover-").call(rig.read_call());
    // The transcript may not show the second prompt yet.
    rig.request().call(rig.read_call());
    let request = rig.request();
    assert_eq!(delivered(&request.text()), [note("Ship it.")]);
    terminal.finish(request);
}
