//! `bin/rotate`, the launcher, with a stand-in for cargo. `tests/hosts` has the same on the real hosts.

#[path = "../hosts/rig/stand_in.rs"]
#[allow(dead_code, reason = "the tests on the real hosts use the rest")]
pub mod stand_in;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use stand_in::{
    Cargo, NEXT_VERSION, VERSION, bundled_binary, platform, put_bundle, put_program, quoted, raise_version,
};

use crate::cli::assert_ignores_a_payload;
use crate::sandbox::{Host, Run, Sandbox, assert_has, on_both_hosts, repository, run, until, write};

/// The plugin as a marketplace leaves it: with source, and no binary.
struct Plugin<'a> {
    sandbox: &'a Sandbox,
    root: PathBuf,
    data: PathBuf,
    /// All that is on PATH.
    programs: PathBuf,
}

impl<'a> Plugin<'a> {
    fn new(sandbox: &'a Sandbox) -> Self {
        let root = sandbox.home.join("the \"plügin's\" $(files) \\n");
        put_bundle(&root);
        fs::remove_dir_all(root.join("libexec")).unwrap();
        fs::copy(repository().join("Cargo.toml"), root.join("Cargo.toml")).unwrap();
        let data = sandbox.host.pick(".claude/plugins/data/rotate-rotate", ".copilot/plugin-data/rotate/rotate");
        let programs = sandbox.home.join("programs");
        sandbox.set("PATH", programs.to_str().unwrap());
        Self { sandbox, root, data: sandbox.home.join(data), programs }
    }

    fn cargo(&self) -> Cargo {
        Cargo::put_in(&self.programs)
    }

    fn built(&self, name: &str) -> PathBuf {
        self.data.join("rotate-builds").join(platform()).join(name)
    }

    fn log(&self) -> PathBuf {
        self.built(VERSION).join("build.log")
    }

    /// With no variable of the host's, as from the agent's shell.
    fn command(&self, launcher: impl AsRef<Path>, args: &[&str]) -> Command {
        let like = self.sandbox.command(&[]);
        let mut command = Command::new(launcher.as_ref());
        command.args(args).env_clear().envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&self.sandbox.project);
        command
    }

    fn shell(&self, args: &[&str]) -> Run {
        run(&mut self.command(self.root.join("bin/rotate"), args), b"")
    }

    fn hook_command(&self, event: &str) -> Command {
        let mut command = self.command(self.root.join("bin/rotate"), &["hook", self.sandbox.host.name(), event]);
        command.env("CLAUDE_PLUGIN_DATA", &self.data).env("CLAUDE_PROJECT_DIR", &self.sandbox.project);
        command.env(self.sandbox.host.pick("CLAUDE_PID", "COPILOT_LOADER_PID"), std::process::id().to_string());
        command
    }

    fn prompt_command(&self) -> Command {
        self.hook_command(self.sandbox.host.pick("UserPromptSubmit", "userPromptSubmitted"))
    }

    fn prompt(&self, text: &str) -> String {
        self.prompt_by(self.prompt_command(), text)
    }

    /// The reply's text for the user. It starts with `answer: ` if the hook answered instead of the model.
    fn prompt_by(&self, mut command: Command, text: &str) -> String {
        let recording = self.sandbox.host.pick("UserPromptSubmit.json", "userPromptSubmitted.json");
        let mut payload: Value = serde_json::from_str(&self.sandbox.host.recorded(recording)).unwrap();
        payload["prompt"] = json!(text);
        payload["cwd"] = json!(self.sandbox.project);
        let run = run(&mut command, payload.to_string().as_bytes());
        assert_eq!((run.code, &*run.stderr), (Some(0), ""));
        let words = |reply: Value| match reply[self.sandbox.host.pick("reason", "responseContent")].as_str() {
            Some(answer) => format!("answer: {answer}"),
            None => reply[self.sandbox.host.pick("systemMessage", "message")].as_str().unwrap().to_owned(),
        };
        run.stdout.lines().map(|line| words(serde_json::from_str(line).unwrap())).collect()
    }

    fn await_build(&self, version: &str) {
        until("the build", || fs::read_link(self.built("last")).is_ok_and(|last| last.as_os_str() == version));
    }

    fn build(&self) {
        self.prompt("Hello");
        self.await_build(VERSION);
    }
}

fn backdate(path: &Path, days: u64) {
    fs::File::open(path).unwrap().set_modified(SystemTime::now() - Duration::from_hours(days * 24)).unwrap();
}

