//! Finds the files that rotate has stored, for `rotate uninstall --purge`.
//!
//! `ROTATE_HOME` may name a folder that holds other things too, and a user may keep notes beside the handovers. So a file
//! counts only if it is in one of rotate's places, and has a name or a beginning that no person would give it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{Store, handover_file};
use crate::handover::{FILE_PREFIX, FOLDER};
use crate::paths::{self, file_name};
use crate::sys::files;

/// The state folder's folders that hold files.
const FOLDERS: &[&str] = &[
    "sessions",
    "words",
    "legs",
    "seats",
    "failures",
    "extensions",
    "models",
    "receipts",
    "staged",
    "committed",
    "relaunch",
    "backups",
];

/// Something to delete, and the folders to remove afterwards if they are empty, the innermost first.
#[derive(Default)]
pub struct Inventory {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}

impl Store {
    /// All but the backups.
    pub fn inventory(&self) -> Inventory {
        let mut folders = Vec::from_iter(made_up_entries(&self.root.join("projects")));
        folders.extend(FOLDERS.iter().map(|name| self.root.join(name)));
        let mut files: Vec<_> =
            folders.iter().flat_map(|folder| files::entries(folder)).filter(|file| is_stored(file)).collect();
        files.extend(files::entries(&self.root).filter(|file| is_own_loose_file(file)));
        let of_backups = made_up_entries(&self.root.join("backups"));
        let folders = of_backups.chain(folders).chain([self.root.join("projects"), self.root.clone()]).collect();
        Inventory { files, folders }
    }

    /// The folder of each backup that a repair or a merge has made.
    pub fn backups(&self) -> Vec<PathBuf> {
        let of_sessions = made_up_entries(&self.root.join("backups"));
        let mut backups: Vec<_> = of_sessions.flat_map(|folder| files::entries(&folder)).collect();
        backups.retain(|folder| file_name(folder).parse::<u64>().is_ok());
        backups.sort();
        backups
    }
}

/// The handovers that agents have written in a project.
pub fn handovers_in(project: &Path) -> Inventory {
    let folder = paths::join(project, FOLDER);
    let ignore_file = folder.join(".gitignore");
    if handover_file::has_symlink(&ignore_file) {
        return Inventory::default();
    }
    let (mut files, others): (Vec<_>, Vec<_>) = files::entries(&folder).partition(|file| is_written_handover(file));
    // Git has to go on ignoring any file that stays.
    if others == [ignore_file.clone()] && files::read(&ignore_file, 2).is_ok_and(|text| text == b"*\n") {
        files.push(ignore_file);
    }
    // The host's folder goes only if rotate's was all that it held.
    let levels = if files.is_empty() { 0 } else { 2 };
    Inventory { files, folders: folder.ancestors().take(levels).map(Path::to_owned).collect() }
}

fn is_written_handover(path: &Path) -> bool {
    let name = file_name(path);
    let id = name.strip_prefix(FILE_PREFIX).filter(|rest| rest.ends_with(".md") || rest.ends_with(".md.previous"));
    path.is_file() && (id.is_some_and(is_made_up) || name.starts_with(files::DRAFT_PREFIX))
}

fn is_stored(path: &Path) -> bool {
    let name = file_name(path);
    // In a batch, a file's name holds its folders too.
    let last_part = name.rsplit('+').next().unwrap_or_default();
    path.is_file() && (is_made_up(last_part) || name.starts_with(files::DRAFT_PREFIX) || is_record(path))
}

fn is_own_loose_file(path: &Path) -> bool {
    match &*file_name(path) {
        "faults.log" | "faults.old.log" => path.is_file(),
        "lock" | "turn" => files::read(path, 0).is_ok(),
        "swept" => is_record(path),
        _ => false,
    }
}

fn made_up_entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files::entries(folder).filter(|entry| is_made_up(&file_name(entry)) && entry.is_dir() && !entry.is_symlink())
}

/// Whether the name starts with a session's id or a digest.
fn is_made_up(name: &str) -> bool {
    const PATTERN: &str = r"(?-u)^([rf]-)?([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16})(\.|$)";
    static START: LazyLock<Regex> = LazyLock::new(|| Regex::new(PATTERN).expect("the pattern is valid"));
    START.is_match(name.as_bytes())
}

fn is_record(path: &Path) -> bool {
    let mut start = Vec::new();
    let _ = files::open(path).and_then(|file| file.take(32).read_to_end(&mut start));
    start.starts_with(br#"{"format":"#) && memchr::memmem::find(&start, br#","record":"#).is_some()
}
