//! A user who has installed from the release branch, and so has no `rotate` on PATH.

use super::write_note;
use crate::notes::note;
use crate::rig::stand_in::{self, put_bundle, quoted};
use crate::rig::{Host, Rig};

pub fn nothing_needs_a_shell_and_a_purge_leaves_no_trace(host: Host) {
    let rig = Rig::without_rust(host);
    rig.add(&rig.published(rig.market(put_bundle)));
    rig.enable_extensions();
    let terminal = rig.open(&[]);
    terminal.finish(rig.swap_once(terminal.ask("Do the long task"), 1).at(20_000));
    rig.rotate(&["config", "auto_clear", "false"]);
    terminal.finish(write_note(&rig, &terminal, &note("Kept.")));
    terminal.exit();
    let cached = format!(".claude/plugins/cache/rotate/rotate/{}", stand_in::VERSION);
    let installed = rig.home.join(rig.host.pick(&*cached, ".copilot/installed-plugins/rotate/rotate"));
    println!("{}", rig.sh(&format!("{} uninstall --purge --yes 2>&1", quoted(&installed.join("bin/rotate")))));
    println!("{}", rig.sh("cd ~; find . ../t -path './the pl*' -prune -o -name '*rotat*' -print; find .cache .claude/plugins .copilot/plugin-data .copilot/installed-plugins -maxdepth 3 | head -40"));
    println!("{}", rig.sh("grep -rls rotate@ ~ || true"));
    panic!();
}
