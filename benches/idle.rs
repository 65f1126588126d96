//! What the plugin adds to the size of a session that never uses it.

use std::fs;

use crate::rig::{Host, Rig};
use serde_json::json;

/// The usual rule of thumb for English. No tokenizer of these models is public.
const CHARS_PER_TOKEN: usize = 4;
const MAX_TOKENS: usize = 350;

/// Installed in the same way, but the plugin holds nothing. What is added then is the host's own.
fn with_empty_plugin(host: Host) -> Rig {
    let rig = Rig::swapping(host);
    for folder in ["skills", "commands", "extensions"].map(|name| rig.marketplace().join(name)) {
        fs::remove_dir_all(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
    }
    rig.edit_json(&rig.marketplace().join("hooks/hooks.json"), |file| *file = json!({ "hooks": {} }));
    rig.edit_json(&rig.marketplace().join("hooks/copilot.json"), |file| file["hooks"] = json!({}));
    rig
}

pub fn meets_targets() -> bool {
    let mut met = true;
    for host in Host::ALL {
        let [bare, empty] = [Rig::bare, with_empty_plugin].map(|rig| rig(host).open(&[]).ask("Hello").body());
        let rig = Rig::swapping(host);
        let terminal = rig.open(&[]);
        rig.await_shim();
        let whole = terminal.ask("Hello").body();
        assert!(host == Host::Claude || whole.contains("rotate_handover"), "the request lacks rotate's tool");
        assert!(!empty.contains("handover"), "the empty plugin is not empty");

        let [bare, empty, whole] = [bare, empty, whole].map(|body| body.chars().count());
        let [own, hosts] = [whole - empty, empty.saturating_sub(bare)].map(|chars| chars / CHARS_PER_TOKEN);
        met &= own < MAX_TOKENS;
        let name = host.name();
        let line = format!("{name:8} rotate: {own} tokens (target: under {MAX_TOKENS}); the host's own: {hosts}\n");
        print!("{line}");
    }
    met
}
