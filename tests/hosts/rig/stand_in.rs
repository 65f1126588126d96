//! A stand-in for cargo, and copies of the plugin for it to build. The fast tests use these too.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const NEXT_VERSION: &str = "99.0.0";

/// Its "build" is a script that notes its version and becomes the binary under test.
pub struct Cargo {
    notes: PathBuf,
}

impl Cargo {
    pub fn put_in(folder: &Path) -> Self {
        let notes = folder.join("cargo-notes");
        fs::create_dir_all(&notes).unwrap();
        let built = format!(r#"echo VERSION >>{}/used; exec {} "$@""#, quoted(&notes), quoted(binary()));
        put_program(&notes.join("built"), &built);
        let script = r#"
            { echo "folder $(pwd)"; printf 'argument %s\n' "$@"; env; } >"$notes/call"
            echo "$PPID $$" >>"$notes/builds"
            while [ -e "$notes/hold" ]; do sleep 0.05; done
            if [ -e "$notes/fail" ]; then echo 'error: no linker' >&2; exit 101; fi
            while [ $# -gt 0 ]; do
              case $1 in --path) source=$2 ;; --root) root=$2 ;; --target-dir) target=$2 ;; esac
              shift
            done
            version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$source/Cargo.toml")
            [ -d "$notes" ] && mkdir -p "$target" "$root/bin" || exit
            sed "s/VERSION/$version/" "$notes/built" >"$target/rotate"
            chmod +x "$target/rotate" && mv "$target/rotate" "$root/bin/""#;
        put_program(&folder.join("cargo"), &format!("notes={}{script}", quoted(&notes)));
        Self { notes }
    }

    /// Builds hang until this is turned off again.
    pub fn hold(&self, on: bool) {
        self.switch("hold", on);
    }

    pub fn fail(&self, on: bool) {
        self.switch("fail", on);
    }

    pub fn builds(&self) -> usize {
        self.note("builds").lines().count()
    }

    /// Whether the script that waits for the newest build still runs.
    pub fn is_running(&self) -> bool {
        let builds = self.note("builds");
        let script = builds.lines().last().unwrap().split(' ').take(1);
        let state = Command::new("ps").args(["-o", "stat=", "-p"]).args(script).output().unwrap().stdout;
        !matches!(state.trim_ascii().first(), None | Some(b'Z'))
    }

    /// Kills the newest build and the script that waits for it, as a restart of the machine would.
    pub fn kill(&self) {
        for pid in self.note("builds").lines().last().unwrap().split(' ') {
            let pid = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
            rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
        }
    }

    pub fn version_last_run(&self) -> String {
        self.note("used").lines().last().unwrap_or_default().to_owned()
    }

    /// `call` has the newest build's folder, arguments and environment.
    pub fn note(&self, name: &str) -> String {
        fs::read_to_string(self.notes.join(name)).unwrap_or_default().trim_end().to_owned()
    }

    fn switch(&self, name: &str, on: bool) {
        let file = self.notes.join(name);
        if on { fs::write(file, "") } else { fs::remove_file(file) }.unwrap();
    }
}

/// The files of a release bundle, with the binary under test as this platform's.
pub fn put_bundle(folder: &Path) {
    let assemble = Path::new(env!("CARGO_MANIFEST_DIR")).join("scripts/assemble");
    assert!(Command::new(assemble).arg(folder).status().unwrap().success());
    put_program(&bundled_binary(folder), &format!(r#"exec {} "$@""#, quoted(binary())));
}

pub fn bundled_binary(bundle: &Path) -> PathBuf {
    bundle.join("libexec").join(platform()).join("rotate")
}

pub fn platform() -> String {
    if cfg!(target_os = "macos") { "macos".into() } else { format!("linux-{}", std::env::consts::ARCH) }
}

/// What a clone would hold, with the changes that are not yet committed.
pub fn put_repository(folder: &Path) {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut git = Command::new("git");
    git.args(["-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    let listed = String::from_utf8(git.current_dir(repository).output().unwrap().stdout).unwrap();
    assert!(listed.contains("bin/rotate"), "this test needs a git checkout");
    for file in listed.split_terminator('\0').filter(|file| repository.join(file).is_file()) {
        fs::create_dir_all(folder.join(file).parent().unwrap()).unwrap();
        fs::copy(repository.join(file), folder.join(file)).unwrap();
    }
}

/// Makes a copy of the plugin the next release.
pub fn raise_version(folder: &Path) {
    for name in ["Cargo.toml", "plugin.json", ".claude-plugin/plugin.json", "bin/rotate"] {
        let Ok(text) = fs::read_to_string(folder.join(name)) else { continue };
        let text = text.replacen(VERSION, NEXT_VERSION, 1);
        match text.strip_prefix("#!/bin/sh\n") {
            Some(script) => put_program(&folder.join(name), script),
            None => fs::write(folder.join(name), text).unwrap(),
        }
    }
}

/// A child writes it: a file that this process had open might be inherited by another test's child, and then not run.
pub fn put_program(path: &Path, script: &str) {
    let write = r#"mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1~" && chmod +x "$1~" && mv "$1~" "$1""#;
    assert!(Command::new("/bin/sh").args(["-c", write, "sh"]).arg(path).arg(script).status().unwrap().success());
}

pub fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

fn binary() -> &'static Path {
    Path::new(env!("CARGO_BIN_EXE_rotate"))
}