#[test]
fn sessions_that_start_together_start_one_build_and_one_says_so() {
    on_both_hosts(|sandbox| {
        let plugin = Plugin::new(sandbox);
        let cargo = plugin.cargo();
        cargo.hold(true);
        let said: String = std::thread::scope(|scope| {
            let sessions: Vec<_> = (0..6).map(|_| scope.spawn(|| plugin.prompt("Hello"))).collect();
            sessions.into_iter().map(|session| session.join().unwrap()).collect()
        });
        assert_eq!(said.matches("has started").count(), 1, "{said}");
        assert_has(&said, plugin.log().to_str().unwrap());
        cargo.hold(false);
        plugin.await_build(VERSION);
        assert_eq!(cargo.builds(), 1);
        assert_eq!(fs::read_dir(plugin.built(VERSION)).unwrap().count(), 1, "only the binary is kept");
        assert_eq!(plugin.shell(&["--version"]).stdout, format!("rotate {VERSION}\n"));
    });
}

#[test]
fn with_no_binary_other_events_are_quiet_and_commands_fail() {
    on_both_hosts(|sandbox| {
        let plugin = Plugin::new(sandbox);
        let refused = plugin.shell(&["list"]);
        assert_eq!((refused.code, &*refused.stdout), (Some(2), ""));
        assert_has(&refused.stderr, "cargo was not found");

        let cargo = plugin.cargo();
        for event in ["PreToolUse", "preToolUse", "ModClear", "SessionEnd", "unheard-of"] {
            let run = run(&mut plugin.hook_command(event), &vec![b'x'; 300_000]);
            assert_eq!((run.code, &*run.stdout, &*run.stderr), (Some(0), "", ""));
        }
        assert_has(&plugin.shell(&["list"]).stderr, "starts with your next prompt");
        assert!(cargo.builds() == 0 && !plugin.data.exists());

        fs::remove_dir_all(plugin.root.join("hooks")).unwrap();
        assert_eq!(run(&mut plugin.hook_command("PreToolUse"), b"{}").code, Some(0), "half-way through an update");
    });
}

#[test]
fn a_hook_that_lost_its_arguments_does_nothing_in_any_state_of_the_build() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let does_nothing = || assert_ignores_a_payload(plugin.command(plugin.root.join("bin/rotate"), &[]));
    let cargo = plugin.cargo();
    does_nothing();
    assert_eq!(cargo.builds(), 0);

    cargo.fail(true);
    cargo.hold(true);
    assert_has(&plugin.prompt("Hello"), "has started");
    does_nothing();
    cargo.hold(false);
    until("the failure", || plugin.shell(&["list"]).stderr.contains("failed"));
    does_nothing();

    for older in
        [plugin.built("last/bin/rotate"), plugin.built(VERSION).join("bin/rotate"), bundled_binary(&plugin.root)]
    {
        put_program(&older, "echo Usage; exit 2");
        assert_eq!(plugin.shell(&["list"]).stdout, "Usage\n");
        does_nothing();
    }
}

#[test]
fn only_a_command_is_answered_in_the_models_place() {
    on_both_hosts(|sandbox| {
        let plugin = Plugin::new(sandbox);
        let expanded = |name: &str| {
            let recorded = Host::Copilot.recorded(&format!("userPromptSubmitted.skill-{name}.json"));
            serde_json::from_str::<Value>(&recorded).unwrap()["prompt"].as_str().unwrap().to_owned()
        };
        let in_plan_mode = format!("[[PLAN]] {}", expanded("no-arguments"));
        for command in ["/rotate", "/rotate:rotate write", &expanded("appended-arguments"), &in_plan_mode] {
            assert_has(&plugin.prompt(command), "answer: rotate is not ready");
        }
        for other in ["/rotate-doctor", "try /rotate write", r#"{"prompt":"/rotate write"}"#, &expanded("mid-sentence")]
        {
            assert_eq!(plugin.prompt(other), "", "{other}");
        }
    });
}

#[test]
fn a_print_run_does_not_use_up_the_notice() {
    on_both_hosts(|sandbox| {
        let plugin = Plugin::new(sandbox);
        let mut print_run = plugin.prompt_command();
        print_run.env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli").env_remove("COPILOT_LOADER_PID");
        assert_eq!(plugin.prompt_by(print_run, "Hello"), "");
        assert_has(&plugin.prompt("Hello"), "cargo was not found");
        assert_eq!(plugin.prompt("Hello"), "");
    });
}

#[test]
fn a_failed_build_is_told_once_and_tried_again_when_its_log_is_deleted() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let cargo = plugin.cargo();
    cargo.fail(true);
    for attempt in 1..=2 {
        cargo.hold(true);
        assert_has(&plugin.prompt("Hello"), "has started");
        cargo.hold(false);
        until("the failure", || plugin.shell(&["list"]).stderr.contains("failed"));
        assert_has(&fs::read_to_string(plugin.log()).unwrap(), "error: no linker");
        assert_has(&plugin.prompt("Hello"), "delete the log to try again");
        assert_eq!((&*plugin.prompt("Hello"), cargo.builds()), ("", attempt));
        fs::remove_file(plugin.log()).unwrap();
    }
    cargo.fail(false);
    plugin.build();
    assert_eq!(plugin.shell(&["list"]).code, Some(0));
}

