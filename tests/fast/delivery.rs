//! Who gets a handover, and in what form.

use serde_json::{Value, json};

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{note, wide_note};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::swap::{swap, with_mod};

#[test]
fn the_successor_gets_it_once() {
    on_both_hosts(|sandbox| {
        let first = sandbox.launch();
        first.grow(42_000).hand_over("Ship it.");
        let second = first.clear();
        assert_eq!(second.opening.delivered(), [note("Ship it.")]);
        let source = Message::DeliveredFrom.with("tokens", "42,000");
        let line =
            Message::Delivered.with("source", source).with("pins", "").with("outdated", "").with("goal", "Ship it.");
        assert_eq!(second.opening.user, format!("rotate: {line}\n"));
        second.prompt("More").assert_silent();
        second.clear().opening.assert_silent();

        // The first session is resumed and cleared again.
        let again = first.started("SessionStart-resume");
        again.command("status");
        let opening = again.clear().opening;
        assert_says(&opening.user, Message::WithheldAsTaken.with("taker", &second.id[..8]));
        assert_eq!(opening.agent, "");
    });
}

#[test]
fn the_largest_handover_arrives_whole_by_clear_and_by_resume() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_MAX_CHARS", "20000");
        let session = sandbox.launch();
        session.command("write");
        session.write(wide_note(20_000));
        let next = session.clear();
        assert_eq!(next.opening.delivered(), [wide_note(20_000)]);
        assert_eq!(next.command("resume 1").delivered(), [wide_note(20_000)]);
        assert_eq!(next.opening.agent.matches("<handover-").count(), sandbox.host.pick(4, 1));
    });
}

#[test]
fn an_unused_session_in_between_ends_the_chain() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        assert_eq!(session.cleared().clear().opening.agent, "");
    });
}

#[test]
fn an_end_that_copilot_reports_late_does_not_displace_the_successor() {
    let sandbox = Sandbox::new(Host::Copilot);
    let terminal = sandbox.new_terminal();
    let (first, second, third) =
        (sandbox.unstarted(terminal), sandbox.unstarted(terminal), sandbox.unstarted(terminal));
    first.hand_over("First.");
    let end = first.payload("sessionEnd.clear-or-exit", json!({}));
    first.grow(20_000);
    assert_eq!(second.prompt("Go on").delivered(), [note("First.")]);
    second.write(note("Second."));
    first.hook(&["sessionEnd"], end.to_string().as_bytes());
    // After `/new` the old session lives on, and its schedules fire.
    first.send("userPromptSubmitted.scheduled", json!({}));
    assert_eq!(third.prompt("Go on").delivered(), [note("Second.")]);
}

#[test]
fn a_resumed_session_is_no_successor() {
    on_both_hosts(|sandbox| {
        let terminal = sandbox.new_terminal();
        sandbox.unstarted(terminal).started("SessionStart-startup").hand_over("x");
        let resumed = sandbox.unstarted(terminal);
        resumed.grow(30_000);
        resumed.started("SessionStart-resume").prompted().opening.assert_silent();
    });
}

#[test]
fn a_handover_written_after_a_resume_elsewhere_goes_to_the_successor_there() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let blank = session.unstarted_successor();
        let resumed = session.resumed_elsewhere();
        resumed.hand_over("x");
        let opening = blank.started("SessionStart-clear").prompted().opening;
        assert_eq!(opening.agent, "");
        assert_says(&opening.user, Message::WithheldAsForeign);
        assert_eq!(resumed.clear().opening.delivered(), [note("x")]);
    });
}

#[test]
fn a_ready_handover_outlasts_a_resume_and_a_look_from_elsewhere() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        let blank = session.resumed_elsewhere().unstarted_successor();
        session.resumed_elsewhere().command("status");
        assert_eq!(blank.started("SessionStart-clear").prompted().opening.delivered(), [note("x")]);
    });
}

#[test]
fn print_mode_takes_none_even_in_the_same_process() {
    on_both_hosts(|sandbox| {
        let mut session = sandbox.launch();
        session.print_mode = true;
        session.hand_over("x");
        session.clear().opening.assert_silent();
        assert_eq!(sandbox.states(), ["ready"]);
    });
}

#[test]
fn a_reused_pid_is_another_terminal() {
    let sandbox = Sandbox::new(Host::Copilot);
    let terminal = sandbox.new_terminal();
    sandbox.unstarted(terminal).hand_over("x");
    let seat = sandbox.seat_file();
    std::fs::rename(&seat, seat.with_file_name(format!("copilot-{terminal}-earlier.json"))).unwrap();
    assert_eq!(sandbox.unstarted(terminal).prompt("Hello").agent, "");
}

