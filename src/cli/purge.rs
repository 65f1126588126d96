//! What `rotate uninstall --purge` deletes. It is found first, so that the user can read the list.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use super::current_project;
use crate::host;
use crate::store::Store;
use crate::store::inventory::{Inventory, handovers_in};
use crate::sys::{files, folders, git};
use crate::{paths, settings};

const HANDOVERS: &str = "handovers";
const PROGRAMS: &str = "copies of the program";

pub struct Purge {
    pub items: Vec<Item>,
    /// The projects' files of settings. They may be committed, so they are the repository's.
    pub project_settings: Vec<PathBuf>,
}

/// One line of the list.
#[derive(Serialize)]
pub struct Item {
    what: &'static str,
    path: PathBuf,
    #[serde(skip)]
    inventory: Inventory,
}

impl Item {
    /// A file or a folder that is all rotate's. The folder above it goes too if that leaves it empty.
    fn whole(what: &'static str, path: PathBuf) -> Self {
        let files = Vec::from_iter(path.symlink_metadata().is_ok().then(|| path.clone()));
        let folders = Vec::from_iter(path.parent().map(Path::to_owned));
        Self { what, path, inventory: Inventory { files, folders } }
    }
}

impl Purge {
    pub fn find() -> Result<Self> {
        let store = Store::open()?;
        let projects = projects(&store)?;
        let mut items = Vec::new();
        for project in &projects {
            let path = paths::join(project, crate::handover::FOLDER);
            items.push(Item { what: HANDOVERS, path, inventory: handovers_in(project) });
        }
        for backup in store.backups() {
            items.push(Item::whole("the backup of a repair or a merge", backup));
        }
        items.push(Item::whole("your settings", folders::user_settings()?));
        for folder in host::with_setup().flat_map(|host| host.leftovers()) {
            items.push(Item::whole(PROGRAMS, folder));
        }
        items.push(notices());
        items.retain(|item| !item.inventory.files.is_empty());
        // The records go last, because only they say where the handovers are.
        if store.root().exists() {
            let what = "your messages, pins, handovers and logs";
            items.push(Item { what, path: store.root().to_owned(), inventory: store.inventory() });
        }
        Ok(Self { items, project_settings: project_settings(&projects) })
    }

    /// With `here`, other projects' folders are only counted, since an answer in a host can reach the model.
    pub fn list(&self, here: Option<&Path>) -> String {
        let own = here.map(git::worktrees);
        let mut lines = vec!["  the plugin, in each host".to_owned()];
        let mut elsewhere = 0;
        for item in &self.items {
            let is_own = own.as_ref().is_none_or(|own| own.iter().any(|root| item.path.starts_with(root)));
            if item.what == HANDOVERS && !is_own {
                elsewhere += 1;
            } else {
                lines.push(format!("  {}: {}", item.what, item.path.display()));
            }
        }
        if elsewhere > 0 {
            lines.push(format!("  handovers in other projects: {elsewhere}"));
        }
        lines.join("\n")
    }

    /// For when a host still has the plugin, which needs its program. So does the user's next try.
    pub fn spare_programs(&mut self) {
        self.items.retain(|item| item.what != PROGRAMS);
    }

    /// Goes on after a failure, and returns a line for each.
    pub fn delete(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for Item { inventory, .. } in &self.items {
            for file in &inventory.files {
                if let Err(error) = files::remove(file) {
                    failures.push(format!("cannot delete {}: {error}", file.display()));
                }
            }
            // This fails for a folder that holds anything else, as it should.
            for folder in &inventory.folders {
                let _ = fs::remove_dir(folder);
            }
        }
        failures
    }

    /// The listed folders that are still there after [`Self::delete`], because they hold something else.
    pub fn kept(&self) -> Vec<&Path> {
        let shared = self.items.iter().filter(|item| !item.inventory.folders.is_empty() && item.path.exists());
        shared.map(|item| item.path.as_path()).collect()
    }
}

/// The worktrees in which a stored session has worked, and those of the repository that the user is in.
fn projects(store: &Store) -> Result<BTreeSet<PathBuf>> {
    let mut projects = git::worktrees(&current_project()?);
    for stored in store.sources().filter_map(|source| store.stored(&source).ok()?) {
        let session = stored.parcel().and_then(|parcel| parcel.writer);
        let session = session.or_else(|| Some(stored.into_record()?.work.session));
        projects.extend(session.map(|session| session.project));
    }
    Ok(projects)
}

fn project_settings(projects: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let sources = projects.iter().flat_map(|project| settings::files_in(project)).filter(|source| source.is_project());
    sources.filter_map(|source| source.file().map(Path::to_owned)).filter(|file| file.exists()).collect()
}

/// The empty files that note a warning while the state folder cannot be written.
fn notices() -> Item {
    let path = std::env::temp_dir();
    let mut files = Vec::from_iter(files::entries(&path));
    files.retain(|file| paths::file_name(file).starts_with("rotate-told-"));
    files.retain(|file| files::read(file, 0).is_ok());
    Item { what: "rotate's marks of warnings given", path, inventory: Inventory { files, folders: Vec::new() } }
}