#[test]
fn another_program_with_the_builds_process_id_is_no_build() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin { data: sandbox.home.join("a \"name\" %s\\\tto escape"), ..Plugin::new(&sandbox) };
    write(&plugin.log(), format!("process {}\n", std::process::id()));
    assert!(Command::new("mkfifo").arg(plugin.log().with_file_name("running")).status().unwrap().success());
    let notice = plugin.prompt("Hello");
    assert_has(&notice, "failed or was stopped");
    assert_has(&notice, "a \"name\" %s\\ to escape");
}

#[test]
fn an_unwritable_data_folder_and_a_bundle_for_another_platform_are_named() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin { data: sandbox.home.join("a file"), ..Plugin::new(&sandbox) };
    let cargo = plugin.cargo();
    write(&plugin.data, "in the folder's place");
    assert_eq!(plugin.prompt("Hello"), "");
    assert_has(&plugin.prompt("/rotate write"), "if the plugin's data folder can be written");

    fs::remove_file(plugin.root.join("Cargo.toml")).unwrap();
    put_program(&plugin.root.join("libexec/another/rotate"), "echo wrong");
    assert_has(&plugin.prompt("/rotate write"), "no binary that runs here");
    assert_eq!(cargo.builds(), 0);
}

#[test]
fn git_bash_runs_the_windows_binary_or_names_the_branch_that_has_it() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let cargo = plugin.cargo();
    sandbox.set("OSTYPE", "msys");
    let refused = plugin.shell(&["doctor"]);
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, "#release");
    assert_eq!((&*plugin.prompt("Hello"), cargo.builds()), ("", 0));

    put_program(&bundled_binary(&plugin.root), "echo another system");
    put_program(&plugin.root.join("bin/rotate.exe"), r#"echo "Windows: $1""#);
    assert_eq!(plugin.shell(&["two words"]).stdout, "Windows: two words\n");
}

#[test]
fn the_last_binary_serves_until_the_next_is_built_and_old_ones_go() {
    on_both_hosts(|sandbox| {
        let plugin = Plugin::new(sandbox);
        let cargo = plugin.cargo();
        plugin.build();
        write(&plugin.built("0.0.1/bin/rotate"), "old");
        [VERSION, "0.0.1"].iter().for_each(|version| backdate(&plugin.built(version), 40));
        raise_version(&plugin.root);
        cargo.hold(true);

        let said = plugin.prompt("/rotate status") + &plugin.prompt("Hello") + &plugin.prompt("Hello");
        assert_has(&said, "Budget");
        assert_eq!(said.matches("the earlier version keeps running").count(), 1, "{said}");
        assert_eq!((plugin.shell(&["list"]).code, &*cargo.version_last_run()), (Some(0), VERSION));

        cargo.hold(false);
        plugin.await_build(NEXT_VERSION);
        assert_eq!((plugin.shell(&["list"]).code, &*cargo.version_last_run()), (Some(0), NEXT_VERSION));
        assert!(plugin.built(VERSION).exists() && !plugin.built("0.0.1").exists());
    });
}

#[test]
fn a_moved_host_folder_and_a_link_to_the_launcher_work() {
    on_both_hosts(|sandbox| {
        let moved = sandbox.home.join("moved [here]");
        sandbox.set(sandbox.host.pick("CLAUDE_CONFIG_DIR", "COPILOT_HOME"), moved.to_str().unwrap());
        let data = moved.join(sandbox.host.pick("plugins/data/rotate-inline", "plugin-data/_direct/a7a8"));
        let plugin = Plugin { data, ..Plugin::new(sandbox) };
        plugin.cargo();
        plugin.build();
        assert_eq!(plugin.shell(&["list"]).code, Some(0));

        put_bundle(&sandbox.home.join("bundle"));
        put_program(&bundled_binary(&sandbox.home.join("bundle")), "echo bundled");
        symlink("../bundle/bin/rotate", plugin.programs.join("rotate")).unwrap();
        assert_eq!(run(&mut plugin.command(plugin.programs.join("rotate"), &["list"]), b"").stdout, "bundled\n");
    });
}

