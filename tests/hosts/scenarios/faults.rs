//! Whatever is broken, the host's tools run.

use std::fs;

use crate::messages::Message;
use crate::rig::{Host, Rig, write};

pub fn faults_never_stop_a_tool(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    let tools_run = |case: &str| {
        terminal.ask("Use your tools").call(rig.read_call());
        rig.request().has("hello").call(rig.shell_call(&format!("touch {case}")));
        terminal.finish(rig.request());
        assert!(rig.project.join(case).exists(), "{case}");
    };
    tools_run("healthy");
    assert_eq!(rig.faults(), "");

    write(&rig.project.join(".claude/rotate.json"), "{ \"budget_tokens\": ");
    tools_run("malformed-settings");
    terminal.sees_times("rotate.json is ignored", 1);
    assert!(rig.faults().contains("rotate.json is ignored"));
    rig.sh("rm -r .claude");

    rig.sh("for record in ~/.local/state/rotate/se*s/*; do echo '{\"format\": 1, \"rec' >\"$record\"; done");
    tools_run("corrupt-state");
    assert!(rig.faults().contains("is corrupt"));

    rig.sh("rm ~/.local/state/rotate/sessions/*; chmod -R a-w ~/.local/state/rotate");
    tools_run("read-only-state");
    terminal.command("/rotate write", Message::OutOfOrder);
    rig.sh("chmod -R u+w ~/.local/state/rotate");

    let installed = rig.marketplace().join("bin/rotate");
    rig.sh(&format!(
        r#"cd '{}' && mv rotate real && printf '#!/bin/sh\ncat >/dev/null\necho junk | "${{0%%/*}}/real" "$@"\n' >rotate && chmod +x rotate"#,
        installed.parent().unwrap().display()
    ));
    tools_run("junk-input");
    assert!(rig.faults().contains("bad payload"));

    fs::remove_file(installed).unwrap();
    tools_run("no-binary");
}
