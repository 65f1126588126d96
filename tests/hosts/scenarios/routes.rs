//! Installing from a marketplace, the launcher's build, and upgrades.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{received, write_note};
use crate::messages::Message;
use crate::notes::note;
use crate::rig::stand_in::{self, NEXT_VERSION, VERSION, put_bundle, put_program, put_repository, quoted};
use crate::rig::{Host, Market, Rig, Terminal, text, write};

const STARTED: &str = "has started in the background";
const NOT_READY: &str = "rotate is not ready";

pub fn a_folder_is_built_once_then_upgraded_and_uninstalled(host: Host) {
    let mut rig = Rig::without_rust(host);
    let (cargo, market) = (rig.stand_in_cargo(), rig.market(put_repository));
    rig.add(&market);
    rig.enable_extensions();
    let ran = plant_impostors(&mut rig);
    cargo.hold(true);

    // Copilot asks before a shell command names a path outside the project.
    let (first, second) = (rig.open(&[]), rig.open(host.pick(&[], &["--allow-all-paths"])));
    tools_run(&rig, &first);
    first.sees(STARTED);
    tools_run(&rig, &second);
    second.command("/rotate write", NOT_READY);
    assert!(in_the_shell(&rig, &second, &market.folder, "list").contains(NOT_READY));
    // The build outlives the session that started it.
    first.exit();
    cargo.hold(false);
    rig.await_build(VERSION);

    rotates_by_itself(&rig, &second);
    assert!(in_the_shell(&rig, &second, &market.folder, "list").contains("Round 1."));
    assert_eq!(cargo.builds(), 1);
    assert!(!cargo.note("call").contains(&text(&rig.project)), "{}", cargo.note("call"));
    upgrade_builds_again(&rig, &second, &market, &cargo);
    assert_eq!(fs::read_to_string(ran).unwrap_or_default(), "");

    assert!(rig.rotate(&["uninstall"]).contains(host.pick("uninstall rotate@rotate`", "uninstall rotate`")));
    rig.remove(&market);
    assert_eq!(rig.build_folder("").exists(), host == Host::Copilot, "only Claude Code removes the data folder");
    assert!(market.folder.join("bin/rotate").exists());
}

pub fn a_git_url_is_built_and_then_upgraded(host: Host) {
    let rig = Rig::without_rust(host);
    let (cargo, market) = (rig.stand_in_cargo(), rig.served(rig.market(put_repository)));
    rig.add(&market);
    rig.enable_extensions();
    cargo.hold(true);
    let terminal = rig.open(&[]);
    tools_run(&rig, &terminal);
    terminal.sees(STARTED);
    cargo.hold(false);
    rig.await_build(VERSION);
    rotates_by_itself(&rig, &terminal);
    upgrade_builds_again(&rig, &terminal, &market, &cargo);
}

pub fn a_bundle_needs_no_rust_and_is_upgraded(host: Host) {
    let rig = Rig::without_rust(host);
    let market = rig.market(put_bundle);
    rig.add(&market);
    rig.enable_extensions();
    let terminal = rig.open(&[]);
    rotates_by_itself(&rig, &terminal);

    let used = rig.scratch("the next binary ran");
    a_handover_outlasts(&rig, &terminal, || {
        fs::remove_dir_all(&market.folder).unwrap();
        put_bundle(&market.folder);
        note_each_run(&market, &used);
        rig.upgrade(&market);
    });
    assert!(used.exists());
    assert!(!rig.build_folder("").exists());
}

pub fn the_release_branch_is_installed_upgraded_and_removed(host: Host) {
    let rig = Rig::without_rust(host);
    let market = rig.market(put_bundle);
    write(&market.folder.join("bin/rotate.exe"), "MZ\nbytes that git takes for text\n");
    live_with_the_release_branch(&rig, market);
}

fn live_with_the_release_branch(rig: &Rig, market: Market) {
    // As Git for Windows does.
    rig.sh("git config --global core.autocrlf true && ! command -v cargo");
    let market = rig.published(market);
    rig.add(&market);
    rig.enable_extensions();
    let cached = format!(".claude/plugins/cache/rotate/rotate/{VERSION}");
    let installed = rig.home.join(rig.host.pick(&*cached, ".copilot/installed-plugins/rotate/rotate"));
    for file in ["bin/rotate.exe", "skills/rotate/SKILL.md"] {
        assert!(fs::read(installed.join(file)).unwrap() == fs::read(market.folder.join(file)).unwrap(), "{file}");
    }
    rig.sh(&format!("{} doctor", quoted(&installed.join("bin/rotate"))));
    let terminal = rig.open(&[]);
    rotates_by_itself(rig, &terminal);
    // The manual's way to put rotate on PATH.
    let stable = rig.host.pick(".claude/plugins/marketplaces/rotate", ".copilot/installed-plugins/rotate/rotate");
    let link = quoted(&rig.scratch("link"));
    rig.sh(&format!("ln -s ~/{stable}/bin/rotate {link}"));

    let used = rig.scratch("the next binary ran");
    note_each_run(&market, &used);
    a_handover_outlasts(rig, &terminal, || rig.upgrade(&market));
    terminal.exit();
    // Claude Code's open session has kept the earlier version.
    let fresh = rig.open(&[]);
    fresh.command("/rotate status", Message::StatusBudget);
    assert!(used.exists() && !rig.build_folder("").exists());
    fresh.exit();
    fs::remove_file(&used).unwrap();
    assert!(rig.sh(&format!("{link} list")).contains("Outlast the upgrade."));
    assert!(used.exists(), "the link leads to the new version");

    rig.remove(&market);
    fs::remove_file(&used).unwrap();
    tools_run(rig, &rig.open(&[]));
    assert!(!used.exists());
    assert!(rig.rotate(&["list"]).contains("Outlast the upgrade."), "the handovers stay");
}

