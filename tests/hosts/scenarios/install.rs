//! `rotate install` and `rotate uninstall`.

use serde_json::json;

use super::write_note;
use crate::messages::{Expected, Message};
use crate::notes::note;
use crate::rig::{Host, Rig, read_json, write};

pub fn install_twice_then_uninstall(host: Host) {
    let rig = Rig::bare(host);
    let name = host.name();
    // The user has a plugin of their own.
    let make_marketplace = |folder: &str, market: &str| {
        let listing =
            json!({ "name": market, "owner": { "name": "User" }, "plugins": [{ "name": "own", "source": "./" }] });
        write(&rig.home.join(folder).join(".claude-plugin/marketplace.json"), &listing.to_string());
        write(&rig.home.join(folder).join(".claude-plugin/plugin.json"), r#"{ "name": "own", "version": "1.0.0" }"#);
        rig.sh(&format!("{name} plugin marketplace add ~/{folder}"));
    };
    make_marketplace("own", "own");
    rig.sh(&format!("{name} plugin install own@own"));
    let before = read_json(&host.settings_file(&rig));

    assert!(rig.rotate(&["install"]).contains("Next: start a new session"));
    let skill = rig.marketplace().join("skills/rotate/SKILL.md");
    write(&skill, "an older version");
    assert_eq!(rig.rotate_json(&["install"])["hosts"], json!([{ "host": name, "result": "installed", "error": null }]));
    assert!(std::fs::read_to_string(skill).unwrap().contains("# Handover"), "installing again upgrades");

    let terminal = rig.open(&[]);
    let answer = write_note(&rig, &terminal, &note("Kept."));
    assert_eq!(Message::Valid.count_in(&answer.news()), 1, "each hook is registered once");
    terminal.finish(answer);
    terminal.exit();

    assert!(rig.rotate(&["uninstall"]).contains(": removed"));
    assert!(rig.rotate(&["uninstall"]).contains(": nothing to remove"));
    assert_eq!(read_json(&host.settings_file(&rig)), before);
    assert!(!rig.marketplace().exists());
    assert!(!rig.sh(&format!("{name} plugin list --json")).contains(host.pick("rotate@", r#""rotate""#)));
    let id = rig.rotate_json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    assert_eq!(rig.rotate(&["show", &id]), note("Kept."));

    make_marketplace("other", "rotate");
    let refused = rig.rotate_command().arg("install").output().unwrap();
    assert_eq!(refused.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&refused.stdout).contains("another marketplace named rotate"));
    assert!(rig.rotate(&["uninstall"]).contains(": nothing to remove"));
}
