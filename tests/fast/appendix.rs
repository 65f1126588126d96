//! The appendix, the notes at a write, and drift.

use std::fs;
use std::hash::Hasher;
use std::process::Command;

use serde_json::json;

use crate::messages::{ANY, Expected, Message, assert_lacks, assert_says};
use crate::notes::{framed, note, texts_of_words};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::session::Session;

fn appendix(successor: &Session) -> String {
    assert_eq!(successor.opening.delivered().len(), 1);
    framed("appendix", &successor.opening.agent).pop().unwrap()
}

fn git(sandbox: &Sandbox, script: &str) {
    let identity = ["AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"]
        .map(|field| (format!("GIT_{field}"), "user"));
    let mut shell = Command::new("sh");
    shell.args(["-c", script]).env_clear().env("PATH", "/usr/bin:/bin").envs(identity).current_dir(&sandbox.project);
    assert!(shell.status().unwrap().success());
}

pub fn log_edit(session: &Session, path: &str) {
    let path = session.sandbox.project.join(path);
    let row = |kind: &str, block| json!({ "type": kind, "isSidechain": false, "message": { "content": [block] } });
    let rows = session.host().pick(
        vec![
            row("assistant", json!({ "id": "t", "name": "Edit", "input": { "file_path": path } })),
            row("user", json!({ "type": "tool_result", "tool_use_id": "t" })),
        ],
        vec![
            json!({ "type": "tool.execution_complete", "data": { "success": true, "fileEdits": [{ "path": path }] } }),
        ],
    );
    session.append(rows.iter().map(|row| format!("{row}\n")).collect::<String>());
}

fn touching(files: &str) -> String {
    note("x").replace("## Files touched\nnone", &format!("## Files touched\n{files}"))
}

#[test]
fn a_recorded_session_gives_its_prompts_edits_commands_todos_and_plan() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.append(sandbox.recorded("session.jsonl"));
        let plan = sandbox.host.pick(
            crate::sandbox::join(&sandbox.home, ".claude/plans/plan-a-slugify-function-deep-puppy.md"),
            session.transcript().with_file_name("plan.md"),
        );
        write(&plan, "The plan.");
        for (number, status) in [(2, "pending"), (10, "in_progress"), (1, "completed")] {
            let task = json!({ "subject": format!("Task {number}"), "status": status });
            write(&sandbox.home.join(format!(".claude/tasks/{}/{number}.json", session.id)), task.to_string());
        }
        session.command("write");
        let answer = session.write(touching("- `slug.py`: new.")).agent;
        assert_says(&answer, Message::UnnamedEdits.with("items", "test_slug.py").ending_the_line());

        let successor = session.clear();
        let (appendix, words) = (appendix(&successor), texts_of_words(&successor.opening.agent));
        assert!(words[0].ends_with(" a slugify function in slug.py. Use only the standard library."), "{words:?}");
        for fact in [
            Message::EditedFiles.with("items", "test_slug.py").ending_the_line(),
            Message::PlanPath.with("path", plan.display()).ending_the_line(),
            Message::TranscriptPath.with("path", session.transcript().display()).ending_the_line(),
        ] {
            assert_says(&appendix, fact);
        }
        for fact in [Message::CommandFailed, Message::CommandPassed] {
            assert_says(&appendix, fact);
        }
        if sandbox.host == Host::Claude {
            let todos = Message::OpenTodos.with("items", "Task 2 (pending); Task 10 (in_progress)");
            // The first taker is told to add them again instead.
            assert_lacks(&appendix, Message::OpenTodos);
            assert_says(&successor.opening.agent, Message::RestoreTodos);
            assert_says(&sandbox.launch().command("resume 1").agent, todos.ending_the_line());
        }
        assert!(words.iter().all(|text| !text.contains("/compact") && !text.contains("notification")), "{words:?}");
        assert_lacks(&appendix, Message::WasRunning);
    });
}

#[test]
fn a_subagents_edits_count_on_claude_code() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    log_edit(&session, "by_agent.rs");
    write(
        &session.transcript().with_extension("").join("subagents/agent-a.jsonl"),
        fs::read(session.transcript()).unwrap(),
    );
    write(&session.transcript(), "");
    assert_has(&session.write(note("x")).agent, "by_agent.rs");
}

