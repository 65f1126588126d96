//! `scripts/publish`, with a repository on disk and a stand-in for GitHub's `gh`.

use std::fs;
use std::process::Command;

use crate::launcher::stand_in::{put_bundle, put_program, quoted};
use crate::sandbox::{Host, Run, Sandbox, assert_has, repository, run, write};

const BINARIES: [&str; 4] =
    ["bin/rotate.exe", "libexec/linux-aarch64/rotate", "libexec/linux-x86_64/rotate", "libexec/macos/rotate"];

struct Publisher(Sandbox);

impl Publisher {
    /// Its own git settings would spoil a careless commit. Like a workflow's, they have no name to commit under.
    fn new() -> Self {
        let publisher = Self(Sandbox::new(Host::Claude));
        let home = &publisher.0.home;
        write(&home.join(".gitconfig"), "[core]\nautocrlf = true\n[user]\nuseConfigOnly = true\n");
        write(&home.join(".config/git/ignore"), "*.exe\n");
        put_program(&home.join("programs/gh"), r#"echo "$@" >>"$HOME/releases""#);
        publisher.output(
            "git init -q -b main origin
            git -C origin -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m source",
        );
        publisher
    }

    fn sh(&self, script: &str) -> Run {
        let home = &self.0.home;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).current_dir(home).env_clear().env("HOME", home);
        run(shell.env("PATH", format!("{}/programs:/usr/bin:/bin", home.display())), b"")
    }

    #[track_caller]
    fn output(&self, script: &str) -> String {
        let run = self.sh(script);
        assert_eq!(run.code, Some(0), "{}", run.stderr);
        run.stdout
    }

    /// Tags a version, and leaves what `scripts/bundle` would. Each binary holds the version.
    fn build(&self, version: &str, binaries: &[&str]) {
        let bundle = self.0.home.join("out/rotate");
        self.output("rm -rf out");
        put_bundle(&bundle);
        binaries.iter().for_each(|binary| put_program(&bundle.join(binary), &format!("{version}\r")));
        let archive = format!("rotate-{version}.tar.gz");
        self.output(&format!(
            "git -C origin tag v{version}; cd out; tar -czf {archive} rotate; sha256sum {archive} >SHA256SUMS"
        ));
    }

    fn publish(&self, tag: &str) -> Run {
        self.sh(&format!("{} {tag} origin out", quoted(&repository().join("scripts/publish"))))
    }

    /// Returns what `gh` was told.
    fn release(&self, version: &str) -> String {
        self.build(version, &BINARIES);
        let published = self.publish(&format!("v{version}"));
        assert_eq!(published.code, Some(0), "{}", published.stderr);
        self.output("tail -n 1 releases")
    }

    #[track_caller]
    fn assert_branch_has(&self, version: &str) {
        assert_eq!(self.output("git -C origin show release:bin/rotate.exe"), format!("#!/bin/sh\n{version}\r\n"));
    }
}

#[test]
fn each_release_replaces_the_branch_with_one_commit_that_clones_unchanged() {
    let publisher = Publisher::new();
    publisher.release("0.9.0");
    let told = publisher.release("0.10.0");
    assert!(told.starts_with("release create v0.10.0 "), "{told}");
    assert!(told.ends_with(" --latest out/rotate-0.10.0.tar.gz out/SHA256SUMS\n"), "{told}");

    publisher.assert_branch_has("0.10.0");
    assert_eq!(publisher.output("git -C origin rev-list --count release"), "1\n");
    assert_eq!(publisher.output("git -C origin ls-tree main"), "");
    publisher.output("git clone -q --branch release origin clone; diff -r -x .git clone out/rotate");
    for program in BINARIES.into_iter().chain(["bin/rotate"]) {
        publisher.output(&format!("test -x clone/{program}"));
    }
}

#[test]
fn a_prerelease_and_a_fix_for_an_older_version_leave_the_branch_alone() {
    let publisher = Publisher::new();
    publisher.release("1.0.0");
    assert_has(&publisher.release("2.0.0-rc.1"), " --prerelease ");
    assert_has(&publisher.release("0.9.1"), " --latest=false ");
    publisher.assert_branch_has("1.0.0");
}

#[test]
fn a_wrong_tag_a_missing_system_and_a_damaged_archive_publish_nothing() {
    let publisher = Publisher::new();
    let is_refused = |tag: &str, cause: &str| {
        let refused = publisher.publish(tag);
        assert_ne!(refused.code, Some(0));
        assert_has(&refused.stderr, cause);
        assert_eq!(publisher.output("git -C origin branch --list release"), "");
        assert!(!publisher.0.home.join("releases").exists());
    };
    publisher.build("1.0.0", &BINARIES[1..]);
    is_refused("v1.0.1", "the version in Cargo.toml");
    is_refused("v1.0.0", "no bin/rotate.exe");
    fs::write(publisher.0.home.join("out/rotate-1.0.0.tar.gz"), "cut short").unwrap();
    is_refused("v1.0.0", "checksum");
}
