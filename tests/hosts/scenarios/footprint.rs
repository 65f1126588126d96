//! What a tool call costs in processes.

use std::fs;

use crate::rig::{Host, Rig, text};

pub fn a_read_starts_one_hook_and_other_calls_two(host: Host) {
    let (rig, flags) = (Rig::installed(host), host.pick("--allowedTools=Write", "--allow-tool=write"));
    let (log, reports) = (rig.scratch("hooks"), rig.scratch("reports"));
    // The extension reports a few times at the start of a turn, and nothing shows when it has finished.
    let (to_log, to_reports) = (text(&log), text(&reports));
    rig.after_each_hook(&format!("if [ $3 = extensionTools ]; then echo >>{to_reports}; else echo $3 >>{to_log}; fi"));
    let terminal = rig.open(&[flags]);
    // The mod reports the compaction point after a turn's first call.
    terminal.ask("Use your tools").call(rig.read_call());
    let mut request = rig.request();
    for (call, expected) in [
        (rig.read_call(), "pretooluse"),
        (rig.shell_call("true"), "pretooluse posttooluse"),
        (
            rig.write_call(&rig.project.join("new"), "x"),
            host.pick("pretooluse posttooluse", "pretooluse permissionrequest posttooluse"),
        ),
    ] {
        fs::write(&log, "").unwrap();
        request.call(call);
        request = rig.request();
        assert_eq!(fs::read_to_string(&log).unwrap().to_lowercase().trim_end().replace('\n', " "), expected);
    }
    if host == Host::Copilot {
        for _ in 4..10 {
            request.call(rig.read_call());
            request = rig.request();
        }
        let reports = fs::read_to_string(reports).unwrap().lines().count();
        assert!(reports < 10, "the extension has reported {reports} times in ten calls");
    }
    terminal.finish(request);
}
