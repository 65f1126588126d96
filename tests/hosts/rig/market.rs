//! The rig for installing through a host's own `marketplace add`.

use std::fs;
use std::path::PathBuf;

use super::git_server::GitServer;
use super::stand_in::{self, Cargo, quoted};
use super::{Host, Rig, read_json, succeeded, text};

/// A folder that is a marketplace, and how the host gets it.
pub struct Market {
    pub folder: PathBuf,
    route: Route,
}

enum Route {
    Folder,
    DefaultBranch(GitServer),
    ReleaseBranch(GitServer),
}

impl Rig {
    /// Set up as a user's would be, with clearing on, but with all the system's programs except Rust's.
    pub fn without_rust(host: Host) -> Self {
        let mut rig = Self::bare(host);
        let bin = rig.scratch("bin");
        for program in ["/usr/bin", "/bin"].into_iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = program.file_name();
            if !["cargo", "rust"].iter().any(|rust| name.to_string_lossy().starts_with(rust)) {
                let _ = std::os::unix::fs::symlink(program.path(), bin.join(name));
            }
        }
        rig.set("PATH", &text(&bin));
        rig.env.remove("ROTATE_AUTO_CLEAR");
        rig.set("ROTATE_BUDGET_TOKENS", "100000");
        rig
    }

    pub fn stand_in_cargo(&self) -> Cargo {
        Cargo::put_in(&self.scratch("bin"))
    }

    /// `fill` puts the marketplace's files in its folder.
    pub fn market(&self, fill: impl FnOnce(&std::path::Path)) -> Market {
        let folder = self.home.join("the plügin's source");
        fill(&folder);
        Market { folder, route: Route::Folder }
    }

    pub fn served(&self, market: Market) -> Market {
        self.commit(&market);
        Market { route: Route::DefaultBranch(GitServer::start(&market.folder)), ..market }
    }

    /// As the release branch of a repository whose default branch has no plugin.
    pub fn published(&self, market: Market) -> Market {
        self.sh(&format!("git clone -q --bare . {}", quoted(&self.origin())));
        self.publish(&market);
        Market { route: Route::ReleaseBranch(GitServer::start(&self.origin())), ..market }
    }

    /// The commands that the manual gives, but for Copilot's flag.
    pub fn add(&self, market: &Market) {
        if self.installs_directly(market) {
            self.plugin(&["install", &text(&market.folder)]);
            return;
        }
        let source = match &market.route {
            Route::Folder => text(&market.folder),
            Route::DefaultBranch(server) => server.url(),
            Route::ReleaseBranch(server) => format!("{}#release", server.url()),
        };
        self.plugin(&["marketplace", "add", &source]);
        self.plugin(&["install", "rotate@rotate"]);
    }

    /// Releases the next version, and types the commands that fetch it.
    pub fn upgrade(&self, market: &Market) {
        stand_in::raise_version(&market.folder);
        match market.route {
            Route::Folder if self.installs_directly(market) => return self.add(market),
            Route::Folder => {}
            Route::DefaultBranch(_) => self.commit(market),
            Route::ReleaseBranch(_) => self.publish(market),
        }
        self.plugin(&["marketplace", "update", "rotate"]);
        self.plugin(&["update", "rotate@rotate"]);
    }

    /// The commands that take the plugin away.
    pub fn remove(&self, market: &Market) {
        if self.installs_directly(market) {
            self.plugin(&["uninstall", "rotate"]);
        } else {
            self.plugin(&["uninstall", "rotate@rotate"]);
            self.plugin(&["marketplace", "remove", "rotate"]);
        }
        assert!(!self.plugin(&["list", "--json"]).contains("rotate"));
    }

    pub fn plugin(&self, args: &[&str]) -> String {
        succeeded(self.command(self.host.name()).arg("plugin").args(args).output().unwrap())
    }

    /// Where the launcher builds a version.
    pub fn build_folder(&self, version: &str) -> PathBuf {
        let data = self.host.pick(".claude/plugins/data/rotate-rotate", ".copilot/plugin-data/rotate/rotate");
        // Copilot makes up a name for the data folder of a plugin that has no marketplace.
        let direct =
            fs::read_dir(self.home.join(".copilot/plugin-data/_direct")).into_iter().flatten().flatten().next();
        let data = direct.map_or(self.home.join(data), |entry| entry.path());
        data.join("rotate-builds").join(super::stand_in::platform()).join(version)
    }

    pub fn is_built(&self, version: &str) -> bool {
        fs::read_link(self.build_folder("last")).is_ok_and(|last| last.as_os_str() == version)
    }

    #[track_caller]
    pub fn await_build(&self, version: &str) {
        self.until("the build", || self.is_built(version).then_some(()));
    }

    /// On Copilot.
    pub(super) fn has_plugin_of_local_marketplace(&self) -> bool {
        let settings = read_json(&self.host.settings_file(self));
        let enabled = settings["enabledPlugins"].as_object().into_iter().flatten().filter(|(_, on)| **on == true);
        let mut markets = enabled.filter_map(|(id, _)| id.split_once('@'));
        markets.any(|(_, market)| settings["extraKnownMarketplaces"][market]["source"]["source"] == "directory")
    }

    fn installs_directly(&self, market: &Market) -> bool {
        self.host == Host::Copilot && matches!(market.route, Route::Folder)
    }

    fn origin(&self) -> PathBuf {
        self.scratch("origin.git")
    }

    fn publish(&self, market: &Market) {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/publish-branch");
        succeeded(self.command(script).arg(&market.folder).arg(self.origin()).output().unwrap());
    }

    fn commit(&self, market: &Market) {
        self.sh(&format!(
            "cd {} && git init -q -b main && git add . && git commit -qm release",
            quoted(&market.folder)
        ));
    }
}
