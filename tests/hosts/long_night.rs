//! rotate's main job: a long turn with default settings, beside the user's own hook and MCP server.

use std::fs;

use serde_json::json;

use crate::messages::assert_says;
use crate::rig::{Host, Rig, text, write, write_program};

pub const INSTRUCTIONS: &str = "Weigh every parcel in grams.";
/// Without it, Copilot leaves out the instructions of servers that it does not know.
pub const ALLOW_INSTRUCTIONS: &str = "--allow-all-mcp-server-instructions";

const ROTATIONS: usize = 30;
/// In the force band of the default budget.
const FULL_TOKENS: u64 = 330_000;
const TASK: &str = "Port all the modules.";

/// Gives the user a stdio server with one tool, and with instructions.
pub fn add_mcp_server(rig: &Rig) {
    let hello = json!({
        "protocolVersion": "2025-06-18", "capabilities": { "tools": {} },
        "serverInfo": { "name": "scales", "version": "1" }, "instructions": INSTRUCTIONS,
    });
    let tools = json!({ "tools": [{ "name": "weigh_parcel", "inputSchema": { "type": "object" } }] });
    let script = format!(
        r#"while read -r line; do
  case $line in
    *'"initialize"'*) answer='"result":{hello}' ;;
    *'"tools/list"'*) answer='"result":{tools}' ;;
    *) answer='"error":{{"code":-32601,"message":"No such method"}}' ;;
  esac
  id=$(printf %s "$line" | grep -oE '"id":("[^"]*"|[0-9]+)') || continue
  printf '{{"jsonrpc":"2.0",%s,%s}}\n' "$id" "$answer"
done"#
    );
    let program = rig.scratch("scales");
    write_program(&program, &script);
    let server = json!({ "type": "stdio", "command": program, "args": [] });
    if rig.host == Host::Claude {
        rig.edit_json(&rig.home.join(".claude.json"), |config| config["mcpServers"] = json!({ "scales": server }));
    } else {
        write(&rig.home.join(".copilot/mcp-config.json"), &json!({ "mcpServers": { "scales": server } }).to_string());
    }
}

/// The texts of a Copilot session's checkpoints.
pub fn checkpoints(rig: &Rig, session: &str) -> Vec<String> {
    let files = fs::read_dir(rig.log_of(session).with_file_name("checkpoints")).unwrap();
    let paths = files.map(|file| file.unwrap().path()).filter(|path| !path.ends_with("index.md"));
    paths.map(|path| fs::read_to_string(path).unwrap()).collect()
}

fn add_pre_compact_hook(rig: &Rig, line: &str) {
    if rig.host == Host::Claude {
        let hooks = json!({ "PreCompact": [{ "hooks": [{ "type": "command", "command": line }] }] });
        rig.edit_json(&rig.host.settings_file(rig), |settings| settings["hooks"] = hooks);
    } else {
        let hooks = json!({ "version": 1, "hooks": { "preCompact": [{ "type": "command", "bash": line }] } });
        write(&rig.home.join(".copilot/hooks/own.json"), &hooks.to_string());
    }
}

fn thirty_rotations_in_one_turn(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.env.retain(|name, _| !name.starts_with("ROTATE_"));
    add_mcp_server(&rig);
    let hook_runs = rig.scratch("hook-runs");
    write(&hook_runs, "");
    add_pre_compact_hook(&rig, &format!("cat >/dev/null; echo ran >>{}", text(&hook_runs)));
    let terminal = rig.open_outside_tmux(host.pick(&[], &[ALLOW_INSTRUCTIONS]));
    rig.await_shim();

    let mut request = terminal.ask(TASK);
    for round in 1..=ROTATIONS {
        request.at(20_000).call(rig.read_call());
        let tokens = FULL_TOKENS + round as u64;
        rig.request().at(tokens).call(rig.read_call());
        let next = rig.request();
        rig.await_meter(tokens);
        next.call(rig.read_call());
        request = rig.swap(rig.request(), &format!("Port module {round}."));
    }
    assert_says(&request.whole_text(), TASK);
    // Claude Code sends them again with a context's second request.
    request.at(20_000).call(rig.read_call());
    let request = rig.request();
    assert!(request.body().contains(INSTRUCTIONS), "the MCP server's instructions are missing");
    terminal.finish(request);
    assert_eq!(rig.faults(), "");
    if host == Host::Claude {
        assert_eq!(fs::read_to_string(hook_runs).unwrap().lines().count(), ROTATIONS);
    } else {
        assert_eq!(checkpoints(&rig, &rig.live_session()).len(), ROTATIONS);
    }
}

#[test]
#[ignore = "takes over 40 s; scripts/test-long runs it"]
fn claude_rotates_thirty_times_in_one_turn() {
    thirty_rotations_in_one_turn(Host::Claude);
}

#[test]
#[ignore = "takes over 40 s; scripts/test-long runs it"]
fn copilot_rotates_thirty_times_in_one_turn() {
    thirty_rotations_in_one_turn(Host::Copilot);
}