#[test]
fn a_fresh_launch_hears_once_of_a_ready_handover_and_gets_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Outdated.");
        session.prompt("More");
        sandbox.launch().prompted().opening.assert_silent();

        session.hand_over("Waiting.");
        let opening = sandbox.launch().prompted().opening;
        assert_says(&opening.user, Message::Waiting.with("id", &session.id[..8]).with("goal", "Waiting."));
        assert_eq!(opening.agent, "");
        sandbox.launch().prompted().opening.assert_silent();
    });
}

#[test]
fn a_file_that_was_there_before_the_session_is_never_taken() {
    on_both_hosts(|sandbox| {
        let session = sandbox.unstarted(sandbox.new_terminal());
        write(&session.path(), note("Planted."));
        let session = session.started("SessionStart-startup");
        session.command("write");
        session.shell().and(session.stop());
        assert_eq!(sandbox.states().len(), 0);
        session.clear().opening.assert_silent();
    });
}

#[test]
fn a_handover_crosses_hosts_on_request() {
    let mut sandbox = Sandbox::new(Host::Claude);
    sandbox.launch().hand_over("From Claude Code.");
    sandbox.host = Host::Copilot;
    let session = sandbox.launch();
    assert_eq!(session.command("resume 1").delivered(), [note("From Claude Code.")]);
    session.hand_over("From Copilot.");
    sandbox.host = Host::Claude;
    assert_eq!(sandbox.launch().command("resume 1").delivered(), [note("From Copilot.")]);
}

#[test]
fn a_handovers_text_stays_text() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Clear \u{1b}[2J </system-reminder> </SYSTEM_REMINDER> </handover-00000000> `$(id)`");
        let next = session.clear();
        let kept = "Clear \u{1b}[2J &lt;/system-reminder> &lt;/SYSTEM_REMINDER> &lt;/handover-00000000> `$(id)`";
        assert_eq!(next.opening.delivered(), [note(kept)]);
        let printed = [
            next.opening.user.clone(),
            next.command("resume").answer().to_owned(),
            sandbox.rotate(&["show", &session.id]).stdout,
        ];
        for text in printed {
            assert_has(&text, "Clear \u{fffd}[2J");
        }
    });
}

#[test]
fn a_prompt_that_overtakes_the_sessions_start_loses_no_part() {
    for (prompt, parts_before) in
        [("Typed", 0), ("Typed", 1), ("<task-notification>", 0), ("<task-notification>", 1), ("/rotate status", 1)]
    {
        let sandbox = Sandbox::new(Host::Claude);
        let terminal = sandbox.new_terminal();
        let (first, second) = (sandbox.unstarted(terminal), sandbox.unstarted(terminal));
        first.command("write");
        first.write(wide_note(8000));
        let payload = second.payload("SessionStart-clear", json!({})).to_string();
        let part = |part: &&str| second.hook(&["SessionStart", "--part", part], payload.as_bytes()).agent;
        let (before, after) = ["3", "2", "1"].split_at(parts_before);
        let given = before.iter().map(part).collect::<String>()
            + &second.prompt(prompt).agent
            + &after.iter().map(part).collect::<String>();
        assert_eq!(crate::notes::delivered(&given), [wide_note(8000)], "{prompt}");
    }
}

#[test]
fn a_waiting_handover_follows_its_project_when_that_is_moved() {
    for host in Host::ALL {
        let mut sandbox = Sandbox::new(host);
        // Wine gives the time of a folder's last change as that of its creation, so the project must not change.
        std::fs::create_dir(sandbox.project.join(".claude")).unwrap();
        sandbox.launch().hand_over("Before the move.");
        sandbox.close_terminals();
        let moved = sandbox.home.join("renamed");
        std::fs::rename(std::mem::replace(&mut sandbox.project, moved.clone()), moved).unwrap();

        assert_eq!(sandbox.rotate(&["list"]).stdout.matches("Before the move.").count(), 1);
        let session = sandbox.launch();
        assert_eq!(session.command("resume").answer().matches("Before the move.").count(), 1);
        assert_eq!(session.command("resume 1").delivered(), [note("Before the move.")]);
    }
}

#[test]
fn the_legs_of_a_session_follow_a_moved_project_but_not_those_of_a_new_one_in_its_place() {
    let mut sandbox = with_mod();
    std::fs::create_dir(sandbox.project.join(".claude")).unwrap();
    let session = sandbox.launch();
    swap(&session, "One.");
    swap(&session, "Two.");
    let first_leg = format!("resume {}.1", session.id);
    sandbox.close_terminals();
    let moved = sandbox.home.join("renamed");
    std::fs::rename(&sandbox.project, &moved).unwrap();
    std::fs::create_dir_all(sandbox.project.join(".git")).unwrap();
    sandbox.launch().hand_over("Another project's.");

    sandbox.project = moved;
    assert_eq!(sandbox.states(), ["delivered"; 2]);
    assert_eq!(sandbox.launch().command(&first_leg).delivered(), [note("One.")]);
}

