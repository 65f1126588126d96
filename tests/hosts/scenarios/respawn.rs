//! `clear_with: respawn`.

use std::fs;

use super::{HOSTILE, received, write_note};
use crate::messages::Message;
use crate::notes::note;
use crate::rig::{Host, Rig, Setup, Terminal};

fn input_comes_back(rig: &Rig, terminal: &Terminal) {
    rig.until("the pane's input", || (terminal.format("#{pane_input_off}") == "0").then_some(()));
}

pub fn respawn_keeps_the_session_as_it_was(host: Host) {
    let mut rig = Rig::named(host, "hömé dir", &format!("{HOSTILE} \u{1b}[1m\nproject;"))
        .run_install()
        .set_to_clear(Setup::Respawn)
        .in_colour();
    rig.set("ROTATE_HOME", &format!("{}/{HOSTILE};", rig.home.display()));
    let name = "it's; $(touch pwned) #(touch pwned) -x;x";
    let folder = rig.project.join("sub");
    fs::create_dir(&folder).unwrap();
    let terminal = rig.open_in(&folder, &[], &["--name", name, "--allow-all", "--deny-tool=shell(rm)"]);
    rig.tmux(&["rename-window", "-t", &terminal.pane, "my window"]);

    let objective = format!("ship {HOSTILE} now");
    let mut request = terminal.ask(&format!("/autopilot {objective}"));
    for round in 1..=2 {
        let (old_pid, goal) = (terminal.format("#{pane_pid}"), format!("{HOSTILE} \u{1b}[2J\n{round};"));
        let answer = rig.fill(request, 81_000 + round);
        let id = rig.rotate_json(&["status"])[0]["id"].as_str().unwrap().to_owned();
        answer.call(rig.write_call(&rig.project.join(format!(".claude/rotation/handover-{id}.md")), &note(&goal)));
        rig.end_turn(rig.request().has(Message::Valid));

        request = rig.successor(&goal).has("The user set this explicit autopilot objective");
        assert_eq!(request.text().matches(&objective).count(), 1, "{}", request.text());
        rig.await_attempt(Message::Cleared);
        assert_ne!(terminal.format("#{pane_pid}"), old_pid);
        assert_eq!(terminal.format("#{pane_input_off} #{window_name}"), "0 my window");
        assert_eq!(fs::read_link(format!("/proc/{}/cwd", terminal.format("#{pane_pid}"))).unwrap(), folder);
        terminal.sees("Autopilot · Allow All");
        terminal.sees("╹▀▀▀");
        rig.until("the session's name", || terminal.format("#{pane_title}").starts_with(name).then_some(()));
    }
    request.call(rig.shell_call("rm -f nothing"));
    rig.request().has("denied due to the following rules");
    assert_eq!((rig.paths_with("/pwned").first(), rig.paths_with("/relaunch/").first()), (None, None));
    assert!(!rig.tmux_calls().contains("ship") && !rig.tmux_calls().contains("project;"));
}

pub fn respawn_leaves_the_input_on(host: Host) {
    let rig = Rig::clearing(host, Setup::Respawn);
    let terminal = rig.open(&[]);
    let attempt = |goal: &str, fault: &str| {
        rig.around_tmux(&format!("case \"$*\" in {fault} esac"));
        let calls = rig.tmux_calls().matches("select-pane -d").count();
        rig.end_turn(write_note(&rig, &terminal, &note(goal)));
        rig.until("the job to get that far", || {
            (rig.tmux_calls().matches("select-pane -d").count() > calls).then_some(())
        });
    };
    let kill = "kill -KILL $PPID; exit";
    let input_is_off = "[ $(real -S $3 display -p -t $TMUX_PANE '#{pane_input_off}') = 1 ]";

    for fault in [
        format!("*'select-pane -d'*) real \"$@\"; {kill};;"),
        format!("*capture-pane*) if {input_is_off}; then {kill}; fi;;"),
        format!("*respawn-pane*) {kill};;"),
    ] {
        attempt("Killed before.", &fault);
        rig.until("the input to be off", || (terminal.format("#{pane_input_off}") == "1").then_some(()));
        input_comes_back(&rig, &terminal);
        terminal.await_idle();
    }
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [note("Killed before.")]);

    for fault in [
        format!("*respawn-pane*) real \"$@\"; {kill};;"),
        format!("*' select-pane -e -t '*[0-9]) [ $4 != select-pane ] || {{ {kill}; }};;"),
    ] {
        attempt("Killed after.", &fault);
        terminal.finish(rig.successor("Killed after.").has(Message::WaitPrompt));
        terminal.sees("Interactive · Manual Approval");
        input_comes_back(&rig, &terminal);
    }

    // This comes last: it leaves tmux's timer running, which would turn the input on in the middle of another case.
    attempt("Refused.", "*respawn-pane*) echo 'no way' >&2; exit 1;;");
    rig.await_attempt("no way");
    assert_eq!(terminal.format("#{pane_input_off}"), "0");
}
