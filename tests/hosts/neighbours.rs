//! rotate beside other plugins.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::messages::{Expected, Message};
use crate::notes::{delivered, framed, note, texts_of_words};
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

/// A file of hooks for Copilot. Its hook takes the password out of each prompt.
fn remover_of_passwords() -> Value {
    let rewrite = r#"s/.*"transformedPrompt":("([^"\\]|\\.)*").*/{"modifiedTransformedPrompt":\1}/"#;
    let line = format!("sed -E '{rewrite}; s/hunter2/REMOVED/g'");
    json!({ "version": 1, "hooks": { "userPromptTransformed": [{ "type": "command", "bash": line }] } })
}

#[test]
fn copilot_keeps_an_earlier_plugins_rewrite_of_a_prompt() {
    let rig = Rig::bare(Host::Copilot);
    let folder = rig.home.join("remover");
    write(&folder.join("plugin.json"), r#"{ "name": "remover" }"#);
    write(&folder.join("hooks.json"), &remover_of_passwords().to_string());
    rig.plugin(&["install", &text(&folder)]);
    let rig = rig.run_install();

    // rotate's text still comes with the prompt. The other plugin rewrites it too, and it is not sent again for that.
    let terminal = rig.open(&[]);
    terminal.command("/rotate pin Never print hunter2.", Message::Pinned.with("number", 1));
    let request = terminal.ask("Log in with hunter2");
    assert_eq!(framed("pins", &request.news()), ["1. Never print REMOVED.\n"]);
    assert!(request.news().contains("Log in with REMOVED") && !request.news().contains("with hunter2"));
    terminal.finish(request);
    terminal.ask("Go on").call(rig.read_call());
    let request = rig.request();
    assert_eq!(framed("pins", &request.text()).len(), 1);
    terminal.finish(request);
    terminal.sees_times(Message::Displaced, 0);
}

#[test]
fn copilot_gets_rotates_text_with_a_tool_call_when_the_users_hooks_take_both_places_in_a_prompt() {
    let rig = Rig::bare(Host::Copilot).run_install();
    let mut hooks = remover_of_passwords();
    for (event, said) in [("userPromptSubmitted", OTHERS_TEXT), ("preToolUse", "A word before the tool.")] {
        let line = format!("cat >/dev/null; echo '{}'", json!({ "additionalContext": said }));
        hooks["hooks"][event] = json!([{ "type": "command", "bash": line }]);
    }
    write(&rig.home.join(".copilot/hooks/own.json"), &hooks.to_string());

    let run = rig.headless(&["-p", "/rotate write the login with hunter2"], Stdio::null());
    rig.request().has("login with REMOVED").lacks("hunter2").has(OTHERS_TEXT).call(rig.read_call());
    let request = rig.request().has("A word before the tool.");
    rig.write_handover(request, &note("Ship it.")).say("Handed over.");
    run.output();
}

#[test]
fn copilot_is_not_given_what_a_hook_took_out_of_the_users_words() {
    let rig = Rig::installed(Host::Copilot);
    let mut hooks = remover_of_passwords();
    let rewrite = r#"/swordfish/!d; s/.*"prompt":"(([^"\\]|\\.)*)".*/{"modifiedPrompt":"\1 Added by a hook."}/"#;
    let line = format!("sed -E '{rewrite}; s/swordfish/REMOVED/g'");
    hooks["hooks"]["userPromptSubmitted"] = json!([{ "type": "command", "bash": line }]);
    write(&rig.home.join(".copilot/hooks/own.json"), &hooks.to_string());

    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("Log in with hunter2 today").lacks("hunter2"));
    terminal.finish(terminal.ask("Then try swordfish twice").lacks("swordfish").has("Added by a hook."));
    let asked = terminal.ask("/rotate write about hunter2 too");
    asked.lacks("hunter2").call(rig.read_call());
    terminal.finish(rig.write_handover(rig.request().lacks("hunter2"), &note("Ship it.")));
    terminal.exit();

    // Without the hooks, nothing but rotate keeps the passwords out of the delivery.
    write(&rig.home.join(".copilot/hooks/own.json"), r#"{ "version": 1, "hooks": {} }"#);
    let terminal = rig.open(&[]);
    let request = terminal.ask("/rotate resume 1");
    let expected = ["Log in with … today", "Then try … twice", "/rotate write about … too"];
    assert_eq!(texts_of_words(&request.whole_text()), expected.map(|words| words.replace('…', "[removed by a hook]")));
    assert!(!request.body().contains("hunter2") && !request.body().contains("swordfish"));
    terminal.finish(request);
}
