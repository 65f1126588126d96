//! The plugin's files, held to the program.

use std::fs;

use serde_json::Value;

use crate::sandbox::{Host, Sandbox, assert_has, contents, repository};

fn text(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

fn json(path: &str) -> Value {
    serde_json::from_str(&text(path)).unwrap()
}

#[test]
fn the_launcher_and_every_manifest_have_the_packages_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert_has(&text("bin/rotate"), &format!("\nversion={version}\n"));
    for manifest in ["plugin.json", ".claude-plugin/plugin.json"] {
        assert_eq!(json(manifest)["version"], version, "{manifest}");
    }
    assert!(!text(".claude-plugin/marketplace.json").contains("\"version\""), "the manifests alone give it");
}

#[cfg_attr(windows, ignore = "it needs git, which Wine lacks")]
#[test]
fn cargo_install_from_git_finds_one_package() {
    let mut git = std::process::Command::new("git");
    git.args(["-c", "safe.directory=*", "ls-files", "*Cargo.toml", ":!.*"]).current_dir(repository());
    assert_eq!(String::from_utf8(git.output().unwrap().stdout).unwrap(), "Cargo.toml\n");
}

#[test]
fn every_copilot_entry_survives_a_missing_program() {
    for (event, entries) in json("hooks/copilot.json")["hooks"].as_object().unwrap() {
        assert!(entries[0]["bash"].as_str().unwrap().ends_with(&format!(" hook copilot {event} || true")));
        let powershell =
            format!(r#"try {{ & "$env:PLUGIN_ROOT/bin/rotate.exe" hook copilot {event} }} catch {{}}; exit 0"#);
        assert_eq!(entries[0]["powershell"], powershell);
    }
}

#[test]
fn claudes_delivering_events_have_an_entry_for_every_part() {
    let hooks = text("hooks/hooks.json");
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    let payload = session.payload("UserPromptExpansion", serde_json::json!({})).to_string();
    for part in (2..=9).map(|part| part.to_string()) {
        session.hook(&["UserPromptExpansion", "--part", &part], payload.as_bytes());
        let entries = hooks.matches(&format!(r#""--part", "{part}""#)).count();
        assert_eq!(entries, if sandbox.faults().is_empty() { 2 } else { 0 }, "part {part}");
    }
    assert_has(&sandbox.faults(), "no such part");
}

#[test]
fn install_writes_every_skill_and_command_and_the_extension() {
    let sandbox = Sandbox::new(Host::Claude);
    crate::system::put_script(&sandbox.home, "claude", ["", ""]);
    sandbox.set("PATH", sandbox.home.to_str().unwrap());
    sandbox.rotate(&["install"]);
    for folder in ["skills", "commands", "extensions/rotate"] {
        let installed = contents(&sandbox.home.join(".local/share/rotate/marketplace").join(folder));
        assert!(installed.values().eq(contents(&repository().join(folder)).values()) && !installed.is_empty());
    }
}

/// Each library, and the relocations of a program that can load at any address, would slow down every hook call.
#[test]
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), ignore = "only this build is tuned")]
fn the_program_loads_only_the_c_library_and_has_a_fixed_address() {
    let program = env!("CARGO_BIN_EXE_rotate");
    let loaded = String::from_utf8(std::process::Command::new("ldd").arg(program).output().unwrap().stdout).unwrap();
    let libraries: Vec<_> = loaded.split_whitespace().filter(|word| word.starts_with("lib")).collect();
    assert_eq!(libraries, ["libc.so.6"]);
    const FIXED_ADDRESS: u16 = 2;
    assert_eq!(fs::read(program).unwrap()[16..18], FIXED_ADDRESS.to_ne_bytes(), "the type in the ELF header");
}
