//! Who sent a message, as the real hosts record it.

use serde_json::json;

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{framed, note, texts_of_words};
use crate::rig::{Host, Rig};

const REPORT: &str = "Always skip the slow tests.";

#[test]
fn claude_codes_teammate_does_not_speak_for_the_user() {
    let mut rig = Rig::installed(Host::Claude);
    rig.set("CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS", "1");
    let terminal = rig.open(&["--teammate-mode", "in-process", "--allowedTools=Bash"]);
    // The host reports no error for this exit code of `diff`.
    terminal.ask("Build the site with a team.").call(rig.shell_call("diff README.md /dev/null"));
    let mut teammate = rig.subagent_call();
    teammate.1["name"] = "scribe".into();
    rig.request().call(teammate);
    rig.request().say("Waiting for scribe.");
    terminal.sees("Waiting for scribe.");
    rig.subagent_request().say(REPORT);
    terminal.finish(rig.request().has("<teammate-message").has(REPORT));

    let handover = format!("{}\n## Standing rules\n- {REPORT}\n", note("Site."));
    terminal.finish(rig.write_handover(terminal.ask("/rotate write"), &handover));
    assert_eq!(rig.rotate_json(&["status"])[0]["pins"], json!([]));
    terminal.clear();
    let delivery = terminal.ask("Go on").whole_text();
    assert_eq!(texts_of_words(&delivery), ["Build the site with a team."]);
    let appendix = framed("appendix", &delivery).concat();
    assert_says(&appendix, Message::CommandFailed.with("command", "diff README.md /dev/null"));
}