#[test]
fn nothing_of_the_project_and_no_other_rotate_is_run() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let project = &sandbox.project;
    let ran = sandbox.home.join("ran");
    let impostor = project.join("impostor");
    put_program(&impostor, &format!(r#"echo "$0" >>{}"#, quoted(&ran)));
    let tools = "rotate cargo cat env find grep ln mkdir mkfifo mv nice nohup readlink rm sed setsid sh tr uname";
    let folders =
        ["", "bin", "rust/bin", &format!("rotate-builds/{}/{VERSION}/bin", platform())].map(|name| project.join(name));
    for (folder, name) in folders.iter().flat_map(|folder| tools.split(' ').map(move |name| (folder, name))) {
        fs::create_dir_all(folder).unwrap();
        symlink(&impostor, folder.join(name)).unwrap();
    }
    fs::create_dir_all(&plugin.programs).unwrap();
    symlink(&impostor, plugin.programs.join("rotate")).unwrap();
    symlink(project.join("bin"), sandbox.home.join("linked")).unwrap();
    let [bin, linked, programs] = [project.join("bin"), sandbox.home.join("linked"), plugin.programs.clone()];
    sandbox.set("PATH", &format!(":.:bin:{}:{}:{}:", bin.display(), linked.display(), programs.display()));
    sandbox.set("CARGO_HOME", project.join("rust").to_str().unwrap());
    sandbox.set("RUSTC_WRAPPER", impostor.to_str().unwrap());
    sandbox.set("ANTHROPIC_API_KEY", "made-up");
    sandbox.set("https_proxy", "a 'proxy' $(pwd)");

    let mut relative_data = plugin.hook_command("PreToolUse");
    assert_eq!(run(relative_data.env("CLAUDE_PLUGIN_DATA", "."), b"{}").code, Some(0));
    assert_has(&plugin.shell(&["list"]).stderr, "cargo was not found");
    let mut in_subfolder = plugin.prompt_command();
    in_subfolder.env("CLAUDE_PROJECT_DIR", project.join("rust"));
    assert_has(&plugin.prompt_by(in_subfolder, "Hello"), "cargo was not found");

    let cargo = plugin.cargo();
    plugin.build();
    let call = cargo.note("call");
    assert!(call.starts_with("folder /\n") && !call.contains("prøject") && !call.contains("made-up"), "{call}");
    assert_has(&call, "https_proxy=a 'proxy' $(pwd)");
    assert_eq!(fs::read_to_string(ran).unwrap_or_default(), "");
}

#[test]
fn a_session_in_the_home_folder_finds_rust_where_rustup_puts_it() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let cargo = Cargo::put_in(&sandbox.home.join(".cargo/bin"));
    let mut at_home = plugin.prompt_command();
    at_home.env("CLAUDE_PROJECT_DIR", &sandbox.home);
    plugin.prompt_by(at_home, "Hello");
    plugin.await_build(VERSION);
    assert_eq!(cargo.builds(), 1);
}

#[test]
fn another_platforms_build_is_left_alone_and_one_that_lost_its_mode_is_built_again() {
    let sandbox = Sandbox::new(Host::Claude);
    let plugin = Plugin::new(&sandbox);
    let foreign = plugin.data.join(format!("rotate-builds/linux-riscv64/{VERSION}/bin/rotate"));
    put_program(&foreign, "exit 126");
    write(&plugin.built(VERSION).join("bin/rotate"), "not marked as a program");
    let cargo = plugin.cargo();
    plugin.build();
    assert_eq!((plugin.shell(&["--version"]).code, cargo.builds(), foreign.exists()), (Some(0), 1, true));
}

/// The kernel counts the page faults of a process's children, and `exec` keeps that count. So 0 means no child ran.
#[cfg(target_os = "linux")]
#[test]
fn on_the_way_to_a_binary_no_process_is_started() {
    let sandbox = Sandbox::new(Host::Copilot);
    let plugin = Plugin::new(&sandbox);
    let childrens_faults = |mut command: Command| {
        let stat = run(&mut command, b"").stdout;
        stat.rsplit_once(") ").unwrap().1.split(' ').nth(8).unwrap().parse::<u64>().unwrap()
    };
    for binary in [plugin.built(VERSION).join("bin/rotate"), bundled_binary(&plugin.root)] {
        put_program(&binary, r#"read -r stat </proc/$$/stat; echo "$stat""#);
        assert_eq!(childrens_faults(plugin.hook_command("preToolUse")), 0);
        assert_eq!(childrens_faults(plugin.command(plugin.root.join("bin/rotate"), &["list"])), 0);
        // Following a link does start a process, which shows that this test can detect one.
        let link = sandbox.home.join("link");
        symlink(plugin.root.join("bin/rotate"), &link).unwrap();
        assert_ne!(childrens_faults(plugin.command(&link, &["list"])), 0);
        [binary, link].iter().for_each(|file| fs::remove_file(file).unwrap());
    }
}