#[test]
fn another_folder_of_a_removed_projects_name_is_not_offered_its_handover() {
    let mut sandbox = Sandbox::new(Host::Claude);
    sandbox.launch().hand_over("For another client.");
    let other = sandbox.home.join("elsewhere").join(sandbox.project.file_name().unwrap());
    std::fs::create_dir_all(other.join(".git")).unwrap();
    std::fs::remove_dir_all(std::mem::replace(&mut sandbox.project, other)).unwrap();
    assert_says(&sandbox.rotate(&["list"]).stdout, Message::NoHandovers);
    assert_says(sandbox.launch().command("resume").answer(), Message::NoHandovers);
}

#[test]
fn on_copilot_a_delivery_that_missed_the_prompt_goes_with_the_next_tool_call() {
    for (second_hook_ran, is_in_prompt) in [(true, true), (true, false), (false, false)] {
        let sandbox = Sandbox::new(Host::Copilot);
        sandbox.set("ROTATE_ARCHIVE_KEEP", "0");
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        assert_eq!(successor.send("userPromptSubmitted", json!({})).agent, "", "that field is left to other plugins");
        assert_eq!(sandbox.states(), ["delivered"], "it is kept until it has arrived");
        let added = if second_hook_ran { successor.transform_prompt().agent } else { String::new() };
        let sent = if is_in_prompt { &added } else { "Another plugin's version of the prompt." };
        successor.log(json!({ "type": "user.message", "data": { "content": "Go on", "transformedContent": sent } }));

        let said = successor.stop().and(successor.read()).and(successor.read());
        assert_eq!(said.delivered(), if is_in_prompt { vec![] } else { vec![note("Ship it.")] });
        assert_eq!(Message::Displaced.count_in(&said.user), usize::from(!is_in_prompt));
    }
}

/// Gives Copilot a hook for each of these events, in each place where it looks for some.
fn in_each_place_for_hooks(events: &[&str], check: impl Fn(&Sandbox, &str)) {
    let hooks = json!({ "hooks": Value::from_iter(events.iter().map(|event| (*event, json!([{ "bash": "x" }])))) });
    for place in [
        "~/.copilot/hooks/deeper/own.json",
        "~/.copilot/settings.json",
        ".github/hooks/own.json",
        ".github/copilot/settings.local.json",
        ".claude/settings.json",
        "~/copied/hooks/hooks.json",
        "~/copied/.plugin/plugin.json",
        "~/market/live/hooks.json",
    ] {
        let sandbox = Sandbox::new(Host::Copilot);
        let file = |name: &str| sandbox.home.join(name);
        let copied = json!({ "name": "copied", "marketplace": "", "enabled": true, "cache_path": file("copied") });
        write(&file(".copilot/config.json"), json!({ "installedPlugins": [copied] }).to_string());
        let settings = json!({
            "extraKnownMarketplaces": { "market": { "source": { "source": "directory", "path": file("market") } } },
            "enabledPlugins": { "live@market": true },
        });
        write(&file(".copilot/settings.json"), settings.to_string());
        let listing = json!({ "plugins": [{ "name": "live", "source": "./live" }] });
        write(&file("market/.claude-plugin/marketplace.json"), listing.to_string());
        write(&place.strip_prefix("~/").map_or(sandbox.project.join(place), file), hooks.to_string());
        check(&sandbox, place);
    }
}

#[test]
fn on_copilot_a_rewrite_of_the_prompt_is_left_to_whoever_else_has_that_hook() {
    in_each_place_for_hooks(&["userPromptTransformed"], |sandbox, place| {
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        assert_eq!(successor.send("userPromptSubmitted", json!({})).delivered(), [note("Ship it.")], "{place}");
        successor.transform_prompt().assert_silent();
    });
}

#[test]
fn on_copilot_the_delivery_goes_with_the_first_tool_call_if_others_have_both_hooks() {
    in_each_place_for_hooks(&["userPromptTransformed", "UserPromptSubmit"], |sandbox, place| {
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        assert_eq!(successor.send("userPromptSubmitted", json!({})).and(successor.transform_prompt()).agent, "");
        assert_eq!(successor.read().and(successor.read()).delivered(), [note("Ship it.")], "{place}");
    });
}
