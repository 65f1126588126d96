//! Imports run one way, in the core and everywhere else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::sandbox::{contents, repository};

const ROOMS: [&str; 13] = [
    "settings", "base", "size", "note", "chain", "work", "delivery", "switch", "guard", "records", "takeover",
    "commands", "events",
];

type Module = Vec<String>;

fn module_of(file: &Path) -> Module {
    let path = file.strip_prefix(repository().join("src")).unwrap().with_extension("");
    path.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod" && name != "lib").collect()
}

/// Each module, with the paths from the crate's root that its code names. Its tests are left out.
fn imports() -> Vec<(Module, Module)> {
    let path = Regex::new(r"(?-u)\b(crate|super)((?:::\w+)*)(?:::\{([\w\s,:*{]*)\})?").unwrap();
    let mut found = Vec::new();
    for (file, bytes) in contents(&repository().join("src")) {
        if file.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let module = module_of(&file);
        let code = String::from_utf8(bytes).unwrap();
        for named in path.captures_iter(code.split("#[cfg(test)]\nmod tests").next().unwrap()) {
            let mut target = if &named[1] == "super" { module[..module.len() - 1].to_vec() } else { Vec::new() };
            target.extend(named[2].split("::").skip(1).map(str::to_owned));
            for name in named.get(3).map_or("", |list| list.as_str()).split(',') {
                let first = name.trim().split("::").next().unwrap().to_owned();
                found.push((module.clone(), [target.clone(), vec![first]].concat()));
            }
        }
    }
    found
}

#[test]
fn a_room_imports_only_the_rooms_before_it() {
    let mut checked = 0;
    for (from, to) in
        imports().into_iter().filter(|(from, to)| from.len() > 1 && from[0] == "rotation" && to[0] == "rotation")
    {
        if from[1] == "wording" {
            continue;
        }
        let [own, other] = [&from[1], &to[1]].map(|name| ROOMS.iter().position(|room| room == name));
        assert!(other.is_some() && other <= own, "{} imports {}", from.join("::"), to.join("::"));
        checked += 1;
    }
    assert!(checked > 100);
}

#[test]
fn no_files_or_folders_import_each_other_in_a_circle() {
    let mut edges = BTreeMap::<Module, BTreeSet<Module>>::new();
    for (from, to) in imports() {
        // The two are compared where their paths part.
        if let Some(depth) = from.iter().zip(&to).position(|(one, other)| one != other) {
            edges.entry(from[..=depth].to_vec()).or_default().insert(to[..=depth].to_vec());
        }
    }
    assert!(edges.len() > 50);
    // Whatever imports nothing that is left can be in no circle.
    while let Some(leaf) = edges.iter().find(|(_, imported)| imported.iter().all(|module| !edges.contains_key(module)))
    {
        edges.remove(&leaf.0.clone());
    }
    let left: Vec<_> = edges.keys().map(|module| module.join("::")).collect();
    assert!(left.is_empty(), "these are in a circle, or import one: {left:?}");
}
