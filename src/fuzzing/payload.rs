//! Fuzzes hook payloads and status line inputs, and compares the result with what a general JSON parser sees.

use std::path::{Component, Path};

use serde_json::Value;

use super::{Target, host, recorded};
use crate::host::{Call, Host};
use crate::rotation::{Event, Prompt, SessionId};

const CLAUDE_EVENTS: &str = "SessionStart SessionEnd UserPromptSubmit UserPromptExpansion PreToolUse \
                             PermissionRequest PostToolUse Stop ModUsage ModClear ModCommand";
const COPILOT_EVENTS: &str =
    "userPromptSubmitted preToolUse permissionRequest postToolUse agentStop preCompact sessionEnd";

pub const TARGET: Target = Target {
    name: "payload",
    run,
    samples: || [recorded("claude", ".json"), recorded("copilot", ".json")].concat(),
    words: concat!(
        r#"null|true|[]|{}|-1|1.5|1e999|18446744073709551615|\ud83d|\u0000|\n|../|"agent_id":"a",|"parentAgentId":"a",|"#,
        r#""has_draft":true,|"auto_compact_threshold":1,|"notebook_path":"a",|"toolInput":{},|/rotate |/rotate:rotate|"#,
        r#"resume |release|drop|pin |unpin |[[PLAN]] |</skill-context>|\nARGUMENTS: |<task-notification>|handover-|😀"#
    ),
};

pub fn run(input: &[u8]) {
    let general = serde_json::from_slice::<Value>(input).ok().filter(Value::is_object);
    for (host, events) in [(host("claude"), CLAUDE_EVENTS), (host("copilot"), COPILOT_EVENTS)] {
        if let Some(status) = host.status_input(input) {
            is_one_file_name(&status.session);
        }
        for event in events.split(' ') {
            let Ok(Some(call)) = host.decode(event, input) else { continue };
            assert!(input.trim_ascii_start().starts_with(b"{"), "a payload is an object");
            is_one_file_name(&call.session);
            if let Some(general) = &general {
                subagents_have_no_say(&call, general);
                commands_are_typed(&call, general);
            }
            results_and_new_fields_change_nothing(host, event, input, &call);
        }
    }
}

fn is_one_file_name(id: &SessionId) {
    let id = id.to_string();
    assert!(Path::new(&id).components().eq([Component::Normal(id.as_ref())]) && !id.contains(['\0', '/']), "{id:?}");
    assert!(id.len() < 200, "a file's name has room for 255 bytes");
}

fn subagents_have_no_say(call: &Call, payload: &Value) {
    let is_its_own = |id: &str, mark: &str| payload[id].is_string() && payload[mark].is_string();
    let is_one_hosts = payload.get("session_id").is_none() || payload.get("sessionId").is_none();
    if is_one_hosts && (is_its_own("session_id", "agent_id") || is_its_own("sessionId", "parentAgentId")) {
        assert!(matches!(call.event, Event::SubagentTool(_)), "{:?}", call.event);
        assert!(call.place.is_none() && call.window.is_none());
    }
}

fn commands_are_typed(call: &Call, payload: &Value) {
    if let Event::Prompt(Prompt::Command(command)) = &call.event {
        let prompt = payload["prompt"].as_str().expect("a command comes from a prompt");
        let prompt = prompt.strip_prefix("[[PLAN]] ").unwrap_or(prompt);
        let is_typed = matches!(prompt.split_whitespace().next(), Some("/rotate" | "/rotate:rotate"));
        let is_expanded = prompt.starts_with("The user explicitly") && prompt.trim_end().ends_with("</skill-context>");
        assert!(is_typed || is_expanded, "{command:?} from {prompt:?}");
    }
}

/// A tool's result is untrusted text, and each host version adds fields. Neither may change how a payload is read.
fn results_and_new_fields_change_nothing(host: &dyn Host, event: &str, input: &[u8], call: &Call) {
    let planted = r#"{"session_id":"other","sessionId":"other","agent_id":"a","prompt":"/rotate release \ud83d"}"#;
    let fields = ["tool_response", "toolResult", "of_a_later_version"].map(|name| format!("\"{name}\":{planted},"));
    let grown = [b"{", fields.concat().as_bytes(), &input.trim_ascii_start()[1..]].concat();
    let again = host.decode(event, &grown).expect("still a payload").expect("still of concern");
    assert_eq!((&again.session, &again.event), (&call.session, &call.event));
}