#[test]
fn powershell_is_a_shell() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let rotates_own =
            if cfg!(windows) { r"& 'C:\a b\bin\Rotate.EXE' status" } else { "& '/a b/bin/rotate' status" };
        for input in ["Invoke-Pester", rotates_own].map(|command| json!({ "command": command })) {
            let row =
                |kind: &str, block| json!({ "type": kind, "isSidechain": false, "message": { "content": [block] } });
            let event = |kind: &str, data| json!({ "type": format!("tool.execution_{kind}"), "data": data });
            let rows = sandbox.host.pick(
                [
                    row("assistant", json!({ "id": "t", "name": "PowerShell", "input": input })),
                    row("user", json!({ "type": "tool_result", "tool_use_id": "t" })),
                ],
                [
                    event("start", json!({ "toolCallId": "t", "toolName": "powershell", "arguments": input })),
                    event(
                        "complete",
                        json!({ "toolCallId": "t", "result": { "content": "<shellId: 0 completed with exit code 0>" } }),
                    ),
                ],
            );
            rows.into_iter().for_each(|row| session.log(row));
        }
        session.hand_over("x");
        let commands = Message::LastCommands.with("items", Message::CommandPassed.with("command", "Invoke-Pester"));
        assert_says(&appendix(&session.clear()), commands.ending_the_line());
    });
}

#[cfg(windows)]
#[test]
fn a_file_is_named_in_any_spelling() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    for path in [r"src\a\Main.rs", r"docs\x.md", r"src\b\main.rs"] {
        write(&sandbox.project.join(path), "x");
        log_edit(&session, &sandbox.project.join(path).to_str().unwrap().to_lowercase());
    }
    let lost = format!(r"{}\lost.rs", sandbox.project.display());
    let answer = session.write(touching(&format!("- SRC\\A\\Main.rs:40\n- `Docs\\`: all\n- `{lost}`"))).agent;
    assert_says(&answer, Message::UnnamedEdits.with("items", "src/b/main.rs").ending_the_line());
    assert_says(&answer, Message::AbsentPaths.with("items", lost.replace('\\', "/")).ending_the_line());
}

#[test]
fn the_appendix_is_bounded_says_what_it_left_out_and_does_not_grow() {
    on_both_hosts(|sandbox| {
        let mut session = sandbox.launch();
        for _ in 0..3 {
            (0..300).for_each(|file| log_edit(&session, &format!("src/file_{file}.rs")));
            session.hand_over("x");
            session = session.clear();
            let appendix = appendix(&session);
            assert!(appendix.chars().count() <= 8000);
            assert_has(&appendix, "file_299.rs");
            assert_says(&appendix, Message::MoreItems);
        }
    });
}

#[test]
fn past_the_time_limit_or_without_a_transcript_it_is_shorter_and_says_so() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.command("write");
        session.write(note("x"));
        assert_says(
            &appendix(&session.clear()),
            Message::ShortAppendix.because("the earlier session's transcript is not there"),
        );

        sandbox.set("ROTATE_TEST_HISTORY_MS", "0");
        ["First.", "Last."].into_iter().for_each(|prompt| session.log_prompt(prompt));
        session.hand_over("x");
        let successor = session.clear();
        assert_says(&appendix(&successor), Message::ShortAppendix.because(format!("{ANY}within the time limit{ANY}")));
        assert_eq!(texts_of_words(&successor.opening.agent), ["First."]);
        assert_says(&successor.opening.agent, Message::LaterWordsMissing);
        assert_says(&successor.opening.user, Message::TranscriptTooLong);
    });
}

