//! Work that the scenarios share or skip, to keep the suite short.

use std::fs;
use std::sync::{Once, OnceLock};

use super::stand_in::quoted;
use super::{Host, Rig, text, write};

/// The benchmarks use this rig too, and have to time the host as people run it.
const TAKES_SHORTCUTS: bool = matches!(env!("CARGO_CRATE_NAME").as_bytes(), b"hosts");

/// Saves Copilot a tenth of its time.
const KEEP_FREED_MEMORY: &str = "glibc.malloc.tcache_count=4000:glibc.malloc.trim_threshold=1000000000:\
                                 glibc.malloc.mmap_threshold=33000000";

/// Copilot's screen makes much garbage, and it collects all of it at the end of each turn. That and optimizing code
/// that runs for only seconds take a third of its time. It ignores `NODE_OPTIONS`.
const LESS_UPKEEP: &str = r#"
import { setFlagsFromString } from "node:v8";
setFlagsFromString("--no-turbofan --no-flush-bytecode --heap-growing-percent=400");
setFlagsFromString("--no-incremental-marking --no-parallel-scavenge --no-concurrent-sweeping");
globalThis.gc = () => {};
"#;

impl Rig {
    /// Copilot unpacks and compiles itself on first use. One copy serves all rigs.
    pub(super) fn share_unpacked_copilot(&mut self) {
        let cache = std::env::temp_dir().join("copilot-cache");
        self.set("COPILOT_PKG_CACHE_HOME", &text(&cache));
        self.set("NODE_COMPILE_CACHE", &text(&cache.join("compiled")));
        if TAKES_SHORTCUTS {
            self.set("GLIBC_TUNABLES", KEEP_FREED_MEMORY);
        }
        static UNPACKED: Once = Once::new();
        UNPACKED.call_once(|| {
            self.sh("copilot plugin list");
            if TAKES_SHORTCUTS {
                write(&cache.join("less-upkeep.mjs"), LESS_UPKEEP);
                let import = r#"import "../../../less-upkeep.mjs";"#;
                self.sh(&format!("echo '{import}' >>$(ls {}/pkg/*/*/index.js)", quoted(&cache)));
            }
        });
    }

    /// The height of a terminal. Copilot paints every cell for each change.
    pub(super) fn rows(&self) -> usize {
        if TAKES_SHORTCUTS && self.host == Host::Copilot { 100 } else { 200 }
    }

    /// Copilot lays its screen out anew for each key, and only once for a paste. [`Rig::in_colour`] types every key.
    pub(super) fn keys_for(&self, text: &str) -> String {
        if TAKES_SHORTCUTS && self.host == Host::Copilot && !self.reports_colours {
            format!("\x1b[200~{text}\x1b[201~")
        } else {
            text.into()
        }
    }

    /// A home as `rotate install --enable-extensions` leaves it. That starts the host several times, so it runs once,
    /// and this is a copy.
    pub fn installed(host: Host) -> Self {
        static ORIGINALS: [OnceLock<Rig>; 2] = [const { OnceLock::new() }; 2];
        let original = ORIGINALS[host as usize].get_or_init(|| Self::bare(host).run_install());
        let rig = Self::bare(host);
        let (old, new) = (text(&original.home), text(&rig.home));
        // On Copilot no scenario edits the files in `.local`, so links will do.
        let copy = host.pick("cp -a .local .claude ~", "cp -al .local ~ && cp -a .copilot ~");
        rig.sh(&format!("cd {} && {copy}", quoted(&original.home)));
        for file in rig.sh(&format!("grep -rlIF {} ~", quoted(&original.home))).lines() {
            fs::write(file, fs::read_to_string(file).unwrap().replace(&old, &new)).unwrap();
        }
        rig
    }
}
