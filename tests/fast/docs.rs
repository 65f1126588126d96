//! Checks that the manual, the skills and the commands agree with the program.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use regex::bytes::Regex;

use crate::sandbox::{Host, Sandbox, assert_has, contents, repository, run};

fn pages() -> BTreeMap<PathBuf, String> {
    let at_root = ["README.md", "CHANGELOG.md"].map(|name| repository().join(name));
    let files = ["docs", "skills", "commands"].into_iter().flat_map(|folder| contents(&repository().join(folder)));
    let paths = files.map(|(path, _)| path).chain(at_root).filter(|path| path.extension().unwrap() == "md");
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The text of the pattern's first group in each match.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let pattern = Regex::new(&format!("(?m-u){pattern}")).unwrap();
    pattern.captures_iter(text.as_bytes()).map(|groups| String::from_utf8(groups[1].into()).unwrap()).collect()
}

/// Each command that `--help` offers, with its flags.
fn commands(sandbox: &Sandbox) -> BTreeMap<String, Vec<String>> {
    let flags = |name: &str| found(r"^ +(--[a-z-]+)", &sandbox.rotate(&[name, "--help"]).stdout);
    let names = found(r"^  ([a-z]+)  ", &sandbox.rotate(&["--help"]).stdout).into_iter().filter(|name| name != "help");
    names.map(|name| (name.clone(), flags(&name))).collect()
}

/// The `/rotate` actions that the help in the host lists.
fn actions(sandbox: &Sandbox) -> Vec<String> {
    found(r"^/rotate ([a-z]+)", sandbox.launch().command("help").answer())
}

#[test]
fn every_command_that_a_page_names_exists() {
    let sandbox = Sandbox::new(Host::Claude);
    let (commands, actions) = (commands(&sandbox), actions(&sandbox));
    let mut seen = 0;
    for (page, text) in pages() {
        for line in found(r"`rotate ([a-z][^`]*)`", &text) {
            let flags = commands.get(line.split(' ').next().unwrap()).unwrap_or_else(|| panic!("{page:?}: {line}"));
            assert!(found(r"(--[a-z-]+)", &line).iter().all(|flag| flags.contains(flag)), "{page:?}: {line}");
            seen += 1;
        }
        for action in found(r"`/rotate ([a-z]+)", &text) {
            assert!(actions.contains(&action), "{page:?}: {action}");
        }
        for path in found(r"`((?:scripts|src|tests|hooks|bin)/[\w./-]+)", text.split("```markdown").next().unwrap()) {
            assert!(repository().join(&path).exists(), "{page:?}: {path}");
        }
    }
    assert!(seen > 50);
}

#[test]
fn the_manual_has_every_command_and_flag() {
    let (sandbox, page) = (Sandbox::new(Host::Claude), &pages()[&repository().join("docs/commands.md")]);
    let commands = commands(&sandbox);
    assert!(commands.len() > 12);
    for (name, flags) in commands {
        let rows = found(&format!(r"^(\| `rotate {name}\b.*)"), page).concat();
        assert!(!rows.is_empty(), "{name}");
        flags.iter().filter(|flag| *flag != "--json").for_each(|flag| assert_has(&rows, flag));
        assert_eq!(
            flags.contains(&"--json".into()),
            !found("but (.*) takes `--json`", page)[0].contains(&name),
            "{name}"
        );
    }
    let actions = actions(&sandbox);
    assert!(actions.len() > 10);
    actions.iter().for_each(|action| assert_has(page, &format!("`/rotate {action}")));
}

#[test]
fn the_manual_has_at_most_11_000_words() {
    let manual = repository().join("docs");
    let pages = pages().into_iter().filter(|(page, _)| page.parent() == Some(&manual));
    let words: usize = pages.map(|(_, text)| text.split_whitespace().count()).sum();
    assert!((1..=11_000).contains(&words), "the pages directly under docs/ have {words} words");
}

#[test]
fn every_link_leads_somewhere() {
    for (page, text) in pages() {
        for link in found(r"\]\(([^):]+)\)", &text) {
            let (file, heading) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = fs::read_to_string(target).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let anchors = found(r"^#+ (.*)", &target).into_iter().map(|title| title.to_lowercase().replace(' ', "-"));
            assert!(anchors.chain([String::new()]).any(|anchor| anchor == heading), "{page:?}: {link}");
        }
    }
}

#[test]
fn the_example_handover_is_valid() {
    let (sandbox, page) = (Sandbox::new(Host::Claude), &pages()[&repository().join("docs/handover.md")]);
    let example = &found(r"(?s)```markdown\n(.*?)```", page)[0];
    assert_eq!(run(&mut sandbox.command(&["check", "-"]), example.as_bytes()).code, Some(0));
}