#[test]
fn notes_name_only_what_is_amiss() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        for path in
            ["src/a/mod.rs", "src/b/mod.rs", "src/main.rs", "src/ain.rs", "docs/x.md", "my file.txt", "../outside.rs"]
        {
            write(&sandbox.project.join(path), "x");
            log_edit(&session, if path.starts_with("..") { "/outside.rs" } else { path });
        }
        let files = "- src/a/mod.rs:40, and main.rs\n- `docs/`: all\n* `my file.txt`\n- gone.rs: removed\n- **lost.rs**\n- tests/*.rs\nAs discussed.";
        let answer = session.write(touching(files)).agent;
        assert_says(&answer, Message::Valid);
        assert_says(&answer, Message::Warnings);
        assert_says(&answer, Message::UnnamedEdits.with("items", "src/ain.rs; src/b/mod.rs").ending_the_line());
        assert_says(&answer, Message::AbsentPaths.with("items", "lost.rs").ending_the_line());
        assert_says(&answer, Message::BackReference.with("phrase", "as discussed").with("line", 22));
        assert_eq!(sandbox.states(), ["ready"]);
        assert_lacks(&session.write(touching("- `src/`\n- `docs/x.md`\n- `my file.txt`")).agent, Message::Warnings);
    });
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn drift_is_reported_only_where_there_is_some() {
    on_both_hosts(|sandbox| {
        write(&sandbox.project.join("a.rs"), "one");
        let session = sandbox.launch();
        let deliver_after = |script: &str| {
            session.command("write");
            session.write(touching("- a.rsを変更\n- New: `b c.rs`, sub/b.rs."));
            git(sandbox, script);
            session.clear()
        };
        let unchanged = appendix(&deliver_after("touch a.rs other.rs"));
        assert_says(&unchanged, Message::GitHead.with("branch", "main").with("commit", Message::NoName));
        assert_says(&unchanged, Message::Uncommitted.with("items", "other.rs").ending_the_line());
        assert_lacks(&unchanged, Message::Drift);
        let committed = deliver_after("git add a.rs && git commit -qm one").opening.user;
        assert_says(&committed, Message::UserDrift.with("items", Message::CommitChanged.with("old", Message::NoName)));
        let detached = appendix(&deliver_after("git checkout -q --detach"));
        let branch = Message::BranchChanged.with("old", "main").with("new", Message::NoName);
        assert_says(&detached, Message::Drift.with("items", branch).ending_the_line());
        let changed = appendix(&deliver_after("rm a.rs; mkdir sub; touch sub/b.rs"));
        let [first, second] = ["a.rs", "sub/b.rs"].map(|path| Message::FileDiffers.with("path", path));
        assert_says(&changed, Message::Drift.with("items", format!("{first}; {second}")).ending_the_line());
    });
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn a_git_that_hangs_when_asked_for_the_commit_is_no_change() {
    let sandbox = Sandbox::new(Host::Claude);
    git(&sandbox, "git commit -qm one --allow-empty");
    let session = sandbox.launch();
    session.hand_over("x");
    let slow_git = sandbox.home.join("programs/git");
    write(&slow_git, "#!/bin/sh\ncase $* in *HEAD*) exec sleep 60 ;; esac\nPATH=/usr/bin:/bin exec git \"$@\"\n");
    git(&sandbox, "chmod +x ../programs/git");
    sandbox.set("PATH", &format!("{}:/usr/bin:/bin", sandbox.home.join("programs").display()));
    let told = appendix(&session.clear());
    assert_lacks(&told, Message::Drift);
    assert_lacks(&told, Message::GitHead);
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn a_worktree_and_a_missing_git_still_deliver() {
    for host in Host::ALL {
        let mut sandbox = Sandbox::new(host);
        git(&sandbox, "git commit -qm one --allow-empty && git worktree add -q -b side ../side");
        sandbox.project = sandbox.home.join("side");
        let session = sandbox.launch();
        session.hand_over("x");
        assert_says(&appendix(&session.clear()), Message::GitHead.with("branch", "side"));

        sandbox.set("PATH", sandbox.project.to_str().unwrap());
        session.hand_over("x");
        assert_lacks(&appendix(&session.clear()), Message::GitHead);
    }
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn it_repeats_nothing_that_the_handover_says_and_names_nothing_of_rotates() {
    let sandbox = Sandbox::new(Host::Claude);
    git(&sandbox, "git commit -qm one --allow-empty; touch named.rs edited.rs by_shell.rs");
    let session = sandbox.launch();
    log_edit(&session, "edited.rs");
    let row = |kind: &str, block| json!({ "type": kind, "isSidechain": false, "message": { "content": [block] } });
    let own_file = format!("cat '{}'", session.path().display());
    for command in ["make lint", "make test", "'/a b/bin/rotate' status", &own_file] {
        session.log(row("assistant", json!({ "id": "t", "name": "Bash", "input": { "command": command } })));
        session.log(row("user", json!({ "type": "tool_result", "tool_use_id": "t" })));
    }
    for (number, subject) in [(1, "Finish it."), (2, "Write docs")] {
        let task = json!({ "subject": subject, "status": "pending" });
        write(&sandbox.home.join(format!(".claude/tasks/{}/{number}.json", session.id)), task.to_string());
    }
    session.command("write");
    session.write(touching("- named.rs").replace("Half done.", "`make test` passes."));
    // Only a later taker finds the todos in the appendix.
    session.clear();
    let mut taker = sandbox.launch();
    taker.opening = taker.command("resume 1");
    let appendix = appendix(&taker);
    for line in [
        Message::Uncommitted.with("items", "by_shell.rs"),
        Message::EditedFiles.with("items", "edited.rs"),
        Message::OpenTodos.with("items", "Write docs (pending)"),
        Message::LastCommands.with("items", Message::CommandPassed.with("command", "make lint")),
    ] {
        assert_says(&appendix, line.ending_the_line());
    }
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn paths_are_looked_for_where_the_host_was_started_and_at_the_root() {
    on_both_hosts(|sandbox| {
        git(sandbox, "mkdir -p web/src web/docs lib; touch web/src/a.js web/docs/b.md web/other.js lib/c.js d.txt");
        let mut session = sandbox.unstarted(sandbox.new_terminal());
        session.start_in("web");
        let session = session.prompted();
        for path in ["web/src/a.js", "web/docs/b.md", "web/other.js", "lib/c.js", "d.txt"] {
            log_edit(&session, path);
        }
        let said = session.write(touching("- ./src/a.js\n- docs/\n- ../lib/c.js\n- d.txt\n- src/none.js"));
        assert_says(&said.agent, Message::UnnamedEdits.with("items", "web/other.js").ending_the_line());
        assert_says(&said.agent, Message::AbsentPaths.with("items", "src/none.js").ending_the_line());
        write(&sandbox.project.join("lib/c.js"), "changed");
        let appendix = appendix(&session.clear());
        assert_says(&appendix, Message::Drift.with("items", Message::FileDiffers.with("path", "lib/c.js")));
        assert_says(&appendix, Message::WrittenIn.with("path", sandbox.project.join("web").display()));

        let settings = sandbox.project.join("web/.claude/rotate.json");
        assert_says(session.grow(70_000).write_to(&settings, "{}").denial(), Message::Protected);
    });
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn worktrees_share_one_list_but_keep_and_announce_only_their_own() {
    let mut sandbox = Sandbox::new(Host::Claude);
    let script = "git commit -qm one --allow-empty && git worktree add -q ../old && git worktree add -q ../new";
    git(&sandbox, &format!("{script} && git init -q ../other"));
    let [main, old, new, other] = ["my prøject", "old", "new", "other"].map(|name| sandbox.home.join(name));
    sandbox.project = old.clone();
    sandbox.launch().hand_over("As the first release stored it.");
    // That release listed a handover only under its own worktree.
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(main.as_os_str().as_encoded_bytes());
    fs::remove_dir_all(sandbox.state().join(format!("projects/{:016x}.rest", hasher.finish()))).unwrap();

    sandbox.project = new.clone();
    let writer = sandbox.launch();
    writer.opening.assert_silent();
    writer.hand_over("In the new one.");
    writer.clear();
    sandbox.project = main.clone();
    sandbox.set("ROTATE_ARCHIVE_KEEP", "0");
    sandbox.launch().opening.assert_silent();
    for (project, count) in [(other, 0), (old, 2), (new, 2), (main, 2)] {
        sandbox.project = project;
        assert_eq!(sandbox.states().len(), count, "{:?}", sandbox.project);
    }
    git(&sandbox, "git worktree remove --force ../new");
    assert_eq!(sandbox.states(), ["delivered", "ready"]);
    let said = sandbox.launch().command("resume 2");
    assert_eq!(said.delivered(), [note("As the first release stored it.")]);
    assert_says(&said.agent, Message::WrittenIn.with("path", sandbox.home.join("old").display()));
}

#[test]
fn a_command_has_passed_only_if_its_exit_code_says_so() {
    let sandbox = Sandbox::new(Host::Claude);
    let long = format!("make {} | tail", "test ".repeat(30));
    for (command, verdict) in [
        ("cargo test 2>&1 | tail -5", Message::CommandRan),
        ("make test; echo done", Message::CommandRan),
        ("make test || true", Message::CommandRan),
        ("make test\necho done", Message::CommandRan),
        ("make test &", Message::CommandRan),
        (&long, Message::CommandRan),
        ("cd web && make test 2>&1", Message::CommandPassed),
    ] {
        let session = sandbox.launch();
        let call = json!({ "id": "t", "name": "Bash", "input": { "command": command } });
        for (kind, block) in [("assistant", call), ("user", json!({ "type": "tool_result", "tool_use_id": "t" }))] {
            session.log(json!({ "type": kind, "isSidechain": false, "message": { "content": [block] } }));
        }
        session.hand_over("x");
        assert_says(&appendix(&session.clear()), Message::LastCommands.with("items", verdict));
        sandbox.rotate(&["recover", &session.id]);
        let rebuilt = sandbox.launch().command(&format!("resume r-{}", session.id)).agent;
        assert_says(&rebuilt, Message::LastCommands.with("items", verdict));
    }
}

#[cfg_attr(windows, ignore = "it needs git and sh, which Wine lacks")]
#[test]
fn no_setting_hides_new_files_and_what_git_cannot_tell_has_its_cause() {
    let sandbox = Sandbox::new(Host::Claude);
    let told = || {
        let session = sandbox.launch();
        session.hand_over("x");
        appendix(&session.clear())
    };
    git(&sandbox, "git config status.showUntrackedFiles no; touch new.rs");
    assert_says(&told(), Message::Uncommitted.with("items", "new.rs"));

    // Only root could give the folder to another user, so this uses git's own switch for tests.
    sandbox.set("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    assert_says(&told(), Message::NoGitFacts.because(format!("{ANY}dubious ownership{ANY}")));
    sandbox.set("GIT_TEST_ASSUME_DIFFERENT_OWNER", "");

    git(&sandbox, "rm -r .git");
    assert_lacks(&told(), Message::NoGitFacts);
    git(&sandbox, "git init -q --bare");
    assert_says(&told(), Message::NoUncommitted.because(format!("{ANY}work tree{ANY}")));
}