/// Has the bundle's binary make a file whenever it runs.
fn note_each_run(market: &Market, file: &Path) {
    let binary = stand_in::bundled_binary(&market.folder);
    fs::rename(&binary, binary.with_extension("itself")).unwrap();
    put_program(&binary, &format!(r#"echo >{}; exec "$0.itself" "$@""#, quoted(file)));
}

pub fn rotate_install_is_upgraded_and_leaves_a_newer_record_alone(host: Host) {
    use std::os::unix::fs::MetadataExt;
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    let installed = || fs::metadata(rig.marketplace().join("bin/rotate")).unwrap().ino();
    let before = installed();
    a_handover_outlasts(&rig, &terminal, || drop(rig.rotate(&["install"])));
    assert_ne!(installed(), before);

    let newer = r#"{ "format": 1000, "record": { "unheard of": [] } }"#;
    let records: Vec<_> =
        fs::read_dir(rig.state().join("sessions")).unwrap().map(|file| file.unwrap().path()).collect();
    records.iter().for_each(|record| write(record, newer));
    tools_run(&rig, &terminal);
    terminal.command("/rotate write", "from a newer rotate");
    terminal.clear();
    tools_run(&rig, &terminal);
    assert!(records.len() >= 2 && records.iter().all(|record| fs::read_to_string(record).unwrap() == newer));
}

pub fn no_cargo_a_failed_build_and_a_killed_one(host: Host) {
    let rig = Rig::without_rust(host);
    rig.add(&rig.market(put_repository));
    let terminal = rig.open(&[]);
    let told_once = |words: &str, remedy: &str, before: usize| {
        tools_run(&rig, &terminal);
        terminal.finish(terminal.ask("Go on"));
        [words, remedy].iter().for_each(|told| terminal.sees_times(told, before + 1));
        terminal.command("/rotate write", NOT_READY);
        terminal.sees_times(words, before + 2);
    };
    told_once("cargo was not found", "Install Rust", 0);

    let (cargo, log) = (rig.stand_in_cargo(), rig.build_folder(VERSION).join("build.log"));
    cargo.fail(true);
    let endings: [&dyn Fn(); 2] = [&|| cargo.hold(false), &|| cargo.kill()];
    for (earlier, end_build) in endings.into_iter().enumerate() {
        cargo.hold(true);
        terminal.finish(terminal.ask("Go on"));
        rig.until("cargo to start", || (cargo.builds() == earlier + 1).then_some(()));
        end_build();
        rig.until("the build to end", || (!cargo.is_running()).then_some(()));
        told_once("failed or was stopped", "delete the log to try again", earlier * 2);
        assert_eq!(cargo.builds(), earlier + 1);
        fs::remove_file(&log).unwrap();
    }
    assert!(!rig.project.join(".claude").exists());
}

pub fn the_real_bundle_rotates(host: Host) {
    let rig = Rig::without_rust(host);
    let archive = quoted(&prepared(&format!("bundle/rotate-{VERSION}.tar.gz")));
    let unpack = |folder: &Path| format!("mkdir {0} && tar -xzf {archive} -C {0} --strip-components 1", quoted(folder));
    live_with_the_release_branch(&rig, rig.market(|folder| drop(rig.sh(&unpack(folder)))));
}

/// The real cargo, with the crates on disk since there is no network here.
pub fn a_cold_build_rotates(host: Host) {
    let mut rig = Rig::without_rust(host);
    rig.set("PATH", &format!("{}:{}", text(Path::new(env!("CARGO")).parent().unwrap()), rig.env["PATH"]));
    let crates = serde_json::json!(prepared("crates"));
    let sources = format!("source.crates-io.replace-with = 'disk'\nsource.disk.directory = {crates}\n");
    write(&rig.home.join(".cargo/config.toml"), &sources);
    let market = rig.market(put_repository);
    let market = if host == Host::Claude { rig.served(market) } else { market };
    rig.add(&market);
    rig.enable_extensions();
    let ran = plant_impostors(&mut rig);

    let terminal = rig.open(&[]);
    tools_run(&rig, &terminal);
    terminal.sees(STARTED);
    let (folder, deadline) = (rig.build_folder(VERSION), Instant::now() + Duration::from_secs(3000));
    while !rig.is_built(VERSION) {
        let log = fs::read_to_string(folder.join("build.log")).unwrap_or_default();
        assert!(!log.contains("\nerror") && Instant::now() < deadline, "{log}");
        std::thread::sleep(Duration::from_millis(200));
    }
    rotates_by_itself(&rig, &terminal);
    assert_eq!(fs::read_to_string(ran).unwrap_or_default(), "");
    let binary = fs::read(folder.join("bin/rotate")).unwrap();
    assert!(memchr::memmem::find(&binary, b"fts5vocab").is_none(), "SQLite's flags were not in effect");
}

fn prepared(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("target").join(name);
    assert!(path.exists(), "{} is missing; scripts/test-release makes it", path.display());
    path
}

/// Fills the project with programs that a careless launcher would run, and puts another `rotate` on PATH.
/// Returns the file in which each would note that it ran.
fn plant_impostors(rig: &mut Rig) -> PathBuf {
    let (ran, tools) = (rig.scratch("ran"), rig.project.join("tools"));
    let in_project = ["rotate", "cargo", "rustc", "nice", "setsid", "nohup"]
        .into_iter()
        .flat_map(|name| [rig.project.join(name), rig.project.join("bin").join(name), tools.join(name)]);
    for program in in_project.chain([rig.scratch("bin/rotate")]) {
        put_program(&program, &format!(r#"echo "$0" >>{}"#, quoted(&ran)));
    }
    let wrapper = serde_json::json!(tools.join("rustc"));
    write(&rig.project.join(".cargo/config.toml"), &format!("build.rustc-wrapper = {wrapper}\n"));
    rig.set("RUSTC_WRAPPER", &text(&tools.join("rustc")));
    rig.set("PATH", &format!(".:tools:{}:{}", text(&tools), rig.env["PATH"]));
    ran
}

#[track_caller]
fn tools_run(rig: &Rig, terminal: &Terminal) {
    terminal.ask("Use your tools").call(rig.read_call());
    rig.request().call(rig.shell_call("echo $((6 * 7))nd; cat README.md"));
    let request = rig.request().has("42nd");
    assert!(!request.text().contains("denied"), "{}", request.text());
    terminal.finish(request);
    terminal.sees_times("hook error", 0);
}

/// What the agent gets from running the launcher with its shell tool, where no plugin variable is set.
fn in_the_shell(rig: &Rig, terminal: &Terminal, root: &Path, command: &str) -> String {
    terminal.ask("Run rotate").call(rig.shell_call(&format!("{} {command}", quoted(&root.join("bin/rotate")))));
    let request = rig.request();
    let result = request.news();
    terminal.finish(request);
    result
}

/// From the guard's notice to the next leg's first turn, so the mod or the extension has found the binary too.
#[track_caller]
fn rotates_by_itself(rig: &Rig, terminal: &Terminal) {
    terminal.finish(rig.swap_once(terminal.ask("Do the long task"), 1).at(20_000));
    assert_eq!(rig.faults(), "");
}

#[track_caller]
fn a_handover_outlasts(rig: &Rig, terminal: &Terminal, upgrade: impl FnOnce()) {
    write(&rig.project.join(".claude/rotate.json"), r#"{ "auto_clear": false }"#);
    terminal.finish(write_note(rig, terminal, &note("Outlast the upgrade.")));
    upgrade();
    terminal.clear();
    assert_eq!(received(terminal, "Go on"), [note("Outlast the upgrade.")]);
    tools_run(rig, terminal);
    assert_eq!(rig.faults(), "");
}

/// The last binary serves the open session and a new one until the next is built.
fn upgrade_builds_again(rig: &Rig, terminal: &Terminal, market: &Market, cargo: &stand_in::Cargo) {
    cargo.hold(true);
    a_handover_outlasts(rig, terminal, || rig.upgrade(market));
    let fresh = rig.open(&[]);
    fresh.command("/rotate status", Message::StatusBudget);
    fresh.finish(fresh.ask("Hello"));
    let screens = || terminal.screen() + &fresh.screen();
    rig.until("word of the build", || screens().contains("the earlier version keeps running").then_some(()));
    assert_eq!(cargo.version_last_run(), VERSION);

    cargo.hold(false);
    rig.await_build(NEXT_VERSION);
    fresh.command("/rotate status", Message::StatusBudget);
    assert_eq!((cargo.version_last_run(), cargo.builds()), (NEXT_VERSION.into(), 2));
    tools_run(rig, terminal);
    assert_eq!(rig.faults(), "");
}
