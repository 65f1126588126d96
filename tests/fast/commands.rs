//! `/rotate …` in the host.

use serde_json::json;

use crate::messages::{ANY, Expected, Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, assert_has, on_both_hosts};

#[test]
fn answered_commands_outdate_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.grow(70_000).hand_over("Ship it.");
        let size =
            Message::Size.with("tokens", "70,000").with("budget", "100,000").with("percent", 70).with("guess", "");
        let band = Message::StatusBand.with("band", "warn").with("released", Message::BandReleased);
        for (arguments, answer) in [
            ("status", size.to_string()),
            ("STATUS", Message::BudgetFromSetting.with("budget", "100,000").to_string()),
            ("release", Message::Released.to_string()),
            ("status", band.with("warn", "65,000").with("force", "80,000").with("hard", "90,000").to_string()),
            ("resume", format!("1  {}  {}  {}", &session.id[..8], Message::JustNow, sandbox.host.name())),
            ("resume", format!("  {}  ready\n   Ship it.", crate::system::branch().unwrap_or("-"))),
            ("resume 0", Message::NoSuchNumber.with("number", 0).to_string()),
            ("resume zzz", Message::UnknownId.with("prefix", "zzz").to_string()),
            ("frobnicate", Message::Usage.to_string()),
            ("drop the users table", Message::Usage.to_string()),
        ] {
            let said = session.command(arguments);
            assert_says(said.answer(), answer);
            assert_eq!(said.agent, "");
        }
        assert_eq!(session.clear().opening.delivered(), [note("Ship it.")]);
    });
}

#[test]
fn only_a_first_word_makes_a_command() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        for prompt in [
            "please /rotate release",
            "log:\n/rotate release",
            "/rotated release",
            "<task-notification>/rotate release",
        ] {
            session.prompt(prompt).assert_silent();
        }
        session.send(
            sandbox.host.pick("PostToolUse-Skill", "postToolUse.skill"),
            json!({ "tool_input": { "skill": "rotate:rotate", "args": "release" } }),
        );
        if sandbox.host == Host::Copilot {
            let mention = session.payload("userPromptSubmitted.skill-mid-sentence", json!({}));
            for typed in ["", "\nARGUMENTS: release\n</skill-context>"] {
                let said = session.prompt(&format!("{}{typed}", mention["prompt"].as_str().unwrap()));
                assert_says(&said.agent, Message::SkillLoaded);
            }
        }
        assert_eq!(session.status()["released"], false);
        session.prompt("/rotate:rotate release");
        assert_eq!(session.status()["released"], true);
    });
}

#[test]
fn the_bare_command_asks_for_a_handover() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let said = match sandbox.host {
            Host::Claude => session.prompt("/rotate"),
            Host::Copilot => {
                session.send("userPromptSubmitted.skill-no-arguments", json!({})).and(session.transform_prompt())
            }
        };
        assert_says(&said.agent, Message::HandoverPath.with("path", session.path().display()).ending_the_line());
        assert_says(&said.agent, Message::HandoverForm.with("limit", "8,000"));
        assert!(session.path().parent().unwrap().is_dir());
        assert_says(&session.command("write the parser's\nopen bugs").agent, Message::Focus);
    });
}

#[test]
fn a_number_refers_to_the_list_last_shown() {
    on_both_hosts(|sandbox| {
        let (older, newer, reader) = (sandbox.launch(), sandbox.launch(), sandbox.launch());
        older.hand_over("Older.");
        reader.command("resume");
        newer.hand_over("Newer.");
        let reader = reader.clear();
        assert_eq!(reader.command("resume 1").delivered(), [note("Older.")]);
        assert_eq!(reader.command(&format!("resume {}", newer.id[..8].to_uppercase())).delivered(), [note("Newer.")]);
        assert_says(reader.command("resume a").answer(), Message::AmbiguousId.with("count", 2).with("prefix", "a"));
    });
}

#[test]
fn a_session_can_resume_its_own_handover() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Mine.");
        assert_eq!(session.command("resume 1").delivered(), [note("Mine.")]);
        assert_eq!(session.clear().opening.agent, "");
    });
}

#[test]
fn drop_gives_a_clean_start_and_a_new_write_undoes_it() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        assert_says(session.command("drop").answer(), Message::NothingToDrop);
        session.hand_over("x");
        session.command("drop");
        assert_eq!(sandbox.states(), ["dropped"]);
        session.hand_over("x");
        assert_eq!(sandbox.states(), ["ready"]);
        session.command("drop");
        session.clear().opening.assert_silent();
    });
}

#[test]
fn the_agent_that_loads_the_skill_gets_the_path_and_a_list_that_it_can_use() {
    on_both_hosts(|sandbox| {
        let (earlier, session) = (sandbox.launch(), sandbox.launch());
        earlier.hand_over("Earlier work.");
        let told = session.load_skill().agent;
        for words in [session.path().to_str().unwrap(), "Earlier work."] {
            assert_has(&told, words);
        }
        assert_says(
            &told,
            Message::EarlierHandovers.with("program", format!("{ANY}{}{ANY}", env!("CARGO_BIN_EXE_rotate"))),
        );
        assert_eq!(session.command("resume 1").delivered(), [note("Earlier work.")]);
    });
}
